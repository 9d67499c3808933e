//! Pacing, confirmation and `stabilize`, against programs in memory: no PTY and no real wait.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;

use super::plan::Plan;
use super::stabilize::Checker;
use super::start::Started;
use super::{Options, Outcome, Pace};
use crate::base::{ExitStatus, TtyMode, Verdict};
use crate::judge::DifferenceKind::{self, Exit, Text, Timeout};
use crate::os::{Effect, MemoryProgram, Reaction};
use crate::project::Project;
use crate::recording::cast::{
    Destination, EndReason, Existing, Format, Header, Recipe, StopReason, Template,
};
use crate::recording::secrets::Secrets;
use crate::run::session::{HashedProgram, Launch, Session};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Each read of one run, with its time.
type Reads = Vec<(Duration, String)>;

struct Recording {
    project: Project,
    path: PathBuf,
    _folder: TempDir,
}

/// Records `program` while each key is typed after its pause in milliseconds.
fn record(program: MemoryProgram, keys: &[(u64, &str)]) -> Recording {
    let folder = tempfile::tempdir().unwrap();
    let (project, path) = (Project::containing(folder.path()).unwrap(), folder.path().join("x.cast"));
    let (size, recipe) = (Default::default(), Recipe { argv: vec![Template::of(b"x")], ..Recipe::default() });
    let destination = Destination::new(&path, Existing::Refuse).unwrap();
    let writer = destination.writer(&Header::new(Format::V3, size, recipe)).unwrap();
    let mut session =
        Session::new(Box::new(program), Launch::default(), size, Some(writer), Secrets::default());
    for (pause, key) in keys {
        session.pass_time_until(session.now() + ms(*pause)).unwrap();
        session.type_keys(key.as_bytes());
    }
    let end = session.now() + ms(1000);
    while session.now() < end && session.exit_status().is_none() {
        session.pump(Some(end)).unwrap();
    }
    session.finish(EndReason::End, Vec::new()).unwrap();
    destination.publish().unwrap();
    Recording { project, path, _folder: folder }
}

fn started(program: MemoryProgram) -> crate::Result<Started> {
    let identity = HashedProgram { path: "x".into(), sha256: None, files: Vec::new() };
    Ok(Started { program: Box::new(program), launch: Launch::default(), identity })
}

impl Recording {
    /// Gives the outcome, and the reads of each run. `program` gets the run's number, from 1.
    fn replay(
        &self,
        options: &Options,
        program: impl Fn(usize, Log) -> MemoryProgram,
    ) -> (Outcome, Vec<Reads>) {
        let mut logs = Vec::new();
        let mut start = |_: &Plan, _| {
            logs.push(Log::default());
            started(program(logs.len(), logs[logs.len() - 1].clone()))
        };
        let outcome = Plan::new(&self.project, &self.path, options).unwrap().replay(&mut start);
        (outcome, logs.iter().map(|log| log.0.lock().unwrap().clone()).collect())
    }

    fn stabilize(&self, program: impl Fn(usize) -> MemoryProgram) -> crate::Result<Vec<String>> {
        let (options, mut runs) = (Options { keep_going: true, ..Options::default() }, 0);
        let mut start = |_: &Plan, _| {
            runs += 1;
            started(program(runs))
        };
        let plan = Plan::new(&self.project, &self.path, &options).unwrap();
        let checked = Checker::new(plan, &mut start, false).check(3)?;
        checked.cast.iter().for_each(|cast| _ = std::fs::copy(cast, &self.path).unwrap());
        let masks = checked.lesson.masks().iter().map(ToString::to_string).collect();
        checked.unexplained.map_or(Ok(masks), |left| Err(left.why))
    }
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Reads>>);

/// Prints `banner`, exits at `q`, and leaves other keys to `on_key`.
fn program(
    log: Log,
    banner: &str,
    mut on_key: impl FnMut(&str, &mut Reaction) + Send + 'static,
) -> MemoryProgram {
    MemoryProgram::new(
        |start| _ = start.print(banner),
        move |keys, reaction| {
            let keys = String::from_utf8_lossy(keys);
            log.0.lock().unwrap().push((reaction.now(), keys.to_string()));
            if keys == "q" { reaction.exit(0) } else { on_key(&keys, reaction) }
        },
    )
}

const BANNER: &str = "the plain old editor, version 1\n";

fn echo(key: &str, reaction: &mut Reaction) {
    reaction.print(key.escape_default().to_string());
}

fn editor(log: Log) -> MemoryProgram {
    program(log, BANNER, echo)
}

fn typed(text: &'static str) -> Vec<(u64, &'static str)> {
    (0..text.len()).map(|index| (200, &text[index..=index])).collect()
}

fn found(outcome: &Outcome) -> Vec<(usize, DifferenceKind)> {
    outcome.differences().iter().map(|difference| (difference.step, difference.kind)).collect()
}

fn keys_of(reads: &Reads) -> Vec<&str> {
    reads.iter().map(|(_, keys)| keys.as_str()).collect()
}

mod agreement;
mod habits;
mod tables;
mod timers;
mod work;

#[test]
fn a_ready_program_gets_each_key_at_its_time_and_in_a_read_of_its_own() {
    let (outcome, runs) =
        record(editor(Log::default()), &typed("abcq")).replay(&Options::default(), |_, log| editor(log));
    outcome.assert_same();
    assert_eq!((outcome.recorded.steps, outcome.comparison.checked, runs.len()), (5, 5, 1));
    assert_eq!(
        runs[0],
        [(200, "a"), (400, "b"), (600, "c"), (800, "q")].map(|(at, key)| (ms(at), key.to_owned()))
    );
}

#[test]
fn a_key_waits_for_work_that_the_screen_does_not_show() {
    let worker = |log| {
        program(log, BANNER, |key, reaction| {
            reaction.print(key).then(Effect::Work(ms(120))).then(Effect::DropInput);
        })
    };
    let (outcome, runs) =
        record(worker(Log::default()), &typed("abq")).replay(&Options::default(), |_, log| worker(log));
    outcome.assert_same();
    assert_eq!(runs.len(), 1);
}

#[test]
fn a_key_waits_for_the_recorded_terminal_mode() {
    let prompt = |log| {
        program(log, BANNER, |key, reaction| {
            let mode = if key == "a" { TtyMode::COOKED } else { TtyMode::RAW };
            reaction.print(key).sleep(ms(100)).then(Effect::DropInput).then(Effect::Tty(mode));
        })
    };
    let (outcome, runs) =
        record(prompt(Log::default()), &typed("abq")).replay(&Options::default(), |_, log| prompt(log));
    outcome.assert_same();
    assert_eq!(runs.len(), 1);
}

#[test]
fn escapes_and_clicks_keep_their_gaps() {
    const CLICK: &str = "\x1b[<0;1;1M";
    let keys =
        [(200, "\x1b"), (900, "j"), (200, "\x1b"), (70, "k"), (200, CLICK), (100, CLICK), (5000, CLICK)];
    let (outcome, runs) =
        record(editor(Log::default()), &keys).replay(&Options::default(), |_, log| editor(log));
    outcome.assert_same();
    let gaps: Vec<_> = runs[0].windows(2).map(|pair| (pair[1].0 - pair[0].0).as_millis()).collect();
    assert_eq!(gaps, [900, 200, 70, 200, 100, 5000]);
}

/// It reads and ignores keys for 300 ms after `d` opens its dialog.
fn deaf(log: Log) -> MemoryProgram {
    let mut deaf_until = Duration::ZERO;
    program(log, BANNER, move |key, reaction| {
        if reaction.now() >= deaf_until {
            deaf_until = reaction.now() + ms(if key == "d" { 300 } else { 0 });
            reaction.print(key);
        }
    })
}

const AT_DIALOGS: [(u64, &str); 6] =
    [(200, "a"), (2000, "d"), (2000, "y"), (200, "d"), (800, "y"), (200, "q")];

fn in_real_time(mut program: MemoryProgram) -> MemoryProgram {
    program.is_virtual = false;
    program
}

#[test]
fn a_program_that_tells_pauses_by_its_clock_passes_in_one_run() {
    let (outcome, runs) = record(deaf(Log::default()), &AT_DIALOGS).quick(deaf);
    assert_eq!((outcome.verdict(), outcome.course.retried, runs.len()), (Verdict::Same, false, 1));
}

#[test]
fn in_real_time_a_skipped_pause_is_never_the_cause_of_a_difference() {
    let recording = record(deaf(Log::default()), &AT_DIALOGS);
    let (outcome, runs) = recording.quick(|log| in_real_time(deaf(log)));
    assert_eq!((outcome.verdict(), outcome.course.retried), (Verdict::Same, true));
    assert_eq!(runs[..2].iter().map(|reads| reads[1].0).collect::<Vec<_>>(), [ms(0), ms(2200)]);

    let (outcome, runs) =
        recording.replay(&Options { no_retry: true, ..Options::default() }, |_, log| in_real_time(deaf(log)));
    assert_eq!((outcome.verdict(), runs.len()), (Verdict::Same, 1));
    let newer = |log| in_real_time(program(log, &BANNER.replace('1', "2"), echo));
    assert_eq!(found(&recording.quick(newer).0), [(1, Text)]);
}

#[test]
fn a_mismatch_that_seven_more_runs_lack_is_same_and_retried() {
    let flaky = |run, log| {
        program(log, BANNER, move |key, reaction| echo(if run == 1 { "X" } else { key }, reaction))
    };
    let recording = record(editor(Log::default()), &typed("aq"));
    let (outcome, runs) = recording.replay(&Options::default(), flaky);
    assert_eq!((outcome.verdict(), outcome.course.retried, runs.len()), (Verdict::Same, true, 8));
    assert_eq!(
        outcome.course.first_run.iter().map(|one| (one.step, one.kind)).collect::<Vec<_>>(),
        [(2, Text)]
    );

    let (outcome, runs) = recording.replay(&Options { no_retry: true, ..Options::default() }, flaky);
    assert_eq!((outcome.verdict(), runs.len()), (Verdict::Differs, 1));
}

#[test]
fn a_lasting_difference_is_reported_once_and_slows_nothing_after_it() {
    let recording = record(editor(Log::default()), &typed("abcdefghq"));
    let (outcome, runs) =
        recording.replay(&Options::default(), |_, log| program(log, &BANNER.replace('1', "2"), echo));
    assert_eq!(
        (found(&outcome), outcome.course.retried, outcome.comparison.checked),
        (vec![(1, Text)], false, 10)
    );
    assert_eq!(
        runs[1].iter().map(|(time, _)| time.as_millis()).collect::<Vec<_>>(),
        Vec::from_iter((1..=9).map(|step| 200 * step))
    );
}

#[test]
fn a_later_difference_still_shows_beside_a_known_one() {
    let changed = |log| {
        program(log, &BANNER.replace('1', "2"), |key, reaction| {
            echo(if key == "c" { " X" } else { key }, reaction)
        })
    };
    let (outcome, _) =
        record(editor(Log::default()), &typed("abcq")).replay(&Options::default(), |_, log| changed(log));
    assert_eq!(found(&outcome), [(1, Text), (4, Text)]);
}

#[test]
fn a_crash_is_not_forgiven_by_a_second_run() {
    let crashing = |run, log| {
        program(log, BANNER, move |key, reaction| {
            echo(key, reaction);
            if run == 1 && key == "b" {
                reaction.then(Effect::Exit(ExitStatus::of_signal(libc::SIGSEGV)));
            }
        })
    };
    let (outcome, runs) =
        record(editor(Log::default()), &typed("abcq")).replay(&Options::default(), crashing);
    assert_eq!((found(&outcome), runs.len()), (vec![(3, Exit)], 1));
    assert_eq!(outcome.differences()[0].message, "still running -> killed by SIGSEGV");
}

#[test]
fn a_hang_is_a_timeout_and_gets_no_more_keys() {
    let hanging = |_, log| program(log, BANNER, |_, reaction| _ = reaction.then(Effect::Work(ms(1 << 30))));
    let (outcome, _) = record(editor(Log::default()), &typed("abcq")).replay(&Options::default(), hanging);
    assert_eq!(found(&outcome)[0], (2, Timeout));
    assert_eq!(outcome.comparison.stopped.map(|stop| stop.reason), Some(StopReason::Hung));
}

#[test]
fn nothing_is_typed_at_a_new_dialog_unless_asked() {
    let asking = |_, log| {
        program(log, BANNER, |_, reaction| _ = reaction.print("\x1b[2J\x1b[HDelete everything? [y/N]"))
    };
    let recording = record(editor(Log::default()), &typed("ayq"));
    let (outcome, runs) = recording.replay(&Options::default(), asking);
    assert_eq!(
        outcome.comparison.stopped.map(|stop| (stop.step, stop.reason)),
        Some((2, StopReason::LostStep))
    );
    assert_eq!(runs.iter().map(keys_of).collect::<Vec<_>>(), [["a"], ["a"]]);
    assert!(crate::judge::Consent::Force.covers(&outcome.concerns()).is_err());

    let (outcome, runs) = recording.replay(&Options { keep_going: true, ..Options::default() }, asking);
    assert_eq!((outcome.comparison.stopped, keys_of(&runs[1])), (None, vec!["a", "y", "q"]));
}

#[test]
fn a_slower_program_has_not_hung_within_the_time_out() {
    let slow =
        |delay| move |_, log| program(log, BANNER, move |key, reaction| echo(key, reaction.sleep(ms(delay))));
    let recording = record(editor(Log::default()), &typed("abq"));
    assert_eq!(
        found(&recording.replay(&Options::default(), slow(4900)).0),
        [(2, crate::judge::DifferenceKind::Cost)]
    );
    assert_eq!(found(&recording.replay(&Options::default(), slow(5300)).0)[0], (2, Timeout));
}

#[test]
fn a_program_that_has_moved_on_to_a_later_recorded_screen_is_in_step() {
    let loader = |log| {
        program(log, BANNER, |key, reaction| {
            if key == "l" {
                reaction.print("loading").then(Effect::Work(ms(500))).print(" done");
            }
        })
    };
    let recording = record(loader(Log::default()), &[(200, "l"), (200, "x"), (900, "q")]);
    let (outcome, runs) = recording.replay(&Options::default(), |_, log| loader(log));
    outcome.assert_same();
    assert_eq!((runs.len(), outcome.comparison.checked), (1, 3));
}

/// It spins for ten seconds, and reads nothing.
fn spinner() -> MemoryProgram {
    let spin = |start: &mut Reaction| {
        start.print(BANNER);
        for frame in "|/-\\".chars().cycle().take(500) {
            start.print(format!("\rworking {frame}")).sleep(ms(20));
        }
    };
    MemoryProgram::new(spin, |_, _| {})
}

#[test]
fn a_spinner_leaves_nothing_to_check_until_stabilize_masks_it() {
    let recording = record(spinner(), &typed("ab"));
    let error = recording.replay(&Options::default(), |_, _| spinner()).0.into_result().unwrap_err();
    assert!(error.hint().unwrap().contains("tuirec stabilize"), "{error}");
    assert_eq!(recording.stabilize(|_| spinner()).ok().unwrap(), ["--mask-rect 1,8,1x1 --mask-steps 1-3"]);
    recording.replay(&Options::default(), |_, _| spinner()).0.assert_same();
}

#[test]
fn a_diff_that_can_check_no_step_is_an_error() {
    let (still, spinning) = (record(editor(Log::default()), &[]), record(spinner(), &[]));
    let outcome = Outcome::of_diff(&still.project, &still.path, &spinning.path, Default::default());
    assert_eq!(
        outcome.into_result().unwrap_err().message(),
        "nothing could be checked: the screen never stood still"
    );
}

#[test]
fn a_learnt_mask_holds_when_the_hour_and_the_day_have_changed() {
    let clock = |time: &str| program(Log::default(), &format!("{BANNER}{time}\n"), echo);
    let recording = record(clock("2030-01-01 09:15:00"), &typed("aq"));
    recording.stabilize(|run| clock(&format!("2030-01-01 09:15:0{run}"))).ok().unwrap();
    recording.replay(&Options::default(), |_, _| clock("2031-02-03 23:59:59")).0.assert_same();
}

#[test]
fn stabilize_refuses_to_hide_most_of_a_screen() {
    let noise = |run: usize| {
        let line = |row| format!("{}\n", crate::base::Sha256::of(format!("{run} {row}").as_bytes()));
        program(Log::default(), &(0..9).map(line).collect::<String>(), echo)
    };
    let error = record(noise(0), &typed("aq")).stabilize(noise).unwrap_err();
    assert_eq!(error.message(), "masks would hide most of the screen at step 1");
}

#[test]
fn the_new_cast_keeps_the_recorded_timing_and_replays() {
    let newer = |log| program(log, &BANNER.replace('1', "2"), echo);
    let recording = record(editor(Log::default()), &[(700, "a"), (10, "b"), (3000, "q")]);
    let (outcome, _) = recording.replay(&Options::default(), |_, log| newer(log));
    Destination::holding(&recording.path, outcome.run_cast().unwrap()).unwrap().publish().unwrap();
    let (again, runs) = recording.quick(newer);
    again.assert_same();
    assert_eq!(again.comparison.checked, outcome.comparison.checked);
    assert_eq!(runs[0].iter().map(|(time, _)| time.as_millis()).collect::<Vec<_>>(), [700, 710, 3710]);
}
