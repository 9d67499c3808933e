//! What the commands that use the audit log share.

use crate::audit::{AuditBranch, AuditSettings, LogReader};
use crate::base::Label;
use crate::base::error::Result;
use crate::project::Project;
use crate::recording::secrets::Secrets;
use crate::ui::cli::output;
use crate::workflows::Workspace;

const HEADING: &str = "Audit log";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct AuditArgs {
    /// Tag the audit entry; for `audit log` and `audit check`, count only entries with this tag (repeatable)
    #[arg(long = "label", value_name = "LABEL", help_heading = HEADING)]
    labels: Vec<Label>,

    /// The branch that holds the log, or HEAD for the checked-out one [default: tuirec/audit]
    #[arg(long, value_name = "NAME|HEAD", help_heading = HEADING)]
    audit_branch: Option<AuditBranch>,

    /// Write no audit entry
    #[arg(long, help_heading = HEADING)]
    no_audit: bool,
}

impl AuditArgs {
    /// The current project, with the log that these flags ask for.
    pub fn workspace(&self) -> Result<Workspace> {
        let project = Project::current()?;
        let settings = self.settings(&project)?;
        Ok(Workspace::owning_process(project, settings))
    }

    /// Runs an operation there, and then prints its notices, also if it fails.
    pub fn in_workspace<T>(&self, operation: impl FnOnce(&mut Workspace) -> Result<T>) -> Result<T> {
        let mut workspace = self.workspace()?;
        let result = operation(&mut workspace);
        output::notices(workspace.take_notices());
        result
    }

    /// How to write the log, or `None` if it is turned off.
    pub fn settings(&self, project: &Project) -> Result<Option<AuditSettings>> {
        let enabled = self.audit_branch.is_some() || project.config.audit.enabled != Some(false);
        if self.no_audit || !enabled {
            return Ok(None);
        }
        let mut settings = AuditSettings::of(project)?;
        settings.target = self.target(project)?;
        if !self.labels.is_empty() {
            settings.labels.clone_from(&self.labels);
        }
        without_secrets(settings, project).map(Some)
    }

    /// `earlier` settings, as these flags change them.
    pub fn on_top_of(
        &self,
        earlier: Option<AuditSettings>,
        project: &Project,
    ) -> Result<Option<AuditSettings>> {
        let Some(mut settings) = earlier.filter(|_| !self.no_audit) else {
            return if self.audit_branch.is_some() { self.settings(project) } else { Ok(None) };
        };
        settings.target = self.audit_branch.clone().unwrap_or(settings.target);
        let added: Vec<_> =
            self.labels.iter().filter(|label| !settings.labels.contains(label)).cloned().collect();
        settings.labels.extend(added);
        without_secrets(settings, project).map(Some)
    }

    pub(super) fn label_texts(&self) -> Vec<String> {
        self.labels.iter().map(ToString::to_string).collect()
    }

    /// For the commands that neither write an entry nor choose among them.
    pub(super) fn tell_of_idle_labels(&self) {
        if !self.labels.is_empty() {
            output::notice(
                "--label has no effect on this command. `audit log` and `audit check` choose entries by it.",
            );
        }
    }

    /// The log can be read also while writing is turned off.
    pub fn reader(&self, project: &Project) -> Result<LogReader> {
        LogReader::open(project, &self.target(project)?)
    }

    pub fn target(&self, project: &Project) -> Result<AuditBranch> {
        self.audit_branch.clone().map_or_else(|| Ok(AuditSettings::of(project)?.target), Ok)
    }
}

fn without_secrets(mut settings: AuditSettings, project: &Project) -> Result<AuditSettings> {
    let secrets = Secrets::at_hand(&project.config.secrets);
    for label in &mut settings.labels {
        *label = secrets.redact(&label.to_string()).parse()?;
    }
    Ok(settings)
}

/// Whether `text` could be the start of a commit's id, of which git takes four digits or more.
pub fn is_like_commit_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
