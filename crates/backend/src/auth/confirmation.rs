//! Accounts that must confirm their address, where mail is delivered.

use axum::extract::Query;
use axum::http::HeaderMap;
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::recovery::{Link, Purpose, mail_link};
use super::{AuthError, Credentials, Reply, email_address, password, session};
use crate::Backend;
use crate::backend::{FULL, Mode};

impl Backend {
    /// Returns the user, with no session. Signing up again replaces the password, so that nobody can reserve an address.
    pub(super) async fn sign_up_unconfirmed(
        &self,
        credentials: Credentials,
        headers: &HeaderMap,
        leads_to: &str,
    ) -> Result<Value, AuthError> {
        let (metadata, email) = (credentials.metadata()?, email_address(&credentials.email.unwrap_or_default())?);
        let hash = password::hash(credentials.password.unwrap_or_default()).await?;
        if !self.has_room().await? {
            return Err(AuthError::new(507, "unexpected_failure", FULL));
        }
        self.count_mail_to(&email).await?;
        let mut transaction = self.begin(None, Mode::Write).await?;
        let insert = sqlx::query_scalar::<_, String>(
            r#"insert into auth.users (email, encrypted_password, raw_user_meta_data, raw_app_meta_data)
               values ($1, $2, $3::jsonb, '{"provider":"email","providers":["email"]}')
               on conflict (email) do update set encrypted_password = $2, recovery_token = null
               where users.email_confirmed_at is null returning id::text"#,
        );
        let id = insert.bind(&email).bind(hash).bind(metadata).fetch_optional(&mut *transaction).await?;
        let id = id.ok_or_else(|| AuthError::new(422, "user_already_exists", "User already registered"))?;
        let user = session::user(&mut transaction, &id).await?;
        transaction.commit().await?;
        mail_link(self, headers, &email, Purpose::Confirmation, leads_to).await.map(|()| user)
    }

    /// An account that the app's own SQL made has had no link to follow.
    pub(super) async fn require_confirmed_address(&self, id: &str) -> Result<(), AuthError> {
        let find = sqlx::query(
            "select from auth.users where id = $1::uuid and email_confirmed_at is null and recovery_sent_at is not null",
        );
        if !self.confirms_addresses() {
            return Ok(());
        }
        match find.bind(id).fetch_optional(self.database().pool()).await? {
            Some(_) => Err(AuthError::new(400, "email_not_confirmed", "Email not confirmed")),
            None => Ok(()),
        }
    }
}

/// The answer is the same whether or not the address has an account.
pub async fn resend(
    Extension(backend): Extension<Backend>,
    Query(link): Query<Link>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Reply {
    let email = email_address(body["email"].as_str().unwrap_or_default())?;
    backend.count_mail_to(&email).await?;
    let find = sqlx::query("select from auth.users where email = $1 and email_confirmed_at is null");
    if find.bind(&email).fetch_optional(backend.database().pool()).await?.is_some() {
        mail_link(&backend, &headers, &email, Purpose::Confirmation, &link.redirect_to).await?;
    }
    Ok(Json(json!({})))
}
