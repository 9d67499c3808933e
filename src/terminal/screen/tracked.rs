//! The terminal's state that is kept here rather than in alacritty, and how to undo it in a real terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use alacritty_terminal::vte::ansi::CharsetIndex;

use super::Modes;
use super::palette::Palette;
use crate::base::Size;

/// Of titles and of keyboard flags. Pushing one more drops the oldest.
pub const STACK_DEPTH: usize = 64;

/// Private modes that are on in a fresh terminal: wrapping, key repeat and the cursor.
const ON_AT_FIRST: [u16; 3] = [7, 8, 25];

/// Private modes that cannot be undone by their opposite. That would clear the screen (3), move the cursor (1048),
/// leave ANSI mode (2), or turn off what many terminals have on from the start (the rest).
const NEVER_UNDONE: [u16; 9] = [2, 3, 1010, 1035, 1036, 1039, 1046, 1048, 1070];

/// A rectangle of cells, such as the margins. All four edges belong to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub top: usize,
    pub left: usize,
    pub bottom: usize,
    pub right: usize,
}

impl Area {
    pub fn all_of(size: Size) -> Self {
        Self { top: 0, left: 0, bottom: usize::from(size.rows()) - 1, right: usize::from(size.cols()) - 1 }
    }

    pub fn has_row(self, row: usize) -> bool {
        (self.top..=self.bottom).contains(&row)
    }

    pub fn has_col(self, col: usize) -> bool {
        (self.left..=self.right).contains(&col)
    }
}

#[derive(Default)]
pub struct Tracked {
    pub size: Size,
    pub modes: Modes,
    /// Each private mode that the program switched and that `modes` lacks, whether tuirec implements it or not.
    pub switches: BTreeMap<u16, bool>,
    /// What XTSAVE kept.
    pub saved_switches: BTreeMap<u16, bool>,
    pub margins: Area,
    /// DECOM: positions count from the margins.
    pub origin: bool,
    pub charset: CharsetIndex,
    /// The character set of the next character alone.
    pub single_shift: Option<CharsetIndex>,
    /// What DECSC keeps beside alacritty's saved cursor: `origin` and `charset`.
    pub saved_with_cursor: (bool, CharsetIndex),
    /// Output goes to a printer, which there is none of.
    pub is_printing: bool,
    /// Without one, no cell need be searched for a link.
    pub has_had_links: bool,
    pub has_cursor_style: bool,
    pub cursor_blinks: bool,
    pub has_pointer_shape: bool,
    pub palette: Palette,
    /// The slots that are set, also those set to a colour's name, which `palette` cannot hold.
    pub recolored: BTreeSet<usize>,
    pub title: String,
    pub titles: Vec<String>,
    pub bells: usize,
    pub clipboard: Option<Arc<str>>,
    pub keyboard_stack: Vec<u8>,
    /// The keyboard flags and their stack on the screen that is not shown.
    pub other_keyboard: (u8, Vec<u8>),
}

impl Tracked {
    pub fn new(size: Size) -> Self {
        Self { size, margins: Area::all_of(size), ..Self::default() }
    }

    pub fn is_on(&self, private_mode: u16) -> bool {
        let switched = self.modes.is_on(private_mode).or_else(|| self.switches.get(&private_mode).copied());
        switched.unwrap_or(ON_AT_FIRST.contains(&private_mode))
    }

    #[inline]
    pub fn has_side_margins(&self) -> bool {
        self.margins.left > 0 || self.margins.right + 1 < usize::from(self.size.cols())
    }

    /// The sequences that give a real terminal back as the program found it, as far as this state goes.
    pub fn undo(&self) -> String {
        let mut undo = String::from(if self.is_printing { "\x1b[4i" } else { "" });
        undo += &undo_keyboard(self.modes.kitty_keyboard, &self.keyboard_stack);
        undo += &Modes { kitty_keyboard: 0, ..self.modes }.change_to(Modes::default());
        if self.modes.alternate_screen {
            undo += &undo_keyboard(self.other_keyboard.0, &self.other_keyboard.1);
        }
        for (&number, &on) in &self.switches {
            let at_first = ON_AT_FIRST.contains(&number);
            if on != at_first && !NEVER_UNDONE.contains(&number) {
                undo += &format!("\x1b[?{number}{}", if at_first { 'h' } else { 'l' });
            }
        }
        // Both of these move the cursor to the top, from where the user's shell would overwrite the screen.
        if self.origin {
            undo += "\x1b[r\x1b[9999H";
        } else if self.margins != Area::all_of(self.size) {
            undo += "\x1b7\x1b[r\x1b8";
        }
        if self.has_cursor_style {
            undo += "\x1b[0 q";
        }
        if self.has_pointer_shape {
            undo += "\x1b]22;\x07";
        }
        undo.extend(self.recolored.iter().copied().map(Palette::reset_sequence));
        undo + &"\x1b[23;0t".repeat(self.titles.len())
    }
}

/// Popping, unlike setting the flags to 0, brings back those of the user's shell.
fn undo_keyboard(flags: u8, stack: &[u8]) -> String {
    let pop = if stack.is_empty() { String::new() } else { format!("\x1b[<{}u", stack.len()) };
    if *stack.first().unwrap_or(&flags) == 0 { pop } else { pop + "\x1b[=0u" }
}

pub fn push_bounded<T>(stack: &mut Vec<T>, item: T) {
    if stack.len() == STACK_DEPTH {
        stack.remove(0);
    }
    stack.push(item);
}
