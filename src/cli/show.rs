//! `tuirec show`

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::output;
use crate::cast::{Moment, Outline, Playback, Reader};
use crate::error::{Context, Error, Result};
use crate::project::Project;
use crate::report::screenshot;

/// Print a recording's screen, without running anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tuirec show login\n  tuirec show login --at step:3 --format ansi")]
pub struct Args {
    /// A name, or the path of any asciicast file
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// Which screen: end, a marker's name, step:N (the screen that step N found), or a time such as 1.5s
    #[arg(long, value_name = "WHEN", default_value = "end")]
    at: Moment,

    /// What to make of it [default: by the extension of --output, else text]
    #[arg(long)]
    format: Option<Format>,

    /// Put the lines that scrolled off above the screen
    #[arg(long)]
    scrollback: bool,

    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The characters alone
    Text,
    /// Text with its colours
    Ansi,
    /// Lines, styles, cursor, modes and title
    Json,
}

pub fn run(args: Args) -> Result<u8> {
    let path = Project::current()?.recording_path(&args.recording)?;
    let file = args.output.as_deref().filter(|file| *file != Path::new("-"));
    if file.is_some_and(|file| is_same_file(file, &path)) {
        return Err(Error::invalid("the output would replace the recording")
            .at(path.display())
            .with_hint("give --output another name"));
    }
    let format = match args.format {
        Some(Format::Text) => screenshot::Format::Text,
        Some(Format::Ansi) => screenshot::Format::Ansi,
        Some(Format::Json) => screenshot::Format::Json,
        None => file.map_or(screenshot::Format::Text, screenshot::Format::of_path),
    };
    let markers = match args.at {
        Moment::Named(_) => Outline::of(&path)?.markers,
        _ => Vec::new(),
    };
    let mut playback = Playback::new(Reader::open(&path)?);
    if args.scrollback {
        playback = playback.with_scrollback();
    }
    let screen = playback.screen_at(&args.at, &markers)?;
    if let Some(warning) = playback.warning() {
        output::warning(format_args!("{}: {warning}", path.display()));
    }
    let bytes = screenshot::render(&screen, playback.scrollback.as_ref(), format)?;
    match file {
        Some(file) => fs::write(file, bytes).cannot_on("write", file)?,
        None => drop(output::print_bytes(&bytes)?),
    }
    Ok(0)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}
