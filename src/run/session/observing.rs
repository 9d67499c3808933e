//! What a session sees and stores besides the screen: the program's state and files, and assertions.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::Session;
use super::console::Console;
use crate::base::error::Result;
use crate::judge::{Totals, map_texts};
use crate::os::Activity;
use crate::recording::cast::{
    Asserted, Ending, Event, File, FileChanges, Remark, State, StopReason, Template,
};
use crate::run::state::NoState;

/// How long a half-written state file holds up a step, and how long it holds up a person's key.
const WRITING_TIME: Duration = Duration::from_secs(2);
const WRITING_TIME_AT_KEYBOARD: Duration = Duration::from_millis(20);

/// No event tells of a change in a file, so it is looked at this often.
const FILE_POLL: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Notes {
    /// The last one in the cast.
    state: State,
    /// A wait for whole JSON was in vain, and there has been none since.
    state_is_broken: bool,
    pub(super) step_times: Vec<SystemTime>,
    /// Known once the session has finished, if files were watched. Until then, a replay has its recording's here.
    pub files: Option<FileChanges>,
    /// Those that are about the whole run.
    remarks: Vec<Remark>,
}

impl Session {
    /// Without secrets, and with `.` for the project's root, which is elsewhere in each clone.
    pub fn storable(&self, bytes: &[u8]) -> Vec<u8> {
        let redacted = match String::from_utf8(self.sink.secrets.redact_bytes(bytes)) {
            Ok(text) => self.launch.with_real_paths(text).into_bytes(),
            Err(other) => other.into_bytes(),
        };
        match memchr::memmem::find(&redacted, self.launch.root.as_os_str().as_bytes()) {
            Some(_) if str::from_utf8(&redacted).is_ok() && self.launch.root.is_absolute() => {
                Template::of(&redacted).relative_to(&self.launch.root).to_string().into_bytes()
            }
            _ => redacted,
        }
    }

    pub fn storable_json(&self, json: &Value) -> Value {
        map_texts(json, &|text| String::from_utf8_lossy(&self.storable(text.as_bytes())).into_owned())
    }

    /// The program's state as it is now. `None` without `--state`.
    pub fn state(&self) -> Option<Result<Value, NoState>> {
        Some(self.launch.state.as_ref()?.read().map(|state| self.storable_json(&state)))
    }

    /// As [`Session::state`], but a half-written file is waited for.
    pub fn whole_state(&mut self) -> Option<Result<Value, NoState>> {
        let is_at_keyboard = self.callers.console.as_ref().is_some_and(Console::has_keyboard);
        let deadline = self.now() + if is_at_keyboard { WRITING_TIME_AT_KEYBOARD } else { WRITING_TIME };
        loop {
            let state = self.state()?;
            let is_partial = matches!(state, Err(NoState::NotJson(_)));
            if !is_partial
                || self.notes.state_is_broken
                || self.exit_status().is_some()
                || self.now() >= deadline
            {
                self.notes.state_is_broken = is_partial;
                return Some(state);
            }
            // Not `pump`, which could take the next key before this one.
            let (activity, until) = (self.activity_after_output(), self.now() + FILE_POLL);
            std::thread::sleep(self.program.pass_time(&activity, until));
        }
    }

    /// Comes before each step, and before the end.
    pub(super) fn observe(&mut self) {
        // The work may have ended since the last look. Once a key is sent, the program is busy with that.
        if self.sampler.seems_busy && self.activity() != Activity::Busy {
            self.take_output();
        }
        // Amid a password, the state may hold the first keys of it.
        if self.keeps_cast() && !self.sink.is_amid_hidden_keys() {
            let state = self.whole_state().and_then(|state| state.ok()).map(Arc::new);
            if state != self.notes.state {
                self.notes.state = state.clone();
                self.sink.record(self.now(), Event::State(state));
            }
        }
        if self.launch.files.is_some() {
            self.notes.step_times.push(SystemTime::now());
        }
    }

    /// After `quit`, only the results of side commands are stored. Any other step would see a program that
    /// tuirec has ended, which in a replay still runs at that point.
    pub fn store_assertion(&mut self, mut asserted: Asserted) {
        if !self.keeps_cast() || self.stopped.is_some() && !asserted.assertion.is_result() {
            return;
        }
        for template in asserted.assertion.templates_mut() {
            *template = self.sink.secrets.refer(template).relative_to(&self.launch.root);
        }
        // A handler's waits are about a screen that a replay may never see.
        if !self.handlers.is_running {
            self.sink.record(self.now(), Event::Assertion(asserted));
        }
    }

    pub fn remark(&mut self, remark: Remark) {
        self.notes.remarks.extend(remark.is_about_run().then(|| remark.clone()));
        if remark == (Remark::Stopped { reason: StopReason::WrongPrompt }) {
            self.sink.record_tty(self.now(), self.tty_mode());
        }
        self.sink.record(self.now(), Event::Remark(remark));
    }

    /// Its ending is known once the program has been stopped, and its files once the session has finished.
    pub fn totals(&self) -> Totals<'_> {
        Totals {
            ending: self.stopped.as_ref().map_or(&Ending::Unknown, |stopped| &stopped.ending),
            left_behind: self.left_behind(),
            tty: self.sink.tty,
            probes: &self.gathered.probes,
            exchanges: self.exchanges().map_or(&[], |exchanges| exchanges),
            typed: None,
            files: self.notes.files.as_ref(),
            cost: None,
            remarks: &self.notes.remarks,
        }
    }

    /// With its gaps filled.
    pub fn filled(&self, template: &Template) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.fill(template)?).into_owned())
    }

    /// A watched file as it is now, and whether it has changed since the last step.
    pub fn file(&self, path: &str) -> Option<(File, bool)> {
        let (file, changed_at) = self.launch.files.as_ref()?.look_at(path, &|bytes| self.storable(bytes))?;
        Some((file, self.notes.step_times.last().is_none_or(|step| changed_at > *step)))
    }

    /// Stores what the program did to its files, once it has ended.
    pub(super) fn store_files(&mut self, at: Duration) {
        let Some(watch) = self.launch.files.as_ref().filter(|_| self.keeps_cast()) else { return };
        // The last time is that of the end. A file that the program wrote as it was ended counts for the end too.
        let step_times = self.notes.step_times.split_last().map_or(&[][..], |(_, steps)| steps);
        let mut changes = watch.changes(&self.gathered.own_files, step_times, &|bytes| self.storable(bytes));
        crate::recording::secrets::hash_ignored_files(
            &mut changes,
            watch.place_in_project(),
            self.notes.files.as_ref(),
        );
        // A replay types as soon as an awaited file is there, too soon for the file's time to tell whether it
        // came before that key or after. So the file keeps the step that the recording gave it.
        for (path, recorded) in self.notes.files.iter().flatten() {
            changes.entry(path.clone()).and_modify(|change| change.step = recorded.step);
        }
        // One line for each, so that a line stays within its limit and git's diff can be read.
        for (path, change) in &changes {
            self.sink.record(at, Event::Files(FileChanges::from([(path.clone(), change.clone())])));
        }
        if changes.is_empty() {
            self.sink.record(at, Event::Files(FileChanges::new()));
        }
        if let Some(recorded) = &self.notes.files {
            let paths = watch.began_otherwise(recorded, &|bytes| self.storable(bytes));
            if !paths.is_empty() {
                self.remark(Remark::BeganOtherwise { paths });
            }
        } else {
            watch.keep_earlier_content(&changes, |bytes| self.sink.secrets.redact_bytes(bytes) != bytes);
        }
        self.notes.files = Some(changes);
    }
}
