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
fn the_terminal_claims_only_what_it_does() {
    assert_eq!(answers("\x1b[c\x1b[>c\x1b[>q"), ["\x1b[?62;6;22c", "\x1b[>1;390;0c", "\x1bP>|tuirec\x1b\\"]);
    assert_eq!(answers("\x1b[?2048h\x1b[?2048$p\x1b[?2027$p"), ["\x1b[?2048;0$y", "\x1b[?2027;0$y"]);
    assert_eq!(answers("\x1bP+q436f;5463\x1b\\"), ["\x1bP1+r436F=323536\x1b\\", "\x1bP0+r5463\x1b\\"]);
}

#[test]
fn a_refusal_belongs_to_the_setting_that_was_asked_for() {
    let mut replies = Replies::default();
    ["r", "m", " q"].into_iter().for_each(|name| replies.note_query(Query::Setting(name.into())));
    ["\x1bP1$r0m\x1b\\", "\x1bP0$r\x1b\\"].into_iter().for_each(|reply| replies.note_reply(reply.into()));
    let to = |name: &str| Vec::from(replies.by_query[&Query::Setting(name.into())].clone()).concat();
    assert_eq!([to("r"), to("m"), to(" q")], ["", "\x1bP1$r0m\x1b\\", "\x1bP0$r\x1b\\"]);
}

#[test]
fn overline_and_each_underline_are_styles_of_their_own() {
    let style = |sgr: &str| {
        let screen = Screen::drawn("4x1", &format!("\x1b[{sgr}mx"));
        screen.rows[0].runs()[0].style.attributes.to_string()
    };
    let cases = [
        ("53", "overline"),
        ("0;53;4:4", "dotted underline overline"),
        ("4:5;53;55", "dashed underline"),
        ("53;4;24", "overline"),
        ("53;0", "plain"),
        ("38;5;53", "plain"),
        ("53;48;2;0;55;0", "overline"),
        ("1;21", "bold double underline"),
    ];
    cases.into_iter().for_each(|(sgr, words)| assert_eq!(style(sgr), words, "{sgr}"));
}

#[test]
fn reverse_video_swaps_the_default_colors() {
    assert_eq!(
        Screen::drawn("3x1", "a\x1b[7mb\x1b[?5h").rows,
        Screen::drawn("3x1", "\x1b[7ma\x1b[mb\x1b[7m ").rows
    );
    assert_eq!(Screen::drawn("3x1", "a\x1b[?5h\x1b[?5l"), Screen::drawn("3x1", "a"));
}

#[test]
fn all_that_a_program_left_set_is_undone() {
    let cases = [
        ("\x1b[?2048;2031h\x1b[?1016h", "\x1b[?1016l\x1b[?2031l\x1b[?2048l"),
        ("\x1b[?7l\x1b[?25l\x1b[?5h\x1b[4h", "\x1b[?5l\x1b[?7h\x1b[?25h\x1b[4l"),
        ("\x1b[>1u\x1b[?1049h\x1b[=3u", "\x1b[=0u\x1b[?1049l\x1b[<1u"),
        ("\x1b[?69h\x1b[2;5s\x1b[2;5r", "\x1b[?69l\x1b7\x1b[r\x1b8"),
        ("\x1b[1 q\x1b]4;1;#ff0000\x07\x1b]12;red\x07\x1b]11;?\x07", "\x1b[0 q\x1b]104;1\x07\x1b]112\x07"),
        ("\x1b[22;0t\x1b(0\x1b]8;;file:///\x07", "\x1b[23;0t\x1b(B\x1b)B\x0f\x1b]8;;\x07"),
        ("\x1b[?2048h\x1b[?2048l\x1b[?2;3h\x1b[5 q\x1b[0 q\x1b[?1000s\x1b[?1000h\x1b[?1000r", ""),
    ];
    for (output, undo) in cases {
        for mut emulator in [Emulator::new, Emulator::without_screen].map(|new| new(Size::default())) {
            emulator.feed(output, None);
            assert_eq!(emulator.undo(), format!("{undo}\x1b[0m"), "{output:?}");
        }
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

proptest::proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_control_leaves_the_screen(
        output in r#"(\x1b\[\?(6|7|69|1049)[hl]|\x1b\[([0-9]{0,1};){0,7}[0-9]{0,3}([@-MPSTXZ`bdhrsu]|\$[vxz{]|'[}~]| [@A]|!p)|\x1b[78DMlm]|[a世\u{301}\r\n\t]){0,30}"#,
        (cols, rows) in (2..9u16, 1..6u16),
    ) {
        let mut emulator = Emulator::new(Size::new(6, 4).unwrap());
        emulator.feed(&output, None);
        emulator.resize(Size::new(cols, rows).unwrap(), None);
        emulator.feed(&output, None);
        let Cursor { row, col, .. } = emulator.screen().cursor;
        assert!(row < usize::from(rows) && col < usize::from(cols));
    }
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

#[test]
fn only_rows_that_leave_the_top_of_the_main_screen_scroll_off() {
    assert_eq!(scrolled_off("a\nb\x1b[9S"), ["a", "b"]);
    assert_eq!(scrolled_off("a\n0123456789wrapped\nc"), ["a", "0123456789"]);
    assert_eq!(scrolled_off("\x1b[?1049ha\nb\nc\x1b[?1049ld\ne\nf"), ["d"]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_cell_has_the_style_that_it_would_have_alone(
        cells in proptest::collection::vec(("(0|1|4|7|31|44|58;5;3)?", "[ aé]"), 1..12),
        is_reversed: bool,
    ) {
        let (mut pen, mut all) = (String::new(), String::new());
        let start = if is_reversed { "\x1b[?5h" } else { "" };
        let mut alone = Vec::new();
        for (sgr, text) in &cells {
            let sgr = if sgr.is_empty() { String::new() } else { format!("\x1b[{sgr}m") };
            pen += &sgr;
            all += &format!("{sgr}{text}");
            let screen = Screen::drawn("20x1", &format!("{start}{pen}{text}\x1b[mé"));
            alone.extend(screen.rows[0].cells().next().map(|cell| cell.style));
        }
        let screen = Screen::drawn("20x1", &format!("{start}{all}\x1b[mé"));
        let together = Vec::from_iter(screen.rows[0].cells().take(cells.len()).map(|cell| cell.style));
        proptest::prop_assert_eq!(together, alone);
    }
}
