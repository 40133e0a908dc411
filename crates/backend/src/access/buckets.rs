//! Tries each verb on the files of a bucket.

use serde::Deserialize;

use super::attempt::{become_caller, refusal};
use super::rules::Verb;
use super::{Intruder, Trial};
use crate::Backend;
use crate::backend::Mode;
use crate::sql::{execute, fetch_json, literal};

#[derive(Deserialize)]
pub struct Bucket {
    pub id: String,
    pub is_public: bool,
    /// The name of one of its files, and that file's owner.
    pub sample: Option<(String, Option<String>)>,
}

pub async fn buckets(backend: &Backend) -> sqlx::Result<Vec<Bucket>> {
    let sql = "select json_agg(json_build_object('id', id, 'is_public', coalesce(public, false), 'sample',
        (select json_build_array(name, owner_id) from storage.objects where bucket_id = buckets.id limit 1))) from storage.buckets";
    Ok(fetch_json(backend.database().pool(), sql).await?.unwrap_or_default())
}

impl Trial<'_> {
    pub(super) async fn try_bucket(
        &self,
        intruder: &Intruder,
        Bucket { id, is_public, sample }: &Bucket,
    ) -> sqlx::Result<()> {
        let Some((name, owner)) = sample else { return Ok(()) };
        let own_id = intruder.caller.user_id().map_or("null".into(), literal);
        let insert = |name: &str| {
            format!(
                "insert into storage.objects (bucket_id, name, owner, owner_id) values ({}, {}, {own_id}, {own_id})",
                literal(id),
                literal(name)
            )
        };
        let beside =
            name.rsplit_once('/').map_or(format!("new-{name}"), |(folder, file)| format!("{folder}/new-{file}"));
        let owner = owner.as_deref().filter(|owner| name.contains(owner));
        let own =
            owner.map_or(beside.clone(), |owner| beside.replace(owner, intruder.caller.user_id().unwrap_or("visitor")));
        let this = format!("bucket_id = {} and name = {}", literal(id), literal(name));
        for (verb, method, name, sql) in [
            (Verb::Read, "GET", name, format!("select from storage.objects where {this}")),
            (Verb::Create, "POST", &own, insert(&own)),
            (Verb::Change, "PUT", name, format!("update storage.objects set updated_at = now() where {this}")),
            (Verb::Delete, "DELETE", name, format!("delete from storage.objects where {this}")),
        ] {
            if verb == Verb::Read && *is_public || self.affects_a_row(intruder, sql).await? {
                self.found(
                    intruder,
                    id,
                    verb,
                    &format!("files of the bucket `{id}`"),
                    &format!("{method} /storage/v1/object/{id}/{name}"),
                );
            }
        }
        if owner.is_some() && self.affects_a_row(intruder, insert(&beside)).await? {
            let what = format!("put a file in another person's folder of the bucket `{id}`");
            self.report(intruder, id, Verb::Create, &what, &format!("POST /storage/v1/object/{id}/{beside}"));
        }
        Ok(())
    }

    async fn affects_a_row(&self, intruder: &Intruder, sql: String) -> sqlx::Result<bool> {
        let mut transaction = self.backend.begin(None, Mode::Write).await?;
        become_caller(&mut transaction, &intruder.caller).await?;
        match execute(&mut *transaction, sql).await {
            Ok(count) => Ok(count > 0),
            Err(error) => refusal(&error).map(|_| false).ok_or(error),
        }
    }
}
