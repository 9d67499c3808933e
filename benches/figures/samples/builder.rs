//! A build monitor that never rests: a clock ticks, a result loads, and a toast goes by itself.

use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};

use super::mutation::{has, in_background, later, pick, random, random_id, segfault, sleep};
use super::sample::{Kind, Sample};
use super::terminal::{Terminal, draw, print, read_key_within};

pub const BUILDER: Sample = Sample {
    name: "builder",
    main,
    fixture: &[("main.rs", "fn main() {}\n")],
    flags: &[],
    masks: &[["--preset", "time"], ["--preset", "duration"], ["--preset", "pid"], ["--preset", "tmp"]],
    steps: r"wait-for ready
        key b
        wait-for built
        expect 'took [1-9]'
        key l
        key u
        wait 1s
        key q
        wait-exit 0",
    faults: &[
        (
            Kind::Late,
            "error-on-timer error-on-next-tick error-from-thread error-from-child crash-on-timer crash-on-next-tick
            crash-in-thread toast-stays toast-comes-back",
        ),
        (Kind::BesideMask, "wrong-zone clock-is-dashes wrong-count wrong-location wrong-report-name wrong-worker"),
        (Kind::Assertion, "takes-no-time"),
        (Kind::Scrollback, "log-line-wrong log-line-missing log-line-twice log-line-in-red log-lines-swapped"),
        (Kind::Style, "warning-not-yellow"),
        (Kind::Mode, "leaves-colour leaves-margins leaves-focus-reports leaves-echo-off"),
        (Kind::Hang, "loads-forever spins-at-upload"),
    ],
    harmless: "starts-slower loads-slower loads-faster longer-duration another-hour ticks-faster toast-goes-later
        synchronises-updates log-in-bursts rings-bell",
};

#[derive(Clone, Copy)]
enum Event {
    Tick,
    Built,
    ShowToast,
    HideToast,
    Fail,
    Crash,
}

#[derive(Default)]
struct App {
    timers: Vec<(Instant, Event)>,
    result: Vec<String>,
    has_toast: bool,
    has_uploaded: bool,
}

fn heading() -> String {
    let time = (Utc::now() + TimeDelta::hours(pick(0, [("another-hour", 7)]))).format("%T").to_string();
    let time = pick(time.as_str(), [("clock-is-dashes", "--:--:--")]);
    format!("{}  {time} {}", pick("Builder", [("retitled", "Monitor")]), pick("UTC", [("wrong-zone", "PST")]))
}

fn result() -> Vec<String> {
    let time = pick(10 + random() % 90, [("longer-duration", 1000 + random() % 900), ("takes-no-time", 0)]);
    let colour = pick("\x1b[33m", [("warning-not-yellow", "")]);
    vec![
        format!("built {} targets, took {time}ms", pick(14, [("wrong-count", 13)])),
        format!("{colour}warning\x1b[m at main.rs:{}", pick("12:34", [("wrong-location", "13:50")])),
        format!("see /tmp/build{}/{}", random_id(), pick("report.txt", [("wrong-report-name", "WRONG.bin")])),
    ]
}

fn print_log() {
    let mut lines: Vec<_> = (1..=60).map(|number| format!("\r\ncompiled unit {number}")).collect();
    lines[4] += pick("", [("log-line-wrong", " with errors")]);
    if has("log-line-missing") {
        lines.remove(7);
    }
    if has("log-line-twice") {
        lines.insert(7, lines[7].clone());
    }
    if has("log-line-in-red") {
        lines[9] = format!("\x1b[31m{}\x1b[m", lines[9]);
    }
    if has("log-lines-swapped") {
        lines.swap(2, 3);
    }
    print("\x1b[10H");
    for burst in lines.chunks(20) {
        print(&burst.concat());
        sleep(pick(0, [("log-in-bursts", 40)]));
    }
}

/// Where no redraw clears it.
fn print_error() {
    print("\x1b7\x1b[12HERROR: upload refused\x1b8");
}

impl App {
    fn after(&mut self, milliseconds: u64, event: Event) {
        self.timers.push((Instant::now() + Duration::from_millis(milliseconds), event));
        self.timers.sort_by_key(|(time, _)| *time);
    }

    fn draw(&self) {
        let worker =
            format!("worker {} is ready, pid {}", pick(1, [("wrong-worker", 2)]), std::process::id());
        draw(&[vec![heading(), worker], self.result.clone()].concat(), (8, 1));
    }

    fn draw_changing_rows(&self) {
        let toast = if self.has_toast { "[ uploaded ]" } else { "" };
        print(&format!("\x1b7\x1b[H{}\x1b[K\x1b[7H{toast}\x1b[K\x1b8", heading()));
    }

    fn upload(&mut self) {
        while has("spins-at-upload") {
            sleep(5);
        }
        self.has_uploaded = true;
        self.handle(Event::ShowToast);
        if !has("toast-stays") {
            self.after(pick(300, [("toast-goes-later", 500)]), Event::HideToast);
        }
        let late = [
            ("error-on-timer", Event::Fail),
            ("crash-on-timer", Event::Crash),
            ("toast-comes-back", Event::ShowToast),
        ];
        for (mutation, event) in late {
            if has(mutation) {
                self.after(600, event);
            }
        }
        if has("error-from-thread") {
            later(600, print_error);
        }
        if has("crash-in-thread") {
            later(600, segfault);
        }
        if has("error-from-child") {
            in_background("sleep 0.6; echo ERROR: upload refused");
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Tick => {
                self.after(pick(500, [("ticks-faster", 200)]), Event::Tick);
                if self.has_uploaded && has("error-on-next-tick") {
                    print_error();
                }
                if self.has_uploaded && has("crash-on-next-tick") {
                    segfault();
                }
            }
            Event::Built if has("loads-forever") => {}
            Event::Built => {
                self.result = result();
                self.draw();
                print(pick("", [("rings-bell", "\x07")]));
            }
            Event::ShowToast => self.has_toast = true,
            Event::HideToast => self.has_toast = false,
            Event::Fail => print_error(),
            Event::Crash => segfault(),
        }
        self.draw_changing_rows();
    }
}

fn main() {
    let terminal = Terminal::open("\x1b[?1004h");
    let mut app = App::default();
    app.draw();
    app.handle(Event::Tick);
    loop {
        let (time, event) = app.timers[0];
        match read_key_within(time.saturating_duration_since(Instant::now())).as_deref() {
            None => {
                app.timers.remove(0);
                app.handle(event);
            }
            Some("b") => {
                app.result = vec!["loading".into()];
                app.draw();
                app.after(pick(100, [("loads-slower", 600), ("loads-faster", 0)]), Event::Built);
            }
            Some("l") => {
                print_log();
                app.draw();
            }
            Some("u") => app.upload(),
            Some("q") => break,
            Some(_) => {}
        }
    }
    print(pick("", [("leaves-colour", "\x1b[31m"), ("leaves-margins", "\x1b7\x1b[1;20r\x1b8")]));
    terminal.close(pick("\x1b[?1004l", [("leaves-focus-reports", "")]));
}
