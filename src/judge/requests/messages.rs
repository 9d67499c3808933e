//! The messages of MCP servers, in the form in which requests are compared.

use std::collections::HashMap;

use serde_json::Value;

use super::RequestRules;
use super::pairing::Asked;
use super::rules::is_all_masked;
use crate::recording::http::RequestContent;
use crate::recording::probe::{Call, McpSide};

/// How many of these come depends on time alone.
const TIMED: [&str; 2] = ["ping", "notifications/progress"];

/// Each message that counts, without the numbers that tie it to others.
pub fn counted(calls: &[(usize, Call)], rules: &RequestRules) -> Vec<Asked> {
    let mut methods: HashMap<(u32, McpSide, String), String> = HashMap::new();
    let mut counted = Vec::new();
    for (step, call) in calls {
        let Some(message) = &call.message else { continue };
        let (direction, other_side) = match message.from {
            McpSide::Client => ("to", McpSide::Server),
            McpSide::Server => ("from", McpSide::Client),
        };
        let batch = message.json.as_array().map_or(std::slice::from_ref(&message.json), Vec::as_slice);
        for json in batch {
            let id = json["id"].to_string();
            let (method, what) =
                match (json["method"].as_str(), methods.get(&(call.pid, other_side, id.clone()))) {
                    (Some(method), _) => {
                        methods.insert((call.pid, message.from, id), method.to_owned());
                        (method.to_owned(), method.to_owned())
                    }
                    (None, Some(method)) => (method.clone(), format!("the answer to {method}")),
                    (None, None) => (String::new(), "a line".to_owned()),
                };
            let title = format!("{what} {direction} {}", call.name);
            if !TIMED.contains(&method.as_str()) && !is_all_masked(&title, rules.masks()) {
                counted.push(Asked {
                    step: *step,
                    index: counted.len(),
                    content: RequestContent {
                        title,
                        body: without_numbers(json),
                        ..RequestContent::default()
                    },
                });
            }
        }
    }
    counted
}

fn without_numbers(json: &Value) -> Value {
    let mut json = json.clone();
    for (parent, name) in [
        ("", "id"),
        ("", "jsonrpc"),
        ("", "method"),
        ("/params", "requestId"),
        ("/params/_meta", "progressToken"),
    ] {
        if let Some(fields) = json.pointer_mut(parent).and_then(Value::as_object_mut) {
            fields.remove(name);
        }
    }
    json
}
