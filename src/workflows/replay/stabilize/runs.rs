//! The runs that a check makes. [`study`] works out the masks from them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::DateTime;

use super::animations::animations;
use super::known_kinds::{Facts, THE_TIME};
use super::lag::{unfinished_steps, with_finished_run, without_checkpoints};
use super::lesson::Lesson;
use super::samples::{Reference, Sample};
use super::screens::lasting_values;
use super::study::{FOR_RARE_FORMS, Study, study};
use super::texts::learn_lines;
use super::trust::{Trust, tells_of_error};
use super::waits::SeenWaits;
use super::{CheckResult, Unexplained};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::scratch::ScratchPath;
use crate::judge::{Difference, DifferenceKind, Masks};
use crate::recording::cast::{self, Cost, Outline, Reader};
use crate::recording::secrets::{is_marked, seal};
use crate::run::fixture::FixtureCopy;
use crate::run::session::names_here;
use crate::workflows::replay::attempt::{Finished, RunPlan};
use crate::workflows::replay::causes::changes_of_build;
use crate::workflows::replay::plan::Plan;
use crate::workflows::replay::start::Start;
use crate::workflows::replay::{ClockKind, RawOutcome};

/// Work takes another time in each run, so each has its wall clock a little further on. What is close to the next
/// second is then seen to vary. Once something is in doubt, or likely to follow
/// the seconds, each has another second.
const SMALL_SHIFT: Duration = Duration::from_millis(100);
const NEXT_SECOND: Duration = Duration::from_millis(1100);

/// A quick program is run more often than it has to be, which shows rarer forms.
const SPARE_TIME: Duration = Duration::from_millis(600);
const SPARE_RUNS: usize = 6;

/// After this long, no more runs are made than a value needs.
const LONG: Duration = Duration::from_secs(60);
const RUNS_IF_LONG: usize = 3;

/// Replays that may fail, each of which shows one more form.
const MAX_REPLAYS: usize = 4;

/// How often the steps that wait for the program are narrowed down.
const MAX_NARROWINGS: usize = 3;

/// A step that comes so much later than it did has waited for the program.
const DELAYED: Duration = Duration::from_millis(20);

pub struct Checker<'a, 'b> {
    plan: Plan<'a>,
    start: Start<'b>,
    trust: Trust,
    facts: Facts,
    began: Instant,
    /// The recording's own.
    own_masks: Arc<Masks>,
    /// What the recording alone shows.
    evident: Lesson,
    /// The recording with a finished run, which then is the plan's, and how many more steps it checks.
    finished: Option<(ScratchPath, usize)>,
    /// How the build is not the recorded one.
    other_build: Option<String>,
    /// The replay that passed could check nothing.
    lacks_proof: bool,
    /// Of that replay.
    cost: Option<Cost>,
    waits: SeenWaits,
    casts: Vec<ScratchPath>,
    runs: usize,
}

impl<'a, 'b> Checker<'a, 'b> {
    pub fn new(plan: Plan<'a>, start: Start<'b>, is_just_recorded: bool) -> Self {
        let trust = match (is_just_recorded, plan.recipe.is_checked) {
            (true, _) => Trust::JustRecorded,
            (false, true) => Trust::SameFilesAndChecked,
            (false, false) => Trust::SameFiles,
        };
        let (facts, own_masks) = (facts_of(&plan), Arc::clone(&plan.masks));
        let (evident, finished, other_build, cost, waits, casts, runs) = Default::default();
        Self {
            plan,
            start,
            trust,
            facts,
            began: Instant::now(),
            own_masks,
            evident,
            finished,
            other_build,
            lacks_proof: false,
            cost,
            waits,
            casts,
            runs,
        }
    }

    /// At least `fewest` runs agree with what it gives, unless something is left unexplained.
    pub fn check(mut self, fewest: usize) -> Result<CheckResult> {
        let name = self.plan.path.clone();
        let mut reference = self.reference()?;
        let kept = self.finish_screens(&reference)?;
        if self.casts.is_empty() {
            let run = self.survey(BTreeSet::new(), Duration::ZERO)?;
            self.casts.push(run.cast);
        }
        // Both the recording and what is known of the clock may be others by now.
        reference = self.reference()?;
        let mut samples = Vec::new();
        for cast in &self.casts {
            samples.push(self.sample(&reference, cast)?);
        }
        let (mut replays, others) = (0, usize::from(kept));
        loop {
            let found = study(&reference, &samples, self.trust, &self.facts)?;
            self.use_masks(&reference, &found.lesson, &samples)?;
            let whole = samples.iter().filter(|sample| sample.is_whole()).count().saturating_sub(others);
            let spent = self.began.elapsed();
            let wanted = if spent > LONG { found.wanted_runs.min(RUNS_IF_LONG) } else { found.wanted_runs };
            // The replay that follows is one of the fewest.
            let wanted = wanted.max(fewest - 1).max(if spent < SPARE_TIME { SPARE_RUNS } else { 0 });
            if whole < wanted && samples.len() < wanted.max(FOR_RARE_FORMS) + MAX_REPLAYS {
                let is_in_doubt = whole >= RUNS_IF_LONG && found.wanted_runs > whole;
                let shift = if is_in_doubt || self.follows_seconds() { NEXT_SECOND } else { SMALL_SHIFT }
                    * samples.len() as u32;
                let run = self.survey(BTreeSet::new(), shift)?;
                samples.push(self.sample(&reference, &run.cast)?);
                self.casts.push(run.cast);
                continue;
            }
            if !found.left.is_empty() {
                return self.conclude(&name, found);
            }
            self.use_masks(&reference, &found.lesson, &[])?;
            self.learn_waits(&reference);
            let run = self.run(&RunPlan::default())?;
            replays += 1;
            let has_longer_wait = self.learn_waits(&reference);
            let Some(first) = run.comparison.differences.first().map(Difference::step) else {
                let shown_name = self.plan.project.recording_name(&name);
                let proof = run.comparison.require_proof(&self.plan.outline, &shown_name);
                self.cost = run.cost.filter(|_| self.trust == Trust::JustRecorded);
                self.lacks_proof = proof.is_err();
                let mut checked = self.conclude(&name, found)?;
                let no_proof = |error: Error| Error::invalid(error.message()).with_hint(NEVER_STILL);
                checked.unexplained =
                    proof.err().map(|error| Unexplained { outcome: Box::default(), why: no_proof(error) });
                return Ok(checked);
            };
            if replays == MAX_REPLAYS {
                return self.conclude(&name, Study { left: run.comparison.differences, ..found });
            }
            if has_longer_wait && run.comparison.differences.iter().all(|it| it.kind == DifferenceKind::Cost)
            {
                continue;
            }
            // A replay waits for a screen that does not come, which puts its later steps out of time.
            samples.push(reference.sample(&run.cast, Some(first + 1))?);
            self.casts.push(run.cast);
        }
    }

    /// Gives whether the runs since the last call had a longer one.
    fn learn_waits(&mut self, reference: &Reference) -> bool {
        self.plan.recipe.add_longest_waits(self.waits.longest(&reference.steps, self.trust))
    }

    /// A program that shows the time, or a setup that makes commits, may also show hashes of it.
    fn follows_seconds(&self) -> bool {
        self.evident.has(THE_TIME) || !self.plan.recipe.setup.is_empty()
    }

    /// The plan's recording, under the masks that it needs on its own evidence.
    fn reference(&mut self) -> Result<Reference> {
        let path = &self.plan.path;
        let plain = Reference::of(path, &self.own_masks)?;
        if self.plan.recipe.assert_only {
            return Ok(plain);
        }
        let with = |lesson: &Lesson| lesson.added_to(&self.own_masks).map(Arc::new);
        let mut evident = animations(&plain, &self.facts)?;
        let mut reference = if evident.is_empty() { plain } else { Reference::of(path, &with(&evident)?)? };
        evident.extend(&lasting_values(&reference.steps, &reference.masks, &self.facts));
        reference.masks = with(&evident)?;
        self.evident = evident;
        self.plan.set_masks((*reference.masks).clone())?;
        Ok(reference)
    }

    /// A request that differs may get no answer, and then the screens after it say nothing.
    fn sample(&self, reference: &Reference, cast: &Path) -> Result<Sample> {
        let sample = reference.sample(cast, None)?;
        let is_request = |one: &Difference| one.kind == DifferenceKind::Request;
        if !sample.differences.iter().any(is_request) {
            return Ok(sample);
        }
        let left = reference.left_of(&sample, &self.plan.masks)?;
        reference.sample(cast, left.into_iter().find(is_request).map(|one| one.step))
    }

    /// For the next run. What differs off the screen in `samples` is masked for it too, so that it gets its answers.
    fn use_masks(&mut self, reference: &Reference, lesson: &Lesson, samples: &[Sample]) -> Result<()> {
        let (mut lesson, runs) =
            (lesson.clone(), Vec::from_iter(samples.iter().map(|it| it.differences.clone())));
        learn_lines(&runs, Trust::AnyChange, &self.facts, &mut lesson);
        self.plan.set_masks(lesson.added_to(&reference.masks)?)
    }

    fn survey(&mut self, unhurried: BTreeSet<usize>, shift: Duration) -> Result<Finished> {
        let date_shift = if self.plan.recipe.clock.is_some() { Duration::ZERO } else { shift };
        self.run(&RunPlan { survey: Some(unhurried), date_shift, ..RunPlan::default() })
    }

    fn run(&mut self, run_plan: &RunPlan) -> Result<Finished> {
        let run_plan = RunPlan { earlier_runs: self.runs, ..run_plan.clone() };
        self.plan.options.on_run.iter().for_each(|tell| tell(&(self.runs + 1)));
        let mut run = self.plan.run_once(self.start, &run_plan)?;
        self.runs += 1;
        self.waits.add(&run.waits);
        seal(&run.cast, &mut run.secrets)?;
        self.plan.secrets.add(&run.secrets);
        let header = Reader::open(&run.cast)?.header;
        if is_marked(&header) {
            return Err(Error::invalid("a secret can be read from its screens"));
        }
        if let Some(server) = run.kept_from.first() {
            let message = format!("the program needs {server}, which is outside the run");
            return Err(Error::invalid(self.plan.secrets.redact(&message))
                .with_hint("--http records what a server answers; --stabilize checks with the real one"));
        }
        self.facts.has_real_clock |= run.timing.clock == Some(ClockKind::Real);
        if self.trust != Trust::JustRecorded {
            let recipe = header.recipe.unwrap_or_default();
            self.other_build =
                changes_of_build(self.plan.project, &self.plan.outline, &recipe).into_iter().next();
            self.trust = if self.other_build.is_some() { Trust::OtherBuild } else { self.trust };
        }
        Ok(run)
    }

    /// Lets the program finish before each step that did not, and makes that run the plan's recording if it checks
    /// more. It must come to the recorded screens wherever those were finished: a key may have been meant to come
    /// early. Gives whether the recording itself is among the casts, as one more run.
    fn finish_screens(&mut self, recorded: &Reference) -> Result<bool> {
        let unfinished = unfinished_steps(&recorded.steps);
        let is_foreign = self.plan.outline.header.own_recipe().is_none();
        if unfinished.is_empty()
            || is_foreign
            || self.plan.recipe.assert_only
            || self.trust == Trust::SameFilesAndChecked
        {
            return Ok(false);
        }
        let recording = without_checkpoints(&recorded.path, &unfinished)?;
        let (rest, mut unhurried) = (Reference::of(&recording, &recorded.masks)?, unfinished.clone());
        let mut candidate = self.candidate(recorded, &rest, &unhurried)?;
        // The steps that differ in a run with no waits too.
        let mut unrelated = BTreeSet::new();
        if candidate.gained > 0 && candidate.first_suspect(&unrelated).is_some() {
            let plain = self.survey(BTreeSet::new(), Duration::ZERO)?.cast;
            let sample = rest.sample(&plain, None)?;
            unrelated.extend(rest.left_of(&sample, &candidate.masks)?.iter().map(Difference::step));
        }
        for narrowings in 1..=MAX_NARROWINGS {
            let Some(step) = candidate.first_suspect(&unrelated).filter(|_| candidate.gained > 0) else {
                break;
            };
            // First the keys that came early just before it, and at last all that did.
            let last = candidate.delayed.range(..=step).next_back().copied().unwrap_or(step);
            let start = (1..last)
                .rfind(|number| !unfinished.contains(number))
                .filter(|_| narrowings < MAX_NARROWINGS);
            unhurried.retain(|number| !(start.unwrap_or(0)..=step).contains(number));
            candidate = self.candidate(recorded, &rest, &unhurried)?;
        }
        let is_fit = |one: &Difference| self.trust == Trust::JustRecorded && !is_fault(one);
        let has_parted =
            candidate.first_suspect(&unrelated).is_some() || !candidate.steady.iter().all(is_fit);
        if candidate.gained == 0 || has_parted || self.trust == Trust::OtherBuild {
            self.casts.extend(candidate.runs.into_iter().filter(|_| candidate.delayed.is_empty()));
            return Ok(false);
        }
        let finished = with_finished_run(&self.plan.path, &candidate.runs.remove(0))?;
        self.plan.outline = Outline { header: self.plan.outline.header.clone(), ..Outline::of(&finished)? };
        self.plan.path = finished.to_path_buf();
        self.finished = Some((finished, candidate.gained));
        // They were of keys that came at other times.
        self.waits = SeenWaits::default();
        // Where the recording differs from all runs, its screen is stale, and no further form.
        let is_sample = candidate.steady.is_empty();
        self.casts.extend(candidate.runs.into_iter().chain(is_sample.then_some(recording)));
        Ok(is_sample)
    }

    /// `rest` is the recording with no checkpoints at its unfinished steps.
    fn candidate(
        &mut self,
        recorded: &Reference,
        rest: &Reference,
        unhurried: &BTreeSet<usize>,
    ) -> Result<UnhurriedRuns> {
        let first = self.survey(unhurried.clone(), Duration::ZERO)?.cast;
        let (run, mut samples) = (Reference::of(&first, &recorded.masks)?, vec![rest.sample(&first, None)?]);
        let (mut gained, mut delayed, mut runs) = (0, BTreeSet::new(), vec![first]);
        for (was, is) in
            recorded.steps.iter().zip(&run.steps).filter(|(was, _)| unhurried.contains(&was.number))
        {
            let is_new =
                !was.is_checkpoint() || !recorded.masks.at(was.number).same_screen(&was.screen, &is.screen);
            gained +=
                usize::from(is.is_checkpoint() && is_new && !tells_of_new_error(recorded, &is.screen.text()));
            delayed.extend((is.gap > was.gap + DELAYED).then_some(was.number));
        }
        let (mut steady, mut masks) = (Vec::new(), Arc::clone(&rest.masks));
        if gained > 0 && !samples[0].differences.is_empty() {
            self.use_masks(rest, &Lesson::default(), &samples)?;
            runs.push(self.survey(unhurried.clone(), Duration::ZERO)?.cast);
            samples.push(rest.sample(&runs[1], None)?);
            // Values are masked, and forms are not: what is left at one step in both runs is a real difference.
            let values = study(rest, &samples, Trust::SameFiles, &self.facts)?.lesson;
            masks = Arc::new(values.added_to(&rest.masks)?);
            let again = rest.left_of(&samples[1], &masks)?;
            steady = rest.left_of(&samples[0], &masks)?;
            steady.retain(|one| {
                again.iter().any(|other| is_alike(one, other) || is_fault(one) && one.step == other.step)
            });
        }
        Ok(UnhurriedRuns { runs, gained, delayed, steady, masks })
    }

    fn conclude(&mut self, name: &Path, found: Study) -> Result<CheckResult> {
        let mut lesson = self.evident.clone();
        lesson.extend(&found.lesson);
        let is_change = self.trust != Trust::JustRecorded && found.has_steady_change;
        let unexplained = (!found.left.is_empty()).then(|| {
            let (why, hint) = match (&self.other_build, found.mostly_hidden) {
                (Some(change), _) => {
                    (format!("{change}, and only the recorded build can show what varies"), ACCEPT_FIRST)
                }
                (_, Some(step)) => {
                    (format!("masks would hide most of the screen at step {step}"), NEVER_STILL)
                }
                _ if is_change => {
                    ("this is never as recorded, so it is a change and no variation".into(), ACCEPT_FIRST)
                }
                _ => ("this differs in the recorded build, and no mask is fit for it".into(), NO_MASK),
            };
            let mut outcome = RawOutcome::about(self.plan.project, name);
            outcome.comparison.add(found.left);
            Unexplained {
                outcome: Box::new(outcome.publish(self.plan.project, &self.plan.secrets)),
                why: Error::new(ErrorKind::StepFailed, why).with_hint(hint),
            }
        });
        // A steady change is a sign of another build, whose variations are not to be learnt either.
        let (lesson, finished) = if is_change { Default::default() } else { (lesson, self.finished.take()) };
        if lesson.masks().iter().any(|mask| self.plan.secrets.is_in(mask)) {
            return Err(Error::invalid("a mask for what varies would quote a secret"));
        }
        let source = finished.as_ref().map_or(name, |(cast, _)| cast);
        let mut header = Reader::open(source)?.header;
        let (before, recipe) = (header.clone(), header.recipe.get_or_insert_default());
        recipe.masks.extend(lesson.masks());
        if !is_change {
            recipe.longest_waits_ms.clone_from(&self.plan.recipe.longest_waits_ms);
        }
        recipe.cost = self.cost.take().or(recipe.cost.take());
        recipe.is_checked |= self.trust == Trust::JustRecorded && unexplained.is_none() && !self.lacks_proof;
        let is_new = finished.is_some() || !lesson.is_empty() || before.own_recipe() != header.own_recipe();
        let cast = is_new.then(|| cast::copy_with_header(source, &header)).transpose()?;
        let finished_steps = finished.map_or(0, |(_, gained)| gained);
        Ok(CheckResult { cast, lesson, finished_steps, runs: self.runs, unexplained })
    }
}

const ACCEPT_FIRST: &str =
    "if the change is intended, accept it with `tuirec replay --update`, and then run this again";
const NEVER_STILL: &str = "pin what varies with --fixture, --env or --clock, or record it with --assert-only";
const NO_MASK: &str = "--fixture, --env and --clock pin what a program reads; after a replay, `tuirec review` can mask a change";

/// Runs that let the program finish before some steps.
struct UnhurriedRuns {
    runs: Vec<ScratchPath>,
    /// The steps that the first run checks anew, or with another screen.
    gained: usize,
    delayed: BTreeSet<usize>,
    /// What every run does otherwise than the recording at the other steps.
    steady: Vec<Difference>,
    /// With those for the values that vary between its runs.
    masks: Arc<Masks>,
}

impl UnhurriedRuns {
    /// The first step whose difference the waits may have caused.
    fn first_suspect(&self, unrelated: &BTreeSet<usize>) -> Option<usize> {
        let mut steps = self.steady.iter().map(Difference::step);
        steps.find(|step| !unrelated.contains(step) && self.delayed.range(..=step).next().is_some())
    }
}

fn is_alike(one: &Difference, other: &Difference) -> bool {
    serde_json::to_value(one).ok() == serde_json::to_value(other).ok()
}

/// A run with such a difference is never stored.
fn is_fault(difference: &Difference) -> bool {
    use DifferenceKind::{Assertion, Exit, Timeout};
    let text =
        |side: &Option<crate::judge::Side>| side.iter().map(|side| side.row.text()).collect::<String>();
    matches!(difference.kind, Exit | Timeout)
        || difference.kind == Assertion && difference.texts.is_empty()
        || difference.rows.iter().any(|row| tells_of_error(&text(&row.expected), &text(&row.actual)))
}

/// Whether a screen tells of an error as none of the recording's does.
fn tells_of_new_error(recorded: &Reference, screen: &str) -> bool {
    recorded.steps.iter().all(|step| tells_of_error(&step.screen.text(), screen))
}

fn facts_of(plan: &Plan) -> Facts {
    let start = plan.outline.header.start_date().filter(|_| plan.recipe.clock.is_none());
    let period = start.map(|start| {
        [start, start + plan.outline.duration].map(|it| DateTime::from_timestamp_nanos(it.nanos))
    });
    let folders = FixtureCopy::parent().into_iter().chain([plan.project.root.clone()]);
    let disks = folders.filter_map(|folder| rustix::fs::statvfs(&folder).ok());
    let figures = |disk: rustix::fs::StatVfs| {
        [disk.f_bavail, disk.f_bfree, disk.f_blocks.saturating_sub(disk.f_bfree)]
            .map(|blocks| blocks.saturating_mul(disk.f_frsize))
    };
    let names = names_here().values().cloned().collect();
    Facts { period, has_real_clock: false, disk_bytes: disks.flat_map(figures).collect(), names }
}
