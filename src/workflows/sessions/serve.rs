//! The process that hosts a session: it starts the program, and runs callers' jobs one at a time.

use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use super::connection::{Shared, Task};
use super::crash_cleanup::{self, CrashCleanup};
use super::helper_programs::detach;
use super::job::Job;
use super::kept_files;
use super::profile::Profile;
use super::store::SessionFolder;
use super::wire::{self, CallerEnvironment, HostSetup, Receiver, Reply, StartKind};
use crate::base::error::{Context as _, Error, Result};
use crate::os::{Stray, replace_environment, signals};
use crate::project::{HostKind, Project};
use crate::recording::cast::{self, EndReason, Existing, Format, Outline, Reader, Recipe, Template};
use crate::recording::secrets::{self, Secrets};
use crate::run::fixture::FixtureCopy;
use crate::run::http::AnswerSource;
use crate::run::session::{CastTarget, Frontend, Recorder, Setting};
use crate::run::steps::{Checkpoints, StepContext, read_handler};
use crate::terminal::render::screenshot;

/// These describe the host's own window, where it has one.
const WINDOW_VARIABLES: [&str; 2] = ["TERM", "COLORTERM"];

struct Host {
    place: SessionFolder,
    profile: Profile,
    recorder: Recorder,
    occupied: File,
    /// If this closes with no message, the guard takes the host for dead, and ends the program.
    guard: UnixStream,
    /// How many secrets the session had learnt when its casts were last redacted.
    scrubbed_at: usize,
}

/// Gets its setup from the caller that listens at `rendezvous`, and runs until the session stops.
pub fn serve(rendezvous: &Path) -> Result<()> {
    let caller = UnixStream::connect(rendezvous).cannot_on("connect to", rendezvous)?;
    let order: Option<HostSetup> = Receiver::new(&caller).next().cannot("read the order")?;
    let started =
        Host::start(order.ok_or_else(|| Error::system("the caller has gone"))?).and_then(Host::listen);
    // A session outlives its caller, also one that does not wait for it.
    let _ = wire::send(&caller, &Reply::done(started.as_ref().map(drop).map_err(Error::clone)));
    drop(caller);
    let (host, shared, tasks) = started?;
    host.run(&shared, tasks)
}

fn start_guard(place: &SessionFolder) -> std::io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let command = [std::env::current_exe()?.into_os_string(), "session".into(), "guard".into()];
    detach(&command, OwnedFd::from(theirs).into())?;
    wire::send(&ours, place).map(|()| ours)
}

/// The latest recipe with another command, and all the secrets of earlier runs that can be had.
fn resumed(
    place: &SessionFolder,
    project: &Project,
    argv: Vec<Template>,
    inherited: Vec<(String, Vec<u8>)>,
) -> Result<(Recipe, Secrets)> {
    let recipe = Recipe { argv, shows_secret: false, ..Profile::latest(place)?.0.recipe.unwrap_or_default() };
    let is_inherited = |name: &str| inherited.iter().any(|(known, _)| known == name);
    let mut secrets = Secrets::from_environment(recipe.secrets().filter(|name| !is_inherited(name)))?;
    secrets.reserve(recipe.secrets());
    for cast in place.casts() {
        let names = Outline::of(&cast)?.secrets;
        secrets.add_those_set(names.iter().chain(&project.config.secrets));
        secrets.reserve(names.iter().map(String::as_str));
    }
    for (name, value) in inherited {
        secrets.insert(&name, value);
    }
    Ok((recipe, secrets))
}

impl Host {
    fn start(HostSetup { place, mut profile, inheritance, beginning }: HostSetup) -> Result<Self> {
        let CallerEnvironment { mut environment, secrets: inherited } = inheritance;
        let has_window = profile.host != HostKind::Builtin;
        if has_window {
            let is_of_window = |name: &std::ffi::OsStr| WINDOW_VARIABLES.iter().any(|known| name == *known);
            environment.retain(|(name, _)| !is_of_window(name));
            environment.extend(std::env::vars_os().filter(|(name, _)| is_of_window(name)));
        } else {
            rustix::process::setsid().cannot("leave the caller's terminal")?;
        }
        replace_environment(&environment);
        signals::catch_stop()?;
        let occupied = place.mark_running()?;
        let project = Project::containing(&profile.root)?;
        let (mut recipe, secrets) = match beginning {
            StartKind::Fresh(options) => {
                let (recipe, mut secrets) = options.recipe(&project, has_window)?;
                for word in &mut profile.resume_argv {
                    *word = secrets.refer(word).relative_to(&project.root);
                }
                (recipe, secrets)
            }
            StartKind::Resumed(argv) => resumed(&place, &project, argv, inherited)?,
        };
        profile.leaks_secret = false;
        profile.store_in(&mut recipe)?;
        let guard = start_guard(&place).cannot("start the session's guard")?;
        recipe.continues_in = kept_files::bring_back(&place, &FixtureCopy::parent()?)?;
        // If the start fails from here on, the guard has to put the kept files away again.
        let mut cleanup = CrashCleanup { program: None, kept_copy: recipe.continues_in.clone() };
        if cleanup.kept_copy.is_some() {
            cleanup.note(&place)?;
        }
        let target = CastTarget { path: place.next_cast(), existing: Existing::Refuse, format: Format::V3 };
        let frontend = if has_window { Frontend::SharedConsole } else { Frontend::Headless };
        let setting = Setting { recipe, secrets, http: AnswerSource::Servers, isolation: None, date: None };
        let mut recorder =
            Recorder::start_in(&project, setting, profile.size, frontend, Some(&target), read_handler)?;
        cleanup.program = recorder.session.pid().and_then(Stray::of);
        if profile.keep_files {
            cleanup.kept_copy = recorder.keep_fixture_copy();
        }
        cleanup.note(&place)?;
        Ok(Self { place, profile, recorder, occupied, guard, scrubbed_at: 0 })
    }

    fn listen(mut self) -> Result<(Self, Arc<Shared>, mpsc::Receiver<Task>)> {
        let listener = wire::listen(&self.place.socket()?)?;
        let follows_viewers = self.profile.host == HostKind::Builtin && self.profile.size.is_none();
        let (shared, tasks) = Shared::answer(listener, &mut self.recorder.session, follows_viewers)?;
        // The first input then finds a checkpoint, however soon it comes.
        self.come_to_rest()?;
        Ok((self, shared, tasks))
    }

    fn come_to_rest(&mut self) -> Result<()> {
        let Recorder { session, masks, .. } = &mut self.recorder;
        let (folder, masks) = (Default::default(), Arc::clone(masks));
        StepContext { folder, masks, checkpoints: Checkpoints::None, print: &mut |_| Ok(()) }
            .come_to_rest(session)
    }

    fn run(mut self, shared: &Shared, tasks: mpsc::Receiver<Task>) -> Result<()> {
        // `final_reply` is the reply to a task that ended the session. It is sent after `finish`, so that the
        // caller's next command does not find the session still running.
        let (reason, final_reply) = loop {
            if self.recorder.session.exit_status().is_some() {
                break (EndReason::End, None);
            }
            // An attached person may have typed a secret. If this fails, the next job and the end try again,
            // and report it.
            let _ = self.hide_new_secrets();
            match tasks.try_recv() {
                // Its caller left while it waited for its turn.
                Ok(Task::Perform { interrupter, replies, .. }) if interrupter.load(Ordering::SeqCst) => {
                    let _ = replies.send(Reply::done(Err(signals::interrupted())));
                }
                Ok(Task::Perform { job, replies, interrupter }) => {
                    let result = self.perform(&job, &replies, interrupter);
                    if self.recorder.session.exit_status().is_some() {
                        break (EndReason::End, Some((replies, result)));
                    }
                    let _ = replies.send(Reply::done(result));
                }
                Ok(Task::Stop { reason, replies }) => break (reason, Some((replies, self.come_to_rest()))),
                Err(_) if self.recorder.session.pump(None).is_err() => break (EndReason::Signal, None),
                Err(_) => {}
            }
        };
        let finished = self.finish(reason);
        if let Some((replies, result)) = final_reply {
            let _ = replies.send(Reply::done(finished.clone().and(result)));
        }
        drop(tasks);
        shared.say_goodbye();
        finished
    }

    /// What the job prints goes to `replies` at once.
    fn perform(
        &mut self,
        job: &Job,
        replies: &mpsc::Sender<Reply>,
        interrupter: Arc<AtomicBool>,
    ) -> Result<()> {
        job.tell_secrets(self.recorder.session.secrets());
        self.hide_new_secrets()?;
        let Recorder { session, masks, .. } = &mut self.recorder;
        let mut print = |bytes: &[u8]| {
            for piece in Reply::printed(bytes) {
                let _ = replies.send(piece);
            }
            Ok(())
        };
        session.callers.interrupter = Some(interrupter);
        let result = job.run(session, masks, &mut print);
        session.callers.interrupter = None;
        // Also after a failure: the steps before it may have typed a password.
        let hidden = self.hide_new_secrets();
        result.and(hidden)
    }

    /// Takes a secret out of the session's files as soon as it is known, since the host may be killed.
    fn hide_new_secrets(&mut self) -> Result<()> {
        let session = &mut self.recorder.session;
        if session.secrets().learnt() == self.scrubbed_at {
            return Ok(());
        }
        for word in &mut self.profile.resume_argv {
            *word = session.secrets().refer(word);
        }
        let current = self.place.last_cast()?;
        for cast in self.place.casts() {
            let mut header = Reader::open(&cast)?.header;
            let resume_argv = self.profile.resume_argv.clone();
            Profile { resume_argv, ..Profile::of(&header)? }
                .store_in(header.recipe.get_or_insert_default())?;
            if cast == current && session.keeps_cast() {
                session.scrub_cast(&cast, header)?;
            } else {
                cast::replace_header(&cast, &header)?;
                secrets::seal(&cast, session.secrets())?;
            }
        }
        self.scrubbed_at = session.secrets().learnt();
        Ok(())
    }

    fn finish(mut self, reason: EndReason) -> Result<()> {
        let _ = self.place.socket().map(fs::remove_file);
        let hidden = self.hide_new_secrets();
        let (screen, _) = self.recorder.session.shown_screen(false);
        let last_screen = screenshot::render(&screen, None, screenshot::ScreenshotFormat::Ansi)?;
        let secrets = self.recorder.session.secrets().values();
        let inheritance = (reason == EndReason::CrowdedOut)
            .then(|| CallerEnvironment { secrets, ..CallerEnvironment::of_this_process() });
        self.recorder.finish(reason)?;
        crash_cleanup::clear(&self.place, false)?;
        // Without a guard, a resume gets its caller's environment and says so.
        if wire::send(&self.guard, &inheritance).is_ok() && inheritance.is_some() {
            let _listens = Receiver::new(&self.guard).next::<()>();
        }
        if self.profile.host == HostKind::Tmux {
            // The dead pane keeps this, also where it stood on the alternate screen. tmux adds a line.
            let _ = rustix::io::write(
                std::io::stdout(),
                &[b"\x1b[H\x1b[J", last_screen.trim_ascii_end()].concat(),
            );
        }
        drop(self.occupied);
        hidden
    }
}
