use super::flags::AuditArgs;
use super::listing::{entry_count, verdict_style};
use crate::audit::Verification;
use crate::base::error::Result;
use crate::base::text::{count, one_line};
use crate::base::{Sha256, Verdict};
use crate::project::Project;
use crate::ui::cli::output;

/// Check that no entry was edited or removed
///
/// Exits with 1 if one was, and with 2 if there is no log. Only an anchor that was kept elsewhere
/// shows that the whole log was rewritten, or that its newest commits were dropped.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tuirec audit verify --anchor \"$(cat saved-head.txt)\"")]
pub struct Args {
    /// An entry's SHA-256, saved earlier, that the log must still have (repeatable)
    #[arg(long, value_name = "SHA256")]
    anchor: Vec<Sha256>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    args.audit.tell_of_idle_labels();
    let verification = args.audit.reader(project)?.verify(&args.anchor)?;
    output::print_as(args.json, &verification, describe)?;
    if !verification.verified {
        let branch = args.audit.target(project)?;
        output::hint(format_args!(
            "`git log --stat --diff-filter=MD {branch}` shows which commits changed files"
        ));
    }
    Ok(u8::from(!verification.verified))
}

fn describe(Verification { verified, entries, heads, problems, absent }: &Verification) -> String {
    let mut lines: Vec<_> = absent.iter().map(|path| format!("absent: {path}")).collect();
    lines.extend(problems.iter().map(|problem| one_line(&problem.to_string())));
    let entries = entry_count(*entries);
    if *verified {
        let style = verdict_style(Some(Verdict::Same));
        lines.push(format!("{style}Verified{style:#} {entries}."));
        lines.extend(heads.iter().map(|head| format!("head: {head}")));
    } else {
        let style = verdict_style(Some(Verdict::Differs));
        lines.push(format!("{style}FAILED{style:#}: {} in {entries}.", count(problems.len(), "problem")));
    }
    lines.join("\n") + "\n"
}
