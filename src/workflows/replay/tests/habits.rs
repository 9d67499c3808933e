//! Builds that show the same screens, and flicker or lag on the way there.

use super::*;
use crate::base::Mask;
use crate::recording::cast::{Reader, copy_as_baseline};

const KEYS: &str = "abcdq";

/// Does `before` at each key, and then draws all that was typed.
fn build(
    log: Log,
    before: impl Fn(&str, &mut Reaction) + Send + 'static,
    after: &'static str,
) -> MemoryProgram {
    let mut typed = String::new();
    program(log, "\x1b[Hname: ", move |key, reaction| {
        typed += key;
        before(key, reaction);
        reaction.print(format!("\x1b[Hname: {typed}{after}"));
    })
}

fn printing(before: &'static str, after: &'static str) -> impl Fn(Log) -> MemoryProgram {
    move |log| build(log, move |_, reaction| _ = reaction.print(before), after)
}

fn accept(recording: &Recording, outcome: &Outcome) {
    let run = outcome.run_cast().unwrap();
    std::fs::copy(copy_as_baseline(run, &Reader::open(run).unwrap().header).unwrap(), &recording.path)
        .unwrap();
}

fn subjects(outcome: &Outcome) -> Vec<&str> {
    outcome.differences().iter().map(|one| one.subject.as_deref().unwrap_or(&one.message)).collect()
}

#[test]
fn what_flickers_is_a_difference_and_other_sequences_are_none() {
    let padding: &str = "\x1b[m".repeat(400).leak();
    let (plain, framed) = (("", ""), ("\x1b[?2026h\x1b[2J\x1b[?25l", "\x1b[?25h\x1b[?2026l"));
    let cases: [(_, _, &[&str]); 11] = [
        (plain, ("\x1b[2J", ""), &["drawing: clears"]),
        (plain, ("\x1b[H\x1b[J", ""), &["drawing: clears"]),
        (plain, ("\x1b[3J", ""), &["drawing: scrollback"]),
        (plain, ("\x1b[?25l", "\x1b[?25h"), &["drawing: cursor"]),
        (plain, (padding, ""), &["drawing: bytes"]),
        (framed, plain, &["drawing: frames"]),
        (("\x1bP0;1q#0~~\x1b\\", ""), plain, &["drawing: pictures"]),
        (plain, framed, &[]),
        (plain, ("\x1b[m\x1b[H\x1b[K", "\x1b[J"), &[]),
        (("\x1b[2J\x1b[3J", ""), ("\x1b[H\x1b[J\x1b[3J", ""), &[]),
        (("\x1b[2J", ""), plain, &[]),
    ];
    for (old, new, expected) in cases {
        let recording = record(printing(old.0, old.1)(Log::default()), &typed(KEYS));
        let (outcome, _) = recording.quick(printing(new.0, new.1));
        assert_eq!(subjects(&outcome), expected, "{old:?} -> {new:?}");
        let diff = Outcome::of_diff(
            &recording.project,
            &recording.path,
            outcome.run_cast().unwrap(),
            Default::default(),
        );
        assert_eq!(subjects(&diff), expected, "{old:?} -> {new:?}");
    }
}

#[test]
fn lag_at_several_keys_is_a_difference_until_it_is_accepted_or_masked() {
    let lagging = |keys: &'static str, lag| {
        move |log| {
            build(
                log,
                move |key, reaction| _ = reaction.sleep(ms(if keys.contains(key) { lag } else { 0 })),
                "",
            )
        }
    };
    let recording = record(lagging("", 0)(Log::default()), &typed(KEYS));
    recording.quick(lagging(KEYS, 80)).0.assert_same();
    recording.quick(lagging("b", 900)).0.assert_same();
    let masked = Options { masks: vec![Mask::Regex("cost: waiting".into())], ..Options::default() };
    recording.replay(&masked, |_, log| lagging(KEYS, 150)(log)).0.assert_same();

    let (outcome, _) = recording.quick(lagging(KEYS, 150));
    assert_eq!((subjects(&outcome), found(&outcome)[0].0), (vec!["cost: waiting"], 2));
    accept(&recording, &outcome);
    recording.quick(lagging(KEYS, 150)).0.assert_same();
    recording.quick(lagging(KEYS, 300)).0.assert_same();
    assert_eq!(subjects(&recording.quick(lagging(KEYS, 500)).0), ["cost: waiting"]);
}

#[test]
fn a_random_delay_is_no_lag_though_the_recording_had_none_and_a_longer_one_is() {
    let lagging = |lag| move |log| build(log, move |_, reaction| _ = reaction.sleep(ms(lag)), "");
    let recording = record(lagging(0)(Log::default()), &[(300, "a"), (600, "b"), (600, "q")]);
    recording.stabilize(|_| lagging(300)(Log::default())).unwrap_err();
    assert_eq!(subjects(&recording.quick(lagging(300)).0), ["cost: waiting"], "it is never as recorded");

    recording.stabilize(|run| lagging([0, 300, 120][run % 3])(Log::default())).unwrap();
    let (outcome, _) = recording.quick(lagging(450));
    outcome.assert_same();
    Outcome::of_diff(&recording.project, &recording.path, outcome.run_cast().unwrap(), Default::default())
        .assert_same();
    assert_eq!(subjects(&recording.quick(lagging(1000)).0), ["cost: waiting"]);

    recording.stabilize(|run| lagging([0, 60][run % 2])(Log::default())).unwrap();
    accept(&recording, &recording.quick(lagging(60)).0);
    recording.quick(lagging(450)).0.assert_same();
    accept(&recording, &recording.quick(lagging(0)).0);
    assert_eq!(subjects(&recording.quick(lagging(450)).0), ["cost: waiting"], "the delay was gone");
}

#[test]
fn accepting_new_screens_keeps_what_is_known_of_a_random_delay() {
    let lagging = |lag, after| move |log| build(log, move |_, reaction| _ = reaction.sleep(ms(lag)), after);
    let recording = record(lagging(0, "")(Log::default()), &[(300, "a"), (600, "b"), (600, "q")]);
    recording.stabilize(|run| lagging([0, 300, 120][run % 3], "")(Log::default())).unwrap();
    accept(&recording, &recording.quick(lagging(0, "!")).0);
    recording.quick(lagging(300, "!")).0.assert_same();
    assert_eq!(subjects(&recording.quick(lagging(1000, "!")).0), ["cost: waiting"]);
}

#[test]
fn a_delay_that_only_the_last_replay_of_the_check_has_is_learnt_too() {
    let lagging = |lag| move |log| build(log, move |_, reaction| _ = reaction.sleep(ms(lag)), "");
    let recording = record(lagging(0)(Log::default()), &[(300, "a"), (600, "b"), (600, "q")]);
    // The check has from two to six runs before that replay, as its time allows.
    for first_late in 3..=7 {
        let late_from = |run| lagging(if run >= first_late { 300 } else { 0 })(Log::default());
        accept(&recording, &recording.quick(lagging(0)).0);
        recording.stabilize(late_from).unwrap();
    }
}

#[test]
fn a_picture_of_any_length_counts() {
    let sixels: &str = format!("\x1bPq{}\x1b\\", "~".repeat(200_000)).leak();
    let recording = record(printing(sixels, "")(Log::default()), &typed("aq"));
    recording.quick(printing(sixels, "")).0.assert_same();
    assert_eq!(subjects(&recording.quick(printing("", "")).0), ["drawing: pictures"]);
}

#[test]
fn text_that_shows_only_on_the_way_is_a_difference_where_the_recording_has_none() {
    let showing = |sign: &'static str, keys: &'static str| {
        move |log| {
            let before = move |key: &str, reaction: &mut Reaction| {
                let sign = if keys.contains(key) { sign } else { "" };
                reaction.print(format!("\x1b[2H{sign}")).sleep(ms(100)).print("\x1b[2H\x1b[K");
            };
            build(log, before, "")
        }
    };
    let plain = record(showing("", "")(Log::default()), &typed(KEYS));
    let (outcome, _) = plain.quick(showing("⏎", KEYS));
    assert_eq!(subjects(&outcome), ["drawing: passing text"]);
    let diff = Outcome::of_diff(&plain.project, &plain.path, outcome.run_cast().unwrap(), Default::default());
    assert_eq!(subjects(&diff), ["drawing: passing text"]);
    plain.quick(showing("⏎", "b")).0.assert_same();
    plain.quick(showing("37", KEYS)).0.assert_same();

    let spinning = record(showing("◐", KEYS)(Log::default()), &typed(KEYS));
    spinning.quick(showing("◒", KEYS)).0.assert_same();
    spinning.quick(showing("", "")).0.assert_same();

    let seldom = record(showing("…", "d")(Log::default()), &typed(KEYS));
    seldom.quick(showing("…", "abc")).0.assert_same();
    assert_eq!(subjects(&seldom.quick(showing("⏎", "abc")).0), ["drawing: passing text"]);
}

#[test]
fn a_wait_before_the_first_screen_is_a_difference_from_a_second_on() {
    let starting =
        |time| move |_| MemoryProgram::new(move |start| _ = start.sleep(ms(time)).print(BANNER), |_, _| {});
    let recording = record(starting(100)(Log::default()), &typed("a"));
    recording.quick(starting(1000)).0.assert_same();
    let late_cell = |start: &mut Reaction| {
        _ = start.print(BANNER.replace('1', "?")).sleep(ms(3000)).print("\x1b[H").print(BANNER)
    };
    recording.quick(|_| MemoryProgram::new(late_cell, |_, _| {})).0.assert_same();
    assert_eq!(subjects(&recording.quick(starting(1200)).0), ["cost: start"]);
}
