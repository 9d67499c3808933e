//! One step of a recording: what was done, and the screen that was there before.

use std::time::Duration;

use super::WaitEnd;
use crate::base::text::one_line;
use crate::base::{ClockTime, Size, TtyMode};
use crate::recording::cast::{Awaited, Ending, Found, Part, SentSignal, Template, Unsettled};
use crate::terminal::input::describe;
use crate::terminal::screen::{Modes, Screen};

pub(super) const THE_END: &str = "the end";

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Input(Template),
    Resize(Size),
    Signal(SentSignal),
    Marker(String),
    Shell(Template),
    End(Ending),
}

#[derive(Clone, Debug)]
pub struct Step {
    /// From 1.
    pub number: usize,
    pub action: Action,
    /// In a replay's run, the one that the wait for it ended with.
    pub screen: Screen,
    pub wait_end: WaitEnd,
    /// The terminal's modes when the action was taken.
    pub modes: Modes,
    /// Why `screen` is no checkpoint, if it is none.
    pub unsettled: Option<Unsettled>,
    pub time: Duration,
    /// Since the step before.
    pub gap: Duration,
    /// How long after the step before the last output came, if any came.
    pub reaction: Option<Duration>,
    /// How long after the step before `screen` first showed, at the least.
    pub first_shown: Duration,
    /// Since then, `screen` has gone and come back.
    pub has_come_back: bool,
    /// How much of the gap came from `wait` steps.
    pub wait: Duration,
    /// What the program waited for meanwhile, if the recorder could tell.
    pub awaited: Option<Awaited>,
    pub tty: Option<TtyMode>,
    /// What the program's wall clock read at this step.
    pub clock: Option<ClockTime>,
    /// The probe calls so far.
    pub probe_calls: usize,
    /// The last things done before this step, in words.
    pub keys: String,
    pub is_foreign: bool,
}

impl Step {
    /// For the screen of a running program, at a step that no recording has.
    pub fn unrecorded(number: usize, screen: Screen) -> Self {
        Self {
            number,
            action: Action::End(Ending::Unknown),
            wait_end: WaitEnd::default(),
            modes: screen.modes,
            screen,
            unsettled: None,
            time: Duration::ZERO,
            gap: Duration::ZERO,
            reaction: None,
            first_shown: Duration::ZERO,
            has_come_back: false,
            wait: Duration::ZERO,
            awaited: None,
            tty: None,
            clock: None,
            probe_calls: 0,
            keys: String::new(),
            is_foreign: false,
        }
    }

    pub fn is_checkpoint(&self) -> bool {
        self.unsettled.is_none()
    }

    pub fn is_end(&self) -> bool {
        matches!(self.action, Action::End(_))
    }

    /// Whether this is the end of a program that exited by itself.
    pub fn awaits_exit(&self) -> bool {
        matches!(self.action, Action::End(Ending::Exited(_)))
    }

    /// Whether this is the end of a program that was ended while it waited for a key.
    pub fn ends_ready_for_keys(&self) -> bool {
        matches!(self.action, Action::End(Ending::Ended(_)))
            && self.awaited.is_some_and(|awaited| awaited.reads)
    }

    /// How long the program took after the step before: until its last output, or until its exit.
    pub fn recorded_wait(&self) -> Duration {
        if self.awaits_exit() { self.gap } else { self.reaction.unwrap_or_default() }
    }

    pub fn found(&self) -> Option<Found> {
        self.awaited.map(|awaited| awaited.found)
    }

    pub fn name(&self) -> Option<String> {
        match &self.action {
            Action::Marker(name) => Some(format!("marker {name:?}")),
            Action::End(_) => Some(THE_END.to_owned()),
            _ => None,
        }
    }
}

impl Action {
    /// Some actions in words. Keys that follow each other read as one text.
    pub fn describe<'a>(actions: impl IntoIterator<Item = &'a Self>) -> String {
        let (mut words, mut typed) = (Vec::new(), Vec::new());
        let mut flush_before = |typed: &mut Vec<u8>, word: Option<String>| {
            let keys = describe(&std::mem::take(typed));
            words.extend([keys].into_iter().chain(word).filter(|word| !word.is_empty()));
        };
        for action in actions {
            let word = match action {
                Self::Input(input) => {
                    for part in input.parts() {
                        match part {
                            Part::Text(text) => typed.extend_from_slice(text.as_bytes()),
                            Part::Bytes { hex } => typed.extend_from_slice(hex),
                            Part::Secret { secret, .. } => {
                                flush_before(&mut typed, Some(format!("${{{secret}}}")))
                            }
                            Part::Root { .. } => typed.push(b'.'),
                        }
                    }
                    // Otherwise it would read as Alt with the next key.
                    if !typed.ends_with(b"\x1b") {
                        continue;
                    }
                    None
                }
                Self::Resize(size) => Some(format!("(resize {size})")),
                Self::Signal(sent) => Some(format!("(signal {})", sent.name)),
                Self::Shell(command) => Some(format!("(shell {command})")),
                Self::Marker(_) | Self::End(_) => continue,
            };
            flush_before(&mut typed, word);
        }
        flush_before(&mut typed, None);
        one_line(&words.join(" "))
    }
}
