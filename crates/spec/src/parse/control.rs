//! Steps that hold other steps, name people or save values.

use super::steps::{list, target};
use super::values::Fields;
use super::yaml::Node;
use crate::{ParseError, Reading, Step, Target};

type Result<T> = std::result::Result<T, ParseError>;

const MAX_ROUNDS: u32 = 1000;
const DEFAULT_ROUNDS: u32 = 20;
/// Nested `repeat` steps multiply.
const MAX_REPEATED_STEPS: u64 = 10_000;
const MAX_NAME_CHARS: usize = 40;

fn nested_steps(fields: &Fields, name: &str) -> Result<Vec<Step>> {
    let steps = list(fields.required(name)?)?;
    if steps.is_empty() { Err(fields.error(&format!("`{name}` has no steps"))) } else { Ok(steps) }
}

/// The arguments of `changes` and `unchanged`.
pub fn before_and_after(node: &Node, example: &'static str) -> Result<(Target, Vec<Step>)> {
    let fields = node.fields(&["that", "after"], example)?;
    let after = nested_steps(&fields, "after")?;
    Ok((target(fields.required("that")?)?, after))
}

pub fn remember(node: &Node) -> Result<Step> {
    let fields = node.fields(&["that", "number", "count", "as"], "remember: { that: Total, as: total }")?;
    let (that, reading) = match (fields.get("that"), fields.get("number"), fields.get("count")) {
        (Some(that), None, None) => (that, Reading::Text),
        (None, Some(that), None) => (that, Reading::Number),
        (None, None, Some(that)) => (that, Reading::Count),
        _ => return Err(fields.error("give the target as just one of `that`, `number` and `count`")),
    };
    let name = fields.required("as")?.phrase()?;
    if !name.chars().all(|c| c.is_alphabetic() || c.is_ascii_digit() || c == '_') {
        return Err(fields.error(&format!("the name `{name}` may hold only letters, digits and `_`")));
    }
    Ok(Step::Remember { that: target(that)?, reading, name })
}

pub fn repeat(node: &Node) -> Result<Step> {
    let example = "repeat: { steps: [click: Next], until: { see: Done }, at_most: 20 }";
    let fields = node.fields(&["steps", "times", "until", "at_most"], example)?;
    let rounds = |node: &Node| node.integer(1..=MAX_ROUNDS);
    let (until, limit) = match (fields.get("times"), fields.get("until"), fields.optional("at_most", rounds)?) {
        (Some(times), None, None) => (Vec::new(), rounds(times)?),
        (None, Some(_), at_most) => (nested_steps(&fields, "until")?, at_most.unwrap_or(DEFAULT_ROUNDS)),
        _ => return Err(fields.error("give either `times`, or `until` with `at_most`")),
    };
    let only_looks =
        |step: &&Step| matches!(step, Step::See(_) | Step::NotSee(_) | Step::Expect { .. } | Step::ExpectEffect(_));
    if let Some(step) = until.iter().find(|step| !only_looks(step)) {
        return Err(fields.error(&format!("`until` takes `see`, `not_see` or `expect`, and not `{step}`")));
    }
    let step = Step::Repeat { steps: nested_steps(&fields, "steps")?, until, limit };
    if most_steps_run(&step) > MAX_REPEATED_STEPS {
        return Err(node.error(format!("this could run more than {MAX_REPEATED_STEPS} steps: repeat fewer times")));
    }
    Ok(step)
}

pub fn first_of(node: &Node) -> Result<Step> {
    const EXAMPLE: &str = "write it like `first_of: [click: Check, click: Call, wait: 1s]`";
    let actions = list(node)?;
    let Some((last, earlier)) = actions.split_last().filter(|(_, earlier)| !earlier.is_empty()) else {
        return Err(node.error(format!("`first_of` needs two actions or more: {EXAMPLE}")));
    };
    // An action that can stop halfway, such as `select`, would leave the page changed for the next one.
    let may_be_unavailable = |step: &Step| matches!(step, Step::Click(_) | Step::DoubleClick(_) | Step::Fill { .. });
    let is_fallback = may_be_unavailable(last) || matches!(last, Step::Wait(_) | Step::Press(_));
    match earlier.iter().find(|step| !may_be_unavailable(step)).or((!is_fallback).then_some(last)) {
        Some(step) => Err(node.error(format!(
            "`first_of` takes `click`, `dblclick` and `fill`, and as its last also `wait` or `press`, but not `{step}`"
        ))),
        None => Ok(Step::FirstOf(actions)),
    }
}

fn most_steps_run(step: &Step) -> u64 {
    let rounds = if let Step::Repeat { limit, .. } = step { u64::from(*limit) } else { 1 };
    (rounds * step.nested().into_iter().flatten().map(most_steps_run).sum::<u64>()).max(1)
}

pub fn together(node: &Node) -> Result<Step> {
    const EXAMPLE: &str = "write it like `together: { Ada: [click: Book], Ben: [click: Book] }`";
    let mut people: Vec<(String, Vec<Step>)> = Vec::new();
    for (name, steps_node) in node.entries()? {
        let (name, steps) = (person(name, steps_node)?, list(steps_node)?);
        let changes_person = |step: &&Step| matches!(step, Step::As(_) | Step::Together(_));
        if let Some(step) = steps.iter().flat_map(Step::walk).find(changes_person) {
            return Err(steps_node.error(format!("`{step}` cannot be among the steps of {name}: {EXAMPLE}")));
        }
        if steps.is_empty() {
            return Err(steps_node.error(format!("{name} has no steps: {EXAMPLE}")));
        }
        if people.iter().any(|(earlier, _)| earlier.to_lowercase() == name.to_lowercase()) {
            return Err(steps_node.error(format!("`{name}` is given twice")));
        }
        people.push((name, steps));
    }
    if people.len() < 2 {
        return Err(node.error(format!("`together` needs two people or more: {EXAMPLE}")));
    }
    Ok(Step::Together(people))
}

pub fn person(name: &str, node: &Node) -> Result<String> {
    let name = name.trim();
    let is_name = name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= MAX_NAME_CHARS
        && !name.contains(|c: char| c.is_control() || "${}".contains(c));
    if is_name {
        return Ok(name.to_owned());
    }
    Err(node
        .error(format!("`{name}` is not a person's name: write one like Ada, of at most {MAX_NAME_CHARS} characters")))
}
