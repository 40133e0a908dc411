//! Times a check's fresh database, from the template to its first answer.
//!
//! `cargo run --release -p vibeproof-backend --example bench_database`

use std::time::Instant;

use axum::body::Body;
use axum::http::Request;
use vibeproof_backend::{Cluster, Migrations, Result};

const SAMPLES: usize = 21;

#[expect(clippy::print_stdout, reason = "a benchmark prints its figures")]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let cluster = Cluster::temporary().await?;
    for tables in [5, 50] {
        let table = |number| {
            format!(
                "create table t{number} (id serial primary key, body text); grant select on t{number} to anon;
                 insert into t{number} (body) select 'row' from generate_series(1, 100);"
            )
        };
        let sql: String = (0..tables).map(table).collect();
        let migrations = Migrations::from_files([("supabase/migrations/0001.sql", sql.as_str())]).expect("one file");
        let template = cluster.template(&migrations).await?;
        let mut times = Vec::new();
        for _ in 0..SAMPLES {
            let start = Instant::now();
            let backend = template.fresh().await?;
            let request = Request::get("/rest/v1/t0").header("host", "localhost").body(Body::empty());
            assert_eq!(backend.respond(request.expect("a valid request")).await.status(), 200);
            times.push(start.elapsed());
        }
        times.sort();
        println!("a fresh database of {tables} tables, to its first answer: {:.0?}", times[SAMPLES / 2]);
    }
    Ok(())
}
