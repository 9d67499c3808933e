//! Keeps a run of a recording from changing the user's files. docs/confinement.md has the three ways.

mod home;
mod mirror;
mod reach;
mod restore;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

pub use self::home::EarlierHome;
use self::mirror::Mirror;
pub use self::reach::Reach;
pub use self::restore::keep_earlier_content;
use super::fixture::{FixtureCopy, temporary_folder};
use crate::base::cleanup::drop_in_background;
use crate::base::error::{Context, Error, Result};
use crate::base::held_folder::HeldFolder;
use crate::os::{self, Allowed, Invocation, Landlock, Layout, Namespace};
use crate::recording::cast::{Content, FileChange, FileChanges, Recipe};
use crate::run::probe::private_folder;

/// Under Landlock, a program writes in these for real, unless the project or HOME is in one.
const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
const TEMPORARY_VARIABLES: [&str; 2] = ["TMPDIR", "XDG_RUNTIME_DIR"];

/// What a run of a recording asks for.
#[derive(Clone, Debug, Default)]
pub struct Isolation {
    /// Writes under these are real. Absolute.
    pub writable: Vec<PathBuf>,
    /// No command starts before this is done.
    pub may_start: Option<Arc<Once>>,
    /// `--confine`
    pub is_strict: bool,
    /// It must not start unless it is kept from the real files, and from all servers and daemons.
    pub is_sealed: bool,
    /// Those may signal the program, which a sealed run could not allow.
    pub has_side_commands: bool,
    /// The program runs `sudo` or the like, which no user namespace, Landlock or seccomp filter permits.
    pub needs_privileges: bool,
    /// Whether probes will call the session. A recipe names only those of `--probe`.
    pub expects_probes: bool,
    /// The recorded program showed the project's path.
    pub shows_root: bool,
    /// What a recording with no fixture did to its files.
    pub recorded_files: Option<FileChanges>,
    /// Their names, which an older recording has too.
    pub changed_files: Vec<String>,
}

enum Protection {
    /// Writes seem to succeed, and are thrown away.
    Namespace(Arc<Namespace>),
    /// Writes are refused, but for those to a mirror. The text says why there is no namespace.
    Landlock(String),
    Neither(String),
    /// `--writable /`
    Waived,
}

/// Dropping it throws the run's writes away.
pub struct View {
    protection: Protection,
    mirror: Option<Mirror>,
    /// With no links in them.
    writable: Vec<PathBuf>,
    root: PathBuf,
    /// A TMPDIR for a run that cannot use the usual one. In a fixture's copy, `ls -la` would show it as one more link.
    temporary: Option<HeldFolder>,
    store: Option<HeldFolder>,
}

/// The real places of a run.
#[derive(Clone, Copy)]
pub struct RunFolders<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub copy: Option<&'a FixtureCopy>,
}

impl View {
    pub fn open(isolation: &Isolation, recipe: &Recipe, places: RunFolders) -> Result<Self> {
        let writable = isolation.writable.iter().map(|path| real_writable(path)).collect::<Result<_>>()?;
        let (protection, root) = (Protection::Waived, places.root.to_owned());
        let mut view = Self { protection, mirror: None, writable, root, temporary: None, store: None };
        if isolation.is_strict {
            view.temporary = Some(temporary_folder()?);
        }
        let changed = changed_paths(isolation, places.folder);
        view.protection = view.choose(isolation, recipe, places, &changed)?;
        match &view.protection {
            Protection::Landlock(_) => {
                view.temporary = Some(view.temporary.take().map_or_else(temporary_folder, Ok)?);
                if places.copy.is_none() {
                    let writes = !changed.is_empty()
                        || !recipe.setup.is_empty()
                        || recipe.state.is_some()
                        || !recipe.ignore_files.is_empty();
                    // Links look unlike files, and the mirror's path is longer.
                    let is_harmless = || !isolation.shows_root && Mirror::can_copy_all(places.root);
                    let mirror = Mirror::of(
                        places,
                        (writes || is_harmless()).then_some(&changed),
                        recipe,
                        &view.writable,
                    );
                    view.mirror = Some(mirror.cannot("copy the files that the recording changed")?);
                }
            }
            Protection::Neither(lack) => {
                let state = recipe.state.as_ref().map(|path| places.folder.join(path));
                let is_at_risk = |path: &&PathBuf| Some(*path) != state.as_ref() && !view.is_writable(path);
                if let Some(path) = changed.iter().find(is_at_risk) {
                    let path = path.strip_prefix(places.root).unwrap_or(path).display();
                    return Err(Error::system(format!(
                        "the recording changes {path}, and this system cannot keep a replay from the real file: {lack}"
                    ))
                    .with_hint("record it with --fixture DIR, or allow the change with --writable PATH"));
                }
            }
            Protection::Namespace(_) | Protection::Waived => {}
        }
        Ok(view)
    }

    /// The one choice between a namespace, Landlock and neither.
    fn choose(
        &mut self,
        isolation: &Isolation,
        recipe: &Recipe,
        places: RunFolders,
        changed: &[PathBuf],
    ) -> Result<Protection> {
        if self.is_writable(Path::new("/")) {
            return Ok(Protection::Waived);
        }
        let (mut layout, store) = bare_layout()?;
        let named = recipe.argv.iter().chain(recipe.env.values()).map(|word| {
            let text = word.fill(places.root, |_| None).ok()?;
            Some(without_links(&places.folder.join(OsStr::from_bytes(&text))))
        });
        let mut named = Vec::from_iter(named);
        // What may be written may have to be copied. A program is large, and only another command would write to it.
        if recipe.setup.is_empty()
            && !isolation.has_side_commands
            && let Some(Some(program)) = named.first_mut()
        {
            program.pop();
        }
        let inherited =
            std::env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"XDG_") || name == "TMPDIR");
        let inherited = inherited.map(|(_, path)| PathBuf::from(path)).filter(|path| path.is_absolute());
        let written = changed.iter().cloned().chain(inherited).chain(TEMPORARY.map(PathBuf::from));
        layout.written =
            written.map(|path| without_links(&path)).chain(named.into_iter().flatten()).collect();
        // A write there is to be denied as in the recording, and not for a read-only disk.
        layout.written.push("/etc".into());
        let is_folder = |change: &FileChange| {
            change.before.iter().chain(&change.after).any(|it| it.content == Content::Folder)
        };
        let folders = isolation.recorded_files.iter().flatten().filter(|(_, change)| is_folder(change));
        layout.new_folders = folders.map(|(path, _)| without_links(&places.folder.join(path))).collect();
        let folder = places.copy.is_none().then(|| places.folder.to_owned());
        let essential = [places.root.to_owned()].into_iter().chain(folder).chain(home());
        layout.essential = essential
            .filter_map(|path| path.canonicalize().ok())
            .filter(|path| path != Path::new("/"))
            .collect();
        let own = places
            .copy
            .map(FixtureCopy::top)
            .into_iter()
            .chain(self.temporary.as_ref().map(HeldFolder::path));
        layout.own = own.filter(|own| !self.is_writable(own)).map(Path::to_owned).collect();
        layout.shared.extend(self.writable.iter().cloned());
        Ok(match Namespace::create(&layout, !isolation.needs_privileges) {
            Ok(namespace) => {
                self.store = Some(store);
                Protection::Namespace(Arc::new(namespace))
            }
            Err(lack) if isolation.needs_privileges => Protection::Neither(lack.to_string()),
            Err(lack) if os::landlock() == Landlock::Missing => {
                Protection::Neither(format!("{lack}, and Landlock is missing"))
            }
            Err(lack) => Protection::Landlock(lack.to_string()),
        })
    }

    /// Whether runs can be kept from the real files at all.
    pub fn is_available() -> bool {
        os::landlock() != Landlock::Missing
            || bare_layout().is_ok_and(|(layout, _store)| Namespace::create(&layout, true).is_ok())
    }

    fn is_writable(&self, path: &Path) -> bool {
        let path = without_links(path);
        self.writable.iter().any(|writable| path.starts_with(writable))
    }

    /// Where the program finds the project.
    pub fn root(&self) -> PathBuf {
        self.mirror.as_ref().map_or(self.root.clone(), |mirror| mirror.root().to_owned())
    }

    /// Puts all that `invocation` starts into the view.
    pub fn apply(&self, invocation: &mut Invocation, copy: Option<&FixtureCopy>) {
        match (&self.protection, &self.temporary) {
            (Protection::Namespace(namespace), _) => invocation.namespace = Some(Arc::clone(namespace)),
            (Protection::Landlock(_), Some(temporary)) => {
                let kept =
                    [Some(self.root.clone()), home(), copy.is_none().then(|| invocation.folder.clone())];
                let kept: Vec<_> = kept.iter().flatten().map(|path| without_links(path)).collect();
                let is_free = |folder: &PathBuf| {
                    folder.canonicalize().is_ok_and(|it| !kept.iter().any(|kept| kept.starts_with(&it)))
                };
                let variable = |name: &str| invocation.env.get(OsStr::new(name)).map(PathBuf::from);
                let usual = TEMPORARY
                    .map(PathBuf::from)
                    .into_iter()
                    .chain(TEMPORARY_VARIABLES.into_iter().filter_map(variable));
                let is_outside = |folder: &PathBuf| {
                    !kept.iter().any(|kept| kept != Path::new("/") && folder.starts_with(kept))
                };
                let mut folders: Vec<_> = usual.filter(is_free).filter(is_outside).collect();
                if !folders.contains(&variable("TMPDIR").unwrap_or("/tmp".into())) {
                    invocation.env.insert("TMPDIR".into(), temporary.path().into());
                }
                // The user's own tmux server would run the keys in a shell outside.
                invocation.env.entry("TMUX_TMPDIR".into()).or_insert_with(|| temporary.path().into());
                folders.extend(os::HARMLESS_TO_WRITE.iter().map(PathBuf::from).chain(private_folder().ok()));
                folders.extend(self.own_folders(copy));
                invocation.confined_to = Some(Allowed { folders: Some(folders), ..Allowed::default() });
                self.mirror.iter().for_each(|mirror| mirror.apply(invocation));
            }
            _ => {}
        }
    }

    fn own_folders(&self, copy: Option<&FixtureCopy>) -> Vec<PathBuf> {
        let own = [
            copy.map(FixtureCopy::top),
            self.temporary.as_ref().map(HeldFolder::path),
            self.mirror.as_ref().map(Mirror::top),
        ];
        own.into_iter().flatten().map(Path::to_owned).chain(self.writable.iter().cloned()).collect()
    }

    /// Lets all that `invocation` starts write only in `copy` and in a TMPDIR of its own, besides what is `allowed`.
    pub fn confine(&self, invocation: &mut Invocation, copy: &FixtureCopy, allowed: Allowed) -> Result<()> {
        if let Protection::Neither(lack) = &self.protection {
            return Err(Error::system(format!("this system cannot confine a program: {lack}")));
        }
        if let Some(temporary) = &self.temporary {
            invocation.env.entry("TMPDIR".into()).or_insert_with(|| temporary.path().into());
        }
        let folders = self.own_folders(Some(copy)).iter().map(|folder| self.reach().file(folder)).collect();
        invocation.confined_to = Some(Allowed { folders: Some(folders), is_strict: true, ..allowed });
        Ok(())
    }

    pub fn reach(&self) -> Reach {
        match &self.protection {
            Protection::Namespace(namespace) => Reach::through(namespace),
            _ => Reach::default(),
        }
    }

    /// Gives the files in the program's `folder` the content that they had when the recording began.
    pub fn restore(&self, folder: &Path, recorded: &FileChanges) {
        let reach = self.reach();
        let shared: Vec<_> = self.writable.iter().cloned().chain(private_folder().ok()).collect();
        let is_shared =
            |path: &Path| shared.iter().any(|shared| path.starts_with(shared) || shared.starts_with(path));
        // A recording may name any path, and a link may lead anywhere.
        let private = |path: &str| {
            let seen = reach.resolve(&folder.join(path));
            let is_private = match (&self.protection, &self.mirror) {
                (Protection::Namespace(_), _) => !is_shared(&seen) && reach.is_covered(&seen),
                (_, Some(mirror)) => {
                    seen.strip_prefix(mirror.top()).is_ok_and(|real| !is_shared(&Path::new("/").join(real)))
                }
                _ => false,
            };
            is_private.then(|| reach.file(&seen))
        };
        restore::restore(recorded, &self.root, private);
    }

    /// Text from the program, with the paths that it would have had without a mirror.
    pub fn with_real_paths(&self, text: String) -> String {
        match &self.mirror {
            Some(mirror) => mirror.with_real_paths(text),
            None => text,
        }
    }

    /// Why nothing keeps the run from the real files, unless the user has asked for that.
    pub fn lack(&self) -> Option<&str> {
        if let Protection::Neither(lack) = &self.protection { Some(lack) } else { None }
    }

    /// What may explain a difference in a run that ended on `screen`.
    pub fn hint(&self, screen: &str) -> Option<String> {
        let screen = screen.replace('\n', "").to_lowercase();
        let shows_refusal =
            ["denied", "eacces", "can't", "cannot", "unable"].iter().any(|word| screen.contains(word));
        match &self.protection {
            Protection::Landlock(lack) if shows_refusal => Some(format!(
                "this run had no private view of the files ({lack}), so writes outside its copies were refused; --writable PATH allows them"
            )),
            Protection::Neither(lack) => Some(format!(
                "nothing kept this run from the real files ({lack}), so it sent no key after a mismatch; --keep-going does"
            )),
            Protection::Namespace(_) | Protection::Landlock(_) | Protection::Waived => None,
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // In this order: the store is in use until the namespace is gone.
        if let Some(store) = self.store.take() {
            drop_in_background((std::mem::replace(&mut self.protection, Protection::Waived), store));
        }
    }
}

/// With the store that it names.
fn bare_layout() -> Result<(Layout, HeldFolder)> {
    let folder = without_links(&private_folder()?);
    let store = HeldFolder::temporary_in(&folder).cannot_on("write in", &folder)?;
    Ok((Layout { store: store.path().to_owned(), shared: vec![folder], ..Layout::default() }, store))
}

fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

fn changed_paths(isolation: &Isolation, folder: &Path) -> Vec<PathBuf> {
    let names = isolation.recorded_files.iter().flat_map(FileChanges::keys).chain(&isolation.changed_files);
    names.map(|name| folder.join(name)).collect()
}

/// A fresh clone lacks the folder for a cache or for coverage data.
fn real_writable(path: &Path) -> Result<PathBuf> {
    if !path.exists() {
        fs::create_dir_all(path).cannot_on("create the writable folder", path)?;
    }
    path.canonicalize().cannot_on("find", path)
}

/// As far as it exists.
fn without_links(path: &Path) -> PathBuf {
    Reach::default().resolve_fully(path)
}
