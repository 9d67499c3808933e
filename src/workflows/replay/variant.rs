//! A variant's baseline holds its own screens. Its input, and how its program starts, are its recording's.

use std::path::Path;

use super::{Options, RawOutcome};
use crate::base::Sha256;
use crate::base::error::{Context, Error, Result};
use crate::base::scratch::ScratchPath;
use crate::judge::{Difference, DifferenceKind};
use crate::project::{Project, Variant};
use crate::recording::cast::{self, Event, Header, Outline, Reader, Recipe, Template};

/// The outline of the cast at `path`. If that is a variant's baseline, with the settings that hold for it now.
pub(super) fn outline(project: &Project, path: &Path) -> Result<Outline> {
    let Some((recording, variant)) = project.variant_at(path) else { return Outline::of(path) };
    let header = header_for(&recording, variant)?;
    if let Some(lack) = lack(project, path, &header)? {
        let name = project.recording_name(path);
        return Err(Error::invalid(format!("this variant {lack}"))
            .with_hint(format!("`tuirec replay {} --update` makes it", shell_words::quote(&name))));
    }
    let mut outline = Outline::of(path)?;
    let (own, mut recipe) =
        (outline.header.recipe.take().unwrap_or_default(), header.recipe.unwrap_or_default());
    // What `stabilize` has learnt for the variant stays.
    recipe.masks.retain(|mask| !own.masks.contains(mask));
    recipe.masks.extend(own.masks);
    recipe.holds.retain(|hold| own.holds.iter().all(|own| own.step != hold.step || own.ms < hold.ms));
    let holds = own.holds.into_iter().filter(|own| recipe.holds.iter().all(|hold| hold.step != own.step));
    recipe.holds.extend(holds.collect::<Vec<_>>());
    recipe.add_longest_waits(own.longest_waits_ms);
    recipe.shows_secret |= own.shows_secret;
    if recipe.argv.is_empty() {
        // Another recorder made the recording, and the variant's first run found out what it runs.
        recipe = Recipe { argv: own.argv, folder: own.folder, terminal_env: own.terminal_env, ..recipe };
    }
    outline.secrets.extend(recipe.secrets().map(str::to_owned));
    outline.header.recipe = Some(Recipe { program_sha256: own.program_sha256, ..recipe });
    Ok(outline)
}

/// If `path` is the place of a variant that has no baseline for today's input: its recording under the
/// variant's settings. A run of that is the baseline.
pub fn seed(project: &Project, path: &Path) -> Result<Option<ScratchPath>> {
    let Some((recording, variant)) = project.variant_at(path) else { return Ok(None) };
    let header = header_for(&recording, variant)?;
    lack(project, path, &header)?.map(|_| cast::copy_with_header(&recording, &header)).transpose()
}

/// The recording's screens are not the variant's, so that a mismatch is nothing to stop at or to confirm.
pub fn options_for_seeds(options: &Options) -> Options {
    Options { keep_going: true, no_retry: true, ..options.clone() }
}

/// Turns the replay of a seed into the outcome of the variant at `path`. What is wrong in any variant stays:
/// a crash, a hang and a failed assertion.
pub fn as_first_run(project: &Project, path: &Path, outcome: &mut RawOutcome) {
    let differences = &mut outcome.comparison.differences;
    differences.retain(|difference| {
        matches!(difference.kind, DifferenceKind::Exit | DifferenceKind::Timeout | DifferenceKind::Assertion)
    });
    let message = "the variant had no baseline for this input";
    differences.insert(0, Difference::at_step(DifferenceKind::Text, 1, message.into()));
    (outcome.comparison.omitted, outcome.comparison.typed_blind) = (0, false);
    outcome.hints.clear();
    (outcome.name, outcome.path) = (project.recording_name(path), path.to_owned());
}

fn lack(project: &Project, path: &Path, wanted: &Header) -> Result<Option<&'static str>> {
    if !path.exists() {
        return Ok(Some("has no baseline yet"));
    }
    let made_from = |header: &Header| header.recipe.as_ref().and_then(|recipe| recipe.input_sha256);
    match made_from(&Reader::open(path)?.header) {
        None => Err(Error::invalid("this is a recording of its own, in the place of a variant's baseline")
            .at(project.relative(path).display())
            .with_hint("rename it, or the variant")),
        stored => {
            Ok((stored != made_from(wanted)).then_some("has a baseline for other input, or another size"))
        }
    }
}

fn header_for(recording: &Path, variant: &Variant) -> Result<Header> {
    Outline::of(recording)?.require_complete(recording)?;
    let mut reader = Reader::open(recording)?;
    let mut header = reader.header.clone();
    header.size = variant.size.unwrap_or(header.size);
    let mut input = header.size.to_string().into_bytes();
    while let Some(timed) = reader.next_event()? {
        if is_given(&timed.event) {
            timed.event.encode(&mut input).cannot_on("read", recording)?;
        }
    }
    let recipe = header.recipe.get_or_insert_default();
    recipe.env.extend(variant.env.iter().map(|(name, value)| (name.clone(), Template::of(value.as_bytes()))));
    recipe.cost = None;
    recipe.input_sha256 = Some(Sha256::of(&input));
    Ok(header)
}

/// Whether the recording's author gave this event, rather than the program.
fn is_given(event: &Event) -> bool {
    event.is_step() || matches!(event, Event::Wait(_) | Event::Assertion(_))
}
