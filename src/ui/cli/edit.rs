//! `tuirec edit`

use std::io::{IsTerminal, stdin, stdout};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::audit::AuditArgs;
use super::masks::MaskArgs;
use super::writable::WritableArgs;
use super::{output, steps};
use crate::base::error::{Context, Error, ErrorKind, Result};
use crate::base::text::one_line;
use crate::project::current_folder;
use crate::recording::cast::Moment;
use crate::run::steps::{Repairs, Script};
use crate::workflows::edit::{self, EditRequest, StepSource};
use crate::workflows::masking;

const AFTER_HELP: &str =
    "With no flag, the steps open in $VISUAL or $EDITOR. Masks and presets are only stored, and nothing runs.

With --from, Ctrl+\\ and then:
  d  hands back, to go on with the recorded steps
  x  drops the next recorded step
  q  ends the recording here, as the program's exit does
  s  and m are as in `record`

Examples:
  tuirec edit login
  tuirec edit login --from step:7
  tuirec edit login --mask 'took \\d+ms' --mask-rows 0
  tuirec edit --replace 'key d' 'key x' --insert 'Really delete' 'key y'";

/// Change a recording's steps, run them with its own settings, and keep that run
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Names, paths or folders [default for --replace and --insert: all of recordings/]
    #[arg(value_name = "REC", required_unless_present_any = ["replace", "insert"])]
    recordings: Vec<PathBuf>,

    /// Take the new steps from this file; `show --format script` prints the old ones
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "replace", "insert"])]
    script: Option<PathBuf>,

    /// Replay up to step:N, a marker or the end, and then hand over the keyboard
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["replace", "insert"])]
    from: Option<Moment>,

    /// Put STEPS in the place of each such step. A key is not replaced in typed text (repeatable)
    #[arg(long, num_args = 2, value_names = ["STEP", "STEPS"])]
    replace: Vec<String>,

    /// Insert STEPS wherever the program's screen comes to match (repeatable)
    #[arg(long, num_args = 2, value_names = ["REGEX", "STEPS"])]
    insert: Vec<String>,

    /// The reason, for the audit log
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,

    #[command(flatten)]
    masks: MaskArgs,

    #[command(flatten)]
    writable: WritableArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args) -> Result<u8> {
    let MaskArgs { masks, presets } = &args.masks;
    if !masks.is_empty() || !presets.is_empty() {
        if args.script.is_some() || args.from.is_some() || !args.replace.is_empty() || !args.insert.is_empty()
        {
            return Err(Error::invalid("one edit changes either the masks or the steps")
                .with_hint("store the masks first"));
        }
        return args.audit.in_workspace(|workspace| {
            let paths = workspace.project.recordings_named(&args.recordings)?;
            masking::add(workspace, &paths, masks, presets, args.message.as_deref()).map(|()| 0)
        });
    }
    let script = args.script.as_deref().map(|path| Script::read(path)?.non_empty()).transpose()?;
    let mut repairs = Repairs::default();
    args.replace.chunks(2).try_for_each(|pair| repairs.replace(&pair[0], &pair[1]))?;
    args.insert.chunks(2).try_for_each(|pair| repairs.insert(&pair[0], &pair[1]))?;
    let change = match (&script, &args.from) {
        (Some(script), _) => StepSource::Script(script),
        (_, Some(moment)) if stdin().is_terminal() && stdout().is_terminal() => StepSource::Keyboard(moment),
        (_, Some(_)) => {
            return Err(Error::invalid("--from needs a terminal").with_hint("--script FILE needs none"));
        }
        _ if args.replace.is_empty() && args.insert.is_empty() => StepSource::Editor(&open_in_editor),
        _ => StepSource::Repairs(&repairs),
    };
    let mut workspace = args.audit.workspace()?;
    let mut paths = workspace.project.recordings_named(&args.recordings)?;
    // A variant follows its recording.
    let all = paths.clone();
    paths.retain(|path| workspace.project.variant_at(path).is_none_or(|(of, _)| !all.contains(&of)));

    let mut request = EditRequest {
        change,
        folder: current_folder()?,
        message: args.message,
        writable: args.writable.paths,
        interrupter: None,
        print: &mut steps::print,
    };
    let (mut code, mut untouched) = (0, Vec::new());
    for path in &paths {
        let name = one_line(&workspace.project.recording_name(path));
        let result = edit::edit(&mut workspace, path, &mut request);
        let code_of_this = match result {
            Ok(Some(edited)) => {
                output::print(edited.report())?;
                u8::from(!edited.is_stored())
            }
            Ok(None) => {
                untouched.push(name);
                0
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                output::notices(workspace.take_notices());
                return Err(error);
            }
            Err(error) => {
                let code = error.exit_code();
                output::error(&error.at(name));
                code
            }
        };
        output::notices(workspace.take_notices());
        code = code.max(code_of_this);
    }
    if !untouched.is_empty() {
        output::notice(format_args!("Nothing to change in {}.", untouched.join(", ")));
    }
    Ok(code)
}

/// As for git, the variable holds a line for the shell, which may have arguments.
fn open_in_editor(path: &Path) -> Result<()> {
    let set = ["VISUAL", "EDITOR"].into_iter().flat_map(std::env::var).find(|editor| !editor.is_empty());
    let editor = set.unwrap_or_else(|| "vi".to_owned());
    let status = Command::new("/bin/sh").args(["-c", &format!("{editor} \"$@\""), "sh"]).arg(path).status();
    match status.cannot("start the editor")? {
        status if status.success() => Ok(()),
        status => Err(Error::system(format!("the editor `{editor}` failed ({status})"))),
    }
}
