//! Sessions, which are kept in the store so that signing out closes the studio and its apps on every server.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use vibeproof_store::{Result, Store};

use crate::access::{AccessToken, Pass, Scope, from_now};

const SESSION: &str = "session";
const SESSION_LIFETIME: Duration = Duration::from_hours(30 * 24);
const TICKET_LIFETIME: Duration = Duration::from_hours(1);
const PROGRAM_PASS_LIFETIME: Duration = Duration::from_hours(24);

/// Stored under its id, which is the time at which it expires.
#[derive(Default, Serialize, Deserialize)]
struct Session {
    /// The expiry of each ticket that has not been used.
    tickets: BTreeSet<i64>,
}

/// Who sent a request that is let in.
#[derive(Clone, Copy, Debug)]
pub enum Caller {
    /// The holder of the token or of a pass that a program asked for, or anybody if the server has no token.
    Program,
    Session(i64),
}

pub struct Sessions<'a> {
    pub token: &'a AccessToken,
    pub store: &'a Store,
    /// Whether the server is behind HTTPS, which decides the cookie's name.
    pub secure: bool,
}

impl Sessions<'_> {
    /// `None` unless the request has the token, or a cookie for `scope` whose session is still open.
    pub async fn caller(&self, headers: &HeaderMap, scope: Scope<'_>) -> Result<Option<Caller>> {
        for pass in self.token.cookies(headers, scope, self.secure) {
            let Some(id) = pass.session else { return Ok(Some(Caller::Program)) };
            if self.store.document::<Session>(SESSION, &id.to_string()).await?.is_some() {
                return Ok(Some(Caller::Session(id)));
            }
        }
        Ok(self.token.is_bearer_of(headers).then_some(Caller::Program))
    }

    /// Returns the pass for the studio's cookie.
    pub async fn start(&self) -> Result<Pass> {
        let id = from_now(SESSION_LIFETIME);
        self.store.change_document(SESSION, &id.to_string(), |stored| *stored = Some(Session::default())).await?;
        Ok(Pass::of_session(id))
    }

    /// Ends the request's session, and with it every cookie and ticket that came of it.
    pub async fn end(&self, headers: &HeaderMap) -> Result<()> {
        for id in self.token.cookies(headers, Scope::Studio, self.secure).into_iter().filter_map(|pass| pass.session) {
            self.store.change_document(SESSION, &id.to_string(), |stored: &mut Option<Session>| *stored = None).await?;
        }
        Ok(())
    }

    /// What an app's host name trades for a cookie. A session's ticket works once, and a program's for a day.
    pub async fn ticket(&self, caller: Caller, app: &str) -> Result<String> {
        let pass = match caller {
            Caller::Program => Pass { expiry: from_now(PROGRAM_PASS_LIFETIME), session: None },
            Caller::Session(id) => {
                let (now, expiry) = (from_now(Duration::ZERO), from_now(TICKET_LIFETIME));
                let add = |stored: &mut Option<Session>| {
                    if let Some(session) = stored {
                        session.tickets.retain(|&other| other > now);
                        session.tickets.insert(expiry);
                    }
                };
                self.store.change_document(SESSION, &id.to_string(), add).await?;
                Pass { expiry, session: Some(id) }
            }
        };
        Ok(self.token.sign(pass, Scope::Ticket(app)))
    }

    /// Uses up a ticket, and returns the pass for the app's cookie.
    pub async fn redeem(&self, ticket: &str, app: &str) -> Result<Option<Pass>> {
        let Some(pass) = self.token.verify(ticket, Scope::Ticket(app)) else { return Ok(None) };
        let Some(id) = pass.session else { return Ok(Some(pass)) };
        let take = |stored: &mut Option<Session>| stored.as_mut().is_some_and(|it| it.tickets.remove(&pass.expiry));
        Ok(self.store.change_document(SESSION, &id.to_string(), take).await?.then_some(Pass::of_session(id)))
    }
}
