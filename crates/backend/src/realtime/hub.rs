//! Carries changes, broadcasts and presence to every socket of an app, on every server, through Postgres's NOTIFY.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::PgPool;
use sqlx::postgres::PgListener;
use tokio::sync::{Semaphore, broadcast};
use tokio_util::task::AbortOnDropHandle;

use crate::sql::{execute, literal};
use crate::{limits, locked};

const CHANGES: &str = "vibeproof_changes";
const MESSAGES: &str = "vibeproof_messages";
/// A notification has under 8,000 bytes, so a message goes in parts.
const PART_BYTES: usize = 7000;
const BACKLOG: usize = 4096;
/// Each socket repeats its presence this often. That of a server that died is forgotten after three times as long.
pub const PRESENCE_INTERVAL: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Change {
    pub table: String,
    /// `INSERT`, `UPDATE` or `DELETE`.
    pub event: String,
    /// The row's primary key.
    pub key: Value,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Presence {
    pub topic: String,
    pub key: String,
    /// What the client tracks, with its `phx_ref`.
    pub state: Value,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Event {
    Change(Change),
    /// `sender` is the id of the channel that sent it.
    Broadcast {
        topic: String,
        sender: String,
        payload: Value,
    },
    /// What that channel now tracks. Sockets hear of it only when it has changed.
    Presence {
        sender: String,
        now: Option<Presence>,
        before: Option<Presence>,
    },
    /// A server has begun to listen, and needs everyone's presence.
    PresenceWanted,
}

type Presences = Arc<Mutex<BTreeMap<String, (Presence, Instant)>>>;

type Listener = (broadcast::Receiver<Arc<Event>>, AbortOnDropHandle<()>);

pub struct Hub {
    listening: tokio::sync::Mutex<Option<Listener>>,
    presences: Presences,
    pub sockets: Arc<Semaphore>,
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            listening: Default::default(),
            presences: Presences::default(),
            sockets: Semaphore::new(limits::SOCKETS).into(),
        }
    }
}

impl Hub {
    /// The receiver closes if Postgres's connection is lost, so that clients connect again and know that they missed something.
    pub async fn subscribe(&self, pool: &PgPool) -> sqlx::Result<broadcast::Receiver<Arc<Event>>> {
        let mut listening = self.listening.lock().await;
        if let Some((events, _)) = listening.as_ref().filter(|(_, task)| !task.is_finished()) {
            return Ok(events.resubscribe());
        }
        let mut listener = PgListener::connect_with(pool).await?;
        listener.listen_all([CHANGES, MESSAGES]).await?;
        let (sender, events) = broadcast::channel(BACKLOG);
        let task = AbortOnDropHandle::new(tokio::spawn(listen(listener, sender, self.presences.clone())));
        let events = listening.insert((events, task)).0.resubscribe();
        publish(pool, &Event::PresenceWanted).await?;
        Ok(events)
    }

    pub fn presences_in(&self, topic: &str) -> Vec<Presence> {
        locked(&self.presences)
            .values()
            .filter(|(presence, _)| presence.topic == topic)
            .map(|(it, _)| it.clone())
            .collect()
    }
}

/// The parts go in one transaction, so they arrive together and in order. Each starts with how many are still to come.
pub async fn publish(pool: &PgPool, event: &Event) -> sqlx::Result<()> {
    let text = serde_json::to_string(event).expect("it is plain data");
    let (mut rest, mut parts) = (text.as_str(), Vec::new());
    while !rest.is_empty() {
        let part;
        (part, rest) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
        parts.push(format!("notify {MESSAGES}, {}", literal(&format!("{} {part}", rest.len()))));
    }
    execute(pool, parts.join(";")).await.map(drop)
}

async fn listen(mut listener: PgListener, events: broadcast::Sender<Arc<Event>>, presences: Presences) {
    let mut sweeps = tokio::time::interval_at((Instant::now() + PRESENCE_INTERVAL).into(), PRESENCE_INTERVAL);
    let mut text = String::new();
    let send = |event| drop(events.send(Arc::new(event)));
    loop {
        let notification = tokio::select! {
            received = listener.try_recv() => match received {
                Ok(Some(notification)) => notification,
                _ => return,
            },
            _ = sweeps.tick() => {
                // The hub's own receiver is the last, so no socket is open, and the connection is given back.
                if events.receiver_count() <= 1 {
                    return locked(&presences).clear();
                }
                let mut presences = locked(&presences);
                for (sender, (before, _)) in presences.extract_if(.., |_, (_, seen)| seen.elapsed() > PRESENCE_INTERVAL * 3) {
                    send(Event::Presence { sender, now: None, before: Some(before) });
                }
                continue;
            }
        };
        if notification.channel() == CHANGES {
            serde_json::from_str(notification.payload()).into_iter().map(Event::Change).for_each(send);
            continue;
        }
        let (left, part) = notification.payload().split_once(' ').unwrap_or(("0", ""));
        text.push_str(part);
        match (left == "0").then(|| serde_json::from_str(&std::mem::take(&mut text))) {
            Some(Ok(Event::Presence { sender, now, .. })) => {
                let before = match &now {
                    Some(now) => locked(&presences).insert(sender.clone(), (now.clone(), Instant::now())),
                    None => locked(&presences).remove(&sender),
                };
                let before = before.map(|(presence, _)| presence);
                if before != now {
                    send(Event::Presence { sender, now, before });
                }
            }
            Some(Ok(event)) => send(event),
            _ => {}
        }
    }
}
