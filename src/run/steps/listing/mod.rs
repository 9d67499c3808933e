//! A recording's input as steps, which give the same screens when they are recorded.

mod echo;
mod inputs;
mod line;
pub(super) mod pieces;
mod waits;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use self::inputs::InputJoiner;
pub(super) use self::line::ListedStep;
use self::waits::WaitFinder;
use super::repairs::Repairs;
use super::step::Point;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::judge::{Action, Masks, Step, Timeline};
use crate::project::Project;
use crate::recording::cast::{Outline, Playback, Reader, Template};

/// Where comments start, unless a step is longer.
const COMMENT_COLUMN: usize = 32;

/// A script is written in parts of so many steps, since each step holds a screen.
const STEPS_PER_PART: usize = 2000;

/// The waits before a step depend on so many steps before it.
const EARLIER_STEPS: usize = 2;

pub struct Listing {
    /// The size and the command, for a reader. Only a first part has it.
    title: Option<String>,
    pub(super) lines: Vec<ListedStep>,
    /// With no derived wait, and so grouped alike however fast the program was.
    stored: Vec<ListedStep>,
    /// The recording's own, and one more: the end, or the first of the next part.
    pub steps: Vec<Step>,
}

impl Listing {
    pub fn of(project: &Project, path: &Path) -> Result<Self> {
        Self::new(project, path, None, &Repairs::default())
    }

    /// No derived wait parts a step that `repairs` name.
    pub fn for_repairs(project: &Project, path: &Path, repairs: &Repairs) -> Result<Self> {
        Self::new(project, path, None, repairs)
    }

    /// A line starts at step `split`, even amid a text.
    pub fn split_at(project: &Project, path: &Path, split: usize) -> Result<Self> {
        Self::new(project, path, Some(split), &Repairs::default())
    }

    fn new(project: &Project, path: &Path, split: Option<usize>, repairs: &Repairs) -> Result<Self> {
        Lister::open(project, path)?.next_part(usize::MAX, split, repairs)
    }

    /// Gives the script of a recording of any length to `write`, part by part.
    pub fn in_parts(
        project: &Project,
        path: &Path,
        mut write: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let mut lister = Lister::open(project, path)?;
        while !lister.timeline.has_ended() {
            write(&lister.next_part(STEPS_PER_PART, None, &Repairs::default())?)?;
        }
        Ok(())
    }

    /// The step at which its last input begins.
    pub fn start_of_last_input(&self) -> usize {
        let is_input =
            |line: &&ListedStep| matches!(self.steps[line.steps.start - 1].action, Action::Input(_));
        let mut inputs = self.stored.iter().filter(|line| !line.steps.is_empty()).filter(is_input);
        inputs.next_back().map_or(1, |line| line.steps.start)
    }

    /// The steps that the recording stores, one for each line, to be compared with another's.
    pub fn stored_lines(&self) -> Vec<String> {
        self.stored.iter().map(|line| one_line(&line.text)).collect()
    }
}

struct Lister<'a> {
    outline: Outline,
    timeline: Timeline,
    finder: WaitFinder<'a>,
    /// The last steps that were read, and the waits before the very last, which is not listed yet.
    steps: Vec<Step>,
    waits: Vec<Vec<ListedStep>>,
    pointer: Option<Point>,
}

impl<'a> Lister<'a> {
    fn open(project: &'a Project, path: &Path) -> Result<Self> {
        let outline = Outline::of(path)?;
        let masks = Arc::new(Masks::of_project(project)?.with_recording(&outline, None)?);
        let finder = WaitFinder {
            playback: Playback::new(Reader::open(path)?.baseline()),
            masks: Arc::clone(&masks),
            holds: outline.header.recipe.iter().flat_map(|recipe| &recipe.holds).cloned().collect(),
            root: &project.root,
        };
        let (timeline, (steps, waits, pointer)) =
            (Timeline::new(Reader::open(path)?, masks), Default::default());
        Ok(Self { outline, timeline, finder, steps, waits, pointer })
    }

    /// The first keys of a secret are known as such only at a later step, so there a part ends only after a line.
    fn may_end_part(&self) -> bool {
        let is_enter = |step: &Step| step.action == Action::Input(Template::of(b"\r"));
        self.outline.secrets.is_empty() || self.steps.iter().nth_back(1).is_some_and(is_enter)
    }

    fn next_part(&mut self, length: usize, split: Option<usize>, repairs: &Repairs) -> Result<Listing> {
        let first = self.steps.last().map_or(1, |step| step.number);
        while (self.waits.len() <= length || !self.may_end_part())
            && let Some(step) = self.timeline.next_step()?
        {
            self.timeline.pass_checkpoint();
            self.steps.push(step);
            self.waits.push(self.finder.before(&self.steps)?);
        }
        let kept = self.steps[self.steps.len().saturating_sub(EARLIER_STEPS + 1)..].to_vec();
        let mut steps = std::mem::replace(&mut self.steps, kept);
        steps.retain(|step| step.number >= first);
        let unlisted = self.waits.last().cloned().into_iter().collect();
        let mut waits = std::mem::replace(&mut self.waits, unlisted);

        let (pieces, outline) = (pieces::split(&steps), &self.outline);
        let join = |waits: &[Vec<ListedStep>]| {
            let mut joiner =
                InputJoiner { steps: &steps, outline, root: self.finder.root, pointer: self.pointer };
            let is_break = |step: usize| !waits[step - first].is_empty() || split == Some(step);
            let (mut lines, mut reached) = (Vec::new(), 0);
            for run in pieces.chunk_by(|one, next| !(one.step + 1..=next.step).any(is_break)) {
                lines.extend(waits[reached..=run[0].step - first].iter().flatten().cloned());
                lines.extend(joiner.join(run));
                reached = run[run.len() - 1].step + 1 - first;
            }
            // A key's release has no piece.
            lines.extend(waits[..waits.len() - 1].iter().skip(reached).flatten().cloned());
            (lines, joiner.pointer)
        };
        let mut stored_waits = waits.clone();
        stored_waits.iter_mut().for_each(|lines| lines.retain(|line| !line.is_derived));
        let (stored, _) = join(&stored_waits);
        for line in stored.iter().filter(|line| line.steps.len() > 1 && repairs.name(&line.text)) {
            waits[line.steps.start + 1 - first..line.steps.end - first].iter_mut().for_each(Vec::clear);
        }
        let (lines, pointer) = join(&waits);
        self.pointer = pointer;
        let command = outline.header.command().map(|command| format!(", {}", one_line(command)));
        let title = (first == 1).then(|| format!("{}{}", outline.header.size, command.unwrap_or_default()));
        Ok(Listing { title, lines, stored, steps })
    }
}

/// The step with this number, of some that follow each other.
fn numbered(steps: &[Step], number: usize) -> &Step {
    &steps[number - steps[0].number]
}

/// A script. Its comments have the numbers that reports give the steps.
impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.title.iter().try_for_each(|title| writeln!(f, "# {title}"))?;
        for same in self.lines.chunk_by(|one, next| one.text == next.text && one.text.starts_with("key ")) {
            let (first, end) = (&same[0], same[same.len() - 1].steps.end);
            let again = first.text.strip_prefix("key").unwrap_or_default().repeat(same.len() - 1);
            let (text, start) = (first.text.clone() + &again, first.steps.start);
            let comment = first.comment.iter().map(|comment| format!(": {}", one_line(comment)));
            let comment: String = comment.collect();
            match end - start {
                0 => writeln!(f, "{text}"),
                1 => writeln!(f, "{text:COMMENT_COLUMN$} # step {start}{comment}"),
                _ => writeln!(f, "{text:COMMENT_COLUMN$} # steps {start}-{}{comment}", end - 1),
            }?;
        }
        Ok(())
    }
}
