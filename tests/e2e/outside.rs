//! tuirec with other people's programs.

use crate::sessions::Sessions;
use crate::support::{Ran, Scratch, Window, quirky};

#[test]
#[ignore = "needs vim"]
fn an_edit_typed_in_vim_replays_and_a_changed_vim_differs() {
    let scratch = Scratch::new();
    scratch.write("fixture/notes.txt", "first line\nsecond line\n");
    let mut window = Window::open(&scratch, "tuirec record edit --fixture fixture -- vim notes.txt");
    window
        .shows("second line")
        .press("j")
        .press("o")
        .shows("INSERT")
        .press("typed")
        .press("\x1b")
        .press(":wq")
        .press("\r")
        .exits(0);
    assert!(scratch.data_of("edit", "i").contains(&"typed".to_owned()));
    scratch.tuirec(&["replay", "--diff"]).succeeds();
    scratch
        .replay_changed(&["--diff", "--", "vim", "-c", "set number", "notes.txt"])
        .exits(1)
        .prints("  1 first line");
    scratch
        .replay_changed(&["--diff", "--", "vim", "-c", "hi EndOfBuffer ctermfg=1", "notes.txt"])
        .exits(1)
        .prints("-> red");
    assert_eq!(scratch.read("fixture/notes.txt"), "first line\nsecond line\n");
}

#[test]
#[ignore = "needs asciinema 3"]
fn asciinema_plays_our_casts_and_we_replay_its() {
    let scratch = Scratch::new();
    scratch.sh("asciinema --version").prints("asciinema 3");
    for format in ["v2", "v3"] {
        let record = [
            "record",
            format,
            "--format",
            format,
            "--exec",
            "key j ?; mark m; shell true; key p; quit",
            "--",
            &quirky(),
        ];
        scratch.tuirec(&record).succeeds();
        let mut window = Window::open(&scratch, &format!("asciinema play recordings/{format}.cast"));
        window.shows("[ Saved ]").exits(0);
    }
    let mut window =
        Window::open(&scratch, &format!("asciinema rec --capture-input -c '{}' theirs.cast", quirky()));
    window.shows("apples").press("j").shows("> pears").press("q").exits(0);
    scratch.tuirec(&["replay", "theirs.cast", "--diff"]).succeeds();
    scratch.replay_changed(&["theirs.cast", "--env", "QUIRKS=text"]).exits(1);
}

#[test]
#[ignore = "needs Python with the MCP SDK (pip install mcp)"]
fn the_official_mcp_client_records_breaks_reviews_and_accepts_a_test() {
    let sessions = Sessions(Scratch::new());
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/mcp_client.py");
    Ran::of(sessions.command("python3").args([client, &quirky()])).succeeds().prints("all tools work");
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_in_the_docs_is_valid() {
    let page = include_str!("../../docs/suite.md");
    let (workflow, _) = page.split_once("```yaml\n").unwrap().1.split_once("```").unwrap();
    let scratch = Scratch::new();
    scratch.write(".github/workflows/tuirec.yml", workflow);
    scratch.sh("actionlint").succeeds();
}
