//! A list of records: the form that adds to it, the way to it, and what its rows look like.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use url::Position;
use vibeproof_spec::{Step, Target};

use super::entry::{Filled, Record, revealed, takes_name};
use super::row_controls::RowControls;
use super::session::{AUTOSAVE_MS, Attempt, Halt, Session, unless_stuck};
use super::view::{RowShape, View, mentions};
use super::wrong_row::arranging_controls;
use crate::main_pass::destroys;
use crate::map::{ControlMap, KnownControl};
use crate::operate::Act;
use crate::wording::Meaning;
use crate::{Control, ControlKind, Survey};

/// How many of the app's other views are searched for a record that its form's view does not show.
const MAX_OTHER_VIEWS: usize = 3;

#[derive(Clone, Debug)]
pub struct Form {
    /// The field for the record's name, or else the first.
    pub field: Control,
    /// From a fresh page.
    pub route: Vec<Step>,
    pub has_date: bool,
    pub has_number: bool,
}

#[derive(Clone, Debug, Default)]
pub struct List {
    /// `None` for a list that has only the rows that it came with.
    pub form: Option<Form>,
    /// In such a list, a control that each row has.
    row_control: Option<Control>,
    /// Steps that may lead to the list, the last that did first.
    ways: Vec<Vec<Step>>,
    /// The steps that open each of the app's main views.
    pub views: Vec<Vec<Step>>,
    /// The steps that lead to it after a reload.
    way_after_reload: Vec<Step>,
    /// `None` if the form makes no rows.
    pub shape: Option<RowShape>,
    pub controls: RowControls,
    /// The form refuses an entry with only a name and numbers.
    pub needs_every_field: bool,
    /// The form is always open.
    pub is_beside_form: bool,
    pub form_has_button: bool,
    pub form_has_cancel: bool,
    /// The name of a record, and the steps that add it on a fresh page.
    pub first_addition: Option<(String, Vec<Step>)>,
    /// How many sorts, searches and filters stand beside it.
    pub arrangements: usize,
    /// For each of those that has been tried, the first of its settings that moves a row.
    pub moving_settings: BTreeMap<usize, usize>,
    /// How many rows it has on a fresh page.
    pub first_rows: usize,
    /// A record outlasts a reload.
    pub keeps_records: bool,
    /// The app writes this list to the browser's storage, whether or not it reads it back.
    pub is_stored: bool,
}

impl List {
    /// The lists that the app may have, by the forms that it accepted and the rows that the walk saw. Likeliest first.
    pub fn candidates(map: &ControlMap) -> Vec<Self> {
        let mut families = BTreeSet::new();
        let mut forms: Vec<Form> = map.accepted_forms.iter().filter_map(|keys| Form::of(map, keys)).collect();
        forms.retain(|form| families.insert((form.field.family, form.field.label.clone())));
        forms.sort_by_key(|form| (!takes_name(&form.field), form.route.len()));
        let is_view = |control: &Control| control.navigates && !control.in_row && control.field.is_none();
        let views = map.in_order(|known| known.seen_at == 0 && is_view(&known.control) && !destroys(&known.control));
        let views = views.iter().filter(|known| known.changes_view || known.uses == 0).take(MAX_OTHER_VIEWS);
        let views: Vec<Vec<Step>> = views.map(|known| vec![Step::Click(Target::named(&known.control.label))]).collect();
        let with_form = forms.into_iter().map(|form| {
            let to_opener = form.route.split_last().map(|(_, before)| before.to_vec()).unwrap_or_default();
            let ways = [vec![to_opener, form.route.clone()], views.clone()].concat();
            Self { form: Some(form), ways, views: views.clone(), ..Self::default() }
        });
        let changes_row = |control: &Control| control.means(Meaning::Deletes) || control.means(Meaning::Edits);
        let rows = map.in_order(|known| known.control.in_row && changes_row(&known.control));
        let without_form = rows.first().map(|known| Self {
            row_control: Some(known.control.clone()),
            ways: vec![without_waits(&known.route)],
            ..Self::default()
        });
        with_form.chain(without_form).collect()
    }
}

impl Form {
    fn of(map: &ControlMap, keys: &[String]) -> Option<Self> {
        let mut fields: Vec<&KnownControl> = keys.iter().filter_map(|key| map.known.get(key)).collect();
        fields.retain(|known| known.control.kind == ControlKind::Field);
        let has_type = |types: &[&str]| fields.iter().any(|known| types.contains(&known.control.input_type()));
        let names = fields.iter().filter(|known| takes_name(&known.control));
        let name = names.min_by_key(|known| known.control.input_type() == "textarea");
        let has_number = has_type(&["number"]);
        let first = name.or(fields.first().filter(|_| has_number))?;
        // A name that is filled in already is that of a record being edited.
        let is_editor = name.is_some() && !first.control.value().is_empty();
        (!has_type(&["password"]) && !is_editor).then(|| Self {
            field: first.control.clone(),
            route: without_waits(&first.route),
            has_date: has_type(&["date", "datetime-local"]),
            has_number,
        })
    }
}

fn without_waits(steps: &[Step]) -> Vec<Step> {
    steps.iter().filter(|step| !matches!(step, Step::Wait(_))).cloned().collect()
}

impl Session<'_> {
    /// Learns the list on a fresh page. It is left with no shape if its form makes no rows.
    pub async fn learn_list(&mut self) -> Attempt {
        let has_form = self.list.form.as_ref().map(|form| takes_name(&form.field));
        match has_form {
            Some(true) => self.learn_by_adding().await?,
            Some(false) => return Ok(()),
            None => self.learn_by_control().await?,
        }
        let names = self.names_of_rows(2).await?;
        let view = self.view().await?;
        self.list.first_rows = view.rows.len().saturating_sub(self.past.records.len());
        // A name in two rows is that of a person or a group, and acting on one of them rightly changes the other.
        if names.iter().any(|name| view.count(name) != 1) {
            return Err(Halt::Stuck);
        }
        self.learn_storage(&view, &names[0]).await?;
        self.names_of_rows(2).await?;
        self.list.arrangements = arranging_controls(&self.controls().await?).len();
        self.learn_row_controls().await
    }

    async fn learn_by_adding(&mut self) -> Attempt {
        let record = self.new_record().await?;
        let Filled { record, members, .. } = self.fill_form(record).await?;
        unless_stuck(self.submit(&members, Act::Click).await)?;
        self.settle().await?;
        let is_held = self.controls().await?.controls.iter().any(|control| mentions(control.value(), &record.name));
        let name = record.name.clone();
        let first = if is_held && !self.view().await?.shows(&name) {
            self.list.needs_every_field = true;
            self.restart(self.zone).await?;
            self.add_record().await?
        } else {
            self.past.records.push(record.clone());
            self.go_to_list(|view| view.shows(&name)).await.map(|_| record)?
        };
        let steps = self.past.steps.iter().filter(|step| !matches!(step, Step::Timezone(_))).cloned().collect();
        self.list.first_addition = Some((first.name.clone(), steps));
        let second = self.add_record().await?;
        self.go_to_list(|view| view.shows(&first.name) && view.shows(&second.name)).await?;
        self.list.shape = self.call("shapeOfRowsNamed", json!([first.name, second.name])).await?;
        self.list.shape.as_ref().map(drop).ok_or(Halt::Stuck)
    }

    async fn learn_by_control(&mut self) -> Attempt {
        let family = self.list.row_control.as_ref().ok_or(Halt::Stuck)?.family;
        self.run_where_possible(&self.list.ways[0].clone()).await?;
        let survey = self.controls().await?;
        let keys: Vec<&str> = survey.controls.iter().filter(|it| it.family == family).map(|it| &*it.key).collect();
        self.list.shape = self.call("shapeOfRowsWithControls", json!([keys.first(), keys.get(1)])).await?;
        self.list.shape.as_ref().map(drop).ok_or(Halt::Stuck)
    }

    async fn learn_storage(&mut self, view: &View, name: &str) -> Attempt {
        let titles: Vec<&str> = (0..view.rows.len()).filter_map(|row| view.title_of(row)).chain([name]).collect();
        let stored: View = self.call("readView", json!([null, titles])).await?;
        self.list.is_stored = !stored.stored_names.is_empty() && self.sends_all_writes();
        let has_other_store = self.list.form.is_some()
            && self.sends_all_writes()
            && (self.past.requests > 0 || self.call("hasDatabase", json!([])).await?);
        if !self.list.is_stored && !has_other_store {
            return Ok(());
        }
        self.reload().await?;
        let reloaded = self.past.steps.len();
        match self.go_to_list(|view| view.count(name) > 0).await {
            Ok(_) => self.list.keeps_records = true,
            Err(Halt::Stuck) => return self.restart(self.zone).await,
            Err(halt) => return Err(halt),
        }
        self.list.way_after_reload = without_waits(&self.past.steps[reloaded..]);
        Ok(())
    }

    /// Reloads the list's view, once the app has had time to save.
    pub async fn reload(&mut self) -> Attempt<View> {
        self.wait_for_timers(AUTOSAVE_MS, AUTOSAVE_MS).await?;
        self.run(Step::Reload).await?;
        self.settle().await?;
        let view = self.view_after(&self.list.way_after_reload.clone()).await?;
        self.past.is_just_loaded = true;
        Ok(view)
    }

    pub async fn view_after(&mut self, steps: &[Step]) -> Attempt<View> {
        self.run_where_possible(steps).await?;
        self.settle().await?;
        self.view().await
    }

    /// Adds a record, and goes to where it shows.
    pub async fn add_record(&mut self) -> Attempt<Record> {
        let record = self.new_record().await?;
        self.add(record).await
    }

    pub async fn add(&mut self, record: Record) -> Attempt<Record> {
        let record = self.enter_record(record).await?;
        let has_shape = self.list.shape.is_some();
        self.go_to_list(|view| if has_shape { view.count(&record.name) > 0 } else { view.shows(&record.name) }).await?;
        Ok(record)
    }

    /// The names of at least that many rows that are on show, oldest first. It adds records if it has to.
    pub async fn names_of_rows(&mut self, count: usize) -> Attempt<Vec<String>> {
        if self.list.form.is_none() {
            let view = self.show_list().await?;
            let titles: Vec<String> =
                (0..view.rows.len()).filter_map(|row| view.title_of(row)).map(Into::into).collect();
            return if titles.len() < count { Err(Halt::Stuck) } else { Ok(titles) };
        }
        let view = if self.past.records.is_empty() { View::default() } else { self.show_list().await? };
        self.past.records.retain(|record| view.count(&record.name) > 0);
        let single = self.past.records.iter().map(|record| record.name.clone()).filter(|name| view.count(name) == 1);
        let mut names: Vec<String> = single.collect();
        while names.len() < count {
            names.push(self.add_record().await?.name);
        }
        Ok(names)
    }

    pub async fn show_list(&mut self) -> Attempt<View> {
        self.go_to_list(|view| !view.rows.is_empty()).await
    }

    /// Tries each way to the list until the view passes the test. Those that load the page again come last.
    pub async fn go_to_list(&mut self, is_there: impl Fn(&View) -> bool + Send) -> Attempt<View> {
        let view = self.view().await?;
        if is_there(&view) {
            return Ok(view);
        }
        let known = self.list.ways.len();
        let from_start = [vec![self.open_start()], self.list.ways[0].clone()].concat();
        for (at, way) in [self.list.ways.clone(), vec![vec![Step::Back], from_start]].concat().iter().enumerate() {
            let before = self.past.steps.len();
            self.run_where_possible(way).await?;
            if self.past.steps.len() == before {
                continue;
            }
            self.settle().await?;
            let view = self.view().await?;
            if is_there(&view) {
                if at < known {
                    self.list.ways[..=at].rotate_right(1);
                }
                return Ok(view);
            }
        }
        Err(Halt::Stuck)
    }

    /// Brings up the form by as little of its route as will do. Gives the page's controls, and those of the last step.
    pub async fn open_form(&mut self) -> Attempt<(Survey, Vec<Control>)> {
        let Form { field, route, .. } = self.list.form.clone().ok_or(Halt::Stuck)?;
        let mut survey = self.controls().await?;
        let is_fresh = self.past.steps.iter().all(|step| matches!(step, Step::Wait(_) | Step::Timezone(_)));
        let shortcuts =
            (0..route.len()).rev().filter(|from| !is_fresh || *from == 0).map(|from| route[from..].to_vec());
        let restarts =
            [Step::Press("Escape".into()), self.open_start()].map(|first| [vec![first], route.clone()].concat());
        let mut opened = Vec::new();
        for way in shortcuts.chain(restarts) {
            if survey.offers(&field.key).is_none() && self.can_run(&way[0]).await? {
                self.run_where_possible(&way).await?;
                self.settle().await?;
                let before = std::mem::replace(&mut survey, self.controls().await?);
                opened = revealed(&before, &survey);
            }
        }
        if survey.offers(&field.key).is_some() { Ok((survey, opened)) } else { Err(Halt::Stuck) }
    }

    fn open_start(&self) -> Step {
        Step::Open(self.app().url[Position::BeforePath..].to_owned())
    }
}
