//! What has to hold before the next step is taken. Times are on the program's clock.

use std::time::Duration;

use crate::base::TtyMode;

/// The default is a program that has read its input, has drawn its frame and is not busy.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    pub sight: Sight,
    /// No obstacle counts: the step was typed ahead, or only looks.
    pub skips_readiness: bool,
    /// No obstacle is ever passed over, and the goal is missed at this time.
    pub insists_until: Option<Duration>,
    /// The step is input, which must not be lost.
    pub input: Option<Input>,
    /// The recorded program was at work here, as fish is while it makes its completions. So work is no obstacle to
    /// input, and no sign of a hang.
    pub is_amid_work: bool,
    pub needs_paint: bool,
    /// The program may draw its answer to the last input on a timer.
    pub needs_answer: bool,
    pub needs_rest: bool,
    /// How long the screen must have stood.
    pub quiet: Duration,
    /// How long the program is left alone after it has taken its last input.
    pub hold: Duration,
    pub pause: Option<Pause>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Input {
    /// Whether to wait for a thread that would read it.
    pub needs_reader: bool,
    pub is_first: bool,
    pub tty: Option<TtyMode>,
}

/// How much the screen matters.
#[derive(Clone, Debug, Default)]
pub enum Sight {
    #[default]
    Any,
    /// A recorded screen that is no checkpoint. It is waited for until this time, while something may bring it.
    Preferred(Duration),
    /// A regex or the exit, which is waited for until this time. Rest does not end the wait, since
    /// somebody else may type or send a signal.
    Awaited(Duration),
    /// A stored assertion. It fails at the deadline, or from `answer_due` on once nothing can make it hold.
    Asserted { deadline: Duration, answer_due: Duration },
    /// A checkpoint.
    Required(Required),
}

#[derive(Clone, Debug, Default)]
pub struct Required {
    pub deadline: Duration,
    /// The recording has output here, so a program that works on in silence has hung.
    pub expects_output: bool,
    pub expects_exit: bool,
    /// The recorded program was ready for a key, and no later one will show whether this one is.
    pub expects_reader: bool,
    /// A match that ends within so long before the step is due was about to end in the recording too.
    pub may_move_on: Option<Duration>,
    pub earlier: Option<EarlierMismatch>,
}

/// An earlier run has waited the whole time-out here. This one takes the step when the recording did, if its screen
/// is no further off: waiting longer would let a toast vanish that an accepted run should have.
#[derive(Clone, Copy, Debug)]
pub struct EarlierMismatch {
    pub distance: usize,
    /// A screen before this time does not count.
    pub from: Duration,
}

/// The time until a step is due, if the program is exactly as fast as the recorded one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pause {
    pub end: Duration,
    /// When the step's screen first showed.
    pub first_shown: Duration,
    /// A screen that shows before this time is so early that its pause ends sooner.
    pub early_before: Duration,
    /// When the last output before the step came.
    pub last_drawn: Duration,
    /// The pause is skipped if nothing can happen before this time, at which the recording ends.
    pub horizon: Option<Duration>,
}
