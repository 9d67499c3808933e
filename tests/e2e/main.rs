//! The real `tuirec` binary in scratch projects, one file for each feature.

mod accept;
mod audit;
mod audit_faults;
mod audit_git;
mod audit_head;
mod audit_probes;
mod audit_sync;
mod audit_verify;
mod bisect;
mod formats;
mod hosts;
mod html;
mod oracle;
mod outside;
mod probe;
mod promises;
mod record;
mod replay;
mod secrets;
mod sessions;
mod show;
mod steps;
mod suite;
mod support;
mod terminal;
mod trim;
