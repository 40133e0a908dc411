//! A client for the Chrome DevTools Protocol, over any stream of NUL-separated messages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::{BrowserError, locked};

/// The answer to a command that has already been sent. Dropping it only ignores the answer.
pub(crate) type Reply = BoxFuture<'static, Result<Value, BrowserError>>;

/// Called for each event of a session, in order, and before any later reply is handed over.
type Listener = Arc<dyn Fn(&Session, &str, &Value) + Send + Sync>;

/// The event that every listener gets when the connection ends.
pub(crate) const CLOSED: &str = "closed";

#[derive(Default)]
struct Routes {
    last_id: u64,
    closed: bool,
    waiting: HashMap<u64, oneshot::Sender<Result<Value, String>>>,
    listeners: HashMap<Arc<str>, Listener>,
}

/// A conversation with one target, or with the browser itself.
#[derive(Clone)]
pub(crate) struct Session {
    id: Arc<str>,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    routes: Arc<Mutex<Routes>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<u64>,
    session_id: String,
    method: String,
    params: Value,
    result: Value,
    error: Option<Value>,
}

impl Session {
    /// Starts talking to a browser, and returns the session of the browser itself.
    pub fn connect(
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        let (outbox, queue) = mpsc::unbounded_channel();
        let root = Self { id: "".into(), outbox, routes: Arc::default() };
        tokio::spawn(write_all(queue, output));
        tokio::spawn(root.clone().read_all(input));
        root
    }

    /// Another session on the same connection.
    pub fn sibling(&self, id: &str) -> Self {
        Self { id: id.into(), ..self.clone() }
    }

    pub fn is_closed(&self) -> bool {
        locked(&self.routes).closed
    }

    pub fn listen(&self, listener: impl Fn(&Session, &str, &Value) + Send + Sync + 'static) {
        locked(&self.routes).listeners.insert(self.id.clone(), Arc::new(listener));
    }

    /// Sends a command at once, so that several can be under way before any is awaited.
    pub fn call(&self, method: &'static str, params: Value) -> Reply {
        let (answer, answered) = oneshot::channel();
        let mut routes = locked(&self.routes);
        routes.last_id += 1;
        let id = routes.last_id;
        if !routes.closed {
            routes.waiting.insert(id, answer);
        }
        tracing::trace!(id, method, "sent");
        let mut command = json!({ "id": id, "method": method });
        command["params"] = params;
        if !self.id.is_empty() {
            command["sessionId"] = json!(self.id);
        }
        let mut bytes = command.to_string().into_bytes();
        bytes.push(0);
        // A closed outbox shows as a closed connection, through the dropped sender.
        self.outbox.send(bytes).ok();
        answered
            .map(move |answer| match answer {
                Ok(Ok(result)) => Ok(result),
                Ok(Err(message)) => Err(BrowserError::Protocol { method: method.to_owned(), message }),
                Err(_) => Err(BrowserError::Gone),
            })
            .boxed()
    }

    /// Sends a command whose answer does not matter.
    pub fn tell(&self, method: &'static str, params: Value) {
        drop(self.call(method, params));
    }

    async fn read_all(self, input: impl AsyncRead + Unpin) {
        let mut input = BufReader::with_capacity(1 << 16, input);
        let mut bytes = Vec::new();
        while input.read_until(0, &mut bytes).await.is_ok() && bytes.pop() == Some(0) {
            replace_lone_surrogates(&mut bytes);
            match serde_json::from_slice(&bytes) {
                Ok(message) => self.deliver(message),
                Err(error) => tracing::warn!(%error, "the browser sent a message that is not JSON"),
            }
            bytes.clear();
        }
        let routes = std::mem::replace(&mut *locked(&self.routes), Routes { closed: true, ..Routes::default() });
        for (id, listener) in &routes.listeners {
            listener(&self.sibling(id), CLOSED, &Value::Null);
        }
    }

    fn deliver(&self, message: Message) {
        tracing::trace!(id = message.id, method = message.method, "received");
        let mut routes = locked(&self.routes);
        if let Some(id) = message.id {
            let answer = message.error.map_or(Ok(message.result), |error| Err(text(&error["message"]).to_owned()));
            if let Some(waiting) = routes.waiting.remove(&id) {
                waiting.send(answer).ok();
            }
            return;
        }
        let listener = routes.listeners.get(message.session_id.as_str()).cloned();
        let detached = match message.method.as_str() {
            "Target.detachedFromTarget" => routes.listeners.remove(text(&message.params["sessionId"])),
            _ => None,
        };
        drop(routes);
        if let Some(listener) = detached {
            listener(self, CLOSED, &Value::Null);
        }
        if let Some(listener) = listener {
            listener(&self.sibling(&message.session_id), &message.method, &message.params);
        }
    }
}

async fn write_all(mut queue: mpsc::UnboundedReceiver<Vec<u8>>, mut output: impl AsyncWrite + Unpin) {
    let mut batch = Vec::new();
    while queue.recv_many(&mut batch, 64).await > 0 && output.write_all(&batch.concat()).await.is_ok() {
        batch.clear();
    }
}

/// A string in a message, or nothing if it is absent.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Turns half a surrogate pair into U+FFFD. A page makes one by cutting an emoji in two, and Rust strings cannot hold it.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(skipped) = json.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += skipped;
        at += match (unit(json, at), unit(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_does_not_lose_the_message() {
        let mut json = br#""\ud83d\ude00 \ud83d \ude00 \\ud83d \u00e9""#.to_vec();
        replace_lone_surrogates(&mut json);
        assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), "😀 \u{fffd} \u{fffd} \\ud83d é");
    }

    #[tokio::test]
    async fn replies_find_their_commands_at_any_split_and_a_closed_pipe_fails_the_rest() {
        let (ours, mut theirs) = tokio::io::duplex(1);
        let session = Session::connect(ours, tokio::io::sink());
        let [first, second, third] = ["A.a", "B.b", "C.c"].map(|method| session.call(method, json!({})));
        theirs.write_all(b"{\"id\":2,\"error\":{\"message\":\"no\"}}\0{\"id\":1,\"result\":7}\0").await.unwrap();
        drop(theirs);
        assert_eq!(first.await, Ok(json!(7)));
        assert_eq!(second.await, Err(BrowserError::Protocol { method: "B.b".into(), message: "no".into() }));
        assert_eq!(third.await, Err(BrowserError::Gone));
        assert_eq!(session.call("D.d", json!({})).await, Err(BrowserError::Gone));
    }
}
