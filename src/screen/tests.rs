use super::*;

fn answers(output: &str) -> Vec<String> {
    let questions = Emulator::new(Size::default()).feed(output, None);
    questions.into_iter().filter_map(|question| question.answer).collect()
}

fn scrolled_off(output: &str) -> Vec<String> {
    let size = "10x2".parse().unwrap();
    let mut scrollback = Scrollback::new(size);
    Emulator::new(size).feed(&output.replace('\n', "\r\n"), Some(&mut scrollback));
    scrollback.rows().map(|row| row.text().to_owned()).collect()
}

#[test]
fn the_cursor_position_is_the_one_at_the_query() {
    assert_eq!(answers("ab\x1b[6ncd\x1b[?6n"), ["\x1b[1;3R", "\x1b[?1;5;1R"]);
}

#[test]
fn each_answer_is_known_as_the_reply_to_its_query() {
    let output = "\x1b[6n\x1b[?6n\x1b[5n\x1b[?996n\x1b[c\x1b[>c\x1b[=c\x1b[>0q\x1b[?2026$p\x1b[?u\x1b[?4m\
                  \x1b[14t\x1b[16t\x1b[18t\x1b]11;?\x07\x1b]4;1;?;2;?\x1b\\\x1bP+q544e\x1b\\\x1bP$qm\x1b\\";
    let questions = Emulator::new(Size::default()).feed(output, None);
    assert_eq!(questions.len(), 19);
    for Question { query, answer } in questions {
        assert_eq!(Query::answered_by(&answer.unwrap()), Some(query));
    }
}

#[test]
fn keys_are_not_replies() {
    for key in ["\x1b[A", "\x1bOR", "\x1b[R", "\x1b[27u", "\x1b[<0;1;1m", "\x1b[200~", "\x1b[I", "\x1b[1;2S"]
    {
        assert_eq!(Query::answered_by(key), None, "{key:?}");
    }
}

#[test]
fn only_lines_that_scroll_off_are_history() {
    assert_eq!(scrolled_off("1\n2\n3\n4"), ["1", "2"]);
    assert_eq!(scrolled_off("1\n2\n3\x1b[2J\x1b[Hx\x1b[H\x1b[M"), ["1"]);
    assert_eq!(scrolled_off("1\n2\n3\x1b[?1049ha\nb\nc\x1b[?1049l"), ["1"]);
    assert_eq!(scrolled_off(&"x\n".repeat(15_001)).len(), 15_000);
}

#[test]
fn styles_read_back_from_their_own_sequences() {
    let screen = Screen::drawn("20x1", "\x1b[1;2;5;91;44ma\x1b[0;4:3;58;5;3;38;2;1;2;3m界\x1b[0;7m ");
    assert_eq!(Screen::drawn("20x1", &screen.rows[0].to_ansi()), screen);
    assert_eq!(
        screen.to_json()["styles"][0],
        json!({"row": 0, "col": 0, "width": 1, "text": "a", "fg": "bright red", "bg": "blue",
               "attributes": ["bold", "dim", "blink"]})
    );
}

#[test]
fn alacritty_follows_xterm_at_the_right_margin() {
    assert_eq!(Screen::drawn("6x2", "abcdef\x1b[5G\x1b[4P").text(), "abcd");
    assert_eq!(Screen::drawn("6x2", "abcdef\t\rX").text(), "Xbcdef");
}

#[test]
fn a_resize_through_a_wide_character_leaves_a_blank() {
    let mut emulator = Emulator::new("6x2".parse().unwrap());
    emulator.feed("\x1b[?1049hab界界", None);
    emulator.resize("3x2".parse().unwrap(), None);
    assert_eq!(emulator.screen().text(), "ab");
    emulator.resize("2x1".parse().unwrap(), None);
    emulator.feed("界界", None);
    assert_eq!(emulator.screen().text(), "界");
}

#[test]
fn floods_stay_bounded() {
    let screen = Screen::drawn("10x2", &("\x1b[>1u".repeat(5000) + "e" + &"\u{301}".repeat(5000)));
    assert_eq!(screen.text().chars().count(), 17);
    assert_eq!(screen.modes.kitty_keyboard, 1);

    let mut emulator = Emulator::new(Size::default());
    for piece in ["\x1b]0;", &"t".repeat(100_000), "\x1b", "\\ok"] {
        emulator.feed(piece, None);
    }
    assert_eq!((emulator.screen().text().as_str(), emulator.screen().title()), ("ok", ""));
}

#[test]
fn a_change_of_modes_reaches_its_target() {
    let on = "\x1b[?1049h\x1b[?1h\x1b=\x1b[?2004h\x1b[?1003h\x1b[?1006h\x1b[>5u\x1b[>4;2m";
    let modes = Screen::drawn("10x2", on).modes;
    assert_eq!(Screen::drawn("10x2", &Modes::default().change_to(modes)).modes, modes);
    let off = format!("{on}{}", modes.change_to(Modes::default()));
    assert_eq!(Screen::drawn("10x2", &off).modes, Modes::default());
}
