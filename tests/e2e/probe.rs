//! `tuirec probe` outside a session.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::thread;

use serde_json::{Value, json};

use crate::audit::add;
use crate::support::{Ran, Scratch};

/// Prints each argument in hexadecimal, one a line.
pub const HEX_ARGUMENTS: &str = r#"for word; do printf %s "$word" | od -An -tx1 | tr -d ' \n'; echo; done"#;

fn logged(project: &Scratch, file: &str) -> Vec<Value> {
    project.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn shell(project: &Scratch, script: &str) -> Ran {
    Ran::of(project.command("sh").args(["-c", script]))
}

#[test]
fn the_program_and_the_log_get_odd_arguments_exactly() {
    let project = Scratch::new();
    project.script("bin/show", HEX_ARGUMENTS);
    let mut probe = project.tuirec_command(&["probe", "--", "bin/show", "a b", "", "\n"]);
    let ran = Ran::of(probe.arg(OsStr::from_bytes(b"\xff"))).succeeds();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("612062\n\n0a\nff\n", ""));

    let argv = json!(["--", "bin/show", "a b", "", "\n", { "hex": "ff" }]);
    let [call] = &logged(&project, "probes/show.jsonl")[..] else { panic!("not one call") };
    assert_eq!((&call["argv"], &call["cwd"]), (&argv, &json!(project.root)));
    assert_eq!(call["ppid"], std::process::id());
    let id = add(&project, "note", &[]);
    assert_eq!(project.tuirec(&["audit", "probes", &id, "--json"]).json()["argv"], argv);
}

#[test]
fn any_argument_is_taken_and_only_help_alone_prints_help() {
    let project = Scratch::new();
    project.tuirec(&["probe", "--help"]).succeeds().prints("Examples:");
    assert!(!project.path("probes").exists());
    let arguments = ["--version", "-h", "--color", "purple", "--help", "--name"];
    let ran = project.tuirec(&[&["--color", "never", "probe"], &arguments[..]].concat()).succeeds();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
    assert_eq!(logged(&project, "probes/probe.jsonl")[0]["argv"], json!(arguments));
}

#[test]
fn input_is_passed_through_as_it_comes() {
    let project = Scratch::new();
    let mut command = project.tuirec_command(&["probe", "--log", "deep/calls"]);
    let mut probe = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let bytes = b"\x1b[31m\xff\0no line end";
    probe.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    let mut copied = [0; 18];
    probe.stdout.as_mut().unwrap().read_exact(&mut copied).unwrap();
    assert_eq!(&copied, bytes);
    assert!(probe.wait().unwrap().success());
    assert_eq!(logged(&project, "deep/calls")[0]["pid"], probe.id());
    assert!(!project.path("probes").exists());
}

#[test]
fn the_exit_status_and_a_deadly_signal_are_the_programs() {
    let project = Scratch::new();
    project
        .tuirec(&["probe", "--", "sh", "-c", "echo out; echo err >&2; exit 7"])
        .exits(7)
        .prints("out")
        .says("err");
    let killed = project.tuirec_command(&["probe", "--", "sh", "-c", "kill -TERM $$"]).status().unwrap();
    assert_eq!(killed.signal(), Some(libc::SIGTERM));
    project.tuirec(&["probe", "--", "no-such-program"]).exits(127).says("cannot run no-such-program");
    project.tuirec(&["probe", "--", "./probes/sh.jsonl"]).exits(126);
}

#[test]
#[cfg(target_os = "linux")]
fn the_program_inherits_signals_streams_and_environment_as_without_the_probe() {
    let project = Scratch::new();
    let looks = ["grep -E ^Sig(Ign|Blk) /proc/self/status", "ls /proc/self/fd", "cat /proc/self/environ"];
    let mut seen = std::collections::BTreeSet::new();
    // Under `nohup ... &`, INT and HUP are ignored already.
    for setting in [":", "trap '' PIPE", "trap '' INT HUP USR1", "exec <&- 2>&-", "exec 7</dev/null"] {
        for look in looks {
            let [direct, probed] = ["", "tuirec probe --"].map(|probe| {
                shell(&project, &format!("{setting}; look='{look}'; exec {probe} $look")).stdout
            });
            let own = |text: &str| text.split('\0').filter(|one| !one.starts_with("_=")).collect::<String>();
            assert_eq!(own(&probed), own(&direct), "{setting}: {look}");
            seen.insert(direct);
        }
    }
    assert_eq!(seen.len(), 7, "each setting shows: {seen:#?}");
}

#[test]
fn a_failure_to_log_never_breaks_the_caller() {
    for obstacle in [
        "touch probes",
        "mkdir probes; mkfifo probes/echo.jsonl",
        "ulimit -f 0",
        "echo nonsense > tuirec.toml",
        "mkdir gone; cd gone; rmdir ../gone",
    ] {
        let ran = shell(&Scratch::new(), &format!("{obstacle}; tuirec probe -- echo fine")).succeeds();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("fine\n", ""), "{obstacle}");
    }
    let project = Scratch::new();
    shell(&project, "echo fine | tuirec probe --log .").succeeds().prints("fine").says("cannot log the call");

    project.write("probes/echo.jsonl", "");
    let held = File::open(project.path("probes/echo.jsonl")).unwrap();
    held.lock().unwrap();
    project.tuirec(&["probe", "--", "echo", "fine"]).succeeds().prints("fine");
    assert_eq!(logged(&project, "probes/echo.jsonl").len(), 1);
}

#[test]
fn concurrent_calls_do_not_interleave() {
    let project = Scratch::new();
    let arguments: Vec<_> = ('A'..='X').map(|letter| letter.to_string().repeat(100_000)).collect();
    thread::scope(|scope| {
        for argument in &arguments {
            scope.spawn(|| project.tuirec(&["probe", argument]).succeeds());
        }
    });
    let calls = logged(&project, "probes/probe.jsonl");
    let mut found: Vec<_> = calls.iter().map(|call| call["argv"][0].as_str().unwrap()).collect();
    found.sort_unstable();
    assert!(found == arguments);
}

#[test]
fn secrets_reach_the_program_and_not_the_log() {
    let project = Scratch::new();
    project.write("tuirec.toml", "secrets = ['DB_PASSWORD']");
    let token = format!("ghp_{}", "hunter".repeat(6));
    let mut probe = project.tuirec_command(&["probe", "--", "echo", "-phunter1", "hunter2", &token]);
    Ran::of(probe.env("DB_PASSWORD", "hunter1").env("TUIREC_SECRET_1", "hunter2"))
        .prints("-phunter1 hunter2");
    let hidden = json!(["--", "echo", "-p*******", "*******", format!("ghp_{}", "*".repeat(36))]);
    assert_eq!(logged(&project, "probes/echo.jsonl")[0]["argv"], hidden);
}

#[test]
fn a_name_forges_no_path_and_a_subfolder_logs_at_the_root() {
    let project = Scratch::new();
    shell(&project, "mkdir sub; cd sub; tuirec probe --name ../../x").succeeds();
    assert_eq!(logged(&project, "probes/.._.._x.jsonl")[0]["name"], "../../x");
}

#[test]
fn it_serves_mcp() {
    let project = Scratch::new();
    let requests = [
        r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
        r#"{"jsonrpc":"2.0","id":"a","method":"tools/list"}"#,
        r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"argv"}}"#,
        "",
        "not JSON",
        r#"{"jsonrpc":"2.0","id":3,"method":"resources/list"}"#,
        r#"[{"jsonrpc":"2.0","id":4,"method":"ping"}]"#,
        r#"{"jsonrpc":"2.0","id":5,"method":"initialize","params":{"protocolVersion":"2999-01-01"}}"#,
    ];
    project.write("requests", requests.join("\r\n"));
    let answers = shell(&project, "tuirec probe --label=A --mcp < requests").succeeds().json_lines();
    let [started, tools, called, garbled, unknown, batch, later] = &answers[..] else {
        panic!("{answers:?}")
    };
    assert_eq!(started["result"]["protocolVersion"], "2025-03-26");
    assert_eq!((&tools["id"], &tools["result"]["tools"][0]["name"]), (&json!("a"), &json!("argv")));
    assert_eq!(called["result"]["content"][0]["text"], r#"["--label=A","--mcp"]"#);
    assert_eq!([&garbled["error"]["code"], &unknown["error"]["code"]], [-32700, -32601]);
    assert_eq!(batch, &json!([{ "jsonrpc": "2.0", "id": 4, "result": {} }]));
    assert_eq!(later["result"]["protocolVersion"], "2025-11-25");
}
