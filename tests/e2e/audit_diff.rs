//! `audit diff`, and the filters of `audit log` that an auditor uses with it.

use insta::assert_snapshot;

use crate::audit::{add, entries, git};
use crate::audit_check::{commit, project_with, record, shown, write_app};
use crate::support::Scratch;

/// The tags `v1` and `v2`. Between them `a` was updated, `b` removed, `c` added and `d` edited by hand.
fn two_releases() -> Scratch {
    let project = project_with(&["a", "b", "d"]);
    git(&project, &["tag", "v1"]);
    project.tuirec(&["replay"]).succeeds();

    git(&project, &["config", "user.name", "Reviewer"]);
    git(&project, &["config", "user.email", "reviewer@example.invalid"]);
    write_app(&project, "v2$(tuirec probe deploy now </dev/null)");
    project.replay_changed(&["a", "--update"]).succeeds();
    git(&project, &["rm", "-q", "recordings/b.cast"]);
    record(&project, "c", &[]);
    project.write("recordings/d.cast", project.read("recordings/d.cast").replace("app v1", "app v2"));
    commit(&project);
    git(&project, &["tag", "v2"]);
    project
}

#[test]
fn between_commits() {
    let project = two_releases();
    assert_snapshot!(shown(&project.tuirec(&["audit", "diff", "v1", "v2"]).succeeds()), @r"
    Recordings:
      changed  a  # -> #
      removed  b
      added    c
      changed  d  # -> #
    Programs:
      changed  app.sh  # -> #
    Accepted:
      d  by nobody: no entry made this change
      a  #  Reviewer <reviewer@example.invalid>  replay #: no reason given
    Probe calls:
      +1  probe deploy now  (in a)
      +1  probe deploy now  (in c)
    ");
    assert_eq!(project.tuirec(&["audit", "diff", "v2", "HEAD"]).succeeds().stdout, "Nothing changed.\n");
    project.tuirec(&["audit", "diff", "v0", "v2"]).exits(2).says("neither a commit");
}

#[test]
fn a_review_is_told_with_the_program_of_its_replay() {
    let project = project_with(&["a"]);
    write_app(&project, "v2");
    project.replay_changed(&[]).exits(1);
    project.tuirec(&["review", "--accept-all"]).succeeds();
    commit(&project);
    assert_snapshot!(shown(&project.tuirec(&["audit", "diff", "HEAD~", "HEAD"]).succeeds()), @r"
    Recordings:
      changed  a  # -> #
    Programs:
      changed  app.sh  # -> #
    Accepted:
      a  #  tuirec <tuirec@invalid>  review #: no reason given
    ");
}

#[test]
fn between_times() {
    let project = two_releases();
    project.sh("tuirec probe backup nightly").succeeds();
    add(&project, "note", &[]);
    let first_replay = entries(&project, &["--verdict", "same"]).remove(0);
    let ran = project.tuirec(&["audit", "diff", first_replay["time"].as_str().unwrap(), "now"]).succeeds();
    assert_snapshot!(shown(&ran), @r"
    Recordings:
      changed  a  # -> #
      added    c
    Programs:
      changed  app.sh  # -> #
    Accepted:
      a  #  Reviewer <reviewer@example.invalid>  replay #: no reason given
    Probe calls:
      +1  probe deploy now  (in a)
      +1  probe deploy now  (in c)
      +1  probe backup nightly  (first logged in between)
    ");
}

#[test]
fn the_log_is_filtered_by_commit_person_and_end() {
    let project = two_releases();
    let log = |flags: &[&str]| shown(&project.tuirec(&[&["audit", "log"], flags].concat()).succeeds());
    assert_snapshot!(log(&["--commit", "v1", "--who", "REVIEWER@"]), @r"
    #  #  record: c
    #  #  replay: DIFFERS a: accepted
    ");
    let found = |flags: &[&str]| entries(&project, flags).len();
    let third = entries(&project, &[]).remove(3);
    assert_eq!(found(&["--until", third["time"].as_str().unwrap()]), 3);
    assert_eq!(
        [found(&["--until", "2020-01-01"]), found(&["--commit", "v2"]), found(&["--commit", "v1"])],
        [0, 0, 3]
    );
    let newest =
        chrono::DateTime::parse_from_rfc3339(entries(&project, &[])[0]["time"].as_str().unwrap()).unwrap();
    assert_eq!(found(&["--until", &newest.with_timezone(&chrono::Local).date_naive().to_string()]), 6);
    project.tuirec(&["audit", "log", "--commit", "v0"]).exits(2).says("knows no commit");
    project.tuirec(&["audit", "verify", "--label", "ci"]).succeeds().says("--label has no effect");
}
