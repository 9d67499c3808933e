//! `[variants.NAME]`: one input, with a baseline for each size or set of variables.

use crate::support::Scratch;

const VARIANTS: &str = "[variants.narrow]\nsize = '40x10'\n[variants.plain]\nenv = { NO_COLOR = '1' }\n";
const APP: &str = "echo size $(stty size) plain ${NO_COLOR:-no}; read word; echo you typed $word";

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.script("app", APP);
    scratch.write("tuirec.toml", VARIANTS);
    scratch.record("a", "line one; wait-exit", &["./app"]);
    scratch
}

fn verdicts(scratch: &Scratch, arguments: &[&str]) -> String {
    let results = scratch.tuirec(&[&["replay", "--json"], arguments].concat()).json()["results"].clone();
    let line = |it: &serde_json::Value| format!("{} {}", it["recording"], it["verdict"]).replace('"', "");
    results.as_array().unwrap().iter().map(line).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_variant_gets_its_baseline_from_update_and_catches_its_own_fault() {
    let scratch = project();
    scratch
        .tuirec(&["replay"])
        .exits(2)
        .prints("has no baseline yet")
        .prints("tuirec replay a@narrow --update");
    let before = scratch.read("recordings/a.cast");
    scratch.tuirec(&["replay", "--update", "--html", "page.html"]).succeeds();
    assert_eq!(scratch.read("recordings/a.cast"), before);
    scratch.tuirec(&["show", "a@narrow"]).prints("size 10 40 plain no").prints("you typed one");
    scratch.tuirec(&["show", "a@plain"]).prints("size 24 80 plain 1");
    assert_eq!(verdicts(&scratch, &[]), "a same, a@narrow same, a@plain same");

    scratch.script("app", &format!(r#"{APP}; [ "$(stty size)" != '10 40' ] || echo overflow"#));
    assert_eq!(verdicts(&scratch, &["a"]), "a same, a@narrow differs, a@plain same");
    assert_eq!(verdicts(&scratch, &["--variant", "plain"]), "a@plain same");
    assert_eq!(verdicts(&scratch, &["--variant", "default"]), "a same");
    scratch.sh("tuirec review a --accept-all && tuirec replay").succeeds();
    scratch.tuirec(&["replay", "--variant", "narow"]).exits(2).says("did you mean narrow?");
}

#[test]
fn the_input_and_the_command_live_in_the_recording_alone() {
    let scratch = project();
    scratch.tuirec(&["replay", "--update"]).succeeds();
    scratch.sh("tuirec record a --overwrite --exec 'line two; wait-exit' -- ./app").succeeds();
    assert_eq!(verdicts(&scratch, &[]), "a same, a@narrow error, a@plain error");
    scratch.tuirec(&["replay", "--update"]).succeeds();
    scratch.tuirec(&["show", "a@narrow"]).prints("you typed two");

    scratch
        .sh("mv app moved && tuirec record a --overwrite --exec 'line two; wait-exit' -- ./moved")
        .succeeds();
    assert_eq!(verdicts(&scratch, &[]), "a same, a@narrow same, a@plain same");
    scratch.write("tuirec.toml", VARIANTS.replace("40x10", "50x10").replace("'1'", "'2'"));
    assert_eq!(verdicts(&scratch, &[]), "a same, a@narrow error, a@plain differs");
}

#[test]
fn a_variant_that_crashes_gets_no_baseline_and_a_users_recording_is_never_taken_for_one() {
    let scratch = project();
    scratch.script("app", &format!(r#"{APP}; [ -z "$NO_COLOR" ] || kill -SEGV $$"#));
    scratch.tuirec(&["replay", "--update", "--variant", "plain"]).exits(1).prints("the program crashed");
    assert!(!scratch.path("recordings/a@plain.cast").exists());

    scratch.sh("tuirec record a@narrow -- echo mine").succeeds();
    scratch.tuirec(&["replay", "--update", "--variant", "narrow"]).exits(2).prints("a recording of its own");
    scratch.tuirec(&["show", "a@narrow"]).prints("mine");
}

#[test]
fn the_release_gate_demands_every_variant() {
    let scratch = project();
    let commit = || {
        scratch
            .sh("git add . && git -c user.name=T -c user.email=t@example.invalid commit -qm Next")
            .succeeds()
    };
    commit();
    scratch
        .sh("tuirec replay --variant default && tuirec audit check")
        .exits(1)
        .prints("a@narrow: the commit has no baseline");
    scratch.tuirec(&["replay", "--update"]).succeeds();
    commit();
    scratch
        .sh("tuirec replay --variant default --variant plain && tuirec audit check")
        .exits(1)
        .prints("a@narrow: the log has no replay");
    scratch.sh("tuirec replay --variant narrow && tuirec audit check").succeeds();
}

#[test]
fn a_path_from_another_folder_has_its_name_and_its_variants() {
    let scratch = project();
    scratch.sh("tuirec replay --update && mkdir -p sub/deep && ln -s sub/deep link").succeeds();
    assert_eq!(verdicts(&scratch, &["sub/../recordings/a.cast"]), "a same, a@narrow same, a@plain same");
    assert_eq!(verdicts(&scratch, &["link/../recordings/a.cast"]), "link/../recordings/a.cast error");
}

#[test]
fn a_variant_that_leaves_nothing_to_replay_is_an_error() {
    let scratch = project();
    scratch.write("a.json", scratch.read("recordings/a.cast"));
    for recording in ["a@narrow", "a.json"] {
        scratch.tuirec(&["replay", recording, "--variant", "plain"]).exits(2).says("has the variant plain");
    }
}
