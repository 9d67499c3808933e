//! Large recordings and large suites.

use std::time::Instant;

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
        [&record, "show a", "replay a", "diff a a"].map(|arguments| {
            let start = Instant::now();
            shell(folder.path(), &format!("env time -f %M -o peak tuirec {arguments}"));
            let kilobytes: f64 =
                std::fs::read_to_string(folder.path().join("peak")).unwrap().trim().parse().unwrap();
            (start.elapsed(), kilobytes / 1000.0)
        })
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
