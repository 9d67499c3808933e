//! What a recording holds besides screens: the files that changed, the program's state, and assertions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Asserted, Assertion, Event};
use crate::base::Sha256;
use crate::recording::http::TypedLines;

/// By path, from the program's folder.
pub type FileChanges = BTreeMap<String, FileChange>;

/// `None` stands for no file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<File>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<File>,
    /// The step before which it was last written. It serves pacing, and is not compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// The permissions in octal, such as `644`.
    pub mode: String,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Content {
    Text {
        text: String,
    },
    /// Not text, or too large to keep.
    Data {
        size: u64,
        sha256: Sha256,
    },
    /// A file that could not be read, or had no need to be.
    Unread {
        size: u64,
    },
    Link {
        target: String,
    },
    Folder,
    /// A pipe, a socket or a device.
    Special,
}

impl Content {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text { text } = self { Some(text) } else { None }
    }

    pub fn digest_of(bytes: &[u8]) -> Self {
        Self::Data { size: bytes.len() as u64, sha256: Sha256::of(bytes) }
    }

    /// With a text's hash in its place.
    pub fn hashed(&self) -> Self {
        self.text().map_or_else(|| self.clone(), |text| Self::digest_of(text.as_bytes()))
    }
}

/// The JSON of a state file. `None` while there is no file, or no whole JSON in it.
pub type State = Option<Arc<Value>>;

/// All of it, for one recording.
#[derive(Debug, Default)]
pub struct Observed {
    /// `None` if files were not watched, as in a recording of format 1.
    pub files: Option<FileChanges>,
    pub typed: TypedLines,
    /// By the step from which on it holds.
    states: BTreeMap<usize, State>,
    /// By the step that they came before.
    assertions: BTreeMap<usize, Vec<Asserted>>,
    /// The numbers of the steps that are side commands.
    side_commands: BTreeSet<usize>,
}

impl Observed {
    /// Takes in an event that is `step`, or comes before it.
    pub fn take(&mut self, step: usize, event: Event) {
        match event {
            Event::Shell(_) => _ = self.side_commands.insert(step),
            Event::Files(files) => self.files.get_or_insert_default().extend(files),
            Event::State(state) => drop(self.states.insert(step, state)),
            Event::Assertion(asserted) => self.assertions.entry(step).or_default().push(asserted),
            _ => {}
        }
    }

    /// Not counting the results of side commands.
    pub fn assertion_count(&self) -> usize {
        self.assertions.values().flatten().filter(|one| !one.assertion.is_result()).count()
    }

    pub fn state_at(&self, step: usize) -> Option<&Value> {
        self.states.range(..=step).next_back()?.1.as_deref()
    }

    pub fn has_assertions(&self) -> bool {
        self.side_commands.iter().chain(self.assertions.keys()).any(|step| self.asserts_at(*step))
    }

    pub fn awaits_output(&self) -> bool {
        self.assertions.values().flatten().any(|one| matches!(one.assertion, Assertion::WaitOutput { .. }))
    }

    /// Whether something is asserted before this step, or by it.
    pub fn asserts_at(&self, step: usize) -> bool {
        let has_failed = matches!(self.result_of(step), Some(Assertion::ShellFailed { .. }));
        self.assertions_before(step).iter().any(|one| !one.assertion.is_result())
            || (self.side_commands.contains(&step) && !has_failed)
    }

    pub fn assertions_before(&self, step: usize) -> &[Asserted] {
        self.assertions.get(&step).map_or(&[], Vec::as_slice)
    }

    /// How the side command of `step` came out, unless it was a `shell` that succeeded.
    pub fn result_of(&self, step: usize) -> Option<&Assertion> {
        let first = &self.assertions_before(step + 1).first()?.assertion;
        first.is_result().then_some(first)
    }
}
