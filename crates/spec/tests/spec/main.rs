//! Steps and specs, read and written through the public API.

mod access;
mod documents;
mod editing;
mod numbers;
mod properties;
mod steps;
mod styles;
mod variables;
