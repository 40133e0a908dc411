//! Small documents that many processes change, one document at a time.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::json::parse_optional;
use crate::{Result, Store};

/// Other processes wait meanwhile.
const ADDED_IN_A_TURN: usize = 500;

/// What happened to one kind of document after some revision.
pub struct Changes<D> {
    pub revision: i64,
    /// `None` where the document was removed.
    pub documents: Vec<(String, Option<D>)>,
}

impl Store {
    pub async fn document<D: DeserializeOwned>(&self, kind: &str, id: &str) -> Result<Option<D>> {
        let select = sqlx::query_scalar("SELECT body FROM documents WHERE kind = $1 AND id = $2").bind(kind).bind(id);
        parse_optional(select.fetch_optional(&self.pool).await?.flatten())
    }

    /// Reads, changes and writes a document while no other process can. Returns what `change` returns.
    pub async fn change_document<D: Serialize + DeserializeOwned, T>(
        &self,
        kind: &str,
        id: &str,
        change: impl FnOnce(&mut Option<D>) -> T,
    ) -> Result<T> {
        let (mut transaction, revision) = self.lock_for_write().await?;
        let select = sqlx::query_scalar("SELECT body FROM documents WHERE kind = $1 AND id = $2").bind(kind).bind(id);
        let before: Option<String> = select.fetch_optional(&mut *transaction).await?.flatten();
        let mut document = parse_optional(before.clone())?;
        let result = change(&mut document);
        let after = document.map(|document| serde_json::to_string(&document)).transpose()?;
        if after != before {
            let write = sqlx::query(
                "INSERT INTO documents VALUES ($1, $2, $3, $4) ON CONFLICT (kind, id) DO UPDATE SET revision = $3, body = $4",
            );
            write.bind(kind).bind(id).bind(revision).bind(after).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(result)
    }

    /// Deletes a document and its id. [`Self::changes`] does not report that.
    pub async fn delete_document(&self, kind: &str, id: &str) -> Result<()> {
        sqlx::query("DELETE FROM documents WHERE kind = $1 AND id = $2")
            .bind(kind)
            .bind(id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Stores those whose id is free, in a few transactions and not one each.
    pub async fn add_documents<D: Serialize>(&self, kind: &str, documents: &[(&str, &D)]) -> Result<()> {
        for batch in documents.chunks(ADDED_IN_A_TURN) {
            let (mut transaction, revision) = self.lock_for_write().await?;
            for (id, document) in batch {
                let write = sqlx::query(
                    "INSERT INTO documents VALUES ($1, $2, $3, $4) \
                     ON CONFLICT (kind, id) DO UPDATE SET revision = $3, body = $4 WHERE documents.body IS NULL",
                );
                let body = serde_json::to_string(document)?;
                write.bind(kind).bind(*id).bind(revision).bind(body).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Revision 0 gives every document.
    pub async fn changes<D: DeserializeOwned>(&self, kind: &str, after: i64) -> Result<Changes<D>> {
        let select = sqlx::query_as::<_, (String, i64, Option<String>)>(
            "SELECT id, revision, body FROM documents WHERE kind = $1 AND revision > $2 ORDER BY revision",
        );
        let rows = select.bind(kind).bind(after).fetch_all(&self.pool).await?;
        let revision = rows.last().map_or(after, |row| row.1);
        let documents = rows.into_iter().map(|(id, _, body)| Ok((id, parse_optional(body)?)));
        Ok(Changes { revision, documents: documents.collect::<Result<_>>()? })
    }
}
