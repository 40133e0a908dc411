//! The binary, run as its users run it.

mod product;
mod usage;
