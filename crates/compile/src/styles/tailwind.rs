//! The real Tailwind, on a thread of its own. It starts on the stylesheet while the classes are still being found.

use std::collections::BTreeMap;
use std::sync::mpsc;

use serde::Serialize;
use serde_json::json;
use tokio::sync::oneshot;
use vibeproof_packages::{Job, Packages, Tree, digest};

use super::Candidates;
use crate::config::Sources;
use crate::engine::{self, Engine, ScriptError};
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
pub struct Request {
    pub css: String,
    /// What `@import` finds, by specifier.
    pub sheets: BTreeMap<String, String>,
    pub modules: Sources,
    /// For Tailwind 3, the key of its config. Tailwind 4 is told by `@config`.
    pub config: Option<String>,
}

/// One Tailwind, good for one build: it never forgets a class.
pub struct Session {
    tree_key: String,
    request: Request,
    candidates: mpsc::Sender<String>,
    css: oneshot::Receiver<Result<String, ScriptError>>,
}

impl Session {
    /// Runs the `tailwindcss` of `tree`.
    pub async fn start(packages: &Packages, tree: &Tree, request: Request) -> Result<Self, CompileError> {
        let bundle = packages.bundle(tree, &job(tree)).await?;
        let (cache, json) = (packages.cache().clone(), json!(request).to_string());
        let (candidates, candidates_seen) = mpsc::channel::<String>();
        let (answer, css) = oneshot::channel();
        worker::spawn(move || {
            let engine = Engine::load(bundle.text("main.js"), Some(&cache));
            let prepared = engine.and_then(|engine| engine.call("prepare", &json).map(|_| engine));
            if let Ok(candidates) = candidates_seen.recv() {
                // The answer goes out before the engine is taken down, which is slow.
                let _ =
                    answer.send(prepared.as_ref().map_err(Clone::clone).and_then(|it| it.call("build", &candidates)));
            }
        })?;
        Ok(Self { tree_key: tree.key().into(), request, candidates, css })
    }

    pub fn serves(&self, tree: &Tree, request: &Request) -> bool {
        self.tree_key == tree.key() && self.request == *request
    }

    pub async fn build(self, candidates: &Candidates) -> Result<Result<String, ScriptError>, CompileError> {
        let modules = self.request.modules.values().map(|module| module.code.as_str());
        let candidates = candidates.plausible(modules.chain([self.request.css.as_str()]));
        // If the thread has gone, so has its answer, which says so.
        let _ = self.candidates.send(json!(candidates).to_string());
        worker::answer(self.css).await
    }
}

/// As a [`Session`], but the result is kept. For Tailwind 3, which takes ten times as long as 4.
pub async fn build_remembered(
    packages: &Packages,
    tree: &Tree,
    request: Request,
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

fn job(tree: &Tree) -> Job {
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
