//! Credentials that nobody declared: in variables, arguments, URLs, files and on the screen.

use super::{IN_PIECES, PASSWORD};
use crate::support::{Scratch, Window, wait_until};

#[test]
fn an_inherited_credential_that_a_new_build_prints_is_in_no_report_and_no_entry() {
    let scratch = Scratch::new();
    scratch.script("app", "echo fine");
    scratch.record("a", "wait-exit", &["./app"]).succeeds();
    scratch.script(
        "app",
        r#"echo "$DATABASE_URL $AWS_SECRET_ACCESS_KEY"; word=${DATABASE_URL##*a:}; echo "${word%@*}""#,
    );
    let variables =
        format!("DATABASE_URL=postgres://ada:{PASSWORD}@db/x AWS_SECRET_ACCESS_KEY=wJalr/K7MDENG+bPx");
    let ran = scratch.sh(&format!("{variables} tuirec replay --diff --html r.html --junit r.xml")).exits(1);
    let ran = ran.prints("postgres://ada:***************@db/x *****************");
    for secret in [PASSWORD, "K7MDENG"] {
        assert!(!ran.to_string().contains(secret), "{ran}");
        scratch.holds_nowhere(secret);
    }
}

#[test]
fn ordinary_variables_are_shown_and_compared() {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        r#"env | grep -E 'KEY|SSH|TOKEN'; echo "$KEYBOARD $SSH_AUTH_SOCK postgres $MAX_TOKENS""#,
    );
    let variables =
        "KEYBOARD=dvorak-2024-programmer SSH_AUTH_SOCK=/tmp/ssh-a1/agent.7 POSTGRES_PASSWORD=postgres";
    let given = "--env TOKENIZERS_PARALLELISM=false --env MAX_TOKENS=409600 --env API_KEY=dummy";
    scratch
        .sh(&format!("{variables} tuirec record a {given} --exec wait-exit -- ./app --token-file t"))
        .succeeds();
    assert!(!scratch.read("recordings/a.cast").contains('*'));
    scratch.sh(&format!("{variables} tuirec replay")).succeeds();
    scratch.sh(&format!("{} tuirec replay", variables.replace("2024", "2025"))).exits(1);
}

#[test]
fn a_credential_in_a_given_variable_an_argument_or_a_url_is_needed_at_replay() {
    let scratch = Scratch::new();
    scratch.script("app", r#"env | grep DB_; echo "$@"; echo "$DB_PASSWORD $*" | cksum"#);
    let command = "./app --password=first-word --token second-word https://ada:third-word@host";
    scratch.sh(&format!("tuirec record a --env DB_PASSWORD=x --exec wait-exit -- {command}")).succeeds();
    assert!(scratch.read("recordings/a.cast").contains("DB_PASSWORD=*"));
    scratch
        .tuirec(&["replay"])
        .exits(2)
        .prints("DB_PASSWORD, TUIREC_SECRET_1, TUIREC_SECRET_2, TUIREC_SECRET_3");
    let numbered = "TUIREC_SECRET_1=second-word TUIREC_SECRET_2=first-word TUIREC_SECRET_3=third-word";
    scratch.sh(&format!("{numbered} DB_PASSWORD=x tuirec replay --diff")).succeeds();
    scratch.sh(&format!("{numbered} tuirec replay --env DB_PASSWORD=x")).succeeds();
    scratch.sh(&format!("{numbered} DB_PASSWORD=y tuirec replay")).exits(1);
    scratch.holds_nowhere("-word");
}

#[test]
fn the_password_in_the_inherited_base_url_of_claude_code_is_not_stored() {
    let scratch = Scratch::new();
    scratch.write("fx/.gitkeep", "");
    let record =
        "tuirec record a --fixture fx --preset claude-code --exec wait-exit -- printenv ANTHROPIC_BASE_URL";
    scratch.sh(&format!("ANTHROPIC_BASE_URL=https://ada:{PASSWORD}@gateway.invalid {record}")).succeeds();
    scratch.sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay")).succeeds();
    scratch.holds_nowhere(PASSWORD);
}

/// Shows and saves a file of variables, a private key and a login in Base64, from where nothing is searched.
fn showing_credentials(outside: &std::path::Path) -> Scratch {
    let scratch = Scratch::new();
    let key = format!(
        "-----BEGIN EC PRIVATE KEY-----\n{}\nZq7L==\n-----END EC PRIVATE KEY-----",
        "MHcCAQEE".repeat(8)
    );
    std::fs::write(outside.join("shown"), format!("MODE=fast\nAPI_TOKEN=from-the-file\n{key}\n")).unwrap();
    scratch.script("app", &format!("tee saved < '{}/shown'", outside.display()));
    scratch.write("fx/.gitkeep", "");
    scratch.sh("tuirec record a --fixture fx --exec wait-exit -- ./app").succeeds();
    scratch
}

#[test]
fn variables_and_private_keys_are_hidden_on_the_screen_and_in_files() {
    let outside = tempfile::tempdir().unwrap();
    let scratch = showing_credentials(outside.path());
    scratch.tuirec(&["replay", "--diff"]).succeeds();
    ["from-the-file", "MHcCAQEE", "Zq7L"].into_iter().for_each(|secret| scratch.holds_nowhere(secret));
    scratch
        .sh(&format!("sed -i s/fast/slow/ '{}/shown'; tuirec replay --diff", outside.path().display()))
        .exits(1);
}

#[test]
fn an_older_recording_that_holds_such_credentials_still_passes_and_still_fails() {
    let outside = tempfile::tempdir().unwrap();
    let scratch = showing_credentials(outside.path());
    let hidden = scratch.read("recordings/a.cast");
    let older =
        hidden.replace(&"*".repeat(64), &"MHcCAQEE".repeat(8)).replace(&"*".repeat(13), "from-the-file");
    scratch.write("recordings/a.cast", older.replace("******", "Zq7L=="));
    scratch.tuirec(&["replay"]).succeeds().says("hash only");
    scratch.sh(&format!("sed -i s/fast/slow/ '{}/shown'; tuirec replay", outside.path().display())).exits(1);
}

#[test]
fn a_declared_secret_is_hidden_inside_base64() {
    let scratch = Scratch::new();
    scratch.script("app", r#"printf 'ada:%s' "$KEY" | base64 | tee config"#);
    scratch.write("fx/.gitkeep", "");
    let with_key = |line: &str| scratch.sh(&format!("KEY={PASSWORD} tuirec {line}")).succeeds();
    with_key("record a --fixture fx --secret KEY --exec wait-exit -- ./app");
    with_key("replay");
    scratch.holds_nowhere("cnIzY3QtaDByc2Ut");
    assert!(scratch.read("recordings/a.cast").contains("YWRhOm*******************Q=="));
}

#[test]
fn a_file_that_git_ignores_is_compared_by_its_hash() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", ".env\n");
    scratch.write("fx/.env", "DOOR=open-sesame\n");
    scratch.script("app", "echo saving; echo MODE=fast | tee -a .env > notes");
    scratch.sh("tuirec record a --fixture fx --exec wait-exit -- ./app && tuirec replay").succeeds();
    assert!(scratch.read("recordings/a.cast").contains("MODE=fast"));
    scratch.script("app", "echo saving; echo MODE=fast > notes; echo MODE=slow >> .env");
    scratch.tuirec(&["replay", "--diff"]).exits(1).prints("the file .env differs");
    std::fs::remove_file(scratch.path("fx/.env")).unwrap();
    scratch.holds_nowhere("open-sesame");
}

#[test]
fn a_token_that_wraps_becomes_no_recording_in_any_way() {
    let scratch = Scratch::new();
    let wrapping = "echo ghp_a1B2c3D4e5F6g7H8; echo i9J0k1L2m3N4o5P6q7R8";
    scratch.script("app", wrapping);
    scratch.sh("tuirec record a --exec wait-exit -- ./app").exits(2).says("a secret can be read");
    assert!(!scratch.path("recordings/a.cast").exists());

    scratch.script("app", "echo fine");
    scratch.record("a", "wait-exit", &["./app"]).succeeds();
    let good = scratch.read("recordings/a.cast");
    scratch.script("app", wrapping);
    for line in [
        "record a --overwrite --exec wait-exit -- ./app",
        "replay --update --force",
        "review --accept-all --force",
    ] {
        scratch.sh(&format!("tuirec replay; tuirec {line}")).says("a secret can be read");
        assert_eq!(scratch.read("recordings/a.cast"), good, "{line}");
    }
    scratch.git(&["add", "recordings"]).succeeds();
    assert!(!scratch.git(&["cat-file", "--batch-all-objects", "--batch"]).stdout.contains("k1L2m3N4"));
}

#[test]
fn a_recording_leaves_its_place_as_soon_as_a_secret_is_drawn_in_pieces() {
    let scratch = Scratch::new();
    scratch.script("app", &format!("echo ready; read -r line; {IN_PIECES}; read -r line"));
    let mut window = Window::open(&scratch, &format!("KEY={PASSWORD} tuirec record a --secret KEY -- ./app"));
    window.shows("ready");
    assert!(scratch.path("recordings/a.cast").exists());
    window.press("\r");
    wait_until("the cast has moved", || !scratch.path("recordings/a.cast").exists());
    window.press("\r").shows("a secret can be read").exits(2);
    scratch.sh(&format!("KEY={PASSWORD} tuirec replay .tuirec/failed/a.cast")).succeeds();
}

#[test]
fn a_probe_logs_no_arguments_while_the_settings_cannot_be_read() {
    let scratch = Scratch::new();
    scratch.write("tuirec.toml", "secrets = ['KEY']\nmasksss = []\n");
    scratch.sh(&format!("KEY={PASSWORD} tuirec probe --name tool {PASSWORD}")).succeeds();
    assert!(scratch.read("probes/tool.jsonl").contains(r#""argv":[]"#));
    scratch.holds_nowhere(PASSWORD);
}

#[test]
fn no_hint_prints_a_value_that_was_declared_after_the_recording() {
    let scratch = Scratch::new();
    scratch.script("app", &format!("echo old; : > {PASSWORD}.txt"));
    scratch.record("a", "wait-exit", &["./app"]).succeeds();
    scratch.write("tuirec.toml", "secrets = ['KEY']");
    scratch.script("app", "echo new");
    let ran = scratch.sh(&format!("KEY={PASSWORD} tuirec replay --diff")).exits(1);
    assert!(!ran.to_string().contains(PASSWORD), "{ran}");
}
