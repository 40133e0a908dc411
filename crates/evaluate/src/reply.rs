//! Reading a model's reply as blocks, whatever Markdown it wrapped them in.

use std::sync::LazyLock;

use regex::Regex;

/// `CHECK FR-001 (edge): text`, and the list of steps under it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    /// In capitals.
    pub keyword: String,
    /// The words between the keyword and the colon.
    pub names: Vec<String>,
    pub text: String,
    /// YAML, or empty.
    pub steps: String,
}

impl Block {
    pub fn names(&self, name: &str) -> bool {
        self.names.iter().any(|written| written.eq_ignore_ascii_case(name))
    }

    /// For `ANSWER id: yes, because…`.
    pub fn yes_or_no(&self) -> Option<(bool, &str)> {
        let text = self.text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (word, reason) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
        let yes = match word.to_lowercase().as_str() {
            "yes" => true,
            "no" => false,
            _ => return None,
        };
        Some((yes, reason.trim_start_matches([' ', ',', '.', ':', ';', '-', '–', '—', '*'])))
    }
}

/// Between a keyword and its colon. As a count in the pattern, it would take 9 MB for the life of the process.
const MOST_NAME_CHARACTERS: usize = 80;

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let keywords =
        "cases|check|fix|outdated|fault|drop|look|skip|answer|pass|partial|fail|missing|quote|prepare|try|defect";
    let pattern = format!(r"^[\s#>*_`\d.)•-]*(?i:({keywords}))\b([\w\s,.()\[\]*`/&-]*?)(?:[:：]|\s[–—-]\s|$)(.*)$");
    Regex::new(&pattern).expect("a valid pattern")
});

fn header(line: &str) -> Option<Block> {
    let found = HEADER.captures(line).filter(|found| found[2].chars().count() <= MOST_NAME_CHARACTERS)?;
    let words = found[2].split(|c: char| !(c.is_alphanumeric() || "-_.".contains(c)));
    let names: Vec<String> =
        words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty()).map(Into::into).collect();
    let keyword = found[1].to_uppercase();
    // `- check: Terms` is a step, and "Look at this:" is prose.
    let names_an_id = names.first().is_some_and(|name| name.contains(|c: char| c.is_ascii_digit()));
    let is_plain = matches!(keyword.as_str(), "ANSWER" | "QUOTE");
    let text = found[3].trim().trim_matches(['*', '`']).trim().to_owned();
    (keyword == found[1] || names_an_id || is_plain).then(|| Block { keyword, names, text, steps: String::new() })
}

/// The blocks of a reply. Prose between them is passed over.
pub(crate) fn blocks(reply: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    // How deep the open block's list is indented, once it has begun.
    let mut indent: Option<usize> = None;
    let mut open = false;
    for line in reply.trim_start_matches('\u{feff}').lines().map(|line| line.replace('\u{a0}', " ")) {
        let content = line.trim_start_matches([' ', '\t']);
        let depth = line.len() - content.len();
        let continues_a_step = open && indent.is_some_and(|indent| depth > indent);
        if let Some(block) = header(&line).filter(|block| !continues_a_step || !block.names.is_empty()) {
            blocks.push(block);
            (indent, open) = (None, true);
            continue;
        }
        let Some(block) = blocks.last_mut().filter(|_| open && !content.trim().is_empty()) else { continue };
        let item = ["- ", "* ", "• "].iter().find_map(|bullet| content.strip_prefix(bullet));
        match (item, indent) {
            _ if continues_a_step && !content.starts_with("```") => {
                block.steps += &format!("{}\n", &line[indent.unwrap_or(0)..]);
            }
            (Some(item), _) => {
                indent.get_or_insert(depth);
                block.steps += &format!("- {}\n", item.trim_end());
            }
            (None, Some(_)) => open = content.starts_with("# "),
            (None, None) => {}
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reply: &str) -> Vec<String> {
        let shown =
            |block: Block| format!("{} {} | {} | {}", block.keyword, block.names.join(" "), block.text, block.steps);
        blocks(reply).into_iter().map(shown).collect()
    }

    #[test]
    fn markdown_around_a_block_changes_nothing() {
        let plain = read("CHECK FR-001 (edge): Adds\n- check: Terms\n- see: Done");
        assert_eq!(plain, ["CHECK FR-001 edge | Adds | - check: Terms\n- see: Done\n"]);
        for reply in [
            "Look at these:\n\n### CHECK FR-001 (edge): Adds\n\n```yaml\n- check: Terms\n- see: Done\n```\n- a remark",
            "\u{feff}**CHECK FR-001 [edge]:** Adds\r\n  - check: Terms\r\n\r\n  - see: Done\r\nThat is all.\r\n- Bye",
            "```\n1. Check FR-001 (edge) — Adds\n* check: Terms\n# now look\n* see: Done\n```",
        ] {
            assert_eq!(read(reply), plain, "{reply}");
        }
    }

    #[test]
    fn nested_steps_keep_their_shape() {
        let steps = "- changes:\n    that: Board\n    after:\n      - check: Grid\n";
        assert_eq!(
            read(&format!("FIX C2: x\n{steps}FAULT C3: y")),
            [format!("FIX C2 | x | {steps}"), "FAULT C3 | y | ".into()]
        );
    }

    #[test]
    fn an_answer_starts_with_yes_or_no() {
        let answers = blocks("- ANSWER a: **Yes** — tidy\nAnswer b: no.\nANSWER c: nothing to say");
        let read: Vec<_> = answers.iter().map(Block::yes_or_no).collect();
        assert_eq!(read, [Some((true, "tidy")), Some((false, "")), None]);
    }

    #[test]
    fn fuzz_evaluator_replies() {
        let loose =
            "**FIX C2 [edge]:** x\r\n  - changes:\n      that: Board\n\tLOOK 1\n* see: é\nANSWER a: **Yes** — tidy";
        vibeproof_fuzz::fuzz("evaluator", &[include_str!("../tests/evaluate/bookmarks_checks.txt"), loose], |reply| {
            let blocks = blocks(reply);
            for block in &blocks {
                assert!(block.steps.is_empty() || block.steps.starts_with("- "));
                let _ = (block.yes_or_no(), vibeproof_spec::parse_steps(&block.steps));
            }
            !blocks.is_empty()
        });
    }
}
