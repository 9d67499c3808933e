//! Connections past the proxy, to servers that each test starts on loopback.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::support::{Ran, Scratch};

struct Project {
    scratch: Scratch,
    server: TcpListener,
    port: u16,
}

impl Project {
    /// Its `app` runs the line in `$DO`, and shows nothing of how that went.
    fn new() -> Self {
        let (scratch, server) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        server.set_nonblocking(true).unwrap();
        scratch.write("reach.c", include_str!("../programs/reach.c"));
        Ran::of(scratch.command("cc").args(["reach.c", "-o", "reach"])).succeeds();
        scratch.script("app", r#"eval "$DO"; echo "ready $WORD"; read -r key"#);
        Self { scratch, port: server.local_addr().unwrap().port(), server }
    }

    fn record(&self, flags: &str, action: &str) -> Ran {
        let steps = "wait-for ready; key Enter; wait-exit";
        self.scratch
            .sh(&format!("tuirec record r --overwrite {flags} --env 'DO={action}' --exec '{steps}' -- ./app"))
    }

    /// Since the last call.
    fn connections(&self) -> usize {
        self.server.incoming().map_while(Result::ok).count()
    }
}

#[test]
#[ignore = "needs seccomp's user notifications"]
fn a_run_that_reached_a_server_is_not_repeated_unasked() {
    let project = Project::new();
    project.record("", &format!("./reach tcp {}", project.port)).succeeds();
    assert_eq!(project.connections(), 1);
    let ran = project.scratch.sh("tuirec replay --env WORD=new").exits(1);
    ran.prints(&format!("the run reached 127.0.0.1:{}, so it was not repeated", project.port));
    assert_eq!(project.connections(), 1);
    project.scratch.sh("tuirec replay --repeat 2").succeeds();
    assert_eq!(project.connections(), 2);

    project.record("", "./reach serve 0").succeeds();
    project.scratch.sh("tuirec replay --env WORD=new --trace").exits(1).says("run 2");
}

#[test]
#[cfg(feature = "http")]
#[ignore = "needs seccomp's user notifications"]
fn a_replay_of_http_reaches_only_the_programs_own_servers() {
    let project = Project::new();
    let (udp, unix) = (
        UdpSocket::bind("127.0.0.1:0").unwrap(),
        UnixListener::bind(project.scratch.path("socket")).unwrap(),
    );
    udp.set_nonblocking(true).and(unix.set_nonblocking(true)).unwrap();
    project.record("--http", "./reach serve 0 && echo served").succeeds();
    assert!(project.scratch.data_of("r", "o").concat().contains("served"));
    let (port, udp_port) = (project.port, udp.local_addr().unwrap().port());
    for wrapper in ["", "./reach no-namespace", "./reach no-namespace ./reach no-landlock"] {
        project.scratch.sh(&format!("{wrapper} tuirec replay --diff")).succeeds();
        for action in [
            format!("tcp {port}"),
            format!("fast-open {port}"),
            format!("udp {udp_port}"),
            "unix socket".into(),
        ] {
            let ran = project
                .scratch
                .sh(&format!("{wrapper} tuirec replay --json --env 'DO=./reach {action}; echo served'"));
            let findings = ran.exits(1).findings();
            assert!(findings.starts_with("2 request: the program went past the proxy to "), "{findings}");
        }
    }
    assert_eq!((project.connections(), udp.recv(&mut [0]).is_ok(), unix.accept().is_ok()), (0, false, false));

    let update = format!("tuirec replay --update --force --env 'DO=./reach tcp {port}; echo served'");
    project.scratch.sh(&update).exits(1).prints("went past the proxy; such a run is never accepted");
    project
        .scratch
        .sh(&format!("tuirec replay --live --env 'DO=./reach tcp {port}; echo served'"))
        .succeeds();
    assert_eq!(project.connections(), 1);
}

#[test]
#[cfg(feature = "http")]
#[ignore = "needs seccomp's user notifications"]
fn recording_fails_if_all_went_past_the_proxy() {
    let project = Project::new();
    let connect = format!("./reach tcp {}", project.port);
    project
        .record("--http", &connect)
        .exits(2)
        .says("no HTTP request was recorded: the program went past the proxy to");
    project.scratch.sh("tuirec replay").exits(2);
    assert_eq!(project.connections(), 1);
    project.record(&format!("--http --setup '{connect}'"), "").succeeds();
}

#[test]
#[cfg(feature = "http")]
fn a_daemon_from_a_recording_by_hand_can_still_connect() {
    let project = Project::new();
    let daemon = format!(
        "timeout 60 sh -c 'until [ -e go ]; do sleep 0.01; done'; ./reach tcp {}; echo $? > status",
        project.port
    );
    project.scratch.script("daemon", &format!("echo > started; {daemon}"));
    project.scratch.script("app", "setsid ./daemon > /dev/null 2>&1 & until [ -e started ]; do sleep 0.01; done; echo ready; read -r key");
    crate::support::Window::open(&project.scratch, "tuirec record r --http -- ./app")
        .shows("ready")
        .press("\r")
        .exits(0);
    project.scratch.write("go", "");
    assert_eq!((project.scratch.await_line("status"), project.connections()), ("0\n".into(), 1));
}

#[test]
#[cfg(feature = "http")]
#[ignore = "needs seccomp's user notifications, and Landlock of Linux 6.7"]
fn a_replay_within_a_replay_is_kept_from_servers_too() {
    let project = Project::new();
    project.record("--http", "").succeeds();
    let inner = format!(
        "tuirec replay r --no-audit --env 'DO=./reach tcp {}' 2>&1 | grep -o 'cannot tell'",
        project.port
    );
    project.scratch.script("outer", &format!(r#"if [ "$INNER" ]; then {inner}; else echo cannot tell; fi"#));
    project.scratch.record("outer", "wait-exit 0", &["./outer"]);
    project.scratch.sh("tuirec replay outer --diff --timeout 30s --env INNER=1").succeeds();
    assert_eq!(project.connections(), 0);
}
