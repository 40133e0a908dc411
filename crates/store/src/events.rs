//! Each run's events, readable from any point by any process.

use std::time::Duration;

use futures::{Stream, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::{Any, Transaction};
use utoipa::ToSchema;

use crate::{Lease, Result, RunState, Store, StoreError, now, with_retries};

/// How soon the events of another process are seen.
const POLL: Duration = Duration::from_millis(200);
const PAGE: i64 = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Stamped<E> {
    /// Counts from 1 within a run.
    pub seq: i64,
    pub at: i64,
    #[serde(flatten)]
    pub event: E,
}

impl Store {
    pub async fn append_events<E: Serialize>(&self, lease: &Lease, events: &[E]) -> Result<()> {
        self.commit_events(self.begin_with_lease(lease).await?.0, lease, events).await
    }

    pub(crate) async fn commit_events<E: Serialize>(
        &self,
        mut transaction: Transaction<'static, Any>,
        lease: &Lease,
        events: &[E],
    ) -> Result<()> {
        let bodies = events.iter().map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>()?;
        for body in bodies {
            let insert = sqlx::query(
                "INSERT INTO events VALUES ($1, (SELECT COALESCE(MAX(seq), 0) + 1 FROM events WHERE run = $1), $2, $3)",
            );
            insert.bind(&lease.run).bind(now()).bind(body).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        self.new_events.send_replace(());
        Ok(())
    }

    /// The events after `seq`, old and then live, until the run is no longer active.
    pub fn follow<E: DeserializeOwned + Send + 'static>(
        &self,
        run: &str,
        seq: i64,
    ) -> impl Stream<Item = Result<Stamped<E>>> + Send + use<E> {
        let start = (self.clone(), run.to_owned(), seq, self.new_events.subscribe());
        let pages = stream::try_unfold(start, |(store, run, seq, mut news)| async move {
            loop {
                let (active, page) = with_retries(|| store.page::<E>(&run, seq)).await?;
                if let Some(last) = page.last().map(|event| event.seq) {
                    return Ok::<_, StoreError>(Some((
                        stream::iter(page.into_iter().map(Ok)),
                        (store, run, last, news),
                    )));
                }
                if !active {
                    return Ok(None);
                }
                let _ = tokio::time::timeout(POLL, news.changed()).await;
            }
        });
        pages.try_flatten()
    }

    /// The state is read first: a run that had ended by then has no events but those on this and later pages.
    async fn page<E: DeserializeOwned>(&self, run: &str, seq: i64) -> Result<(bool, Vec<Stamped<E>>)> {
        let state = sqlx::query_scalar::<_, String>("SELECT state FROM runs WHERE id = $1").bind(run);
        let state = state.fetch_optional(&self.pool).await?.map(RunState::try_from).transpose()?;
        let select = sqlx::query_as::<_, (i64, i64, String)>(
            "SELECT seq, at, body FROM events WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT $3",
        );
        let rows = select.bind(run).bind(seq).bind(PAGE).fetch_all(&self.pool).await?;
        let events =
            rows.into_iter().map(|(seq, at, body)| Ok(Stamped { seq, at, event: serde_json::from_str(&body)? }));
        Ok((state.is_some_and(RunState::is_active), events.collect::<Result<_>>()?))
    }

    pub async fn last_seq(&self, run: &str) -> Result<i64> {
        let select = sqlx::query_scalar("SELECT COALESCE(MAX(seq), 0) FROM events WHERE run = $1");
        Ok(select.bind(run).fetch_one(&self.pool).await?)
    }
}
