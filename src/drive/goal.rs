//! What has to hold before the next step is taken. Times are on the program's clock.

use std::time::Duration;

use crate::cast::Awaited;
use crate::values::TtyMode;

/// The default is a program that has read its input, has drawn its frame and is not busy.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    pub sight: Sight,
    /// No obstacle counts: the step was typed ahead, or only looks.
    pub is_heedless: bool,
    /// Added to the bound of each obstacle.
    pub patience: Duration,
    /// No obstacle is ever passed over, and the goal is missed at this time.
    pub insists_until: Option<Duration>,
    /// The step is input, which must not be lost.
    pub input: Option<Input>,
    pub needs_paint: bool,
    /// The program may draw its answer to the last input on a timer.
    pub needs_answer: bool,
    pub needs_rest: bool,
    /// How long the screen must have stood.
    pub quiet: Duration,
    /// How long the program is left alone after it has taken its last input.
    pub hold: Duration,
    pub not_before: Duration,
    pub pause: Option<Pause>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Input {
    /// Whether to wait for a thread that would read it.
    pub needs_reader: bool,
    /// The recorded program got it amid its work, so only the screen is waited for.
    pub came_amid_work: bool,
    pub is_first: bool,
    pub tty: Option<TtyMode>,
}

/// How much the screen matters.
#[derive(Clone, Debug, Default)]
pub enum Sight {
    #[default]
    Any,
    /// A recorded screen that is no checkpoint. It is waited for until the second time while something may
    /// bring it, or until the first where the system does not tell.
    Preferred(Duration, Duration),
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
    /// How much later the deadline may be for a replay that has run ahead.
    pub max_lead: Duration,
    /// A stale screen may be just late until then, even at rest.
    pub answer_due: Duration,
    /// The recording has output here, so a program that works on in silence has hung.
    pub expects_output: bool,
    pub expects_exit: bool,
    /// A match that ends after this time was about to end in the recording too.
    pub may_move_on_at: Option<Duration>,
    /// What the program is known to wait for without drawing, and the deadline if it waits for no more.
    pub idle_waits: Option<(Awaited, Duration)>,
    pub foresight: Option<Foresight>,
}

/// An earlier run has waited here in vain, and this is the closest screen that it saw.
#[derive(Clone, Copy, Debug)]
pub struct Foresight {
    pub distance: usize,
    /// When the recording took the step.
    pub recorded_at: Duration,
    /// When to stop waiting for a screen as close.
    pub latest: Duration,
}

/// The time in which the recorded program was left alone with the awaited screen.
#[derive(Clone, Debug, Default)]
pub struct Pause {
    /// When it began in the recording. It begins later if the screen comes later.
    pub from: Duration,
    pub length: Duration,
    /// So much of it is kept whatever the program does.
    pub least: Duration,
    pub vigil: Vigil,
    /// What the recorded program waited for here.
    pub recorded: Awaited,
    /// When the recording ends. A timer that fires later is of no account.
    pub horizon: Duration,
}

/// When a pause is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vigil {
    /// While the program waits for something that the recorded one did not.
    #[default]
    ForNews,
    /// While any timer is running down, so that the run is what `record` would have stored.
    ForTimers,
    /// Unless the program is at rest: a `wait` step asked for it.
    UnlessAtRest,
}
