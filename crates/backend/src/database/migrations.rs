//! An app's SQL files, and the applying of them.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use sqlx::postgres::{PgDatabaseError, PgErrorPosition};
use sqlx::{Connection, PgConnection, PgExecutor};

use super::statements::{Statement, split};
use crate::error::postgres_error;
use crate::sql::execute;
use crate::{BackendError, Result, SqlFault};

const FOLDER: &str = "supabase/migrations/";
/// Each request's transaction shares this lock, so that it waits for a migration and cannot deadlock with one.
pub(crate) const MIGRATION_LOCK: &str = "hashtext('vibeproof migrations')";
const SEED: &str = "supabase/seed.sql";
/// Hosted Supabase has these from the start, so dumps of it name them whether or not the app uses them.
const HOSTED_EXTENSIONS: [&str; 5] = ["pg_graphql", "pg_stat_statements", "pgjwt", "pgsodium", "supabase_vault"];
/// Among the names of the migrations that a database has run, if it has had the grants below.
const GRANTS_MARK: &str = "default grants";
pub const DEFAULT_GRANTS: &str = "
    alter default privileges in schema public grant all on tables to anon, authenticated, service_role;
    alter default privileges in schema public grant all on sequences to anon, authenticated, service_role;
    alter default privileges in schema public grant all on functions to anon, authenticated, service_role";

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct SqlFile {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Migrations {
    /// In the order in which they run.
    pub files: Vec<SqlFile>,
    /// Samples, for previews and checks.
    pub seed: Option<SqlFile>,
    /// New tables are open to the API with no GRANT, as they were on hosted Supabase before 2026.
    pub default_grants: bool,
}

/// How a database's history stands to a version's migrations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    Same,
    /// It has run the first of them.
    Behind,
    /// It has run them all, and later ones.
    Ahead,
    Diverged,
}

impl Migrations {
    /// From a project's paths and texts. None if it has no back end.
    pub fn from_files<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<Self> {
        let mut migrations = Self::default();
        for (path, text) in files {
            let file = || SqlFile { path: path.into(), text: text.into() };
            if path == SEED {
                migrations.seed = Some(file());
            } else if path.strip_prefix(FOLDER).is_some_and(|name| name.ends_with(".sql") && !name.contains('/')) {
                migrations.files.push(file());
            }
        }
        migrations.files.sort_by(|one, other| one.path.cmp(&other.path));
        (!migrations.files.is_empty()).then_some(migrations)
    }

    /// The same, with `now()` for each keyword that reads the time, since only a function can follow a check's clock.
    pub(super) fn with_now_for_keywords(&self) -> Self {
        static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i)([^\w"'.])(current_date|current_timestamp|localtimestamp)\b(?:\(\d\))?"#).expect("valid")
        });
        let mut migrations = self.clone();
        for file in migrations.files.iter_mut().chain(&mut migrations.seed) {
            let call = |found: &Captures| match found[2].to_lowercase().as_str() {
                "current_date" => format!("{}cast(now() as date)", &found[1]),
                "localtimestamp" => format!("{}cast(now() as timestamp)", &found[1]),
                _ => format!("{}now()", &found[1]),
            };
            file.text = KEYWORD.replace_all(&file.text, call).into_owned();
        }
        migrations
    }

    /// Those that a database has run.
    pub(super) async fn applied(executor: impl PgExecutor<'_>) -> Result<Self> {
        let rows: Vec<(String, String)> =
            sqlx::query_as("select name, text from vibeproof.migrations").fetch_all(executor).await?;
        let applied = Self::from_files(rows.iter().map(|(path, text)| (path.as_str(), text.as_str())));
        Ok(Self { default_grants: rows.iter().any(|(name, _)| name == GRANTS_MARK), ..applied.unwrap_or_default() })
    }

    pub fn fit(&self, history: &[SqlFile]) -> Fit {
        match self.files.len().cmp(&history.len()) {
            _ if !self.files.iter().zip(history).all(|(own, run)| own.is_same_as(run)) => Fit::Diverged,
            std::cmp::Ordering::Equal => Fit::Same,
            std::cmp::Ordering::Greater => Fit::Behind,
            std::cmp::Ordering::Less => Fit::Ahead,
        }
    }

    pub fn not_in<'a>(&'a self, history: &'a [SqlFile]) -> impl Iterator<Item = &'a SqlFile> {
        self.files.iter().filter(|file| history.iter().all(|run| run.path != file.path))
    }

    /// Runs those that this database lacks. With `with_seed`, a new database gets the samples.
    ///
    /// On a new database each has a transaction. On one that may hold rows they share one, so that all run or none.
    pub(super) async fn apply(&self, connection: &mut PgConnection, with_seed: bool) -> Result<()> {
        // It ends with the connection, and keeps two processes from applying one file.
        execute(&mut *connection, format!("select pg_advisory_lock({MIGRATION_LOCK})")).await?;
        let history = Self::applied(&mut *connection).await?.files;
        let is_changed = |file: &&SqlFile| history.iter().any(|run| run.path == file.path && !run.is_same_as(file));
        if let Some(file) = self.files.iter().find(is_changed) {
            return Err(
                file.fault("this migration has run already, and was changed since; put the change in a new one")
            );
        }
        let is_new = history.is_empty();
        if self.default_grants && is_new {
            let mark = format!("insert into vibeproof.migrations values ('{GRANTS_MARK}', '') on conflict do nothing");
            execute(&mut *connection, format!("{DEFAULT_GRANTS}; {mark}")).await?;
        }
        let pending: Vec<_> = self.not_in(&history).chain(self.seed.iter().filter(|_| with_seed && is_new)).collect();
        for batch in pending.split_inclusive(|file| is_new || file.must_be_committed()) {
            let mut transaction = connection.begin().await?;
            for file in batch {
                if file.path == SEED {
                    execute(&mut *transaction, "call vibeproof.note_samples(false)").await?;
                }
                file.run(&mut transaction, !is_new).await?;
                if file.path == SEED {
                    execute(&mut *transaction, "call vibeproof.note_samples(true)").await?;
                }
            }
            if batch.last() == pending.last() {
                execute(&mut *transaction, "call vibeproof.follow_publication()").await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }
}

impl SqlFile {
    /// By path and statements alone, so that comments between them and line ends may change.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let statements =
            |file: &Self| split(&file.text).iter().map(|it| it.text.trim_end().replace('\r', "")).collect::<Vec<_>>();
        self.path == other.path && statements(self) == statements(other)
    }

    /// Postgres lets no transaction use an enum's value that it added itself.
    pub(super) fn must_be_committed(&self) -> bool {
        split(&self.text).iter().any(|it| it.head.starts_with("alter type") && it.head.contains(" add value"))
    }

    /// As it is run: with no statement that begins or ends a transaction.
    pub fn statements(&self) -> Vec<&str> {
        split(&self.text).iter().filter(|statement| !is_left_out(statement)).map(|statement| statement.text).collect()
    }

    pub(super) fn fault(&self, message: &str) -> BackendError {
        let (path, code, message) = (self.path.clone(), String::new(), message.into());
        BackendError::Sql(SqlFault { path, line: 1, column: 1, code, message, hint: None })
    }

    async fn run(&self, transaction: &mut PgConnection, has_rows: bool) -> Result<()> {
        // Deferred constraints are checked with their own file. A dump empties the search path, or takes another role.
        let end =
            Statement { text: "set constraints all immediate; reset role; reset all", offset: 0, head: String::new() };
        for statement in split(&self.text).iter().filter(|statement| !is_left_out(statement)).chain([&end]) {
            execute(&mut *transaction, statement.text)
                .await
                .map_err(|error| self.located(statement, error, has_rows))?;
        }
        let record = sqlx::query("insert into vibeproof.migrations values ($1, $2)");
        Ok(record.bind(&self.path).bind(self.text.replace('\0', "")).execute(transaction).await.map(drop)?)
    }

    /// Postgres's message, without any value of a row that it quotes.
    fn masked(&self, cause: &PgDatabaseError) -> String {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?s)["':(].*|\d.*"#).expect("valid"));
        let (message, class) = (cause.message(), cause.code().get(..2).unwrap_or_default());
        let quotes_only_this_file = || message.split('"').skip(1).step_by(2).all(|name| self.text.contains(name));
        if matches!(cause.routine(), Some("exec_stmt_raise" | "exec_stmt_assert")) {
            "the app's own SQL raised an exception".into()
        } else if ["23", "2B"].contains(&class) || class == "42" && quotes_only_this_file() {
            // Broken constraints and dependencies are told by name, with the values in a separate field.
            message.into()
        } else {
            QUOTED.replace(message, " [value hidden]").replace("  ", " ")
        }
    }

    fn located(&self, statement: &Statement, error: sqlx::Error, has_rows: bool) -> BackendError {
        let Some(cause) = postgres_error(&error) else { return error.into() };
        let within = match cause.position() {
            Some(PgErrorPosition::Original(letter)) => statement.text.char_indices().nth(letter.saturating_sub(1)),
            _ => None,
        };
        let before = &self.text[..statement.offset + within.map_or(0, |(at, _)| at)];
        BackendError::Sql(SqlFault {
            path: self.path.clone(),
            line: before.matches('\n').count() as u32 + 1,
            column: before.rsplit('\n').next().unwrap_or_default().chars().count() as u32 + 1,
            code: cause.code().into(),
            message: if has_rows { self.masked(cause) } else { cause.message().into() },
            hint: cause.hint().filter(|_| !has_rows).map(Into::into),
        })
    }
}

/// Each file has a transaction already, and the app's own login stands in for Supabase's `postgres`.
fn is_left_out(Statement { head, .. }: &Statement) -> bool {
    matches!(head.split(' ').next(), Some("begin" | "start" | "commit" | "end"))
        || head.starts_with("alter default privileges for role")
        || head.starts_with("create extension") && head.split(' ').any(|word| HOSTED_EXTENSIONS.contains(&word))
        || head.starts_with("alter ") && head.contains(" owner to ")
}
