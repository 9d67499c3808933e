//! Virtual time, and the real time that takes its place. A wait of an hour shows that time is virtual: if it were
//! not, the test would not end.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Ran, Scratch, differences, example, is_alive, kill, wait_until};

fn with_c_program(name: &str, source: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(&format!("{name}.c"), source);
    scratch.sh(&format!("cc {name}.c -o {name} -pthread -lrt")).succeeds();
    scratch
}

fn with_reach() -> Scratch {
    with_c_program("reach", include_str!("../programs/reach.c"))
}

fn result(replay: &Ran) -> Value {
    replay.json()["results"][0].take()
}

/// `command` is given the length of its waits. An hour each on the virtual clock must end as 60 ms each do without tuirec.
#[track_caller]
fn waits_as_in_real_time(scratch: &Scratch, command: &str) -> String {
    let real = scratch.sh(&format!("{command} 60")).succeeds().stdout;
    assert!(!real.contains("false") && !real.contains("early") && real.lines().count() >= 3, "{real}");
    let record = "tuirec record a --overwrite --size 80x50 --exec 'wait-exit 0 1000h; screenshot -'";
    assert_eq!(scratch.sh(&format!("{record} -- {command} 3600000")).succeeds().stdout.trim(), real.trim());
    let replay = result(&scratch.sh("tuirec replay --json --no-retry").succeeds());
    assert_eq!((&replay["clock"], &replay["unproved_pauses"]), (&"virtual".into(), &0.into()));
    real
}

#[test]
fn each_kind_of_timed_wait_ends_as_in_real_time() {
    let real =
        waits_as_in_real_time(&with_c_program("waits", include_str!("../programs/waits.c")), "./waits");
    assert!(real.ends_with("answers through a terminal: 200, Success, on time\n"), "{real}");
}

#[test]
fn so_do_those_of_rust_and_tokio() {
    waits_as_in_real_time(&Scratch::new(), &format!("'{}'", example("timers")));
}

#[test]
#[ignore = "needs Go, Node, Bun and Python"]
fn so_do_those_of_go_node_bun_and_python() {
    let scratch = with_reach();
    scratch.write("timers.go", include_str!("../programs/timers.go"));
    scratch.write("timers.py", include_str!("../programs/timers.py"));
    scratch.write("timers.mjs", include_str!("../programs/timers.mjs"));
    scratch.write("main.mjs", "import { run } from './timers.mjs'; await run(Number(process.argv[2]))");
    let mut build = std::process::Command::new("go");
    Ran::of(build.args(["build", "timers.go"]).env("CGO_ENABLED", "0").current_dir(&scratch.root)).succeeds();
    for command in ["./timers", "node main.mjs", "bun main.mjs", "/usr/bin/python3 timers.py"] {
        waits_as_in_real_time(&scratch, command);
    }
    scratch.sh("./reach no-getfd tuirec replay").succeeds();
}

/// A replay keeps the program on one processor for a while.
#[test]
fn a_program_is_told_of_the_processors_that_it_has_without_tuirec() {
    let scratch = with_c_program("processors", include_str!("../programs/processors.c"));
    let [all, one] = ["", "NARROW=1"].map(|it| scratch.sh(&format!("{it} ./processors")).succeeds().stdout);
    assert_eq!(one, "main: 1\nthread: 1\nchild: 1\n");
    for (name, variable, real) in [("all", "", &all), ("one", "--env NARROW=1", &one)] {
        let record =
            format!("tuirec record {name} {variable} --exec 'wait-exit 0; screenshot -' -- ./processors");
        assert_eq!(scratch.sh(&record).succeeds().stdout.trim(), real.trim());
        scratch.tuirec(&["replay", name, "--no-retry"]).succeeds();
    }
    let narrowed = result(&scratch.tuirec(&["replay", "all", "--json", "--env", "NARROW=1"]));
    assert_eq!(narrowed["verdict"], if all == one { "same" } else { "differs" });
}

#[test]
fn a_program_that_filters_its_own_calls_is_given_none_that_it_forbids() {
    let scratch = with_c_program("sandboxed", include_str!("../programs/sandboxed.c"));
    for call in ["prctl", "seccomp"] {
        let record = format!("tuirec record {call} --exec 'wait-exit 0; screenshot -' -- ./sandboxed {call}");
        scratch.sh(&record).succeeds().prints("slept");
        let replay = scratch.tuirec(&["replay", call, "--json", "--no-retry"]).succeeds();
        assert_eq!(result(&replay)["clock"], "virtual");
    }
}

/// In the check, each of these calls sleeps until tuirec has seen where it goes.
#[test]
fn time_does_not_leap_while_a_call_is_held_for_its_address() {
    let scratch = with_c_program("messages", include_str!("../programs/messages.c"));
    for call in ["sendmsg", "sendmmsg", "connect"] {
        let record = format!("tuirec record {call} --exec 'wait-exit 0 1000s' -- ./messages {call}");
        scratch.sh(&format!("TUIREC_NO_CHECK= {record}")).succeeds().says("Checked in");
    }
    scratch.script("messages", "sleep 3600");
    scratch.tuirec(&["replay"]).exits(1).prints("did not exit");
}

/// There a timerfd runs in real time, and not in step with the clock. So only the two waits for many answers count.
#[test]
fn time_does_not_leap_past_a_timerfd_or_a_terminals_data_in_docker() {
    let scratch = with_c_program("waits", include_str!("../programs/waits.c"));
    scratch.write("container.c", include_str!("../programs/container.c"));
    scratch.script("app", "./waits 60 | grep -e 'brief timerfds' -e 'through a terminal'");
    let real = scratch.sh("cc container.c -o container && ./app").succeeds().prints("timerfds: 500").stdout;
    let record = "tuirec record a --size 80x50 --exec 'wait-exit 0 1000h; screenshot -' -- ./app";
    assert_eq!(scratch.sh(&format!("./container docker {record}")).succeeds().stdout.trim(), real.trim());
    let replay = scratch.sh("./container docker tuirec replay --json --no-retry").succeeds();
    assert_eq!(result(&replay)["clock"], "virtual");
}

#[test]
fn a_time_out_of_the_terminal_is_virtual_too() {
    let scratch = Scratch::new();
    let app = "stty -icanon min 0 time 250; start=$(date +%s); for n in $(seq 100); do head -c 1; done; \
               echo $((($(date +%s) - start) / 100))";
    let run = scratch.tuirec(&["run", "--exec", "wait-exit 0 1h; screenshot -", "--", "sh", "-c", app]);
    assert_eq!(run.succeeds().stdout.trim(), "25");
}

/// It shows each line that comes at least `GAP` milliseconds after the one before.
const DEBOUNCE: &str = r#"echo ready; last=0
while read -r line; do now=$(date +%s%3N); [ $((now - last)) -lt "${GAP:-150}" ] || echo "got $line"; last=$now; done"#;

#[test]
fn a_program_that_ignores_fast_keys_passes_in_virtual_and_in_real_time_and_a_deafer_one_fails() {
    let scratch = with_reach();
    scratch.script("app", DEBOUNCE);
    scratch.record("a", "line a; wait 300ms; line b; wait 300ms; line c; expect 'got c'", &["./app"]);
    let replay = result(&scratch.sh("tuirec replay --json").succeeds());
    assert_eq!((&replay["clock"], &replay["retried"]), (&"virtual".into(), &false.into()));
    let real = scratch.sh("./reach no-ptrace tuirec replay --json").succeeds().says("time was real");
    assert_eq!(result(&real)["clock"], "real");
    for tuirec in ["tuirec", "./reach no-ptrace tuirec"] {
        scratch.sh(&format!("{tuirec} replay --env GAP=3600000")).exits(1);
    }
}

#[test]
fn a_crash_deep_in_a_pause_of_a_program_that_ticks_is_caught_on_both_clocks() {
    let scratch = with_reach();
    let ticks = r#"while sleep "$TICK"; do [ $((n += 1)) != "$FATAL" ] || kill -SEGV $$; done"#;
    // It waits for the last tick. Otherwise chance would decide whether a `sleep` is left running.
    scratch
        .script("app", &format!("echo ready; {{ trap exit TERM; {ticks}; }} & read -r line; kill $!; wait"));
    for (tuirec, tick, pause) in [("tuirec", "600", "3h"), ("./reach no-ptrace tuirec", "0.05", "2s")] {
        let steps = format!("wait-for ready; wait {pause}; line; wait-exit 0 1h");
        scratch
            .sh(&format!("{tuirec} record a --overwrite --env TICK={tick} --exec '{steps}' -- ./app"))
            .succeeds();
        scratch.sh(&format!("{tuirec} replay")).succeeds();
        assert!(
            differences(&scratch.sh(&format!("{tuirec} replay --json --env FATAL=3")).exits(1))
                .contains(&"1 exit".into())
        );
    }
}

#[test]
fn a_mismatch_of_a_program_that_never_rests_takes_no_real_time_out() {
    let scratch = Scratch::new();
    scratch.script("app", r#"echo "the title is ${TITLE:-old}"; while sleep 600; do :; done"#);
    scratch.record("a", "wait-for title; wait 1h", &["./app"]);
    assert_eq!(
        differences(&scratch.sh("tuirec replay --json --timeout 10h --env TITLE=new").exits(1)),
        ["1 text"]
    );
}

#[test]
fn a_program_does_not_age_while_it_waits_for_a_processor() {
    let scratch = Scratch::new();
    // The test holds tuirec up for a while, as a loaded machine does.
    let app = "start=$(date +%s); echo > held; until [ -e released ]; do sleep 100; [ $((n += 1)) ]; done; \
               echo $(($(date +%s) - start - 100 * n < 3 + n / 50))";
    let steps = "wait-exit 0 80000h; screenshot -";
    let mut run = scratch.tuirec_command(&["run", "--exec", steps, "--", "sh", "-c", app]);
    let run = run.stdout(std::process::Stdio::piped()).spawn().unwrap();
    wait_until("it has started", || scratch.path("held").exists());
    kill(run.id(), Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(5));
    scratch.write("released", "");
    kill(run.id(), Signal::CONT);
    assert_eq!(Ran::from(run.wait_with_output().unwrap()).stdout.trim(), "1");
}

#[test]
fn a_replay_has_the_date_of_a_recording_that_was_made_without_a_tracer_and_new_files_have_it_too() {
    let scratch = with_reach();
    scratch.write("fx/kept", "");
    let age = "age() { echo $(($(date +%s) / 600 - $(stat -c %Y $1) / 600 < 2)) $(($(date +%s) >= $(stat -c %Y $1))); }";
    scratch.script("app", &format!(r#"{age}; read -r line; date -u -d "$SKEW now" +%Y; touch new; age new"#));
    scratch.sh("./reach no-ptrace tuirec record a --fixture fx --exec 'line; wait-exit' -- ./app").succeeds();
    // As if that had been in 2001.
    let (cast, year) = (scratch.read("recordings/a.cast"), scratch.sh("date -u +%Y").stdout);
    let (header, events) = cast.split_once('\n').unwrap();
    let mut header: Value = serde_json::from_str(header).unwrap();
    header["timestamp"] = 1_000_000_000.into();
    scratch.write(
        "recordings/a.cast",
        format!("{header}\n{}", events.replace(&format!("{}\\r", year.trim()), "2001\\r")),
    );
    scratch.sh("tuirec replay --diff").succeeds();
    scratch.sh("tuirec replay --diff --env 'SKEW=1 year'").exits(1).prints("2002");
}

#[test]
fn the_files_of_a_clone_that_is_newer_than_the_recording_keep_their_order_and_are_not_from_the_future() {
    let scratch = Scratch::new();
    let app =
        "touch /tmp/built$$; [ new -nt old ] && [ /tmp/built$$ -nt new ] && echo in order; rm /tmp/built$$";
    scratch.sh("touch -d '2 years ago' old; touch -d '1 year ago' new").succeeds();
    scratch.record("a", "wait-exit; expect 'in order'", &["bash", "-c", app]);
    let cast = scratch.read("recordings/a.cast");
    let start = regex::Regex::new(r#""timestamp":\d+"#).unwrap();
    scratch.write("recordings/a.cast", &*start.replace(&cast, r#""timestamp":1000000000"#));
    scratch.sh("tuirec replay --diff").succeeds();
    scratch.sh("touch old && tuirec replay").exits(1);
}

#[test]
fn a_side_command_after_the_exit_has_virtual_time_too() {
    Scratch::new()
        .tuirec(&["run", "--exec", "wait-exit; shell --timeout 2h sleep 3600", "--", "true"])
        .succeeds();
}

#[test]
fn a_file_ages_with_virtual_time_and_keeps_one_date() {
    let app = "touch a; first=$(stat -c %y a); sleep 3600; touch b; sleep 7200; \
               for f in a b; do echo $((($(date +%s) - $(stat -c %Y $f)) / 600)); done; [ \"$first\" = \"$(stat -c %y a)\" ]";
    let run =
        Scratch::new().tuirec(&["run", "--exec", "wait-exit 0 9h; screenshot -", "--", "sh", "-c", app]);
    assert_eq!(run.succeeds().stdout.trim(), "18\n12");
}

/// The shell starts no process meanwhile, so several of these files are written within one tick of the kernel's clock.
#[test]
fn files_that_only_a_leap_parts_have_dates_of_their_own() {
    let app = "for n in {0..11}; do : > $n; read -t 600; done; \
               for n in {0..11}; do printf '%s ' $((($(stat -c %Y $n) - $(stat -c %Y 0) + 300) / 600)); done";
    let run =
        Scratch::new().tuirec(&["run", "--exec", "wait-exit 0 9h; screenshot -", "--", "bash", "-c", app]);
    assert_eq!(run.succeeds().stdout.trim(), "0 1 2 3 4 5 6 7 8 9 10 11");
}

#[test]
fn time_does_not_leap_while_a_server_outside_has_the_word() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let answering = std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        client.read_exact(&mut [0; 1]).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(300));
        client.write_all(b"answer\n").unwrap();
    });
    let app = format!("exec 3<>/dev/tcp/127.0.0.1/{port}; echo >&3; read -r -t 600 line <&3; echo got $line");
    Scratch::new()
        .tuirec(&["run", "--exec", "wait-for 'got answer' 1h", "--", "bash", "-c", &app])
        .succeeds();
    answering.join().unwrap();
}

#[test]
fn a_failure_just_after_the_last_key_is_a_difference_and_a_slow_exit_is_none() {
    let scratch = Scratch::new();
    scratch.script("app", r#"echo ready; read -r key; sleep 0.3; eval "${THEN:-read -r key}""#);
    scratch.record("a", "wait-for ready; line q", &["./app"]);
    scratch.sh("tuirec replay --env THEN=exit").succeeds();
    for failure in ["kill -SEGV $$", "exit 3"] {
        let replay = scratch.sh(&format!("tuirec replay --json --env 'THEN={failure}'")).exits(1);
        assert_eq!(differences(&replay), ["3 exit"]);
    }
}

#[test]
fn a_program_gets_time_to_save_when_it_is_ended_and_must_still_save_the_same() {
    let scratch = with_reach();
    scratch.write("fx/kept", "");
    let save = r#"trap '' HUP TERM; sleep "${NAP:-0}"; echo "${TEXT:-all}" > saved; exit"#;
    scratch.script("app", &format!("save() {{ {save}; }}; trap save HUP TERM; echo ready; read -r line"));
    scratch.sh("tuirec record a --fixture fx --exec 'wait-for ready' -- ./app").succeeds();
    for tuirec in ["tuirec", "./reach no-ptrace tuirec"] {
        scratch.sh(&format!("{tuirec} replay --env NAP=0.7")).succeeds();
        scratch.sh(&format!("{tuirec} replay --diff --env NAP=0.7 --env TEXT=half")).exits(1).prints("half");
    }
}

#[test]
fn every_wait_ends_for_a_program_that_never_reads() {
    let (scratch, deaf) = (with_reach(), "sh -c 'stty -echo -icanon; echo ready; sleep 100000'");
    scratch.sh(&format!("./reach no-ptrace tuirec run --exec 'wait-for ready; key a' -- {deaf}")).succeeds();
    scratch
        .sh(&format!("tuirec record a --exec 'wait-for ready; key a Escape; wait-gone x' -- {deaf}"))
        .succeeds();
    scratch.sh("tuirec replay && tuirec edit a --replace 'key a' 'key b'").succeeds();
}

/// As fish does, it starts work in the background that outlasts the session. It answers the first key with `$ANSWER`.
const BESIDE_WORK: &str = r#"stty -echo -icanon; (while :; do :; done) & printf 'all is ready'
answer() { printf '\0337\ngot\0338'; }
head -c 1 >/dev/null; eval "${ANSWER-answer}"; head -c 1 >/dev/null; kill $!; wait"#;

#[test]
fn beside_background_work_an_ignored_key_is_no_hang_and_a_program_that_reads_no_more_has_hung() {
    let scratch = Scratch::new();
    scratch.script("app", BESIDE_WORK);
    scratch.record("a", "wait-for ready; key a; wait-for got; wait 60ms; key b; wait-exit", &["./app"]);
    let stop_with = |answer: &str| {
        let replay = scratch.tuirec(&[
            "replay",
            "--json",
            "--no-retry",
            "--timeout",
            "1s",
            "--env",
            &format!("ANSWER={answer}"),
        ]);
        let replay = result(&replay);
        assert_eq!(replay["verdict"], "differs", "{replay}");
        replay["stopped"]["reason"].clone()
    };
    assert_eq!(stop_with(""), Value::Null);
    assert_eq!(stop_with("sleep 1000"), "hung");
}

#[test]
fn a_recording_that_suspends_its_program_is_an_error_without_a_tracer() {
    let scratch = with_reach();
    scratch.record("a", "line a; signal TSTP; line b; signal CONT; expect '(?s)b.*b'", &["cat"]);
    scratch.tuirec(&["replay"]).succeeds();
    assert!(scratch.sh("./reach no-ptrace tuirec replay --json").exits(2).stdout.contains("needs ptrace"));
}

#[test]
fn killing_a_replay_ends_a_program_that_ignores_the_hang_up() {
    let scratch = with_reach();
    scratch.script(
        "app",
        r#"[ -z "$STAY" ] || { trap '' HUP TERM; echo $$ > "$STAY"; while :; do :; done; }; echo done"#,
    );
    scratch.record("a", "wait-exit", &["./app"]);
    for (name, under) in [("traced", ""), ("untraced", "./reach no-ptrace")] {
        std::fs::create_dir(scratch.path(name)).unwrap();
        let line = format!("exec {under} tuirec replay --timeout 1h --writable {name} --env STAY={name}/pid");
        let mut replay = scratch.command("sh").args(["-c", &line]).spawn().unwrap();
        let pid = || std::fs::read_to_string(scratch.path(name).join("pid")).unwrap_or_default();
        wait_until("it has started", || pid().ends_with('\n'));
        replay.kill().and_then(|()| replay.wait()).unwrap();
        wait_until("it has ended", || !is_alive(&pid()));
    }
}

#[test]
fn where_tracing_is_refused_a_program_that_must_have_its_clock_does_not_run() {
    let scratch = with_reach();
    scratch
        .sh("./reach no-ptrace tuirec run --clock now --exec wait-exit -- touch ran")
        .exits(2)
        .says("--clock needs ptrace");
    assert!(!scratch.path("ran").exists());
}

#[test]
#[ignore = "needs gdb and strace"]
fn a_debugger_works_within_a_run_and_around_it_in_real_time() {
    let scratch = Scratch::new();
    let commands = [
        r#"strace -qq -e trace=exit_group sh -c 'exit ${CODE:-3}'"#,
        r#"gdb -q -nx -batch -ex 'set print inferior-events off' -ex run -ex 'print $_exitcode' --args sh -c 'exit ${CODE:-3}' 2>&1 | tail -n 1"#,
    ];
    for command in commands {
        scratch.script("app", command);
        scratch.sh("tuirec record a --overwrite --exec 'wait-exit any 60s; expect 3' -- ./app").succeeds();
        assert_eq!(result(&scratch.sh("tuirec replay --json").succeeds())["clock"], "real");
        scratch.sh("tuirec replay --env CODE=4").exits(1);
    }
    // What stays traced beside it still has its timers.
    let ticks = "strace -o /dev/null true; python3 -c 'import select; select.poll().poll(300)'; echo late";
    scratch
        .tuirec(&[
            "run",
            "--exec",
            "wait-rest 60s; expect late",
            "--",
            "sh",
            "-c",
            &format!("{ticks}; read x"),
        ])
        .succeeds();
    scratch.script("app", "sleep 0.1; echo done");
    scratch.sh("tuirec record a --overwrite --exec wait-exit -- ./app").succeeds();
    assert_eq!(
        result(&scratch.sh("strace -f -o /dev/null tuirec replay --json").succeeds())["clock"],
        "real"
    );
}

#[test]
#[ignore = "needs root, to make a program that gains privileges"]
fn a_program_that_gains_privileges_does_so_in_steps_and_in_a_replay() {
    const USER: u32 = 54_321;
    let scratch = Scratch::without_git();
    scratch.write("tuirec.toml", "[audit]\nenabled = false\n");
    let prepare = r#"chmod 755 .. && cp "$(command -v tuirec)" /usr/bin/id .. && chmod u+s ../id"#;
    scratch.sh(&format!("{prepare} && chown -R {USER} . ~")).succeeds();
    let as_user = |line: &str| Ran::of(scratch.command("sh").uid(USER).gid(USER).args(["-c", line]));
    as_user("../tuirec record a --exec 'wait-exit; expect ^0$' -- sh -c '../id -u'").succeeds();
    assert_eq!(result(&as_user("../tuirec replay --json").succeeds())["clock"], "real");
}
