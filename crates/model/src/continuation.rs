//! Continuing a reply that the output limit cut. Models take no prefill, so a fresh turn is joined to the first part.

use crate::{Part, Prompt};

/// An overlap that is not just the last line is believed only from this length.
const SURE_OVERLAP: usize = 24;
/// How far back a model may plausibly start again, short of starting the whole block again.
const MOST_REPEATED_BYTES: usize = 8_192;
const MOST_QUOTED_BYTES: usize = 200;
/// How many lines of introduction may come before a fence that is opened again.
const MOST_PREAMBLE_LINES: usize = 4;

/// The original prompt comes first and unchanged, so that its cache is used.
pub(crate) fn prompt(original: &Prompt, so_far: &str) -> Prompt {
    let (before, after) = include_str!("../prompts/continue.md").split_once("{so_far}").expect("it has this slot");
    let after = after.replace("{last_line}", so_far[anchor(so_far)..].trim_end());
    let mut prompt = original.clone();
    prompt.user.push(Part::text(format!("{before}{so_far}{after}")));
    prompt
}

/// Joins a continuation on, whether it repeats the last line as asked, repeats more, opens its fence again, or
/// simply goes on.
pub(crate) fn join(so_far: &str, rest: &str) -> String {
    if so_far.is_empty() {
        return rest.into();
    }
    if let Some(joined) = overlapped(so_far, rest) {
        return joined;
    }
    let finishes_a_fence = so_far.ends_with('`') && rest.starts_with('`') && !rest.starts_with("```");
    let Some((fence, body_start)) = open_fence(so_far).filter(|_| !finishes_a_fence) else {
        return format!("{so_far}{rest}");
    };
    let Some((info, inside)) = reopened(rest, fence) else {
        return format!("{so_far}{rest}");
    };
    let first_line = so_far[body_start..].split_inclusive('\n').next().filter(|line| line.trim().len() >= 8);
    match overlapped(so_far, inside) {
        Some(joined) => joined,
        None if first_line.is_some_and(|line| inside.starts_with(line)) => format!("{}{inside}", &so_far[..body_start]),
        // A bare fence that repeats nothing is the one that closes the block.
        None if info.is_empty() => format!("{so_far}{rest}"),
        None => format!("{so_far}{inside}"),
    }
}

/// Where the text that the model is asked to repeat starts: the last line that is not blank, or the end of it.
fn anchor(so_far: &str) -> usize {
    let text = so_far.trim_end();
    let line = text.rfind('\n').map_or(0, |newline| newline + 1);
    line.max(text.ceil_char_boundary(text.len().saturating_sub(MOST_QUOTED_BYTES)))
}

fn overlapped(so_far: &str, rest: &str) -> Option<String> {
    let anchor = anchor(so_far);
    let (end, start) = (so_far.trim_end(), rest.trim_start());
    let last_line = end[anchor..].trim_start();
    // A short line such as `}` is believed to be a repeat only with its own indentation, and a finished line
    // only if it ends in the same place.
    let as_asked = !last_line.is_empty()
        && start.starts_with(last_line)
        && (last_line.len() >= 8 || rest.starts_with(&end[anchor..]))
        && (!so_far[end.len()..].contains('\n')
            || start[last_line.len()..].lines().next().is_none_or(|more| more.trim().is_empty()));
    let earliest = end.ceil_char_boundary(end.len().saturating_sub(MOST_REPEATED_BYTES));
    let line_starts = end[..earliest].match_indices('\n').map(|(newline, _)| newline + 1);
    let candidates = [0].into_iter().chain(line_starts).chain(earliest..anchor).filter(|at| end.is_char_boundary(*at));
    let longer =
        candidates.map(|at| end[at..].trim_start()).find(|tail| tail.len() >= SURE_OVERLAP && start.starts_with(tail));
    // In rows that are all alike, a long overlap proves nothing, and the model is taken to have done as asked.
    let rows_alike = |tail: &str| {
        let seam = tail.rfind('\n').map_or(0, |newline| newline + 1);
        start[seam..].lines().next().map(str::trim) == start.lines().next().map(str::trim)
    };
    let repeated = match longer {
        Some(tail) if !(as_asked && rows_alike(tail)) => tail,
        _ if as_asked => last_line,
        _ => return None,
    };
    Some(format!("{end}{}", &start[repeated.len()..]))
}

/// The number of backticks of the block that `text` leaves open, and where its body starts.
pub(crate) fn open_fence(text: &str) -> Option<(usize, usize)> {
    let (mut open, mut offset) = (None, 0);
    for line in text.split_inclusive('\n') {
        offset += line.len();
        open = match (open, fence(line)) {
            (None, Some((ticks, _))) => Some((ticks, offset)),
            (Some((opened, _)), Some((ticks, ""))) if ticks >= opened => None,
            _ => open,
        };
    }
    open
}

/// The info string of a fence near the start of `rest`, and what follows that line.
fn reopened(rest: &str, open_ticks: usize) -> Option<(&str, &str)> {
    let mut offset = 0;
    rest.split_inclusive('\n').take(MOST_PREAMBLE_LINES).find_map(|line| {
        offset += line.len();
        fence(line).filter(|(ticks, _)| *ticks >= open_ticks).map(|(_, info)| (info, &rest[offset..]))
    })
}

fn fence(line: &str) -> Option<(usize, &str)> {
    let line = line.trim();
    let info = line.trim_start_matches('`');
    Some((line.len() - info.len(), info)).filter(|(ticks, _)| *ticks >= 3 && !info.contains('`'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const WHOLE: &str = "Here it is.\n\n```tsx App.tsx\nimport { useState } from \"react\";\n\nexport default function App() {\n  const [név, setNév] = useState(\"日本\");\n  if (név) {\n    if (ready) {\n      go();\n    }\n  }\n  return <p>{név}</p>;\n}\n```\n\n```ts rows.ts\nexport const rows = 1;\n```\n";

    fn cuts() -> impl Iterator<Item = usize> {
        (1..WHOLE.len()).filter(|at| WHOLE.is_char_boundary(*at))
    }

    #[test]
    fn a_model_that_does_as_asked_is_joined_exactly_at_every_cut() {
        for cut in cuts() {
            let so_far = &WHOLE[..cut];
            assert_eq!(join(so_far, &WHOLE[anchor(so_far)..]), WHOLE, "{so_far}");
        }
    }

    #[test]
    fn a_model_that_simply_goes_on_is_joined_exactly_at_every_cut() {
        // After one backtick of a fence, going on and repeating look alike.
        for cut in cuts().filter(|cut| !WHOLE[..*cut].ends_with("\n`")) {
            assert_eq!(join(&WHOLE[..cut], &WHOLE[cut..]), WHOLE, "{}", &WHOLE[..cut]);
        }
    }

    #[test]
    fn repeats_and_reopened_fences_leave_no_trace() {
        let from = |start: &str| &WHOLE[WHOLE.find(start).unwrap()..];
        let so_far = &WHOLE[..WHOLE.find("ady) {").unwrap()];
        for rest in [
            from("  const [név").to_owned(),
            from("setNév]").to_owned(),
            WHOLE.to_owned(),
            format!("```tsx App.tsx\n{}", from("    if (ready")),
            format!("```\n{}", from("    if (ready")),
            format!("```tsx\n{}", from("ady) {")),
            format!("Continuing:\n\n```tsx App.tsx\n{}", from("import {")),
        ] {
            assert_eq!(join(so_far, &rest), WHOLE, "{rest}");
        }
    }

    #[test]
    fn a_block_that_is_started_again_replaces_the_unfinished_one() {
        let joined =
            join("```ts a.ts\nimport a from 'a';\nlet x = 1", "```ts a.ts\nimport a from 'a';\nlet y = 2;\n```");
        assert_eq!(joined, "```ts a.ts\nimport a from 'a';\nlet y = 2;\n```");
    }

    #[test]
    fn rows_that_are_all_alike_are_all_kept() {
        let row = "  [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],\n";
        assert_eq!(join(&format!("{}  [0, 0", row.repeat(3)), &row.repeat(4)), row.repeat(7));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn any_two_texts_can_be_joined(so_far in "(```|[a é}\n\r\u{a0}]){0,60}", rest in "(```|[a é}\n\r\u{a0}]){0,60}") {
            prop_assert!(join(&so_far, &rest).len() <= so_far.len() + rest.len());
            prop_assert!(prompt(&Prompt::default(), &so_far).text().contains(&so_far));
        }
    }
}
