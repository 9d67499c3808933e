//! How tuirec itself gets at a file that a run sees.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::os::Namespace;

/// As many as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The default reaches the real files. All paths are absolute.
#[derive(Clone, Default)]
pub struct Reach(Option<Arc<Namespace>>);

impl Reach {
    pub(super) fn through(namespace: &Arc<Namespace>) -> Self {
        Self(Some(Arc::clone(namespace)))
    }

    pub fn is_private(&self) -> bool {
        self.0.is_some()
    }

    /// Where this process finds what is at `path` for the run, which may be a link.
    pub fn file(&self, path: &Path) -> PathBuf {
        if self.0.is_some() { self.unresolved(&self.resolve(path)) } else { path.to_owned() }
    }

    /// The same for what a link there leads to.
    pub fn destination(&self, path: &Path) -> PathBuf {
        if self.0.is_some() { self.unresolved(&self.resolve_fully(path)) } else { path.to_owned() }
    }

    fn unresolved(&self, path: &Path) -> PathBuf {
        match &self.0 {
            Some(namespace) => namespace.root().join(path.strip_prefix("/").unwrap_or(path)),
            None => path.to_owned(),
        }
    }

    /// The run's own path, with no link before its last part. The kernel would follow an absolute link out of the view.
    pub(super) fn resolve(&self, path: &Path) -> PathBuf {
        match path.parent().zip(path.file_name()) {
            Some((folder, name)) => self.resolve_fully(folder).join(name),
            None => self.resolve_fully(path),
        }
    }

    pub fn resolve_fully(&self, path: &Path) -> PathBuf {
        let (mut resolved, mut links_left) = (PathBuf::new(), MAX_LINKS);
        self.follow(path, &mut resolved, &mut links_left);
        resolved
    }

    fn follow(&self, path: &Path, resolved: &mut PathBuf, links_left: &mut usize) {
        for part in path.components() {
            match part {
                Component::ParentDir => _ = resolved.pop(),
                Component::CurDir => {}
                part => resolved.push(part),
            }
            if let Ok(destination) = fs::read_link(self.unresolved(resolved)) {
                resolved.pop();
                match links_left.checked_sub(1) {
                    Some(left) => *links_left = left,
                    // No file has this name.
                    None => return resolved.push("\0"),
                }
                self.follow(&destination, resolved, links_left);
            }
        }
    }

    /// Whether the nearest folder at or above the resolved `path` is another for the run than the real one.
    pub(super) fn is_covered(&self, path: &Path) -> bool {
        let identity = |path: &Path| {
            path.symlink_metadata().ok().filter(|it| it.is_dir()).map(|it| (it.dev(), it.ino()))
        };
        let seen = path.ancestors().find_map(|folder| Some((folder, identity(&self.unresolved(folder))?)));
        seen.is_some_and(|(folder, seen)| identity(folder) != Some(seen))
    }
}
