//! How fast replay is, and how often it is wrong.

use std::time::Duration;

use serde_json::Value;

use crate::contenders;
use crate::measure::{
    BUSY_LOOPS_PER_CORE, TUIREC, command, print_against_tuirec, project, replay, shell, side_by_side, timed,
    under_load,
};
use crate::sessions::{ALL, RECORDED, VIM};
use crate::window::Window;

const RUNS: usize = 21;
const RUNS_UNDER_LOAD: usize = 1000;

fn recorded_time(result: &Value) -> Duration {
    Duration::from_millis(result["recorded_ms"].as_u64().unwrap())
}

pub fn speed() {
    let (folder, contenders) = (RECORDED.path(), contenders::both());
    println!(
        "| Session | Steps checked | Recorded | On the processor | This build, median of {RUNS} | Ratio | Released | Ratio |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let mut logarithms = Vec::new();
    for session in &ALL {
        let result = replay(folder, &[session.name]).1;
        let times = side_by_side(RUNS, &contenders, |contender| {
            timed(command(contender.path.to_str().unwrap(), folder).args(["replay", session.name])).0
        });
        let recorded = recorded_time(&result);
        let ratios = [0, 1].map(|index| recorded.div_duration_f64(times[index]));
        println!(
            "| {} | {} of {} | {recorded:.1?} | {} ms | {:.0?} | {:.0}x | {:.0?} | {:.0}x |",
            session.name,
            result["checked"],
            result["steps"],
            result["processor_ms"],
            times[0],
            ratios[0],
            times[1],
            ratios[1]
        );
        logarithms.extend((session.name != "htop").then(|| ratios.map(f64::ln)));
    }
    let mean = |index: usize| {
        (logarithms.iter().map(|both| both[index]).sum::<f64>() / logarithms.len() as f64).exp()
    };
    println!("| Geometric mean, htop aside | | | | | {:.0}x | | {:.0}x |", mean(0), mean(1));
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
        let (_, result) = replay(
            folder.path(),
            &["--env", &format!("QUIRKS={quirk}"), "--env", "CRASH_FILE=crashed", "--writable=."],
        );
        let first = &result["differences"][0];
        println!("| {quirk} | {} | {} at step {} |", result["verdict"], first["kind"], first["step"]);
    }

    println!("\n| vim with a lasting difference | Replayed |\n|---|---|");
    for setting in ["set number", "hi ModeMsg ctermfg=1", "set laststatus=2"] {
        let (time, result) = replay(RECORDED.path(), &["vim", "--", "vim", "-c", setting, "notes.txt"]);
        assert_eq!((&result["verdict"], &result["stopped"]), (&"differs".into(), &Value::Null));
        println!("| `{setting}` | {time:.0?} |");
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
