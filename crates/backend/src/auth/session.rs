//! Sessions: an access token for an hour, and a refresh token that is replaced at each use.

use hmac::Mac;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;

use super::AuthError;
use crate::backend::Mode;
use crate::sql::{fetch_json, literal};
use crate::{Backend, random_token};

const ACCESS_SECONDS: i64 = 3600;
/// Two tabs may refresh at once. A later reuse means that the token was stolen.
const REUSE_SECONDS: f64 = 10.0;

pub fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// A user as supabase-js knows one.
pub async fn user(connection: &mut PgConnection, id: &str) -> Result<Value, AuthError> {
    let sql = format!(
        "select json_build_object(
           'id', id, 'aud', 'authenticated', 'role', 'authenticated', 'email', coalesce(email, ''), 'phone', '',
           'email_confirmed_at', email_confirmed_at, 'confirmed_at', confirmed_at, 'last_sign_in_at', last_sign_in_at,
           'app_metadata', coalesce(raw_app_meta_data, '{{}}'), 'user_metadata', coalesce(raw_user_meta_data, '{{}}'),
           'identities', case when email is null then '[]' else json_build_array(json_build_object('id', id, 'identity_id', id,
             'user_id', id, 'provider', 'email', 'identity_data', json_build_object('sub', id, 'email', email))) end,
           'created_at', created_at, 'updated_at', updated_at, 'is_anonymous', is_anonymous)
         from auth.users where id = {} and deleted_at is null and coalesce(banned_until < now(), true)",
        literal(id)
    );
    fetch_json(connection, sql)
        .await?
        .ok_or_else(|| AuthError::new(403, "user_not_found", "The user is gone or banned"))
}

impl Backend {
    pub(super) async fn start_session(&self, connection: &mut PgConnection, user_id: &str) -> Result<Value, AuthError> {
        let start = sqlx::query_scalar::<_, String>(
            "with seen as (update auth.users set last_sign_in_at = now() where id = $1::uuid)
             insert into auth.sessions (user_id) values ($1::uuid) returning id::text",
        );
        let session_id = start.bind(user_id).fetch_one(&mut *connection).await?;
        self.issue_tokens(connection, user_id, &session_id, random_token()).await
    }

    pub(super) async fn refresh_session(&self, token: &str) -> Result<Value, AuthError> {
        let mut transaction = self.begin(None, Mode::Write).await?;
        let find = sqlx::query_as::<_, (String, String, bool)>(
            "update auth.refresh_tokens set used_at = coalesce(used_at, now()) from auth.sessions
             where hash = $1 and sessions.id = session_id
             returning user_id::text, session_id::text, used_at < now() - make_interval(secs => $2)
               and exists (select from auth.refresh_tokens where hash = $3 and used_at is not null)",
        );
        // The successor follows from the token, so a client that lost the answer gets the same one again.
        let successor = hex::encode(&self.mac(&format!("refresh {token}")).finalize().into_bytes()[..16]);
        let found = find
            .bind(digest(token))
            .bind(REUSE_SECONDS)
            .bind(digest(&successor))
            .fetch_optional(&mut *transaction)
            .await?;
        let unknown =
            || AuthError::new(400, "refresh_token_not_found", "Invalid Refresh Token: Refresh Token Not Found");
        let (user_id, session_id, is_stolen) = found.ok_or_else(unknown)?;
        let result = if is_stolen {
            sqlx::query("delete from auth.sessions where id = $1::uuid")
                .bind(session_id)
                .execute(&mut *transaction)
                .await?;
            Err(AuthError::new(400, "refresh_token_already_used", "Invalid Refresh Token: Already Used"))
        } else {
            Ok(self.issue_tokens(&mut transaction, &user_id, &session_id, successor).await?)
        };
        transaction.commit().await?;
        result
    }

    async fn issue_tokens(
        &self,
        connection: &mut PgConnection,
        user_id: &str,
        session_id: &str,
        refresh_token: String,
    ) -> Result<Value, AuthError> {
        let keep = sqlx::query(
            "insert into auth.refresh_tokens (hash, session_id) values ($1, $2::uuid) on conflict do nothing",
        );
        keep.bind(digest(&refresh_token)).bind(session_id).execute(&mut *connection).await?;
        let (user, now) = (user(connection, user_id).await?, self.clock().now().as_second());
        let claims = json!({
            "iss": "vibeproof", "sub": user_id, "aud": "authenticated", "role": "authenticated", "aal": "aal1",
            "iat": now, "exp": now + ACCESS_SECONDS, "session_id": session_id, "email": user["email"], "phone": "",
            "app_metadata": user["app_metadata"], "user_metadata": user["user_metadata"], "is_anonymous": user["is_anonymous"],
        });
        Ok(json!({
            "access_token": self.sign(&claims), "token_type": "bearer", "expires_in": ACCESS_SECONDS,
            "expires_at": now + ACCESS_SECONDS, "refresh_token": refresh_token, "user": user,
        }))
    }
}
