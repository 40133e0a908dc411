//! Migrations, copies, and the life of the Postgres that Vibeproof starts.

use serde_json::{Value, json};
use vibeproof_backend::{
    AppDatabases, Backend, BackendError, Cluster, Database, Migrations, OpenMode, Opened, SqlFault, Template,
};

use crate::{migrations, send, token};

const NOTES: &str = "create table notes (body text); grant all on notes to anon, authenticated;";

pub async fn open(cluster: &Cluster, name: &str, texts: &[&str]) -> Result<Opened, BackendError> {
    AppDatabases::new(cluster.clone(), name).open(&migrations(texts), OpenMode::Migrate).await
}

async fn add_note(database: &Database) {
    sqlx::query("insert into notes values ('Gate code 4711')").execute(database.pool()).await.unwrap();
}

async fn names(database: &Database, prefix: &str) -> Vec<String> {
    let select = sqlx::query_scalar("select datname::text from pg_database where starts_with(datname, $1)");
    select.bind(prefix).fetch_all(database.pool()).await.unwrap()
}

async fn count(database: &Database) -> i64 {
    sqlx::query_scalar("select count(*) from notes").fetch_one(database.pool()).await.unwrap()
}

fn fault<T>(result: Result<T, BackendError>) -> SqlFault {
    match result {
        Err(BackendError::Sql(fault)) => fault,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("it was taken"),
    }
}

#[tokio::test]
async fn an_error_has_its_file_and_line() {
    let cluster = Cluster::temporary().await.unwrap();
    for (sql, line, words) in [
        ("-- é\ncreate table a (\n  id int,\n  name txet\n);", 4, "\"txet\" does not exist"),
        (
            "select 1;\r\n\r\ninsert into notes values ('a');\r\nalter table notes add id int not null;",
            4,
            "null values",
        ),
    ] {
        let fault = fault(cluster.template(&migrations(&[NOTES, sql])).await);
        assert_eq!((fault.path.as_str(), fault.line), ("supabase/migrations/0002_test.sql", line), "{fault}");
        assert!(fault.message.contains(words), "{fault}");
    }
}

#[tokio::test]
async fn only_an_imported_project_gets_the_old_default_grants() {
    let cluster = Cluster::temporary().await.unwrap();
    let dump = "begin; create extension if not exists \"pg_graphql\" with schema graphql; set search_path = '';
        create table public.notes (id serial); alter table public.notes owner to postgres; commit;";
    for (default_grants, status) in [(false, 401), (true, 201)] {
        let template = cluster.template(&Migrations { default_grants, ..migrations(&[dump]) }).await.unwrap();
        assert_eq!(send(&template.fresh().await.unwrap(), "", "POST /rest/v1/notes", json!({})).await.0, status);
    }
}

#[tokio::test]
async fn each_check_has_its_own_copy_of_what_setup_left() {
    let setup =
        Cluster::temporary().await.unwrap().template(&migrations(&[NOTES])).await.unwrap().fresh().await.unwrap();
    let ada = token(&setup, "ada").await;
    let template = Template::from_backend(&setup).await.unwrap();
    let (one, other) = tokio::try_join!(template.fresh(), template.fresh()).unwrap();
    assert_eq!(send(&one, &ada, "POST /rest/v1/notes", json!({ "body": "a" })).await.0, 201);
    assert_eq!(send(&other, &ada, "GET /rest/v1/notes", Value::Null).await, (200, json!([])));
    assert_eq!(send(&other, &ada, "GET /auth/v1/user", Value::Null).await.0, 200);
}

#[tokio::test]
async fn many_can_join_one_server_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join("postgres");
    let _first = Cluster::durable(&folder).await.unwrap();
    let join = async |_| open(&Cluster::durable(&folder).await?, "notes", &[NOTES]).await;
    futures::future::try_join_all((0..30).map(join)).await.unwrap();
}

#[tokio::test]
async fn durable_data_outlives_its_server_and_migrations_are_append_only() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join("postgres");
    let (first, second) = tokio::try_join!(Cluster::durable(&folder), Cluster::durable(&folder)).unwrap();
    add_note(&open(&first, "notes", &[NOTES]).await.unwrap().database).await;
    drop(first);
    assert_eq!(count(&open(&second, "notes", &[NOTES]).await.unwrap().database).await, 1);
    drop(second);

    let databases = AppDatabases::new(Cluster::durable(&folder).await.unwrap(), "notes");
    let changed = fault(databases.open(&migrations(&[&NOTES.replace("body", "words")]), OpenMode::Strict).await);
    assert!(changed.message.contains("has run already"), "{changed}");
    let later = migrations(&[&format!("-- Notes\r\n{NOTES}"), "delete from notes"]);
    assert_eq!(count(&databases.open(&later, OpenMode::KeepSchema).await.unwrap().database).await, 1);
    let Opened { database, notices, .. } = databases.open(&later, OpenMode::Strict).await.unwrap();
    assert_eq!(count(&database).await, 0);
    assert!(notices[0].ends_with(&names(&database, "notes_copy").await[0]), "{notices:?}");
}

#[tokio::test]
async fn samples_are_made_again_and_what_a_person_entered_is_set_aside_and_comes_back() {
    let cluster = Cluster::temporary().await.unwrap();
    open(&cluster, "app", &["create table draft (id int); insert into draft values (1)"]).await.unwrap();
    let Opened { database, notices, .. } = open(&cluster, "app", &[NOTES]).await.unwrap();
    assert_eq!((notices.len(), names(&database, "app_").await.len()), (0, 1));
    add_note(&database).await;

    let unrelated = open(&cluster, "app", &[&NOTES.replace("body", "words")]).await.unwrap();
    assert!(unrelated.notices[0].contains(database.name()), "{:?}", unrelated.notices);
    assert_eq!(count(&unrelated.database).await, 0);
    add_note(&unrelated.database).await;
    add_note(&unrelated.database).await;
    let back = open(&cluster, "app", &[NOTES, "alter table notes add day date"]).await.unwrap();
    assert_eq!((count(&back.database).await, count(&unrelated.database).await), (1, 2));
    assert_eq!(open(&cluster, "app", &[NOTES]).await.unwrap().schema, back.schema);

    let other = open(&cluster, "other", &[NOTES]).await.unwrap().database;
    AppDatabases::new(cluster, "app").delete().await.unwrap();
    assert_eq!(names(&other, "app_").await, [""; 0]);
}

#[tokio::test]
async fn migrations_that_fail_on_real_rows_change_nothing_and_quote_no_value() {
    let cluster = Cluster::temporary().await.unwrap();
    let Opened { database, schema, .. } = open(&cluster, "app", &[NOTES]).await.unwrap();
    add_note(&database).await;
    let (adds, with_enum) =
        ("alter table notes add day date", "create type mood as enum (); alter type mood add value 'a'");
    for (first, second, words) in [
        (adds, "alter table notes alter body type int using body::int", "invalid input syntax for type integer"),
        (adds, "select body::regclass from notes", "name"),
        (adds, "select replace(body, ' ', '')::regclass from notes", "relation"),
        (adds, "do $$ begin raise unique_violation using message = (select body from notes); end $$", "raised"),
        (with_enum, "alter table notes add mood mood not null", "column \"mood\" of relation \"notes\" contains null"),
    ] {
        let fault = fault(open(&cluster, "app", &[NOTES, first, second]).await);
        assert!(fault.message.contains(words) && !format!("{fault:?}").contains("4711"), "{fault}");
        assert!(!fault.message.to_lowercase().contains("gate"), "{fault}");
        assert_eq!(open(&cluster, "app", &[NOTES]).await.unwrap().schema, schema);
    }
    assert_eq!(names(&database, "app_").await, [database.name()]);
    open(&cluster, "app", &[NOTES, with_enum, "alter table notes add mood mood not null default 'a'"]).await.unwrap();
}

#[tokio::test]
async fn a_rehearsal_fails_no_request_and_changes_no_row() {
    let cluster = Cluster::temporary().await.unwrap();
    let Opened { database, schema, .. } = open(&cluster, "app", &[NOTES]).await.unwrap();
    add_note(&database).await;
    let (backend, is_over) = (Backend::new(database.clone(), schema.into()), std::cell::Cell::new(false));
    let rehearsing = async {
        let losses = AppDatabases::new(cluster, "app").rehearse(&migrations(&[NOTES, "drop table notes"])).await;
        is_over.set(true);
        losses.unwrap().unwrap()
    };
    let writing = async {
        let mut written = 1;
        while !is_over.get() {
            assert_eq!(send(&backend, "", "POST /rest/v1/notes", json!({ "body": "a" })).await, (201, Value::Null));
            written += 1;
            tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        }
        written
    };
    let (losses, written) = tokio::join!(rehearsing, writing);
    assert_eq!((losses[0].name(), count(&database).await), ("notes".into(), written));
}

#[tokio::test]
async fn a_value_is_lost_unless_it_is_renamed_moved_or_recoded() {
    const CLUB: &str = "create table members (id serial primary key, name text, city text, fee numeric, paid boolean,
            joined timestamptz, extra jsonb, unused text, updated_at timestamptz default now());
        insert into members (name, city, fee, paid, joined, extra) values
            ('Ada King', 'Leeds', 4.5, true, '2026-03-01 10:30', '{\"phone\": \"0171\"}'),
            ('Ben Okri', 'Leeds', 2, false, '2026-04-02 09:00', '{\"phone\": \"0172\"}');
        create table visits (member int references members on delete cascade, note text);
        insert into visits values (1, 'first time'), (2, 'late'), (2, 'late')";
    let template = Cluster::temporary().await.unwrap().template(&migrations(&[CLUB])).await.unwrap();
    let cases = include_str!("rehearsals.txt").lines().map(|line| line.rsplit_once(" => ").unwrap());
    let mut wrong = Vec::new();
    for (sql, expected) in cases {
        let losses =
            template.rehearse(&migrations(&[CLUB, sql])).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
        let found = losses.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
        wrong.extend((found != expected.replace("nothing", "")).then(|| format!("{sql} => {found}")));
    }
    assert_eq!(wrong, [""; 0]);
}
