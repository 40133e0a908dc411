//! Apps, versions, runs, jobs, notes and spending, in SQLite or Postgres.
