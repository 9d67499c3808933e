//! How long a step is waited for. docs/replay.md gives the reasons.

use std::time::Duration;

use crate::compare::{Action, Step};

/// What the first run gives an idle program beyond the recorded wait. Giving up costs only a second run.
const TRIAL_GRACE: Duration = Duration::from_secs(1);

/// What is given beyond the recorded wait once the run is known to differ.
const DIFFERING_GRACE: Duration = Duration::from_millis(25);

/// A second run does not sit out a coffee break.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// What a mismatch would mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It may come from the pace, so another run will look again.
    Trial,
    /// It is a difference, once the whole time-out has passed.
    Confirming,
    /// The verdict is known, so it is one more difference.
    Differing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tempo {
    Fast,
    /// As recorded, to rule out the pace as a cause.
    Slowed,
    /// As recorded, because the user asked: what appears during a pause counts.
    Recorded,
}

/// All but `pause` and `quiet` count from the step before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How long the screen stays as recorded before the step is taken.
    pub pause: Duration,
    /// The recorded wait: until the last output, or until the exit.
    pub reaction: Duration,
    /// From here on, a program that is at rest on another screen has mismatched.
    pub soft: Duration,
    /// As `soft`, and never earlier, for a program that has printed nothing where the recording has output.
    pub soft_if_silent: Duration,
    /// How long a screen stands before it is at rest.
    pub quiet: Duration,
    pub full: Duration,
    pub phase: Phase,
}

impl Limits {
    pub fn of(step: &Step, phase: Phase, tempo: Tempo, timeout: Duration) -> Self {
        let reaction = if step.awaits_exit() { step.gap } else { step.reaction.unwrap_or_default() };
        let pause = step.gap.saturating_sub(reaction);
        let pause = match tempo {
            Tempo::Fast => Duration::ZERO,
            Tempo::Slowed => pause.min(LONGEST_PAUSE),
            Tempo::Recorded => pause,
        };
        let trial_grace = TRIAL_GRACE.min(timeout);
        let (grace, quiet) = match phase {
            Phase::Trial => (trial_grace, trial_grace / 2),
            Phase::Confirming => (timeout, Duration::ZERO),
            Phase::Differing => {
                let grace = (DIFFERING_GRACE + reaction / 4).min(trial_grace);
                (grace, grace)
            }
        };
        let soft = reaction + grace;
        let is_answered = step.reaction.is_some() || matches!(step.action, Action::End(_));
        let soft_if_silent = if is_answered { soft.max(step.gap.min(reaction + trial_grace)) } else { soft };
        Self { pause, reaction, soft, soft_if_silent, quiet, full: reaction + timeout, phase }
    }

    /// Drawing a flood is tuirec's work, and must not use up the program's time. `drawing` is what the
    /// recorded output took; the live output is drawn too, and stored.
    pub fn allowing_for(self, drawing: Duration) -> Self {
        let extra = 4 * drawing;
        Self {
            soft: self.soft + extra,
            soft_if_silent: self.soft_if_silent + extra,
            full: self.full + extra,
            ..self
        }
    }

    /// The same with no early verdict, for where a mismatch ends the run.
    pub fn patient(self) -> Self {
        Self { soft: self.full, soft_if_silent: self.full, ..self }
    }
}
