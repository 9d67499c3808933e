//! Compares what two runs left behind at their exit.

use std::collections::BTreeSet;

use super::difference::{Difference, DifferenceKind};
use super::masks::Masks;
use super::step::Step;
use crate::base::text::one_line;
use crate::base::{LeftBehind, Leftovers};

/// `step` is the end, at which both programs exited in the same way.
pub fn leftover_differences(
    step: &Step,
    old: &LeftBehind,
    new: &LeftBehind,
    masks: &Masks,
) -> Vec<Difference> {
    let mut changes = Vec::new();
    for setting in new.settings.iter().filter(|setting| !old.settings.contains(setting)) {
        changes.push((*setting, format!("the program leaves {setting}")));
    }
    for setting in old.settings.iter().filter(|setting| !new.settings.contains(setting)) {
        changes.push((*setting, format!("the program no longer leaves {setting}")));
    }
    if masks.at(step.number).hides_cursor() {
        changes.retain(|(setting, _)| *setting != LeftBehind::HIDDEN_CURSOR);
    }
    if let (Some(old), Some(new)) = (&old.leftovers, &new.leftovers) {
        changes.extend(tty_change(old, new).map(|message| ("tty", message)));
        changes.extend(child_change(old, new).map(|message| ("children", message)));
    }
    let difference = |(subject, message)| Difference::new(DifferenceKind::Mode, step, message).about(subject);
    changes.into_iter().map(difference).collect()
}

fn tty_change(old: &Leftovers, new: &Leftovers) -> Option<String> {
    let [was, is] = [old, new].map(|left| one_line(&left.tty.join(" ")));
    match (was.is_empty(), is.is_empty()) {
        _ if was == is => None,
        (true, _) => Some(format!("the program leaves the tty raw: {is}")),
        (_, true) => Some(format!("the program no longer leaves the tty raw: {was}")),
        _ => Some(format!("the program leaves the tty in another mode: {was} -> {is}")),
    }
}

/// A child may end just before the exit in one run and just after it in the next. So children are a difference
/// only if the recorded program left none.
fn child_change(old: &Leftovers, new: &Leftovers) -> Option<String> {
    let hung_up = new.hung_up.iter().filter(|_| !old.close_call);
    let names: BTreeSet<&str> = new.running.iter().chain(hung_up).map(String::as_str).collect();
    if names.is_empty() || !old.running.is_empty() || !old.hung_up.is_empty() {
        return None;
    }
    Some(format!("the program leaves a child running: {}", one_line(&Vec::from_iter(names).join(", "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_is_reported_unless_it_may_have_raced_with_the_exit() {
        let running = Leftovers { running: vec!["sleep".into()], ..Leftovers::default() };
        let hung_up = Leftovers { hung_up: vec!["sh".into()], ..Leftovers::default() };
        let (none, close_call) =
            (Leftovers::default(), Leftovers { close_call: true, ..Leftovers::default() });
        let cases = [
            (&none, &running, true),
            (&none, &hung_up, true),
            (&close_call, &running, true),
            (&close_call, &hung_up, false),
            (&hung_up, &running, false),
            (&running, &none, false),
        ];
        for (old, new, is_reported) in cases {
            assert_eq!(child_change(old, new).is_some(), is_reported, "{old:?} -> {new:?}");
        }
    }
}
