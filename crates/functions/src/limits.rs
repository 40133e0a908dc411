//! What one call may use. `docs/functions.md` states each of these.

use std::time::Duration;

pub const CALL_TIME: Duration = Duration::from_secs(20);
/// QuickJS counts in steps of 10,000 jumps and calls, which gives the same verdict on a busy machine.
pub const WORK_STEPS: u32 = 5_000;
pub const MEMORY_BYTES: usize = 64 << 20;
pub const STACK_BYTES: usize = 4 << 20;
pub const ANSWER_BYTES: usize = 5 << 20;
pub const REQUESTS: u32 = 50;
pub const CALLS_AT_ONCE: usize = 8;
