//! What tuirec's terminal draws, answers and sends for keys. The ignored tests ask xterm and kitty the same.

use crate::support::{RealTerminal, Scratch, Window, differences};

/// The rows of an 8x4 screen, with the cursor at the top.
const FILLED: &str = "abcdefgh\r\nijklmnop\r\nqrstuvwx\r\nABCDEFGH\x1b[H";

/// Output after `FILLED`, with `^` for Escape; then the rows and the replies, the last of which is the cursor's place.
#[rustfmt::skip]
const CONTROLS: &[(&str, &str, &str)] = &[
    ("^[?69h^[3;6s^[4;4H\n", "abklmngh|ijstuvop|qrCDEFwx|AB    GH", "^[4;4R"),
    ("^[?69h^[3;6s^[4;1H\n", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[4;1R"),
    ("^[?69h^[3;6s^[1;4H^M", "ab    gh|ijcdefop|qrklmnwx|ABstuvGH", "^[1;4R"),
    ("^[?69h^[3;6s^[2;3r^[S", "abcdefgh|ijstuvop|qr    wx|ABCDEFGH", "^[1;1R"),
    ("^[?69h^[3;6s^[2T", "ab    gh|ij    op|qrcdefwx|ABklmnGH", "^[1;1R"),
    ("^[?69h^[3;6s^[2;4H^[L", "abcdefgh|ij    op|qrklmnwx|ABstuvGH", "^[2;3R"),
    ("^[?69h^[3;6s^[2;4H^[M", "abcdefgh|ijstuvop|qrCDEFwx|AB    GH", "^[2;3R"),
    ("^[?69h^[3;6s^[2;1H^[M", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[2;1R"),
    ("^[?69h^[3;6s^[1;4H^[2@", "abc  dgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;4R"),
    ("^[?69h^[3;6s^[1;4H^[P", "abcef gh|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;4R"),
    ("^[?69h^[3;6s^[1;8H^[P", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;8R"),
    ("^[?69h^[3;6s^[4;5H12345", "abklmngh|ijstuvop|qrCD12wx|AB345 GH", "^[4;6R"),
    ("^[?69h^[3;6s^[1;7H123", "abcdef12|ij3lmnop|qrstuvwx|ABCDEFGH", "^[2;4R"),
    ("^[?69h^[3;6s^[?7l^[1;5H12345", "abcd15gh|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;6R"),
    ("^[?69h^[3;6s^[4h^[1;4H12", "abc12dgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;6R"),
    ("^[?69h^[3;6s^[1;5H\r1^[9C2^[2;5H^[9D3\t4", "ab1de2gh|ij3lm4op|qrstuvwx|ABCDEFGH", "^[2;6R"),
    ("^[?69h^[3;6s^[2;3r^[?6h1^[9;9H2^[1G3^[1d", "abcdefgh|ij1lmnop|qr3tu2wx|ABCDEFGH", "^[1;2R"),
    ("^[?69h^[3;6s^[?69l^[4;1H\n", "ijklmnop|qrstuvwx|ABCDEFGH|", "^[4;1R"),
    ("^[2;3H^[3;6s^[H^[u", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[2;3R"),
    ("^[?69h^[3;6s^[1;4H^[ @", "abdef gh|ijlmn op|qrtuv wx|ABDEF GH", "^[1;4R"),
    ("^[?69h^[3;6s^[1;4H^[2 A", "ab  cdgh|ij  klop|qr  stwx|AB  CDGH", "^[1;4R"),
    ("^[?69h^[3;6s^[1;4H^['}", "abc degh|ijk lmop|qrs tuwx|ABC DEGH", "^[1;4R"),
    ("^[?69h^[3;6s^[1;4H^['~", "abcef gh|ijkmn op|qrsuv wx|ABCEF GH", "^[1;4R"),
    ("^[2;3r^[3;1H^[9A1^[9B2", "abcdefgh|1jklmnop|q2stuvwx|ABCDEFGH", "^[3;3R"),
    ("^[2;3r^[4;1H^[9A1^[H^[9E2", "abcdefgh|1jklmnop|2rstuvwx|ABCDEFGH", "^[3;2R"),
    ("^[2;3r^[?6h^7^[?6l^8^[H1", "abcdefgh|1jklmnop|qrstuvwx|ABCDEFGH", "^[1;2R"),
    ("^[2;4H^[L1", "abcdefgh|1|ijklmnop|qrstuvwx", "^[2;2R"),
    ("^[1;8H1\n2", "abcdefg1|ijklmno2|qrstuvwx|ABCDEFGH", "^[2;8R"),
    ("^[2;1H^l^[4;1H\n^m\n", "qrstuvwx|ABCDEFGH||", "^[4;1R"),
    ("^[20h^[1;4H\n1^D2", "abcdefgh|1jklmnop|q2stuvwx|ABCDEFGH", "^[3;3R"),
    ("^[2;3r^[?6h^[4h^(0^[?7l^[2;2H^[!pq^[4;8H12", "ijklmnop|qqstuvwx|ABCDEFG1|2", "^[4;2R"),
    ("^[?1h^[?25l^[?69h^[5 q^[!p^[?1$p^[?25$p^[?69$p^P$q q^\\", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[?1;2$y^[?25;1$y^[?69;2$y^P1$r2 q^\\^[1;1R"),
    ("^[2;2H^[?3l^[?3h1", "abcdefgh|i1klmnop|qrstuvwx|ABCDEFGH", "^[2;3R"),
    ("^[2;3r^#8^[4;1H\n", "EEEEEEEE|EEEEEEEE|EEEEEEEE|", "^[4;1R"),
    ("^[35;2;2;3;4$x", "abcdefgh|i###mnop|q###uvwx|ABCDEFGH", "^[1;1R"),
    ("^[2;2;3$z", "abcdefgh|i|q|ABCDEFGH", "^[1;1R"),
    ("^[1;1;2;3;1;3;7;1$v", "abcdefgh|ijklmnop|qrstuvab|ABCDEFij", "^[1;1R"),
    ("^[1\"q1^[m2^[0\"q3^[?2K", "12|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;4R"),
    ("^[2;2H^[1\"q1^[\"q^[?1J", "| 1 lmnop|qrstuvwx|ABCDEFGH", "^[2;3R"),
    ("^[2;2H^[?J", "abcdefgh|i||", "^[2;2R"),
    ("^[1\"q1^[\"q^[1;1;2;2${", "1 cdefgh|  klmnop|qrstuvwx|ABCDEFGH", "^[1;2R"),
    ("^*0^Nqq^nq\x0fq", "─q─qefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[1;5R"),
    ("^[?7s^[?7l^[?7r^[1;8H12", "abcdefg1|2jklmnop|qrstuvwx|ABCDEFGH", "^[2;2R"),
    ("^P$q q^\\^[3 q^P$q q^\\", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^P1$r2 q^\\^P1$r3 q^\\^[1;1R"),
    ("^[2;3r^[?69h^[3;6s^P$qr^\\^P$qs^\\^P$qx^\\", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^P1$r2;3r^\\^P1$r3;6s^\\^P0$r^\\^[1;1R"),
    ("^[1;4;48;2;1;2;3m^P$qm^\\", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^P1$r0;1;4;48:2::1:2:3m^\\^[1;1R"),
    ("^[4h^[?5h^[4$p^[20$p^[?5$p^[?6$p^[?7$p^[?1016$p^[?5l", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^[4;1$y^[20;2$y^[?5;1$y^[?6;2$y^[?7;1$y^[?1016;2$y^[1;1R"),
    ("^]4;1;#102030^\\^]4;1;?^\\", "abcdefgh|ijklmnop|qrstuvwx|ABCDEFGH", "^]4;1;rgb:1010/2020/3030^\\^[1;1R"),
];

fn control_case(output: &str) -> String {
    format!("\x1bc{FILLED}{}\x1b[6n", output.replace('^', "\x1b"))
}

#[test]
fn controls_do_what_they_do_in_xterm() {
    let scratch = Scratch::new();
    for (output, rows, replies) in CONTROLS {
        scratch.write("output", control_case(output));
        let record =
            ["record", "c", "--overwrite", "--no-audit", "--size", "8x4", "--exec", "wait-exit 0", "--"];
        scratch.tuirec(&[&record[..], &["sh", "-c", "stty raw -echo; cat output"]].concat()).succeeds();
        let screen = scratch.tuirec(&["show", "c", "--format", "json"]).succeeds().json();
        let drawn: Vec<String> = serde_json::from_value(screen["lines"].clone()).unwrap();
        let answered = scratch.data_of("c", "a").concat().replace('\x1b', "^");
        assert_eq!((&*drawn.join("|"), &*answered), (*rows, *replies), "{output:?}");
    }
}

#[test]
#[ignore = "needs xterm and Xvfb"]
fn xterm_does_what_the_table_of_controls_says() {
    let mut xterm = RealTerminal::xterm(8, 4);
    for (output, rows, replies) in CONTROLS {
        let answered = xterm.exchange(&control_case(output)).replace('\x1b', "^");
        assert_eq!((&*xterm.rows().join("|"), &*answered), (*rows, *replies), "{output:?}");
    }
}

/// Keys by tuirec's names and by xdotool's.
#[rustfmt::skip]
const KEYS: [(&str, &str); 30] = [
    ("a", "a"), ("Shift+1", "shift+1"), ("?", "question"), ("Ctrl+1", "ctrl+1"), ("Ctrl+2", "ctrl+2"),
    ("Ctrl+3", "ctrl+3"), ("Ctrl+7", "ctrl+7"), ("Ctrl+8", "ctrl+8"), ("Ctrl+~", "ctrl+asciitilde"),
    ("Ctrl+_", "ctrl+underscore"), ("Ctrl+?", "ctrl+question"), ("Ctrl+Space", "ctrl+space"), ("Ctrl+A", "ctrl+a"),
    ("Ctrl+Shift+A", "ctrl+shift+a"), ("Alt+a", "alt+a"), ("Alt+A", "alt+shift+a"), ("Ctrl+Alt+A", "ctrl+alt+a"),
    ("Enter", "Return"), ("Shift+Enter", "shift+Return"), ("Ctrl+Tab", "ctrl+Tab"), ("Shift+Tab", "shift+Tab"),
    ("Backspace", "BackSpace"), ("Ctrl+Backspace", "ctrl+BackSpace"), ("Escape", "Escape"), ("Up", "Up"),
    ("Ctrl+Left", "ctrl+Left"), ("Home", "Home"), ("F1", "F1"), ("Shift+F5", "shift+F5"), ("Delete", "Delete"),
];

/// All that tuirec sends for each of `KEYS`, after `modes`.
fn sent_by_tuirec(modes: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("modes", modes);
    let steps: String = KEYS.iter().map(|(key, _)| format!("key {key}; key F9; ")).collect();
    let program = ["sh", "-c", "stty raw -echo; cat modes; echo ready; cat > /dev/null"];
    scratch.record("keys", &format!("wait-for ready; {steps}"), &program);
    let sent = scratch.data_of("keys", "i").concat().replace("\x1b[20;1:3~", "");
    sent.split_terminator("\x1b[20~").map(str::to_owned).collect()
}

#[test]
#[ignore = "needs xterm, Xvfb and xdotool"]
fn keys_are_sent_as_xterm_sends_them() {
    let mut xterm = RealTerminal::xterm(80, 24);
    for modes in ["\x1bc", "\x1bc\x1b[?1h\x1b[>4;1m", "\x1bc\x1b[>4;2m"] {
        assert_eq!(sent_by_tuirec(modes), KEYS.map(|(_, key)| xterm.press(modes, key)), "{modes:?}");
    }
}

#[test]
#[ignore = "needs kitty, Xvfb and xdotool"]
fn keys_are_sent_as_kitty_sends_them() {
    let mut kitty = RealTerminal::kitty();
    // tuirec does not report the modifier keys themselves, and xdotool lets go of them first.
    let left_out = regex::Regex::new(r"\x1b\[574[45]\d[0-9;:]*u|\x1b\[[0-9:]+;\d+:3.").unwrap();
    let presses = |sent: &String| left_out.replace_all(sent, "").into_owned();
    for modes in [1, 5, 15, 31].map(|flags| format!("\x1b[={flags}u")) {
        let (ours, theirs) = (sent_by_tuirec(&modes), KEYS.map(|(_, key)| kitty.press(&modes, key)));
        assert_eq!(ours.iter().map(presses).collect::<Vec<_>>(), theirs.each_ref().map(presses), "{modes:?}");
        assert_eq!(ours[0], theirs[0], "a key with its release, after {modes:?}");
    }
}

#[test]
fn overline_and_reverse_video_are_differences() {
    let scratch = Scratch::new();
    scratch.record("plain", "wait-exit 0", &["printf", "total"]);
    for (output, change) in
        [("\\033[53mtotal\\033[m", "plain -> overline"), ("\\033[?5htotal", "plain -> inverse")]
    {
        let ran = scratch.replay_changed(&["--json", "--", "printf", output]).exits(1).prints(change);
        assert_eq!(differences(&ran), ["1 style"]);
    }
}

#[test]
fn the_users_terminal_keeps_nothing_of_a_program_that_is_ended() {
    let scratch = Scratch::new();
    scratch.script("program", r"printf '\033[?2048h\033[?2031h\033[?1016h\033[5 qready'; kill -9 $$");
    let mut window = Window::open(&scratch, "tuirec record left -- ./program");
    window.shows("[exit ");
    assert!(
        window.has_received(b"\x1b[?1016l\x1b[0 q\x1b[?2031l\x1b[?2048l"),
        "{}",
        window.bytes().escape_ascii()
    );
}

#[test]
fn an_old_recording_keeps_the_answers_that_it_holds() {
    let scratch = Scratch::new();
    scratch.script("ask", r"stty raw -echo; printf '\033[>c\033P$q q\033\\'; head -c 19 | tr '\033' ^");
    let events = [
        r#"{"version":3,"term":{"cols":80,"rows":24},"tuirec":{"argv":["./ask"]}}"#,
        r#"[0.0,"o","\u001b[>c\u001bP$q q\u001b\\"]"#,
        r#"[0.0,"a","\u001b[>41;390;0c"]"#,
        r#"[0.0,"a","\u001bP0$r\u001b\\"]"#,
        r#"[0.0,"o","^[>41;390;0c^P0$r^\\"]"#,
        r#"[0.0,"x","0"]"#,
    ];
    scratch.write("recordings/old.cast", events.join("\n"));
    scratch.tuirec(&["replay", "--diff"]).succeeds().prints("a terminal reply that vim runs as keys");
}
