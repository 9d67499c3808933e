use super::*;
use crate::screen::{Modes, Query, Screen};

fn modes(output: &str) -> Modes {
    Screen::drawn("10x2", output).modes
}

#[test]
fn keys_are_encoded_for_the_modes_that_are_on() {
    let cases = [
        ("", "enter", "\r"),
        ("", "G", "G"),
        ("", "+", "+"),
        ("", "CTRL+c", "\x03"),
        ("", "Ctrl+C", "\x03"),
        ("", "Alt+x", "\x1bx"),
        ("", "Shift+Tab", "\x1b[Z"),
        ("", "Shift+a", "A"),
        ("", "Up", "\x1b[A"),
        ("", "F1", "\x1bOP"),
        ("", "Ctrl+F5", "\x1b[15;5~"),
        ("\x1b[?1h", "Up", "\x1bOA"),
        ("\x1b[?1h", "Ctrl+Up", "\x1b[1;5A"),
        ("\x1b[>4;2m", "Ctrl+Enter", "\x1b[27;5;13~"),
        ("\x1b[>1u", "Escape", "\x1b[27u"),
        ("\x1b[>1u", "Enter", "\r"),
        ("\x1b[>1u", "a", "a"),
        ("\x1b[>1u", "Ctrl+C", "\x1b[99;5u"),
        ("\x1b[>1u", "Shift+Enter", "\x1b[13;2u"),
        ("\x1b[>1u", "F3", "\x1b[13~"),
        ("\x1b[>8u", "A", "\x1b[97;2u"),
        ("\x1b[>24u", "A", "\x1b[97;2;65u"),
        ("", "Shift+1", "!"),
        ("", "Alt+Shift+/", "\x1b?"),
        ("\x1b[>4;1m", "Ctrl+1", "\x1b[27;5;49~"),
        ("\x1b[>4;2m", "Ctrl+Shift+A", "\x1b[27;6;65~"),
        ("\x1b[>4;2m", "Ctrl+~", "\x1b[27;6;126~"),
        ("\x1b[>1u", "Ctrl+_", "\x1b[45;6u"),
        ("\x1b[>15u", "A", "\x1b[97:65;2u"),
        ("\x1b[>15u", "Shift+1", "\x1b[49:33;2u"),
        ("\x1b[>15u", "Ctrl+Shift+A", "\x1b[97:65;6u"),
        ("\x1b[>15u", "É", "\x1b[233:201;2u"),
        ("\x1b[>15u", "ß", "\x1b[223u"),
        ("\x1b[>31u", "a", "\x1b[97;;97u"),
    ];
    for (output, name, bytes) in cases {
        let key: Key = name.parse().unwrap();
        assert_eq!(key.encode(modes(output)), bytes, "{name} after {output:?}");
        assert_eq!(strokes(bytes.as_bytes()).collect::<Vec<_>>(), [(Stroke::Key(key), bytes.as_bytes())]);
    }
}

#[test]
fn ctrl_with_a_digit_or_a_symbol_sends_its_control_character() {
    let sent = |symbol| format!("Ctrl+{symbol}").parse::<Key>().unwrap().encode(Modes::default());
    assert_eq!("123456789".chars().map(sent).collect::<String>(), "1\0\x1b\x1c\x1d\x1e\x1f\x7f9");
    assert_eq!("`{|}~?".chars().map(sent).collect::<String>(), "\0\x1b\x1c\x1d\x1e\x7f");
}

#[test]
fn a_release_is_reported_only_to_a_program_that_asks() {
    let release = |name: &str, output| name.parse::<Key>().unwrap().encode_release(modes(output));
    assert_eq!(release("a", "\x1b[>1u"), None);
    assert_eq!(release("Enter", "\x1b[>3u"), None);
    assert_eq!(release("Up", "\x1b[>3u").unwrap(), "\x1b[1;1:3A");
    assert_eq!(release("A", "\x1b[>31u").unwrap(), "\x1b[97:65;2:3u");
}

#[test]
fn a_wrong_key_name_gets_a_suggestion() {
    for (typo, meant) in [("Entr", "Enter"), ("C-c", "Ctrl+c"), ("Crtl+x", "Ctrl+x")] {
        assert_eq!(typo.parse::<Key>().unwrap_err().hint(), Some(&*format!("did you mean `{meant}`?")));
    }
}

#[test]
fn the_mouse_uses_the_encoding_that_is_on() {
    let click = Mouse {
        action: MouseAction::Press,
        button: Button::Left,
        col: 10,
        row: 5,
        held: HeldKeys::default(),
    };
    let release = Mouse { action: MouseAction::Release, ..click };
    let encode = |mouse: Mouse, output| mouse.encode(modes(output)).unwrap();
    assert_eq!(encode(click, "\x1b[?1000h").unwrap(), b"\x1b[M +&");
    assert_eq!(encode(release, "\x1b[?1000h").unwrap(), b"\x1b[M#+&");
    assert_eq!(encode(release, "\x1b[?1000;1006h").unwrap(), b"\x1b[<0;11;6m");
    assert_eq!(encode(click, "\x1b[?1000;1015h").unwrap(), b"\x1b[32;11;6M");
    assert_eq!(encode(release, "\x1b[?9h"), None);
    assert!(click.encode(Modes::default()).is_err());
}

#[test]
fn input_is_described_in_words() {
    assert_eq!(describe(b"\x1b\x1b[B:wq\r\x1b[<0;11;6M\xe9"), r#"Escape Down ":wq" Enter Click(10,5) \xe9"#);
}

#[test]
fn a_reply_that_comes_in_two_reads_is_one_reply() {
    let mut splitter = ReplySplitter::default();
    splitter.expect(&Query::Color("11".into()));
    assert_eq!(splitter.split(b"a\x1b]11;rgb:00"), [Arrival::Keys(b"a".into())]);
    assert_eq!(
        splitter.split(b"/00/00\x07\x1b"),
        [Arrival::Reply("\x1b]11;rgb:00/00/00\x07".into()), Arrival::Keys(b"\x1b".into())]
    );
}
