//! Steps and specs, read and written through the public API.

mod documents;
mod editing;
mod properties;
mod steps;
mod styles;
mod variables;
