//! One running build: it is given gestures, and waited for.

use std::sync::Arc;
use std::time::Duration;

use super::gesture::Gesture;
use super::passing::PassingScreens;
use super::seed_recording::SeedRecording;
use crate::base::Signal;
use crate::base::error::Result;
use crate::base::scratch::ScratchPath;
use crate::judge::Masks;
use crate::os::{Activity, Listening};
use crate::recording::cast::{EndReason, SentSignal};
use crate::recording::secrets::seal;
use crate::run::drive::durations::{ENTER_HOLD, ESCAPE_HOLD, SETTLE, TICK};
use crate::run::drive::{self, Author, Goal, Input, Sending, Why};
use crate::run::session::{CostMeter, LastInput, Session, SideStep};
use crate::terminal::input::{Key, Mouse, MouseAction};
use crate::workflows::replay::Build;

/// What a program gets to give up the terminal, and to take it back. It may wait for a thread that polls.
const SUSPENDING: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkPace {
    /// It goes on once the program is asleep, and has answered if it may do so on a timer.
    Fast,
    /// As `record` runs steps: each gesture is a checkpoint of the cast.
    Careful,
}

pub struct RunningBuild<'a> {
    pub session: Session,
    cast: ScratchPath,
    build: &'a Build<'a>,
    masks: &'a Arc<Masks>,
    pace: WalkPace,
    listens: bool,
    gestures: usize,
    /// When the last one was made.
    since: Duration,
    /// As of the last wait.
    pub activity: Activity,
    pub is_stuck: bool,
    pub meter: CostMeter,
    /// [`Session::time_of_the_machine`] when the last gesture was made.
    machine_time_before: Duration,
    pub passing: PassingScreens,
}

impl<'a> RunningBuild<'a> {
    pub fn start(recording: &'a SeedRecording<'a>, build: &'a Build<'a>, pace: WalkPace) -> Result<Self> {
        let masks = recording.tested().masks();
        let (session, cast) = build.start(masks)?;
        let (listens, since, activity) = (recording.listens, Duration::ZERO, Activity::Busy);
        let (gestures, is_stuck, meter, machine_time_before, passing) = Default::default();
        Ok(Self {
            session,
            cast,
            build,
            masks,
            pace,
            listens,
            gestures,
            since,
            activity,
            is_stuck,
            meter,
            machine_time_before,
            passing,
        })
    }

    /// A secret is never typed anywhere but at its recorded prompt.
    pub fn may_take(&mut self, gesture: &Gesture) -> Result<bool> {
        let Gesture::Secret(_, step) = gesture else { return Ok(true) };
        let now = self.session.now();
        drive::await_prompt(&mut self.session, self.masks, step, now)
    }

    pub fn perform(&mut self, gesture: &Gesture) -> Result<()> {
        if let Gesture::Wait(length) = gesture {
            return self.wait(*length);
        }
        self.hold_before(gesture)?;
        self.gestures += 1;
        self.meter.skips_step = matches!(gesture, Gesture::Secret(..) | Gesture::Shell(_));
        let timeout = self.build.timeout();
        self.tell_time();
        (self.since, self.machine_time_before) = (self.session.now(), self.session.time_of_the_machine());
        self.passing = PassingScreens::default();
        match gesture {
            Gesture::Key(key) => self.send(Sending::Key(*key))?,
            Gesture::Answer(key) => {
                self.send(Sending::Key(*key))?;
                self.reach(&Goal::default())?;
                self.hold_before(&Gesture::Key(Key::ENTER))?;
                self.send(Sending::Key(Key::ENTER))?;
            }
            Gesture::Interrupt => self.send(Sending::Key(Key::ctrl('c')))?,
            Gesture::Suspend => {
                self.send(Sending::Key(Key::ctrl('z')))?;
                self.reach(&Goal { hold: SUSPENDING, ..Goal::default() })?;
                self.session.send_signal(SentSignal { name: Signal::CONTINUE, stops_job: false })?;
                self.reach(&Goal { hold: SUSPENDING, ..Goal::default() })?;
            }
            Gesture::Paste(text) => self.send(Sending::Paste(text))?,
            Gesture::Click(press) => {
                self.send(Sending::Mouse(*press))?;
                self.reach(&Goal::default())?;
                self.send(Sending::Mouse(Mouse { action: MouseAction::Release, ..*press }))?;
            }
            Gesture::Mouse(mouse) => self.send(Sending::Mouse(*mouse))?,
            Gesture::Raw(bytes) => self.send(Sending::Bytes(bytes))?,
            Gesture::Resize(size) => self.session.resize(*size)?,
            Gesture::Signal(sent) => self.session.send_signal(*sent)?,
            Gesture::Secret(name, _) => self.send(Sending::Secret(name))?,
            Gesture::Shell(command) => self.session.side_step(SideStep::Shell, command, 2 * timeout)?,
            Gesture::Wait(_) => {}
        }
        self.session.reach_step(self.gestures + 1);
        Ok(())
    }

    /// Each gesture is a second later, so that two builds show the same time.
    fn tell_time(&mut self) {
        let start = self.build.outline().header.start_date();
        self.session
            .set_date_at_next_step(start.map(|start| start + Duration::from_secs(self.gestures as u64)));
    }

    fn send(&mut self, what: Sending) -> Result<()> {
        match what {
            // A build that does not listen to the mouse here gets nothing.
            Sending::Mouse(mouse) if mouse.encode(self.session.modes()).is_err() => Ok(()),
            _ => drive::send(&mut self.session, self.masks, what, Author::Tuirec),
        }
    }

    fn hold_before(&mut self, gesture: &Gesture) -> Result<()> {
        let (holds, mut goal) = (self.build.holds(), Goal::default());
        let follows_text = matches!(self.session.sent.last_input, LastInput::Text(_));
        if follows_text && matches!(gesture, Gesture::Key(Key::ENTER)) {
            goal.hold =
                holds.before_enter.max(if self.pace == WalkPace::Careful { ENTER_HOLD } else { goal.hold });
        }
        goal.quiet = holds.on(&self.session.screen()).unwrap_or_default();
        if !(goal.hold + goal.quiet).is_zero() {
            self.reach(&goal)?;
        }
        Ok(())
    }

    fn wait(&mut self, length: Duration) -> Result<()> {
        let end = self.since + length;
        if self.pace == WalkPace::Careful {
            self.session.note_wait(end.saturating_sub(self.session.now()));
        }
        while self.session.now() < end && self.session.exit_status().is_none() {
            let activity = self.session.activity_after_output();
            if self.pace == WalkPace::Fast && !self.session.has_virtual_time() && activity.is_quiet_until(end)
            {
                break;
            }
            self.session.await_change(&activity, end)?;
        }
        self.since = self.session.now();
        Ok(())
    }

    /// Waits until the program is ready for a key. One that is not within `patience` is stuck.
    pub fn settle(&mut self, patience: Duration) -> Result<()> {
        let is_first = self.session.last_input_at().is_none();
        if is_first {
            self.reach(&Goal { needs_paint: true, ..Goal::default() })?;
        }
        let ready = Goal {
            input: Some(Input { needs_reader: self.listens, is_first, ..Input::default() }),
            insists_until: self.listens.then(|| self.since + patience),
            ..Goal::default()
        };
        let is_late = matches!(self.reach(&ready)?, Why::Missed(_));
        self.is_stuck = is_late || (self.listens && self.activity == Activity::AtRest(Listening::No));
        if self.is_stuck {
            return Ok(());
        }
        let is_careful = self.pace == WalkPace::Careful || is_first;
        let may_wake = self.may_wake_within(TICK);
        let awaits_sequence = self.session.sent.last_input == LastInput::Escape && (is_careful || may_wake);
        let is_restless = is_careful && !self.activity.is_quiet_until(self.session.now() + TICK);
        let goal = Goal {
            needs_answer: is_restless || self.may_wake_within(SETTLE),
            quiet: if is_restless { SETTLE } else { Duration::ZERO },
            hold: if awaits_sequence { ESCAPE_HOLD } else { Duration::ZERO },
            ..Goal::default()
        };
        if goal.needs_answer || awaits_sequence {
            self.reach(&goal)?;
        }
        Ok(())
    }

    /// Notes what the last gesture has cost. Gives how long the program slept before its last output, if that is known.
    pub fn measure(&mut self) -> Option<Duration> {
        self.meter.skips_step |= self.activity == Activity::Busy;
        self.meter.note_step(&mut self.session);
        let is_measured = matches!(self.meter.cost.processor_ms.last(), Some(Some(_)));
        let answered_at = self.session.last_output_at().filter(|_| is_measured)?;
        self.session.slept_between((self.since, self.machine_time_before), answered_at)
    }

    /// Whether a timer or a server may make it draw within `time`.
    pub fn may_wake_within(&self, time: Duration) -> bool {
        let end = self.session.now() + time;
        match &self.activity {
            Activity::Waiting(waits) => waits.sockets > 0 || waits.timers.iter().any(|it| it.earliest <= end),
            Activity::Busy | Activity::Unknown => true,
            Activity::AtRest(_) | Activity::Exited => false,
        }
    }

    pub fn shortest_timer(&self) -> Option<Duration> {
        if let Activity::Waiting(waits) = &self.activity { waits.shortest_timer() } else { None }
    }

    fn reach(&mut self, goal: &Goal) -> Result<Why> {
        let arrival = drive::reach_watched(&mut self.session, self.masks, goal, &mut self.passing)?;
        self.activity = arrival.seen.activity;
        Ok(arrival.why)
    }

    /// Ends the program and its cast.
    pub fn finish(&mut self) -> Result<()> {
        self.session.finish(EndReason::End, Vec::new()).map(drop)
    }

    /// The cast of a finished run, which has passed the gate for secrets.
    pub fn into_recording(mut self) -> Result<ScratchPath> {
        seal(&self.cast, self.session.secrets())?;
        Ok(self.cast)
    }
}
