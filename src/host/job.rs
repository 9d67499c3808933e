//! Steps for a named session, with all that they need from their caller.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compare::Masks;
use crate::error::Result;
use crate::report::screenshot::{self, Format};
use crate::script::{Checkpoints, Context, Script};
use crate::secrets::Secrets;
use crate::session::Session;

const SOURCE_NAME: &str = "steps";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    steps: String,
    /// The caller's, for the paths in steps.
    folder: PathBuf,
    secrets: Vec<(String, OsString)>,
    /// Prints the settled screen after the steps, with or without the scrollback.
    pub look: Option<(Format, bool)>,
    /// The look includes the program's own state, if it has one.
    #[serde(default)]
    pub with_state: bool,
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
            look: None,
            with_state: false,
        })
    }

    pub(super) fn only_looks(&self) -> bool {
        self.steps.is_empty() && self.look.is_some()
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
        presets: &[String],
        print: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (folder, masks) = (self.folder.clone(), Arc::clone(masks));
        let mut context = Context { folder, masks, presets, checkpoints: Checkpoints::BetweenInputs, print };
        Script::parse(&self.steps, SOURCE_NAME)?.run(session, &mut context)?;
        for notice in std::mem::take(&mut session.notices) {
            (context.print)(format!("Warning: {notice}\n").as_bytes())?;
        }
        let Some((format, with_scrollback)) = self.look else { return Ok(()) };
        context.come_to_rest(session)?;
        let (screen, scrollback) = session.shown_screen(with_scrollback);
        let look = screenshot::render(&screen, scrollback.as_ref(), format)?;
        match session.whole_state().filter(|_| self.with_state) {
            Some(state) => (context.print)(&screenshot::with_state(look, format, state.ok())),
            None => (context.print)(&look),
        }
    }
}
