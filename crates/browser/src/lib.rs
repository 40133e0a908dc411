//! Chromium, page snapshots and the running of steps.
//!
//! A [`Browser`] opens a [`Page`] on a [`AppUnderTest`], and the page runs steps. The scripts in `page/` report facts from
//! inside the page, and the code here decides when to wait and what to say. The page's clock stands still between
//! steps, so the load on the machine changes how long a run takes, and not its outcome.

mod activity;
mod app;
mod browser;
mod cdp;
mod chromium;
mod context;
mod crash;
mod discover;
mod effect;
mod error;
mod hang;
mod keys;
mod loading;
mod page;
mod policy;
mod process;
mod profile;
mod script;
mod snapshot;
mod storage;
mod tab;
mod target;
mod traffic;
mod writes;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use app::{AppUnderTest, Timeouts, Viewport};
pub use browser::{Browser, BrowserOptions};
pub use discover::find_browser;
pub use effect::Effect;
pub use error::{BrowserError, Crash, StepError, TargetProblem};
pub use page::{Page, People};
pub use policy::{Author, Policy, Writes};
pub use script::{exported_script, join_modules};
pub use snapshot::{ShownText, Snapshot};
pub use storage::StorageState;
pub use target::PageTarget;
pub use writes::{Requested, Trigger, TriggerKind, get_changes_data};

/// Ignores poisoning: no lock here guards a change that a panic could leave half done.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
