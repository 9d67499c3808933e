//! Whether a recorded answer is true for a request, and not only the nearest.
//!
//! Another version of a client words all of its own texts anew. What stays is what it got from elsewhere: the
//! answer that a turn follows, and what the user asked.

use std::collections::HashSet;
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::streams::Strand;
use crate::judge::Masks;
use crate::recording::cast::Exchange;
use crate::recording::http::{Conversation, RequestContent, TypedLines, is_id, texts_in, without_notes};

/// A prompt of this many words that nobody typed is the client's own, as for a summary. It may be reworded.
const WORDS_OF_A_TEMPLATE: usize = 40;

/// A shorter typed line counts only where it stands alone.
const LEAST_WITHIN_TEXT: usize = 8;

/// What sets the user's words apart from a client's own.
static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"</?[A-Za-z][\w -]*>|\n").expect("a valid regex"));

/// All that the servers said and the user typed in a recording.
pub struct Sources {
    /// For each exchange, the texts that its answer adds up to. Empty unless it is a turn.
    answers: Vec<Vec<u8>>,
    typed: TypedLines,
}

/// What a request asks.
#[derive(Debug)]
pub struct RequestMeaning {
    /// `None` unless it is to a language model.
    pub turn: Option<Turn>,
    /// Of a turn, what the user's side has added. Of another request, the values of its query and body.
    texts: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Turn {
    /// The index of the recorded answer that it follows.
    follows: Option<usize>,
    length: usize,
}

impl Sources {
    pub fn new(exchanges: &[Exchange], contents: &[RequestContent], typed: TypedLines) -> Self {
        let answer = |(exchange, content): (&Exchange, &RequestContent)| match &exchange.response {
            Some(response) if Conversation::of(&content.body).is_some() => {
                let strands = Strand::all_of(&response.headers, &exchange.received);
                strands.iter().flat_map(|strand| strand.text(&exchange.received)).collect()
            }
            _ => Vec::new(),
        };
        Self { answers: exchanges.iter().zip(contents).map(answer).collect(), typed }
    }

    pub fn question(&self, content: &RequestContent, exchanges: &[Exchange]) -> RequestMeaning {
        let Some(conversation) = Conversation::of(&content.body) else {
            let query = content.fields.iter().filter(|(name, _)| name.starts_with('?'));
            let values = query.map(|(_, value)| value).chain([&content.body]).flat_map(texts_in);
            return RequestMeaning { turn: None, texts: values.map(str::to_owned).collect() };
        };
        let first_to_say = |text: &str| {
            let text = memmem::Finder::new(unescaped_start(text)?);
            let has = |bytes: &[u8]| text.find(bytes).is_some();
            self.answers
                .iter()
                .zip(exchanges)
                .position(|(answer, exchange)| has(answer) && !has(&exchange.sent))
        };
        let follows = conversation.quoted_answer().into_iter().filter_map(first_to_say).max();
        RequestMeaning {
            turn: Some(Turn { follows, length: conversation.length() }),
            texts: conversation.new_texts().into_iter().map(str::to_owned).collect(),
        }
    }

    /// Whether the answer to `recorded`, which was asked before `step`, holds for `asked`.
    pub fn is_same(
        &self,
        recorded: &RequestMeaning,
        step: usize,
        asked: &RequestMeaning,
        masks: &Masks,
    ) -> bool {
        if recorded.turn.as_ref().map(|turn| turn.follows) != asked.turn.as_ref().map(|turn| turn.follows) {
            return false;
        }
        let typed = self.typed.iter().filter(|(after, _)| *after <= step).map(|(_, line)| line);
        if recorded.turn.is_none() {
            let has =
                |question: &RequestMeaning, line: &str| question.texts.iter().any(|text| text.trim() == line);
            return typed.filter(|line| line.len() > 2).all(|line| !has(recorded, line) || has(asked, line));
        }
        let (old, new) = (recorded.pieces(), asked.pieces());
        let mut is_typed = false;
        for line in typed {
            let holding =
                |piece: &&&str| **piece == line || line.len() >= LEAST_WITHIN_TEXT && piece.contains(line);
            // The nearest, since a client may also quote the line amid words of its own.
            let Some(piece) = old.iter().filter(holding).min_by_key(|piece| piece.len()) else { continue };
            is_typed = true;
            let is_same =
                |other: &&str| *other == line || *piece != line && is_same_prompt(piece, other, masks);
            if !new.iter().filter(holding).any(is_same) {
                return false;
            }
        }
        let is_asked = |prompt: String| asked.prompts().any(|other| is_same_prompt(&prompt, &other, masks));
        is_typed || recorded.prompts().last().is_none_or(is_asked)
    }
}

impl RequestMeaning {
    fn pieces(&self) -> Vec<&str> {
        self.texts.iter().flat_map(|text| TAG.split(text)).map(str::trim).collect()
    }

    fn prompts(&self) -> impl Iterator<Item = String> {
        self.texts.iter().map(|text| without_notes(text)).filter(|text| !text.is_empty())
    }
}

/// A part near the start of `text` that reads the same in any JSON, and in any run.
fn unescaped_start(text: &str) -> Option<&str> {
    let start = &text[..text.floor_char_boundary(80)];
    let parts = start.split(|c: char| !c.is_ascii_alphanumeric() && !" _-.,".contains(c));
    parts.map(str::trim).max_by_key(|part| part.len()).filter(|part| part.len() >= 2)
}

fn is_same_prompt(old: &str, new: &str, masks: &Masks) -> bool {
    let [old, new] = [old, new].map(|text| masks.apply(text));
    let [old, new] =
        [&old, &new].map(|text| Vec::from_iter(text.split_whitespace().filter(|word| !is_id(word))));
    if old.len() < WORDS_OF_A_TEMPLATE {
        return old == new;
    }
    let [old, new] = [old, new].map(HashSet::<&str>::from_iter);
    2 * old.intersection(&new).count() >= old.len().max(new.len())
}
