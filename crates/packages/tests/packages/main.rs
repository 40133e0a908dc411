//! The cache and the resolver, against a registry on loopback.

mod install;
mod registry;
mod resolve;
mod scripts;
