//! Stores the steps that held, for replay to evaluate again, and carries out `expect-state` and `expect-request`.

use std::time::Duration;

use serde_json::Value;

use super::failed;
use super::run::Runner;
use super::step::ScriptStep;
use crate::base::error::{Error, Result};
use crate::judge::{Pattern, state_failure};
use crate::recording::cast::{Assertion, Template};
use crate::run::session::Session;

impl ScriptStep {
    /// What a replay is to hold the program to, once this step has succeeded.
    pub fn assertion(&self) -> Option<Assertion> {
        let stored = |text: &dyn ToString| Template::of(text.to_string().as_bytes());
        // The user did not ask for the default time-out, so a replay uses its own.
        let ms = |timeout: &Duration| {
            (*timeout != super::waits::DEFAULT_TIMEOUT).then_some(timeout.as_millis() as u64)
        };
        Some(match self {
            Self::Expect(regex) => Assertion::Expect { regex: stored(regex) },
            Self::ExpectRequest(regex) => Assertion::ExpectRequest { regex: stored(regex) },
            Self::WaitFor(regex, timeout) => {
                Assertion::WaitFor { regex: stored(regex), timeout_ms: ms(timeout) }
            }
            Self::WaitGone(regex, timeout) => {
                Assertion::WaitGone { regex: stored(regex), timeout_ms: ms(timeout) }
            }
            Self::WaitOutput(regex, timeout) => {
                Assertion::WaitOutput { regex: stored(regex), timeout_ms: ms(timeout) }
            }
            Self::WaitExit { status, timeout } => {
                Assertion::WaitExit { status: *status, timeout_ms: ms(timeout) }
            }
            Self::ExpectState { pointer, value } => {
                Assertion::ExpectState { pointer: stored(pointer), json: stored(value) }
            }
            _ => return None,
        })
    }
}

impl Runner<'_, '_> {
    /// It waits, since the screen may not show when the request has been sent.
    pub fn expect_request(&mut self, pattern: &Pattern) -> Result<()> {
        let is_sent =
            |session: &mut Session| session.requests_since_input().iter().any(|sent| pattern.is_in(sent));
        self.await_sight(super::waits::DEFAULT_TIMEOUT, is_sent)?;
        match is_sent(self.session) {
            true => Ok(()),
            false => {
                Err(failed(format!("no request or MCP message since the last input matches `{pattern}`"))
                    .with_hint(
                        "requests are seen with --http, and MCP messages through `tuirec probe --mcp`",
                    ))
            }
        }
    }

    pub fn expect_state(&mut self, pointer: &str, expected: &Value) -> Result<()> {
        self.catch_up()?;
        self.settle()?;
        let state = self.session.whole_state().ok_or_else(|| {
            Error::invalid("`expect-state` needs a state file")
                .with_hint("start the program with --state PATH")
        })?;
        let failure = match state {
            Ok(state) => state_failure(Some(&state), pointer, &self.session.storable_json(expected)),
            Err(lack) => Some(lack.to_string()),
        };
        failure.map_or(Ok(()), |failure| {
            Err(failed(format!("expected {expected} at `{pointer}`, and {failure}")))
        })
    }
}
