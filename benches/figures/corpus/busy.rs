//! A passing replay's time, over the time that the program itself needs.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde_json::Value;

use super::subject::Subject;
use crate::measure::median;

const RUNS: usize = 5;
/// Output that follows so much silence is no longer part of an answer.
const SILENCE: f64 = 0.05;
/// The unit of times in /proc.
const TICK: Duration = Duration::from_millis(10);

pub fn run(subjects: &[Subject]) {
    println!(
        "| Program | Replay | On the processor | Answering | Replay over the larger |\n|---|---|---|---|---|"
    );
    for subject in subjects {
        let name = &subject.program.name;
        let (times, working): (Vec<_>, Vec<_>) = (0..RUNS).filter_map(|_| passing_replay(subject)).unzip();
        if times.is_empty() {
            println!("| {name} | None passed | | | |");
            continue;
        }
        let (time, working, answering) = (median(times), median(working), answering_time(subject));
        let ratio = time.div_duration_f64(working.max(answering));
        let [time, working, answering] = [time, working, answering].map(|time| time.as_millis());
        println!("| {name} | {time} ms | {working} ms | {answering} ms | {ratio:.2}x |");
    }
}

/// Its time, and the processor time of tuirec's children. With no audit entry, git is not among them.
fn passing_replay(subject: &Subject) -> Option<(Duration, Duration)> {
    let mut tuirec = subject.tuirec(&["replay", "old", "--no-audit"]);
    let start = Instant::now();
    let mut child = tuirec.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // Until it is reaped, /proc has its children's times apart from its own.
    waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
    let time = start.elapsed();
    let stat = fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    let ticks: u32 = fields.skip(13).take(2).map(|field| field.parse::<u32>().unwrap()).sum();
    child.wait().unwrap().success().then_some((time, ticks * TICK))
}

/// In the recording, from the start and from each key to the end of the output that follows, or to the exit.
fn answering_time(subject: &Subject) -> Duration {
    let (mut total, mut waited, mut silence_allowed) = (0.0, 0.0, f64::INFINITY);
    for line in fs::read_to_string(subject.cast()).unwrap().lines().skip(1) {
        let (gap, code, _): (f64, char, Value) = serde_json::from_str(line).unwrap();
        waited += gap;
        match code {
            'i' => (waited, silence_allowed) = (0.0, f64::INFINITY),
            'o' | 'x' if waited <= silence_allowed || code == 'x' => {
                total += waited;
                (waited, silence_allowed) = (0.0, SILENCE);
            }
            _ => {}
        }
    }
    Duration::from_secs_f64(total)
}
