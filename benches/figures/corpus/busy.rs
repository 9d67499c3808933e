//! A replay's time: a passing one's over the program's own processor time, and a differing one's over that.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::subject::Subject;
use crate::measure::median;

const RUNS: usize = 5;

pub fn run(subjects: &[Subject]) {
    println!(
        "| Program | Recorded | Replay | On the processor | Within 1.5x + 30 ms | Differing | Within 2.5x + 0.2 s |"
    );
    println!("|---|---|---|---|---|---|---|");
    for subject in subjects {
        let name = &subject.program.name;
        let (times, results): (Vec<_>, Vec<_>) = replays(subject, "same").into_iter().unzip();
        let (differing, _): (Vec<_>, Vec<_>) =
            subject.with_fault(|| replays(subject, "differs")).into_iter().unzip();
        if times.is_empty() || differing.is_empty() {
            println!("| {name} | {} passed, and {} differed | | | | | |", times.len(), differing.len());
            continue;
        }
        let millis = |result: &Value, key| Duration::from_millis(result[key].as_u64().unwrap_or(0));
        let working = median(results.iter().map(|result| millis(result, "processor_ms")).collect());
        let (time, differing, recorded) =
            (median(times), median(differing), millis(&results[0], "recorded_ms"));
        let within = |time: Duration, base: Duration, factor, more| {
            if time <= base.mul_f64(factor) + Duration::from_millis(more) { "Yes" } else { "No" }
        };
        let (is_quick, fails_quickly) = (within(time, working, 1.5, 30), within(differing, time, 2.5, 200));
        let [time, working, differing] = [time, working, differing].map(|time| time.as_millis());
        println!(
            "| {name} | {recorded:.1?} | {time} ms | {working} ms | {is_quick} | {differing} ms | {fails_quickly} |"
        );
    }
}

/// Those that have this verdict, each with the time of the whole process.
fn replays(subject: &Subject, verdict: &str) -> Vec<(Duration, Value)> {
    let timed = |_| {
        let (start, result) = (Instant::now(), subject.replay(&["--no-audit"]));
        (start.elapsed(), result)
    };
    (0..RUNS).map(timed).filter(|(_, result)| result["verdict"] == verdict).collect()
}
