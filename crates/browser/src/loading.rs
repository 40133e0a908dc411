//! What a tab is still loading, and how long each thing is worth waiting for.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;
use url::{Position, Url};

use crate::locked;

/// The app's own code may be compiled on demand.
const CODE_TIMEOUT: Duration = Duration::from_secs(90);
const API_TIMEOUT: Duration = Duration::from_secs(20);
const ASSET_TIMEOUT: Duration = Duration::from_secs(3);
/// A read that takes this long, and is sent again with no input in between, is a long poll.
const POLL_TIME: Duration = Duration::from_secs(2);

/// Addresses, without their queries, whose requests stay open on purpose. All tabs share them.
pub(crate) type LongPolls = Arc<Mutex<HashSet<String>>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Load {
    /// The page has asked to navigate, and the request is yet to come.
    Leaving,
    Parsing,
    /// The page has asked for a download, and the browser is yet to announce it.
    Download,
    Request(String),
}

/// Decides how long a request is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoadKind {
    Code,
    ApiRead,
    ApiWrite,
    Asset,
    None,
}

struct PendingLoad {
    url: Option<Url>,
    loader: String,
    need: LoadKind,
    since: Instant,
    until: Instant,
}

pub(crate) struct Loading {
    pending: HashMap<Load, PendingLoad>,
    slow_reads: HashSet<String>,
    long_polls: LongPolls,
}

fn endpoint(url: &Url) -> &str {
    &url[..Position::AfterPath]
}

impl Loading {
    pub fn new(long_polls: LongPolls) -> Self {
        Self { pending: HashMap::new(), slow_reads: HashSet::new(), long_polls }
    }

    /// Until when the work under way is worth waiting for. `None` means that the tab is quiet.
    pub fn busy_until(&self) -> Option<Instant> {
        let now = Instant::now();
        self.pending.values().map(|work| work.until).filter(|&until| until > now).max()
    }

    pub fn is_parsing(&self) -> bool {
        self.pending.contains_key(&Load::Parsing)
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// A request that is repeated after this may have been caused by the step, so it is not taken for a long poll.
    pub fn begin_step(&mut self) {
        self.slow_reads.clear();
    }

    pub fn begin(&mut self, work: Load) {
        let need = if work == Load::Parsing { LoadKind::Code } else { LoadKind::Asset };
        self.insert(work, None, "", need);
    }

    pub fn begin_request(&mut self, id: &str, url: Url, loader: &str, need: LoadKind) {
        let mut long_polls = locked(&self.long_polls);
        let overdue =
            self.pending.values().filter(|work| work.need == LoadKind::ApiRead && work.until < Instant::now());
        long_polls.extend(overdue.filter_map(|work| Some(endpoint(work.url.as_ref()?).to_owned())));
        // socket.io marks its long polls with `transport=polling`.
        if self.slow_reads.contains(endpoint(&url)) || url.query().is_some_and(|it| it.contains("transport=polling")) {
            long_polls.insert(endpoint(&url).to_owned());
        }
        let need = if need == LoadKind::ApiRead && long_polls.contains(endpoint(&url)) { LoadKind::None } else { need };
        drop(long_polls);
        self.insert(Load::Request(id.to_owned()), Some(url), loader, need);
    }

    fn insert(&mut self, work: Load, url: Option<Url>, loader: &str, need: LoadKind) {
        let limit = match need {
            LoadKind::Code => CODE_TIMEOUT,
            LoadKind::ApiRead | LoadKind::ApiWrite => API_TIMEOUT,
            LoadKind::Asset => ASSET_TIMEOUT,
            LoadKind::None => Duration::ZERO,
        };
        let since = Instant::now();
        self.pending.insert(work, PendingLoad { url, loader: loader.to_owned(), need, since, until: since + limit });
    }

    /// Returns the address, if the work was a request that had not ended yet.
    pub fn end(&mut self, work: &Load) -> Option<Url> {
        let PendingLoad { url, need, since, .. } = self.pending.remove(work)?;
        if need == LoadKind::ApiRead && since.elapsed() > POLL_TIME {
            self.slow_reads.extend(url.as_ref().map(|url| endpoint(url).to_owned()));
        }
        url
    }

    /// Forgets all that the documents before this one were loading.
    pub fn begin_document(&mut self, loader: &str) {
        self.pending.retain(|_, work| work.loader == loader);
        self.slow_reads.clear();
        self.begin(Load::Parsing);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a read that takes five seconds. Returns whether it was waited for.
    fn slow_read(loading: &mut Loading) -> bool {
        loading.begin_request("1", "http://localhost/events?after=1".parse().unwrap(), "", LoadKind::ApiRead);
        let awaited = loading.busy_until().is_some();
        loading.pending.values_mut().for_each(|work| work.since -= Duration::from_secs(5));
        loading.end(&Load::Request("1".into()));
        awaited
    }

    #[test]
    fn a_slow_read_is_waited_for_until_it_repeats_by_itself() {
        let mut loading = Loading::new(LongPolls::default());
        assert!(slow_read(&mut loading));
        loading.begin_step();
        assert!(slow_read(&mut loading));
        assert!(!slow_read(&mut loading));
        assert!(!slow_read(&mut Loading::new(loading.long_polls)));
    }
}
