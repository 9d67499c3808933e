//! The waits before each step: those that the recording stores, and those that its timing shows a need for.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::line::{ListedStep, quoted};
use crate::base::error::Result;
use crate::judge::{Action, Masks, Pattern, SETTLE, Step};
use crate::recording::cast::{
    Assertion, Awaited, Ending, Event, Found, Hold, Part, Playback, Template, Unsettled,
};
use crate::run::drive::durations::{
    CLICK_HOLD, DOUBLE_PRESS, FIRST_PAINT, INTERRUPT_HOLD, LONGEST_PAUSE, WORK_PATIENCE,
};
use crate::run::steps::waits::DEFAULT_TIMEOUT;
use crate::terminal::input::{Key, Stroke, strokes};
use crate::terminal::screen::Screen;

/// Of the screens between two steps, so many of the last are looked at.
const MAX_PASSING_SCREENS: usize = 64;

/// Enough of a row to know it by.
const LONGEST_TEXT: usize = 40;

/// Follows a recording from step to step.
pub struct WaitFinder<'a> {
    pub playback: Playback,
    pub masks: Arc<Masks>,
    pub holds: Vec<Hold>,
    pub root: &'a Path,
}

/// A screen between two steps that stood for so long that a script could have taken it for the settled one.
struct Passing {
    /// From the step before.
    until: Duration,
    screen: Screen,
}

impl WaitFinder<'_> {
    /// The waits before the last of `steps`, which are the last so far.
    pub fn before(&mut self, steps: &[Step]) -> Result<Vec<ListedStep>> {
        let Some((step, earlier)) = steps.split_last() else { return Ok(Vec::new()) };
        let (events, mut passing) = self.read_up_to(step)?;
        let here = step.number..step.number;
        let mut lines: Vec<_> = events.iter().filter_map(|event| self.stored(event, step.number)).collect();
        let assertions = || {
            events.iter().filter_map(|event| match event {
                Event::Assertion(asserted) => Some(&asserted.assertion),
                _ => None,
            })
        };
        let masks = self.masks.at(step.number);
        while passing.pop_back_if(|last| masks.same_cells(&last.screen, &step.screen)).is_some() {}

        let mut derived = Vec::new();
        let mut pause = self.pause_before(step, earlier);
        if let Action::End(Ending::Exited(status)) = &step.action {
            if !assertions().any(|assertion| matches!(assertion, Assertion::WaitExit { .. })) {
                let status = if status.signal.is_some() { "any".to_owned() } else { status.code.to_string() };
                derived.push(format!("wait-exit {status}{}", timeout_for(step.gap).unwrap_or_default()));
            }
        } else if let Some(last) = passing.back().filter(|last| last.until > step.wait)
            && !assertions().any(Assertion::is_wait)
        {
            let follows_command = earlier.last().is_some_and(|last| matches!(last.action, Action::Shell(_)));
            let is_first_paint =
                earlier.is_empty() && last.screen.text().is_empty() && last.until < FIRST_PAINT;
            let timeout = timeout_for(last.until).unwrap_or_default();
            if is_first_paint || step.unsettled == Some(Unsettled::TypedAhead) {
                // A script waits for the first paint by itself, and a key that was typed ahead waited for nothing.
            } else if step.found() == Some(Found::AtRest) && !follows_command {
                if !has_only_worked(step) || 2 * last.until > WORK_PATIENCE {
                    derived.push(format!("wait-rest{timeout}"));
                }
            } else if step.unsettled.is_some() && step.gap < DOUBLE_PRESS {
                // The key came too soon to be a reaction to the screen.
            } else if let Some(wait) = wait_for_sight(&step.screen, &passing, &masks) {
                derived.push(wait + &timeout);
            } else {
                pause = pause.max(step.gap.min(2 * last.until));
            }
        }
        if pause > step.wait {
            derived.insert(0, format!("wait {}", millis(pause - step.wait)));
        }
        lines.extend(
            derived
                .into_iter()
                .map(|text| ListedStep { is_derived: true, ..ListedStep::new(text, here.clone()) }),
        );
        Ok(lines)
    }

    /// The stored waits and assertions before `step`, and the screens that passed.
    fn read_up_to(&mut self, step: &Step) -> Result<(Vec<Event>, VecDeque<Passing>)> {
        let (mut events, mut passing) = (Vec::new(), VecDeque::<Passing>::new());
        while let Some(timed) = self.playback.reader.next_event()? {
            let until = timed.time.saturating_sub(step.time - step.gap);
            let last = passing.back().map_or(Duration::ZERO, |last| last.until);
            if matches!(timed.event, Event::Output(_)) && until >= last + SETTLE {
                passing.drain(..usize::from(passing.len() == MAX_PASSING_SCREENS));
                passing.push_back(Passing { until, screen: self.playback.screen() });
            }
            self.playback.apply(&timed.event);
            match timed.event {
                event if event.is_step() => break,
                event @ (Event::Wait(_) | Event::Assertion(_)) => events.push(event),
                _ => {}
            }
        }
        Ok((events, passing))
    }

    fn stored(&self, event: &Event, step: usize) -> Option<ListedStep> {
        let mut assertion = match event {
            Event::Wait(time) => return Some(ListedStep::new(format!("wait {}", millis(*time)), step..step)),
            Event::Assertion(asserted) if !asserted.assertion.is_result() => asserted.assertion.clone(),
            _ => return None,
        };
        let (mut secrets, has_regex) = (Vec::new(), !matches!(assertion, Assertion::ExpectState { .. }));
        for template in assertion.templates_mut() {
            let mut word = written(template, self.root);
            // `${NAME}` itself is no valid regex.
            for name in template.secrets().filter(|_| has_regex) {
                word = word.replace(&format!("${{{name}}}"), &format!("[$][{{]{name}[}}]"));
            }
            secrets.extend(template.secrets().map(str::to_owned));
            *template = Template::of(quoted(&word).as_bytes());
        }
        let any = if matches!(assertion, Assertion::WaitExit { status: None, .. }) { " any" } else { "" };
        let timeout = assertion.timeout().map(|timeout| format!(" {}", millis(timeout))).unwrap_or_default();
        Some(ListedStep { secrets, ..ListedStep::new(format!("{assertion}{any}{timeout}"), step..step) })
    }

    /// The pause that a script must keep: a hold, or what keeps two presses from being a double one.
    fn pause_before(&self, step: &Step, earlier: &[Step]) -> Duration {
        let holds = self.holds.iter().filter(|hold| hold.step == step.number);
        let hold = holds.map(|hold| Duration::from_millis(hold.ms).min(LONGEST_PAUSE)).max();
        let (cap, distance) = match first_stroke(step) {
            Some(Stroke::Key(key)) if key == Key::ctrl('c') => (INTERRUPT_HOLD, 1),
            // The release comes between.
            Some(Stroke::Mouse(mouse)) if mouse.is_click() => (CLICK_HOLD, 2),
            _ => (Duration::ZERO, 0),
        };
        let same =
            earlier.iter().rev().take(distance).find(|other| first_stroke(other) == first_stroke(step));
        let apart = same.map(|same| step.time - same.time).filter(|apart| *apart > DOUBLE_PRESS);
        hold.max(apart.map(|apart| apart.min(cap))).unwrap_or_default()
    }
}

/// Whether the program waited for nothing but input since the step before. Each step of a script waits for such
/// work by itself, and on a loaded machine any key may take long.
fn has_only_worked(step: &Step) -> bool {
    step.awaited == Some(Awaited { found: Found::AtRest, ..Awaited::default() })
}

fn first_stroke(step: &Step) -> Option<Stroke> {
    let Action::Input(input) = &step.action else { return None };
    strokes(input.parts().first()?.literal()?).next().map(|(stroke, _)| stroke)
}

/// A wait that `last` ends, and none of the screens before it.
fn wait_for_sight(last: &Screen, passing: &VecDeque<Passing>, masks: &Masks) -> Option<String> {
    let shows = |regex: &str, screen: &Screen| Pattern::new(regex).is_ok_and(|pattern| pattern.is_on(screen));
    let passed = || passing.iter().map(|passing| &passing.screen);
    let is_new = |regex: &String| shows(regex, last) && !passed().any(|screen| shows(regex, screen));
    let is_gone = |regex: &String| !shows(regex, last) && passed().all(|screen| shows(regex, screen));
    let coming = regexes(last, masks).into_iter().find(is_new);
    coming.map(|regex| format!("wait-for {}", quoted(&regex))).or_else(|| {
        let going = regexes(&passing.back()?.screen, masks).into_iter().find(is_gone);
        going.map(|regex| format!("wait-gone {}", quoted(&regex)))
    })
}

/// Regexes for the rows that no mask touches. The lowest come first, and those with numbers, which may vary, last.
fn regexes(screen: &Screen, masks: &Masks) -> Vec<String> {
    let mut regexes = Vec::new();
    for (row, _) in screen.rows.iter().zip(masks.spans(screen)).rev().filter(|(_, spans)| spans.is_empty()) {
        let words = row.trimmed().trim_matches(|character: char| !character.is_alphanumeric());
        let start: String = words.chars().take(LONGEST_TEXT).collect();
        regexes.extend((!words.is_empty()).then(|| regex::escape(start.trim_end())));
        regexes.extend((!row.trimmed().is_empty()).then(|| format!("^{}$", regex::escape(row.trimmed()))));
    }
    regexes.sort_by_key(|regex| regex.contains(|character: char| character.is_ascii_digit()));
    regexes
}

/// With its space in front. `None` where the default is ample for what took `time`.
pub fn timeout_for(time: Duration) -> Option<String> {
    (2 * time > DEFAULT_TIMEOUT).then(|| format!(" {}s", 2 * time.as_secs() + 2))
}

fn millis(time: Duration) -> String {
    match time.as_millis() {
        whole if whole % 1000 == 0 => format!("{}s", whole / 1000),
        millis => format!("{millis}ms"),
    }
}

/// With the project's place filled in, and `${NAME}` for a secret.
pub fn written(template: &Template, root: &Path) -> String {
    let filled = |part: &Part| match part {
        Part::Root { .. } => Part::Text(root.to_string_lossy().into_owned()),
        other => other.clone(),
    };
    template.parts().iter().map(filled).collect::<Template>().to_string()
}
