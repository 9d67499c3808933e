//! A whole recording as an animated GIF. Each frame holds only the pixels that changed.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

use ::gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use super::ink::Rgb;
use super::raster::{Raster, pixels_within};
use super::{CELL_HEIGHT, MARGIN, Sheet};
use crate::error::{Context, Result};
use crate::report::reel::Reel;
use crate::screen::{BACKGROUND, Row};
use crate::values::limits::MAX_GIF_PIXELS;

/// Browsers slow down frames that are much shorter.
const SHORTEST_FRAME: Duration = Duration::from_millis(40);

/// The last screen stands for this long before the GIF starts again.
const LAST_FRAME: Duration = Duration::from_secs(3);

/// The palette's entry for a pixel that stays as it was.
const UNCHANGED: u8 = 0;

pub struct Animation {
    reel: Reel,
    speed: f64,
    width: usize,
    rows: usize,
}

impl Animation {
    /// Plays the reel once to find the largest screen, so that a broken one fails before anything is written.
    pub fn new(mut reel: Reel, speed: f64) -> Result<Self> {
        let (mut cols, mut rows) = (0, 0);
        loop {
            reel.advance_frame(SHORTEST_FRAME.mul_f64(speed))?;
            let screen = reel.screen();
            let sheet = Sheet::new(&screen, None);
            (cols, rows) = (cols.max(sheet.cols), rows.max(sheet.rows.len()));
            if reel.due().is_none() {
                break;
            }
        }
        let (width, _) = pixels_within(MAX_GIF_PIXELS, cols, rows)?;
        Ok(Self { reel, speed, width, rows })
    }

    /// Why the recording is incomplete.
    pub fn warning(&self) -> Option<String> {
        self.reel.warning()
    }

    pub fn write(self, out: &mut dyn Write) -> Result<()> {
        let Self { mut reel, speed, width, rows } = self;
        reel.rewind()?;
        let height = rows * CELL_HEIGHT + 2 * MARGIN;
        let mut canvas = Canvas {
            raster: Raster::new(),
            width,
            pixels: vec![BACKGROUND; width * height],
            shown: vec![(Row::default(), None); rows],
        };
        let written = |result: Result<(), EncodingError>| result.cannot("write the GIF");
        let mut encoder = Encoder::new(out, width as u16, height as u16, &[]).cannot("write the GIF")?;
        written(encoder.set_repeat(Repeat::Infinite))?;
        // A frame is written when the next one tells how long it stands.
        let mut waiting: Option<(Frame, Duration)> = None;
        loop {
            let time = reel.due().unwrap_or_default().div_f64(speed);
            reel.advance_frame(SHORTEST_FRAME.mul_f64(speed))?;
            if let Some(frame) = canvas.draw(&Sheet::new(&reel.screen(), None), waiting.is_none())?
                && let Some((earlier, since)) = waiting.replace((frame, time))
            {
                written(encoder.write_frame(&lasting(earlier, since..time)))?;
            }
            if reel.due().is_none() {
                break;
            }
        }
        if let Some((last, since)) = waiting {
            written(encoder.write_frame(&lasting(last, since..since + LAST_FRAME)))?;
        }
        encoder.into_inner().map_err(io::Error::other).and_then(Write::flush).cannot("write the GIF")
    }
}

/// Rounds each end by itself, so that the errors do not add up.
fn lasting(frame: Frame, time: Range<Duration>) -> Frame {
    let hundredths = (time.end.as_millis() / 10).saturating_sub(time.start.as_millis() / 10);
    Frame { delay: hundredths.clamp(2, u16::MAX.into()) as u16, ..frame }
}

struct Canvas {
    raster: Raster,
    width: usize,
    pixels: Vec<Rgb>,
    /// Each row as it is drawn, with the cursor's column.
    shown: Vec<(Row, Option<usize>)>,
}

impl Canvas {
    /// The frame that leads from the last sheet to this one, if they look different.
    fn draw(&mut self, sheet: &Sheet, is_first: bool) -> Result<Option<Frame<'static>>> {
        let (width, blank) = (self.width, Row::default());
        let mut changed = vec![is_first; self.pixels.len()];
        let (mut across, mut down) = if is_first {
            (0..width, 0..self.pixels.len() / width)
        } else {
            (width..0, self.pixels.len()..0)
        };
        for (index, shown) in self.shown.iter_mut().enumerate() {
            let (row, cursor) = (sheet.rows.get(index).copied().unwrap_or(&blank), sheet.cursor_on(index));
            if (&shown.0, shown.1) == (row, cursor) {
                continue;
            }
            *shown = (row.clone(), cursor);
            let start = (MARGIN + index * CELL_HEIGHT) * width;
            for (at, pixel) in (start..).zip(self.raster.strip(row, cursor, width)?) {
                if std::mem::replace(&mut self.pixels[at], pixel) != pixel {
                    changed[at] = true;
                    let (x, y) = (at % width, at / width);
                    across = across.start.min(x)..across.end.max(x + 1);
                    down = down.start.min(y)..down.end.max(y + 1);
                }
            }
        }
        if across.is_empty() {
            return Ok(None);
        }
        let places = down.clone().flat_map(|y| y * width + across.start..y * width + across.end);
        let (palette, buffer) = indexed(places.map(|at| changed[at].then_some(self.pixels[at])));
        Ok(Some(Frame {
            left: across.start as u16,
            top: down.start as u16,
            width: across.len() as u16,
            height: down.len() as u16,
            dispose: DisposalMethod::Keep,
            transparent: Some(UNCHANGED),
            palette: Some(palette.into_flattened()),
            buffer: buffer.into(),
            ..Frame::default()
        }))
    }
}

/// A palette, and each pixel's entry. The commonest colours stay exact: a general quantizer would
/// shift the background a little in each frame, which shows as patches.
fn indexed(pixels: impl Iterator<Item = Option<Rgb>> + Clone) -> (Vec<Rgb>, Vec<u8>) {
    let mut counts: HashMap<Rgb, usize> = HashMap::new();
    pixels.clone().flatten().for_each(|colour| *counts.entry(colour).or_default() += 1);
    let mut colours: Vec<_> = counts.keys().copied().collect();
    colours.sort_unstable_by_key(|colour| (std::cmp::Reverse(counts[colour]), *colour));
    let palette: Vec<Rgb> = [BACKGROUND].into_iter().chain(colours.iter().copied().take(255)).collect();
    let nearest = |colour: Rgb| {
        let distance =
            |entry: &Rgb| (0..3).map(|n| u32::from(entry[n].abs_diff(colour[n])).pow(2)).sum::<u32>();
        (1..palette.len()).min_by_key(|entry| distance(&palette[*entry])).unwrap_or(0) as u8
    };
    let entry = |(rank, colour): (usize, &Rgb)| {
        (*colour, u8::try_from(rank + 1).unwrap_or_else(|_| nearest(*colour)))
    };
    let entries: HashMap<Rgb, u8> = colours.iter().enumerate().map(entry).collect();
    let buffer = pixels.map(|pixel| pixel.map_or(UNCHANGED, |colour| entries[&colour])).collect();
    (palette, buffer)
}
