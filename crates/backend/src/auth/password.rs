//! Hashes passwords with Argon2id, and limits how often they can be tried.

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use super::AuthError;
use crate::backend::Mode;
use crate::{Backend, limits};

const LENGTH: std::ops::RangeInclusive<usize> = 6..=72;
/// Each hash takes 19 MB, so a flood of sign-ins waits here.
static HASHING: Semaphore = Semaphore::const_new(4);

async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let _permit = HASHING.acquire().await;
    tokio::task::spawn_blocking(work).await.expect("hashing does not panic")
}

pub async fn hash(password: String) -> Result<String, AuthError> {
    if password.chars().count() < *LENGTH.start() {
        return Err(AuthError::new(
            422,
            "weak_password",
            format!("Password should be at least {} characters.", LENGTH.start()),
        ));
    }
    if password.len() > *LENGTH.end() {
        return Err(AuthError::invalid(format!("Password cannot be longer than {} characters", LENGTH.end())));
    }
    let hashing =
        move || Argon2::default().hash_password(password.as_bytes()).expect("the defaults are valid").to_string();
    Ok(off_the_runtime(hashing).await)
}

impl Backend {
    /// With no `stored` hash it takes as long, so that the time does not tell which addresses have accounts.
    pub(super) async fn password_matches(&self, password: String, stored: Option<String>) -> Result<bool, AuthError> {
        Ok(match stored {
            // SQL makes an account with pgcrypto's bcrypt, as seeds for Supabase do.
            Some(stored) if stored.starts_with("$2") => {
                let compare = sqlx::query_scalar("select extensions.crypt($1, $2) = $2").bind(password).bind(stored);
                compare.fetch_one(self.database().pool()).await?
            }
            Some(stored) => {
                off_the_runtime(move || Argon2::default().verify_password(password.as_bytes(), stored.as_str()).is_ok())
                    .await
            }
            None => hash("no such account".into()).await.map(|_| false)?,
        })
    }

    /// Counts a mail that anybody can cause to be sent to the address, so that nobody can flood it.
    pub(super) async fn count_mail_to(&self, email: &str) -> Result<(), AuthError> {
        self.count_attempt(&format!("reset {email}"), limits::RESET_MAILS).await
    }

    /// Counts one attempt under `key`, and refuses it if it is past `most`. The count is shared by all servers.
    pub(super) async fn count_attempt(&self, key: &str, most: i64) -> Result<(), AuthError> {
        let mut transaction = self.begin(None, Mode::Write).await?;
        let expire = sqlx::query("delete from vibeproof.attempts where since < now() - $1");
        expire.bind(limits::RATE_WINDOW).execute(&mut *transaction).await?;
        let count = sqlx::query_scalar::<_, i64>(
            "insert into vibeproof.attempts values ($1, 1, now())
             on conflict (key) do update set count = attempts.count + 1 returning count",
        );
        let count = count.bind(key).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        if count > most {
            Err(AuthError::new(429, "over_request_rate_limit", "Request rate limit reached"))
        } else {
            Ok(())
        }
    }
}
