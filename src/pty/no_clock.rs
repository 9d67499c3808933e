//! Takes the place of `clock` on the systems that it is not written for.

use std::process::{Child, Command};

use crate::error::{Error, Result};
use crate::values::ClockTime;

#[derive(Debug)]
pub enum Clock {}

impl Clock {
    pub fn start(_time: ClockTime) -> Result<Self> {
        Err(Error::system("--clock works only on Linux, on x86-64 or arm64")
            .with_hint("record with --preset time --preset date --preset relative-time in its place"))
    }

    pub fn now(&self) -> ClockTime {
        match *self {}
    }

    pub fn set(&self, _time: ClockTime) {
        match *self {}
    }

    pub(super) fn spawn(&self, _command: &mut Command) -> std::io::Result<Child> {
        match *self {}
    }
}
