//! From a recipe to a running program: its folder, its environment and its setup.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::program_hashes::program_sha256;
use super::{TimeOptions, environment};
use crate::base::duration::brief;
use crate::base::error::{Context, Error, Result};
use crate::base::threads::beside;
use crate::base::{ClockTime, Sha256, Size};
use crate::os::{
    Allowed, Invocation, Landlock, NetworkGuard, Outside, Program, PtyProgram, SideCommand, landlock, signals,
};
use crate::project::presets::Preset;
use crate::recording::cast::{Recipe, Template};
use crate::recording::secrets::Secrets;
use crate::run::files::FileWatch;
use crate::run::fixture::FixtureCopy;
use crate::run::http::{AnswerSource, Places, Traffic};
use crate::run::preset_setup::write_home_files;
use crate::run::probe::Listener;
use crate::run::probe::stand_in::StandIns;
use crate::run::state::{STATE_VARIABLE, StateFile};
use crate::run::unnamed_files::UnnamedFiles;
use crate::run::view::{self, EarlierHome, Isolation, Reach, View};

/// How often a side command is checked on.
pub(super) const SIDE_COMMAND_POLL: Duration = Duration::from_millis(1);

/// A setup command may build or install something.
const LONGEST_SETUP: Duration = Duration::from_secs(3600);

/// All that a program runs in. Dropping it removes the fixture's copy.
#[derive(Default)]
pub struct Launch {
    pub invocation: Invocation,
    pub root: PathBuf,
    /// The program may reach no server but its own and the proxy.
    pub(super) forbids_servers: bool,
    /// In a run of a recording, the proxy passes requests on to the real servers.
    pub(super) asks_servers: bool,
    /// What the program's own wall clock reads at its start.
    pub(super) start_date: Option<ClockTime>,
    pub(super) has_fixed_clock: bool,
    pub(super) listener: Option<Listener>,
    pub(super) files: Option<FileWatch>,
    pub(super) state: Option<StateFile>,
    pub(super) traffic: Option<Traffic>,
    _stand_ins: Option<StandIns>,
    /// After all that holds its namespace open.
    pub(super) view: Option<View>,
    sandbox: Option<FixtureCopy>,
}

impl Launch {
    /// Finds the program, copies the fixture and runs the setup commands. A run of a recording has an `isolation`.
    pub fn prepare(
        root: &Path,
        recipe: &Recipe,
        secrets: &Secrets,
        answers: AnswerSource,
        isolation: Option<&Isolation>,
        time: TimeOptions,
    ) -> Result<Self> {
        // First, so that the fixture's copy is dated by it.
        let clock = time.start_clock(recipe)?.map(Arc::new);
        let sandbox = match &recipe.continues_in {
            Some(copy) => Some(FixtureCopy::kept_at(copy)?),
            None => {
                recipe.fixture.as_ref().map(|fixture| FixtureCopy::of(&root.join(fixture))).transpose()?
            }
        };
        let folder = match (&sandbox, &recipe.folder) {
            (Some(sandbox), Some(inside)) => sandbox.folder().join(inside),
            (Some(sandbox), None) => sandbox.folder(),
            (None, Some(folder)) => root.join(folder),
            (None, None) => root.to_owned(),
        };
        if !folder.is_dir() {
            return Err(Error::invalid(format!("the program's folder {} does not exist", folder.display()))
                .with_hint("create it, or run tuirec in the project that the recording belongs to"));
        }
        let places = view::RunFolders { root, folder: &folder, copy: sandbox.as_ref() };
        // A new recording needs a guard only to tell that its client goes past the proxy.
        let is_guarded = isolation.map_or(recipe.http, |isolation| !isolation.needs_privileges);
        let (guard, view) = beside(
            || is_guarded.then(NetworkGuard::start).transpose().cannot("watch the program's connections"),
            || isolation.map(|isolation| View::open(isolation, recipe, places)).transpose(),
        );
        let (view, network) = (view?, guard?.flatten().map(|guard| (Arc::new(guard), Outside::Noted)));
        let pins_umask = sandbox.is_some();
        let invocation = Invocation {
            env: first_variables(sandbox.as_ref(), &folder),
            folder,
            pins_umask,
            clock,
            network,
            ..Invocation::default()
        };
        let mut launch = Self {
            invocation,
            root: root.to_owned(),
            forbids_servers: recipe.http && matches!(answers, AnswerSource::Recording(_)),
            asks_servers: matches!(answers, AnswerSource::Live(_)),
            start_date: recipe.clock.or(time.date),
            has_fixed_clock: recipe.clock.is_some(),
            view,
            sandbox,
            ..Self::default()
        };
        launch.fill_invocation(recipe, secrets)?;
        if let Some(isolation) = isolation.filter(|isolation| isolation.is_sealed) {
            launch.seal(isolation)?;
        }
        isolation.and_then(|isolation| isolation.may_start.as_deref()).inspect(|once| once.wait());
        launch.set_up(recipe, secrets)?;
        if let (Some(view), Some(id), Some(home)) = (&launch.view, recipe.home_sha256, launch.home()) {
            view.restore(home, &EarlierHome::changes(root, id));
        }
        if isolation.is_none() {
            launch.invocation.network.iter().for_each(|(guard, _)| guard.forget_attempts());
        }
        let recorded_files = isolation.and_then(|isolation| isolation.recorded_files.as_ref());
        if let Some((view, recorded)) = launch.view.as_ref().zip(recorded_files) {
            view.restore(&launch.invocation.folder, recorded);
        }
        launch.invocation.program = find_program(&launch.invocation, &launch.reach()).map_err(|error| {
            Error::invalid(secrets.redact(error.message()))
                .with_hint("check the name, or give the program's path")
        })?;
        let (reach, Invocation { env, folder, network, .. }) = (launch.reach(), &mut launch.invocation);
        let places = Places::new(root, recipe.fixture.as_ref().map(|_| &**folder));
        let users_files =
            root.join(recipe.fixture.as_ref().or(recipe.folder.as_ref()).unwrap_or(&PathBuf::new()));
        let guard = network.as_ref().map(|(guard, _)| Arc::clone(guard));
        launch.traffic = Traffic::start(recipe, answers, places, users_files, guard, env)?;
        launch._stand_ins = StandIns::install(&recipe.probes, env, folder, &|file| reach.destination(file))?;
        launch.listener = Some(Listener::bind()?);
        let is_in_fixture =
            |path: &Path| launch.sandbox.as_ref().is_some_and(|copy| path.starts_with(copy.folder()));
        let state_path = recipe.state.as_ref().map(|path| folder.join(path));
        launch.state = state_path.map(|path| StateFile::at(&path, is_in_fixture(&path), reach.clone()));
        let unnamed = recorded_files.map(|recorded| UnnamedFiles::of_recording(folder, reach, recorded));
        launch.watch_files(recipe, unnamed);
        launch.limit(recipe, isolation)?;
        Ok(launch)
    }

    pub(super) fn home(&self) -> Option<&Path> {
        self.invocation.env.get(std::ffi::OsStr::new("HOME")).map(Path::new).filter(|home| home.is_absolute())
    }

    fn fill_invocation(&mut self, recipe: &Recipe, secrets: &Secrets) -> Result<()> {
        let root = self.programs_root();
        let fill =
            |template: &Template| template.fill(&root, |name| secrets.value(name)).map(OsString::from_vec);
        let invocation = &mut self.invocation;
        invocation.env.extend(recipe.terminal_env.iter().map(|(name, value)| (name.into(), value.into())));
        for (name, value) in &recipe.env {
            invocation.env.insert(name.into(), fill(value)?);
        }
        invocation.argv = recipe.argv.iter().map(fill).collect::<Result<_>>()?;
        if let Some(view) = &self.view {
            view.apply(invocation, self.sandbox.as_ref());
        }
        let state_path = recipe.state.as_ref().map(|path| invocation.folder.join(path));
        invocation.env.extend(state_path.map(|path| (STATE_VARIABLE.into(), path.into())));
        Ok(())
    }

    fn set_up(&self, recipe: &Recipe, secrets: &Secrets) -> Result<()> {
        for command in recipe.setup.iter().filter(|_| recipe.continues_in.is_none()) {
            let line = OsString::from_vec(command.fill(&self.programs_root(), |name| secrets.value(name))?);
            await_setup(self.invocation.side_command(&line)?, command, secrets)?;
        }
        let Some(sandbox) = &self.sandbox else { return Ok(()) };
        let Invocation { folder, env, .. } = &self.invocation;
        recipe.set_up_by.iter().try_for_each(|name| {
            write_home_files(&Preset::load(name, &self.root)?, &sandbox.home(), folder, env, &self.reach())
        })
    }

    fn watch_files(&mut self, recipe: &Recipe, unnamed: Option<UnnamedFiles>) {
        // All of a fixture is compared, wherever in it the program runs.
        let watched = self.sandbox.as_ref().map_or(self.invocation.folder.clone(), FixtureCopy::folder);
        let state_path = self.state.as_ref().map(StateFile::path);
        self.files = FileWatch::start(&self.root, recipe, &watched, state_path, self.reach(), unnamed);
    }

    /// For a new cast with no fixture: looks for changes in all of the project but for what is `ours`.
    pub(super) fn watch_project(&mut self, recipe: &Recipe, ours: &[PathBuf]) {
        let root = self.programs_root();
        let ours = ours.iter().map(|path| root.join(path.strip_prefix(&self.root).unwrap_or(path))).collect();
        let arguments: Vec<_> = self.invocation.argv.iter().skip(1).map(PathBuf::from).collect();
        let unnamed =
            UnnamedFiles::of_project(&root, &self.invocation.folder, self.reach(), &arguments, ours);
        self.watch_files(recipe, Some(unnamed));
    }

    /// Keeps the setup commands and all that follows from what is outside the run.
    fn seal(&mut self, isolation: &Isolation) -> Result<()> {
        let refusal = |why: String| Error::system(why).with_hint("--stabilize checks it all the same");
        if let Some(lack) = self.view.as_ref().and_then(View::lack) {
            return Err(refusal(format!("nothing would keep a replay from the real files ({lack})")));
        }
        let Some((guard, outside)) = &mut self.invocation.network else {
            return Err(refusal("this system cannot keep a replay from servers".to_owned()));
        };
        guard.refuse_services();
        *outside = Outside::Refused;
        if !isolation.has_side_commands && landlock() >= Landlock::Signals {
            self.invocation.confined_to.get_or_insert_default().keeps_signals_in = true;
        }
        Ok(())
    }

    /// Sets the limits that hold for the program and its side commands. Setup commands may need to install something.
    fn limit(&mut self, recipe: &Recipe, isolation: Option<&Isolation>) -> Result<()> {
        let ports: Vec<_> = self.traffic.iter().flat_map(Traffic::ports).copied().collect();
        let is_strict = isolation.is_some_and(|isolation| isolation.is_strict);
        if let Some((guard, outside)) = &mut self.invocation.network {
            guard.allow(&ports);
            if is_strict || self.forbids_servers {
                *outside = Outside::Refused;
            }
        }
        let Some((isolation, view)) = isolation.zip(self.view.as_ref()) else { return Ok(()) };
        if !is_strict {
            // Landlock knows only ports, so this keeps the program from its own servers too.
            let has_no_guard = self.invocation.network.is_none() && !isolation.needs_privileges;
            if self.forbids_servers && has_no_guard && landlock() >= Landlock::Ports {
                self.invocation.confined_to.get_or_insert_default().ports = Some(ports);
            }
            return Ok(());
        }
        let copy = self.sandbox.as_ref().ok_or_else(|| {
            Error::invalid("a program is confined to the copy of its fixture, and this recording has none")
                .with_hint("record it with --fixture DIR; an empty folder will do")
        })?;
        if let Some(path) = self.state.as_ref().map(StateFile::path)
            && !path.starts_with(copy.top())
        {
            return Err(Error::invalid(format!(
                "a confined program cannot write its state to {}",
                path.display()
            ))
            .with_hint("record it with a --state path inside the fixture"));
        }
        let allowed = Allowed {
            ports: Some(ports),
            socket: self.listener.as_ref().map(|listener| listener.path().to_owned()),
            needs_socket: isolation.expects_probes || !recipe.probes.is_empty(),
            ..Allowed::default()
        };
        view.confine(&mut self.invocation, copy, allowed)
    }

    /// Where the program finds the project.
    pub(super) fn programs_root(&self) -> PathBuf {
        self.view.as_ref().map_or_else(|| self.root.clone(), View::root)
    }

    fn reach(&self) -> Reach {
        self.view.as_ref().map(View::reach).unwrap_or_default()
    }

    /// Text from the program, with the real paths for those that it has only in this run.
    pub fn with_real_paths(&self, text: String) -> String {
        match &self.view {
            Some(view) => view.with_real_paths(text),
            None => text,
        }
    }

    /// Of the file that runs, which a setup command may have built. `None` if it cannot be read.
    pub fn program_sha256(&self) -> Option<Sha256> {
        let (real, seen) = (&self.invocation.program, self.reach().destination(&self.invocation.program));
        // Each view gives the file another device, by which its hash would not be found again.
        let version = |path: &Path| path.metadata().ok().map(|it| (it.len(), it.ctime(), it.ctime_nsec()));
        program_sha256(if version(real) == version(&seen) { real } else { &seen })
    }

    /// Leaves the fixture's copy to the caller, who is given its path.
    pub fn keep_fixture_copy(&mut self) -> Option<PathBuf> {
        self.sandbox.as_mut().map(FixtureCopy::keep)
    }

    pub fn spawn(&mut self, size: Size) -> Result<Box<dyn Program>> {
        let program = PtyProgram::spawn(&self.invocation, size, self.listener.as_ref().map(Listener::path))?;
        if let Some((listener, pid)) = self.listener.as_mut().zip(program.pid()) {
            listener.was_renamed_to(pid);
        }
        Ok(Box::new(program))
    }
}

/// Before the recipe's own. In a fixture, only `PATH` is the caller's.
fn first_variables(sandbox: Option<&FixtureCopy>, folder: &Path) -> BTreeMap<OsString, OsString> {
    match sandbox {
        Some(sandbox) => {
            let path = std::env::var_os("PATH").map(|path| ("PATH".into(), path));
            path.into_iter()
                .chain([("HOME".into(), sandbox.home().into()), ("PWD".into(), folder.into())])
                .collect()
        }
        None => environment::inherited().chain([("PWD".into(), folder.into())]).collect(),
    }
}

/// Fails with the command's output, unless it succeeds.
fn await_setup(mut running: SideCommand, command: &Template, secrets: &Secrets) -> Result<()> {
    let began = Instant::now();
    let status = loop {
        if began.elapsed() > LONGEST_SETUP {
            let message = format!("`{command}` did not end within {}", brief(LONGEST_SETUP));
            return Err(Error::system(secrets.redact(&message)).at("setup"));
        }
        if let Some(status) = running.status().map_err(|error| error.at("setup"))? {
            break status;
        }
        signals::check_stop()?;
        std::thread::sleep(SIDE_COMMAND_POLL);
    };
    if status.code() == 0 {
        return Ok(());
    }
    let output = running.last_output(|bytes| secrets.redact_bytes(bytes));
    let message = format!("`{command}` failed with {status}\n{output}");
    Err(Error::system(secrets.redact(message.trim_end())).at("setup"))
}

fn find_program(invocation: &Invocation, reach: &Reach) -> Result<PathBuf> {
    let name = invocation.argv.first().ok_or_else(|| Error::invalid("there is no command to run"))?;
    let folders = match name.as_bytes().contains(&b'/') {
        true => vec![PathBuf::new()],
        false => {
            invocation.env.get(std::ffi::OsStr::new("PATH")).iter().flat_map(std::env::split_paths).collect()
        }
    };
    let mut files =
        folders.iter().map(|folder| invocation.folder.join(folder).join(name).components().collect());
    files.find(|file: &PathBuf| which::which(reach.destination(file)).is_ok()).ok_or_else(|| {
        let why = match name.as_bytes().contains(&b'/') {
            false => "it is not found on PATH",
            true if Path::new(name).exists() => "it is not an executable file",
            true => "there is no such file",
        };
        Error::invalid(format!("cannot run {}: {why}", name.display()))
    })
}
