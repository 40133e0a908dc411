//! An app's server functions: what they ask of its owner, and what they get in a check and for people.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use regex::Regex;
use vibeproof_backend::FunctionRunner;
use vibeproof_compile::{Compiler, FUNCTIONS_FOLDER};
use vibeproof_functions::{FunctionCode, FunctionOwner, Functions, Grants, Outside, Secrets, StandIn};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files, is_script};

use crate::Result;

pub(crate) const REAL_SERVICE_UNTRIED: &str = "The real service was not tried.";
const STAND_INS: &str = "supabase/functions/stand-ins.json";

pub type Runner = Option<Arc<dyn FunctionRunner>>;

/// What the functions' source names.
#[derive(Default)]
pub struct FunctionNeeds {
    pub secrets: BTreeSet<String>,
    pub origins: BTreeSet<String>,
}

impl FunctionNeeds {
    pub fn of(files: &Files) -> Self {
        static SECRET: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"Deno\.env\.get\(\s*["'`](\w+)"#).expect("valid"));
        static ORIGIN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"["'`](https?://[\w.-]+(?::\d+)?)"#).expect("valid"));
        let is_read = |path: &str| path.starts_with(FUNCTIONS_FOLDER) && (is_script(path) || path == STAND_INS);
        let lines = files.texts().filter(|(path, _)| is_read(path)).flat_map(|(_, text)| text.lines());
        let lines: Vec<_> = lines.filter(|line| !line.starts_with("import ")).collect();
        let found = |pattern: &Regex| {
            lines
                .iter()
                .flat_map(|line| pattern.captures_iter(line))
                .map(|it| it[1].to_owned())
                .collect::<BTreeSet<_>>()
        };
        Self {
            secrets: found(&SECRET).into_iter().filter(|name| !name.starts_with("SUPABASE_")).collect(),
            origins: found(&ORIGIN),
        }
    }
}

pub fn has_functions(files: &Files) -> bool {
    files.paths().any(|path| path.starts_with(FUNCTIONS_FOLDER))
}

/// None if the app has no functions. One that has a fault answers each call with it.
pub async fn function_runner(
    compiler: &Compiler,
    files: &Files,
    owner: Arc<dyn FunctionOwner>,
) -> Result<(Runner, Vec<Diagnostic>)> {
    if !has_functions(files) {
        return Ok((None, Vec::new()));
    }
    let compiled = compiler.server_functions(files).await?;
    let faults = compiled.entries.values().filter_map(|entry| entry.clone().err()).collect();
    let entries = compiled.entries.into_iter().map(|(name, entry)| (name, entry.map_err(|fault| fault.message)));
    let code = FunctionCode { modules: compiled.modules, entries: entries.collect() };
    Ok((Some(Arc::new(Functions::new(code, owner))), faults))
}

struct InCheck(BTreeMap<String, StandIn>);

#[async_trait]
impl FunctionOwner for InCheck {
    async fn grants(&self) -> std::result::Result<Grants, String> {
        Ok(Grants { secrets: Secrets::default(), outside: Outside::StandIns(self.0.clone()) })
    }
}

/// Functions that have no secret and reach only stand-ins. Somebody else's project runs even if one has a fault.
pub async fn functions_for_checks(
    compiler: &Compiler,
    files: &Files,
) -> Result<std::result::Result<Runner, Vec<Diagnostic>>> {
    let text = files.text(STAND_INS).unwrap_or("{}");
    let stand_ins = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(stand_ins) => stand_ins,
        Err(error) => {
            let fault = Diagnostic::new(DiagnosticKind::Transpile, "stand-ins", error.to_string());
            let advice =
                r#"Map the start of each address to an answer: { "https://…": { "status": 200, "body": … } }."#;
            return Ok(Err(vec![
                fault.at(STAND_INS, text, error.line() as u32, error.column() as u32).with_suggestion(advice),
            ]));
        }
    };
    let (runner, faults) = function_runner(compiler, files, Arc::new(InCheck(stand_ins))).await?;
    Ok(if faults.is_empty() || files.contains("package.json") { Ok(runner) } else { Err(faults) })
}

/// What a verdict on this app does not cover.
pub fn untried_services(files: &Files) -> Vec<String> {
    let origins = Vec::from_iter(FunctionNeeds::of(files).origins).join(", ");
    let mut said = Vec::new();
    if !origins.is_empty() {
        said.push(format!("Checks used a stand-in for {origins}. {REAL_SERVICE_UNTRIED}"));
    }
    if files
        .texts()
        .any(|(path, text)| path.starts_with(FUNCTIONS_FOLDER) && text.contains("SUPABASE_SERVICE_ROLE_KEY"))
    {
        said.push(
            "A server function uses the service key, which skips the access rules. The access proof does not try it."
                .into(),
        );
    }
    said
}
