//! What the scripts in `page/` say of a page at one moment.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vibeproof_browser::{Page, PageTarget, StepError, join_modules};
use vibeproof_runner::AppPage;
use vibeproof_spec::Target;

use crate::wording::{Meaning, WORDS};

pub(crate) static SCRIPT: LazyLock<Arc<str>> = LazyLock::new(|| {
    let modules = join_modules(&[
        include_str!("../page/words.js"),
        include_str!("../page/wiring.js"),
        include_str!("../page/fingerprint.js"),
        include_str!("../page/activity.js"),
        include_str!("../page/covers.js"),
        include_str!("../page/forms.js"),
        include_str!("../page/icons.js"),
        include_str!("../page/controls.js"),
        include_str!("../page/content.js"),
        include_str!("../page/canvas.js"),
        include_str!("../page/deletion.js"),
        include_str!("../page/boxes.js"),
        include_str!("../page/clipped_text.js"),
        include_str!("../page/hover.js"),
        include_str!("../page/finger.js"),
        include_str!("../page/unreachable.js"),
        include_str!("../page/rows.js"),
        include_str!("../page/usage.js"),
        include_str!("../page/main.js"),
    ]);
    format!("(() => {{\nconst WORDS = {WORDS};\n{modules}\n}})()").into()
});

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Survey {
    pub url: String,
    /// In the order drawn.
    pub controls: Vec<Control>,
    pub(crate) today: jiff::civil::Date,
    /// A hash of the document, its fields, canvases and storage.
    pub(crate) print: u32,
    pub(crate) stored: u32,
    pub(crate) stored_bytes: usize,
    pub(crate) headings: Vec<String>,
    pub(crate) fill: Fill,
    pub(crate) trouble: Option<Trouble>,
    pub(crate) asks_to_log_in: bool,
    pub(crate) hears_keys: bool,
    pub(crate) game: Option<Game>,
    pub(crate) leaks: Vec<Leak>,
    pub(crate) broken_images: Vec<String>,
    pub(crate) overflow: Option<Overflow>,
    pub(crate) activity: Activity,
}

impl Survey {
    pub(crate) fn normalized<P>(mut self, page: &AppPage<P>) -> Self {
        (self.url, self.broken_images) = page.normalize((self.url, self.broken_images));
        self.controls.iter_mut().for_each(|control| control.href = page.normalize(control.href.take()));
        self
    }

    pub(crate) fn control(&self, key: &str) -> Option<&Control> {
        self.controls.iter().find(|control| control.key == key)
    }

    /// The controls that a person could use now.
    pub fn usable(&self) -> impl Iterator<Item = &Control> {
        self.controls.iter().filter(|control| control.is_usable())
    }

    pub(crate) fn offers(&self, key: &str) -> Option<&Control> {
        self.control(key).filter(|control| control.is_usable())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlKind {
    #[default]
    Button,
    Link,
    Field,
    Select,
    /// A combobox that is not a `select`.
    Dropdown,
    Checkbox,
    Radio,
    Slider,
    File,
    /// It has no role, but the pointer says that it can be clicked.
    Clickable,
    /// It takes clicks without saying so.
    Surface,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Control {
    pub kind: ControlKind,
    /// Close to the accessible name, with a word for a bare icon.
    pub label: String,
    /// The same from one render to the next.
    pub key: String,
    /// Shared by controls that stand in the same place of the tree and run the same code.
    pub family: u32,
    /// A hash of the handlers that answer it, wherever it stands. An option of a dropdown has none.
    pub(crate) code: Option<u32>,
    /// It repeats in the rows of a list.
    pub in_row: bool,
    pub disabled: bool,
    /// It is marked as the chosen one of its group.
    pub current: bool,
    pub checked: bool,
    /// It is a link, a tab or part of a navigation bar.
    pub navigates: bool,
    pub href: Option<String>,
    /// Numbers the forms of one survey.
    pub form: Option<u32>,
    /// It sends its form.
    pub submits: bool,
    pub field: Option<Field>,
    /// What its label suggests, or else its icon.
    pub(crate) meanings: Vec<Meaning>,
    pub(crate) address_meanings: Vec<Meaning>,
    /// Its label may be in a language whose words are known.
    pub(crate) understood: bool,
    /// It has no words, and yet is known to be no arrow, refresh or other control that may rightly do nothing.
    pub(crate) action_icon: bool,
    /// It is in the open menu of one of a list's rows.
    pub(crate) in_row_menu: bool,
    /// Some code would hear it being used.
    pub(crate) wired: bool,
    pub(crate) click_wired: bool,
    pub(crate) double_click: bool,
    pub(crate) focusable: bool,
    pub(crate) dimmed: bool,
    /// It is there to be hovered over or dragged.
    pub(crate) hint: bool,
    pub(crate) holds_controls: bool,
    pub(crate) is_logo: bool,
    pub(crate) opens_tab: bool,
    pub(crate) missing_anchor: bool,
    /// It has an id, by which a script could find it.
    pub(crate) named: bool,
    pub(crate) cover: Option<Cover>,
    /// The place of its row in a list of records. Only a survey that is given the list has this and the next two.
    pub(crate) row: Option<usize>,
    #[serde(default)]
    pub(crate) opens_menu: bool,
    /// It is in the heading of a table's column.
    #[serde(default)]
    pub(crate) in_heading: bool,
}

impl Control {
    pub fn is_usable(&self) -> bool {
        !self.disabled && matches!(self.cover, None | Some(Cover::Bar))
    }

    pub(crate) fn value(&self) -> &str {
        self.field.as_ref().map_or("", |field| &field.value)
    }

    /// Empty if it is not a field.
    pub(crate) fn input_type(&self) -> &str {
        self.field.as_ref().filter(|_| self.kind == ControlKind::Field).map_or("", |field| &field.r#type)
    }

    /// As in `the button "Save"`.
    pub(crate) fn describe(&self) -> String {
        let noun = match self.kind {
            ControlKind::Button => "button",
            ControlKind::Link => "link",
            ControlKind::Field | ControlKind::File => "field",
            ControlKind::Select | ControlKind::Dropdown => "dropdown",
            ControlKind::Checkbox => "checkbox",
            ControlKind::Radio => "radio button",
            ControlKind::Slider => "slider",
            ControlKind::Clickable | ControlKind::Surface => "clickable element",
        };
        if self.label.is_empty() { format!("an unnamed {noun}") } else { format!("the {noun} \"{}\"", self.label) }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    /// The input's type, or `textarea`.
    pub r#type: String,
    /// Of a `select`, the chosen option's label.
    pub value: String,
    pub options: Vec<String>,
    pub(crate) meanings: Vec<Meaning>,
    pub(crate) placeholder: String,
    pub(crate) min: String,
    pub(crate) max: String,
    pub(crate) step: String,
    pub(crate) accept: String,
    pub(crate) required: bool,
    pub(crate) min_length: usize,
    pub(crate) max_length: Option<usize>,
}

/// What lies over a control. `page/covers.js` tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cover {
    Unseen,
    Veil,
    Patch,
    Bar,
    Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fill {
    #[default]
    Content,
    /// Only the header, navigation and footer.
    Shell,
    Loading,
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trouble {
    NotFound,
    /// "Something went wrong", as an error boundary says.
    Apology,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Game {
    /// The page or its code says that input steers the canvas.
    pub promised: bool,
    pub likely: bool,
    /// Letters that the instructions name.
    pub keys: Vec<String>,
}

/// A value such as `NaN` in the page's text.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Leak {
    pub token: String,
    /// The token in its own element's text.
    pub own: String,
    pub shown: String,
    pub place: String,
    pub doubtful: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Overflow {
    pub pixels: u32,
    pub culprit: String,
}

/// What happened since the survey before. `page/activity.js` explains each.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Activity {
    /// False after input means that the document is a new one.
    pub heard: bool,
    pub print_at_press: Option<u32>,
    pub restless: bool,
    pub instant: bool,
    pub reshaped: bool,
    pub acted: bool,
    pub refused: bool,
    pub unfinished_ms: u64,
    pub draws_frames: bool,
    pub interval_ms: Option<u64>,
}

/// A survey, unless the page still has work in hand. Then there is only its `print`.
#[derive(Deserialize)]
pub(crate) struct QuickSurvey {
    pub activity: Activity,
    pub print: Option<u32>,
    pub survey: Option<Survey>,
}

/// Calls a function of `page/main.js`, with the items of a JSON array as its arguments.
pub(crate) async fn call<T: DeserializeOwned>(
    page: &mut Page,
    function: &str,
    arguments: Value,
) -> Result<T, StepError> {
    page.evaluate(&format!("__vibeproofProbe.{function}(...{arguments})")).await
}

/// Looks at a page without touching it. What it says can hold secrets.
pub async fn survey(page: &mut Page) -> Result<Survey, StepError> {
    if let Some(survey) = page.evaluate("globalThis.__vibeproofProbe?.survey() ?? null").await? {
        return Ok(survey);
    }
    page.evaluate(&format!("{}, __vibeproofProbe.survey()", *SCRIPT)).await
}

/// A survey whose addresses are the same on every instance of the app.
pub(crate) async fn survey_app(page: &mut AppPage) -> Result<Survey, StepError> {
    Ok(survey(page).await?.normalized(page))
}

/// A target that finds this control of the last survey and nothing else, if it is still there.
pub async fn target_of(page: &mut Page, control: &Control) -> Result<Option<Target>, StepError> {
    Ok(call::<Option<PageTarget>>(page, "targetOfControl", json!([control.key, control.label])).await?.map(Into::into))
}
