//! Opens the views of one version on given storage, sends its forms, and records what it shows and stores.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::Deserialize;
use vibeproof_browser::{AppUnderTest, Browser, Page, StepError, StorageState, Timeouts};
use vibeproof_probe::{ControlKind, fill_steps, survey, target_of};
use vibeproof_spec::Step;

use super::values::{Entries, UNREADABLE, parse};
use crate::Result;

const MOST_VIEWS: usize = 20;
const MOST_CLICKS: usize = 4;
/// Page time for a view to slide in, and for a debounced write.
const AFTER_CLICK: Step = Step::Wait(Duration::from_millis(400));
const AFTER_WRITE: Step = Step::Wait(Duration::from_secs(1));

/// How to get to a view from a fresh page.
#[derive(Clone, Default)]
struct Route {
    steps: Vec<Step>,
    clicks: usize,
    /// Its last click sends a form, which makes most apps write all that they hold in memory.
    submits: bool,
    navigates: bool,
}

pub struct View {
    route: Route,
    /// In lower case.
    text: String,
    /// A hash of the text and of how the page is drawn.
    look: u64,
    /// After a form, those that the next load reads.
    pub keys_read: Vec<String>,
    pub storage: StorageState,
}

impl View {
    pub fn follows_form(&self) -> bool {
        self.route.submits
    }

    /// What the app has stored and could read again, with IndexedDB as one more entry.
    pub fn readable(&self) -> Entries {
        let local = &self.storage.local;
        let refused: Vec<_> =
            local.iter().filter_map(|(key, value)| Some((key.split_once(UNREADABLE)?.0, value))).collect();
        let is_readable =
            |(key, value): &(&String, &String)| !key.contains(UNREADABLE) && !refused.contains(&(key, value));
        let mut entries: Entries =
            local.iter().filter(is_readable).map(|(key, value)| (key.clone(), value.clone())).collect();
        if !self.storage.databases.is_empty() {
            entries.insert("indexedDB".into(), serde_json::Value::from(self.storage.databases.clone()).to_string());
        }
        entries
    }

    /// The readable entries that differ from those that the app started with.
    pub fn written(&self, start: &Entries) -> Entries {
        let mut entries = self.readable();
        entries.retain(|key, value| start.get(key).is_none_or(|before| parse(before) != parse(value)));
        entries
    }
}

pub struct Crawl<'a> {
    browser: &'a Browser,
    subject: AppUnderTest,
    /// The first is the page as it loads.
    views: Vec<View>,
}

impl<'a> Crawl<'a> {
    /// None if the app fails as it loads.
    pub async fn of(browser: &'a Browser, subject: &AppUnderTest) -> Result<Option<Self>> {
        let mut crawl = Self { browser, subject: observed(subject), views: Vec::new() };
        let Some(loaded) = crawl.load(&crawl.subject.storage.local).await? else { return Ok(None) };
        let size = |storage: &StorageState| storage.local.values().map(String::len).sum::<usize>();
        let (mut queue, mut tried) = (vec![Route::default()], HashSet::new());
        for _ in 0..MOST_VIEWS {
            queue.sort_by_key(|route| (!route.submits, !route.navigates, route.clicks));
            if queue.is_empty() {
                break;
            }
            let Some((mut view, mut page)) = visit(browser, &loaded, queue.remove(0)).await? else { continue };
            let is_new = crawl.views.iter().all(|known| known.look != view.look);
            // What follows a deletion would look like a loss.
            let has_deleted = crawl.views.first().is_some_and(|first| size(&view.storage) < size(&first.storage));
            if is_new && !has_deleted && view.route.clicks < MOST_CLICKS {
                queue.extend(
                    unless_app_fails(routes_on(&mut page, &loaded, &view.route, &mut tried).await)?.unwrap_or_default(),
                );
            }
            drop(page);
            if view.follows_form() {
                let next_load = AppUnderTest { storage: view.storage.clone(), ..loaded.clone() };
                if let Some((reloaded, _)) = visit(browser, &next_load, Route::default()).await? {
                    view.keys_read = reloaded.keys_read;
                }
            }
            if is_new || view.follows_form() {
                crawl.views.push(view);
            }
        }
        Ok(crawl.views.first().is_some_and(|first| first.route.clicks == 0).then_some(crawl))
    }

    /// The app with the storage that one load leaves. Data that shows only on the first load is as good as lost.
    async fn load(&self, local: &Entries) -> Result<Option<AppUnderTest>> {
        let storage = StorageState { local: local.clone(), ..self.subject.storage.clone() };
        let subject = AppUnderTest { storage, ..self.subject.clone() };
        let loaded = visit(self.browser, &subject, Route::default()).await?;
        Ok(loaded.map(|(view, _)| AppUnderTest { storage: view.storage, ..subject }))
    }

    pub fn first_view(&self) -> &View {
        &self.views[0]
    }

    /// The views after which no data should be missing: the first, and those after a form.
    pub fn saves(&self) -> impl Iterator<Item = &View> {
        self.views.iter().filter(|view| view.route.clicks == 0 || view.follows_form())
    }

    pub fn keys_read(&self) -> BTreeSet<&str> {
        self.views.iter().flat_map(|view| &view.keys_read).map(String::as_str).collect()
    }

    pub fn shows_text(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.views.iter().any(|view| view.text.contains(&text))
    }

    /// Whether any view looks different on other data.
    pub async fn looks_different_on(&self, other: &Entries) -> Result<bool> {
        let Some(loaded) = self.load(other).await? else { return Ok(true) };
        for view in &self.views {
            let seen = visit(self.browser, &loaded, view.route.clone()).await?;
            if seen.is_none_or(|(seen, _)| seen.look != view.look) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the app, on other data, has written something different by the time of this view.
    pub async fn writes_differently_on(&self, other: &Entries, view: &View) -> Result<bool> {
        let Some(loaded) = self.load(other).await? else { return Ok(true) };
        let Some((seen, _)) = visit(self.browser, &loaded, view.route.clone()).await? else { return Ok(true) };
        // A key that the app left alone both times differs only because the data does.
        let (written, readable) = (view.written(&self.subject.storage.local), [view.readable(), seen.readable()]);
        let mut keys = written.into_keys().chain(seen.written(other).into_keys());
        Ok(keys.any(|key| readable[0].get(&key).map(|it| parse(it)) != readable[1].get(&key).map(|it| parse(it))))
    }
}

fn observed(subject: &AppUnderTest) -> AppUnderTest {
    let timeouts = Timeouts { action: Duration::from_millis(500), ..subject.timeouts };
    AppUnderTest { init_script: Some(include_str!("../../page/view.js").into()), timeouts, ..subject.clone() }
}

/// The page as it loads, with nothing clicked. None if the app fails.
pub async fn first_load(browser: &Browser, subject: &AppUnderTest) -> Result<Option<View>> {
    Ok(visit(browser, &observed(subject), Route::default()).await?.map(|(view, _)| view))
}

/// What `page/view.js` reports.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    text: String,
    drawing: String,
    keys_read: Vec<String>,
}

/// None if the app fails on the way.
async fn visit(browser: &Browser, subject: &AppUnderTest, route: Route) -> Result<Option<(View, Page)>> {
    let mut page = browser.page(subject).await?;
    let look = async {
        page.settle().await?;
        page.run(&AFTER_WRITE).await?;
        for step in &route.steps {
            page.run(step).await?;
        }
        let Shown { text, drawing, keys_read } = page.evaluate("__vibeproofView()").await?;
        let mut hasher = DefaultHasher::new();
        (&text, drawing).hash(&mut hasher);
        Ok(View { route, text: text.to_lowercase(), look: hasher.finish(), keys_read, storage: page.storage().await? })
    };
    Ok(unless_app_fails(look.await)?.map(|view| (view, page)))
}

fn unless_app_fails<T>(result: std::result::Result<T, StepError>) -> Result<Option<T>> {
    match result {
        Err(StepError::Browser(ours)) => Err(ours.into()),
        result => Ok(result.ok()),
    }
}

/// The routes that go one click further, for each control not tried yet. One row stands for its list.
async fn routes_on(
    page: &mut Page,
    subject: &AppUnderTest,
    from: &Route,
    tried: &mut HashSet<String>,
) -> std::result::Result<Vec<Route>, StepError> {
    use ControlKind::{Button, Clickable, Link, Radio, Surface};
    let survey = survey(page).await?;
    let mut routes = Vec::new();
    for control in survey.usable().filter(|it| matches!(it.kind, Button | Link | Clickable | Surface | Radio)) {
        let identity =
            if control.in_row && !control.navigates { control.family.to_string() } else { control.key.clone() };
        if !control.is_harmless(subject) || !tried.insert(identity) {
            continue;
        }
        let Some(target) = target_of(page, control).await? else { continue };
        let mut form = survey.clone();
        form.controls.retain(|field| control.submits && field.form == control.form);
        let click = vec![Step::Click(target), if control.submits { AFTER_WRITE } else { AFTER_CLICK }];
        let steps = [from.steps.clone(), fill_steps(page, &form).await?, click].concat();
        routes.push(Route { steps, clicks: from.clicks + 1, submits: control.submits, navigates: control.navigates });
    }
    Ok(routes)
}
