//! Version 1 is one JSON value. Its frames are copied to a temporary file as version 3 events,
//! since the keys that make up its header may come after them.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::Map;

use super::header::Header;
use super::json::{Fragment, Joiner, cause};
use crate::base::error::{Error, Result};
use crate::base::limits::{MAX_SECONDS, MAX_V1_CAST_BYTES};

#[derive(serde::Deserialize)]
struct V1 {
    version: u64,
    width: u64,
    height: u64,
    command: Option<String>,
    #[serde(deserialize_with = "copy_frames")]
    stdout: File,
}

/// The header, and a file with the events.
pub fn read(source: impl Read) -> Result<(Header, File)> {
    let mut source = source.take(MAX_V1_CAST_BYTES);
    let cast: V1 = serde_json::from_reader(&mut source).map_err(|error| match source.limit() {
        0 => Error::invalid(format!("the file is past the limit of {} MiB", MAX_V1_CAST_BYTES >> 20)),
        _ => Error::invalid(format!("line {}: not a whole asciicast: {}", error.line(), cause(&error)))
            .caused_by(error),
    })?;
    if cast.version != 1 {
        return Err(Error::invalid("line 1: the header must stand on one line"));
    }
    let other = Map::from_iter(cast.command.map(|command| ("command".to_owned(), command.into())));
    Ok((Header::with_size(cast.width, cast.height, other)?, cast.stdout))
}

fn copy_frames<'de, D: Deserializer<'de>>(deserializer: D) -> Result<File, D::Error> {
    deserializer.deserialize_seq(FrameCopier)
}

struct FrameCopier;

impl<'de> Visitor<'de> for FrameCopier {
    type Value = File;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of frames")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut frames: A) -> Result<File, A::Error> {
        let mut events = BufWriter::new(tempfile::tempfile().map_err(de::Error::custom)?);
        let mut joiner = Joiner::default();
        while let Some((delay, text)) = frames.next_element::<(f64, Fragment)>()? {
            let text = joiner.join(text).map_err(|error| de::Error::custom(error.message()))?;
            if !(0.0..=MAX_SECONDS as f64).contains(&delay) {
                return Err(de::Error::custom(format!("{delay} is not a delay")));
            }
            writeln!(events, "{}", serde_json::json!([delay, "o", text])).map_err(de::Error::custom)?;
        }
        let mut file = events.into_inner().map_err(de::Error::custom)?;
        file.rewind().map_err(de::Error::custom)?;
        Ok(file)
    }
}
