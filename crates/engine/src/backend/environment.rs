//! An app with a back end, as an environment: each session gets a database of its own, which the access proof then tries.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use url::Url;
use vibeproof_backend::{AccessProof, AccessReport, AccessRule, Backend, Template};
use vibeproof_browser::{AppUnderTest, BrowserError};
use vibeproof_evaluate::Checks;
use vibeproof_host::{PooledPreview, PreviewPool, Site};
use vibeproof_runner::{AccessResult, Environment, Instance, SavedWrite, SentMail};
use vibeproof_source::Files;
use vibeproof_spec::{AccessRow, Finding, FindingKind, Severity};

use super::access_table::access_table;
use super::functions::{Runner, untried_services};

/// Where supabase-js keeps its session for a back end on 127.0.0.1.
const SESSION_KEY: &str = "sb-127-auth-token";
/// The first account is often the admin, who sees other pages than the second.
const TEST_USERS: [&str; 2] = ["Pat", "Robin"];

#[derive(Clone)]
pub struct BackendEnvironment {
    app: AppUnderTest,
    previews: PreviewPool,
    template: Template,
    functions: Runner,
    /// What the checks cannot cover.
    notes: Vec<String>,
    proof: Arc<AccessProof>,
    /// On calls that do not fit the schema.
    warnings: Vec<Finding>,
    /// Its sessions start from what an earlier one left.
    is_fork: bool,
}

struct BackendInstance {
    environment: BackendEnvironment,
    backend: Backend,
    url: Url,
    _preview: PooledPreview,
}

fn unavailable(error: impl ToString) -> BrowserError {
    BrowserError::Environment(error.to_string())
}

impl BackendEnvironment {
    /// The settings for an app on which `checks` will be replayed. It lives at the time of the first of them, since its
    /// samples are dated from "today", or else at `now`. The address only stands for those of its instances.
    pub fn app_for(checks: &Checks, now: SystemTime) -> AppUnderTest {
        let mut app = AppUnderTest::generated("http://127.0.0.1/".parse().expect("a valid address"));
        app.date = Some(now);
        checks.checks.iter().find_map(|check| check.clock.as_ref()).inspect(|clock| clock.apply(&mut app));
        app
    }

    /// `access` is the spec's Access table.
    pub fn new(
        app: AppUnderTest,
        site: Arc<Site>,
        files: &Files,
        (template, functions): (Template, Runner),
        access: Option<&[AccessRow]>,
    ) -> Self {
        let rule = |row: &AccessRow| {
            let AccessRow { records, read, create, change, delete } = row.clone();
            AccessRule { records, words: [read, create, change, delete] }
        };
        let proof = AccessProof::new(access.map(|rows| rows.iter().map(rule).collect())).into();
        let warnings = super::queries::warnings(files, template.schema());
        Self {
            app,
            previews: PreviewPool::new(site),
            template,
            functions,
            notes: untried_services(files),
            proof,
            warnings,
            is_fork: false,
        }
    }

    async fn forked(&self, backend: &Backend) -> Result<Self, BrowserError> {
        Ok(Self {
            template: Template::from_backend(backend).await.map_err(unavailable)?,
            is_fork: true,
            ..self.clone()
        })
    }
}

#[async_trait]
impl Environment for BackendEnvironment {
    fn app(&self) -> &AppUnderTest {
        &self.app
    }

    async fn fresh(&self) -> Result<Box<dyn Instance>, BrowserError> {
        let backend = self.template.fresh().await.map_err(unavailable)?.with_functions(self.functions.clone());
        let preview = self.previews.serve(backend.clone()).await.map_err(unavailable)?;
        let url = preview.url.parse().map_err(unavailable)?;
        Ok(Box::new(BackendInstance { environment: self.clone(), backend, url, _preview: preview }))
    }

    async fn signed_in(&self) -> Result<Vec<Arc<dyn Environment>>, BrowserError> {
        if self.is_fork {
            return Ok(Vec::new());
        }
        let (backend, mut accounts) = (self.template.fresh().await.map_err(unavailable)?, Vec::new());
        self.app.date.inspect(|date| backend.clock().set(*date));
        for name in TEST_USERS {
            // An app that lets nobody sign up is probed as a visitor, and the access proof says why.
            let Ok(session) = backend.add_test_user(name).await else { break };
            let mut environment = self.forked(&backend).await?;
            environment.app.storage.local.insert(SESSION_KEY.into(), session.to_string());
            accounts.push(Arc::new(environment) as _);
        }
        Ok(accounts)
    }

    fn access(&self) -> Option<AccessResult> {
        let report = self.proof.report();
        let (observed, AccessReport { holes, doubts, .. }) = (access_table(&report), report);
        let finding = |hole: vibeproof_backend::Hole| {
            let message = format!("{}. The request: {}", hole.message, hole.request);
            Finding {
                subject: Some(hole.message),
                ..Finding::new(FindingKind::Access, Severity::Error, message, Vec::new())
            }
        };
        let findings = holes.into_iter().map(finding).chain(self.warnings.clone()).collect();
        Some(AccessResult { findings, doubts, observed, notes: self.notes.clone() })
    }
}

#[async_trait]
impl Instance for BackendInstance {
    fn url(&self) -> &Url {
        &self.url
    }

    async fn set_time(&self, now: SystemTime) -> Result<(), BrowserError> {
        self.backend.clock().set(now);
        Ok(())
    }

    fn take_writes(&self) -> Vec<SavedWrite> {
        self.backend.take_saves().into_iter().map(|save| SavedWrite { name: save.name, body: save.body }).collect()
    }

    fn refuse_writes(&self, names: Vec<String>) {
        self.backend.refuse_saves(names);
    }

    async fn mail(&self) -> Result<Option<Vec<SentMail>>, BrowserError> {
        let sent = |mail: vibeproof_backend::Mail| SentMail {
            to: mail.recipient,
            text: format!("{}\n{}", mail.subject, mail.body),
        };
        Ok(Some(self.backend.mail().await.map_err(unavailable)?.into_iter().map(sent).collect()))
    }

    async fn finish(&self) -> Result<(), BrowserError> {
        self.environment.proof.try_on(&self.backend).await.map_err(unavailable)
    }

    async fn fork(&self) -> Result<Option<Arc<dyn Environment>>, BrowserError> {
        Ok(Some(Arc::new(self.environment.forked(&self.backend).await?)))
    }
}
