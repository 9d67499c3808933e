//! A client of `tuirec mcp` that speaks the protocol by hand.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};

use super::PATIENCE;

pub struct Agent {
    server: Child,
    messages: mpsc::Receiver<Value>,
    /// Results that came while another was awaited.
    early: HashMap<u64, Value>,
    last_id: u64,
}

impl Agent {
    /// `server` is a command that serves MCP.
    pub fn connect(server: &mut std::process::Command) -> Self {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let mut agent = Self { server, messages, early: HashMap::new(), last_id: 0 };
        let client = json!({ "name": "test", "version": "1" });
        let greeting = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        let id = agent.request("initialize", greeting);
        agent.result(id);
        agent.send(json!({ "method": "notifications/initialized" }));
        agent
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Gives the request's id, and does not wait.
    pub fn request(&mut self, method: &str, parameters: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": parameters }));
        self.last_id
    }

    #[track_caller]
    pub fn result(&mut self, id: u64) -> Value {
        loop {
            if let Some(message) = self.early.remove(&id) {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].clone();
            }
            let message = self.messages.recv_timeout(PATIENCE).expect("the server answers");
            self.early.extend(message["id"].as_u64().map(|id| (id, message)));
        }
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn cancel(&mut self, id: u64) {
        self.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    }

    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let id = self.begin(tool, arguments);
        let result = self.result(id);
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        assert_eq!(result["isError"] == true, is_error, "{text}");
        text
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.text(tool, arguments, false)
    }

    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value) -> String {
        self.text(tool, arguments, true)
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}
