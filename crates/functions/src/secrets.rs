//! An app's secrets, and their removal from whatever leaves a function for anywhere but an allowed host.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::message::to_binary;

/// A shorter value would also be found in ordinary text.
const SHORTEST_HIDDEN: usize = 6;

/// Values by name. It has no `Debug`.
#[derive(Clone, Default)]
pub struct Secrets(pub BTreeMap<String, String>);

impl Secrets {
    /// Also finds a secret that is escaped for JSON or a URL, or is in base64.
    pub fn hide(&self, text: &str) -> String {
        let forms = self.0.values().filter(|value| value.len() >= SHORTEST_HIDDEN).flat_map(|value| {
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            let in_url = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
            let in_form = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let plain =
                [value.clone(), to_binary(value.as_bytes()), quoted[1..quoted.len() - 1].into(), in_url, in_form];
            // Base64 has three spellings, by where the value starts in a group of three bytes.
            let whole_groups = |start| value.as_bytes()[start..].chunks_exact(3).flatten().copied().collect::<Vec<_>>();
            plain.into_iter().chain([0, 1, 2].map(|start| BASE64_STANDARD_NO_PAD.encode(whole_groups(start))))
        });
        forms
            .filter(|form| form.len() >= SHORTEST_HIDDEN)
            .fold(text.into(), |text, form| text.replace(&form, "[secret]"))
    }
}

#[test]
fn a_secret_is_hidden_in_each_usual_encoding() {
    let value = "sk/live \"é\" 0123456789";
    let secrets = Secrets([("KEY".into(), value.into())].into());
    let encoded = ["", "a", "ab", "api:"].map(|start| BASE64_STANDARD_NO_PAD.encode(format!("{start}{value}!")));
    let others = [value.into(), serde_json::json!([value]).to_string(), "sk%2Flive+%22%C3%A9%22+0123456789".into()];
    for text in encoded.iter().chain(&others) {
        assert!(secrets.hide(text).contains("[secret]"), "{text}");
    }
    assert_eq!(secrets.hide("sk/live"), "sk/live");
}
