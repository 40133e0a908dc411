//! `vibeproof backup`: takes, lists and restores backups of a published app's data.

use std::path::PathBuf;

use serde_json::json;

use crate::context::Context;
use crate::outcome::{Failure, GOOD, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The app's path or id
    app: String,
    /// List the backups, and take none
    #[arg(long)]
    list: bool,
    /// Replace the live data by this backup, given by its name or its path; what it replaces is backed up first
    #[arg(long, value_name = "BACKUP", conflicts_with = "list")]
    restore: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let (app, publisher) = (engine.apps().get(&args.app).await?, engine.publisher());
    if args.list {
        let backups = publisher.backups(&app);
        let lines: String = backups
            .iter()
            .map(|backup| format!("{:50} {:>9} kB\n", backup.name, backup.bytes.div_ceil(1000)))
            .collect();
        return Outcome::new(
            true,
            &json!({ "backups": backups }),
            if lines.is_empty() { "There is no backup yet.".into() } else { lines },
        );
    }
    let (name, said) = match args.restore {
        Some(backup) => {
            let path = publisher.backup_path(&app, &backup).unwrap_or_else(|_| PathBuf::from(backup));
            (publisher.restore(&app, &path).await?, format!("{GOOD}restored{GOOD:#}; what it replaced is in"))
        }
        None => (publisher.back_up(&app).await?, format!("{GOOD}backed up and tested{GOOD:#}")),
    };
    let path = publisher.backup_path(&app, &name)?;
    Outcome::new(true, &json!({ "name": name, "path": path }), format!("{said} {}", path.display()))
}
