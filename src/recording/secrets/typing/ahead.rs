//! A password that is typed before its prompt turns echo off, or pasted together with the user's name.
//!
//! It is stored as if it had been typed at its prompt, with no echo, so that a replay can check that prompt.

use std::ops::Range;
use std::time::Duration;

use super::held::{Held, KeyNumber};
use super::prompts::{asks_for_password, is_at_password_prompt};
use super::{ends_line, is_erasing, text_of};
use crate::base::TtyMode;
use crate::recording::cast::{Event, Template};
use crate::recording::secrets::{MIN_SEARCHED_BYTES, Secrets};
use crate::terminal::input::{Key, Stroke, strokes};
use crate::terminal::screen::Screen;
use crate::terminal::screen::sequence::{ESC, sequence_length};

/// No event tells that echo goes off, and it may be off for no longer than it takes to start `stty`.
const LOOK_INTERVAL: Duration = Duration::from_micros(500);

/// A program that waits for a line has read it by then, and what it wrote before has arrived.
const READING_TIME: Duration = Duration::from_millis(20);

/// What a key meets in a terminal that is in line mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// The program waits for this line.
    Waits,
    /// It waits for something else, or has earlier lines still to read.
    Later,
    Busy,
    #[default]
    Unknown,
}

#[derive(Default)]
pub struct TypedAhead {
    /// Those that the program was not waiting for. The last may lack its end.
    lines: Vec<TypedLine>,
    /// The echo of what came in one write with the first of them, before it.
    earlier_echo: String,
    is_amid_line: bool,
    last_line_end: Option<Duration>,
    /// The cursor was at a prompt for a password when the first was begun.
    began_at_prompt: bool,
    /// When echo was seen to be off, and how much output had come by then.
    echo_off: Option<(Duration, usize)>,
    is_echo_off: bool,
    /// The program was seen in raw mode before it had read them.
    was_raw: bool,
    is_at_raw_prompt: bool,
    /// When they were first seen to be read.
    read_at: Option<Duration>,
    /// How much output had come just after that. No later prompt has taken one.
    read_within: Option<usize>,
}

#[derive(Default)]
struct TypedLine {
    keys: Vec<TypedKey>,
    has_ended: bool,
    /// It is certain that it lay unread.
    is_proven: bool,
    /// The program was at work when it came, so it may have.
    met_work: bool,
}

struct TypedKey {
    number: KeyNumber,
    step: usize,
    key: Key,
    bytes: Vec<u8>,
}

impl TypedLine {
    fn text(&self) -> String {
        text_of(self.keys.iter().map(|typed| typed.key))
    }

    fn numbers(&self) -> Range<KeyNumber> {
        self.keys[0].number..self.keys[self.keys.len() - 1].number + 1
    }

    /// What the terminal echoed for each write, with the first key of that.
    fn echoes(&self) -> Vec<(KeyNumber, String)> {
        let (mut echoes, mut keys) = (Vec::new(), Vec::new());
        for write in self.keys.chunk_by(|one, next| one.step == next.step) {
            let mut echo = String::new();
            for typed in write {
                let before = keys.len();
                keys.push(typed.key);
                if is_erasing(typed.key) {
                    keys = text_of(keys).chars().map(Key::typing).collect();
                    echo += &"\x08 \x08".repeat(before.saturating_sub(keys.len()));
                } else if ends_line(typed.key) {
                    echo += "\r\n";
                } else {
                    echo.extend(typed.key.text());
                }
            }
            echoes.push((write[0].number, echo));
        }
        echoes
    }
}

impl TypedAhead {
    pub fn needs_reading(&self, keys: &[u8]) -> bool {
        !self.is_amid_line || !self.lines.is_empty() && keys.iter().any(|byte| b"\r\n".contains(byte))
    }

    pub fn type_keys(
        &mut self,
        (time, step): (Duration, usize),
        keys: &[u8],
        (reading, screen): (Reading, &Screen),
        held: &mut Held,
        secrets: &mut Secrets,
    ) {
        // The program has caught up, so the line that is being typed goes to the prompt that it shows.
        if reading == Reading::Waits {
            let is_amid_line = self.is_amid_line;
            self.lines.pop_if(|line| !line.has_ended);
            self.finish(TtyMode::COOKED, held, secrets);
            self.is_amid_line = is_amid_line;
        }
        let follows_line = self.last_line_end.is_some_and(|end| time.saturating_sub(end) < READING_TIME);
        let mut is_proven = reading == Reading::Later || reading == Reading::Busy && follows_line;
        let (mut is_ahead, mut echo) = (reading != Reading::Waits, String::new());
        let first_key = held.add_write((time, step), strokes(keys).map(|(_, bytes)| bytes));
        for (number, (stroke, bytes)) in (first_key..).zip(strokes(keys)) {
            let key = if let Stroke::Key(key) = stroke { key } else { Key::ctrl('[') };
            if !self.is_amid_line && is_ahead {
                if self.lines.is_empty() {
                    self.began_at_prompt = echo.is_empty() && is_at_password_prompt(screen);
                    self.earlier_echo.clone_from(&echo);
                }
                self.lines.push(TypedLine::default());
            }
            if let Some(line) = self.lines.last_mut().filter(|line| !line.has_ended) {
                line.keys.push(TypedKey { number, step, key, bytes: bytes.to_vec() });
                (line.has_ended, line.is_proven) = (ends_line(key), is_proven);
                line.met_work = reading == Reading::Busy;
            }
            self.is_amid_line = !ends_line(key);
            echo.extend(key.text());
            if ends_line(key) {
                echo += "\r\n";
                (is_ahead, is_proven, self.last_line_end) = (true, true, Some(time));
                (self.read_at, self.read_within) = (None, None);
            } else if "cdz\\".chars().any(|letter| key == Key::ctrl(letter)) {
                // At these the terminal hands the line over, or throws it away.
                self.finish(TtyMode::COOKED, held, secrets);
            }
        }
    }

    pub fn next_look(&self) -> Option<Duration> {
        let interval = if self.read_within.is_some() { 5 * READING_TIME } else { LOOK_INTERVAL };
        self.lines.first()?.has_ended.then_some(interval)
    }

    /// Call it before [`Self::finish`] if a program in raw mode shows a prompt for a password.
    pub fn note_raw_prompt(&mut self) {
        self.is_at_raw_prompt = true;
    }

    pub fn last_tty(&self) -> TtyMode {
        if self.is_echo_off { TtyMode::PASSWORD } else { TtyMode::COOKED }
    }

    /// Gives whether the lines have been read, so that they can be decided unless a prompt waits.
    pub fn look(&mut self, time: Duration, (tty, has_unread): (TtyMode, bool), held: &Held) -> bool {
        self.is_echo_off = tty == TtyMode::PASSWORD;
        self.was_raw |= tty == TtyMode::RAW && self.read_at.is_none();
        if self.is_echo_off && self.read_at.is_none() {
            self.echo_off.get_or_insert((time, held.output_bytes()));
        }
        if has_unread {
            let is_late = self.last_line_end.is_some_and(|end| time.saturating_sub(end) >= READING_TIME);
            if let Some(line) = self.lines.iter_mut().rfind(|line| line.has_ended) {
                line.is_proven |= self.is_echo_off || is_late;
            }
            // Echo was off for some other reason.
            if !self.is_echo_off && self.lines.len() == 1 {
                self.echo_off = None;
            }
        } else if time.saturating_sub(*self.read_at.get_or_insert(time)) >= READING_TIME {
            self.read_within.get_or_insert(held.output_bytes());
        }
        self.read_within.is_some() && !self.is_echo_off && !self.is_amid_line
    }

    pub fn first_undecided(&self) -> Option<KeyNumber> {
        Some(self.lines.first()?.keys.first()?.number)
    }

    pub fn take_begun_line(&mut self, held: &mut Held) -> Vec<u8> {
        let Some(line) = self.lines.last().filter(|line| !line.has_ended) else { return Vec::new() };
        let (text, keys) = (line.text(), line.numbers());
        let echo = self.find_echoes(held).pop().unwrap_or_default();
        held.cut_output(&echo);
        held.replace_keys(keys, None);
        self.lines.pop();
        text.into_bytes()
    }

    /// The places in the output of each line's echo.
    fn find_echoes(&self, held: &mut Held) -> Vec<Vec<Range<usize>>> {
        let output = held.output();
        let start = self.first_undecided().map_or(0, |key| held.output_before(key));
        let mut next =
            output[start..].find(&self.earlier_echo).map_or(start, |at| start + at + self.earlier_echo.len());
        let mut find = |from: usize, echo: &str| {
            let from = from.max(next);
            let start = from + output.get(from..)?.find(echo)?;
            next = start + echo.len();
            Some(start..next)
        };
        let mut places = Vec::new();
        for line in &self.lines {
            let mut of_line = Vec::new();
            for (key, echo) in line.echoes() {
                let from = held.output_before(key);
                match find(from, &echo) {
                    Some(place) => of_line.push(place),
                    // The program wrote in the middle of it.
                    None => {
                        of_line.extend(echo.split_inclusive(|_| true).map_while(|piece| find(from, piece)))
                    }
                }
            }
            places.push(of_line);
        }
        places
    }

    /// Decides which of the lines were passwords. `tty` is the terminal's mode now.
    pub fn finish(&mut self, tty: TtyMode, held: &mut Held, secrets: &mut Secrets) {
        // If a prompt has come and gone, one of them has answered it.
        if tty != TtyMode::PASSWORD && !self.is_at_raw_prompt {
            self.lines.iter_mut().for_each(|line| line.is_proven |= line.met_work);
        }
        if self.lines.iter().any(|line| line.has_ended && line.is_proven) {
            self.hide_passwords(tty, held, secrets);
        }
        *self = Self { last_line_end: self.last_line_end, ..Self::default() };
    }

    fn hide_passwords(&self, tty: TtyMode, held: &mut Held, secrets: &mut Secrets) {
        let echoes = self.find_echoes(held);
        let start = self.first_undecided().map_or(0, |key| held.output_before(key));
        let output = Output::without(&held.output(), start, &echoes.concat());
        let skipped = self.lines.iter().take_while(|line| !line.is_proven).count();
        let (lines, echoes) = (&self.lines[skipped..], &echoes[skipped..]);
        let ended = lines.iter().filter(|line| line.has_ended).count();
        let prompts = output.prompts(self.read_within.unwrap_or(usize::MAX));
        let mut hide_in_place = |lines: &[TypedLine]| {
            for (line, text) in lines.iter().filter(|line| line.has_ended).map(|line| (line, line.text())) {
                if text.len() >= MIN_SEARCHED_BYTES && !output.text.contains(&text) {
                    let keys = line.numbers();
                    held.replace_keys(
                        keys.start..keys.end - 1,
                        Some(secrets.reference_to_typed(text.into())),
                    );
                }
            }
        };

        let asking = prompts.iter().position(|prompt| prompt.asks_for_password);
        let (earlier, end) = match (self.echo_off, asking) {
            (None, _) if self.began_at_prompt => return hide_in_place(&lines[..1]),
            (Some(_), _) if self.began_at_prompt => (0, 0),
            (_, Some(index)) => (index, prompts[index].end),
            (Some((_, place)), None) => output.prompt_at(place, &prompts),
            (None, None) => return,
        };
        let is_waiting = self.is_at_raw_prompt
            || tty == TtyMode::PASSWORD && output.text[end..].trim_matches(' ').is_empty();
        // Each earlier prompt has taken a line. One on another row may be a mere message, such as `Warning: `.
        let is_certain = prompts[..earlier].iter().all(|prompt| !output.text[prompt.end..end].contains('\n'));
        let index = earlier.min(ended.saturating_sub(1));
        if is_waiting && !(asking.is_some() || self.began_at_prompt)
            || is_waiting && is_certain && earlier >= ended
        {
            return;
        } else if is_waiting && !is_certain {
            return hide_in_place(lines);
        } else if !is_certain {
            hide_in_place(&lines[..index]);
        }

        let (moved, cuts) = (&lines[index..], echoes[index..].concat());
        let keys = moved[0].numbers().start..moved[moved.len() - 1].numbers().end;
        // A prompt that still waits has thrown them away, as `getpass` does.
        if is_waiting {
            secrets.insert_unnamed(moved[0].text().as_bytes());
        } else {
            let passwords = prompts.iter().filter(|prompt| prompt.asks_for_password).count().max(1);
            // For a later line, raw mode may have been that of the shell which read an earlier one.
            let is_raw = self.was_raw && self.echo_off.is_none() && index == 0;
            let events = vec![
                Event::Tty(if is_raw { TtyMode::RAW } else { TtyMode::PASSWORD }),
                Event::Input(with_gaps(moved, passwords, secrets)),
                Event::Tty(TtyMode::COOKED),
            ];
            let time = self.echo_off.map_or(Duration::ZERO, |(time, _)| time);
            held.insert_step(output.place_after(end), keys.start, time, events);
        }
        held.cut_output(&cuts);
        held.replace_keys(keys, None);
    }
}

/// The lines as one input, with a gap for each of the first `passwords`.
fn with_gaps(lines: &[TypedLine], passwords: usize, secrets: &mut Secrets) -> Template {
    let mut input = Template::default();
    for (index, line) in lines.iter().enumerate() {
        let is_password = index < passwords && line.has_ended && !line.text().is_empty();
        if is_password {
            input.push(secrets.reference_to_typed(line.text().into_bytes()));
        }
        let keys = &line.keys[if is_password { line.keys.len() - 1 } else { 0 }..];
        keys.iter().for_each(|typed| input.push_bytes(&typed.bytes));
    }
    input
}

/// What the program itself wrote, as plain text.
struct Output {
    text: String,
    /// For each byte of `text`, its place in the output.
    places: Vec<usize>,
}

struct Prompt {
    /// In the text.
    end: usize,
    asks_for_password: bool,
}

impl Output {
    fn without(output: &str, start: usize, echoes: &[Range<usize>]) -> Self {
        let (mut plain, mut at) = (Self { text: String::new(), places: Vec::new() }, start);
        while let Some(character) = output[at..].chars().next() {
            let next_echo = echoes.get(echoes.partition_point(|echo| echo.end <= at));
            if character == char::from(ESC) {
                at = output.ceil_char_boundary(at + sequence_length(&output.as_bytes()[at..]).unwrap_or(1));
                continue;
            } else if !next_echo.is_some_and(|echo| echo.contains(&at)) {
                plain.text.push(character);
                plain.places.extend(at..at + character.len_utf8());
            }
            at += character.len_utf8();
        }
        plain
    }

    /// The place in the output at which the text up to `end` has been written.
    fn place_after(&self, end: usize) -> usize {
        end.checked_sub(1).map_or(0, |last| self.places[last] + 1)
    }

    /// Each text that ends as a prompt does, before the place `limit`.
    fn prompts(&self, limit: usize) -> Vec<Prompt> {
        let (mut prompts, mut start) = (Vec::new(), 0);
        for (at, sign) in self.text.match_indices([':', '：', '?', '>', '$', '#', '%']) {
            let rest = &self.text[at + sign.len()..];
            if self.places[at] < limit
                && (sign == "：" || rest.chars().next().is_none_or(char::is_whitespace))
            {
                let label = self.text[start..at].rsplit(['\r', '\n']).next().unwrap_or_default();
                let end = at + sign.len() + usize::from(rest.starts_with(' '));
                // An indented one is a line of some file.
                let asks_for_password = !label.starts_with("  ") && asks_for_password(label);
                prompts.push(Prompt { end, asks_for_password });
                start = end;
            }
        }
        prompts
    }

    /// The prompt that echo went off for at this place: how many came before it, and where it ends.
    fn prompt_at(&self, place: usize, prompts: &[Prompt]) -> (usize, usize) {
        let at = self.places.partition_point(|it| *it < place);
        let earlier = prompts.partition_point(|prompt| prompt.end < at);
        match prompts.get(earlier) {
            Some(prompt) if !self.text[at..prompt.end].contains('\n') => (earlier, prompt.end),
            _ => (earlier, at),
        }
    }
}
