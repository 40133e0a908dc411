//! What an edit has left with no use: files that nothing imports, and SQL functions that nothing calls.

use std::collections::BTreeSet;

use regex::Regex;
use vibeproof_generate::Fault;
use vibeproof_source::{
    Diagnostic, DiagnosticKind, Files, ImportGraph, Repair, Service, entry, is_script, supabase_calls,
};

use crate::backend::migrations_of;

/// Removes the scripts and stylesheets that the app reached before the edit, and no longer does.
pub fn remove_unused_files(before: &Files, after: &mut Files) -> Vec<Repair> {
    let is_code = |path: &&String| after.contains(path) && (is_script(path) || path.ends_with(".css"));
    let unused: Vec<String> = reached(before).difference(&reached(after)).filter(is_code).cloned().collect();
    unused.iter().for_each(|path| drop(after.remove(path)));
    unused
        .iter()
        .map(|path| Repair::new("unused-file", path, 1, "removed, since nothing imports it any more"))
        .collect()
}

fn reached(files: &Files) -> BTreeSet<String> {
    let (graph, entry) = (ImportGraph::of(files), entry(files));
    // The build links these whether or not they are imported.
    let roots = entry.iter().map(|entry| entry.path()).chain(files.paths().filter(|path| path.ends_with("index.css")));
    graph.depths(roots).into_keys().map(Into::into).collect()
}

/// Anybody can still call such a function through the API, so the feature would not be gone.
pub fn unused_functions(before: &Files, after: &Files) -> Vec<Fault> {
    let Some(migrations) = migrations_of(after) else { return Vec::new() };
    let sql = migrations.files.iter().map(|file| file.text.as_str()).collect::<Vec<_>>().join("\n");
    let is_named = |name: &str| after.texts().any(|(path, text)| is_script(path) && text.contains(name));
    let called = supabase_calls(before).into_iter().filter(|call| call.service == Service::Function);
    let called: BTreeSet<_> =
        called.filter_map(|call| Some(call.methods.first()?.arguments.first()?.text()?.text.clone())).collect();
    let fault = |name: &String| {
        let message = format!("the pages no longer call the function {name}, but anybody still can");
        let advice = "Drop it in a new migration, with any helper, trigger or policy that only its feature needed.";
        Fault::from(&Diagnostic::new(DiagnosticKind::Database, "unused-function", message).with_suggestion(advice))
    };
    called.iter().filter(|name| !is_named(name) && is_defined_and_uncalled(&sql, name)).map(fault).collect()
}

fn is_defined_and_uncalled(sql: &str, name: &str) -> bool {
    let pattern = format!(r#"(?i)([^;]*)\b{}\b"?"#, regex::escape(name));
    let Ok(mentions) = Regex::new(&pattern) else { return false };
    let mut is_defined = false;
    for before in mentions.captures_iter(sql).map(|found| found[1].to_lowercase()) {
        let words: Vec<_> =
            before.split_whitespace().filter(|word| !["public.", "\"", "public.\""].contains(word)).collect();
        let has = |phrase: [&str; 2]| words.windows(2).any(|pair| pair == phrase);
        match words.last() {
            _ if has(["drop", "function"]) || has(["alter", "function"]) && words.last() == Some(&"function") => {
                is_defined = false
            }
            _ if has(["on", "function"]) => {}
            Some(&"function") if !has(["execute", "function"]) => is_defined = true,
            _ if before.lines().last().is_some_and(|line| line.contains("--")) => {}
            _ => return false,
        }
    }
    is_defined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_the_edit_cut_off_is_removed() {
        let app = |imports: &str| format!("{imports}\nexport default function App() {{ return <p />; }}");
        let (old, new) = (app("import './queue'; import './list';"), app("import './list';"));
        let others =
            [("queue.ts", "import './row'; import './list'"), ("row.ts", ""), ("list.ts", ""), ("spare.ts", "")];
        let [before, mut after] =
            [&old, &new].map(|app| Files::from_texts(others.into_iter().chain([("App.tsx", &**app)])).unwrap());
        assert_eq!(remove_unused_files(&before, &mut after).len(), 2);
        assert_eq!(Vec::from_iter(after.paths()), ["App.tsx", "list.ts", "spare.ts"]);
    }

    #[test]
    fn a_function_is_left_over_unless_it_is_dropped_or_sql_calls_it() {
        let create = "-- join_queue adds one\ncreate function public.join_queue(p int) returns void as $$ $$;\n\
            grant execute on function join_queue to anon;";
        for (later, is_left) in [
            ("", true),
            ("drop function join_queue_all;", true),
            ("DROP FUNCTION IF EXISTS leave(), public.join_queue(int);", false),
            ("drop function join_queue; create or replace function join_queue() returns void as $$ $$;", true),
            ("create function book() returns void as $$ begin perform join_queue(1); end $$;", false),
        ] {
            assert_eq!(is_defined_and_uncalled(&format!("{create}\n{later}"), "join_queue"), is_left, "{later}");
        }
    }
}
