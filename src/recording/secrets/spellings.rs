//! The other forms in which a value gets into a run: line by line, wrapped, escaped, and encoded.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::{DISTINCT_BYTES, MIN_SEARCHED_BYTES, PLACEHOLDER};

/// What a JSON writer escapes beyond what it must.
struct JsonStyle {
    /// As `\u0026`.
    signs: &'static str,
    is_ascii: bool,
    has_capitals: bool,
    escapes_slash: bool,
}

const PLAIN_JSON: JsonStyle =
    JsonStyle { signs: "", is_ascii: false, has_capitals: false, escapes_slash: false };

/// Those of JavaScript, Python, PHP, Go, Gson and .NET.
const JSON_STYLES: [JsonStyle; 6] = [
    PLAIN_JSON,
    JsonStyle { is_ascii: true, ..PLAIN_JSON },
    JsonStyle { is_ascii: true, escapes_slash: true, ..PLAIN_JSON },
    JsonStyle { signs: "<>&", ..PLAIN_JSON },
    JsonStyle { signs: "<>&='", ..PLAIN_JSON },
    JsonStyle { signs: "<>&'\"+`", is_ascii: true, has_capitals: true, ..PLAIN_JSON },
];

/// The signs that stay in a URL: by RFC 3986, in a path, in a browser's form, and in `encodeURIComponent`.
const URL_STYLES: [&str; 4] = ["-._~", "-._~/", "-._*", "-._~*!'()"];

fn in_json(text: &str, style: &JsonStyle) -> String {
    let mut json = String::new();
    for character in text.chars() {
        if style.signs.contains(character) || (style.is_ascii && !character.is_ascii()) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                json += &if style.has_capitals { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") };
            }
        } else if character == '/' && style.escapes_slash {
            json += r"\/";
        } else {
            let quoted = serde_json::Value::from(character.to_string()).to_string();
            json += &quoted[1..quoted.len() - 1];
        }
    }
    json
}

fn in_url(value: &[u8], kept_signs: &str, space: &str) -> String {
    let written = |byte: &u8| match char::from(*byte) {
        ' ' => space.to_owned(),
        kept if kept.is_ascii_alphanumeric() || kept_signs.contains(kept) => kept.to_string(),
        _ => format!("%{byte:02X}"),
    };
    value.iter().map(written).collect()
}

/// The value as each kind of writer escapes it. The forms of two texts are in the same order.
pub fn escaped_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let in_json =
        str::from_utf8(value).into_iter().flat_map(|text| JSON_STYLES.map(|style| in_json(text, &style)));
    let in_url = URL_STYLES.iter().flat_map(|kept| ["%20", "+"].map(|space| in_url(value, kept, space)));
    in_json.chain(in_url).map(String::into_bytes).collect()
}

/// A screen's rows keep no blanks at their ends, so a passphrase that wraps after a blank is read without it.
fn wrapped_at_a_blank(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const MAX_BLANKS: usize = 32;
    let is_one_line = !value.contains(&b'\n');
    let blanks = memchr::memchr_iter(b' ', value).take(if is_one_line { MAX_BLANKS } else { 0 });
    blanks.map(|blank| [value[..blank].trim_ascii_end(), &value[blank + 1..]].concat())
}

/// An encoded form is no word, so it is distinct at a length at which a value is not.
const LEAST_ENCODED: usize = 6;

/// Inside longer Base64, a value has one of three forms, by where it starts. The characters at its two ends also
/// depend on its neighbours, and are left out.
fn in_base64(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    [STANDARD_NO_PAD, URL_SAFE_NO_PAD].into_iter().flat_map(move |alphabet| {
        (0..3usize).map(move |shift| {
            let encoded = alphabet.encode([&[0; 2][..shift], value].concat());
            encoded.as_bytes()[(shift * 8).div_ceil(6)..(shift + value.len()) * 8 / 6].to_vec()
        })
    })
}

/// Short forms are left out: the hex of a PIN would match ordinary numbers.
fn in_hex(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    [hex::encode(value), hex::encode_upper(value)]
        .into_iter()
        .filter(|hex| hex.len() >= 12)
        .map(String::into_bytes)
}

/// As XML, HTML, a shell's quotes and `printf %q` have it.
fn quoted(value: &[u8]) -> Vec<Vec<u8>> {
    let Ok(text) = str::from_utf8(value) else { return Vec::new() };
    let xml = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let in_attribute =
        ["'", "&apos;", "&#39;", "&#x27;"].map(|it| xml.replace('"', "&quot;").replace('\'', it));
    let with_backslashes = ["\\'", "\\\"$`", "\\ !\"#$&'()*,;<>?[]^`{|}"].map(|signs| {
        text.chars().flat_map(|it| signs.contains(it).then_some('\\').into_iter().chain([it])).collect()
    });
    let forms =
        [xml.clone(), text.replace('\'', r"'\''")].into_iter().chain(in_attribute).chain(with_backslashes);
    forms.map(String::into_bytes).collect()
}

/// `value` as it is left where it stood with its start or its end within `known`, and that was hidden.
pub(super) fn overlapped_by(value: &[u8], known: &[u8]) -> Vec<Vec<u8>> {
    let stars = |count| vec![PLACEHOLDER as u8; count];
    let mut forms = Vec::new();
    for shared in 2..known.len().min((value.len() + 1).saturating_sub(MIN_SEARCHED_BYTES)) {
        let rest = value.len() - shared;
        forms.extend(known.ends_with(&value[..shared]).then(|| [&stars(shared), &value[shared..]].concat()));
        forms.extend(known.starts_with(&value[rest..]).then(|| [&value[..rest], &stars(shared)].concat()));
    }
    forms
}

/// Whether a part of `value` is hidden in `rest`, and another part that is no token's prefix is not.
pub(super) fn is_partly_hidden(rest: &[u8], value: &[u8]) -> bool {
    let shown = rest[super::shapes::public_length(value)..].iter().filter(|byte| **byte != PLACEHOLDER as u8);
    rest != value && shown.count() >= MIN_SEARCHED_BYTES
}

/// Each once, and without the value itself.
pub(super) fn of(value: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = escaped_forms(value);
    spellings.extend(quoted(value));
    spellings.extend(in_base64(value).chain(in_hex(value)).filter(|form| form.len() >= LEAST_ENCODED));
    spellings.sort();
    let lines = value.split(|byte| matches!(byte, b'\n' | b'\r'));
    spellings.extend(lines.filter(|line| line.len() >= DISTINCT_BYTES).map(<[u8]>::to_vec));
    spellings.extend(wrapped_at_a_blank(value).filter(|joined| joined.len() >= DISTINCT_BYTES));
    spellings.dedup();
    spellings.retain(|spelling| spelling != value);
    spellings
}
