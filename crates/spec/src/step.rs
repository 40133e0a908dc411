//! One thing that a person does to a page, or expects of it.

use std::time::Duration;

use crate::{Point, Query, RequestStep, Target};

/// A step. It displays as one line of YAML that parses back, and serde uses that same line.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// `open: /path`
    Open(String),
    Reload,
    Back,
    Click(Target),
    /// `dblclick: T`
    DoubleClick(Target),
    /// `right_click: T`
    RightClick(Target),
    Hover(Target),
    Check(Target),
    Uncheck(Target),
    Fill {
        into: Target,
        text: String,
    },
    Type(String),
    /// `press: Control+z`
    Press(String),
    /// `hold: { key: ArrowLeft, for: 500ms }`: the key is down while the page's clock moves on.
    Hold {
        key: String,
        duration: Duration,
    },
    Select {
        from: Target,
        option: String,
    },
    Drag {
        from: Target,
        to: Target,
    },
    /// `click_at: { on: T, x: 25%, y: 40 }`
    ClickAt {
        on: Target,
        point: Point,
    },
    /// `draw: { on: T, through: [[10, 10], [50%, 50%]] }`: one stroke through two points or more.
    Draw {
        on: Target,
        through: Vec<Point>,
    },
    /// `scroll: bottom`, `scroll: { to: T }`, `scroll: { by: 400, in: T }`. With no `within` the page scrolls.
    Scroll {
        to: Scroll,
        within: Option<Target>,
    },
    /// `upload: { into: T, path: a.csv }`, `upload: { into: T, name: a.csv, text: … }`
    Upload {
        into: Target,
        file: UploadFile,
    },
    /// `dialog: dismiss`, `dialog: accept`, `dialog: { answer: … }`: what happens to the next native dialog.
    Dialog(DialogAnswer),
    Viewport {
        width: u32,
        height: u32,
    },
    /// Moves the page's clock on at once.
    Wait(Duration),
    /// `clock: 2030-01-31 09:00`. Held as `2030-01-31T09:00:00`, in the page's time zone.
    Clock(String),
    /// `seed: 7` restarts the page's random numbers.
    Seed(u32),
    See(SeeTarget),
    NotSee(SeeTarget),
    /// Every one of `properties` holds. There is at least one.
    Expect {
        that: Target,
        properties: Vec<Property>,
    },
    /// `expect: { url: /cart }` and the like.
    ExpectEffect(ExpectedEffect),
    Changes {
        that: Target,
        after: Vec<Step>,
    },
    /// An HTTP call beside the page. The evaluator runs it, not the browser.
    Request(Box<RequestStep>),
    /// A read-only database query. The evaluator runs it, not the browser.
    Query(Query),
}

/// What `see` and `not_see` look for.
#[derive(Clone, Debug, PartialEq)]
pub enum SeeTarget {
    Phrase(String),
    Target(Target),
}

/// What `expect` asks of a target.
#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    Count(u32),
    Text(String),
    Value(String),
    Checked(bool),
    Enabled(bool),
    Focused(bool),
}

/// What `expect` asks of the page as a whole, since the scenario began.
#[derive(Clone, Debug, PartialEq)]
pub enum ExpectedEffect {
    /// The address is this path or URL. Its query and fragment count only if written; `*` stands for any text.
    Url(String),
    /// `expect: { download: "*.csv", text: Total }`: a file of that name (`*` for any text), holding that phrase.
    Download { name: String, text: Option<String> },
    /// `expect: { sound: true }`
    Sound(bool),
    /// The clipboard holds this phrase.
    Clipboard(String),
    /// `expect: { dialog: Are you sure }`: a native dialog showed this phrase.
    Dialog(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scroll {
    Top,
    Bottom,
    /// Pixels down, or up if negative.
    By(i32),
    Target(Target),
}

#[derive(Clone, Debug, PartialEq)]
pub enum UploadFile {
    /// A local file, relative to the spec. Only steps that the user wrote may name one.
    Path(String),
    Text {
        name: String,
        text: String,
    },
    Base64 {
        name: String,
        data: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum DialogAnswer {
    Accept,
    Dismiss,
    /// Accepts a `prompt` with this text.
    Text(String),
}

impl Step {
    /// Whether the step can fail because the app did the wrong thing, and not only for want of a target.
    pub fn is_expectation(&self) -> bool {
        match self {
            Self::See(_) | Self::NotSee(_) | Self::Expect { .. } | Self::ExpectEffect(_) => true,
            Self::Changes { .. } | Self::Query(_) => true,
            Self::Request(request) => request.expect != crate::ExpectedResponse::default(),
            _ => false,
        }
    }

    /// Every target in the step, those of nested steps included, in the order written.
    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        match self {
            Self::Click(target)
            | Self::DoubleClick(target)
            | Self::RightClick(target)
            | Self::Hover(target)
            | Self::Check(target)
            | Self::Uncheck(target)
            | Self::Fill { into: target, .. }
            | Self::Select { from: target, .. }
            | Self::ClickAt { on: target, .. }
            | Self::Draw { on: target, .. }
            | Self::Upload { into: target, .. }
            | Self::See(SeeTarget::Target(target))
            | Self::NotSee(SeeTarget::Target(target))
            | Self::Expect { that: target, .. } => vec![target],
            Self::Drag { from, to } => vec![from, to],
            Self::Scroll { to: Scroll::Target(target), within } => std::iter::once(target).chain(within).collect(),
            Self::Scroll { within, .. } => within.iter_mut().collect(),
            Self::Changes { that, after } => {
                std::iter::once(that).chain(after.iter_mut().flat_map(Self::targets_mut)).collect()
            }
            _ => Vec::new(),
        }
    }
}
