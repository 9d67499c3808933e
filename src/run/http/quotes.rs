//! Finds the texts of the user's files in requests. The recording keeps them, so that a comparison can tell which
//! file no longer reaches the server.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

use crate::recording::cast::Quotes;
use crate::recording::http::{RequestContent, texts_in};

const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_QUOTES_OF_A_FILE: usize = 200;
const MAX_QUOTE_BYTES: usize = 200;

/// A shorter text is in a request by chance.
const LEAST_QUOTE_BYTES: usize = 10;

/// These hold what tools made.
const OTHERS_FOLDERS: [&str; 7] =
    [".git", ".tuirec", "recordings", "node_modules", "target", ".venv", "__pycache__"];

pub struct UsersFiles {
    folder: PathBuf,
    /// Read at the first request that has a body.
    texts: Option<Texts>,
}

struct Texts {
    /// Each with its file, or with the first few that have it. One that a request has held is taken out.
    unquoted: Vec<Option<(String, String)>>,
    finder: Option<AhoCorasick>,
}

impl UsersFiles {
    pub fn under(folder: PathBuf) -> Self {
        Self { folder, texts: None }
    }

    /// The texts that this stored request is the first to hold.
    pub fn quoted_in(&mut self, request: &RequestContent) -> Quotes {
        let mut quotes = Quotes::new();
        let sent = texts_in(&request.body).join("\n");
        if sent.len() < LEAST_QUOTE_BYTES {
            return quotes;
        }
        let Texts { unquoted, finder } = self.texts.get_or_insert_with(|| Texts::under(&self.folder));
        for found in finder.iter().flat_map(|finder| finder.find_overlapping_iter(&sent)) {
            if let Some((file, text)) = unquoted[found.pattern().as_usize()].take() {
                quotes.entry(file).or_default().push(text);
            }
        }
        for texts in quotes.values_mut() {
            texts.truncate(MAX_QUOTES_OF_A_FILE);
            let all = texts.clone();
            texts.retain(|text| !all.iter().any(|longer| longer != text && longer.contains(text)));
        }
        quotes
    }
}

impl Texts {
    /// The nearest files first, since instructions are at the top.
    fn under(folder: &Path) -> Self {
        let walk = walkdir::WalkDir::new(folder)
            .max_depth(6)
            .sort_by_key(|it| (it.file_type().is_dir(), it.file_name().to_owned()));
        let entries = walk
            .into_iter()
            .filter_entry(|it| it.depth() == 0 || !OTHERS_FOLDERS.iter().any(|name| it.file_name() == *name));
        let mut files: Vec<_> = entries.flatten().take(10 * MAX_FILES).collect();
        // What configures an agent is in hidden folders.
        files.sort_by_key(|it| {
            let is_hidden =
                it.path().strip_prefix(folder).is_ok_and(|below| below.to_string_lossy().starts_with('.'));
            if is_hidden { it.depth().min(2) } else { 2 * it.depth() - it.depth().min(1) }
        });
        let is_small =
            |path: &&Path| path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        let (mut unquoted, mut seen, mut bytes) =
            (Vec::<Option<(String, String)>>::new(), HashMap::<String, usize>::new(), 0);
        for path in files.iter().map(walkdir::DirEntry::path).filter(is_small).take(MAX_FILES) {
            let Ok(content) = std::fs::read_to_string(path) else { continue };
            let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            for text in content.lines().flat_map(texts_of_line) {
                let index = *seen.entry(text.to_owned()).or_insert(unquoted.len());
                match unquoted.get_mut(index).and_then(Option::as_mut) {
                    Some((files, _)) if files.ends_with(&*name) || files.matches(" or ").count() >= 2 => {}
                    Some((files, _)) => *files += &format!(" or {name}"),
                    None => unquoted.push(Some((name.to_string(), text.to_owned()))),
                }
                bytes += text.len();
            }
            if bytes > MAX_TEXT_BYTES {
                break;
            }
        }
        let patterns = unquoted.iter().flatten().map(|(_, text)| text);
        let finder =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(patterns).ok();
        Self { unquoted, finder }
    }
}

/// The line, and the parts of it that a program may pass on alone: the value of `description: ...`, and the
/// words that a hook or a server has in quotes or after `echo`.
fn texts_of_line(line: &str) -> impl Iterator<Item = &str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*[\w-]+: +(.*)").expect("a valid regex"));
    /// A key of JSON, and all that ends a literal text in a script.
    static BREAK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"]*"\s*:|["`]|\B'|'\B|\\.|\$\([^)]*\)|\$?\{[\w.]*\}|\$\w+|%[sd]|\becho "#)
            .expect("a valid regex")
    });
    let value = VALUE.captures(line).and_then(|found| found.get(1)).map(|value| value.as_str());
    // One word of a line, such as the name of a tool, may also be in the client's own texts.
    let parts = BREAK.split(line).filter(|part| {
        part.trim().contains(|c: char| {
            c == ' ' || c.is_ascii_digit() || c.is_uppercase() && !part.contains(char::is_lowercase)
        })
    });
    let texts = [line].into_iter().chain(value).chain(parts).map(str::trim);
    let texts = texts.map(|text| &text[..text.floor_char_boundary(MAX_QUOTE_BYTES)]);
    texts.filter(|text| {
        text.len() >= LEAST_QUOTE_BYTES && text.chars().filter(|c| c.is_alphabetic()).count() >= 5
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_skills_and_hooks_are_found_as_an_agent_sends_them() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("AGENTS.md", "# Rules\nKeep answers short.\nNever sent to anyone.\n"),
            ("SKILL.md", "---\nname: tidy\ndescription: Tidies the folder\n---\n"),
            ("hooks.json", r#"{"UserPromptSubmit": {"command": "echo \"It is Friday, $USER\""}}"#),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let sent = br##"{"a": "# Rules\nKeep answers short.", "b": ["- tidy: Tidies the folder", "UserPromptSubmit: It is Friday, ada"]}"##;
        let request =
            RequestContent { body: serde_json::from_slice(sent).unwrap(), ..RequestContent::default() };
        let mut files = UsersFiles::under(folder.path().to_owned());
        assert_eq!(
            serde_json::json!(files.quoted_in(&request)),
            serde_json::json!({
                "AGENTS.md": ["Keep answers short."], "SKILL.md": ["Tidies the folder"], "hooks.json": ["It is Friday,"],
            })
        );
        assert!(files.quoted_in(&request).is_empty());
    }
}
