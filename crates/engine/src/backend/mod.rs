//! From a project's files to the database that its checks start on.

mod access_table;
mod environment;
pub mod functions;
mod queries;
mod remarks;
mod template_cache;
mod typography;

use vibeproof_backend::{BackendError, Migrations, PUBLISHABLE_KEY, SqlFault, Template};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files};

pub use self::environment::BackendEnvironment;
pub(crate) use self::remarks::remarks_on;
pub use self::template_cache::TemplateCache;

/// None if the project has no back end.
pub fn migrations_of(files: &Files) -> Option<Migrations> {
    let migrations = Migrations::from_files(files.texts())?;
    // Vibeproof's own apps, exported or not, grant explicitly. Others may date from when Supabase did it for them.
    let default_grants =
        files.contains("package.json") && !files.texts().any(|(_, text)| text.contains(PUBLISHABLE_KEY));
    Some(Migrations { default_grants, ..migrations })
}

/// SQL files that are not text, and that [`migrations_of`] therefore leaves out.
pub fn unreadable_sql(files: &Files) -> Vec<Diagnostic> {
    let is_unreadable = |path: &&str| {
        path.starts_with("supabase/") && path.ends_with(".sql") && files.text(path).is_none_or(|sql| sql.contains('\0'))
    };
    let diagnostic = |path| {
        let message = format!("{path} is not UTF-8 text; save it as UTF-8");
        Diagnostic::new(DiagnosticKind::Database, "sql-encoding", message).in_file(path)
    };
    files.paths().filter(is_unreadable).map(diagnostic).collect()
}

pub fn locate_sql_fault(fault: SqlFault, files: &Files) -> Diagnostic {
    let SqlFault { path, line, column, code, message, hint } = fault;
    let text = files.text(&path).unwrap_or_default();
    let diagnostic = Diagnostic::new(DiagnosticKind::Database, "sql", message).at(&path, text, line, column);
    // Class 42 is errors of syntax and of names.
    let hint = typography::typographic_cause(text, line).filter(|_| code.starts_with("42")).or(hint);
    hint.into_iter().fold(diagnostic, Diagnostic::with_suggestion)
}

/// The template that the project's migrations made, if its code fits it. The inner error is the app's fault.
pub fn checked_template(
    made: Result<Template, BackendError>,
    files: &Files,
) -> Result<Result<Template, Vec<Diagnostic>>, BackendError> {
    match made {
        Ok(template) => {
            let faults = queries::faults(files, template.schema());
            Ok(if faults.is_empty() { Ok(template) } else { Err(faults) })
        }
        Err(BackendError::Sql(fault)) => Ok(Err(vec![locate_sql_fault(fault, files)])),
        Err(ours) => Err(ours),
    }
}
