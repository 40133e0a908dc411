//! A database as one ZIP file: its migrations, a CSV file for each table, and the files that people uploaded.

use std::fs::File;
use std::io::{Read, Write};

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, Row};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::contents::tables;
use super::{Database, Migrations, SqlFile};
use crate::sql::{execute, fetch_json, fetch_one, identifier, identifiers, literal};
use crate::{BackendError, Result, limits};

const MANIFEST: &str = "backup.json";
const FORMAT: u32 = 1;
const CHECKS: &str = "select coalesce(json_agg(json_build_array(conrelid::regclass::text, conname,
    pg_get_constraintdef(oid), convalidated)), '[]') from pg_constraint where contype = 'c' and conrelid <> 0 and coninhcount = 0";
const SEQUENCES: &str =
    "select coalesce(json_agg(json_build_array(format('%I.%I', schemaname, sequencename), last_value)), '[]')
    from pg_sequences where last_value is not null and schemaname <> 'vibeproof'";
const VIEWS: &str =
    "select coalesce(json_agg(oid::regclass::text order by oid), '[]') from pg_class where relkind = 'm'";
const UPLOADS: &str =
    "select id::text, concat(bucket_id, '/', name), bytes from storage.objects join vibeproof.file_contents using (id)";

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u32,
    migrations: Vec<SqlFile>,
    default_grants: bool,
    tables: Vec<SavedTable>,
    sequences: Vec<(String, i64)>,
    /// Each upload's id, and its path in the backup.
    uploads: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct SavedTable {
    sql_name: String,
    columns: Vec<String>,
    rows: u64,
    file: String,
}

fn unusable(cause: impl ToString) -> BackendError {
    BackendError::Backup(cause.to_string())
}

/// A name that stays inside its folder when the backup is unpacked, and differs from all others by `number`.
fn entry_name(folder: &str, number: usize, name: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    format!("{folder}/{number}-{}", name.replace(|letter| !is_plain(letter), "_"))
}

pub(super) struct Backup {
    archive: ZipArchive<File>,
    manifest: Manifest,
}

impl Backup {
    pub fn open(file: File) -> Result<Self> {
        let mut archive = ZipArchive::new(file).map_err(unusable)?;
        let manifest: Manifest =
            serde_json::from_reader(archive.by_name(MANIFEST).map_err(unusable)?).map_err(unusable)?;
        if manifest.format != FORMAT {
            return Err(unusable("a later Vibeproof wrote it"));
        }
        Ok(Self { archive, manifest })
    }

    /// Gives an empty database the backup's migrations and rows. It fails unless every row arrives.
    pub async fn load_into(mut self, database: &Database) -> Result<()> {
        let Manifest { migrations, default_grants, tables: saved, sequences, uploads, .. } = self.manifest;
        database.migrate(&Migrations { files: migrations, seed: None, default_grants }, false).await?;
        let connection = &mut database.connect_without_triggers().await?;
        // Old rows may break a check that was added as `not valid`, or one that reads the time.
        let checks: Vec<(String, String, String, bool)> =
            fetch_json(&mut *connection, CHECKS).await?.unwrap_or_default();
        for (table, name, ..) in &checks {
            execute(&mut *connection, format!("alter table {table} drop constraint {}", identifier(name))).await?;
        }
        let names: Vec<_> = tables(connection).await?.into_iter().map(|table| table.sql_name).collect();
        execute(&mut *connection, format!("truncate {} cascade", names.join(", "))).await?;
        for table in &saved {
            if !names.contains(&table.sql_name) {
                return Err(unusable(format!("its migrations make no table {}", table.sql_name)));
            }
            let statement =
                format!("copy {} ({}) from stdin (format csv, header)", table.sql_name, identifiers(&table.columns));
            let (mut copy, mut buffer) = (connection.copy_in_raw(&statement).await?, vec![0; 1 << 16]);
            let mut entry = self.archive.by_name(&table.file).map_err(unusable)?;
            while let length @ 1.. = entry.read(&mut buffer).map_err(unusable)? {
                copy.send(&buffer[..length]).await?;
            }
            // Postgres's message could quote a row.
            if copy.finish().await.ok() != Some(table.rows) {
                return Err(unusable(format!("the rows of {} do not load", table.sql_name)));
            }
        }
        for (id, path) in &uploads {
            let (entry, mut bytes) = (self.archive.by_name(path).map_err(unusable)?, Vec::new());
            entry.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unusable)?;
            let insert = sqlx::query("insert into vibeproof.file_contents values ($1::uuid, $2)");
            insert.bind(id).bind(bytes).execute(&mut *connection).await?;
        }
        for (name, value) in sequences {
            execute(&mut *connection, format!("select setval({}, {value})", literal(&name))).await?;
        }
        for (table, name, rule, was_valid) in checks {
            let (name, rule) = (identifier(&name), rule.trim_end_matches(" NOT VALID"));
            execute(&mut *connection, format!("alter table {table} add constraint {name} {rule} not valid")).await?;
            if was_valid {
                execute(&mut *connection, format!("alter table {table} validate constraint {name}")).await.ok();
            }
        }
        for view in fetch_json::<Vec<String>>(&mut *connection, VIEWS).await?.unwrap_or_default() {
            execute(&mut *connection, format!("refresh materialized view {view}")).await?;
        }
        Ok(execute(&mut *connection, "set client_min_messages = error; analyze").await.map(drop)?)
    }
}

impl Database {
    /// Writes the database as it is at one moment. People go on using it meanwhile.
    pub async fn write_backup(&self, file: File) -> Result<()> {
        let connection = &mut self.connect_for_migration().await?;
        let time = limits::BACKUP_TIME.as_millis();
        let begin = format!("begin isolation level repeatable read read only; set local statement_timeout = {time}");
        execute(&mut *connection, begin).await?;
        let (mut archive, options) = (ZipWriter::new(file), SimpleFileOptions::default().large_file(true));
        let manifest = write_contents(connection, &mut archive, options).await?;
        archive.start_file(MANIFEST, options).map_err(unusable)?;
        archive.write_all(&serde_json::to_vec_pretty(&manifest).map_err(unusable)?)?;
        Ok(archive.finish().map_err(unusable)?.sync_all()?)
    }
}

async fn write_contents(
    connection: &mut PgConnection,
    archive: &mut ZipWriter<File>,
    options: SimpleFileOptions,
) -> Result<Manifest> {
    let mut saved = Vec::new();
    for table in tables(connection).await? {
        let columns: Vec<_> = table.columns.into_iter().filter(|it| !it.is_derived).map(|it| it.name).collect();
        if columns.is_empty() {
            continue;
        }
        let (sql_name, file) = (table.sql_name, entry_name("tables", saved.len() + 1, &format!("{}.csv", table.name)));
        let rows: i64 = fetch_one(&mut *connection, format!("select count(*) from {sql_name}")).await?.try_get(0)?;
        archive.start_file(&file, options).map_err(unusable)?;
        let statement =
            format!("copy (select {} from {sql_name}) to stdout (format csv, header)", identifiers(&columns));
        let (mut pieces, mut writer) =
            (connection.copy_out_raw(&statement).await?, std::io::BufWriter::new(&mut *archive));
        while let Some(piece) = pieces.try_next().await? {
            writer.write_all(&piece)?;
        }
        writer.flush()?;
        saved.push(SavedTable { sql_name, columns, rows: rows as u64, file });
    }
    let mut uploads = Vec::new();
    let mut rows = sqlx::query_as::<_, (String, String, Vec<u8>)>(UPLOADS).fetch(&mut *connection);
    while let Some((id, name, bytes)) = rows.try_next().await? {
        let path = entry_name("files", uploads.len() + 1, &name);
        archive.start_file(&path, options.compression_method(zip::CompressionMethod::Stored)).map_err(unusable)?;
        archive.write_all(&bytes)?;
        uploads.push((id, path));
    }
    drop(rows);
    let migrations = Migrations::applied(&mut *connection).await?;
    let sequences = fetch_json(&mut *connection, SEQUENCES).await?.unwrap_or_default();
    Ok(Manifest {
        format: FORMAT,
        migrations: migrations.files,
        default_grants: migrations.default_grants,
        tables: saved,
        sequences,
        uploads,
    })
}
