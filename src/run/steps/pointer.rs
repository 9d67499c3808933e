//! The steps that use the mouse.

use std::time::Duration;

use super::failed;
use super::run::Runner;
use super::step::{MouseButton, Point};
use super::waits::DEFAULT_TIMEOUT;
use crate::base::error::Result;
use crate::judge::find_text;
use crate::run::drive::Sending;
use crate::terminal::input::{Button, Mouse, MouseAction};
use crate::terminal::screen::MouseTracking;

/// A program may turn the mouse on a little after it has drawn.
const MOUSE_PATIENCE: Duration = Duration::from_secs(1);

impl Runner<'_, '_> {
    pub fn click(&mut self, point: Point, button: MouseButton) -> Result<()> {
        self.await_mouse(&[point])?;
        self.report(MouseAction::Press, button, point)?;
        self.report(MouseAction::Release, button, point)
    }

    pub fn click_text(&mut self, text: &str, button: MouseButton) -> Result<()> {
        // The last input may still move the text.
        self.await_turn(self.wants_checkpoint())?;
        let (col, row) =
            self.watch(DEFAULT_TIMEOUT, &format!("`{text}`"), |session| find_text(&session.screen(), text))?;
        self.click(Point { col, row }, button)
    }

    pub fn hover(&mut self, point: Point) -> Result<()> {
        self.await_mouse(&[point])?;
        self.report(MouseAction::Move, MouseButton { button: Button::None, ..MouseButton::default() }, point)
    }

    pub fn drag(&mut self, from: Point, to: Point, button: MouseButton) -> Result<()> {
        self.await_mouse(&[from, to])?;
        self.report(MouseAction::Press, button, from)?;
        path(from, to).try_for_each(|point| self.report(MouseAction::Move, button, point))?;
        self.report(MouseAction::Release, button, to)
    }

    /// Where the pointer was left, or else in the middle of the screen.
    pub fn scroll(&mut self, wheel: MouseButton, notches: u16) -> Result<()> {
        self.await_mouse(&[])?;
        let size = self.session.size();
        let left_at = self.session.sent.pointer.filter(|(col, row)| *col < size.cols() && *row < size.rows());
        let (col, row) = left_at.unwrap_or((size.cols() / 2, size.rows() / 2));
        (0..notches).try_for_each(|_| self.report(MouseAction::Press, wheel, Point { col, row }))
    }

    fn await_mouse(&mut self, points: &[Point]) -> Result<()> {
        let size = self.session.size();
        if let Some(Point { col, row }) =
            points.iter().find(|at| at.col >= size.cols() || at.row >= size.rows())
        {
            return Err(failed(format!("column {col}, row {row} is outside the {size} screen"))
                .with_hint("X is the column and Y the row, both counted from 0"));
        }
        self.await_turn(false)?;
        self.await_sight(MOUSE_PATIENCE, |session| session.modes().mouse != MouseTracking::Off)?;
        self.await_turn(self.wants_checkpoint())
    }

    fn report(
        &mut self,
        action: MouseAction,
        MouseButton { button, held }: MouseButton,
        Point { col, row }: Point,
    ) -> Result<()> {
        self.await_idle()?;
        self.send(Sending::Mouse(Mouse { action, button, held, col, row }))
    }
}

/// Each cell on the straight way, without the first.
pub fn path(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let moves = i32::from(from.col.abs_diff(to.col).max(from.row.abs_diff(to.row)));
    (1..=moves).map(move |done| {
        let along = |from: u16, to: u16| {
            from.saturating_add_signed(((i32::from(to) - i32::from(from)) * done / moves) as i16)
        };
        Point { col: along(from.col, to.col), row: along(from.row, to.row) }
    })
}
