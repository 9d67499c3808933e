//! Judges stored assertions. Masks hide nothing from them, except in the output of a `check`.

use serde_json::Value;

use super::detail::{replaced_lines, text_diff};
use super::json::{brief, json_changes};
use super::{Action, DetailLine, Difference, DifferenceKind, Masks, Pattern, Sign, Step};
use crate::base::error::{Error, Result};
use crate::base::{ExitStatus, Subject};
use crate::recording::cast::{Assertion, Template};
use crate::terminal::screen::Screen;

pub const NO_STATE: &str = "the state file was not written, or is not whole JSON";

/// An assertion with its gaps filled.
pub enum Condition {
    Shows(Pattern),
    Lacks(Pattern),
    Draws(Pattern),
    Requests(Pattern),
    Exited(Option<u8>),
    State { pointer: String, value: Value },
}

/// What a condition is judged by.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub screen: &'a Screen,
    /// What is new since the last input, where that is known.
    pub drawn: Option<&'a str>,
    /// The requests and MCP messages since the last input, where they are known.
    pub requests: Option<&'a [String]>,
    pub exit: Option<&'a ExitStatus>,
    pub state: Option<&'a Value>,
}

impl Condition {
    /// `None` for the result of a side command.
    pub fn of(assertion: &Assertion, fill: impl Fn(&Template) -> Result<String>) -> Result<Option<Self>> {
        Ok(Some(match assertion {
            Assertion::Expect { regex } | Assertion::WaitFor { regex, .. } => {
                Self::Shows(Pattern::new(&fill(regex)?)?)
            }
            Assertion::WaitOutput { regex, .. } => Self::Draws(Pattern::new(&fill(regex)?)?),
            Assertion::ExpectRequest { regex } => Self::Requests(Pattern::new(&fill(regex)?)?),
            Assertion::WaitGone { regex, .. } => Self::Lacks(Pattern::new(&fill(regex)?)?),
            Assertion::WaitExit { status, .. } => Self::Exited(*status),
            Assertion::ExpectState { pointer, json } => {
                let value = serde_json::from_str(&fill(json)?).map_err(|cause| {
                    Error::invalid(format!("`{assertion}` has no valid JSON: {cause}")).caused_by(cause)
                })?;
                Self::State { pointer: fill(pointer)?, value }
            }
            Assertion::Check { .. } | Assertion::ShellFailed { .. } => return Ok(None),
        }))
    }

    /// Whether only new output can change whether it holds.
    pub fn is_about_screen(&self) -> bool {
        matches!(self, Self::Shows(_) | Self::Lacks(_) | Self::Draws(_))
    }

    /// What is there instead, if it does not hold.
    pub fn failure(&self, evidence: Evidence) -> Option<String> {
        match self {
            Self::Shows(pattern) => {
                (!pattern.is_on(evidence.screen)).then(|| "the screen does not match".to_owned())
            }
            Self::Lacks(pattern) => {
                pattern.is_on(evidence.screen).then(|| "the screen still matches".to_owned())
            }
            Self::Draws(pattern) => {
                let is_drawn =
                    evidence.drawn.map_or_else(|| pattern.is_on(evidence.screen), |text| pattern.is_in(text));
                (!is_drawn).then(|| "no new output matches".to_owned())
            }
            Self::Requests(pattern) => (!evidence.requests?.iter().any(|sent| pattern.is_in(sent)))
                .then(|| "no request or MCP message since the last input matches".to_owned()),
            Self::Exited(expected) => match evidence.exit {
                None => Some("the program still runs".to_owned()),
                Some(status) if expected.is_none_or(|code| status.code() == i32::from(code)) => None,
                Some(status) => Some(format!("the program ended with {status}")),
            },
            Self::State { pointer, value } => state_failure(evidence.state, pointer, value),
        }
    }
}

pub fn state_failure(state: Option<&Value>, pointer: &str, expected: &Value) -> Option<String> {
    let Some(state) = state else { return Some(NO_STATE.to_owned()) };
    match state.pointer(pointer) {
        None => Some("the state has no such value".to_owned()),
        Some(found) if json_changes(expected, found, &Masks::default()).is_empty() => None,
        found => Some(format!("it is {}", brief(found))),
    }
}

/// `step` is the one that the assertion came before.
pub fn failed_assertion(step: &Step, assertion: &Assertion, failure: &str) -> Difference {
    failed(step, assertion.to_string(), failure)
}

fn failed(step: &Step, subject: String, failure: &str) -> Difference {
    Difference::new(DifferenceKind::Assertion, step, format!("`{subject}` fails: {failure}")).about(subject)
}

/// Judges the side command of `step` by its results in two runs, where `None` is a `shell` that succeeded.
pub fn side_command_difference(
    step: &Step,
    recorded: Option<&Assertion>,
    now: Option<&Assertion>,
    masks: &Masks,
) -> Option<Difference> {
    let Action::Shell(command) = &step.action else { return None };
    let subject = format!("{} {command}", if recorded.is_some() { "check" } else { "shell" });
    match (recorded, now) {
        (Some(Assertion::ShellFailed { .. }), _) => None,
        (_, Some(Assertion::ShellFailed { reason })) => {
            let (how, output) = reason.split_once('\n').unwrap_or((reason, ""));
            let lines = output.lines().map(|line| DetailLine::new(Sign::Context, line));
            Some(failed(step, subject, how.trim_start_matches("failed with ")).with_lines(lines))
        }
        (
            Some(Assertion::Check { status: was, output: old }),
            Some(Assertion::Check { status: is, output: new }),
        ) => {
            let masks = &masks.about(Subject::Checks);
            let lines = text_diff(old, new, masks);
            let failure = match was == is {
                true if lines.is_empty() => return None,
                true => "its output differs".to_owned(),
                false => format!("exit status {was} -> {is}"),
            };
            Some(
                failed(step, subject, &failure)
                    .with_lines(lines)
                    .with_texts(&Subject::Checks, replaced_lines(old, new, masks)),
            )
        }
        _ => None,
    }
}
