//! Runs the steps of an edit.

use std::io::{Write, stdout};
use std::time::Duration;

use super::listing::ListedStep;
use super::repairs::identity;
use super::revision::{Planned, Revision};
use super::run::Runner;
use super::step::ScriptStep;
use super::{StepContext, failed};
use crate::base::error::{Error, ErrorKind, Result};
use crate::judge::Pattern;
use crate::os::UserTerminal;
use crate::run::drive::await_prompt;
use crate::run::drive::durations::PATIENCE;
use crate::run::session::Session;
use crate::terminal::render::painter::Painter;

/// What follows `Ctrl+\` at the keyboard.
const HAND_BACK: char = 'd';
const DROP_NEXT: char = 'x';
const END_HERE: char = 'q';

impl Revision<'_> {
    pub fn run(&mut self, session: &mut Session, context: &mut StepContext) -> Result<()> {
        let runner = &mut Runner::new(session, context)?;
        let mut are_showing = vec![false; self.insertions.len()];
        loop {
            self.insert_what_is_due(runner, &mut are_showing)?;
            if self.handover.is_some_and(|step| self.has_reached(step)) {
                self.hand_over(runner)?;
            }
            let Some(next) = self.planned.front() else { break };
            let step = with_secrets(&next.step, next.origin.as_ref(), runner.session)?;
            if self.awaits_insertion(runner, &step, &are_showing)? {
                continue;
            }
            // A new dialog may hold up the wait just before the handover, and be why the user wants the keyboard.
            // So that wait is cut short, and its failure hands over too.
            let start = next.origin.as_ref().map(|line| line.steps.start);
            let last_chance = self.handover.filter(|step| start == Some(*step));
            let step = match last_chance {
                Some(number) => within(step, self.listing.steps[number - 1].gap + PATIENCE),
                None => step,
            };
            match self.take(runner, &step, next.origin.as_ref()) {
                Ok(()) => drop(self.planned.pop_front()),
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(_) if last_chance.is_some() => self.hand_over(runner)?,
                Err(error) => return Err(runner.explain(error).at(&next.place)),
            }
        }
        runner.session.reach_step(self.listing.steps.len());
        runner.catch_up()
    }

    fn take(&self, runner: &mut Runner, step: &ScriptStep, origin: Option<&ListedStep>) -> Result<()> {
        if let Some(line) = origin {
            let recorded = &self.listing.steps[line.steps.start - 1];
            runner.session.reach_step(recorded.number);
            runner.session.set_date_at_next_step(recorded.clock.filter(|_| !line.steps.is_empty()));
            let kept = &self.listing.steps[line.steps.start - 1..line.steps.end - 1];
            runner.kept = kept.iter().map(|step| (step.gap, step.clock)).collect();
            if let ScriptStep::Secret(_) = step {
                runner.await_turn(true)?;
                let deadline = runner.session.now() + PATIENCE;
                if !await_prompt(runner.session, &runner.context.masks, recorded, deadline)? {
                    return Err(failed("a secret is due, and the terminal is not at its prompt"));
                }
            }
        }
        let result = runner.run(step);
        runner.kept.clear();
        // The user did not write a derived wait, so it does not become an assertion. Only the exit has to come.
        let derived = origin.filter(|line| line.is_derived);
        match (result, derived) {
            (Err(error), Some(line))
                if error.kind() == ErrorKind::StepFailed && !matches!(step, ScriptStep::WaitExit { .. }) =>
            {
                runner
                    .session
                    .gathered
                    .notices
                    .push(format!("went on after `{}` had waited in vain", line.text));
            }
            (result, _) => result?,
        }
        if let Some(assertion) = step.assertion().filter(|_| derived.is_none()) {
            runner.session.store_assertion(assertion.into());
        }
        if let Some(line) = origin {
            runner.session.reach_step(line.steps.end);
        }
        Ok(())
    }

    /// Puts the steps for a screen that has just come in front, unless they are there already.
    fn insert_what_is_due(&mut self, runner: &mut Runner, are_showing: &mut [bool]) -> Result<()> {
        if self.insertions.is_empty() {
            return Ok(());
        }
        runner.catch_up()?;
        let (screen, is_running) = (runner.session.screen(), runner.session.exit_status().is_none());
        for ((pattern, steps), is_showing) in self.insertions.iter().zip(are_showing).rev() {
            let was_showing = std::mem::replace(is_showing, pattern.is_on(&screen));
            if was_showing || !*is_showing || !is_running || self.goes_on_with(steps) {
                continue;
            }
            self.has_changed = true;
            for step in steps.iter().rev() {
                self.planned.push_front(Planned {
                    step: step.clone(),
                    place: "--insert".into(),
                    origin: None,
                });
            }
        }
        Ok(())
    }

    /// Whether these are the next steps, if the waits before them are passed over.
    fn goes_on_with(&self, steps: &[ScriptStep]) -> bool {
        let is_wait = |planned: &&Planned| planned.origin.as_ref().is_some_and(|line| line.steps.is_empty());
        let is_derived = |planned: &&Planned| planned.origin.as_ref().is_some_and(|line| line.is_derived);
        let coming = || self.planned.iter().filter(|planned| !is_derived(planned));
        (0..=coming().take_while(is_wait).count()).any(|waits| {
            let next = coming().skip(waits).take(steps.len()).map(|planned| identity(&planned.step));
            next.eq(steps.iter().map(identity))
        })
    }

    /// Whether a screen to insert at comes before what `step` waits for, which it may be holding up.
    fn awaits_insertion(&self, runner: &mut Runner, step: &ScriptStep, are_showing: &[bool]) -> Result<bool> {
        let (awaited, timeout) = match step {
            _ if self.insertions.is_empty() => return Ok(false),
            ScriptStep::WaitFor(pattern, timeout) => (Some(pattern), *timeout),
            ScriptStep::WaitExit { timeout, .. } => (None, *timeout),
            _ => return Ok(false),
        };
        let has_come = |session: &mut Session| {
            let mut all = self.insertions.iter().zip(are_showing);
            all.any(|((pattern, _), was_showing)| !was_showing && pattern.is_on(&session.screen()))
        };
        runner.await_sight(timeout, |session| {
            has_come(session) || awaited.is_some_and(|pattern| pattern.is_on(&session.screen()))
        })?;
        Ok(has_come(runner.session))
    }

    /// Whether all before the recording's `step` has run, also its waits.
    fn has_reached(&self, step: usize) -> bool {
        let next = self.planned.front().and_then(|planned| planned.origin.as_ref());
        next.is_none_or(|line| line.steps.end > step)
    }

    fn hand_over(&mut self, runner: &mut Runner) -> Result<()> {
        self.handover = None;
        runner.catch_up()?;
        if let Some(status) = runner.session.exit_status() {
            return Err(failed(format!("the program has exited ({status}) before it was your turn"))
                .with_hint("start from an earlier step"));
        }
        runner.session.lend_keyboard(&[HAND_BACK, DROP_NEXT, END_HERE])?;
        let mut painter = Painter::new(UserTerminal::size().unwrap_or_default()).with_input_modes();
        let followed = self.follow_keyboard(runner.session, &mut painter);
        show(&painter.restore());
        runner.session.take_keyboard_back();
        followed
    }

    fn follow_keyboard(&mut self, session: &mut Session, painter: &mut Painter) -> Result<()> {
        let (mut window, mut asked_at) = (UserTerminal::size().unwrap_or_default(), session.last_input_at());
        while session.exit_status().is_none() {
            if let Some(size) = UserTerminal::size().filter(|size| *size != window) {
                window = size;
                painter.resize(size);
            }
            // In a window with no row to spare, the bar goes at the first key.
            let has_room = window.rows() > session.size().rows() || session.last_input_at() == asked_at;
            let bar = match session.types_secretly() {
                true => Some(r"Secret typing is on. Ctrl+\ s turns it off".to_owned()),
                false => has_room.then(|| self.bar()),
            };
            painter.set_status(bar.as_deref());
            if !session.modes().synchronized_update {
                show(&painter.paint(&session.screen()));
            }
            session.pump(None)?;
            match session.take_hotkey() {
                Some(HAND_BACK) => return Ok(()),
                Some(END_HERE) => break,
                Some(_) => {
                    self.planned.pop_front();
                    asked_at = session.last_input_at();
                }
                None => {}
            }
        }
        self.planned.clear();
        Ok(())
    }

    fn bar(&self) -> String {
        let next = self.planned.front().and_then(|planned| planned.origin.as_ref());
        let next = next.map_or("the end", |line| &line.text);
        format!(
            r"Ctrl+\ then {HAND_BACK}: hand back, {END_HERE}: end here, {DROP_NEXT}: drop the next, which is {next}"
        )
    }
}

/// A terminal that has gone is noticed at the keyboard.
fn show(text: &str) {
    let _ = stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush());
}

fn within(step: ScriptStep, limit: Duration) -> ScriptStep {
    match step {
        ScriptStep::WaitFor(pattern, timeout) => ScriptStep::WaitFor(pattern, timeout.min(limit)),
        ScriptStep::WaitGone(pattern, timeout) => ScriptStep::WaitGone(pattern, timeout.min(limit)),
        ScriptStep::WaitOutput(pattern, timeout) => ScriptStep::WaitOutput(pattern, timeout.min(limit)),
        other => other,
    }
}

/// With the values that the recording has gaps for. They become gaps again on their way to the cast.
fn with_secrets(step: &ScriptStep, origin: Option<&ListedStep>, session: &mut Session) -> Result<ScriptStep> {
    let Some(line) = origin.filter(|line| !line.secrets.is_empty()) else { return Ok(step.clone()) };
    let secrets = &*session.secrets();
    let filled = |text: &str| {
        line.secrets.iter().fold(text.to_owned(), |text, name| {
            text.replace(
                &format!("${{{name}}}"),
                &String::from_utf8_lossy(secrets.value(name).unwrap_or_default()),
            )
        })
    };
    let pattern = |old: &Pattern| {
        let regex = filled(&old.to_string().replace("[$][{]", "${").replace("[}]", "}"));
        Pattern::new(&regex).map_err(|error: Error| secrets.redact_error(&error))
    };
    Ok(match step {
        ScriptStep::SideCommand(kind, command, timeout) => {
            ScriptStep::SideCommand(*kind, filled(command), *timeout)
        }
        ScriptStep::Expect(old) => ScriptStep::Expect(pattern(old)?),
        ScriptStep::ExpectRequest(old) => ScriptStep::ExpectRequest(pattern(old)?),
        ScriptStep::WaitFor(old, timeout) => ScriptStep::WaitFor(pattern(old)?, *timeout),
        ScriptStep::WaitGone(old, timeout) => ScriptStep::WaitGone(pattern(old)?, *timeout),
        ScriptStep::WaitOutput(old, timeout) => ScriptStep::WaitOutput(pattern(old)?, *timeout),
        ScriptStep::ExpectState { pointer, value } => ScriptStep::ExpectState {
            pointer: filled(pointer),
            value: crate::judge::map_texts(value, &filled),
        },
        other => other.clone(),
    })
}
