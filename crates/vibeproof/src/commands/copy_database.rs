//! `vibeproof copy-database`: moves everything from the data folder's SQLite file to Postgres.

use serde_json::json;
use vibeproof_store::{Location, Store, StoreError};

use crate::context::Context;
use crate::outcome::{Failure, Outcome};

pub async fn run(context: &Context) -> Result<Outcome, Failure> {
    let settings = context.settings()?;
    let target @ Location::Postgres(_) = settings.database()? else {
        return Err(Failure::usage("set VIBEPROOF_DATABASE_URL to the Postgres database that is to get the copy"));
    };
    let file = settings.sqlite_file();
    fs_err::metadata(&file).map_err(Failure::usage)?;
    let copying = async { Store::open(&Location::Sqlite(file)).await?.copy_into(&Store::open(&target).await?).await };
    let counts = copying.await.map_err(|error| match error {
        StoreError::NotEmpty => Failure::usage(error),
        error => Failure::ours(error),
    })?;
    let text: String = counts.iter().map(|(table, rows)| format!("{rows:>9} {table}\n")).collect();
    let rows: std::collections::BTreeMap<_, _> = counts.into_iter().collect();
    Outcome::new(true, &json!({ "rows": rows }), text + "Copied. The SQLite file is as it was.")
}
