//! `audit check`, and what entries hold for it.

use insta::assert_snapshot;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::audit::{BRANCH, clone_of, entries, git};
use crate::audit_head::HEAD;
use crate::support::{Ran, Scratch};

const STEPS: &str = "wait-for ready; key Enter; wait-exit 0";

pub fn write_app(project: &Scratch, version: &str) {
    project.write("app.sh", format!("echo \"app {version}$SUFFIX\"; echo ready; read -r line\n"));
}

pub fn record(project: &Scratch, name: &str, flags: &[&str]) {
    project
        .tuirec(&[&["record", name, "--exec", STEPS], flags, &["--", "sh", "app.sh", name]].concat())
        .succeeds();
}

pub fn commit(project: &Scratch) {
    git(project, &["add", "-A"]);
    git(project, &["commit", "-qm", "work"]);
}

/// A commit with a script and its recordings, which nobody has replayed yet.
pub fn project_with(recordings: &[&str]) -> Scratch {
    let project = Scratch::new();
    write_app(&project, "v1");
    recordings.iter().for_each(|name| record(&project, name, &[]));
    commit(&project);
    project
}

fn replay(project: &Scratch, flags: &[&str]) -> Ran {
    project.tuirec(&[&["replay"], flags].concat())
}

/// Each failure as `NAME KIND`.
#[track_caller]
fn failures(project: &Scratch, flags: &[&str]) -> Vec<String> {
    let ran = project.tuirec(&[&["audit", "check", "--json"], flags].concat());
    let mut found = Vec::new();
    for recording in ran.json()["recordings"].as_array().unwrap() {
        for failure in recording["failures"].as_array().unwrap() {
            found.push(format!(
                "{} {}",
                recording["name"].as_str().unwrap(),
                failure["kind"].as_str().unwrap()
            ));
        }
    }
    ran.exits(i32::from(!found.is_empty()));
    found
}

#[track_caller]
fn passes(project: &Scratch, flags: &[&str]) {
    assert_eq!(failures(project, flags), [""; 0]);
}

/// What a command printed, without the hashes and times that vary.
pub fn shown(ran: &Ran) -> String {
    let varying = regex::Regex::new(r"\b[0-9a-f]{10,}\b|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d").unwrap();
    varying.replace_all(&(ran.stdout.clone() + &ran.stderr), "#").into_owned()
}

fn sha256(project: &Scratch, path: &str) -> String {
    hex::encode(Sha256::digest(std::fs::read(project.path(path)).unwrap()))
}

fn latest(project: &Scratch) -> Value {
    entries(project, &["-n", "1"]).remove(0)
}

#[test]
fn a_good_commit_passes_in_a_fresh_clone_and_two_broken_ones_do_not() {
    let project = project_with(&["a"]);
    assert_eq!(failures(&project, &[]), ["a untested"]);
    replay(&project, &[]).succeeds();

    write_app(&project, "v2");
    commit(&project);
    write_app(&project, "v1");
    replay(&project, &[]).succeeds();

    write_app(&project, "v3");
    commit(&project);
    replay(&project, &["--mask", r"v\d"]).succeeds();

    for options in [&[][..], &["--filter=tree:0"]] {
        git(&project, &["config", "uploadpack.allowFilter", "true"]);
        let clone = clone_of(&project, options);
        let check =
            |revision, code| shown(&clone.tuirec(&["audit", "check", "--commit", revision]).exits(code));
        insta::allow_duplicates! {
            assert_snapshot!(check("HEAD~2", 0) + &check("HEAD~", 1) + &check("HEAD", 1), @r"
            Passed: 1 recording of commit #.
            a: entry # ran with uncommitted changes: app.sh
            FAILED: 1 of 1 recording of commit #.
            Hint: commit those files or have git ignore them, and replay again
            a: entry # ran with options that can hide a fault: mask
            FAILED: 1 of 1 recording of commit #.
            Hint: commit what the replay needs, in tuirec.toml or the recording, and replay without options
            ");
        }
    }
}

#[test]
fn each_option_that_can_hide_a_fault_is_logged_and_refused() {
    let project = project_with(&["a"]);
    let cases: [(&[&str], &str, Value); 6] = [
        (&["--mask", "v1"], "mask", json!(["v1"])),
        (&["--mask-rect", "0,4,2x1"], "mask", json!([{ "row": 0, "col": 4, "width": 2, "height": 1 }])),
        (&["--preset", "time"], "preset", json!(["time"])),
        (&["--env", "FIX=1"], "env", json!(["FIX=1"])),
        (&["--bin", "/bin/sh"], "bin", json!("/bin/sh")),
        (&["--", "sh", "app.sh"], "command", json!(["sh", "app.sh"])),
    ];
    for (flags, name, value) in cases {
        replay(&project, flags).succeeds();
        let entry = latest(&project);
        assert_eq!((&entry["options"], &entry["loosened_by"]), (&json!({ name: value }), &json!([name])));
        assert_eq!(failures(&project, &[]), ["a loosened"]);
    }
    replay(&project, &["--timeout", "30s", "--no-retry"]).succeeds();
    assert_eq!(latest(&project)["options"], json!({ "timeout": "30s", "no-retry": true }));
    passes(&project, &[]);
}

#[test]
fn a_fix_outside_the_commit_is_seen_however_it_is_hidden() {
    let mask = r#"printf "masks = ['v[0-9]']" > tuirec.toml"#;
    let old_app = "git show HEAD~:app.sh > app.sh";
    for hiding in [
        mask.to_owned(),
        format!("{mask}; echo tuirec.toml >> .git/info/exclude"),
        format!("{old_app}; git add app.sh"),
        format!("{old_app}; git update-index --assume-unchanged app.sh"),
        // The run itself undoes it.
        format!("{old_app}; echo 'git checkout -q app.sh; exit' >> app.sh"),
        "tuirec replay --update --no-audit --timeout 1s; git update-index --skip-worktree recordings/a.cast"
            .to_owned(),
        "touch forgotten; git config status.showUntrackedFiles no".to_owned(),
    ] {
        let project = project_with(&["a"]);
        write_app(
            &project,
            if hiding.contains("forgotten") { "v1$(test -e forgotten || echo x)" } else { "v2" },
        );
        commit(&project);
        project.sh(&hiding).succeeds();
        replay(&project, if hiding.contains("checkout") { &["--writable", "."] } else { &[] }).succeeds();
        assert_eq!(failures(&project, &[]), ["a dirty"], "{hiding}");
    }
}

#[test]
fn an_edit_or_a_commit_during_the_run_makes_it_dirty() {
    for meanwhile in
        ["echo 2 > notes", "echo 2 > notes; git -c user.name=T -c user.email=t@t commit -qam notes"]
    {
        let project = project_with(&["a"]);
        project.write("notes", "1");
        project.write("app.sh", format!("{meanwhile}\n{}", project.read("app.sh")));
        commit(&project);
        let tested = git(&project, &["rev-parse", "HEAD"]);
        replay(&project, &["--writable", "."]).succeeds();
        assert_eq!(
            (&latest(&project)["commit"], &latest(&project)["uncommitted"]),
            (&json!(tested), &json!(["notes"]))
        );
        assert_eq!(failures(&project, &["--commit", &tested]), ["a dirty"]);
    }
}

#[test]
fn no_program_starts_before_a_slow_git_has_looked_at_the_work_tree() {
    let project = project_with(&["a"]);
    project.write("app.sh", format!("touch output\n{}", project.read("app.sh")));
    project.script("slow/git", r#"case "$*" in *status*) sleep 0.3 ;; esac; PATH=${PATH#*:} exec git "$@""#);
    commit(&project);
    project.sh("PATH=$PWD/slow:$PATH tuirec replay --writable . --only text").succeeds();
    assert!(project.path("output").exists());
    assert_eq!(latest(&project)["dirty"], false);
}

#[test]
fn what_a_run_writes_itself_and_what_the_commit_holds_are_no_failure() {
    let project = project_with(&["a"]);
    write_app(&project, "v2");
    project.write("tuirec.toml", "masks = ['v\\d']\n");
    project.write(".gitattributes", "*.cast eol=crlf\n*.toml eol=crlf\n");
    git(&project, &["mv", "recordings/a.cast", "recordings/renamed.cast"]);
    commit(&project);
    let clone = clone_of(&project, &[]);
    assert!(clone.read("tuirec.toml").ends_with("\r\n"));
    clone.sh("tuirec probe true; tuirec replay --junit junit.xml --json > result.json").succeeds();
    assert_eq!(latest(&clone)["settings"]["masks"], json!([r"v\d"]));
    passes(&clone, &[]);
}

#[test]
fn a_run_that_differs_blocks_its_build_however_often_that_passes() {
    let project = project_with(&["a"]);
    replay(&project, &[]).succeeds();
    write_app(&project, "work in progress");
    project.replay_changed(&[]).exits(1);
    passes(&project, &[]);

    write_app(&project, "v1");
    Ran::of(project.tuirec_command(&["replay", "--timeout", "1s"]).env("SUFFIX", "!")).exits(1);
    assert_eq!(failures(&project, &[]), ["a differs"]);
    replay(&project, &["--mask", "v1"]).succeeds();
    assert_eq!(failures(&project, &[]), ["a differs"]);
    replay(&project, &["--label", "ci"]).succeeds();
    assert_eq!(failures(&project, &[]), ["a differs"]);
    assert_eq!(failures(&project, &["--label", "ci"]), ["a differs"]);

    git(&project, &["commit", "-q", "--allow-empty", "-m", "next"]);
    replay(&project, &[]).succeeds();
    passes(&project, &[]);
}

#[test]
fn a_difference_of_another_build_or_other_variables_blocks_only_until_a_pass() {
    let project = Scratch::new();
    project.write(".gitignore", "app.sh");
    write_app(&project, "v1");
    record(&project, "a", &[]);
    commit(&project);
    for (version, flags) in [("stale", &[][..]), ("v1", &["--env", "SUFFIX=!"])] {
        write_app(&project, version);
        project.replay_changed(flags).exits(1);
        assert_eq!(failures(&project, &[]), ["a differs"]);
        write_app(&project, "v1");
        replay(&project, &[]).succeeds();
        passes(&project, &[]);
    }
}

#[test]
fn recordings_in_a_linked_folder_or_a_submodule_are_judged() {
    let submodule =
        "cd recordings/more; git init -q; git add -A; git -c user.name=T -c user.email=t@t commit -qm more";
    for placing in [
        "mv recordings/more shared; ln -s ../shared recordings/more; ln -s .. shared/loop",
        "mv recordings/more ../outside; ln -s ../../outside recordings/more",
        "mv recordings/more ignored; echo ignored > .gitignore; ln -s \"$PWD/ignored\" recordings/more",
        "mv recordings suite; ln -s suite recordings",
        submodule,
    ] {
        let project = Scratch::new();
        write_app(&project, "v1");
        ["a", "recordings/more/b.cast"].iter().for_each(|name| record(&project, name, &[]));
        project.sh(placing).succeeds();
        commit(&project);
        replay(&project, &["a"]).succeeds();
        assert_eq!(failures(&project, &[]), ["recordings/more/b.cast untested"], "{placing}");
        replay(&project, &[]).succeeds();
        passes(&project, &[]);
        project.sh("SUFFIX=! tuirec replay recordings/more --timeout 1s").exits(1);
        for asked in [&project, &clone_of(&project, &[])] {
            assert_eq!(failures(asked, &[]), ["recordings/more/b.cast differs"], "{placing}");
        }
    }
}

#[test]
fn a_baseline_must_have_been_written_by_tuirec() {
    let project = project_with(&["a", "b", "c", "recordings/z.cast.zst"]);
    write_app(&project, "v2");
    project.write("recordings/a.cast", project.read("recordings/a.cast").replace("app v1", "app v2"));
    let old = sha256(&project, "recordings/b.cast");
    record(&project, "b", &["--overwrite"]);
    let written = json!([{ "name": "b", "sha256": sha256(&project, "recordings/b.cast"), "replaced": old }]);
    assert_eq!(latest(&project)["baselines"], written);
    project.replay_changed(&["c"]).exits(1);
    project.tuirec(&["review", "--accept-all"]).succeeds();
    project.replay_changed(&["z", "--update"]).succeeds();
    assert_eq!(latest(&project)["baselines"][0]["sha256"], sha256(&project, "recordings/z.cast.zst"));
    record(&project, "d", &["--no-audit"]);
    commit(&project);
    replay(&project, &[]).succeeds();
    assert_eq!(failures(&project, &[]), ["a unlogged", "d unlogged"]);
}

#[test]
fn a_run_counts_for_its_own_recording_only_whatever_is_checked_out() {
    let project = project_with(&["a", "recordings/z.cast.zst"]);
    project.write("recordings/copy.cast", project.read("recordings/a.cast"));
    commit(&project);
    replay(&project, &["a", "z"]).succeeds();
    git(&project, &["rm", "-qr", "recordings"]);
    assert_eq!(failures(&project, &[]), ["copy untested"]);
}

#[test]
fn shards_add_up_to_the_step_of_the_documented_workflow() {
    let workflow = include_str!("../../docs/suite.md");
    let step = workflow
        .lines()
        .find(|line| line.contains("audit check"))
        .unwrap()
        .trim()
        .strip_prefix("run: ")
        .unwrap();
    assert!(include_str!("../../docs/audit.md").contains(step));
    let origin = project_with(&["a", "b"]);
    replay(&origin, &[]).succeeds();
    assert_eq!(failures(&origin, &["--label", "ci"]), ["a unlabelled", "b unlabelled"]);
    for (shard, code) in [("1/2", 1), ("2/2", 0)] {
        let runner = clone_of(&origin, &["--depth", "1"]);
        runner
            .sh(&format!("tuirec replay --shard {shard} --label ci && tuirec audit sync origin"))
            .succeeds();
        clone_of(&origin, &["--depth", "1"]).sh(step).exits(code);
    }
}

#[test]
#[ignore = "needs curl"]
fn the_action_installs_replays_reports_and_syncs() {
    let (origin, host) = (project_with(&["a", "b c"]), Scratch::new());
    let (binary, version) = (env!("CARGO_BIN_EXE_tuirec"), env!("CARGO_PKG_VERSION"));
    let archive = format!("v{version}/tuirec-linux-$(uname -m).tar.gz");
    host.sh(&format!("mkdir v{version} && ln -s {binary} tuirec && tar -czf {archive} tuirec")).succeeds();
    let folder = shell_words::quote(host.sh("pwd").stdout.trim()).into_owned();
    let action = |runner: &Scratch, variables: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/action");
        runner.sh(&format!(
            "export CI=true RUNNER_TEMP={folder} GITHUB_PATH={folder}/path GITHUB_STEP_SUMMARY={folder}/summary \
             RELEASES=file://$(echo {folder} | sed 's/ /%20/g') {variables}; \
             {script} install && PATH=$(tail -n 1 {folder}/path):/usr/bin:/bin {script} replay"
        ))
    };
    let runner = clone_of(&origin, &["--depth", "1"]);
    let entries = origin.entries().len();
    action(&runner, "SYNC=false ARGS=\"'b c' --label '\\$(id)' -- false\"").exits(1);
    assert!(host.read("summary").contains("b c"));
    assert_eq!(runner.entries()[0]["labels"], json!(["ci", "$(id)"]));
    runner.sh(&format!("git bundle verify {folder}/tuirec-report/runs.bundle")).succeeds();
    assert_eq!(origin.entries().len(), entries);

    action(&clone_of(&origin, &["--depth", "1"]), "SYNC=true ARGS=").succeeds();
    assert!(host.read("tuirec-report/index.html").contains("<html"));
    assert_eq!(failures(&origin, &["--label", "ci"]), [""; 0]);
    action(&runner, "SYNC=false ARGS= RELEASES=file:///nowhere").exits(37);
}

#[test]
fn the_documented_hook_lets_only_a_tested_commit_out() {
    let page = include_str!("../../docs/audit.md");
    let (hook, _) = page.split_once("#!/bin/sh\n").unwrap().1.split_once("```").unwrap();
    let project = project_with(&["a"]);
    git(&project, &["init", "-q", "--bare", "../remote.git"]);
    git(&project, &["remote", "add", "origin", "../remote.git"]);
    project.script(".git/hooks/pre-push", hook);
    project.git(&["push", "origin", "main"]).exits(1).prints("no replay of it");
    assert_eq!(git(&project, &["ls-remote", "origin"]), "");

    replay(&project, &[]).succeeds();
    git(&project, &["tag", "-am", "release", "v1"]);
    git(&project, &["push", "origin", "main", "main:topic", "v1"]);
    assert!(
        git(&project, &["ls-remote", "origin", BRANCH]).starts_with(&git(&project, &["rev-parse", BRANCH]))
    );
    git(&project, &["push", "origin", ":topic"]);

    replay(&project, &[]).succeeds();
    git(&project, &["push", "--all", "origin"]);
    // A purge pushes a log that the remote's is no part of.
    let tree = git(&project, &["rev-parse", &format!("{BRANCH}^{{tree}}")]);
    let rewritten = git(&project, &["commit-tree", "-m", "Purged", &tree]);
    git(&project, &["branch", "--force", BRANCH, &rewritten]);
    git(&project, &["push", "--force", "origin", BRANCH]);
    assert!(git(&project, &["ls-remote", "origin", BRANCH]).starts_with(&rewritten));
    assert_eq!(git(&project, &["rev-parse", BRANCH]), rewritten);
}

#[test]
fn on_head_the_commits_of_entries_stand_for_the_tested_one() {
    let project = Scratch::new();
    write_app(&project, "v1");
    ["a", "b"].iter().for_each(|name| record(&project, name, HEAD));
    commit(&project);
    for name in ["a", "b"] {
        replay(&project, &[&[name], HEAD].concat()).succeeds();
    }
    passes(&project, HEAD);
    passes(&project, &[HEAD, &["--commit", "HEAD~2"]].concat());
    project.write("probes/helper.sh", "");
    commit(&project);
    assert_eq!(failures(&project, HEAD), ["a untested", "b untested"]);
}

#[test]
fn a_damaged_log_or_a_commit_without_recordings_fails() {
    let project = project_with(&["a"]);
    replay(&project, &[]).succeeds();
    git(&project, &["worktree", "add", "-q", "../log", BRANCH]);
    project.sh("cd ../log; echo >> $(ls audits/casts/*/*)").succeeds();
    project.tuirec(&["audit", "check"]).exits(1).prints("was edited").prints("does not verify");
    project_with(&[]).tuirec(&["audit", "check"]).exits(1).prints("has no recordings");
    project.tuirec(&["audit", "check", "--commit", "nope"]).exits(2).says("knows no commit");
}

#[test]
fn an_unsigned_entry_does_not_count_as_signed() {
    let project = project_with(&["a"]);
    replay(&project, &[]).succeeds();
    project.write("untracked", "");
    replay(&project, &[]).succeeds();
    assert_eq!(failures(&project, &["--signed"]), ["a unsigned", "a unsigned"]);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn signed_counts_only_the_signers_that_git_allows() {
    let project = Scratch::new();
    let [allowed, stranger, signers] =
        ["allowed", "stranger", "signers"].map(|name| project.home.join(name).display().to_string());
    for key in [&allowed, &stranger] {
        Ran::of(project.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", key])).succeeds();
    }
    let public = std::fs::read_to_string(format!("{allowed}.pub")).unwrap();
    std::fs::write(&signers, format!("ci@example.invalid {public}")).unwrap();
    let set = |key, value: &str| git(&project, &["config", key, value]);
    set("commit.gpgsign", "true");
    set("gpg.format", "ssh");
    set("gpg.ssh.allowedSignersFile", &signers);
    set("user.signingkey", &allowed);
    write_app(&project, "v1");
    record(&project, "a", &[]);
    set("user.signingkey", &stranger);
    record(&project, "b", &[]);
    commit(&project);
    replay(&project, &[]).succeeds();
    assert_eq!(failures(&project, &["--signed"]), ["a unsigned", "b unsigned", "b unsigned"]);
    set("user.signingkey", &allowed);
    replay(&project, &[]).succeeds();
    assert_eq!(failures(&project, &["--signed"]), ["b unsigned"]);
}

#[test]
fn an_entry_has_the_files_that_a_wrapper_runs_but_none_with_a_secret() {
    let project = Scratch::new();
    write_app(&project, "v1");
    project.write("app.conf", "quiet");
    project.write("password", "hunter2hunter2");
    project.write("tuirec.toml", "secrets = ['PW']");
    let line = "sh app.sh --config=app.conf password; true";
    for arguments in [&["record", "a", "--exec", STEPS, "--", "sh", "-c", line][..], &["replay"]] {
        Ran::of(project.tuirec_command(arguments).env("PW", "hunter2hunter2")).succeeds();
        let files =
            ["app.conf", "app.sh"].map(|path| json!({ "path": path, "sha256": sha256(&project, path) }));
        assert_eq!(latest(&project)["recordings"][0]["program"]["files"], json!(files));
    }
}

#[test]
fn a_session_names_who_started_it() {
    let project = Scratch::new();
    let as_user = |name, line: &str| {
        project.sh(&format!(
            "GIT_AUTHOR_NAME={name} GIT_AUTHOR_EMAIL={name}@example.invalid tuirec session {line}"
        ))
    };
    as_user("starter", "start s -- cat").succeeds();
    as_user("closer", "close s").succeeds();
    let entry = &entries(&project, &["--who", "Starter"])[0];
    assert_eq!([&entry["started_by"]["name"], &entry["who"]["name"]], ["starter", "closer"]);
}

#[test]
fn a_mistyped_name_is_in_no_entry() {
    let project = project_with(&["a"]);
    for command in ["replay", "stabilize"] {
        project.tuirec(&[command, "typo"]).exits(2);
    }
    assert_eq!(entries(&project, &[]).len(), 1);
    replay(&project, &["a", "typo"]).exits(2);
    assert_snapshot!(shown(&project.tuirec(&["audit", "log"])), @r"
    #  #  replay: same a
    #  #  record: a
    ");
}

#[test]
fn only_waiting_calls_in_the_probes_folder_leave_a_tree_clean() {
    let project = project_with(&["a"]);
    project.write("probes/git.jsonl", "");
    project.write("probes/data/cases.jsonl", "{}");
    replay(&project, &[]).succeeds();
    assert_eq!(latest(&project)["uncommitted"], json!(["probes/data/cases.jsonl"]));
}
