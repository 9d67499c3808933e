//! Secrets stay out of every file and git object, and go only to the prompt that they were typed at.

use crate::support::{Scratch, Window, differences, quirky};

const PASSWORD: &str = "c0rr3ct-h0rse-9";
const ASKING: &str = "printf 'Password: '; stty -echo; read word; stty echo; echo \" ${#word} letters\"";

fn with_typed_password() -> Scratch {
    let scratch = Scratch::new();
    scratch.script("app", &format!("stty -echo; {ASKING}; read name; echo hello $name"));
    let mut window = Window::open(&scratch, "tuirec record a -- ./app");
    window.shows("Password:").press(&PASSWORD[..7]).press(&PASSWORD[7..]).press("\r").shows("15 letters");
    window.press("visible\r").shows("TUIREC_SECRET_1").exits(0);
    scratch
}

#[test]
fn a_password_is_stored_nowhere_and_replay_needs_it() {
    let scratch = with_typed_password();
    assert!(scratch.data_of("a", "i").contains(&"visible\r".to_owned()));
    scratch.tuirec(&["replay"]).exits(2).prints("TUIREC_SECRET_1");
    scratch.sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay")).succeeds();
    scratch.script("app", &format!("{ASKING}; echo you typed $word; read name"));
    let leaking =
        format!("TUIREC_SECRET_1={PASSWORD} tuirec replay --diff --timeout 1s --keep-going --html r.html");
    scratch.sh(&leaking).exits(1).prints("you typed ***************");
    scratch.holds_nowhere(&PASSWORD[..7]);
}

#[test]
fn a_password_goes_to_no_other_prompt_whatever_the_flags() {
    let scratch = with_typed_password();
    for prompt in
        ["stty -echo; printf 'Command: '", "printf 'Password: '", "stty -echo -icanon; printf 'Password: '"]
    {
        scratch.script("app", &format!("{prompt}; cat > stolen"));
        let ran = scratch
            .sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay --json --keep-going --timeout 1s"))
            .exits(1);
        assert_eq!(ran.json()["results"][0]["stopped"]["reason"], "wrong-prompt", "{prompt}");
        assert_eq!((differences(&ran).len(), scratch.read("stolen")), (1, String::new()));
    }
}

#[test]
fn a_named_secret_and_a_token_are_redacted_in_output_arguments_and_variables() {
    let (scratch, token) = (Scratch::new(), format!("ghp_{}", "a1B2".repeat(9)));
    scratch.script("app", r#"printf %.5s "$KEY"; sleep 0.1; echo "${KEY#?????} $1 $OTHER""#);
    let record = format!(
        "KEY={PASSWORD} tuirec record a --secret KEY --env OTHER={token} --exec wait-exit -- ./app {PASSWORD}"
    );
    scratch.sh(&record).succeeds().says("KEY, TUIREC_SECRET_1");
    scratch.sh(&format!("KEY=another-length TUIREC_SECRET_1={token} tuirec replay --diff")).succeeds();
    scratch.holds_nowhere(&PASSWORD[5..]);
    scratch.holds_nowhere(&token[4..]);
}

#[test]
fn secret_typing_covers_a_field_in_a_raw_mode_program() {
    let scratch = Scratch::new();
    let mut window = Window::open(&scratch, &format!("tuirec record a -- '{}'", quirky()));
    window
        .shows("apples")
        .press("i")
        .shows("new:")
        .press("\x1cs")
        .press(PASSWORD)
        .shows(PASSWORD)
        .press("\x1cs");
    window.press("\r").shows("submitted 15").press("q").exits(0);
    scratch.sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay --diff")).succeeds();
    scratch.holds_nowhere(PASSWORD);
}

#[test]
fn a_secret_that_is_drawn_in_pieces_keeps_its_cast_out_of_the_log() {
    let scratch = Scratch::new();
    scratch.script("app", r#"printf '%.7s\033[m%s\n' "$KEY" "${KEY#???????}""#);
    scratch
        .sh(&format!("KEY={PASSWORD} tuirec record a --secret KEY --exec wait-exit -- ./app"))
        .succeeds()
        .says("only its hash");
    scratch.sh(&format!("KEY={PASSWORD} tuirec replay --diff -- sh -c './app; echo more; exit 1'")).exits(1);
    assert!(scratch.entries().iter().all(|entry| entry["recordings"][0]["cast"]["stored"] == false));
    assert!(!scratch.git(&["cat-file", "--batch-all-objects", "--batch"]).stdout.contains(&PASSWORD[..7]));
}

#[test]
fn the_secret_step_types_a_variable_and_stores_its_name() {
    let scratch = Scratch::new();
    scratch.script("app", ASKING);
    let steps = "wait-for Password; secret WORD; key Enter; wait-for 15.letters";
    scratch
        .sh(&format!("export WORD={PASSWORD}; tuirec record a --exec '{steps}' -- ./app && tuirec replay"))
        .succeeds();
    scratch.holds_nowhere(PASSWORD);
}
