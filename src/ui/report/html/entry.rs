//! An audit entry as a page. The log keeps casts and not screens, so the casts are compared again.

use std::io::Write;
use std::path::PathBuf;

use super::item::{ItemStatus, PageItem};
use super::page::write_items;
use crate::audit::{Cast, Kind, LogReader, LoggedEntry, Recording, ReviewDecision};
use crate::base::Verdict;
use crate::base::error::{Context, Error, Result};
use crate::base::held_folder::HeldFolder;
use crate::base::text::one_line;
use crate::judge::Masks;
use crate::project::Project;
use crate::recording::cast::Outline;
use crate::recording::secrets::Secrets;
use crate::workflows::replay::{AsRecorded, Outcome, RawOutcome};

const NO_CAST: &str = "the log has only the hash of a cast, so screens are missing here";
const NO_DIFFERENCE: &str = "with the masks that tuirec.toml has now, the casts show no difference; the entry below has what was found";

pub struct EntryPage<'a> {
    logged: &'a LoggedEntry,
    text: String,
    /// One for each of the entry's recordings, with what the viewer should know about it.
    outcomes: Vec<(Outcome, Option<String>)>,
    casts: HeldFolder,
}

impl<'a> EntryPage<'a> {
    /// `text` is the entry as `audit show` prints it.
    pub fn new(project: &Project, reader: &LogReader, logged: &'a LoggedEntry, text: String) -> Result<Self> {
        let casts = HeldFolder::temporary_in(&std::env::temp_dir()).cannot("make a temporary folder")?;
        let (mut page, masks) =
            (Self { logged, text, outcomes: Vec::new(), casts }, Masks::of_project(project)?);
        for recording in &logged.entry.recordings {
            let (old, new) =
                (page.extract(reader, recording.cast)?, page.extract(reader, recording.new_cast)?);
            let lacks_cast =
                old.is_some() != recording.cast.is_some() || new.is_some() != recording.new_cast.is_some();
            let mut outcome = match (old, new) {
                (Some(old), Some(new)) => Outcome::of_diff(project, &old, &new, masks.clone()),
                (Some(only), None) => RawOutcome::of_one(only, masks.clone())
                    .publish(project, &Secrets::at_hand(&project.config.secrets)),
                (None, _) => Outcome::default(),
            };
            let note = match &outcome.error {
                _ if lacks_cast => Some(NO_CAST.to_owned()),
                Some(error) => Some(one_line(error.message())),
                None if recording.verdict == Some(Verdict::Differs) && outcome.differences().is_empty() => {
                    Some(NO_DIFFERENCE.to_owned())
                }
                None => None,
            };
            outcome.amend(|raw| raw.take_facts_of(recording));
            page.outcomes.push((outcome, note));
        }
        Ok(page)
    }

    fn extract(&self, reader: &LogReader, cast: Option<Cast>) -> Result<Option<PathBuf>> {
        let Some(Cast { sha256, .. }) = cast else { return Ok(None) };
        let path = self.casts.path().join(format!("{sha256}.cast"));
        let written =
            reader.cast(sha256)?.map(|bytes| std::fs::write(&path, bytes).cannot_on("write", &path));
        Ok(written.transpose()?.map(|()| path))
    }

    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let LoggedEntry { id, entry, .. } = self.logged;
        let items =
            self.outcomes.iter().zip(&entry.recordings).map(|((outcome, note), recording)| PageItem {
                outcome,
                standing: ItemStatus::of(
                    recording.verdict,
                    recording.decision == Some(ReviewDecision::Accepted),
                ),
                is_replay: entry.is(Kind::Replay),
                note: note.as_deref(),
                finding: None,
            });
        let summary = one_line(&format!("{} (entry {id})", entry.subject()));
        write_items(items.collect(), &summary, Some(&self.text), out)
    }
}

impl RawOutcome {
    /// A cast with no other to compare it with. If it cannot be read, the page says so where its steps would be.
    fn of_one(path: PathBuf, masks: Masks) -> Self {
        let outline = Outline::of(&path).unwrap_or_default();
        let masks = masks.with_recording(&outline, None).unwrap_or_default().into();
        let mut outcome = Self { path, masks, recorded: AsRecorded::of(&outline), ..Self::default() };
        outcome.run.probes = outline.probes.into_iter().map(|(_, call)| call).collect();
        outcome
    }

    fn take_facts_of(&mut self, recording: &Recording) {
        self.name.clone_from(&recording.name);
        self.comparison.checked = recording.checked.unwrap_or(self.comparison.checked);
        self.recorded.steps = recording.steps.unwrap_or(self.recorded.steps);
        self.course.retried = recording.retried;
        self.error = recording.error.as_ref().map(Error::invalid);
        (self.run.command, self.run.program) = (recording.command.clone(), recording.program.clone());
    }
}
