use std::path::{Path, PathBuf};

use super::flags::AuditArgs;
use crate::audit::{Attachment, Draft, Kind, Log};
use crate::base::error::{Error, Result};
use crate::base::limits::MAX_ATTACHMENT_BYTES;
use crate::base::text::read_within;
use crate::project::Project;
use crate::recording::secrets::Secrets;
use crate::ui::cli::output;

/// Add a note to the log
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tuirec audit add -m 'Checked by hand on 2.1' --attach notes.txt --label v2.1"
)]
pub struct Args {
    /// The text of the note
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: String,

    /// Store a file with the note (repeatable)
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,

    /// Print the new entry's id and SHA-256 as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    if args.message.trim().is_empty() {
        return Err(Error::invalid("the note is empty").with_hint("give its text with -m"));
    }
    let Some(settings) = args.audit.settings(project)? else {
        output::notice("The audit log is turned off, so the note was not added.");
        return Ok(0);
    };
    let mut draft = Draft::new(Kind::Note);
    let secrets = Secrets::at_hand(&project.config.secrets);
    draft.message = Some(secrets.redact(&args.message));
    draft.attachments = args.attach.iter().map(|path| attachment(path, &secrets)).collect::<Result<_>>()?;
    let appended = Log::open(project, &settings)?.append(draft)?;
    let json = serde_json::json!({ "id": appended.id, "sha256": appended.sha256 });
    appended.into_notices().iter().for_each(output::notice);
    if args.json {
        output::print_json(&json)?;
    }
    Ok(0)
}

fn attachment(path: &Path, secrets: &Secrets) -> Result<Attachment> {
    let Some(content) = read_within(path, MAX_ATTACHMENT_BYTES)? else {
        let limit = MAX_ATTACHMENT_BYTES >> 20;
        return Err(Error::invalid(format!("the attachment is past the limit of {limit} MiB"))
            .at(path.display())
            .with_hint("keep it elsewhere, and put its SHA-256 in the note"));
    };
    let name = secrets.redact(&path.file_name().unwrap_or_default().to_string_lossy());
    let redacted = secrets.redact_bytes(&content);
    if redacted != content {
        output::warning(format_args!("{name} holds a secret, which is redacted in the stored copy"));
    }
    Ok(Attachment { name, content: redacted })
}
