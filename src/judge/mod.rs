//! The one judge, the rule for reruns, and the reasons not to accept a run. It runs nothing.

mod acceptance;
mod alignment;
mod arrival;
mod assertions;
mod casts;
mod change;
mod comparer;
mod comparison;
mod cost;
mod cursor;
mod detail;
#[cfg(test)]
mod diff_tests;
mod difference;
#[cfg(test)]
mod event_tests;
mod events;
mod excerpt;
mod files;
mod finder;
mod forms;
mod habits;
mod inputs;
mod json;
mod judgement;
mod leftovers;
mod line;
mod lookalikes;
#[cfg(test)]
mod mask_tests;
mod masks;
mod modes;
mod pattern;
mod probes;
mod reflow;
mod requests;
pub mod reruns;
mod rows;
mod scrolled;
mod shift;
mod state;
mod step;
mod suggest;
#[cfg(test)]
mod tests;
mod timeline;
mod transcript;

pub use acceptance::{Concern, Consent};
pub use arrival::{MAX_PASSING_SCREENS, passing_text};
pub use assertions::{Condition, Evidence, state_failure};
pub use casts::{KeptSteps, compare_casts, compare_edited, evidence};
pub use change::Change;
pub use comparer::Comparer;
pub use comparison::{Comparison, Stop};
pub use cost::{cost_differences, is_worth_measuring, last_step_costs_more, lowest_cost};
pub use detail::{DetailLine, Sign, text_diff};
pub use difference::{Difference, DifferenceKind, RowChange, RunCount, Side, TextChange};
pub use events::{STACK_TRACES, changes_in};
pub use files::{file_mismatches, same_file};
pub use finder::{Finder, compile_multi_line};
pub use inputs::recoded;
pub use json::{JsonChange, json_changes, map_texts};
pub use judgement::{Judge, Totals, WaitEnd, same_ending};
pub use line::{Cover, Span, cover_at};
pub use masks::Masks;
pub use modes::is_lost_click;
pub use pattern::{Pattern, find_text};
pub use requests::{RequestRules, counted_requests, must_keep_order};
pub use rows::changed_rows;
pub use scrolled::{ScreenView, ScrolledLines};
pub use step::{Action, Step};
pub use timeline::Timeline;

pub use crate::recording::SETTLE;
