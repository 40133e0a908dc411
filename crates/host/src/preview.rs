//! A site on a loopback port of its own, for a headless run.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};
use vibeproof_backend::Backend;

use crate::{Sandbox, Site, respond};

/// Serves a site in the default [`Sandbox`] until it is dropped.
pub struct Preview {
    /// Such as `http://127.0.0.1:41234/`.
    pub url: String,
    backend: watch::Sender<Option<Backend>>,
    _stop_on_drop: oneshot::Sender<()>,
}

impl Preview {
    pub async fn start(site: Arc<Site>) -> io::Result<Self> {
        Self::with_backend(site, None, 0).await
    }

    /// The back end answers on the site's own origin. A `port` of 0 is any free one.
    pub async fn with_backend(site: Arc<Site>, backend: Option<Backend>, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let url = format!("http://{}/", listener.local_addr()?);
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let (backend, current) = watch::channel(backend);
        let router = Router::new().fallback(async move |request: Request| {
            let backend = current.borrow().clone().filter(|_| Backend::serves(request.uri().path()));
            match backend {
                Some(backend) => backend.respond(request).await,
                None => respond(&site, request.uri().path(), &Sandbox::default()),
            }
        });
        let (stop, stopped) = oneshot::channel();
        let server = axum::serve(listener, router).with_graceful_shutdown(async { stopped.await.unwrap_or(()) });
        tokio::spawn(server.into_future());
        Ok(Self { url, backend, _stop_on_drop: stop })
    }

    /// Requests that are under way, and open sockets, stay with the earlier one.
    pub fn set_backend(&self, backend: Option<Backend>) {
        self.backend.send_replace(backend);
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpStream;

    use super::*;

    #[tokio::test]
    async fn serves_until_dropped() {
        let preview = Preview::start(Arc::new(Site::from_iter([("index.html", "hello")]))).await.unwrap();
        let address = preview.url.trim_start_matches("http://").trim_end_matches('/');
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(b"GET /deep HTTP/1.1\r\nhost: x\r\n\r\n").await.unwrap();
        let mut answer = vec![stream.read_u8().await.unwrap()];
        drop(preview);
        stream.read_to_end(&mut answer).await.unwrap();
        assert!(answer.starts_with(b"HTTP/1.1 200") && answer.ends_with(b"hello"));
    }
}
