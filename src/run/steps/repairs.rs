//! Changes to steps that can be made to any number of recordings.

use super::Script;
use super::step::ScriptStep;
use crate::base::error::{Error, Result};
use crate::judge::Pattern;

#[derive(Default)]
pub struct Repairs {
    replacements: Vec<(ScriptStep, Vec<ScriptStep>)>,
    pub(super) insertions: Vec<(Pattern, Vec<ScriptStep>)>,
}

impl Repairs {
    /// Each step that equals `old` gives way to `new`, which may be several steps or none.
    pub fn replace(&mut self, old: &str, new: &str) -> Result<()> {
        let Ok([old]) = <[ScriptStep; 1]>::try_from(steps_of(old, "--replace")?) else {
            return Err(Error::invalid("--replace takes one step, and then what takes its place")
                .with_hint("as in --replace 'key d' 'key x; key y'"));
        };
        self.replacements.push((old, steps_of(new, "--replace")?));
        Ok(())
    }

    /// `steps` come wherever the program's screen has begun to match.
    pub fn insert(&mut self, regex: &str, steps: &str) -> Result<()> {
        let pattern = Pattern::new(regex).map_err(|error| error.at("--insert"))?;
        self.insertions.push((pattern, steps_of(steps, "--insert")?));
        Ok(())
    }

    /// Whether the step on this line is one to replace or to insert.
    pub(super) fn name(&self, line: &str) -> bool {
        let inserted = self.insertions.iter().flat_map(|(_, steps)| steps);
        let mut named = self.replacements.iter().map(|(old, _)| old).chain(inserted);
        let steps = steps_of(line, "").unwrap_or_default();
        named.any(|named| steps.iter().any(|step| identity(step) == identity(named)))
    }

    pub(super) fn replacement_for(&self, step: &ScriptStep) -> Option<&[ScriptStep]> {
        self.replacements.iter().find(|(old, _)| identity(old) == identity(step)).map(|(_, new)| &new[..])
    }
}

fn steps_of(text: &str, source_name: &str) -> Result<Vec<ScriptStep>> {
    Ok(Script::parse(text, source_name)?.steps.iter().flat_map(|(_, step)| singly(step)).collect())
}

/// One step for each key, so that it does not matter how keys were grouped.
pub(super) fn singly(step: &ScriptStep) -> Vec<ScriptStep> {
    match step {
        ScriptStep::Keys(keys) => keys.iter().map(|key| ScriptStep::Keys(vec![*key])).collect(),
        other => vec![other.clone()],
    }
}

/// Equal for steps that do the same, however they were written. A compiled regex has no equality of its own.
pub(super) fn identity(step: &ScriptStep) -> String {
    format!("{step:?}")
}
