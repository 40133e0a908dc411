//! Finds steps that have no fence around them, or that an editor has reformatted.

use std::sync::LazyLock;

use regex::Regex;

use super::typed::BULLETS;
use crate::parse::{VERBS, normalize_name};
use crate::{ParseError, Step, parse_steps};

/// Before a colon, these are hardly ever prose, as `Check:` and `open:` can be.
const DISTINCT_VERBS: &[&str] = &["click", "dblclick", "right_click", "click_at", "fill", "press", "see", "not_see"];

/// These also label requirements, as in `offline: notes can still be read`.
const LABEL_VERBS: &[&str] =
    &["as", "tab", "device", "timezone", "offline", "swipe", "remember", "repeat", "together", "unchanged", "mail"];

static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\([-_!#*+=<>\[\]{}()~&.`$|])").expect("a valid pattern"));
static BULLET: LazyLock<Regex> = LazyLock::new(|| {
    let bullets = String::from_iter(BULLETS);
    Regex::new(&format!(r"^([\s>]*)(?:(?:[-*+]|[0-9]+[.)])\s+(?:\[[ xX]\]\s+)?|[{bullets}]\s*)?"))
        .expect("a valid pattern")
});

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum StepConfidence {
    Prose,
    /// A step only beside other steps, as `Open: /cart` is.
    Ambiguous,
    /// A step, if it stands where steps are expected.
    Possible,
    Evident,
}

/// Whether the first line that is not a comment starts like a step.
pub fn looks_like_steps(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.and_then(|line| line.strip_prefix("- ")).is_some_and(|step| {
        let verb = step.split(':').next().unwrap_or_default();
        VERBS.contains(&normalize_name(verb).as_str())
    })
}

/// Whether the line is prose after a label that is also a verb.
pub fn is_labelled_prose(line: &str) -> bool {
    let (_, step) = split_bullet(line);
    let Some((name, argument)) = step.split_once(':') else { return false };
    let words = argument.split_whitespace().count();
    LABEL_VERBS.contains(&normalize_name(name).as_str())
        && words > 0
        && !argument.trim_start().starts_with('{')
        && (!name.starts_with(char::is_lowercase) && words > 1 || step.parse::<Step>().is_err())
}

/// Takes out the backslashes that exports put before punctuation.
pub fn unescape(text: &str) -> String {
    ESCAPE.replace_all(text, "$1").into_owned()
}

/// How much a line, with or without a bullet, looks like a step or a misspelt one.
pub fn step_confidence(line: &str) -> StepConfidence {
    let (_, step) = split_bullet(line);
    let (name, argument) = step.split_once(':').map_or((step.as_str(), None), |(name, rest)| (name, Some(rest.trim())));
    let (verb, is_lower_case) = (normalize_name(name), name.starts_with(char::is_lowercase));
    let is_near = |known: &&str| {
        (verb == *known || !LABEL_VERBS.contains(known))
            && verb.len().abs_diff(known.len()) <= 2
            && strsim::damerau_levenshtein(&verb, known) <= if known.len() > 5 { 2 } else { 1 }
    };
    match argument {
        _ if is_labelled_prose(line) => StepConfidence::Prose,
        None if is_lower_case && matches!(verb.as_str(), "reload" | "back") => StepConfidence::Possible,
        Some("") if is_lower_case && VERBS.contains(&verb.as_str()) => StepConfidence::Possible,
        None | Some("") => StepConfidence::Prose,
        Some(argument) if argument.starts_with('{') && (is_lower_case || VERBS.iter().any(is_near)) => {
            if VERBS.iter().any(is_near) { StepConfidence::Evident } else { StepConfidence::Possible }
        }
        Some(_) if DISTINCT_VERBS.contains(&verb.as_str()) && is_lower_case => StepConfidence::Evident,
        Some(_) if DISTINCT_VERBS.contains(&verb.as_str()) => StepConfidence::Possible,
        Some(_) if is_lower_case && VERBS.iter().any(is_near) => StepConfidence::Possible,
        Some(_) if VERBS.contains(&verb.as_str()) => StepConfidence::Ambiguous,
        Some(_) => StepConfidence::Prose,
    }
}

/// `click Add` or `request { url: / }`, which a sentence would not be.
pub fn lacks_colon(item: &str) -> bool {
    let Some((verb, argument)) = item.split_once(' ') else { return false };
    let is_name = argument.starts_with(|c: char| c.is_uppercase() || c == '"') && !argument.ends_with('.');
    (VERBS.contains(&verb) && argument.starts_with('{'))
        || (DISTINCT_VERBS.contains(&verb) && is_name && argument.split(' ').count() <= 2)
}

/// Reads lines as steps, whatever their bullets, escapes and quotes. An error counts from the first of them.
pub fn read_reformatted(lines: &[&str]) -> Result<Vec<Step>, ParseError> {
    let outermost = lines.first().map_or(0, |line| split_bullet(line).0);
    let yaml = lines.iter().map(|line| match split_bullet(line) {
        (_, step) if step.is_empty() => "\n".to_owned(),
        (indent, step) if indent <= outermost => format!("- {step}\n"),
        (indent, step) if BULLET.find(line).is_some_and(|bullet| bullet.len() > indent) => {
            format!("{}- {step}\n", " ".repeat(indent - outermost + 2))
        }
        (indent, step) => format!("{}{step}\n", " ".repeat(indent - outermost + 2)),
    });
    let yaml: String = yaml.collect();
    parse_steps(&yaml).or_else(|_| parse_steps(&yaml.replace(['“', '”', '„'], "\"")))
}

/// The indentation of a line, and what it says after its bullet.
fn split_bullet(line: &str) -> (usize, String) {
    let line = unescape(line);
    let (indent, end) = BULLET.captures(&line).map_or((0, 0), |found| (found[1].len(), found[0].len()));
    let step = line[end..].trim();
    let step = step.strip_prefix('`').and_then(|code| code.strip_suffix('`')).unwrap_or(step);
    (indent, if step.starts_with("**") { step.replacen("**", "", 2) } else { step.to_owned() })
}
