//! `vibeproof serve` and `vibeproof export`, with scripted models and a real browser.

mod api;
mod attaching;
mod backend;
mod dead_ends;
mod editing;
mod exporting;
mod importing;
mod own_edits;
mod pages;
mod safety;
pub mod served;
mod stored_data;
mod token;
pub mod visitor;
mod watching;
mod ways_on;
