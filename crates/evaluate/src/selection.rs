//! Choosing which scenarios and saved checks run.

use vibeproof_spec::Spec;

use crate::{Checks, EvaluateError};

struct Runnable<'a> {
    id: String,
    title: &'a str,
    covers: &'a [String],
}

/// The ids of the scenarios and saved checks that any pattern names: by its id, by the id of a requirement that it
/// covers, or else by words that are all in its title. A pattern that names none is an error.
pub fn select(patterns: &[String], spec: &Spec, saved: &Checks) -> Result<Vec<String>, EvaluateError> {
    let checks = saved.for_spec(spec).0.checks;
    let scenarios = spec.scenarios.iter().zip(1..).filter(|(scenario, _)| !scenario.steps.is_empty());
    let all: Vec<Runnable> = scenarios
        .map(|(scenario, number)| Runnable {
            id: format!("S{number}"),
            title: &scenario.title,
            covers: &scenario.covers,
        })
        .chain(checks.iter().map(|it| Runnable {
            id: it.id(),
            title: &it.title,
            covers: std::slice::from_ref(&it.requirement),
        }))
        .collect();
    let mut selected = Vec::new();
    for pattern in patterns {
        let words = pattern.trim().to_lowercase();
        let by_id = |it: &Runnable| it.covers.iter().chain([&it.id]).any(|id| id.to_lowercase() == words);
        let by_title = |it: &Runnable| {
            !words.is_empty() && words.split_whitespace().all(|word| it.title.to_lowercase().contains(word))
        };
        let is_id = all.iter().any(by_id);
        let before = selected.len();
        selected.extend(all.iter().filter(|it| if is_id { by_id(it) } else { by_title(it) }).map(|it| &it.id));
        if selected.len() == before {
            let list: String =
                all.iter().map(|it| format!("\n  {} {}", it.id, it.title.replace(char::is_control, " "))).collect();
            let list =
                if list.is_empty() { "There are none with steps.".into() } else { format!("These can run:{list}") };
            return Err(EvaluateError::Input(format!("no scenario or saved check matches {pattern:?}. {list}")));
        }
    }
    Ok(all.iter().filter(|it| selected.contains(&&it.id)).map(|it| it.id.clone()).collect())
}
