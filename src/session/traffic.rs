//! A session's HTTP traffic, on its way to the cast.

use std::time::Duration;

use super::Session;
use crate::cast::{Event, Exchanges};
use crate::pty::{Activity, Waits};
use crate::world::http::Traffic;

impl Session {
    /// Answers the requests that have come, and records all that has passed the proxy. Gives whether there was any.
    pub(super) fn take_traffic(&mut self) -> bool {
        let Some(traffic) = &mut self.launch.traffic else { return false };
        let events = traffic.take(&mut self.tape.secrets);
        let has_news = !events.is_empty();
        for event in events {
            self.tape.record(self.program.now(), Event::Http(event));
        }
        has_news
    }

    pub(super) fn finish_traffic(&mut self, at: Duration) {
        if let Some(traffic) = &mut self.launch.traffic {
            for event in traffic.finish(&mut self.tape.secrets) {
                self.tape.record(at, Event::Http(event));
            }
        }
    }

    /// Tells a replay's traffic which step of the recording comes next.
    pub fn reach_step(&mut self, step: usize) {
        if let Some(traffic) = &mut self.launch.traffic {
            traffic.reach(step);
        }
    }

    /// The proxy counts as a part of the program: while it works the program is busy, and a connection to it
    /// is something to wait for only while a request is open, and not held back for a later step.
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
        waits.sockets -= waits.local_peers.iter().filter(|port| traffic.listens_at(**port)).count();
        waits.sockets += traffic.open_requests();
        waits.into_activity()
    }

    /// Whether the program has yet to make a request that the recording has right before the next step.
    pub fn lacks_request(&self) -> bool {
        self.launch.traffic.as_ref().is_some_and(Traffic::lacks_request)
    }

    /// The exchanges of a replay so far.
    pub fn exchanges(&self) -> Option<&Exchanges> {
        self.launch.traffic.as_ref().map(|traffic| &traffic.exchanges)
    }
}
