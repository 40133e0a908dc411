//! Runs the rules until none applies, keeping only the fixes that remove their fault.

use std::collections::{BTreeMap, BTreeSet};

use oxc::allocator::Allocator;

use crate::app::App;
use crate::fix::{self, Fix};
use crate::parse::Unparsed;
use crate::rules::{self, Finder, Rule};
use crate::{
    Diagnostic, DiagnosticKind, Draft, Files, Modules, Repair, Resolved, diagnose, limits, nesting, paths, syntax,
};

/// A fix can uncover another fault, or bring another file into the app. Real replies settle in two or three rounds.
const ROUNDS: usize = 12;
/// How many fixes of one rule in one file are tried singly, once they have failed together.
const SINGLE_TRIALS: usize = 8;

/// Repairs by rule what has one right fix, and diagnoses the rest. Sound code comes back unchanged.
pub fn repair(files: Files, modules: &dyn Modules) -> Draft {
    let refused = |fault| Draft { diagnostics: vec![fault], ..Draft::from(files.clone()) };
    if files.len() > limits::APP_FILES {
        let message = format!("the app has {} files, past the limit of {}", files.len(), limits::APP_FILES);
        return refused(
            Diagnostic::new(DiagnosticKind::Format, "limit", message)
                .with_suggestion("Leave out what it does not use."),
        );
    }
    let scripts = files.texts().filter(|(path, text)| paths::is_script(path) && text.len() <= limits::SCRIPT_BYTES);
    let work = || {
        let arena = Allocator::default();
        let mut session =
            Session { app: App::new(&arena, files.clone(), modules), repairs: Vec::new(), mended: BTreeSet::new() };
        session.run();
        let diagnostics = diagnose::all(&session.app);
        Draft {
            files: session.app.files,
            repairs: session.repairs,
            diagnostics,
            wanted: session.app.wanted.into_inner(),
        }
    };
    nesting::with_stack_for(scripts.map(|(_, text)| text), work).unwrap_or_else(|fault| refused(*fault))
}

struct Session<'a> {
    app: App<'a>,
    repairs: Vec<Repair>,
    /// The files on which the syntax rules have done what they can.
    mended: BTreeSet<String>,
}

impl Session<'_> {
    fn run(&mut self) {
        if self.app.entry.is_none() {
            self.mend_syntax(|app| app.files.paths().map(String::from).collect());
            if let Some((path, text, message)) = rules::missing_app::stand_in(&self.app) {
                self.app.write(&path, Some(text));
                self.repairs.push(Repair::new("missing-app", &path, 1, message));
            }
        }
        for _ in 0..ROUNDS {
            let before = self.repairs.len();
            self.mend_syntax(|app| app.reachable().to_vec());
            let is_settled = |session: &Self| session.repairs.len() == before;
            self.run_rules(rules::WITHIN_FILES);
            // What the app as a whole lacks is known only when every file's imports are right.
            if is_settled(self) && self.app.is_wholly_parsed() {
                self.run_rules(rules::ACROSS_THE_APP);
            }
            if is_settled(self) {
                break;
            }
        }
    }

    fn mend_syntax(&mut self, paths: fn(&App) -> Vec<String>) {
        loop {
            let unseen: Vec<_> = paths(&self.app).into_iter().filter(|path| self.mended.insert(path.clone())).collect();
            if unseen.is_empty() {
                return;
            }
            for path in unseen {
                let Some(Err(Unparsed::Errors(errors))) = self.app.parsed(&Resolved::App(path.clone())) else {
                    continue;
                };
                let mended = syntax::mend(&path, self.app.files.text(&path).unwrap_or(""), &errors[0]);
                let has_room = mended.path == path
                    || !self.app.files.contains(&mended.path) && Files::safe_path(&mended.path).is_ok();
                if has_room && !mended.repairs.is_empty() {
                    self.app.write(&path, None);
                    self.app.write(&mended.path, Some(mended.text));
                    self.repairs.extend(mended.repairs);
                }
            }
        }
    }

    fn run_rules(&mut self, rules: &[Rule]) {
        for path in self.app.reachable().iter() {
            for rule in rules {
                let found = self.find(rule, path);
                let mut by_file = BTreeMap::<_, Vec<_>>::new();
                found.iter().for_each(|fix| by_file.entry(&fix.file).or_default().push(fix));
                for fixes in by_file.values() {
                    if !self.keeps(rule, path, fixes, &found) && fixes.len() > 1 {
                        fixes.iter().take(SINGLE_TRIALS).any(|fix| self.keeps(rule, path, &[fix], &found));
                    }
                }
            }
        }
    }

    fn find(&self, rule: &Rule, path: &str) -> Vec<Fix> {
        let found = match rule.finder {
            Finder::Script(find) => self.app.script(path).map(|script| find(&self.app, &script)),
            Finder::Stylesheet(find) if path.ends_with(".css") => {
                self.app.files.text(path).map(|text| find(&self.app, path, text))
            }
            Finder::Stylesheet(_) => None,
        };
        found.unwrap_or_default()
    }

    /// Applies `fixes`, all to one file, and reverts them unless it still parses and their faults are gone.
    fn keeps(&mut self, rule: &Rule, inspected: &str, fixes: &[&Fix], found: &[Fix]) -> bool {
        let path = &fixes[0].file;
        let Some(old) = self.app.files.text(path).map(String::from) else { return false };
        let Some(new) = fix::apply(&old, self.app.script(path).as_deref(), fixes) else { return false };
        let original = self.app.files.get(path).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        self.app.write(path, Some(new));

        let messages: BTreeSet<_> = fixes.iter().map(|fix| &fix.message).collect();
        let count = |all: &[Fix]| all.iter().filter(|fix| fix.file == *path && messages.contains(&fix.message)).count();
        let parses = !paths::is_script(path) || self.app.script(path).is_some();
        if !parses || count(&self.find(rule, inspected)) + fixes.len() > count(found) {
            self.app.write(path, original);
            return false;
        }
        let line_ends: Vec<_> = old.match_indices('\n').map(|(at, _)| at as u32).collect();
        let line = |fix: &Fix| line_ends.partition_point(|end| *end < fix.at) as u32 + 1;
        self.repairs.extend(fixes.iter().map(|fix| Repair::new(rule.name, path, line(fix), &fix.message)));
        true
    }
}
