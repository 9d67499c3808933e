//! Waits for a change in the files that `--on-change` names.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::base::error::{Context, Result};
use crate::os::signals;

/// A build or a save writes many times. It is over once nothing has changed for so long.
const QUIET: Duration = Duration::from_millis(200);

/// Git, tuirec and Python write there as they run.
const IGNORED: [&str; 3] = [".git", ".tuirec", "__pycache__"];

pub struct FileWatcher {
    _watcher: RecommendedWatcher,
    changed: Receiver<()>,
}

impl FileWatcher {
    /// Those under `writable` are the replay's own.
    pub fn under(paths: &[PathBuf], writable: Vec<PathBuf>) -> Result<Self> {
        let real = |path: &PathBuf| path.canonicalize().cannot_on("watch", path);
        let (watched, (sender, changed)) =
            (paths.iter().map(real).collect::<Result<Vec<_>>>()?, mpsc::channel());
        let wanted = watched.clone();
        let counts = move |path: &Path| {
            let is_ignored =
                |below: &Path| below.iter().any(|name| IGNORED.iter().any(|ignored| name == *ignored));
            wanted.iter().any(|top| path.strip_prefix(top).is_ok_and(|below| !is_ignored(below)))
                && !writable.iter().any(|own| path.starts_with(own))
        };
        let on_event = move |event: notify::Result<Event>| {
            let is_change = |event: &Event| match event.kind {
                EventKind::Access(kind) => kind == AccessKind::Close(AccessMode::Write),
                _ => true,
            };
            if event.is_ok_and(|event| {
                event.need_rescan() || is_change(&event) && event.paths.iter().any(|path| counts(path))
            }) {
                let _ = sender.send(());
            }
        };
        let mut watcher = notify::recommended_watcher(on_event).cannot("watch for changes")?;
        for path in &watched {
            // An editor or a linker puts another file in its place, which a watch on the file itself would miss.
            match path.parent().filter(|_| path.is_file()) {
                Some(folder) => watcher.watch(folder, RecursiveMode::NonRecursive),
                None => watcher.watch(path, RecursiveMode::Recursive),
            }
            .cannot_on("watch", path)?;
        }
        Ok(Self { _watcher: watcher, changed })
    }

    /// Also ends at a change since the last call. `false` after Ctrl-C.
    pub fn wait(&self) -> bool {
        let mut has_changed = false;
        while signals::check_stop().is_ok() {
            match self.changed.recv_timeout(QUIET) {
                Ok(()) => has_changed = true,
                Err(_) if has_changed => return true,
                Err(_) => {}
            }
        }
        false
    }
}
