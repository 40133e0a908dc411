//! `${env.NAME}`, `${unique}` and `${saved.NAME}` in steps, and keeping secrets out of what is shown.

mod decoded;
mod secret;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use self::secret::find_secrets;
use crate::{Body, DialogAnswer, ExpectedEffect, Property, SeeTarget, Step, Target, UploadFile};

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{\s*(?:unique|(env|saved)\.(\w+))\s*\}").expect("a valid pattern"));

pub(crate) fn is_variable(text: &str) -> bool {
    VARIABLE.is_match(text)
}

/// The values of variables for one run of a scenario.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Variables {
    /// Secret. Leave it empty for steps that the user did not write.
    pub env: BTreeMap<String, String>,
    pub unique: String,
    pub saved: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VariableError {
    #[error("the environment variable {0} is not set, and a step reads it")]
    Unset(String),
    #[error(
        "nothing was saved as `{0}`: add an earlier `remember` step, or `save: {{ {0}: /pointer }}` to an earlier request"
    )]
    Unsaved(String),
}

impl Variables {
    /// The step with its variables filled in. Run this one, but show the original.
    ///
    /// Nested steps stay as written, since one may read what another remembers. Expand each when it is run.
    pub fn expand(&self, step: &Step) -> Result<Step, VariableError> {
        let mut step = step.clone();
        let mut missing = None;
        visit_own_texts(&mut step, &mut |text| {
            let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
                let value = match found.get(1).map(|scope| scope.as_str()) {
                    None => Ok(&self.unique),
                    Some("env") => self.env.get(&found[2]).ok_or_else(|| VariableError::Unset(found[2].into())),
                    Some(_) => self.saved.get(&found[2]).ok_or_else(|| VariableError::Unsaved(found[2].into())),
                };
                value.cloned().unwrap_or_else(|error| {
                    missing.get_or_insert(error);
                    String::new()
                })
            });
            *text = expanded.into_owned();
        });
        missing.map_or(Ok(step), Err)
    }

    /// Puts `${env.NAME}` wherever the text shows that variable's value, in any encoding or cut off by an ellipsis.
    pub fn redact(&self, text: &str) -> String {
        if self.env.is_empty() {
            return text.to_owned();
        }
        let placeholders: Vec<_> = VARIABLE.find_iter(text).map(|found| found.range()).collect();
        let (mut shown, mut at) = (String::with_capacity(text.len()), 0);
        for (range, name) in find_secrets(text, self.env.iter()) {
            if placeholders.iter().any(|placeholder| placeholder.start <= range.start && range.end <= placeholder.end) {
                continue;
            }
            if range.start >= at {
                shown.extend([&text[at..range.start], "${env.", name, "}"]);
            }
            at = at.max(range.end);
        }
        shown + &text[at..]
    }

    /// The step with [`Self::redact`] applied to each of its texts.
    pub fn redact_step(&self, step: &Step) -> Step {
        let mut step = step.clone();
        visit_texts(&mut step, &mut |text| *text = self.redact(text));
        step
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variables").field("env", &self.env.keys()).field("unique", &self.unique).finish_non_exhaustive()
    }
}

impl Step {
    /// The environment variables that the step reads.
    pub fn env_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        visit_texts(&mut self.clone(), &mut |text| {
            let found = VARIABLE.captures_iter(text).filter(|found| found.get(1).is_some_and(|s| s.as_str() == "env"));
            names.extend(found.map(|found| found[2].to_owned()));
        });
        names
    }

    /// Whether the step reads the environment or a local file, which only steps that the user wrote may do.
    pub fn reads_local_data(&self) -> bool {
        self.walk().any(|step| matches!(step, Self::Upload { file: UploadFile::Path(_), .. }))
            || !self.env_names().is_empty()
    }
}

type Visitor<'a> = dyn FnMut(&mut String) + 'a;

/// Visits each text that may hold a variable, once.
fn visit_texts(step: &mut Step, visit: &mut Visitor) {
    visit_own_texts(step, visit);
    step.nested_mut().into_iter().flatten().for_each(|step| visit_texts(step, visit));
}

fn visit_own_texts(step: &mut Step, visit: &mut Visitor) {
    step.parts_mut().0.into_iter().for_each(|target| visit_target(target, visit));
    match step {
        Step::Open(text)
        | Step::Type(text)
        | Step::Fill { text, .. }
        | Step::Select { option: text, .. }
        | Step::Dialog(DialogAnswer::Text(text))
        | Step::See(SeeTarget::Phrase(text))
        | Step::NotSee(SeeTarget::Phrase(text))
        | Step::Upload { file: UploadFile::Path(text) | UploadFile::Base64 { name: text, .. }, .. }
        | Step::ExpectEffect(
            ExpectedEffect::Url(text)
            | ExpectedEffect::Clipboard(text)
            | ExpectedEffect::Dialog(text)
            | ExpectedEffect::Title(text),
        ) => visit(text),
        Step::Upload { file: UploadFile::Text { name, text }, .. } => [name, text].into_iter().for_each(visit),
        Step::ExpectEffect(ExpectedEffect::Download { name, text }) => {
            std::iter::once(name).chain(text).for_each(visit)
        }
        Step::See(SeeTarget::AnyPhrase(phrases)) | Step::NotSee(SeeTarget::AnyPhrase(phrases)) => {
            phrases.iter_mut().for_each(visit)
        }
        Step::Expect { properties, .. } => {
            for property in properties {
                match property {
                    Property::Text(text) | Property::Value(text) => visit(text),
                    Property::Number(comparison) | Property::CountComparison(comparison) => {
                        comparison.operands_mut().for_each(&mut *visit)
                    }
                    _ => {}
                }
            }
        }
        Step::Request(request) => {
            visit(&mut request.url);
            request.headers.iter_mut().chain(&mut request.expect.headers).for_each(|(_, value)| visit(value));
            match &mut request.body {
                Some(Body::Json(json)) => visit_json(json, visit),
                Some(Body::Text(text)) => visit(text),
                None => {}
            }
            request.expect.json.iter_mut().for_each(|json| visit_json(json, visit));
            request.expect.text.iter_mut().for_each(visit);
        }
        Step::Mail { to, text, .. } => text.iter_mut().chain([to]).for_each(visit),
        Step::Query(query) => {
            let columns = query.row.iter_mut().map(|(_, value)| value);
            query.params.iter_mut().chain(&mut query.value).chain(columns).for_each(visit);
        }
        _ => {}
    }
}

fn visit_target(target: &mut Target, visit: &mut Visitor) {
    target.name.iter_mut().chain(&mut target.has).for_each(&mut *visit);
    if let Some(scope) = &mut target.within {
        visit_target(scope, visit);
    }
}

fn visit_json(json: &mut Value, visit: &mut Visitor) {
    match json {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_json(item, visit)),
        Value::Object(members) => members.values_mut().for_each(|member| visit_json(member, visit)),
        _ => {}
    }
}
