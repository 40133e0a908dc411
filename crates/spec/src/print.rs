//! Steps as YAML that parses back to the same steps.

use std::fmt::{self, Display, Write};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    Body, Device, DialogAnswer, Direction, ExpectedEffect, ExpectedResponse, ExpectedStatus, Offset, Property, Query,
    Reading, RequestStep, Scroll, SeeTarget, Step, Target, UploadFile,
};

/// A YAML list with one step on each line.
pub fn steps_to_yaml(steps: &[Step]) -> String {
    steps.iter().map(|step| format!("- {step}\n")).collect()
}

/// Text, quoted only if YAML needs that.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0;
        let is_plain = text.starts_with(|c: char| c.is_alphanumeric() || "/$(".contains(c))
            && !text.ends_with(' ')
            && text.chars().all(|c| c.is_alphanumeric() || " /$().+-_%=!?'&@*<>;".contains(c));
        if is_plain { f.write_str(text) } else { write_quoted(f, text) }
    }
}

fn write_quoted(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            '\n' => f.write_str("\\n")?,
            c if c.is_control() || c == '\u{feff}' || (c.is_whitespace() && c != ' ') => {
                write!(f, "\\u{:04x}", u32::from(c))?
            }
            c => f.write_char(c)?,
        }
    }
    f.write_char('"')
}

/// JSON whose strings are always quoted, since unquoted ones may read as numbers.
struct Json<'a>(&'a serde_json::Value);

impl Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            serde_json::Value::String(text) => write_quoted(f, text),
            serde_json::Value::Array(items) => f.write_str(&list(items.iter().map(Json))),
            serde_json::Value::Object(members) => {
                members.iter().fold(Map::default(), |map, (key, value)| map.put(key, Json(value))).fmt(f)
            }
            other => other.fmt(f),
        }
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

#[derive(Default)]
struct Map(Vec<String>);

impl Map {
    fn of(key: &str, value: impl Display) -> Self {
        Self::default().put(key, value)
    }

    fn put(mut self, key: &str, value: impl Display) -> Self {
        self.0.push(format!("{}: {value}", Text(key)));
        self
    }

    fn maybe(self, key: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.put(key, value),
            None => self,
        }
    }

    fn pairs(self, key: &str, pairs: &[(String, String)]) -> Self {
        let map = pairs.iter().fold(Self::default(), |map, (key, value)| map.put(key, Text(value)));
        self.maybe(key, (!pairs.is_empty()).then_some(map))
    }
}

impl Display for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str("{}") } else { write!(f, "{{ {} }}", self.0.join(", ")) }
    }
}

fn time(duration: Duration) -> String {
    match duration.as_millis() {
        ms if ms > 0 && ms % 60_000 == 0 => format!("{}m", ms / 60_000),
        ms if ms % 1000 == 0 => format!("{}s", ms / 1000),
        ms => format!("{ms}ms"),
    }
}

fn target_map(target: &Target) -> Map {
    Map::default()
        .maybe("role", target.role.as_deref().map(Text))
        .maybe("css", target.css.as_deref().map(Text))
        .maybe("name", target.name.as_deref().map(Text))
        .maybe("has", target.has.as_deref().map(Text))
        .maybe("in", target.within.as_ref())
        .maybe("nth", target.nth)
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_plain_name() {
            Some(name) => Text(name).fmt(f),
            None => target_map(self).fmt(f),
        }
    }
}

impl Display for SeeTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Phrase(phrase) => Text(phrase).fmt(f),
            Self::AnyPhrase(phrases) => Map::of("any", list(phrases.iter().map(|phrase| Text(phrase)))).fmt(f),
            Self::Target(target) => target_map(target).fmt(f),
        }
    }
}

impl Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pixels(pixels) => write!(f, "{pixels}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Up => "up",
            Self::Down => "down",
        })
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Desktop => "desktop",
            Self::Phone => "phone",
        })
    }
}

impl Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "that",
            Self::Number => "number",
            Self::Count => "count",
        })
    }
}

impl Display for ExpectedStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(code) => write!(f, "{code}"),
            Self::Class(class) => write!(f, "{class}xx"),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut step = |verb: &str, argument: &dyn Display| write!(f, "{verb}: {argument}");
        match self {
            Self::Reload => f.write_str("reload"),
            Self::Back => f.write_str("back"),
            Self::Open(path) => step("open", &Text(path)),
            Self::Click(target) => step("click", target),
            Self::DoubleClick(target) => step("dblclick", target),
            Self::RightClick(target) => step("right_click", target),
            Self::Hover(target) => step("hover", target),
            Self::Check(target) => step("check", target),
            Self::Uncheck(target) => step("uncheck", target),
            Self::Fill { into, text } => step("fill", &Map::of("into", into).put("text", Text(text))),
            Self::Type(text) => step("type", &Text(text)),
            Self::Press(key) => step("press", &Text(key)),
            Self::Hold { key, duration } => step("hold", &Map::of("key", Text(key)).put("for", time(*duration))),
            Self::Select { from, option } => step("select", &Map::of("from", from).put("option", Text(option))),
            Self::Drag { from, to } => step("drag", &Map::of("from", from).put("to", to)),
            Self::ClickAt { on, point } => step("click_at", &Map::of("on", on).put("x", point.x).put("y", point.y)),
            Self::Draw { on, through } => {
                let points = list(through.iter().map(|point| list([point.x, point.y])));
                step("draw", &Map::of("on", on).put("through", points))
            }
            Self::Scroll { to: Scroll::Top, within: None } => step("scroll", &"top"),
            Self::Scroll { to: Scroll::Bottom, within: None } => step("scroll", &"bottom"),
            Self::Scroll { to, within } => step("scroll", &scroll_map(to).maybe("in", within.as_ref())),
            Self::Upload { into, file } => step("upload", &upload_map(into, file)),
            Self::Dialog(DialogAnswer::Accept) => step("dialog", &"accept"),
            Self::Dialog(DialogAnswer::Dismiss) => step("dialog", &"dismiss"),
            Self::Dialog(DialogAnswer::Text(text)) => step("dialog", &Map::of("answer", Text(text))),
            Self::Viewport { width, height } => step("viewport", &Map::of("width", width).put("height", height)),
            Self::Wait(duration) => step("wait", &time(*duration)),
            Self::Clock(moment) => step("clock", &Text(moment)),
            Self::Seed(seed) => step("seed", seed),
            Self::See(sight) => step("see", sight),
            Self::NotSee(sight) => step("not_see", sight),
            Self::Expect { that, properties } => {
                step("expect", &properties.iter().fold(Map::of("that", that), put_property))
            }
            Self::ExpectEffect(effect) => step("expect", &effect_map(effect)),
            Self::Changes { that, after } => step("changes", &Map::of("that", that).put("after", step_list(after))),
            Self::Unchanged { that, after } => step("unchanged", &Map::of("that", that).put("after", step_list(after))),
            Self::Swipe { on: None, direction } => step("swipe", direction),
            Self::Swipe { on: Some(on), direction } => step("swipe", &Map::of("on", on).put("to", direction)),
            Self::Remember { that, reading, name } => {
                step("remember", &Map::of(&reading.to_string(), that).put("as", Text(name)))
            }
            Self::Repeat { steps, until, limit } => {
                let map = Map::of("steps", step_list(steps));
                if until.is_empty() {
                    step("repeat", &map.put("times", limit))
                } else {
                    step("repeat", &map.put("until", step_list(until)).put("at_most", limit))
                }
            }
            Self::FirstOf(actions) => step("first_of", &step_list(actions)),
            Self::Together(people) => step(
                "together",
                &people.iter().fold(Map::default(), |map, (name, steps)| map.put(name, step_list(steps))),
            ),
            Self::As(name) => step("as", &Text(name)),
            Self::Tab(number) => step("tab", number),
            Self::Device(device) => step("device", device),
            Self::Timezone(zone) => step("timezone", &Text(zone)),
            Self::Offline(is_offline) => step("offline", is_offline),
            Self::Request(request) => step("request", &request_map(request)),
            Self::Query(query) => step("query", &query_map(query)),
            Self::Mail { to, text, open } => step(
                "mail",
                &Map::of("to", Text(to)).maybe("text", text.as_deref().map(Text)).maybe("open", open.then_some(true)),
            ),
        }
    }
}

fn step_list(steps: &[Step]) -> String {
    list(steps.iter().map(|step| match step {
        Step::Reload | Step::Back => step.to_string(),
        _ => format!("{{ {step} }}"),
    }))
}

fn scroll_map(to: &Scroll) -> Map {
    match to {
        Scroll::Top => Map::of("to", "top"),
        Scroll::Bottom => Map::of("to", "bottom"),
        Scroll::By(pixels) => Map::of("by", pixels),
        // Always a map, or a link named "Top" would read as the edge.
        Scroll::Target(target) => Map::of("to", target_map(target)),
    }
}

fn upload_map(into: &Target, file: &UploadFile) -> Map {
    let map = Map::of("into", into);
    match file {
        UploadFile::Path(path) => map.put("path", Text(path)),
        UploadFile::Text { name, text } => map.put("name", Text(name)).put("text", Text(text)),
        UploadFile::Base64 { name, data } => map.put("name", Text(name)).put("base64", Text(data)),
    }
}

fn put_property(map: Map, property: &Property) -> Map {
    match property {
        Property::Count(count) => map.put("count", count),
        Property::Text(text) => map.put("text", Text(text)),
        Property::Value(value) => map.put("value", Text(value)),
        Property::Checked(state) => map.put("checked", state),
        Property::Enabled(state) => map.put("enabled", state),
        Property::Focused(state) => map.put("focused", state),
        Property::CountComparison(comparison) => map.put("count", Text(&comparison.to_string())),
        Property::Number(comparison) => map.put("number", Text(&comparison.to_string())),
        Property::InView(state) => map.put("in_view", state),
        Property::Loaded(state) => map.put("loaded", state),
        Property::Color(color) => map.put("color", Text(color)),
        Property::Background(color) => map.put("background", Text(color)),
    }
}

fn effect_map(effect: &ExpectedEffect) -> Map {
    match effect {
        ExpectedEffect::Url(url) => Map::of("url", Text(url)),
        ExpectedEffect::Download { name, text } => {
            Map::of("download", Text(name)).maybe("text", text.as_deref().map(Text))
        }
        ExpectedEffect::Sound(played) => Map::of("sound", played),
        ExpectedEffect::Clipboard(phrase) => Map::of("clipboard", Text(phrase)),
        ExpectedEffect::Dialog(phrase) => Map::of("dialog", Text(phrase)),
        ExpectedEffect::Title(phrase) => Map::of("title", Text(phrase)),
    }
}

fn request_map(request: &RequestStep) -> Map {
    let map = Map::of("method", &request.method).put("url", Text(&request.url)).pairs("headers", &request.headers);
    let map = match &request.body {
        Some(Body::Json(json)) => map.put("json", Json(json)),
        Some(Body::Text(text)) => map.put("body", Text(text)),
        None => map,
    };
    let ExpectedResponse { status, json, headers, text, within } = &request.expect;
    let expect = Map::default()
        .maybe("status", *status)
        .maybe("json", json.as_ref().map(Json))
        .pairs("headers", headers)
        .maybe("text", text.as_deref().map(Text))
        .maybe("within", within.map(time));
    map.maybe("expect", (!expect.0.is_empty()).then_some(expect)).pairs("save", &request.save)
}

fn query_map(query: &Query) -> Map {
    Map::of("sql", Text(&query.sql))
        .maybe("params", (!query.params.is_empty()).then(|| list(query.params.iter().map(|param| Text(param)))))
        .maybe("rows", query.rows)
        .maybe("value", query.value.as_deref().map(Text))
        .pairs("row", &query.row)
}

macro_rules! serde_as_text {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}

serde_as_text!(Step, Target);
