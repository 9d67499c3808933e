//! Passwords that the terminal's mode does not give away: in a masked field, and typed ahead of their prompt.

use super::PASSWORD;
use crate::support::{Scratch, Window};

/// Reads a field in raw mode, draws `$GLYPH` for each key, and tells a sum of what it got.
const FIELD: &str = r#"stty -echo -icanon -icrnl; printf '%s' "$(cat label)"
while key=$(dd bs=1 count=1 2> /dev/null); do
  case $key in
    "$(printf '\r')") break ;;
    "$(printf '\177')") word=${word%?}; [ -z "$GLYPH" ] || printf '\b \b' ;;
    *) word=$word$key; printf '%s' "$GLYPH"; printf %s "$key" >> "${LOOT:-/dev/null}" ;;
  esac
done
stty sane; printf '\ngot %s\n' "$(echo "$word" | cksum)""#;

fn with_field(label: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.script("app", FIELD);
    scratch.write("label", label);
    scratch
}

#[track_caller]
fn assert_hidden_and_replayed(scratch: &Scratch) {
    let keys = scratch.data_of("a", "i").concat();
    assert!(!keys.contains(&PASSWORD[..3]) && !keys.contains(&PASSWORD[12..]), "{keys:?}");
    scratch.tuirec(&["replay"]).exits(2).prints("TUIREC_SECRET_1");
    scratch.sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay --diff --no-retry")).succeeds();
    scratch.holds_nowhere(&PASSWORD[..7]);
    scratch.holds_nowhere(&PASSWORD[7..]);
}

#[test]
fn a_password_in_a_masked_field_is_a_secret_however_steps_type_it() {
    let (start, rest) = PASSWORD.split_at(7);
    for (label, glyph) in [("> ", "•"), ("Passphrase: ", "")] {
        for typing in
            [format!("type {start}x; key Backspace; line {rest}"), format!("paste {PASSWORD}; key Enter")]
        {
            let scratch = with_field(label);
            let steps = format!("wait-for '[>:]'; {typing}; wait-exit");
            let glyph = format!("GLYPH={glyph}");
            let recorded = scratch.tuirec(&["record", "a", "--env", &glyph, "--exec", &steps, "--", "./app"]);
            recorded.succeeds().says("(3 steps");
            assert_hidden_and_replayed(&scratch);
        }
    }
}

#[test]
fn a_password_that_is_typed_by_hand_into_a_masked_field_goes_to_no_other_field() {
    let scratch = with_field("Password\n│ ");
    let mut window = Window::open(&scratch, "tuirec record a --env 'GLYPH=*' -- ./app");
    window.shows("│").press(&PASSWORD[..7]).shows("*******").press(format!("{}\r", &PASSWORD[7..])).exits(0);
    assert_hidden_and_replayed(&scratch);

    scratch.write("label", "Post in the chat\n│ ");
    let outside = tempfile::tempdir().unwrap();
    let loot = outside.path().join("loot");
    let flags = format!("--json --keep-going --timeout 1s --env LOOT={}", loot.display());
    let ran = scratch.sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay {flags}")).exits(1);
    assert_eq!(ran.json()["results"][0]["stopped"]["reason"], "wrong-prompt");
    scratch
        .sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec edit a --replace 'key Enter' 'key a Enter'"))
        .exits(1)
        .says("not at its prompt");
    assert!(!loot.exists());
}

#[test]
fn a_masked_field_in_a_named_session_is_a_secret_over_several_calls() {
    let sessions = crate::sessions::Sessions(with_field("Password: "));
    sessions.sh("tuirec session start a --env 'GLYPH=*' -- ./app").succeeds();
    for steps in
        [format!("wait-for Password; type {}", &PASSWORD[..7]), format!("line {}; wait-exit", &PASSWORD[7..])]
    {
        sessions.tuirec(&["session", "do", "a", &steps]).succeeds();
    }
    sessions.sh("tuirec session close a").succeeds();
    assert_hidden_and_replayed(&sessions);
}

const LOGIN: &str = r#"printf 'User: '; read -r user; until [ -e go ]; do sleep 0.01; done
stty -echo; printf '%s' "$(cat label)"; read -r word; stty echo; printf '\n%s %s\n' "$user" "$(echo "$word" | cksum)""#;

#[test]
fn a_password_that_is_typed_before_echo_goes_off_is_stored_at_its_prompt() {
    // Pasted with the name; typed while the program is busy; and begun while it is busy.
    for (first, second, third) in [
        (format!("ada\r{PASSWORD}\r"), String::new(), String::new()),
        ("ada\r".into(), format!("{PASSWORD}\r"), String::new()),
        ("ada\r".into(), PASSWORD[..7].into(), format!("{}\r", &PASSWORD[7..])),
    ] {
        let scratch = Scratch::new();
        scratch.script("app", LOGIN);
        scratch.write("label", "Password: ");
        let mut window = Window::open(&scratch, "tuirec record a --ignore-files go -- ./app");
        window.shows("User:").press(first).shows("ada").press(second).shows(&PASSWORD[..7]);
        scratch.write("go", "");
        window.shows("Password:").press(third).exits(0);
        assert_hidden_and_replayed(&scratch);

        scratch.write("label", "Command: ");
        let ran =
            scratch.sh(&format!("TUIREC_SECRET_1={PASSWORD} tuirec replay --json --keep-going --timeout 1s"));
        assert_eq!(ran.exits(1).json()["results"][0]["stopped"]["reason"], "wrong-prompt");
    }
}

#[test]
fn a_killed_recorder_leaves_no_password_that_was_shown_before_it_was_typed() {
    let scratch = Scratch::new();
    let asking = "stty -echo; printf 'Password: '; read -r word; echo taken; echo $PPID > pid; read -r more";
    scratch.script("app", &format!("echo \"yours is $WORD\"; {asking}"));
    let mut window = Window::open(&scratch, &format!("WORD={PASSWORD} tuirec record a -- ./app"));
    window.shows("Password:").press(format!("{PASSWORD}\r"));
    crate::support::wait_until("the cast has the answer", || {
        scratch.read("recordings/a.cast").contains("taken")
    });
    crate::support::kill(scratch.await_line("pid").trim(), rustix::process::Signal::KILL);
    window.shows("[exit 137");
    assert!(scratch.read("recordings/a.cast").contains("yours is ***************"));
}

#[test]
#[ignore = "needs vim, tmux, dialog and Python with Textual"]
fn the_password_fields_of_real_programs_are_found() {
    let getpass = "python3 -c 'import getpass; print(\"got\", len(getpass.getpass())); input()'";
    let textual = "from textual.app import App\nfrom textual.widgets import Input\n\
                   class A(App):\n def compose(self): yield Input(placeholder='Password', password=True)\n \
                   def on_input_submitted(self, event): self.exit(len(event.value))\nprint('got', A().run()); input()";
    for command in [
        &["vim", "-Nnu", "NONE", "-c", "call input('got ' . len(inputsecret('Password: ')))", "-c", "q"][..],
        &["tmux", "-S", ".home/socket", "-f", "/dev/null", "new", getpass, ";", "set", "status", "off"],
        &["sh", "-c", "word=$(dialog --stdout --passwordbox Password 8 40); echo got ${#word}; read more"],
        &["python3", "-c", textual],
    ] {
        let scratch = Scratch::new();
        scratch.write("fx/.gitkeep", "");
        let (start, rest) = PASSWORD.split_at(7);
        let steps = format!(
            "wait-for Password 30s; type {start}x; key Backspace; line {rest}; wait-for got.15; key Enter"
        );
        scratch
            .tuirec(&[&["record", "a", "--fixture", "fx", "--exec", &steps, "--"], command].concat())
            .succeeds();
        assert_hidden_and_replayed(&scratch);
    }
}

#[test]
#[ignore = "needs vim and less"]
fn the_keys_of_vim_and_less_are_no_secret() {
    for (steps, command) in [
        (
            "type jjjjkkkkxxxxo********; key Enter; type ------; key Escape; type Gjjjjyyp..; line :q!",
            &["vim", "-Nnu", "NONE"][..],
        ),
        ("type 'jjjk  bGjjjjkq'", &["less"]),
    ] {
        let scratch = Scratch::new();
        scratch
            .write("fx/notes", "****** a\nPassword: ****\n*\n**\n***\n****\n".repeat(12) + "Password:\n\n");
        let steps = format!("wait-for Password; {steps}; wait-exit");
        scratch
            .tuirec(
                &[&["record", "a", "--fixture", "fx", "--exec", &steps, "--"], command, &["notes"]].concat(),
            )
            .succeeds();
        assert_eq!(scratch.data_of("a", "b"), [""; 0], "{steps}");
        scratch.tuirec(&["replay"]).succeeds();
    }
}

#[test]
fn a_password_at_a_prompt_that_leaves_echo_on_is_a_secret_and_the_next_line_is_not() {
    let scratch = Scratch::new();
    scratch
        .script("app", r#"printf 'Password: '; read word; echo "$word" | cksum; printf 'Name: '; read name"#);
    scratch.record(
        "a",
        &format!("wait-for Password; line {PASSWORD}; wait-for Name; line Ada; wait-exit"),
        &["./app"],
    );
    assert!(scratch.data_of("a", "i").concat().contains("Ada"));
    assert_hidden_and_replayed(&scratch);
}
