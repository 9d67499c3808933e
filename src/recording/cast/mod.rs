//! Recordings: asciicast v1, v2 and v3, and what tuirec adds to them. docs/reference.md has the format.

mod assertion;
mod awaited;
mod cost;
mod end_reason;
mod event;
mod exchange;
mod header;
mod json;
mod note;
mod observed;
mod outline;
mod playback;
mod reader;
mod recipe;
mod remark;
mod sent_signal;
mod stored;
mod template;
#[cfg(test)]
mod tests;
mod v1;
mod writer;

pub use assertion::{Asserted, Assertion};
pub use awaited::{Awaited, Found};
pub use cost::Cost;
pub use end_reason::EndReason;
pub use event::{Event, Timed, Unsettled};
pub use exchange::{
    Body, Exchange, Exchanges, Headers, HiddenValue, HttpEnd, HttpEvent, HttpPart, MESSAGE, Position, Quotes,
    Request, Response, header, own_servers,
};
pub use header::{Format, Header};
pub use note::{NameKind, Names, Note};
pub use observed::{Content, File, FileChange, FileChanges, Observed, State};
pub use outline::{Ending, Outline};
pub use playback::{Moment, Playback, time_named};
pub use reader::{CONFLICT_START, Reader};
pub use recipe::{Hold, LongestWaits, Recipe};
pub use remark::{Hang, Remark, StopReason};
pub use sent_signal::SentSignal;
pub use template::{Part, Template};
pub use writer::{
    Destination, Existing, Writer, already_exists, copy_as_baseline, copy_with_header, replace_header,
    rewrite,
};
