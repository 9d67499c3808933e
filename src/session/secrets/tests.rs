use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::cast::{Event, Timed};
use crate::screen::Emulator;

fn knowing(value: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.insert("TOKEN", value.into());
    secrets
}

fn token() -> String {
    format!("ghp_{}", "a1B".repeat(12))
}

fn input(keys: &str) -> Event {
    Event::Input(Template::of(keys.as_bytes()))
}

/// The joined output and the single inputs that come out of the redactor.
fn redacted(events: impl IntoIterator<Item = Event>, secrets: &mut Secrets) -> (String, Vec<String>) {
    let (mut output, mut inputs) = (String::new(), Vec::new());
    let mut keep = |timed: Timed| match timed.event {
        Event::Output(text) => output += &text,
        Event::Input(keys) => inputs.push(keys.to_string()),
        _ => {}
    };
    let mut redactor = Redactor::default();
    events
        .into_iter()
        .for_each(|event| redactor.push(Timed { time: Duration::ZERO, event }, secrets, &mut keep));
    redactor.finish(secrets, &mut keep);
    (output, inputs)
}

fn typed_with_echo(text: &str) -> Vec<Event> {
    text.chars().flat_map(|c| [input(&c.to_string()), Event::Output(c.into())]).collect()
}

fn hidden(reads: &[&str], canonical: bool) -> (Vec<String>, Secrets) {
    let (mut typing, mut secrets) = (HiddenTyping::default(), Secrets::default());
    let events: Vec<_> = reads
        .iter()
        .flat_map(|keys| typing.type_keys(Duration::ZERO, keys.as_bytes(), canonical, &mut secrets))
        .collect();
    (redacted(events.into_iter().map(|timed| timed.event), &mut secrets).1, secrets)
}

#[test]
fn a_secret_typed_key_by_key_becomes_one_gap() {
    let (output, inputs) = redacted(typed_with_echo("h hunter2!"), &mut knowing("hunter2"));
    assert_eq!(output, "h *******!");
    assert_eq!(inputs, ["h", " ", "${TOKEN}", "!"]);
}

#[test]
fn a_token_keeps_its_prefix_and_gets_a_number() {
    let mut secrets = Secrets::default();
    let (output, inputs) = redacted(typed_with_echo(&format!("{} ", token())), &mut secrets);
    assert_eq!(output, format!("ghp_{} ", "*".repeat(36)));
    assert_eq!(inputs, ["g", "h", "p", "_", "${TUIREC_SECRET_1}", " "]);
    assert_eq!(secrets.value("TUIREC_SECRET_1"), Some(token().as_bytes()));
    // Replay knows the value from the start, and must hide just as much.
    assert_eq!(secrets.redact(&token()), output.trim_end());
}

#[test]
fn ordinary_text_is_neither_changed_nor_held() {
    let text = "npm_config_user_agent_and_a_long_tail_of_more_words ghp_short disks";
    let mut passed = Vec::new();
    let timed = Timed { time: Duration::ZERO, event: Event::Output(text.into()) };
    Redactor::default().push(timed.clone(), &mut Secrets::default(), &mut |timed| passed.push(timed));
    assert_eq!(passed, [timed]);
}

#[test]
fn a_placeholder_has_the_width_of_its_secret() {
    assert_eq!(knowing("pä界ss").redact("<pä界ss>"), "<******>");
    assert_eq!(
        knowing("first line\nsecond line").redact("first line\r\nsecond line"),
        "**********\r\n***********"
    );
}

#[test]
fn a_hidden_line_is_stored_as_it_was_read() {
    let (inputs, secrets) =
        hidden(&["x", "\x15", "pä", "\x7f", "ass word\x17", "1\rdropped\x03", "\r"], true);
    assert_eq!(inputs, ["${TUIREC_SECRET_1}", "\r", "\x03", "\r"]);
    assert_eq!(secrets.value("TUIREC_SECRET_1"), Some(&b"pass 1"[..]));
}

#[test]
fn kitty_keys_are_secret_with_their_releases() {
    let (inputs, secrets) = hidden(&["\x1b[97;2u", "\x1b[97;2:3u", "b", "\t", "c\r"], false);
    assert_eq!(inputs, ["${TUIREC_SECRET_1}", "\t", "${TUIREC_SECRET_2}", "\r"]);
    assert_eq!(secrets.value("TUIREC_SECRET_1"), Some(&b"Ab"[..]));
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_secret_never_survives_any_split(
        secret in prop_oneof!["[abé]{4,9}", Just(token())],
        around in prop::collection::vec("[abg ]{0,6}", 2..4),
        cuts in prop::collection::vec(1..9usize, 1..9),
    ) {
        let text: Vec<char> = around.join(&secret).chars().collect();
        let (mut pieces, mut rest) = (Vec::<String>::new(), text.as_slice());
        for length in cuts.iter().cycle() {
            let Some(piece) = rest.split_off(..rest.len().min(*length)).filter(|piece| !piece.is_empty()) else { break };
            pieces.push(piece.iter().collect());
        }
        let mut secrets = knowing(&secret);
        let events = pieces.iter().flat_map(|piece| [input(piece), Event::Output(piece.clone())]);
        let (output, inputs) = redacted(events, &mut secrets);
        prop_assert!(!output.contains(&secret) && !inputs.concat().contains(&secret));

        let (mut emulator, mut redactor) = (Emulator::new("200x1".parse().unwrap()), ScreenRedactor::default());
        for piece in &pieces {
            let shown = redactor.redact(piece, &knowing(&secret), &mut emulator);
            emulator.feed(shown.as_ref().unwrap_or(piece), None);
        }
        prop_assert_eq!(emulator.screen().text(), output.trim_end());
    }
}
