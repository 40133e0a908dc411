//! The messages of Phoenix channels, in the two versions that supabase-js has spoken.

use axum::extract::ws::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const BINARY_BROADCAST: u8 = 3;
const JSON_PAYLOAD: u8 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    #[serde(default)]
    pub join_ref: Option<String>,
    #[serde(default, rename = "ref")]
    pub reference: Option<String>,
    pub topic: String,
    pub event: String,
    pub payload: Value,
}

impl Frame {
    pub fn new(topic: &str, event: &str, payload: Value) -> Self {
        Self { topic: topic.into(), event: event.into(), payload, ..Self::default() }
    }

    /// Serde reads both version 1's object and version 2's list into the same fields.
    pub fn read(message: &Message) -> Option<Self> {
        match message {
            Message::Text(text) => serde_json::from_str(text).ok(),
            Message::Binary(bytes) => Self::read_binary(bytes),
            _ => None,
        }
    }

    /// A kind, five lengths and an encoding, then the five texts, then the payload. One that is not JSON becomes null.
    fn read_binary(bytes: &[u8]) -> Option<Self> {
        let ([BINARY_BROADCAST, lengths @ .., encoding], mut rest) = bytes.split_first_chunk::<7>()? else {
            return None;
        };
        let mut texts = Vec::new();
        for length in lengths {
            let text;
            (text, rest) = rest.split_at_checked(usize::from(*length))?;
            // The client writes one byte for each UTF-16 unit.
            texts.push(text.iter().map(|byte| char::from(*byte)).collect::<String>());
        }
        let [join_ref, reference, topic, event, _metadata] = texts.try_into().ok()?;
        let payload = match *encoding {
            JSON_PAYLOAD => {
                json!({ "type": "broadcast", "event": event, "payload": serde_json::from_slice::<Value>(rest).ok()? })
            }
            _ => Value::Null,
        };
        Some(Self { join_ref: Some(join_ref), reference: Some(reference), topic, event: "broadcast".into(), payload })
    }

    pub fn reply(&self, status: &str, response: Value) -> Self {
        let payload = json!({ "status": status, "response": response });
        Self {
            join_ref: self.join_ref.clone(),
            reference: self.reference.clone(),
            ..Self::new(&self.topic, "phx_reply", payload)
        }
    }

    pub fn write(&self, as_list: bool) -> Message {
        let Self { join_ref, reference, topic, event, payload } = self;
        Message::text(
            if as_list { json!([join_ref, reference, topic, event, payload]) } else { json!(self) }.to_string(),
        )
    }
}

#[test]
fn fuzz_realtime_frames() {
    let frame = Frame { reference: Some("2".into()), ..Frame::new("realtime:room", "presence", json!({ "a": 1 })) };
    assert!([true, false].iter().all(|as_list| Frame::read(&frame.write(*as_list)).as_ref() == Some(&frame)));
    vibeproof_fuzz::fuzz("realtime", &["\x03\x01\x01\x04\x04\x00\x0112roommove{\"x\":1}"], |text| {
        Frame::read_binary(text.as_bytes()).inspect(|frame| assert_eq!(frame.event, "broadcast")).is_some()
    });
}
