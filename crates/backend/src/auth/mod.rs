//! `/auth/v1`: accounts with an address and a password, and anonymous ones.

mod confirmation;
mod error;
mod password;
mod recovery;
mod session;
mod token;

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sqlx::{Postgres, Transaction};

pub(crate) use self::error::AuthError;
pub(crate) use self::token::{Caller, TokenError};
use crate::backend::{FULL, Mode};
use crate::{Backend, limits};

/// The metadata goes into every token, and so into a header of every request.
const METADATA_BYTES: usize = 8 << 10;

type Reply = Result<Json<Value>, AuthError>;
type Parameters = Query<HashMap<String, String>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Credentials {
    pub email: Option<String>,
    pub password: Option<String>,
    pub phone: Option<String>,
    /// The user's own metadata.
    pub data: Option<Map<String, Value>>,
    pub refresh_token: Option<String>,
}

pub fn router() -> Router {
    let settings = json!({ "external": { "email": true, "anonymous_users": true }, "disable_signup": false, "mailer_autoconfirm": true });
    Router::new()
        .route("/signup", post(sign_up))
        .route("/token", post(grant_token))
        .route("/user", get(read_user).put(change_user))
        .route("/logout", post(sign_out))
        .route("/resend", post(confirmation::resend))
        .route("/recover", post(recovery::request_reset))
        .route("/verify", get(recovery::follow_link).post(recovery::verify))
        .route("/settings", get(Json(settings)))
}

fn email_address(typed: &str) -> Result<String, AuthError> {
    let address = typed.trim().to_lowercase();
    let is_whole = |(name, host): (&str, &str)| !name.is_empty() && !host.is_empty() && !host.contains('@');
    let is_plain =
        address.len() <= 255 && !address.contains(|letter: char| letter.is_whitespace() || letter.is_control());
    match is_plain && address.split_once('@').is_some_and(is_whole) {
        true => Ok(address),
        false => Err(AuthError::invalid("Unable to validate email address: invalid format")),
    }
}

impl Credentials {
    fn metadata(&self) -> Result<String, AuthError> {
        if self.phone.is_some() {
            return Err(AuthError::new(
                400,
                "phone_provider_disabled",
                "Vibeproof's back end does not support phone numbers",
            ));
        }
        let json = Value::from(self.data.clone().unwrap_or_default()).to_string();
        if json.len() > METADATA_BYTES {
            Err(AuthError::invalid("a user's metadata has 8 kB at most"))
        } else {
            Ok(json)
        }
    }
}

impl Backend {
    async fn sign_up(&self, credentials: Credentials) -> Result<Value, AuthError> {
        let metadata = credentials.metadata()?;
        let (email, hash) = match (credentials.email, credentials.password) {
            (None, None) => (None, None),
            (email, password) => (
                Some(email_address(&email.unwrap_or_default())?),
                Some(password::hash(password.unwrap_or_default()).await?),
            ),
        };
        if !self.has_room().await? {
            return Err(AuthError::new(507, "unexpected_failure", FULL));
        }
        self.add_user(email, hash, metadata).await
    }

    /// Makes the first account of a published app, unless that address has one. The error is why the app refuses.
    pub async fn add_owner(&self, email: &str, name: &str, password: &str) -> Result<(), String> {
        let data = json!({ "name": name, "full_name": name, "display_name": name }).as_object().cloned();
        let credentials =
            Credentials { email: Some(email.into()), password: Some(password.into()), data, ..Credentials::default() };
        match self.sign_up(credentials).await {
            Err(error) if error.code != "user_already_exists" => Err(error.message),
            _ => Ok(()),
        }
    }

    /// Makes an account with no password, for the probe. Returns its session as supabase-js stores it, or why the app refuses.
    pub async fn add_test_user(&self, first_name: &str) -> Result<Value, String> {
        let (name, username) = (format!("{first_name} Probe"), first_name.to_lowercase());
        let metadata = json!({ "name": name, "full_name": name, "display_name": name, "username": username });
        let email = format!("{username}.probe@example.com");
        self.add_user(Some(email), None, metadata.to_string()).await.map_err(|error| error.message)
    }

    /// Makes an account, and returns its first session. One with no address is anonymous.
    pub(crate) async fn add_user(
        &self,
        email: Option<String>,
        hash: Option<String>,
        metadata: String,
    ) -> Result<Value, AuthError> {
        let mut transaction = self.begin(None, Mode::Write).await?;
        // One at a time, so that a trigger which makes the first account an admin finds only one first.
        sqlx::query("select pg_advisory_xact_lock(hashtext('vibeproof sign-up'))").execute(&mut *transaction).await?;
        let insert = sqlx::query_scalar::<_, String>(
            "insert into auth.users (email, encrypted_password, raw_user_meta_data, raw_app_meta_data, is_anonymous, email_confirmed_at)
             values ($1, $2, $3::jsonb, $4::jsonb, $1 is null, case when $1 is not null then now() end) returning id::text",
        );
        let provider = if email.is_some() { r#"{"provider":"email","providers":["email"]}"# } else { "{}" };
        let id = insert.bind(email).bind(hash).bind(metadata).bind(provider).fetch_one(&mut *transaction).await?;
        let session = self.start_session(&mut transaction, &id).await?;
        transaction.commit().await?;
        Ok(session)
    }

    async fn sign_in(&self, credentials: Credentials) -> Result<Value, AuthError> {
        credentials.metadata()?;
        let wrong = || AuthError::new(400, "invalid_credentials", "Invalid login credentials");
        let email = email_address(&credentials.email.unwrap_or_default()).map_err(|_| wrong())?;
        let key = format!("sign-in {email}");
        self.count_attempt(&key, limits::FAILED_SIGN_INS).await?;
        let find = sqlx::query_as("select id::text, encrypted_password from auth.users where email = $1").bind(&email);
        let (id, stored): (String, Option<String>) =
            find.fetch_optional(self.database().pool()).await?.unwrap_or_default();
        if !self.password_matches(credentials.password.unwrap_or_default(), stored).await? {
            return Err(wrong());
        }
        self.require_confirmed_address(&id).await?;
        let mut transaction = self.begin(None, Mode::Write).await?;
        sqlx::query("delete from vibeproof.attempts where key = $1").bind(key).execute(&mut *transaction).await?;
        let session = self.start_session(&mut transaction, &id).await?;
        transaction.commit().await?;
        Ok(session)
    }

    /// A transaction, the user's id and the session's, for a request whose session has not been ended.
    async fn signed_in(
        &self,
        headers: &HeaderMap,
    ) -> Result<(Transaction<'static, Postgres>, String, String), AuthError> {
        let caller = self.caller(headers)?;
        let ids = caller.user_id().zip(caller.session_id());
        let (user, session) =
            ids.ok_or_else(|| AuthError::new(401, "no_authorization", "This endpoint requires a signed-in user"))?;
        let mut transaction = self.begin(None, Mode::Write).await?;
        let find = sqlx::query("select from auth.sessions where id = $1::uuid").bind(session);
        let ended = || AuthError::new(403, "session_not_found", "Session from session_id claim in JWT does not exist");
        find.fetch_optional(&mut *transaction).await?.ok_or_else(ended)?;
        Ok((transaction, user.into(), session.into()))
    }
}

async fn sign_up(
    Extension(backend): Extension<Backend>,
    Query(link): Query<recovery::Link>,
    headers: HeaderMap,
    Json(credentials): Json<Credentials>,
) -> Reply {
    backend.count_attempt("sign-up", limits::SIGN_UPS).await?;
    match backend.confirms_addresses() && credentials.email.is_some() {
        true => backend.sign_up_unconfirmed(credentials, &headers, &link.redirect_to).await.map(Json),
        false => backend.sign_up(credentials).await.map(Json),
    }
}

async fn grant_token(
    Extension(backend): Extension<Backend>,
    Query(query): Parameters,
    Json(credentials): Json<Credentials>,
) -> Reply {
    match query.get("grant_type").map_or("", String::as_str) {
        "password" => backend.sign_in(credentials).await.map(Json),
        "refresh_token" => backend.refresh_session(&credentials.refresh_token.unwrap_or_default()).await.map(Json),
        other => Err(AuthError::invalid(format!("Vibeproof's back end does not support the grant type {other:?}"))),
    }
}

async fn read_user(Extension(backend): Extension<Backend>, headers: HeaderMap) -> Reply {
    let (mut transaction, id, _) = backend.signed_in(&headers).await?;
    session::user(&mut transaction, &id).await.map(Json)
}

async fn change_user(
    Extension(backend): Extension<Backend>,
    headers: HeaderMap,
    Json(change): Json<Credentials>,
) -> Reply {
    let (metadata, email) = (change.metadata()?, change.email.as_deref().map(email_address).transpose()?);
    backend.signed_in(&headers).await?;
    if backend.confirms_addresses()
        && email.is_some()
        && backend.caller(&headers)?.claims()["email"].as_str() != email.as_deref()
    {
        return Err(AuthError::invalid("An address cannot be changed where addresses are confirmed; sign up with it"));
    }
    let hash = match change.password {
        Some(password) => Some(password::hash(password).await?),
        None => None,
    };
    let (mut transaction, id, session) = backend.signed_in(&headers).await?;
    // A null in the metadata removes its key. A new password ends the other sessions and any reset link.
    let update = sqlx::query_scalar::<_, String>(
        "with ended as (delete from auth.sessions where $3 is not null and user_id = $1::uuid and id <> $5::uuid)
         update auth.users set email = coalesce($2, email), encrypted_password = coalesce($3, encrypted_password),
           recovery_token = case when $2 is null and $3 is null then recovery_token end,
           is_anonymous = is_anonymous and $2 is null, updated_at = now(),
           email_confirmed_at = coalesce(email_confirmed_at, case when $2 is not null then now() end),
           raw_user_meta_data = (coalesce(raw_user_meta_data, '{}') || $4::jsonb)
             - array(select key from jsonb_each($4::jsonb) where value = 'null')
         where id = $1::uuid returning raw_user_meta_data::text",
    );
    let merged =
        update.bind(&id).bind(email).bind(hash).bind(metadata).bind(session).fetch_one(&mut *transaction).await?;
    Credentials { data: serde_json::from_str(&merged).ok(), ..Credentials::default() }.metadata()?;
    let user = session::user(&mut transaction, &id).await?;
    transaction.commit().await?;
    Ok(Json(user))
}

async fn sign_out(
    Extension(backend): Extension<Backend>,
    Query(query): Parameters,
    headers: HeaderMap,
) -> Result<StatusCode, AuthError> {
    let (mut transaction, id, session) = backend.signed_in(&headers).await?;
    let end = sqlx::query(
        "delete from auth.sessions where user_id = $1::uuid
         and case $3 when 'local' then id = $2::uuid when 'others' then id <> $2::uuid else true end",
    );
    end.bind(id).bind(session).bind(query.get("scope")).execute(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}
