//! The flags of every command that starts a program afresh.

use std::ffi::OsString;

use super::masks::MaskArgs;
use crate::base::Handler;
use crate::base::error::Result;
use crate::project::{StartSettings, current_folder};
use crate::run::session::{StartOptions, parse_variable};

#[derive(clap::Args)]
pub struct StartArgs {
    #[command(flatten)]
    settings: StartSettings,

    /// Set a variable for the program (repeatable)
    #[arg(long, value_name = "K=V", value_parser = parse_variable)]
    env: Vec<(String, String)>,

    /// Run these steps whenever a screen that matches comes, such as a tip (repeatable)
    #[arg(long, num_args = 2, value_names = ["REGEX", "STEPS"])]
    when: Vec<String>,

    #[command(flatten)]
    masks: MaskArgs,
}

impl StartArgs {
    /// For `command` in the current folder. An empty one means the user's shell.
    pub fn options(self, command: Vec<OsString>) -> Result<StartOptions> {
        let settings = StartSettings {
            env: self.env.into_iter().collect(),
            when: Handler::from_pairs(&self.when),
            masks: self.masks.masks,
            presets: self.masks.presets,
            ..self.settings
        };
        Ok(StartOptions { command, folder: current_folder()?, settings, typed_secrets: Vec::new() })
    }
}
