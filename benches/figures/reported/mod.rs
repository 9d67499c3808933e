//! Regressions that people reported in real programs: whether a replay catches each, and whether `explore` finds it.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use crate::corpus::{self, Release};
use crate::measure::{TUIREC, command, setting, timed};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/figures/reported");

#[derive(Deserialize)]
struct Cases {
    case: Vec<Case>,
}

/// cases.toml explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    report: String,
    breaks: String,
    old: Release,
    new: Release,
    command: String,
    #[serde(default)]
    touching_env: Vec<String>,
    touching: String,
    other: String,
}

pub fn run() {
    let Cases { case: cases } = toml::from_str(include_str!("cases.toml")).unwrap();
    let (only, time) = (setting("ONLY", Regex::new("").unwrap()), setting("TIME", "45s".to_owned()));
    println!(
        "| Report | What breaks | Changes | The first two | What `explore` finds in {time} |\n|---|---|---|---|---|"
    );
    for case in cases.iter().filter(|case| only.is_match(&case.report)) {
        let [old, new] =
            [&case.old, &case.new].map(|release| format!("--env=RELEASE={}", installed(release).display()));
        let touching = case.record(&old, &case.touching_env, &case.touching);
        let changes = summaries(&result(&touching, &["replay", &new])["changes"]);
        let other = case.record(&old, &[], &case.other);
        let found = summaries(&result(&other, &["explore", "--seed=1", "--time", &time, &new])["findings"]);
        let first = changes[..changes.len().min(2)].join("; ");
        println!(
            "| {} | {} | {} | {first} | {} |",
            case.report,
            case.breaks,
            changes.len(),
            found.join("; ")
        );
    }
}

fn installed(release: &Release) -> PathBuf {
    let package = release.package.as_deref().unwrap();
    let folder = corpus::cache().join(format!("{package}-{}", release.version));
    corpus::install_once(package, release, &folder).unwrap();
    folder
}

impl Case {
    fn record(&self, release: &str, variables: &[String], steps: &str) -> TempDir {
        let project = tempfile::tempdir().unwrap();
        timed(command("git", project.path()).args(["init", "--quiet", "--template="]));
        fs::create_dir(project.path().join("fixture")).unwrap();
        for file in fs::read_dir(Path::new(FOLDER).join("fixture")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), project.path().join("fixture").join(file.file_name())).unwrap();
        }
        let mut record = command(TUIREC, project.path());
        record.env_remove("TUIREC_NO_CHECK");
        record.args(["record", "r", "--fixture=fixture", release, "--exec", steps]);
        record.args(variables.iter().map(|variable| format!("--env={variable}")));
        timed(record.args(["--", "sh", "-c", &self.command]));
        project
    }
}

fn result(project: &TempDir, arguments: &[&str]) -> Value {
    let output = command(TUIREC, project.path()).args(arguments).arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// As text for a table's cell. That of a finding has its steps.
fn summaries(changes: &Value) -> Vec<String> {
    let summary = |change: &Value| {
        let lines = change["script"].as_str().unwrap_or_default().lines();
        let steps = lines.filter_map(|line| line.rsplit_once(" # step")).map(|(step, _)| step.trim());
        let steps: String = steps.map(|step| format!(" [{step}]")).collect();
        format!("{}{steps}", change["summary"].as_str().unwrap()).replace('|', "\\|")
    };
    changes.as_array().unwrap().iter().map(summary).collect()
}
