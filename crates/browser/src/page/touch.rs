//! Sends pointer input as the device gives it: a mouse, or on a phone a finger.

use serde_json::{Value, json};
use vibeproof_spec::Device;

use super::Page;
use crate::StepError;
use crate::cdp::text;

impl Page {
    /// Takes the parameters of `Input.dispatchMouseEvent`.
    pub(super) async fn pointer(&self, events: Vec<Value>) -> Result<(), StepError> {
        // The right button stands for a long press, which also opens the context menu.
        if self.app.device != Device::Phone || events.iter().any(|event| event["button"] == "right") {
            return self.input("Input.dispatchMouseEvent", events).await;
        }
        for touch in events.iter().filter_map(as_touch) {
            self.input("Input.dispatchTouchEvent", vec![touch]).await?;
        }
        Ok(())
    }
}

/// `None` for a move with no button down, since a finger cannot hover.
fn as_touch(mouse: &Value) -> Option<Value> {
    let finger = json!([{ "x": mouse["x"], "y": mouse["y"] }]);
    match text(&mouse["type"]) {
        "mousePressed" => Some(json!({ "type": "touchStart", "touchPoints": finger })),
        "mouseMoved" if mouse["buttons"] == 1 => Some(json!({ "type": "touchMove", "touchPoints": finger })),
        "mouseReleased" => Some(json!({ "type": "touchEnd", "touchPoints": [] })),
        _ => None,
    }
}
