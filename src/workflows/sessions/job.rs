//! Steps for a named session, with all that they need from their caller.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::judge::Masks;
use crate::recording::secrets::Secrets;
use crate::run::session::Session;
use crate::run::steps::{Checkpoints, Script, StepContext};
use crate::terminal::render::highlights;
use crate::terminal::render::screenshot::{self, ScreenshotFormat};

const SOURCE_NAME: &str = "steps";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    steps: String,
    /// The caller's, for the paths in steps.
    folder: PathBuf,
    secrets: Vec<(String, OsString)>,
    /// Prints the settled screen after the steps.
    look: Option<ScreenRequest>,
    /// Typed as it is, before the steps.
    text: String,
    /// Prints what side commands print.
    relays_side_output: bool,
    /// The look includes the program's own state, if it has one.
    pub with_state: bool,
}

/// How to show a screen.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ScreenRequest {
    pub format: ScreenshotFormat,
    pub with_scrollback: bool,
    /// Lines after a text say where the cursor is, and what stands out.
    pub with_highlights: bool,
}

impl Job {
    pub fn new(steps: &str, folder: PathBuf) -> Result<Self> {
        let script = Script::parse(steps, SOURCE_NAME)?;
        let known = Secrets::from_environment(script.secrets())?;
        let value =
            |name: &str| (name.to_owned(), OsString::from_vec(known.value(name).unwrap_or_default().into()));
        Ok(Self {
            steps: steps.to_owned(),
            folder,
            secrets: script.secrets().map(value).collect(),
            ..Self::default()
        })
    }

    pub fn then_look(self, look: ScreenRequest) -> Self {
        Self { look: Some(look), ..self }
    }

    /// Types `text` before the steps, and prints what their side commands print.
    #[cfg(feature = "mcp")]
    pub fn for_agent(self, text: String) -> Self {
        Self { text, relays_side_output: true, ..self }
    }

    pub(super) fn only_looks(&self) -> bool {
        self.steps.is_empty() && self.text.is_empty() && self.look.is_some()
    }

    pub(super) fn starts_with_input(&self) -> Result<bool> {
        Ok(!self.text.is_empty() || Script::parse(&self.steps, SOURCE_NAME)?.starts_with_input())
    }

    pub(super) fn has_side_commands(&self) -> Result<bool> {
        Ok(Script::parse(&self.steps, SOURCE_NAME)?.has_side_commands())
    }

    pub(super) fn tell_secrets(&self, secrets: &mut Secrets) {
        for (name, value) in &self.secrets {
            secrets.insert(name, value.clone().into_vec());
        }
    }

    pub(super) fn run(
        &self,
        session: &mut Session,
        masks: &Arc<Masks>,
        print: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (folder, masks) = (self.folder.clone(), Arc::clone(masks));
        let mut context = StepContext { folder, masks, checkpoints: Checkpoints::BetweenInputs, print };
        if !self.text.is_empty() {
            Script::typing(&self.text).run(session, &mut context)?;
        }
        session.gathered.side_output = self.relays_side_output.then(String::new);
        let ran = Script::parse(&self.steps, SOURCE_NAME)?.run(session, &mut context);
        (context.print)(session.gathered.side_output.take().unwrap_or_default().as_bytes())?;
        ran?;
        for notice in std::mem::take(&mut session.gathered.notices) {
            (context.print)(format!("Warning: {notice}\n").as_bytes())?;
        }
        if self.look.is_some() {
            context.come_to_rest(session)?;
        }
        (context.print)(&self.look_at(session)?)
    }

    /// The screen as it is now, if the job asks for one.
    pub(super) fn look_at(&self, session: &mut Session) -> Result<Vec<u8>> {
        let Some(ScreenRequest { format, with_scrollback, with_highlights }) = self.look else {
            return Ok(Vec::new());
        };
        let (screen, scrollback) = session.shown_screen(with_scrollback);
        let mut shown = screenshot::render(&screen, scrollback.as_ref(), format)?;
        if with_highlights && matches!(format, ScreenshotFormat::Text | ScreenshotFormat::Ansi) {
            shown.extend(highlights::describe(&screen).bytes());
        }
        Ok(match session.whole_state().filter(|_| self.with_state) {
            Some(state) => screenshot::with_state(shown, format, state.ok()),
            None => shown,
        })
    }
}
