//! `vibeproof apps`: lists the apps, newest first.

use serde_json::json;
use vibeproof_engine::AppQuery;

use crate::context::Context;
use crate::foreground::count_not_built;
use crate::outcome::{FAINT, Failure, Outcome};
use crate::watch::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Only those whose path, title or request holds this text
    search: Option<String>,
    /// The most to list, up to 200
    #[arg(long, default_value_t = 50)]
    limit: i64,
}

pub async fn run(Args { search, limit }: Args, context: &Context) -> Result<Outcome, Failure> {
    let query = AppQuery { search: search.unwrap_or_default(), offset: 0, limit };
    let apps = context.engine().await?.store().apps(&query).await.map_err(Failure::ours)?;
    let line = |app: &vibeproof_engine::App| {
        let (status, not_built) = (app.status.as_str(), count_not_built(&app.not_built));
        format!("{status:<10}{}{not_built}  {FAINT}{}{FAINT:#}\n", app.path, printable(&app.title))
    };
    let text = if apps.is_empty() { "No apps".into() } else { apps.iter().map(line).collect::<String>() };
    Outcome::new(true, &json!({ "apps": apps }), text)
}
