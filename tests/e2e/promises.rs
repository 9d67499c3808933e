//! The two promises, held against what commit 75824e6 wrote into tests/fixtures/release-1: a project, its
//! audit log, a suspended session, its flags, and the exit codes and JSON keys of some command lines.
//! Commit 778c5a3 wrote release-2: recordings of format 2, their settings and their audit log.
//! Never edit those files: a later release gets a folder of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Ran, Scratch, differences};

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

const RELEASE_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-2");

/// Each recording of release-2 with its steps, a fault of `shop/app.sh`, and a difference that this makes.
const FORMAT_2: [(&str, u64, &str, &str); 7] = [
    ("clock", 12, "clock", "text"),
    ("files", 16, "file", "file"),
    ("holds", 14, "tap", "text"),
    ("http", 12, "request", "request"),
    ("http-base", 17, "request", "request"),
    ("masks", 12, "text", "text"),
    ("state", 20, "state", "state"),
];

fn project_of_release_2() -> Scratch {
    let scratch = Scratch::new();
    let restore = r#"cp -r "$0/project/." . && git fast-import --quiet < "$0/audit.fast-import""#;
    Ran::of(scratch.command("sh").args(["-c", restore, RELEASE_2])).succeeds();
    scratch
}

/// With the HTTP client of tests/programs on the PATH. `None` if this build cannot replay the recording.
fn replay_format_2(scratch: &Scratch, name: &str, flags: &str) -> Option<Ran> {
    let line = format!(
        r#"PATH="$(dirname "$(command -v tuirec)")/examples:$PATH" tuirec replay {name} --json {flags}"#
    );
    (cfg!(feature = "http") || !name.starts_with("http")).then(|| scratch.sh(&line))
}

#[test]
fn recordings_of_format_2_pass_with_every_step_checked() {
    let scratch = project_of_release_2();
    for (name, steps, ..) in FORMAT_2 {
        let Some(ran) = replay_format_2(&scratch, name, "--no-retry") else { continue };
        let result = &ran.succeeds().json()["results"][0];
        assert_eq!([&result["steps"], &result["checked"]], [steps, steps], "{name}");
    }
}

#[test]
fn recordings_of_format_2_still_catch_a_broken_program() {
    let scratch = project_of_release_2();
    for (name, _, fault, kind) in FORMAT_2 {
        let Some(ran) = replay_format_2(&scratch, name, &format!("--env BUG={fault} --timeout 2s")) else {
            continue;
        };
        let found = differences(&ran.exits(1));
        assert!(found.iter().any(|difference| difference.ends_with(kind)), "{name}: {found:?}");
    }
}

#[test]
fn the_log_and_the_settings_of_release_2_open_whole() {
    let scratch = project_of_release_2();
    let entries = scratch.sh("tuirec audit log --json").succeeds().json_lines();
    assert_eq!(entries.len(), 11);
    for entry in &entries {
        let id = entry["id"].as_str().unwrap();
        let stored = scratch.sh(&format!(
            "git show tuirec/audit:$(git ls-tree -r --name-only tuirec/audit | grep {id}.json)"
        ));
        for (key, value) in stored.succeeds().json().as_object().unwrap() {
            assert_eq!(&entry[key], value, "{key} of entry {id}");
        }
        scratch.sh(&format!("tuirec audit show {id} && tuirec audit show {id} --html page.html")).succeeds();
    }
    scratch
        .sh("tuirec record new --exec 'wait-exit' -- sh -c 'echo $SHOP; stty size; cat list.txt'")
        .succeeds();
    scratch.sh("tuirec show new").succeeds().prints("corner\n12 60\nmilk");
    assert_eq!(scratch.sh("tuirec audit log --json --label release-2").succeeds().json_lines().len(), 12);
    scratch.sh("tuirec audit verify").succeeds();
}
