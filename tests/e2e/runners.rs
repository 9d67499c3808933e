//! The lines of docs/scripting.md, each in its own runner.

mod cargo;

use crate::support::Scratch;

fn documented(language: &str) -> &'static str {
    let page = include_str!("../../docs/scripting.md");
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

#[test]
fn the_lines_for_cargo_are_those_that_run_here() {
    assert_eq!(documented("rust"), include_str!("runners/cargo.rs"));
}

#[test]
#[ignore = "needs pytest, mypy and ruff"]
fn pytest_passes_until_the_program_changes() {
    let project = Scratch::new();
    project.script("app", "echo Hello");
    project.record("greet", "wait-exit 0", &["./app"]);
    project.write("tests/test_recordings.py", documented("python"));
    project.sh("ruff check tests && mypy --strict tests").succeeds();
    project.sh("cd tests && pytest").succeeds().prints("1 passed");
    project.script("app", "echo Bye");
    project.sh("pytest").exits(1).prints("test_recording[greet]").prints("Bye");
}

#[test]
#[ignore = "needs Go"]
fn go_test_passes_until_the_program_changes() {
    let project = Scratch::new();
    let greet_with = |word: &str| {
        project.write("main.go", format!("package main\n\nfunc main() {{ println(\"{word}\") }}\n"))
    };
    greet_with("Hello");
    project.write("recordings_test.go", documented("go"));
    project.sh(r#"go mod init app && go build && [ -z "$(gofmt -l .)" ]"#).succeeds();
    project.record("greet", "wait-exit 0", &["./app"]);
    project.sh("go test -count=1 .").succeeds().prints("ok");
    greet_with("Bye");
    project.sh("go test -count=1 .").exits(1).prints("Bye");
}
