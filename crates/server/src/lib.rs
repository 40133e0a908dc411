//! The studio and its HTTP API.
