//! A last look at a finished recording, for secrets that its bytes did not give away as they came.

use std::path::Path;
use std::time::Duration;

use super::scanner::Scanner;
use super::{Redactor, Secrets};
use crate::cast::{self, Event, Reader};
use crate::error::Result;
use crate::screen::sequence::{self, Piece};
use crate::screen::{Emulator, History, Row};

/// Output this close together is one redraw, and its screen is looked at once.
const ONE_REDRAW: Duration = Duration::from_millis(2);

/// Redacts a recording once more, if a secret became known only while it was made: a password may be
/// in the command, or on an earlier screen.
pub fn scrub(path: &Path, secrets: &mut Secrets) -> Result<()> {
    if !secrets.has_learnt {
        return Ok(());
    }
    let mut header = Reader::open(path)?.header;
    for template in header.recipe.iter_mut().flat_map(|recipe| recipe.templates_mut()) {
        *template = secrets.refer(template);
    }
    cast::rewrite(path, &header, |reader, writer| {
        let (mut redactor, mut write) = (Redactor::default(), |timed| writer.write(&timed));
        while let Some(timed) = reader.next_event()? {
            redactor.push(timed, secrets, &mut write);
        }
        redactor.finish(secrets, &mut write);
        Ok(())
    })
}

/// Whether a known secret can be read from a recording: on a screen, in its joined input, or in its
/// output without the escape sequences.
pub fn shows_secret(path: &Path, secrets: &Secrets) -> Result<bool> {
    if secrets.needles.is_empty() {
        return Ok(false);
    }
    let mut reader = Reader::open(path)?;
    let mut emulator = Emulator::new(reader.header.size);
    let [mut header, mut input, mut output, mut scrolled] = [(); 4].map(|()| Watch::new(secrets));
    let (mut sequences, mut drawn_at) = (sequence::Scanner::default(), None);
    header.read(reader.header.command().unwrap_or_default().as_bytes());
    loop {
        let next = reader.next_event()?;
        let redraw_ended =
            |at: &mut Duration| next.as_ref().is_none_or(|timed| timed.time - *at >= ONE_REDRAW);
        if drawn_at.take_if(redraw_ended).is_some() {
            // The screen goes on from the lines that scrolled off it.
            let mut screen = Watch::new(secrets);
            screen.read(&scrolled.scanner.tail);
            emulator.screen().rows.into_iter().for_each(|row| screen.push(row));
            scrolled.has_seen |= screen.has_seen;
        }
        let has_seen = [&header, &input, &output, &scrolled].iter().any(|watch| watch.has_seen);
        let Some(timed) = next.filter(|_| !has_seen) else { return Ok(has_seen) };
        match timed.event {
            Event::Output(text) => {
                emulator.feed(&text, Some(&mut scrolled));
                sequences.scan(&text, |piece| {
                    if let Piece::Text(text) = piece {
                        output.read(text.replace(['\r', '\n'], "").as_bytes());
                    }
                });
                drawn_at = Some(timed.time);
            }
            Event::Input(keys) => {
                keys.parts().iter().for_each(|part| input.read(part.literal().unwrap_or(b"\0")))
            }
            Event::Resize(size) => emulator.resize(size, Some(&mut scrolled)),
            _ => {}
        }
    }
}

struct Watch<'a> {
    secrets: &'a Secrets,
    scanner: Scanner,
    has_seen: bool,
}

impl<'a> Watch<'a> {
    fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, scanner: Scanner::default(), has_seen: false }
    }

    fn read(&mut self, bytes: &[u8]) {
        let scan = self.scanner.push(bytes, self.secrets);
        // Joined rows can look like a token by chance, so only known values count.
        let is_known = |found: &super::Found| !matches!(found.origin, super::Origin::Token(_));
        self.has_seen |= scan.certain.iter().chain(&scan.growing).any(is_known);
    }
}

impl History for Watch<'_> {
    fn push(&mut self, row: Row) {
        self.read(row.trimmed().as_bytes());
    }
}
