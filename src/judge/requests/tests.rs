use serde_json::{Value, json};

use super::*;
use crate::judge::Masks;
use crate::recording::cast::{HttpEnd, Position, Request, Response};
use crate::terminal::screen::Screen;

/// A step, a method, and how it was answered: with a status and a body, or not at all.
type Case<'a> = (usize, &'a str, Option<(u16, &'a str)>);

fn counted(cases: &[Case]) -> Vec<usize> {
    let exchange = |(step, method, answer): &Case| {
        let at = Position { step: *step, ..Position::default() };
        Exchange {
            request: Request { method: (*method).into(), url: "http://h/".into(), ..Request::default() },
            response: answer.map(|(status, _)| Response { status, ..Response::default() }),
            received: answer.unwrap_or_default().1.into(),
            end: if answer.is_some() { HttpEnd::Complete } else { HttpEnd::Abandoned },
            began: at,
            ended: at,
            ..Exchange::default()
        }
    };
    let exchanges: Vec<_> = cases.iter().map(exchange).collect();
    counted_requests(&exchanges, &RequestRules::new(&Masks::default()).unwrap())
}

#[test]
fn retries_and_polls_without_news_do_not_count() {
    let (ok, news, busy) = (Some((200, "a")), Some((200, "b")), Some((503, "")));
    assert_eq!(counted(&[(1, "POST", busy), (1, "POST", None), (1, "POST", ok)]), [0]);
    assert_eq!(counted(&[(1, "GET", ok), (2, "GET", ok), (2, "GET", news), (3, "GET", news)]), [0, 2]);
}

#[test]
fn a_request_that_acts_counts_each_time() {
    let ok = Some((200, "a"));
    assert_eq!(counted(&[(1, "POST", ok), (1, "POST", ok)]), [0, 1]);
    assert_eq!(counted(&[(1, "POST", None), (2, "POST", ok)]), [0, 1]);
}

/// The lines that tell how two requests with these bodies differ.
fn changed_lines(old: Value, new: Value, masks: &Masks) -> Vec<String> {
    let [old, new] = [old, new].map(|body| {
        vec![Asked {
            step: 1,
            index: 0,
            content: RequestContent { title: "POST http://h/".into(), body, ..RequestContent::default() },
        }]
    });
    let (end, rules) = (Step::unrecorded(1, Screen::drawn("9x2", "")), RequestRules::new(masks).unwrap());
    let found = differences(&end, "request", pairs(&old, &new, &rules).others, &rules);
    found.into_iter().flat_map(|difference| difference.lines).map(|line| line.text).collect()
}

#[test]
fn a_body_of_another_shape_differs_though_its_values_have_the_same_pointers() {
    let changed = |old, new| changed_lines(old, new, &Masks::default());
    assert_eq!(changed(json!({"ids": [7]}), json!({"ids": {"0": 7}})), [r#"/ids: [7] -> {"0":7}"#]);
    assert_eq!(
        changed(json!({"a": {"b": 1}}), json!({"a/b": 1})),
        [r#"/a: {"b":1} -> (absent)"#, "/a~1b: (absent) -> 1"]
    );
}

#[test]
fn a_preset_among_the_masks_brings_its_rules_for_requests() {
    let changed = |masks: &Masks| {
        changed_lines(json!({"metadata": {"user_id": "a"}}), json!({"metadata": {"user_id": "b"}}), masks)
    };
    assert_eq!(changed(&Masks::default()), [r#"/metadata/user_id: "a" -> "b""#]);
    assert_eq!(changed(&Masks::default().with_presets(&["claude-code".into()]).unwrap()), [""; 0]);
}
