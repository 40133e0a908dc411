//! Specs, steps and evidence, as data.
