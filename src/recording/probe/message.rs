//! One JSON-RPC message between an MCP client and the server that a probe stands in front of.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::Sha256;
use crate::base::limits::MAX_MCP_MESSAGE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum McpSide {
    Client,
    Server,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub from: McpSide,
    /// A line that is not JSON is a string here.
    pub json: Value,
}

impl Message {
    pub fn of(from: McpSide, line: &[u8]) -> Self {
        let mut json: Value = serde_json::from_slice(line)
            .unwrap_or_else(|_| String::from_utf8_lossy(line.trim_ascii_end()).into());
        if line.len() > MAX_MCP_MESSAGE_BYTES {
            let digest = |value: &Value| {
                format!("too large to store, SHA-256 {}", Sha256::of(value.to_string().as_bytes()))
            };
            match &mut json {
                Value::Object(fields) => {
                    let content = fields
                        .iter_mut()
                        .filter(|(name, _)| !matches!(name.as_str(), "jsonrpc" | "id" | "method"));
                    content.for_each(|(_, value)| *value = digest(value).into());
                }
                other => *other = digest(other).into(),
            }
        }
        Self { from, json }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arrow = if self.from == McpSide::Client { "<-" } else { "->" };
        write!(f, "{arrow} {}", crate::base::text::one_line(&self.json.to_string()))
    }
}
