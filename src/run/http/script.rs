//! The recorded exchanges at replay: which one answers a request.

use std::sync::Arc;

use super::turns::{RequestMeaning, Sources};
use crate::judge::{RequestRules, counted_requests, must_keep_order};
use crate::recording::cast::{Exchange, Exchanges, own_servers};
use crate::recording::http::{Likeness, RequestContent, TypedLines};

/// What a replay expects of the program, and answers it with.
#[derive(Clone)]
pub struct AnswerScript {
    recorded: Arc<RecordedTraffic>,
    /// For each exchange, the number of the last request that it answered.
    used_by: Vec<Option<usize>>,
    /// For each, whether a faithful replay cannot lack it.
    is_awaited: Vec<bool>,
    /// How many requests have been answered.
    answered: usize,
}

struct RecordedTraffic {
    exchanges: Arc<Exchanges>,
    entries: Vec<RecordedRequest>,
    sources: Sources,
    rules: RequestRules,
}

struct RecordedRequest {
    likeness: Likeness,
    question: RequestMeaning,
}

impl AnswerScript {
    pub fn new(exchanges: Arc<Exchanges>, typed: TypedLines, rules: RequestRules) -> Self {
        let contents: Vec<_> = exchanges.iter().map(RequestContent::of).collect();
        let sources = Sources::new(&exchanges, &contents, typed);
        let entry = |content| RecordedRequest {
            likeness: Likeness::of(content),
            question: sources.question(content, &exchanges),
        };
        let entries = contents.iter().map(entry).collect();
        let mut is_awaited = vec![false; exchanges.len()];
        counted_requests(&exchanges, &rules).into_iter().for_each(|index| is_awaited[index] = true);
        let used_by = vec![None; exchanges.len()];
        Self {
            recorded: Arc::new(RecordedTraffic { exchanges, entries, sources, rules }),
            used_by,
            is_awaited,
            answered: 0,
        }
    }

    pub fn exchanges(&self) -> &[Exchange] {
        &self.recorded.exchanges
    }

    /// The exchanges that the program has yet to ask for.
    fn pending(&self) -> impl Iterator<Item = (usize, &Exchange)> {
        let all = self.exchanges().iter().enumerate();
        all.filter(|(index, _)| self.is_awaited[*index] && self.used_by[*index].is_none())
    }

    /// Whether the program has yet to make a request that it made right before this step.
    pub fn lacks_request(&self, step: usize) -> bool {
        self.pending().any(|(_, exchange)| exchange.began.step == step)
    }

    /// Whether this exchange has been asked for ahead of one that has to come before it.
    pub fn is_out_of_order(&self, index: usize) -> bool {
        let is_turn = |index: usize| self.recorded.entries[index].question.turn.is_some();
        let later = &self.exchanges()[index];
        !is_turn(index) && self.pending().any(|(at, earlier)| !is_turn(at) && must_keep_order(earlier, later))
    }

    /// Older recordings have the traffic of a program's own server.
    pub fn forget_host(&mut self, host: &str) {
        for (exchange, is_awaited) in self.recorded.exchanges.iter().zip(&mut self.is_awaited) {
            *is_awaited &= exchange.host() != host;
        }
    }

    /// The index of the recorded exchange that answers a request.
    pub fn take(&mut self, request: &Exchange, step: usize) -> Option<usize> {
        let RecordedTraffic { exchanges, entries, sources, rules } = &*self.recorded;
        let content = RequestContent::of(request);
        let (likeness, question) = (Likeness::of(&content), sources.question(&content, exchanges));
        // A program's own server answers for itself, once it has started.
        let is_own = own_servers(exchanges).contains(request.host());
        let may_answer = |index: &usize| {
            entries[*index].likeness.kind() == likeness.kind()
                && !(is_own && exchanges[*index].response.is_some())
        };
        let of_kind = || (0..entries.len()).filter(may_answer);
        let is_same = |index: &usize| {
            sources.is_same(&entries[*index].question, exchanges[*index].began.step, &question, rules.masks())
        };
        let mut candidates: Vec<_> = of_kind().filter(is_same).collect();
        if candidates.is_empty() {
            // A mask may cover the whole prompt.
            let identity = rules.identity(&content);
            candidates.extend(
                of_kind().filter(|index| rules.identity(&RequestContent::of(&exchanges[*index])) == identity),
            );
        }
        let index = match question.turn {
            Some(_) => self.next_turn(candidates, &likeness, &question, step),
            None => self.next_of_equals(self.most_alike(candidates, &likeness), step),
        }?;
        self.answered += 1;
        self.used_by[index] = Some(self.answered);
        Some(index)
    }

    fn most_alike(&self, mut candidates: Vec<usize>, asked: &Likeness) -> Vec<usize> {
        let score = |index: &usize| self.recorded.entries[*index].likeness.to(asked);
        let best = candidates.iter().map(score).reduce(f64::max);
        candidates.retain(|index| Some(score(index)) == best);
        candidates
    }

    fn last_used(&self, candidates: impl IntoIterator<Item = usize>) -> Option<usize> {
        candidates
            .into_iter()
            .filter_map(|index| Some((self.used_by[index]?, index)))
            .max()
            .map(|(_, index)| index)
    }

    /// A turn is answered once, and again only for a retry.
    fn next_turn(
        &self,
        candidates: Vec<usize>,
        likeness: &Likeness,
        asked: &RequestMeaning,
        step: usize,
    ) -> Option<usize> {
        let (unused, used): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|index| self.used_by[*index].is_none());
        let (due, later) = unused.into_iter().partition(|index| self.exchanges()[*index].began.step <= step);
        let first =
            [due, later].into_iter().find_map(|some| self.most_alike(some, likeness).first().copied());
        let is_retried = |index: &usize| self.recorded.entries[*index].question.turn == asked.turn;
        first.or_else(|| self.last_used(used.into_iter().filter(is_retried)))
    }

    /// Equal requests take turns, and the last one answers again when they run out.
    fn next_of_equals(&self, mut equals: Vec<usize>, step: usize) -> Option<usize> {
        if self.exchanges()[*equals.first()?].only_reads() {
            equals = self.between_the_same_writes(&equals);
        }
        let last_used = self.last_used(equals.iter().copied());
        let is_next = |index: &usize| {
            let exchange = &self.exchanges()[*index];
            // A replay may make fewer of the polls that brought nothing new.
            let is_skipped = exchange.began.step < step && !self.is_awaited[*index] && !exchange.has_failed();
            // A poll that comes once more must not see what a later key brings about.
            let is_early = exchange.began.step > step && exchange.only_reads();
            self.used_by[*index].is_none() && (last_used.is_none() || !(is_skipped || is_early))
        };
        equals.iter().copied().find(is_next).or(last_used)
    }

    /// Of equal reads, those that saw the server as it is now: after each write that this run has made, and
    /// before each that it has yet to make.
    fn between_the_same_writes(&self, reads: &[usize]) -> Vec<usize> {
        let all = self.exchanges();
        let is_write =
            |exchange: &Exchange| !exchange.only_reads() && exchange.host() == all[reads[0]].host();
        let is_made = |index: &usize| self.is_awaited[*index] && self.used_by[*index].is_some();
        let made = (0..all.len()).rev().filter(is_made).find(|index| is_write(&all[*index]));
        // A write that the run has passed over is not waited for.
        let next = self.pending().find(|(index, write)| Some(*index) > made && is_write(write));
        let (before, after): (Vec<_>, Vec<_>) =
            reads.iter().partition(|read| next.is_none_or(|(_, write)| !write.precedes(&all[**read])));
        let now: Vec<_> = before.iter().copied().filter(|read| Some(*read) > made).collect();
        match before.last() {
            _ if !now.is_empty() => now,
            Some(latest) => vec![*latest],
            None => after,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::judge::Masks;
    use crate::recording::cast::{Body, HttpEnd, HttpEvent, HttpPart, Position, Request, Response, Template};

    /// A step, `METHOD PATH BODY`, and the answer.
    type Case<'a> = (usize, &'a str, &'a str);

    fn exchanges(list: &[Case]) -> Exchanges {
        let mut exchanges = Exchanges::default();
        for (id, (step, request, answer)) in (0..).zip(list) {
            let mut words = request.splitn(3, ' ');
            let (method, url) = (words.next().unwrap().into(), format!("http://h{}", words.next().unwrap()));
            for part in [
                HttpPart::Request(Request { method, url, ..Request::default() }),
                HttpPart::Sent(Body(words.next().unwrap_or_default().into())),
                HttpPart::Response(Response { status: 200, ..Response::default() }),
                HttpPart::Received(Body(answer.as_bytes().into())),
                HttpPart::End(HttpEnd::Complete),
            ] {
                exchanges.add(Position { step: *step, ..Position::default() }, HttpEvent { id, part });
            }
        }
        exchanges
    }

    /// `asked` has the answers that its requests must get.
    fn check(keys: &str, recorded: &[Case], asked: &[Case]) {
        let mut typed = TypedLines::default();
        typed.add(&Template::of(keys.as_bytes()), 1);
        let rules = RequestRules::new(&Masks::default()).unwrap();
        let mut script = AnswerScript::new(Arc::new(exchanges(recorded)), typed, rules);
        for (request, (step, words, answer)) in exchanges(asked).iter().zip(asked) {
            let served = script.take(request, *step).map_or("none", |index| recorded[index].2);
            assert_eq!(served, *answer, "{words} at step {step}");
        }
    }

    /// The user and the model speak in turn.
    fn turn(tools: Value, texts: &[&str]) -> String {
        let roles = ["user", "assistant"].iter().cycle();
        let messages: Vec<_> =
            roles.zip(texts).map(|(role, text)| json!({"role": role, "content": text})).collect();
        format!("POST /m {}", json!({"tools": tools, "messages": messages}))
    }

    #[test]
    fn a_turn_gets_its_own_answer_in_any_order_and_version_and_no_other() {
        let (old, new) =
            (|texts: &[&str]| turn(json!([1]), texts), |texts: &[&str]| turn(json!([2, 3]), texts));
        let title = turn(json!([]), &["<session>hi</session>"]);
        for keys in ["hi\rgo on\r", ""] {
            check(
                keys,
                &[
                    (1, &old(&["hi"]), "first"),
                    (1, &title, "title"),
                    (2, &old(&["hi", "first", "go on"]), "second"),
                    (3, &old(&["hi", "first", "go on", "second", "go on"]), "third"),
                ],
                &[
                    (1, &new(&["delete it all"]), "none"),
                    (1, &title, "title"),
                    (1, &new(&["<a-note>be brief</a-note>\nhi"]), "first"),
                    (1, &new(&["<a-note>be brief</a-note>\nhi"]), "first"),
                    (2, &new(&["hi", "first", "go on and on"]), "none"),
                    (2, &new(&["hi", "first", "hi"]), "none"),
                    (2, &new(&["hi", "first", "go on", "second", "go on"]), "third"),
                    (3, &new(&["hi", "first", "go on"]), "second"),
                    (4, &new(&["hi", "first", "go on", "second", "go on", "third", "go on"]), "none"),
                    (4, "POST /other", "none"),
                    (4, "GET /m", "none"),
                ],
            );
        }
    }

    #[test]
    fn a_result_finds_its_turn_by_the_id_of_its_call() {
        let result = |id: &str, output: &str| {
            format!(r#"POST /m {{"input":[{{"call_id":"{id}","output":"{output}"}}]}}"#)
        };
        let (a, b) = (r#"POST /m {"input":"a"}"#, r#"POST /m {"input":"b"}"#);
        check(
            "",
            &[
                (1, a, "call_1"),
                (1, b, "call_2"),
                (1, &result("call_1", "x"), "A"),
                (1, &result("call_2", "y"), "B"),
            ],
            &[
                (1, &result("call_2", "x"), "B"),
                (1, &result("call_3", "x"), "none"),
                (1, &result("call_1", "y"), "A"),
            ],
        );
    }

    #[test]
    fn a_long_prompt_may_be_reworded_but_for_what_was_typed() {
        let prompt = |verb: &str, file: &str| {
            let words: Vec<_> = (0..50).map(|number| format!("w{number}")).collect();
            format!(r#"POST /m {{"prompt":"{verb} {} {file}"}}"#, words.join(" "))
        };
        let asked = [(1, &*prompt("read", "another.txt"), "none"), (1, &prompt("study", "notes.txt"), "ok")];
        check("notes.txt\r", &[(1, &prompt("read", "notes.txt"), "ok")], &asked);
    }

    #[test]
    fn a_search_for_another_word_has_no_answer() {
        let asked = [(1, "GET /s?q=plum", "none"), (1, "GET /s?q=pear&v=2", "3 pears")];
        check("pear\r", &[(1, "GET /s?q=pear", "3 pears")], &asked);
    }

    #[test]
    fn polls_stay_in_step_with_the_keys() {
        let recorded = [(1, "GET /n", "0"), (1, "GET /n", "0"), (2, "GET /n", "1"), (2, "GET /n", "2")];
        check("", &recorded, &[(1, "GET /n", "0"), (2, "GET /n", "1"), (2, "GET /n", "2")]);
        let more = [(1, "0"), (1, "0"), (1, "0"), (2, "1"), (2, "2"), (3, "2")];
        check("", &recorded, &more.map(|(step, answer)| (step, "GET /n", answer)));
    }

    #[test]
    fn polls_stay_on_their_side_of_a_write() {
        let (old, write, new) = ((1, "GET /n", "old"), (1, "POST /set", "ok"), (1, "GET /n", "new"));
        let recorded = [old, old, write, new, new];
        check("", &recorded, &[old, write, new, new, new]);
        check("", &recorded, &[old, old, old, old, write, new]);
        check("", &recorded, &[write, new]);
    }
}
