//! What `play` shows, as keys come and time passes. It touches no terminal and reads no clock.

use std::path::Path;
use std::time::Duration;

use crate::base::duration;
use crate::base::error::Result;
use crate::judge::Action;
use crate::recording::cast::{Event, Moment, Reader, Timed, time_named};
use crate::recording::frames::{Frames, SPEEDS};
use crate::terminal::screen::Screen;

/// Output within this long is shown at once.
const FRAME: Duration = Duration::from_millis(10);

/// The time in the bar moves on this often while the screen stands still.
const TICK: Duration = Duration::from_millis(100);

const SEEK: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    PauseOrPlay,
    NextFrame,
    Step(Direction),
    Marker(Direction),
    Seek(Direction),
    AllTheWay(Direction),
    Faster,
    Slower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Back,
    On,
}

pub struct Player {
    frames: Frames,
    contents: Chapters,
    speed: f64,
    is_paused: bool,
    /// On the frames' clock. It runs ahead of the screen until the next event is due.
    position: Duration,
}

#[derive(Default)]
struct Chapters {
    /// Each with its step.
    markers: Vec<(usize, String)>,
    /// The end counts as a step.
    steps: usize,
    length: Duration,
}

impl Chapters {
    fn of(path: &Path) -> Result<Self> {
        let (mut reader, mut contents) = (Reader::open(path)?, Self { steps: 1, ..Self::default() });
        while let Some(Timed { time, event }) = reader.next_event()? {
            if let Event::Marker(name) = &event {
                contents.markers.push((contents.steps, name.clone()));
            }
            contents.steps += usize::from(event.is_step());
            contents.length = time;
        }
        Ok(contents)
    }
}

impl Player {
    /// Reads the recording through, so that a broken one fails before anything is shown.
    pub fn new(frames: Frames, speed: f64) -> Result<Self> {
        Ok(Self {
            contents: Chapters::of(frames.path())?,
            frames,
            speed,
            is_paused: false,
            position: Duration::ZERO,
        })
    }

    pub fn screen(&self) -> Screen {
        self.frames.screen()
    }

    /// Why the recording is incomplete, once its end has been reached.
    pub fn warning(&self) -> Option<String> {
        self.frames.warning().filter(|_| self.is_at_end())
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    fn is_at_end(&self) -> bool {
        self.frames.due().is_none()
    }

    /// It played to the end. Stepping there is not the same: the viewer may want to go back.
    pub fn is_over(&self) -> bool {
        self.is_at_end() && !self.is_paused
    }

    /// How long until there is something new to show. `None` while paused.
    pub fn time_to_redraw(&self) -> Option<Duration> {
        let due = self.frames.due().filter(|_| !self.is_paused)?;
        let left = due.saturating_sub(self.position).div_f64(self.speed);
        // When drawing lags behind the recording, there is nothing to wait for.
        Some(if left.is_zero() { left } else { left.clamp(FRAME, TICK) })
    }

    pub fn pass(&mut self, real_time: Duration) -> Result<()> {
        if self.is_paused {
            return Ok(());
        }
        self.position += real_time.mul_f64(self.speed);
        match self.frames.due().and_then(|due| self.position.checked_sub(due)) {
            Some(overdue) => self.frames.advance_frame(overdue).map(drop),
            None => Ok(()),
        }
    }

    pub fn pause_at(&mut self, moment: &Moment) -> Result<()> {
        let Chapters { markers, steps, .. } = &self.contents;
        moment.check_within(*steps)?;
        match moment {
            Moment::End => self.go_to_step(*steps),
            Moment::Step(number) => self.go_to_step(*number),
            Moment::Named(name) => match markers.iter().find(|(_, marker)| marker == name) {
                Some((step, _)) => self.go_to_step(*step),
                None => {
                    let names: Vec<_> = markers.iter().map(|(_, name)| name.clone()).collect();
                    self.is_paused = true;
                    self.go_to_time(time_named(name, &names)?)
                }
            },
        }
    }

    pub fn apply(&mut self, control: Control) -> Result<()> {
        let step = self.frames.step();
        let next_step = step + usize::from(self.frames.is_at_step());
        let mut markers = self.contents.markers.iter().map(|(step, _)| *step);
        match control {
            Control::PauseOrPlay => {
                self.is_paused = !self.is_paused;
                if self.is_at_end() { self.go_to_time(Duration::ZERO) } else { Ok(()) }
            }
            Control::NextFrame => self.go_to_next_frame(),
            Control::Step(Direction::On) => self.go_to_step(next_step),
            Control::Step(Direction::Back) => self.go_to_step(step - 1),
            Control::Marker(Direction::On) => {
                self.go_to_step(markers.find(|marker| *marker >= next_step).unwrap_or(self.contents.steps))
            }
            Control::Marker(Direction::Back) => {
                self.go_to_step(markers.rfind(|marker| *marker < step).unwrap_or(1))
            }
            Control::Seek(Direction::On) => self.go_to_time(self.time() + SEEK),
            Control::Seek(Direction::Back) => self.go_to_time(self.time().saturating_sub(SEEK)),
            Control::AllTheWay(Direction::On) => self.go_to_step(self.contents.steps),
            Control::AllTheWay(Direction::Back) => self.go_to_time(Duration::ZERO),
            Control::Faster | Control::Slower => {
                let speed = self.speed * if control == Control::Faster { 2.0 } else { 0.5 };
                self.speed = if SPEEDS.contains(&speed) { speed } else { self.speed };
                Ok(())
            }
        }
    }

    fn go_to_step(&mut self, number: usize) -> Result<()> {
        self.frames.go_to_step(number)?;
        (self.is_paused, self.position) = (true, self.frames.clock());
        Ok(())
    }

    fn go_to_time(&mut self, time: Duration) -> Result<()> {
        self.frames.go_to_time(time)?;
        let position = self.frames.clock() + time.saturating_sub(self.frames.recorded_time());
        self.position = position.min(self.frames.due().unwrap_or(self.frames.clock()));
        self.is_paused |= self.is_at_end();
        Ok(())
    }

    /// Events that change nothing on the screen are no frame.
    fn go_to_next_frame(&mut self) -> Result<()> {
        let before = self.frames.screen();
        while !self.is_at_end() && self.frames.screen() == before {
            self.frames.advance_frame(FRAME)?;
        }
        (self.is_paused, self.position) = (true, self.frames.clock());
        Ok(())
    }

    /// The recording's own time, which no idle limit shortens.
    fn time(&self) -> Duration {
        (self.frames.recorded_time() + self.position.saturating_sub(self.frames.clock()))
            .min(self.contents.length)
    }

    /// `paused  step 3 of 9, next: Enter  1.2s of 4.0s  2x`
    pub fn status(&self) -> String {
        let next = match self.frames.upcoming() {
            _ if !self.is_paused => String::new(),
            None => ", the end".to_owned(),
            Some(Event::Marker(name)) => format!(", marker {name:?}"),
            Some(Event::Input(input)) => {
                format!(", next: {}", Action::describe([&Action::Input(input.clone())]))
            }
            Some(_) => String::new(),
        };
        format!(
            "{}  step {} of {}{next}  {:.1}s of {}{}",
            if self.is_paused { "paused" } else { "playing" },
            self.frames.step(),
            self.contents.steps,
            self.time().as_secs_f64(),
            duration::brief(self.contents.length),
            if self.speed == 1.0 { String::new() } else { format!("  {}x", self.speed) },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Control::*;
    use super::*;

    const CAST: &str = r#"{"version":3,"term":{"cols":20,"rows":1}}
[1,"o","a"]
[1,"m","first"]
[1,"i","x"]
[1,"o","b"]
[1,"o","c"]
[60,"m","second"]
[1,"o","d"]
"#;

    fn player(speed: f64, idle_limit: Option<Duration>) -> (Player, tempfile::NamedTempFile) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, CAST).unwrap();
        (Player::new(Frames::open(file.path(), idle_limit, Duration::MAX).unwrap(), speed).unwrap(), file)
    }

    /// Each new screen, with the real milliseconds after which it shows.
    fn showings(speed: f64, idle_limit: Option<Duration>) -> Vec<(u128, String)> {
        let (mut player, _file) = player(speed, idle_limit);
        let (mut now, mut shown) = (Duration::ZERO, Vec::<(u128, String)>::new());
        while let Some(wait) = player.time_to_redraw() {
            now += wait;
            player.pass(wait).unwrap();
            shown.push((now.as_millis(), player.screen().lines().concat()));
        }
        assert!(player.is_over());
        shown.dedup_by(|a, b| a.1 == b.1);
        shown.split_off(1)
    }

    #[test]
    fn speed_and_the_idle_limit_set_the_times() {
        let at = |times: [u128; 4]| {
            Vec::from_iter(times.into_iter().zip(["a", "ab", "abc", "abcd"].map(String::from)))
        };
        assert_eq!(showings(1.0, None), at([1000, 4000, 5000, 66_000]));
        assert_eq!(showings(2.0, None), at([500, 2000, 2500, 33_000]));
        assert_eq!(showings(2.0, Some(Duration::from_secs(2))), at([500, 2000, 2500, 4000]));
    }

    #[test]
    fn each_control_lands_where_it_says() {
        let (mut player, _file) = player(1.0, None);
        for (control, screen, status) in [
            (Step(Direction::On), "a", "paused  step 1 of 4, marker \"first\"  1.0s of 66.0s"),
            (Step(Direction::On), "a", "paused  step 2 of 4, next: \"x\"  2.0s of 66.0s"),
            (NextFrame, "ab", "paused  step 3 of 4  4.0s of 66.0s"),
            (Marker(Direction::On), "abc", "paused  step 3 of 4, marker \"second\"  5.0s of 66.0s"),
            (Marker(Direction::On), "abcd", "paused  step 4 of 4, the end  66.0s of 66.0s"),
            (Step(Direction::On), "abcd", "paused  step 4 of 4, the end  66.0s of 66.0s"),
            (Step(Direction::Back), "abc", "paused  step 3 of 4, marker \"second\"  5.0s of 66.0s"),
            (Marker(Direction::Back), "a", "paused  step 1 of 4, marker \"first\"  1.0s of 66.0s"),
            (Step(Direction::Back), "a", "paused  step 1 of 4, marker \"first\"  1.0s of 66.0s"),
            (PauseOrPlay, "a", "playing  step 1 of 4  1.0s of 66.0s"),
            (Seek(Direction::On), "abc", "playing  step 3 of 4  6.0s of 66.0s"),
            (Seek(Direction::On), "abc", "playing  step 3 of 4  11.0s of 66.0s"),
            (Seek(Direction::Back), "abc", "playing  step 3 of 4  6.0s of 66.0s"),
            (AllTheWay(Direction::Back), "", "playing  step 1 of 4  0.0s of 66.0s"),
            (AllTheWay(Direction::On), "abcd", "paused  step 4 of 4, the end  66.0s of 66.0s"),
            (Slower, "abcd", "paused  step 4 of 4, the end  66.0s of 66.0s  0.5x"),
            (PauseOrPlay, "", "playing  step 1 of 4  0.0s of 66.0s  0.5x"),
        ] {
            player.apply(control).unwrap();
            assert_eq!(
                (&*player.screen().lines().concat(), &*player.status()),
                (screen, status),
                "{control:?}"
            );
            assert!(!player.is_over());
        }
    }

    #[test]
    fn no_time_passes_in_a_pause() {
        let (mut player, _file) = player(1.0, None);
        player.pause_at(&"4.5s".parse().unwrap()).unwrap();
        player.pass(Duration::from_secs(100)).unwrap();
        assert_eq!((player.screen().lines(), player.time_to_redraw()), (vec!["ab"], None));
    }
}
