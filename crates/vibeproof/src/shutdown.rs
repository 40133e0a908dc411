//! Ctrl-C and SIGTERM.

use tokio::signal::unix::{SignalKind, signal};

use crate::outcome::Failure;

/// The signals are caught from this call on, and the future ends at the first.
pub fn asked() -> Result<impl Future<Output = ()> + Send + use<>, Failure> {
    let listen = |kind| signal(kind).map_err(Failure::ours);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
