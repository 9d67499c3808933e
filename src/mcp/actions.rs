//! What each tool does.

use std::ffi::OsString;
use std::path::PathBuf;

use base64::Engine;
use rmcp::model::ContentBlock;
use serde_json::json;

use super::parameters::{self, LookFormat};
use crate::audit::{Filter, Reader, Settings, Target};
use crate::cast::Existing;
use crate::error::{Context, Error, Result};
use crate::host::{self, Job, Name, State};
use crate::operations::replay::Replayed;
use crate::operations::{self, Workspace};
use crate::project::Project;
use crate::replay::Options;
use crate::report::screenshot::Format;
use crate::report::terminal;
use crate::secrets::Secrets;
use crate::session::StartOptions;
use crate::values::{Label, Mask};

const DEFAULT_ENTRIES: usize = 20;

type Content = Result<Vec<ContentBlock>>;

/// What the server was started with.
pub struct Workplace {
    pub folder: PathBuf,
    pub audit: Option<Settings>,
    /// Read also where nothing is written.
    pub log: Target,
}

fn text(text: impl Into<String>) -> Content {
    Ok(vec![ContentBlock::text(text)])
}

fn words(command: Vec<String>) -> Vec<OsString> {
    command.into_iter().map(OsString::from).collect()
}

fn labels(project: &Project, given: &[String]) -> Result<Vec<Label>> {
    let secrets = Secrets::at_hand(&project.config.secrets);
    given.iter().map(|label| secrets.redact(label).parse()).collect()
}

fn workspace(project: Project, mut audit: Option<Settings>, labels: Vec<Label>) -> Workspace {
    if let Some(settings) = &mut audit {
        settings.labels.extend(labels);
    }
    Workspace::new(project, audit)
}

/// An operation's result with its notices. A failure makes it an error, and does not hide the result.
fn reply(result: String, mut workspace: Workspace, failures: &[Error]) -> Content {
    let notices = workspace.take_notices().into_iter().map(|notice| notice.to_string());
    let errors = failures.iter().map(|failure| format!("Error: {failure}"));
    let all = [result].into_iter().chain(notices).chain(errors).collect::<Vec<_>>().join("\n");
    if failures.is_empty() { text(all) } else { Err(Error::system(all)) }
}

impl Workplace {
    /// Read anew each time: the agent may have edited `tuirec.toml`.
    fn project(&self) -> Result<Project> {
        Project::containing(&self.folder)
    }

    fn perform(&self, name: &Name, steps: &str, look: (Format, bool)) -> Result<Vec<u8>> {
        let (mut job, mut printed) = (Job::new(steps, self.folder.clone())?, Vec::new());
        job.look = Some(look);
        job.with_state = true;
        let mut print = |bytes: &[u8]| {
            printed.extend_from_slice(bytes);
            Ok(())
        };
        host::perform(name, &job, &mut print).map(|()| printed)
    }

    /// The screen after `steps`, and a line on the program if it no longer runs.
    fn screen_after(&self, name: &Name, steps: &str, with_scrollback: bool) -> Result<String> {
        let screen = self.perform(name, steps, (Format::Text, with_scrollback))?;
        let listed = host::Listed::named(name)?;
        let note = match (listed.state, listed.exit) {
            (State::Running, _) if screen.is_empty() => "[the screen is empty]".to_owned(),
            (State::Running, _) => String::new(),
            (State::Suspended, _) => "[the session is suspended]".to_owned(),
            (State::Exited, Some(status)) => format!("[the program has ended: {status}]"),
            (State::Exited, None) => "[the program has ended]".to_owned(),
        };
        Ok(String::from_utf8_lossy(&screen).into_owned() + &note)
    }

    pub(super) fn start(&self, start: parameters::Start) -> Content {
        let (name, folder) = (start.name.parse()?, self.folder.join(start.folder.unwrap_or_default()));
        let options = StartOptions {
            command: words(start.command),
            folder: folder.canonicalize().cannot_on("find", &folder)?,
            size: start.size.map(|size| size.parse()).transpose()?,
            env: start.env.into_iter().collect(),
            fixture: start.fixture,
            clock: start.clock.map(|time| time.parse()).transpose()?,
            files: start.files,
            ignore_files: start.ignore_files,
            state: start.state,
            assert_only: start.assert_only,
            http: start.http,
            http_base: start.http_base,
            masks: start.masks.into_iter().map(Mask::Regex).collect(),
            presets: start.presets,
            compare: start.compare.iter().map(|name| name.parse()).collect::<Result<_>>()?,
            ..StartOptions::default()
        };
        host::start(
            &self.project()?,
            &name,
            host::Start { options, audit: self.audit.clone(), ..Default::default() },
        )?;
        text(self.screen_after(&name, "", false)?)
    }

    pub(super) fn run_steps(&self, steps: parameters::Steps) -> Content {
        text(self.screen_after(&steps.name.parse()?, &steps.steps, false)?)
    }

    pub(super) fn screen(&self, look: parameters::Look) -> Content {
        let name = look.name.parse()?;
        match look.format {
            LookFormat::Text => text(self.screen_after(&name, "", look.scrollback)?),
            LookFormat::Json => {
                text(String::from_utf8_lossy(&self.perform(&name, "", (Format::Json, look.scrollback))?))
            }
            LookFormat::Png => {
                let picture = self.perform(&name, "", (Format::Png, look.scrollback))?;
                Ok(vec![ContentBlock::image(
                    base64::engine::general_purpose::STANDARD.encode(picture),
                    "image/png",
                )])
            }
        }
    }

    pub(super) fn list(&self, (): ()) -> Content {
        let project = self.project()?;
        let sessions: Vec<_> = host::list()?.into_iter().flatten().collect();
        let recordings = Project::recordings_in(&project.recordings_folder())?;
        let recordings: Vec<_> = recordings.iter().map(|path| project.recording_name(path)).collect();
        text(json!({ "sessions": sessions, "recordings": recordings }).to_string())
    }

    pub(super) fn close(&self, close: parameters::Close) -> Content {
        let (name, labels) = (close.name.parse()?, labels(&self.project()?, &close.labels)?);
        let screen = self.screen_after(&name, "", false)?;
        let session = host::begin_closing(&name)?;
        let mut workspace = workspace(session.project.clone(), session.audit.clone(), labels);
        match operations::close::close(&mut workspace, session, Existing::Refuse) {
            Ok(paths) => {
                let kept: Vec<_> = paths.iter().map(|path| workspace.project.recording_name(path)).collect();
                reply(
                    format!("{screen}\nClosed, and kept as the recording {}.", kept.join(", ")),
                    workspace,
                    &[],
                )
            }
            Err(error) => reply(screen, workspace, &[error]),
        }
    }

    pub(super) fn replay(&self, replay: parameters::Replay) -> Content {
        let project = self.project()?;
        let (labels, paths) =
            (labels(&project, &replay.labels)?, project.recordings_named(&replay.recordings)?);
        let options = Options {
            folder: self.folder.clone(),
            program: replay.bin.map(OsString::from),
            command: words(replay.command),
            masks: replay.masks.into_iter().map(Mask::Regex).collect(),
            ..Options::default()
        };
        let mut workspace = workspace(project, self.audit.clone(), labels);
        let paths = workspace.project.with_variants(paths, &[])?;
        let request = operations::replay::Request { paths, options, jobs: None, update: None };
        let ran = operations::replay::run(&workspace, request, |_| {})?;
        let Replayed { outcomes, failures } = ran.conclude(&mut workspace, |_| Ok(()));
        let each: String = outcomes.iter().map(ToString::to_string).collect();
        reply(format!("{each}{}.", terminal::summary(&outcomes)), workspace, &failures)
    }

    pub(super) fn audit_log(&self, query: parameters::AuditLog) -> Content {
        let reader = Reader::open(&self.project()?, &self.log)?;
        if let Some(id) = query.id {
            let logged = reader.find(&id)?;
            let entry = serde_json::to_string(&logged).map_err(|cause| Error::system(cause.to_string()))?;
            return text(format!("{entry}\n{}", reader.diff(&logged)?.unwrap_or_default()));
        }
        let filter = Filter {
            labels: query.labels,
            limit: query.limit.or(Some(DEFAULT_ENTRIES)),
            ..Filter::default()
        };
        let entries = reader.list(&filter)?.items;
        let lines = entries
            .iter()
            .map(|logged| format!("{} {} {}\n", logged.id, logged.entry.time, logged.entry.subject()));
        text(if entries.is_empty() { "There are no such entries.".to_owned() } else { lines.collect() })
    }
}
