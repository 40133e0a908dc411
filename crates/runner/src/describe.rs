//! What a model is told of a page besides its snapshot.

use vibeproof_browser::{Effect, Page};

use crate::text::excerpt;

const GROUPS: &str = include_str!("../page/groups.js");

/// The last few things that the page did without showing them, a line each.
pub fn noteworthy(effects: &[Effect]) -> impl Iterator<Item = String> + use<> {
    // What did not load may be our doing, and a console may quote the app's source.
    let is_told = |effect: &&Effect| {
        !matches!(
            effect,
            Effect::Request { .. }
                | Effect::Blocked { .. }
                | Effect::ConsoleError { .. }
                | Effect::FailedRequest { status: None, .. }
        )
    };
    let mut lines: Vec<String> =
        effects.iter().filter(is_told).map(|effect| format!("({})", excerpt(&effect.to_string(), 200))).collect();
    lines.dedup();
    lines.split_off(lines.len().saturating_sub(4)).into_iter()
}

/// The text, after a line for each set of cards, rows or bare icons that only a CSS selector can name.
pub async fn with_groups(page: &mut Page, text: String) -> String {
    // The lines are a help and no more, so a page that cannot give them goes without.
    let groups: Vec<(String, u32, String)> = page.evaluate(GROUPS).await.unwrap_or_default();
    let line = |(selector, count, first): (String, u32, String)| {
        let first = excerpt(&page.variables_mut().redact(&first).replace('\n', " "), 40);
        format!(
            "({{ css: {selector:?} }} matches {count}{}{first})",
            if first.is_empty() { "" } else { ", the first: " }
        )
    };
    groups.into_iter().map(line).chain([text]).collect::<Vec<_>>().join("\n")
}
