//! Who answers a program's queries, and with what.

use std::collections::{HashMap, VecDeque};

use crate::cast::Outline;
use crate::screen::{Query, Question};

/// The replies of the recording's terminal. With none, tuirec answers as its own fixed terminal.
#[derive(Default)]
pub struct Answers {
    recorded: HashMap<Query, VecDeque<String>>,
}

impl Answers {
    pub fn as_recorded(recording: &Outline) -> Self {
        let mut recorded = recording.replies.by_query.clone();
        // Another recorder may have left the replies out, which is not the terminal staying silent.
        if recording.header.own_recipe().is_none() {
            let has_replies = recorded.values().any(|replies| !replies.is_empty());
            recorded.retain(|query, _| has_replies && *query != Query::CursorPosition);
        }
        Self { recorded }
    }

    pub fn answer(&mut self, question: Question) -> Option<String> {
        match self.recorded.get_mut(&question.query) {
            Some(replies) if replies.is_empty() => None,
            Some(replies) if !question.query.follows_the_program() => match replies.len() {
                1 => replies.front().cloned(),
                _ => replies.pop_front(),
            },
            _ => question.answer,
        }
    }
}
