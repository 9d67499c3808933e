//! Whether the user's own text still reaches the server: their files, what they typed, and what their tools and MCP
//! servers returned. All else in a request is the vendor's, and changes with each release.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use super::{RequestRules, counted_requests};
use crate::base::text::one_line;
use crate::base::text::shortened;
use crate::judge::{DetailLine, Difference, DifferenceKind, Masks, Sign, Step, Totals};
use crate::recording::cast::{Exchange, HttpEnd};
use crate::recording::http::{Conversation, RequestContent, texts_in, without_notes};
use crate::recording::probe::McpSide;

/// Shorter texts are in a request by chance.
const LEAST_TYPED_BYTES: usize = 4;
const LEAST_RETURNED_BYTES: usize = 10;

const ANSWER_START_BYTES: usize = 300;

/// A request, as far as it matters here.
struct SentRequest {
    step: usize,
    content: RequestContent,
    /// All its texts, with single spaces between their words.
    text: String,
    masked_text: OnceCell<String>,
    /// The start of its answer. Turns of two runs that have the same stand for each other.
    answer: Vec<u8>,
    is_turn: bool,
    has_tools: bool,
}

impl SentRequest {
    fn of(exchange: &Exchange) -> Self {
        let content = RequestContent::of(exchange);
        let text = spaced(&texts_in(&content.body).join(" "));
        let turn = Conversation::of(&content.body);
        let (is_turn, has_tools) = (turn.is_some(), turn.is_some_and(|turn| turn.has_tools()));
        let answer = exchange.received.iter().take(ANSWER_START_BYTES).copied().collect();
        Self {
            answer,
            step: exchange.began.step,
            content,
            text,
            masked_text: OnceCell::new(),
            is_turn,
            has_tools,
        }
    }

    fn holds_masked(&self, text: &str, masks: &Masks) -> bool {
        let masked = |text: &str| spaced(&masks.apply(text));
        let all = || texts_in(&self.content.body).into_iter().map(masked).collect::<Vec<_>>().join(" ");
        self.masked_text.get_or_init(all).contains(&masked(text))
    }
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

struct Runs<'a> {
    old: Vec<SentRequest>,
    new: Vec<SentRequest>,
    masks: &'a Masks,
}

/// Texts of one source that the run has not sent.
struct Loss {
    step: usize,
    is_to_model: bool,
    /// They were sent at first, and are missing from a later turn.
    is_later: bool,
    texts: Vec<String>,
}

/// One difference for each source whose text is lost. `last` is the step at which the run ended.
pub fn context_differences(
    last: &Step,
    recorded: &Totals,
    actual: &[Exchange],
    rules: &RequestRules,
) -> Vec<Difference> {
    // A run that was refused an answer could not go on to say more. That refusal is the difference.
    let refused = actual.iter().filter(|it| matches!(it.end, HttpEnd::NotRecorded(_)));
    let stopped_at = refused.map(SentRequest::of).find(|sent| sent.has_tools).map(|sent| sent.step);
    let counted =
        counted_requests(recorded.exchanges, rules).into_iter().map(|index| &recorded.exchanges[index]);
    let old = counted
        .filter(|it| it.began.step <= stopped_at.unwrap_or(last.number))
        .map(SentRequest::of)
        .collect();
    let runs = Runs { old, new: actual.iter().map(SentRequest::of).collect(), masks: rules.masks() };

    let mut losses: BTreeMap<String, Loss> = BTreeMap::new();
    let mut note = |source: String, text: &str, lost: Option<&SentRequest>, is_later: bool| {
        let Some(sent) = lost else { return };
        let new = Loss { step: sent.step, is_to_model: sent.is_turn, is_later, texts: Vec::new() };
        let loss = losses.entry(source).or_insert(new);
        loss.is_later &= is_later;
        loss.texts.extend((!loss.texts.iter().any(|known| known == text)).then(|| text.to_owned()));
    };
    for (file, texts) in recorded.exchanges.iter().flat_map(|exchange| &exchange.quotes) {
        for text in texts {
            let lost = runs.lost(text);
            note(one_line(file), text, lost.or_else(|| runs.lost_later(text)), lost.is_none());
        }
    }
    let typed = recorded.typed.iter().flat_map(|typed| typed.iter());
    for (step, line) in typed.filter(|(_, line)| line.len() >= LEAST_TYPED_BYTES) {
        // The vendor may name its own commands.
        let lost = runs.lost(line).filter(|sent| sent.step >= step && sent.is_turn && !line.starts_with('/'));
        note(format!("the prompt {:?}", shortened(line, 40)), line, lost, false);
    }
    for (_, call) in recorded.probes {
        let answer = call.message.as_ref().filter(|message| message.from == McpSide::Server);
        let texts = answer.and_then(|message| message.json.get("result")).into_iter().flat_map(texts_in);
        let lines = texts.flat_map(str::lines).filter(|line| line.len() >= LEAST_RETURNED_BYTES);
        for line in lines.filter(|line| !is_protocol_word(line)) {
            note(format!("what the MCP server {} said", one_line(&call.name)), line, runs.lost(line), false);
        }
    }
    let quoted: Vec<_> = losses.values().flat_map(|loss| loss.texts.clone()).collect();
    for (sent, tool, result) in runs.lost_results() {
        if !quoted.iter().any(|text| result.contains(text)) {
            let texts = result.lines().take(5).map(str::to_owned).collect();
            let loss = Loss { step: sent.step, is_to_model: true, is_later: false, texts };
            losses.entry(format!("the result of {}", one_line(&tool))).or_insert(loss);
        }
    }

    let mut losses: Vec<_> = losses.into_iter().collect();
    losses.sort_by_key(|(_, loss)| loss.step);
    let difference = |(source, loss): (String, Loss)| {
        let to = if loss.is_to_model { "model" } else { "server" };
        let when = if loss.is_later { " in a later turn" } else { "" };
        let lines = loss.texts.iter().map(|text| DetailLine::new(Sign::Removed, text));
        let message = format!("{source} no longer reaches the {to}{when}");
        Difference::new(DifferenceKind::Context, last, message)
            .dating_from(loss.step)
            .about(source)
            .with_lines(lines)
    };
    losses.into_iter().map(difference).collect()
}

/// Such as the protocol's version, or the address of a schema.
fn is_protocol_word(text: &str) -> bool {
    text.starts_with("http") || !text.contains(char::is_alphabetic)
}

impl Runs<'_> {
    fn is_in(&self, requests: &[&SentRequest], text: &str) -> bool {
        let plain = spaced(text);
        requests.iter().any(|sent| sent.text.contains(&plain))
            || requests.iter().any(|sent| sent.holds_masked(text, self.masks))
    }

    /// The first recorded request with this text, if none of the run has it.
    fn lost(&self, text: &str) -> Option<&SentRequest> {
        let plain = spaced(text);
        let first = self.old.iter().find(|sent| sent.text.contains(&plain))?;
        (!self.is_in(&Vec::from_iter(&self.new), text)).then_some(first)
    }

    /// For a text that goes with each prompt from the first on: the first turn at which the run lacks it, as after a
    /// summary. A turn that only names the one before it has no need to repeat it.
    fn lost_later(&self, text: &str) -> Option<&SentRequest> {
        let (plain, turns) = (spaced(text), Vec::from_iter(self.old.iter().filter(|sent| sent.is_turn)));
        let steps: Vec<_> = turns.chunk_by(|a, b| a.step == b.step).collect();
        let holding = |sent: &&&SentRequest| sent.text.contains(&plain);
        turns.iter().find(|sent| sent.has_tools).or(turns.first()).filter(holding)?;
        steps.iter().find_map(|turns| {
            let old: Vec<_> = turns.iter().filter(holding).filter(|sent| !sent.answer.is_empty()).collect();
            let now =
                Vec::from_iter(self.new.iter().filter(|sent| old.iter().any(|it| it.answer == sent.answer)));
            (!now.is_empty() && !self.is_in(&now, text)).then(|| *old[0])
        })
    }

    /// The results of which the run has sent less than half of the words, each with its tool. A vendor may reword
    /// what it wraps them in, and numbers such as times may vary.
    fn lost_results(&self) -> Vec<(&SentRequest, String, String)> {
        let words = |text: &str| -> HashSet<String> {
            let masked = self.masks.apply(text);
            let words = masked.split(|c: char| !c.is_alphanumeric());
            words
                .filter(|word| word.len() > 1 && word.chars().all(char::is_alphabetic))
                .map(str::to_owned)
                .collect()
        };
        let now = self.new.iter().filter_map(|sent| Conversation::of(&sent.content.body));
        let now: Vec<_> = now.flat_map(|conversation| conversation.tool_results()).collect();
        let mut lost = Vec::new();
        for sent in &self.old {
            let Some(conversation) = Conversation::of(&sent.content.body) else { continue };
            for (id, result) in conversation.tool_results() {
                let was = words(&without_notes(&result));
                // A client that makes up its own ids has others in each run.
                let has_id = now.iter().any(|(other, _)| *other == id);
                let mut candidates = now.iter().filter(|(other, _)| !has_id || *other == id);
                if !was.is_empty()
                    && !candidates.any(|(_, is)| 2 * was.intersection(&words(is)).count() >= was.len())
                {
                    lost.push((sent, conversation.tool_name(id).unwrap_or("a tool").to_owned(), result));
                }
            }
        }
        lost
    }
}
