//! The manual: its tutorial runs as written, the commands of every page parse, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Ran, Scratch, Window, wait_until};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    let files = [root.into(), root.join("docs")].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref())).collect()
}

/// Each fenced block's language and text.
fn code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The arguments of each call of tuirec in some lines of a shell, a console or a workflow.
fn tuirec_calls(code: &str) -> Vec<Vec<String>> {
    let is_operator = |word: &String| ["&&", "||", "|", ">", ";"].contains(&word.as_str());
    let is_prefix = |word: &&String| *word == "$" || *word == "run:" || word.contains('=');
    let mut calls = Vec::new();
    for line in code.replace("\\\n", " ").lines().filter(|line| line.contains("tuirec ")) {
        let words = shell_words::split(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        for command in words.split(is_operator) {
            let mut words = command.iter().skip_while(is_prefix);
            if words.next().is_some_and(|program| program == "tuirec") {
                calls.push(words.cloned().collect());
            }
        }
    }
    calls
}

/// What the argument parser has against a call. Past the parser, the call finds broken settings and no programs.
fn usage_error(arguments: &[String]) -> Option<String> {
    let scratch = Scratch::without_git();
    scratch.write("tuirec.toml", "not TOML");
    let ran = Ran::of(scratch.tuirec_command(&[]).args(arguments).env("PATH", scratch.path("nothing")));
    Some(ran.stderr).filter(|error| error.contains("Usage:") || error.contains("try '--help'"))
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || " -_".contains(*character);
    heading.trim().to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has_anchor = || {
        let text = prose(&fs::read_to_string(&target).unwrap());
        text.lines().any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == wanted)
    };
    target.exists() && (wanted.is_empty() || has_anchor())
}

/// Types what the tutorial tells its reader to.
fn record_by_hand(scratch: &Scratch, line: &str) {
    let mut window = Window::open(scratch, line);
    window.shows("Notes:todo.txt").press("o").shows("-- INSERT --");
    window.press("call Ada").shows("call Ada").press("\x1b");
    wait_until("vim leaves insert mode", || !window.text().contains("-- INSERT --"));
    window.press(":wq").shows(":wq").press("\r").shows("Checked in").exits(0);
}

/// A `text` block holds lines that the `sh` block before it prints, in their order. `...` stands for others.
#[test]
#[ignore = "needs vim"]
fn the_tutorial_runs_as_written() {
    let scratch = Scratch::without_git();
    scratch
        .sh("git config --global user.name Test && git config --global user.email test@example.invalid")
        .succeeds();
    let mut printed = String::new();
    for (language, code) in code_blocks(include_str!("../../docs/tutorial.md")) {
        let script = format!("unset TUIREC_NO_CHECK\n{code}");
        match language {
            "sh" if code.starts_with("tuirec record") && !code.contains("--exec") => {
                record_by_hand(&scratch, &script);
            }
            "sh" => {
                let status = i32::from(code.ends_with("# exits with 1\n"));
                printed = scratch.sh(&format!("set -e\n{script}")).exits(status).stdout;
            }
            "text" => {
                let mut lines = printed.lines();
                for shown in code.lines().filter(|line| *line != "...") {
                    assert!(lines.any(|line| line.trim_end() == shown), "no line {shown:?} in\n{printed}");
                }
            }
            other => panic!("this test cannot run a block of {other:?}"),
        }
    }
    scratch
        .sh("git clone -q -b new-title ../notes.git ../clone && cd ../clone && tuirec audit check")
        .succeeds();
}

#[test]
#[cfg(all(feature = "http", feature = "images", feature = "mcp"))]
fn the_commands_of_every_page_parse() {
    let mut count = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for (_, code) in
            code_blocks(&text).filter(|(language, _)| ["sh", "console", "yaml"].contains(language))
        {
            for call in tuirec_calls(code) {
                assert_eq!(usage_error(&call), None, "{}: tuirec {call:?}", page.display());
                count += 1;
            }
        }
    }
    assert!(count >= 60, "only {count} commands were found");
}

#[test]
fn a_wrong_command_would_be_noticed() {
    let calls = tuirec_calls(
        "$ tuirec replay --no-such-flag\nA=1 tuirec replay \\\n --timeout 5 && tuirec shrink x | cat # no -o\n",
    );
    assert_eq!(
        calls,
        [vec!["replay", "--no-such-flag"], vec!["replay", "--timeout", "5"], vec!["shrink", "x"]]
    );
    for call in calls {
        assert!(usage_error(&call).is_some(), "{call:?}");
    }
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let link = Regex::new(r"\]\(([^):]+)\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        let text = prose(&fs::read_to_string(&page).unwrap());
        let targets = link.captures_iter(&text).map(|found| found[1].to_owned());
        broken.extend(
            targets.filter(|target| !leads_somewhere(&page, target)).map(|target| (page.clone(), target)),
        );
    }
    assert_eq!(broken, []);

    let readme = Path::new(ROOT).join("README.md");
    assert!(link.is_match(&prose(&fs::read_to_string(&readme).unwrap())));
    assert!(
        !leads_somewhere(&readme, "docs/nothing.md") && !leads_somewhere(&readme, "docs/record.md#nothing")
    );
}
