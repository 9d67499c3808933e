//! A recording as a place to start from: its builds, and what was done in it.

use std::path::{Path, PathBuf};

use super::gesture::{Gesture, Pauses};
use crate::base::error::{Error, Result};
use crate::project::Project;
use crate::recording::cast::{Cost, Found};
use crate::run::steps::Listing;
use crate::workflows::replay::{Build, Options};

/// How the recorded program is started, and how the new build is, if there is one.
pub struct Builds {
    pub old: Options,
    pub new: Option<Options>,
}

impl Builds {
    /// Whatever in `options` changes what runs makes the new build.
    pub fn of(options: Options) -> Self {
        let has_new = options.program.is_some() || !options.command.is_empty() || !options.env.is_empty();
        let old = Options { program: None, command: Vec::new(), env: Vec::new(), ..options.clone() };
        Self { old, new: has_new.then_some(options) }
    }

    /// The same, both with `NO_COLOR` set.
    pub(super) fn without_colour(&self) -> Self {
        let plain = |options: &Options| {
            let env = [vec![("NO_COLOR".to_owned(), "1".to_owned())], options.env.clone()].concat();
            Options { env, ..options.clone() }
        };
        Self { old: plain(&self.old), new: self.new.as_ref().map(plain) }
    }
}

pub struct SeedRecording<'a> {
    pub path: PathBuf,
    pub(super) old: Build<'a>,
    pub(super) new: Option<Build<'a>>,
    pub(super) gestures: Vec<Gesture>,
    pub(super) with_all_pauses: Vec<Gesture>,
    /// The recorded program was seen to wait for keys. One that polls, or never sleeps, cannot be seen to hang.
    pub(super) listens: bool,
    /// The number of keys that cost the recorded program as much as its start.
    pub(super) start_cost: usize,
    /// It is only followed, once. Its builds are [`Builds::without_colour`].
    pub(super) is_without_colour: bool,
}

impl<'a> SeedRecording<'a> {
    pub fn new(project: &'a Project, path: &Path, builds: &'a Builds) -> Result<Self> {
        let old = Build::new(project, path, &builds.old)?;
        let (outline, name) = (old.outline(), project.recording_name(path));
        if outline.header.own_recipe().is_none_or(|recipe| recipe.fixture.is_none()) {
            return Err(Error::invalid(format!(
                "{name} has no fixture, so other keys could change your files"
            ))
            .with_hint("record it with --fixture DIR; an empty folder will do"));
        }
        if outline.is_assert_only() && builds.new.is_some() {
            return Err(Error::invalid(format!(
                "{name} is --assert-only, so two runs of it show other screens"
            ))
            .with_hint("explore it with one build, which looks for crashes and hangs"));
        }
        let steps = Listing::of(project, path)?.steps;
        Ok(Self {
            path: path.to_owned(),
            new: builds.new.as_ref().map(|options| Build::new(project, path, options)).transpose()?,
            gestures: Gesture::all_of(&steps, outline, Pauses::Needed),
            with_all_pauses: Gesture::all_of(&steps, outline, Pauses::All),
            // A recording of the first release does not say.
            listens: steps.iter().any(|step| step.found() != Some(Found::Occupied)),
            start_cost: outline
                .header
                .own_recipe()
                .and_then(|it| start_in_keys(it.cost.as_ref()?))
                .unwrap_or(0),
            is_without_colour: false,
            old,
        })
    }

    pub fn steps(&self) -> usize {
        self.gestures.len()
    }

    /// The one that is under test.
    pub(super) fn tested(&self) -> &Build<'a> {
        self.new.as_ref().unwrap_or(&self.old)
    }
}

fn start_in_keys(cost: &Cost) -> Option<usize> {
    /// What tuirec itself takes for a key, about.
    const LEAST_KEY_MS: u32 = 3;
    const MOST: u32 = 100;
    let mut keys = Vec::from_iter(cost.processor_ms.iter().skip(1).flatten().copied());
    keys.sort_unstable();
    let usual = keys.get(keys.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    Some((cost.before_step(1)? / usual.max(LEAST_KEY_MS)).min(MOST) as usize)
}
