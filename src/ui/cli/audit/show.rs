use std::path::PathBuf;

use anstyle::AnsiColor;
use serde::Serialize;

use super::flags::AuditArgs;
use super::listing::verdict_style;
use super::time::local_time;
use crate::audit::{Cast, LogReader, LoggedEntry, Recording, ReplacedBaseline, ReviewDecision};
use crate::base::Sha256;
use crate::base::error::{Error, Result};
use crate::base::text::{count, one_line};
use crate::project::Project;
use crate::recording::probe::Call;
use crate::ui::cli::{destination, output};
use crate::ui::report::html;
use crate::workflows::report::terminal;

/// Print one entry, with its diff and its probe calls
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tuirec audit show latest
  tuirec audit show latest --html report.html
  tuirec audit show 3fa9c1 --file 52d0e7 > before.cast")]
pub struct Args {
    /// An entry's id, the start of one, or `latest`
    id: String,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Write the entry's cast or attachment whose SHA-256 starts like this to a pipe or a file
    #[arg(long, value_name = "SHA256", conflicts_with = "json")]
    file: Option<String>,

    /// Write a page with the entry's screens side by side: one file that works offline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "file"])]
    html: Option<PathBuf>,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    logged: LoggedEntry,
    diff: Option<String>,
    probes: Vec<Call>,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    args.audit.tell_of_idle_labels();
    let reader = args.audit.reader(project)?;
    let logged = reader.find(&args.id)?;
    if let Some(start) = &args.file {
        return write_file(&reader, &logged, start).map(|()| 0);
    }
    let shown = Shown { diff: reader.diff(&logged)?, probes: reader.probes(&logged)?, logged };
    if let Some(file) = &args.html {
        let text = terminal::without_colour(&describe(&shown));
        let page = html::EntryPage::new(project, &reader, &shown.logged, text)?;
        return destination::write(file, |out| page.write(out)).map(|()| 0);
    }
    output::print_as(args.json, &shown, describe).map(|()| 0)
}

fn write_file(reader: &LogReader, logged: &LoggedEntry, start: &str) -> Result<()> {
    // Stored bytes may hold queries and clipboard writes.
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        return Err(Error::invalid("a stored file is not written to a terminal").with_hint("add `> FILE`"));
    }
    let hashes = logged
        .entry
        .casts()
        .map(|cast| cast.sha256)
        .chain(logged.entry.attachments.iter().map(|file| file.sha256));
    let hashes: std::collections::BTreeSet<Sha256> =
        hashes.filter(|hash| hash.to_string().starts_with(start)).collect();
    let (Some(&hash), 1) = (hashes.first(), hashes.len()) else {
        let files = count(hashes.len(), "file");
        return Err(Error::invalid(format!(
            "entry {} has {files} whose SHA-256 starts with {start:?}",
            logged.id
        ))
        .with_hint(format!("`tuirec audit show {}` lists its files", logged.id)));
    };
    let absent = || Error::invalid(format!("the log has only the hash of {}, not the file", hash.short()));
    output::print_bytes(&reader.content(hash)?.ok_or_else(absent)?).map(drop)
}

fn describe(Shown { logged: LoggedEntry { id, sha256, entry }, diff, probes }: &Shown) -> String {
    let (id_style, style) = (AnsiColor::Yellow.on_default(), verdict_style(entry.verdict));
    let mut page = Page(format!("{id_style}{id}{id_style:#}  {style}{}{style:#}\n", entry.subject()));
    page.fields("sha256", [sha256]);
    page.fields("time", [local_time(entry.time)]);
    page.fields("who", [&entry.who]);
    page.fields("starter", &entry.started_by);
    page.fields("label", &entry.labels);
    page.fields("commit", &entry.commit);
    let tree =
        |dirty| if dirty { format!("dirty: {}", entry.uncommitted.join(", ")) } else { "clean".to_owned() };
    page.fields("tree", entry.dirty.map(tree));
    let option = |(name, value): (&String, _)| {
        let remark = if entry.loosened_by.contains(name) { "  (can hide a fault)" } else { "" };
        format!("{name} {value}{remark}")
    };
    page.fields("option", entry.options.iter().map(option));
    let written = |ReplacedBaseline { name, sha256, replaced }: &ReplacedBaseline| match replaced {
        Some(replaced) => format!("{name}  {}, in place of {}", sha256.short(), replaced.short()),
        None => format!("{name}  {}", sha256.short()),
    };
    page.fields("wrote", entry.baselines.iter().map(written));
    page.fields("parent", &entry.parents);
    page.fields("details", &entry.details);
    let attachments = entry.attachments.iter();
    page.fields(
        "attached",
        attachments.map(|file| format!("{}  {}  {} bytes", file.name, file.sha256.short(), file.bytes)),
    );
    page.paragraph(entry.message.as_deref());
    for recording in &entry.recordings {
        page.recording(recording);
    }
    if !probes.is_empty() {
        page.paragraph(Some(&format!("{}:", count(probes.len(), "probe call"))));
        page.0.extend(probes.iter().map(|call| format!("  {}\n", one_line(&call.to_string()))));
    }
    page.paragraph(diff.as_deref());
    page.0
}

/// Text in which nothing that was stored can act on a terminal.
struct Page(String);

impl Page {
    fn fields(&mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) {
        self.0
            .extend(values.into_iter().map(|value| format!("  {name:9}{}\n", one_line(&value.to_string()))));
    }

    fn paragraph(&mut self, text: Option<&str>) {
        if let Some(text) = text {
            self.0.push('\n');
            self.0.extend(text.trim_end().lines().map(|line| one_line(line) + "\n"));
        }
    }

    fn recording(&mut self, recording: &Recording) {
        let mut facts = Vec::from_iter(recording.verdict.map(|verdict| verdict.to_string()));
        facts.extend(recording.decision.map(|decision| match decision {
            ReviewDecision::Accepted => "accepted".to_owned(),
            ReviewDecision::Rejected => "rejected".to_owned(),
        }));
        facts.extend(recording.steps.map(|steps| count(steps, "step")));
        facts.extend(recording.checked.map(|checked| format!("{checked} checked")));
        facts.extend(recording.retried.then(|| "retried".to_owned()));
        self.paragraph(Some(&format!("{}  {}", one_line(&recording.name), facts.join(", "))));

        self.fields(
            "command",
            (!recording.command.is_empty()).then(|| shell_words::join(&recording.command)),
        );
        let programs = recording.program.iter();
        self.fields(
            "program",
            programs.map(|program| match program.sha256 {
                Some(sha256) => format!("{}  {}", program.path, sha256.short()),
                None => program.path.clone(),
            }),
        );
        let files = recording.program.iter().flat_map(|program| &program.files);
        self.fields("file", files.map(|file| format!("{}  {}", file.path, file.sha256.short())));
        let describe = |cast: Cast| {
            let remark = if cast.stored { "" } else { ", hash only" };
            format!("{}  {} bytes{remark}", cast.sha256.short(), cast.bytes)
        };
        self.fields("cast", recording.cast.map(describe));
        self.fields("new cast", recording.new_cast.map(describe));
        self.fields("error", &recording.error);
    }
}
