//! What showing another version again does to people's data. It never takes a migration back, so no row is lost.

use vibeproof_backend::{BackendError, Cluster, Column, Fit, Function, OpenMode, Schema};
use vibeproof_store::App;

use super::{PreviewData, mode_for};
use crate::{EngineError, Result, Version};

const LISTED_MISMATCHES: usize = 3;

impl PreviewData<'_> {
    /// None if `target` simply goes on with the data.
    pub(crate) async fn restore_warning(self, app: &App, target: &Version) -> Result<Option<String>> {
        let Some(databases) = self.databases(&app.id).await? else { return Ok(None) };
        let (number, migrations) = (target.head.number, self.migrations(target).await?);
        let data = match &migrations {
            Some(migrations) => databases.entered_data(migrations).await?,
            None => None,
        };
        let mut warnings = Vec::new();
        if let Some(shown) = self.engine.apps().shown(app).await?
            && let Some(in_use) = self.migrations(&shown).await?
            && let Some(in_use) = databases.entered_data(&in_use).await?
            && data.as_ref().is_none_or(|data| data.database.name() != in_use.database.name())
        {
            let reason = if migrations.is_some() { "has other migrations" } else { "has no back end" };
            warnings.push(format!(
                "Version {number} {reason}, so it cannot show the accounts and rows that the app has now. They are kept, \
                 and come back when you restore version {}.",
                shown.head.number
            ));
        }
        match migrations.zip(data) {
            Some((migrations, data)) if data.fit == Fit::Ahead => {
                let expected = Cluster::temporary().await?.template(&migrations).await?;
                let found = mismatches(expected.schema(), &data.schema().await?);
                warnings.extend((!found.is_empty()).then(|| {
                    format!(
                        "Version {number} was written for an older database: {}. Every row is kept, but parts of the app \
                         may fail until you edit it or restore a later version.",
                        found[..found.len().min(LISTED_MISMATCHES)].join(", ")
                    )
                }));
            }
            Some((migrations, data))
                if data.fit == Fit::Behind && mode_for(target.head.status) == OpenMode::Migrate =>
            {
                let losses = databases.rehearse(&migrations).await.map_err(|error| match error {
                    BackendError::Sql(fault) => EngineError::input(format!(
                        "version {number} cannot be shown, since a migration fails on the app's data: {fault}"
                    )),
                    other => other.into(),
                })?;
                let losses: Vec<_> = losses.iter().flatten().map(ToString::to_string).collect();
                warnings.extend((!losses.is_empty()).then(|| {
                    format!("A migration of version {number} {}. A copy is kept first.", losses.join(", and "))
                }));
            }
            _ => {}
        }
        Ok((!warnings.is_empty()).then(|| warnings.join(" ")))
    }
}

/// What code that was written for `expected` does not find in `actual`.
pub fn mismatches(expected: &Schema, actual: &Schema) -> Vec<String> {
    let mut found = Vec::new();
    for (name, old) in &expected.relations {
        let Some(new) = actual.relations.get(name) else {
            found.push(format!("{name} is gone"));
            continue;
        };
        found.extend(old.columns.iter().filter_map(|column| match new.column(&column.name) {
            None => Some(format!("{name}.{} is gone", column.name)),
            Some(now)
                if now.type_name != column.type_name
                    || column.enum_labels.iter().any(|it| !now.enum_labels.contains(it)) =>
            {
                Some(format!("{name}.{} has another type", column.name))
            }
            Some(_) => None,
        }));
        let is_required = |column: &Column| !column.is_nullable && column.default.is_none() && !column.is_generated;
        let required =
            new.columns.iter().filter(|it| is_required(it) && !old.column(&it.name).is_some_and(is_required));
        found.extend(required.map(|column| format!("{name}.{} must now be filled in", column.name)));
    }
    let takes_calls_of = |new: &Function, old: &Function| {
        let has = |function: &Function, name: &str| function.parameters.iter().any(|it| it.name == name);
        new.name == old.name
            && old.parameters.iter().all(|it| has(new, &it.name))
            && new.parameters.iter().all(|it| it.has_default || has(old, &it.name))
    };
    let gone = expected.functions.iter().filter(|old| !actual.functions.iter().any(|new| takes_calls_of(new, old)));
    found.extend(gone.map(|function| format!("the function {} is gone or takes other arguments", function.name)));
    found
}
