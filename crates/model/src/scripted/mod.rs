//! Stand-ins for models, for the tests of every crate.

mod ask;

pub use ask::ScriptedAsk;
