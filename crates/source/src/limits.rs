//! The sizes past which input is refused. All sit far above real apps.

/// Bytes in one reply.
pub const REPLY_BYTES: usize = 4 << 20;
/// Files in one reply.
pub const REPLY_FILES: usize = 500;
/// Files in one app, assets included.
pub const APP_FILES: usize = 10_000;
/// Bytes in one script.
pub const SCRIPT_BYTES: usize = 2 << 20;
/// Levels of brackets, elements or chained operators in a script.
pub const NESTING: usize = 1_000;
/// Folders in a file's path.
pub const PATH_DEPTH: usize = 32;
/// Bytes in a file's path.
pub const PATH_BYTES: usize = 255;
/// Diagnostics reported for one app.
pub const DIAGNOSTICS: usize = 50;
/// A thread stack on which any script that [`crate::repair`] accepts can be parsed and transformed.
pub const STACK_BYTES: usize = 64 << 20;
