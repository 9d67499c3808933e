//! The flags that give masks.

use crate::compare::Masks;
use crate::error::Result;
use crate::project::Project;
use crate::values::Mask;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Masks")]
pub struct MaskArgs {
    /// Leave out of the comparison whatever matches; matches may differ in length (repeatable)
    #[arg(long = "mask", value_name = "REGEX", allow_hyphen_values = true)]
    regexes: Vec<String>,

    /// As --mask, for text that may also be absent
    #[arg(long = "mask-optional", value_name = "REGEX", allow_hyphen_values = true)]
    optional: Vec<String>,

    /// Leave out a rectangle of cells, counted from 0
    #[arg(long = "mask-rect", value_name = "ROW,COL,WIDTHxHEIGHT", value_parser = Mask::parse_rectangle)]
    rectangles: Vec<Mask>,

    /// Use a named set of masks and holds, such as time, uuid or claude-code (repeatable)
    #[arg(long = "preset", value_name = "NAME")]
    pub presets: Vec<String>,
}

impl MaskArgs {
    pub fn given(&self) -> Vec<Mask> {
        let optional = self.optional.iter().cloned().map(|optional| Mask::Optional { optional });
        self.regexes
            .iter()
            .cloned()
            .map(Mask::Regex)
            .chain(optional)
            .chain(self.rectangles.iter().cloned())
            .collect()
    }

    /// These masks and the project's.
    pub fn compile(&self, project: &Project) -> Result<Masks> {
        Masks::of_project(project)?.with(self.given())?.with_presets(&self.presets)
    }
}
