//! A list of books with dialogs and menus, to explore. `SHELF_FAULTS` lists, with commas, the faults to have.
//!
//! benches/figures/explore.rs has the shortest steps that show each fault.

use std::io::{Read, Write, stdin, stdout};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::termios::{self, OptionalActions};
use unicode_width::UnicodeWidthStr;

const BOOKS: [(&str, u16, &str); 6] = [
    ("Middlemarch", 1871, "novels"),
    ("Beowulf", 1000, "poems"),
    ("Walden", 1854, "essays"),
    ("Dracula", 1897, "novels"),
    ("Hamlet", 1603, "plays"),
    ("Candide", 1759, "novels"),
];
const TAGS: [&str; 4] = ["novels", "poems", "essays", "plays"];
const HELP: [&str; 3] =
    ["Books are listed by title.", "Ratings go up to five stars.", "Undo brings a book back."];

fn has(fault: &str) -> bool {
    std::env::var("SHELF_FAULTS").is_ok_and(|faults| faults.split(',').any(|one| one == fault))
}

#[derive(Clone, Default)]
struct Book {
    title: String,
    year: u16,
    tag: &'static str,
    stars: usize,
    is_marked: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    NewTitle,
    Title,
    Search,
}

#[derive(Clone, Copy, PartialEq)]
enum Question {
    Delete,
    DeleteMarked,
    Reset,
    Quit,
}

#[derive(Clone, Default, PartialEq)]
enum Mode {
    #[default]
    List,
    Details,
    Help(usize),
    Tags(usize),
    Sort,
    Options,
    MoreOptions,
    Typing(Field, String),
    Asking(Question),
}

#[derive(Default)]
struct App {
    books: Vec<Book>,
    deleted: Vec<Book>,
    selected: usize,
    mode: Mode,
    status: String,
    is_dirty: bool,
    has_undone: bool,
    has_stayed: bool,
    exit: Option<i32>,
}

fn first_books() -> Vec<Book> {
    BOOKS.map(|(title, year, tag)| Book { title: title.into(), year, tag, ..Book::default() }).into()
}

fn print(text: &str) {
    let mut out = stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).unwrap();
}

impl App {
    fn rows(&self, width: usize) -> Vec<String> {
        let version = if has("version") { "2.0" } else { "1.0" };
        let mut rows = vec![format!("\x1b[1mShelf {version}\x1b[m")];
        if has("random") {
            rows[0] += &format!(" process {}", std::process::id());
        }
        for (index, book) in self.books.iter().enumerate().take(12) {
            let colour =
                ["", if has("mark-colour") { "\x1b[31m" } else { "\x1b[33m" }][usize::from(book.is_marked)];
            let (pointer, stars) = (if index == self.selected { '>' } else { ' ' }, "*".repeat(book.stars));
            rows.push(format!("{pointer} {colour}{} {stars}\x1b[m", book.title));
        }
        rows.push(self.status.clone());
        rows.push(match &self.mode {
            Mode::List if self.marked() > 1 => "D delete marked  Space mark  q quit".into(),
            Mode::List => "a add  d delete  s sort  o options  ? help  q quit".into(),
            Mode::Details => {
                let book = self.books.get(self.selected).cloned().unwrap_or_default();
                assert!(width >= 30 || !has("narrow-crash"), "no room for the details");
                format!("Published {} among the {}", book.year, book.tag)
            }
            Mode::Help(2) if has("help-last-page") => "Undo brings a look back.  n next".into(),
            Mode::Help(page) => format!("{}  n next", HELP[*page]),
            Mode::Tags(tag) => format!("Count the {}?", TAGS[*tag]),
            Mode::Sort => "Sort by: t title  y year".into(),
            Mode::Options => "Options: r reverse  > further".into(),
            Mode::MoreOptions => "Further: x export  z reset".into(),
            Mode::Typing(Field::Search, text) => format!("Search: {text}"),
            Mode::Typing(_, text) if has("wide-cursor") => {
                format!("Title: {text}{}", "\x08".repeat(text.width().saturating_sub(text.chars().count())))
            }
            Mode::Typing(_, text) => format!("Title: {text}"),
            Mode::Asking(Question::Delete) => "Delete this book? [y/n]".into(),
            Mode::Asking(Question::DeleteMarked) => "Delete the marked books? [y/n]".into(),
            Mode::Asking(Question::Reset) => "Reset the shelf? [y/n]".into(),
            Mode::Asking(Question::Quit) => "Quit without saving? [y/n]".into(),
        });
        rows
    }

    fn marked(&self) -> usize {
        self.books.iter().filter(|book| book.is_marked).count()
    }

    fn take(&mut self, key: &str) {
        self.status.clear();
        self.mode = match (std::mem::take(&mut self.mode), key) {
            (Mode::List, key) => self.take_in_list(key),
            (Mode::Typing(field, text), key) => self.take_in_field(field, text, key),
            (Mode::Asking(question), "y") => self.confirm(question),
            (Mode::Asking(question), "n") => {
                self.has_stayed |= question == Question::Quit;
                Mode::List
            }
            (Mode::Help(page), "n") => Mode::Help((page + 1) % HELP.len()),
            (Mode::Tags(tag), "j" | "\x1b[B") => Mode::Tags((tag + 1) % TAGS.len()),
            (Mode::Tags(tag), "\r") => {
                let wanted = TAGS[if tag == 3 && has("tag-count") { 0 } else { tag }];
                self.status =
                    format!("{} found", self.books.iter().filter(|book| book.tag == wanted).count());
                Mode::List
            }
            (Mode::Sort, "t") => self.change(|books| books.sort_by(|one, other| one.title.cmp(&other.title))),
            (Mode::Sort, "y") if has("sort-year") => self.change(|books| books.sort_by_key(|it| !it.year)),
            (Mode::Sort, "y") => self.change(|books| books.sort_by_key(|book| book.year)),
            (Mode::Options, "r") => self.change(|books| books.reverse()),
            (Mode::Options, ">") => Mode::MoreOptions,
            (Mode::MoreOptions, "x") => {
                self.write("export.csv", if has("export-header") { "" } else { "title\n" })
            }
            (Mode::MoreOptions, "z") => Mode::Asking(Question::Reset),
            (_, "\x1b" | "q") => Mode::List,
            (mode, _) => mode,
        };
        if !has("past-the-end") {
            self.selected = self.selected.min(self.books.len().saturating_sub(1));
        }
    }

    fn take_in_list(&mut self, key: &str) -> Mode {
        let (selected, marked) = (self.selected, self.marked());
        match (key, self.books.get_mut(selected)) {
            ("k" | "\x1b[A", _) if selected == 0 && has("wraps-up") => self.selected = usize::MAX - 1,
            ("k" | "\x1b[A", _) => self.selected = selected.saturating_sub(1),
            ("j" | "\x1b[B", _) => self.selected += 1,
            (" ", Some(book)) => book.is_marked = !book.is_marked,
            ("+", Some(book)) => {
                (book.stars, self.is_dirty) = ((book.stars + 1).min(5 + usize::from(has("six-stars"))), true);
            }
            ("e", Some(book)) => return Mode::Typing(Field::Title, book.title.clone()),
            ("\r", Some(_)) => return Mode::Details,
            ("d", Some(_)) => return Mode::Asking(Question::Delete),
            ("D", _) if marked > 1 => return Mode::Asking(Question::DeleteMarked),
            ("u", _) => self.undo(),
            ("a", _) => return Mode::Typing(Field::NewTitle, String::new()),
            ("/", _) => return Mode::Typing(Field::Search, String::new()),
            ("?", _) => return Mode::Help(0),
            ("\t", _) => return Mode::Tags(0),
            ("s", _) => return Mode::Sort,
            ("o", _) => return Mode::Options,
            ("w", _) => {
                self.is_dirty = false;
                return self.write("shelf.txt", "");
            }
            ("q", _) if has("stays") => {}
            ("q", _) if self.is_dirty => return Mode::Asking(Question::Quit),
            ("q", _) => self.exit = Some(0),
            _ => self.click(key),
        }
        Mode::List
    }

    fn click(&mut self, report: &str) {
        let place = report.strip_prefix("\x1b[<0;").and_then(|rest| rest.strip_suffix('M')?.split_once(';'));
        let row = place.and_then(|(_, row)| row.parse::<usize>().ok()?.checked_sub(2));
        if let Some(row) = row.filter(|row| *row < self.books.len()) {
            self.selected = row + usize::from(row == 3 && has("click-row"));
        }
    }

    fn undo(&mut self) {
        assert!(
            !(self.deleted.is_empty() && self.has_undone && has("undo-crash")),
            "nothing is left to undo"
        );
        if let Some(book) = self.deleted.pop() {
            self.books.push(Book { stars: if has("undo-rating") { 0 } else { book.stars }, ..book });
            self.has_undone = true;
        }
    }

    fn take_in_field(&mut self, field: Field, mut text: String, key: &str) -> Mode {
        let pasted = key.strip_prefix("\x1b[200~").and_then(|rest| rest.strip_suffix("\x1b[201~"));
        match (key, field) {
            ("\x1b", Field::Title) if has("escape-keeps-edit") => {
                return self.take_in_field(field, text, "\r");
            }
            ("\x1b", _) => return Mode::List,
            ("\r", Field::Search) => return self.search(&text),
            ("\r", Field::NewTitle) => {
                return self.change(|books| books.push(Book { title: text, ..Book::default() }));
            }
            ("\r", Field::Title) => {
                self.books[self.selected].title = text;
                return Mode::List;
            }
            ("\x7f", _) => _ = text.pop(),
            ("\u{301}", _) if has("drops-accent") => {}
            _ if pasted.is_some() => {
                text += &pasted.unwrap_or_default().replace('\r', if has("paste-lines") { "" } else { " " });
            }
            _ if !key.contains(char::is_control) => text += key,
            _ => {}
        }
        Mode::Typing(field, text.chars().take(24).collect())
    }

    fn search(&mut self, text: &str) -> Mode {
        if text.is_empty() && has("search-hang") {
            std::thread::sleep(Duration::from_secs(3600));
        }
        let wanted = if has("search-case") { text.to_owned() } else { text.to_lowercase() };
        match self.books.iter().position(|book| book.title.to_lowercase().contains(&wanted)) {
            Some(found) => self.selected = found,
            None => self.status = "No match".into(),
        }
        Mode::List
    }

    fn confirm(&mut self, question: Question) -> Mode {
        match question {
            Question::Delete => {
                self.deleted.push(self.books.remove(if has("deletes-first") { 0 } else { self.selected }));
            }
            Question::DeleteMarked => {
                self.status = format!("{} deleted", if has("marked-count") { 1 } else { self.marked() });
                self.books.retain(|book| !book.is_marked);
            }
            Question::Reset => {
                self.books = first_books();
                if has("late-error") {
                    std::thread::spawn(|| {
                        std::thread::sleep(Duration::from_millis(300));
                        print("\x1b7\x1b[20HERROR: the index is stale\x1b8");
                    });
                }
            }
            Question::Quit => self.exit = Some(if self.has_stayed && has("exit-status") { 3 } else { 0 }),
        }
        self.is_dirty = true;
        Mode::List
    }

    fn change(&mut self, change: impl FnOnce(&mut Vec<Book>)) -> Mode {
        change(&mut self.books);
        self.is_dirty = true;
        Mode::List
    }

    fn write(&mut self, file: &str, header: &str) -> Mode {
        let kept = self.books.iter().filter(|book| !(book.is_marked && has("save-drops-marked")));
        let titles: String = kept.map(|book| format!("{}\n", book.title)).collect();
        std::fs::write(file, format!("{header}{titles}")).unwrap();
        self.status = format!("Wrote {file}");
        Mode::List
    }
}

pub fn main() {
    let found = termios::tcgetattr(stdin()).unwrap();
    let mut raw = found.clone();
    raw.make_raw();
    termios::tcsetattr(stdin(), OptionalActions::Now, &raw).unwrap();
    let (mut resized, signal) = UnixStream::pair().unwrap();
    signal_hook::low_level::pipe::register(libc::SIGWINCH, signal).unwrap();
    print("\x1b[?1049h\x1b[?1000h\x1b[?1006h\x1b[?2004h");
    let mut app = App { books: first_books(), ..App::default() };
    while app.exit.is_none() {
        let width = termios::tcgetwinsize(stdin()).unwrap().ws_col;
        print(&format!("\x1b[H\x1b[J{}", app.rows(width.into()).join("\r\n")));
        let (input, mut buffer) = (stdin(), [0; 1024]);
        let mut sources = [PollFd::new(&input, PollFlags::IN), PollFd::new(&resized, PollFlags::IN)];
        while poll(&mut sources, None).is_err() {}
        if !sources[1].revents().is_empty() {
            _ = resized.read(&mut buffer);
        } else if let Ok(length @ 1..) = rustix::io::read(&input, &mut buffer) {
            app.take(&String::from_utf8_lossy(&buffer[..length]));
        } else {
            std::process::exit(1);
        }
    }
    let mouse = if app.is_dirty && has("leaves-mouse") { "" } else { "\x1b[?1000l" };
    print(&format!("\x1b[?2004l\x1b[?1006l{mouse}\x1b[?1049l"));
    termios::tcsetattr(stdin(), OptionalActions::Now, &found).unwrap();
    std::process::exit(app.exit.unwrap_or_default());
}
