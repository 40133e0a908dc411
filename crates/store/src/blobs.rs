//! Files and screenshots, kept once however many versions use them.

use std::collections::BTreeMap;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::{Result, Store};

/// The hash of the file at each path.
pub type Manifest = BTreeMap<String, String>;

pub fn hash(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..20])
}

impl Store {
    /// Keeps the bytes for as long as the app exists, and returns their hashes in order.
    pub async fn put_blobs(&self, app: &str, blobs: &[&[u8]]) -> Result<Vec<String>> {
        let hashes: Vec<String> = blobs.iter().map(|bytes| hash(bytes)).collect();
        let (mut transaction, _) = self.lock_for_write().await?;
        for (hash, bytes) in hashes.iter().zip(blobs) {
            // Most of a site is packages that are stored already, and need not be sent again.
            let known = sqlx::query("SELECT 1 FROM blobs WHERE hash = $1").bind(hash);
            if known.fetch_optional(&mut *transaction).await?.is_none() {
                let insert = sqlx::query("INSERT INTO blobs VALUES ($1, $2)").bind(hash).bind(*bytes);
                insert.execute(&mut *transaction).await?;
            }
            let used = sqlx::query("INSERT INTO blob_uses VALUES ($1, $2) ON CONFLICT DO NOTHING");
            used.bind(app).bind(hash).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(hashes)
    }

    pub async fn put_blob(&self, app: &str, bytes: &[u8]) -> Result<String> {
        Ok(self.put_blobs(app, &[bytes]).await?.concat())
    }

    pub async fn put_files(&self, app: &str, files: Vec<(&str, &[u8])>) -> Result<Manifest> {
        let (paths, blobs): (Vec<String>, Vec<&[u8]>) =
            files.into_iter().map(|(path, bytes)| (path.to_owned(), bytes)).unzip();
        Ok(paths.into_iter().zip(self.put_blobs(app, &blobs).await?).collect())
    }

    pub async fn blob(&self, hash: &str) -> Result<Option<Bytes>> {
        let select = sqlx::query_scalar::<_, Vec<u8>>("SELECT bytes FROM blobs WHERE hash = $1").bind(hash);
        Ok(select.fetch_optional(&self.pool).await?.map(Bytes::from))
    }

    pub async fn files(&self, manifest: &Manifest) -> Result<BTreeMap<String, Bytes>> {
        let mut files = BTreeMap::new();
        for (path, hash) in manifest {
            files.insert(path.clone(), self.blob(hash).await?.ok_or(sqlx::Error::RowNotFound)?);
        }
        Ok(files)
    }
}
