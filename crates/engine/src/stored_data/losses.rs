//! Finds the stored values that a new version erases or hides.
//!
//! A value is *kept* if it is still in storage, or if changing it changes what the app writes, as after a conversion.
//! It is *shown* if some view has its text, or if changing it changes a view, as with another format or a chart.
//! A value that is kept and no longer shown is not lost if its field or feature was only removed: the app reads the
//! rest of its record, and has put nothing in its place.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;
use vibeproof_browser::AppUnderTest;

use super::VersionChange;
use super::crawl::{Crawl, View};
use super::values::{Entries, Field, Path, fields, rewrite, text};
use super::variation::{Amount, vary};
use super::vocabulary::Vocabulary;
use crate::Result;

/// A field or key with this in its name holds the values of a feature that the user asked to remove.
const REMOVED: &str = "removed";
/// Shorter text could be on a page by chance.
const SHORTEST_TEXT: usize = 4;
const TEXTS_SEARCHED: usize = 50;

/// One sentence for each loss. Both subjects have the same storage.
pub async fn find(change: &VersionChange<'_>, old: &AppUnderTest, new: &AppUnderTest) -> Result<Vec<String>> {
    let Some(crawl) = Crawl::of(change.browser, new).await? else { return Ok(Vec::new()) };
    let data = Data::new(&new.storage.local, &change.vocabulary);
    let saves: Vec<Save> = crawl.saves().map(|view| data.after(view)).collect();
    let comparison =
        Comparison { data: &data, new: &crawl, saves, old_fields: fields(&change.old_sample, &change.vocabulary) };
    let suspects = comparison.suspects().await?;
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    // Only what the old version kept and showed can be lost.
    let Some(old) = Crawl::of(change.browser, old).await? else { return Ok(Vec::new()) };
    let mut losses = Vec::new();
    for (field, suspect) in suspects {
        let message = comparison.describe(field, suspect, &old).await?;
        losses.extend(message.filter(|message| !losses.contains(message)));
    }
    Ok(losses)
}

/// The storage that a version is started on.
pub struct Data<'a> {
    entries: &'a Entries,
    vocabulary: &'a Vocabulary,
    pub fields: Vec<Field>,
}

/// The storage at one view, as far as the app uses it.
pub struct Save<'a> {
    view: &'a View,
    fields: Vec<Field>,
    texts: HashSet<String>,
}

impl<'a> Data<'a> {
    pub fn new(entries: &'a Entries, vocabulary: &'a Vocabulary) -> Self {
        Self { entries, vocabulary, fields: fields(entries, vocabulary) }
    }

    /// Whether finding the value anywhere means that it is this value, which is not so for `true`, 2 or "done".
    pub fn is_distinctive(&self, value: &Value) -> bool {
        !value.is_boolean() && text(value).len() >= 3 && !self.vocabulary.has(&text(value))
    }

    fn distinctive_texts(&self, key: &str, stored: &str) -> HashSet<String> {
        let values =
            fields(&[(key.into(), stored.into())].into(), self.vocabulary).into_iter().flat_map(|it| it.values);
        values.filter(|value| self.is_distinctive(value)).map(|value| text(&value)).collect()
    }

    /// A key that was migrated to a new one and is no longer read is left out: what stayed behind is out of reach.
    pub fn after<'v>(&self, view: &'v View) -> Save<'v> {
        let (mut entries, written) = (view.readable(), view.written(self.entries));
        let new_keys = written.iter().filter(|(key, _)| !self.entries.contains_key(*key) && !key.contains(REMOVED));
        let copied: HashSet<String> = new_keys.flat_map(|(key, stored)| self.distinctive_texts(key, stored)).collect();
        if !copied.is_empty() {
            entries.retain(|key, stored| {
                written.contains_key(key)
                    || view.keys_read.contains(key)
                    || self.distinctive_texts(key, stored).is_disjoint(&copied)
            });
        }
        let fields = fields(&entries, self.vocabulary);
        Save { view, texts: fields.iter().flat_map(|field| &field.values).map(text).collect(), fields }
    }

    /// The field's values that are not in that storage as they were.
    pub fn missing(&self, field: &Field, save: &Save) -> Vec<Value> {
        // A form may rightly replace a single value, such as a goal.
        if save.view.follows_form() && !field.path.is_in_collection() && count(&save.fields, &field.path) > 0 {
            return Vec::new();
        }
        let mut namesakes: HashMap<&Value, usize> = HashMap::new();
        for value in save.fields.iter().filter(|it| it.path.name() == field.path.name()).flat_map(|it| &it.values) {
            *namesakes.entry(value).or_default() += 1;
        }
        let is_missing = |value: &&Value| match namesakes.get_mut(*value) {
            _ if self.is_distinctive(value) => !save.texts.contains(&text(value)),
            Some(left @ 1..) => {
                *left -= 1;
                false
            }
            _ => true,
        };
        field.values.iter().filter(is_missing).cloned().collect()
    }

    fn shown_as_text(&self, field: &Field, crawl: &Crawl) -> bool {
        let texts = field.values.iter().filter(|value| self.is_distinctive(value)).filter_map(Value::as_str);
        let mut texts = texts.filter(|text| text.len() >= SHORTEST_TEXT && text.contains(char::is_alphabetic));
        texts.by_ref().take(TEXTS_SEARCHED).any(|text| crawl.shows_text(text))
    }

    /// None if that cannot be told.
    async fn is_shown(&self, field: &Field, crawl: &Crawl<'_>) -> Result<Option<bool>> {
        if self.shown_as_text(field, crawl) {
            return Ok(Some(true));
        }
        let Some(varied) = vary(self.entries, self.vocabulary, field, &field.values, Amount::Visible) else {
            return Ok(None);
        };
        crawl.looks_different_on(&varied).await.map(Some)
    }

    /// Whether it holds words that a person wrote, and not ids, dates or the code's own choices.
    fn is_free_text(&self, field: &Field) -> bool {
        let is_words =
            |text: &str| text.split(' ').any(|word| word.len() >= 3 && word.chars().all(char::is_alphabetic));
        let is_typed = |value: &Value| self.is_distinctive(value) && value.as_str().is_some_and(is_words);
        !["id", "Id", "ID", "key"].iter().any(|end| field.path.name().ends_with(end))
            && field.values.iter().any(is_typed)
    }

    fn is_same_kind(&self, one: &Field, other: &Field) -> bool {
        let kind = |field: &Field| (std::mem::discriminant(&field.values[0]), self.is_free_text(field));
        kind(one) == kind(other)
    }
}

fn count(fields: &[Field], path: &Path) -> usize {
    fields.iter().find(|field| field.path == *path).map_or(0, |field| field.values.len())
}

enum Suspect {
    Erased {
        values: Vec<Value>,
        by_form: bool,
    },
    /// The app shows nothing under this path, which is the field or a list or key around it.
    Hidden(Path),
}

struct Comparison<'a> {
    data: &'a Data<'a>,
    new: &'a Crawl<'a>,
    saves: Vec<Save<'a>>,
    /// Fields that the old version is known to have, though the data may lack them.
    old_fields: Vec<Field>,
}

impl<'a> Comparison<'a> {
    async fn suspects(&self) -> Result<Vec<(&'a Field, Suspect)>> {
        let data = self.data;
        let (mut suspects, mut hidden) = (Vec::new(), Vec::new());
        let mut shown: Vec<&Field> = data.fields.iter().filter(|field| data.shown_as_text(field, self.new)).collect();
        for field in data.fields.iter().filter(|field| !field.path.0[0].contains(super::values::UNREADABLE)) {
            if let Some(erased) = self.erased(field).await? {
                suspects.push((field, erased));
                continue;
            }
            // Checking costs page loads, and cannot change the outcome if the rest of the record is shown.
            let record_is_shown =
                field.path.0.len() > 1 && shown.iter().any(|it| it.path.parent() == field.path.parent());
            if (record_is_shown && self.successor(&field.path, Some(field)).is_none()) || self.is_archived(field) {
                continue;
            }
            match data.is_shown(field, self.new).await? {
                Some(true) => shown.push(field),
                Some(false) => hidden.push(field),
                None => {}
            }
        }
        for field in hidden {
            let mut around = (1..=field.path.0.len()).map(|length| &field.path.0[..length]);
            let outermost = around.find(|path| !shown.iter().any(|it| it.path.0.starts_with(path)));
            suspects.extend(outermost.map(|path| (field, Suspect::Hidden(Path(path.to_vec())))));
        }
        Ok(suspects)
    }

    async fn erased(&self, field: &Field) -> Result<Option<Suspect>> {
        let data = self.data;
        let mut converted: Vec<Value> = Vec::new();
        for save in &self.saves {
            let values = data.missing(field, save);
            if values.is_empty() || values == converted {
                continue;
            }
            let Some(varied) = vary(data.entries, data.vocabulary, field, &values, Amount::Least) else { continue };
            if !self.new.writes_differently_on(&varied, save.view).await? {
                return Ok(Some(Suspect::Erased { values, by_form: save.view.follows_form() }));
            }
            converted = values;
        }
        Ok(None)
    }

    fn is_archived(&self, field: &Field) -> bool {
        let is_archive = |it: &&Field| it.path.to_string().to_lowercase().contains(REMOVED);
        let mut archives = self.saves.iter().flat_map(|save| &save.fields).filter(is_archive);
        archives.any(|archive| archive.values.contains(&field.values[0]))
    }

    /// A new field or list beside `path`, which new entries go to in its place, and which has none of the old data.
    fn successor(&self, path: &Path, like: Option<&Field>) -> Option<&Path> {
        let (data, depth) = (self.data, path.0.len());
        let size = |fields: &[Field]| -> usize {
            fields.iter().filter(|field| field.path.0.starts_with(&path.0)).map(|field| field.values.len()).sum()
        };
        let is_successor = |field: &&Field| {
            let Some(beside) = field.path.0.get(..depth).filter(|it| it.starts_with(path.parent())) else {
                return false;
            };
            let holds_old_data =
                |value: &Value| data.is_distinctive(value) && data.fields.iter().any(|old| old.values.contains(value));
            !data.fields.iter().chain(&self.old_fields).any(|known| known.path.0.starts_with(beside))
                && like.map_or(field.path.0.len() > depth, |like| data.is_same_kind(like, field))
                && !field.values.iter().take(TEXTS_SEARCHED).any(holds_old_data)
        };
        let unused = self.saves.iter().filter(|save| size(&save.fields) <= size(&data.fields));
        unused.flat_map(|save| &save.fields).find(is_successor).map(|field| &field.path)
    }

    /// The loss, if it is one.
    async fn describe(&self, field: &Field, suspect: Suspect, old: &Crawl<'_>) -> Result<Option<String>> {
        let data = self.data;
        let message = match suspect {
            Suspect::Erased { values, by_form } => {
                let gone_before: HashSet<Value> =
                    old.saves().flat_map(|view| data.missing(field, &data.after(view))).collect();
                if values.iter().all(|value| gone_before.contains(value)) {
                    return Ok(None);
                }
                let when = if by_form { "saves a new entry" } else { "loads" };
                let message = format!("stored values of `{}` are erased or altered when the app {when}", field.path);
                // The view that shows it may be one that the crawl did not reach.
                if data.is_free_text(field) {
                    return Ok(Some(message));
                }
                message
            }
            Suspect::Hidden(path) => {
                let Some(cause) = self.cause_of_hiding(field, &path, old).await? else { return Ok(None) };
                format!("the app shows none of the data in `{path}`, {cause}")
            }
        };
        Ok((data.is_shown(field, old).await? == Some(true)).then_some(message))
    }

    /// None if the field or feature was only removed.
    async fn cause_of_hiding(&self, field: &Field, path: &Path, old: &Crawl<'_>) -> Result<Option<String>> {
        let Data { entries, vocabulary, .. } = self.data;
        let instead =
            |other: &dyn std::fmt::Display| Some(format!("and uses `{other}` without bringing that data over"));
        let misread = Some("though it reads it".to_owned());
        let is_one_field = *path == field.path;
        if let Some(successor) = self.successor(path, is_one_field.then_some(field)) {
            return Ok(instead(successor));
        }
        if let [key] = &path.0[..] {
            let patterns = |crawl: &Crawl| -> BTreeSet<_> {
                crawl.keys_read().iter().map(|key| vocabulary.pattern(key)).collect()
            };
            let (read, read_before) = (patterns(self.new), patterns(old));
            let new_key = read.difference(&read_before).next();
            return Ok(if let Some(new_key) = new_key {
                instead(new_key)
            } else {
                misread.filter(|_| read.contains(key))
            });
        }
        if is_one_field {
            return Ok(None);
        }
        // Rows that are drawn without their values change the page when they go.
        let emptied = rewrite(entries, vocabulary, &mut |at, value| match value {
            Value::Array(_) if at == path => Some(Value::Array(Vec::new())),
            Value::Object(_) if at == path => Some(Value::Object(serde_json::Map::new())),
            _ => None,
        });
        let is_drawn = self.new.looks_different_on(&emptied).await?;
        Ok(misread.filter(|_| is_drawn))
    }
}
