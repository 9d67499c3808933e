//! Ends the program, and then its cast.

use std::time::Duration;

use super::Session;
use super::console::Console;
use super::parts::Stopped;
use crate::base::error::Result;
use crate::base::{ExitStatus, LeftBehind};
use crate::os::Activity;
use crate::recording::cast::{EndReason, Ending, Event, Remark};

/// How long a program that still runs after its steps is watched, and how much of its output is kept meanwhile.
const LAST_WATCH: Duration = Duration::from_millis(1500);
const MAX_LAST_OUTPUT: usize = 1 << 20;

impl Session {
    /// The last key may make the program fail a moment later. Then this gives its status, and the cast has its last
    /// output. Otherwise the cast ends as if it had not been watched.
    pub fn watch_for_failure(&mut self) -> Result<Option<ExitStatus>> {
        // Requests that it made meanwhile would have to be answered, and so be in the cast.
        let has_proxy = self.launch.traffic.is_some();
        if has_proxy
            || self.last_input_at().is_none()
            || self.stopped.is_some()
            || self.exit_status().is_some()
        {
            return Ok(None);
        }
        self.observe_end();
        let (at, mut output, mut buffer) = (self.now(), Vec::new(), [0; 4096]);
        while self.exit_status().is_none() && self.now() < at + LAST_WATCH && output.len() < MAX_LAST_OUTPUT {
            let (activity, length) = (self.program.activity(), self.program.read(&mut buffer));
            output.extend_from_slice(&buffer[..length]);
            if length == 0 && activity != Activity::Exited && activity.is_quiet_until(at + LAST_WATCH) {
                break;
            }
            let wait =
                self.program.pass_time(if length > 0 { &Activity::Busy } else { &activity }, at + LAST_WATCH);
            self.program.wait(Some(wait), &[])?;
        }
        let failure = self.exit_status().filter(|status| status.code() != 0);
        if failure.is_some() {
            let text = self.terminal.decoder.decode(&output);
            self.take_text(text);
        } else {
            let ending = Ending::Ended(EndReason::End);
            self.stopped = Some(Stopped { at, ending, leftovers: None, status: self.program.end() });
        }
        Ok(failure)
    }

    /// Stores all that comes before the end.
    fn observe_end(&mut self) {
        // The cast must not say that the terminal left a last query unanswered.
        self.send_held_answers();
        self.observe();
        let rest = self.terminal.decoder.finish();
        if !rest.is_empty() {
            self.take_text(rest);
        }
        if self.exit_status().is_none() {
            self.record_awaited(self.now());
        }
    }

    /// Ends the program, unless it has exited. The cast will give `reason` if tuirec ended it.
    /// The screen stays as it was before that.
    pub fn stop(&mut self, reason: EndReason) {
        self.stopped = Some(self.end_program(reason));
    }

    /// Known once the program has been stopped.
    pub fn left_behind(&self) -> LeftBehind {
        let leftovers = self.stopped.as_ref().and_then(|stopped| stopped.leftovers.clone());
        LeftBehind { settings: self.terminal.emulator.troubling_settings(), leftovers }
    }

    fn end_program(&mut self, reason: EndReason) -> Stopped {
        if let Some(stopped) = self.stopped.clone() {
            return stopped;
        }
        self.observe_end();
        let (at, exited) = (self.now(), self.exit_status());
        let leftovers = exited.as_ref().and_then(|_| self.program.leftovers());
        // What a person started with `nohup` goes on, as it would have without tuirec.
        let is_released =
            exited.is_some() && self.callers.console.as_ref().is_some_and(Console::has_keyboard);
        if is_released {
            self.program.release();
        }
        let status = self.program.end();
        self.launch.invocation.network.iter().filter(|_| is_released).for_each(|(guard, _)| guard.release());
        let ending = exited.map_or(Ending::Ended(reason), Ending::Exited);
        Stopped { at, ending, leftovers, status }
    }

    /// With no fixture, the first of the files that changed. Known once the session has finished.
    pub(super) fn changed_files(&self) -> Vec<String> {
        const MAX_NAMED: usize = 20;
        let has_no_fixture = self.launch.files.as_ref().is_some_and(|watch| !watch.has_fixture());
        let changes = self.notes.files.iter().filter(|_| has_no_fixture).flatten();
        changes.take(MAX_NAMED).map(|(path, _)| path.clone()).collect()
    }

    /// Stops the program and ends the cast. `changed` names the files of which the cast has no content.
    pub fn finish(&mut self, reason: EndReason, mut changed: Vec<String>) -> Result<ExitStatus> {
        let has_failed = reason == EndReason::Failure;
        let stopped = self.end_program(reason);
        let Stopped { at, ending, status, leftovers } = self.stopped.insert(stopped).clone();
        if let Some(mut console) = self.callers.console.take() {
            if self.sent.types_secretly || self.sink.is_paused() {
                console.colour_cursor(None);
            }
            console.close(&self.terminal.emulator);
        }
        changed.retain(|path| self.notes.files.as_ref().is_none_or(|recorded| !recorded.contains_key(path)));
        self.store_files(at);
        changed.extend(self.changed_files());
        self.finish_traffic(at);
        for server in self.servers_refused() {
            self.remark(Remark::Refused { server });
        }
        let changed = Some(changed).filter(|files| !files.is_empty()).map(Event::Changed);
        let cause = match &ending {
            // Also if the program had exited by itself: such a recording must never pass.
            _ if has_failed => Some(Event::Ended(EndReason::Failure)),
            Ending::Exited(status) => status.signal.clone().map(Event::Signal),
            Ending::Ended(reason) => Some(Event::Ended(reason.clone())),
            Ending::Unknown => None,
        };
        for event in changed
            .into_iter()
            .chain(leftovers.map(Event::Leftovers))
            .chain(cause)
            .chain([Event::Exit(status.code)])
        {
            self.sink.record(at, event);
        }
        self.sink.finish()?;
        Ok(status)
    }
}
