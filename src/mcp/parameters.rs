//! The tools' parameters. Their doc comments are what the agent reads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// A name for the session: letters, digits and `._-`.
    pub name: String,
    /// The program and its arguments, such as ["vim", "notes.txt"]. Left out, it is the session's command in
    /// tuirec.toml, or the user's shell.
    #[serde(default)]
    pub command: Vec<String>,
    /// The terminal's size, such as "120x40". The default is 80x24.
    pub size: Option<String>,
    /// The folder to run in. The default is the server's.
    pub folder: Option<PathBuf>,
    /// Run in a fresh copy of this folder, so that a session that changes files can be replayed.
    pub fixture: Option<PathBuf>,
    /// Where the program's wall clock starts, here and in each replay: "now", a date or an RFC 3339 time.
    pub clock: Option<String>,
    /// Globs for files that a replay compares besides those of the fixture.
    #[serde(default)]
    pub files: Vec<String>,
    /// Globs for files that a replay leaves out.
    #[serde(default)]
    pub ignore_files: Vec<String>,
    /// A JSON file that the program keeps current, and gets as TUIREC_STATE. It comes with each screen, and a
    /// replay compares it.
    pub state: Option<PathBuf>,
    /// A replay judges only steps such as `expect`, for a program whose screens never repeat.
    #[serde(default)]
    pub assert_only: bool,
    /// Record the program's HTTP and HTTPS, so that a replay needs no server.
    #[serde(default)]
    pub http: bool,
    /// Variables that hold a base URL, to record a client that ignores proxies.
    #[serde(default)]
    pub http_base: Vec<String>,
    /// Variables for the program.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Regexes for text that varies between runs, which a replay leaves out.
    #[serde(default)]
    pub masks: Vec<String>,
    /// Named sets of masks and holds, such as "time" or "claude-code".
    #[serde(default)]
    pub presets: Vec<String>,
    /// What a replay compares beside the screen: any of "title", "links", "bell" and "clipboard".
    #[serde(default)]
    pub compare: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    /// The session.
    pub name: String,
    /// Such as `type hello; key Enter; wait-for done`.
    pub steps: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// The session.
    pub name: String,
    #[serde(default)]
    pub format: LookFormat,
    /// Include the lines that scrolled off.
    #[serde(default)]
    pub scrollback: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum LookFormat {
    #[default]
    Text,
    Json,
    Png,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    /// The session.
    pub name: String,
    /// Labels for the audit entry.
    #[serde(default)]
    pub labels: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// Names or paths. Left out, all of the project's recordings are replayed.
    #[serde(default)]
    pub recordings: Vec<PathBuf>,
    /// A program to run in place of the recorded one, with the recorded arguments.
    pub bin: Option<String>,
    /// A command to run in place of the recorded program and its arguments.
    #[serde(default)]
    pub command: Vec<String>,
    /// Regexes for text to leave out of the comparison.
    #[serde(default)]
    pub masks: Vec<String>,
    /// Labels for the audit entry.
    #[serde(default)]
    pub labels: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditLog {
    /// The entry to show with its diff. Left out, entries are listed, newest first.
    pub id: Option<String>,
    /// List only the entries with all of these labels.
    #[serde(default)]
    pub labels: Vec<String>,
    /// How many entries to list. The default is 20.
    pub limit: Option<usize>,
}
