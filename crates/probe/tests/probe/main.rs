//! The probe, in a real browser, on small pages that each hold one kind of fault or of false alarm.

mod controls;
mod deletions;
mod faults;
mod harness;
mod languages;
mod large_apps;
mod layout;
mod other_peoples_apps;
mod records;
