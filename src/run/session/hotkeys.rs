//! The recorder's own keys: `Ctrl+\` and then `s`, `m`, `p`, `Ctrl+\` again, or in `attach` also `d`.

use crate::terminal::input::{Key, Stroke, strokes};

const PREFIX: Key = Key::ctrl('\\');

#[derive(Debug, PartialEq, Eq)]
pub enum Typed {
    Keys(Vec<u8>),
    Marker,
    ToggleSecret,
    TogglePause,
}

#[derive(Default)]
pub struct Hotkeys {
    /// The prefix as the terminal sent it, while the key after it is awaited.
    prefix: Option<Vec<u8>>,
    /// Keys that the caller deals with, such as `d` to detach. The rest of a read is dropped after one.
    extra_keys: &'static [char],
    pub pressed_extra: Option<char>,
}

impl Hotkeys {
    pub fn with_extra_keys(extra_keys: &'static [char]) -> Self {
        Self { extra_keys, ..Self::default() }
    }

    pub fn read(&mut self, keys: &[u8]) -> Vec<Typed> {
        let (mut typed, mut passed) = (Vec::new(), Vec::new());
        for (stroke, bytes) in strokes(keys) {
            let command = match (self.prefix.take(), stroke) {
                (None, Stroke::Key(PREFIX)) => {
                    self.prefix = Some(bytes.to_vec());
                    continue;
                }
                // With kitty keys on, the prefix's release comes before the next key.
                (Some(prefix), Stroke::Silent) => {
                    self.prefix = Some(prefix);
                    continue;
                }
                (Some(_), Stroke::Key(key)) if key.text() == Some('s') => Typed::ToggleSecret,
                (Some(_), Stroke::Key(key)) if key.text() == Some('m') => Typed::Marker,
                (Some(_), Stroke::Key(key))
                    if key.text().is_some_and(|key| self.extra_keys.contains(&key)) =>
                {
                    self.pressed_extra = key.text();
                    break;
                }
                // A named session is rebuilt from its cast, and an edited one is replayed: neither may have a gap.
                (Some(_), Stroke::Key(key)) if self.extra_keys.is_empty() && key.text() == Some('p') => {
                    Typed::TogglePause
                }
                (prefix, _) => {
                    passed.extend(prefix.filter(|_| stroke != Stroke::Key(PREFIX)).unwrap_or_default());
                    passed.extend_from_slice(bytes);
                    continue;
                }
            };
            typed.extend((!passed.is_empty()).then(|| Typed::Keys(std::mem::take(&mut passed))));
            typed.push(command);
        }
        typed.extend((!passed.is_empty()).then_some(Typed::Keys(passed)));
        typed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reads: &[&str]) -> Vec<Typed> {
        let mut hotkeys = Hotkeys::default();
        reads.iter().flat_map(|keys| hotkeys.read(keys.as_bytes())).collect()
    }

    #[test]
    fn the_prefix_works_in_each_encoding() {
        assert_eq!(
            read(&["a\x1c", "sb"]),
            [Typed::Keys(b"a".into()), Typed::ToggleSecret, Typed::Keys(b"b".into())]
        );
        assert_eq!(read(&["\x1b[92;5u", "\x1b[92;5:3u", "\x1b[57442;1:3u", "\x1b[109u"]), [Typed::Marker]);
        assert_eq!(read(&["\x1b[27;5;92~m"]), [Typed::Marker]);
    }

    #[test]
    fn no_key_is_lost() {
        assert_eq!(read(&["\x1c", "\x1c"]), [Typed::Keys(b"\x1c".into())]);
        assert_eq!(read(&["\x1c", "x"]), [Typed::Keys(b"\x1cx".into())]);
    }
}
