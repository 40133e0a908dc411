//! Expectations. Each is retried, moving the page's clock on, until it holds or times out.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::{Position, Url};
use vibeproof_spec::{ExpectedEffect as Expected, SeeTarget, Step, Target};

use super::Page;
use super::miss::MissReason;
use super::time::WaitBudget;
use crate::{Effect, StepError};

/// What is absent only because the page has not drawn it yet must not count as absent.
pub(super) const RENDER_DELAY: Duration = Duration::from_millis(50);
/// How long a download that has begun may take to end, in real time.
const DOWNLOAD_LIMIT: Duration = Duration::from_secs(30);

impl Page {
    pub(super) fn expectation_waiting(&self) -> WaitBudget {
        WaitBudget::up_to(self.app.timeouts.expectation)
    }

    /// What is still sliding or fading in must not count as absent.
    pub(super) async fn finish_revealing(&mut self) -> Result<(), StepError> {
        let (mut waiting, limit) = (self.expectation_waiting(), self.app.timeouts.expectation.as_millis());
        while self.call("isRevealing", json!([limit])).await? && self.wait_more(&mut waiting).await? {}
        Ok(())
    }

    pub(super) async fn see(&mut self, what: &SeeTarget, wanted: bool) -> Result<(), StepError> {
        if !wanted {
            self.advance_clock(RENDER_DELAY).await?;
            self.finish_revealing().await?;
        }
        let mut waiting = self.expectation_waiting();
        let mut at_first = None;
        while self.is_seen(what).await? != wanted {
            if at_first.is_none() && !matches!(what, SeeTarget::Target(_)) {
                at_first = Some(self.see_failure(what, wanted).await?);
            }
            if !self.wait_more(&mut waiting).await? {
                let last = self.see_failure(what, wanted).await?;
                return Err(StepError::Unmet(combine_failures(
                    at_first.unwrap_or_else(|| last.clone()),
                    last,
                    &waiting,
                )));
            }
        }
        Ok(())
    }

    async fn see_failure(&self, what: &SeeTarget, wanted: bool) -> Result<String, StepError> {
        let (looked_for, found) = match what {
            SeeTarget::Phrase(phrase) => (self.quote(phrase, 200), self.describe_page_text(phrase).await?),
            SeeTarget::AnyPhrase(phrases) => {
                let quoted: Vec<_> = phrases.iter().map(|phrase| self.quote(phrase, 200)).collect();
                (
                    quoted.join(" or "),
                    self.describe_page_text(self.first_shown(phrases).await?.unwrap_or_default()).await?,
                )
            }
            SeeTarget::Target(target) if wanted => {
                (self.quote_target(target), format!("nothing matches; {}", self.describe_alternatives(target).await?))
            }
            SeeTarget::Target(target) => {
                (self.quote_target(target), format!("there is {}", self.list(&self.matches(target).await?.1)))
            }
        };
        Ok(format!("expected {}to see {looked_for}, but {found}", if wanted { "" } else { "not " }))
    }

    async fn is_seen(&self, what: &SeeTarget) -> Result<bool, StepError> {
        Ok(match what {
            SeeTarget::Target(target) => self.matches(target).await?.0 > 0,
            SeeTarget::Phrase(phrase) => self.first_shown(std::slice::from_ref(phrase)).await?.is_some(),
            SeeTarget::AnyPhrase(phrases) => self.first_shown(phrases).await?.is_some(),
        })
    }

    async fn first_shown<'a>(&self, phrases: &'a [String]) -> Result<Option<&'a str>, StepError> {
        let frames = self.foreign_frames().await?;
        for frame in std::iter::once(None).chain(frames.iter().map(Some)) {
            for phrase in phrases {
                if self.call_in(frame, "showsPhrase", &json!([phrase])).await? == true {
                    return Ok(Some(phrase));
                }
            }
        }
        Ok(None)
    }

    /// The end of a `changes` or an `unchanged` step.
    pub(super) async fn expect_pixels(&mut self, step: &Step, that: &Target, before: &str) -> Result<(), StepError> {
        match step {
            Step::Unchanged { .. } => self.expect_no_change(that, before).await,
            _ => self.expect_change(that, before).await,
        }
    }

    async fn expect_no_change(&mut self, that: &Target, before: &str) -> Result<(), StepError> {
        self.advance_clock(RENDER_DELAY).await?;
        let found = match self.try_screenshot_of(that).await? {
            Ok(after) if after == before => return Ok(()),
            Ok(_) => "it changed",
            Err(miss) if miss.reason == MissReason::Ambiguous => return Err(self.miss_error(that, miss).await),
            Err(_) => "it is gone",
        };
        Err(StepError::Unmet(format!("expected {} to look the same, but {found}", self.quote_target(that))))
    }

    async fn expect_change(&mut self, that: &Target, before: &str) -> Result<(), StepError> {
        let mut waiting = self.expectation_waiting();
        loop {
            let miss = match self.try_screenshot_of(that).await? {
                Ok(after) if after != before => return Ok(()),
                other => other.err(),
            };
            if !self.wait_more(&mut waiting).await? {
                return Err(match miss {
                    Some(miss) if miss.reason == MissReason::Ambiguous => self.miss_error(that, miss).await,
                    Some(_) => {
                        StepError::Unmet(format!("expected {} to change, but it is gone", self.quote_target(that)))
                    }
                    None => StepError::Unmet(format!(
                        "expected {} to change, but it looks the same",
                        self.quote_target(that)
                    )),
                });
            }
        }
    }

    pub(super) async fn expect_effect(&mut self, expected: &Expected) -> Result<(), StepError> {
        if *expected == Expected::Sound(false) {
            self.advance_clock(RENDER_DELAY).await?;
        }
        let mut waiting = self.expectation_waiting();
        while let Some(failure) = self.effect_failure(expected).await? {
            if !self.wait_more(&mut waiting).await? {
                return Err(StepError::Unmet(failure));
            }
        }
        Ok(())
    }

    async fn effect_failure(&self, expected: &Expected) -> Result<Option<String>, StepError> {
        let effects = self.tab().activity.borrow().page.effects.clone();
        let title: String;
        let (wanted, phrase, texts): (_, _, Vec<_>) = match expected {
            Expected::Url(pattern) => {
                let here = self.tab().activity.borrow().url.clone();
                let (wanted, found) = (self.quote(pattern, 200), self.quote(&self.short_address(), 200));
                return Ok((!address_matches(&here, pattern))
                    .then(|| format!("expected the address {wanted}, but it is {found}")));
            }
            Expected::Sound(wanted) => {
                let failure = if *wanted {
                    "expected a sound, but none was played"
                } else {
                    "expected no sound, but one was played"
                };
                return Ok((effects.contains(&Effect::Sound) != *wanted).then(|| failure.to_owned()));
            }
            Expected::Title(phrase) => {
                title = self.call("pageTitle", json!([])).await?;
                ("in the page's title", phrase, vec![&title])
            }
            Expected::Download { name, text } => return self.download_failure(name, text.as_deref()).await,
            Expected::Clipboard(phrase) => {
                let copied =
                    effects.iter().filter_map(|it| if let Effect::Clipboard { text } = it { Some(text) } else { None });
                ("on the clipboard", phrase, copied.rev().take(1).collect())
            }
            Expected::Dialog(phrase) => {
                let shown = effects
                    .iter()
                    .filter_map(|it| if let Effect::Dialog { message } = it { Some(message) } else { None });
                ("in a dialog", phrase, shown.collect())
            }
        };
        for text in &texts {
            if self.call("holdsPhrase", json!([text, phrase])).await? {
                return Ok(None);
            }
        }
        let found = texts.last().map_or("nothing".to_owned(), |text| self.quote(text, 200));
        Ok(Some(format!("expected {} {wanted}, but found {found}", self.quote(phrase, 200))))
    }

    async fn download_failure(&self, pattern: &str, phrase: Option<&str>) -> Result<Option<String>, StepError> {
        let mut activity = self.tab().activity.subscribe();
        let found = activity
            .borrow()
            .page
            .downloads
            .iter()
            .rposition(|it| glob_matches(&it.name.to_lowercase(), &pattern.to_lowercase()));
        let Some(at) = found else {
            let names: Vec<_> = activity.borrow().page.downloads.iter().map(|it| self.quote(&it.name, 100)).collect();
            let found = if names.is_empty() { "nothing".to_owned() } else { format!("only {}", names.join(", ")) };
            return Ok(Some(format!("expected the download {}, but got {found}", self.quote(pattern, 100))));
        };
        let Some(phrase) = phrase else { return Ok(None) };
        let ended = activity.wait_for(|activity| activity.lost.is_some() || activity.page.downloads[at].ended);
        tokio::time::timeout(DOWNLOAD_LIMIT, ended).await.map(drop).ok();
        let path = activity.borrow().page.downloads[at].path.clone();
        let Ok(bytes) = fs_err::tokio::read(path).await else {
            return Ok(Some(format!("the download {} did not finish", self.quote(pattern, 100))));
        };
        // In a CSV file a comma parts two numbers, and does not continue one.
        let text = String::from_utf8_lossy(&bytes);
        let parted = [&*text, phrase].map(|text| text.replace(',', " , "));
        let holds: Value = self.call("holdsPhrase", json!(parted)).await?;
        let (wanted, found) = (self.quote(phrase, 200), self.quote(&text, 300));
        Ok((holds != true).then(|| format!("expected the download to hold {wanted}, but it holds {found}")))
    }
}

/// Reports the first failure as well as the last, since a running app changes while an expectation waits.
pub(super) fn combine_failures(first: String, last: String, waiting: &WaitBudget) -> String {
    if first == last {
        return last;
    }
    let news = last.split_once(", but ").filter(|(wanted, _)| first.starts_with(wanted)).map_or(&*last, |(_, it)| it);
    format!("{first}; {} s later {news}", waiting.spent().as_secs_f32())
}

/// Whether the text is the pattern, where `*` stands for any text.
fn glob_matches(text: &str, pattern: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return text == pattern };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1))).is_some()
}

/// Compares the parts that the pattern writes: the origin, query and fragment count only if they are there.
fn address_matches(address: &str, pattern: &str) -> bool {
    let Ok(url) = Url::parse(address) else { return false };
    let same = |found: &str, wanted: &str| {
        let [found, wanted] = [found, wanted].map(|part| percent_decode_str(part).decode_utf8_lossy());
        glob_matches(&found, &wanted) || glob_matches(found.trim_end_matches('/'), wanted.trim_end_matches('/'))
    };
    let (rest, fragment) = pattern.split_once('#').map_or((pattern, None), |(rest, part)| (rest, Some(part)));
    let (place, query) = rest.split_once('?').map_or((rest, None), |(rest, part)| (rest, Some(part)));
    let found = if place.contains("://") { &url[..Position::AfterPath] } else { url.path() };
    (place.is_empty() || same(found, place) || same(found.trim_start_matches('/'), place))
        && query.is_none_or(|query| same(url.query().unwrap_or_default(), query))
        && fragment.is_none_or(|fragment| same(url.fragment().unwrap_or_default(), fragment))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_compared_in_the_parts_that_are_written() {
        let address = "http://localhost:3000/caf%C3%A9/7/?tab=a#/top";
        for pattern in ["/café/7", "café/*", "/café/7?tab=*", "#/top", "http://localhost:*/café/7", "*/7/#/top"] {
            assert!(address_matches(address, pattern), "{pattern}");
        }
        for pattern in ["/", "/café", "/café/7?tab=b", "/café/7#/end", "http://localhost:4000/café/7", "/*/8"] {
            assert!(!address_matches(address, pattern), "{pattern}");
        }
    }
}
