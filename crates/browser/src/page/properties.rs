//! Reads the state of a target, for `expect` and `remember`.

use serde::Deserialize;
use serde_json::{Value, json};
use vibeproof_spec::{Comparison, NumberError, Property, Reading, Target, read_number};

use super::Page;
use super::expect::{RENDER_DELAY, combine_failures};
use super::miss::{Description, Miss};
use crate::{StepError, TargetProblem};

/// What `inspect` in `page/observe.js` finds out about one element.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ElementState {
    element: Description,
    text: String,
    has_phrase: bool,
    value: Option<String>,
    /// Of the chosen option, in a dropdown.
    label: Option<String>,
    checked: Option<bool>,
    enabled: bool,
    focused: bool,
    focus: Description,
    in_view: bool,
    image: Option<String>,
    /// Each is `#rrggbb`, and then the colour's names.
    color: Option<Vec<String>>,
    background: Option<Vec<String>>,
}

impl ElementState {
    fn value_or_text(&self) -> &str {
        self.label.as_ref().or(self.value.as_ref()).unwrap_or(&self.text)
    }
}

type Inspection = Result<ElementState, Miss>;

fn matched(inspection: &Inspection) -> (usize, &[Description]) {
    match inspection {
        Ok(state) => (1, std::slice::from_ref(&state.element)),
        Err(miss) => (miss.count, &miss.elements),
    }
}

/// What `inspect` must measure, beyond what it always does.
fn measurements_for(property: &Property) -> Value {
    match property {
        Property::Text(phrase) => json!({ "phrase": phrase }),
        Property::InView(_) => json!({ "inView": true }),
        Property::Loaded(_) => json!({ "image": true }),
        Property::Color(_) | Property::Background(_) => json!({ "colors": true }),
        _ => json!({}),
    }
}

/// Whether the number meets the comparison, and the comparison with its sum worked out.
fn compare(number: f64, comparison: &Comparison) -> Result<(bool, String), StepError> {
    let value = (comparison.value().map_err(StepError::Unmet)? * 1e9).round() / 1e9;
    let relation = if comparison.relation() == "=" { String::new() } else { format!("{} ", comparison.relation()) };
    Ok((comparison.holds_for(number).map_err(StepError::Unmet)?, format!("{relation}{value}")))
}

impl Page {
    async fn inspect(&self, target: &Target, measurements: &Value) -> Result<Inspection, StepError> {
        Ok(self.call_on_target("inspect", target, measurements).await?.map(|found| found.answer))
    }

    /// How many elements match, and the first few.
    pub(super) async fn matches(&self, target: &Target) -> Result<(usize, Vec<Description>), StepError> {
        let inspection = self.inspect(target, &json!({})).await?;
        let (count, elements) = matched(&inspection);
        Ok((count, elements.to_vec()))
    }

    pub(super) async fn remember(&mut self, that: &Target, reading: Reading, name: &str) -> Result<(), StepError> {
        self.advance_clock(RENDER_DELAY).await?;
        self.finish_revealing().await?;
        let mut waiting = self.expectation_waiting();
        let value = loop {
            let inspection = self.inspect(that, &json!({})).await?;
            let failure = match (reading, &inspection) {
                (Reading::Count, _) => break matched(&inspection).0.to_string(),
                (Reading::Text, Ok(state)) => break state.value_or_text().to_owned(),
                (Reading::Number, Ok(state)) => match self.number_in(that, state) {
                    Ok(number) => break number.to_string(),
                    Err(error) => Ok(error),
                },
                (_, Err(miss)) => Err(miss.clone()),
            };
            if !self.wait_more(&mut waiting).await? {
                return Err(match failure {
                    Ok(error) => error,
                    Err(miss) => self.miss_error(that, miss).await,
                });
            }
        };
        self.app.variables.saved.insert(name.to_owned(), value);
        Ok(())
    }

    pub(super) async fn expect(&mut self, that: &Target, properties: &[Property]) -> Result<(), StepError> {
        if properties.iter().any(|it| matches!(it, Property::Count(0) | Property::CountComparison(_))) {
            self.advance_clock(RENDER_DELAY).await?;
        }
        if properties.iter().any(|it| matches!(it, Property::Count(_) | Property::CountComparison(_))) {
            self.finish_revealing().await?;
        }
        let mut waiting = self.expectation_waiting();
        for property in properties {
            let mut at_first = None;
            loop {
                let inspection = self.inspect(that, &measurements_for(property)).await?;
                let Err(failure) = self.check_property(that, property, &inspection) else { break };
                if let (Some(StepError::Unmet(message)), None) = (&failure, &at_first) {
                    at_first = Some(message.clone());
                }
                if !self.wait_more(&mut waiting).await? {
                    return Err(match (failure, inspection) {
                        (Some(StepError::Unmet(last)), _) => {
                            StepError::Unmet(combine_failures(at_first.unwrap_or_default(), last, &waiting))
                        }
                        (Some(error), _) => error,
                        (None, Err(miss)) => self.miss_error(that, miss).await,
                        (None, Ok(_)) => unreachable!("an element that was found is always checked"),
                    });
                }
            }
        }
        Ok(())
    }

    fn number_in(&self, that: &Target, state: &ElementState) -> Result<f64, StepError> {
        let text = state.value_or_text();
        read_number(text).map_err(|error| {
            let (that, text) = (self.quote_target(that), self.quote(text, 200));
            match error {
                NumberError::Missing => StepError::Unmet(format!("expected a number in {that}, but it shows {text}")),
                NumberError::Several => StepError::Target {
                    problem: TargetProblem::Ambiguous,
                    message: format!("{that} {error} ({text}); name an element that holds only one"),
                },
            }
        })
    }

    /// An error of `None` means that there is no one element to check.
    fn check_property(
        &self,
        that: &Target,
        property: &Property,
        inspection: &Inspection,
    ) -> Result<(), Option<StepError>> {
        let require = |holds: bool, wanted: &str, found: &str| match holds {
            true => Ok(()),
            false => Err(Some(StepError::Unmet(format!("expected {} {wanted}, but {found}", self.quote_target(that))))),
        };
        let (count, elements) = matched(inspection);
        let require_count = |(holds, wanted): (bool, String)| match count {
            0 => require(holds, &format!("to match {wanted}"), "none does"),
            _ => require(holds, &format!("to match {wanted}"), &format!("it matches {count}: {}", self.list(elements))),
        };
        let state = match (property, inspection) {
            (&Property::Count(wanted), _) => return require_count((count == wanted as usize, wanted.to_string())),
            (Property::CountComparison(wanted), _) => return require_count(compare(count as f64, wanted)?),
            (_, inspection) => inspection.as_ref().map_err(|_| None)?,
        };
        let unsuitable = |reason: &str| {
            let message = format!("{} {reason}", self.describe(&state.element));
            Some(StepError::Target { problem: TargetProblem::Unsuitable, message })
        };
        let require_flag = |is: bool, wanted: bool, names: [&str; 2]| {
            let (wanted_name, name) = (names[usize::from(wanted)], names[usize::from(is)]);
            require(is == wanted, &format!("to be {wanted_name}"), &format!("it is {name}"))
        };
        let require_color = |what: &str, wanted: &String, found: &Option<Vec<String>>| {
            let found =
                found.as_ref().ok_or_else(|| unsuitable("is drawn on an image or a gradient, not on one colour"))?;
            require(
                found.contains(wanted),
                &format!("to have the {what} {wanted}"),
                &format!("it has {}", found.join(", ")),
            )
        };
        match property {
            Property::Count(_) | Property::CountComparison(_) => Ok(()),
            Property::Text(phrase) => {
                let (wanted, found) = (self.quote(phrase, 200), self.quote(&state.text, 300));
                require(state.has_phrase, &format!("to hold {wanted}"), &format!("its text is {found}"))
            }
            Property::Value(wanted) => {
                let value =
                    state.value.as_ref().ok_or_else(|| unsuitable("is not a field, so it has no value; use `text`"))?;
                let shown = state.label.as_ref().filter(|_| value.is_empty()).unwrap_or(value);
                require(
                    value == wanted || state.label.as_ref() == Some(wanted),
                    &format!("to have the value {}", self.quote(wanted, 200)),
                    &format!("it has {}", self.quote(shown, 200)),
                )
            }
            Property::Number(comparison) => {
                let (holds, wanted) = compare(self.number_in(that, state)?, comparison)?;
                require(
                    holds,
                    &format!("to be {wanted}"),
                    &format!("it shows {}", self.quote(state.value_or_text(), 200)),
                )
            }
            Property::Checked(wanted) => require_flag(
                state.checked.ok_or_else(|| unsuitable("cannot be ticked"))?,
                *wanted,
                ["unticked", "ticked"],
            ),
            Property::Enabled(wanted) => require_flag(state.enabled, *wanted, ["disabled", "enabled"]),
            Property::Focused(wanted) => {
                let expected = if *wanted { "to have the focus" } else { "not to have the focus" };
                require(state.focused == *wanted, expected, &format!("the focus is on {}", self.describe(&state.focus)))
            }
            Property::InView(wanted) => require_flag(state.in_view, *wanted, ["out of view", "in view"]),
            Property::Loaded(wanted) => {
                let found = state.image.as_ref().ok_or_else(|| unsuitable("is not an image, and holds none"))?;
                let wanted = if *wanted { "loaded" } else { "broken" };
                require(found == wanted, &format!("to be {wanted}"), &format!("it is {found}"))
            }
            Property::Color(wanted) => require_color("colour", wanted, &state.color),
            Property::Background(wanted) => require_color("background", wanted, &state.background),
        }
    }
}
