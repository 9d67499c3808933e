//! What each control does that alacritty's parser knows.

use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{
    self, Attr, CharsetIndex, ClearMode, CursorStyle, Handler, Hyperlink, KeyboardModes,
    KeyboardModesApplyBehavior, LineClearMode, Mode, ModifyOtherKeys, NamedMode, PrivateMode, Rgb,
    StandardCharset, TabulationClearMode,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use unicode_width::UnicodeWidthChar;

use super::grid;
use super::guard::Guard;
use super::modes::CursorShape;
use super::tracked::{Area, STACK_DEPTH, Tracked, push_bounded};
use crate::base::limits::MAX_MARKS_PER_CELL;

impl Guard<'_, '_> {
    pub fn switch_private_mode(&mut self, mode: PrivateMode, on: bool) {
        let number = mode.raw();
        match number {
            // The width stays, as in a window that cannot grow. Without mode 40, xterm does nothing at all.
            3 if self.tracked.is_on(40) => {
                self.set_margins(self.whole_screen());
                self.clear_screen(ClearMode::All);
                self.place(0, 0);
            }
            6 => {
                self.tracked.origin = on;
                self.go_to(0, 0);
            }
            7 | 25 if on => self.term.set_private_mode(mode),
            7 | 25 => self.term.unset_private_mode(mode),
            12 => self.tracked.cursor_blinks = on,
            47 | 1047 | 1049 if on != self.tracked.modes.alternate_screen => self.swap_screens(number),
            69 if !on => {
                self.set_margins(Area { left: 0, right: self.whole_screen().right, ..self.tracked.margins })
            }
            1048 if on => self.save_cursor_position(),
            1048 => self.restore_cursor_position(),
            _ => {}
        }
        self.tracked.modes.set_private(number, on);
        if self.tracked.modes.is_on(number).is_none() {
            self.tracked.switches.insert(number, on);
        }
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

    fn set_underline(&mut self, kind: Flags) {
        *self.pen() = self.pen().difference(grid::UNDERLINES).union(kind);
    }

    fn switch_mode(&mut self, mode: Mode, on: bool) {
        match mode {
            Mode::Named(NamedMode::LineFeedNewLine) => self.tracked.modes.newline = on,
            _ if on => self.term.set_mode(mode),
            _ => self.term.unset_mode(mode),
        }
    }
}

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(#[inline] fn $name(&mut self, $($argument: $type),*) { self.term.$name($($argument),*) })*
    };
}

impl Handler for Guard<'_, '_> {
    pass_on! {
        set_horizontal_tabstop();
        erase_chars(count: usize);
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        self.tracked.has_had_links = true;
        self.term.set_hyperlink(link);
    }

    #[inline]
    fn input(&mut self, mut character: char) {
        if !character.is_ascii() && character.width() == Some(0) && self.has_no_room_for_a_mark() {
            return;
        }
        if let Some(charset) = self.tracked.single_shift.take() {
            character = self.term.grid().cursor.charsets[charset].map(character);
        }
        if self.tracked.has_side_margins() {
            return self.input_between_margins(character);
        }
        self.term.input(character);
        self.may_have_scrolled();
    }

    fn goto(&mut self, line: i32, col: usize) {
        self.go_to(line as usize, col);
    }

    fn goto_line(&mut self, line: i32) {
        self.go_to(line as usize, self.address().1);
    }

    fn goto_col(&mut self, col: usize) {
        self.go_to(self.address().0, col);
    }

    fn move_up(&mut self, lines: usize) {
        self.move_by(-(lines as isize), 0);
    }

    fn move_down(&mut self, lines: usize) {
        self.move_by(lines as isize, 0);
    }

    fn move_forward(&mut self, cols: usize) {
        self.move_by(0, cols as isize);
    }

    fn move_backward(&mut self, cols: usize) {
        self.move_by(0, -(cols as isize));
    }

    fn move_down_and_cr(&mut self, lines: usize) {
        self.move_down(lines);
        self.carriage_return();
    }

    fn move_up_and_cr(&mut self, lines: usize) {
        self.move_up(lines);
        self.carriage_return();
    }

    fn backspace(&mut self) {
        self.move_backward(1);
    }

    fn carriage_return(&mut self) {
        self.place(self.position().0, self.reach().left);
    }

    fn linefeed(&mut self) {
        self.index(1);
        if self.tracked.modes.newline {
            self.carriage_return();
        }
    }

    fn reverse_index(&mut self) {
        self.index(-1);
    }

    fn scroll_up(&mut self, lines: usize) {
        self.scroll(-(lines as isize));
    }

    fn scroll_down(&mut self, lines: usize) {
        self.scroll(lines as isize);
    }

    fn insert_blank_lines(&mut self, lines: usize) {
        self.insert_lines(lines as isize);
    }

    fn delete_lines(&mut self, lines: usize) {
        self.insert_lines(-(lines as isize));
    }

    fn insert_blank(&mut self, count: usize) {
        self.insert_cells(count as isize);
    }

    fn delete_chars(&mut self, count: usize) {
        self.insert_cells(-(count as isize));
    }

    /// alacritty wraps at a tab in the last column; xterm stays there.
    fn put_tab(&mut self, count: u16) {
        if !self.term.grid().cursor.input_needs_wrap {
            self.move_forward_tabs(count);
        }
    }

    fn move_forward_tabs(&mut self, count: u16) {
        let right = self.reach().right;
        self.term.move_forward_tabs(count);
        let (row, col) = self.position();
        self.place(row, col.min(right));
    }

    fn move_backward_tabs(&mut self, count: u16) {
        self.term.move_backward_tabs(count.min(self.tracked.size.cols()));
        let (row, col) = self.position();
        self.place(row, col.max(self.addressed_area().left));
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        let rows = self.tracked.size.rows().into();
        let bottom = bottom.unwrap_or(rows).min(rows);
        if top < bottom {
            self.set_margins(Area { top: top - 1, bottom: bottom - 1, ..self.tracked.margins });
            self.go_to(0, 0);
        }
    }

    fn save_cursor_position(&mut self) {
        self.term.save_cursor_position();
        self.tracked.saved_with_cursor = (self.tracked.origin, self.tracked.charset);
    }

    fn restore_cursor_position(&mut self) {
        self.term.restore_cursor_position();
        let (origin, charset) = self.tracked.saved_with_cursor;
        self.tracked.origin = origin;
        self.tracked.switches.insert(6, origin);
        self.set_active_charset(charset);
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.tracked.charset = index;
        self.term.set_active_charset(index);
    }

    fn decaln(&mut self) {
        self.set_margins(self.whole_screen());
        self.term.decaln();
        self.place(0, 0);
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

    /// A reset takes back neither a bell nor a copy, and not every terminal forgets its colours.
    fn reset_state(&mut self) {
        self.hand_over_history();
        self.term.reset_state();
        let fresh = Tracked::new(self.tracked.size);
        let Tracked { bells, clipboard, recolored, .. } = std::mem::replace(self.tracked, fresh);
        (self.tracked.bells, self.tracked.clipboard, self.tracked.recolored) = (bells, clipboard, recolored);
    }

    fn terminal_attribute(&mut self, attribute: Attr) {
        match attribute {
            Attr::Reset => {
                let protection = self.pen().intersection(grid::PROTECTED);
                self.term.terminal_attribute(attribute);
                self.pen().insert(protection);
            }
            Attr::BlinkSlow | Attr::BlinkFast => self.pen().insert(grid::BLINK),
            Attr::CancelBlink => self.pen().remove(grid::BLINK),
            Attr::Underline => self.set_underline(Flags::UNDERLINE),
            // The parser's name for SGR 21, which in xterm is a double underline.
            Attr::DoubleUnderline | Attr::CancelBold => self.set_underline(Flags::DOUBLE_UNDERLINE),
            Attr::Undercurl => self.set_underline(Flags::UNDERCURL),
            Attr::DottedUnderline => self.set_underline(grid::DOTTED_UNDERLINE),
            Attr::DashedUnderline => self.set_underline(grid::DASHED_UNDERLINE),
            Attr::CancelUnderline => self.set_underline(Flags::empty()),
            _ => self.term.terminal_attribute(attribute),
        }
    }

    fn set_mode(&mut self, mode: Mode) {
        self.switch_mode(mode, true);
    }

    fn unset_mode(&mut self, mode: Mode) {
        self.switch_mode(mode, false);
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

    fn set_cursor_style(&mut self, style: Option<CursorStyle>) {
        self.set_cursor_shape(style.map_or(ansi::CursorShape::Block, |style| style.shape));
        self.tracked.cursor_blinks = style.is_some_and(|style| style.blinking);
        self.tracked.has_cursor_style = style.is_some();
    }

    fn set_cursor_shape(&mut self, shape: ansi::CursorShape) {
        self.tracked.has_cursor_style = true;
        self.tracked.modes.cursor_shape = match shape {
            ansi::CursorShape::Underline => CursorShape::Underline,
            ansi::CursorShape::Beam => CursorShape::Bar,
            _ => CursorShape::Block,
        };
    }

    fn set_color(&mut self, slot: usize, Rgb { r, g, b }: Rgb) {
        self.tracked.palette.set(slot, [r, g, b]);
    }

    fn reset_color(&mut self, slot: usize) {
        self.tracked.palette.reset(slot);
        self.tracked.recolored.remove(&slot);
    }

    fn bell(&mut self) {
        self.tracked.bells += 1;
    }

    /// What is not base64 empties the clipboard.
    fn clipboard_store(&mut self, _: u8, base64: &[u8]) {
        // A secret in it has become `*`, which decodes to the same sign, so that the text around it is compared.
        let groups = base64.chunks(4).map(|group| if group.contains(&b'*') { b"Kioq" } else { group });
        let base64 = groups.collect::<Vec<_>>().concat();
        let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
        self.tracked.clipboard = Some(String::from_utf8_lossy(&bytes).into());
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
