//! Driving a program from a script: against a tmux loop, and against tui-test.

use std::time::Duration;

use crate::measure::{command, print_against_tuirec, project, shell, side_by_side, timed};

const RUNS: usize = 21;

const TUIREC_JOB: &str =
    "tuirec run --exec 'wait-for line.23.of; key Space; wait-for line.46.of; line /line 321;
    wait-for line.340.of; key q; wait-exit 0' -- less fixture/notes.txt";

/// The server runs already, as the user's own would.
const TMUX_JOB: &str = r#"await() { until tmux capture-pane -p -t job | grep -q "$1"; do sleep 0.01; done; }
    tmux new-session -d -s job -x 80 -y 24 less fixture/notes.txt; await 'line 23 of'
    tmux send-keys -t job Space; await 'line 46 of'
    tmux send-keys -t job '/line 321' Enter; await 'line 340 of'
    tmux send-keys -t job q; while tmux has-session -t job 2> /dev/null; do sleep 0.01; done"#;

const TUI_TEST_JOB: &str = r#"
import asyncio
from tui_test import TuiTest

async def main():
    async with TuiTest.ephemeral() as terminal:
        await terminal.run("less", "fixture/notes.txt", cols=80, rows=24)
        await terminal.get_by_text("line 23 of").expect()
        await terminal.press("Space")
        await terminal.get_by_text("line 46 of").expect()
        await terminal.submit("/line 321")
        await terminal.get_by_text("line 340 of").expect()
        await terminal.press("q")
        await terminal.wait_exit()

asyncio.run(main())"#;

pub fn run() {
    let project = project();
    let folder = project.path();
    shell(
        folder,
        "tmux new-session -d -s kept -x 80 -y 24 less fixture/notes.txt; tuirec session start kept -- less fixture/notes.txt",
    );

    let jobs = [
        ("tuirec", "sh", TUIREC_JOB),
        ("a tmux loop", "sh", TMUX_JOB),
        ("tui-test", "python3", TUI_TEST_JOB),
    ];
    let times =
        side_by_side(RUNS, &jobs, |(_, program, text)| timed(command(program, folder).args(["-c", text])).0);
    print_against_tuirec(
        &format!("Open less, page, search, quit; median of {RUNS}"),
        jobs.map(|(name, ..)| name),
        &times,
    );

    let trips = [
        ("tuirec session do", "tuirec session do kept 'key j; screenshot -'"),
        ("tmux send-keys, capture-pane", "tmux send-keys -t kept j; tmux capture-pane -p -t kept"),
    ];
    let times = side_by_side(101, &trips, |(_, line)| shell(folder, line));
    print_against_tuirec("A key and the screen, median of 101", trips.map(|(name, _)| name), &times);

    let listed = timed(command("tuirec", folder).args(["session", "ls", "--json"])).1;
    let host = serde_json::from_slice::<serde_json::Value>(&listed).unwrap()["pid"].to_string();
    let nanoseconds = || -> u64 {
        std::thread::sleep(Duration::from_secs(2));
        let threads = std::fs::read_dir(format!("/proc/{host}/task")).unwrap();
        let figures =
            threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
        figures.map(|figures| figures.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    };
    let before = nanoseconds();
    println!("An idle session's processor time in 2 s: {} ns.", nanoseconds() - before);
    shell(folder, "tmux kill-server; tuirec session close kept");
}
