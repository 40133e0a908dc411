//! Keeps git-ignored files and unused variables out of sites that were stored with them.

use axum::body::Bytes;
use serde::Deserialize;
use vibeproof_compile::{Build, ENV_ASSIGNMENT, UsedVariables};
use vibeproof_engine::Engine;
use vibeproof_source::{IGNORED_LIST, ignored_files, is_commonly_ignored, is_env_file, lacks_ignored_list};
use vibeproof_store::Manifest;

use crate::problem::Problem;

/// All that is read of a stored version to serve it.
#[derive(Deserialize)]
pub struct Built {
    pub site: Option<Manifest>,
    #[serde(default)]
    pub has_backend: bool,
    #[serde(default)]
    files: Manifest,
}

/// What may be served of the site's file `name`. A project that has the list of its ignored files was built without them.
pub async fn servable(engine: &Engine, built: &Built, name: &str, content: Bytes) -> Result<Option<Bytes>, Problem> {
    let (files, source) = (&built.files, format!("public/{name}"));
    if lacks_ignored_list(|path| files.contains_key(path))
        && files.contains_key(&source)
        && is_commonly_ignored(&source)
        && ignored_files(&engine.apps().files(files).await?).contains(source.as_str())
    {
        return Ok(None);
    }
    let may_hold_unused = !files.contains_key(IGNORED_LIST) && files.keys().any(|path| is_env_file(path));
    if !may_hold_unused || !content.starts_with(ENV_ASSIGNMENT.as_bytes()) {
        return Ok(Some(content));
    }
    let mut code = built.site.clone().unwrap_or_default();
    code.retain(|path, _| path.starts_with(Build::CODE_FOLDER_PREFIX) && path.ends_with(".js"));
    let code = engine.apps().files(&code).await?;
    let used = UsedVariables::of(code.texts().map(|(_, text)| text));
    Ok(used.keep_in(&String::from_utf8_lossy(&content)).map(Bytes::from))
}
