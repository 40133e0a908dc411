//! Threads for parsers and the JavaScript engine, which recurse as deeply as their input nests.

use tokio::sync::oneshot;
use vibeproof_source::limits::STACK_BYTES;

use crate::CompileError;

pub fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    std::thread::Builder::new().name("compile".into()).stack_size(STACK_BYTES).spawn(work).map(drop)
}

/// Runs `work` off the async runtime. A panic ends only this build.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, CompileError> {
    let (sender, receiver) = oneshot::channel();
    spawn(move || drop(sender.send(work())))?;
    answer(receiver).await
}

pub async fn answer<T>(receiver: oneshot::Receiver<T>) -> Result<T, CompileError> {
    receiver.await.map_err(|_| CompileError::Internal("a build thread panicked".into()))
}
