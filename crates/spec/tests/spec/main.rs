//! Steps and specs, read and written through the public API.

mod documents;
mod properties;
mod steps;
mod variables;
