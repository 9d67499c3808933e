//! Replays many recordings at once.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, mpsc};

use rustix::process::{Resource, getrlimit};

use super::Options;
use crate::base::error::{Error, Result};
use crate::project::Project;
use crate::recording::cast::Reader;
use crate::run::view::View;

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

/// Gives the results of `work` in the order of `paths`. `on_done` gets each as it comes.
pub fn for_each_recording<T: Send + 'static>(
    project: &Project,
    paths: &[PathBuf],
    options: &Options,
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Path, &Options) -> T + Sync,
    mut on_done: impl FnMut(&T),
) -> Vec<T> {
    // A thread would take its memory from a heap of its own, which grows a page at a time.
    if let [only] = paths {
        return Some(work(only, options)).into_iter().inspect(on_done).collect();
    }
    let work = &work;
    let jobs = jobs.or(project.config.jobs);
    let slots = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    // One job means one at a time: the recordings may share a port.
    let most_at_once = if jobs == Some(NonZeroUsize::MIN) { 1 } else { most_at_once(slots) };
    let mut lanes = lanes(project, paths, options).into_iter();
    let (mut outcomes, mut started, mut waiting) = (BTreeMap::new(), 0, 0);
    let (sender, news) = mpsc::channel();
    std::thread::scope(|scope| {
        loop {
            while started < most_at_once && started - waiting < slots {
                let Some(lane) = lanes.next() else { break };
                let (sender, tells) = (sender.clone(), sender.clone());
                let on_waiting =
                    Arc::new(move |is_waiting: &bool| drop(tells.send(News::Waiting(*is_waiting))));
                let options = Options { on_waiting: Some(on_waiting), ..options.clone() };
                scope.spawn(move || {
                    let _ends = LaneEnd(&sender);
                    for index in lane {
                        let _ = sender.send(News::Done(index, work(&paths[index], &options)));
                    }
                });
                started += 1;
            }
            if started == 0 {
                break;
            }
            match news.recv().expect("this thread holds a sender") {
                News::Waiting(true) => waiting += 1,
                News::Waiting(false) => waiting -= 1,
                News::Done(index, outcome) => {
                    on_done(&outcome);
                    outcomes.insert(index, outcome);
                }
                News::LaneEnded => started -= 1,
            }
        }
    });
    outcomes.into_values().collect()
}

enum News<T> {
    /// A recording that only waits holds no job slot.
    Waiting(bool),
    Done(usize, T),
    LaneEnded,
}

/// Tells of a lane's end even if its thread panics, so that the suite does not wait for ever.
struct LaneEnd<'a, T>(&'a mpsc::Sender<News<T>>);

impl<T> Drop for LaneEnd<'_, T> {
    fn drop(&mut self) {
        let _ = self.0.send(News::LaneEnded);
    }
}

/// With those that only wait, which still take memory and descriptors.
fn most_at_once(slots: usize) -> usize {
    const PER_SLOT: usize = 8;
    const DESCRIPTORS_EACH: u64 = 24;
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    (PER_SLOT * slots.max(2)).min((descriptors / DESCRIPTORS_EACH) as usize).max(slots)
}

/// The recordings of one lane run one at a time: they would write to the same real files.
fn lanes(project: &Project, paths: &[PathBuf], options: &Options) -> Vec<Vec<usize>> {
    let (mut shared, mut alone) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let (writable, has_view) = (options.writable_in(project), paths.len() > 1 && View::is_available());
    let is_real = |folder: &PathBuf| !has_view || writable.iter().any(|path| folder.starts_with(path));
    for (index, path) in paths.iter().enumerate() {
        let folder = Reader::open(path).ok().and_then(|reader| match reader.header.own_recipe() {
            Some(recipe) if recipe.fixture.is_some() => None,
            Some(recipe) => Some(project.root.join(recipe.folder.clone().unwrap_or_default())),
            None => Some(options.folder.clone()),
        });
        match folder.filter(is_real) {
            Some(folder) => shared.entry(folder).or_default().push(index),
            None => alone.push(vec![index]),
        }
    }
    // The long lanes start first.
    shared.into_values().chain(alone).collect()
}
