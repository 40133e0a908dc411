//! What one app may use. `docs/backend.md` states each of these.

use std::time::Duration;

pub const STATEMENT_TIME: Duration = Duration::from_secs(8);
/// SQL can catch the timeout above, or lift it. Its connection is ended after this long.
pub const REQUEST_TIME: Duration = Duration::from_secs(12);
pub const MIGRATION_TIME: Duration = Duration::from_secs(60);
/// For one table.
pub const BACKUP_TIME: Duration = Duration::from_secs(1200);
pub const DATABASE_BYTES: i64 = 2 << 30;
pub const TEMPORARY_FILES: &str = "512MB";
pub const CONNECTIONS: u32 = 8;
/// An app that nobody uses then holds none.
pub const IDLE_CONNECTION_TIME: Duration = Duration::from_secs(10);
pub const ROWS: u64 = 1000;
pub const JSON_BODY_BYTES: usize = 5 << 20;
pub const FILE_BYTES: usize = 50 << 20;
pub const EMBED_DEPTH: usize = 8;
pub const REALTIME_MESSAGE_BYTES: usize = 256 << 10;
pub const CHANNELS_PER_SOCKET: usize = 100;
pub const SOCKETS: usize = 1000;
/// Wrong passwords for one address, and sign-ups and reset mails for the whole app, in [`RATE_WINDOW`].
pub const FAILED_SIGN_INS: i64 = 10;
pub const SIGN_UPS: i64 = 300;
pub const RESET_MAILS: i64 = 3;
pub const MAILS_AN_HOUR: i64 = 200;
pub const MAILS_AN_HOUR_TO_ONE: i64 = 30;
pub const RATE_WINDOW: Duration = Duration::from_secs(300);
