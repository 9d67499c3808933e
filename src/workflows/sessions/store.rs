//! Where sessions live: one folder each, holding its casts. Its host keeps that folder locked while it runs.

use std::fmt;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use crate::base::error::{Context, Error, Result};
use crate::base::text::closest;
use crate::base::{Sha256, serde_as_string};
use crate::recording::cast::{EndReason, Ending};
use crate::run::probe::private_folder;

const MAX_NAME_CHARS: usize = 60;
const DYING_TIME: Duration = Duration::from_millis(500);

/// It is also the name of a folder, of a recording and of a tmux window.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_allowed = |c: char| c.is_alphanumeric() || "._-".contains(c);
        if text.chars().all(is_allowed)
            && !text.starts_with(['.', '-'])
            && (1..=MAX_NAME_CHARS).contains(&text.chars().count())
        {
            return Ok(Self(text.to_owned()));
        }
        Err(Error::invalid(format!(
            "a session's name has up to {MAX_NAME_CHARS} letters, digits and `._-`, and starts with neither `.` nor `-`"
        )))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

serde_as_string!(Name);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionState {
    Running,
    Suspended,
    Exited,
}

impl SessionState {
    pub fn after(ending: &Ending) -> Self {
        match ending {
            Ending::Exited(_) | Ending::Ended(EndReason::Quit) => Self::Exited,
            _ => Self::Suspended,
        }
    }
}

/// The folder of a session, whether or not it exists.
#[derive(Clone, Debug, Serialize, serde::Deserialize)]
pub struct SessionFolder {
    pub name: Name,
    pub folder: PathBuf,
}

fn sessions_folder() -> Result<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let state = state.ok_or_else(|| Error::invalid("neither XDG_STATE_HOME nor HOME is set"))?;
    Ok(state.join("tuirec/sessions"))
}

/// Waits until no other caller holds the lock of this name. The lock ends with its holder.
fn lock(name: &str) -> Result<File> {
    let folder = sessions_folder()?.join(".turns");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).cannot_on("create", &folder)?;
    let path = folder.join(name);
    File::create(&path).and_then(|file| file.lock().map(|()| file)).cannot_on("lock", &path)
}

/// For counting the running sessions and starting one more.
pub fn lock_pool() -> Result<File> {
    lock(".pool")
}

impl SessionFolder {
    pub fn of(name: &Name) -> Result<Self> {
        Ok(Self { name: name.clone(), folder: sessions_folder()?.join(&name.0) })
    }

    pub fn all() -> Result<Vec<Self>> {
        let folders = fs::read_dir(sessions_folder()?).into_iter().flatten().flatten();
        let mut names: Vec<Name> =
            folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect();
        names.sort();
        let places = names.iter().map(Self::of).collect::<Result<Vec<_>>>()?;
        Ok(places.into_iter().filter(|place| !place.casts().is_empty()).collect())
    }

    /// For starting, resuming and closing it.
    pub fn lock(&self) -> Result<File> {
        lock(&self.name.0)
    }

    /// Tells this session from one of the same name under another state folder.
    pub fn key(&self) -> String {
        format!("{:.24}", Sha256::of(self.folder.as_os_str().as_bytes()).to_string())
    }

    pub fn socket(&self) -> Result<PathBuf> {
        Ok(private_folder()?.join(format!("session-{}", self.key())))
    }

    /// Where the guard of a session that the pool suspended listens.
    pub fn guard_socket(&self) -> Result<PathBuf> {
        Ok(private_folder()?.join(format!("keeper-{}", self.key())))
    }

    fn cast(&self, number: usize) -> PathBuf {
        self.folder.join(format!("{number}.cast"))
    }

    fn cast_numbers(&self) -> Vec<usize> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut numbers: Vec<_> =
            files.filter_map(|file| file.file_name().to_str()?.strip_suffix(".cast")?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers
    }

    /// One for each time it was started or resumed, oldest first.
    pub fn casts(&self) -> Vec<PathBuf> {
        self.cast_numbers().into_iter().map(|number| self.cast(number)).collect()
    }

    pub fn next_cast(&self) -> PathBuf {
        self.cast(self.cast_numbers().last().map_or(1, |last| last + 1))
    }

    pub fn last_cast(&self) -> Result<PathBuf> {
        self.casts().pop().ok_or_else(|| {
            let others = Self::all().unwrap_or_default();
            let hint = match closest(&self.name.0, others.iter().map(|place| place.name.0.as_str())) {
                Some(other) => format!("did you mean {other}?"),
                None => format!("`tuirec session start {} -- COMMAND` starts it", self.name),
            };
            Error::invalid(format!("there is no session {}", self.name)).with_hint(hint)
        })
    }

    /// The session runs for as long as this is held.
    pub fn mark_running(&self) -> Result<File> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        let folder = created.and_then(|()| File::open(&self.folder));
        folder.and_then(|folder| folder.lock().map(|()| folder)).cannot_on("lock", &self.folder)
    }

    pub fn is_running(&self) -> bool {
        File::open(&self.folder)
            .is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// A dying process closes its files one by one, so its lock may outlast its sockets. Gives `false` if the
    /// lock stays.
    pub fn wait_until_stopped(&self) -> bool {
        let began = Instant::now();
        while self.is_running() && began.elapsed() < DYING_TIME {
            std::thread::sleep(Duration::from_millis(1));
        }
        !self.is_running()
    }

    pub fn note_use(&self) {
        // The order of suspension is all that depends on it.
        let _ = File::open(&self.folder).and_then(|folder| folder.set_modified(SystemTime::now()));
    }

    pub fn last_used(&self) -> SystemTime {
        self.folder.metadata().and_then(|folder| folder.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
    }
}
