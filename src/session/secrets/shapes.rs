//! Tokens that are known by their look: a prefix that its issuer gives them, and then random text.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Found, Origin};

/// Each prefix, and the least length of the text after it.
#[rustfmt::skip]
const SHAPES: [(&str, usize); 21] = [
    ("sk-ant-", 20), ("sk-proj-", 20), ("sk-svcacct-", 20), ("sk_live_", 16), ("rk_live_", 16),
    ("ghp_", 30), ("gho_", 30), ("ghu_", 30), ("ghs_", 30), ("ghr_", 30), ("github_pat_", 30), ("glpat-", 20),
    ("xoxb-", 20), ("xoxp-", 20), ("AKIA", 16), ("ASIA", 16), ("AIza", 35),
    ("npm_", 36), ("hf_", 34), ("pypi-AgE", 30), ("eyJhbGci", 30),
];

const MAX_BODY: usize = 4096;

static PREFIXES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // Only the leftmost kinds search with vector instructions.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(SHAPES.map(|(prefix, _)| prefix))
        .expect("a few short patterns always compile")
});

fn is_in_body(prefix: &str, byte: u8) -> bool {
    match prefix {
        "AKIA" | "ASIA" => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
        // These two also begin ordinary names, such as `npm_config_user_agent`.
        "npm_" | "hf_" => byte.is_ascii_alphanumeric(),
        "eyJhbGci" if byte == b'.' => true,
        _ => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'),
    }
}

/// Each prefix in `text` with the text after it, and whether that is long enough for a token.
fn candidates(text: &[u8]) -> impl Iterator<Item = (std::ops::Range<usize>, usize, bool)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let hit = PREFIXES.find(aho_corasick::Input::new(text).range(next..))?;
        let (prefix, least) = SHAPES[hit.pattern().as_usize()];
        let body =
            text[hit.end()..].iter().take(MAX_BODY).take_while(|byte| is_in_body(prefix, **byte)).count();
        next = hit.end() + if body >= least { body } else { 0 };
        Some((hit.start()..hit.end() + body, hit.end(), body >= least))
    })
}

pub(super) fn find(text: &[u8]) -> impl Iterator<Item = Found> {
    candidates(text).filter(|(.., is_token)| *is_token).map(|(whole, hidden_from, _)| Found {
        origin: Origin::Token(text[whole.clone()].to_vec()),
        whole,
        hidden_from,
    })
}

/// As [`super::Secrets::undecided`].
pub(super) fn undecided(text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    const LONGEST_PREFIX: usize = 11;
    let last_word =
        text.iter().rposition(|byte| !is_in_body("eyJhbGci", *byte)).map_or(0, |before| before + 1);
    let growing = candidates(&text[last_word..])
        .map(move |(whole, body, _)| (last_word + whole.start, last_word + body, last_word + whole.end))
        .find(|(_, body, end)| *end == text.len() && end - body < MAX_BODY)
        .map(|(start, body, _)| (start, body));
    let half_a_prefix = (text.len().saturating_sub(LONGEST_PREFIX).max(last_word)..text.len())
        .find(|start| SHAPES.iter().any(|(prefix, _)| prefix.as_bytes().starts_with(&text[*start..])));
    growing.into_iter().chain(half_a_prefix.map(|start| (start, text.len())))
}

/// The length of the prefix, if `value` is a token.
pub(super) fn public_length(value: &[u8]) -> usize {
    find(value).next().filter(|found| found.whole.start == 0).map_or(0, |found| found.hidden_from)
}
