//! Serves a site in its sandbox, alike for people and for the probe.

mod local_backend;
mod preview;
mod preview_pool;
mod respond;
mod sandbox;
mod site;

pub use self::preview_pool::{PooledPreview, PreviewPool};
pub use local_backend::{SUPABASE_ADDRESS, SUPABASE_KEY};
pub use preview::Preview;
pub use respond::{file_named, respond};
pub use sandbox::Sandbox;
pub use site::Site;
