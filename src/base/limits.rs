//! Every limit on what tuirec takes in. docs/reference.md lists them for users.

/// Fewer columns cannot hold a wide character.
pub const MIN_COLS: u16 = 2;
pub const MAX_COLS: u16 = 1000;
pub const MAX_ROWS: u16 = 1000;

/// A version 1 recording, which is one JSON value.
pub const MAX_V1_CAST_BYTES: u64 = 256 << 20;

/// A recording that comes through a pipe, and is kept in a temporary file.
pub const MAX_PIPED_BYTES: u64 = 2 << 30;

/// One line of a recording.
pub const MAX_CAST_LINE_BYTES: usize = 16 << 20;

/// One escape sequence. Longer ones carry pictures or clipboards, which no screen shows.
pub const MAX_SEQUENCE_BYTES: usize = 8 << 10;

/// Combining marks on one cell.
pub const MAX_MARKS_PER_CELL: usize = 16;

/// Cells' worth of scrolled-off lines that are kept: 20,000 lines at 80 columns.
pub const MAX_SCROLLBACK_CELLS: usize = 1_600_000;

/// One PNG: about 4,000 rows of 80 columns.
#[cfg(feature = "images")]
pub const MAX_PNG_PIXELS: usize = 64_000_000;

/// One frame of a GIF, which is held whole: about 330x100 cells.
#[cfg(feature = "images")]
pub const MAX_GIF_PIXELS: usize = 7_000_000;

/// A script or `tuirec.toml`.
pub const MAX_TEXT_FILE_BYTES: u64 = 4 << 20;

/// One message on a session's or a probe's socket.
pub const MAX_SOCKET_MESSAGE_BYTES: u64 = 16 << 20;

/// Any duration, given or recorded: ten years.
pub const MAX_SECONDS: u64 = 10 * 365 * 24 * 3600;

pub const MAX_LABEL_CHARS: usize = 200;

/// A cast that is larger when compressed is logged by its hash only, unless `tuirec.toml` sets another limit.
pub const DEFAULT_MAX_LOGGED_CAST_BYTES: u64 = 5_000_000;

/// So is one over this many times that limit before compression: git reads a file whole.
pub const MAX_LOGGED_CAST_EXPANSION: u64 = 8;

/// A file given to `audit add --attach`.
pub const MAX_ATTACHMENT_BYTES: u64 = 16 << 20;

/// What a fixture's links to other places may bring into its copy, which is made anew for each run.
pub const MAX_LINKED_ITEMS: usize = 100_000;
pub const MAX_LINKED_BYTES: u64 = 1 << 30;

/// The body of one HTTP request or response.
pub const MAX_HTTP_BODY_BYTES: usize = 32 << 20;

/// One message to or from an MCP server. Of a longer one, hashes are stored.
pub const MAX_MCP_MESSAGE_BYTES: usize = 2 << 20;
