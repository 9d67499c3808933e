//! What a replay notes in the cast of its run, so that the cast holds all that the verdict needs.
//! An accepted run loses these: they are about the recording that it replaces.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Cost;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Remark {
    /// The wait for the next step's screen ended here, so this screen is the one to compare.
    Checked {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hang: Option<Hang>,
        /// The last stray screen stood for a while, where the recording stood still.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        came_and_went: bool,
        /// How long the program slept before it had drawn the screen. Only a virtual clock tells.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        waited_ms: Option<u64>,
        /// It had its screen, and did not stop working.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        stays_busy: bool,
        /// Text that the recording lacks showed before the screen came.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        has_passing_text: bool,
    },
    /// The expected screen was shown, and then this one replaced it.
    StrayScreen,
    /// The run ends before the next step.
    Stopped { reason: StopReason },
    /// The next step was taken though most of the recorded screen was gone.
    TypedBlind,
    /// Of the whole run.
    Cost {
        measured: Cost,
        /// That of the recorded build, if it ran here too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        beside: Option<Cost>,
    },
    /// The program went past the proxy.
    Refused { server: String },
    /// The run could not start with these files as the recording did.
    BeganOtherwise { paths: Vec<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hang {
    /// With the time-out.
    AfterMs(u64),
    /// At rest, where no time-out would help.
    Stuck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    LostStep,
    Hung,
    Exited,
    WrongPrompt,
    Assertion,
    Unguarded,
}

impl Remark {
    /// Whether it is about the whole run, and not about the screen at its place.
    pub fn is_about_run(&self) -> bool {
        !matches!(self, Self::Checked { .. } | Self::StrayScreen)
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LostStep => "most of the recorded screen is gone, and the next key would be typed blind",
            Self::Assertion => "an assertion failed, and the next key would be typed blind",
            Self::Unguarded => "the next key would meet another screen, and could change real files",
            Self::Hung => "the program hung",
            Self::Exited => "the program had exited",
            Self::WrongPrompt => "a secret is sent only to the prompt that it was typed at",
        })
    }
}
