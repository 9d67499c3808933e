//! Starts, suspends and resumes sessions, within a project's `max_active`.

use std::ffi::OsString;
use std::fs::File;

use super::client;
use super::launch::launch;
use super::profile::{HostKind, Profile};
use super::store::{Name, Place, take_pool_turn};
use crate::audit::Settings;
use crate::cast::EndReason;
use crate::error::{Error, Result};
use crate::project::{CommandLine, Project};
use crate::session::{StartOptions, command_words};

/// `tuirec.toml` fills in what is left out, if it defines a session of the name.
#[derive(Default)]
pub struct Start {
    pub options: StartOptions,
    pub host: HostKind,
    pub resume_with: Option<String>,
    pub audit: Option<Settings>,
}

/// Gives the sessions that were suspended to make room.
pub fn start(
    project: &Project,
    name: &Name,
    Start { mut options, host, resume_with, audit }: Start,
) -> Result<Vec<Name>> {
    let words = |line: &CommandLine| match line {
        CommandLine::Line(line) => command_words(line),
        CommandLine::Words(words) => words.iter().map(OsString::from).collect(),
    };
    let mut resume_command = resume_with.as_deref().map(command_words);
    if let Some(defined) = project.config.sessions.get(&name.to_string()) {
        if options.command.is_empty() {
            options.command = words(&defined.command);
            resume_command = resume_command.or(defined.resume.as_ref().map(words));
        }
        options.folder =
            defined.folder.as_ref().map_or(project.root.clone(), |folder| project.root.join(folder));
        options.env.splice(..0, defined.env.clone());
        options.size = options.size.or(defined.size);
    }
    // A mistake in the options must not cost another session its place.
    options.recipe(project, false)?;

    let place = Place::of(name)?;
    let _turn = place.take_turn()?;
    if !place.casts().is_empty() {
        let next = if place.is_running() {
            format!("do {name} STEPS` drives")
        } else {
            format!("resume {name}` resumes")
        };
        return Err(Error::invalid(format!("there is already a session {name}")).with_hint(format!(
            "`tuirec session {next} it, and `tuirec session close {name}` frees the name"
        )));
    }
    let (_pool_turn, crowded_out) = make_room(project)?;
    let audit = audit.map(|audit| audit.of_session(project));
    let profile =
        Profile { root: project.root.clone(), host, size: options.size, audit, ..Profile::default() };
    launch(&place, profile, Some((options, resume_command.unwrap_or_default()))).map(|()| crowded_out)
}

/// Gives the sessions that were suspended to make room, or `None` if this one was running.
pub fn resume(name: &Name) -> Result<Option<Vec<Name>>> {
    let place = Place::of(name)?;
    let _turn = place.take_turn()?;
    let (_, profile) = place.header()?;
    if place.is_running() {
        return Ok(None);
    }
    let (_pool_turn, crowded_out) = make_room(&Project::containing(&profile.root)?)?;
    launch(&place, profile, None).map(|()| Some(crowded_out))
}

/// Gives whether it was running.
pub fn suspend(name: &Name) -> Result<bool> {
    let place = Place::of(name)?;
    place.last_cast()?;
    client::stop(&place, EndReason::Suspend, true)
}

/// Suspends the least recently used of the project's sessions. No other starts while the turn is held.
fn make_room(project: &Project) -> Result<(Option<File>, Vec<Name>)> {
    let Some(max_active) = project.config.max_active else { return Ok((None, Vec::new())) };
    let turn = take_pool_turn()?;
    let mut running = Place::all()?;
    running.retain(|place| {
        place.is_running() && place.header().is_ok_and(|(_, profile)| profile.root == project.root)
    });
    running.sort_by_cached_key(|place| {
        let is_in_use = client::status(place).is_some_and(|status| status.is_busy || status.attached > 0);
        (is_in_use, place.last_used())
    });
    running.truncate((running.len() + 1).saturating_sub(max_active.get()));
    running.iter().try_for_each(|place| client::stop(place, EndReason::CrowdedOut, false).map(drop))?;
    Ok((Some(turn), running.into_iter().map(|place| place.name).collect()))
}
