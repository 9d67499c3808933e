//! Whether a text, or the place of the cursor on a screen, asks for a password.

use crate::terminal::screen::{Row, Screen};

#[rustfmt::skip]
const WORDS: [&str; 22] = [
    "password", "passwd", "passphrase", "passcode", "pass", "pw", "pin", "secret", "token", "otp", "apikey",
    "passwort", "kennwort", "passe", "contraseña", "senha", "wachtwoord", "lösenord", "hasło", "heslo", "salasana", "пароль",
];
/// These languages put no blank around a word.
const IDEOGRAPHS: [&str; 6] = ["密码", "密碼", "口令", "パスワード", "암호", "비밀번호"];
/// A key or a code of one of these kinds is a password.
#[rustfmt::skip]
const KINDS: [&str; 11] = [
    "api", "private", "access", "encryption", "license", "master", "recovery", "verification", "security",
    "authentication", "2fa",
];
/// After one of these, as in `Password hint`, it is something else that is asked for.
const ATTRIBUTES: [&str; 10] =
    ["hint", "file", "path", "name", "length", "manager", "count", "type", "usage", "limit"];

/// A label may stand so many rows above its field.
const MAX_ROWS_ABOVE: usize = 4;

pub fn asks_for_password(text: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<_> =
        text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let names_one = |index: usize| {
        let is_kind = index > 0 && KINDS.contains(&words[index - 1]);
        (WORDS.contains(&words[index]) || is_kind && ["key", "code"].contains(&words[index]))
            && words.get(index + 1).is_none_or(|next| !ATTRIBUTES.contains(next))
    };
    let is_yes_or_no = text.contains("y/n") || text.contains("yes/no");
    !is_yes_or_no && ((0..words.len()).any(names_one) || IDEOGRAPHS.iter().any(|word| text.contains(word)))
}

pub(super) fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

pub fn is_border(character: char) -> bool {
    ('\u{2500}'..='\u{259f}').contains(&character) || character == '|'
}

/// Whether a text ends as a prompt does, or starts as those of the prompt libraries do.
fn is_prompt(text: &str) -> bool {
    let text = text.trim_matches(|it: char| it.is_whitespace() || is_border(it));
    text.ends_with([':', '：', '?', '>', '›', '»', '❯', '…']) || text.starts_with(['?', '◆'])
}

/// A row's text before a column, and from there on.
pub(super) fn split_at_column(row: &Row, col: usize) -> (&str, &str) {
    row.text().split_at(row.cells().find(|cell| cell.col >= col).map_or(row.text().len(), |cell| cell.offset))
}

/// The nearest text above a row.
pub(super) fn label_above(screen: &Screen, row: usize) -> Option<&str> {
    screen.rows.get(..row)?.iter().rev().take(MAX_ROWS_ABOVE).map(Row::trimmed).find(|text| has_words(text))
}

/// Whether the cursor is where a password would be typed.
pub(super) fn is_at_password_prompt(screen: &Screen) -> bool {
    let (cursor, row) = (screen.cursor, &screen.rows[screen.cursor.row]);
    let (left, right) = if cursor.visible { split_at_column(row, cursor.col) } else { (row.text(), "") };
    // Another pane may stand on either side.
    let own = left.rsplit(is_border).next().unwrap_or_default();
    if has_words(right.split(is_border).next().unwrap_or_default()) {
        return false;
    }
    if has_words(own) {
        return is_prompt(own) && asks_for_password(own);
    }
    let is_label = |label: &str| is_prompt(label) && asks_for_password(label);
    matches!(own.trim(), "" | ">")
        && (is_in_empty_box(screen) || label_above(screen, cursor.row).is_some_and(is_label))
}

/// Whether the cursor shows at the start of a box that is one row high, as in `dialog --passwordbox`.
fn is_in_empty_box(screen: &Screen) -> bool {
    let cursor = screen.cursor;
    let has_border = |row: Option<usize>, col: Option<usize>| {
        let place = row.and_then(|row| screen.rows.get(row)).zip(col);
        place.is_some_and(|(row, col)| split_at_column(row, col).1.starts_with(is_border))
    };
    cursor.visible
        && has_border(cursor.row.checked_sub(1), Some(cursor.col))
        && has_border(Some(cursor.row + 1), Some(cursor.col))
        && has_border(Some(cursor.row), cursor.col.checked_sub(1))
}
