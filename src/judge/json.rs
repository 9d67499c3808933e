//! Compares two JSON values, and names each change by its pointer (RFC 6901).

use std::collections::{HashMap, VecDeque};
use std::fmt;

use serde_json::{Map, Value};

use super::Masks;
use super::alignment::diff;
use super::detail::{DetailLine, Sign, from_first_change, replaced_lines};
use crate::base::text::shortened;

/// Of a value in a line.
const MAX_VALUE_CHARS: usize = 150;

/// It prints as `/focus: "editor" -> "sidebar"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonChange<'a> {
    pub pointer: String,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

impl JsonChange<'_> {
    pub fn line(&self) -> DetailLine {
        DetailLine::new(Sign::Changed, &self.in_words([self.old, self.new].map(whole)))
            .with_brief(&self.to_string())
    }

    fn in_words(&self, [old, new]: [String; 2]) -> String {
        let place = if self.pointer.is_empty() { String::new() } else { format!("{}: ", self.pointer) };
        format!("{place}{old} -> {new}")
    }
}

impl fmt::Display for JsonChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_words(from_first_change(&whole(self.old), &whole(self.new), MAX_VALUE_CHARS)))
    }
}

fn whole(value: Option<&Value>) -> String {
    value.map_or_else(|| "(absent)".to_owned(), Value::to_string)
}

pub(super) fn brief(value: Option<&Value>) -> String {
    shortened(&whole(value), MAX_VALUE_CHARS)
}

/// The order of keys does not count, and 1 equals 1.0. Masks apply to keys, to values, and to
/// `POINTER: VALUE`, so `/saved_at: .*` hides one value.
pub fn json_changes<'a>(old: &'a Value, new: &'a Value, masks: &Masks) -> Vec<JsonChange<'a>> {
    let mut walk = JsonWalk { masks, changes: Vec::new() };
    walk.values(String::new(), Some(old), Some(new));
    walk.changes
}

/// The values and the keys that took another's place, as masks see them.
pub(super) fn replaced_texts(changes: &[JsonChange], masks: &Masks) -> Vec<(String, String)> {
    let (mut pairs, mut gone, mut come) = (Vec::new(), Vec::new(), Vec::new());
    for JsonChange { pointer, old, new } in changes {
        let key = pointer.rsplit('/').next().unwrap_or_default().to_owned();
        match (old, new) {
            (Some(Value::String(old)), Some(Value::String(new)))
                if old.contains('\n') || pointer.is_empty() =>
            {
                pairs.extend(replaced_lines(old, new, masks));
            }
            (Some(old), Some(new)) => pairs.push((format!("{pointer}: {old}"), format!("{pointer}: {new}"))),
            (Some(_), None) => gone.push(key),
            (None, _) => come.push(key),
        }
    }
    pairs.extend(gone.into_iter().zip(come));
    pairs
}

/// `json` with each key, string and number put through `change`. A number that it alters becomes a string.
pub fn map_texts(json: &Value, change: &dyn Fn(&str) -> String) -> Value {
    match json {
        Value::String(text) => change(text).into(),
        Value::Number(number) => match change(&number.to_string()) {
            same if same == number.to_string() => json.clone(),
            altered => altered.into(),
        },
        Value::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(members) => Value::Object(
            members.iter().map(|(key, value)| (change(key), map_texts(value, change))).collect(),
        ),
        Value::Null | Value::Bool(_) => json.clone(),
    }
}

/// `POINTER: VALUE` under the masks. Unless a mask reaches from the pointer into it, a text is masked as
/// its lines: JSON has them all in one, where `took .*` would hide the lines after its own.
pub(super) fn masked_at(pointer: &str, value: &Value, masks: &Masks) -> String {
    let (start, line) = (masks.apply(pointer) + ": ", masks.apply(&format!("{pointer}: {value}")));
    match value {
        Value::String(text) if line.starts_with(&start) && text.contains('\n') => {
            format!("{start}{:?}", masks.apply(text))
        }
        _ => line,
    }
}

struct JsonWalk<'a, 'm> {
    masks: &'m Masks,
    changes: Vec<JsonChange<'a>>,
}

impl<'a> JsonWalk<'a, '_> {
    fn values(&mut self, pointer: String, old: Option<&'a Value>, new: Option<&'a Value>) {
        match (old, new) {
            _ if old == new => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => self.objects(&pointer, old, new),
            (Some(Value::Array(old)), Some(Value::Array(new))) => self.arrays(&pointer, old, new),
            (Some(old), Some(new)) if self.are_alike(&pointer, old, new) => {}
            _ => self.changes.push(JsonChange { pointer, old, new }),
        }
    }

    fn are_alike(&self, pointer: &str, old: &Value, new: &Value) -> bool {
        let apply = |text: &str| self.masks.apply(text);
        let by_value = match (old, new) {
            (Value::String(old), Value::String(new)) => apply(old) == apply(new),
            (Value::Number(old), Value::Number(new)) => {
                ((old.is_f64() || new.is_f64()) && old.as_f64() == new.as_f64())
                    || apply(&old.to_string()) == apply(&new.to_string())
            }
            _ => false,
        };
        by_value || masked_at(pointer, old, self.masks) == masked_at(pointer, new, self.masks)
    }

    fn objects(&mut self, pointer: &str, old: &'a Map<String, Value>, new: &'a Map<String, Value>) {
        let below = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        // A key may itself be a masked id.
        let mut new_keys: HashMap<String, VecDeque<&String>> = HashMap::new();
        for key in new.keys().filter(|key| !old.contains_key(*key)) {
            new_keys.entry(self.masks.apply(key)).or_default().push_back(key);
        }
        for (key, value) in old {
            let mut partner = new.get(key);
            if partner.is_none() {
                let renamed = new_keys.get_mut(&self.masks.apply(key)).and_then(VecDeque::pop_front);
                partner = renamed.map(|key| &new[key]);
            }
            self.values(below(key), Some(value), partner);
        }
        let mut added: Vec<_> = new_keys.into_values().flatten().collect();
        added.sort();
        for key in added {
            self.values(below(key), None, new.get(key));
        }
    }

    /// An item that comes or goes is one change, and not one for each later item.
    fn arrays(&mut self, pointer: &str, old: &'a [Value], new: &'a [Value]) {
        let before = self.changes.len();
        self.items(pointer, (0, old), (0, new));
        if self.changes.len() <= before + 1 || old.len() == new.len() {
            return;
        }
        self.changes.truncate(before);
        let [old_keys, new_keys] = [old, new]
            .map(|items| items.iter().map(|item| self.masks.apply(&item.to_string())).collect::<Vec<_>>());
        // Items with equal keys are compared too. A key is one line of JSON, in which a mask such as
        // `took .*` also hides the values after its own.
        for (_, was, is) in diff(&old_keys, &new_keys).iter().map(|edit| edit.as_tag_tuple()) {
            self.items(pointer, (was.start, &old[was]), (is.start, &new[is]));
        }
    }

    /// Pairs two runs of items in order. Each comes with the index of its first.
    fn items(&mut self, pointer: &str, old: (usize, &'a [Value]), new: (usize, &'a [Value])) {
        for offset in 0..old.1.len().max(new.1.len()) {
            let index = offset + if offset < old.1.len() { old.0 } else { new.0 };
            self.values(format!("{pointer}/{index}"), old.1.get(offset), new.1.get(offset));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::Mask;

    fn changes(old: Value, new: Value) -> Vec<String> {
        let masks = Masks::new([r"id-\d+", "/saved_at: .*"].map(|regex| Mask::Regex(regex.into()))).unwrap();
        json_changes(&old, &new, &masks).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn each_change_has_its_pointer() {
        assert_eq!(
            changes(
                json!({"focus": "editor", "a/b": {"~": 1}, "gone": null, "same": 1}),
                json!({"focus": "sidebar", "a/b": {"~": "1"}, "new": [], "same": 1.0}),
            ),
            [
                r#"/a~1b/~0: 1 -> "1""#,
                r#"/focus: "editor" -> "sidebar""#,
                "/gone: null -> (absent)",
                "/new: (absent) -> []",
            ]
        );
        assert_eq!(changes(json!(u64::MAX), json!(u64::MAX - 1)).len(), 1);
    }

    #[test]
    fn a_mask_for_the_rest_of_a_line_leaves_the_next_line() {
        let masks = Masks::new([Mask::Regex("took .*".into())]).unwrap();
        let differs = |new: &str| !json_changes(&json!(["took 1s\nok"]), &json!([new]), &masks).is_empty();
        assert_eq!([differs("took 2s\nok"), differs("took 2s\nfailed")], [false, true]);
    }

    #[test]
    fn an_inserted_item_is_one_change() {
        assert_eq!(changes(json!([1, 2, 3]), json!([0, 1, 2, 3])), ["/0: (absent) -> 0"]);
        assert_eq!(changes(json!([1, 2]), json!([2, 1])), ["/0: 1 -> 2", "/1: 2 -> 1"]);
    }

    #[test]
    fn masks_apply_to_keys_values_and_pointers_and_hide_nothing_else() {
        let state = |id: &str, time: u32, n: u32| json!({id: {"of": id, "n": n}, "saved_at": time});
        assert_eq!(changes(state("id-1", 5, 0), state("id-22", 6, 0)), [""; 0]);
        assert_eq!(changes(state("id-1", 5, 0), state("id-22", 6, 1)), ["/id-1/n: 0 -> 1"]);
    }

    #[test]
    fn a_long_value_is_whole_in_its_line_and_brief_from_its_change() {
        let [old, new] = ["a", "b"].map(|last| json!("x".repeat(500) + last));
        let line = JsonChange { pointer: "/a".into(), old: Some(&old), new: Some(&new) }.line();
        assert_eq!(line.text, format!("/a: {old} -> {new}"));
        assert_eq!(line.brief(), format!("/a: ...{0}a\" -> ...{0}b\"", "x".repeat(30)));
    }
}
