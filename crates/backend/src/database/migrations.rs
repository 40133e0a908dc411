//! An app's SQL files, and the applying of them.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use sha2::{Digest, Sha256};
use sqlx::postgres::PgErrorPosition;
use sqlx::{Connection, PgConnection};

use super::statements::{Statement, split};
use crate::error::postgres_error;
use crate::sql::execute;
use crate::{BackendError, Result, SqlFault};

const FOLDER: &str = "supabase/migrations/";
const SEED: &str = "supabase/seed.sql";
/// Hosted Supabase has these from the start, so dumps of it name them whether or not the app uses them.
const HOSTED_EXTENSIONS: [&str; 5] = ["pg_graphql", "pg_stat_statements", "pgjwt", "pgsodium", "supabase_vault"];
const DEFAULT_GRANTS: &str = "
    alter default privileges in schema public grant all on tables to anon, authenticated, service_role;
    alter default privileges in schema public grant all on sequences to anon, authenticated, service_role;
    alter default privileges in schema public grant all on functions to anon, authenticated, service_role";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

    /// Runs those that this database lacks, each in a transaction. With `with_seed`, a new database gets the samples.
    pub(super) async fn apply(&self, connection: &mut PgConnection, with_seed: bool) -> Result<()> {
        // It ends with the connection, and keeps two processes from applying one file.
        execute(&mut *connection, "select pg_advisory_lock(hashtext('vibeproof migrations'))").await?;
        let applied: Vec<(String, String)> =
            sqlx::query_as("select name, hash from vibeproof.migrations").fetch_all(&mut *connection).await?;
        if self.default_grants && applied.is_empty() {
            execute(&mut *connection, DEFAULT_GRANTS).await?;
        }
        let seed = self.seed.iter().filter(|_| with_seed && applied.is_empty());
        for file in self.files.iter().chain(seed) {
            match applied.iter().find(|(name, _)| *name == file.path) {
                Some((_, hash)) if *hash == file.hash() => {}
                Some(_) => {
                    return Err(file
                        .fault("this migration has run already, and was changed since; put the change in a new one"));
                }
                None => file.run(connection).await?,
            }
        }
        Ok(execute(connection, "call vibeproof.follow_publication()").await.map(drop)?)
    }
}

impl SqlFile {
    /// Of its statements alone, so that comments between them and line ends may change.
    fn hash(&self) -> String {
        let statements: Vec<_> = split(&self.text).iter().map(|it| it.text.trim_end().replace('\r', "")).collect();
        hex::encode(Sha256::digest(statements.join(";")))
    }

    pub(super) fn fault(&self, message: &str) -> BackendError {
        let (path, code, message) = (self.path.clone(), String::new(), message.into());
        BackendError::Sql(SqlFault { path, line: 1, column: 1, code, message, hint: None })
    }

    async fn run(&self, connection: &mut PgConnection) -> Result<()> {
        let mut transaction = connection.begin().await?;
        for statement in split(&self.text).iter().filter(|statement| !is_left_out(statement)) {
            execute(&mut *transaction, statement.text).await.map_err(|error| self.located(statement, error))?;
        }
        // A dump empties the search path, and a migration may take another role.
        execute(&mut *transaction, "reset role; reset all").await?;
        let record = sqlx::query("insert into vibeproof.migrations values ($1, $2)");
        record.bind(&self.path).bind(self.hash()).execute(&mut *transaction).await?;
        let whole = Statement { text: "", offset: 0, head: String::new() };
        transaction.commit().await.map_err(|error| self.located(&whole, error))
    }

    fn located(&self, statement: &Statement, error: sqlx::Error) -> BackendError {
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
            message: cause.message().into(),
            hint: cause.hint().map(Into::into),
        })
    }
}

/// Each file has a transaction already, and the app's own login stands in for Supabase's `postgres`.
fn is_left_out(Statement { head, .. }: &Statement) -> bool {
    matches!(head.as_str(), "begin" | "begin transaction" | "start transaction" | "commit" | "end")
        || head.starts_with("alter default privileges for role")
        || head.starts_with("create extension") && head.split(' ').any(|word| HOSTED_EXTENSIONS.contains(&word))
        || head.starts_with("alter ") && head.contains(" owner to ")
}
