//! Headless Firefox, driven through its Marionette protocol on a port of its own choosing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::Engine;
use crate::support::{Scratch, wait_until};

/// With no names resolved, it asks no server for anything. A smooth scroll would go on under the next check.
const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("general.smoothScroll", false);
"#;

pub struct Firefox {
    process: Child,
    connection: BufReader<TcpStream>,
}

impl Firefox {
    pub fn start(scratch: &Scratch) -> Self {
        let profile = scratch.home.join("firefox");
        std::fs::create_dir(&profile).unwrap();
        std::fs::write(profile.join("user.js"), PREFERENCES).unwrap();
        let mut command = scratch.command("firefox-esr");
        command.args(["--headless", "--marionette", "--no-remote", "--profile"]).arg(&profile);
        let process = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("firefox-esr is not installed");
        let port =
            || std::fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok();
        wait_until("Firefox listens", || port().is_some());
        let connection = BufReader::new(TcpStream::connect(("127.0.0.1", port().unwrap())).unwrap());
        let mut firefox = Self { process, connection };
        firefox.receive();
        firefox.call("NewSession", json!({}));
        firefox
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let mut message = vec![0; str::from_utf8(&length).unwrap().trim_end_matches(':').parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let request = json!([0, 1, format!("WebDriver:{command}"), parameters]).to_string();
        self.connection.get_mut().write_all(format!("{}:{request}", request.len()).as_bytes()).unwrap();
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{request}: {reply}");
        reply[3].take()
    }
}

impl Engine for Firefox {
    fn navigate(&mut self, url: &str) {
        self.call("Navigate", json!({ "url": url }));
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        self.call("ExecuteScript", json!({ "script": format!("return ({expression})"), "args": [] }))["value"]
            .take()
    }

    fn press(&mut self, key: &str) {
        let value = match key {
            "ArrowLeft" => "\u{e012}",
            "ArrowRight" => "\u{e014}",
            "PageDown" => "\u{e00f}",
            character => character,
        };
        let actions = ["keyDown", "keyUp"].map(|action| json!({ "type": action, "value": value }));
        self.call(
            "PerformActions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
        );
    }

    fn click_at(&mut self, x: i64, y: i64) {
        let [down, up] = ["pointerDown", "pointerUp"].map(|action| json!({ "type": action, "button": 0 }));
        let actions = [json!({ "type": "pointerMove", "x": x, "y": y }), down, up];
        self.call(
            "PerformActions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
        );
    }

    /// Its window is never narrower than about 500 pixels.
    fn resize(&mut self, width: u32, height: u32) {
        self.call("SetWindowRect", json!({ "width": width, "height": height }));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
