//! The real Tailwind, on a thread of its own. It starts on the stylesheet while the classes are still being found.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;

use serde::Serialize;
use serde_json::json;
use tokio::sync::oneshot;
use vibeproof_packages::{BundleJob, Packages, Tree, digest};

use super::Candidates;
use crate::config::Sources;
use crate::engine::{self, ScriptEngine, ScriptError};
use crate::{CompileError, worker};

const MAIN_4: &str = "import { drive } from './tailwind4.js'; import { compile } from 'tailwindcss';
    export const { prepare, build } = drive(compile);";
const MAIN_3: &str = "import { drive } from './tailwind3.js'; import postcss from 'postcss';
    import processFeatures from 'tailwindcss/lib/processTailwindFeatures';
    import resolveConfig from 'tailwindcss/lib/public/resolve-config';
    import preflight from 'tailwindcss/lib/css/preflight.css';
    export const { prepare, build } = drive({ postcss, processFeatures, resolveConfig, preflight });";

/// All that Tailwind needs but the classes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TailwindInput {
    pub css: String,
    /// What `@import` finds, by specifier.
    pub sheets: BTreeMap<String, String>,
    pub modules: Sources,
    /// For Tailwind 3, the key of its config. Tailwind 4 is told by `@config`.
    pub config: Option<String>,
}

type ResultSender = oneshot::Sender<Result<String, ScriptError>>;

/// A Tailwind instance for a single build, since it accumulates classes across calls.
pub struct Session {
    tree_key: String,
    request: TailwindInput,
    /// The classes that it has been given.
    known: BTreeSet<String>,
    classes: mpsc::Sender<(String, ResultSender)>,
}

impl Session {
    /// Runs the `tailwindcss` of `tree`.
    pub async fn start(packages: &Packages, tree: &Tree, request: TailwindInput) -> Result<Self, CompileError> {
        let bundle = packages.bundle(tree, &job(tree)).await?;
        let (cache, json) = (packages.cache().clone(), json!(request).to_string());
        let (classes, given) = mpsc::channel::<(String, ResultSender)>();
        worker::spawn(move || {
            let engine = ScriptEngine::load(bundle.text("main.js"), Some(&cache));
            let mut engine = engine.and_then(|engine| engine.call("prepare", &json).map(|_| engine));
            for (classes, answer) in given {
                let built = engine.as_ref().map_err(Clone::clone).and_then(|it| it.call("build", &classes));
                // Tailwind would pass over the class that stopped it, the next time.
                if let Err(error) = &built {
                    engine = Err(error.clone());
                }
                let _ = answer.send(built);
            }
        })?;
        Ok(Self { tree_key: tree.key().into(), request, known: BTreeSet::new(), classes })
    }

    /// How many of the classes it knows already. None if it would not give what a new session gives.
    pub fn head_start(&self, tree: &Tree, request: &TailwindInput, candidates: &Candidates) -> Option<usize> {
        let knows_no_others = || {
            let wanted = BTreeSet::from_iter(self.plausible(candidates));
            self.known.iter().all(|class| wanted.contains(class.as_str()))
        };
        (self.tree_key == tree.key() && self.request == *request && knows_no_others()).then_some(self.known.len())
    }

    /// Starts on the classes. Work on those that it has had before is not done again.
    pub fn give(&mut self, candidates: &Candidates) -> oneshot::Receiver<Result<String, ScriptError>> {
        let (classes, (answer, css)) = (self.plausible(candidates), oneshot::channel());
        // If the thread has ended, the closed result channel reports it.
        let _ = self.classes.send((json!(classes).to_string(), answer));
        self.known.extend(classes.into_iter().map(String::from));
        css
    }

    pub async fn build(mut self, candidates: &Candidates) -> Result<Result<String, ScriptError>, CompileError> {
        worker::answer(self.give(candidates)).await
    }

    fn plausible<'c>(&self, candidates: &'c Candidates) -> Vec<&'c str> {
        let modules = self.request.modules.values().map(|module| module.code.as_str());
        candidates.plausible(modules.chain([self.request.css.as_str()]))
    }
}

/// Puts the Tailwind of `tree` in the cache.
pub async fn fetch(packages: &Packages, tree: &Tree) -> Result<(), CompileError> {
    Ok(packages.bundle(tree, &job(tree)).await.map(drop)?)
}

/// As a [`Session`], but the result is kept. For Tailwind 3, which takes ten times as long as 4.
pub async fn build_remembered(
    packages: &Packages,
    tree: &Tree,
    request: TailwindInput,
    candidates: &Candidates,
) -> Result<Result<String, ScriptError>, CompileError> {
    let key = digest([tree.key(), &format!("{:?}", job(tree)), &json!([request, candidates]).to_string()]);
    if let Some(css) = packages.cache().read("styles", &key).and_then(|css| String::from_utf8(css).ok()) {
        return Ok(Ok(css));
    }
    let built = Session::start(packages, tree, request).await?.build(candidates).await?;
    if let Ok(css) = &built {
        packages.cache().write("styles", &key, css.as_bytes())?;
    }
    Ok(built)
}

fn job(tree: &Tree) -> BundleJob {
    if tree.version("tailwindcss").is_some_and(|version| version.starts_with("3.")) {
        engine::job(
            &["tailwindcss", "postcss"],
            MAIN_3,
            &[("tailwind3.js", include_str!("../../embedded/tailwind3.js"))],
        )
    } else {
        engine::job(&["tailwindcss"], MAIN_4, &[("tailwind4.js", include_str!("../../embedded/tailwind4.js"))])
    }
}
