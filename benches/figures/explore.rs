//! What `explore` finds, what it leaves alone, and how fast it goes. `PARTS` and `ONLY` are regexes that choose.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use crate::measure::{TUIREC, command, project, replay, setting, timed};
use crate::sessions;

const RECORDED: &str = "key j Enter Escape a; line Dune; key w q; wait-exit 0";

/// Each fault of tests/programs/shelf.rs, with the fewest steps that are known to show it.
const FAULTS: [(&str, &str); 24] = [
    ("wraps-up", "key k"),
    ("mark-colour", "key Space"),
    ("click-row", "click 3 4"),
    ("past-the-end", "click 3 6; key j"),
    ("sort-year", "key s; key y"),
    ("search-hang", "key /; key Enter"),
    ("wide-cursor", "key a; key 世"),
    ("drops-accent", "key a; key \u{301}"),
    ("paste-lines", "key a; paste 'two\nlines'"),
    ("narrow-crash", "key Enter; resize 20x6"),
    ("save-drops-marked", "key Space; key w"),
    ("help-last-page", "key ?; key n; key n"),
    ("deletes-first", "key j; key d; key y"),
    ("search-case", "key /; key D; key Enter"),
    ("export-header", "key o; key >; key x"),
    ("leaves-mouse", "key +; key q; key y"),
    ("escape-keeps-edit", "key e; key x; key Escape"),
    ("undo-crash", "key d; key y; key u; key u"),
    ("undo-rating", "key +; key d; key y; key u"),
    ("late-error", "key o; key >; key z; key y; wait 500ms"),
    ("tag-count", "key Tab; key j; key j; key j; key Enter"),
    ("marked-count", "key Space; key j; key Space; key D; key y"),
    ("exit-status", "key +; key q; key n; key q; key y"),
    ("six-stars", "key +; key +; key +; key +; key +; key +"),
];

/// A longer run with the same seed begins as the shorter one did, so the first that finds the fault will do.
const TIMES: [&str; 3] = ["3s", "15s", "60s"];

const REAL_PROGRAMS: [&str; 5] = ["vim", "less", "nano", "fzf", "python"];

const PARTS: [(&str, fn()); 4] = [("faults", faults), ("shrink", shrink), ("quiet", quiet), ("peer", peer)];

pub fn run() {
    let parts = setting("PARTS", Regex::new("").unwrap());
    for (_, run) in PARTS.iter().filter(|(name, _)| parts.is_match(name)) {
        run();
        println!();
    }
}

fn record(folder: &Path, name: &str, faults: &str, steps: &str) {
    let faults = format!("SHELF_FAULTS={faults}");
    let arguments =
        ["record", name, "--overwrite", "--fixture", "fixture", "--env", &faults, "--exec", steps];
    timed(command(TUIREC, folder).args(arguments).arg("--").arg(std::env::current_exe().unwrap()));
}

fn shelf_project() -> TempDir {
    let folder = project();
    record(folder.path(), "base", "none", RECORDED);
    folder
}

fn explore(folder: &Path, arguments: &[&str]) -> Value {
    let seed = setting("SEED", 1u64).to_string();
    let mut tuirec = command(TUIREC, folder);
    let output = tuirec.args(["explore", "--json", "--seed", &seed]).args(arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn findings(result: &Value) -> &[Value] {
    result["findings"].as_array().unwrap_or_else(|| panic!("{result}"))
}

/// Each new build has a new version in its banner too.
fn faults() {
    let (folder, only) = (shelf_project(), setting("ONLY", Regex::new("").unwrap()));
    let (folder, mut extra_steps) = (folder.path(), Vec::new());
    println!("| Fault | Fewest steps | Found within | Steps | Findings |\n|---|---|---|---|---|");
    for (fault, shortest) in FAULTS.iter().filter(|(fault, _)| only.is_match(fault)) {
        let alone = format!("SHELF_FAULTS={fault}");
        let verdict = |recording: &str, build: &str| {
            replay(folder, &[recording, "--timeout", "1s", "--env", build]).1["verdict"].take()
        };
        record(folder, "shortest", "none", shortest);
        assert_eq!([verdict("base", &alone), verdict("shortest", &alone)], ["same", "differs"], "{fault}");

        let (fewest, new) = (shortest.split(';').count() as i64, format!("{alone},version"));
        let mut runs =
            TIMES.iter().map(|time| (time, explore(folder, &["base", "--time", time, "--env", &new])));
        let Some((time, result)) = runs.find(|(_, result)| !findings(result).is_empty()) else {
            println!("| {fault} | {fewest} | Not found | | |");
            extra_steps.push(None);
            continue;
        };
        for finding in findings(&result) {
            let recording = finding["recording"].as_str().unwrap();
            let verdicts = [verdict(recording, "SHELF_FAULTS=none"), verdict(recording, &alone)];
            assert_eq!(verdicts, ["same", "differs"], "{finding}");
        }
        let steps = findings(&result).iter().filter_map(|finding| finding["steps"].as_i64()).min().unwrap();
        println!("| {fault} | {fewest} | {time} | {steps} | {} |", findings(&result).len());
        extra_steps.push(Some(steps - fewest));
    }
    let found = || extra_steps.iter().flatten();
    let (all, short) = (extra_steps.len(), found().filter(|extra| **extra <= 2).count());
    println!("\n{} of {all} found, {short} of them within 2 steps of the fewest.", found().count());
}

/// The three keys are far apart, and the rest opens and closes the details.
fn shrink() {
    let (folder, idle) = (project(), "Enter q ".repeat(49));
    record(folder.path(), "long", "none", &format!("key j {idle} d x y {idle}"));
    let arguments = ["shrink", "long", "--json", "-o", "short", "--env", "SHELF_FAULTS=deletes-first"];
    let (time, output) = timed(command(TUIREC, folder.path()).args(arguments));
    let result: Value = serde_json::from_slice(&output).unwrap();
    println!("A recording of 200 keys is shrunk to {} in {time:.1?}.", result["steps"]);
}

fn quiet() {
    let (time, only) = (setting("EACH", String::from("2m")), setting("ONLY", Regex::new("").unwrap()));
    println!(
        "| Against itself for {time} | Actions | Screens | Dismissed | Findings |\n|---|---|---|---|---|"
    );
    for name in REAL_PROGRAMS.iter().filter(|name| only.is_match(name)) {
        let result = explore(sessions::RECORDED.path(), &[name, "--time", &time, "--env", "OTHER_BUILD=1"]);
        findings(&result).iter().for_each(|finding| eprintln!("{name}: {finding}"));
        let dismissed: u64 =
            result["dismissed"].as_object().unwrap().values().filter_map(Value::as_u64).sum();
        let (actions, screens, found) = (&result["actions"], &result["screens"], findings(&result).len());
        println!("| {name} | {actions} | {screens} | {dismissed} | {found} |");
    }
}

/// Each tool looks at one screen after each action. The program does not quit, since that would end Bombadil's run.
fn peer() {
    const TIME: Duration = Duration::from_secs(20);
    let (folder, time) = (project(), format!("{}s", TIME.as_secs()));
    let folder = folder.path();
    record(folder, "base", "stays", "key j");
    let mut bombadil = command("bombadil", folder);
    bombadil.args([
        "terminal",
        "test",
        "--columns=80",
        "--rows=24",
        "--output-path=out",
        "--time-limit",
        &time,
    ]);
    bombadil.env("SHELF_FAULTS", "stays").arg("--").arg(std::env::current_exe().unwrap());
    let start = Instant::now();
    bombadil.output().expect("Bombadil is on PATH");
    let elapsed = start.elapsed().as_secs_f64();
    let theirs = fs::read_to_string(folder.join("out/trace.jsonl")).unwrap().lines().count() as f64 / elapsed;
    println!("| Tool | Screens a second | Against Bombadil |\n|---|---|---|\n| Bombadil | {theirs:.0} | |");
    for (heading, arguments) in [
        ("One build", &[][..]),
        ("One build, `--jobs 1`", &["--jobs", "1"]),
        ("Two builds, counting a pair of screens once", &["--env", "SHELF_FAULTS=stays,version"]),
    ] {
        let result = explore(folder, &[&["--time", &time], arguments].concat());
        let ours = 1000.0 * result["actions"].as_f64().unwrap() / result["elapsed_ms"].as_f64().unwrap();
        println!("| {heading} | {ours:.0} | {:.1}x |", ours / theirs);
    }
}
