//! A host's side of its socket. Each caller has a thread, so that none can hold up the program or another caller.

use std::io;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::thread;
use std::time::{Duration, SystemTime};

use regex::Regex;

use super::job::Job;
use super::wire::{self, HostRequest, HostStatus, Load, Receiver, Reply};
use crate::base::Size;
use crate::base::error::{Error, Result};
use crate::os::Activity;
use crate::recording::cast::EndReason;
use crate::run::session::{Hotkeys, Remote, RemoteMessage, Session};
use crate::terminal::render::painter::Painter;
use crate::terminal::screen::Screen;

/// How long an ending host waits for callers to take their last replies.
const GOODBYE: Duration = Duration::from_secs(5);

/// A flood is painted at about this rate.
const FRAME: Duration = Duration::from_millis(8);

/// Output this soon after an input is its echo, and no sign of work.
const ECHO: Duration = Duration::from_millis(300);

/// A program that printed this lately is taken to be working.
const LATELY: Duration = Duration::from_secs(3);

/// Whether the program is amid a task and waits for a yes, as an agent does at a permission dialog.
fn asks_for_decision(screen: &str) -> bool {
    static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
        let unanswered = r"[\[(]y(es)?/no?[\w/]*[\])][?:]? *\z";
        let choices = r"\?(.*\n)+\W*1\. (yes|allow)\b";
        let buttons = r"\b(allow|approve|accept)\b.*\b(reject|deny)\W*$|\ballow once\b";
        Regex::new(&format!("(?im){unanswered}|{choices}|{buttons}")).expect("a valid regex")
    });
    QUESTION.is_match(screen.trim_end())
}

/// With the time of its last output, unless that was an echo.
fn load_of(session: &mut Session) -> (Load, Option<SystemTime>) {
    let prompted_until = session.last_input_at().unwrap_or_default() + ECHO;
    let age = session.last_output_at().filter(|at| *at > prompted_until).map(|at| session.now() - at);
    let load = match session.activity() {
        _ if asks_for_decision(&session.screen().text()) => Load::Working,
        _ if age.is_some_and(|age| age < LATELY) => Load::Working,
        Activity::Busy => Load::Working,
        activity if activity.is_not_reading() => Load::Occupied,
        _ => Load::Idle,
    };
    (load, age.map(|age| SystemTime::now() - age))
}

pub enum Task {
    Perform { job: Job, replies: mpsc::Sender<Reply>, interrupter: Arc<AtomicBool> },
    Stop { reason: EndReason, replies: mpsc::Sender<Reply> },
}

pub struct Shared {
    tasks: mpsc::Sender<Task>,
    remote: Remote,
    program_pid: Option<u32>,
    /// The session takes the size of the last window that can type at it.
    follows_viewers: bool,
    scene: Mutex<SharedScreen>,
    changed: Condvar,
}

struct SharedScreen {
    screen: Arc<Screen>,
    has_ended: bool,
    /// Those who are still to get a reply.
    callers: usize,
    attached: usize,
    /// The windows that can type, by their viewers' numbers. The latest to attach or change is last.
    windows: Vec<(usize, Size)>,
    viewers_so_far: usize,
    /// Of the jobs that run or wait.
    interrupters: Vec<Weak<AtomicBool>>,
}

impl Shared {
    pub fn answer(
        listener: UnixListener,
        session: &mut Session,
        follows_viewers: bool,
    ) -> Result<(Arc<Self>, mpsc::Receiver<Task>)> {
        let (tasks, queue) = mpsc::channel();
        let scene = SharedScreen {
            screen: session.screen(),
            has_ended: false,
            callers: 0,
            attached: 0,
            windows: Vec::new(),
            viewers_so_far: 0,
            interrupters: Vec::new(),
        };
        let (remote, program_pid) = (session.remote()?, session.pid());
        let shared = Arc::new(Self {
            tasks,
            remote,
            program_pid,
            follows_viewers,
            scene: scene.into(),
            changed: Condvar::new(),
        });
        let watched = Arc::clone(&shared);
        session
            .watch(Some(Box::new(move |screen| watched.change(|scene| scene.screen = Arc::clone(screen)))));
        let accepting = Arc::clone(&shared);
        thread::spawn(move || {
            for stream in listener.incoming() {
                let shared = Arc::clone(&accepting);
                let spawned =
                    stream.and_then(|stream| thread::Builder::new().spawn(move || shared.converse(stream)));
                // Out of descriptors or threads, until some caller is done.
                if spawned.is_err() {
                    thread::sleep(FRAME);
                }
            }
        });
        Ok((shared, queue))
    }

    fn scene(&self) -> MutexGuard<'_, SharedScreen> {
        self.scene.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut SharedScreen)) {
        change(&mut self.scene());
        self.changed.notify_all();
    }

    pub fn say_goodbye(&self) {
        self.change(|scene| scene.has_ended = true);
        drop(self.changed.wait_timeout_while(self.scene(), GOODBYE, |scene| scene.callers > 0));
    }

    fn converse(&self, stream: UnixStream) {
        let mut requests = Receiver::new(&stream);
        let request = requests.next();
        let is_stop = matches!(request, Ok(Some(HostRequest::Stop { .. })));
        self.change(|scene| scene.callers += 1);
        // A caller that has gone needs no reply.
        let _ = match request {
            Ok(Some(HostRequest::Status)) => wire::send(&stream, &Reply::Status(self.status())),
            Ok(Some(HostRequest::Load)) => wire::send(&stream, &Reply::Status(self.status_with_load())),
            Ok(Some(HostRequest::Perform(job))) if job.only_looks() && self.status().is_busy => {
                self.look_now(job, &stream)
            }
            Ok(Some(HostRequest::Perform(job))) => self.perform(job, &stream, requests),
            Ok(Some(HostRequest::Stop { reason, interrupts })) => self.stop(reason, interrupts, &stream),
            Ok(Some(HostRequest::Attach { window, read_only })) => {
                self.attach(window, read_only, &stream, requests)
            }
            Ok(_) => Ok(()),
            Err(cause) => {
                wire::send(&stream, &Reply::done(Err(Error::invalid(format!("bad request: {cause}")))))
            }
        };
        if is_stop {
            // It closes with this process, which tells its caller that the host is gone.
            std::mem::forget(stream);
        }
        self.change(|scene| scene.callers -= 1);
    }

    fn status(&self) -> HostStatus {
        let scene = self.scene();
        let is_busy = scene.interrupters.iter().any(|job| job.strong_count() > 0);
        HostStatus {
            pid: std::process::id(),
            program_pid: self.program_pid,
            attached: scene.attached,
            is_busy,
            program_load: Load::Idle,
            last_output: None,
        }
    }

    /// Has the main thread look at the session, also amid a wait. `None` if the session ends first.
    fn visit<T: Send + 'static>(&self, look: impl FnOnce(&mut Session) -> T + Send + 'static) -> Option<T> {
        let (sender, seen) = mpsc::channel();
        self.remote.send(RemoteMessage::Visit(Box::new(move |session| drop(sender.send(look(session))))));
        seen.recv().ok()
    }

    fn status_with_load(&self) -> HostStatus {
        let (program_load, last_output) = self.visit(load_of).unwrap_or_default();
        HostStatus { program_load, last_output, ..self.status() }
    }

    fn look_now(&self, job: Job, stream: &UnixStream) -> io::Result<()> {
        let Some(shown) = self.visit(move |session| job.look_at(session)) else { return Ok(()) };
        for piece in Reply::printed(shown.as_deref().unwrap_or_default()) {
            wire::send(stream, &piece)?;
        }
        wire::send(stream, &Reply::done(shown.map(drop)))
    }

    /// Notes a viewer's window, or that they have left, and gives the session the latest window that remains.
    fn follow(&self, viewer: usize, window: Option<Size>) {
        let mut scene = self.scene();
        scene.windows.retain(|(other, _)| *other != viewer);
        scene.windows.extend(window.map(|window| (viewer, window)));
        if let Some((_, latest)) = scene.windows.last() {
            self.remote.send(RemoteMessage::Resize(*latest));
        }
    }

    /// Queues a task, and passes its replies on. There are none if the session ends first.
    fn relay(&self, task: Task, replies: mpsc::Receiver<Reply>, stream: &UnixStream) -> io::Result<()> {
        drop(self.tasks.send(task));
        self.remote.send(RemoteMessage::Wake);
        replies.iter().try_for_each(|reply| wire::send(stream, &reply))
    }

    fn interrupt(&self, job: &Weak<AtomicBool>) {
        if let Some(interrupter) = job.upgrade() {
            interrupter.store(true, Ordering::SeqCst);
        }
        self.remote.send(RemoteMessage::Wake);
    }

    fn perform(&self, job: Job, stream: &UnixStream, mut requests: Receiver) -> io::Result<()> {
        let (interrupter, (replies, queue)) = (Arc::default(), mpsc::channel());
        let weak = Arc::downgrade(&interrupter);
        self.change(|scene| {
            scene.interrupters.retain(|job| job.strong_count() > 0);
            scene.interrupters.push(weak.clone());
        });
        thread::scope(|scope| {
            // Steps end with their caller, so that Ctrl-C on a long wait frees the session.
            scope.spawn(move || {
                let _ = requests.next::<HostRequest>();
                self.interrupt(&weak);
            });
            let relayed = self.relay(Task::Perform { job, replies, interrupter }, queue, stream);
            relayed.and(stream.shutdown(Shutdown::Both))
        })
    }

    fn stop(&self, reason: EndReason, interrupts: bool, stream: &UnixStream) -> io::Result<()> {
        let jobs = if interrupts { self.scene().interrupters.clone() } else { Vec::new() };
        jobs.iter().for_each(|job| self.interrupt(job));
        let (replies, queue) = mpsc::channel();
        self.relay(Task::Stop { reason, replies }, queue, stream)
    }

    fn attach(
        &self,
        window: Size,
        read_only: bool,
        stream: &UnixStream,
        mut requests: Receiver,
    ) -> io::Result<()> {
        let mut number = 0;
        self.change(|scene| {
            scene.attached += 1;
            scene.viewers_so_far += 1;
            number = scene.viewers_so_far;
        });
        let follow = |window| {
            if self.follows_viewers && !read_only {
                self.follow(number, window);
            }
        };
        follow(Some(window));
        // `None` once the viewer has left.
        let viewer = Mutex::new(Some(window));
        let set_viewer =
            |window| self.change(|_| *viewer.lock().unwrap_or_else(PoisonError::into_inner) = window);
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut hotkeys = Hotkeys::with_extra_keys(&['d']);
                while let Some(Ok(Some(request))) = hotkeys.pressed_extra.is_none().then(|| requests.next()) {
                    match request {
                        HostRequest::Keys(keys) => {
                            let typed = hotkeys.read(&keys).into_iter().filter(|_| !read_only);
                            typed.for_each(|typed| self.remote.send(RemoteMessage::Typed(typed)));
                        }
                        HostRequest::Window(window) => {
                            follow(Some(window));
                            set_viewer(Some(window));
                        }
                        _ => break,
                    }
                }
                follow(None);
                set_viewer(None);
            });
            let painter =
                if read_only { Painter::new(window) } else { Painter::new(window).with_input_modes() };
            let current = || *viewer.lock().unwrap_or_else(PoisonError::into_inner);
            let final_reply = self.paint(painter, current, stream);
            self.change(|scene| scene.attached -= 1);
            let said = final_reply.and_then(|reply| wire::send(stream, &reply));
            said.and(stream.shutdown(Shutdown::Both))
        })
    }

    /// Sends the latest screen whenever there is a new one, and gives the reason for stopping.
    fn paint(
        &self,
        mut painter: Painter,
        window: impl Fn() -> Option<Size>,
        stream: &UnixStream,
    ) -> io::Result<Reply> {
        let mut painted: Option<(Arc<Screen>, Size)> = None;
        loop {
            let is_painted = |scene: &mut SharedScreen| {
                let is_same =
                    |(screen, size): &(_, _)| Arc::ptr_eq(screen, &scene.screen) && Some(*size) == window();
                !scene.has_ended && painted.as_ref().is_some_and(is_same)
            };
            let scene =
                self.changed.wait_while(self.scene(), is_painted).unwrap_or_else(PoisonError::into_inner);
            let Some(size) = window() else { return Ok(Reply::Detached) };
            if scene.has_ended {
                return Ok(Reply::Done(Ok(())));
            }
            let screen = Arc::clone(&scene.screen);
            drop(scene);
            if painted.is_some_and(|(_, old)| old != size) {
                painter.resize(size);
            }
            Reply::printed(painter.paint(&screen).as_bytes())
                .try_for_each(|piece| wire::send(stream, &piece))?;
            painted = Some((screen, size));
            thread::sleep(FRAME);
        }
    }
}
