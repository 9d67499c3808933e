//! Where entries go, and what each of them carries.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::entry::Who;
use super::git::Identity;
use crate::base::error::{Error, Result};
use crate::base::limits::DEFAULT_MAX_LOGGED_CAST_BYTES;
use crate::base::{Label, serde_as_string};
use crate::project::{CONFIG_FILE, Project};

pub(super) const DEFAULT_BRANCH: &str = "tuirec/audit";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditSettings {
    pub target: AuditBranch,
    pub labels: Vec<Label>,
    /// A cast that is larger when compressed is logged by its hash only.
    pub max_cast_bytes: u64,
    /// A named session keeps these settings from its start until it is closed.
    pub started_by: Option<Who>,
    /// The MCP client that asks for the entry.
    pub client: Option<String>,
}

impl AuditSettings {
    /// What `tuirec.toml` asks for, apart from `enabled`.
    pub fn of(project: &Project) -> Result<Self> {
        let config = &project.config.audit;
        let target = config.branch.as_deref().unwrap_or(DEFAULT_BRANCH).parse::<AuditBranch>();
        Ok(Self {
            target: target.map_err(|error| error.at(project.root.join(CONFIG_FILE).display()))?,
            labels: config.labels.clone(),
            max_cast_bytes: config.max_cast_bytes.unwrap_or(DEFAULT_MAX_LOGGED_CAST_BYTES),
            started_by: None,
            client: None,
        })
    }

    pub fn label_texts(&self) -> Vec<String> {
        self.labels.iter().map(ToString::to_string).collect()
    }

    /// For a session that the user starts now.
    pub fn of_session(self, project: &Project) -> Self {
        Self { started_by: Identity::in_folder(&project.root).ok().as_ref().map(Who::from), ..self }
    }
}

/// The branch that holds the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AuditBranch {
    Branch(String),
    /// Whatever is checked out, with the log's files under the project root.
    Head,
}

impl FromStr for AuditBranch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name == "HEAD" {
            Ok(Self::Head)
        } else if git2::Branch::name_is_valid(name).unwrap_or(false) {
            Ok(Self::Branch(name.to_owned()))
        } else {
            Err(Error::invalid(format!("{name:?} is neither a git branch name nor HEAD")))
        }
    }
}

impl fmt::Display for AuditBranch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Branch(name) => name,
            Self::Head => "HEAD",
        })
    }
}

serde_as_string!(AuditBranch);
