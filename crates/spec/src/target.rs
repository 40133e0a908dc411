//! Which element a step means, and where on it.

/// Picks out visible elements. With neither `role` nor `css`, `name` is the plain-string form: the control with that
/// whole accessible name, label or placeholder, or failing that the innermost element with that whole text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub role: Option<String>,
    pub name: Option<String>,
    pub css: Option<String>,
    /// Only those whose text holds this phrase.
    pub has: Option<String>,
    /// Only inside this target. Written `in`.
    pub within: Option<Box<Target>>,
    /// Which match, counted from 1.
    pub nth: Option<u32>,
}

impl Target {
    /// The plain-string form.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    pub fn role(role: impl Into<String>) -> Self {
        Self { role: Some(role.into()), ..Self::default() }
    }

    pub fn css(selector: impl Into<String>) -> Self {
        Self { css: Some(selector.into()), ..Self::default() }
    }

    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub fn having(self, phrase: impl Into<String>) -> Self {
        Self { has: Some(phrase.into()), ..self }
    }

    pub fn inside(self, scope: Target) -> Self {
        Self { within: Some(Box::new(scope)), ..self }
    }

    pub fn at(self, nth: u32) -> Self {
        Self { nth: Some(nth), ..self }
    }

    /// The name, if this target is nothing but a name.
    pub fn as_plain_name(&self) -> Option<&str> {
        match self {
            Self { role: None, name, css: None, has: None, within: None, nth: None } => name.as_deref(),
            _ => None,
        }
    }
}

/// A distance from the left or top edge of an element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offset {
    Pixels(f64),
    /// From 0 to 100.
    Percent(f64),
}

impl Offset {
    /// The distance in pixels, on an element that is `extent` pixels wide or high.
    pub fn resolve(self, extent: f64) -> f64 {
        match self {
            Self::Pixels(pixels) => pixels,
            Self::Percent(percent) => extent * percent / 100.0,
        }
    }
}

/// A place on an element, from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: Offset,
    pub y: Offset,
}

impl Point {
    pub fn percent(x: f64, y: f64) -> Self {
        Self { x: Offset::Percent(x), y: Offset::Percent(y) }
    }
}
