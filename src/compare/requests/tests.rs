use super::*;
use crate::cast::{HttpEnd, Position, Request, Response};
use crate::compare::Masks;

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
    counted_requests(&exchanges, &RequestRules::new(&Masks::default(), []).unwrap())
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
