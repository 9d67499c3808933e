//! Carries out steps on a session.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::json;

use super::step::{ScriptStep, Sink};
use super::{Checkpoints, StepContext};
use crate::base::ClockTime;
use crate::base::error::{Context as _, Error, ErrorKind, Result};
use crate::project::output_file;
use crate::recording::cast::{EndReason, Template};
use crate::run::drive::Sending;
use crate::run::session::{PresetHolds, Session};
use crate::terminal::render::screenshot::{self, ScreenshotFormat};

pub struct Runner<'a, 'b> {
    pub session: &'a mut Session,
    pub context: &'a mut StepContext<'b>,
    pub holds: PresetHolds,
    /// For the next inputs, which an edit has kept: the recorded time since the step before, and the date.
    pub kept: VecDeque<(Duration, Option<ClockTime>)>,
    /// The session's last input before these steps.
    earlier_input_at: Option<Duration>,
}

impl<'a, 'b> Runner<'a, 'b> {
    pub fn new(session: &'a mut Session, context: &'a mut StepContext<'b>) -> Result<Self> {
        Ok(Self {
            earlier_input_at: session.last_input_at(),
            kept: VecDeque::new(),
            session,
            holds: PresetHolds::of(&context.masks)?,
            context,
        })
    }

    /// Whether the next input is to find a settled screen.
    pub fn wants_checkpoint(&self) -> bool {
        match self.context.checkpoints {
            Checkpoints::None => false,
            Checkpoints::BetweenInputs => self.session.last_input_at() != self.earlier_input_at,
            Checkpoints::All => true,
        }
    }

    /// Before a step that a recording always checks.
    fn reach_checkpoint(&mut self) -> Result<()> {
        self.catch_up()?;
        if self.context.checkpoints == Checkpoints::BetweenInputs { self.settle() } else { Ok(()) }
    }

    pub fn run(&mut self, step: &ScriptStep) -> Result<()> {
        match step {
            ScriptStep::Type(text) => self.type_text(text),
            ScriptStep::Line(text) => self.type_text(&format!("{text}\n")),
            ScriptStep::Paste(text) => self.send_in_turn(Sending::Paste(text)),
            ScriptStep::Secret(name) => self.send_in_turn(Sending::Secret(name)),
            ScriptStep::Keys(keys) => {
                keys.iter().try_for_each(|key| self.press(*key, self.wants_checkpoint()))
            }
            ScriptStep::Raw(bytes) => self.send_in_turn(Sending::Bytes(bytes)),
            ScriptStep::Move(point) => self.hover(*point),
            ScriptStep::Click(point, button) => self.click(*point, *button),
            ScriptStep::ClickText(text, button) => self.click_text(text, *button),
            ScriptStep::Drag(from, to, button) => self.drag(*from, *to, *button),
            ScriptStep::Scroll(wheel, notches) => self.scroll(*wheel, *notches),
            ScriptStep::Resize(size) => {
                self.await_turn(self.wants_checkpoint())?;
                self.session.resize(*size)
            }
            ScriptStep::Signal(signal) => {
                self.await_turn(self.wants_checkpoint())?;
                self.session.signal(*signal)
            }
            ScriptStep::Wait(duration) => self.wait(*duration),
            ScriptStep::WaitOutput(pattern, timeout) => self.wait_output(pattern, *timeout),
            ScriptStep::WaitRest(timeout) => self.wait_rest(*timeout),
            ScriptStep::WaitFor(pattern, timeout) => self.wait_for(pattern, *timeout),
            ScriptStep::WaitGone(pattern, timeout) => self.wait_gone(pattern, *timeout),
            ScriptStep::WaitIdle { quiet, timeout } => self.wait_idle(*quiet, *timeout),
            ScriptStep::WaitExit { status, timeout } => self.wait_exit(*status, *timeout),
            ScriptStep::Expect(pattern) => self.expect(pattern),
            ScriptStep::ExpectRequest(pattern) => self.expect_request(pattern),
            ScriptStep::Mark(name) => self.reach_checkpoint().map(|()| self.session.mark(name)),
            ScriptStep::Screenshot { to, with_scrollback } => self.screenshot(to, *with_scrollback),
            ScriptStep::Debug(to) => self.debug(to),
            ScriptStep::SideCommand(kind, command, timeout) => {
                self.reach_checkpoint()?;
                self.session.side_step(*kind, &Template::of(command.as_bytes()), *timeout)
            }
            ScriptStep::ExpectState { pointer, value } => self.expect_state(pointer, value),
            ScriptStep::Quit => self.reach_checkpoint().map(|()| self.session.stop(EndReason::Quit)),
        }
    }

    /// Adds the screen to a step's failure, and takes secrets out.
    pub fn explain(&mut self, error: Error) -> Error {
        if error.kind() != ErrorKind::StepFailed {
            return self.session.secrets().redact_error(&error);
        }
        let (mut message, screen) = (error.message().to_owned(), self.session.shown_screen(false).0.text());
        message += if screen.is_empty() { "\nThe screen is empty." } else { "\nThe screen:" };
        message.extend(screen.lines().map(|line| format!("\n  | {line}").trim_end().to_owned()));
        let explained = error.hint().into_iter().fold(Error::new(error.kind(), message), Error::with_hint);
        self.session.secrets().redact_error(&explained)
    }

    fn screenshot(&mut self, to: &Sink, with_scrollback: bool) -> Result<()> {
        self.catch_up()?;
        let format =
            if let Sink::File(path) = to { ScreenshotFormat::of_path(path)? } else { ScreenshotFormat::Text };
        let (screen, scrollback) = self.session.shown_screen(with_scrollback);
        let taken = screenshot::take(&screen, scrollback.as_ref(), format)?;
        self.session.gathered.notices.extend(taken.notice);
        self.write(to, &taken.bytes)
    }

    fn debug(&mut self, to: &Sink) -> Result<()> {
        self.catch_up()?;
        let (status, tty) = (self.session.exit_status(), self.session.tty_mode());
        let mut state = self.session.shown_screen(false).0.to_json();
        state["scrollback_lines"] = self.session.scrollback().map_or(0, |lines| lines.rows().len()).into();
        state["tty"] = json!({ "echo": tty.echo, "canonical": tty.canonical });
        if let Some(own) = self.session.whole_state() {
            state["state"] = own.ok().into();
        }
        state["process"] = json!({
            "state": if status.is_some() { "exited" } else { "running" },
            "pid": self.session.pid(),
            "exit": status,
        });
        self.write(to, format!("{state}\n").as_bytes())
    }

    fn write(&mut self, to: &Sink, bytes: &[u8]) -> Result<()> {
        let Sink::File(path) = to else { return (self.context.print)(bytes) };
        let path = self.context.folder.join(path);
        output_file::check(&path)?;
        output_file::write(&path, |out| out.write_all(bytes).cannot("write"))?;
        self.session.gathered.own_files.extend(path.canonicalize());
        Ok(())
    }
}
