//! The two promises, held against what commit 75824e6 wrote into tests/fixtures/release-1: a project, its
//! audit log, a suspended session, its flags, and the exit codes and JSON keys of some command lines.
//! Never edit those files: a later release gets a folder of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Ran, Scratch};

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-1");

fn released<T: serde::de::DeserializeOwned>(file: &str) -> T {
    serde_json::from_slice(&std::fs::read(format!("{RELEASE}/{file}")).unwrap()).unwrap()
}

fn released_project() -> Scratch {
    let scratch = Scratch::new();
    let restore = r#"cp -r "$0/project/." . && git fast-import --quiet < "$0/audit.fast-import" &&
        mkdir -p ~/.local/state/tuirec/sessions/parked &&
        sed "s|/tmp/project|$PWD|" "$0/sessions/parked/1.cast" > ~/.local/state/tuirec/sessions/parked/1.cast"#;
    Ran::of(scratch.command("sh").args(["-c", restore, RELEASE])).succeeds();
    scratch
}

fn run(scratch: &Scratch, line: &str) -> Ran {
    scratch.sh(&format!("WORD=fixture-password {line}"))
}

/// Each place in `value` with its type, as `/results/*/steps number`.
fn collect_keys(value: &Value, place: &str, keys: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| collect_keys(item, &format!("{place}/*"), keys));
            "array"
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| collect_keys(field, &format!("{place}/{key}"), keys));
            "object"
        }
    };
    keys.insert(format!("{place} {kind}"));
}

#[test]
fn released_command_lines_keep_their_exit_codes_and_json_keys() {
    #[derive(Deserialize)]
    struct Call {
        line: String,
        exit: i32,
        keys: BTreeSet<String>,
    }
    let scratch = released_project();
    for call in released::<Vec<Call>>("calls.json") {
        let ran = run(&scratch, &call.line);
        assert_eq!(ran.code, Some(call.exit), "{}\n{ran}", call.line);
        let mut keys = BTreeSet::new();
        for value in serde_json::Deserializer::from_str(&ran.stdout).into_iter().map_while(Result::ok) {
            collect_keys(&value, "", &mut keys);
        }
        let lost: Vec<_> = call.keys.difference(&keys).collect();
        assert!(lost.is_empty(), "{} has lost {lost:?}\n{ran}", call.line);
    }
}

#[test]
fn released_commands_keep_their_flags() {
    let scratch = Scratch::new();
    for (command, flags) in released::<BTreeMap<String, Vec<String>>>("flags.json") {
        let help = scratch.sh(&format!("tuirec {command} -h")).succeeds().stdout;
        let heads = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        let offered: Vec<_> = heads.flat_map(|line| line.split([' ', ',']).take(3)).collect();
        for flag in flags {
            assert!(offered.contains(&&*flag), "tuirec {command} has lost {flag}");
        }
    }
}

#[test]
fn released_recordings_pass_whole_and_still_catch_a_change() {
    let scratch = released_project();
    let replay = run(&scratch, "tuirec replay --json --no-retry").succeeds().json();
    let in_brief = |result: &Value| format!("{} {}", result["recording"].as_str().unwrap(), result["steps"]);
    let results: Vec<_> = replay["results"].as_array().unwrap().iter().map(in_brief).collect();
    assert_eq!(results, ["add 26", "call 10", "login 16", "named 6"]);
    let changed = run(&scratch, "tuirec replay --json --env TITLE=Memos").exits(1).json();
    assert!(changed["results"].as_array().unwrap().iter().all(|result| result["verdict"] == "differs"));
    scratch.tuirec(&["audit", "verify"]).succeeds();
}

#[test]
fn a_released_suspended_session_resumes_and_closes() {
    let scratch = released_project();
    scratch.sh("tuirec session resume parked").succeeds();
    scratch.sh("tuirec session do parked 'line list; expect milk' && tuirec session close parked").succeeds();
    scratch.sh("tuirec replay parked").succeeds();
}

#[test]
fn the_released_rust_api_still_serves_a_program() -> tuirec::Result<()> {
    use tuirec::{
        Command, Cursor, DifferenceKind, Error, ErrorKind, MemoryProgram, Reaction, Replay, Verdict,
    };
    let scratch = released_project();
    let command = Command::new("sh").args(["app.sh"]).env("TITLE", "Notes").size(40, 10).mask(r"pid \d+");
    let mut terminal = command.current_dir(&scratch.root).fixture("notes").record("api").clone().start()?;
    let printed: String = terminal.run("line list; wait-for milk; screenshot -")?;
    let screen: tuirec::Screen = terminal.screen();
    let Cursor { row, visible, .. } = screen.cursor();
    assert!(printed.contains("milk") && screen.text().contains("milk") && visible && row >= 2);
    assert_eq!((screen.lines()[2], screen.title(), screen.size().cols()), ("milk", "", 40));
    terminal.run("line quit; wait-exit")?;
    let status: tuirec::ExitStatus = terminal.finish()?;
    assert_eq!((status.code(), status.signal()), (3, None));

    let replay = Replay::new("api").current_dir(&scratch.root).timeout(Duration::from_secs(20)).mask("x{9}");
    replay.clone().bin("sh").run()?.assert_same();
    let outcome: tuirec::Outcome = replay.env("TITLE", "Memos").run()?;
    let difference: &tuirec::Difference = &outcome.differences()[0];
    assert_eq!((outcome.verdict(), outcome.retried()), (Verdict::Differs, false));
    assert_eq!((difference.kind(), difference.step()), (DifferenceKind::Text, 1));
    assert!(outcome.to_string().contains(difference.message()));

    let on_input = |_: &[u8], reaction: &mut Reaction| reaction.sleep(Duration::from_secs(1)).exit(0);
    let program = MemoryProgram::new(|start| _ = start.print("hi").now(), on_input);
    let mut terminal = tuirec::Terminal::in_memory(program, tuirec::Size::new(20, 4)?);
    let error: Error = terminal.run("expect bye").unwrap_err();
    assert_eq!((error.kind(), error.hint().is_some()), (ErrorKind::StepFailed, true));
    assert!(error.message().contains("bye"));
    fn is_send_error(_: impl std::error::Error + Clone + Send + Sync + 'static) {}
    is_send_error(error);
    Ok(())
}
