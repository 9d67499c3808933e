//! The one comparison: checkpoints, masks and differences. It runs nothing.

mod alignment;
mod casts;
mod change;
mod comparer;
mod cursor;
#[allow(dead_code)]
mod detail;
#[cfg(test)]
mod diff_tests;
mod difference;
mod excerpt;
mod finder;
mod inputs;
#[allow(dead_code)]
mod json;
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
mod rows;
mod scrolled;
mod shift;
mod suggest;
#[cfg(test)]
mod tests;
mod timeline;
mod transcript;

pub use casts::{Comparison, compare_casts};
pub use change::Change;
pub use comparer::Comparer;
#[allow(unused_imports)]
pub use detail::{DetailLine, Sign, text_diff};
pub use difference::{Difference, DifferenceKind, RowChange, Side};
pub use inputs::recoded;
#[allow(unused_imports)]
pub use json::{JsonChange, json_changes};
pub use leftovers::leftover_differences;
pub use masks::Masks;
pub use modes::is_lost_click;
pub use pattern::{Pattern, find_text};
pub use probes::probe_difference;
pub use rows::changed_rows;
pub use scrolled::{ScrolledLines, View};
pub use suggest::narrowest_masks;
pub use timeline::{Action, SETTLE, Step, Timeline};
