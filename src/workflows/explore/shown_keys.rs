//! The keys that a screen names, as in `q quit`, `^X Exit` or `[y/n]`.

use std::sync::LazyLock;

use regex::Regex;

use crate::terminal::input::Key;

static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let chords = r"\^[A-Za-z]\b|\b[CM]-[A-Za-z]\b|(?i:\b(?:ctrl|alt|shift)[-+](?:[a-z]+|[0-9]))";
    let names = r"(?i:\b(?:enter|return|esc|escape|tab|space|backspace|del|delete|home|end|pgup|pgdn)\b)";
    Regex::new(&format!(r"(?-u:{chords}|{names}|\bF(?:1[0-2]|[1-9]))|[←↑→↓]")).expect("a valid regex")
});

/// With Ctrl, these may stop the program, which would then seem to hang.
const STOPPING: [char; 2] = ['s', 'z'];

/// Those that are more than one character.
pub fn named_keys(text: &str) -> Vec<Key> {
    let named = NAMED.find_iter(text).filter_map(|found| key_named(found.as_str()));
    named.filter(|key| !STOPPING.map(Key::ctrl).contains(key)).collect()
}

/// Each once.
pub fn offered_keys(screen: &str) -> Vec<Key> {
    let words = screen.split(|it: char| it.is_whitespace() || "[]<>()|,'\"·•│".contains(it));
    let alone = words.flat_map(|word| match word.split_once([':', '=']) {
        _ if word.len() == 1 => vec![word],
        Some((key, _)) => vec![key],
        None => word.split('/').collect(),
    });
    let characters = alone.filter_map(|word| word.parse().ok()).filter(char::is_ascii_graphic);
    let mut keys = Vec::new();
    for key in named_keys(screen).into_iter().chain(characters.map(Key::typing)) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

fn key_named(text: &str) -> Option<Key> {
    let name = match (text, text.split_at_checked(2)) {
        ("←", _) => "Left".to_owned(),
        ("↑", _) => "Up".to_owned(),
        ("→", _) => "Right".to_owned(),
        ("↓", _) => "Down".to_owned(),
        (_, Some(("C-", letter))) => format!("Ctrl+{letter}"),
        (_, Some(("M-", letter))) => format!("Alt+{}", letter.to_lowercase()),
        _ => text.replace('^', "Ctrl+").replace('-', "+"),
    };
    name.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_help_lines_of_real_programs_are_read() {
        for (screen, keys) in [
            ("q quit  ? help  / search", "q ? /"),
            ("^G Help   ^X Exit   M-U Undo", "Ctrl+G Ctrl+X Alt+u"),
            ("^Z Suspend   ^C Cancel   ctrl+s save   C-z", "Ctrl+C"),
            ("F1Help  F2Setup F10Quit", "F1 F2 F10"),
            ("↑/k up • esc back • ctrl+c quit", "Up Escape Ctrl+C k"),
            ("Delete it? [y/N]  (s)ave  d:drop", "Delete y N s d"),
            ("Stage: <space> | Ctrl-g: bindings", "Space Ctrl+G"),
            ("Nothing here names any", ""),
        ] {
            let offered: Vec<_> = super::offered_keys(screen).iter().map(ToString::to_string).collect();
            assert_eq!(offered.join(" "), keys, "{screen}");
        }
    }
}
