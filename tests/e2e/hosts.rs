//! Named sessions in a real tmux and a real kitty.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rustix::process::Signal;

use crate::sessions::Sessions;
use crate::support::{Ran, Scratch, kill, quirky, wait_until};

/// A tmux server whose socket is in the scratch HOME.
struct Tmux<'a>(&'a Scratch);

impl Tmux<'_> {
    fn sh(&self, line: &str) -> Ran {
        self.0.sh(&format!("export TMUX_TMPDIR=$HOME; {line}"))
    }

    fn panes(&self) -> String {
        self.sh("tmux list-panes -a -F '#{window_name} #{pane_id} #{pane_dead}'").stdout
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        wait_until(text, || self.sh("tmux capture-pane -p -S - -t %0").stdout.contains(text));
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.sh("tmux kill-server");
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_session_in_tmux_keeps_its_pane_while_suspended() {
    let sessions = Sessions(Scratch::new());
    let tmux = Tmux(&sessions);
    tmux.sh(&format!("tuirec session start s --host tmux --size 70x20 -- '{}'", quirky())).succeeds();
    tmux.sh("tmux send-keys -t %0 j; tuirec session do s 'wait-for >.pears; key p'").succeeds();
    tmux.shows("[ Saved ]");
    tmux.sh("tuirec session suspend s").succeeds();
    wait_until("the pane is dead", || tmux.panes() == "s %0 1\n");
    tmux.shows("[ Saved ]");
    tmux.sh("tuirec session resume s").succeeds();
    assert_eq!(tmux.panes(), "s %0 0\n");
    // The server that now runs was started without this variable.
    tmux.sh("WORD=callers tuirec session start t --host tmux -- sh -c 'echo $WORD; cat'").succeeds();
    tmux.sh("tuirec session do t 'wait-for callers' && tuirec session close s").succeeds();
    assert_eq!(tmux.panes(), "t %1 0\n");
    sessions.tuirec(&["replay", "--diff"]).succeeds();
}

struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        kill(self.0.id(), Signal::TERM);
        let _ = self.0.wait();
    }
}

/// A kitty on a display of its own, which listens at `kitty.sock` if `remote_control` allows.
fn kitty(scratch: &Scratch, remote_control: &str, line: &str) -> [Started; 2] {
    let mut display = scratch.command("Xvfb");
    display.args(["-displayfd", "1", "-nolisten", "tcp"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut display = Started(display.spawn().unwrap());
    let number = BufReader::new(display.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut kitty = scratch.command("kitty");
    kitty.env("DISPLAY", format!(":{number}")).env("LIBGL_ALWAYS_SOFTWARE", "1").stderr(Stdio::null());
    kitty.args(["-o", &format!("allow_remote_control={remote_control}")]);
    kitty.arg(format!("--listen-on=unix:{}/kitty.sock", scratch.home.display()));
    kitty.args(["sh", "-c", &format!("{line} 2> said; echo $? > status; exec sleep 600")]);
    [Started(kitty.spawn().unwrap()), display]
}

#[test]
#[ignore = "needs kitty and Xvfb"]
fn a_session_opens_in_a_kitty_window() {
    let sessions = Sessions(Scratch::new());
    let _kitty = kitty(
        &sessions,
        "yes",
        &format!(
            "tuirec session start s --host kitty --ignore-files said --ignore-files status -- '{}'",
            quirky()
        ),
    );
    assert_eq!(sessions.await_line("status"), "0\n", "{}", sessions.read("said"));
    let remote =
        |command: &str| sessions.sh(&format!("kitty @ --to unix:$HOME/kitty.sock {command}")).succeeds();
    remote("send-text --match title:^s$ j");
    sessions.sh("tuirec session do s 'wait-for >.pears; key p'").succeeds();
    wait_until("kitty shows the popup", || remote("get-text --match title:^s$").stdout.contains("[ Saved ]"));
    sessions.sh("tuirec session close s && tuirec replay --diff").succeeds();
}

#[test]
#[ignore = "needs kitty and Xvfb"]
fn a_kitty_without_remote_control_gets_advice() {
    let sessions = Sessions(Scratch::new());
    let _kitty = kitty(&sessions, "no", "tuirec session start s --host kitty -- cat");
    assert_eq!(sessions.await_line("status"), "2\n");
    assert!(sessions.read("said").contains("allow_remote_control yes") && sessions.listed().is_empty());
}
