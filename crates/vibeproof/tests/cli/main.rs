//! The binary, run as its users run it.

mod build;
mod check;
mod create;
mod doctor;
mod iterate;
mod layers;
mod mcp;
mod notes;
mod product;
mod rounds;
mod skills;
mod tally;
mod usage;
