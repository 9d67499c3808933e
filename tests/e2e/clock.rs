//! `--clock`: the program's own wall clock.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use crate::support::{Ran, Scratch, differences};

const START: &str = "2001-02-03T04:05:06Z";

/// The last screen of a command that runs on a clock of its own.
fn screen(scratch: &Scratch, clock: &str, steps: &str, command: &[&str]) -> String {
    let steps = format!("{steps}; screenshot -");
    let ran = scratch.tuirec(&[&["run", "--clock", clock, "--exec", &steps, "--"], command].concat());
    ran.succeeds().stdout.trim().to_owned()
}

#[test]
fn a_static_program_reads_the_clock_and_waits_on_it_in_every_way() {
    let scratch = Scratch::new();
    scratch.write("clock.c", include_str!("../programs/clock.c"));
    Ran::of(scratch.command("cc").args(["-static", "-pthread", "clock.c", "-o", "clock", "-lrt"])).succeeds();
    let [past, future] = ["2001-02-03", "2101-02-03"]
        .map(|day| screen(&scratch, day, "wait-exit 7 60s", &["./clock"]).replace(day, "DAY"));
    assert_eq!(past, future);
    insta::assert_snapshot!(past, @r"
    time DAY
    gettimeofday DAY
    clock_gettime DAY
    SYS_clock_gettime DAY
    SYS_gettimeofday DAY
    thread DAY
    fork DAY
    polling runs freely
    clock_nanosleep waited
    futex waited
    timerfd waited
    monotonic timerfd waited
    timer waited
    ");
}

#[test]
fn a_replay_sets_the_clock_at_each_input_and_still_sees_a_wrong_time() {
    let scratch = Scratch::new();
    scratch.script("ask", r#"while printf '> '; read -r line; do date -u -d "$SKEW now" '+%F %H:%M'; done"#);
    let steps = "wait-for >; line a; wait-for 2001; line b; wait-for '(?s)2001.*2001'";
    scratch.tuirec(&["record", "a", "--clock", START, "--exec", steps, "--", "./ask"]).succeeds();
    // As if the user had waited for five hours before the first line.
    let cast = scratch.read("recordings/a.cast");
    let (header, events) = cast.split_once('\n').unwrap();
    assert!(header.contains(r#""format":2"#) && events.contains("03 04:05"), "{cast}");
    scratch.write("recordings/a.cast", format!("{header}\n{}", events.replace("04:05", "09:05")));
    scratch.tuirec(&["replay", "--diff"]).succeeds();

    let wrong = scratch.replay_changed(&["--json", "--keep-going", "--env", "SKEW=1 hour"]).exits(1);
    assert!(differences(&wrong)[0].ends_with("text"));
}

#[test]
fn an_edit_keeps_the_times_of_the_steps_that_it_keeps() {
    let scratch = Scratch::new();
    scratch.script("ask", r#"while printf '> '; read -r line; do date -u '+%F %H:%M'; done"#);
    scratch.tuirec(&["record", "a", "--clock", START, "--exec", "line a; line b", "--", "./ask"]).succeeds();
    // As if the user had waited for five hours before the first line.
    let cast = scratch.read("recordings/a.cast");
    let (header, events) = cast.split_once('\n').unwrap();
    scratch.write("recordings/a.cast", format!("{header}\n{}", events.replace("04:05", "09:05")));
    scratch.tuirec(&["edit", "a", "--replace", "line b", "line c; line d"]).succeeds();
    insta::assert_snapshot!(scratch.tuirec(&["show", "a"]).stdout, @r"
    > a
    2001-02-03 09:05
    > c
    2001-02-03 09:05
    > d
    2001-02-03 09:05
    >
    ");
    scratch.tuirec(&["replay", "--diff"]).succeeds();
}

#[test]
fn the_project_can_set_the_clock_and_side_commands_share_it() {
    let scratch = Scratch::new();
    scratch.write("tuirec.toml", "clock = 2001-02-03\nsetup = ['date -u +%F > setup']");
    scratch.tuirec(&["run", "--exec", "shell 'date -u +%F > step'", "--", "cat"]).succeeds();
    assert_eq!([scratch.read("setup"), scratch.read("step")], ["2001-02-03\n"; 2]);
}

#[test]
fn a_stopped_job_stays_stopped_and_counts_as_at_rest() {
    let scratch = Scratch::new();
    scratch.script("job", "echo started; read -r line; echo \"got $line\"; exit 5");
    let steps = "line ./job; wait-for started; key Ctrl+Z; wait-for Stopped; wait-rest 30s; \
                 line 'echo $((6*7))'; wait-for 42; line fg; wait-rest 30s; line x; wait-for 'got x'; \
                 line 'echo status $?'; wait-for 'status 5'";
    scratch.tuirec(&["record", "a", "--clock", START, "--exec", steps, "--", "bash", "--norc"]).succeeds();
    scratch.tuirec(&["replay", "--diff"]).succeeds();
}

#[test]
fn signals_reach_the_program_and_its_death_is_reported() {
    let scratch = Scratch::new();
    let line = "trap 'echo trapped' TRAP; kill -TRAP $$; kill -ABRT $$";
    scratch
        .tuirec(&["record", "a", "--clock", "now", "--exec", "wait-exit 134", "--", "sh", "-c", line])
        .succeeds();
    assert_eq!(scratch.data_of("a", "o").concat(), "trapped\r\n");
    assert_eq!(scratch.data_of("a", "k"), ["SIGABRT"]);
}

/// tuirec reads the time through rustix, which checks the vDSO more strictly than libc does.
#[test]
fn tuirec_runs_on_the_clock_of_another_and_can_then_give_none() {
    let scratch = Scratch::new();
    let inner = ["tuirec", "run", "--exec", "wait-exit; screenshot -", "--", "date", "+%Y"];
    assert_eq!(screen(&scratch, START, "wait-exit 0 60s", &inner), "2001");
    let inner = ["tuirec", "run", "--clock", "now", "--exec", "wait-exit", "--", "touch", "ran"];
    assert!(screen(&scratch, START, "wait-exit 2 60s", &inner).starts_with("Error: --clock needs ptrace"));
    assert!(!scratch.path("ran").exists());
}

#[test]
#[ignore = "needs vim, Python, Node and lazygit"]
fn real_programs_show_the_fixed_time() {
    let scratch = Scratch::new();
    let python = "import datetime, threading; threading.Event().wait(0.1); print(datetime.date.today().year)";
    assert_eq!(screen(&scratch, START, "wait-exit 0 60s", &["python3", "-c", python]), "2001");
    let node = "setTimeout(() => console.log(String(new Date().getFullYear())), 100)";
    assert_eq!(screen(&scratch, START, "wait-exit 0 60s", &["node", "-e", node]), "2001");
    screen(&scratch, START, "wait-for ^2001$ 60s", &["vim", "-u", "NONE", "-c", "put =strftime('%Y')"]);

    // lazygit, which is written in Go, works out a branch's age itself.
    scratch.sh("GIT_COMMITTER_DATE=2001-01-30T00:00:00Z git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a && git branch older").succeeds();
    scratch.write(
        "lazygit.yml",
        "disableStartupPopups: true\nupdate: { method: never }\ngit: { autoFetch: false }",
    );
    screen(
        &scratch,
        START,
        "wait-for '1 of 2' 60s; key 3; wait-for '4d +older' 60s",
        &["lazygit", "--use-config-file", "lazygit.yml"],
    );
}
