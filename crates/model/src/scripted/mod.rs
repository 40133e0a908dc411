//! Stand-ins for models, for the tests of every crate. The loopback vendor needs the `scripted` feature.

#[cfg(any(test, feature = "scripted"))]
mod answer;
mod ask;
#[cfg(any(test, feature = "scripted"))]
mod vendor;

pub use ask::ScriptedAsk;
#[cfg(any(test, feature = "scripted"))]
pub use {
    answer::{Answer, Pace},
    vendor::{KEY, Request, Vendor},
};
