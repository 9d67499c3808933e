//! Stands in for this module without the feature `audit`. An entry can be drafted, but no settings can exist
//! with which it would be written.

mod draft;
mod entry;

use std::collections::{HashMap, HashSet};
use std::path::Path;

pub use draft::*;
pub use entry::*;

use crate::base::error::Result;
use crate::project::Project;

pub enum AuditSettings {}

impl AuditSettings {
    pub fn label_texts(&self) -> Vec<String> {
        match *self {}
    }
}

pub fn last_logged_changes(
    _: &Project,
    _: Option<&AuditSettings>,
    _: &[&str],
) -> HashMap<String, HashSet<String>> {
    HashMap::new()
}

#[derive(Clone, Debug)]
pub struct WorkTree;

pub struct ProjectRepo;

impl ProjectRepo {
    pub fn find(_: &Project) -> Self {
        Self
    }

    pub fn work_tree(&self, _: &Project) -> WorkTree {
        WorkTree
    }

    pub fn expect_entry(&self) {}
}

pub fn log(
    _: &Project,
    _: Option<ProjectRepo>,
    settings: &AuditSettings,
    _: Draft,
) -> Result<(String, Vec<String>)> {
    match *settings {}
}

pub fn was_withheld_from_log(_: &Project, _: &Path) -> Result<bool> {
    Ok(false)
}
