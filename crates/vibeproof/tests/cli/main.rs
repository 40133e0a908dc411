//! The binary, run as its users run it.

mod backend;
mod bad_input;
mod build;
mod check;
mod create;
mod doctor;
mod edits;
mod failed_saves;
mod iterate;
mod layers;
mod mcp;
mod mcp_host;
mod money;
mod notes;
mod playwright;
mod product;
mod queries;
mod rounds;
mod serving;
mod skills;
mod soak;
mod spec;
mod studio;
mod tally;
mod tiers;
mod usage;
