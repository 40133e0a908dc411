//! An app under repair: its files, each parsed once, and the modules around it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use oxc::allocator::Allocator;

use crate::parse::Unparsed;
use crate::script::Script;
use crate::{Alias, Entry, Exports, Files, Lookup, Modules, Resolved, Resolver, entry, paths};

pub(crate) type Parsed<'a> = Result<Rc<Script<'a>>, Unparsed>;

pub(crate) struct App<'a> {
    pub files: Files,
    pub modules: &'a dyn Modules,
    pub entry: Option<Entry>,
    pub wanted: RefCell<BTreeSet<String>>,
    arena: &'a Allocator,
    aliases: Vec<Alias>,
    scripts: RefCell<BTreeMap<Resolved, Parsed<'a>>>,
    lookups: RefCell<BTreeMap<String, Lookup>>,
    reachable: RefCell<Option<Rc<[String]>>>,
}

impl<'a> App<'a> {
    pub fn new(arena: &'a Allocator, files: Files, modules: &'a dyn Modules) -> Self {
        Self {
            aliases: Resolver::new(&files, modules.kit(), modules.aliases()).aliases().to_vec(),
            entry: entry(&files),
            files,
            modules,
            wanted: RefCell::default(),
            arena,
            scripts: RefCell::default(),
            lookups: RefCell::default(),
            reachable: RefCell::default(),
        }
    }

    /// Replaces or removes a file.
    pub fn write(&mut self, path: &str, text: Option<String>) {
        match text {
            Some(text) => self.files.insert(path, text).expect("repairs keep to paths that are safe"),
            None => drop(self.files.remove(path)),
        }
        self.scripts.get_mut().remove(&Resolved::App(path.into()));
        *self.reachable.get_mut() = None;
        self.entry = entry(&self.files);
    }

    pub fn is_entry(&self, script: &Script) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.path() == script.path)
    }

    fn resolver(&self) -> Resolver<'_> {
        Resolver::with_all_aliases(&self.files, self.modules.kit(), &self.aliases)
    }

    pub fn resolve(&self, from: &Script, specifier: &str) -> Resolved {
        self.resolver().resolve(&from.path, specifier)
    }

    /// The git-ignored file or folder that the specifier leads to.
    pub fn ignored(&self, from: &Script, specifier: &str) -> Option<&str> {
        self.resolver().ignored(&from.path, specifier)
    }

    pub fn lookup(&self, specifier: &str) -> Lookup {
        let found =
            self.lookups.borrow_mut().entry(specifier.into()).or_insert_with(|| self.modules.lookup(specifier)).clone();
        if found == Lookup::Pending {
            self.wanted.borrow_mut().insert(specifier.into());
        }
        found
    }

    /// Whether the specifier resolves to nothing.
    pub fn is_unresolved(&self, from: &Script, specifier: &str) -> bool {
        match self.resolve(from, specifier) {
            Resolved::Package(name) => self.lookup(&name) == Lookup::Unknown,
            Resolved::Url | Resolved::Missing => true,
            Resolved::App(_) | Resolved::Kit(_) => false,
        }
    }

    /// `None` if the module is not a script of the app or the kit.
    pub fn parsed(&self, module: &Resolved) -> Option<Parsed<'a>> {
        let (files, path) = match module {
            Resolved::App(path) if paths::is_script(path) => (&self.files, path),
            Resolved::Kit(path) if paths::is_script(path) => (self.modules.kit(), path),
            _ => return None,
        };
        if let Some(parsed) = self.scripts.borrow().get(module) {
            return Some(parsed.clone());
        }
        let parsed = Script::new(self.arena, path, files.text(path)?).map(Rc::new);
        self.scripts.borrow_mut().insert(module.clone(), parsed.clone());
        Some(parsed)
    }

    /// One of the app's scripts, if it parses.
    pub fn script(&self, path: &str) -> Option<Rc<Script<'a>>> {
        self.parsed(&Resolved::App(path.into()))?.ok()
    }

    /// The app's script that an import leads to.
    pub fn imported_script(&self, from: &Script, specifier: &str) -> Option<Rc<Script<'a>>> {
        let Resolved::App(path) = self.resolve(from, specifier) else { return None };
        self.script(&path)
    }

    /// Every script of the app that parses, whether it is used or not.
    pub fn all_scripts(&self) -> impl Iterator<Item = Rc<Script<'a>>> {
        self.files
            .paths()
            .filter(|path| !path.contains(".config.") && !path.ends_with(".d.ts"))
            .filter_map(|path| self.script(path))
    }

    /// The files that the entry leads to, nearest first. Faults in unreachable files do not matter.
    pub fn reachable(&self) -> Rc<[String]> {
        if let Some(known) = &*self.reachable.borrow() {
            return known.clone();
        }
        let mut found = Vec::from_iter(self.entry.iter().map(|entry| entry.path().to_owned()));
        let mut seen = BTreeSet::from_iter(found.clone());
        let mut next = 0;
        while let Some(path) = found.get(next) {
            if let Some(script) = self.script(path) {
                for import in script
                    .live_imports()
                    .filter(|import| !import.source.contains('?') || import.source.contains("?worker"))
                {
                    match self.resolve(&script, import.source) {
                        Resolved::App(path) if seen.insert(path.clone()) => found.push(path),
                        _ => {}
                    }
                }
            }
            next += 1;
        }
        self.reachable.borrow_mut().insert(found.into()).clone()
    }

    pub fn reachable_scripts(&self) -> Vec<Rc<Script<'a>>> {
        self.reachable().iter().filter_map(|path| self.script(path)).collect()
    }

    /// Whether every reachable script parses, which a rule needs before it concludes that something is missing.
    pub fn is_wholly_parsed(&self) -> bool {
        self.reachable().iter().all(|path| !paths::is_script(path) || self.script(path).is_some())
    }

    /// What an import offers at run time. `None` if that is unknown.
    pub fn exports(&self, from: &Script, specifier: &str) -> Option<Exports> {
        if specifier.contains('?') { None } else { self.exports_of(&self.resolve(from, specifier)) }
    }

    pub fn exports_of(&self, module: &Resolved) -> Option<Exports> {
        let mut names = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut waiting = vec![module.clone()];
        while let Some(next) = waiting.pop() {
            let is_passed_on = |name: &&str| next == *module || *name != "default";
            if let Resolved::Package(specifier) = &next {
                let Lookup::Exports(exports) = self.lookup(specifier) else { return None };
                if next == *module {
                    return Some(exports);
                }
                names.extend(exports.iter().map(String::as_str).filter(is_passed_on).map(String::from));
            } else if seen.insert(next.clone()) {
                let script = self.parsed(&next)?.ok()?;
                names.extend(script.links.exports.iter().copied().filter(is_passed_on).map(String::from));
                waiting.extend(script.links.stars.iter().map(|star| match next {
                    Resolved::Kit(_) => self.resolver().resolve_in_kit(&script.path, star),
                    _ => self.resolve(&script, star),
                }));
            }
        }
        Some(Arc::new(names))
    }
}
