//! The least that an MCP client takes for a working server. It needs no cargo feature and no runtime.

use serde_json::{Value, json};

use super::Call;

/// Oldest first. What this server uses is the same in all of them.
const VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const TOOL: &str = "argv";

/// The answer to one line from the client, if it needs one. `call` is how the server was started.
pub fn answer(line: &[u8], call: &Call) -> Option<Value> {
    match serde_json::from_slice(line) {
        Ok(Value::Array(batch)) => {
            let answers: Vec<_> = batch.iter().filter_map(|message| answer_one(message, call)).collect();
            (!answers.is_empty()).then_some(answers.into())
        }
        Ok(message) => answer_one(&message, call),
        Err(_) if line.trim_ascii().is_empty() => None,
        Err(_) => Some(failure(&Value::Null, -32700, "Parse error")),
    }
}

fn answer_one(message: &Value, call: &Call) -> Option<Value> {
    let (id, method, params) = (message.get("id")?, message.get("method")?, &message["params"]);
    let result = match method.as_str().unwrap_or_default() {
        "initialize" => json!({
            "protocolVersion": VERSIONS.iter().find(|known| params["protocolVersion"] == **known).or(VERSIONS.last()),
            "capabilities": { "tools": {} },
            "serverInfo": { "name": call.name, "version": "1" },
        }),
        "ping" => json!({}),
        "tools/list" => json!({ "tools": [{
            "name": TOOL,
            "description": "The arguments that this server was started with",
            "inputSchema": { "type": "object", "properties": {} },
        }] }),
        "tools/call" if params["name"] == TOOL => {
            json!({ "content": [{ "type": "text", "text": json!(call.argv).to_string() }] })
        }
        "tools/call" => return Some(failure(id, -32602, "Unknown tool")),
        _ => return Some(failure(id, -32601, "Method not found")),
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

fn failure(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
