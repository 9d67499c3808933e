//! The set-up of the `claude-code` preset, seen by a shell. examples/claude-code/measure.py tries the real program.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const RUN: [&str; 5] = ["run", "--preset", "claude-code", "--exec", "wait-exit 0"];

#[test]
fn the_fixtures_home_gets_the_first_run_settings_under_its_own() {
    let project = Scratch::new();
    project.write(
        "fixture/.home/.claude/settings.json",
        "\u{feff}{\"showTurnDuration\": true, \"model\": \"m\"}",
    );
    let out = project.root.display();
    let copy = format!(
        "cp .home/.claude.json .home/.claude/settings.json '{out}'; echo $PWD $ANTHROPIC_BASE_URL > '{out}/seen'"
    );
    let flags = ["--fixture", "fixture", "--secret", "ANTHROPIC_API_KEY", "--", "sh", "-c", &copy];
    let mut run = project.tuirec_command(&[&RUN[..], &flags].concat());
    run.env("ANTHROPIC_API_KEY", "fake-01234567890123456789")
        .env("ANTHROPIC_BASE_URL", "http://gateway.test");
    Ran::of(&mut run).succeeds();

    let seen = project.read("seen");
    let (folder, base_url) = seen.trim().split_once(' ').unwrap();
    assert_eq!(base_url, "http://gateway.test");
    let [state, settings] =
        [".claude.json", "settings.json"].map(|file| project.read(file).parse::<Value>().unwrap());
    assert_eq!(
        state,
        json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": ["01234567890123456789"] },
            "projects": { folder: { "hasTrustDialogAccepted": true } },
        })
    );
    let values = ["showTurnDuration", "model", "prefersReducedMotion"].map(|name| settings[name].clone());
    assert_eq!(values, [json!(true), json!("m"), json!(true)]);
}

#[test]
fn the_users_own_home_is_left_alone() {
    let project = Scratch::new();
    project.tuirec(&[&RUN[..], &["--", "true"]].concat()).succeeds();
    assert!(!project.home.join(".claude.json").exists() && !project.home.join(".claude").exists());
}

#[test]
fn settings_that_a_setup_command_links_to_are_left_alone() {
    let project = Scratch::new();
    project.write("fixture/.gitkeep", "");
    project.write("own/.claude/settings.json", "{}");
    let setup = format!("ln -s '{0}/own/.claude' '{0}/own/.claude.json' .home", project.root.display());
    project
        .tuirec(&[&RUN[..], &["--fixture", "fixture", "--setup", &setup, "--", "true"]].concat())
        .succeeds();
    assert_eq!(project.read("own/.claude/settings.json"), "{}");
    assert!(!project.path("own/.claude.json").exists());
}
