//! The flags of the commands that run two builds on input that nobody recorded.

use std::time::Duration;

use super::masks::MaskArgs;
use super::replay::ProgramFlags;
use crate::error::Result;
use crate::project::Project;
use crate::replay::Options;
use crate::values::duration;

#[derive(clap::Args)]
pub struct BuildFlags {
    /// Let the program write, connect and send signals wherever you can
    #[arg(long)]
    unconfined: bool,

    /// After how long a program that does not answer has hung [default: 5s]
    #[arg(long, value_name = "T", value_parser = duration::parse)]
    timeout: Option<Duration>,

    #[command(flatten)]
    program: ProgramFlags,

    #[command(flatten)]
    masks: MaskArgs,
}

impl BuildFlags {
    pub fn options(self, project: &Project) -> Result<Options> {
        Ok(Options {
            confine: !self.unconfined,
            timeout: self.timeout,
            ..self.program.options(project, self.masks)?
        })
    }
}
