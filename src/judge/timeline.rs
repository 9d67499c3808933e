//! Reads a recording as its steps.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::arrival::{Arrivals, FirstShown};
use super::{Action, Masks, ScreenView, ScrolledLines, Step, Totals, WaitEnd};
use crate::base::error::Result;
use crate::base::{ClockTime, LeftBehind, Leftovers, TtyMode};
use crate::recording::SETTLE;
use crate::recording::cast::{
    Awaited, Ending, Event, Exchanges, Found, HttpPart, Observed, Position, Reader, Remark, Timed, Unsettled,
};
use crate::recording::probe::Call;
use crate::terminal::screen::{Emulator, Screen};

/// Output events closer together than this are one redraw, whose halves nobody sees.
const ONE_REDRAW: Duration = Duration::from_millis(2);

/// A marker or the end is a checkpoint unless output has been streaming for this long.
const STREAMING: Duration = Duration::from_millis(250);

/// A screen that has stood for this long is no half of a frame, even if the program is still at work.
const SLOWEST_FRAME: Duration = Duration::from_secs(1);

/// More output than this within [`SETTLE`] is a flood, and not settled.
const MAX_RECENT_BYTES: usize = 1 << 20;

/// How many of the latest actions a report shows.
const RECENT_ACTIONS: usize = 24;

pub struct Timeline {
    reader: Reader,
    masks: Arc<Masks>,
    emulator: Emulator,
    /// What the emulator shows, if that has been read since it last changed. A copy is quicker than another reading.
    shown: Option<Screen>,
    scrolled: ScrolledLines,
    /// Each call so far, with the step that it came before.
    pub probes: Vec<(usize, Call)>,
    pub exchanges: Exchanges,
    /// As far as the latest step.
    pub observed: Observed,
    /// What a replay has noted of its whole run.
    remarks: Vec<Remark>,
    stray: Option<Arc<Screen>>,
    /// Where a replay's wait for the next step ended.
    checked: Option<(Screen, WaitEnd)>,
    /// The lines that had scrolled off by then.
    checked_lines: Option<ScrolledLines>,
    /// Output of the last [`SETTLE`], not drawn yet.
    recent: VecDeque<(Duration, String)>,
    recent_bytes: usize,
    /// When the program was last started, typed at or resized, or flooded the screen.
    stirred_at: Duration,
    last_output_at: Option<Duration>,
    streaming_since: Duration,
    tty: Option<TtyMode>,
    /// The last date that is known, with its time. One that is stored for the next step has none yet.
    clock: Option<(ClockTime, Option<Duration>)>,
    /// Only a replay asks for them. With them are the next step's masks, and the time of the last output drawn.
    arrivals: Option<(Arrivals, Masks, Duration)>,
    awaited: Option<Awaited>,
    wait: Duration,
    recent_actions: VecDeque<Action>,
    steps: usize,
    last_step_at: Duration,
    /// The last step found the program busy too. Its work is then in the background, and no frame being drawn.
    was_busy: bool,
    /// Known once the last step is reached.
    ending: Option<Ending>,
    leftovers: Option<Leftovers>,
}

impl Timeline {
    pub fn new(reader: Reader, masks: Arc<Masks>) -> Self {
        let size = reader.header.size;
        Self {
            clock: reader.header.start_date().map(|date| (date, Some(Duration::ZERO))),
            arrivals: None,
            reader: reader.baseline(),
            emulator: Emulator::new(size),
            shown: None,
            scrolled: ScrolledLines::new(size, Arc::clone(&masks)),
            masks,
            probes: Vec::new(),
            exchanges: Exchanges::default(),
            observed: Observed::default(),
            remarks: Vec::new(),
            stray: None,
            checked: None,
            checked_lines: None,
            recent: VecDeque::new(),
            recent_bytes: 0,
            stirred_at: Duration::ZERO,
            last_output_at: None,
            streaming_since: Duration::ZERO,
            tty: None,
            awaited: None,
            wait: Duration::ZERO,
            recent_actions: VecDeque::new(),
            steps: 0,
            last_step_at: Duration::ZERO,
            was_busy: false,
            ending: None,
            leftovers: None,
        }
    }

    /// Works out each step's `first_shown`, which takes a copy of each screen on the way.
    pub fn with_arrivals(self) -> Self {
        Self { arrivals: Some((Arrivals::default(), self.masks.at(1), Duration::ZERO)), ..self }
    }

    /// The latest step's screen, and at a checkpoint the lines that scrolled off since the last one.
    pub fn view<'a>(&'a self, step: &'a Step) -> ScreenView<'a> {
        let scrolled = self.checked_lines.as_ref().unwrap_or(&self.scrolled);
        ScreenView { screen: &step.screen, scrolled: step.is_checkpoint().then_some(scrolled) }
    }

    /// See [`Arrivals::passing_text_of_run`]. `step` is the latest.
    pub fn passing_text_of_run(&self, run: &[Arc<Screen>], step: &Step) -> HashSet<char> {
        let Some((arrivals, ..)) = self.arrivals.as_ref().filter(|_| !run.is_empty()) else {
            return HashSet::new();
        };
        arrivals.passing_text_of_run(run, &step.screen, &self.masks.at(step.number))
    }

    /// The characters that come and go between any two steps.
    pub fn all_passing_text(self) -> Result<HashSet<char>> {
        let (mut timeline, mut all) = (self.with_arrivals(), HashSet::new());
        while let Some(step) = timeline.next_step()? {
            timeline.pass_checkpoint();
            let masks = timeline.masks.at(step.number);
            all.extend(
                timeline
                    .arrivals
                    .iter()
                    .flat_map(|(arrivals, ..)| arrivals.passing_text(&step.screen, &masks)),
            );
        }
        Ok(all)
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// As far as the latest step.
    pub fn totals(&self) -> Totals<'_> {
        Totals {
            ending: self.ending.as_ref().unwrap_or(&Ending::Unknown),
            left_behind: LeftBehind {
                settings: self.emulator.troubling_settings(),
                leftovers: self.leftovers.clone(),
            },
            tty: self.tty,
            probes: &self.probes,
            exchanges: &self.exchanges,
            typed: Some(&self.observed.typed),
            files: self.observed.files.as_ref(),
            cost: self.reader.header.recipe.as_ref().and_then(|recipe| recipe.cost.as_ref()),
            remarks: &self.remarks,
        }
    }

    fn is_assert_only(&self) -> bool {
        self.reader.header.recipe.as_ref().is_some_and(|recipe| recipe.assert_only)
    }

    /// The scrolled-off lines so far have been compared.
    pub fn pass_checkpoint(&mut self) {
        if self.checked_lines.take().is_none() {
            self.scrolled.clear();
        }
    }

    /// Passes over the steps before it.
    pub fn step_numbered(&mut self, number: usize) -> Result<Option<Step>> {
        while self.steps + 1 < number && self.next_step()?.is_some() {}
        self.next_step()
    }

    /// The next step. The last one is the end.
    pub fn next_step(&mut self) -> Result<Option<Step>> {
        if self.has_ended() {
            return Ok(None);
        }
        self.checked_lines = None;
        if let Some(Action::Resize(size)) = self.recent_actions.back() {
            self.emulator.resize(*size, Some(&mut self.scrolled));
            self.shown = None;
        }
        let (mut flagged, mut ending, mut now) = (None, Ending::Unknown, self.last_step_at);
        while let Some(Timed { time, event }) = self.reader.next_event()? {
            now = time;
            ending.observe(&event);
            let action = match event {
                Event::Input(input) => {
                    self.observed.typed.add(&input, self.steps + 2);
                    Action::Input(input)
                }
                Event::Resize(size) => Action::Resize(size),
                Event::SentSignal(sent) => Action::Signal(sent),
                Event::Marker(name) => Action::Marker(name),
                Event::Shell(command) => Action::Shell(command),
                Event::Unsettled(why) => {
                    flagged = Some(why);
                    continue;
                }
                other => {
                    self.take_event(time, other);
                    continue;
                }
            };
            return Ok(Some(self.step(time, action, flagged)));
        }
        self.ending = Some(ending.clone());
        Ok(Some(self.step(now, Action::End(ending), flagged)))
    }

    /// Takes in an event that is not a step.
    fn take_event(&mut self, time: Duration, event: Event) {
        match event {
            Event::Output(text) => self.take_output(time, text),
            Event::Tty(mode) => self.tty = Some(mode),
            Event::Leftovers(leftovers) => self.leftovers = Some(leftovers),
            Event::Clock(time) => self.clock = Some((time, None)),
            Event::Awaited(awaited) => self.awaited = Some(awaited),
            Event::Wait(time) => self.wait += time,
            Event::Http(event) => {
                // The program may not have drawn yet what it has just been given.
                if matches!(event.part, HttpPart::Arrived(_)) {
                    self.stirred_at = time;
                }
                self.exchanges.add(Position { step: self.steps + 1, time }, event);
            }
            Event::Probe(call) => self.probes.push((self.steps + 1, call)),
            Event::Remark(remark) if remark.is_about_run() => self.remarks.push(remark),
            Event::Remark(remark) => self.keep_screen(time, &remark),
            other => self.observed.take(self.steps + 1, other),
        }
    }

    fn keep_screen(&mut self, time: Duration, remark: &Remark) {
        self.draw_until(Some(time));
        let screen = self.emulator.screen();
        let Remark::Checked { hang, came_and_went, waited_ms, stays_busy, has_passing_text } = *remark else {
            self.stray = Some(Arc::new(screen));
            return;
        };
        let (stray, waited) =
            (self.stray.take().filter(|_| came_and_went), waited_ms.map(Duration::from_millis));
        self.checked = Some((
            screen,
            WaitEnd { hang, stray, waited, stays_busy, has_passing_text, drawn: self.emulator.drawn() },
        ));
        self.checked_lines = Some(self.scrolled.clone());
        self.scrolled.clear();
    }

    fn take_output(&mut self, time: Duration, text: String) {
        if self.last_output_at.is_none_or(|last| time - last >= SETTLE) {
            self.streaming_since = time;
        }
        self.last_output_at = Some(time);
        // Counting each event as some bytes bounds a flood of empty ones too.
        self.recent_bytes += text.len() + 64;
        self.recent.push_back((time, text));
        self.draw_until(time.checked_sub(SETTLE));
        while self.recent_bytes > MAX_RECENT_BYTES {
            self.stirred_at = self.draw_next().unwrap_or(time).max(self.stirred_at);
        }
    }

    /// Draws the oldest of the recent output, and gives its time.
    fn draw_next(&mut self) -> Option<Duration> {
        let (time, text) = self.recent.pop_front()?;
        self.recent_bytes -= text.len() + 64;
        let shown = self.shown.take();
        if let Some((arrivals, masks, drawn_at)) = &mut self.arrivals
            && (time - std::mem::replace(drawn_at, time) >= ONE_REDRAW || !arrivals.has_redraw())
        {
            arrivals.note_redraw(time, masks, || shown.unwrap_or_else(|| self.emulator.screen()));
        }
        self.emulator.feed(&text, Some(&mut self.scrolled));
        Some(time)
    }

    fn draw_until(&mut self, limit: Option<Duration>) {
        while self.recent.front().is_some_and(|(time, _)| Some(*time) <= limit) {
            self.draw_next();
        }
    }

    /// Draws the rest of the output. Gives the screen, and whether it stood still meanwhile.
    fn draw_recent(&mut self, now: Duration, masks: &Masks) -> (Screen, bool) {
        self.draw_until(now.checked_sub(SETTLE));
        let (first, scrolled) = (self.emulator.screen(), self.scrolled.count());
        if self.recent.is_empty() {
            return (first, true);
        }
        let mut stood_still = true;
        while let Some(time) = self.draw_next() {
            let is_seen = self.recent.front().is_some_and(|(next, _)| *next - time >= ONE_REDRAW);
            if stood_still && is_seen && !self.emulator.modes().synchronized_update {
                stood_still = masks.same_cells(&first, &self.emulator.screen());
            }
        }
        let last = self.emulator.screen();
        let unchanged = masks.same_screen(&first, &last);
        (last, stood_still && unchanged && scrolled == self.scrolled.count())
    }

    /// Call it once for each step.
    fn has_become_busy(&mut self) -> bool {
        let is_busy = self.awaited.is_some_and(|awaited| awaited.found == Found::Busy);
        !std::mem::replace(&mut self.was_busy, is_busy) && is_busy
    }

    fn step(&mut self, time: Duration, action: Action, flagged: Option<Unsettled>) -> Step {
        let (screen, stood_still) = self.draw_recent(time, &self.masks.at(self.steps + 1));
        let may_be_half_drawn =
            self.has_become_busy() && time - self.last_output_at.unwrap_or(self.last_step_at) < SLOWEST_FRAME;
        let is_settled = match action {
            _ if self.is_assert_only() => false,
            _ if self.checked.is_some() => true,
            Action::End(Ending::Exited(_) | Ending::Unknown) => true,
            _ if self.awaited.is_some_and(Awaited::had_settled) => true,
            Action::End(_) | Action::Marker(_) => stood_still || time - self.streaming_since < STREAMING,
            _ if may_be_half_drawn => false,
            _ => stood_still && time - self.stirred_at >= SETTLE,
        };
        self.steps += 1;
        let mut keys = Action::describe(&self.recent_actions);
        if self.steps > RECENT_ACTIONS + 1 {
            keys.insert_str(0, "... ");
        }
        let arrival = self.arrivals.as_mut().map(|(arrivals, masks, _)| {
            arrivals.reach_step(&screen, &std::mem::replace(masks, self.masks.at(self.steps + 1)))
        });
        let FirstShown { time: first_shown, has_come_back } = arrival.unwrap_or_default();
        let modes = screen.modes;
        self.shown = self.arrivals.is_some().then(|| screen.clone());
        let (screen, wait_end) = self
            .checked
            .take()
            .unwrap_or((screen, WaitEnd { drawn: self.emulator.drawn(), ..WaitEnd::default() }));
        let step = Step {
            first_shown: first_shown.saturating_sub(self.last_step_at),
            has_come_back,
            number: self.steps,
            screen,
            wait_end,
            modes,
            unsettled: flagged.or((!is_settled).then_some(Unsettled::Changing)),
            time,
            gap: time - self.last_step_at,
            reaction: self.last_output_at.take().map(|at| at.saturating_sub(self.last_step_at)),
            wait: std::mem::take(&mut self.wait),
            awaited: self.awaited,
            tty: self.tty,
            clock: self.clock.as_mut().map(|(date, at)| *date + (time - *at.get_or_insert(time))),
            probe_calls: self.probes.len(),
            keys,
            is_foreign: self.reader.header.own_recipe().is_none(),
            action: action.clone(),
        };
        if !matches!(action, Action::Marker(_)) {
            self.stirred_at = time;
        }
        self.last_step_at = time;
        if self.recent_actions.len() == RECENT_ACTIONS {
            self.recent_actions.pop_front();
        }
        self.recent_actions.push_back(action);
        step
    }
}
