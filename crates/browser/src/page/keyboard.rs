//! Keys, as real keyboard input to whatever has the focus.

use std::time::Duration;

use serde_json::json;

use super::Page;
use super::time::FRAME;
use crate::StepError;
use crate::keys::Chord;

const KEYBOARD: &str = "Input.dispatchKeyEvent";
const REPEAT_AFTER: Duration = Duration::from_millis(500);
const REPEAT_EVERY: Duration = Duration::from_millis(50);

impl Page {
    pub(super) async fn press(&mut self, key: &str) -> Result<(), StepError> {
        if self.clock.has_canvas {
            // A game that reads the keyboard once a frame must find the key down.
            return self.hold(key, FRAME).await;
        }
        self.press_chord(&Chord::parse(key).map_err(StepError::Refused)?).await
    }

    pub(super) async fn type_text(&mut self, text: &str) -> Result<(), StepError> {
        for character in text.chars().filter(|&character| character != '\r') {
            self.press_chord(&Chord::typing(character)).await?;
        }
        Ok(())
    }

    /// Each key is an event of its own, and all of them together take the page's time of one.
    pub(super) async fn type_at_once(&mut self, text: &str) -> Result<(), StepError> {
        let events = text.chars().map(Chord::typing).flat_map(|chord| [chord.down(), chord.up()].concat());
        self.input(KEYBOARD, events.collect()).await?;
        self.advance_clock(FRAME).await
    }

    /// Enters the text as one edit, and then releases the key of its last character, for pages that listen for `keyup`.
    pub(super) async fn insert_text(&mut self, text: &str) -> Result<(), StepError> {
        self.command("Input.insertText", json!({ "text": text })).await?;
        if let Some(last) = text.chars().rfind(|character| !character.is_whitespace() && !character.is_control()) {
            self.input(KEYBOARD, Chord::typing(last).up()).await?;
        }
        self.advance_clock(FRAME).await
    }

    pub(super) async fn press_repeatedly(&mut self, key: &str, times: usize) -> Result<(), StepError> {
        let chord = Chord::parse(key).map_err(StepError::Refused)?;
        for _ in 0..times {
            // One at a time, so that the page renders each press before the next.
            self.input(KEYBOARD, [chord.down(), chord.up()].concat()).await?;
        }
        self.advance_clock(FRAME).await
    }

    pub(super) async fn hold(&mut self, key: &str, duration: Duration) -> Result<(), StepError> {
        let chord = Chord::parse(key).map_err(StepError::Refused)?;
        self.input(KEYBOARD, chord.down()).await?;
        self.advance_clock(duration.min(REPEAT_AFTER)).await?;
        let mut left = duration.saturating_sub(REPEAT_AFTER);
        while !left.is_zero() {
            self.input(KEYBOARD, chord.repeat()).await?;
            self.advance_clock(left.min(REPEAT_EVERY)).await?;
            left = left.saturating_sub(REPEAT_EVERY);
        }
        self.input(KEYBOARD, chord.up()).await?;
        self.advance_clock(FRAME).await
    }

    pub(super) async fn press_chord(&mut self, chord: &Chord) -> Result<(), StepError> {
        self.input(KEYBOARD, [chord.down(), chord.up()].concat()).await?;
        self.advance_clock(FRAME).await
    }
}
