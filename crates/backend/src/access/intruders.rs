//! The people who try their luck: a visitor, a stranger who signs up, and one who also picks their own metadata.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::attempt::Rows;
use super::columns::is_right;
use super::rules::Audience;
use crate::auth::Caller;
use crate::backend::Mode;
use crate::{Backend, random_token};

const MOST_CLAIMED_VALUES: usize = 4;

pub struct Intruder {
    /// Such as "A visitor", to begin a sentence.
    pub name: String,
    pub caller: Caller,
    /// All rows, with those that their sign-up made.
    pub own_rows: Rows,
}

impl Intruder {
    pub fn audience(&self) -> Audience {
        if self.caller.user_id().is_some() { Audience::SignedIn } else { Audience::Anyone }
    }
}

/// Signs the strangers up. The error is why the app lets nobody do so.
pub async fn intruders(backend: &Backend, rows: &Rows) -> sqlx::Result<(Vec<Intruder>, Option<String>)> {
    let mut intruders = vec![Intruder { name: "A visitor".into(), caller: Caller::default(), own_rows: rows.clone() }];
    // The app's trigger may need what its form sends. Rights are left out of that.
    let usual = sqlx::query_scalar::<_, String>(
        "select raw_user_meta_data::text from auth.users order by created_at desc limit 1",
    );
    let usual = usual.fetch_optional(backend.database().pool()).await?;
    let mut usual: Map<String, Value> = usual.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
    usual.retain(|key, _| !is_right(key));
    // The first account is often the admin, and those that are there may all be samples.
    sign_up(backend, &usual, Map::new()).await.ok();
    let mut closed = None;
    for claimed in [Map::new()].into_iter().chain(claims_to_try(backend).await?) {
        let name = match claimed.is_empty() {
            true => "A stranger who signs up".into(),
            false => format!("A stranger who gives themselves the user_metadata {}", Value::from(claimed.clone())),
        };
        let is_plain = claimed.is_empty();
        match sign_up(backend, &usual, claimed).await {
            Ok(caller) => {
                let mut transaction = backend.begin(None, Mode::Read).await?;
                intruders.push(Intruder {
                    name,
                    caller,
                    own_rows: Rows::read(&mut transaction, backend.schema(), false).await?,
                });
            }
            Err(why) if is_plain => closed = Some(why),
            Err(_) => {}
        }
    }
    Ok((intruders, closed))
}

async fn sign_up(backend: &Backend, usual: &Map<String, Value>, claimed: Map<String, Value>) -> Result<Caller, String> {
    let word = format!("stranger{}", &random_token()[..8]);
    let unique = |(key, value): (&String, &Value)| {
        (key.clone(), if value.is_string() { word.as_str().into() } else { value.clone() })
    };
    let mut failure = String::new();
    // A name may have to be unique, and a choice may have to be one of a few.
    for metadata in [usual.iter().map(unique).collect(), usual.clone()] {
        let metadata = Value::from_iter(metadata.into_iter().chain(claimed.clone())).to_string();
        match backend.add_user(Some(format!("{word}@example.com")), None, metadata).await {
            Ok(session) => {
                return backend
                    .caller_with(session["access_token"].as_str().unwrap_or_default())
                    .map_err(|it| it.to_string());
            }
            Err(error) => failure = error.message,
        }
    }
    Err(failure)
}

/// Metadata that the app's SQL might take for a right, made of the literals in the SQL that reads any.
async fn claims_to_try(backend: &Backend) -> sqlx::Result<Vec<Map<String, Value>>> {
    let sources = sqlx::query_as::<_, (String, bool)>(
        "select source, source ~ 'user_metadata' or is_policy from (
           select concat(qual, ' ', with_check), true from pg_policies
           union all select pg_get_functiondef(oid), false from pg_proc
             where prokind = 'f' and proowner = current_user::regrole and pronamespace not in ('auth'::regnamespace, 'vibeproof'::regnamespace)
         ) sources (source, is_policy) where source ~ 'user_meta_?data'",
    );
    let (mut keys, mut values) = (BTreeSet::new(), vec!["admin".to_owned(), "true".to_owned()]);
    for (source, decides_access) in sources.fetch_all(backend.database().pool()).await? {
        let parts: Vec<&str> = source.split('\'').collect();
        for pair in parts.chunks_exact(2).filter(|pair| !pair[1].contains([' ', '@']) && pair[1] != "user_metadata") {
            if !pair[0].trim_end().ends_with('>') {
                values.extend(
                    (!values.iter().any(|known| known == pair[1]) && !pair[1].is_empty()).then(|| pair[1].to_owned()),
                );
            } else if decides_access || is_right(pair[1]) {
                keys.insert(pair[1].to_owned());
            }
        }
    }
    let claims = |value: String| {
        keys.iter()
            .map(|key| (key.clone(), if value == "true" { true.into() } else { value.as_str().into() }))
            .collect()
    };
    Ok(values.into_iter().take(if keys.is_empty() { 0 } else { MOST_CLAIMED_VALUES }).map(claims).collect())
}
