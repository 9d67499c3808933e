//! `replay --confine`, against files, processes and servers that each test makes for itself.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, Scratch, differences};

/// A project with a fixture, and the program `reach`.
fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("fixture/notes", "a note\n");
    scratch.write("reach.c", include_str!("../programs/reach.c"));
    Ran::of(scratch.command("cc").args(["reach.c", "-o", "reach"])).succeeds();
    scratch
}

/// Records `./app` as `r`. It has the project's root in `$ROOT`.
fn record(scratch: &Scratch, body: &str, flags: &[&str], steps: &str) {
    scratch.script("app", body);
    let root = format!("ROOT={}", scratch.root.display());
    let start = ["record", "r", "--fixture", "fixture", "--env", &root, "--exec", steps];
    scratch.tuirec(&[&start, flags, &["--", "./app"]].concat()).succeeds();
}

/// Records that each action works, in the program and in a side command, and that none works confined.
fn assert_refused(scratch: &Scratch, actions: &[String], then: impl Fn()) {
    let try_each = |action: &String| format!("({action}) 2> /dev/null && echo worked || echo refused\n");
    scratch.script("actions", &actions.iter().map(try_each).collect::<String>());
    record(scratch, r#""$ROOT/actions""#, &[], r#"wait-exit 0; shell '"$ROOT/actions" > results'"#);
    let cast = scratch.read("recordings/r.cast");
    assert!(cast.contains("worked") && !cast.contains("refused"), "{cast}");
    scratch.tuirec(&["replay", "r"]).succeeds();
    then();
    scratch.tuirec(&["replay", "r", "--confine"]).exits(1);
    scratch.tuirec(&["replay", "r", "--confine", "--update"]).succeeds();
    let cast = scratch.read("recordings/r.cast");
    assert!(cast.matches("refused").count() == 2 * actions.len() && !cast.contains("worked"), "{cast}");
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn no_file_outside_the_copy_is_changed() {
    let scratch = project();
    let files = ["appended", "removed", "moved", "truncated", "linked", "pointed-at"];
    let fill = || files.iter().for_each(|name| scratch.write(&format!("outside/{name}"), "mine"));
    fill();
    let actions = [
        "echo x >> appended",
        "echo x > created && rm created",
        "mkdir folder && rmdir folder",
        "rm removed && echo x > removed",
        "mv moved ~/moved && echo x > moved",
        "../reach truncate truncated",
        "ln -f linked ~/link && echo x >> ~/link",
        r#"ln -sf "$PWD/pointed-at" ~/pointer && echo x >> ~/pointer"#,
    ];
    assert_refused(&scratch, &actions.map(|action| format!(r#"cd "$ROOT/outside" && {action}"#)), fill);
    assert_eq!(files.map(|name| scratch.read(&format!("outside/{name}"))), ["mine"; 6]);
    assert_eq!(scratch.path("outside").read_dir().unwrap().count(), files.len());
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn no_server_is_reached() {
    let scratch = project();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let [tcp_port, udp_port] = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
    let _named = UnixListener::bind(scratch.path("socket")).unwrap();
    let name = SocketAddr::from_abstract_name(scratch.root.to_str().unwrap()).unwrap();
    let _abstract = UnixListener::bind_addr(&name).unwrap();
    let actions = [
        format!("tcp {tcp_port}"),
        format!("fast-open {tcp_port}"),
        format!("udp {udp_port}"),
        "bind 0".into(),
        r#"unix "$ROOT/socket""#.into(),
        r#"abstract "$ROOT""#.into(),
    ];
    assert_refused(&scratch, &actions.map(|action| format!(r#""$ROOT/reach" {action}"#)), || ());
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn no_other_process_is_signalled_or_slowed() {
    let scratch = project();
    let mut other = scratch.command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let pid = other.id();
    assert_refused(&scratch, &[format!("kill -CONT {pid}"), format!(r#""$ROOT/reach" renice {pid}"#)], || ());
    assert!(other.wait().unwrap().success());
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn a_program_that_keeps_to_its_copy_replays_as_ever_and_its_faults_are_caught() {
    let scratch = project();
    let body = r#"set -e
        ls -la > /dev/null
        draft=$(mktemp)
        echo "${WORD:-draft}" > "$draft"
        mkdir saved && mv "$draft" saved/draft
        ln notes saved/notes && rm notes
        echo home > ~/settings
        sleep 60 & kill $!
        nice cat "$ROOT/from-setup" > /dev/tty
        date +%Y > "$(tty)"
        stty size < /dev/tty > /dev/stdout
        echo '{"saved": 1}' > "$TUIREC_STATE"
        uname -s
        tuirec probe --name own -- true
        trap 'echo interrupted; exit 0' INT
        echo ready
        read -r line"#;
    let flags = [
        ["--setup", r#"echo prepared > "$ROOT/from-setup""#],
        ["--state", "state.json"],
        ["--clock", "2001-02-03"],
        ["--probe", "uname"],
    ];
    let steps = "wait-for ready; check 'cat saved/notes > /dev/stderr'; key Ctrl+c; wait-exit 0";
    record(&scratch, body, flags.as_flattened(), steps);
    assert_eq!(scratch.data_of("r", "p").len(), 2);
    let ran = scratch.tuirec(&["replay", "r", "--confine", "--json"]).succeeds();
    assert_eq!(ran.json()["results"][0]["retried"], json!(false), "{ran}");
    assert!(scratch.entries().iter().any(|entry| entry["loosened_by"] == json!(["confine"])));

    let broken = scratch.tuirec(&["replay", "r", "--confine", "--json", "--env", "WORD=lost"]).exits(1);
    assert_eq!(differences(&broken).len(), 1, "{broken}");
    broken.prints("saved/draft");
}

#[test]
#[cfg(feature = "http")]
#[ignore = "needs Linux 6.12 with Landlock"]
fn recorded_http_is_answered() {
    let server = crate::support::server::Server::start(|_, reply| reply.whole(200, "", "the answer"));
    let site = crate::http::Site::of(server);
    site.project.write("fixture/notes", "");
    site.record(&[], &["--http", "--fixture=fixture", "DO_a=GET $S/a"], "line a; wait-for 'the answer'");
    site.replay(&["--confine"]).succeeds();
}

#[test]
fn a_kernel_without_landlock_is_refused_before_anything_runs() {
    let scratch = project();
    record(&scratch, r#"echo ran | tee -a "$ROOT/runs""#, &[], "wait-exit 0");
    let ran = scratch.sh("./reach no-landlock tuirec replay --confine --writable .").exits(2);
    insta::assert_snapshot!(ran.stderr, @r"
    Error: this system cannot confine a program: it needs Linux 6.12 or later, with Landlock turned on
    Hint: replay without --confine, in a container if need be
    ");
    assert_eq!(scratch.read("runs"), "ran\n");
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn a_recording_that_cannot_be_confined_says_why() {
    let scratch = project();
    scratch.record("bare", "wait-exit 0", &["echo", "hello"]);
    scratch.tuirec(&["replay", "bare", "--confine"]).exits(2).prints("record it with --fixture DIR");
    let state = scratch.home.join("state.json");
    record(
        &scratch,
        r#"echo {} | tee "$TUIREC_STATE""#,
        &["--state", state.to_str().unwrap()],
        "wait-exit 0",
    );
    scratch.tuirec(&["replay", "r", "--confine"]).exits(2).prints("a --state path inside the fixture");
}
