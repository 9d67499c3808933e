//! Stands between the parser and alacritty's terminal. It mends what alacritty does differently from
//! xterm, keeps its memory bounded, and tracks the modes and scrolled-off lines.

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, Handler, Hyperlink, KeyboardModes, KeyboardModesApplyBehavior,
    LineClearMode, Mode, ModifyOtherKeys, PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};
use unicode_width::UnicodeWidthChar;

use super::{History, Modes, Palette, grid};
use crate::values::limits::MAX_MARKS_PER_CELL;

/// Of titles and of keyboard flags. Pushing one more drops the oldest.
const STACK_DEPTH: usize = 64;

/// Scrolled-off lines are handed over in batches of this many.
const HISTORY_BATCH: usize = 64;

/// What is tracked here rather than in alacritty.
#[derive(Default)]
pub struct Tracked {
    pub modes: Modes,
    pub title: String,
    pub palette: Palette,
    titles: Vec<String>,
    keyboard_stack: Vec<u8>,
    /// The keyboard flags and their stack on the screen that is not shown.
    other_keyboard: (u8, Vec<u8>),
}

pub struct Guard<'a, 'history> {
    pub term: &'a mut Term<VoidListener>,
    pub tracked: &'a mut Tracked,
    pub history: Option<&'a mut (dyn History + 'history)>,
}

impl Guard<'_, '_> {
    pub fn hand_over_history(&mut self) {
        let lines = self.term.history_size();
        if lines == 0 {
            return;
        }
        if let Some(history) = &mut self.history {
            for line in -(lines as i32)..0 {
                history.push(grid::row(&self.term.grid()[Line(line)][..]));
            }
        }
        self.term.grid_mut().clear_history();
    }

    #[inline]
    fn may_have_scrolled(&mut self) {
        if self.term.history_size() >= HISTORY_BATCH {
            self.hand_over_history();
        }
    }

    fn switch_private_mode(&mut self, mode: PrivateMode, on: bool) {
        match mode.raw() {
            47 | 1047 | 1049 if on != self.tracked.modes.alternate_screen => self.swap_screens(mode.raw()),
            47 | 1047 | 1049 => {}
            1048 if on => self.term.save_cursor_position(),
            1048 => self.term.restore_cursor_position(),
            _ if on => self.term.set_private_mode(mode),
            _ => self.term.unset_private_mode(mode),
        }
        self.tracked.modes.set_private(mode.raw(), on);
    }

    fn swap_screens(&mut self, mode: u16) {
        self.hand_over_history();
        let cursor = self.term.grid().cursor.clone();
        self.term.swap_alt();
        // Only 1049 puts the cursor back.
        if mode != 1049 {
            self.term.grid_mut().cursor = cursor;
        }
        let Tracked { modes, keyboard_stack, other_keyboard, .. } = self.tracked;
        std::mem::swap(&mut modes.kitty_keyboard, &mut other_keyboard.0);
        std::mem::swap(keyboard_stack, &mut other_keyboard.1);
    }

    fn has_no_room_for_a_mark(&self) -> bool {
        let point = self.term.grid().cursor.point;
        let row = &self.term.grid()[point.line];
        (point.column.0.saturating_sub(2)..=point.column.0)
            .any(|col| row[Column(col)].zerowidth().is_some_and(|marks| marks.len() >= MAX_MARKS_PER_CELL))
    }
}

fn push_bounded<T>(stack: &mut Vec<T>, item: T) {
    if stack.len() == STACK_DEPTH {
        stack.remove(0);
    }
    stack.push(item);
}

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(#[inline] fn $name(&mut self, $($argument: $type),*) { self.term.$name($($argument),*) })*
    };
}

impl Handler for Guard<'_, '_> {
    pass_on! {
        goto(line: i32, col: usize);
        goto_line(line: i32);
        goto_col(col: usize);
        insert_blank(count: usize);
        move_up(lines: usize);
        move_down(lines: usize);
        move_forward(cols: usize);
        move_backward(cols: usize);
        move_down_and_cr(lines: usize);
        move_up_and_cr(lines: usize);
        backspace();
        carriage_return();
        set_horizontal_tabstop();
        scroll_down(lines: usize);
        insert_blank_lines(lines: usize);
        erase_chars(count: usize);
        move_backward_tabs(count: u16);
        move_forward_tabs(count: u16);
        save_cursor_position();
        restore_cursor_position();
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        reverse_index();
        set_mode(mode: Mode);
        unset_mode(mode: Mode);
        set_scrolling_region(top: usize, bottom: Option<usize>);
        set_active_charset(index: CharsetIndex);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        decaln();
        set_hyperlink(link: Option<Hyperlink>);
    }

    #[inline]
    fn input(&mut self, character: char) {
        if !character.is_ascii() && character.width() == Some(0) && self.has_no_room_for_a_mark() {
            return;
        }
        self.term.input(character);
        self.may_have_scrolled();
    }

    fn linefeed(&mut self) {
        self.term.linefeed();
        self.may_have_scrolled();
    }

    fn newline(&mut self) {
        self.term.newline();
        self.may_have_scrolled();
    }

    fn scroll_up(&mut self, lines: usize) {
        self.term.scroll_up(lines);
        self.may_have_scrolled();
    }

    /// alacritty wraps at a tab in the last column; xterm stays there.
    fn put_tab(&mut self, count: u16) {
        if !self.term.grid().cursor.input_needs_wrap {
            self.term.put_tab(count.min(self.term.columns() as u16));
        }
    }

    /// alacritty erases left of the cursor when the count reaches past the margin.
    fn delete_chars(&mut self, count: usize) {
        let remaining = self.term.columns() - self.term.grid().cursor.point.column.0;
        self.term.delete_chars(count.min(remaining));
    }

    /// Lines deleted at the top did not scroll off.
    fn delete_lines(&mut self, lines: usize) {
        self.hand_over_history();
        self.term.delete_lines(lines);
        self.term.grid_mut().clear_history();
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        match mode {
            // alacritty would scroll the screen off, unlike the other ways to clear it.
            ClearMode::All => self.term.grid_mut().reset_region(..),
            ClearMode::Above => {
                // alacritty leaves the first row when the cursor is on the second.
                if self.term.grid().cursor.point.line == Line(1) {
                    self.term.grid_mut().reset_region(..Line(1));
                }
                self.term.clear_screen(mode);
            }
            ClearMode::Below => self.term.clear_screen(mode),
            ClearMode::Saved => {
                self.hand_over_history();
                if let Some(history) = &mut self.history {
                    history.forget();
                }
            }
        }
    }

    fn reset_state(&mut self) {
        self.hand_over_history();
        self.term.reset_state();
        *self.tracked = Tracked::default();
    }

    fn terminal_attribute(&mut self, attribute: Attr) {
        let flags = &mut self.term.grid_mut().cursor.template.flags;
        match attribute {
            Attr::BlinkSlow | Attr::BlinkFast => flags.insert(grid::BLINK),
            Attr::CancelBlink => flags.remove(grid::BLINK),
            _ => self.term.terminal_attribute(attribute),
        }
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        self.switch_private_mode(mode, true);
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        self.switch_private_mode(mode, false);
    }

    fn set_keypad_application_mode(&mut self) {
        self.tracked.modes.application_keypad = true;
    }

    fn unset_keypad_application_mode(&mut self) {
        self.tracked.modes.application_keypad = false;
    }

    fn set_color(&mut self, slot: usize, Rgb { r, g, b }: Rgb) {
        self.tracked.palette.set(slot, [r, g, b]);
    }

    fn reset_color(&mut self, slot: usize) {
        self.tracked.palette.reset(slot);
    }

    fn set_title(&mut self, title: Option<String>) {
        self.tracked.title = title.unwrap_or_default();
    }

    fn push_title(&mut self) {
        push_bounded(&mut self.tracked.titles, self.tracked.title.clone());
    }

    fn pop_title(&mut self) {
        if let Some(title) = self.tracked.titles.pop() {
            self.tracked.title = title;
        }
    }

    fn push_keyboard_mode(&mut self, flags: KeyboardModes) {
        push_bounded(&mut self.tracked.keyboard_stack, self.tracked.modes.kitty_keyboard);
        self.tracked.modes.kitty_keyboard = flags.bits();
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        for _ in 0..usize::from(count).min(STACK_DEPTH + 1) {
            self.tracked.modes.kitty_keyboard = self.tracked.keyboard_stack.pop().unwrap_or(0);
        }
    }

    fn set_keyboard_mode(&mut self, flags: KeyboardModes, behavior: KeyboardModesApplyBehavior) {
        let current = &mut self.tracked.modes.kitty_keyboard;
        *current = match behavior {
            KeyboardModesApplyBehavior::Replace => flags.bits(),
            KeyboardModesApplyBehavior::Union => *current | flags.bits(),
            KeyboardModesApplyBehavior::Difference => *current & !flags.bits(),
        };
    }

    fn set_modify_other_keys(&mut self, level: ModifyOtherKeys) {
        self.tracked.modes.modify_other_keys = level as u8;
    }
}
