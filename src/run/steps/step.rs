//! What a step can be.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::{Signal, Size};
use crate::judge::Pattern;
use crate::run::session::SideStep;
use crate::terminal::input::{Button, HeldKeys, Key};

#[derive(Clone, Debug)]
pub enum ScriptStep {
    Type(String),
    Line(String),
    Paste(String),
    Secret(String),
    Keys(Vec<Key>),
    Raw(Vec<u8>),
    Move(Point),
    Click(Point, MouseButton),
    ClickText(String, MouseButton),
    Drag(Point, Point, MouseButton),
    Scroll(MouseButton, u16),
    Resize(Size),
    Signal(Signal),
    Wait(Duration),
    WaitFor(Pattern, Duration),
    WaitGone(Pattern, Duration),
    WaitOutput(Pattern, Duration),
    WaitRest(Duration),
    WaitIdle { quiet: Duration, timeout: Duration },
    WaitExit { status: Option<u8>, timeout: Duration },
    Expect(Pattern),
    ExpectRequest(Pattern),
    ExpectState { pointer: String, value: serde_json::Value },
    Mark(String),
    Screenshot { to: Sink, with_scrollback: bool },
    Debug(Sink),
    SideCommand(SideStep, String, Duration),
    Quit,
}

/// A button or the wheel, with the keys that are held while it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MouseButton {
    pub button: Button,
    pub held: HeldKeys,
}

impl Default for MouseButton {
    fn default() -> Self {
        Self { button: Button::Left, held: HeldKeys::default() }
    }
}

/// A cell, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub col: u16,
    pub row: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sink {
    Printed,
    File(PathBuf),
}
