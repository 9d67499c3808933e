//! Reads a recording one event at a time.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::json::{Fragment, Joiner, cause};
use super::{Event, Format, Header, Template, Timed, v1};
use crate::base::error::{Context, Error, Result};
use crate::base::limits::{MAX_CAST_LINE_BYTES, MAX_SECONDS};
use crate::base::pipes;
use crate::base::text::BYTE_ORDER_MARK;
use crate::terminal::input::{KeysOrReply, ReplySplitter};
use crate::terminal::screen::Emulator;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub const CONFLICT_START: &[u8] = b"<<<<<<<";

pub struct Reader {
    pub header: Header,
    lines: Lines,
    time: Duration,
    cut_off_at: Option<usize>,
    /// Other recorders store the terminal's replies as input. This finds the queries that they answer.
    foreign: Option<(Emulator, ReplySplitter)>,
    ready: VecDeque<Event>,
    output: Joiner,
    input: Joiner,
    track: Track,
}

/// Which of a recording's events are read.
#[derive(Clone, Copy, PartialEq)]
enum Track {
    All,
    /// The finished run, if the first event turns out to be of one, and else all.
    Baseline,
    /// With the time of its last event.
    Finished(Duration),
}

struct Lines {
    name: PathBuf,
    source: Box<dyn BufRead + Send>,
    line: Vec<u8>,
    number: usize,
}

impl Lines {
    /// Moves to the next line that is not blank or a comment. `false` at the end.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            self.number += 1;
            let limit = MAX_CAST_LINE_BYTES as u64 + 1;
            match self.source.by_ref().take(limit).read_until(b'\n', &mut self.line) {
                Ok(0) => return Ok(false),
                Ok(_) if self.is_overlong() => return Ok(true),
                Ok(_) => {}
                Err(cause) => return Err(cause).cannot_on("read", &self.name),
            }
            if self.number == 1 && self.line.starts_with(BYTE_ORDER_MARK.as_bytes()) {
                self.line.drain(..BYTE_ORDER_MARK.len());
            }
            if self.line.starts_with(CONFLICT_START) {
                let path = self.name.to_string_lossy();
                return Err(self.locate(Error::invalid("the recording has a merge conflict")).with_hint(
                    format!(
                        "`tuirec replay {} --update` resolves it, with the screens of the merged build",
                        shell_words::quote(&path)
                    ),
                ));
            }
            if !matches!(self.line.trim_ascii(), [] | [b'#', ..]) {
                return Ok(true);
            }
        }
    }

    fn is_overlong(&self) -> bool {
        self.line.len() > MAX_CAST_LINE_BYTES
    }

    fn locate(&self, error: Error) -> Error {
        error.at(format_args!("{}: line {}", self.name.display(), self.number))
    }
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = pipes::open(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::invalid(format!("there is no recording at {}", path.display()))
                .with_hint("`tuirec ls` lists the recordings, and `tuirec record` makes one"),
            _ => Error::system(format!("cannot read {}: {cause}", path.display())).caused_by(cause),
        })?;
        Self::new(file, path)
    }

    /// `name` is for messages.
    pub fn new(source: impl Read + Send + 'static, name: &Path) -> Result<Self> {
        let mut source = BufReader::with_capacity(1 << 16, source);
        let source: Box<dyn BufRead + Send> =
            if source.fill_buf().cannot_on("read", name)?.starts_with(&ZSTD_MAGIC) {
                Box::new(BufReader::new(zstd::Decoder::with_buffer(source).cannot_on("read", name)?))
            } else {
                Box::new(source)
            };
        let mut lines = Lines { name: name.to_owned(), source, line: Vec::new(), number: 0 };
        let header = read_header(&mut lines)?;
        let foreign = header
            .recipe
            .is_none()
            .then(|| (Emulator::without_screen(header.size), ReplySplitter::default()));
        Ok(Self {
            header,
            lines,
            time: Duration::ZERO,
            cut_off_at: None,
            foreign,
            ready: VecDeque::new(),
            output: Joiner::default(),
            input: Joiner::default(),
            track: Track::All,
        })
    }

    /// The number of the last line, if it was cut off. Known once the events have run out.
    pub fn cut_off_at(&self) -> Option<usize> {
        self.cut_off_at
    }

    fn read_event(&mut self) -> Result<Option<Event>> {
        if !self.lines.advance()? {
            return Ok(None);
        }
        if self.lines.is_overlong() {
            let message = format!("the line is past the limit of {} MiB", MAX_CAST_LINE_BYTES >> 20);
            return Err(self.lines.locate(Error::invalid(message)));
        }
        match parse_line(self.lines.line.trim_ascii()) {
            Ok((time, code, data)) => self
                .advance_clock(time)
                .and_then(|()| self.whole(&code, data))
                .and_then(|data| Event::decode(&code, data, self.header.recipe.is_some()))
                .map(Some)
                .map_err(|error| self.lines.locate(error)),
            Err(error) => {
                let broken =
                    Error::invalid(format!("not an event such as [0.5, \"o\", \"text\"]: {}", cause(&error)))
                        .with_hint("mend or delete that line, or record again");
                let (broken, number) = (self.lines.locate(broken), self.lines.number);
                if !error.is_eof() || self.lines.advance()? {
                    return Err(broken);
                }
                self.cut_off_at = Some(number);
                Ok(None)
            }
        }
    }

    /// The data, with what the stream's last event left of a character.
    fn whole(&mut self, code: &str, data: Data) -> Result<Value> {
        let joiner = match code {
            "o" => &mut self.output,
            "i" => &mut self.input,
            _ => &mut Joiner::default(),
        };
        match data {
            Data::Whole(Value::String(text)) if joiner.is_holding() => {
                joiner.join(Fragment(text.into_bytes())).map(Value::String)
            }
            Data::Whole(value) => Ok(value),
            Data::Cut(fragment) => joiner.join(fragment).map(Value::String),
        }
    }

    fn advance_clock(&mut self, seconds: f64) -> Result<()> {
        if !(0.0..=MAX_SECONDS as f64).contains(&seconds) {
            return Err(Error::invalid(format!(
                "the time {seconds:?} is outside the limits of 0 to ten years"
            )));
        }
        let time = Duration::from_micros((seconds * 1e6).round() as u64);
        self.time = match self.header.format {
            Format::V2 => self.time.max(time),
            Format::V3 => self.time + time,
        };
        if self.time.as_secs() > MAX_SECONDS {
            return Err(Error::invalid("the recording is past the limit of ten years"));
        }
        Ok(())
    }

    fn queue(&mut self, event: Event) {
        match (&mut self.foreign, &event) {
            (Some((emulator, splitter)), Event::Output(text)) => {
                emulator.feed(text, None).iter().for_each(|question| splitter.expect(&question.query));
                self.ready.push_back(event);
            }
            (Some((_, splitter)), Event::Input(input)) => {
                let arrivals = splitter.split(input.as_text().unwrap_or_default().as_bytes());
                self.ready.extend(arrivals.into_iter().map(|arrival| match arrival {
                    KeysOrReply::Keys(keys) => Event::Input(Template::of(&keys)),
                    KeysOrReply::Reply(reply) => Event::Reply(reply),
                }));
            }
            _ => self.ready.push_back(event),
        }
    }

    /// Gives only the events that a replay is compared with. Call it before the first is read.
    pub fn baseline(self) -> Self {
        Self { track: Track::Baseline, ..self }
    }

    pub fn next_event(&mut self) -> Result<Option<Timed>> {
        while let Some(timed) = self.next_of_all()? {
            if self.track == Track::All {
                return Ok(Some(timed));
            }
            match (timed.unwrapped().map_err(|error| self.lines.locate(error))?, self.track) {
                (Some(Timed { time, event }), track) => {
                    let time = if let Track::Finished(last) = track { time.max(last) } else { time };
                    self.track = Track::Finished(time);
                    return Ok(Some(Timed { time, event }));
                }
                // The rest is still read, so that a broken or cut-off file is known as such.
                (None, Track::Finished(_)) => {}
                (None, _) => {
                    self.track = Track::All;
                    return Ok(Some(timed));
                }
            }
        }
        Ok(None)
    }

    fn next_of_all(&mut self) -> Result<Option<Timed>> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Ok(Some(Timed { time: self.time, event }));
            }
            match self.read_event()? {
                Some(event) => self.queue(event),
                None => return Ok(None),
            }
        }
    }
}

enum Data {
    Whole(Value),
    Cut(Fragment),
}

fn parse_line(line: &[u8]) -> serde_json::Result<(f64, String, Data)> {
    match serde_json::from_slice(line) {
        Ok((time, code, data)) => Ok((time, code, Data::Whole(data))),
        Err(error) => match serde_json::from_slice(line) {
            // Read as bytes, a string may hold control characters, which JSON forbids.
            Ok(_) if line.iter().any(u8::is_ascii_control) => Err(error),
            Ok((time, code, data)) => Ok((time, code, Data::Cut(data))),
            Err(cut_off) if cut_off.is_eof() => Err(cut_off),
            Err(_) => Err(error),
        },
    }
}

fn read_header(lines: &mut Lines) -> Result<Header> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u64,
    }
    if !lines.advance()? {
        return Err(Error::invalid("the file is empty")
            .at(lines.name.display())
            .with_hint("record it again"));
    }
    let header = match serde_json::from_slice::<Versioned>(&lines.line) {
        Ok(Versioned { version: 3 }) => Header::parse(Format::V3, &lines.line),
        Ok(Versioned { version: 2 }) => Header::parse(Format::V2, &lines.line),
        Ok(Versioned { version: 1 }) => return read_v1(lines),
        Ok(Versioned { version }) => Err(Error::invalid(format!("asciicast version {version} is not known"))),
        Err(error) if error.is_eof() => return read_v1(lines),
        Err(_) if lines.line.starts_with(b"version https://git-lfs") => {
            Err(Error::invalid("this is a pointer of Git LFS, and not the recording")
                .with_hint("`git lfs pull` fetches it"))
        }
        Err(_)
            if matches!(
                lines.line[..],
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..]
            ) =>
        {
            Err(Error::invalid("the file is in UTF-16, and a recording is in UTF-8")
                .with_hint("`iconv -f UTF-16 -t UTF-8` converts it"))
        }
        Err(error) => Err(Error::invalid(format!("not an asciicast header: {}", cause(&error)))
            .with_hint("a recording is UTF-8 text that starts with a line such as {\"version\": 3, ...}")),
    };
    header.map_err(|error| lines.locate(error))
}

fn read_v1(lines: &mut Lines) -> Result<Header> {
    let whole = BufReader::new(lines.line.as_slice().chain(&mut lines.source));
    let (header, events) = v1::read(whole).map_err(|error| error.at(lines.name.display()))?;
    lines.source = Box::new(BufReader::new(events));
    Ok(header)
}
