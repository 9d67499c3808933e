//! Compares the requests of two whole runs. Their order counts only among writes: concurrent ones have none.

mod changes;
mod context;
mod messages;
mod order;
mod pairing;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use self::changes::{changes, summary};
pub use self::context::context_differences;
pub use self::order::must_keep_order;
use self::pairing::{Asked, RequestPair, pairs};
pub use self::rules::RequestRules;
use self::rules::is_all_masked;
use super::{DetailLine, Difference, DifferenceKind, Sign, Step};
use crate::base::text::one_line;
use crate::recording::cast::{Exchange, own_servers};
use crate::recording::http::RequestContent;
use crate::recording::probe::Call;
use crate::recording::secrets::is_numbered;

/// The indexes of the exchanges that count. These do not: one that the rules leave out, a failed one
/// that was tried again, a poll that brought nothing new, and one to the program's own server.
pub fn counted_requests(exchanges: &[Exchange], rules: &RequestRules) -> Vec<usize> {
    let mut latest: HashMap<String, usize> = HashMap::new();
    let (mut counted, own) = (Vec::new(), own_servers(exchanges));
    for (index, exchange) in exchanges.iter().enumerate() {
        if is_all_masked(&exchange.title(), rules.masks()) || own.contains(exchange.host()) {
            continue;
        }
        let earlier = latest
            .insert(rules.identity(&RequestContent::of(exchange)), index)
            .map(|index| &exchanges[index]);
        let is_repeat = earlier.is_some_and(|earlier| {
            // A request that Escape broke off, and that a later key sends again, is no retry.
            let is_retry =
                earlier.has_failed() && (earlier.was_answered() || earlier.ended.step == exchange.began.step);
            is_retry || (exchange.only_reads() && exchange.has_same_answer_as(earlier))
        });
        if !is_repeat {
            counted.push(index);
        }
    }
    counted
}

/// `last` is the step at which the run ended; requests that the recording made after it are not missed.
pub fn request_differences(
    last: &Step,
    expected: &[Exchange],
    actual: &[Exchange],
    rules: &RequestRules,
) -> Vec<Difference> {
    // Older recordings have the traffic of the program's own server.
    let own = own_servers(actual);
    let [old, new] = [expected, actual].map(|exchanges| {
        let counted = counted_requests(exchanges, rules)
            .into_iter()
            .filter(|index| !own.contains(exchanges[*index].host()));
        let asked = |index: usize| Asked {
            step: exchanges[index].began.step,
            index,
            content: RequestContent::of(&exchanges[index]),
        };
        counted.map(asked).collect::<Vec<_>>()
    });
    let pairs = pairs(&old, &new, rules);
    let changed = pairs.others.iter().filter_map(|(was, is)| was.zip(*is));
    let mut paired: Vec<_> = pairs.equal.iter().copied().chain(changed).collect();
    paired.sort_by_key(|(was, _)| was.index);
    let mut found = differences(last, "request", pairs.others, rules);
    let mut tell = |asked: &Asked, what: &str, lines: Vec<DetailLine>| {
        let title = one_line(&asked.content.title);
        if found.iter().all(|told| told.subject.as_ref() != Some(&title)) {
            let difference =
                Difference::new(DifferenceKind::Request, last, format!("a request {what}: {title}"));
            found.push(difference.dating_from(last.number.min(asked.step)).about(title).with_lines(lines));
        }
    };
    for (asked, is) in &paired {
        let (was, is) = (&expected[asked.index], &actual[is.index]);
        if let Some(name) = lost_credential(was, is) {
            tell(asked, &format!("no longer carries {name}"), Vec::new());
        }
    }
    for (asked, earlier) in order::moved(&paired, expected, actual) {
        let line =
            format!("it was sent after the answer to {}, and now before that request", earlier.content.title);
        tell(asked, "comes too early", vec![DetailLine::new(Sign::Changed, &line)]);
    }
    found
}

/// The variable that held the request's credential, if another value has taken its place.
fn lost_credential<'a>(was: &'a Exchange, is: &Exchange) -> Option<&'a String> {
    let is_named = |name: &&String| !is_numbered(name);
    let has_other =
        !is.request.credentials.is_empty() && !is.request.credentials.iter().any(|name| is_named(&name));
    was.request.credentials.iter().find(is_named).filter(|_| has_other)
}

/// The messages among probe calls. A recording that has none may be from before they were stored.
pub fn message_differences(
    last: &Step,
    expected: &[(usize, Call)],
    actual: &[(usize, Call)],
    rules: &RequestRules,
) -> Vec<Difference> {
    if expected.iter().all(|(_, call)| call.message.is_none()) {
        return Vec::new();
    }
    let [expected, actual] = [expected, actual].map(|calls| messages::counted(calls, rules));
    differences(last, "message", pairs(&expected, &actual, rules).others, rules)
}

/// One difference for each that is new, missing or changed. A change that shows again is told once.
fn differences(
    last: &Step,
    noun: &str,
    mut pairs: Vec<RequestPair>,
    rules: &RequestRules,
) -> Vec<Difference> {
    pairs.retain(|(was, is)| is.is_some() || was.is_some_and(|was| was.step <= last.number));
    pairs.sort_by_key(|(was, is)| was.or(*is).map(|asked| (asked.step, &asked.content.title)));
    let (mut told, mut differences) = (HashSet::new(), Vec::new());
    for (was, is) in pairs {
        let Some(Asked { step, content, .. }) = was.or(is) else { continue };
        let (what, lines, texts) = match was.zip(is) {
            Some((was, is)) => {
                let mut changes = changes(&was.content, &is.content, rules.masks());
                changes.retain(|change| told.insert((content.title.clone(), change.identity.clone())));
                if changes.is_empty() {
                    continue;
                }
                let texts = changes.iter().flat_map(|change| change.texts.clone()).collect();
                ("changed", changes.into_iter().flat_map(|change| change.lines).collect(), texts)
            }
            None if was.is_some() => {
                ("is missing", summary(content, Sign::Removed), vec![(content.title.clone(), String::new())])
            }
            None => ("is new", summary(content, Sign::Added), vec![(String::new(), content.title.clone())]),
        };
        let title = one_line(&content.title);
        let difference = Difference::new(DifferenceKind::Request, last, format!("a {noun} {what}: {title}"));
        let difference = difference.with_texts(&crate::base::Subject::Requests, texts);
        differences.push(difference.dating_from(last.number.min(*step)).about(title).with_lines(lines));
    }
    differences
}
