//! Programs that do things by themselves: late errors, toasts, blinking, and being slow.

use std::num::NonZeroUsize;

use super::*;

const NEWER: &str = "the plain old editor, version 2\n";

/// Writes in a row of its own, and leaves the cursor where it was.
fn status(text: &str) -> String {
    format!("\x1b7\x1b[9H\x1b[2K{text}\x1b8")
}

/// Sets a timer again and again, for longer than any test runs.
fn tick(reaction: &mut Reaction, period: u64, left: usize, frames: &'static [&'static str]) {
    if left > 0 {
        reaction.later(ms(period), |next| {
            if let Some(frame) = frames.get(left % frames.len().max(1)) {
                next.print(format!("\x1b7\x1b[12H{frame}\x1b8"));
            }
            tick(next, period, left - 1, frames);
        });
    }
}

/// As [`program`], with a timer that never stops.
fn ticking(
    log: Log,
    banner: &'static str,
    frames: &'static [&'static str],
    mut on_key: impl FnMut(&str, &mut Reaction) + Send + 'static,
) -> MemoryProgram {
    let start = |start: &mut Reaction| tick(start.print(banner), 500, 100, frames);
    MemoryProgram::new(start, move |keys, reaction| {
        let keys = String::from_utf8_lossy(keys);
        log.0.lock().unwrap().push((reaction.now(), keys.to_string()));
        if keys == "q" { reaction.exit(0) } else { on_key(&keys, reaction) }
    })
}

impl Recording {
    fn accept(&self, outcome: &Outcome) {
        std::fs::copy(outcome.run.cast.as_ref().unwrap().path(), &self.path).unwrap();
    }

    /// Holds the recording against one that is made afresh.
    #[track_caller]
    fn assert_is(&self, fresh: &Self) {
        let outcome = Outcome::of_diff(&self.project, &fresh.path, &self.path, Default::default());
        outcome.assert_same();
        assert!(outcome.comparison.checked + 1 >= outcome.recorded.steps, "{outcome}");
    }

    pub(super) fn quick(&self, program: impl Fn(Log) -> MemoryProgram) -> (Outcome, Vec<Reads>) {
        self.replay(&Options::default(), |_, log| program(log))
    }
}

const SAVE: [(u64, &str); 3] = [(200, "s"), (2000, "x"), (200, "q")];

#[test]
fn a_late_error_or_crash_is_caught_also_before_the_last_key() {
    for keys in [&SAVE[..], &[(200, "s"), (2000, "q")]] {
        let recording = record(editor(Log::default()), keys);
        let late = |effect: fn(&mut Reaction)| {
            move |log| {
                program(log, BANNER, move |key, reaction| _ = reaction.print(key).later(ms(100), effect))
            }
        };
        let (outcome, _) = recording.quick(late(|reaction| _ = reaction.print(status("ERROR"))));
        assert_eq!(found(&outcome), [(2, Text)]);
        let crash =
            |reaction: &mut Reaction| _ = reaction.then(Effect::Exit(ExitStatus::of_signal(libc::SIGSEGV)));
        let (outcome, runs) = recording.quick(late(crash));
        assert_eq!((found(&outcome), runs.len()), (vec![(2, Exit)], 1));
        let (outcome, runs) = recording.quick(late(|_| {}));
        assert_eq!((outcome.verdict(), runs[0][1].0), (Verdict::Same, ms(2200)));
    }
}

#[test]
fn a_timer_runs_down_across_pauses_that_are_each_too_short() {
    let late = |log| {
        program(log, BANNER, |key, reaction| {
            reaction.print(key);
            if key == "a" {
                reaction.later(ms(700), |reaction| _ = reaction.print(status("ERROR")));
            }
        })
    };
    let recording = record(editor(Log::default()), &typed("abcdefq"));
    assert_eq!(found(&recording.quick(late).0), [(5, Text)]);
    assert_eq!(found(&recording.quick(|log| in_real_time(late(log))).0), [(5, Text)]);
}

#[test]
fn a_message_that_comes_and_goes_within_a_pause_is_a_difference_and_can_be_accepted() {
    let nagging = |log| {
        program(log, BANNER, |key, reaction| {
            reaction.print(key).sleep(ms(500)).print(status("Upgrade now!")).sleep(ms(500)).print(status(""));
        })
    };
    let recording = record(editor(Log::default()), &[(200, "a"), (3000, "q")]);
    let (outcome, runs) =
        recording.replay(&Options { pace: Pace::Recorded, ..Options::default() }, |_, log| nagging(log));
    assert_eq!((found(&outcome), runs.len()), (vec![(2, Text)], 2));
    let (outcome, _) = recording.quick(nagging);
    assert_eq!(found(&outcome), [(2, Text)]);
    recording.accept(&outcome);
    recording.quick(nagging).0.assert_same();
}

#[test]
fn a_late_error_is_caught_beside_a_recorded_timer() {
    let recording = record(ticking(Log::default(), BANNER, &[], echo), &SAVE);
    let (outcome, runs) = recording.quick(|log| ticking(log, BANNER, &[], echo));
    assert_eq!((outcome.verdict(), runs[0][2].0), (Verdict::Same, ms(2400)));
    let failing = |key: &str, reaction: &mut Reaction| {
        reaction.print(key).later(ms(900), |reaction| _ = reaction.print(status("ERROR")));
    };
    assert_eq!(found(&recording.quick(|log| ticking(log, BANNER, &[], failing)).0), [(2, Text)]);
}

#[test]
fn many_differences_of_a_program_at_rest_take_two_runs_and_no_time_out() {
    let recording = record(editor(Log::default()), &typed("abcdefghijklmnopq"));
    let shouting =
        |log| program(log, BANNER, |key, reaction| _ = reaction.print(format!("{}\n", key.to_uppercase())));
    let (outcome, runs) =
        recording.replay(&Options { keep_going: true, ..Options::default() }, |_, log| shouting(log));
    let ends: Vec<_> = runs.iter().map(|reads| reads.last().unwrap().0).collect();
    assert_eq!((outcome.verdict(), ends), (Verdict::Differs, vec![ms(3400); 2]));
}

#[test]
fn the_pauses_after_a_difference_are_kept_too() {
    let retitled = |log| {
        let mut deaf_until = Duration::ZERO;
        program(log, NEWER, move |key, reaction| {
            if reaction.now() >= deaf_until {
                deaf_until = reaction.now() + ms(if key == "d" { 300 } else { 0 });
                reaction.print(key);
            }
        })
    };
    let recording = record(deaf(Log::default()), &AT_DIALOGS);
    let (outcome, _) = recording.quick(retitled);
    assert_eq!(found(&outcome), [(1, Text)]);
    recording.accept(&outcome);
    recording.assert_is(&record(retitled(Log::default()), &AT_DIALOGS));
}

fn loading(delay: u64) -> impl FnMut(&str, &mut Reaction) + Send + Copy {
    move |key, reaction| {
        if key == "l" {
            reaction
                .print(status("loading"))
                .later(ms(delay), |reaction| _ = reaction.print(status("loaded")));
        }
    }
}

#[test]
fn a_step_that_is_only_slower_is_no_second_difference() {
    let keys = [(200, "l"), (500, "x"), (200, "q")];
    let builds: [fn(Log, &'static str, u64) -> MemoryProgram; 2] = [
        |log, banner, delay| program(log, banner, loading(delay)),
        |log, banner, delay| ticking(log, banner, &[], loading(delay)),
    ];
    for build in builds {
        let recording = record(build(Log::default(), BANNER, 300), &keys);
        let (outcome, runs) = recording.quick(|log| build(log, BANNER, 3300));
        assert_eq!((outcome.verdict(), runs.len()), (Verdict::Same, 1));
        assert!(
            outcome.hints[0].starts_with("it was slower than recorded at 1 step, by up to 3"),
            "{outcome}"
        );
        let (outcome, _) = recording.quick(|log| build(log, NEWER, 1100));
        assert_eq!(found(&outcome), [(1, Text)]);
        recording.accept(&outcome);
        recording.quick(|log| build(log, NEWER, 300)).0.assert_same();
        assert_eq!(found(&recording.quick(|log| build(log, NEWER, 60_000)).0), [(2, Text)]);
    }
}

fn toast(text: &'static str, lasts: Option<u64>) -> impl FnMut(&str, &mut Reaction) + Send {
    move |key, reaction| {
        reaction.print(key);
        if key == "s" {
            reaction.print(status(text));
            if let Some(lasts) = lasts {
                reaction.later(ms(lasts), |reaction| _ = reaction.print(status("")));
            }
        }
    }
}

#[test]
fn an_accepted_run_keeps_a_toast_where_record_would_have() {
    let keys = typed("asbcdefghijklmnq");
    for (banner, text, first) in [(NEWER, "Saved", 1), (BANNER, "Stored", 3)] {
        let recording = record(program(Log::default(), BANNER, toast("Saved", Some(2100))), &keys);
        let (outcome, runs) = recording.quick(|log| program(log, BANNER, toast("Saved", Some(2100))));
        assert_eq!((outcome.verdict(), runs.len(), outcome.hints.len()), (Verdict::Same, 1, 0));

        let newer = |log| program(log, banner, toast(text, Some(2100)));
        let (outcome, _) = recording.quick(newer);
        assert_eq!(found(&outcome), [(first, Text)]);
        recording.accept(&outcome);
        recording.assert_is(&record(newer(Log::default()), &keys));
        recording.quick(newer).0.assert_same();
        assert_eq!(found(&recording.quick(|log| program(log, banner, toast(text, None))).0), [(13, Text)]);
    }
}

#[test]
fn a_toast_that_outlasts_the_time_out_goes_at_its_time() {
    let keys: Vec<_> = [(200, "s")].into_iter().chain([(1000, "a"); 9]).collect();
    let build = |log| program(log, BANNER, toast("Saved", Some(8500)));
    let (outcome, runs) = record(build(Log::default()), &keys).quick(build);
    assert_eq!((outcome.verdict(), runs.len()), (Verdict::Same, 1));
}

#[test]
fn a_changed_title_beside_a_blinking_cursor_is_one_difference() {
    let keys = [(700, "a"), (200, "b"), (300, "c"), (500, "d"), (200, "q")];
    let blinking = |banner| move |log| ticking(log, banner, &["_", " "], echo);
    let recording = record(blinking(BANNER)(Log::default()), &keys);
    let (outcome, _) = recording.quick(blinking(NEWER));
    assert_eq!(found(&outcome), [(1, Text)]);
    assert_eq!(outcome.differences()[0].rows.len(), 1);
    recording.accept(&outcome);
    recording.assert_is(&record(blinking(NEWER)(Log::default()), &keys));
}

#[test]
fn a_key_just_after_a_line_of_a_log_waits_for_that_line() {
    let logging = |log: Log| {
        let start = |start: &mut Reaction| {
            start.print(BANNER);
            (1..20).for_each(|line| {
                _ = start.later(ms(300 * line), |at| _ = at.print(format!("line {line}\n")))
            });
        };
        MemoryProgram::new(start, move |keys, reaction| {
            log.0.lock().unwrap().push((reaction.now(), String::new()));
            if keys == b"q" {
                reaction.exit(0);
            }
        })
    };
    let (outcome, runs) = record(logging(Log::default()), &[(550, "a"), (379, "q")]).quick(logging);
    assert_eq!((outcome.verdict(), runs.len(), runs[0][1].0), (Verdict::Same, 1, ms(929)));
}

#[test]
fn repeating_finds_a_fault_of_one_run_in_three_and_forgives_only_a_skipped_pause() {
    let flaky = |run: usize, log| {
        program(log, BANNER, move |key, reaction| echo(if run % 3 == 2 { "X" } else { key }, reaction))
    };
    let options = Options { repeat: NonZeroUsize::new(20), ..Options::default() };
    let recording = record(editor(Log::default()), &typed("aq"));
    assert_eq!(found(&recording.replay(&options, flaky).0), [(2, Text)]);
    let (outcome, runs) = recording.replay(&options, |_, log| editor(log));
    assert_eq!((outcome.verdict(), runs.len()), (Verdict::Same, 20));
    let (outcome, _) =
        record(deaf(Log::default()), &AT_DIALOGS).replay(&options, |_, log| in_real_time(deaf(log)));
    assert_eq!((outcome.verdict(), outcome.course.retried), (Verdict::Same, true));
}

#[test]
fn a_program_that_ticks_slowly_gets_one_whole_time_out_for_a_difference() {
    let recording = record(ticking(Log::default(), BANNER, &[], echo), &typed("abq"));
    // The time-out ends between two ticks.
    let options = Options { timeout: Some(ms(4700)), ..Options::default() };
    let (outcome, runs) = recording.replay(&options, |_, log| ticking(log, NEWER, &[], echo));
    assert_eq!((found(&outcome), runs.len()), (vec![(1, Text)], 2));
    assert!(runs[1][0].0 < ms(1000), "the second run knows which screen to report: {runs:?}");
}

#[test]
fn a_timer_that_the_recording_lacks_is_waited_for_in_vain_only_three_times() {
    let recording = record(editor(Log::default()), &typed("abcdefgq"));
    let shouting = |key: &str, reaction: &mut Reaction| _ = reaction.print(key.to_uppercase());
    let (outcome, runs) = recording.quick(|log| ticking(log, BANNER, &[], shouting));
    assert_eq!(found(&outcome), Vec::from_iter((2..=8).map(|step| (step, Text))));
    let gaps = runs.iter().flat_map(|reads| reads.windows(2).map(|pair| pair[1].0 - pair[0].0));
    assert_eq!(gaps.filter(|gap| *gap > ms(2000)).count(), 3, "{runs:?}");
}

/// Shows `passing` at `a` and `lasting` in its place at `b`. Each key sets a timer that does nothing.
fn overwriter(log: Log, passing: &'static str, lasting: &'static str) -> MemoryProgram {
    program(log, BANNER, move |key, reaction| {
        reaction.print(if key == "a" { passing } else { lasting }).print("\r").later(ms(900), |_| {});
    })
}

#[test]
fn a_screen_that_is_no_checkpoint_and_cannot_come_is_skipped_and_the_next_is_still_compared() {
    let recording = record(overwriter(Log::default(), "12%", "done"), &[(200, "a"), (10, "b"), (200, "q")]);
    let (outcome, runs) = recording.replay(&Options::default(), |_, log| overwriter(log, "57%", "done"));
    outcome.assert_same();
    assert_eq!(runs[0][1], (ms(210), "b".to_owned()));
    let (outcome, _) = recording.replay(&Options::default(), |_, log| overwriter(log, "57%", "lost"));
    assert_eq!(found(&outcome), [(3, Text)]);
}

/// Counts the seconds from the end of a start that takes `start` milliseconds, and crashes at the second `fatal`.
fn counter(start: u64, fatal: u64) -> MemoryProgram {
    let count = move |reaction: &mut Reaction| {
        reaction.then(Effect::Work(ms(start))).print(BANNER);
        for second in 1..20 {
            reaction.later(ms(1000 * second), |at| match second == fatal {
                true => _ = at.then(Effect::Exit(ExitStatus::of_signal(libc::SIGSEGV))),
                false => _ = at.print(status(&second.to_string())),
            });
        }
    };
    MemoryProgram::new(count, |keys, reaction| echo(&String::from_utf8_lossy(keys), reaction))
}

#[test]
fn steps_stay_in_phase_with_the_timers_of_a_program_that_starts_sooner_or_later() {
    let recording = record(counter(900, 0), &[(1750, "a"), (3000, "b"), (300, "c"), (4000, "d")]);
    // A program in memory has no processor time, so its work counts as waiting.
    let options =
        Options { masks: vec![crate::base::Mask::Regex("cost: start".into())], ..Options::default() };
    for start in [100, 900, 3000] {
        let (outcome, runs) = recording.replay(&options, |_, _| counter(start, 0));
        assert_eq!(
            (outcome.verdict(), outcome.comparison.checked, runs.len()),
            (Verdict::Same, 5, 1),
            "{start}"
        );
        assert!(found(&recording.quick(|_| counter(start, 6)).0).contains(&(4, Exit)));
    }
}

#[test]
fn a_screen_that_went_and_came_back_just_before_its_step_has_to_come_back() {
    let redrawing = |again: &'static str| {
        move |log| {
            ticking(log, "list", &[], move |_, reaction| {
                reaction.later(ms(200), |late| {
                    late.print("\x1b[H\x1b[J").later(ms(10), |later| _ = later.print(again));
                });
            })
        }
    };
    let recording = record(redrawing("list")(Log::default()), &[(200, "e"), (280, "q")]);
    recording.quick(redrawing("list")).0.assert_same();
    assert_eq!(recording.quick(redrawing("")).0.verdict(), Verdict::Differs);
}
