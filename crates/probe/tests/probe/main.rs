//! The probe, in a real browser, on small pages that each hold one kind of fault or of false alarm.

mod controls;
mod faults;
mod harness;
mod other_peoples_apps;
