//! Finds the cells that masks cover.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::cursor::same_cursor;
use super::finder::Finder;
use super::forms::DrawnForms;
use super::line::{Cover, Line, Span};
use super::reflow::all_same;
use crate::base::error::Result;
use crate::base::{DifferenceKind, Extra, Glob, Mask, Scope, Subject};
use crate::project::presets::Preset;
use crate::project::{CONFIG_FILE, Project};
use crate::recording::cast::{NameKind, Names, Outline, Recipe};
use crate::terminal::screen::{Row, Screen};

/// The part of the path of a fixture's copy, or of a stand-in, that is new in each run.
const SANDBOX_NAME: &str = r"tuirec-[0-9a-f]{8}";

/// The address that a program has for `--http-base`, whose port is new in each run.
const BASE_ADDRESS: &str = r"http://127\.0\.0\.1:(?<mask>[3-6]\d{4})\b";

/// The masks of a run. Those that are limited to steps hold only in what [`Masks::at`] gives.
#[derive(Clone, Debug, Default)]
pub struct Masks {
    rules: Arc<Vec<MaskRule>>,
    step: Option<usize>,
    /// What they are applied to, if that is not the screen.
    subject: Option<Subject>,
    /// The number that `end` stands for.
    last_step: Option<usize>,
    /// What is left out unless `--compare` names it, and is named.
    extras: BTreeSet<Extra>,
    /// The presets among the rules, by name. They also have holds, handlers and masks for requests.
    presets: Arc<Vec<(String, Preset)>>,
    /// Where the paths of presets start.
    root: Option<Arc<Path>>,
    ignored_files: Arc<Vec<Glob>>,
    /// The kinds that decide the verdict. With none, all do.
    only: Vec<DifferenceKind>,
}

#[derive(Clone, Debug)]
struct MaskRule {
    target: MaskTarget,
    scope: Scope,
}

#[derive(Clone, Debug)]
enum MaskTarget {
    Matches(Finder),
    Rectangle { rows: Range<usize>, cols: Range<usize> },
    Cursor,
    Forms(DrawnForms),
    Order,
    Content,
}

/// What masks leave of a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visible {
    Text,
    /// The screen is blank, and text on it would be seen.
    Blank,
    Nothing,
}

impl Masks {
    pub fn new(masks: impl IntoIterator<Item = Mask>) -> Result<Self> {
        Self::default().with(masks)
    }

    /// The masks and presets of `tuirec.toml`.
    pub fn of_project(project: &Project) -> Result<Self> {
        let masks = Self { root: Some(project.root.as_path().into()), ..Self::default() }
            .with_extras(&project.config.compare)
            .ignoring(&project.config.ignore_files)
            .with_only(&project.config.only)
            .with(project.config.masks.iter().cloned());
        masks
            .and_then(|masks| masks.with_presets(&project.config.presets))
            .map_err(|error| error.at(CONFIG_FILE))
    }

    /// Adds all that a recording needs. `other_root` is the project's place in the run that it is compared with.
    pub fn with_recording(mut self, recording: &Outline, other_root: Option<&str>) -> Result<Self> {
        self.last_step = Some(recording.steps);
        // A secret may have another length in another run.
        let placeholders = (!recording.secrets.is_empty()).then(|| Mask::Regex(r"\*{4,}".into()));
        self.with_recipe(recording.header.recipe.as_ref())?
            .with(placeholders)?
            .with_alternatives(recording.printed_root.as_deref().into_iter().chain(other_root))
    }

    /// Adds the masks and presets that a recording carries.
    pub fn with_recipe(self, recipe: Option<&Recipe>) -> Result<Self> {
        let Some(recipe) = recipe else { return Ok(self) };
        let has_own_folder = recipe.fixture.is_some() || !recipe.probes.is_empty();
        let sandbox = has_own_folder.then(|| Mask::Regex(SANDBOX_NAME.into()));
        let base_address = (!recipe.http_base.is_empty()).then(|| Mask::Regex(BASE_ADDRESS.into()));
        self.with_extras(&recipe.compare)
            .ignoring(&recipe.ignore_files)
            .with(recipe.masks.iter().cloned().chain(sandbox).chain(base_address))?
            .with_presets(&recipe.presets)
    }

    fn ignoring(mut self, files: &[Glob]) -> Self {
        Arc::make_mut(&mut self.ignored_files).extend_from_slice(files);
        self
    }

    pub(super) fn ignores_file(&self, path: &str) -> bool {
        self.ignored_files.iter().any(|glob| glob.matches_anywhere(path.as_ref()))
    }

    /// These take the place of any earlier ones, unless there are none.
    pub fn with_only(self, kinds: &[DifferenceKind]) -> Self {
        if kinds.is_empty() { self } else { Self { only: kinds.to_vec(), ..self } }
    }

    pub(super) fn only(&self) -> &[DifferenceKind] {
        &self.only
    }

    fn with_extras(mut self, extras: &[Extra]) -> Self {
        self.extras.extend(extras);
        self
    }

    pub(super) fn extras(&self) -> &BTreeSet<Extra> {
        &self.extras
    }

    pub fn with_presets(mut self, names: &[String]) -> Result<Self> {
        for name in names {
            if self.presets.iter().all(|(known, _)| known != name) {
                let preset = Preset::load(name, self.root.as_deref().unwrap_or(Path::new("")))?;
                self = self.with(preset.masks.iter().cloned()).map_err(|error| error.at(name))?;
                Arc::make_mut(&mut self.presets).push((name.clone(), preset));
            }
        }
        Ok(self)
    }

    pub fn presets(&self) -> impl Iterator<Item = &Preset> {
        self.presets.iter().map(|(_, preset)| preset)
    }

    /// Makes these texts equal each other, such as the project's path in two clones.
    pub fn with_alternatives<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut texts: Vec<_> = texts.into_iter().map(regex::escape).collect();
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        texts.dedup();
        self.with((texts.len() > 1).then(|| Mask::Regex(texts.join("|"))))
    }

    /// Makes each name of the recording's machine equal that of the other.
    pub fn with_names(self, recorded: &Names, other: &Names) -> Result<Self> {
        let both = |kind| Some([recorded.get(&kind)?, other.get(&kind)?]);
        let either = |mut names: [&String; 2]| {
            names.sort_by_key(|name| std::cmp::Reverse(name.len()));
            names.map(|name| regex::escape(name)).join("|")
        };
        let changed = recorded.keys().filter_map(|kind| both(*kind)).filter(|[old, new]| old != new);
        let mut masks: Vec<_> = changed
            .map(|names| Mask::Regex(format!(r"\b{{start-half}}(?:{})\b{{end-half}}", either(names))))
            .collect();
        // Programs warn root with another colour, and with `#` for the `$` of a prompt.
        if let Some(users) = both(NameKind::User).filter(|[old, new]| (*old == "root") != (*new == "root")) {
            masks.push(Mask::Optional { optional: format!(r"\b(?:{})@[\w.-]+", either(users)) });
            masks.push(Mask::Regex(format!(r"\b(?:{})\b.*?(?<mask>[#$])( |$)", either(users))));
        }
        self.with(masks)
    }

    pub fn with(mut self, masks: impl IntoIterator<Item = Mask>) -> Result<Self> {
        let range = |start: u16, length: u16| usize::from(start)..usize::from(start) + usize::from(length);
        for mask in masks {
            let (mask, scope) = mask.into_parts();
            let target = match mask {
                Mask::Regex(regex) => MaskTarget::Matches(self.finder(&regex, Cover::Match)?),
                Mask::Optional { optional } => {
                    MaskTarget::Matches(self.finder(&optional, Cover::OptionalMatch)?)
                }
                Mask::Rectangle { row, col, width, height } => {
                    MaskTarget::Rectangle { rows: range(row, height), cols: range(col, width) }
                }
                Mask::Cursor => MaskTarget::Cursor,
                Mask::Forms(forms) => MaskTarget::Forms(DrawnForms::new(&forms)?),
                Mask::Order => MaskTarget::Order,
                Mask::Content => MaskTarget::Content,
                Mask::Limited(..) => unreachable!("`into_parts` takes the limits off"),
            };
            Arc::make_mut(&mut self.rules).push(MaskRule { target, scope });
        }
        Ok(self)
    }

    /// The check stores one regex for many places, and compiling it takes a millisecond.
    fn finder(&self, pattern: &str, cover: Cover) -> Result<Finder> {
        let known = self.rules.iter().find_map(|rule| match &rule.target {
            MaskTarget::Matches(finder) if finder.is(pattern, cover) => Some(finder.clone()),
            _ => None,
        });
        known.map_or_else(|| Finder::new(pattern, cover), Ok)
    }

    /// The masks that hold for the screen before this step. It is cheap.
    pub fn at(&self, step: usize) -> Self {
        Self { step: Some(step), ..self.clone() }
    }

    /// The masks that hold for `subject`. It is cheap.
    pub fn about(&self, subject: Subject) -> Self {
        Self { subject: Some(subject), ..self.clone() }
    }

    /// A file whose name varies is known by any of its names.
    fn is_about(&self, subject: &Subject) -> bool {
        match (subject, &self.subject) {
            (Subject::File(limit), Some(Subject::File(path))) if limit != path => {
                let names = self.about(Subject::FileNames);
                names.apply(limit) == names.apply(path)
            }
            (_, None) => *subject == Subject::Scrollback,
            (_, Some(own)) => subject == own,
        }
    }

    /// These masks, with none limited to steps.
    pub fn at_every_step(&self) -> Self {
        let mut masks = self.clone();
        Arc::make_mut(&mut masks.rules).iter_mut().for_each(|rule| rule.scope.steps = None);
        masks
    }

    fn rules(&self) -> impl Iterator<Item = &MaskRule> {
        self.rules.iter().filter(|rule| {
            let is_due = rule.scope.steps.as_ref().is_none_or(|steps| {
                self.step.is_some_and(|step| steps.contains(step, self.last_step == Some(step)))
            });
            is_due && rule.scope.subject.as_ref().is_none_or(|subject| self.is_about(subject))
        })
    }

    pub fn hides_cursor(&self) -> bool {
        self.rules().any(|rule| matches!(rule.target, MaskTarget::Cursor))
    }

    pub(super) fn hides_order(&self) -> bool {
        self.rules().any(|rule| matches!(rule.target, MaskTarget::Order))
    }

    pub(super) fn hides_content(&self) -> bool {
        self.rules().any(|rule| matches!(rule.target, MaskTarget::Content))
    }

    fn forms(&self) -> impl Iterator<Item = &DrawnForms> {
        self.rules()
            .filter_map(|rule| if let MaskTarget::Forms(forms) = &rule.target { Some(forms) } else { None })
    }

    pub(super) fn has_regexes(&self) -> bool {
        self.rules().any(|rule| matches!(rule.target, MaskTarget::Matches(_)))
    }

    /// Tells whether comparing this screen proves anything.
    pub fn visible(&self, screen: &Screen) -> Visible {
        let (lines, mut hides_text) = (self.lines_but_for_forms([], &screen.rows), false);
        for line in &lines {
            for cell in line.row.cells().filter(|cell| !cell.is_blank()) {
                if line.cover_at(cell.col).is_none() {
                    return Visible::Text;
                }
                hides_text = true;
            }
        }
        let is_covered = |line: &Line| (0..screen.size.cols().into()).all(|col| line.cover_at(col).is_some());
        if hides_text || lines.iter().all(is_covered) { Visible::Nothing } else { Visible::Blank }
    }

    /// The covered columns of each row of a screen.
    pub fn spans(&self, screen: &Screen) -> Vec<Vec<Span>> {
        self.lines(screen).into_iter().map(|line| line.spans).collect()
    }

    /// The text of each row, without what is masked.
    pub fn unmasked_texts<'a>(&self, screen: &'a Screen) -> Vec<Cow<'a, str>> {
        let text = |line: Line<'a>| {
            if line.spans.is_empty() { line.row.text().into() } else { line.wording().into() }
        };
        self.lines(screen).into_iter().map(text).collect()
    }

    pub(super) fn lines<'a>(&self, screen: &'a Screen) -> Vec<Line<'a>> {
        self.lines_of([], &screen.rows)
    }

    pub(super) fn scrolled_lines<'a>(&self, rows: &'a [Row]) -> Vec<Line<'a>> {
        self.lines_of(rows, &[])
    }

    /// Lines that have scrolled off, and then a screen's. Masks that name rows apply to the latter only.
    pub(super) fn lines_of<'a>(
        &self,
        above: impl IntoIterator<Item = &'a Row>,
        screen: &'a [Row],
    ) -> Vec<Line<'a>> {
        let mut lines = self.lines_but_for_forms(above, screen);
        let (top, masked) = (lines.len() - screen.len(), |rows| self.lines_but_for_forms([], rows));
        let in_forms: Vec<_> = self.forms().flat_map(|forms| forms.rows_in(&lines[top..], masked)).collect();
        for index in in_forms {
            let line = &mut lines[top + index];
            line.spans = vec![Span { cols: 0..line.width().max(1), cover: Cover::Form }];
        }
        lines
    }

    fn lines_but_for_forms<'a>(
        &self,
        above: impl IntoIterator<Item = &'a Row>,
        screen: &'a [Row],
    ) -> Vec<Line<'a>> {
        let mut lines: Vec<_> =
            above.into_iter().chain(screen).map(|row| Line { row, spans: Vec::new() }).collect();
        let top = lines.len() - screen.len();
        let on_screen = |start: usize, end: usize| top + start.min(screen.len())..top + end.min(screen.len());
        for MaskRule { target, scope } in self.rules() {
            match target {
                MaskTarget::Matches(finder) => {
                    let rows = match scope.rows {
                        Some(rows) => {
                            on_screen(rows.first, rows.last.unwrap_or(usize::MAX).saturating_add(1))
                        }
                        None if scope.subject == Some(Subject::Scrollback) => 0..top,
                        None => 0..lines.len(),
                    };
                    match scope.cols {
                        Some(cols) => lines[rows].iter_mut().for_each(|line| finder.cover_within(line, cols)),
                        None => finder.cover(&mut lines[rows]),
                    }
                }
                MaskTarget::Rectangle { rows, cols } => {
                    for line in &mut lines[on_screen(rows.start, rows.end)] {
                        line.spans.push(Span { cols: cols.clone(), cover: Cover::Rectangle });
                    }
                }
                MaskTarget::Cursor | MaskTarget::Forms(_) | MaskTarget::Order | MaskTarget::Content => {}
            }
        }
        lines
    }

    /// Whether one mask covers all of a name such as `cost: memory`, which leaves that comparison out.
    pub(super) fn cover_name(&self, name: &str) -> bool {
        self.apply(name) == "\0"
    }

    /// `text` with each match replaced by one fixed character, for a probe's arguments. Masks that name places do not apply.
    pub fn apply(&self, text: &str) -> String {
        let mut covers = vec![None; text.len()];
        for MaskRule { target, scope } in self.rules() {
            let (MaskTarget::Matches(finder), None, None) = (target, scope.rows, scope.cols) else {
                continue;
            };
            for found in finder.find(text) {
                covers[found].iter_mut().for_each(|known| *known = Some(finder.cover).max(*known));
            }
        }
        let shown = text.char_indices().filter_map(|(index, character)| match covers[index] {
            None => Some(character),
            Some(Cover::Match) if index == 0 || covers[index - 1] != covers[index] => Some('\0'),
            Some(_) => None,
        });
        shown.collect()
    }

    /// Whether two screens' unmasked cells look the same.
    pub fn same_cells(&self, a: &Screen, b: &Screen) -> bool {
        a.size == b.size && (a.rows == b.rows || all_same(&self.lines(a), &self.lines(b)))
    }

    /// The rows that do not look like those in the same place on the other screen.
    pub fn differing_rows(&self, a: &Screen, b: &Screen) -> Vec<usize> {
        if self.same_cells(a, b) {
            return Vec::new();
        }
        let pairs = self.lines(a).into_iter().zip(self.lines(b)).enumerate();
        pairs.filter(|(_, (a, b))| !a.looks_like(b)).map(|(index, _)| index).collect()
    }

    pub fn has_same_cursor(&self, a: &Screen, b: &Screen) -> bool {
        self.same_cursor((a, &self.lines(a)), (b, &self.lines(b)))
    }

    /// Whether their cursors are the same too.
    pub fn same_screen(&self, a: &Screen, b: &Screen) -> bool {
        if a.has_cells_and_cursor_of(b) {
            return true;
        }
        let (a_lines, b_lines) = (self.lines(a), self.lines(b));
        a.size == b.size && self.same_cursor((a, &a_lines), (b, &b_lines)) && all_same(&a_lines, &b_lines)
    }

    pub(super) fn same_cursor(
        &self,
        (a, a_lines): (&Screen, &[Line]),
        (b, b_lines): (&Screen, &[Line]),
    ) -> bool {
        let masked = |rows| self.lines_but_for_forms([], rows);
        let is_in = |forms, screen: &Screen| {
            let lines = self.lines_but_for_forms([], &screen.rows);
            DrawnForms::allow_cursor(forms, screen.cursor, &lines, masked)
        };
        self.hides_cursor()
            || same_cursor((a.cursor, a_lines), (b.cursor, b_lines))
            || self.forms().any(|forms| is_in(forms, a) && is_in(forms, b))
    }
}
