//! The access token, and the expiring passes that stand in for it in browsers.

use std::fmt;
use std::time::Duration;

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, COOKIE};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::config::ServeError;
use crate::provenance::header;

const SHORTEST_TOKEN: usize = 16;

/// What a pass opens. It is part of what is signed, so a pass for one scope is worthless in another.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Studio,
    App(&'a str),
    /// In a link, to be traded for a cookie of this app.
    Ticket(&'a str),
}

/// What a cookie or a ticket says. Times are microseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    pub expiry: i64,
    /// The session that it ends with. `None` if a program asked for it with the token.
    pub session: Option<i64>,
}

impl Pass {
    /// A pass for as long as the session lasts.
    pub fn of_session(id: i64) -> Self {
        Self { expiry: id, session: Some(id) }
    }
}

/// In microseconds since 1970.
pub fn from_now(span: Duration) -> i64 {
    (Timestamp::now() + span).as_microsecond()
}

/// The secret that opens the whole server.
#[derive(Clone)]
pub struct AccessToken(String);

impl fmt::Debug for AccessToken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("AccessToken(..)")
    }
}

impl AccessToken {
    pub fn new(text: &str) -> Result<Self, ServeError> {
        let text = text.trim();
        if text.len() < SHORTEST_TOKEN || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ServeError::WeakToken(SHORTEST_TOKEN));
        }
        Ok(Self(text.to_owned()))
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        self.0.as_bytes().ct_eq(text.trim().as_bytes()).into()
    }

    pub(crate) fn is_bearer_of(&self, headers: &HeaderMap) -> bool {
        let bearer = header(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        bearer.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && self.matches(token))
    }

    /// The passes for `scope` among a request's cookies. Their sessions may have ended.
    pub(crate) fn cookies(&self, headers: &HeaderMap, scope: Scope, secure: bool) -> Vec<Pass> {
        // A sibling host can plant a cookie of the same name, or an unreadable one, so every one is tried.
        (headers.get_all(COOKIE).iter())
            .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'))
            .filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='))
            .filter(|(name, _)| *name == cookie_name(secure))
            .filter_map(|(_, text)| self.verify(text, scope))
            .collect()
    }

    /// The pass in `text`, if it was signed for `scope` and has not expired.
    pub(crate) fn verify(&self, text: &str, scope: Scope) -> Option<Pass> {
        let mut parts = text.split('.');
        let pass = Pass { expiry: parts.next()?.parse().ok()?, session: parts.next()?.parse().ok() };
        let is_signed = self.sign(pass, scope).as_bytes().ct_eq(text.as_bytes()).into();
        Some(pass).filter(|_| is_signed && pass.expiry > from_now(Duration::ZERO))
    }

    pub(crate) fn sign(&self, pass: Pass, scope: Scope) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        let claims = format!("{}.{}", pass.expiry, pass.session.map(|id| id.to_string()).unwrap_or_default());
        let message = match scope {
            Scope::Studio => format!("{claims} studio"),
            Scope::App(id) => format!("{claims} app {id}"),
            Scope::Ticket(id) => format!("{claims} ticket {id}"),
        };
        mac.update(message.as_bytes());
        format!("{claims}.{}", hex::encode(mac.finalize().into_bytes()))
    }

    /// A `Set-Cookie` value, bound to the one host that sends it.
    pub(crate) fn cookie(&self, pass: Pass, scope: Scope, secure: bool) -> String {
        let seconds = (pass.expiry - from_now(Duration::ZERO)) / 1_000_000;
        set_cookie(&self.sign(pass, scope), seconds, scope, secure)
    }
}

/// A `Set-Cookie` value that removes the studio's cookie.
pub fn removed_cookie(secure: bool) -> String {
    set_cookie("", 0, Scope::Studio, secure)
}

fn set_cookie(value: &str, seconds: i64, scope: Scope, secure: bool) -> String {
    let reach = match (scope, secure) {
        (_, false) => "SameSite=Lax",
        (Scope::Studio, true) => "SameSite=Lax; Secure",
        // The studio may frame the app from another site.
        (_, true) => "SameSite=None; Secure; Partitioned",
    };
    format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; {reach}", cookie_name(secure))
}

fn cookie_name(secure: bool) -> &'static str {
    if secure { "__Host-vibeproof" } else { "vibeproof" }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pass() -> Pass {
        Pass::of_session(from_now(Duration::from_hours(1)))
    }

    #[test]
    fn a_pass_opens_one_scope_until_it_expires() {
        let (token, pass, scope) = (AccessToken::new("0123456789abcdef").unwrap(), pass(), Scope::App("one"));
        let text = token.sign(pass, scope);
        assert_eq!(token.verify(&text, scope), Some(pass));
        for other in [Scope::App("two"), Scope::Ticket("one"), Scope::Studio] {
            assert_eq!(token.verify(&text, other), None);
        }
        let without_session = text.replace(&format!(".{}.", pass.expiry), "..");
        for text in [token.sign(Pass { expiry: 1, ..pass }, scope), format!("9{text}"), without_session] {
            assert_eq!(token.verify(&text, scope), None);
        }
        assert_eq!(AccessToken::new("another-long-token").unwrap().verify(&text, scope), None);
    }

    #[test]
    fn a_planted_cookie_does_not_lock_the_owner_out() {
        let (token, pass) = (AccessToken::new("0123456789abcdef").unwrap(), pass());
        let line = format!("vibeproof=planted; x=é; vibeproof={}", token.sign(pass, Scope::Studio));
        let headers = HeaderMap::from_iter([(COOKIE, line.into_bytes().try_into().unwrap())]);
        assert_eq!(token.cookies(&headers, Scope::Studio, false), [pass]);
        assert_eq!(token.cookies(&headers, Scope::Studio, true), []);
    }

    #[test]
    fn a_short_token_is_refused_and_none_is_printed() {
        assert!(AccessToken::new("secret").is_err());
        assert_eq!(format!("{:?}", AccessToken::new("0123456789abcdef\n").unwrap()), "AccessToken(..)");
    }
}
