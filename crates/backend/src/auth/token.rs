//! Signed tokens, and who a request comes from.

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::Backend;

const SERVICE_ROLE: &str = "service_role";
const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TokenError {
    #[error("invalid JWT: it was not signed by this app")]
    Invalid,
    #[error("JWT expired")]
    Expired,
}

/// A visitor, or a person with the claims of their access token.
#[derive(Clone, Debug, Default)]
pub struct Caller(Option<Value>);

impl Caller {
    pub fn role(&self) -> &'static str {
        match &self.0 {
            Some(claims) if claims["role"] == SERVICE_ROLE => SERVICE_ROLE,
            Some(_) => "authenticated",
            None => "anon",
        }
    }

    pub fn claims(&self) -> Value {
        self.0.clone().unwrap_or_else(|| json!({ "role": "anon" }))
    }

    pub fn user_id(&self) -> Option<&str> {
        self.0.as_ref()?["sub"].as_str()
    }

    pub fn session_id(&self) -> Option<&str> {
        self.0.as_ref()?["session_id"].as_str()
    }
}

impl Backend {
    pub(crate) fn mac(&self, text: &str) -> Hmac<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(self.database().jwt_secret()).expect("HMAC takes a key of any length");
        mac.chain_update(text)
    }

    /// For one call of a server function. Row-level security does not bind it.
    pub fn service_token(&self) -> String {
        self.sign(&json!({ "role": SERVICE_ROLE, "exp": self.clock().now().as_second() + 60 }))
    }

    /// `claims` has `exp`, in seconds.
    pub(crate) fn sign(&self, claims: &Value) -> String {
        let signed = [HEADER, &claims.to_string()].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(self.mac(&signed).finalize().into_bytes()))
    }

    /// The claims of a token that this app signed. The header is never read, so it cannot choose the algorithm.
    pub(crate) fn verify(&self, token: &str) -> Result<Value, TokenError> {
        let read = || {
            let (signed, signature) = token.rsplit_once('.')?;
            self.mac(signed).verify_slice(&BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
            serde_json::from_slice::<Value>(&BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()
        };
        let claims = read().ok_or(TokenError::Invalid)?;
        if claims["exp"].as_i64() > Some(self.clock().now().as_second()) {
            Ok(claims)
        } else {
            Err(TokenError::Expired)
        }
    }

    pub(crate) fn caller(&self, headers: &HeaderMap) -> Result<Caller, TokenError> {
        let bearer = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        self.caller_with(bearer.unwrap_or_default())
    }

    /// With no session, supabase-js sends the project's key in a token's place.
    pub(crate) fn caller_with(&self, token: &str) -> Result<Caller, TokenError> {
        if !token.contains('.') {
            return Ok(Caller::default());
        }
        // A signed URL's token has the same signature, and no role.
        let claims = Some(self.verify(token)?)
            .filter(|claims| claims["role"] == "authenticated" || claims["role"] == SERVICE_ROLE);
        Ok(Caller(Some(claims.ok_or(TokenError::Invalid)?)))
    }
}
