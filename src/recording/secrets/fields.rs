//! Redacts a value by the JSON that it is stored as, so that a field or an event that is added later is
//! covered with no change here.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{DISTINCT_BYTES, SecretMatch, Secrets, hide};
use crate::base::Mask;
use crate::recording::cast::{Body, Event, Header, HttpEvent, HttpPart, Remark};
use crate::recording::http::encoding::decoded;

/// The project's own paths are in git anyway, and a replay needs them. A gap holds only a variable's name.
const KEPT_IN_HEADER: &[&str] = &["folder", "fixture", "root", "secret"];

#[derive(Clone, Copy)]
struct Rules {
    /// Shorter secrets stay.
    least: usize,
    /// The values of these keys stay.
    kept: &'static [&'static str],
}

/// One pass over a JSON value. It numbers the texts that hold a secret, in the order it meets them.
struct JsonPass<'a> {
    secrets: &'a Secrets,
    rules: Rules,
    /// The numbers of the texts to redact. `None` for all.
    chosen: Option<&'a [usize]>,
    hits: usize,
}

impl JsonPass<'_> {
    fn secrets_in(&mut self, bytes: &[u8], least: usize) -> Vec<SecretMatch> {
        let mut found = self.secrets.find(bytes);
        found.retain(|one| one.whole.len() >= least);
        if !found.is_empty() {
            if self.chosen.is_some_and(|chosen| !chosen.contains(&self.hits)) {
                found.clear();
            }
            self.hits += 1;
        }
        found
    }

    fn text(&mut self, text: &str, least: usize) -> String {
        hide(text, 0, &self.secrets_in(text.as_bytes(), least))
    }

    /// `None` if they hold no secret.
    fn bytes(&mut self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let found = self.secrets_in(&bytes, self.rules.least);
        super::hide_bytes(&mut bytes, &found);
        (!found.is_empty()).then_some(bytes)
    }

    fn value(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text, self.rules.least).into(),
            Value::Number(number) => {
                // A PIN may be stored as a number. One that is only a part of a number is there by chance.
                let digits = number.to_string();
                let redacted = self.text(&digits, self.rules.least.max(digits.len()));
                if redacted == digits { value.clone() } else { redacted.into() }
            }
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| self.field(key, value)).collect::<Map<_, _>>().into()
            }
            Value::Null | Value::Bool(_) => value.clone(),
        }
    }

    /// Bytes that are not text are stored under a key whose name ends in their encoding. A program may have
    /// such a key too, and the encoded text may itself be the secret.
    fn field(&mut self, key: &str, value: &Value) -> (String, Value) {
        let redacted_key = self.text(key, DISTINCT_BYTES);
        if self.rules.kept.contains(&key) {
            return (redacted_key, value.clone());
        }
        let encoded = |encoding: &str| value.as_str().filter(|_| key.ends_with(encoding));
        let as_bytes = if let Some(bytes) = encoded("hex").and_then(|text| hex::decode(text).ok()) {
            self.bytes(bytes).map(hex::encode)
        } else if let Some(bytes) = encoded("base64").and_then(|text| BASE64.decode(text).ok()) {
            self.bytes(bytes).map(|bytes| BASE64.encode(bytes))
        } else {
            None
        };
        let as_text = self.value(value);
        (redacted_key, as_bytes.map_or(as_text, Value::from))
    }
}

impl Secrets {
    /// What `read` makes of `json` without its secrets, or `None` if it has none. A field that cannot hold
    /// a placeholder, such as a hash or a time, stays: it holds a secret's characters by chance.
    fn redact_json<T>(&self, json: &Value, rules: Rules, read: impl Fn(Value) -> Option<T>) -> Option<T> {
        let mut walk = JsonPass { secrets: self, rules, chosen: None, hits: 0 };
        let redacted = walk.value(json);
        if walk.hits == 0 {
            return None;
        }
        if let Some(whole) = read(redacted) {
            return Some(whole);
        }
        let (mut chosen, mut best) = (Vec::new(), None);
        for hit in 0..walk.hits {
            chosen.push(hit);
            match read(JsonPass { secrets: self, rules, chosen: Some(&chosen), hits: 0 }.value(json)) {
                Some(readable) => best = Some(readable),
                None => chosen.truncate(chosen.len() - 1),
            }
        }
        best
    }

    /// Redacts each text of a value that is mostly tuirec's own words, such as an audit entry. Short secrets
    /// stay, since they turn up in such words.
    pub fn redact_fields<T: Serialize + DeserializeOwned>(&self, value: &mut T) {
        let rules = Rules { least: DISTINCT_BYTES, kept: &[] };
        let json = serde_json::to_value(&*value).unwrap_or_default();
        if let Some(redacted) = self.redact_json(&json, rules, |json| serde_json::from_value(json).ok()) {
            *value = redacted;
        }
    }

    /// Redacts JSON that a program wrote.
    pub(super) fn redact_data(&self, json: &mut Value) {
        if let Some(redacted) = self.redact_json(json, Rules { least: 0, kept: &[] }, Some) {
            *json = redacted;
        }
    }

    /// Whether [`Self::redact_fields`] would find anything.
    pub fn is_in(&self, value: &impl Serialize) -> bool {
        let rules = Rules { least: DISTINCT_BYTES, kept: &[] };
        self.redact_json(&serde_json::to_value(value).unwrap_or_default(), rules, Some).is_some()
    }

    /// The event as a recording holds it, or `None` if it has no secret. Not for input and output, whose
    /// secrets may be split between events.
    pub fn redacted_event(&self, event: &Event) -> Option<Event> {
        let is_only_ours = matches!(
            event,
            Event::Exit(_)
                | Event::Resize(_)
                | Event::Tty(_)
                | Event::Unsettled(_)
                | Event::Awaited(_)
                | Event::Clock(_)
                | Event::Remark(Remark::Checked { .. })
        );
        if is_only_ours {
            return None;
        }
        if let Event::Http(HttpEvent { id, part: HttpPart::Compressed { encoding, body } }) = event {
            // A replay then compresses the redacted text.
            let plain = decoded(Some(encoding), &body.0, &mut []);
            let part = HttpPart::Compressed { encoding: encoding.clone(), body: Body(Vec::new()) };
            let is_clean = plain.is_ok_and(|plain| self.redact_bytes(&plain) == plain);
            return (!is_clean).then_some(Event::Http(HttpEvent { id: *id, part }));
        }
        let (code, data) = event.stored();
        // An event's structure is JSON inside its string.
        let inner = data.as_str().filter(|text| text.starts_with(['{', '[', '"']));
        let inner: Option<Value> = inner.and_then(|text| serde_json::from_str(text).ok());
        let read = |json: Value| {
            let data = if inner.is_some() { json.to_string().into() } else { json };
            event.with_stored(&code, data)
        };
        // The reason for an end is one of tuirec's words.
        let least = if matches!(event, Event::Ended(_)) { DISTINCT_BYTES } else { 0 };
        // In these, the key names a gap's variable. In what a program wrote, it may well hold a secret.
        let has_gaps = matches!(event, Event::Input(_) | Event::Shell(_) | Event::Assertion(_));
        let kept: &[&str] = if has_gaps { &["secret"] } else { &[] };
        self.redact_json(inner.as_ref().unwrap_or(&data), Rules { least, kept }, read)
    }

    /// Leaves gaps in what a replay must fill in again, and placeholders in all else.
    pub fn redact_header(&mut self, header: &mut Header) {
        if let Some(recipe) = &mut header.recipe {
            for template in recipe.templates_mut() {
                *template = self.refer(template);
            }
            for mask in &mut recipe.masks {
                if let Mask::Regex(regex) | Mask::Optional { optional: regex } = mask {
                    *regex = self.matching_placeholders(regex);
                }
            }
        }
        let rules = Rules { least: DISTINCT_BYTES, kept: KEPT_IN_HEADER };
        if let Some(redacted) = self.redact_json(&header.stored(), rules, |json| header.with_stored(&json)) {
            *header = redacted;
        }
    }

    /// A regex that matches a secret's placeholder where it matched the secret.
    fn matching_placeholders(&self, regex: &str) -> String {
        let mut matching = Vec::new();
        let mut copied = 0;
        for found in self.find(regex.as_bytes()) {
            matching.extend_from_slice(&regex.as_bytes()[copied..found.hidden_from]);
            matching.extend_from_slice(br"\*+");
            copied = found.whole.end;
        }
        matching.extend_from_slice(&regex.as_bytes()[copied..]);
        String::from_utf8_lossy(&matching).into_owned()
    }
}
