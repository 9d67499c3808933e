//! The check of a whole recording, for secrets that became known late or that were drawn in pieces.

use std::path::Path;
use std::time::Duration;

use super::scanner::Scanner;
use super::{Found, Origin, Redactor, Secrets};
use crate::cast::{self, Destination, Event, Existing, Header, Reader, Writer};
use crate::error::Result;
use crate::screen::sequence::{self, Piece};
use crate::screen::{Emulator, History, Row};
use crate::values::Mask;

/// Output this close together is one redraw, and its screen is looked at once.
const ONE_REDRAW: Duration = Duration::from_millis(2);

/// Every cast that a run wrote passes this before it goes anywhere. It redacts the cast again if a secret
/// became known late, and marks its header if one can still be read: a later run may not know the value.
pub fn seal(path: &Path, secrets: &mut Secrets) -> Result<()> {
    let written = Reader::open(path)?.header;
    let mut header = written.clone();
    secrets.redact_header(&mut header);
    if secrets.learnt() > 0 || header != written {
        cast::rewrite(path, &header, |reader, writer| copy_redacted(reader, writer, secrets))?;
    }
    if !is_marked(&header) && !secrets.is_empty() && shows_known_value(path, secrets)? {
        header.recipe.get_or_insert_default().shows_secret = true;
        cast::replace_header(path, &header)?;
    }
    Ok(())
}

/// Redacts a cast that is still being written, under `header`. Gives the writer to go on with.
pub fn scrub(path: &Path, mut header: Header, secrets: &mut Secrets) -> Result<Writer> {
    secrets.redact_header(&mut header);
    let destination = Destination::new(path, Existing::Replace)?;
    let mut writer = destination.writer(&header)?;
    copy_redacted(&mut Reader::open(path)?, &mut writer, secrets)?;
    writer.check()?;
    destination.publish()?;
    Ok(writer)
}

fn copy_redacted(reader: &mut Reader, writer: &mut Writer, secrets: &mut Secrets) -> Result<()> {
    let (mut redactor, mut write) = (Redactor::default(), |timed| writer.write(&timed));
    while let Some(timed) = reader.next_event()? {
        redactor.push(timed, secrets, &mut write);
    }
    redactor.finish(secrets, &mut write);
    Ok(())
}

pub fn is_marked(header: &Header) -> bool {
    header.recipe.as_ref().is_some_and(|recipe| recipe.shows_secret)
}

/// Whether a secret can be read from a recording that anyone may have made, at any time.
pub fn shows_secret(path: &Path, secrets: &Secrets) -> Result<bool> {
    let header = Reader::open(path)?.header;
    let mut redacted = header.clone();
    secrets.clone().redact_header(&mut redacted);
    Ok(is_marked(&header)
        || redacted != header
        || !tokens_in(path)?.is_empty()
        || !secrets.is_empty() && shows_known_value(path, secrets)?)
}

/// Another recorder stores tokens, and so did a release that did not know their shape. A replay shows
/// placeholders there, which these masks make equal to them.
pub fn masks_for_tokens(path: &Path) -> Result<Vec<Mask>> {
    let mut regexes = Vec::new();
    for found in tokens_in(path)? {
        if let Origin::Token(text) = &found.origin {
            let (prefix, body) = text.split_at(found.hidden_from - found.whole.start);
            let prefix = regex::escape(&String::from_utf8_lossy(prefix));
            regexes.push(format!(r"{prefix}[A-Za-z0-9*+/=_.-]{{{}}}", body.len()));
        }
    }
    regexes.sort();
    regexes.dedup();
    Ok(regexes.into_iter().map(Mask::Regex).collect())
}

fn tokens_in(path: &Path) -> Result<Vec<Found>> {
    let (mut reader, no_values) = (Reader::open(path)?, Secrets::default());
    let (mut output, mut input, mut found) = (Scanner::default(), Scanner::default(), Vec::new());
    while let Some(timed) = reader.next_event()? {
        match timed.event {
            Event::Output(text) => found.extend(output.push(text.as_bytes(), &no_values).certain),
            Event::Input(keys) => {
                for part in keys.parts() {
                    found.extend(input.push(part.literal().unwrap_or(b"\0"), &no_values).certain);
                }
            }
            other if no_values.redacted_event(&other).is_some() => {
                found.extend(no_values.find(other.stored().1.to_string().as_bytes()));
            }
            _ => {}
        }
    }
    found.extend([output, input].iter_mut().flat_map(|stream| stream.settle(&no_values)));
    Ok(found)
}

/// Searches the screens, the joined input, the output with and without its escape sequences, and each
/// other event.
fn shows_known_value(path: &Path, secrets: &Secrets) -> Result<bool> {
    let mut reader = Reader::open(path)?;
    let mut emulator = Emulator::new(reader.header.size);
    let [mut input, mut output, mut plain, mut scrolled] = [(); 4].map(|()| Search::new(secrets));
    let (mut sequences, mut drawn_at) = (sequence::Scanner::default(), None);
    loop {
        let next = reader.next_event()?;
        let redraw_ended =
            |at: &mut Duration| next.as_ref().is_none_or(|timed| timed.time - *at >= ONE_REDRAW);
        if drawn_at.take_if(redraw_ended).is_some() {
            // The screen goes on from the lines that scrolled off it.
            let mut screen = Search::new(secrets);
            screen.read(&scrolled.scanner.tail);
            emulator.screen().rows.into_iter().for_each(|row| screen.push(row));
            scrolled.has_seen |= screen.has_seen;
        }
        let has_seen = [&input, &output, &plain, &scrolled].iter().any(|search| search.has_seen);
        let Some(timed) = next.filter(|_| !has_seen) else { return Ok(has_seen) };
        match timed.event {
            Event::Output(text) => {
                emulator.feed(&text, Some(&mut scrolled));
                output.read(text.as_bytes());
                sequences.scan(&text, |piece| {
                    if let Piece::Text(text) = piece {
                        plain.read(text.replace(['\r', '\n'], "").as_bytes());
                    }
                });
                drawn_at = Some(timed.time);
            }
            Event::Input(keys) => {
                keys.parts().iter().for_each(|part| input.read(part.literal().unwrap_or(b"\0")))
            }
            Event::Resize(size) => emulator.resize(size, Some(&mut scrolled)),
            other if secrets.redacted_event(&other).is_some() => return Ok(true),
            _ => {}
        }
    }
}

/// Looks for known values in text that comes in pieces.
struct Search<'a> {
    secrets: &'a Secrets,
    scanner: Scanner,
    has_seen: bool,
}

impl<'a> Search<'a> {
    fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, scanner: Scanner::default(), has_seen: false }
    }

    fn read(&mut self, bytes: &[u8]) {
        let scan = self.scanner.push(bytes, self.secrets);
        // Joined rows can look like a token by chance, so only known values count.
        self.has_seen |= scan.certain.iter().chain(&scan.growing).any(Found::is_known_value);
    }
}

impl History for Search<'_> {
    fn push(&mut self, row: Row) {
        self.read(row.trimmed().as_bytes());
    }
}
