//! The steps that held when a recording was made, and must hold at each replay.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Template;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum Assertion {
    Expect {
        regex: Template,
    },
    ExpectRequest {
        regex: Template,
    },
    WaitFor {
        regex: Template,
        timeout_ms: Option<u64>,
    },
    WaitGone {
        regex: Template,
        timeout_ms: Option<u64>,
    },
    WaitOutput {
        regex: Template,
        timeout_ms: Option<u64>,
    },
    WaitExit {
        status: Option<u8>,
        timeout_ms: Option<u64>,
    },
    ExpectState {
        pointer: Template,
        json: Template,
    },
    /// The side command just before was a `check`, and gave this.
    Check {
        status: i32,
        output: String,
    },
    /// The side command just before failed, and the session went on. So it asserts nothing.
    ShellFailed {
        reason: String,
    },
}

/// An assertion, as one run found it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asserted {
    #[serde(flatten)]
    pub assertion: Assertion,
    /// Only the cast of a replay has one: what was found instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl From<Assertion> for Asserted {
    fn from(assertion: Assertion) -> Self {
        Self { assertion, failure: None }
    }
}

impl Assertion {
    /// Whether it tells how the side command before it came out.
    pub fn is_result(&self) -> bool {
        matches!(self, Self::Check { .. } | Self::ShellFailed { .. })
    }

    pub fn is_wait(&self) -> bool {
        matches!(
            self,
            Self::WaitFor { .. } | Self::WaitGone { .. } | Self::WaitOutput { .. } | Self::WaitExit { .. }
        )
    }

    /// `None` unless the step was given one.
    pub fn timeout(&self) -> Option<Duration> {
        match self {
            Self::WaitFor { timeout_ms, .. }
            | Self::WaitGone { timeout_ms, .. }
            | Self::WaitOutput { timeout_ms, .. }
            | Self::WaitExit { timeout_ms, .. } => timeout_ms.map(Duration::from_millis),
            _ => None,
        }
    }

    /// Every text that may hold a gap.
    pub fn templates_mut(&mut self) -> Vec<&mut Template> {
        match self {
            Self::Expect { regex }
            | Self::ExpectRequest { regex }
            | Self::WaitFor { regex, .. }
            | Self::WaitGone { regex, .. }
            | Self::WaitOutput { regex, .. } => vec![regex],
            Self::ExpectState { pointer, json } => vec![pointer, json],
            Self::WaitExit { .. } | Self::Check { .. } | Self::ShellFailed { .. } => Vec::new(),
        }
    }
}

/// The step, with no quotes and no time-out. Listings add those, and are parsed again.
impl fmt::Display for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expect { regex } => write!(f, "expect {regex}"),
            Self::ExpectRequest { regex } => write!(f, "expect-request {regex}"),
            Self::WaitFor { regex, .. } => write!(f, "wait-for {regex}"),
            Self::WaitGone { regex, .. } => write!(f, "wait-gone {regex}"),
            Self::WaitOutput { regex, .. } => write!(f, "wait-output {regex}"),
            Self::WaitExit { status: Some(status), .. } => write!(f, "wait-exit {status}"),
            Self::WaitExit { status: None, .. } => f.write_str("wait-exit"),
            Self::ExpectState { pointer, json } => write!(f, "expect-state {pointer} {json}"),
            Self::Check { .. } => f.write_str("check"),
            Self::ShellFailed { .. } => f.write_str("shell"),
        }
    }
}
