//! Spells out how one request differs from another.

use serde_json::Value;

use super::rules::is_all_masked;
use crate::judge::json::{brief, masked_at, replaced_texts};
use crate::judge::{DetailLine, JsonChange, Masks, Sign, json_changes, text_diff};
use crate::recording::http::RequestContent;

pub struct RequestChange {
    /// The same for the same change in another request, wherever in an array it is there.
    pub identity: String,
    pub lines: Vec<DetailLine>,
    pub texts: Vec<(String, String)>,
}

pub fn changes(old: &RequestContent, new: &RequestContent, masks: &Masks) -> Vec<RequestChange> {
    let titles = [old, new].map(|content| Value::from(content.title.as_str()));
    let mut found = json_changes(&titles[0], &titles[1], masks);
    let added = new.fields.keys().filter(|name| !old.fields.contains_key(*name));
    for name in old.fields.keys().chain(added) {
        let (old, new) = (old.fields.get(name), new.fields.get(name));
        let masked = |value: Option<&Value>| value.map(|value| masked_at(name, value, masks));
        let is_same = old.zip(new).is_some_and(|(old, new)| json_changes(old, new, masks).is_empty());
        if !is_same && masked(old) != masked(new) {
            found.push(JsonChange { pointer: name.clone(), old, new });
        }
    }
    found.extend(json_changes(&old.body, &new.body, masks));
    // What is masked whole may also be absent.
    found.retain(|JsonChange { pointer, old, new }| {
        old.xor(*new).is_none_or(|value| !is_all_masked(&format!("{pointer}: {value}"), masks))
    });
    found.iter().map(|change| spelt_out(change, masks)).collect()
}

fn spelt_out(change: &JsonChange, masks: &Masks) -> RequestChange {
    let place = if change.pointer.is_empty() { "body" } else { &change.pointer };
    let texts = change.old.and_then(Value::as_str).zip(change.new.and_then(Value::as_str));
    let lines = match texts {
        Some((old, new)) if old.contains('\n') || new.contains('\n') => {
            let mut lines = vec![DetailLine::new(Sign::Changed, &format!("{place}:"))];
            lines.extend(text_diff(old, new, masks));
            lines
        }
        _ => vec![change.line()],
    };
    // A conversation repeats a text in each turn, and not always at the same pointer.
    let edited = lines.iter().filter(|line| matches!(line.sign, Sign::Removed | Sign::Added));
    let mut identity: String =
        edited.map(|line| format!("{}{}", line.sign.symbol(), masks.apply(&line.text))).collect();
    if identity.is_empty() {
        identity = place.split('/').filter(|part| part.parse::<usize>().is_err()).collect();
        identity.extend(
            [change.old, change.new]
                .map(|value| format!("{:?}", value.map(|value| masked_at("", value, masks)))),
        );
    }
    RequestChange { identity, lines, texts: replaced_texts(std::slice::from_ref(change), masks) }
}

/// The query and the body of a request that only one run has.
pub fn summary(content: &RequestContent, sign: Sign) -> Vec<DetailLine> {
    let query = content.fields.iter().filter(|(name, _)| name.starts_with('?'));
    let mut lines: Vec<_> = query.map(|(name, value)| format!("{name}: {}", brief(Some(value)))).collect();
    if content.body != "" && !content.body.is_null() {
        lines.push(content.body.to_string());
    }
    lines.iter().map(|line| DetailLine::new(sign, line)).collect()
}
