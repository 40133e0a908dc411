//! Keeps the last template that was migrated, since the probe and each evaluation of a version start from the same one.

use std::time::SystemTime;

use tokio::sync::Mutex;
use vibeproof_backend::{BackendError, Cluster, Migrations, Template};

/// For one cluster.
#[derive(Default)]
pub struct TemplateCache(Mutex<Option<(Migrations, SystemTime, Template)>>);

impl TemplateCache {
    /// Runs the migrations and the seed, with `now()` at `date`, unless they were the last to run.
    pub async fn get(
        &self,
        cluster: &Cluster,
        migrations: &Migrations,
        date: SystemTime,
    ) -> Result<Template, BackendError> {
        let mut last = self.0.lock().await;
        if let Some((.., template)) = last.as_ref().filter(|(ran, at, _)| ran == migrations && *at == date) {
            return Ok(template.clone());
        }
        let template = cluster.template_at(migrations, date).await?;
        *last = Some((migrations.clone(), date, template.clone()));
        Ok(template)
    }
}
