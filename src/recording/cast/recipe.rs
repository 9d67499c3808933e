//! The header's `tuirec` key: what it takes to run the program again, and to judge it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Cost, Template};
use crate::base::{ClockTime, Extra, Glob, Handler, Mask, Sha256};

/// Milliseconds, by step.
pub type LongestWaits = BTreeMap<usize, u64>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// Empty where another tool made the recording, and tuirec only added masks or holds.
    pub argv: Vec<Template>,
    /// The command that it was recorded with, if an accepted run has replaced that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub first_argv: Vec<Template>,
    /// In a variant's baseline: of the size and the input that it was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_sha256: Option<Sha256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program_sha256: Option<Sha256>,
    /// The files outside the fixture that the command's arguments name, such as an interpreter's script.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub named_files: BTreeMap<String, Sha256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixture_sha256: Option<Sha256>,
    /// It passed the check that ends `record`, so what has no mask was steady in the recorded build.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_checked: bool,
    /// As a replay of the recorded build measured it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    /// Where the recorded build has also slept longer than in the recording before it had a screen.
    #[serde(skip_serializing_if = "LongestWaits::is_empty")]
    pub longest_waits_ms: LongestWaits,
    /// Where the program ran: from the project root, or inside the fixture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The copy of the fixture that a named session's earlier run left, which is set up already.
    #[serde(skip)]
    pub continues_in: Option<PathBuf>,
    /// From the project root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixture: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<Template>,
    /// Compared besides those of the fixture.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Glob>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore_files: Vec<Glob>,
    /// The program's state file, from its folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<PathBuf>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub assert_only: bool,
    /// From `--env` and `--secret`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Template>,
    /// The terminal and locale variables that were set. The others of their kind were unset.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub terminal_env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compare: Vec<Extra>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Handler>,
    /// The programs that get a stand-in on `PATH`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<String>,
    /// The program's HTTP and HTTPS go through tuirec.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub http: bool,
    /// The variables of `env` that hold a base URL, for which the program gets tuirec's address.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub http_base: Vec<String>,
    /// The presets whose files each run's HOME gets. Older recordings may have a preset and bring their own files.
    #[serde(
        skip_serializing_if = "Vec::is_empty",
        alias = "sets_up_claude_code",
        deserialize_with = "names_or_flag"
    )]
    pub set_up_by: Vec<String>,
    /// A secret can be read from this recording, or from the one that it is a replay of.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shows_secret: bool,
    /// What the program's wall clock reads at its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<ClockTime>,
    /// How long after the header's `timestamp`, which is in whole seconds, the program started.
    #[serde(skip_serializing_if = "super::json::is_default")]
    pub start_ms: u16,
    /// After the last step, the program was watched for a failure before it was ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub watches_end: bool,
    /// The settings in its fixture's HOME were watched.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub compares_home: bool,
    /// With no fixture: the project's files were watched.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub watches_project: bool,
    /// With no fixture: names what HOME held at the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home_sha256: Option<Sha256>,
    /// What a named session keeps about itself, until it is closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<serde_json::Value>,
}

/// Format 2 had a flag, for the only preset that had files.
fn names_or_flag<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match serde_json::Value::deserialize(from)? {
        serde_json::Value::Bool(is_set) => Ok(Vec::from_iter(is_set.then(|| "claude-code".to_owned()))),
        names => Vec::deserialize(names).map_err(serde::de::Error::custom),
    }
}

/// Replay waits at least this long before a step, from when the program has dealt with the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub step: usize,
    pub ms: u64,
}

impl Recipe {
    pub fn records_http(&self) -> bool {
        self.http || !self.http_base.is_empty()
    }

    /// Keeps the longer wait at each step. Gives whether any has grown.
    pub fn add_longest_waits(&mut self, waits: LongestWaits) -> bool {
        let longer = waits.into_iter().filter(|(step, ms)| self.longest_waits_ms.get(step) < Some(ms));
        let mut longer = LongestWaits::from_iter(longer);
        let has_grown = !longer.is_empty();
        self.longest_waits_ms.append(&mut longer);
        has_grown
    }

    /// Every text that may hold a gap.
    pub fn templates_mut(&mut self) -> impl Iterator<Item = &mut Template> {
        self.argv.iter_mut().chain(&mut self.first_argv).chain(&mut self.setup).chain(self.env.values_mut())
    }

    /// The variables that must be set before the program can start.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.argv.iter().chain(&self.setup).chain(self.env.values()).flat_map(Template::secrets)
    }

    /// The command for people to read, with no secret and no path of the project in it.
    pub fn command(&self) -> Vec<String> {
        self.argv.iter().map(Template::to_string).collect()
    }
}
