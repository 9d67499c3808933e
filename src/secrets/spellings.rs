//! The other forms in which a value gets into a run: line by line, inside JSON, and inside a URL.

use super::DISTINCT_BYTES;

/// Without the value itself.
pub(super) fn of(value: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = Vec::new();
    if let Ok(text) = str::from_utf8(value) {
        let quoted = serde_json::Value::from(text).to_string();
        let json = &quoted[1..quoted.len() - 1];
        // Python's `json` and others write only ASCII.
        let escaped = |unit: u16| match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => char::from(byte).to_string(),
            None => format!("\\u{unit:04x}"),
        };
        spellings.extend([json.into(), json.encode_utf16().map(escaped).collect::<String>().into()]);
    }
    let in_url: String = form_urlencoded::byte_serialize(value).collect();
    spellings.extend([in_url.replace('+', "%20").into(), in_url.into()]);
    let lines = value.split(|byte| matches!(byte, b'\n' | b'\r'));
    spellings.extend(lines.filter(|line| line.len() >= DISTINCT_BYTES).map(<[u8]>::to_vec));
    spellings.dedup();
    spellings.retain(|spelling| spelling != value);
    spellings
}
