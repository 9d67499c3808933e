//! Named sessions on the builtin host, and the pool.

#[cfg(feature = "mcp")]
mod mcp;
mod pool;

use std::ops::Deref;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Scratch, Window, is_alive, kill, quirky, wait_until};

/// Closes its sessions, so that a failed test leaves no process.
pub struct Sessions(pub Scratch);

impl Deref for Sessions {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Sessions {
    pub fn listed(&self) -> Vec<Value> {
        self.tuirec(&["session", "ls", "--json"]).succeeds().json_lines()
    }

    pub fn states(&self) -> Vec<String> {
        let in_brief =
            |one: &Value| format!("{} {}", one["name"].as_str().unwrap(), one["state"].as_str().unwrap());
        self.listed().iter().map(in_brief).collect()
    }

    fn with_quirky(flags: &str) -> Self {
        let sessions = Self(Scratch::new());
        sessions.sh(&format!("tuirec session start s {flags} -- '{}'", quirky())).succeeds();
        sessions
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        for session in self.listed() {
            self.tuirec(&["session", "close", session["name"].as_str().unwrap(), "--no-audit"]);
        }
    }
}

#[test]
fn a_closed_session_is_a_logged_recording_that_replays() {
    let sessions = Sessions::with_quirky("--label first");
    sessions.sh("tuirec session do s 'key j; screenshot -'").succeeds().prints("> pears");
    sessions
        .sh("mkdir sub; cd sub; tuirec session do s 'key p; screenshot here.txt'; cat here.txt")
        .prints("[ Saved ]");
    sessions.sh("tuirec session do s 'expect plums'").exits(1).says("| > pears");
    let [host, program] = ["pid", "program_pid"].map(|key| sessions.listed()[0][key].to_string());
    sessions.sh("tuirec session close s --label last").succeeds();
    wait_until("the host is gone", || !is_alive(&host));
    assert!(!is_alive(&program) && sessions.listed().is_empty());
    sessions.git(&["log", "tuirec/audit"]).prints("session: s [first, last]");
    assert!(!sessions.read("recordings/s.cast").contains(sessions.root.to_str().unwrap()));
    sessions.tuirec(&["replay", "s"]).succeeds();
    sessions.sh("tuirec session do s 'key j'").exits(2).says("there is no session s");
}

#[test]
fn a_killed_host_leaves_a_suspended_session_that_resumes() {
    let sessions = Sessions(Scratch::new());
    sessions.sh("tuirec session start s --label kept --resume-with 'echo again; cat' -- cat").succeeds();
    sessions.sh("tuirec session do s 'line before; expect before'").succeeds();
    kill(&sessions.listed()[0]["pid"], Signal::KILL);
    wait_until("it is listed as suspended", || sessions.states() == ["s suspended"]);
    let listed = &sessions.listed()[0];
    assert_eq!(listed["labels"][0], "kept");
    sessions.tuirec(&["show", listed["recording"].as_str().unwrap()]).prints("before");
    sessions.sh("tuirec session do s 'key j'").exits(2).says("session resume s");
    sessions.sh("tuirec session resume s && tuirec session do s 'wait-for again'").succeeds();
    sessions.sh("tuirec session suspend s && tuirec session close s").succeeds();
    sessions.tuirec(&["replay"]).succeeds().prints("2 recordings: 2 same");
}

#[test]
fn an_exited_session_keeps_its_screen_and_status() {
    let sessions = Sessions::with_quirky("--env QUIRKS=exit");
    sessions.sh("tuirec session do s 'key j q; wait-exit'").succeeds();
    assert_eq!(sessions.states(), ["s exited"]);
    sessions.sh("tuirec session do s 'wait-exit 3; screenshot -'").succeeds().prints("> pears");
    sessions.sh("tuirec session do s 'key j'").exits(1).says("has exited");
    sessions.sh("tuirec session do s 'check true'").exits(2).says("the session s has exited");
}

#[test]
fn callers_that_race_for_a_name_get_one_session() {
    let sessions = Sessions(Scratch::new());
    let ran = sessions.sh(
        "for i in $(seq 8); do (tuirec session start s -- sh -c 'echo >> starts; cat'; echo $?) & done; wait",
    );
    assert_eq!((ran.stdout.matches('0').count(), sessions.await_line("starts")), (1, "\n".into()));
    assert_eq!(sessions.states(), ["s running"]);
}

#[test]
fn a_failed_start_or_a_bad_name_leaves_nothing() {
    let sessions = Sessions(Scratch::new());
    sessions.sh("tuirec session start s -- no-such-program").exits(2).says("not found on PATH");
    sessions.sh("tuirec session start ../s -- cat").exits(2).says("a session's name");
    assert!(sessions.listed().is_empty());
}

#[test]
fn a_long_wait_ends_with_its_caller_and_holds_up_no_suspend() {
    let sessions = Sessions::with_quirky("");
    let wait = |file: &str| {
        let mut caller = sessions.tuirec_command(&[
            "session",
            "do",
            "s",
            &format!("screenshot {file}; wait-for never 1h"),
        ]);
        let caller = caller.stderr(Stdio::null()).spawn().unwrap();
        sessions.await_line(file);
        caller
    };
    let mut first = wait("one");
    first.kill().and_then(|()| first.wait()).unwrap();
    let mut second = wait("two");
    sessions.sh("tuirec session suspend s").succeeds();
    assert_eq!(second.wait().unwrap().code(), Some(2));
}

#[test]
fn several_people_attach_and_only_some_can_type() {
    let sessions = Sessions::with_quirky("");
    let mut typist = Window::open(&sessions, "tuirec session attach s");
    let mut watcher = Window::open(&sessions, "tuirec session attach s --read-only");
    watcher.shows("> apples").send("q");
    typist.shows("> apples").send("j").shows("> pears");
    sessions.sh("tuirec session do s 'key p'").succeeds();
    watcher.shows("[ Saved ]").send("\x1cd").exits(0);
    assert!(!watcher.is_on_alternate_screen());
    typist.resize(60, 20);
    wait_until("the session has the window's size", || {
        sessions.sh("tuirec session do s 'debug -'").json()["cols"] == 60
    });
    kill(&sessions.listed()[0]["pid"], Signal::KILL);
    typist.exits(0);
    assert!(!typist.is_on_alternate_screen());
}

#[test]
fn the_pool_suspends_the_least_recently_used_and_do_resumes_it() {
    let sessions = Sessions(Scratch::new());
    sessions.write("web/.gitkeep", "");
    let defined = r#"max_active = 2
        [sessions.a]
        command = "echo $ROLE in ${PWD##*/}; cat"
        resume = ["sh", "-c", "echo $ROLE is back; cat"]
        folder = "web"
        env = { ROLE = "writer" }"#;
    sessions.write("tuirec.toml", defined);
    sessions.sh("tuirec session start b -- cat && tuirec session start a && tuirec session do a 'wait-for writer.in.web'").succeeds();
    sessions
        .sh("tuirec session do b 'key x' && tuirec session start c -- cat")
        .succeeds()
        .says("Suspended a");
    assert_eq!(sessions.states(), ["a suspended", "b running", "c running"]);
    sessions.sh("tuirec session do a 'wait-for writer.is.back'").succeeds();
    assert_eq!(sessions.states(), ["a running", "b suspended", "c running"]);
}

#[test]
fn an_idle_session_is_never_woken() {
    let sessions = Sessions::with_quirky("");
    let count = format!("cat /proc/{}/task/*/status | grep ctxt", sessions.listed()[0]["pid"]);
    // A host that woke on a timer of up to three seconds would never pass.
    let stands_still = format!(r#"a=$({count}); sleep 3; [ -n "$a" ] && [ "$a" = "$({count})" ]"#);
    assert!((0..4).any(|_| sessions.sh(&stands_still).code == Some(0)));
    sessions
        .sh(&format!(r#"a=$({count}); tuirec session do s 'key j'; [ "$a" != "$({count})" ]"#))
        .succeeds();
}
