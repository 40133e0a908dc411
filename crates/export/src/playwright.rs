//! Writes scenarios and saved checks as Playwright tests, one line for each step.

use serde_json::Value;
use vibeproof_evaluate::Checks;
use vibeproof_spec::{
    Comparison, DialogAnswer, ExpectedEffect, Offset, Point, Property, Reading, Scroll, SeeTarget, Spec, Step, Target,
    UploadFile,
};

const OPENING: &str = r#"import { expand, test } from "./steps.js";

test("The app loads and shows something", async ({ app }) => {
  await app.start();
  await app.seeAnything();
});
"#;

pub fn test_file(spec: Option<&Spec>, checks: &Checks, has_backend: bool) -> String {
    let Some(spec) = spec else { return OPENING.to_owned() };
    // A real back end's time does not follow the page's.
    let sets_date =
        |steps: &[Step]| spec.setup.iter().chain(steps).flat_map(Step::walk).any(|it| matches!(it, Step::Clock(_)));
    let test = |title: &str, steps: &[Step], trusted: bool| {
        test(title, &spec.setup, steps, trusted && !(has_backend && sets_date(steps)))
    };
    let scenarios = spec.scenarios.iter().zip(1..).filter(|(scenario, _)| !scenario.steps.is_empty());
    let scenarios =
        scenarios.map(|(scenario, number)| test(&format!("S{number} {}", scenario.title), &scenario.steps, true));
    let (current, _) = checks.for_spec(spec);
    let saved = current.checks.iter().map(|check| {
        let title = format!("{} {} ({})", check.id(), check.title, check.requirement);
        // A check that never held, and was never confirmed as the app's fault, may itself be wrong.
        test(&title, &check.steps, check.proven || check.fault.is_some())
    });
    std::iter::once(OPENING.to_owned()).chain(scenarios).chain(saved).collect::<Vec<_>>().join("\n")
}

fn test(title: &str, setup: &[Step], steps: &[Step], trusted: bool) -> String {
    let function = if trusted && setup.iter().chain(steps).all(can_run) { "test" } else { "test.fixme" };
    let options = if setup.iter().chain(steps).any(moves_the_clock) { "{ stillClock: true }" } else { "" };
    let end_setup = if setup.is_empty() { "" } else { "  await app.endSetup();\n" };
    let body = lines(setup, "  ") + end_setup + &lines(steps, "  ");
    format!("{function}({}, async ({{ app }}) => {{\n  await app.start({options});\n{body}}});\n", Value::from(title))
}

/// An exported project has no server or database, and none of the files that lay beside the spec.
fn can_run(step: &Step) -> bool {
    !step.walk().any(|step| {
        matches!(
            step,
            Step::Request(_) | Step::Query(_) | Step::Mail { .. } | Step::Upload { file: UploadFile::Path(_), .. }
        )
    })
}

fn moves_the_clock(step: &Step) -> bool {
    step.walk().any(|step| matches!(step, Step::Wait(_) | Step::Hold { .. } | Step::Clock(_)))
}

fn lines(steps: &[Step], indent: &str) -> String {
    let line = |step| {
        let (method, arguments) = call(step, indent);
        format!("{indent}await app.{method}({});\n", arguments.join(", "))
    };
    steps.iter().map(line).collect()
}

/// The method of `steps.js` that does a step, and its arguments as JavaScript.
fn call(step: &Step, indent: &str) -> (&'static str, Vec<String>) {
    match step {
        Step::Open(path) => ("open", vec![text(path)]),
        Step::Reload => ("reload", vec![]),
        Step::Back => ("back", vec![]),
        Step::Click(on) => ("click", vec![target(on)]),
        Step::DoubleClick(on) => ("dblclick", vec![target(on)]),
        Step::RightClick(on) => ("rightClick", vec![target(on)]),
        Step::Hover(on) => ("hover", vec![target(on)]),
        Step::Check(on) => ("check", vec![target(on)]),
        Step::Uncheck(on) => ("uncheck", vec![target(on)]),
        Step::Fill { into, text: typed } => ("fill", vec![target(into), text(typed)]),
        Step::Type(typed) => ("type", vec![text(typed)]),
        Step::Press(key) => ("press", vec![text(key)]),
        Step::Hold { key, duration } => ("hold", vec![text(key), duration.as_millis().to_string()]),
        Step::Select { from, option } => ("select", vec![target(from), text(option)]),
        Step::Drag { from, to } => ("drag", vec![target(from), target(to)]),
        Step::ClickAt { on, point: at } => ("draw", vec![target(on), point(at)]),
        Step::Draw { on, through } => ("draw", std::iter::once(target(on)).chain(through.iter().map(point)).collect()),
        Step::Scroll { to, within } => scroll(to, within.as_ref()),
        Step::Upload { into, file } => ("upload", vec![target(into), upload(file)]),
        Step::Dialog(DialogAnswer::Accept) => ("answerNextDialog", vec!["true".into()]),
        Step::Dialog(DialogAnswer::Dismiss) => ("answerNextDialog", vec!["false".into()]),
        Step::Dialog(DialogAnswer::Text(answer)) => ("answerNextDialog", vec![text(answer)]),
        Step::Viewport { width, height } => ("viewport", vec![width.to_string(), height.to_string()]),
        Step::Wait(duration) => ("wait", vec![duration.as_millis().to_string()]),
        Step::Clock(time) => ("setClock", vec![text(time)]),
        Step::Seed(seed) => ("seed", vec![seed.to_string()]),
        Step::See(what) => ("see", vec![see_target(what)]),
        Step::NotSee(what) => ("notSee", vec![see_target(what)]),
        Step::Expect { that, properties } => ("expect", vec![target(that), object(properties.iter().map(property))]),
        Step::ExpectEffect(expected) => effect(expected),
        Step::Changes { that, after } => ("changes", vec![target(that), function(after, indent)]),
        Step::Unchanged { that, after } => ("unchanged", vec![target(that), function(after, indent)]),
        Step::Swipe { on, direction } => {
            ("swipe", std::iter::once(text(&direction.to_string())).chain(on.as_ref().map(target)).collect())
        }
        Step::Remember { that, reading, name } => {
            let method = match reading {
                Reading::Text => "remember",
                Reading::Number => "rememberNumber",
                Reading::Count => "rememberCount",
            };
            (method, vec![target(that), text(name)])
        }
        Step::Repeat { steps, until, limit } => {
            let until = (!until.is_empty()).then(|| function(until, indent));
            ("repeat", [limit.to_string(), function(steps, indent)].into_iter().chain(until).collect())
        }
        Step::FirstOf(actions) => {
            ("firstOf", actions.iter().map(|action| function(std::slice::from_ref(action), indent)).collect())
        }
        Step::Together(people) => {
            let part = |(name, steps): &(String, Vec<Step>)| format!("[{}, {}]", text(name), function(steps, indent));
            ("together", people.iter().map(part).collect())
        }
        Step::As(name) => ("as", vec![text(name)]),
        Step::Tab(number) => ("tab", vec![number.to_string()]),
        Step::Device(device) => ("device", vec![text(&device.to_string())]),
        Step::Timezone(zone) => ("timezone", vec![text(zone)]),
        Step::Offline(is_offline) => ("offline", vec![is_offline.to_string()]),
        Step::Request(_) | Step::Query(_) | Step::Mail { .. } => ("needsBackend", vec![text(&step.to_string())]),
    }
}

/// Nested steps, as a function of the `app` that runs them.
fn function(steps: &[Step], indent: &str) -> String {
    format!("async (app) => {{\n{}{indent}}}", lines(steps, &format!("{indent}  ")))
}

fn comparison(comparison: &Comparison) -> String {
    let mut parts = vec![text(comparison.relation())];
    for (index, (operator, operand)) in comparison.terms().iter().enumerate() {
        parts.extend((index > 0).then(|| format!("\"{operator}\"")));
        parts.push(text(operand));
    }
    format!("[{}]", parts.join(", "))
}

fn scroll(to: &Scroll, within: Option<&Target>) -> (&'static str, Vec<String>) {
    let distance = match to {
        Scroll::Target(element) => {
            let within = element.within.clone().or_else(|| within.cloned().map(Box::new));
            return ("scrollTo", vec![target(&Target { within, ..element.clone() })]);
        }
        Scroll::Top => text("top"),
        Scroll::Bottom => text("bottom"),
        Scroll::By(pixels) => pixels.to_string(),
    };
    ("scroll", std::iter::once(distance).chain(within.map(target)).collect())
}

fn upload(file: &UploadFile) -> String {
    match file {
        UploadFile::Path(path) => text(path),
        UploadFile::Text { name, text: content } => object([("name", text(name)), ("text", text(content))]),
        UploadFile::Base64 { name, data } => object([("name", text(name)), ("base64", text(data))]),
    }
}

fn effect(expected: &ExpectedEffect) -> (&'static str, Vec<String>) {
    match expected {
        ExpectedEffect::Url(url) => ("expectUrl", vec![text(url)]),
        ExpectedEffect::Download { name, text: phrase } => {
            ("expectDownload", std::iter::once(name).chain(phrase).map(|part| text(part)).collect())
        }
        ExpectedEffect::Sound(heard) => ("expectSound", vec![heard.to_string()]),
        ExpectedEffect::Clipboard(phrase) => ("expectClipboard", vec![text(phrase)]),
        ExpectedEffect::Dialog(phrase) => ("expectDialog", vec![text(phrase)]),
        ExpectedEffect::Title(phrase) => ("expectTitle", vec![text(phrase)]),
    }
}

fn property(property: &Property) -> (&'static str, String) {
    match property {
        Property::Count(count) => ("count", count.to_string()),
        Property::Text(phrase) => ("text", text(phrase)),
        Property::Value(value) => ("value", text(value)),
        Property::Checked(state) => ("checked", state.to_string()),
        Property::Enabled(state) => ("enabled", state.to_string()),
        Property::Focused(state) => ("focused", state.to_string()),
        Property::CountComparison(wanted) => ("count", comparison(wanted)),
        Property::Number(wanted) => ("number", comparison(wanted)),
        Property::InView(state) => ("inView", state.to_string()),
        Property::Loaded(state) => ("loaded", state.to_string()),
        Property::Color(color) => ("color", text(color)),
        Property::Background(color) => ("background", text(color)),
    }
}

/// In `see`, a bare string is a phrase, so a target is always a map there.
fn see_target(what: &SeeTarget) -> String {
    match what {
        SeeTarget::Phrase(phrase) => text(phrase),
        SeeTarget::AnyPhrase(phrases) => {
            format!("[{}]", phrases.iter().map(|phrase| text(phrase)).collect::<Vec<_>>().join(", "))
        }
        SeeTarget::Target(element) => target_map(element),
    }
}

fn target(element: &Target) -> String {
    element.as_plain_name().map_or_else(|| target_map(element), text)
}

fn target_map(Target { role, name, css, has, within, nth }: &Target) -> String {
    let texts = [("role", role), ("name", name), ("css", css), ("has", has)];
    let texts = texts.into_iter().filter_map(|(key, value)| Some((key, text(value.as_ref()?))));
    object(texts.chain(within.as_ref().map(|scope| ("in", target(scope)))).chain(nth.map(|n| ("nth", n.to_string()))))
}

fn point(Point { x, y }: &Point) -> String {
    let offset = |offset: &Offset| match offset {
        Offset::Pixels(pixels) => pixels.to_string(),
        Offset::Percent(percent) => format!("\"{percent}%\""),
    };
    format!("[{}, {}]", offset(x), offset(y))
}

fn object(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let fields: Vec<_> = fields.into_iter().map(|(key, value)| format!("{key}: {value}")).collect();
    format!("{{ {} }}", fields.join(", "))
}

/// The only way that a user's or a model's words get into the file: as a string literal.
fn text(words: &str) -> String {
    let literal = Value::from(words).to_string();
    if words.contains("${") { format!("expand({literal})") } else { literal }
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::parse_steps;

    use super::*;

    fn written(yaml: &str) -> String {
        test("A \"title\"", &[], &parse_steps(yaml).unwrap(), true)
    }

    #[test]
    fn each_step_is_one_line_and_words_stay_strings() {
        let yaml = r#"
- fill: { into: New task, text: "\"); quit(`\n" }
- check: { role: checkbox, in: { role: listitem, has: Milk }, nth: 2 }
- see: { name: Done }
- expect: { that: Total, text: "$1.50" }
- changes: { that: { css: canvas }, after: [wait: 2s] }
"#;
        let expected = r#"test("A \"title\"", async ({ app }) => {
  await app.start({ stillClock: true });
  await app.fill("New task", "\"); quit(`\n");
  await app.check({ role: "checkbox", in: { role: "listitem", has: "Milk" }, nth: 2 });
  await app.see({ name: "Done" });
  await app.expect("Total", { text: "$1.50" });
  await app.changes({ css: "canvas" }, async (app) => {
    await app.wait(2000);
  });
});
"#;
        assert_eq!(written(yaml), expected);
    }

    #[test]
    fn a_check_that_needs_a_backend_is_marked_and_not_dropped() {
        assert!(written("- request: { url: /api, expect: { status: 200 } }").starts_with("test.fixme("));
    }
}
