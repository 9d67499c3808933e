//! What an edit shares with a replay: how the recording's program starts, and how two runs are compared.

use std::path::Path;

use super::Outcome;
use super::plan::Plan;
use super::start::start_on_pty;
use crate::base::Verdict;
use crate::base::error::Result;
use crate::judge::{KeptSteps, Stop};
use crate::recording::cast::StopReason;
use crate::recording::secrets::Secrets;
use crate::run::session::Setting;

impl Plan<'_> {
    pub fn setting(&self) -> Setting {
        Setting {
            recipe: self.recipe.clone(),
            secrets: self.secrets.clone(),
            http: self.http_source(),
            isolation: Some(self.isolation()),
            date: self.outline.header.start_date(),
        }
    }

    /// How the run in `cast` differs at the steps that it has kept.
    pub fn compare(&self, cast: &Path, kept: &KeptSteps, secrets: &Secrets) -> Result<Outcome> {
        let Self { project, masks, path, .. } = self;
        Outcome::of_casts(project, path, cast, (**masks).clone(), Some(kept), secrets).into_result()
    }

    pub fn old_steps_pass(&self) -> bool {
        self.replay(&mut start_on_pty).verdict() == Verdict::Same
    }

    /// For a replay that stopped at a screen that its next input was not meant for.
    pub(super) fn hint_at_edit(&self, stop: Option<Stop>) -> Option<String> {
        let step =
            stop.filter(|stop| matches!(stop.reason, StopReason::LostStep | StopReason::WrongPrompt))?.step;
        let recording =
            self.project.variant_at(&self.path).map_or(self.path.clone(), |(recording, _)| recording);
        let name = self.project.recording_name(&recording);
        let command = format!("tuirec edit {} --from step:{step}", shell_words::quote(&name));
        Some(format!("if the program needs other keys now, `{command}` lets you type them"))
    }
}
