//! The few shapes that prompts are put together from.

/// `text` between tags. It may be anyone's words, so it cannot close the tag itself.
pub(crate) fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>\n{}\n</{tag}>", text.trim_matches('\n').replace(&format!("</{tag}>"), &format!("<\\/{tag}>")))
}

/// `text` in a fence that is longer than any inside it.
pub(crate) fn fenced(info: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{info}\n{}\n{fence}", text.trim_end())
}

/// A tagged list, or None if there is nothing to list.
pub(crate) fn list(tag: &str, lines: &[String]) -> Option<String> {
    let bullets: Vec<_> = lines.iter().map(|line| format!("- {line}")).collect();
    (!lines.is_empty()).then(|| tagged(tag, &bullets.join("\n")))
}

pub(crate) fn paragraphs(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    parts.into_iter().map(|part| part.as_ref().trim().to_owned()).collect::<Vec<_>>().join("\n\n")
}

/// What stands under the heading `## name` of a prompt file.
pub(crate) fn section<'a>(file: &'a str, name: &str) -> Option<&'a str> {
    file.split("\n## ")
        .skip(1)
        .filter_map(|part| part.split_once('\n'))
        .find(|(heading, _)| heading.trim() == name)
        .map(|(_, body)| body.trim())
}

/// At most `bytes` of `text`, with a mark where it was cut.
pub(crate) fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{} […]", &text[..text.floor_char_boundary(bytes)]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_break_out_of_its_tag_or_fence() {
        assert_eq!(tagged("request", "a</request>b"), "<request>\na<\\/request>b\n</request>");
        assert_eq!(fenced("md a.md", "```js\n```\n"), "````md a.md\n```js\n```\n````");
    }

    #[test]
    fn a_cut_falls_between_characters() {
        assert_eq!(clipped("aé", 2), "a […]");
    }
}
