//! Gives one build, or two side by side, the same gestures, and tells where something is wrong.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::answer::opens_prompt;
use super::faults::faults;
use super::fingerprint::{Fingerprint, is_echo};
use super::gesture::Gesture;
use super::player::{RunningBuild, WalkPace};
use super::seed_recording::SeedRecording;
use super::side_by_side;
use super::symptom::{KnownIds, Symptom};
use crate::base::error::{ErrorKind, Result};
use crate::base::scratch::ScratchPath;
use crate::judge::{Action, Difference, Judge, Step, last_step_costs_more};
use crate::os::Activity;
use crate::recording::cast::{EndReason, Template};
use crate::run::drive::durations::REST_PROOF;
use crate::terminal::input::Key;
use crate::terminal::screen::Screen;
use crate::workflows::replay::Build;

/// How long two screens get to become equal while a timer runs. A slower one is dismissed when it is replayed.
const CATCHING_UP: Duration = Duration::from_millis(250);

/// Of the gestures that explore chooses, none is worth more work than this. What goes on is interrupted, or a hang.
pub const LONGEST_WORK: Duration = Duration::from_millis(1500);

/// What a program gets to begin its work before it is interrupted.
const BEFORE_INTERRUPT: Duration = Duration::from_millis(300);

/// Stands for every key that typed its own character.
pub const TYPED: u64 = 0;

/// Which builds a walk runs, and at what pace.
#[derive(Clone, Copy)]
pub struct WalkSetup<'a> {
    pub recording: &'a SeedRecording<'a>,
    /// What the old build is compared with. With none, it is searched for faults.
    pub new_build: Option<&'a Build<'a>>,
    pub known: &'a KnownIds,
    pub pace: WalkPace,
    /// After how long a program that is not ready for a key counts as stuck.
    pub patience: Duration,
}

/// A scene, and how it was entered.
#[derive(Clone, Copy, Debug, Default)]
pub struct SceneVisit {
    pub scene: u64,
    /// The gesture that led to it, such as the key that opens a dialog.
    opener: Option<u64>,
}

/// Where a walk found something.
#[derive(Clone, Debug)]
pub struct Divergence {
    pub symptom: Symptom,
    pub gestures: Vec<Gesture>,
    /// So many of them led to where the walk set out.
    pub given: usize,
    /// Their ids, or [`TYPED`].
    pub gesture_ids: Vec<u64>,
    /// Where the last of them was made.
    pub visit: SceneVisit,
    /// Only the end of the run showed it, as with a file, so the last gesture need not be its cause.
    pub is_late: bool,
}

impl Divergence {
    /// Whether the same gesture brought the same kind of change in the same part of the program. The words may be
    /// others: which item a fault deletes depends on all the input before it.
    pub fn has_same_cause(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.visit, other.visit);
        !(self.is_late || other.is_late || self.symptom.is_ending())
            && self.symptom.kind() == other.symptom.kind()
            && self.gesture_ids.last().is_some_and(|last| Some(last) == other.gesture_ids.last())
            && (ours.scene == theirs.scene || ours.opener.is_some() && ours.opener == theirs.opener)
    }
}

pub struct Walk<'a> {
    pub setup: WalkSetup<'a>,
    pub old: RunningBuild<'a>,
    pub new: Option<RunningBuild<'a>>,
    judge: Judge,
    gestures: Vec<Gesture>,
    gesture_ids: Vec<u64>,
    typed: String,
    /// The end of it, since the last gesture that typed nothing.
    pub last_typed: String,
    /// The subjects of the differences in drawing and cost. They last, and are reported once.
    reported: HashSet<Option<String>>,
    /// The old build's.
    pub screen: Arc<Screen>,
    pub fingerprint: Fingerprint,
    visit: SceneVisit,
    visit_before: SceneVisit,
    /// The old build's too.
    pub first_screen: Arc<Screen>,
    /// The last gesture has led to a place that asks for a text.
    pub has_opened_prompt: bool,
    /// The gesture after the coming one is an interrupt, which is not to wait for it.
    expects_interrupt: bool,
    /// No further gesture can be made, unless it [`Self::may_be_interrupted`].
    pub is_over: bool,
}

impl<'a> WalkSetup<'a> {
    /// The builds that the user named, at the fast pace.
    pub fn of(recording: &'a SeedRecording<'a>, known: &'a KnownIds) -> Self {
        Self {
            recording,
            new_build: recording.new.as_ref(),
            known,
            pace: WalkPace::Fast,
            patience: recording.old.timeout(),
        }
    }

    /// Gives the walk, and what its first screen shows.
    pub fn start(self) -> Result<(Walk<'a>, Vec<Divergence>)> {
        let mut old = RunningBuild::start(self.recording, &self.recording.old, self.pace)?;
        let new =
            self.new_build.map(|build| RunningBuild::start(self.recording, build, self.pace)).transpose()?;
        let mut walk = Walk {
            setup: self,
            screen: old.session.screen(),
            first_screen: old.session.screen(),
            has_opened_prompt: false,
            expects_interrupt: false,
            old,
            new,
            judge: Judge::new(self.recording.tested().masks(), &Default::default()),
            gestures: Vec::new(),
            gesture_ids: Vec::new(),
            typed: String::new(),
            last_typed: String::new(),
            reported: HashSet::new(),
            fingerprint: Fingerprint::default(),
            visit: SceneVisit::default(),
            visit_before: SceneVisit::default(),
            is_over: false,
        };
        let symptoms = walk.look(self.recording.old.timeout())?;
        walk.take_in_screen();
        (walk.first_screen, walk.has_opened_prompt) =
            (Arc::clone(&walk.screen), opens_prompt(None, &walk.screen));
        let divergences = walk.divergences(symptoms, false);
        Ok((walk, divergences))
    }

    /// Makes all of `gestures`, or those up to the first divergence that is `wanted`.
    pub fn follow(
        self,
        gestures: &[Gesture],
        mut wanted: impl FnMut(&Divergence) -> bool,
    ) -> Result<Followed<'a>> {
        let (mut walk, divergences) = self.start()?;
        let (mut found, mut rest) = (divergences.into_iter().find(&mut wanted), gestures.iter().peekable());
        while let Some(gesture) = rest.next().filter(|_| found.is_none() && !walk.is_over) {
            walk.expects_interrupt = matches!(rest.peek(), Some(Gesture::Interrupt));
            found = walk.step(gesture)?.into_iter().find(&mut wanted);
        }
        // An answer may come on a timer, and no later gesture would meet it.
        let may_answer = walk.players().any(|player| player.may_wake_within(CATCHING_UP));
        if found.is_none()
            && !walk.is_over
            && may_answer
            && !matches!(gestures.last(), Some(Gesture::Wait(_)))
        {
            found = walk.step(&Gesture::Wait(CATCHING_UP))?.into_iter().find(&mut wanted);
        }
        let late = walk.finish()?;
        Ok(Followed { divergence: found.or_else(|| late.into_iter().find(wanted)), old: walk.old })
    }
}

pub struct Followed<'a> {
    pub divergence: Option<Divergence>,
    old: RunningBuild<'a>,
}

impl Followed<'_> {
    /// The old build's run.
    pub fn into_recording(self) -> Result<ScratchPath> {
        self.old.into_recording()
    }
}

impl<'a> Walk<'a> {
    fn players(&mut self) -> impl Iterator<Item = &mut RunningBuild<'a>> {
        std::iter::once(&mut self.old).chain(&mut self.new)
    }

    pub fn step(&mut self, gesture: &Gesture) -> Result<Vec<Divergence>> {
        match self.try_step(gesture) {
            // A side command or a handler of the recording has failed, away from its path.
            Err(error) if error.kind() == ErrorKind::StepFailed => {
                self.is_over = true;
                Ok(Vec::new())
            }
            other => other,
        }
    }

    fn try_step(&mut self, gesture: &Gesture) -> Result<Vec<Divergence>> {
        if self.players().map(|player| player.may_take(gesture)).collect::<Result<Vec<_>>>()?.contains(&false)
        {
            self.is_over = true;
            return Ok(Vec::new());
        }
        let lost_click = self.lost_click(gesture);
        self.players().try_for_each(|player| player.perform(gesture))?;
        let mut symptoms = self.setup.known.unknown_in(lost_click);
        if self.expects_interrupt {
            self.players().try_for_each(|player| player.settle(BEFORE_INTERRUPT))?;
        } else {
            symptoms.extend(self.look(self.setup.patience)?);
        }

        let after = self.old.session.screen();
        let echoed = gesture.text().filter(|character| is_echo(*character, &self.screen, &after));
        let is_new_line = matches!(gesture, Gesture::Key(Key::ENTER) | Gesture::Answer(_));
        self.has_opened_prompt =
            echoed.is_none() && opens_prompt((!is_new_line).then_some(&self.screen), &after);
        match gesture {
            Gesture::Paste(text) => self.typed += text,
            _ => self.typed.extend(echoed),
        }
        match gesture.text().filter(|character| echoed.is_some() || *character == ' ') {
            Some(character) => self.last_typed.push(character),
            None if matches!(gesture, Gesture::Wait(_)) => {}
            None => self.last_typed.clear(),
        }
        self.gesture_ids.push(if echoed.is_some() { TYPED } else { gesture.id() });
        self.gestures.push(gesture.clone());
        self.take_in_screen();
        Ok(self.divergences(symptoms, false))
    }

    /// Whether both builds are still at work on the last gesture.
    pub fn may_be_interrupted(&self) -> bool {
        self.old.is_stuck && self.new.as_ref().is_some_and(|new| new.is_stuck)
    }

    pub fn was_typed(&self) -> bool {
        self.gesture_ids.last() == Some(&TYPED)
    }

    /// Whether several gestures like the last could be a difference in cost. Memory that the old build takes too may
    /// be all that it ever takes.
    pub fn new_cost_more(&self) -> bool {
        let costs_more = |new: &RunningBuild| last_step_costs_more(&self.old.meter.cost, &new.meter.cost);
        self.new.as_ref().is_some_and(|new| costs_more(new) || new.meter.has_grown)
    }

    fn take_in_screen(&mut self) {
        let screen = self.old.session.screen();
        self.visit_before = self.visit;
        if self.gestures.is_empty() || !Arc::ptr_eq(&screen, &self.screen) {
            self.fingerprint = Fingerprint::of(&screen, self.setup.recording.tested().masks(), &self.typed);
            self.screen = screen;
        }
        if self.visit.scene != self.fingerprint.scene {
            self.visit =
                SceneVisit { scene: self.fingerprint.scene, opener: self.gesture_ids.last().copied() };
        }
    }

    fn lost_click(&mut self, gesture: &Gesture) -> Option<Difference> {
        let (Gesture::Click(mouse) | Gesture::Mouse(mouse)) = gesture else { return None };
        let report = mouse.encode(self.old.session.modes()).ok()??;
        let step = Step { action: Action::Input(Template::of(&report)), ..self.here() };
        self.judge.input(&step, self.new.as_ref()?.session.modes());
        self.judge.take_differences().pop()
    }

    fn here(&mut self) -> Step {
        Step::unrecorded(self.gestures.len() + 1, (*self.old.session.screen()).clone())
    }

    /// Waits until the builds agree, or are not going to.
    fn look(&mut self, patience: Duration) -> Result<Vec<Symptom>> {
        let mut first_doubt = None::<Duration>;
        loop {
            self.settle(patience)?;
            let mut judge = None;
            let differences = self.differences(&mut judge);
            let symptoms = self.setup.known.unknown_in(differences);
            let is_final = first_doubt.is_some_and(|since| {
                self.old.session.now() >= since + CATCHING_UP
                    || !self.players().any(|it| it.may_wake_within(CATCHING_UP))
            });
            if symptoms.is_empty() || is_final {
                if let Some(judge) = judge {
                    self.judge = judge;
                }
                self.players().for_each(|player| player.session.pass_checkpoint());
                let has_ended = self.players().any(|it| it.is_stuck || it.session.exit_status().is_some());
                self.is_over = has_ended;
                return Ok([symptoms, self.drawing_and_cost()].concat());
            }
            first_doubt.get_or_insert(self.old.session.now());
            self.players().try_for_each(|it| it.session.pass_time_until(it.session.now() + REST_PROOF))?;
        }
    }

    fn drawing_and_cost(&mut self) -> Vec<Symptom> {
        let step = (self.new.is_some() && !self.is_over).then(|| self.here());
        let Some((step, new)) = step.zip(self.new.as_mut()) else { return Vec::new() };
        let masks = self.setup.recording.tested().masks();
        let mut differences =
            side_by_side::drawing_and_cost(&mut self.judge, masks, (&self.screen, step), &mut self.old, new);
        differences.retain(|difference| self.reported.insert(difference.subject.clone()));
        self.setup.known.unknown_in(differences)
    }

    /// What is slow in the old build is given more time in both.
    fn settle(&mut self, patience: Duration) -> Result<()> {
        self.old.settle(patience)?;
        let mut for_new = patience;
        if self.old.is_stuck && self.new.is_some() {
            let is_at_work = self.old.activity == Activity::Busy;
            let longer =
                if is_at_work { patience.max(LONGEST_WORK) } else { self.setup.recording.old.timeout() };
            self.old.settle(longer)?;
            for_new = if self.old.is_stuck { longer } else { 2 * longer };
        }
        self.new.iter_mut().try_for_each(|new| new.settle(for_new))?;
        // What a program left behind is known once it is stopped.
        for player in self.players().filter(|player| player.session.exit_status().is_some()) {
            player.session.stop(EndReason::End);
        }
        Ok(())
    }

    /// `judge` gets a copy of the judge that has reported them.
    fn differences(&mut self, judge: &mut Option<Judge>) -> Vec<Difference> {
        let masks = self.setup.recording.tested().masks();
        if self.new.as_mut().is_some_and(|new| side_by_side::agree(&self.judge, masks, &mut self.old, new)) {
            return Vec::new();
        }
        let step = self.here();
        match &mut self.new {
            Some(new) => {
                side_by_side::differences(judge.insert(self.judge.clone()), step, &mut self.old, new)
            }
            None => faults(&step, &mut self.old),
        }
    }

    fn divergences(&self, symptoms: Vec<Symptom>, is_late: bool) -> Vec<Divergence> {
        let (gestures, gesture_ids, visit) = (&self.gestures, &self.gesture_ids, self.visit_before);
        let divergence = |symptom| Divergence {
            symptom,
            gestures: gestures.clone(),
            given: gestures.len(),
            gesture_ids: gesture_ids.clone(),
            visit,
            is_late,
        };
        symptoms.into_iter().map(divergence).collect()
    }

    /// Ends the programs, and compares what they did besides drawing.
    pub fn finish(&mut self) -> Result<Vec<Divergence>> {
        let end = self.here();
        self.players().try_for_each(RunningBuild::finish)?;
        let Some(new) = &self.new else { return Ok(Vec::new()) };
        let rules = self.setup.recording.tested().request_rules();
        self.judge.effects(&end, &self.old.session.totals(), &new.session.totals(), rules);
        let differences = self.judge.take_differences();
        Ok(self.divergences(self.setup.known.unknown_in(differences), true))
    }
}
