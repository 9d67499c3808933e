//! The gate for secrets, for results. Every report is made from an [`Outcome`], and only this file can make or
//! change one.

use std::ops::Deref;
use std::path::Path;

use super::NewCast;
use super::outcome::{RawOutcome, Run};
use crate::audit::was_withheld_from_log;
use crate::base::error::{Error, Result};
use crate::base::pipes;
use crate::project::Project;
use crate::recording::cast;
use crate::recording::secrets::{self, Secrets};

/// The result of replaying one recording. `Display` prints it with its diff.
#[derive(Debug, Default)]
pub struct Outcome(RawOutcome);

#[doc(hidden)]
impl Deref for Outcome {
    type Target = RawOutcome;

    fn deref(&self) -> &RawOutcome {
        &self.0
    }
}

impl Outcome {
    /// What `change` adds passes the gate too.
    pub(crate) fn amend(&mut self, change: impl FnOnce(&mut RawOutcome)) {
        change(&mut self.0);
        self.0.redact();
    }

    pub(crate) fn hint(&mut self, hint: impl Into<String>) {
        self.amend(|raw| raw.hints.push(hint.into()));
    }

    /// Fails if the verdict is `error`.
    pub(crate) fn into_result(mut self) -> Result<Self> {
        self.0.error.take().map_or(Ok(self), Err)
    }
}

impl RawOutcome {
    /// Redacts its texts, and withholds all that it quotes if a secret can be read from a cast or from a difference.
    pub(crate) fn publish(mut self, project: &Project, secrets: &Secrets) -> Outcome {
        match self.casts_show_secret(project, secrets) {
            Ok(true) => self.withhold(),
            Ok(false) => {}
            // Nothing was taken from a cast that cannot be read, and the outcome already says why.
            Err(_) if self.recorded.steps == 0 && self.error.is_some() => {}
            Err(unread) => {
                self.withhold();
                self.error.get_or_insert(unread);
            }
        }
        self.secrecy.secrets = secrets.clone();
        self.redact();
        Outcome(self)
    }

    fn redact(&mut self) {
        let differences = self.comparison.differences.iter().chain(&self.comparison.notices);
        if differences.chain(&self.course.first_run).any(|difference| self.secrecy.secrets.is_in(difference))
        {
            self.withhold();
        }
        // Each field is named, so that a new one does not compile until it is decided on.
        let Self {
            run: Run { command, program, probes, cast: _ },
            course,
            error,
            warnings,
            hints,
            secrecy,
            // Reports are looked up by these, and the project's own history has them anyway.
            name: _,
            path: _,
            // Withheld above, if need be.
            comparison: _,
            // These have no text that a report prints.
            recorded: _,
            masks: _,
            updated: _,
            known_changes: _,
        } = self;
        let secrets = &secrecy.secrets;
        *error = error.take().map(|error| secrets.redact_error(&error));
        let paths = program.iter_mut().flat_map(|program| {
            program.files.iter_mut().map(|file| &mut file.path).chain([&mut program.path])
        });
        let handled = course.handled.iter_mut().map(|handled| &mut handled.regex);
        for text in command.iter_mut().chain(hints).chain(warnings).chain(paths).chain(handled) {
            *text = secrets.redact(text);
        }
        probes.iter_mut().for_each(|call| secrets.redact_call(call));
    }

    fn casts_show_secret(&self, project: &Project, secrets: &Secrets) -> Result<bool> {
        // A pipe that was not kept cannot be read again, and is neither logged nor put in a page.
        let is_readable = |path: &Path| path.is_file() || pipes::is_kept(path);
        let shows = |path: &Path| Ok::<_, Error>(is_readable(path) && secrets::shows_secret(path, secrets)?);
        let new_cast_does = match &self.run.cast {
            Some(NewCast::Temporary(sealed)) => secrets::is_marked(&cast::Reader::open(sealed)?.header),
            Some(NewCast::Given(path)) => shows(path)?,
            None => false,
        };
        let has_secrets = secrets.are_in_use() || !project.config.secrets.is_empty();
        Ok(new_cast_does
            || shows(&self.path)?
            || has_secrets && was_withheld_from_log(project, &self.path).unwrap_or(false))
    }

    /// Drops all that quotes the run, and keeps its casts out of the log.
    pub(crate) fn withhold(&mut self) {
        if std::mem::replace(&mut self.secrecy.is_withheld, true) {
            return;
        }
        let differences = self.comparison.differences.iter_mut().chain(&mut self.comparison.notices);
        differences.chain(&mut self.course.first_run).for_each(|one| *one = one.withheld());
        self.hints
            .push("a secret shows on a screen, so screens are left out, and only hashes are logged".into());
    }
}

#[cfg(test)]
mod tests {
    use super::super::outcome::Handled;
    use super::*;
    use crate::judge::{Difference, DifferenceKind};

    const SECRET: &str = "hunter2-and-more";

    #[test]
    fn a_secret_is_in_no_report_whether_it_comes_before_the_gate_or_after() {
        let plantings: [fn(&mut RawOutcome); 6] = [
            |raw| raw.hints.push(SECRET.into()),
            |raw| raw.warnings.push(SECRET.into()),
            |raw| raw.run.command.push(SECRET.into()),
            |raw| raw.error = Some(Error::invalid(SECRET).with_hint(SECRET)),
            |raw| raw.course.handled.push(Handled { step: 1, regex: SECRET.into() }),
            |raw| raw.comparison.add([Difference::at_step(DifferenceKind::Text, 1, SECRET.into())]),
        ];
        let (folder, mut secrets) = (tempfile::tempdir().unwrap(), Secrets::default());
        let project = Project { root: folder.path().into(), config: Default::default() };
        secrets.insert("PASSWORD", SECRET.into());
        for plant in plantings {
            let (mut early, mut late) =
                (RawOutcome::default(), RawOutcome::default().publish(&project, &secrets));
            plant(&mut early);
            late.amend(plant);
            for outcome in [early.publish(&project, &secrets), late] {
                let printed = format!("{outcome} {} {:?}", outcome.to_json(), outcome.run);
                assert!(!printed.contains(SECRET), "{printed}");
            }
        }
    }
}
