//! What must hold for any text that a user or a program gives.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::time::Duration;

use serde_json::Value;

use super::lines;
use crate::base::scratch::ScratchPath;
use crate::base::{ClockTime, Glob, Interval, Mask, Size, StepSet, duration};
use crate::judge::{Masks, Pattern, find_text, json_changes};
use crate::project::presets::Preset;
use crate::project::{Config, Project};
use crate::recording::cast::{Event, Timed};
use crate::recording::probe::{Call, Message, Side};
use crate::recording::secrets::{Redactor, Secrets};
use crate::run::steps::{Script, read_handler};
use crate::terminal::screen::Emulator;

/// If `text` can be read as a `T`, what that prints reads the same.
fn reads_back<T: FromStr + Display + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse::<T>().ok(), Some(value));
    }
}

/// The first line is a regex or a stored mask, and the rest is output. A screen equals itself under any mask.
pub fn masks(bytes: &[u8]) {
    let [given, output] = lines(bytes);
    let mut emulator = Emulator::new(Size::nearest(9, 4));
    emulator.feed(&output, None);
    let screen = emulator.screen();
    find_text(&screen, &given);
    if let Ok(pattern) = Pattern::new(&given) {
        assert_eq!(pattern.to_string(), given);
        pattern.is_on(&screen);
    }
    let mask = serde_json::from_str(&given).unwrap_or(Mask::Regex(given));
    assert_eq!(serde_json::from_value::<Mask>(serde_json::json!(mask)).unwrap(), mask);
    if let Ok(masks) = Masks::new([mask]).map(|masks| masks.at(1)) {
        masks.apply(&output);
        masks.visible(&screen);
        assert!(masks.same_screen(&screen, &screen));
    }
}

/// Two lines of JSON. Each change has a pointer that leads to it, and values that differ have a change.
pub fn state(bytes: &[u8]) {
    let [Ok(old), Ok(new)] = lines(bytes).map(|line| serde_json::from_str::<Value>(&line)) else { return };
    let changes = json_changes(&old, &new, &Masks::default());
    for change in &changes {
        // An index counts in the old array, where the item is in that.
        assert!(change.old.is_none() || old.pointer(&change.pointer) == change.old, "{change}");
    }
    let may_equal_as_numbers = bytes.iter().any(u8::is_ascii_digit);
    assert!(changes.is_empty() == (old == new) || (changes.is_empty() && may_equal_as_numbers));
}

/// The first line is a secret, and each further one a piece of output, in which it does not survive.
pub fn secret(bytes: &[u8]) {
    let [value, output] = lines(bytes);
    let mut secrets = Secrets::default();
    secrets.insert("V", value.clone().into());
    let (mut redactor, mut stored) = (Redactor::default(), String::new());
    let mut store = |timed: Timed| {
        if let Event::Output(text) = timed.event {
            stored += &text;
        }
    };
    for piece in output.split('\n') {
        redactor.push(
            Timed { time: Duration::ZERO, event: Event::Output(piece.into()) },
            &mut secrets,
            &mut store,
        );
    }
    redactor.finish(&mut secrets, &mut store);
    let is_searched = value.len() >= 4 && value.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'*');
    assert!(!is_searched || !stored.contains(&value), "{stored:?}");
}

/// `tuirec.toml`, a preset, a handler's steps, and each value that a flag takes.
pub fn settings(bytes: &[u8]) {
    let [text] = lines(bytes);
    if let Ok(config) = Config::parse(&text) {
        let _ = Masks::of_project(&Project { root: "/project".into(), config });
    }
    if let Ok(preset) = toml::from_str::<Preset>(&text) {
        let _ = Masks::new(preset.masks.into_iter().chain(preset.requests.masks));
    }
    let _ = (read_handler(&text), duration::parse(&text), Mask::parse_rectangle(&text), text.parse::<Glob>());
    reads_back::<ClockTime>(&text);
    reads_back::<Interval>(&text);
    reads_back::<StepSet>(&text);
    reads_back::<Size>(&text);
}

/// A mistake in a tape names its file.
pub fn tape(bytes: &[u8]) {
    let [text] = lines(bytes);
    // That command would open any file.
    let path = ScratchPath::holding("tape", text.replace("Source", "Sleep").as_bytes()).unwrap();
    if let Err(error) = Script::read(&path) {
        assert!(error.message().starts_with(&*path.to_string_lossy()), "{error}");
    }
}

/// An entry of the log has a subject of one line, and can be written and read again.
pub fn entry(bytes: &[u8]) {
    #[cfg(feature = "audit")]
    if let Ok(entry) = serde_json::from_slice::<crate::audit::Entry>(bytes) {
        assert!(!entry.subject().contains('\n'));
        let again: crate::audit::Entry = serde_json::from_value(serde_json::json!(entry)).unwrap();
        assert_eq!(again.subject(), entry.subject());
    }
}

/// Any line of an MCP client can be answered, and stored in a call that can be read again.
pub fn message(bytes: &[u8]) {
    let call =
        Call { message: Some(Message::of(Side::Client, bytes)), ..Call::now("p".as_ref(), [].into_iter()) };
    crate::run::probe::mcp::answer(bytes, &call);
    serde_json::from_slice::<Call>(&call.to_line()).unwrap();
}
