//! Programs that are still at work when the next key comes.

use super::*;

/// Prints `before` at `w`, works for `length` milliseconds, and then prints `after`.
fn worker(log: Log, before: &'static str, length: u64, after: &'static str) -> MemoryProgram {
    program(log, BANNER, move |key, reaction| match key {
        "w" => _ = reaction.print(before).then(Effect::Work(ms(length))).print(after),
        _ => echo(key, reaction),
    })
}

fn amid_long_work() -> Recording {
    record(worker(Log::default(), "working", 2000, ""), &[(200, "w"), (1500, "x"), (2000, "q")])
}

#[test]
fn a_key_that_came_amid_work_does_not_wait_for_its_end() {
    let traced = Arc::new(Mutex::new(Vec::new()));
    let lines = Arc::clone(&traced);
    let trace = Arc::new(move |line: &str| lines.lock().unwrap().push(line.to_owned()));
    let options = Options { trace: Some(trace), ..Options::default() };
    let (outcome, runs) = amid_long_work().replay(&options, |_, log| worker(log, "working", 2000, ""));
    assert_eq!((outcome.verdict(), outcome.comparison.checked, runs.len()), (Verdict::Same, 4, 1));
    let second = traced.lock().unwrap()[1].clone();
    assert!(second.ends_with("; busy: ready"), "{second}");
}

#[test]
fn a_wrong_screen_before_or_after_such_work_is_still_a_difference() {
    let recording = amid_long_work();
    let first_difference = |before, after| {
        found(&recording.replay(&Options::default(), |_, log| worker(log, before, 2000, after)).0)[0]
    };
    assert_eq!(first_difference("failing", ""), (2, Text));
    assert_eq!(first_difference("working", " failed"), (3, Text));
}

#[test]
fn a_frame_that_a_slow_machine_had_half_drawn_is_no_checkpoint_and_the_whole_one_is() {
    let recording =
        record(worker(Log::default(), "top ", 300, "bottom"), &[(200, "w"), (200, "x"), (900, "q")]);
    let (outcome, runs) = recording.replay(&Options::default(), |_, log| worker(log, "top bottom", 0, ""));
    assert_eq!((outcome.verdict(), outcome.comparison.checked, runs.len()), (Verdict::Same, 3, 1));
    let (outcome, _) = recording.replay(&Options::default(), |_, log| worker(log, "tip bottom", 0, ""));
    assert_eq!(found(&outcome), [(3, Text)]);
}

/// Asks for the cursor's place and works for `length` milliseconds. It drops what came meanwhile, and shows the rest.
fn asker(log: Log, length: u64) -> MemoryProgram {
    program(log, BANNER, move |key, reaction| match key {
        "a" => _ = reaction.print("\x1b[6n").then(Effect::Work(ms(length))).then(Effect::DropInput),
        _ => echo(key, reaction),
    })
}

#[test]
fn an_answer_waits_for_the_program_to_sleep_but_not_for_long() {
    let reads = |length| {
        let recording = record(asker(Log::default(), length), &typed("aq"));
        let (outcome, runs) = recording.replay(&Options::default(), |_, log| asker(log, length));
        outcome.assert_same();
        keys_of(&runs[0]).concat()
    };
    assert_eq!(reads(19), "a\x1b[2;1Rq");
    assert_eq!(reads(21), "aq");
}

#[test]
fn a_difference_amid_long_work_gets_the_whole_time_out_once() {
    let traced = Arc::new(Mutex::new(Vec::new()));
    let lines = Arc::clone(&traced);
    let options = Options {
        trace: Some(Arc::new(move |line: &str| lines.lock().unwrap().push(line.to_owned()))),
        ..Options::default()
    };
    let recording =
        record(worker(Log::default(), "working", 9000, ""), &[(200, "w"), (1500, "x"), (9000, "q")]);
    let (outcome, _) = recording.replay(&options, |_, log| worker(log, "failing", 9000, ""));
    assert_eq!(found(&outcome)[0], (2, Text));
    let traced = traced.lock().unwrap();
    let ends: Vec<_> =
        traced.iter().filter_map(|line| line.split_once("busy: mismatch")).map(|(_, end)| end).collect();
    assert_eq!(ends, [" at the time-out", ", as in the run before"]);
}

#[test]
fn work_that_outlasts_a_time_out_differs_and_is_not_given_another() {
    let recording = record(editor(Log::default()), &typed("abcq"));
    for length in [7000, 1 << 30] {
        let slow = move |_, log| {
            program(log, BANNER, move |key, reaction| {
                echo(key, reaction.print("?").then(Effect::Work(ms(if key == "a" { length } else { 0 }))));
            })
        };
        let traced = Arc::new(Mutex::new(String::new()));
        let lines = Arc::clone(&traced);
        let trace = Arc::new(move |line: &str| lines.lock().unwrap().push_str(line));
        let options = Options { trace: Some(trace), keep_going: true, no_retry: true, ..Options::default() };
        assert_eq!(found(&recording.replay(&options, slow).0)[0], (2, Text));
        assert_eq!(traced.lock().unwrap().matches("5.2s for the screen").count(), 1, "{traced:?}");
    }
}
