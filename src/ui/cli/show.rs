//! `tuirec show`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::tempo::TempoArgs;
use super::{destination, output, source};
use crate::base::error::{Context, Error, Result};
use crate::judge::Masks;
use crate::project::Project;
use crate::recording::cast::{Moment, Outline, Playback, Reader};
use crate::run::steps::Listing;
use crate::terminal::render::screenshot;
use crate::ui::report::har;
use crate::workflows::report::text_form;

const EXAMPLES: &str = "Examples:
  tuirec show login
  tuirec show login --at step:3 --format ansi
  tuirec show login --format script
  tuirec show login -o login.png
  tuirec show login -o login.gif --speed 2 --keys";

/// Print a recording's screen or make a picture of it, without running anything
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A name, the path of any asciicast file, or - for standard input
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// Which screen: end, a marker's name, step:N (the screen that step N found), or a time such as 1.5s
    #[arg(long, value_name = "WHEN", default_value = "end")]
    at: Moment,

    /// What to make of it [default: by the extension of --output, else text]
    #[arg(long)]
    format: Option<ShowFormat>,

    /// Put the lines that scrolled off above the screen
    #[arg(long)]
    scrollback: bool,

    /// Write to this file
    #[arg(short, long, value_name = "FILE", default_value = destination::STDOUT, hide_default_value = true)]
    output: PathBuf,

    #[command(flatten, next_help_heading = "For a GIF")]
    tempo: TempoArgs,

    /// Show the keys under the screen, as they are pressed
    #[arg(long)]
    keys: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ShowFormat {
    /// The characters alone
    Text,
    /// Text with its colours
    Ansi,
    /// Lines, styles, cursor, modes and title
    Json,
    /// A picture that scales
    Svg,
    /// A picture with 10x20 pixels for each cell
    Png,
    /// The whole recording, animated
    Gif,
    /// The whole recording as text: each checkpoint's screen, with the keys between
    Steps,
    /// Its input, as steps for `record --script` and `edit --script`
    Script,
    /// The HTTP requests and their answers, as an HTTP Archive
    Har,
}

pub fn run(args: Args) -> Result<u8> {
    let project = Project::current()?;
    let path = source::path_of(&project, &args.recording)?;
    let is_named_gif = args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif"));
    let is_named_har = args.output.extension().is_some_and(|extension| extension == "har");
    let format =
        args.format.or(is_named_gif.then_some(ShowFormat::Gif)).or(is_named_har.then_some(ShowFormat::Har));
    args.check_fit(format)?;
    let incomplete = match format {
        Some(ShowFormat::Gif) => args.animation(&path),
        Some(ShowFormat::Steps) => args.steps(&project, &path),
        Some(ShowFormat::Script) => args.script(&project, &path),
        Some(ShowFormat::Har) => args.har(&path),
        Some(ShowFormat::Text) => args.screen(&path, screenshot::ScreenshotFormat::Text),
        Some(ShowFormat::Ansi) => args.screen(&path, screenshot::ScreenshotFormat::Ansi),
        Some(ShowFormat::Json) => args.screen(&path, screenshot::ScreenshotFormat::Json),
        Some(ShowFormat::Svg) => args.screen(&path, screenshot::ScreenshotFormat::Svg),
        Some(ShowFormat::Png) => args.screen(&path, screenshot::ScreenshotFormat::Png),
        None => args.screen(&path, screenshot::ScreenshotFormat::of_path(&args.output)?),
    };
    if let Some(why) = incomplete? {
        output::warning(format_args!("{}: {why}", path.display()));
    }
    Ok(0)
}

/// Each way to show a recording gives the reason why it is incomplete, if it is.
impl Args {
    fn check_fit(&self, format: Option<ShowFormat>) -> Result<()> {
        if matches!(format, Some(ShowFormat::Gif | ShowFormat::Har | ShowFormat::Steps | ShowFormat::Script))
            && (self.at != Moment::End || self.scrollback)
        {
            return Err(Error::invalid(
                "--at and --scrollback are for one screen, and this format shows them all",
            ));
        }
        if format != Some(ShowFormat::Gif) && (self.tempo.is_given() || self.keys) {
            return Err(Error::invalid("--speed, --idle-limit and --keys are for a GIF"));
        }
        let is_binary = matches!(format, Some(ShowFormat::Png | ShowFormat::Gif));
        if is_binary && self.output == Path::new(destination::STDOUT) && io::stdout().is_terminal() {
            return Err(Error::invalid("a picture cannot be printed on a terminal").with_hint("add -o FILE"));
        }
        Ok(())
    }

    fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        destination::write(&self.output, fill)
    }

    fn screen(&self, path: &Path, format: screenshot::ScreenshotFormat) -> Result<Option<String>> {
        let markers = match self.at {
            Moment::Named(_) => Outline::of(path)?.markers,
            _ => Vec::new(),
        };
        let mut playback = Playback::new(Reader::open(path)?);
        if self.scrollback {
            playback = playback.with_scrollback();
        }
        let screen = playback.screen_at(&self.at, &markers)?;
        let taken = screenshot::take(&screen, playback.scrollback.as_ref(), format)?;
        self.write(|out| out.write_all(&taken.bytes).cannot("write the screen"))?;
        taken.notice.into_iter().for_each(output::warning);
        if self.at == Moment::End && !self.scrollback && screen.text().is_empty() {
            // A full-screen program takes its screen with it when it exits.
            if let last @ 1.. = Outline::of(path)?.steps.saturating_sub(1) {
                output::hint(format_args!(
                    "the last screen is blank; `--at step:{last}` shows the one before"
                ));
            }
        }
        Ok(playback.warning())
    }

    fn steps(&self, project: &Project, path: &Path) -> Result<Option<String>> {
        let outline = Outline::of(path)?;
        let masks = Masks::of_project(project)?.with_recording(&outline, None)?;
        self.write(|out| text_form::write(path, &outline, masks, out))?;
        Ok(outline.incomplete)
    }

    fn script(&self, project: &Project, path: &Path) -> Result<Option<String>> {
        let outline = Outline::of(path)?;
        self.write(|out| {
            Listing::in_parts(project, path, |part| write!(out, "{part}").cannot("write the steps"))
        })?;
        let gap =
            outline.has_gap.then(|| "the recording was paused, so some input may be missing".to_owned());
        Ok(outline.incomplete.or(gap))
    }

    fn har(&self, path: &Path) -> Result<Option<String>> {
        let outline = Outline::of(path)?;
        let archive = har::of(&outline.exchanges, outline.header.started_at().unwrap_or_default());
        self.write(|out| writeln!(out, "{archive:#}").cannot("write the archive"))?;
        Ok(outline.incomplete)
    }

    #[cfg(feature = "images")]
    fn animation(&self, path: &Path) -> Result<Option<String>> {
        const USUAL_IDLE_LIMIT: std::time::Duration = std::time::Duration::from_secs(2);
        let animation = crate::ui::report::gif::Animation::new(
            self.tempo.frames(path, USUAL_IDLE_LIMIT)?,
            self.tempo.speed(),
            self.keys,
        )?;
        let warning = animation.warning();
        self.write(|out| {
            animation.write(out)?.into_iter().for_each(output::warning);
            Ok(())
        })?;
        Ok(warning)
    }

    #[cfg(not(feature = "images"))]
    fn animation(&self, _: &Path) -> Result<Option<String>> {
        Err(crate::terminal::render::picture::not_built())
    }
}
