//! A session's window in the user's tmux.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::helper_programs::output_of;
use super::store::SessionFolder;
use crate::base::Size;
use crate::base::error::{Error, Result};

/// A pane option that names the session. Ids start again with each server, so an id alone proves nothing.
const OWNER: &str = "@tuirec";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pane {
    socket: PathBuf,
    id: String,
}

/// Runs `command` in the session's dead pane if that is still there, and else in a new window.
pub fn open(
    place: &SessionFolder,
    title: &str,
    old: Option<&Pane>,
    size: Option<Size>,
    command: &[OsString],
) -> Result<Pane> {
    if let Some(pane) = old.filter(|pane| pane.belongs_to(place)) {
        output_of(pane.tmux("respawn-pane").args(["-k", "--"]).args(command))?;
        return Ok(pane.clone());
    }
    let has_server = output_of(Command::new("tmux").arg("has-session")).is_ok();
    let mut tmux = Command::new("tmux");
    tmux.arg(if has_server { "new-window" } else { "new-session" });
    tmux.args(["-d", "-P", "-F", "#{pane_id} #{socket_path}"]);
    let printed = output_of(tmux.args(["-n", &literal(title), "--"]).args(command))
        .map_err(|error| error.with_hint("--host builtin needs nothing installed"))?;
    let (id, socket) =
        printed.split_once(' ').ok_or_else(|| Error::system(format!("tmux said {printed:?}")))?;
    let pane = Pane { socket: socket.into(), id: id.to_owned() };
    for option in [["remain-on-exit", "on"], [OWNER, &place.key()]] {
        output_of(pane.tmux("set-option").arg("-p").args(option))?;
    }
    if let Some(size) = size {
        let [cols, rows] = [size.cols(), size.rows()].map(|number| number.to_string());
        output_of(pane.tmux("resize-window").args(["-x", &cols, "-y", &rows]))?;
    }
    Ok(pane)
}

/// tmux expands `#` in a name, also to run a command, and ends its own command at a last `;`.
fn literal(text: &str) -> String {
    let text = text.replace('#', "##");
    text.strip_suffix(';').map_or(text.clone(), |rest| format!("{rest}\\;"))
}

impl Pane {
    fn tmux(&self, action: &str) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.arg("-S").arg(&self.socket).args([action, "-t", &self.id]);
        tmux
    }

    fn belongs_to(&self, place: &SessionFolder) -> bool {
        output_of(self.tmux("show-options").args(["-p", "-v", OWNER])).is_ok_and(|owner| owner == place.key())
    }

    pub fn close(&self, place: &SessionFolder) {
        if self.belongs_to(place) {
            // The user may have closed it just now.
            let _ = output_of(&mut self.tmux("kill-pane"));
        }
    }
}
