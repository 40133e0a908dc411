//! Clicks, drags and strokes, as real mouse input.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vibeproof_spec::{Direction, Point, Target};

use super::Page;
use super::miss::{Found, Miss};
use super::script_calls::decode;
use super::time::{FRAME, WaitBudget};
use crate::activity::ForeignFrame;
use crate::{StepError, TargetProblem};

/// Drag libraries want several moves: one to start, and more to find where the pointer is.
const MOVES_PER_LEG: u32 = 4;
/// How long the button is down before a drag moves, for libraries that tell a drag from a click by time.
const GRAB_BEATS: u32 = 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Button {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Coordinates {
    x: f64,
    y: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Deserialize)]
struct Aim {
    spot: Coordinates,
    #[serde(rename = "box")]
    bounds: Rectangle,
    checked: Option<bool>,
}

impl Coordinates {
    fn hover(self) -> Value {
        json!({ "type": "mouseMoved", "x": self.x, "y": self.y })
    }

    /// `kind` is `mousePressed`, `mouseMoved` or `mouseReleased`.
    fn with(self, kind: &str, button: Button, clicks: u32) -> Value {
        let (name, bit) = if button == Button::Left { ("left", 1) } else { ("right", 2) };
        let (buttons, force) = if kind == "mouseReleased" { (0, 0.0) } else { (bit, 0.5) };
        json!({ "type": kind, "x": self.x, "y": self.y, "button": name, "buttons": buttons, "clickCount": clicks, "force": force })
    }

    fn clicks(self, button: Button, count: u32) -> Vec<Value> {
        let presses =
            (1..=count).flat_map(|nth| ["mousePressed", "mouseReleased"].map(|kind| self.with(kind, button, nth)));
        std::iter::once(self.hover()).chain(presses).collect()
    }
}

impl Page {
    pub(super) async fn click(&mut self, target: &Target, button: Button, count: u32) -> Result<(), StepError> {
        self.click_unless(target, button, count, None).await.map(drop)
    }

    /// Clicks until a click lands, unless the target is already ticked as `unless` says. Returns the target's frame.
    async fn click_unless(
        &mut self,
        target: &Target,
        button: Button,
        count: u32,
        unless: Option<bool>,
    ) -> Result<Option<ForeignFrame>, StepError> {
        let mut waiting = self.action_waiting();
        loop {
            let needs = json!({ "enabled": true, "scroll": true, "press": true, "unless": unless });
            let Found { answer: aim, frame } = self.aim(target, needs, &mut waiting).await?;
            if unless.is_some() && aim.checked == unless {
                return Ok(frame);
            }
            self.pointer(aim.spot.clicks(button, count)).await?;
            let Some(miss) = self.why_press_missed(frame.as_ref()).await? else { return Ok(frame) };
            if !self.wait_more(&mut waiting).await? {
                return Err(self.miss_error(target, miss).await);
            }
        }
    }

    /// Lets the page react to a press, and says why it missed, if it did.
    async fn why_press_missed(&mut self, frame: Option<&ForeignFrame>) -> Result<Option<Miss>, StepError> {
        let in_frame = match frame {
            Some(frame) => decode(&self.call_in(Some(frame), "endPress", &json!([])).await?)?,
            None => None,
        };
        Ok(self.tick(FRAME, false).await?.or(in_frame))
    }

    pub(super) async fn hover(&mut self, target: &Target) -> Result<(), StepError> {
        if self.app.device == vibeproof_spec::Device::Phone {
            return Err(StepError::Refused("a phone cannot hover: use `click` to tap".into()));
        }
        let aim = self.aim(target, json!({ "scroll": true }), &mut self.action_waiting()).await?.answer;
        self.pointer(vec![aim.spot.hover()]).await?;
        self.advance_clock(FRAME).await
    }

    pub(super) async fn set_checked(&mut self, target: &Target, wanted: bool) -> Result<(), StepError> {
        let frame = self.click_unless(target, Button::Left, 1, Some(wanted)).await?;
        let mut waiting = WaitBudget::up_to(self.app.timeouts.expectation);
        while self.call_in(frame.as_ref(), "checkedAfterClick", &json!([])).await? == !wanted {
            if !self.wait_more(&mut waiting).await? {
                let state = if wanted { "unticked" } else { "ticked" };
                return Err(StepError::Unmet(format!(
                    "{} was clicked, and is still {state}",
                    self.quote_target(target)
                )));
            }
        }
        Ok(())
    }

    /// Works for HTML5 drag and drop and for pointer libraries alike: the browser starts whichever the page asks for.
    pub(super) async fn drag(&mut self, from: &Target, to: &Target) -> Result<(), StepError> {
        let mut waiting = self.action_waiting();
        let start = self.aim(from, json!({ "enabled": true, "scroll": true }), &mut waiting).await?.answer.spot;
        let seen_before =
            self.call_on_target::<Aim>("aim", to, &json!({ "pause": 0 })).await?.ok().filter(|to| to.frame.is_none());
        self.pointer(vec![start.hover(), start.with("mousePressed", Button::Left, 1)]).await?;
        let mut at = start;
        let moved = async {
            self.advance_clock(FRAME * GRAB_BEATS).await?;
            self.move_pressed(&mut at, Coordinates { x: start.x + 8.0, y: start.y + 8.0 }, 2).await?;
            // Some drop zones appear only once the drag is under way, and some must be scrolled to.
            let end = match seen_before {
                Some(found) => found.answer.spot,
                None => self.aim(to, json!({ "scroll": true }), &mut waiting).await?.answer.spot,
            };
            self.move_pressed(&mut at, end, MOVES_PER_LEG).await?;
            self.move_pressed(&mut at, end, 1).await
        }
        .await;
        self.pointer(vec![at.with("mouseReleased", Button::Left, 1)]).await?;
        moved?;
        self.render_frame().await
    }

    /// One point is a click. More are one stroke with the button held. A disabled target gets them too, so that a
    /// check can show that a thing is locked without knowing how.
    pub(super) async fn draw(&mut self, on: &Target, points: &[Point]) -> Result<(), StepError> {
        let needs = json!({ "scroll": true, "whole": true });
        let Found { answer: Aim { bounds, .. }, frame } = self.aim(on, needs, &mut self.action_waiting()).await?;
        // The far edge itself belongs to the neighbour.
        let place = |start: f64, extent: f64, offset: f64| start + if offset == extent { extent - 1.0 } else { offset };
        let spot = |point: &Point| Coordinates {
            x: place(bounds.x, bounds.width, point.x.resolve(bounds.width)),
            y: place(bounds.y, bounds.height, point.y.resolve(bounds.height)),
        };
        let Some(mut at) = points.first().map(spot) else { return Ok(()) };
        if frame.is_none()
            && let Some(miss) = self.call("missAt", json!([{ "x": at.x, "y": at.y }])).await?
        {
            return Err(self.miss_error(on, miss).await);
        }
        self.pointer(vec![at.hover(), at.with("mousePressed", Button::Left, 1)]).await?;
        for point in &points[1..] {
            self.move_pressed(&mut at, spot(point), if points.len() > 8 { 1 } else { MOVES_PER_LEG }).await?;
        }
        if points.len() == 1 && self.clock.has_canvas {
            // A game that reads the button once a frame must find it down.
            self.advance_clock(FRAME).await?;
        }
        self.pointer(vec![at.with("mouseReleased", Button::Left, 1)]).await?;
        self.advance_clock(FRAME).await
    }

    /// A swipe is made with a finger on any device.
    pub(super) async fn swipe(&mut self, on: Option<&Target>, direction: Direction) -> Result<(), StepError> {
        let needs = json!({ "scroll": true, "whole": true });
        let bounds = match on {
            Some(target) => Some(self.aim(target, needs, &mut self.action_waiting()).await?.answer.bounds),
            None => None,
        };
        let [from, to]: [Coordinates; 2] = self.call("swipePath", json!([direction.to_string(), bounds])).await?;
        let moves = 2 * MOVES_PER_LEG;
        for (index, part) in (0..=moves).map(|index| (index, f64::from(index) / f64::from(moves))) {
            let finger = json!({ "x": from.x + (to.x - from.x) * part, "y": from.y + (to.y - from.y) * part });
            let kind = if index == 0 { "touchStart" } else { "touchMove" };
            self.input("Input.dispatchTouchEvent", vec![json!({ "type": kind, "touchPoints": [finger] })]).await?;
            self.advance_clock(FRAME).await?;
        }
        self.input("Input.dispatchTouchEvent", vec![json!({ "type": "touchEnd", "touchPoints": [] })]).await?;
        self.render_frame().await
    }

    /// Moves with the button held, a frame for each move.
    async fn move_pressed(&mut self, at: &mut Coordinates, to: Coordinates, moves: u32) -> Result<(), StepError> {
        for left in (1..=moves).rev().map(f64::from) {
            *at = Coordinates { x: at.x + (to.x - at.x) / left, y: at.y + (to.y - at.y) / left };
            self.pointer(vec![at.with("mouseMoved", Button::Left, 0)]).await?;
            self.advance_clock(FRAME).await?;
        }
        Ok(())
    }

    /// Finds where a target can be reached, in the top page's coordinates.
    async fn aim(&mut self, target: &Target, needs: Value, waiting: &mut WaitBudget) -> Result<Found<Aim>, StepError> {
        let mut found: Found<Aim> = self.call_when_ready("aim", target, needs, waiting).await?;
        let Some(frame) = &found.frame else { return Ok(found) };
        let origin = self.origin_of(frame).await?;
        let Aim { spot, bounds, .. } = &mut found.answer;
        (spot.x, spot.y, bounds.x, bounds.y) =
            (spot.x + origin.0, spot.y + origin.1, bounds.x + origin.0, bounds.y + origin.1);
        if self.call("isFrameAt", json!([{ "x": spot.x, "y": spot.y }])).await? {
            return Ok(found);
        }
        let message = format!("{} is in a frame that is covered or off screen", self.quote_target(target));
        Err(StepError::Target { problem: TargetProblem::Covered, message })
    }

    /// Scrolls a frame into view, and gives its top left corner.
    pub(super) async fn origin_of(&self, frame: &ForeignFrame) -> Result<(f64, f64), StepError> {
        let owner = self.command("DOM.getFrameOwner", json!({ "frameId": frame.frame })).await?;
        let node = json!({ "backendNodeId": owner["backendNodeId"] });
        self.command("DOM.scrollIntoViewIfNeeded", node.clone()).await?;
        let [x, y, ..]: [f64; 8] = decode(&self.command("DOM.getBoxModel", node).await?["model"]["content"])?;
        Ok((x, y))
    }
}
