//! Finds, for each request of one run, the one that stands for it in another.

use std::collections::{HashMap, VecDeque};

use super::RequestRules;
use crate::recording::http::{Likeness, RequestContent};

/// Among very many changed requests of one kind, each is compared only with this many on either side.
const REACH: usize = 200;

/// A request that counts, with the step that it came before.
pub struct Asked {
    pub step: usize,
    /// Its place among all of its run.
    pub index: usize,
    pub content: RequestContent,
}

pub type RequestPair<'a> = (Option<&'a Asked>, Option<&'a Asked>);

pub struct Pairs<'a> {
    pub equal: Vec<(&'a Asked, &'a Asked)>,
    pub others: Vec<RequestPair<'a>>,
}

/// Equal requests are paired in their order. Of the others, the most alike are paired first.
pub fn pairs<'a>(expected: &'a [Asked], actual: &'a [Asked], rules: &RequestRules) -> Pairs<'a> {
    let mut equals: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (index, asked) in expected.iter().enumerate() {
        equals.entry(rules.identity(&asked.content)).or_default().push_back(index);
    }
    let (mut equal, mut new) = (Vec::new(), Vec::new());
    for asked in actual {
        match equals.get_mut(&rules.identity(&asked.content)).and_then(VecDeque::pop_front) {
            Some(index) => equal.push((&expected[index], asked)),
            None => new.push(asked),
        }
    }
    let mut old: Vec<_> = equals.into_values().flatten().collect();
    old.sort_unstable();
    Pairs { equal, others: most_alike(old.into_iter().map(|index| &expected[index]).collect(), new, rules) }
}

fn most_alike<'a>(old: Vec<&'a Asked>, new: Vec<&'a Asked>, rules: &RequestRules) -> Vec<RequestPair<'a>> {
    let likeness = |asked: &&Asked| {
        let content =
            RequestContent { title: rules.masks().apply(&asked.content.title), ..asked.content.clone() };
        Likeness::of(&content)
    };
    let [old_likeness, new_likeness] = [&old, &new].map(|side| side.iter().map(likeness).collect::<Vec<_>>());
    let mut by_kind: HashMap<&str, [Vec<usize>; 2]> = HashMap::new();
    for (side, all) in [&old_likeness, &new_likeness].into_iter().enumerate() {
        for (index, likeness) in all.iter().enumerate() {
            by_kind.entry(likeness.kind()).or_default()[side].push(index);
        }
    }
    let mut candidates = Vec::new();
    for [olds, news] in by_kind.into_values() {
        for (rank, was) in olds.into_iter().enumerate() {
            for is in news.iter().skip(rank.saturating_sub(REACH)).take(2 * REACH) {
                candidates.push((old_likeness[was].to(&new_likeness[*is]), was, *is));
            }
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));

    let mut pairs: Vec<RequestPair> = old.into_iter().map(|was| (Some(was), None)).collect();
    let mut unpaired: Vec<_> = new.into_iter().map(Some).collect();
    for (_, was, is) in candidates {
        if pairs[was].1.is_none() {
            pairs[was].1 = unpaired[is].take();
        }
    }
    pairs.extend(unpaired.into_iter().flatten().map(|is| (None, Some(is))));
    pairs
}
