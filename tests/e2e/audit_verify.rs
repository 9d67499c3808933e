//! `audit verify` against each kind of damage.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::audit::{BRANCH, add, entries, git, project_with_fixture, verified};
use crate::support::Scratch;

/// The fixture, checked out.
struct Damage {
    project: Scratch,
    entries: Vec<Value>,
}

impl Damage {
    fn new() -> Self {
        let project = project_with_fixture();
        git(&project, &["checkout", "-q", BRANCH]);
        Self { entries: entries(&project, &[]), project }
    }

    fn entry(&self, kind: &str) -> &Value {
        self.entries.iter().find(|entry| entry["kind"] == kind).unwrap()
    }

    fn id(&self, kind: &str) -> &str {
        self.entry(kind)["id"].as_str().unwrap()
    }

    fn file(&self, kind: &str, ending: &str) -> String {
        git(&self.project, &["ls-files", &format!("*{}.{ending}", self.id(kind))])
    }

    fn new_cast(&self) -> String {
        let hash = self.entry("replay")["recordings"][0]["new_cast"]["sha256"].as_str().unwrap();
        format!("audits/casts/{}/{hash}.cast", &hash[..2])
    }

    fn edit(&self, path: &str, from: &str, to: &str) {
        self.project.write(path, self.project.read(path).replace(from, to));
    }

    fn remove(&self, path: &str) {
        fs::remove_file(self.project.path(path)).unwrap();
    }

    fn commit(&self) {
        git(&self.project, &["add", "-A"]);
        git(&self.project, &["commit", "-qm", "damage"]);
    }

    /// Leaves one commit, so that no trailer and no earlier tree can help.
    fn commit_without_history(&self) {
        self.commit();
        let root = git(&self.project, &["commit-tree", "-m", "all", "HEAD^{tree}"]);
        git(&self.project, &["reset", "-q", &root]);
    }

    /// Asserts exactly which entries, by kind, have which problem.
    #[track_caller]
    fn is_found(&self, expected: &[(&str, &str)]) {
        let result = self.project.tuirec(&["audit", "verify", "--json"]).exits(1).json();
        let problems = result["problems"].as_array().unwrap().iter();
        let found: Vec<_> =
            problems.map(|one| (one["entry"].as_str().unwrap(), one["kind"].as_str().unwrap())).collect();
        let mut expected: Vec<_> = expected.iter().map(|(kind, problem)| (self.id(kind), *problem)).collect();
        expected.sort_unstable();
        assert_eq!(found, expected, "{result:#}");
        self.project.tuirec(&["audit", "verify"]).exits(1).prints(expected[0].0).prints("FAILED");
    }
}

#[test]
fn an_edited_entry_is_named_even_if_it_is_the_newest() {
    for kind in ["replay", "note"] {
        let damage = Damage::new();
        damage.edit(&damage.file(kind, "json"), "v2.1", "v2.2");
        damage.is_found(&[(kind, "edited")]);
        damage.commit_without_history();
        damage.is_found(&[(kind, "edited")]);
        damage.project.tuirec(&["audit", "show", damage.id(kind)]).exits(2).says("not as it was written");
        assert_eq!(
            damage.project.tuirec(&["audit", "log", "--json"]).says("left out 1").json_lines().len(),
            5
        );
    }
}

#[test]
fn an_edited_file_names_each_entry_that_has_it() {
    let damage = Damage::new();
    damage.edit(&damage.file("replay", "diff"), "Hello", "Welcome");
    damage.commit_without_history();
    damage.is_found(&[("replay", "edited")]);

    let damage = Damage::new();
    damage.edit(&damage.file("replay", "jsonl"), "status", "log");
    damage.commit_without_history();
    damage.is_found(&[("replay", "edited")]);

    let damage = Damage::new();
    damage.edit(&damage.new_cast(), "Hello", "Welcome");
    damage.edit(&git(&damage.project, &["ls-files", "audits/attachments"]), "changed", "stayed");
    damage.commit_without_history();
    damage.is_found(&[("replay", "edited"), ("review", "edited"), ("note", "edited")]);

    let damage = Damage::new();
    damage.project.write(&damage.file("record", "json").replace(".json", ".diff"), "planted");
    damage.commit_without_history();
    damage.is_found(&[("record", "edited")]);
}

#[test]
fn a_removed_entry_is_named_by_its_child() {
    let damage = Damage::new();
    damage.remove(&damage.file("review", "json"));
    damage.is_found(&[("review", "removed")]);
    damage.commit_without_history();
    damage.is_found(&[("review", "removed")]);
}

#[test]
fn the_removed_newest_entry_is_named_by_the_history() {
    for squashed in [false, true] {
        let damage = Damage::new();
        if squashed {
            damage.project.write("README", "");
            damage.commit_without_history();
        }
        damage.remove(&damage.file("note", "json"));
        damage.commit();
        add(&damage.project, "life goes on", &[]);
        damage.is_found(&[("note", "removed")]);
    }
}

#[test]
fn a_broken_entry_is_named_and_can_be_restored() {
    let damage = Damage::new();
    damage.project.write(&damage.file("note", "json"), b"{\"version\": \xff");
    damage.remove(&damage.file("replay", "diff"));
    damage.commit();
    let damaging = git(&damage.project, &["rev-parse", "HEAD"]);
    add(&damage.project, "appends still work", &[]);
    damage.is_found(&[("note", "broken"), ("replay", "broken")]);

    git(&damage.project, &["revert", "--no-edit", &damaging]);
    add(&damage.project, "whole again", &[]);
    assert_eq!(verified(&damage.project, &[]), (8, 1));
}

/// Long enough for git to read it in batches, and to compare its history in several processes.
#[test]
fn damage_is_found_in_a_long_log_without_trailers() {
    let project = Scratch::new();
    let header = format!("commit refs/heads/{BRANCH}\ncommitter T <t@example.invalid> 0 +0000\ndata 0\n");
    let (mut stream, mut paths) = (String::new(), Vec::new());
    for number in 0..1200 {
        // With no parents, only the history knows of an entry that is gone.
        let entry = json!({
            "version": 1, "time": "2026-01-01T00:00:00Z", "kind": "note", "who": { "name": "T", "email": "" },
            "labels": [], "verdict": null, "message": number.to_string(), "tuirec": "0.1.0", "parents": [],
        })
        .to_string();
        let hash = hex::encode(Sha256::digest(&entry));
        let path = format!("audits/2026-01/{}/{}.json", &hash[..2], &hash[..16]);
        stream += &format!("{header}M 644 inline {path}\ndata {}\n{entry}\n", entry.len());
        paths.push((hash[..16].to_owned(), path));
        match number {
            20 => stream += &format!("{header}D {}\n", paths[10].1),
            900 => {
                stream += &format!("{header}D {}\nM 644 inline {}\ndata 2\n{{}}\n", paths[11].1, paths[12].1)
            }
            _ => {}
        }
    }
    project.write(".git/stream", stream);
    project.sh("git fast-import --quiet < .git/stream").succeeds();
    let result = project.tuirec(&["audit", "verify", "--json"]).exits(1).json();
    let problems = result["problems"].as_array().unwrap().iter();
    let found: Vec<_> =
        problems.map(|one| (one["entry"].as_str().unwrap(), one["kind"].as_str().unwrap())).collect();
    let mut expected = [(&*paths[10].0, "removed"), (&paths[11].0, "removed"), (&paths[12].0, "edited")];
    expected.sort_unstable();
    assert_eq!((found, &result["entries"]), (expected.to_vec(), &json!(1198)));
}

#[test]
fn a_purged_cast_is_absent() {
    let damage = Damage::new();
    damage.remove(&damage.new_cast());
    damage.commit();
    damage.project.tuirec(&["audit", "verify"]).succeeds().prints(&format!("absent: {}", damage.new_cast()));
}

#[test]
fn only_an_anchor_shows_a_dropped_tail() {
    let damage = Damage::new();
    let anchor = |kind| ["--anchor", damage.entry(kind)["sha256"].as_str().unwrap()];
    git(&damage.project, &["reset", "-q", "--hard", "HEAD~2"]);
    assert_eq!(verified(&damage.project, &anchor("replay")), (4, 1));
    let verify = [&["audit", "verify"][..], &anchor("note")].concat();
    damage.project.tuirec(&verify).exits(1).prints(damage.id("note")).prints("anchor");
    Scratch::new().tuirec(&verify).exits(1).prints("anchor");
}

#[test]
fn no_log_is_not_a_verified_log() {
    for project in [Scratch::new(), Scratch::without_git()] {
        for flags in [&[][..], &["--json"], &["--audit-branch", "HEAD"]] {
            let ran = project.tuirec(&[&["audit", "verify"], flags].concat()).exits(2).says("no audit log");
            assert_eq!(ran.stdout, "");
        }
    }
}

#[test]
fn later_releases_may_add_keys_and_kinds_and_say_so_of_a_new_version() {
    for version in [1, 2] {
        let damage = Damage::new();
        let mut entry: Value =
            serde_json::from_str(&damage.project.read(&damage.file("note", "json"))).unwrap();
        entry["version"] = json!(version);
        entry["kind"] = json!("deploy");
        entry["region"] = json!("north");
        entry["parents"] = json!([damage.entry("note")["sha256"]]);
        let hash = hex::encode(Sha256::digest(entry.to_string()));
        let month = &entry["time"].as_str().unwrap()[..7];
        damage
            .project
            .write(&format!("audits/{month}/{}/{}.json", &hash[..2], &hash[..16]), entry.to_string());
        damage.commit();

        let next = add(&damage.project, "next", &[]);
        assert_eq!(
            damage.project.tuirec(&["audit", "show", &next, "--json"]).json()["parents"],
            json!([hash])
        );
        if version == 1 {
            assert_eq!(verified(&damage.project, &[]), (8, 1));
            assert_eq!(damage.project.tuirec(&["audit", "show", &hash, "--json"]).json()["region"], "north");
        } else {
            damage.project.tuirec(&["audit", "verify"]).exits(2).says("upgrade tuirec");
        }
    }
}
