//! The driver on tiny pages in a real browser.

mod expectations;
mod fields;
mod harness;
mod lifecycle;
mod media;
mod mouse;
mod other_peoples_apps;
mod people;
mod sandbox;
mod snapshots;
mod sockets;
mod targets;
mod time;
mod visibility;
mod writing_gets;
