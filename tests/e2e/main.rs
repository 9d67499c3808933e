//! The real `tuirec` binary in scratch projects, one file for each feature.

mod audit;
mod audit_faults;
mod audit_head;
mod audit_probes;
mod audit_sync;
mod audit_verify;
mod probe;
mod show;
mod support;
