//! Finds the comments that stand in for code which the model did not write.

use oxc::allocator::Allocator;

use super::format_fault;
use crate::parse::{self, Unparsed};
use crate::pattern::regex;
use crate::text::{is_one_of, line_around, lines_at};
use crate::{Diagnostic, paths};

const CODE: &str = "code component components file implementation implementations logic jsx markup imports handlers \
    functions function methods styles css hooks app ui routes definitions declarations render";
const OTHER: &str = "rest remainder remaining existing previous other others original more same similar unchanged \
    omitted truncated etc continue continues continued keep";
const LONGEST_WORDS: usize = 18;

/// The first elision in `text` that the file did not have `before`.
pub(super) fn find(path: &str, text: &str, before: Option<&str>) -> Option<Diagnostic> {
    if !paths::is_script(path) && paths::extension(path) != "css" {
        return None;
    }
    let is_new = |line: &str| before.is_none_or(|before| !before.contains(line.trim()));
    let suspects: Vec<_> = lines_at(text)
        .filter_map(|(start, line)| Some((start + suspect(line, &text[start + line.len()..])?, line)))
        .filter(|(_, line)| is_new(line) || line.trim().len() < 4)
        .map(|(at, _)| at)
        .collect();
    let at = confirmed(path, text, &suspects)?;
    let line: String = text[line_around(text, at)].trim().chars().take(120).collect();
    let fault = format_fault("elided", format!("{path} has `{line}` in place of code, so it was not used"));
    Some(fault.at_offset(path, text, at).with_suggestion("Write every line of the file, or use SEARCH/REPLACE edits."))
}

/// The first suspect that is not inside a string or the page's text.
fn confirmed(path: &str, text: &str, suspects: &[usize]) -> Option<usize> {
    let first = *suspects.first()?;
    if !paths::is_script(path) {
        return Some(first);
    }
    let arena = Allocator::default();
    let mut suspects = suspects.iter().copied();
    match parse::parse(&arena, path, text) {
        Ok(program) => suspects
            .find(|&at| program.comments.binary_search_by_key(&at, |comment| comment.span.start as usize).is_ok()),
        Err(Unparsed::Errors(errors)) => {
            let stopped_near = |at: usize| errors[0].at >= at && text[at..errors[0].at].lines().count() <= 2;
            suspects.find(|&at| text[at..].starts_with(['/', '<']) || stopped_near(at))
        }
        Err(_) => None,
    }
}

/// Where the line has a comment, or bare dots, that read like an elision.
fn suspect(line: &str, after: &str) -> Option<usize> {
    let code = line.trim_start();
    let Some((at, opener)) = ["//", "/*", "<!--"].iter().filter_map(|opener| Some((line.find(opener)?, opener))).min()
    else {
        let is_dots = matches!(code.trim_end(), "..." | "…") || code.starts_with("... ") || code.starts_with("[...]");
        let hollow = || ["{ ... }", "{...}", "[...]", "(...)"].iter().find_map(|hollow| line.find(hollow));
        return is_dots.then(|| line.len() - code.len()).or_else(hollow);
    };
    let comment = line[at + opener.len()..].split("*/").next()?.trim_end_matches("-->");
    let is_alone = line[..at].trim_end().is_empty() || line[..at].trim_end().ends_with(['{', '[', '(']);
    let after = after.trim_start();
    // Code after it makes `Rest of the app` a heading. More comment after it makes `...` part of a sample.
    let heads_code = !after.is_empty()
        && !after.starts_with(['}', ')', ']'])
        && !after.starts_with("</")
        && !after.starts_with("export default");
    let says_so = [
        "...",
        "…",
        "unchanged",
        "same",
        "as before",
        "as is",
        "omitted",
        "brevity",
        "truncated",
        "keep existing",
        "不变",
    ];
    let is_outspoken = says_so.iter().any(|phrase| comment.to_lowercase().contains(phrase));
    let is_in_sample = comment.trim() == "..." && after.starts_with("//") && comment.starts_with("  ");
    (is_elision(comment, is_alone) && (is_outspoken || !heads_code) && !is_in_sample).then_some(at)
}

fn is_elision(comment: &str, is_alone: bool) -> bool {
    let comment = comment.replace('…', "...").to_lowercase();
    let comment = comment.trim_matches([' ', '*', '(', ')', '[', ']', '-']);
    let words: Vec<_> = comment.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |list| words.iter().any(|word| is_one_of(word, list));
    if words.is_empty() {
        return comment == "..." && is_alone;
    }
    if ["其余代码", "其他代码", "代码保持不变", "省略其"].iter().any(|phrase| comment.contains(phrase))
    {
        return is_alone && words.len() <= 3 && (comment.contains("...") || comment.ends_with("不变"));
    }
    if words.len() > LONGEST_WORDS || !has(OTHER) && !has("here brevity before") {
        return false;
    }
    // `...rest` is spread syntax, and `...and then` carries on from the comment before.
    let opens_with_dots = comment.strip_prefix("...").is_some_and(|after| {
        let after = after.trim_start_matches([' ', '(']);
        let leads = words.iter().take(3).any(|word| is_one_of(word, OTHER));
        let is_spread = comment.starts_with("...rest ") && !after.starts_with("rest of");
        !is_spread && !is_one_of(words[0], "and then but so or") && (leads || has(CODE) || has("unchanged"))
    });
    if opens_with_dots || comment.contains(';') || comment.contains(". ") && !comment.contains("...") {
        return opens_with_dots;
    }
    let sentence = words.join(" ");
    let names_the_rest = regex!(
        r"^(the |all |all the |your )?(rest of|remainder of|remaining|existing|previous|other|original) (\w+ ){0,6}(unchanged|the same|as before|as is|omitted|here|follows|truncated)( (from|as|for)( \w+){1,3})?$|^(todo )?(implement|add|write) the (rest|remaining)( \w+){0,4}$|^(the )?(rest|remainder) of (the |your )?(\w+ )?\w+$|^(keep|insert|paste) (the |your |all )?(existing|previous|rest of)( \w+){1,2}( here| unchanged| as is)?$|^keep existing code|(omitted|removed|truncated|skipped) for brevity$|^(\w+ ){1,3}(unchanged|(remains?|stays?) (unchanged|the same))$"
    );
    let stands_for_code = regex!(
        r"^((the )?rest (is |remains |stays )?(unchanged|the same)|everything else (is |remains |stays )?(unchanged|the same)|(omitted|truncated) for brevity|(same|unchanged) (as|from) (before|the previous version)|(your |the )?(code|implementation) (goes )?here)$"
    );
    is_alone
        && has(CODE)
        && (names_the_rest.is_match(&sentence) || comment.ends_with("...") && is_one_of(words[0], OTHER))
        || is_alone && stands_for_code.is_match(&sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_flagged(line: &str) -> bool {
        find("App.tsx", &format!("export default function App() {{\n  {line}\n}}\n"), None).is_some()
    }

    #[test]
    fn elisions_are_found() {
        for line in [
            "// ...",
            "...",
            "// ... existing code ...",
            "// …rest of the component",
            "// ... (same as before)",
            "// ... 47 more states",
            "// Rest of the code remains the same",
            "// rest of your component",
            "// rest unchanged",
            "// TODO: implement the rest of the component",
            "/* existing handlers unchanged */",
            "// [Previous imports remain the same]",
            "// ... keep existing code (state and effects)",
            "// Other handlers...",
            "// implementation omitted for brevity",
            "function save() { /* ... */ }",
            "function save() { ... }",
            "return <p>{/* ... rest of the JSX ... */}</p>;",
            "// ... 其余代码保持不变",
        ] {
            assert!(is_flagged(line), "{line}");
        }
    }

    #[test]
    fn honest_comments_and_strings_are_not() {
        for line in [
            "// Prices are in cents, so the rest of the code never rounds.",
            "// The rest of the app reads this through context",
            "// Other rows stay the same",
            "// Previous code used a timer; same as before, but cheaper.",
            "// Existing styles stay unchanged in dark mode",
            "// ...rest holds the other props",
            "// ...and then the rest fade out",
            "// Wait for more input...",
            "// Keep the existing order",
            "return <div>\n{/* Rest of the app */}\n<main />\n</div>;",
            "// <List>\n//   ...\n// </List>",
            "// Add more questions as needed",
            "return state; // unchanged",
            "const sample = `\n// ... existing code ...\n`;",
            "const hint = '// rest of the code';",
            "return <p>\n...\n</p>;",
            "return <p>Loading (...)</p>;",
        ] {
            assert!(!is_flagged(line), "{line}");
        }
    }
}
