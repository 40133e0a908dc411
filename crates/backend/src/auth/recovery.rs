//! The links in mail that confirm an address, or reset a forgotten password.

use axum::extract::Query;
use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::session::digest;
use super::{AuthError, Reply, email_address};
use crate::backend::Mode;
use crate::{Backend, random_token};

#[derive(Deserialize)]
pub struct Link {
    #[serde(default, alias = "token_hash")]
    token: String,
    #[serde(default)]
    pub redirect_to: String,
    #[serde(default, rename = "type")]
    kind: String,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Confirmation,
    Reset,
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
    backend.count_mail_to(&email).await?;
    mail_link(&backend, &headers, &email, Purpose::Reset, &link.redirect_to).await?;
    Ok(Json(json!({})))
}

/// Mails a link to the account with that address, if there is one. It ends any earlier link.
pub async fn mail_link(
    backend: &Backend,
    headers: &HeaderMap,
    email: &str,
    purpose: Purpose,
    leads_to: &str,
) -> Result<(), AuthError> {
    let (kind, subject, aim) = match purpose {
        Purpose::Confirmation => ("signup", "Confirm your address", "confirm your address"),
        Purpose::Reset => ("recovery", "Reset your password", "choose a new password"),
    };
    let (token, address) = (random_token(), format!("{}/auth/v1/verify", Backend::origin_of(headers)));
    let link =
        Url::parse_with_params(&address, [("token", &*token), ("type", kind), ("redirect_to", &own_path(leads_to))]);
    let link = link.map_err(|_| AuthError::invalid("the request has no usable Host header"))?;
    let mut transaction = backend.begin(None, Mode::Write).await?;
    let send = sqlx::query(
        "with asked as (update auth.users set recovery_token = $2, recovery_sent_at = now() where email = $1 returning email)
         select vibeproof.queue_mail(email, $3, $4) from asked",
    );
    let text =
        format!("Follow this link within an hour to {aim}:\n\n{link}\n\nIf you did not ask for it, ignore this mail.");
    send.bind(email).bind(digest(&token)).bind(subject).bind(text).execute(&mut *transaction).await?;
    Ok(transaction.commit().await?)
}

pub async fn verify(Extension(backend): Extension<Backend>, Json(link): Json<Link>) -> Reply {
    redeem(&backend, &link).await.map(Json)
}

/// supabase-js reads the session, or the error, from the fragment.
pub async fn follow_link(Extension(backend): Extension<Backend>, Query(link): Query<Link>) -> Redirect {
    let mut fragment = String::from(if link.kind == "signup" { "type=signup" } else { "type=recovery" });
    let pairs = match redeem(&backend, &link).await {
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

async fn redeem(backend: &Backend, link: &Link) -> Result<Value, AuthError> {
    let mut transaction = backend.begin(None, Mode::Write).await?;
    // Anybody may have chosen the password of an unconfirmed account, so a reset or an invitation removes it.
    let redeem = sqlx::query_scalar::<_, String>(
        "update auth.users set recovery_token = null, email_confirmed_at = coalesce(email_confirmed_at, now()),
           encrypted_password = case when email_confirmed_at is not null or $2 = 'signup' then encrypted_password end
         where recovery_token = $1
           and recovery_sent_at > now() - case when recovery_sent_at = invited_at then interval '7 days' else interval '1 hour' end
         returning id::text",
    );
    let user_id = redeem.bind(digest(&link.token)).bind(&link.kind).fetch_optional(&mut *transaction).await?;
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
