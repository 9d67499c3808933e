//! Large recordings and large suites.

use std::path::Path;
use std::time::Duration;

use crate::measure::{command, project, shell, side_by_side};

pub fn memory() {
    let folder = project();
    let flood =
        "yes 'a line of a build log, which says little and is about as long as most of them' | head -c $0";
    let actions = ["record", "show", "replay", "diff"];
    let [small, large] = [100_000_000u64, 1_000_000_000].map(|bytes| {
        let record = format!(
            "record a --overwrite --exec 'wait-exit 0 1h' -- sh -c '{}' {bytes}",
            flood.replace('\'', "\"")
        );
        [&record, "show a", "replay a", "diff a a"].map(|arguments| cost_of(folder.path(), arguments))
    });
    println!(
        "| Command | 100 MB: time, peak memory | 1 GB: time, peak memory | Time ratio |\n|---|---|---|---|"
    );
    for ((action, small), large) in actions.into_iter().zip(small).zip(large) {
        let ratio = large.0.div_duration_f64(small.0);
        println!(
            "| {action} | {:.1?}, {:.0} MB | {:.1?}, {:.0} MB | {ratio:.1}x |",
            small.0, small.1, large.0, large.1
        );
    }
    for keys in [20_000, 200_000] {
        let header = r#"{"version": 3, "term": {"cols": 80, "rows": 24}}"#;
        let step =
            |number| format!("[0.1, \"i\", \"j\"]\n[0.001, \"o\", \"line {number} of the notes\\r\\n\"]\n");
        let cast = format!("{header}\n{}", String::from_iter((0..keys).map(step)));
        std::fs::write(folder.path().join("keys.cast"), cast).unwrap();
        let (time, megabytes) = cost_of(folder.path(), "show keys.cast --format script");
        println!("\nThe script of {keys} keys: {time:.1?}, {megabytes:.0} MB");
    }
}

/// The time and the peak memory of a command of tuirec.
fn cost_of(folder: &Path, arguments: &str) -> (Duration, f64) {
    let time = shell(folder, &format!("env time -f %M -o peak tuirec {arguments}"));
    let kilobytes: f64 = std::fs::read_to_string(folder.join("peak")).unwrap().trim().parse().unwrap();
    (time, kilobytes / 1000.0)
}

pub fn suite() {
    let sizes = [100, 1000];
    let projects = sizes.map(|size| {
        let folder = project();
        shell(
            folder.path(),
            "tuirec record 1 --fixture fixture --exec 'key Space G q; wait-exit' -- less notes.txt",
        );
        // A comment makes each a file of its own in the audit log.
        shell(
            folder.path(),
            &format!(
                "cd recordings; for n in $(seq 2 {size}); do {{ cat 1.cast; echo \"# $n\"; }} > $n.cast; done"
            ),
        );
        folder
    });
    let times = side_by_side(5, &projects, |folder| {
        crate::measure::timed(command("tuirec", folder.path()).arg("replay")).0
    });
    println!("| Recordings | Replayed, median of 5 | Against the first row |\n|---|---|---|");
    for (size, time) in sizes.into_iter().zip(&times) {
        println!("| {size} | {time:.2?} | {:.1}x |", time.div_duration_f64(times[0]));
    }
}
