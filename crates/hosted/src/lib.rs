//! Clients of Netlify's API and of Supabase's management API. Each operation can be run again after a break.

mod api;
mod netlify;
mod supabase;

pub use netlify::{Netlify, Site};
pub use supabase::{Project, Smtp, Supabase};

pub type Result<T> = std::result::Result<T, HostedError>;

/// It never holds a token.
#[derive(Debug, thiserror::Error)]
#[error("{service} {cause}")]
pub struct HostedError {
    service: &'static str,
    cause: String,
    /// Of the answer, if there was one.
    status: Option<u16>,
}
