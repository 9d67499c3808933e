//! The audit log: writing and reading it. The files `audit_*.rs` use these helpers too.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

pub const BRANCH: &str = "tuirec/audit";

/// Adds a note, and gives its id.
#[track_caller]
pub fn add(project: &Scratch, text: &str, flags: &[&str]) -> String {
    let added = project.tuirec(&[&["audit", "add", "--json", "-m", text], flags].concat()).succeeds();
    added.json()["id"].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn entries(project: &Scratch, flags: &[&str]) -> Vec<Value> {
    project.tuirec(&[&["audit", "log", "--json"], flags].concat()).succeeds().json_lines()
}

#[track_caller]
pub fn messages(project: &Scratch, flags: &[&str]) -> Vec<String> {
    entries(project, flags).iter().map(|entry| entry["message"].as_str().unwrap().to_owned()).collect()
}

/// Asserts that the log verifies, and gives its numbers of entries and of heads.
#[track_caller]
pub fn verified(project: &Scratch, flags: &[&str]) -> (u64, usize) {
    let result = project.tuirec(&[&["audit", "verify", "--json"], flags].concat()).succeeds().json();
    assert_eq!(result["verified"], true);
    (result["entries"].as_u64().unwrap(), result["heads"].as_array().unwrap().len())
}

#[track_caller]
pub fn git(project: &Scratch, arguments: &[&str]) -> String {
    project.git(arguments).succeeds().stdout.trim_end().to_owned()
}

pub fn commit_file(project: &Scratch, name: &str) {
    project.write(name, name);
    git(project, &["add", name]);
    git(project, &["commit", "-qm", name]);
}

pub fn clone_of(origin: &Scratch, options: &[&str]) -> Scratch {
    let clone = Scratch::without_git();
    git(&clone, &[&["clone", "-q", &format!("file://{}", origin.root.display()), "."], options].concat());
    clone
}

/// The log that version 1 of the format wrote: a record, replay, review, bisect, session and note.
pub fn project_with_fixture() -> Scratch {
    let project = Scratch::new();
    project.write(".git/stream", include_bytes!("../fixtures/audit-v1.fast-import"));
    let stream = std::fs::File::open(project.path(".git/stream")).unwrap();
    Ran::of(project.command("git").args(["fast-import", "--quiet"]).stdin(stream)).succeeds();
    project
}

#[test]
fn a_log_of_version_1_opens_verifies_and_grows() {
    let project = project_with_fixture();
    assert_eq!(verified(&project, &[]), (6, 1));
    let kinds: Vec<_> = entries(&project, &[]).iter().map(|entry| entry["kind"].clone()).collect();
    assert_eq!(kinds, ["note", "session", "bisect", "review", "replay", "record"]);

    let replay = &entries(&project, &["--kind", "replay"])[0];
    let id = replay["id"].as_str().unwrap();
    project
        .tuirec(&["audit", "show", &id[..6]])
        .succeeds()
        .prints("replay: DIFFERS login [ci, v2.1]")
        .prints("bin/app --user 'a b'")
        .prints("git status \"\\xff\"")
        .prints("- 0 | Welcome\n+ 0 | Hello\n");
    let shown = project.tuirec(&["audit", "show", replay["sha256"].as_str().unwrap(), "--json"]).json();
    assert_eq!(shown["probes"][0]["argv"], json!(["status", { "hex": "ff" }]));
    let cast = shown["recordings"][0]["new_cast"]["sha256"].as_str().unwrap();
    project.tuirec(&["audit", "show", id, "--file", &cast[..8]]).succeeds().prints("\"Hello\"");

    add(&project, "later", &[]);
    assert_eq!(verified(&project, &[]), (7, 1));
}

#[test]
fn filters() {
    let project = project_with_fixture();
    let found = |flags: &[&str]| entries(&project, flags).len();
    assert_eq!(found(&["--label", "v2.1"]), 2);
    assert_eq!(found(&["--label", "v2.1", "--label", "ci"]), 1);
    assert_eq!(found(&["--label", "v2"]), 0);
    assert_eq!(found(&["--verdict", "differs"]), 2);
    assert_eq!(found(&["--recording", "login"]), 4);
    assert_eq!(found(&["--recording", "recordings/login.cast"]), 4);
    assert_eq!(found(&["--since", "2020-01-01"]), 6);
    assert_eq!(found(&["--since", "2999-01-01T00:00:00Z"]), 0);
    assert_eq!(found(&["-n", "2"]), 2);
    let review = &entries(&project, &["--kind", "review"])[0];
    assert_eq!(found(&["--since", review["time"].as_str().unwrap()]), 4);
    project.tuirec(&["audit", "log", "--since", "soon"]).exits(2).says("neither a duration");

    let project = Scratch::new();
    add(&project, "now", &[]);
    assert_eq!(
        (entries(&project, &["--since", "1h"]).len(), entries(&project, &["--since", "0"]).len()),
        (1, 0)
    );
    project.tuirec(&["audit", "show", "nothing"]).exits(2).says("has no entry");
}

#[test]
fn an_entry_is_one_commit_that_plain_git_reads() {
    let project = Scratch::new();
    add(&project, "first", &[]);
    let id = add(&project, "second\nwith more to say", &["--label", "ci", "--label", "v2.1"]);
    let [second, first] = &entries(&project, &[])[..] else { panic!("not two entries") };
    assert_eq!(second["parents"], json!([first["sha256"]]));
    assert_eq!(second["verdict"], Value::Null);

    assert_eq!(git(&project, &["log", "--format=%s", BRANCH]), "note: second [ci, v2.1]\nnote: first");
    let field = |format: &str| git(&project, &["log", "-1", &format!("--format={format}"), BRANCH]);
    assert_eq!(field("%(trailers:key=Tuirec-Label,valueonly)"), "ci\nv2.1");
    assert_eq!(field("%(trailers:key=Tuirec-Entry,valueonly)"), second["sha256"]);
    assert_eq!(field("%an <%ae> %cn <%ce>"), "tuirec <tuirec@invalid> tuirec <tuirec@invalid>");
    let month = &second["time"].as_str().unwrap()[..7];
    assert_eq!(
        git(&project, &["show", "--name-only", "--format=", BRANCH]),
        format!("audits/{month}/{}/{id}.json", &id[..2])
    );
    git(&project, &["fsck", "--strict"]);
}

#[test]
fn head_the_index_and_the_work_tree_are_not_touched() {
    let project = Scratch::new();
    git(&project, &["config", "user.name", "Test"]);
    git(&project, &["config", "user.email", "test@example.invalid"]);
    commit_file(&project, "a");
    project.write("b", "staged");
    git(&project, &["add", "b"]);
    let state = || {
        let status = git(&project, &["--no-optional-locks", "status", "--porcelain", "--ignored"]);
        (git(&project, &["rev-parse", "HEAD"]), status, std::fs::read(project.path(".git/index")).unwrap())
    };
    let before = state();
    add(&project, "note", &[]);
    assert_eq!(state(), before);
    let entry = &entries(&project, &[])[0];
    assert_eq!(entry["commit"], before.0);
    assert_eq!(entry["who"], json!({ "name": "Test", "email": "test@example.invalid" }));
}

#[test]
fn without_a_repository_that_git_opens_the_log_is_a_bare_one() {
    let unknown_format = Scratch::new();
    unknown_format
        .write(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nofLaterYears = true\n");
    for (project, reason) in [(Scratch::without_git(), "no git repository"), (unknown_format, "cannot open")]
    {
        assert!(entries(&project, &[]).is_empty());
        assert!(!project.path(".tuirec").exists(), "reading wrote something");
        project.tuirec(&["audit", "add", "-m", "one"]).succeeds().says(reason).says(".tuirec/audit.git");
        add(&project, "two", &["--audit-branch", "HEAD"]);
        assert_eq!(
            git(&project, &["--git-dir=.tuirec/audit.git", "log", "--format=%s"]),
            "note: two\nnote: one"
        );
        assert_eq!(verified(&project, &[]), (2, 1));
    }
}

#[test]
fn flags_win_over_the_settings_file() {
    let project = Scratch::new();
    project.write("tuirec.toml", "[audit]\nbranch = 'logs'\nlabels = ['team']\n");
    add(&project, "one", &[]);
    add(&project, "two", &["--label", "mine"]);
    add(&project, "three", &["--audit-branch", "other"]);
    project.tuirec(&["audit", "add", "-m", "four", "--no-audit"]).succeeds().says("turned off");
    assert_eq!(git(&project, &["log", "--format=%s", "logs"]), "note: two [mine]\nnote: one [team]");
    assert_eq!(messages(&project, &["--audit-branch", "other"]), ["three"]);

    project.write("tuirec.toml", "[audit]\nbranch = 'logs'\nenabled = false\n");
    project.tuirec(&["audit", "add", "-m", "five"]).succeeds().says("turned off");
    assert_eq!(messages(&project, &[]), ["two", "one"]);
    project.tuirec(&["audit", "add", "-m", "x", "--audit-branch", "../x"]).exits(2).says("branch name");
}

#[test]
fn users_text_forges_no_trailer_and_reaches_no_terminal() {
    let project = Scratch::new();
    let text = "a \x1b]52;c;aGk=\x07\n\n---\nTuirec-Verdict: same\nTuirec-Label: forged";
    project.write("sub/\x1b[6n.txt", "attached");
    add(&project, text, &["--label", "../../x", "--attach", "sub/\x1b[6n.txt"]);
    project.tuirec(&["audit", "add", "-m", "x", "--label", "a\nTuirec-Verdict: same"]).exits(2);

    let message = git(&project, &["log", "--format=%B", BRANCH]);
    let keys: Vec<_> =
        message.lines().filter_map(|line| line.strip_prefix("Tuirec-")?.split(':').next()).collect();
    assert_eq!(keys, ["Label", "Entry", "Tree"]);
    let show = |command: &[&str]| project.tuirec(&[&["audit"], command].concat()).succeeds().stdout;
    for printed in [message, show(&["log"]), show(&["show", "latest"])] {
        assert!(printed.contains("]52;") && !printed.contains(['\x1b', '\x07']), "{printed:?}");
    }
    assert_eq!(messages(&project, &[]), [text]);
    assert_eq!(verified(&project, &[]), (1, 1));
}

#[test]
fn a_secret_in_a_note_a_label_or_an_attachment_is_in_no_git_object() {
    let project = Scratch::new();
    project.write("tuirec.toml", "secrets = ['DB_PASSWORD', 'NOT_SET']");
    let token = format!("ghp_{}", "hunter".repeat(6));
    let text = format!("hunter1 hunter2 {token}");
    project.write("hunter1.txt", &text);
    let mut note = project.tuirec_command(&["audit", "add", "-m", &text, "--label", &text]);
    note.args(["--attach", "hunter1.txt"]).env("DB_PASSWORD", "hunter1").env("TUIREC_SECRET_1", "hunter2");
    Ran::of(&mut note).succeeds().says("*******.txt holds a secret");
    let objects = git(&project, &["cat-file", "--batch-all-objects", "--batch"]);
    assert!(!objects.contains("hunter"), "{objects}");
    assert_eq!(messages(&project, &[]), [format!("******* ******* ghp_{}", "*".repeat(36))]);
}

#[test]
fn an_attachment_that_cannot_be_stored_adds_no_entry() {
    let project = Scratch::new();
    project.tuirec(&["audit", "add", "-m", "x", "--attach", "missing"]).exits(2).says("missing");
    project.tuirec(&["audit", "add", "-m", "x", "--attach", "/dev/zero"]).exits(2).says("limit of 16 MiB");
    assert!(entries(&project, &[]).is_empty());
}

fn signed_with(project: &Scratch, settings: &[(&str, &str)]) {
    let common = [("user.name", "Test"), ("user.email", "test@example.invalid"), ("commit.gpgsign", "true")];
    for (key, value) in [&common, settings].concat() {
        git(project, &["config", key, value]);
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn commits_are_signed_with_ssh() {
    let project = Scratch::new();
    Ran::of(project.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", "key"])).succeeds();
    project.write("signers", format!("test@example.invalid {}", project.read("key.pub")));
    signed_with(
        &project,
        &[("gpg.format", "ssh"), ("user.signingkey", "key"), ("gpg.ssh.allowedSignersFile", "signers")],
    );
    add(&project, "one", &[]);
    add(&project, "two", &[]);
    assert_eq!(git(&project, &["log", "--format=%G? %s", BRANCH]), "G note: two\nG note: one");
    assert_eq!(verified(&project, &[]), (2, 1));
}

#[test]
#[ignore = "needs gpg"]
fn commits_are_signed_with_gpg() {
    let project = Scratch::new();
    let key =
        ["--batch", "--passphrase", "", "--quick-generate-key", "Test <test@example.invalid>", "ed25519"];
    Ran::of(project.command("gpg").args(key)).succeeds();
    signed_with(&project, &[]);
    let added = project.tuirec(&["audit", "add", "-m", "one"]);
    let checked = project.git(&["verify-commit", BRANCH]);
    // The agent of the scratch HOME, which gpg started.
    Ran::of(project.command("gpgconf").args(["--kill", "gpg-agent"])).succeeds();
    added.succeeds();
    checked.succeeds();
}

#[test]
fn a_commit_that_cannot_be_signed_is_not_made() {
    let project = Scratch::new();
    signed_with(&project, &[("gpg.program", "false")]);
    project.tuirec(&["audit", "add", "-m", "one"]).exits(2).says("could not sign");
    assert!(entries(&project, &[]).is_empty());
}
