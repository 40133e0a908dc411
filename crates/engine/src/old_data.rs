//! What people typed into an app is theirs, so a new version must load on storage that the old one wrote.

use std::sync::Arc;

use serde_json::Value;
use vibeproof_browser::{StepError, StorageState, Subject};
use vibeproof_compile::Build;
use vibeproof_generate::Fault;
use vibeproof_probe::{ProbeOptions, probe};
use vibeproof_spec::{Finding, FindingKind, Severity};

use crate::inspection::{Stage, placed};
use crate::{Engine, Result, Version};

const ACTIONS: usize = 22;
const SHORTEST_TEXT: usize = 4;
const SET_ASIDE: &str = ".unreadable";
const SHAPE_BYTES: usize = 1500;

/// `subject` is the new version, which has no error on empty storage.
pub async fn faults_on_old_data(
    engine: &Engine,
    old: &Version,
    subject: &Subject,
    build: &Build,
) -> Result<Vec<Fault>> {
    let saved = engine.store().saved_storage(&old.head.app, 1).await?.pop();
    let peoples = saved.map(|saved| StorageState { local: saved.entries, ..StorageState::default() });
    for storage in [Some(old.body.storage.clone()), peoples].into_iter().flatten().filter(|it| !it.local.is_empty()) {
        let subject = Subject { storage, ..subject.clone() };
        let options = ProbeOptions { actions: ACTIONS, ..ProbeOptions::default() };
        let mut findings = probe(engine.browser(), &subject, &options).await?.findings;
        findings.retain(|it| {
            it.is_error()
                && matches!(
                    it.kind,
                    FindingKind::Crash | FindingKind::Hang | FindingKind::Blank | FindingKind::GarbageText
                )
        });
        if findings.is_empty() && forgets(engine, old, &subject, build).await? {
            let message = "the app shows none of the data that its previous version stored";
            findings.push(Finding::new(FindingKind::Blank, Severity::Error, message, Vec::new()));
        }
        if !findings.is_empty() {
            let suggestion = Some(advice(&subject.storage));
            return Ok(findings
                .iter()
                .map(|it| Fault { suggestion: suggestion.clone(), ..placed(it, build) })
                .collect());
        }
    }
    Ok(Vec::new())
}

/// Whether the old version shows stored texts as it loads, and the new one drops them or never looks for them.
async fn forgets(engine: &Engine, old: &Version, new: &Subject, build: &Build) -> Result<bool> {
    let Some(site) = engine.site(old).await? else { return Ok(false) };
    let stage = Stage::new(Arc::new(site)).await?;
    let with_data = Subject { storage: new.storage.clone(), ..stage.subject.clone() };
    let views = tokio::try_join!(load(engine, &with_data), load(engine, &stage.subject), load(engine, new))?;
    let (Some((before, _)), Some((without, _)), Some((after, mut left))) = views else { return Ok(false) };

    let mut texts = texts_in(&new.storage);
    texts.retain(|text| before.contains(text) && !without.contains(text));
    // The kit's storage hook sets aside what it cannot read, which is then as good as dropped.
    let set_aside: Vec<_> = left.local.keys().filter_map(|key| key.strip_suffix(SET_ASIDE)).map(String::from).collect();
    left.local.retain(|key, _| !set_aside.iter().any(|aside| key.strip_suffix(SET_ASIDE).unwrap_or(key) == aside));
    // A redesign may move the data to another view, so that it does not show is not enough.
    let dropped = !texts_in(&left).iter().any(|text| texts.contains(text));
    let named = |key: &String| build.files.texts().any(|(_, source)| source.contains(key));
    let old_files = engine.files(&old.body.files).await?;
    let was_named = |key: &&String| old_files.texts().any(|(_, source)| source.contains(*key));
    let keys: Vec<&String> = new.storage.local.keys().filter(was_named).collect();
    let unread = !keys.is_empty() && !keys.into_iter().any(named);
    Ok(!texts.is_empty() && !texts.iter().any(|text| after.contains(text)) && (dropped || unread))
}

/// The page's text and storage once it has loaded. None if it fails, which is the probe's to report.
async fn load(engine: &Engine, subject: &Subject) -> Result<Option<(String, StorageState)>> {
    let mut page = engine.browser().page(subject).await?;
    let look = async {
        page.settle().await?;
        Ok((page.text().await?, page.storage().await?))
    };
    match look.await {
        Err(StepError::Browser(error)) => Err(error.into()),
        seen => Ok(seen.ok()),
    }
}

fn texts_in(storage: &StorageState) -> Vec<String> {
    let mut texts = Vec::new();
    storage.local.values().for_each(|stored| collect_texts(&parsed(stored), &mut texts));
    texts
}

fn parsed(stored: &str) -> Value {
    serde_json::from_str(stored).unwrap_or_else(|_| stored.into())
}

fn collect_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) if text.len() >= SHORTEST_TEXT => texts.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Value::Object(fields) => fields.values().for_each(|field| collect_texts(field, texts)),
        _ => {}
    }
}

/// The fixer gets the data's shape, and none of what people typed.
fn advice(storage: &StorageState) -> String {
    let shapes: Vec<_> =
        storage.local.iter().map(|(key, stored)| format!("{key:?}: {}", shape(&parsed(stored)))).collect();
    let shapes = shapes.join("; ");
    format!(
        "This happens only on data that the previous version stored. Read that data as it is and convert it, and lose \
         none of it. Its localStorage has this shape: {}",
        &shapes[..shapes.floor_char_boundary(SHAPE_BYTES)]
    )
}

fn shape(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(_) => "string".into(),
        Value::Array(items) => format!("[{}]", items.first().map(shape).unwrap_or_default()),
        Value::Object(fields) => {
            let fields: Vec<_> = fields.iter().map(|(name, field)| format!("{name}: {}", shape(field))).collect();
            format!("{{ {} }}", fields.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_has_the_shape_and_none_of_the_values() {
        let local = [("tasks".into(), r#"[{"title":"Call Dr Weiss","done":false}]"#.into())].into();
        let advice = advice(&StorageState { local, ..StorageState::default() });
        assert!(advice.ends_with(r#""tasks": [{ title: string, done: boolean }]"#), "{advice}");
    }
}
