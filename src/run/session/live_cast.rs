//! Keeps secrets out of a cast while it is being written, since tuirec may be killed at any moment.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::base::error::{Context, Result};
use crate::project::Project;
use crate::recording::cast::{Event, Reader, Timed, Writer};
use crate::recording::secrets::{self, DrawnSearch, Secrets};

#[derive(Default)]
pub struct LiveCast {
    /// The project, if its git could take the cast from where it is.
    exposed_in: Option<Project>,
    /// How many secrets had been learnt when it was last redacted.
    learnt: usize,
    /// A long cast takes long to write anew, and a program may get a cookie with each request.
    not_again_before: Duration,
    /// `None` while no secret is in use, and once one has shown.
    search: Option<Box<DrawnSearch>>,
    has_searched: bool,
    unsearched: Vec<Timed>,
}

impl LiveCast {
    pub fn new(exposed_in: Option<&Project>) -> Self {
        Self { exposed_in: exposed_in.cloned(), ..Self::default() }
    }

    /// Takes each event that is written.
    pub fn note(&mut self, timed: &Timed) {
        if self.search.is_some() && matches!(timed.event, Event::Output(_) | Event::Resize(_)) {
            self.unsearched.push(timed.clone());
        }
    }

    /// When the cast is to be redacted again, if a secret has become known since it was.
    pub fn due(&self, secrets: &Secrets) -> Option<Duration> {
        let is_behind = self.learnt < secrets.learnt() || !self.has_searched && secrets.are_in_use();
        is_behind.then_some(self.not_again_before)
    }

    /// Call it before `writer` is flushed. After a failure, sealing the cast tries again and reports it.
    pub fn keep_safe(&mut self, now: Duration, writer: &mut Writer, secrets: &mut Secrets) {
        let unsearched = std::mem::take(&mut self.unsearched);
        if self.due(secrets).is_some_and(|due| due <= now) {
            let began = Instant::now();
            let _ = self.redact_again(writer, secrets);
            (self.learnt, self.has_searched) = (secrets.learnt(), true);
            self.not_again_before = now + 10 * began.elapsed();
        } else if let Some(search) = &mut self.search {
            unsearched.iter().for_each(|timed| search.push(timed, secrets));
        }
        if self.search.take_if(|search| search.has_seen(secrets)).is_some() {
            let _ = self.mark(writer, secrets);
        }
    }

    fn redact_again(&mut self, writer: &mut Writer, secrets: &mut Secrets) -> Result<()> {
        writer.check()?;
        let path = writer.path().to_owned();
        let header = Reader::open(&path)?.header;
        let is_marked = secrets::is_marked(&header);
        if self.learnt < secrets.learnt() {
            *writer = secrets::scrub(&path, &path, header, secrets)?;
        }
        self.search = if is_marked { None } else { Some(Box::new(DrawnSearch::of(&path, secrets)?)) };
        Ok(())
    }

    /// Says in the header that a secret shows, and takes the cast out of git's reach.
    fn mark(&mut self, writer: &mut Writer, secrets: &mut Secrets) -> Result<()> {
        writer.check()?;
        let path = writer.path().to_owned();
        let mut header = Reader::open(&path)?.header;
        header.recipe.get_or_insert_default().shows_secret = true;
        let place = self.exposed_in.take().map_or(Ok(path.clone()), |project| project.place_aside(&path))?;
        *writer = secrets::scrub(&path, &place, header, secrets)?;
        if writer.path() == path { Ok(()) } else { std::fs::remove_file(&path).cannot_on("remove", &path) }
    }

    /// Does the same for a sealed cast that is marked. Gives where it is then.
    pub fn withhold(&mut self, path: &Path) -> Result<PathBuf> {
        let Some(project) = self.exposed_in.take() else { return Ok(path.to_owned()) };
        let kept = project.keep_aside(path, path);
        std::fs::remove_file(path).cannot_on("remove", path).and(kept)
    }
}
