//! The real `tuirec` binary in scratch projects, one file for each feature.

mod show;
mod support;
