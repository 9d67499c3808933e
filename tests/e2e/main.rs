//! The real `tuirec` binary in scratch projects, one file for each feature.

mod accept;
mod assertions;
mod audit;
mod audit_check;
mod audit_diff;
mod audit_faults;
mod audit_git;
mod audit_head;
mod audit_probes;
mod audit_sync;
mod audit_verify;
mod baselines;
mod bisect;
mod clock;
mod diffs;
mod files;
mod fixtures;
mod formats;
mod handlers;
mod hosts;
mod html;
mod html_browsers;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "http")]
mod http_clients;
mod masks;
mod modes;
mod oracle;
mod outside;
mod pacing;
mod probe;
mod probe_messages;
mod promises;
mod record;
mod replay;
mod secrets;
mod sessions;
mod show;
mod state;
mod steps;
mod suite;
mod support;
mod terminal;
mod trim;
