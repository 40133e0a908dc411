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

/// What a pass opens. An app's code can learn its own pass, so that must open nothing else.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Studio,
    App(&'a str),
}

impl Scope<'_> {
    fn lifetime(self) -> Duration {
        Duration::from_hours(if matches!(self, Self::Studio) { 30 * 24 } else { 24 })
    }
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

    /// Whether a request carries the token, or a cookie with a pass for `scope`.
    pub(crate) fn admits(&self, headers: &HeaderMap, scope: Scope, secure: bool) -> bool {
        let bearer = header(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        // A sibling host can plant a cookie of the same name, or an unreadable one, so every one is tried.
        let mut passes = (headers.get_all(COOKIE).iter())
            .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'))
            .filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='))
            .filter(|(name, _)| *name == cookie_name(secure));
        bearer.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && self.matches(token))
            || passes.any(|(_, pass)| self.accepts(pass, scope, Timestamp::now()))
    }

    pub(crate) fn pass(&self, scope: Scope, now: Timestamp) -> String {
        self.sign(scope, (now + scope.lifetime()).as_second())
    }

    pub(crate) fn accepts(&self, pass: &str, scope: Scope, now: Timestamp) -> bool {
        let expiry = pass.split_once('.').and_then(|(expiry, _)| expiry.parse().ok());
        expiry.is_some_and(|expiry| {
            expiry > now.as_second() && self.sign(scope, expiry).as_bytes().ct_eq(pass.as_bytes()).into()
        })
    }

    fn sign(&self, scope: Scope, expiry: i64) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        let message = match scope {
            Scope::Studio => format!("{expiry} studio"),
            Scope::App(id) => format!("{expiry} app {id}"),
        };
        mac.update(message.as_bytes());
        format!("{expiry}.{}", hex::encode(mac.finalize().into_bytes()))
    }
}

/// A `Set-Cookie` value, bound to the one host that sends it. An empty pass signs out.
pub fn cookie(pass: &str, scope: Scope, secure: bool) -> String {
    let reach = match (scope, secure) {
        // The studio may frame the app from another site.
        (Scope::App(_), true) => "SameSite=None; Secure; Partitioned",
        (Scope::Studio, true) => "SameSite=Lax; Secure",
        (_, false) => "SameSite=Lax",
    };
    let age = if pass.is_empty() { 0 } else { scope.lifetime().as_secs() };
    format!("{}={pass}; Path=/; Max-Age={age}; HttpOnly; {reach}", cookie_name(secure))
}

fn cookie_name(secure: bool) -> &'static str {
    if secure { "__Host-vibeproof" } else { "vibeproof" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_opens_one_scope_until_it_expires() {
        let (token, now) = (AccessToken::new("0123456789abcdef").unwrap(), Timestamp::UNIX_EPOCH);
        let pass = token.pass(Scope::App("one"), now);
        assert!(token.accepts(&pass, Scope::App("one"), now));
        assert!(!token.accepts(&pass, Scope::App("two"), now));
        assert!(!token.accepts(&pass, Scope::Studio, now));
        assert!(!token.accepts(&pass, Scope::App("one"), now + Duration::from_hours(25)));
        assert!(!token.accepts(&format!("9{pass}"), Scope::App("one"), now));
        assert!(!AccessToken::new("another-long-token").unwrap().accepts(&pass, Scope::App("one"), now));
    }

    #[test]
    fn a_planted_cookie_does_not_lock_the_owner_out() {
        let token = AccessToken::new("0123456789abcdef").unwrap();
        let line = format!("vibeproof=planted; x=é; vibeproof={}", token.pass(Scope::Studio, Timestamp::now()));
        let headers = HeaderMap::from_iter([(COOKIE, line.into_bytes().try_into().unwrap())]);
        assert!(token.admits(&headers, Scope::Studio, false));
        assert!(!token.admits(&headers, Scope::Studio, true));
    }

    #[test]
    fn a_short_token_is_refused_and_none_is_printed() {
        assert!(AccessToken::new("secret").is_err());
        assert_eq!(format!("{:?}", AccessToken::new("0123456789abcdef\n").unwrap()), "AccessToken(..)");
    }
}
