//! One thing that a person does to a page, or expects of it.

use std::time::Duration;

use crate::{Comparison, Point, Query, RequestStep, Target};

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
    /// Its pixels are the same after those steps.
    Unchanged {
        that: Target,
        after: Vec<Step>,
    },
    /// `swipe: left`, `swipe: { on: T, to: left }`. With no `on`, across the middle of the viewport.
    Swipe {
        on: Option<Target>,
        direction: Direction,
    },
    /// `remember: { that: T, as: name }`. Later steps read it as `${saved.name}`.
    Remember {
        that: Target,
        reading: Reading,
        name: String,
    },
    /// `repeat: { steps: […], times: 3 }`, or `repeat: { steps: […], until: { see: Done }, at_most: 20 }`.
    Repeat {
        steps: Vec<Step>,
        /// Expectations, tried before each round and after the last. If empty, every round runs.
        until: Vec<Step>,
        /// The number of rounds: `times`, or `at_most`.
        limit: u32,
    },
    /// `first_of: [click: Check, click: Call]`: the first of these actions whose target can be used.
    FirstOf(Vec<Step>),
    /// `together: { Ada: […], Ben: […] }`: two people or more, each running their steps at the same moment.
    Together(Vec<(String, Vec<Step>)>),
    /// `as: Ada` goes on as that person, in their own browser context.
    As(String),
    /// `tab: 2` goes on in that tab of this person, counted from 1.
    Tab(u32),
    /// `device: phone`, before a person's first action.
    Device(Device),
    /// `timezone: America/Los_Angeles`, before a person's first action. Only the form of the name has been checked.
    Timezone(String),
    /// `offline: true` cuts this person's network.
    Offline(bool),
    /// An HTTP call beside the page. The evaluator runs it, not the browser.
    Request(Box<RequestStep>),
    /// A read-only database query. The evaluator runs it, not the browser.
    Query(Query),
    /// `mail: { to: ada@example.com, text: Your order, open: true }`: the app has sent such a mail.
    Mail {
        to: String,
        text: Option<String>,
        /// The newest one's first link is followed.
        open: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Device {
    #[default]
    Desktop,
    /// 375 by 667, with touch and no hover.
    Phone,
}

/// The way that the finger moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

/// What `remember` reads from its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// `that: T`: a field's value, or another element's text.
    Text,
    /// `number: T`: the one number in that value or text.
    Number,
    /// `count: T`: how many elements match.
    Count,
}

/// What `see` and `not_see` look for.
#[derive(Clone, Debug, PartialEq)]
pub enum SeeTarget {
    Phrase(String),
    /// `see: { any: [Won, Lost] }`: one of these phrases. For `not_see`, none of them.
    AnyPhrase(Vec<String>),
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
    /// `count: "> ${saved.rows}"`
    CountComparison(Comparison),
    /// `number: ">= 5"`: the one number in its value or text.
    Number(Comparison),
    /// It is in the viewport, without scrolling.
    InView(bool),
    /// The image, or each image in it, has loaded.
    Loaded(bool),
    /// The colour of its text: a basic name such as `red`, for any shade of it, or `#rrggbb`.
    Color(String),
    /// The colour behind its text, written as for [`Self::Color`].
    Background(String),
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
    /// The document's title holds this phrase.
    Title(String),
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
            Self::Changes { .. } | Self::Unchanged { .. } | Self::Query(_) | Self::Mail { .. } => true,
            Self::Request(request) => request.expect != crate::ExpectedResponse::default(),
            _ => self.nested().into_iter().flatten().any(Self::is_expectation),
        }
    }

    /// The lists of steps directly inside this one, in the order written.
    pub fn nested(&self) -> Vec<&Vec<Step>> {
        match self {
            Self::Changes { after, .. } | Self::Unchanged { after, .. } => vec![after],
            Self::Repeat { steps, until, .. } => vec![steps, until],
            Self::FirstOf(actions) => vec![actions],
            Self::Together(people) => people.iter().map(|(_, steps)| steps).collect(),
            _ => Vec::new(),
        }
    }

    /// [`Self::nested`], for editing.
    pub fn nested_mut(&mut self) -> Vec<&mut Vec<Step>> {
        self.parts_mut().1
    }

    /// This step and every step inside it, at any depth, in the order written.
    pub fn walk(&self) -> impl Iterator<Item = &Step> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let step = pending.pop()?;
            pending.extend(step.nested().into_iter().flatten().rev());
            Some(step)
        })
    }

    /// Every target in the step, those of nested steps included, in the order written.
    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        let (mut targets, nested) = self.parts_mut();
        targets.extend(nested.into_iter().flatten().flat_map(Self::targets_mut));
        targets
    }

    /// The step with `new` wherever it names or expects just the text `old`. What it types stays.
    #[must_use]
    pub fn with_text_replaced(&self, old: &str, new: &str) -> Self {
        let mut step = self.clone();
        let replace = |text: &mut String| {
            if text.to_lowercase() == old.to_lowercase() {
                new.clone_into(text);
            }
        };
        match &mut step {
            Self::See(SeeTarget::Phrase(text)) | Self::NotSee(SeeTarget::Phrase(text)) => replace(text),
            Self::See(SeeTarget::AnyPhrase(texts)) | Self::NotSee(SeeTarget::AnyPhrase(texts)) => {
                texts.iter_mut().for_each(replace);
            }
            Self::Select { option, .. } => replace(option),
            Self::Expect { properties, .. } => {
                for property in properties {
                    if let Property::Text(text) = property {
                        replace(text);
                    }
                }
            }
            _ => {}
        }
        let (mut targets, nested) = step.parts_mut();
        while let Some(target) = targets.pop() {
            [&mut target.name, &mut target.has].into_iter().flatten().for_each(replace);
            targets.extend(target.within.as_deref_mut());
        }
        nested.into_iter().flatten().for_each(|inner| *inner = inner.with_text_replaced(old, new));
        step
    }

    /// The step's own targets, and the lists of steps directly inside it.
    pub(crate) fn parts_mut(&mut self) -> (Vec<&mut Target>, Vec<&mut Vec<Step>>) {
        let targets = match self {
            Self::Changes { that, after } | Self::Unchanged { that, after } => return (vec![that], vec![after]),
            Self::Repeat { steps, until, .. } => return (Vec::new(), vec![steps, until]),
            Self::FirstOf(actions) => return (Vec::new(), vec![actions]),
            Self::Together(people) => return (Vec::new(), people.iter_mut().map(|(_, steps)| steps).collect()),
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
            | Self::Remember { that: target, .. }
            | Self::Expect { that: target, .. } => vec![target],
            Self::Drag { from, to } => vec![from, to],
            Self::Scroll { to: Scroll::Target(target), within } => std::iter::once(target).chain(within).collect(),
            Self::Scroll { within: target, .. } | Self::Swipe { on: target, .. } => target.iter_mut().collect(),
            _ => Vec::new(),
        };
        (targets, Vec::new())
    }
}
