//! The flags that give masks.

use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::base::error::{Error, Result};
use crate::base::{Interval, Mask, Scope, StepSet, Subject};
use crate::judge::Masks;
use crate::project::Project;
use crate::project::presets::Preset;

/// The masks and presets that the flags give.
pub struct MaskArgs {
    pub masks: Vec<Mask>,
    pub presets: Vec<String>,
}

// A limit belongs to the mask before it, which a derived parser cannot express.
#[derive(Args)]
#[command(next_help_heading = "Masks")]
struct MaskFlags {
    /// Leave out of the comparison whatever matches; matches may differ in length (repeatable)
    #[arg(long = "mask", value_name = "REGEX", allow_hyphen_values = true)]
    regexes: Vec<String>,

    /// As --mask, for text that may also be absent or have any style
    #[arg(long = "mask-optional", value_name = "REGEX", allow_hyphen_values = true)]
    optional: Vec<String>,

    /// Leave out a rectangle of cells, counted from 0
    #[arg(long = "mask-rect", value_name = "ROW,COL,WIDTHxHEIGHT", value_parser = Mask::parse_rectangle)]
    rectangles: Vec<Mask>,

    /// Leave out the cursor
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true")]
    mask_cursor: Vec<bool>,

    /// Leave out the order of the lines in the file that --mask-in names
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true")]
    mask_order: Vec<bool>,

    /// Leave out the content of the file that --mask-in names, or of the scrollback
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true")]
    mask_content: Vec<bool>,

    /// Limit the mask before this flag to file:PATH, file-names, state, checks, requests, calls or scrollback
    #[arg(long, value_name = "WHAT")]
    mask_in: Vec<Subject>,

    /// Limit the mask before this flag to steps, such as 2,5-7,end
    #[arg(long, value_name = "STEPS")]
    mask_steps: Vec<StepSet>,

    /// Limit the regex before this flag to rows of the screen, counted from 0, such as 0 or 20-23
    #[arg(long, value_name = "ROWS")]
    mask_rows: Vec<Interval>,

    /// Limit the regex before this flag to columns, counted from 0, such as 10-19 or 70-
    #[arg(long, value_name = "COLS")]
    mask_cols: Vec<Interval>,

    /// Use a preset, such as time, uuid, claude-code, codex, gemini or opencode, or your own FILE.toml (repeatable)
    #[arg(long = "preset", value_name = "NAME", value_parser = preset)]
    presets: Vec<String>,
}

impl MaskArgs {
    /// These masks and the project's.
    pub fn compile(&self, project: &Project) -> Result<Masks> {
        Masks::of_project(project)?.with(self.masks.clone())?.with_presets(&self.presets)
    }

    fn of(flags: MaskFlags, matches: &ArgMatches) -> Result<Self> {
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let optional = flags.optional.into_iter().map(|optional| Mask::Optional { optional });
        let mut masks: Vec<(usize, Mask)> = (places("regexes")
            .zip(flags.regexes.into_iter().map(Mask::Regex)))
        .chain(places("optional").zip(optional))
        .chain(places("rectangles").zip(flags.rectangles))
        .chain(places("mask_cursor").zip(flags.mask_cursor.iter().map(|_| Mask::Cursor)))
        .chain(places("mask_order").zip(flags.mask_order.iter().map(|_| Mask::Order)))
        .chain(places("mask_content").zip(flags.mask_content.iter().map(|_| Mask::Content)))
        .collect();
        masks.sort_by_key(|(place, _)| *place);
        let starts: Vec<usize> = masks.iter().map(|(place, _)| *place).collect();
        let steps = limit_of_each(&starts, "--mask-steps", places("mask_steps").zip(flags.mask_steps))?;
        let rows = limit_of_each(&starts, "--mask-rows", places("mask_rows").zip(flags.mask_rows))?;
        let cols = limit_of_each(&starts, "--mask-cols", places("mask_cols").zip(flags.mask_cols))?;
        let subjects = limit_of_each(&starts, "--mask-in", places("mask_in").zip(flags.mask_in))?;
        let limits = steps.into_iter().zip(rows).zip(cols).zip(subjects);
        let scopes = limits.map(|(((steps, rows), cols), subject)| Scope { steps, rows, cols, subject });
        let masks = masks.into_iter().zip(scopes).map(|((_, mask), scope)| mask.within(scope));
        Ok(Self { masks: masks.collect::<Result<_>>()?, presets: flags.presets })
    }
}

/// For each mask, by its place among the arguments, the value of the `flag` that follows it.
fn limit_of_each<T: Clone>(
    masks: &[usize],
    flag: &str,
    values: impl Iterator<Item = (usize, T)>,
) -> Result<Vec<Option<T>>> {
    let mut limits = vec![None; masks.len()];
    for (place, value) in values {
        let Some(mask) = masks.iter().rposition(|mask| *mask < place) else {
            return Err(Error::invalid(format!("{flag} goes after the mask that it limits")));
        };
        if limits[mask].replace(value).is_some() {
            return Err(Error::invalid(format!("one mask has {flag} twice")));
        }
    }
    Ok(limits)
}

impl Args for MaskArgs {
    fn augment_args(command: Command) -> Command {
        MaskFlags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        MaskFlags::augment_args_for_update(command)
    }
}

impl FromArgMatches for MaskArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Self::of(MaskFlags::from_arg_matches(matches)?, matches)
            .map_err(|error| clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// A file is named from the current folder here, and from the project's root elsewhere.
fn preset(name: &str) -> std::io::Result<String> {
    Ok(if Preset::is_file(name) {
        std::path::absolute(name)?.to_string_lossy().into_owned()
    } else {
        name.to_owned()
    })
}
