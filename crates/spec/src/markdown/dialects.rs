//! Rewrites Gherkin, Jira's markup and escaped Markdown as plain Markdown. Every line keeps its number.

use std::sync::LazyLock;

use regex::Regex;

use super::gherkin;
use super::steps::unescape;

/// Google Docs escapes the Markdown that was typed or pasted into it.
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(?:\\[-+*] |(?:\\#)+ |\\#+ |\\\*\\\*|\\`\\`\\`|[0-9]+\\[.)] )").expect("a valid pattern")
});
static JIRA_HEADING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^h([1-6])\. ").expect("a valid pattern"));
static JIRA_BULLET: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^ ?([*#]+) ").expect("a valid pattern"));
static JIRA_CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\{(?:code|noformat)(?::(?:language=)?([a-z]*)[^{}]*)?\}\s*$").expect("a valid pattern")
});
static JIRA_STYLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{(?:panel|color|quote|info|note|toc)(?::[^{}]*)?\}|\{\{([^{}]*)\}\}").expect("a valid pattern")
});

#[derive(Clone, Copy, PartialEq)]
enum Fence {
    Code,
    EscapedCode,
    Gherkin,
}

pub fn to_markdown(source: &str, has_gherkin: bool) -> String {
    let lines: Vec<&str> = source.split('\n').collect();
    let is_jira = JIRA_HEADING.is_match(source);
    let is_comment = |line: &str| line.trim().is_empty() || line.trim_start().starts_with(['#', '@']);
    let first = lines.iter().find(|line| !is_comment(line) || line.starts_with("##"));
    let mut in_feature_file = has_gherkin && first.is_some_and(|line| gherkin::feature(line).is_some());
    let mut fence = None;
    let rewritten = lines.iter().enumerate().map(|(index, typed)| {
        let is_escaped = fence == Some(Fence::EscapedCode) || (fence.is_none() && ESCAPED.is_match(typed));
        let mut line = if is_escaped { unescape(typed) } else { (*typed).to_owned() };
        if is_jira {
            line = JIRA_CODE.replace(&line, "```$1").into_owned();
        }
        if let Some(language) = line.trim().strip_prefix("```").filter(|language| !language.contains('`')) {
            let is_gherkin = matches!(language.trim(), "gherkin" | "feature" | "cucumber")
                || (language.is_empty() && lines.get(index + 1).is_some_and(|next| gherkin::opens(next)));
            let before = fence;
            fence = match fence {
                Some(_) => None,
                None if is_gherkin => Some(Fence::Gherkin),
                None if is_escaped => Some(Fence::EscapedCode),
                None => Some(Fence::Code),
            };
            return if before.or(fence) == Some(Fence::Gherkin) { String::new() } else { line };
        }
        in_feature_file &= !line.starts_with("##");
        match fence {
            Some(Fence::Gherkin) => gherkin::to_markdown(&line),
            Some(_) => line,
            None if in_feature_file => gherkin::to_markdown(&line),
            None if is_jira => from_jira(&line),
            // Indented, it would be code.
            None if has_gherkin && gherkin::opens(&line) => line.trim_start().to_owned(),
            None => line,
        }
    });
    rewritten.collect::<Vec<_>>().join("\n")
}

fn from_jira(line: &str) -> String {
    let line = JIRA_STYLE.replace_all(line, "$1");
    if let Some(found) = JIRA_HEADING.captures(&line) {
        return format!("{} {}", "#".repeat(found[1].parse().unwrap_or(1)), &line[found[0].len()..]);
    }
    match JIRA_BULLET.captures(&line) {
        Some(found) => format!("{}- {}", "  ".repeat(found[1].len() - 1), &line[found[0].len()..]),
        None => line.into_owned(),
    }
}
