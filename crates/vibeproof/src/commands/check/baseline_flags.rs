//! The flags with which `probe` and `check` read and write a baseline.

use std::path::PathBuf;

use vibeproof_disk::check_output_folder;
use vibeproof_probe::Baseline;
use vibeproof_spec::Finding;

use super::{in_file, read_text, write};
use crate::outcome::Failure;

#[derive(clap::Args, Default)]
pub struct BaselineFlags {
    /// A file of the probe's findings that are accepted, so that only new ones count
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Accept all that the probe finds now, and write it to the baseline
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
}

impl BaselineFlags {
    /// An existing file is parsed even for an update, so that only a baseline is ever replaced.
    pub fn read(&self) -> Result<Option<Baseline>, Failure> {
        let Some(path) = &self.baseline else { return Ok(None) };
        if path.exists() {
            let saved = Baseline::parse(&read_text(path)?).map_err(|problem| in_file(path, problem))?;
            return Ok(Some(if self.update_baseline { Baseline::accepting_all() } else { saved }));
        }
        if !self.update_baseline {
            return Err(in_file(path, "there is no such file; --update-baseline makes it"));
        }
        path.parent().map_or(Ok(()), check_output_folder)?;
        Ok(Some(Baseline::accepting_all()))
    }

    pub fn update(&self, accepted: &[Finding]) -> Result<(), Failure> {
        match &self.baseline {
            Some(path) if self.update_baseline => write(path, &Baseline::of(accepted).to_string()),
            _ => Ok(()),
        }
    }
}
