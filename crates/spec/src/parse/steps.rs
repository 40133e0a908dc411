//! Turns YAML nodes into steps and targets.

use super::values::{Fields, normalize_name, suggest};
use super::yaml::{Node, QUOTE_IT, Value};
use super::{backend, control};
use crate::{
    Device, DialogAnswer, Direction, ExpectedEffect, ParseError, Point, Property, Scroll, SeeTarget, Step, Target,
    UploadFile,
};

type Result<T> = std::result::Result<T, ParseError>;

const MAX_STEPS: usize = 1000;

#[rustfmt::skip]
pub const VERBS: &[&str] = &[
    "open", "reload", "back", "click", "dblclick", "right_click", "hover", "check", "uncheck", "fill", "type", "press",
    "hold", "select", "drag", "click_at", "draw", "scroll", "upload", "dialog", "viewport", "wait", "clock", "seed",
    "see", "not_see", "expect", "changes", "unchanged", "swipe", "remember", "repeat", "together", "as", "tab",
    "device", "timezone", "offline", "request", "query", "first_of", "mail",
];

pub fn list(node: &Node) -> Result<Vec<Step>> {
    match &node.value {
        Value::Empty => Ok(Vec::new()),
        Value::List(items) if items.len() > MAX_STEPS => {
            Err(items[MAX_STEPS].error(format!("there are more than {MAX_STEPS} steps in this list: split it")))
        }
        Value::List(items) => items.iter().map(item).collect(),
        Value::Map(entries) if entries.len() > 1 => Err(entries[0].1.error("start each step with `- `")),
        Value::Map(entries) if entries.first().is_some_and(|(key, _)| normalize_name(key) == "steps") => {
            list(&entries[0].1)
        }
        _ => Ok(vec![item(node)?]),
    }
}

fn item(node: &Node) -> Result<Step> {
    match &node.value {
        Value::Text { text, .. } => {
            let verb = text.split([' ', ':']).next().unwrap_or_default();
            if verb != text && VERBS.contains(&normalize_name(verb).as_str()) {
                return Err(node.error(format!("write a colon and a space after `{verb}`")));
            }
            step(text, &Node { line: node.line, value: Value::Empty })
        }
        Value::Map(entries) => match entries.as_slice() {
            [(verb, argument)] => step(verb, argument),
            [(verb, _), (other, extra), ..] => Err(extra.error(format!(
                "`{other}` stands beside `{verb}`: start a new step with `- `, or indent it to make it part of that one"
            ))),
            [] => Err(node.error("this step is empty")),
        },
        _ => Err(node.error("a step is expected here, as in `- click: Save`")),
    }
}

fn step(verb: &str, node: &Node) -> Result<Step> {
    Ok(match normalize_name(verb).as_str() {
        "reload" | "back" if !matches!(node.value, Value::Empty) => {
            return Err(node.error(format!("`{verb}` takes nothing: write `- {verb}`")));
        }
        "reload" => Step::Reload,
        "back" => Step::Back,
        "open" => Step::Open(node.phrase()?),
        "click" => Step::Click(target(node)?),
        "dblclick" => Step::DoubleClick(target(node)?),
        "right_click" => Step::RightClick(target(node)?),
        "hover" => Step::Hover(target(node)?),
        "check" => Step::Check(target(node)?),
        "uncheck" => Step::Uncheck(target(node)?),
        "fill" => {
            let fields = node.fields(&["into", "text"], "fill: { into: Name, text: Ada }")?;
            Step::Fill { into: target(fields.required("into")?)?, text: fields.required("text")?.text()? }
        }
        "type" => Step::Type(node.text()?),
        "press" => Step::Press(node.key()?),
        "hold" => {
            let fields = node.fields(&["key", "for"], "hold: { key: ArrowLeft, for: 500ms }")?;
            Step::Hold { key: fields.required("key")?.key()?, duration: fields.required("for")?.duration()? }
        }
        "select" => {
            let fields = node.fields(&["from", "option"], "select: { from: Country, option: Japan }")?;
            Step::Select { from: target(fields.required("from")?)?, option: fields.required("option")?.text()? }
        }
        "drag" => {
            let fields = node.fields(&["from", "to"], "drag: { from: Buy milk, to: Done }")?;
            Step::Drag { from: target(fields.required("from")?)?, to: target(fields.required("to")?)? }
        }
        "click_at" => {
            let fields = node.fields(&["on", "x", "y"], "click_at: { on: { css: canvas }, x: 25%, y: 40 }")?;
            let point = Point { x: fields.required("x")?.offset()?, y: fields.required("y")?.offset()? };
            Step::ClickAt { on: target(fields.required("on")?)?, point }
        }
        "draw" => draw(node)?,
        "scroll" => scroll(node)?,
        "upload" => upload(node)?,
        "dialog" => Step::Dialog(dialog_answer(node)?),
        "viewport" => {
            let fields = node.fields(&["width", "height"], "viewport: { width: 375, height: 667 }")?;
            let side = |name| fields.required(name)?.integer(100..=8000);
            Step::Viewport { width: side("width")?, height: side("height")? }
        }
        "wait" => Step::Wait(node.duration()?),
        "clock" => Step::Clock(node.date_time()?),
        "seed" => Step::Seed(node.integer(0..=u32::MAX)?),
        "see" => Step::See(see_target(node)?),
        "not_see" => Step::NotSee(see_target(node)?),
        "expect" => expect(node)?,
        "changes" => {
            let (that, after) =
                control::before_and_after(node, "changes: { that: { css: canvas }, after: [press: Space] }")?;
            Step::Changes { that, after }
        }
        "unchanged" => {
            let (that, after) =
                control::before_and_after(node, "unchanged: { that: { css: canvas }, after: [wait: 2s] }")?;
            Step::Unchanged { that, after }
        }
        "swipe" => swipe(node)?,
        "remember" => control::remember(node)?,
        "repeat" => control::repeat(node)?,
        "first_of" => control::first_of(node)?,
        "together" => control::together(node)?,
        "as" => Step::As(control::person(&node.text()?, node)?),
        "tab" => Step::Tab(node.integer(1..=20)?),
        "device" => Step::Device(node.one_of(&[Device::Phone, Device::Desktop])?),
        "timezone" => Step::Timezone(node.timezone()?),
        "offline" => Step::Offline(node.boolean()?),
        "request" => Step::Request(Box::new(backend::request(node)?)),
        "mail" => backend::mail(node)?,
        "query" => Step::Query(backend::query(node)?),
        _ => return Err(node.error(format!("`{verb}` is not a step: {}", suggest(verb, VERBS)))),
    })
}

pub fn target(node: &Node) -> Result<Target> {
    if !matches!(node.value, Value::Map(_)) {
        return Ok(Target::named(node.phrase()?));
    }
    let fields = node.fields(&["role", "name", "css", "has", "in", "nth"], "{ role: button, name: Save }")?;
    let found = Target {
        role: fields.optional("role", Node::role)?,
        name: fields.optional("name", Node::phrase)?,
        css: fields.optional("css", Node::phrase)?,
        has: fields.optional("has", Node::phrase)?,
        within: fields.optional("in", target)?.map(Box::new),
        nth: fields.optional("nth", |nth| nth.integer(1..=100_000))?,
    };
    if found.role.is_none() && found.name.is_none() && found.css.is_none() {
        return Err(fields.error("a target needs a `role`, a `name` or a `css` selector"));
    }
    Ok(found)
}

fn see_target(node: &Node) -> Result<SeeTarget> {
    match &node.value {
        Value::Map(entries) if entries.iter().any(|(key, _)| normalize_name(key) == "any") => {
            let fields = node.fields(&["any"], "see: { any: [You won, You lost] }")?;
            match fields.required("any")?.list("[You won, You lost]")? {
                [] => Err(fields.error("`any` has no phrases")),
                phrases => phrases.iter().map(Node::phrase).collect::<Result<_>>().map(SeeTarget::AnyPhrase),
            }
        }
        Value::Map(_) => target(node).map(SeeTarget::Target),
        _ => node.phrase().map(SeeTarget::Phrase),
    }
}

fn swipe(node: &Node) -> Result<Step> {
    let direction = |node: &Node| node.one_of(&[Direction::Left, Direction::Right, Direction::Up, Direction::Down]);
    if !matches!(node.value, Value::Map(_)) {
        return Ok(Step::Swipe { on: None, direction: direction(node)? });
    }
    let fields = node.fields(&["on", "to"], "swipe: { on: Photo, to: left }")?;
    Ok(Step::Swipe { on: fields.optional("on", target)?, direction: direction(fields.required("to")?)? })
}

fn draw(node: &Node) -> Result<Step> {
    let fields = node.fields(&["on", "through"], "draw: { on: { css: canvas }, through: [[10, 10], [50%, 50%]] }")?;
    let point = |node: &Node| match node.list("[10, 50%]")? {
        [x, y] => Ok(Point { x: x.offset()?, y: y.offset()? }),
        _ => Err(node.error("a point is two numbers, as in [10, 50%]")),
    };
    let through: Vec<Point> =
        fields.required("through")?.list("[[10, 10], [50%, 50%]]")?.iter().map(point).collect::<Result<_>>()?;
    if through.len() < 2 {
        return Err(fields.error("a stroke needs two points or more"));
    }
    Ok(Step::Draw { on: target(fields.required("on")?)?, through })
}

fn scroll(node: &Node) -> Result<Step> {
    let place = |node: &Node| match &node.value {
        Value::Text { text, .. } if text.eq_ignore_ascii_case("top") => Ok(Scroll::Top),
        Value::Text { text, .. } if text.eq_ignore_ascii_case("bottom") => Ok(Scroll::Bottom),
        _ => target(node).map(Scroll::Target),
    };
    if !matches!(node.value, Value::Map(_)) {
        return Ok(Step::Scroll { to: place(node)?, within: None });
    }
    let fields = node.fields(&["to", "by", "in"], "scroll: { to: bottom }")?;
    let to = match (fields.get("to"), fields.get("by")) {
        (Some(to), None) => place(to)?,
        (None, Some(by)) => Scroll::By(by.integer(-1_000_000..=1_000_000)?),
        _ => return Err(fields.error("give either `to` or `by`")),
    };
    Ok(Step::Scroll { to, within: fields.optional("in", target)? })
}

fn upload(node: &Node) -> Result<Step> {
    let fields =
        node.fields(&["into", "path", "name", "text", "base64"], "upload: { into: File, name: a.txt, text: Hi }")?;
    let file = match (fields.get("path"), fields.get("name"), fields.get("text"), fields.get("base64")) {
        (Some(path), None, None, None) => UploadFile::Path(path.phrase()?),
        (None, Some(name), Some(text), None) => UploadFile::Text { name: name.phrase()?, text: text.text()? },
        (None, Some(name), None, Some(data)) => {
            UploadFile::Base64 { name: name.phrase()?, data: data.text()?.split_whitespace().collect() }
        }
        _ => return Err(fields.error("give a `path`, or else a `name` with `text` or `base64`")),
    };
    Ok(Step::Upload { into: target(fields.required("into")?)?, file })
}

fn dialog_answer(node: &Node) -> Result<DialogAnswer> {
    match &node.value {
        Value::Text { text, .. } if text.eq_ignore_ascii_case("accept") => Ok(DialogAnswer::Accept),
        Value::Text { text, .. } if text.eq_ignore_ascii_case("dismiss") => Ok(DialogAnswer::Dismiss),
        _ => {
            let fields = node.fields(&["answer"], "dialog: dismiss`, `dialog: accept` or `dialog: { answer: Ada }")?;
            Ok(DialogAnswer::Text(fields.required("answer")?.text()?))
        }
    }
}

fn expect(node: &Node) -> Result<Step> {
    if matches!(node.value, Value::Text { .. }) {
        return Err(node.error(format!(
            "`expect` takes a map, as in {{ that: Name, value: Ada }}; to look for text, use `see` and {QUOTE_IT}"
        )));
    }
    #[rustfmt::skip]
    let names = [
        "that", "count", "text", "value", "number", "checked", "enabled", "focused", "in_view", "loaded", "color",
        "background", "url", "title", "download", "sound", "clipboard", "dialog",
    ];
    let fields = node.fields(&names, "expect: { that: { role: listitem }, count: 3 }")?;
    let Some(that) = fields.get("that") else { return effect(&fields).map(Step::ExpectEffect) };
    let mut properties = Vec::new();
    for (name, node) in &fields.entries {
        properties.push(match name.as_str() {
            "that" => continue,
            "count" if node.text()?.contains(['<', '>', '!', '$']) => Property::CountComparison(node.comparison()?),
            "count" => Property::Count(node.integer(0..=100_000)?),
            "number" => Property::Number(node.comparison()?),
            "in_view" => Property::InView(node.boolean()?),
            "loaded" => Property::Loaded(node.boolean()?),
            "color" => Property::Color(node.color()?),
            "background" => Property::Background(node.color()?),
            "text" => Property::Text(node.phrase()?),
            "value" => Property::Value(node.text()?),
            "checked" => Property::Checked(node.boolean()?),
            "enabled" => Property::Enabled(node.boolean()?),
            "focused" => Property::Focused(node.boolean()?),
            _ => {
                return Err(node.error(format!("`{name}` is about the whole page: give it an `expect` with no `that`")));
            }
        });
    }
    if properties.is_empty() {
        return Err(fields.error("nothing is expected of that target"));
    }
    Ok(Step::Expect { that: target(that)?, properties })
}

fn effect(fields: &Fields) -> Result<ExpectedEffect> {
    let mut names: Vec<&str> = fields.entries.iter().map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    Ok(match names.as_slice() {
        ["url"] => ExpectedEffect::Url(fields.required("url")?.phrase()?),
        ["download"] | ["download", "text"] => {
            let name = fields.required("download")?.phrase()?;
            let name = if name == "true" { "*".to_owned() } else { name };
            ExpectedEffect::Download { name, text: fields.optional("text", Node::phrase)? }
        }
        ["title"] => ExpectedEffect::Title(fields.required("title")?.phrase()?),
        ["sound"] => ExpectedEffect::Sound(fields.required("sound")?.boolean()?),
        ["clipboard"] => ExpectedEffect::Clipboard(fields.required("clipboard")?.phrase()?),
        ["dialog"] => ExpectedEffect::Dialog(fields.required("dialog")?.phrase()?),
        _ => {
            return Err(fields
                .error("give `that`, or just one of `url`, `title`, `download`, `sound`, `clipboard` and `dialog`"));
        }
    })
}
