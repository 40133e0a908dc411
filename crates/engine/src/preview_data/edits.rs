//! Keeps a run from harming people's data: migrations are append-only, and new ones are rehearsed on a copy.

use vibeproof_backend::{BackendError, EnteredData, Fit, Loss, Migrations, SqlFile};
use vibeproof_generate::Fault;
use vibeproof_source::{Diagnostic, DiagnosticKind, Files};
use vibeproof_spec::{Finding, FindingKind, Severity, Spec};
use vibeproof_store::Status;

use super::removals::{EditRequest, is_declared};
use crate::backend::{locate_sql_fault, migrations_of};
use crate::run::context::RunContext;
use crate::stored_data::quoted_instruction;
use crate::{EngineError, Event, Result, Task, Version};

const FAILS_ON_ROWS: &str = "It runs on an empty database, but not on the rows that the app has. Make it work whatever \
    they hold, and delete none: give a new `not null` column a default or fill it in first, convert values with a `case` \
    that has an `else`, and add a check that old rows may break as `not valid`.";

/// The version that the run changes, if it does not start anew.
async fn edited_version(ctx: &RunContext) -> Result<Option<Version>> {
    if matches!(ctx.job.task, Task::Generate | Task::Import { .. }) { Ok(None) } else { ctx.base().await }
}

/// What people entered while that version was shown.
async fn entered_data(ctx: &RunContext, version: &Version) -> Result<Option<EnteredData>> {
    let data = ctx.engine.preview_data();
    let Some(migrations) = data.migrations(version).await? else { return Ok(None) };
    let Some(databases) = data.databases(&ctx.app.id).await? else { return Ok(None) };
    Ok(databases.entered_data(&migrations).await?)
}

/// The files that an edit starts from. Those of a restored version get the later migrations that its data has had.
pub async fn with_applied_migrations(ctx: &RunContext, mut files: Files) -> Result<Files> {
    let Some(base) = edited_version(ctx).await? else { return Ok(files) };
    let Some(data) = entered_data(ctx, &base).await? else { return Ok(files) };
    let later: Vec<_> = data.history.into_iter().filter(|file| !files.contains(&file.path)).collect();
    if !later.is_empty() {
        let paths = later.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ");
        ctx.emit(Event::notice(format!(
            "The app's data has had later migrations, so this version gets them too: {paths}"
        )));
    }
    for SqlFile { path, text } in later {
        files.insert(&path, text).map_err(EngineError::input)?;
    }
    Ok(files)
}

/// What is wrong with the migrations in `files`, given those that came before. `spec` is the spec after the edit.
pub async fn faults_on_preview_data(ctx: &RunContext, files: &Files, spec: Option<&str>) -> Result<Vec<Fault>> {
    let (base, new) = (edited_version(ctx).await?, migrations_of(files).unwrap_or_default());
    let old = match base.as_ref().filter(|base| base.head.status >= Status::Runs) {
        Some(base) => ctx.engine.preview_data().migrations(base).await?,
        None => None,
    };
    let mut history = old.as_ref().map(|old| old.files.clone()).unwrap_or_default();
    if let Some(base) = &base {
        // A round of this run may have been shown, and then its migrations have run too.
        for version in [base].into_iter().chain(&ctx.shown().await?) {
            if let Some(data) = entered_data(ctx, version).await? {
                history = data.history;
                break;
            }
        }
    }
    let rewritten = rewritten_history(&history, &new);
    if !rewritten.is_empty() || new.not_in(&history).next().is_none() {
        return Ok(rewritten);
    }
    let losses = match rehearse(ctx, old.as_ref(), &new).await {
        Err(EngineError::Backend(BackendError::Sql(fault))) => {
            return Ok(vec![Fault::from(&locate_sql_fault(fault, files).with_suggestion(FAILS_ON_ROWS))]);
        }
        losses => losses?,
    };
    let instruction = match &ctx.job.task {
        Task::Edit { instruction, .. } => instruction.as_str(),
        _ => "",
    };
    let [before, after] = [base.as_ref().and_then(|base| base.body.spec.as_deref()), spec].map(requirements);
    let request = EditRequest { instruction, before: &before, after: &after };
    let added: Vec<_> = new.not_in(&history).collect();
    let faults: Vec<_> = losses.iter().filter_map(|loss| unasked(loss, &added, &request, &ctx.job.task)).collect();
    if faults.is_empty() && !losses.is_empty() {
        let losses = losses.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ");
        ctx.emit(Event::notice(format!("As you asked, this edit {losses}. What people entered is copied first")));
    }
    Ok(faults)
}

fn requirements(spec: Option<&str>) -> Vec<String> {
    let spec = spec.and_then(|text| Spec::parse(text).ok()).unwrap_or_default();
    spec.requirements.into_iter().map(|requirement| requirement.text).collect()
}

/// On people's data, or if there is none on the samples of `old`.
async fn rehearse(ctx: &RunContext, old: Option<&Migrations>, new: &Migrations) -> Result<Vec<Loss>> {
    if let Some(databases) = ctx.engine.preview_data().databases(&ctx.app.id).await?
        && let Some(losses) = databases.rehearse(new).await?
    {
        return Ok(losses);
    }
    let Some(old) = old.filter(|old| new.fit(&old.files) == Fit::Behind) else { return Ok(Vec::new()) };
    match ctx.check_cluster().await?.template(old).await {
        // Samples that are dated from today may no longer load, which is not the edit's doing.
        Err(BackendError::Sql(_)) => Ok(Vec::new()),
        template => Ok(template?.rehearse(new).await?),
    }
}

fn rewritten_history(history: &[SqlFile], new: &Migrations) -> Vec<Fault> {
    let Some(last) = history.last().map(|file| &file.path) else { return Vec::new() };
    let fault = |path: &str, message: &str, advice: String| {
        let diagnostic = Diagnostic::new(DiagnosticKind::Database, "migration-history", format!("{path} {message}"));
        Fault::from(&diagnostic.in_file(path).with_suggestion(advice))
    };
    let rewritten = history.iter().filter_map(|run| {
        let message = match new.files.iter().find(|file| file.path == run.path) {
            Some(file) if file.is_same_as(run) => return None,
            Some(_) => "was changed, but it has run already",
            None => "was deleted or renamed, but it has run already",
        };
        let advice = format!(
            "A database runs each migration once, so it would never get this change. Put the change in a new migration \
             whose name sorts after {last}, with `alter`, `create or replace` or `drop policy`. Write this file again \
             exactly as it was:\n```sql\n{}\n```",
            run.text.trim_end()
        );
        Some(fault(&run.path, message, advice))
    });
    let early = new.not_in(history).filter(|file| file.path < *last).map(|file| {
        let advice = format!("Migrations run in the order of their names. Delete this file, and write it under a name that sorts after {last}.");
        fault(&file.path, "sorts before a migration that has run already", advice)
    });
    rewritten.chain(early).collect()
}

/// None if a migration declares the loss, and the user asked for it.
fn unasked(loss: &Loss, added: &[&SqlFile], request: &EditRequest, task: &Task) -> Option<Fault> {
    let name = loss.name();
    let keep = "Keep what people entered: rename in place, or copy every value to its new place before the old one goes. \
                To take a feature away, stop showing it and leave its table or column, made nullable.";
    let advice = match (is_declared(loss, added), request.asks_for(loss)) {
        (true, true) => return None,
        (false, true) => format!(
            "{keep} Only if the user asked for this data to go, say so in the migration with the comment `-- removes: {name}`."
        ),
        (_, false) => format!(
            "{keep} The user did not ask for this data to go, so a comment `-- removes: {name}` does not allow it."
        ),
    };
    let finding = Finding::new(FindingKind::LostData, Severity::Error, format!("the migration {loss}"), Vec::new());
    let table = loss.table.rsplit('.').next().unwrap_or_default();
    let file = added.iter().rfind(|file| file.text.contains(table)).or(added.last()).map(|file| file.path.clone());
    let suggestion = Some(quoted_instruction(task).iter().fold(advice, |advice, asked| format!("{advice} {asked}")));
    Some(Fault { file, suggestion, ..Fault::from(&finding) })
}

#[test]
fn only_a_migration_after_the_last_one_may_be_added() {
    let of = |files: &[(&str, &str)]| {
        let files: Vec<_> = files.iter().map(|(name, text)| (format!("supabase/{name}.sql"), *text)).collect();
        Migrations::from_files(files.iter().map(|(path, text)| (path.as_str(), *text))).unwrap_or_default()
    };
    let first = ("migrations/0002_a", "select 1;");
    for (files, expected) in [
        (vec![first, ("migrations/0003_b", "select 2"), ("seed", "select 3")], ""),
        (vec![(first.0, "-- One\r\nselect 1")], ""),
        (vec![(first.0, "select 2;")], "was changed"),
        (vec![("migrations/0002_b", first.1)], "was deleted or renamed"),
        (vec![], "was deleted or renamed"),
        (vec![first, ("migrations/0001_b", "select 2")], "sorts before"),
    ] {
        let faults = rewritten_history(&of(&[first]).files, &of(&files));
        assert_eq!(faults.len(), usize::from(!expected.is_empty()), "{files:?}");
        assert!(faults.iter().all(|fault| fault.message.contains(expected)), "{faults:?}");
    }
}
