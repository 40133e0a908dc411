//! `vibeproof serve` and `vibeproof export`, with scripted models and a real browser.

mod api;
mod editing;
mod exporting;
mod importing;
mod pages;
mod safety;
mod served;
mod stored_data;
mod token;
mod visitor;
mod watching;
