//! One module for each command.

pub mod apps;
pub mod build;
pub mod calibrate;
pub mod check;
pub mod completions;
pub mod confirm;
pub mod copy_database;
pub mod create;
pub mod demo;
pub mod doctor;
pub mod edit;
pub mod export;
pub mod hunt;
pub mod import;
pub mod iterate;
pub mod learn;
pub mod mcp;
pub mod notes;
pub mod overrule;
pub mod preview;
pub mod probe;
pub mod review;
pub mod serve;
pub mod spec;
pub mod stats;
pub mod worker;
