//! Resetting a forgotten password, by a link in a mail.

use axum::extract::Query;
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::response::Redirect;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::session::digest;
use super::{AuthError, Reply, email_address};
use crate::backend::Mode;
use crate::{Backend, limits, random_token};

#[derive(Deserialize)]
pub struct Link {
    #[serde(default, alias = "token_hash")]
    token: String,
    #[serde(default)]
    redirect_to: String,
}

/// The path and query of `address`. A link never leads off the app, since it carries a session.
fn own_path(address: &str) -> String {
    let url = Url::parse("http://app/").and_then(|base| base.join(address)).ok().filter(Url::has_host);
    let path = url.as_ref().map_or("", |url| &url[url::Position::BeforePath..url::Position::AfterQuery]);
    format!("/{}", path.trim_start_matches(['/', '\\']))
}

/// The answer is the same whether or not the address has an account.
pub async fn request_reset(
    Extension(backend): Extension<Backend>,
    Query(link): Query<Link>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Reply {
    let email = email_address(body["email"].as_str().unwrap_or_default())?;
    backend.count_attempt(&format!("reset {email}"), limits::RESET_MAILS).await?;
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // The host is the one that the request was routed by. Only the scheme is taken on trust.
    let scheme =
        if header(ORIGIN).starts_with("http:") || header(HOST).contains("localhost") { "http" } else { "https" };
    let (token, path) = (random_token(), own_path(&link.redirect_to));
    let address = format!("{scheme}://{}/auth/v1/verify", header(HOST));
    let link = Url::parse_with_params(&address, [("token", &*token), ("type", "recovery"), ("redirect_to", &path)]);
    let link = link.map_err(|_| AuthError::invalid("the request has no usable Host header"))?;
    let mut transaction = backend.begin(None, Mode::Write).await?;
    let send = sqlx::query(
        "with asked as (update auth.users set recovery_token = $2, recovery_sent_at = now() where email = $1 returning email)
         insert into vibeproof.outbox (recipient, subject, body) select email, 'Reset your password', $3 from asked",
    );
    let text = format!(
        "Follow this link within an hour to choose a new password:\n\n{link}\n\nIf you did not ask for it, ignore this mail."
    );
    send.bind(email).bind(digest(&token)).bind(text).execute(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(Json(json!({})))
}

pub async fn verify(Extension(backend): Extension<Backend>, Json(link): Json<Link>) -> Reply {
    redeem(&backend, &link.token).await.map(Json)
}

/// supabase-js reads the session, or the error, from the fragment.
pub async fn follow_link(Extension(backend): Extension<Backend>, Query(link): Query<Link>) -> Redirect {
    let mut fragment = String::from("type=recovery");
    let pairs = match redeem(&backend, &link.token).await {
        Ok(session) => ["access_token", "refresh_token", "token_type", "expires_in", "expires_at"]
            .map(|name| (name, session[name].as_str().map_or_else(|| session[name].to_string(), Into::into)))
            .to_vec(),
        Err(error) => vec![
            ("error", "access_denied".into()),
            ("error_code", "otp_expired".into()),
            ("error_description", error.message),
        ],
    };
    url::form_urlencoded::Serializer::new(&mut fragment).extend_pairs(pairs);
    Redirect::to(&format!("{}#{fragment}", own_path(&link.redirect_to)))
}

async fn redeem(backend: &Backend, token: &str) -> Result<Value, AuthError> {
    let mut transaction = backend.begin(None, Mode::Write).await?;
    let redeem = sqlx::query_scalar::<_, String>(
        "update auth.users set recovery_token = null
         where recovery_token = $1 and recovery_sent_at > now() - interval '1 hour' returning id::text",
    );
    let user_id = redeem.bind(digest(token)).fetch_optional(&mut *transaction).await?;
    let user_id = user_id.ok_or_else(|| AuthError::new(403, "otp_expired", "Email link is invalid or has expired"))?;
    let session = backend.start_session(&mut transaction, &user_id).await?;
    transaction.commit().await?;
    Ok(session)
}

#[test]
fn a_link_leads_only_into_the_app() {
    for (asked, path) in [
        ("http://app.localhost/reset?a=1#b", "/reset?a=1"),
        ("https://other.example//other.example/x", "/other.example/x"),
        ("javascript:alert(1)", "/"),
        ("", "/"),
    ] {
        assert_eq!(own_path(asked), path);
    }
}
