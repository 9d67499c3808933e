//! The check that ends a recording, while its build is known to be good.

use std::path::Path;

use super::Workspace;
use super::replay::Options;
use super::replay::stabilize::{self, CheckResult, Unexplained};
use super::report::terminal::plain_diff;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::count;
use crate::run::session::Recorded;

/// Each run's screens are held in memory.
const MAX_STEPS: usize = 10_000;

/// Of a difference that is left.
const MAX_LINES: usize = 20;

#[derive(Clone, Default)]
pub struct CheckRequest {
    /// `--stabilize`: the runs are any replay's, and may reach servers. It is an error unless they pass.
    pub is_demanded: bool,
    pub options: Options,
}

/// What became of a check.
pub struct SelfCheck {
    is_demanded: bool,
    result: Result<CheckResult>,
}

impl CheckRequest {
    /// `cast` is the new recording.
    pub(super) fn run(
        self,
        workspace: &Workspace,
        cast: &Path,
        recorded: &Recorded,
        has_daemons: bool,
    ) -> SelfCheck {
        let Self { is_demanded, options } = self;
        let options = Options { is_sealed: !is_demanded, secrets: recorded.secrets.clone(), ..options };
        let obstacles = [
            (recorded.leaks_secret, "a secret can be read from the recording"),
            // Ending what the runs leave behind would end that too.
            (has_daemons, "the program has left a daemon running"),
            (!is_demanded && recorded.steps > MAX_STEPS, "the recording is very long"),
        ];
        let result = match obstacles.iter().find(|(is_there, _)| *is_there) {
            Some((_, why)) => Err(Error::invalid(*why)),
            None => workspace.supervise().and_then(|_orphans| {
                stabilize::check(&workspace.project, cast, &options, stabilize::RUNS.get(), true)
            }),
        };
        SelfCheck { is_demanded, result: result.map_err(|error| recorded.secrets.redact_error(&error)) }
    }
}

impl SelfCheck {
    /// The recording with what was learnt.
    pub(super) fn cast(&self) -> Option<&Path> {
        self.result.as_ref().ok()?.cast.as_deref()
    }

    /// For the entry: a mask weakens a check, so the log tells where it came from.
    pub(super) fn mask_lines(&self) -> Option<String> {
        self.result.as_ref().ok().map(CheckResult::mask_lines).filter(|lines| !lines.is_empty())
    }

    /// Gives the error of a check that was demanded, and did not pass.
    pub(super) fn tell(self, workspace: &mut Workspace, name: &str) -> Option<Error> {
        let error = match self.result {
            Ok(checked) => {
                let learnt = checked.in_words();
                let Some(Unexplained { mut outcome, why }) = checked.unexplained else {
                    let learnt = learnt.as_deref().unwrap_or("Nothing varied.");
                    workspace.inform(format!("Checked in {}. {learnt}", count(checked.runs, "replay")));
                    return None;
                };
                learnt.into_iter().for_each(|learnt| workspace.inform(learnt));
                if !outcome.differences().is_empty() {
                    // A recording that replaces another is checked in a temporary file.
                    outcome.amend(|raw| raw.name = name.to_owned());
                    let diff = plain_diff(&outcome);
                    workspace.inform(Vec::from_iter(diff.lines().take(MAX_LINES)).join("\n"));
                }
                why.at("a replay does not pass yet")
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                let name = shell_words::quote(name);
                workspace
                    .inform(format!("The check was interrupted. `tuirec stabilize {name}` makes up for it."));
                return self.is_demanded.then_some(error);
            }
            Err(error) if self.is_demanded => error.at("the check failed"),
            Err(error) => {
                workspace
                    .inform(format!("The check is left out: {}.", error.message().trim_end_matches('.')));
                error.hint().into_iter().for_each(|hint| workspace.hint(hint));
                return None;
            }
        };
        if self.is_demanded {
            return Some(error);
        }
        workspace.warn(error.message());
        error.hint().into_iter().for_each(|hint| workspace.hint(hint));
        None
    }
}
