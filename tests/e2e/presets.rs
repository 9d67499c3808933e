//! Presets, seen by a shell. examples/claude-code/measure.py tries the real agents.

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

#[test]
fn a_preset_of_ones_own_holds_in_each_run_and_from_any_folder() {
    let project = Scratch::new();
    project.write("fx/.home/app.toml", "colour = 'red'\n");
    let preset = r#"
        masks = ['run \d+']
        holds = [{ regex = 'ready', wait = "10ms" }, { wait = "10ms" }]
        when = [{ regex = 'Update\?', steps = "line no" }]
        env = { MODE = "calm", PASSED = "${OWN}", UNSET = "${NOT_SET}" }
        requests = { masks = ['/id: .*'] }
        [home_files]
        ".apprc" = "mode ${MODE}\n"
        "app.toml" = "colour = 'blue'\nsize = 2""#;
    project.write("sub/app.toml", preset);
    let script = r"echo Update?; read a; printf '\033[H\033[J'; echo run $$ $PASSED ${UNSET-unset}; cat ~/.apprc ~/app.toml; echo $a ready";
    project.write("fx/app", script);
    project
        .sh("cd sub; OWN=mine tuirec record r --preset app.toml --fixture ../fx --exec wait-exit -- sh app")
        .succeeds();
    let shown = project.tuirec(&["show", "r"]).succeeds().stdout;
    assert!(shown.contains("mine unset\nmode calm\ncolour = \"red\"\nsize = 2\nno ready"), "{shown}");
    assert!(project.read("recordings/r.cast").contains(r#""presets":["sub/app.toml"]"#));
    project.tuirec(&["replay", "r"]).succeeds();

    project.write("sub/app.toml", preset.replace("mode $", "mood $"));
    project.tuirec(&["replay", "r", "--diff"]).exits(1).prints("mood");
    project.write("sub/app.toml", "maks = []");
    project.tuirec(&["replay", "r"]).exits(2).prints("unknown field `maks`");
}

#[test]
fn claude_codes_own_variables_are_honoured_and_an_older_recording_is_set_up() {
    let project = Scratch::new();
    project.write("fx/app", "ls -A .home/cfg; echo $ANTHROPIC_MODEL $ANTHROPIC_CUSTOM_HEADERS");
    let flags = "--preset claude-code --http --fixture fx --env CLAUDE_CONFIG_DIR=.home/cfg --exec wait-exit";
    let variables = "ANTHROPIC_MODEL=small ANTHROPIC_CUSTOM_HEADERS='X-Gateway-Key: key-12345'";
    project.sh(&format!("{variables} tuirec record r {flags} -- sh app")).succeeds();
    project.tuirec(&["show", "r"]).prints(".claude.json  settings.json\nsmall X-Gateway-Key: *****");
    let cast = project.read("recordings/r.cast");
    let older = cast.replace(r#""set_up_by":["claude-code"]"#, r#""sets_up_claude_code":true"#);
    assert!(older != cast && !cast.contains("key-12345"));
    project.write("recordings/r.cast", older);
    project.tuirec(&["replay", "r", "--diff"]).succeeds();
}

#[test]
fn each_agents_preset_is_suggested_and_sets_up_a_home() {
    let project = Scratch::new();
    project.write("fx/.gitkeep", "");
    for (command, preset) in
        [("claude", "claude-code"), ("codex", "codex"), ("gemini", "gemini"), ("opencode", "opencode")]
    {
        project.script(command, "find ~ -type f | grep -q .");
        let record = format!("tuirec record {command} --overwrite --http --fixture fx");
        project
            .sh(&format!("{record} --exec wait-exit -- ./{command}"))
            .succeeds()
            .says(&format!("--preset {preset}"));
        let ran =
            project.sh(&format!("{record} --preset {preset} --exec 'wait-exit 0' -- ./{command}")).succeeds();
        assert!(!ran.stderr.contains("--preset"), "{ran}");
    }
}

#[test]
fn the_manuals_daily_job_replays_each_release_once() {
    let page = include_str!("../../docs/http.md");
    let job = page.split("```").find(|block| block.contains("npm view")).unwrap().strip_prefix("sh").unwrap();
    let (project, remote) = (Scratch::new(), Scratch::new());
    project.git(&["remote", "add", "origin", remote.root.to_str().unwrap()]).succeeds();
    project.write("job", job);
    project.script("claude", "echo release 1");
    project.sh("tuirec record r --exec wait-exit -- ./claude").succeeds();
    let install = r#"mkdir -p $3/node_modules/.bin; cd $3/node_modules/.bin
        printf '#!/bin/sh\necho release %s; exit %s' $LATEST $((LATEST / 3)) > claude; chmod +x claude"#;
    project.script("npm", &format!("[ $1 = view ] && echo $LATEST && exit; {install}"));
    for (latest, status) in [(2, 0), (2, 0), (3, 1)] {
        project.sh(&format!("LATEST={latest} PATH=\"$PWD:$PATH\" sh job")).exits(status);
    }
    let log = remote.git(&["log", "--format=%s", "tuirec/audit"]).stdout;
    assert_eq!(log, "replay: DIFFERS r [claude-3]\nreplay: same r [claude-2]\nrecord: r\n");
}
