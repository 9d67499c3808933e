//! How fast replay is, and how often it is wrong.

use std::time::Duration;

use serde_json::Value;

use crate::measure::{
    BUSY_LOOPS_PER_CORE, TUIREC, command, median, print_against_tuirec, project, replay, shell, side_by_side,
    timed, under_load,
};
use crate::sessions::{ALL, RECORDED, VIM};
use crate::window::Window;

const RUNS: usize = 21;
const RUNS_UNDER_LOAD: usize = 1000;
const TIMEOUT: Duration = Duration::from_secs(5);

fn recorded_time(result: &Value) -> Duration {
    Duration::from_millis(result["recorded_ms"].as_u64().unwrap())
}

pub fn speed() {
    println!(
        "| Session | Steps checked | Recorded | Replayed, median of {RUNS} | Ratio |\n|---|---|---|---|---|"
    );
    let mut logarithms = Vec::new();
    for session in &ALL {
        let (times, results): (Vec<_>, Vec<_>) =
            (0..RUNS).map(|_| replay(RECORDED.path(), &[session.name])).unzip();
        results.iter().for_each(|result| assert_eq!(result["verdict"], "same", "{result:#}"));
        let (time, recorded, result) = (median(times), recorded_time(&results[0]), &results[0]);
        let ratio = recorded.div_duration_f64(time);
        println!(
            "| {} | {} of {} | {recorded:.1?} | {time:.0?} | {ratio:.0}x |",
            session.name, result["checked"], result["steps"]
        );
        logarithms.extend((session.name != "htop").then(|| ratio.ln()));
    }
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    println!("| Geometric mean, htop aside | | | | {:.0}x |", mean.exp());
}

pub fn false_alarms() {
    let folder = RECORDED.path();
    let results: Vec<_> = under_load(BUSY_LOOPS_PER_CORE, || {
        ALL.iter().cycle().take(RUNS_UNDER_LOAD).map(|one| replay(folder, &[one.name]).1).collect()
    });
    println!("| Session | Replays | False alarms | Same after a second run |\n|---|---|---|---|");
    for session in &ALL {
        let own = || results.iter().filter(|result| result["recording"] == session.name);
        let alarms = own()
            .filter(|result| result["verdict"] != "same")
            .inspect(|result| eprintln!("{result}"))
            .count();
        let retried = own().filter(|result| result["retried"] == true).count();
        println!("| {} | {} | {alarms} | {retried} |", session.name, own().count());
    }
}

pub fn regressions() {
    let folder = project();
    let mut record = command(TUIREC, folder.path());
    record.args(["record", "a", "--env", "QUIRKS=", "--exec", "key j p j l q; wait-exit", "--"]);
    timed(record.arg(std::env::current_exe().unwrap()));
    println!("| Seeded regression | Verdict | First difference |\n|---|---|---|");
    for quirk in
        ["text", "wide", "colour", "attribute", "cursor", "scrolled", "popup", "exit", "crash-once", "hang"]
    {
        let (_, result) =
            replay(folder.path(), &["--env", &format!("QUIRKS={quirk}"), "--env", "CRASH_FILE=crashed"]);
        let first = &result["differences"][0];
        println!("| {quirk} | {} | {} at step {} |", result["verdict"], first["kind"], first["step"]);
    }

    println!(
        "\n| vim with a lasting difference | Replayed | Two time-outs and a third of the recording |\n|---|---|---|"
    );
    for setting in ["set number", "hi ModeMsg ctermfg=1", "set laststatus=2"] {
        let (time, result) = replay(RECORDED.path(), &["vim", "--", "vim", "-c", setting, "notes.txt"]);
        assert_eq!((&result["verdict"], &result["stopped"]), (&"differs".into(), &Value::Null));
        println!("| `{setting}` | {time:.1?} | {:.1?} |", 2 * TIMEOUT + recorded_time(&result) / 3);
    }
}

/// Each tool replays its own recording of the same keys, with its default settings.
pub fn against_peers() {
    let folder = RECORDED.path();
    let afresh = |line: &str| {
        shell(folder, "cp fixture/notes.txt .; rm -f .viminfo");
        Window::open(folder, line)
    };
    for recorder in ["script -q -T timing -B log -c 'vim notes.txt'", "tdrecord -o td vim notes.txt"] {
        afresh(recorder).run(|keyboard| VIM.type_at(keyboard));
    }
    let replays = [
        ("tuirec", "tuirec replay vim"),
        ("scriptlive", "scriptlive -T timing -B log -c 'vim notes.txt' && grep -q 'the last' notes.txt"),
        ("tdreplay", "tdreplay td && grep -q 'the last' notes.txt"),
    ];
    let times = side_by_side(3, &replays, |(_, line)| afresh(line).run(|_| {}));
    print_against_tuirec("The vim session, median of 3", replays.map(|(name, _)| name), &times);
}
