//! `tuirec play`

use std::fs::File;
use std::io::{IsTerminal, stdin, stdout};
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::output::{self, StdoutState};
use super::source;
use super::tempo::TempoArgs;
use crate::base::error::{Context, Error, Result};
use crate::base::{Size, pipes};
use crate::os::UserTerminal;
use crate::os::signals::{self, WindowChanges};
use crate::project::Project;
use crate::recording::cast::Moment;
use crate::terminal::input::{Stroke, strokes};
use crate::terminal::render::painter::Painter;
use crate::terminal::render::screenshot::{self, ScreenshotFormat};
use crate::ui::report::player::{Control, Direction, Player};

const KEYS_AND_EXAMPLES: &str = "Keys:
  Space       Pause or play            .      The next frame
  Left Right  Go back or on by a step  [ ]    By a marker
  Home End    To the start or the end  < >    By 5 seconds
  - +         Half or twice the speed  b      Show or hide the bar
  q           Quit

Examples:
  tuirec play login --speed 2 --idle-limit 1s
  tuirec play login --at step:7";

const REMINDER: &str = "Space pause  ←→ step  [] marker  -+ speed  b bar  q quit";

/// Watch a recording in this terminal, without running anything
///
/// The screens are drawn anew, so nothing in the recording can query this terminal or write to its clipboard.
#[derive(clap::Args)]
#[command(after_help = KEYS_AND_EXAMPLES)]
pub struct Args {
    /// A name, the path of any asciicast file, or - for standard input
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// Start paused here: end, a marker's name, step:N, or a time such as 1.5s
    #[arg(long, value_name = "WHEN")]
    at: Option<Moment>,

    #[command(flatten)]
    tempo: TempoArgs,
}

pub fn run(args: Args) -> Result<u8> {
    let path = source::path_of(&Project::current()?, &args.recording)?;
    // The recording took up standard input, so the keys come from the terminal itself.
    if path.as_os_str() == pipes::STDIN
        && stdout().is_terminal()
        && let Ok(keyboard) = File::open("/dev/tty")
    {
        rustix::stdio::dup2_stdin(keyboard).cannot("read the keyboard")?;
    }
    let mut player = Player::new(args.tempo.frames(&path, Duration::MAX)?, args.tempo.speed())?;
    if let Some(moment) = &args.at {
        player.pause_at(moment)?;
        if !stdin().is_terminal() {
            return Err(Error::invalid("--at starts paused, and there is no keyboard to go on with")
                .with_hint("`tuirec show --at` prints that screen"));
        }
    }
    signals::catch_stop()?;
    let mut viewer = PlayerTerminal::open()?;
    let watched = viewer.watch(&mut player);
    let restored = output::print_bytes(viewer.painter.restore().as_bytes());
    drop(viewer);
    watched.and(restored)?;
    if player.is_over() {
        // The alternate screen took the last frame with it.
        output::print_bytes(&screenshot::render(&player.screen(), None, ScreenshotFormat::Ansi)?)?;
    }
    if let Some(why) = player.warning() {
        output::warning(format_args!("{}: {why}", path.display()));
    }
    Ok(0)
}

struct PlayerTerminal {
    keyboard: Option<UserTerminal>,
    window_changes: WindowChanges,
    painter: Painter,
    window: Size,
    has_bar: bool,
    /// Whether to show the bar, once the viewer has said so.
    wants_bar: Option<bool>,
}

impl PlayerTerminal {
    fn open() -> Result<Self> {
        let (keyboard, window_changes, window) =
            (UserTerminal::raw()?, WindowChanges::catch()?, Size::default());
        Ok(Self {
            keyboard,
            window_changes,
            painter: Painter::new(window),
            window,
            has_bar: false,
            wants_bar: None,
        })
    }

    fn watch(&mut self, player: &mut Player) -> Result<()> {
        let mut last_turn = Instant::now();
        while self.paint(player)? == StdoutState::Present && !player.is_over() {
            let has_keys = self.wait(player.time_to_redraw())?;
            player.pass(std::mem::replace(&mut last_turn, Instant::now()).elapsed())?;
            if signals::check_stop().is_err() {
                break;
            }
            if has_keys {
                if self.take_keys(player)?.is_break() {
                    break;
                }
                // Seeking back takes time, which must not count as playing time.
                last_turn = Instant::now();
            }
        }
        Ok(())
    }

    fn paint(&mut self, player: &Player) -> Result<StdoutState> {
        let screen = player.screen();
        let window = UserTerminal::size().filter(|_| stdout().is_terminal()).unwrap_or(screen.size);
        if std::mem::replace(&mut self.window, window) != window {
            self.painter.resize(window);
        }
        // In the window that it was made in, a recording needs every row.
        let has_room = window.rows() > screen.size.rows();
        self.has_bar = self.keyboard.is_some() && self.wants_bar.unwrap_or(has_room || player.is_paused());
        self.painter
            .set_status(self.has_bar.then(|| format!(" {} │ {REMINDER}", player.status())).as_deref());
        output::print_bytes(self.painter.paint(&screen).as_bytes())
    }

    /// Gives whether there are keys to read.
    fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        let keyboard = self.keyboard.as_ref().map(|_| rustix::stdio::stdin());
        let watched = [keyboard, Some(self.window_changes.as_fd()), signals::stop_descriptor()];
        let mut watched: Vec<_> = watched
            .into_iter()
            .flatten()
            .map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN))
            .collect();
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut watched, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => self.window_changes.clear(),
            Err(cause) => return Err(cause).cannot("wait for a key"),
        }
        Ok(keyboard.is_some() && !watched[0].revents().is_empty())
    }

    fn take_keys(&mut self, player: &mut Player) -> Result<ControlFlow<()>> {
        let mut buffer = [0; 1024];
        let length = match rustix::io::read(stdin(), &mut buffer) {
            Ok(length @ 1..) => length,
            Err(Errno::AGAIN | Errno::INTR) => 0,
            // The terminal is gone.
            _ => return Ok(ControlFlow::Break(())),
        };
        for (stroke, _) in strokes(&buffer[..length]) {
            let Stroke::Key(key) = stroke else { continue };
            match key.to_string().as_str() {
                "q" | "Escape" | "Ctrl+C" => return Ok(ControlFlow::Break(())),
                "b" => self.wants_bar = Some(!self.has_bar),
                name => control(name).map_or(Ok(()), |control| player.apply(control))?,
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn control(key: &str) -> Option<Control> {
    Some(match key {
        "Space" => Control::PauseOrPlay,
        "." => Control::NextFrame,
        "Left" => Control::Step(Direction::Back),
        "Right" => Control::Step(Direction::On),
        "[" => Control::Marker(Direction::Back),
        "]" => Control::Marker(Direction::On),
        "<" => Control::Seek(Direction::Back),
        ">" => Control::Seek(Direction::On),
        "Home" => Control::AllTheWay(Direction::Back),
        "End" => Control::AllTheWay(Direction::On),
        "-" => Control::Slower,
        "+" | "=" => Control::Faster,
        _ => return None,
    })
}
