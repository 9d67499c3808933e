//! What `tuirec audit add` and `verify` cost, as a whole process, on a short and on a long log.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::measure::{TUIREC, command, median, timed};

const LENGTHS: [usize; 2] = [100, 100_000];
const RUNS: usize = 51;

pub fn run() {
    let logs = LENGTHS.map(log_of);
    // The imported commits have no trailers, so this append reads the whole log, and `verify`
    // compares each commit's tree: the worst case of both.
    let first = logs.each_ref().map(|log| append(log.path()));
    let mut times = LENGTHS.map(|_| Vec::new());
    for _ in 0..RUNS {
        for (log, times) in logs.iter().zip(&mut times) {
            times.push(append(log.path()));
        }
    }
    let medians = times.map(median);

    println!(
        "| Entries | Append, median of {RUNS} | Against the first row | Append, no trailers | Verify, no trailers |"
    );
    println!("|---|---|---|---|---|");
    for (row, length) in LENGTHS.into_iter().enumerate() {
        let (verify, output) = timed(command(TUIREC, logs[row].path()).args(["audit", "verify", "--json"]));
        assert_eq!(serde_json::from_slice::<Value>(&output).unwrap()["entries"], length + 1 + RUNS);
        let ratio = medians[row].div_duration_f64(medians[0]);
        println!("| {length} | {:.1?} | {ratio:.2}x | {:.1?} | {verify:.1?} |", medians[row], first[row]);
    }
}

/// A repository with one commit for each entry. All are of this month, which makes the largest trees.
fn log_of(length: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    timed(command("git", folder.path()).args(["init", "--quiet"]));
    let mut git =
        command("git", folder.path()).args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = BufWriter::new(git.stdin.take().unwrap());
    let time = chrono::Utc::now();
    let mut parents = Vec::new();
    for number in 0..length {
        let entry = json!({
            "version": 1, "time": time, "kind": "note", "who": { "name": "tuirec", "email": "tuirec@invalid" },
            "labels": [], "verdict": null, "message": number.to_string(), "tuirec": "0.1.0", "parents": parents,
        })
        .to_string();
        let hash = hex::encode(Sha256::digest(&entry));
        let path = format!("audits/{}/{}/{}.json", time.format("%Y-%m"), &hash[..2], &hash[..16]);
        let header = format!(
            "commit refs/heads/tuirec/audit\ncommitter tuirec <tuirec@invalid> {} +0000",
            time.timestamp()
        );
        writeln!(stream, "{header}\ndata 4\nnote\nM 644 inline {path}\ndata {}\n{entry}", entry.len())
            .unwrap();
        parents = vec![hash];
    }
    drop(stream.into_inner().unwrap());
    assert!(git.wait().unwrap().success());
    folder
}

fn append(folder: &Path) -> Duration {
    timed(command(TUIREC, folder).args(["audit", "add", "-m", "benchmark"])).0
}
