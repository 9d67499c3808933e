//! What a session keeps about itself, in the header of each of its casts.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::tmux::Pane;
use crate::audit::Settings;
use crate::cast::{Header, Recipe, Template};
use crate::error::{Context, Error, Result};
use crate::values::Size;

/// Where a session's process lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum HostKind {
    /// In the background, with no window
    #[default]
    Builtin,
    /// In a tmux window
    Tmux,
    /// In a kitty window
    Kitty,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// The project's.
    pub root: PathBuf,
    pub host: HostKind,
    pub pane: Option<Pane>,
    /// `None` follows the window.
    pub size: Option<Size>,
    /// Empty to resume with the same command.
    pub resume_argv: Vec<Template>,
    /// `None` writes no entry.
    pub audit: Option<Settings>,
    /// How release 0.1 said what a recipe's `shows_secret` says.
    pub leaks_secret: bool,
}

impl Profile {
    pub fn of(header: &Header) -> Result<Self> {
        let stored = header.recipe.as_ref().and_then(|recipe| recipe.session.clone());
        let profile = stored.and_then(|stored| serde_json::from_value(stored).ok());
        profile.ok_or_else(|| Error::invalid("this is not the recording of a named session"))
    }

    pub fn store_in(&self, recipe: &mut Recipe) -> Result<()> {
        recipe.session = Some(serde_json::to_value(self).cannot("store the session")?);
        Ok(())
    }
}
