//! Starts a new session from what a user asked for, and sums it up at its end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::console::Console;
use super::live_cast::LiveCast;
use super::{Handlers, Launch, ReadSteps, Recorded, Scrolled, Session, StartOptions, TimeOptions};
use crate::base::error::{Error, Result};
use crate::base::scratch::ScratchPath;
use crate::base::{ClockTime, Size};
use crate::judge::{Masks, SETTLE};
use crate::os::Activity;
use crate::project::Project;
use crate::recording::cast::{Destination, EndReason, Existing, Format, Header, Recipe};
use crate::recording::secrets::Secrets;
use crate::run::http::AnswerSource;
use crate::run::view::{EarlierHome, Isolation};
use crate::terminal::screen::{Emulator, Scrollback};

/// Piped input waits this long at most for the program to settle.
const PIPE_PATIENCE: Duration = Duration::from_secs(1);

/// Where the input of a session comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frontend {
    /// No console: steps alone drive it, so its time is virtual.
    Steps,
    /// No console: a caller drives it, who may do other things between its steps.
    Headless,
    /// Standard input and output. Nobody asks tuirec for the screen.
    Console,
    /// Standard input and output, and steps too.
    SharedConsole,
}

impl Frontend {
    fn has_console(self) -> bool {
        matches!(self, Self::Console | Self::SharedConsole)
    }
}

#[derive(Clone, Debug)]
pub struct CastTarget {
    pub path: PathBuf,
    pub existing: Existing,
    pub format: Format,
}

/// What a program is started with.
pub struct Setting {
    pub recipe: Recipe,
    pub secrets: Secrets,
    pub http: AnswerSource,
    /// For a run of a recording. Without it, the program works on the real files.
    pub isolation: Option<Isolation>,
    /// What its wall clock reads at the start, if that is not the present time.
    pub date: Option<ClockTime>,
}

pub struct Recorder {
    pub session: Session,
    /// With the project's.
    pub masks: Arc<Masks>,
    /// With the project's.
    recipe: Recipe,
    home: Option<EarlierHome>,
    path: Option<PathBuf>,
    /// With no fixture: the log that a commit or a checkout adds to, and its length at the start.
    git_log: Option<(PathBuf, Option<u64>)>,
}

impl Recorder {
    pub fn start(
        project: &Project,
        options: &StartOptions,
        frontend: Frontend,
        cast: Option<&CastTarget>,
        read_steps: ReadSteps,
    ) -> Result<Self> {
        let (recipe, secrets) =
            options.recipe(project, frontend.has_console() && Console::is_a_terminal())?;
        let setting = Setting { recipe, secrets, http: AnswerSource::Servers, isolation: None, date: None };
        let mut recorder =
            Self::start_in(project, setting, options.settings.size, frontend, cast, read_steps)?;
        let is_exposed =
            cast.is_some_and(|cast| project.may_commit(&cast.path) && !ScratchPath::is_one(&cast.path));
        recorder.session.sink.live = Some(LiveCast::new(is_exposed.then_some(project)));
        Ok(recorder)
    }

    /// With no `size`, a console's window decides it, and goes on doing so.
    pub fn start_in(
        project: &Project,
        Setting { mut recipe, mut secrets, http, isolation, date }: Setting,
        size: Option<Size>,
        frontend: Frontend,
        cast: Option<&CastTarget>,
        read_steps: ReadSteps,
    ) -> Result<Self> {
        let masks = Arc::new(Masks::of_project(project)?.with_recipe(Some(&recipe))?);
        let handlers = Handlers::new(&recipe.when, project, &masks, read_steps)?;
        let destination = cast.map(|cast| Destination::new(&cast.path, cast.existing)).transpose()?;
        let time =
            if frontend == Frontend::Steps { TimeOptions::for_steps(date) } else { TimeOptions::default() };
        recipe.compares_home = recipe.fixture.is_some();
        recipe.watches_project = recipe.fixture.is_none();
        recipe.watches_end = frontend == Frontend::Steps;
        let mut launch = Launch::prepare(&project.root, &recipe, &secrets, http, isolation.as_ref(), time)?;
        recipe.program_sha256 = cast.and_then(|_| launch.program_sha256());
        if cast.is_some() {
            super::note_build(&project.root, &mut recipe, &secrets);
        }
        if let Some(cast) = cast.filter(|_| recipe.fixture.is_none()) {
            launch.watch_project(
                &recipe,
                &[cast.path.clone(), project.recordings_folder(), project.root.join("probes")],
            );
        }

        let is_real = cast.is_some() && recipe.fixture.is_none() && isolation.is_none();
        let home =
            launch.home().filter(|_| is_real).map(|home| EarlierHome::read(home, &launch.invocation.program));
        recipe.home_sha256 = home.as_ref().map(EarlierHome::id).or(recipe.home_sha256);
        let git_log = recipe.fixture.is_none().then(|| project.root.join(".git/logs/HEAD"));
        let git_log = git_log.map(|path| (path.clone(), length_of(&path)));

        let console = frontend.has_console().then(|| Console::open(size.is_none())).transpose()?;
        let window = console.as_ref().and_then(Console::window_size);
        let size = size.or(window).or(project.config.size).unwrap_or_default();
        let mut header = Header::new(cast.map(|cast| cast.format).unwrap_or_default(), size, recipe.clone());
        header.set_start(time.date.filter(|_| recipe.clock.is_none()).unwrap_or_else(ClockTime::now));
        secrets.redact_header(&mut header);
        let writer = destination.as_ref().map(|destination| destination.writer(&header)).transpose()?;
        let program = launch.spawn(size)?;
        // Only now is an old recording given up.
        if let Some(destination) = destination {
            destination.publish()?;
        }

        let mut session = Session::new(program, launch, size, writer, secrets);
        if console.is_some() && Console::is_a_terminal() {
            session.terminal.answers = None;
        }
        match frontend {
            Frontend::Console if session.terminal.answers.is_none() && handlers.is_empty() => {
                session.terminal.emulator = Emulator::without_screen(size)
            }
            Frontend::Console => {}
            Frontend::Steps | Frontend::Headless | Frontend::SharedConsole => {
                session.terminal.scrolled = Scrolled::Kept(Scrollback::new(size))
            }
        }
        session.sink.live = Some(LiveCast::new(None));
        session.callers.console = console;
        session.handlers = handlers;
        Ok(Self { session, masks, recipe, path: cast.map(|cast| cast.path.clone()), git_log, home })
    }

    /// See [`Launch::keep_fixture_copy`].
    pub fn keep_fixture_copy(&mut self) -> Option<PathBuf> {
        self.session.launch.keep_fixture_copy()
    }

    /// For a session that has no project and keeps no cast.
    pub fn around(session: Session) -> Self {
        let (masks, recipe) = Default::default();
        Self { session, masks, recipe, path: None, home: None, git_log: None }
    }

    /// Lets the console drive the program until it exits. `is_shell` says that no command was given.
    pub fn follow_console(&mut self, is_shell: bool) -> Result<()> {
        let session = &mut self.session;
        let is_piped = session.callers.console.as_ref().is_some_and(|console| !console.has_keyboard());
        while is_piped && session.exit_status().is_none() && session.now() < PIPE_PATIENCE {
            let settled_at = session.terminal.last_output_at.unwrap_or_default() + SETTLE;
            if session.now() >= settled_at && session.activity() != Activity::Busy && !session.take_output() {
                break;
            }
            session.pump(Some(settled_at.max(session.now() + SETTLE / 10)))?;
        }
        if is_piped && let Some(console) = &mut session.callers.console {
            console.start_reading(is_shell);
        }
        while session.exit_status().is_none() {
            session.pump(None)?;
        }
        Ok(())
    }

    /// Fails if `--http` has recorded nothing of a program that did connect to a server. Every replay would differ.
    pub fn require_recorded_http(&mut self) -> Result<()> {
        let Some(server) = self.session.servers_reached().into_iter().next() else { return Ok(()) };
        let message = format!("the program went past the proxy to {server}, which a replay refuses");
        let hint =
            "a client that ignores proxies needs --http-base VAR, with the variable that holds its base URL";
        self.session.take_traffic();
        if self.session.launch.traffic.as_ref().is_some_and(|traffic| traffic.has_requests) {
            self.session.gathered.notices.push(format!("{message}; {hint}"));
            return Ok(());
        }
        Err(Error::invalid(format!("no HTTP request was recorded: {message}")).with_hint(hint))
    }

    /// Ends the program, if it still runs, for `reason`.
    pub fn finish(mut self, reason: EndReason) -> Result<Recorded> {
        let duration = self.session.now();
        if reason == EndReason::End && self.recipe.watches_end && self.session.keeps_cast() {
            self.session.watch_for_failure()?;
        }
        let has_moved_head = self.git_log.as_ref().is_some_and(|(path, length)| length_of(path) != *length);
        let status =
            self.session.finish(reason, Vec::from_iter(has_moved_head.then(|| ".git".to_owned())))?;
        let changed_files = self.session.changed_files();
        if let Some(home) = &self.home {
            let secrets = &self.session.sink.secrets;
            home.keep_changed(&self.session.launch.root, |bytes| secrets.redact_bytes(bytes) == bytes);
        }
        let recorded = Recorded {
            recipe: self.recipe,
            program: self.session.launch.invocation.program.clone(),
            status,
            duration,
            steps: self.session.sent.steps + 1,
            changed_files,
            probes: self.session.gathered.probes.drain(..).map(|(_, call)| call).collect(),
            warnings: Vec::new(),
            needed_secrets: Vec::new(),
            leaks_secret: false,
            moved_to: None,
            has_reached_server: !self.session.may_be_repeated(),
            secrets: Secrets::default(),
        };
        let Some((wanted, path)) =
            self.path.zip(self.session.sink.path.take()).filter(|(_, path)| path.is_file())
        else {
            return Ok(recorded);
        };
        let mut recorded = recorded.sealed(&path, self.session.secrets())?;
        if let Some(live) = self.session.sink.live.as_mut().filter(|_| recorded.leaks_secret) {
            recorded.moved_to = Some(live.withhold(&path)?).filter(|_| !wanted.exists());
        }
        Ok(recorded)
    }
}

fn length_of(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.len())
}
