//! The mail that an app's back end has written, such as a link to reset a password.

use crate::{Backend, Result, limits};

/// The recipient of what the app sends to whoever published it.
pub const OWNER: &str = "owner";

/// Puts the mail's next try later each time, so that no other server takes it meanwhile.
const TAKE_NEXT: &str = "
    with recent as (select recipient from vibeproof.outbox where sent_at > now() - interval '1 hour'),
    old as (delete from vibeproof.outbox where created_at < now() - interval '3 days')
    update vibeproof.outbox set send_after = now() + greatest(interval '1 minute', now() - created_at)
    where (select count(*) from recent) < $1 and id = (
      select id from vibeproof.outbox waiting
      where sent_at is null and send_after <= now() and created_at >= now() - interval '3 days'
        and (select count(*) from recent where recipient = waiting.recipient) < $2
      order by id limit 1 for update skip locked)
    returning *";

#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Mail {
    pub id: i64,
    pub recipient: String,
    pub subject: String,
    pub body: String,
    /// As a visitor typed it.
    pub reply_to: Option<String>,
}

impl Backend {
    /// Empties the outbox.
    pub async fn take_mail(&self) -> Result<Vec<Mail>> {
        Ok(sqlx::query_as("delete from vibeproof.outbox returning *").fetch_all(self.database().pool()).await?)
    }

    /// The outbox, oldest first.
    pub async fn mail(&self) -> Result<Vec<Mail>> {
        Ok(sqlx::query_as("select * from vibeproof.outbox order by id").fetch_all(self.database().pool()).await?)
    }

    /// The oldest mail that is due and within the hourly limits. It is tried again unless it is reported as sent.
    pub async fn next_mail(&self) -> Result<Option<Mail>> {
        let take = sqlx::query_as(TAKE_NEXT).bind(limits::MAILS_AN_HOUR).bind(limits::MAILS_AN_HOUR_TO_ONE);
        Ok(take.fetch_optional(self.database().pool()).await?)
    }

    /// A mail that has gone keeps only its recipient and subject, since its text may hold a link that signs in.
    pub async fn report_delivery(&self, mail: &Mail, failure: Option<String>) -> Result<()> {
        let report = sqlx::query(
            "update vibeproof.outbox set failure = $2, sent_at = case when $2 is null then now() end,
               body = case when $2 is null then '' else body end where id = $1",
        );
        Ok(report.bind(mail.id).bind(failure).execute(self.database().pool()).await.map(drop)?)
    }

    /// How many mails wait, and why the last of them that failed did.
    pub async fn waiting_mail(&self) -> Result<(i64, Option<String>)> {
        let sql = "select count(*), (array_agg(failure order by id desc) filter (where failure is not null))[1]
                   from vibeproof.outbox where sent_at is null";
        Ok(sqlx::query_as(sql).fetch_one(self.database().pool()).await?)
    }
}
