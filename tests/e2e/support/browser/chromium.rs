//! Headless Chromium, driven through its DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Engine;
use crate::support::Scratch;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    "--disable-smooth-scrolling",
];

pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    last_id: u64,
    tab: Option<Value>,
    incidents: Vec<Value>,
}

impl Chromium {
    pub fn start(scratch: &Scratch) -> Self {
        let mut command = scratch.command("sh");
        // Chromium reads commands from descriptor 3, and answers on 4.
        command.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >&2"#, "sh"]).args(FLAGS);
        command.arg(format!("--user-data-dir={}", scratch.home.join("chromium").display()));
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, answers, last_id: 0, tab: None, incidents: Vec::new() };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let attach = json!({ "targetId": target, "flatten": true });
        browser.tab = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        self.tab.iter().for_each(|tab| request["sessionId"] = tab.clone());
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").expect("chromium does not run");
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium has ended, or is not installed");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            match message["method"].as_str() {
                Some("Runtime.exceptionThrown" | "Log.entryAdded") => self.incidents.push(message),
                Some("Network.requestWillBeSent") if message["params"]["type"] != "Document" => {
                    self.incidents.push(message);
                }
                None if message["id"] == self.last_id => {
                    assert!(message["error"].is_null(), "{method}: {message}");
                    return message["result"].take();
                }
                _ => {}
            }
        }
    }
}

impl Engine for Chromium {
    fn navigate(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url }));
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let mut answer =
            self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    fn press(&mut self, key: &str) {
        // Scrolling goes by the key's code, and the page by its name.
        let code = if key == "PageDown" { 34 } else { 0 };
        self.call(
            "Input.dispatchKeyEvent",
            json!({ "type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code }),
        );
    }

    fn click_at(&mut self, x: i64, y: i64) {
        for action in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": action, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    fn resize(&mut self, width: u32, height: u32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    fn incidents(&self) -> &[Value] {
        &self.incidents
    }
}

impl Drop for Chromium {
    /// Chromium ends when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
