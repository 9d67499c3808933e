use std::path::Path;

use super::VhsTape;
use crate::run::session::StartOptions;
use crate::run::steps::step::ScriptStep;

fn steps(tape: &str) -> String {
    let word = |(_, step): &(_, ScriptStep)| match step {
        ScriptStep::Type(text) => format!("{text:?}"),
        ScriptStep::Keys(keys) => keys[0].to_string(),
        ScriptStep::Wait(time) => format!("{time:?}"),
        ScriptStep::WaitFor(pattern, time) => format!("/{pattern}/{time:?}"),
        other => format!("{other:?}"),
    };
    VhsTape::parse(tape, Path::new("t")).unwrap().steps.iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn commands_become_steps() {
    assert_eq!(
        steps("Type 'a#' # note\r\nEnter@.5 2 Sleep 1m"),
        r##""a" 50ms "#" 50ms Enter 500ms Enter 500ms 60s"##
    );
    assert_eq!(steps("Set TypingSpeed 0 Type `a \"b\"` c 'Enter' Tab"), r#""a \"b\" c Enter" Tab 0ns"#);
    assert_eq!(steps("Ctrl+Shift+Left@1ms Ctrl+[@1ms Alt+.@1ms"), "Ctrl+Shift+Left 1ms Ctrl+[ 1ms Alt+. 1ms");
    assert_eq!(
        steps(r"Wait Set WaitTimeout 2 Wait+Screen /a\/b/ Wait@10ms /c/"),
        r"/>$/15s /a\/b/2s /c/10ms"
    );
    assert_eq!(steps("Copy 'x' Paste"), r#""x""#);
    assert_eq!(steps(r"Wait@1 /{ok}a{2}\{\p{L}/"), r"/\{ok}a{2}\{\p{L}/1s");
}

#[test]
fn settings_fill_in_what_the_flags_left_open_and_the_rest_is_named() {
    let text = "Output a.gif\nSet Theme {\n\"name\": \"x\"}\nSet LoopOffset 20%\nSet Width 1000\nSet Padding 0\nEnv A '1'";
    let start = VhsTape::parse(text, Path::new("t")).unwrap().start;
    let mut options = StartOptions::default();
    options.settings.env.insert("A".into(), "2".into());
    insta::assert_snapshot!(start.apply_to(&mut options).unwrap().join("\n"), @r"
    From Set Width, Set Padding: a screen of about 70x22. --size gives another.
    Passed over in the tape: Output a.gif, Set Theme, Set LoopOffset.
    `tuirec show REC -o FILE.gif` makes a GIF of a recording.
    ");
    assert_eq!((options.command[0].to_str(), &*options.settings.env["A"]), (Some("bash"), "2"));
    assert!(start.apply_to(&mut options).unwrap()[0].ends_with("Set LoopOffset, Set Width, Set Padding."));
}

#[test]
fn a_mistake_has_its_place() {
    let mistake = |tape| VhsTape::parse(tape, Path::new("t")).err().unwrap().to_string();
    assert_eq!(
        mistake("Enter\n  Slep 1"),
        "t:2:3: a tape has no command `Slep`\nHint: did you mean `Sleep`?"
    );
    assert_eq!(mistake("Type\nEnter"), "t:1:1: the command lacks an argument");
    assert_eq!(mistake("Sleep soon"), "t:1:1: the command lacks a number");
}
