//! A headless browser with a page open in it.

mod chromium;
mod firefox;

use std::path::Path;

use serde_json::{Value, json};

use self::chromium::Chromium;
use self::firefox::Firefox;
use super::{Scratch, wait_until};

/// What both browsers can be told to do. Keys and clicks are real ones, with their default actions.
trait Engine {
    fn navigate(&mut self, url: &str);
    fn evaluate(&mut self, expression: &str) -> Value;
    fn press(&mut self, key: &str);
    fn click_at(&mut self, x: i64, y: i64);
    fn resize(&mut self, width: u32, height: u32);

    /// Each exception, complaint of the browser, and request for anything but the page, where it tells of them.
    fn incidents(&self) -> &[Value] {
        &[]
    }
}

pub struct Browser(Box<dyn Engine>);

impl Browser {
    pub fn chromium(scratch: &Scratch) -> Self {
        Self(Box::new(Chromium::start(scratch)))
    }

    pub fn firefox(scratch: &Scratch) -> Self {
        Self(Box::new(Firefox::start(scratch)))
    }

    /// Loads the page anew, at a laptop's size. `address` is what follows the file's name.
    pub fn open(&mut self, page: &Path, address: &str) {
        self.resize(1280, 800);
        self.0.navigate("about:blank");
        self.wait_for("location.protocol === 'about:'");
        self.0.navigate(&format!("file://{}{address}", page.display()));
        self.wait_for("location.protocol === 'file:' && document.readyState === 'complete'");
        self.evaluate("window.errors = [], addEventListener('error', (event) => errors.push(event.message))");
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        self.0.resize(width, height);
    }

    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.0.evaluate(expression)
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        wait_until(condition, || self.evaluate(condition) == true);
    }

    /// The value of `function` for each element that matches and shows.
    #[track_caller]
    pub fn each(&mut self, selector: &str, function: &str) -> Vec<Value> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(
            self.evaluate(&format!("{all}.filter(e => e.checkVisibility()).map({function})")),
        )
        .unwrap()
    }

    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.each(selector, "e => e.textContent")
            .iter()
            .map(|text| text.as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// The left, top, right and bottom of each match, in the window.
    #[track_caller]
    pub fn boxes(&mut self, selector: &str) -> Vec<[f64; 4]> {
        let edges =
            "e => (({left, top, right, bottom}) => [left, top, right, bottom])(e.getBoundingClientRect())";
        self.each(selector, edges).into_iter().map(|edges| serde_json::from_value(edges).unwrap()).collect()
    }

    pub fn press(&mut self, key: &str) {
        self.0.press(key);
    }

    /// In the middle of the first match.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.evaluate(&format!(
            "document.querySelector({}).scrollIntoView({{block: 'nearest'}})",
            json!(selector)
        ));
        let [left, top, right, bottom] = self.boxes(selector)[0];
        self.0.click_at(left.midpoint(right) as i64, top.midpoint(bottom) as i64);
    }

    #[track_caller]
    pub fn has_had_no_incident(&mut self) {
        assert_eq!(self.evaluate("errors"), json!([]));
        assert_eq!(self.0.incidents(), [json!(null); 0]);
    }
}
