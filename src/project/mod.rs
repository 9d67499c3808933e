//! The project: its root, its settings, and where its files live.

mod config;
pub mod init;
pub mod output_file;
pub mod presets;
mod sessions;
mod start;
pub mod variants;

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

pub use config::{CONFIG_FILE, Config, Variant};
pub use sessions::{HostKind, SessionConfig, WhenAllWorking};
pub use start::StartSettings;

use crate::base::error::{Context, Error, Result};
use crate::base::held_folder::FolderUse;
use crate::recording::cast::Destination;

const RECORDINGS: &str = "recordings";
const EXTENSIONS: [&str; 2] = [".cast", ".cast.zst"];

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    pub config: Config,
}

impl Project {
    /// The project that the current folder belongs to.
    pub fn current() -> Result<Self> {
        Self::containing(&current_folder()?)
    }

    pub fn containing(folder: &Path) -> Result<Self> {
        let root = Self::root_of(folder);
        let config_file = root.join(CONFIG_FILE);
        let config = if config_file.is_file() { Config::load(&config_file)? } else { Config::default() };
        Ok(Self { root, config })
    }

    /// The nearest folder upward with `tuirec.toml`, else the git work tree's root, else `folder`.
    pub fn root_of(folder: &Path) -> PathBuf {
        let holding = |name: &str| folder.ancestors().find(|ancestor| ancestor.join(name).exists());
        holding(CONFIG_FILE).or_else(|| holding(".git")).unwrap_or(folder).to_owned()
    }

    pub fn recordings_folder(&self) -> PathBuf {
        self.root.join(RECORDINGS)
    }

    /// The file that a `REC` argument means: a name, or a path if it has a `/` or an extension.
    pub fn recording_path(&self, recording: &Path) -> Result<PathBuf> {
        Ok(self.recording_path_from(&current_folder()?, recording))
    }

    /// The same, where a relative path starts at `folder`.
    pub fn recording_path_from(&self, folder: &Path, recording: &Path) -> PathBuf {
        // The "1" of `v2.1` is no extension.
        let has_extension = recording
            .extension()
            .is_some_and(|extension| extension.to_string_lossy().starts_with(char::is_alphabetic));
        if has_extension || recording.to_string_lossy().contains('/') {
            return without_detours(&folder.join(recording));
        }
        let [plain, compressed] = EXTENSIONS.map(|extension| {
            let mut name = recording.as_os_str().to_owned();
            name.push(extension);
            self.recordings_folder().join(name)
        });
        if !plain.exists() && compressed.exists() { compressed } else { plain }
    }

    /// The shortest `REC` that means `path`, for reports.
    pub fn recording_name(&self, path: &Path) -> String {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        EXTENSIONS
            .iter()
            .find_map(|extension| file_name.strip_suffix(extension))
            .filter(|name| self.recording_path(Path::new(name)).is_ok_and(|named| named == path))
            .map_or_else(|| self.relative(path).display().to_string(), str::to_owned)
    }

    pub fn is_recording_file(name: &str) -> bool {
        EXTENSIONS.iter().any(|extension| name.ends_with(extension)) && !name.starts_with('.')
    }

    /// Every recording below `folder`, in the order of their paths.
    pub fn recordings_in(folder: &Path) -> Result<Vec<PathBuf>> {
        Self::recordings_outside(folder, &mut Vec::new())
    }

    /// A link to a folder is followed, unless it leads into one of the `listed` folders, or above one.
    fn recordings_outside(folder: &Path, listed: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let is_new = |real: &PathBuf| !listed.iter().any(|it| it.starts_with(real) || real.starts_with(it));
        let Some(real) = folder.canonicalize().ok().filter(is_new) else { return Ok(Vec::new()) };
        listed.push(real);
        let mut recordings = Vec::new();
        // Another command's drafts come and go.
        let is_draft = |entry: &walkdir::DirEntry| FolderUse::Drafts.names(entry.file_name());
        for entry in
            walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|it| !is_draft(it))
        {
            let entry = entry.cannot_on("list", folder)?;
            if entry.depth() > 0 && entry.path_is_symlink() && entry.path().is_dir() {
                recordings.extend(Self::recordings_outside(entry.path(), listed)?);
            } else if Self::is_recording_file(&entry.file_name().to_string_lossy())
                && !entry.file_type().is_dir()
            {
                recordings.push(entry.into_path());
            }
        }
        Ok(recordings)
    }

    /// The files that `REC` arguments mean, each once. A folder means all in it, and no argument the project's.
    pub fn recordings_named(&self, given: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let in_folder = |folder: &Path| match Self::recordings_in(folder)? {
            found if found.is_empty() => {
                Err(Error::invalid(format!("there are no recordings in {}", folder.display()))
                    .with_hint("`tuirec record NAME -- COMMAND` makes one"))
            }
            found => Ok(found),
        };
        if given.is_empty() {
            return in_folder(&self.recordings_folder());
        }
        let (mut paths, mut seen) = (Vec::new(), HashSet::new());
        for recording in given {
            let path = self.recording_path(recording)?;
            let found = if path.is_dir() { in_folder(&path)? } else { vec![path] };
            paths.extend(found.into_iter().filter(|path| seen.insert(path.clone())));
        }
        Ok(paths)
    }

    /// `path` from the root if it is inside the project, else as it is.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// How a recording names a preset: a file by its path from the root, which was given from `folder`.
    pub fn preset_name(&self, name: &str, folder: &Path) -> String {
        if !presets::Preset::is_file(name) {
            return name.to_owned();
        }
        let path = folder.join(name);
        self.relative(&path.canonicalize().unwrap_or(path)).to_string_lossy().into_owned()
    }

    /// `.tuirec` under the root, for what stays on this machine. Git ignores it.
    pub fn local_folder(&self) -> PathBuf {
        self.root.join(".tuirec")
    }

    /// Whether `git add -A` could take a file at `path`.
    pub fn may_commit(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && !path.starts_with(self.local_folder())
    }

    /// Where the last run is kept that could not become the recording at `path`.
    pub fn place_aside(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.create_local_folder()?.join("failed").join(path.file_name().unwrap_or_default()))
    }

    /// Copies `cast` to that place, and gives the place.
    pub fn keep_aside(&self, cast: &Path, path: &Path) -> Result<PathBuf> {
        let aside = self.place_aside(path)?;
        Destination::holding(&aside, cast)?.publish().map(|()| aside)
    }

    pub fn create_local_folder(&self) -> Result<PathBuf> {
        let folder = self.local_folder();
        let ignore_file = folder.join(".gitignore");
        if !ignore_file.exists() {
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&ignore_file, "*\n"))
                .cannot_on("create", &folder)?;
        }
        Ok(folder)
    }
}

/// Takes `sub/..` out, so that `../recordings/a.cast` is known as a recording of the suite. After a link, `..`
/// leads elsewhere, and stays.
fn without_detours(path: &Path) -> PathBuf {
    let is_real_folder =
        |path: &Path| path.file_name().is_some() && path.symlink_metadata().is_ok_and(|file| file.is_dir());
    let mut direct = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && is_real_folder(&direct) {
            direct.pop();
        } else {
            direct.push(part);
        }
    }
    direct
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().cannot("find the current folder")
}
