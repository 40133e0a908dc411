//! One client's socket, and the channels that it has joined.

use std::collections::BTreeMap;

use axum::extract::ws::WebSocket;
use serde_json::{Map, Value, json};

use super::Admission;
use super::changes::{self, Subscription};
use super::frame::Frame;
use super::hub::{Event, PRESENCE_INTERVAL, Presence, publish};
use crate::{Backend, limits, random_token};

struct Channel {
    id: String,
    /// The `config` that it was joined with.
    config: Value,
    /// It is verified at each use, since it expires.
    token: String,
    subscriptions: Vec<Subscription>,
    presence: Option<Presence>,
}

struct Client {
    backend: Backend,
    /// By topic.
    channels: BTreeMap<String, Channel>,
}

pub async fn serve(backend: Backend, mut socket: WebSocket, as_lists: bool, admission: Option<Admission>) {
    let Ok(_place) = backend.realtime().sockets.clone().try_acquire_owned() else { return };
    let Ok(mut events) = backend.realtime().subscribe(backend.database().pool()).await else { return };
    let mut client = Client { backend, channels: BTreeMap::new() };
    let mut reminders = tokio::time::interval(PRESENCE_INTERVAL);
    'open: loop {
        let frames = tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(message)) => match Frame::read(&message) {
                    Some(frame) => client.on_frame(&frame).await,
                    None => continue,
                },
                _ => break,
            },
            // One that has fallen behind is closed too, and its client connects again.
            event = events.recv() => match event {
                Ok(event) => client.on_event(&event).await,
                Err(_) => break,
            },
            _ = reminders.tick() => match &admission {
                Some(Admission(is_admitted)) if !is_admitted().await => break,
                _ => client.on_event(&Event::PresenceWanted).await,
            },
        };
        for frame in frames {
            if socket.send(frame.write(as_lists)).await.is_err() {
                break 'open;
            }
        }
    }
    for topic in client.channels.keys().cloned().collect::<Vec<_>>() {
        client.leave(&topic).await;
    }
}

/// In the form of `presence_state`, and of each half of `presence_diff`.
fn by_key<'a>(presences: impl IntoIterator<Item = &'a Presence>) -> Value {
    let mut states = BTreeMap::<_, Vec<_>>::new();
    presences.into_iter().for_each(|presence| states.entry(&presence.key).or_default().push(&presence.state));
    states.into_iter().map(|(key, metas)| (key.clone(), json!({ "metas": metas }))).collect::<Map<_, _>>().into()
}

impl Client {
    async fn publish(&self, event: Event) {
        if let Err(error) = publish(self.backend.database().pool(), &event).await {
            tracing::debug!("a realtime message was lost: {error}");
        }
    }

    async fn on_frame(&mut self, frame: &Frame) -> Vec<Frame> {
        let (ok, payload) = (vec![frame.reply("ok", json!({}))], &frame.payload);
        let refuse = |reason: &str| vec![frame.reply("error", json!({ "reason": reason }))];
        match (frame.event.as_str(), self.channels.get_mut(&frame.topic)) {
            ("heartbeat", _) => ok,
            ("phx_join", _) => self.join(frame).await.unwrap_or_else(|reason| refuse(&reason)),
            ("phx_leave", _) => {
                self.leave(&frame.topic).await;
                ok
            }
            (_, None) => refuse("unmatched topic"),
            ("access_token", Some(channel)) => {
                channel.token = payload["access_token"].as_str().unwrap_or_default().into();
                Vec::new()
            }
            ("broadcast", Some(_)) if payload.is_null() => refuse("Vibeproof's back end broadcasts only JSON"),
            ("broadcast", Some(channel)) => {
                let (sender, wants_reply) = (channel.id.clone(), channel.config["broadcast"]["ack"] == true);
                self.publish(Event::Broadcast { topic: frame.topic.clone(), sender, payload: payload.clone() }).await;
                if wants_reply { ok } else { Vec::new() }
            }
            ("presence", Some(channel)) => {
                let key =
                    channel.config["presence"]["key"].as_str().filter(|key| !key.is_empty()).unwrap_or(&channel.id);
                let mut state = payload["payload"].as_object().cloned().unwrap_or_default();
                state.insert("phx_ref".into(), random_token().into());
                let presence = Presence { topic: frame.topic.clone(), key: key.into(), state: state.into() };
                channel.presence = (payload["event"] == "track").then_some(presence);
                let event = Event::Presence { sender: channel.id.clone(), now: channel.presence.clone(), before: None };
                self.publish(event).await;
                ok
            }
            (other, _) => refuse(&format!("Vibeproof's back end does not support the event {other}")),
        }
    }

    async fn join(&mut self, frame: &Frame) -> Result<Vec<Frame>, String> {
        let (topic, config) = (&frame.topic, frame.payload["config"].clone());
        self.leave(topic).await;
        if config["private"] == true {
            return Err("Vibeproof's back end does not support private channels; use changes of a table".into());
        }
        if self.channels.len() >= limits::CHANNELS_PER_SOCKET {
            return Err("too many channels".into());
        }
        let token = frame.payload["access_token"].as_str().unwrap_or_default().to_owned();
        self.backend.caller_with(&token).map_err(|error| error.to_string())?;
        let wanted: Option<Vec<Subscription>> =
            serde_json::from_value(config["postgres_changes"].clone()).map_err(|it| it.to_string())?;
        let mut subscriptions = wanted.unwrap_or_default();
        subscriptions.iter_mut().zip(1..).for_each(|(subscription, id)| subscription.id = id);

        let mut frames = vec![frame.reply("ok", json!({ "postgres_changes": subscriptions }))];
        if !subscriptions.is_empty() {
            let problem = subscriptions.iter().find_map(|subscription| subscription.problem(self.backend.schema()));
            let (status, message) =
                problem.map_or(("ok", "Subscribed to PostgreSQL".into()), |problem| ("error", problem));
            frames.push(Frame::new(
                topic,
                "system",
                json!({ "extension": "postgres_changes", "status": status, "message": message }),
            ));
        }
        frames.push(Frame::new(topic, "presence_state", by_key(&self.backend.realtime().presences_in(topic))));
        self.channels
            .insert(topic.clone(), Channel { id: random_token(), config, token, subscriptions, presence: None });
        Ok(frames)
    }

    async fn leave(&mut self, topic: &str) {
        if let Some(Channel { id, presence: Some(_), .. }) = self.channels.remove(topic) {
            self.publish(Event::Presence { sender: id, now: None, before: None }).await;
        }
    }

    async fn on_event(&self, event: &Event) -> Vec<Frame> {
        let mut frames = Vec::new();
        for (joined, channel) in &self.channels {
            match event {
                Event::Change(change) => {
                    let Ok(caller) = self.backend.caller_with(&channel.token) else { continue };
                    let message = changes::message(&self.backend, &caller, &channel.subscriptions, change).await;
                    frames.extend(message.map(|message| Frame::new(joined, "postgres_changes", message)));
                }
                Event::Broadcast { topic, sender, payload } => {
                    if topic == joined && (*sender != channel.id || channel.config["broadcast"]["self"] == true) {
                        frames.push(Frame::new(joined, "broadcast", payload.clone()));
                    }
                }
                Event::Presence { now, before, .. } => {
                    if now.iter().chain(before).any(|presence| presence.topic == *joined) {
                        frames.push(Frame::new(
                            joined,
                            "presence_diff",
                            json!({ "joins": by_key(now), "leaves": by_key(before) }),
                        ));
                    }
                }
                Event::PresenceWanted if channel.presence.is_some() => {
                    self.publish(Event::Presence {
                        sender: channel.id.clone(),
                        now: channel.presence.clone(),
                        before: None,
                    })
                    .await;
                }
                Event::PresenceWanted => {}
            }
        }
        frames
    }
}
