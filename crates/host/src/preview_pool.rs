//! Previews of one site that are used again, each time with another back end. A browser can reuse a tab only on the
//! same origin, and a new tab costs several times as much.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use vibeproof_backend::Backend;

use crate::{Preview, Site};

type Idle = Arc<Mutex<Vec<Preview>>>;

#[derive(Clone)]
pub struct PreviewPool {
    site: Arc<Site>,
    idle: Idle,
}

/// On drop it loses its back end, and goes back to the pool.
pub struct PooledPreview {
    pub url: String,
    preview: Option<Preview>,
    idle: Idle,
}

impl PreviewPool {
    pub fn new(site: Arc<Site>) -> Self {
        Self { site, idle: Idle::default() }
    }

    pub async fn serve(&self, backend: Backend) -> io::Result<PooledPreview> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let preview = match idle {
            Some(preview) => preview,
            None => Preview::start(self.site.clone()).await?,
        };
        preview.set_backend(Some(backend));
        Ok(PooledPreview { url: preview.url.clone(), preview: Some(preview), idle: self.idle.clone() })
    }
}

impl Drop for PooledPreview {
    fn drop(&mut self) {
        let preview = self.preview.take().inspect(|preview| preview.set_backend(None));
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(preview);
    }
}
