//! The app under test, and what may be done to it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use url::{Host, Url};
use vibeproof_spec::{Device, Step, Variables};

use crate::{Author, BrowserError, Policy, StorageState};

/// The size of the window, in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl Viewport {
    pub const DESKTOP: Self = Self { width: 1280, height: 800 };
    pub const PHONE: Self = Self { width: 375, height: 667 };
}

/// How long a page is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// How far the page's clock may move while an action waits for its target.
    pub action: Duration,
    /// How far the page's clock may move while an expectation waits to hold.
    pub expectation: Duration,
    /// The processor time that the page may use without answering, before it counts as hung.
    pub hang: Duration,
    /// How long to keep retrying a server that refuses connections or says that it is not ready.
    pub server: Duration,
}

impl Timeouts {
    const DEFAULT: Self = Self {
        action: Duration::from_secs(5),
        expectation: Duration::from_secs(2),
        hang: Duration::from_secs(4),
        server: Duration::from_secs(30),
    };
}

impl Default for Timeouts {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// The app under test. Make one with [`AppUnderTest::generated`] or [`AppUnderTest::foreign`], then set what differs.
#[derive(Clone, Debug)]
pub struct AppUnderTest {
    pub url: Url,
    pub policy: Policy,
    /// Whether a host other than loopback may be opened.
    pub allow_remote: bool,
    /// Who wrote the steps. It covers the loading of the page too, and [`crate::Page::set_author`] changes it.
    pub author: Author,
    /// What every fresh page starts with, such as a login.
    pub storage: StorageState,
    /// Whose login `storage` is, if Setup named them. Steps start as this person.
    pub person: Option<String>,
    /// The other people that Setup logged in.
    pub other_people: Vec<(String, StorageState)>,
    /// The values behind `${env.NAME}` and `${unique}`. Those in `env` are kept out of all that a page reports.
    pub variables: Variables,
    /// What the path of an upload is relative to: the spec's folder.
    pub folder: PathBuf,
    /// Runs in a function in each top document, after the clock is replaced and before the app's own scripts.
    pub init_script: Option<Arc<str>>,
    /// Seeds `Math.random`, and `crypto` too where no write can reach a server. `None` leaves them random.
    pub seed: Option<u32>,
    /// What the page's clock reads at first. `None` is the moment that the page is opened.
    pub date: Option<SystemTime>,
    /// An IANA name. `None` is this machine's zone.
    pub timezone: Option<String>,
    pub device: Device,
    pub viewport: Viewport,
    pub timeouts: Timeouts,
    /// Whether `fill` types a short text key by key, so that the app meets each prefix as it does with a person.
    pub types_by_key: bool,
}

impl AppUnderTest {
    /// An app that Vibeproof built. Its runs repeat: every page gets the same seed and date.
    pub fn generated(url: Url) -> Self {
        Self { policy: Policy::GENERATED, ..Self::foreign(url, false) }.repeatable()
    }

    /// Somebody else's app. Pages do not share a seed or date, since ids made of them would collide in its database.
    pub fn foreign(url: Url, allow_writes: bool) -> Self {
        Self {
            url,
            policy: Policy::foreign(allow_writes),
            allow_remote: false,
            author: Author::Tool,
            storage: StorageState::default(),
            person: None,
            other_people: Vec::new(),
            variables: Variables { unique: unique_word(), ..Variables::default() },
            folder: PathBuf::new(),
            init_script: None,
            seed: None,
            date: None,
            timezone: None,
            device: Device::Desktop,
            viewport: Viewport::DESKTOP,
            timeouts: Timeouts::default(),
            types_by_key: false,
        }
    }

    /// Pins the seed and the date where they are not set, so that the same steps give the same page every time.
    #[must_use]
    pub fn repeatable(self) -> Self {
        Self { seed: self.seed.or(Some(1)), date: self.date.or_else(|| Some(SystemTime::now())), ..self }
    }

    /// The same app, for steps by `author`.
    #[must_use]
    pub fn by(&self, author: Author) -> Self {
        Self { author, ..self.clone() }
    }

    /// The names of the people that Setup logged in.
    pub fn logged_in_people(&self) -> impl Iterator<Item = &str> {
        self.person.iter().chain(self.other_people.iter().map(|(name, _)| name)).map(String::as_str)
    }

    /// What Setup left in that person's browser. `None` is whoever acts before any `as` step.
    pub fn login_of(&self, name: Option<&str>) -> Option<&StorageState> {
        let Some(name) = name.map(str::to_lowercase) else { return Some(&self.storage) };
        let first = self.person.iter().map(|person| (person, &self.storage));
        let mut logins = first.chain(self.other_people.iter().map(|(person, storage)| (person, storage)));
        logins.find(|(person, _)| person.to_lowercase() == name).map(|(_, storage)| storage)
    }

    /// Everybody who acts in these steps, in lower case. A person with no name is the empty string.
    pub fn people_in(&self, steps: &[Step]) -> BTreeSet<String> {
        let starts_unnamed = !matches!(steps.first(), Some(Step::As(_) | Step::Together(_)));
        let named = steps.iter().flat_map(Step::walk).flat_map(|step| match step {
            Step::As(name) => vec![name.as_str()],
            Step::Together(people) => people.iter().map(|(name, _)| name.as_str()).collect(),
            _ => Vec::new(),
        });
        named.chain(starts_unnamed.then(|| self.person.as_deref().unwrap_or_default())).map(str::to_lowercase).collect()
    }

    /// Refuses an address that is not HTTP, or not on this machine unless that is allowed.
    pub fn check_address(&self, url: &Url) -> Result<(), BrowserError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(BrowserError::NotHttp { url: self.variables.redact(url.as_str()) });
        }
        if self.allow_remote || is_loopback(url) {
            return Ok(());
        }
        Err(BrowserError::RemoteHost { host: self.variables.redact(url.host_str().unwrap_or_default()) })
    }
}

/// Letters only, so that it is valid in a name, an address or a slug.
fn unique_word() -> String {
    std::iter::repeat_with(fastrand::lowercase).take(10).collect()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        // Dev servers print 0.0.0.0 as their address, and it leads to this machine.
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(address: &str) -> bool {
        let url = Url::parse(address).unwrap();
        AppUnderTest::foreign(url.clone(), false).check_address(&url).is_ok()
    }

    #[test]
    fn only_http_on_this_machine_is_admitted() {
        for address in ["http://localhost:3000", "https://app.localhost/", "http://127.0.0.9", "http://[::1]:80"] {
            assert!(admitted(address), "{address}");
        }
        for address in ["http://app.test", "http://localhost.test", "http://localhost@app.test", "file:///tmp/a"] {
            assert!(!admitted(address), "{address}");
        }
    }
}
