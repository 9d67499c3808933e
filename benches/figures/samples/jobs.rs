//! A table of jobs with random ids, for keys and the mouse. It is at rest between inputs.

use std::process::Command;

use super::mutation::{deadlock, has, pick, random, random_id, segfault, sleep};
use super::sample::{Kind, Sample};
use super::terminal::{Terminal, draw, print, read_key};

pub const JOBS: Sample = Sample {
    name: "jobs-table",
    main,
    fixture: &[("cluster", "east\n")],
    flags: &[["--probe", "uname"]],
    masks: &[["--mask", r"\b[0-9a-f]{8}\b"], ["--mask", r"\b\d{6}\b"]],
    steps: "wait-for status
        key Down
        expect '2 of 5'
        key Enter
        wait-for Details
        key b
        click 20 6
        key r
        key q
        wait-exit 0",
    faults: &[
        (
            Kind::BesideMask,
            "wrong-name wrong-result wrong-tries wrong-heading status-failed wrong-total wrong-owner
            missing-id id-is-none ticket-is-nan id-in-red wrong-id-label",
        ),
        (Kind::Text, "missing-row extra-row swapped-rows wrong-wide-character broken-border click-is-one-off new-dialog"),
        (Kind::Style, "no-highlight title-not-bold wrong-background"),
        (Kind::Cursor, "cursor-shows"),
        (
            Kind::Mode,
            "mouse-never-on mouse-off-after-details leaves-mouse-on leaves-cursor-hidden leaves-alternate-screen
            leaves-raw leaves-child",
        ),
        (Kind::Assertion, "wrong-position"),
        (Kind::Exit, "fails-at-quit aborts-at-quit crashes-in-details quits-at-back"),
        (Kind::Probe, "call-missing call-twice wrong-argument extra-argument"),
        (Kind::Hang, "deadlocks-in-details ignores-quit"),
    ],
    harmless: "application-cursor-keys urxvt-mouse hidden-cursor-elsewhere calls-in-another-order draws-upwards
        spells-out-resets writes-in-pieces pads-rows colours-blanks asks-for-attributes slower-details sets-title",
};

const FIRST_ROW: usize = 5;

struct Job {
    id: String,
    name: &'static str,
    result: &'static str,
    tries: u32,
}

struct App {
    jobs: Vec<Job>,
    ticket: u64,
    selected: usize,
    shows_details: bool,
}

fn load() -> Vec<Job> {
    let job = |name, result, tries| Job { id: random_id(), name, result, tries };
    let mut jobs = vec![
        job("backup", "passed", 1),
        job(pick("reindex", [("wrong-name", "reindez")]), "passed", 2),
        job("mailer", pick("passed", [("wrong-result", "failed")]), 1),
        job("report", "queued", pick(3, [("wrong-tries", 8)])),
        job("vacuum", "queued", 0),
    ];
    jobs[2].id = pick(random_id(), [("missing-id", String::new()), ("id-is-none", "None".into())]);
    if has("missing-row") {
        jobs.pop();
    }
    if has("extra-row") {
        jobs.push(job("vacuum", "queued", 0));
    }
    if has("swapped-rows") {
        jobs.swap(0, 4);
    }
    jobs
}

impl App {
    fn table(&self) -> Vec<String> {
        let mut rows = vec![
            "┌──────────┬──────────┬────────┬───────┐".into(),
            format!("│ id       │ {} │ result │ tries │", pick("name    ", [("wrong-heading", "owner   ")])),
            format!("├──────────{}──────────┼────────┼───────┤", pick('┼', [("broken-border", '┬')])),
        ];
        for (index, Job { id, name, result, tries }) in self.jobs.iter().enumerate() {
            let highlight = pick("\x1b[44m", [("no-highlight", ""), ("wrong-background", "\x1b[41m")]);
            let style = if index == self.selected { highlight } else { "" };
            let id_style = pick("", [("id-in-red", "\x1b[31m")]);
            rows.push(format!("│ {id_style}{id:8}\x1b[m │ {style}{name:8}\x1b[m │ {result} │ {tries:5} │"));
        }
        rows.push("└──────────┴──────────┴────────┴───────┘".into());
        rows
    }

    fn draw(&self) {
        let title = pick("Jobs", [("retitled", "Tasks")]);
        let place = pick("東京", [("wrong-wide-character", "東亰")]);
        let mut rows = vec![format!("{}{title}\x1b[m in {place}", pick("\x1b[1m", [("title-not-bold", "")]))];
        rows.extend(self.table());
        rows.push(format!("{} of 5", self.selected + pick(1, [("wrong-position", 0)])));
        rows.push(format!("status: {}", pick("OK", [("status-failed", "FAILED")])));
        rows.push(pick(self.ticket.to_string(), [("ticket-is-nan", "NaN".into())]));
        rows.push(pick("1742", [("wrong-total", "1724")]).into());
        if self.shows_details {
            let (label, owner) =
                (pick("job", [("wrong-id-label", "user")]), pick("ops", [("wrong-owner", "root")]));
            rows.push(format!("Details: {label} {} of {owner}", self.jobs[self.selected].id));
        }
        draw(&rows, pick((1, 1), [("hidden-cursor-elsewhere", (20, 9))]));
    }

    fn open_details(&mut self) {
        sleep(pick(0, [("slower-details", 400)]));
        if has("crashes-in-details") {
            segfault();
        }
        if has("deadlocks-in-details") {
            deadlock();
        }
        if has("new-dialog") {
            draw(&["Sign in to go on. [y/n]".into()], (1, 1));
            while read_key() != "y" {}
        }
        let calls = pick(
            "-s,-m",
            [
                ("call-missing", "-s"),
                ("call-twice", "-s,-m,-m"),
                ("wrong-argument", "-s,-r"),
                ("extra-argument", "-s,-m -n"),
                ("calls-in-another-order", "-m,-s"),
            ],
        );
        for arguments in calls.split(',') {
            Command::new("uname").args(arguments.split(' ')).output().unwrap();
        }
        print(pick("", [("mouse-off-after-details", "\x1b[?1000l")]));
        self.shows_details = true;
    }
}

/// The row of a press of the left button, counted from 1.
fn clicked_row(key: &str) -> Option<usize> {
    let report = key.strip_prefix(pick("\x1b[<0;", [("urxvt-mouse", "\x1b[32;")]))?;
    report.split([';', 'M']).nth(1)?.parse().ok()
}

fn main() {
    let mouse = pick("\x1b[?1000;1006h", [("mouse-never-on", ""), ("urxvt-mouse", "\x1b[?1000;1015h")]);
    let extra = pick("", [("application-cursor-keys", "\x1b[?1h"), ("sets-title", "\x1b]2;jobs\x07")]);
    let terminal =
        Terminal::open(&["\x1b[?1049h", pick("\x1b[?25l", [("cursor-shows", "")]), mouse, extra].concat());
    let mut app =
        App { jobs: load(), ticket: 100_000 + random() % 900_000, selected: 0, shows_details: false };
    loop {
        app.draw();
        match read_key().as_str() {
            key if key == pick("\x1b[B", [("application-cursor-keys", "\x1bOB")]) => app.selected += 1,
            "\r" => app.open_details(),
            "b" if has("quits-at-back") => break,
            "b" => app.shows_details = false,
            "r" => app.jobs[app.selected].tries += 1,
            "q" if !has("ignores-quit") => break,
            key => {
                if let Some(row) = clicked_row(key) {
                    app.selected = row - FIRST_ROW + pick(0, [("click-is-one-off", 1)]);
                }
            }
        }
    }
    let undo = [
        pick("\x1b[?1000;1006;1015l", [("leaves-mouse-on", "")]),
        pick("\x1b[?25h", [("leaves-cursor-hidden", "")]),
        pick("\x1b[?1049l", [("leaves-alternate-screen", "")]),
        "\x1b[?1l",
    ];
    terminal.close(&undo.concat());
    if has("aborts-at-quit") {
        std::process::abort();
    }
    std::process::exit(pick(0, [("fails-at-quit", 3)]));
}
