//! The reasons not to make a run the new baseline, and which option overrides each.

use serde::{Deserialize, Serialize};

use super::{Comparison, Difference, DifferenceKind};
use crate::base::error::{Error, ErrorKind, Result};
use crate::recording::cast::StopReason;

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    FailedAssertion,
    WrongPrompt,
    /// Every later replay would be refused the same connection.
    PastProxy,
    Crash,
    Hang,
    /// Keys were due at a screen that they were not meant for.
    LostWay,
    /// The run lacks the later steps, since the program was gone.
    EarlyExit,
    /// The run lacks the later steps, since tuirec did not take them.
    CutShort,
}

/// How much the user is ready to accept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consent {
    #[default]
    Plain,
    /// `--keep-going --update`, which means "wherever the input leads".
    KeepGoing,
    Force,
}

impl Concern {
    /// Of a run against a recording of so many `steps`.
    pub fn all_in(comparison: &Comparison, steps: usize) -> Vec<Self> {
        let (differences, stop) = (&comparison.differences, comparison.stop_reason());
        let never_exits = |one: &Difference| one.kind == DifferenceKind::Exit && one.exit.is_none();
        let is_short = comparison.stopped.is_some_and(|stop| stop.step < steps);
        let all = [
            (Self::FailedAssertion, comparison.has(DifferenceKind::Assertion)),
            (Self::WrongPrompt, stop == Some(StopReason::WrongPrompt)),
            (Self::PastProxy, comparison.went_past_proxy),
            (Self::Crash, differences.iter().any(Difference::is_crash)),
            (Self::Hang, comparison.has(DifferenceKind::Timeout) || differences.iter().any(never_exits)),
            (
                Self::LostWay,
                comparison.typed_blind || matches!(stop, Some(StopReason::LostStep | StopReason::Unguarded)),
            ),
            (Self::EarlyExit, is_short && stop == Some(StopReason::Exited)),
            (Self::CutShort, is_short && stop != Some(StopReason::Exited)),
        ];
        all.into_iter().filter_map(|(concern, holds)| holds.then_some(concern)).collect()
    }

    /// `None` if nothing overrides it.
    fn needs(self) -> Option<Consent> {
        match self {
            Self::FailedAssertion
            | Self::WrongPrompt
            | Self::PastProxy
            | Self::EarlyExit
            | Self::CutShort => None,
            Self::Crash | Self::Hang => Some(Consent::Force),
            Self::LostWay => Some(Consent::KeepGoing),
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::FailedAssertion => "an assertion failed",
            Self::WrongPrompt => "a secret was due at another prompt",
            Self::PastProxy => "the program went past the proxy",
            Self::Crash => "the program crashed",
            Self::Hang => "the program hung",
            Self::LostWay => "the run lost its way",
            Self::EarlyExit => "it ended before its input did",
            Self::CutShort => "the later inputs are missing",
        }
    }

    /// `the program hung, and the later inputs are missing`
    pub fn in_words(concerns: &[Self]) -> String {
        concerns.iter().map(|concern| concern.words()).collect::<Vec<_>>().join(", and ")
    }
}

impl Consent {
    pub fn of(force: bool, keep_going: bool) -> Self {
        match (force, keep_going) {
            (true, _) => Self::Force,
            (false, true) => Self::KeepGoing,
            (false, false) => Self::Plain,
        }
    }

    /// The refusal is of kind [`ErrorKind::StepFailed`], and its hint says what to do instead.
    pub fn covers(self, concerns: &[Concern]) -> Result<()> {
        let needs_force = concerns.iter().any(|concern| concern.needs() == Some(Self::Force));
        let hint = match concerns.iter().find(|concern| concern.needs().is_none()) {
            Some(Concern::EarlyExit) => {
                "no acceptance drops a step: if that is intended, cut them with `tuirec edit`"
            }
            Some(Concern::CutShort) if needs_force => {
                "no acceptance drops a step: if that is intended, run the same replay with --update --force"
            }
            Some(Concern::CutShort) => {
                "no acceptance drops a step: if that is intended, run the same replay with --update --keep-going"
            }
            Some(_) => "such a run is never accepted: mend the program, or record it again",
            None if concerns.iter().any(|concern| concern.needs() > Some(self)) => {
                "if that is intended, accept it with --force"
            }
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::StepFailed, Concern::in_words(concerns)).with_hint(hint))
    }
}
