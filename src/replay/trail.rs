//! What a run has been through so far, as far as it may explain a mismatch.

use std::sync::Arc;
use std::time::Duration;

use crate::compare::Step;
use crate::screen::Screen;

#[derive(Default)]
pub struct Trail {
    /// The screens before the last step: the recorded one and the live one.
    last: Option<(Screen, Arc<Screen>)>,
    /// For each row of the live screen, the first step that found it as it is.
    appeared: Vec<Moment>,
    /// The last step whose screen showed that the program had taken the input before it.
    last_proof: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Copy, Default)]
struct Moment {
    step: usize,
    recorded: Duration,
    live: Duration,
}

/// What a run left out of the pause before a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub step: usize,
    pub pause: Duration,
    /// A `wait` step made the pause.
    pub is_scripted: bool,
}

/// Rows that the recording changes at this step stand as they stood. A key may have been dropped, or
/// they may change with the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stale {
    /// The first step whose pause may matter.
    pub from: usize,
    /// How far the run has got ahead of the recording since those rows appeared.
    pub lead: Duration,
}

impl Trail {
    /// `step` is taken now, at `live`.
    pub fn pass(&mut self, step: &Step, live: Arc<Screen>, now: Duration, is_checked: bool) {
        let moment = Moment { step: step.number, recorded: step.time, live: now };
        self.appeared.resize(live.rows.len(), moment);
        if let Some((recorded, before)) = &self.last {
            for (index, row) in live.rows.iter().enumerate() {
                if before.rows.get(index) != Some(row) {
                    self.appeared[index] = moment;
                }
            }
            if is_checked && recorded.rows != step.screen.rows {
                self.last_proof = step.number;
            }
        }
        self.last = Some((step.screen.clone(), live));
    }

    /// `rows` are those in which `live` differs from the step's screen. The last step was taken at `since`.
    pub fn staleness(&self, step: &Step, live: &Screen, rows: &[usize], since: Duration) -> Option<Stale> {
        let Some((recorded, before)) = &self.last else {
            return live.text().is_empty().then_some(Stale { from: 1, lead: Duration::ZERO });
        };
        let is_due = |row: &usize| recorded.rows.get(*row) != step.screen.rows.get(*row);
        let due: Vec<_> = rows.iter().copied().filter(is_due).collect();
        let stands = |row: &usize| before.rows.get(*row) == live.rows.get(*row);
        // An editor whose ruler is now on another row has taken the key: the recorded row was wrong already
        // and stands, and another row has changed.
        let has_moved = due.iter().all(|row| before.rows.get(*row) != recorded.rows.get(*row))
            && !rows.iter().all(stands);
        let is_stale = match &*due {
            [] => before.rows == live.rows && before.cursor == live.cursor && *recorded != step.screen,
            due => due.iter().all(stands) && !has_moved,
        };
        let youngest = due.iter().filter_map(|row| Some((self.appeared.get(*row)?, live.rows.get(*row)?)));
        let youngest = youngest.max_by_key(|(moment, _)| moment.step);
        // Text may go after a while, as a toast does. What was there from the start is no toast.
        let toast = youngest.filter(|(moment, row)| moment.step > 1 && !row.trimmed().is_empty());
        let lead = youngest.map_or(Duration::ZERO, |(moment, _)| {
            (step.time - step.gap - moment.recorded).saturating_sub(since.saturating_sub(moment.live))
        });
        let from = toast.map_or(self.last_proof, |(moment, _)| moment.step.min(self.last_proof));
        is_stale.then_some(Stale { from, lead })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::Action;

    fn screen(rows: &str) -> Screen {
        Screen::drawn("10x2", &rows.replace('|', "\r\n"))
    }

    fn step(number: usize, rows: &str) -> Step {
        Step { action: Action::Marker(String::new()), ..Step::unrecorded(number, screen(rows)) }
    }

    /// Each pair is the screen of the last step, and that of this one. Both rows differ now.
    fn is_stale(recorded: [&str; 2], live: [&str; 2]) -> bool {
        let mut trail = Trail::default();
        trail.pass(&step(1, recorded[0]), Arc::new(screen(live[0])), Duration::ZERO, true);
        trail.staleness(&step(2, recorded[1]), &screen(live[1]), &[0, 1], Duration::ZERO).is_some()
    }

    #[test]
    fn a_change_that_comes_on_another_row_is_not_waited_for() {
        assert!(!is_stale(["text|1,1", "text|2,1"], ["1,1|", "2,1|"]));
    }

    #[test]
    fn a_toast_is_still_waited_for_beside_other_differences() {
        assert!(is_stale(["old|saved", "old|"], ["new|stored", "new|stored"]));
        assert!(is_stale(["old|saved", "old|"], ["old|saved", "new|saved"]));
    }
}
