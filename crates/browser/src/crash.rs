//! Reads uncaught exceptions and logged values out of protocol events.

use serde_json::Value;
use vibeproof_spec::Frame;

use crate::Crash;
use crate::cdp::text;

/// From the protocol's `ExceptionDetails`.
pub(crate) fn read_crash(details: &Value) -> Crash {
    let described = match &details["exception"] {
        Value::Null => text(&details["text"]).to_owned(),
        exception => describe_value(exception),
    };
    // An error's own stack says where it was made. The protocol's says where a framework threw it again.
    let mut parts = described.split("\n    at ");
    let message = parts.next().unwrap_or_default().to_owned();
    let mut stack: Vec<_> = parts.filter_map(written_frame).collect();
    if stack.is_empty() {
        let frames =
            details["stackTrace"]["callFrames"].as_array().map_or(std::slice::from_ref(details), Vec::as_slice);
        stack = frames.iter().filter_map(protocol_frame).collect();
    }
    Crash { message, stack }
}

/// From the protocol's `RemoteObject`.
pub(crate) fn describe_value(object: &Value) -> String {
    match (&object["value"], object["preview"]["properties"].as_array()) {
        (Value::String(value), _) => value.clone(),
        (Value::Null, Some(properties)) if object["subtype"] != "error" => {
            let pairs = properties.iter().map(|pair| format!("{}: {}", text(&pair["name"]), text(&pair["value"])));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        (Value::Null, _) => object["description"].as_str().unwrap_or(text(&object["type"])).to_owned(),
        (value, _) => value.to_string(),
    }
}

/// `name (url:line:column)` or `url:line:column`. The driver's own frames have no address, and are left out.
fn written_frame(line: &str) -> Option<Frame> {
    let place = line.trim_end().trim_end_matches(')');
    let mut parts = place[place.find("http")?..].rsplit(" (").next()?.rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(Frame { url: parts.next().filter(|url| url.starts_with("http"))?.to_owned(), line, column })
}

/// From the protocol's `CallFrame`, which counts from 0.
pub(crate) fn protocol_frame(frame: &Value) -> Option<Frame> {
    let from_one = |name: &str| u32::try_from(frame[name].as_u64()? + 1).ok();
    let url = frame["url"].as_str().filter(|url| url.starts_with("http"))?.to_owned();
    Some(Frame { url, line: from_one("lineNumber")?, column: from_one("columnNumber")? })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_stack_holds_only_the_apps_frames() {
        let description = "TypeError: no\nsecond line\n    at httpGet (http://localhost:80/(a)/b.js:3:14)\n    \
                           at Array.map (<anonymous>)\n    at async http://localhost:80/c.js:1:2\n    at f (<anonymous>:9:9)";
        let crash = read_crash(&json!({ "exception": { "subtype": "error", "description": description } }));
        let frame = |url: &str, line, column| Frame { url: url.into(), line, column };
        let stack = vec![frame("http://localhost:80/(a)/b.js", 3, 14), frame("http://localhost:80/c.js", 1, 2)];
        assert_eq!(crash, Crash { message: "TypeError: no\nsecond line".into(), stack });
    }
}
