//! What there is to say about each session.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::client;
use super::profile::Profile;
use super::store::{Name, SessionFolder, SessionState};
use crate::base::error::Result;
use crate::base::{ExitStatus, Label};
use crate::project::HostKind;
use crate::recording::cast::{Ending, Outline};

/// A line of `session ls`.
#[derive(Serialize)]
pub struct ListedSession {
    pub name: Name,
    pub state: SessionState,
    /// Of the process that hosts it.
    pub pid: Option<u32>,
    pub program_pid: Option<u32>,
    pub attached: usize,
    pub exit: Option<ExitStatus>,
    pub host: HostKind,
    pub pinned: bool,
    pub title: Option<String>,
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub labels: Vec<Label>,
    pub recording: PathBuf,
    pub last_used: DateTime<Utc>,
}

impl ListedSession {
    #[cfg(feature = "mcp")]
    pub fn named(name: &Name) -> Result<Self> {
        Self::of(&SessionFolder::of(name)?)
    }

    fn of(place: &SessionFolder) -> Result<Self> {
        let ((header, profile), recording) = (Profile::latest(place)?, place.last_cast()?);
        let status = client::status(place);
        let is_running = status.is_some() || place.is_running();
        let ending =
            (!is_running).then(|| Outline::of(&recording).map(|outline| outline.ending)).transpose()?;
        let recipe = header.recipe.unwrap_or_default();
        let mut folder = profile.root;
        folder.extend(recipe.fixture.iter().chain(&recipe.folder));
        Ok(Self {
            name: place.name.clone(),
            state: ending.as_ref().map_or(SessionState::Running, SessionState::after),
            pid: status.map(|status| status.pid),
            program_pid: status.and_then(|status| status.program_pid),
            attached: status.map_or(0, |status| status.attached),
            exit: if let Some(Ending::Exited(status)) = ending { Some(status) } else { None },
            host: profile.host,
            pinned: profile.pinned,
            command: recipe.command(),
            title: recipe.title,
            folder,
            labels: profile.audit.map(|audit| audit.labels).unwrap_or_default(),
            last_used: place.last_used().into(),
            recording,
        })
    }
}

/// Every session by name, or why it cannot be read. One that is closed meanwhile is left out.
pub fn list() -> Result<Vec<Result<ListedSession>>> {
    let read = |place: SessionFolder| {
        Some(ListedSession::of(&place)).filter(|listed| listed.is_ok() || !place.casts().is_empty())
    };
    Ok(SessionFolder::all()?.into_iter().filter_map(read).collect())
}
