//! Replays many recordings at once.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError, mpsc};

use super::{Options, Outcome, replay};
use crate::cast::Reader;
use crate::error::{Error, Result};
use crate::project::Project;

/// One of several equal parts of a suite.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    number: usize,
    of: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers =
            text.split_once('/').and_then(|(number, of)| Some((number.parse().ok()?, of.parse().ok()?)));
        let shard =
            numbers.filter(|(number, of)| (1..=*of).contains(number)).map(|(number, of)| Self { number, of });
        shard.ok_or_else(|| Error::invalid("a shard is I/N with I from 1 to N, such as 2/4"))
    }
}

impl Shard {
    pub fn select<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.number - 1).step_by(self.of).collect()
    }
}

/// Gives the outcomes in the order of `paths`. `on_done` gets each as it comes.
pub fn replay_suite(
    project: &Project,
    paths: &[PathBuf],
    options: &Options,
    jobs: Option<NonZeroUsize>,
    mut on_done: impl FnMut(&Outcome),
) -> Vec<Outcome> {
    let lanes = lanes(project, paths, options);
    let jobs = jobs.or(project.config.jobs).or_else(|| std::thread::available_parallelism().ok());
    let workers = jobs.map_or(1, NonZeroUsize::get).min(lanes.len());
    let lanes = Mutex::new(lanes.into_iter());
    let next_lane = || lanes.lock().unwrap_or_else(PoisonError::into_inner).next();
    let mut outcomes = BTreeMap::new();
    std::thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        for _ in 0..workers {
            let sender = sender.clone();
            scope.spawn(move || {
                for index in std::iter::from_fn(next_lane).flatten() {
                    let _ = sender.send((index, replay(project, &paths[index], options)));
                }
            });
        }
        drop(sender);
        for (index, outcome) in finished {
            on_done(&outcome);
            outcomes.insert(index, outcome);
        }
    });
    outcomes.into_values().collect()
}

/// The recordings of one lane run one at a time: they have no fixture, and would meet in their folder.
fn lanes(project: &Project, paths: &[PathBuf], options: &Options) -> Vec<Vec<usize>> {
    let (mut shared, mut alone) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, path) in paths.iter().enumerate() {
        let folder = Reader::open(path).ok().and_then(|reader| match reader.header.own_recipe() {
            Some(recipe) if recipe.fixture.is_some() => None,
            Some(recipe) => Some(project.root.join(recipe.folder.clone().unwrap_or_default())),
            None => Some(options.folder.clone()),
        });
        match folder {
            Some(folder) => shared.entry(folder).or_default().push(index),
            None => alone.push(vec![index]),
        }
    }
    // The long lanes start first.
    shared.into_values().chain(alone).collect()
}
