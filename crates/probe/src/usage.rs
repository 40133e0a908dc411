//! The controls that an app was found to have, and which of them some steps used.
//!
//! `page/usage.js` hears each event that reaches a control, however the step aimed at it, and names the control by a hash
//! of its handlers. No source text leaves the page.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use vibeproof_spec::{Step, Variables};

use crate::map::ControlMap;
use crate::survey::SCRIPT;
use crate::{Control, ControlKind};

/// More controls than this with the same code are taken for one, as the keys of a keyboard or the cells of a board.
const MAX_DISTINCT: usize = 8;

/// The init script whose reports [`Usage::read`] takes.
pub fn usage_script() -> Arc<str> {
    static WATCHING: LazyLock<Arc<str>> =
        LazyLock::new(|| format!("{};\n__vibeproofProbe.watchUsage();", *SCRIPT).into());
    WATCHING.clone()
}

/// A control, or all those that repeat it in other rows.
#[derive(Clone, Debug, PartialEq)]
pub struct FoundControl {
    /// As in `the button "Save"`.
    pub description: String,
    pub label: String,
    /// From the start to where it first showed.
    pub steps: Vec<Step>,
    /// The index of the earlier control that brought it up.
    pub opener: Option<usize>,
    /// Shared by the fields of a form, and by controls side by side that run the same code.
    pub group: (bool, u32),
    identity: Identity,
}

#[derive(Clone, Debug, PartialEq)]
struct Identity {
    code: u32,
    name: Name,
    /// Of a link within the app, without the origin.
    address: Option<String>,
}

/// What tells a control from others that run the same code.
#[derive(Clone, Debug, PartialEq)]
enum Name {
    Whole(String),
    /// The rest is data, as in "Delete Milk".
    FirstWord(String),
    /// All of it is data, as on a card.
    Any,
}

/// A label without its numbers, which change while the control stays the same.
fn without_numbers(label: &str) -> String {
    let letters = label.to_lowercase().replace(|c: char| c.is_numeric() || "()".contains(c), " ");
    letters.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn first_word(label: &str) -> String {
    without_numbers(label).split(' ').next().unwrap_or_default().to_owned()
}

impl Identity {
    /// `alike` are the controls on its page with the same code, itself included.
    fn of(control: &Control, code: u32, alike: &[&Control], page_url: &str) -> Self {
        let is_shared =
            |it: &&Control| alike.iter().filter(|other| first_word(&other.label) == first_word(&it.label)).count() > 1;
        let is_field = control.field.is_some();
        // As "Star Tea" and "Remove Tea" do, where one handler serves all the buttons of a row.
        let rest = |it: &Control| it.label.split_once(' ').map(|(_, rest)| rest.to_owned());
        let shares_data =
            rest(control).is_some() && alike.iter().filter(|other| rest(other) == rest(control)).count() > 1;
        let is_in_row = control.in_row || (!is_field && shares_data && is_shared(&control));
        let repeats = is_in_row || (alike.len() > MAX_DISTINCT && !is_field && !control.navigates);
        let name = match control.kind {
            // Its label may be what it shows now.
            ControlKind::Dropdown | ControlKind::Surface if alike.len() == 1 => Name::Any,
            _ if repeats && !alike.iter().all(is_shared) => Name::Any,
            // A list may have had one row when it was seen.
            _ if repeats || (alike.len() == 1 && !is_field) => Name::FirstWord(first_word(&control.label)),
            _ => Name::Whole(without_numbers(&control.label)),
        };
        let origin = page_url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        let address = control.href.as_ref().filter(|href| !href.ends_with('#')).and_then(|it| it.strip_prefix(&origin));
        Self { code, name, address: address.filter(|it| it.starts_with('/')).map(String::from) }
    }

    fn answers_to(&self, code: u32, label: &str) -> bool {
        self.code == code
            && match &self.name {
                Name::Whole(name) => *name == without_numbers(label),
                Name::FirstWord(word) => *word == first_word(label),
                Name::Any => true,
            }
    }
}

/// In the order found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoundControls {
    pub controls: Vec<FoundControl>,
    index_by_key: HashMap<String, usize>,
}

impl FoundControls {
    /// Adds the controls of a page that are new. `opener` is the key of the control that led there.
    pub(crate) fn add(&mut self, page: &[&Control], url: &str, steps: &[Step], opener: Option<&str>) {
        let opener = opener.and_then(|key| self.index_by_key.get(key)).copied();
        for control in page.iter().filter(|control| !control.hint || control.click_wired && control.wired) {
            let Some(code) = control.code else { continue };
            let alike: Vec<&Control> = page.iter().copied().filter(|other| other.code == control.code).collect();
            let identity = Identity::of(control, code, &alike, url);
            let is_same = |known: &FoundControl| {
                known.identity.answers_to(code, &control.label)
                    || (identity.address.is_some() && known.identity.address == identity.address)
            };
            let index = self.controls.iter().position(is_same).unwrap_or_else(|| {
                self.controls.push(FoundControl {
                    description: control.describe(),
                    label: control.label.clone(),
                    steps: steps.to_vec(),
                    opener,
                    group: control.form.map_or((false, code), |form| (true, form)),
                    identity: identity.clone(),
                });
                self.controls.len() - 1
            });
            self.index_by_key.entry(control.key.clone()).or_insert(index);
        }
    }

    /// Those that the probe met.
    pub(crate) fn of(map: &ControlMap) -> Self {
        let (mut found, known) = (Self::default(), map.in_order(|_| true));
        for page in known.chunk_by(|one, other| one.seen_at == other.seen_at) {
            let (first, controls) = (page[0], page.iter().map(|it| &it.control).collect::<Vec<_>>());
            let opener = known.iter().find(|it| it.order < first.order && it.reveals.contains(&first.control.key));
            found.add(&controls, &first.url, &first.route, opener.map(|it| it.control.key.as_str()));
        }
        found
    }

    /// The same, without the values of `${env.NAME}`.
    #[must_use]
    pub(crate) fn redacted(mut self, variables: &Variables) -> Self {
        for control in &mut self.controls {
            (control.description, control.label) =
                (variables.redact(&control.description), variables.redact(&control.label));
            control.steps =
                control.steps.iter().map_while(|step| variables.redact(&step.to_string()).parse().ok()).collect();
        }
        self
    }
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(untagged)]
enum Use {
    Page { address: String },
    Control { code: u32, label: String },
}

/// What some steps used.
pub struct Usage(HashSet<Use>);

impl Usage {
    /// From what [`usage_script`] reported.
    pub fn read(entries: &[String]) -> Self {
        Self(entries.iter().filter_map(|entry| serde_json::from_str(entry).ok()).collect())
    }

    /// A link counts as used too if its page was opened in another way.
    pub fn includes(&self, FoundControl { identity, .. }: &FoundControl) -> bool {
        self.0.iter().any(|used| match used {
            Use::Page { address } => identity.address.as_ref() == Some(address),
            Use::Control { code, label } => identity.answers_to(*code, label),
        })
    }
}
