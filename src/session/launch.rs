//! From a recipe to a running program: its folder, its environment and its setup.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use super::environment;
use crate::cast::{Recipe, Template};
use crate::error::{Error, Result};
use crate::probe::Listener;
use crate::probe::stand_in::StandIns;
use crate::pty::{Allowed, Clock, Invocation, Program, PtyProgram, SideCommand, signals};
use crate::secrets::Secrets;
use crate::values::{ClockTime, Sha256, Size};
use crate::world::claude_code;
use crate::world::confinement::Confinement;
use crate::world::files::FileWatch;
use crate::world::fixture::FixtureCopy;
use crate::world::http::{Places, Source, Traffic};
use crate::world::state::{STATE_VARIABLE, StateFile};

/// How often a side command is checked on.
pub(super) const SIDE_COMMAND_POLL: Duration = Duration::from_millis(1);

/// All that a program runs in. Dropping it removes the fixture's copy.
#[derive(Default)]
pub struct Launch {
    pub invocation: Invocation,
    pub root: PathBuf,
    /// Whether probes will call the session. A recipe names only those of `--probe`.
    pub expects_probes: bool,
    clock_start: Option<ClockTime>,
    pub(super) listener: Option<Listener>,
    pub(super) files: Option<FileWatch>,
    pub(super) state: Option<StateFile>,
    pub(super) traffic: Option<Traffic>,
    _stand_ins: Option<StandIns>,
    _confinement: Option<Confinement>,
    sandbox: Option<FixtureCopy>,
}

impl Launch {
    /// Finds the program, copies the fixture and runs the setup commands.
    pub fn prepare(root: &Path, recipe: &Recipe, secrets: &Secrets, answers: Source) -> Result<Self> {
        let fill =
            |template: &Template| template.fill(root, |name| secrets.value(name)).map(OsString::from_vec);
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
        let mut env = first_variables(sandbox.as_ref(), &folder);
        env.extend(recipe.terminal_env.iter().map(|(name, value)| (name.into(), value.into())));
        for (name, value) in &recipe.env {
            env.insert(name.into(), fill(value)?);
        }
        let state_path = recipe.state.as_ref().map(|path| folder.join(path));
        env.extend(state_path.iter().map(|path| (STATE_VARIABLE.into(), path.into())));
        let argv = recipe.argv.iter().map(fill).collect::<Result<Vec<_>>>()?;
        let clock = recipe.clock.map(Clock::start).transpose()?.map(Arc::new);
        let mut invocation =
            Invocation { argv, env, folder, clock, pins_umask: sandbox.is_some(), ..Invocation::default() };
        if recipe.continues_in.is_none() {
            for command in &recipe.setup {
                await_setup(invocation.side_command(&fill(command)?)?, command, secrets)?;
            }
        }
        if let Some(sandbox) = sandbox.as_ref().filter(|_| recipe.sets_up_claude_code) {
            claude_code::set_up(&sandbox.home(), &invocation.folder, &invocation.env)?;
        }
        invocation.program = find_program(&invocation).map_err(|error| {
            Error::invalid(secrets.redact(error.message()))
                .with_hint("check the name, or give the program's path")
        })?;
        let places = Places::new(root, recipe.fixture.as_ref().map(|_| &*invocation.folder));
        let traffic = Traffic::start(recipe, answers, places, &mut invocation.env)?;
        let _stand_ins = StandIns::install(&recipe.probes, &mut invocation.env, &invocation.folder)?;
        // All of a fixture is compared, wherever in it the program runs.
        let watched = sandbox.as_ref().map_or(invocation.folder.clone(), FixtureCopy::folder);
        Ok(Self {
            files: FileWatch::start(root, recipe, &watched, state_path.as_deref()),
            state: state_path
                .map(|path| StateFile::at(&path, recipe.fixture.is_some() && path.starts_with(&watched))),
            invocation,
            root: root.to_owned(),
            expects_probes: !recipe.probes.is_empty(),
            clock_start: recipe.clock,
            listener: Some(Listener::bind()?),
            traffic,
            _stand_ins,
            _confinement: None,
            sandbox,
        })
    }

    /// Confines the program and its side commands to the fixture's copy. Call it before [`Self::spawn`].
    pub fn confine(&mut self) -> Result<()> {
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
            ports: self.traffic.iter().flat_map(Traffic::ports).copied().collect(),
            socket: self.listener.as_ref().map(|listener| listener.path().to_owned()),
            needs_socket: self.expects_probes,
            ..Allowed::default()
        };
        self._confinement = Some(Confinement::of(&mut self.invocation, copy, allowed)?);
        Ok(())
    }

    /// Leaves the fixture's copy to the caller, who is given its path.
    pub fn keep_fixture_copy(&mut self) -> Option<PathBuf> {
        self.sandbox.as_mut().map(FixtureCopy::keep)
    }

    pub fn spawn(&mut self, size: Size) -> Result<Box<dyn Program>> {
        // The setup commands have let the clock run on.
        if let Some((clock, start)) = self.invocation.clock.as_ref().zip(self.clock_start) {
            clock.set(start);
        }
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
            path.into_iter().chain([("HOME".into(), sandbox.home().into())]).collect()
        }
        None => environment::inherited().chain([("PWD".into(), folder.into())]).collect(),
    }
}

/// Fails with the command's output, unless it succeeds.
fn await_setup(mut running: SideCommand, command: &Template, secrets: &Secrets) -> Result<()> {
    let status = loop {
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

fn find_program(invocation: &Invocation) -> Result<PathBuf> {
    let name = invocation.argv.first().ok_or_else(|| Error::invalid("there is no command to run"))?;
    let path = invocation.env.get(std::ffi::OsStr::new("PATH"));
    which::which_in(name, path, &invocation.folder).map_err(|_| {
        let why = match name.as_bytes().contains(&b'/') {
            false => "it is not found on PATH",
            true if Path::new(name).exists() => "it is not an executable file",
            true => "there is no such file",
        };
        Error::invalid(format!("cannot run {}: {why}", name.display()))
    })
}

/// A suite runs one large program many times, so each file is hashed once. `None` if it cannot be read.
pub fn program_sha256(program: &Path) -> Option<Sha256> {
    type Version = (u64, u64, u64, i64, i64);
    static HASHES: LazyLock<Mutex<HashMap<Version, Sha256>>> = LazyLock::new(Mutex::default);
    let file = program.metadata().ok()?;
    let version = (file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec());
    let mut hashes = HASHES.lock().unwrap_or_else(PoisonError::into_inner);
    let hash = hashes.get(&version).copied().or_else(|| Sha256::of_file(program).ok())?;
    hashes.insert(version, hash);
    Some(hash)
}
