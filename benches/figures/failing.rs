//! How long a replay takes to fail, and whether it sees what comes late.

use std::time::{Duration, Instant};

use crate::contenders::{self, Contender};
use crate::measure::median;
use crate::samples::{BUILDER, JOBS, NOTES, Sample};
use crate::trial::Trial;

const RUNS: usize = 5;
/// No further run of a case starts after this.
const ENOUGH: Duration = Duration::from_secs(10);

const LATE_STEPS: &str = "wait-for milk\nkey Ctrl+s\nwait 2s\nexpect saved\nkey Ctrl+q";

/// The heading, the sample, how many recordings, and the fault.
const TIMED: [(&str, &Sample, usize, Option<&str>); 6] = [
    ("At rest, passing", &JOBS, 1, None),
    ("At rest, differing", &JOBS, 1, Some("wrong-owner")),
    ("At rest, 16 passing", &JOBS, 16, None),
    ("At rest, 16 differing", &JOBS, 16, Some("wrong-owner")),
    ("Never at rest, differing", &BUILDER, 1, Some("wrong-count")),
    ("Never at rest, 16 differing", &BUILDER, 16, Some("wrong-count")),
];

pub fn run() {
    let contenders = contenders::both();
    println!("| Replay | {} | {} |\n|---|---|---|", contenders[0].name, contenders[1].name);
    let times = TIMED.map(|(heading, sample, count, fault)| {
        let [ours, released] = contenders.each_ref().map(|contender| time(contender, sample, count, fault));
        println!("| {heading} | {ours:.2?} | {released:.2?} |");
        ours
    });
    for (heading, fault) in
        [("An error 100 ms after a key", "late-error"), ("A crash 100 ms after a key", "late-crash")]
    {
        let [ours, released] = contenders.each_ref().map(|contender| late_verdict(contender, fault));
        println!("| {heading} | {ours} | {released} |");
    }
    let [passing, differing, _, _, one, sixteen] = times;
    let limit = 3 * passing + Duration::from_secs(1);
    println!(
        "\nAt rest, differing takes {differing:.2?}. The target, 3 times passing plus 1 s, is {limit:.2?}."
    );
    println!(
        "Never at rest, 16 take {:.2} times as long as one. The target is 2.",
        sixteen.div_duration_f64(one)
    );
}

fn time(contender: &Contender, sample: &Sample, count: usize, fault: Option<&str>) -> Duration {
    let trial = Trial::new(contender, sample);
    trial.record(sample.masks, sample.steps);
    for number in 1..count {
        // A comment makes each a file of its own in the audit log.
        trial.add_recording(
            &number.to_string(),
            &[trial.recording(), format!("# {number}\n").into()].concat(),
        );
    }
    trial.install(fault.as_slice());
    let mut times = Vec::new();
    while times.len() < RUNS && times.iter().sum::<Duration>() < ENOUGH {
        let start = Instant::now();
        let results = trial.replay(&[]);
        times.push(start.elapsed());
        assert_eq!(results.len(), count);
        for result in results {
            assert_eq!(result["verdict"], if fault.is_some() { "differs" } else { "same" }, "{result:#}");
        }
    }
    median(times)
}

fn late_verdict(contender: &Contender, fault: &str) -> &'static str {
    let trial = Trial::new(contender, &NOTES);
    trial.record(NOTES.masks, LATE_STEPS);
    assert_eq!(trial.replay(&[])[0]["verdict"], "same");
    trial.install(&[fault]);
    if trial.replay(&[])[0]["verdict"] == "differs" { "Caught" } else { "Missed" }
}
