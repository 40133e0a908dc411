//! Serves a site in its sandbox.
