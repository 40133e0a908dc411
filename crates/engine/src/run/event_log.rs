//! Stores a run's events in batches, so that whoever emits one never waits.

use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use vibeproof_store::{Lease, Store, with_retries};

use crate::Event;

/// A streaming reply is stored this often.
const TEXT_FLUSH_INTERVAL: Duration = Duration::from_millis(80);

enum Entry {
    Event(Event),
    Step { check: String, step: String, screenshot: Bytes },
    Flush(oneshot::Sender<()>),
}

pub struct EventLog {
    entries: mpsc::UnboundedSender<Entry>,
    _writer: AbortOnDropHandle<()>,
}

impl EventLog {
    pub fn new(store: Store, app: String, lease: Lease) -> Self {
        let (entries, receiver) = mpsc::unbounded_channel();
        Self { entries, _writer: AbortOnDropHandle::new(tokio::spawn(write(store, app, lease, receiver))) }
    }

    pub fn emit(&self, event: Event) {
        let _ = self.entries.send(Entry::Event(event));
    }

    pub fn step(&self, check: String, step: String, screenshot: Bytes) {
        let _ = self.entries.send(Entry::Step { check, step, screenshot });
    }

    /// Waits until all that was emitted has been stored.
    pub async fn flush(&self) {
        let (done, stored) = oneshot::channel();
        let _ = self.entries.send(Entry::Flush(done));
        let _ = stored.await;
    }
}

async fn write(store: Store, app: String, lease: Lease, mut entries: mpsc::UnboundedReceiver<Entry>) {
    let mut batch = Vec::new();
    while !batch.is_empty() || entries.recv_many(&mut batch, usize::MAX).await > 0 {
        let (mut events, mut waiting) = (Vec::new(), Vec::new());
        for entry in batch.drain(..) {
            match (entry, events.last_mut()) {
                (Entry::Event(Event::Text { call, text }), Some(Event::Text { call: last, text: so_far }))
                    if call == *last =>
                {
                    so_far.push_str(&text);
                }
                (Entry::Event(event), _) => events.push(event),
                (Entry::Step { check, step, screenshot }, _) => {
                    let stored = store.put_blob(&app, &screenshot).await;
                    events.extend(stored.map(|screenshot| Event::Step { check, step, screenshot }));
                }
                (Entry::Flush(done), _) => waiting.push(done),
            }
        }
        // The run will hit the same store error, and report it.
        if let Err(error) = with_retries(|| store.append_events(&lease, &events)).await {
            tracing::debug!("events were not stored: {error}");
        }
        drop(waiting);
        if matches!(events.last(), Some(Event::Text { .. })) {
            let _ = tokio::time::timeout(TEXT_FLUSH_INTERVAL, gather_text(&mut entries, &mut batch)).await;
        }
    }
}

/// Ends at the first entry that is not text, such as a build event, which must not be delayed.
async fn gather_text(entries: &mut mpsc::UnboundedReceiver<Entry>, batch: &mut Vec<Entry>) {
    while entries.recv_many(batch, usize::MAX).await > 0 {
        if !matches!(batch.last(), Some(Entry::Event(Event::Text { .. }))) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn text_is_gathered_until_other_news_comes() {
        let ((sender, mut entries), mut batch) = (mpsc::unbounded_channel(), Vec::new());
        let text = || Entry::Event(Event::Text { call: "a".into(), text: "b".into() });
        sender.send(text()).unwrap();
        assert!(gather_text(&mut entries, &mut batch).now_or_never().is_none());
        sender.send(text()).unwrap();
        sender.send(Entry::Event(Event::Shown { version: 1 })).unwrap();
        assert!(gather_text(&mut entries, &mut batch).now_or_never().is_some());
        assert_eq!(batch.len(), 3);
    }
}
