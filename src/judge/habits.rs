//! Compares how two runs come to the same screens: whether they flicker, and whether they keep a person waiting.
//!
//! A timer may fall into another step in each run. So a habit counts only where the run has it at several steps
//! more than the recording.

use std::time::Duration;

use super::{DetailLine, Difference, DifferenceKind, Masks, SETTLE, Sign, Step, WaitEnd};
use crate::base::text::count;
use crate::recording::cast::{Awaited, LongestWaits};
use crate::terminal::screen::DrawingCounts;

/// A habit at so many steps is no chance. In a shorter recording, one at each of two or more steps is none either.
const SEVERAL: isize = 3;

/// A person notices an answer that takes so many times as long, and so much longer.
const SLOWER: (u32, Duration) = (3, Duration::from_millis(100));

/// By so much a start has to be slower.
const SLOWER_START: Duration = Duration::from_secs(1);

/// So many times the bytes, and so many more.
const WORDIER: (usize, usize) = (4, 1000);

const IDLE: &str = "cost: idle";

/// One side between two checkpoints.
#[derive(Clone, Copy)]
struct Stretch {
    drawn: DrawingCounts,
    /// `None` where it is not known.
    waited: Option<Duration>,
    /// The longest wait that other runs of the same build had, if any is known.
    longest_wait: Option<Duration>,
    stays_busy: bool,
    has_passing_text: bool,
}

impl Stretch {
    fn waits_longer(self, other: Self, by: Duration) -> bool {
        let longest = other.waited.max(other.longest_wait);
        self.waited.zip(longest).is_some_and(|(one, other)| one >= (SLOWER.0 * other).max(other + by))
    }
}

struct Habit {
    kind: DifferenceKind,
    /// A mask that covers all of it leaves the habit out.
    subject: &'static str,
    message: &'static str,
    /// Whether the first has it, and the second does not.
    shows: fn(Stretch, Stretch) -> bool,
    scope: HabitScope,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HabitScope {
    /// Once is enough, also at the start.
    Once,
    TheStart,
    AfterTheStart,
    /// Where the program slept before it had its screen. What shows during work depends on the machine.
    AfterSleep,
    /// Only where the recorded program had finished. Elsewhere, a longer wait has more output.
    Settled,
}

const HABITS: [Habit; 10] = [
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: scrollback",
        message: "the program wipes the scrollback",
        shows: |one, other| one.drawn.scrollback_wipes > 0 && other.drawn.scrollback_wipes == 0,
        scope: HabitScope::Once,
    },
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: pictures",
        message: "a picture is no longer sent",
        shows: |one, other| one.drawn.pictures == 0 && other.drawn.pictures > 0,
        scope: HabitScope::Once,
    },
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: clears",
        message: "the screen is blanked before it is drawn, outside a synchronised frame, so it flickers",
        shows: |one, other| one.drawn.clears > 0 && other.drawn.clears == 0,
        scope: HabitScope::AfterTheStart,
    },
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: frames",
        message: "the screen is no longer drawn in synchronised frames, so it may show half drawn",
        shows: |one, other| one.drawn.synchronised_frames == 0 && other.drawn.synchronised_frames > 0,
        scope: HabitScope::AfterTheStart,
    },
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: cursor",
        message: "the cursor is hidden and shown again at each key",
        shows: |one, other| one.drawn.cursor_hidings > 0 && other.drawn.cursor_hidings == 0,
        scope: HabitScope::AfterTheStart,
    },
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: passing text",
        message: "text that the recording lacks shows for a moment before the screen is finished",
        shows: |one, _| one.has_passing_text,
        scope: HabitScope::AfterSleep,
    },
    Habit {
        kind: DifferenceKind::Drawing,
        subject: "drawing: bytes",
        message: "the same screens take several times the bytes",
        shows: |one, other| {
            one.drawn.bytes >= (WORDIER.0 * other.drawn.bytes).max(other.drawn.bytes + WORDIER.1)
        },
        scope: HabitScope::Settled,
    },
    Habit {
        kind: DifferenceKind::Cost,
        subject: "cost: waiting",
        message: "the program waits noticeably longer before it answers a key",
        shows: |one, other| one.waits_longer(other, SLOWER.1),
        scope: HabitScope::AfterTheStart,
    },
    Habit {
        kind: DifferenceKind::Cost,
        subject: "cost: start",
        message: "the program waits noticeably longer before its first screen",
        shows: |one, other| one.waits_longer(other, SLOWER_START),
        scope: HabitScope::TheStart,
    },
    Habit {
        kind: DifferenceKind::Cost,
        subject: IDLE,
        message: "the program keeps a processor busy where the recorded one was idle",
        shows: |one, other| one.stays_busy && !other.stays_busy,
        scope: HabitScope::Settled,
    },
];

/// Of one habit.
#[derive(Clone, Default)]
struct Tally {
    /// The steps at which only the run has it, less those at which only the recording has.
    more: isize,
    /// The steps at which it could have shown.
    of: isize,
    is_proved: bool,
    first: Option<Difference>,
}

#[derive(Clone, Default)]
pub struct HabitComparer {
    /// At the last checkpoint. `None` before the first.
    drawn: Option<[DrawingCounts; 2]>,
    tallies: [Tally; HABITS.len()],
    longest_waits_ms: LongestWaits,
}

impl HabitComparer {
    pub fn new(longest_waits_ms: LongestWaits) -> Self {
        Self { longest_waits_ms, ..Self::default() }
    }

    /// `has_matched` is false where the run had another screen, and so another time to draw.
    pub fn note(&mut self, step: &Step, wait: &WaitEnd, has_matched: bool) {
        let earlier = self.drawn.replace([step.wait_end.drawn, wait.drawn]);
        let [old, new] = earlier.unwrap_or_default();
        let was = Stretch {
            drawn: step.wait_end.drawn.since(old),
            waited: Some(step.recorded_wait()),
            longest_wait: self.longest_waits_ms.get(&step.number).copied().map(Duration::from_millis),
            stays_busy: false,
            has_passing_text: false,
        };
        let WaitEnd { waited, stays_busy, has_passing_text, .. } = *wait;
        let is = Stretch {
            drawn: wait.drawn.since(new),
            waited,
            longest_wait: None,
            stays_busy,
            has_passing_text,
        };
        let has_answered = earlier.is_some() && has_matched && was.drawn.bytes > 0 && is.drawn.bytes > 0;
        let ends_busy = step.ends_ready_for_keys() && is.stays_busy;
        for (habit, tally) in HABITS.iter().zip(&mut self.tallies) {
            // It has had the whole time-out to finish, and no later step can show the habit again.
            let is_proved = ends_busy && habit.subject == IDLE;
            let counts = match habit.scope {
                _ if is_proved => true,
                HabitScope::Once => true,
                HabitScope::TheStart => step.number == 1 && has_matched,
                HabitScope::AfterSleep => has_answered && !step.awaits_exit() && waited >= Some(SETTLE),
                HabitScope::AfterTheStart => has_answered && !step.awaits_exit(),
                HabitScope::Settled => {
                    has_answered && !step.awaits_exit() && step.awaited.is_some_and(Awaited::had_settled)
                }
            };
            if !counts {
                continue;
            }
            let shows = (habit.shows)(is, was);
            tally.of += 1;
            tally.is_proved |= is_proved;
            tally.more += isize::from(shows) - isize::from((habit.shows)(was, is));
            if shows {
                tally.first.get_or_insert_with(|| {
                    Difference::new(habit.kind, step, habit.message).about(habit.subject)
                });
            }
        }
    }

    /// Once the run is over.
    pub fn differences(&self, masks: &Masks) -> Vec<Difference> {
        let difference = |(habit, tally): (&Habit, &Tally)| {
            let least = if matches!(habit.scope, HabitScope::Once | HabitScope::TheStart) || tally.is_proved {
                1
            } else {
                tally.of.clamp(2, SEVERAL)
            };
            let how_often =
                format!("at {} more than in the recording", count(tally.more.unsigned_abs(), "step"));
            let first =
                tally.first.clone().filter(|_| tally.more >= least && !masks.cover_name(habit.subject))?;
            let line = DetailLine::new(Sign::Context, &how_often);
            Some(first.with_lines((habit.scope != HabitScope::TheStart).then_some(line)))
        };
        HABITS.iter().zip(&self.tallies).filter_map(difference).collect()
    }
}
