//! The HTML report, in a real browser.

use serde_json::json;

use crate::support::{Browser, Scratch};

const MARKUP: &str = "</script><img src=x onerror=alert(1)><b>&amp;";

#[test]
#[ignore = "needs Chromium"]
fn the_page_opens_on_the_first_difference_and_is_walked_with_keys() {
    let scratch = Scratch::new();
    scratch.record_quirky("changed", "pid", "key j p j q");
    scratch.record("kept", "wait-exit", &["echo", "fine"]);
    scratch.replay_changed(&["--env", "QUIRKS=pid,popup", "--preset", "pid", "--html", "r.html"]).exits(1);
    let mut page = Browser::open(&scratch, &scratch.path("r.html"));
    assert_eq!(page.texts("#recordings b"), ["changed", "kept"]);
    assert!(page.text("#place").starts_with("Step 3 of 5") && page.text("#place").ends_with("\"jp\""));
    assert!(page.text(".expected svg").contains("Saved") && page.text(".actual svg").contains("saved"));
    assert_eq!((page.texts("rect.changed").len(), page.texts("rect.masked").len()), (2, 2));
    assert!(page.text("#cards").contains("SHA-256"));
    page.press("ArrowLeft");
    assert_eq!((page.text("#messages"), page.texts("rect.changed").len()), ("Same as recorded".into(), 0));
    page.press("j");
    assert_eq!(page.text("#name"), "kept");

    let [light, dark] = ["light", "dark"].map(|scheme| {
        page.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
        page.evaluate("getComputedStyle(document.body).color")
    });
    assert_ne!(light, dark);
    assert_eq!(page.incidents, [json!(null); 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn what_a_program_prints_stays_text_also_in_the_page_of_an_audit_entry() {
    let scratch = Scratch::new();
    scratch.record("<i>a", "wait-exit", &["echo", "plain"]);
    scratch.tuirec(&["replay", "--label", MARKUP, "--", "echo", MARKUP]).exits(1);
    let id = scratch.entries()[0]["id"].clone();
    scratch.tuirec(&["audit", "show", id.as_str().unwrap(), "--html", "r.html"]).succeeds();
    let mut page = Browser::open(&scratch, &scratch.path("r.html"));
    assert!(page.text(".actual svg").replace(' ', "").contains(&MARKUP.replace(' ', "")));
    assert_eq!((page.text("#name"), page.evaluate("document.images.length")), ("<i>a".into(), json!(0)));
    assert_eq!(page.incidents, [json!(null); 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_recording_draws_only_the_step_that_shows() {
    let scratch = Scratch::new();
    for (name, odd_step) in [("a.cast", 0), ("b.cast", 1500)] {
        let mut cast = json!({ "version": 3, "term": { "cols": 80, "rows": 24 } }).to_string();
        for step in 1..=2000 {
            let word = if step == odd_step { "odd" } else { "plain" };
            cast +=
                &format!("\n[0.01,\"o\",\"\\u001b[H\\u001b[Jscreen {step} is {word}\"]\n[0.1,\"i\",\"n\"]");
        }
        scratch.write(name, cast);
    }
    scratch.tuirec(&["diff", "a.cast", "b.cast", "--html", "r.html"]).exits(1);
    let mut page = Browser::open(&scratch, &scratch.path("r.html"));
    assert!(page.text("#place").starts_with("Step 1500 of 2001"));
    assert!(page.evaluate("document.querySelectorAll('*').length").as_u64().unwrap() < 1000);
}
