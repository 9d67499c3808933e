//! Walks and examines on all cores until the time is over.
//!
//! A seed repeats a run though threads race: each walk is planned from all the walks a fixed number before it,
//! taken in their order, and from nothing else.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::choices::CommonGestures;
use super::chooser::Chooser;
use super::examine::{Examiner, Finding};
use super::findings::Dismissals;
use super::gesture::Gesture;
use super::map::{GestureEffect, KeyEffects, Route, SceneMap, Sweep, WalkLog, WalkStep};
use super::seed_recording::SeedRecording;
use super::symptom::KnownIds;
use super::triage::{Triage, Unconfirmed};
use super::walk::{Divergence, LONGEST_WORK, WalkSetup};
use crate::base::error::{Error, ErrorKind, Result};
use crate::judge::DifferenceKind;

/// Three in four of so many walks sweep, and half of the later ones.
const FIRST_WALKS: usize = 100;

/// What the divergences that are still open get once the time is over, unless half the time is more.
const LEAST_OVERTIME: Duration = Duration::from_secs(20);

pub struct SearchSettings {
    pub time: Duration,
    pub seed: u64,
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub actions: usize,
    /// Those that differ from each other.
    pub screens: usize,
    pub findings: usize,
}

pub struct Explored {
    pub progress: Progress,
    pub findings: Vec<Finding>,
    pub dismissals: Dismissals,
    pub elapsed: Duration,
    pub was_interrupted: bool,
}

struct WalkPlan {
    number: usize,
    start: Route,
    is_recorded: bool,
    sweep: Option<Sweep>,
    key_effects: KeyEffects,
    rng: Rng,
}

enum SearchJob {
    Walk(Box<WalkPlan>),
    Examine(Box<Unconfirmed>, usize),
}

struct SearchState {
    rng: Rng,
    map: SceneMap,
    triage: Triage,
    plans: VecDeque<WalkPlan>,
    planned: usize,
    /// How many walks are planned ahead of those that have been merged.
    ahead: usize,
    /// Walks that ended before an earlier one, by their numbers.
    early: BTreeMap<usize, (WalkLog, Vec<Divergence>)>,
    merged: usize,
    actions: usize,
    working: usize,
    examining: usize,
    error: Option<Error>,
}

struct Search<'a> {
    recordings: &'a [SeedRecording<'a>],
    known: &'a KnownIds,
    common: CommonGestures,
    jobs: usize,
    end: Instant,
    last_moment: Instant,
    state: Mutex<SearchState>,
    changed: Condvar,
    on_progress: &'a (dyn Fn(Progress) + Sync),
}

pub fn explore<'a>(
    recordings: &'a [SeedRecording<'a>],
    known: &'a KnownIds,
    settings: &SearchSettings,
    on_progress: &'a (dyn Fn(Progress) + Sync),
) -> Result<Explored> {
    // A job is often idle, while its programs wait for a timer.
    let twice_the_cores = 2 * std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let (jobs, began) = (settings.jobs.map_or(twice_the_cores, NonZeroUsize::get), Instant::now());
    let end = began + settings.time;
    let mut state = SearchState::new(settings.seed, 3 * jobs);
    state.plan_ahead(recordings);
    let search = Search {
        recordings,
        known,
        common: CommonGestures::of(recordings),
        jobs,
        end,
        last_moment: end + LEAST_OVERTIME.max(settings.time / 2),
        state: Mutex::new(state),
        changed: Condvar::new(),
        on_progress,
    };
    std::thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(|| search.work())));
    let mut state = search.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (progress, error) = (state.progress(), state.error.take());
    let (findings, dismissals) = state.triage.into_findings();
    match error {
        Some(error) if error.kind() != ErrorKind::Interrupted => Err(error),
        _ => Ok(Explored {
            progress,
            findings,
            dismissals,
            elapsed: began.elapsed(),
            was_interrupted: error.is_some(),
        }),
    }
}

impl SearchState {
    fn new(seed: u64, ahead: usize) -> Self {
        let (map, triage, plans, early) = Default::default();
        let (planned, merged, actions, working, examining) = Default::default();
        let rng = Rng::with_seed(seed);
        Self {
            rng,
            map,
            triage,
            plans,
            planned,
            ahead,
            early,
            merged,
            actions,
            working,
            examining,
            error: None,
        }
    }

    /// Each recording is followed to its end once. All other walks go by what those have shown.
    fn plan_ahead(&mut self, recordings: &[SeedRecording]) {
        let has_map = self.merged >= recordings.iter().filter(|it| !it.is_without_colour).count();
        while self.planned < recordings.len() || has_map && self.planned < self.merged + self.ahead {
            self.plan(recordings);
        }
    }

    fn plan(&mut self, recordings: &[SeedRecording]) {
        let number = self.planned;
        let free = number.saturating_sub(recordings.len());
        let may_sweep = if free < FIRST_WALKS { free % 4 != 3 } else { free.is_multiple_of(2) };
        let (start, is_recorded, sweep) = if let Some(recording) = recordings.get(number) {
            (Route::new(number, &recording.gestures), true, None)
        } else if let Some((start, sweep)) = may_sweep.then(|| self.map.choose_to_sweep()).flatten() {
            (start, false, Some(sweep))
        } else {
            (self.map.choose(&mut self.rng).expect("the map has a first screen"), false, None)
        };
        self.plans.push_back(WalkPlan {
            number,
            start,
            is_recorded,
            sweep,
            key_effects: self.map.key_effects.clone(),
            rng: self.rng.fork(),
        });
        self.planned += 1;
    }

    fn take_walk(&mut self, number: usize, walked: (WalkLog, Vec<Divergence>), recordings: &[SeedRecording]) {
        self.actions += walked.0.steps.len();
        self.early.insert(number, walked);
        while let Some((log, divergences)) = self.early.remove(&self.merged) {
            // A finding has the variable only if it needs it.
            if !recordings[log.start.recording].is_without_colour {
                self.map.add(&log);
            }
            divergences.into_iter().for_each(|divergence| self.triage.add(log.start.recording, divergence));
            self.merged += 1;
            self.plan_ahead(recordings);
        }
    }

    fn progress(&self) -> Progress {
        Progress { actions: self.actions, screens: self.map.screens(), findings: self.triage.findings() }
    }
}

/// Counts a job as done even if its thread panics, so that the others do not wait for ever.
struct Working<'a>(&'a Search<'a>);

impl Drop for Working<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.working -= 1;
        (self.0.on_progress)(state.progress());
        self.0.changed.notify_all();
    }
}

impl<'a> Search<'a> {
    fn lock(&self) -> MutexGuard<'_, SearchState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&'a self) {
        while let Some(job) = self.next_job() {
            let _working = Working(self);
            let done = match job {
                SearchJob::Walk(plan) => {
                    let number = plan.number;
                    self.walk(*plan).map(|walked| self.lock().take_walk(number, walked, self.recordings))
                }
                SearchJob::Examine(unconfirmed, tries) => self.examine(*unconfirmed, tries),
            };
            if let Err(error) = done {
                self.lock().error.get_or_insert(error);
            }
        }
    }

    /// Half of the jobs at most examine while there is time to walk.
    fn next_job(&self) -> Option<SearchJob> {
        let mut state = self.lock();
        while state.error.is_none() && Instant::now() < self.last_moment {
            let may_walk = Instant::now() < self.end;
            let may_examine = !may_walk || 2 * state.examining < self.jobs;
            let unconfirmed = if may_examine { state.triage.next() } else { None };
            state.examining += usize::from(unconfirmed.is_some());
            let job =
                unconfirmed.map(|(unconfirmed, tries)| SearchJob::Examine(Box::new(unconfirmed), tries));
            if let Some(job) = job
                .or_else(|| state.plans.pop_front().filter(|_| may_walk).map(Box::new).map(SearchJob::Walk))
            {
                state.working += 1;
                return Some(job);
            }
            if state.working == 0 {
                break;
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    /// It ends where the builds diverge, since all that follows would differ too. After a change of style, drawing or cost it goes on.
    fn walk(
        &self,
        WalkPlan { start, is_recorded, sweep, key_effects, rng, .. }: WalkPlan,
    ) -> Result<(WalkLog, Vec<Divergence>)> {
        let recording = &self.recordings[start.recording];
        let (mut walk, mut latest) = WalkSetup::of(recording, self.known).start()?;
        let (given, first) = (start.gestures(), walk.fingerprint.clone());
        let mut chooser = Chooser::new(&self.common, key_effects, sweep, recording.start_cost, rng);
        let (mut steps, mut divergences, mut effect) = (Vec::new(), Vec::new(), GestureEffect::Nothing);
        let ends_walk =
            |it: &Divergence| it.symptom.kind() != DifferenceKind::Style && !it.symptom.is_drawing_or_cost();
        let mut has_diverged = latest.iter().any(ends_walk);
        loop {
            // What else differs at the same gesture is most likely a part of the same fault.
            latest.sort_by_key(|divergence| !ends_walk(divergence));
            let is_own = |(index, it): &(usize, Divergence)| *index == 0 || it.symptom.is_drawing_or_cost();
            let own = latest.into_iter().enumerate().filter(is_own);
            divergences.extend(own.map(|(_, it)| Divergence { given: given.len(), ..it }));
            // A walk that has begun makes one gesture at least, however slowly its program started.
            let is_late = Instant::now() >= self.end && !steps.is_empty();
            if has_diverged || walk.is_over || is_late {
                break;
            }
            if steps.len() == given.len() {
                walk.setup.patience = walk.setup.patience.min(LONGEST_WORK);
            }
            let chosen = || (!is_recorded).then(|| chooser.next(&walk, effect)).flatten();
            let Some(gesture) = given.get(steps.len()).cloned().or_else(chosen) else {
                break;
            };
            let before = walk.fingerprint.clone();
            latest = walk.step(&gesture)?;
            has_diverged = latest.iter().any(ends_walk);
            effect = match &walk.fingerprint {
                _ if has_diverged || walk.is_over => GestureEffect::Ended,
                _ if walk.was_typed() => GestureEffect::Typed,
                after if after.scene != before.scene => GestureEffect::OtherScene,
                after if after.screen != before.screen => GestureEffect::OtherScreen,
                _ => GestureEffect::Nothing,
            };
            chooser.note(before.scene, &gesture, effect, walk.fingerprint.scene);
            steps.push(WalkStep { gesture, effect, after: walk.fingerprint.clone() });
        }
        if !has_diverged && walk.may_be_interrupted() {
            let first = walk.step(&Gesture::Interrupt)?.into_iter().find(ends_walk);
            has_diverged = first.is_some();
            divergences.extend(first.map(|it| Divergence { given: given.len(), ..it }));
        }
        divergences.extend(walk.finish()?.into_iter().filter(|_| !has_diverged));
        Ok((WalkLog { start, first, steps, is_recorded, swept: chooser.into_swept() }, divergences))
    }

    fn examine(&self, unconfirmed: Unconfirmed, tries: usize) -> Result<()> {
        let examiner = Examiner {
            setup: WalkSetup::of(&self.recordings[unconfirmed.recording], self.known),
            deadline: Some(self.last_moment),
            is_duplicate: &|shortest| self.lock().triage.duplicated_finding(shortest).is_some(),
            on_shorter: &|_| {},
        };
        let examined = examiner.examine(&unconfirmed.divergence)?;
        let mut state = self.lock();
        state.examining -= 1;
        state.triage.close(unconfirmed, tries, examined);
        Ok(())
    }
}
