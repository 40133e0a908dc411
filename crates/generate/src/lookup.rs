//! A model's requests to read and search the project, and their answers.

use vibeproof_model::{Part, Prompt};
use vibeproof_source::Files;

use crate::listing::{SOURCE, block, is_lock_file, public_paths, shows};
use crate::markup::{clipped, paragraphs, tagged};
use crate::project_map::project_map;
use crate::relevance::names_file;

/// Replies of one call that may ask, before one must do the task.
pub const MAX_LOOKUP_TURNS: u32 = 3;
const MAX_LOOKUPS: usize = 40;
const TURN_BYTES: usize = 100_000;
const MAX_HITS: usize = 40;
const HIT_BYTES: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    Read(String),
    Search(String),
}

/// Empty if the reply asks for nothing, or also holds code.
pub fn read_lookups(reply: &str) -> Vec<Lookup> {
    let names_a_file = |line: &str| line.trim_start().starts_with("```") && line.contains('.');
    if reply.lines().any(names_a_file) {
        return Vec::new();
    }
    let mut lookups = Vec::new();
    for line in reply.lines().map(|line| line.trim_start_matches(['\u{feff}', '-', '*', '`', ' '])) {
        let argument = |keyword| {
            let rest = line.strip_prefix(keyword)?.strip_prefix([':', ' ', '*'])?;
            Some(rest.trim_start_matches(['*', ':']).trim().trim_matches('`')).filter(|rest| !rest.is_empty())
        };
        let paths = argument("READ").into_iter().flat_map(|paths| paths.split(", "));
        lookups.extend(paths.map(|path| Lookup::Read(path.trim_matches(['`', '"', ' ']).into())));
        let unquoted = |text: &str| text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(text).into();
        lookups.extend(argument("SEARCH").map(unquoted).map(Lookup::Search));
    }
    lookups.truncate(MAX_LOOKUPS);
    lookups
}

/// The same prompt, with the answers at its end. They hold nothing that a listing may not show.
pub fn answer_lookups(mut prompt: Prompt, files: &Files, lookups: &[Lookup], is_last: bool) -> Prompt {
    let paths: Vec<_> = public_paths(files).into_iter().filter(|path| !is_lock_file(path)).collect();
    let (mut answers, mut room) = (Vec::new(), TURN_BYTES);
    for lookup in lookups {
        let (answer, subject) = match lookup {
            Lookup::Read(path) => (read(&prompt, files, &paths, path), path),
            Lookup::Search(text) => (search(files, &paths, text), text),
        };
        match room.checked_sub(answer.len()) {
            _ if answers.contains(&answer) => {}
            Some(left) => {
                room = left;
                answers.push(answer);
            }
            None => answers.push(format!("There is no room in this turn for {subject}.")),
        }
    }
    let next = if is_last { "Do the task now: nothing more can be read." } else { "Now do the task, or ask for more." };
    let answers = tagged(SOURCE, &paragraphs(answers));
    prompt.user.push(Part::text(paragraphs(["You asked to read and search. These are the results.", &answers, next])));
    prompt
}

fn read(prompt: &Prompt, files: &Files, paths: &[&str], asked: &str) -> String {
    let folder = format!("{}/", asked.trim_start_matches(['.', '/']).trim_end_matches('/'));
    let inside: Vec<_> = paths.iter().copied().filter(|path| folder == "/" || path.starts_with(&folder)).collect();
    let named: Vec<_> = match paths.contains(&asked) {
        true => vec![asked],
        false => paths.iter().copied().filter(|path| names_file(asked, path)).collect(),
    };
    match (&named[..], files.text(named.first().unwrap_or(&""))) {
        ([path], _) if shows(prompt, files, path) => format!("{path} is shown above."),
        ([path], Some(text)) => block(path, text),
        ([path], None) => format!("{path} is not text."),
        ([], _) if inside.is_empty() => format!("There is no {asked} that can be read."),
        ([], _) => format!("In {asked}:\n{}", project_map(files, &inside, false)),
        _ => format!("{asked} can be any of these:\n{}", project_map(files, &named, false)),
    }
}

fn search(files: &Files, paths: &[&str], text: &str) -> String {
    let wanted = text.to_lowercase();
    let lines = paths.iter().flat_map(|path| files.text(path).unwrap_or("").lines().zip(1..).map(move |it| (path, it)));
    let mut hits = lines.filter(|(_, (line, _))| line.to_lowercase().contains(&wanted));
    let shown = hits.by_ref().take(MAX_HITS);
    let shown: String =
        shown.map(|(path, (line, at))| format!("\n{path}:{at}: {}", clipped(line.trim(), HIT_BYTES))).collect();
    match hits.count() {
        0 if shown.is_empty() => format!("No file has `{text}`."),
        0 => format!("Lines with `{text}`:{shown}"),
        more => format!("Lines with `{text}`:{shown}\nand {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::Lookup::*;
    use super::*;

    const REPLY: &str =
        "I need these.\n```\nREAD: `a.ts`, lib/b.ts\n```\n- **SEARCH:** \"Add deal\"\r\nREADY\nREAD src/";

    #[test]
    fn markdown_around_a_request_changes_nothing_and_code_ends_the_asking() {
        let expected = [Read("a.ts".into()), Read("lib/b.ts".into()), Search("Add deal".into()), Read("src/".into())];
        assert_eq!(read_lookups(REPLY), expected);
        assert_eq!(read_lookups("READ: a.ts\n```ts b.ts\nexport {};\n```"), []);
    }

    #[test]
    fn fuzz_lookups() {
        let files =
            Files::from_texts([("a.ts", "Add deal é"), ("src/b.ts", ""), (".env", "Add deal sk-private")]).unwrap();
        vibeproof_fuzz::fuzz("lookups", &[REPLY, "READ: .env\nSEARCH: sk-\nREAD: ."], |reply| {
            let lookups = read_lookups(reply);
            let text = answer_lookups(Prompt::default(), &files, &lookups, false).text();
            assert!(!text.contains("sk-private") || reply.contains("sk-private"));
            !lookups.is_empty()
        });
    }
}
