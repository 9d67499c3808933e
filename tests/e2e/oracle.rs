//! Real programs with their default settings get the same keys under tuirec and under tmux, and must show the same
//! screens and save the same files. A recording that tuirec replays proves nothing here: it would agree with itself.

use std::collections::BTreeMap;

use regex::Regex;

use crate::support::{Ran, Scratch, wait_until};

/// Something to do, and a regex for the screen that it leads to. A word in angle brackets is a key.
type Scene = (&'static str, &'static str);

/// Keys by tuirec's names and by tmux's, where they differ.
const TMUX_KEYS: [(&str, &str); 3] = [("Ctrl+", "C-"), ("PageDown", "NPage"), ("Backspace", "BSpace")];

fn project() -> Scratch {
    let scratch = Scratch::without_git();
    let lines =
        (1..=200).map(|number| format!("line {number} of the café, 世界 {}\n", "x".repeat(number % 9)));
    scratch.write("files/long.txt", lines.collect::<String>());
    // Without this folder, fish starts by reading every manual page.
    scratch.write(".local/share/fish/generated_completions/none.fish", "");
    scratch.write("files/short.txt", "first line\n");
    scratch
}

fn files(scratch: &Scratch) -> BTreeMap<String, String> {
    let names = scratch.path("files").read_dir().unwrap().map(|file| file.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    names.map(|name| (name.clone(), scratch.read(&format!("files/{name}")))).collect()
}

/// Each word of a scene: a key's name, or else text.
fn words(typed: &str) -> impl Iterator<Item = (bool, &str)> {
    typed
        .split(['<', '>'])
        .enumerate()
        .map(|(n, word)| (n % 2 == 1, word))
        .filter(|(_, word)| !word.is_empty())
}

struct Tmux(Scratch);

impl Tmux {
    fn run(&self, arguments: &[&str]) -> Ran {
        let mut tmux = self.0.command("tmux");
        Ran::of(tmux.arg("-S").arg(self.0.home.join("socket")).args(["-f", "/dev/null"]).args(arguments))
    }

    fn screen(&self) -> String {
        let rows = self.run(&["capture-pane", "-p"]).succeeds().stdout;
        let cursor = ["display", "-p", "#{?cursor_flag,cursor #{cursor_y} #{cursor_x},no cursor}"];
        rows + self.run(&cursor).succeeds().stdout.trim_end()
    }

    fn send(&self, typed: &str) {
        for (is_key, word) in words(typed) {
            let key = TMUX_KEYS.iter().fold(word.to_owned(), |key, (ours, theirs)| key.replace(ours, theirs));
            self.run(&if is_key { vec!["send-keys", &key] } else { vec!["send-keys", "-l", "--", word] })
                .succeeds();
        }
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.0.sh("tmux -S inner kill-server");
        self.run(&["kill-server"]);
    }
}

/// The screen of each scene under tuirec, written as `Tmux::screen` writes it.
fn under_tuirec(scratch: &Scratch, line: &str, scenes: &[Scene], last_keys: &str) -> Vec<String> {
    let steps_for = |typed: &str| -> String {
        words(typed)
            .map(|(is_key, word)| format!("{} '{word}'\n", if is_key { "key" } else { "type" }))
            .collect()
    };
    let mut steps = String::new();
    for (number, (typed, shown)) in scenes.iter().enumerate() {
        steps += &format!("{}wait-for '{shown}' 30s\nwait-idle 300ms\nmark {number}\n", steps_for(typed));
    }
    scratch.record("run", &format!("{steps}{}wait-exit any 30s", steps_for(last_keys)), &["sh", "-c", line]);
    let screen = |number: usize| {
        let json = scratch.tuirec(&["show", "run", "--at", &number.to_string(), "--format", "json"]).json();
        let rows: Vec<String> = serde_json::from_value(json["lines"].clone()).unwrap();
        match &json["cursor"] {
            at if at["visible"] == true => format!("{}\ncursor {} {}", rows.join("\n"), at["row"], at["col"]),
            _ => format!("{}\nno cursor", rows.join("\n")),
        }
    };
    (0..scenes.len()).map(screen).collect()
}

/// `varying` matches what differs from run to run. Gives the files that both runs left.
#[track_caller]
fn agree(
    command: &str,
    scenes: &[Scene],
    last_keys: &str,
    varying: Option<&str>,
) -> BTreeMap<String, String> {
    let line = format!("cd files; unset TMUX TMUX_PANE; export SHELL=/bin/sh; {command}");
    let varying = varying.map(|regex| Regex::new(regex).unwrap());
    let steady = |screen: &str| {
        varying.as_ref().map_or(screen.into(), |regex| regex.replace_all(screen, "~").into_owned())
    };
    let ours = project();
    let screens = under_tuirec(&ours, &line, scenes, last_keys);

    let tmux = Tmux(project());
    let line = format!("{line}; touch ../ended; exec sleep 600");
    tmux.run(&["set", "-g", "status", "off", ";", "new", "-d", "-x", "80", "-y", "24", "sh", "-c", &line])
        .succeeds();
    for ((typed, _), screen) in scenes.iter().zip(screens) {
        tmux.send(typed);
        let (ours, mut last) = (steady(&screen), String::new());
        wait_until(&format!("after {typed:?}, tmux shows what tuirec did:\n{ours}"), || {
            let theirs = steady(&tmux.screen());
            if theirs != last {
                eprintln!("tmux shows:\n{theirs}");
            }
            last = theirs;
            last == ours
        });
    }
    tmux.send(last_keys);
    wait_until("the program has ended in tmux", || tmux.0.path("ended").exists());
    assert_eq!(files(&ours), files(&tmux.0));
    files(&ours)
}

const IN_A_VI: [Scene; 7] = [
    ("", "line 22 "),
    ("<Down><Down>yyp", "(?s)line 3 .*line 3 "),
    (":vsplit<Enter>", "long.txt.*long.txt"),
    ("<Ctrl+e><Ctrl+e><Ctrl+e>", "line 24 "),
    ("<Ctrl+d><Ctrl+y>", "line 33 "),
    ("ddOnew", "INSERT"),
    ("<Escape>", r"(?m)^ *$"),
];

#[test]
#[ignore = "needs vim and tmux"]
fn vim() {
    assert!(agree("vim long.txt", &IN_A_VI, ":wqa<Enter>", None)["long.txt"].contains("\nnew\n"));
}

#[test]
#[ignore = "needs nvim and tmux"]
fn nvim() {
    assert!(agree("nvim long.txt", &IN_A_VI, ":wqa<Enter>", None)["long.txt"].contains("\nnew\n"));
}

const IN_TMUX: [Scene; 5] = [
    ("", r"[$#] *\n"),
    ("head -9 long.txt<Enter>", "line 9 "),
    ("<Ctrl+b>%", "│[$#]"),
    ("seq 30; sleep 0.3; seq 31 40<Enter>", "│40"),
    ("<Ctrl+b>:", "(?m)^:"),
];

#[test]
#[ignore = "needs tmux"]
fn tmux_with_a_split() {
    agree("tmux -S ../inner -f /dev/null", &IN_TMUX, "kill-server<Enter>", Some(r"\[0\] .*"));
}

/// As tmux draws when a recording's terminal says that it is a VT420.
#[test]
#[ignore = "needs tmux"]
fn tmux_with_side_margins() {
    let command = "tmux -S ../inner -f /dev/null $([ $TERM = xterm-256color ] && echo -T margins,rectfill)";
    agree(command, &IN_TMUX, "kill-server<Enter>", Some(r"\[0\] .*"));
}

#[test]
#[ignore = "needs less and tmux"]
fn less() {
    let scenes =
        [("", "line 23 "), ("<PageDown><Up>", "line 45 "), ("/line 150<Enter>", "line 172 "), ("G", "END")];
    agree("less long.txt", &scenes, "q", None);
}

#[test]
#[ignore = "needs nano and tmux"]
fn nano() {
    let scenes = [
        ("", "Read 200"),
        ("<Down><Ctrl+k>new<Enter>", "new"),
        ("<PageDown>", "line 30 "),
        ("<Ctrl+x>", "Save"),
        ("y", "File Name"),
    ];
    assert!(agree("nano long.txt", &scenes, "<Enter>", None)["long.txt"].contains("\nnew\nline 3 "));
}

#[test]
#[ignore = "needs fish and tmux"]
fn fish() {
    let scenes = [
        ("", r"files[#>]"),
        ("cp sh<Tab>copy.txt<Enter>", r"(?s)copy.txt.*files[#>]"),
        ("<Ctrl+l><Up>", r"\A.*copy.txt"),
        ("<Ctrl+u>cat <Tab>", "long.txt"),
    ];
    // The prompt shows the scratch folder's name, unless that is the home.
    let files = agree("HOME=$PWD/.. fish", &scenes, "<Ctrl+u>exit<Enter>", None);
    assert_eq!(files["copy.txt"], "first line\n");
}

#[test]
#[ignore = "needs fzf and tmux"]
fn fzf() {
    let scenes = [("", "200/200"), ("17", "20/200"), ("<Up><Up>", "20/200")];
    assert!(agree("fzf < long.txt > chosen.txt", &scenes, "<Enter>", None)["chosen.txt"].contains("17"));
}

#[test]
#[ignore = "needs htop and tmux"]
fn htop() {
    let scenes = [
        ("", "F10Quit"),
        ("<F1>", "CPU usage bar"),
        ("q", "F10Quit"),
        ("<F2>", "Categories"),
        ("<Down>", "Categories"),
    ];
    // No process has this id. The meters are all that is left to vary.
    let meters = r"(?s)\A.*(Mem|Swp)\[[^\n]*";
    agree("htop -p 4194303", &scenes, "<F10>q", Some(meters));
}

#[test]
#[ignore = "needs vim"]
fn vim_takes_no_reply_for_keys() {
    let scratch = Scratch::new();
    scratch.write("f.txt", "first line\n");
    scratch.write("other.txt", "YANKED\n");
    scratch
        .tuirec(&["run", "--exec", "wait-idle; type yy; line :q!; wait-exit", "--", "vim", "other.txt"])
        .succeeds();
    scratch.tuirec(&["run", "--exec", "wait-idle; line :wq; wait-exit 0", "--", "vim", "f.txt"]).succeeds();
    assert_eq!(scratch.read("f.txt"), "first line\n");
}
