//! Fills a form with values by which its record can be told from every other.

use jiff::ToSpan;
use jiff::civil::Date;
use vibeproof_spec::Step;

use super::session::{Attempt, Halt, Session, unless_stuck};
use crate::forms::{MAX_FIELDS, needed_choice};
use crate::operate::Act;
use crate::wording::Meaning;
use crate::{Control, ControlKind, Field, Survey, values};

/// The first word of each is a record's name. The first two share a letter, so that an index keeps them together, and
/// the list is in no order, so that a sort moves rows.
const TITLES: &str = "Walnut Grove, Wagtail Bay, Yarrow Green, Quince Lane, Bramble Way, Tamarisk Row, Larkspur End, \
    Damson Yard, Sorrel Field, Hawthorn Gate, Foxglove Bank, Osprey Point, Juniper Hill, Campion Walk, Nuthatch Wood, \
    Redwing Park, Gorse Common, Teasel Moor, Kestrel Ridge, Bulrush Pond, Vetch Meadow, Linnet Close, Dunlin Shore, \
    Samphire Cove, Hornbeam Rise, Firecrest Top, Oxlip Dale, Merganser Isle, Cowslip Mead, Pipit Heath";

/// Above any day of the month, so that a row's date is not taken for one.
const AMOUNTS: [f64; 7] = [43.0, 67.0, 38.0, 76.0, 54.0, 83.0, 62.0];
/// Cutting it off and rounding it give different numbers.
const FRACTION: f64 = 0.75;
/// Further than the "tomorrow" that apps write in words.
const DAYS_AHEAD: i32 = 4;

/// How much of a form is filled.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detail {
    /// The name, empty number fields and what is marked as required. The form may want more.
    #[default]
    Least,
    /// Also the numbers that have a default, so that the record differs from another of its name.
    Numbers,
    /// Every field, with days ahead and second choices, so that what is lost or altered shows.
    Unusual,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub detail: Detail,
    pub name: String,
    /// The name, with the rest of what was typed into its field.
    pub title: String,
    /// What was entered in the other fields, each with its label.
    pub values: Vec<(String, Entered)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entered {
    Text(String),
    Number { value: f64, declares_decimals: bool },
    Day(Date),
}

/// A form whose fields are filled.
pub struct Filled {
    pub record: Record,
    /// Its controls, as they were last seen.
    pub members: Vec<Control>,
    /// The buttons that came up with it.
    pub opened: Vec<Control>,
}

/// Whether a record's name can be typed into it.
pub fn takes_name(control: &Control) -> bool {
    control.kind == ControlKind::Field && control.field.as_ref().is_some_and(values::takes_free_text)
}

/// The usable controls of `now` that could not be used `before`.
pub fn revealed(before: &Survey, now: &Survey) -> Vec<Control> {
    now.usable().filter(|control| before.offers(&control.key).is_none()).cloned().collect()
}

pub fn members(survey: &Survey, field: &str) -> Vec<Control> {
    let form = survey.control(field).and_then(|control| control.form);
    let belongs = |control: &&Control| control.key == field || (form.is_some() && control.form == form);
    survey.controls.iter().filter(belongs).cloned().collect()
}

impl Session<'_> {
    /// A record whose name this session has not used and the page does not show.
    pub async fn new_record(&mut self) -> Attempt<Record> {
        let shown = if self.app().policy.fresh_data { Default::default() } else { self.view().await? };
        let mut unused = TITLES.split(", ").filter_map(|title| Some((title.split_once(' ')?.0, title)));
        let is_free = |name: &str| !self.past.names.iter().any(|used| used == name) && !shown.shows(name);
        let (name, title) = unused.find(|(name, _)| is_free(name)).ok_or(Halt::Stuck)?;
        self.past.names.push(name.to_owned());
        Ok(Record { name: name.to_owned(), title: title.to_owned(), ..Record::default() })
    }

    /// Opens the list's form and fills it.
    pub async fn fill_form(&mut self, mut record: Record) -> Attempt<Filled> {
        let field = self.list.form.as_ref().ok_or(Halt::Stuck)?.field.key.clone();
        let (mut survey, opened) = self.open_form().await?;
        let serial = self.past.entries;
        self.past.entries += 1;
        let mut done: Vec<String> = Vec::new();
        while done.len() < MAX_FIELDS {
            let is_next = |control: &Control| control.is_usable() && !control.submits && !done.contains(&control.key);
            let Some(next) = members(&survey, &field).into_iter().find(is_next) else { break };
            done.push(next.key.clone());
            if next.key == field && takes_name(&next) {
                self.act(&next, Act::Fill(values::fitted(&next, &record.title))).await?;
                continue;
            }
            let steps = self.past.steps.len();
            let entered = unless_stuck(self.enter(&next, &survey, record.detail, serial).await)?.flatten();
            record.values.extend(entered.map(|entered| (next.label.clone(), entered)));
            // A choice may bring up another field.
            if next.kind != ControlKind::Field && self.past.steps.len() > steps {
                survey = self.controls().await?;
            }
        }
        let members = members(&survey, &field);
        self.list.is_beside_form = opened.is_empty();
        self.list.form_has_button = members.iter().any(|control| control.submits);
        self.list.form_has_cancel = opened.iter().any(|control| control.means(Meaning::Cancels));
        Ok(Filled { record, members, opened })
    }

    async fn enter(
        &mut self,
        control: &Control,
        survey: &Survey,
        detail: Detail,
        serial: usize,
    ) -> Attempt<Option<Entered>> {
        let (chooses, fills_all) = (detail == Detail::Unusual, self.list.needs_every_field);
        let is_required = control.label.contains('*') || control.field.as_ref().is_some_and(|field| field.required);
        match (control.kind, &control.field) {
            (ControlKind::Field, Some(field)) => {
                let is_number = values::is_numeric(field);
                let is_set = !field.value.is_empty() && field.value != "0";
                let is_wanted = match detail {
                    Detail::Unusual => true,
                    Detail::Numbers if is_number => true,
                    _ => !is_set && (is_number || is_required || fills_all),
                };
                if !is_wanted {
                    return Ok(None);
                }
                let unusual = unusual_value(field, survey.today, serial);
                let unusual = unusual.filter(|_| chooses || (is_number && (!fills_all || detail == Detail::Numbers)));
                let text = match &unusual {
                    Some(Entered::Number { value, .. }) => value.to_string(),
                    Some(Entered::Day(day)) if field.r#type == "date" => day.to_string(),
                    Some(Entered::Day(day)) => format!("{day}T10:30"),
                    _ if is_set => return Ok(None),
                    // Apps refuse a second record with the same address.
                    _ => values::plausible(control, survey.today, serial)
                        .replace('@', &format!("{}@", self.past.names.len() + serial)),
                };
                self.act(control, Act::Fill(text.clone())).await?;
                Ok(unusual.or_else(|| values::takes_free_text(field).then_some(Entered::Text(text))))
            }
            (ControlKind::Select, Some(field)) if chooses && field.options.len() > 1 => {
                let option = field.options[1].clone();
                self.act(control, Act::Choose(option.clone())).await?;
                Ok(Some(Entered::Text(option)))
            }
            (ControlKind::Dropdown, _) if chooses || fills_all => {
                self.pick_entry(control, survey, usize::from(chooses)).await
            }
            _ => match needed_choice(control, survey) {
                Some(act) => self.act(control, act).await.map(|()| None),
                None => Ok(None),
            },
        }
    }

    /// Opens a custom dropdown, and picks the entry at that place or else its last.
    pub async fn pick_entry(&mut self, dropdown: &Control, closed: &Survey, place: usize) -> Attempt<Option<Entered>> {
        self.act(dropdown, Act::Click).await?;
        self.settle_briefly().await?;
        let mut entries = revealed(closed, &self.controls().await?);
        entries.retain(|entry| entry.field.is_none());
        let entry = entries.get(place).or(entries.last()).ok_or(Halt::Stuck)?;
        self.act(entry, Act::Click).await?;
        self.settle_briefly().await?;
        Ok(Some(Entered::Text(entry.label.clone())))
    }

    /// Uses the form's button, or Enter if it has none.
    pub async fn submit(&mut self, members: &[Control], act: Act) -> Attempt {
        match (members.iter().find(|control| control.submits), act) {
            (Some(button), act) => self.act(button, act).await,
            (None, Act::Click) => self.run(Step::Press("Enter".into())).await,
            (None, _) => Err(Halt::Stuck),
        }
    }

    /// Adds the record, and leaves the page wherever that leads.
    pub async fn enter_record(&mut self, record: Record) -> Attempt<Record> {
        let Filled { record, members, .. } = self.fill_form(record).await?;
        self.submit(&members, Act::Click).await?;
        self.settle().await?;
        self.past.records.push(record.clone());
        Ok(record)
    }
}

/// A number or a day that is easy to find in a row, and that shows whether decimals are kept.
fn unusual_value(field: &Field, today: Date, serial: usize) -> Option<Entered> {
    if matches!(field.r#type.as_str(), "date" | "datetime-local") {
        let ahead = match () {
            () if field.meanings.contains(&Meaning::Birth) => -11_000,
            () if field.meanings.contains(&Meaning::End) => DAYS_AHEAD * 4,
            () => DAYS_AHEAD,
        };
        // The days before and after must lie in the same month, and not be taken for its number.
        let is_plain = |day: &Date| (2..=27).contains(&day.day()) && (day.day() - day.month()).abs() > 1;
        let day = today.saturating_add(ahead.days()).series(1.day()).find(is_plain)?;
        let limit = |text: &str| text.get(..10)?.parse::<Date>().ok();
        let allowed = limit(&field.min).unwrap_or(Date::MIN)..=limit(&field.max).unwrap_or(Date::MAX);
        return allowed.contains(&day).then_some(Entered::Day(day));
    }
    let is_amount = field.meanings.contains(&Meaning::Amount);
    let step = field.step.parse::<f64>().ok();
    let declares_decimals = field.step == "any" || step.is_some_and(|step| [0.001, 0.01, 0.05, 0.25].contains(&step));
    let takes_decimals = declares_decimals || (is_amount && field.r#type == "text");
    let takes_any_whole = field.r#type == "number"
        && step.is_none_or(|step| step <= 1.0)
        && !field.meanings.contains(&Meaning::Year)
        && (is_amount || !field.max.is_empty());
    let value = AMOUNTS[serial % AMOUNTS.len()] + if takes_decimals { FRACTION } else { 0.0 };
    let allowed = field.min.parse().unwrap_or(f64::MIN)..=field.max.parse().unwrap_or(f64::MAX);
    ((takes_decimals || takes_any_whole) && field.r#type != "range" && allowed.contains(&value))
        .then_some(Entered::Number { value, declares_decimals })
}
