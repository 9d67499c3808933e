//! `tuirec mcp`

use super::audit::AuditArgs;
use crate::error::Result;
use crate::project::{Project, current_folder};

/// Serve sessions, replay and the audit log to a coding agent, over MCP on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add tuirec -- tuirec mcp")]
pub struct Args {
    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args) -> Result<u8> {
    let project = Project::current()?;
    let (audit, log) = (args.audit.settings(&project)?, args.audit.target(&project)?);
    crate::mcp::serve(crate::mcp::Workplace { folder: current_folder()?, audit, log }).map(|()| 0)
}
