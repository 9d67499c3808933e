//! A session's HTTP traffic, on its way to the cast.

use std::time::Duration;

use super::Session;
use crate::os::{Activity, Timer, Waits};
use crate::recording::cast::{Event, Exchanges};
use crate::run::http::{StepTimes, Traffic};

/// Of those since one input.
const MAX_SEARCHED_REQUESTS: usize = 200;

impl Session {
    /// Answers the requests that have come, and records all that has passed the proxy. Gives whether there was any.
    pub fn take_traffic(&mut self) -> bool {
        let Some(traffic) = &mut self.launch.traffic else { return false };
        let events = traffic.take(self.program.now(), &mut self.sink.secrets);
        let has_news = !events.is_empty();
        for request in std::mem::take(&mut traffic.new_requests) {
            self.note_request(request);
        }
        for event in events {
            self.sink.record(self.program.now(), Event::Http(event));
        }
        has_news
    }

    pub(super) fn note_request(&mut self, text: String) {
        let requests = &mut self.sent.requests_since;
        requests.drain(..requests.len().saturating_sub(MAX_SEARCHED_REQUESTS - 1));
        requests.push(text);
    }

    pub fn requests_since_input(&self) -> &[String] {
        &self.sent.requests_since
    }

    pub(super) fn finish_traffic(&mut self, at: Duration) {
        if let Some(traffic) = &mut self.launch.traffic {
            for event in traffic.finish(&mut self.sink.secrets) {
                self.sink.record(at, Event::Http(event));
            }
        }
    }

    /// Tells a replay's traffic which step of the recording comes next.
    pub fn reach_step(&mut self, step: usize) {
        if let Some(traffic) = &mut self.launch.traffic {
            traffic.reach(step, None);
        }
    }

    /// The same, and its answers come at their recorded times. The step before was `recorded` then, and is `taken` now.
    pub fn reach_timed_step(&mut self, step: usize, recorded: Duration, taken: Duration) {
        if let Some(traffic) = &mut self.launch.traffic {
            traffic.reach(step, Some(StepTimes { recorded, taken }));
        }
    }

    pub(super) fn next_answer_at(&self) -> Option<Duration> {
        self.launch.traffic.as_ref()?.next_piece_at()
    }

    /// The proxy counts as a part of the program: while it works the program is busy, and a connection to it
    /// is something to wait for only while a server has a request. A recorded answer is a timer.
    pub(super) fn activity_with_traffic(&mut self) -> Activity {
        let sleep = self.launch.traffic.as_ref().map(Traffic::sleep);
        let activity = self.program.activity();
        let has_news = self.take_traffic();
        let Some((traffic, sleep)) = self.launch.traffic.as_ref().zip(sleep) else { return activity };
        let mut waits = match activity {
            Activity::Waiting(waits) => waits,
            Activity::AtRest(listening) => Waits { listening, ..Waits::default() },
            other => return other,
        };
        if has_news || sleep.is_none() || sleep != traffic.sleep() {
            return Activity::Busy;
        }
        waits.sockets -= waits.local_peers.iter().filter(|port| traffic.ports().contains(port)).count();
        waits.sockets += traffic.open_requests();
        let timer = |earliest: Duration| Timer { length: earliest.saturating_sub(self.now()), earliest };
        waits.timers.extend(traffic.next_piece_at().map(timer));
        waits.into_activity()
    }

    /// Whether the program has yet to make a request, or to get an answer, that the recording has before the next step.
    pub fn lacks_traffic(&self) -> bool {
        self.launch
            .traffic
            .as_ref()
            .is_some_and(|traffic| traffic.lacks_request() || traffic.next_piece_at().is_some())
    }

    /// The exchanges of a replay so far.
    pub fn exchanges(&self) -> Option<&Exchanges> {
        self.launch.traffic.as_ref().map(|traffic| &traffic.exchanges)
    }
}
