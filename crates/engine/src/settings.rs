//! The config file and the environment, read once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use url::Url;
use vibeproof_browser::{Browser, BrowserOptions};
use vibeproof_compile::{Compiler, CompilerOptions};
use vibeproof_disk::{DiskError, Problem};
use vibeproof_evaluate::HuntOptions;
use vibeproof_model::{ModelConfig, Models};
use vibeproof_packages::Packages;
use vibeproof_store::{Caps, Location};

use crate::{EngineError, Level, Result};

const LARGEST_CONFIG: usize = 1 << 20;

pub(crate) const MAX_CANDIDATES: u32 = 8;

/// `config.toml` in the data folder.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub level: Level,
    /// The most fixes that one round may ask for.
    pub fixes: u32,
    /// The most calls of a run's hunt. With 0 there is none.
    pub hunt_calls: u32,
    /// How many candidates a round of the parallel variant makes.
    pub candidates: u32,
    /// Packages outside the catalogue that apps may use, as `name` or `name@range`.
    pub packages: Vec<String>,
    /// Origins that apps may call when people use them.
    pub allowed_origins: Vec<String>,
    /// Runs that one process works on at once.
    pub runs_at_once: usize,
    /// Runs that may wait before new ones are refused.
    pub queue_limit: u32,
    /// Another Vibeproof that takes this one's runs.
    pub remote: Option<Url>,
    pub caps: Caps,
    pub models: ModelConfig,
    /// The server reads this table itself.
    pub server: toml::Table,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            level: Level::default(),
            fixes: 3,
            hunt_calls: 3,
            candidates: 2,
            packages: Vec::new(),
            allowed_origins: Vec::new(),
            runs_at_once: 4,
            queue_limit: 100,
            remote: None,
            caps: Caps::default(),
            models: ModelConfig::default(),
            server: toml::Table::new(),
        }
    }
}

impl Config {
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        config.check().map(|()| config)
    }

    fn check(&self) -> std::result::Result<(), String> {
        let money = |usd: f64| usd.is_finite() && usd >= 0.0;
        let rules = [
            (money(self.caps.run_usd) && money(self.caps.day_usd), "a cap must be a number of dollars, 0 or more"),
            (self.fixes <= 20, "fixes must be 20 at most"),
            (
                self.hunt_calls == 0 || HuntOptions::new(String::new(), self.hunt_calls).is_ok(),
                "hunt_calls must be 0, or from 2 to 20",
            ),
            ((2..=MAX_CANDIDATES).contains(&self.candidates), "candidates must be from 2 to 8"),
            (self.runs_at_once > 0 && self.queue_limit > 0, "runs_at_once and queue_limit must be 1 or more"),
            (
                self.allowed_origins.iter().all(|origin| vibeproof_host::Sandbox::is_origin(origin)),
                "each of allowed_origins must be an origin with no path, such as https://api.example.com",
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(rule.into()))
    }
}

/// It has no `Debug`, since the environment holds keys.
#[derive(Clone)]
pub struct Settings {
    pub home: PathBuf,
    pub config: Config,
    /// A REF that serves every role of the runs begun here.
    pub model: Option<String>,
    /// A file to which every reply is written, for replay.
    pub record: Option<PathBuf>,
    /// Whether the evaluator's steps come with screenshots, for the studio.
    pub live: bool,
    environment: BTreeMap<String, String>,
}

impl Settings {
    /// The REF that this process was told to use, or else `fallback`, or else each role's own chain.
    pub(crate) fn model_or<'a>(&'a self, fallback: Option<&'a str>) -> &'a str {
        self.model.as_deref().or(fallback).unwrap_or("auto")
    }

    pub fn from_env() -> Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::from_variables(std::env::vars_os().filter_map(text))
    }

    pub fn from_variables(variables: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let environment: BTreeMap<_, _> = variables.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        let named = environment.get("VIBEPROOF_HOME").map(PathBuf::from);
        let home = named.or_else(|| Some(dirs::data_dir()?.join("vibeproof")));
        let home = home.ok_or_else(|| EngineError::input("there is no data folder; set HOME or VIBEPROOF_HOME"))?;
        let home = std::path::absolute(home)?;
        vibeproof_disk::check_output_folder(&home)
            .map_err(|error| EngineError::input(format!("the data folder {error}")))?;
        let file = home.join("config.toml");
        let mut config = match vibeproof_disk::read_text(&file, LARGEST_CONFIG) {
            Ok(text) => Config::parse(&text).map_err(|why| EngineError::input(format!("{}: {why}", file.display())))?,
            Err(DiskError { problem: Problem::Missing, .. }) => Config::default(),
            Err(error) => return Err(EngineError::input(error)),
        };
        if let Some(url) = environment.get("VIBEPROOF_REMOTE_URL") {
            let url = url.parse().map_err(|why| EngineError::input(format!("VIBEPROOF_REMOTE_URL: {why}")))?;
            config.remote = Some(url);
        }
        Ok(Self { home, config, model: None, record: None, live: false, environment })
    }

    /// Refuses what flags may have made of the config.
    pub fn check(&self) -> Result<()> {
        self.config.check().map_err(EngineError::input)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str)
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.home.join("vibeproof.db")
    }

    pub fn database(&self) -> Result<Location> {
        match self.variable("VIBEPROOF_DATABASE_URL") {
            None => Ok(Location::Sqlite(self.sqlite_file())),
            Some(url) if url.starts_with("postgres") => Ok(Location::Postgres(url.into())),
            Some(_) => Err(EngineError::input("VIBEPROOF_DATABASE_URL must start with postgres://")),
        }
    }

    /// The roles' own chains, before [`Self::model`].
    pub fn models(&self) -> Result<Models> {
        let variable = |name: &str| self.variable(name).map(str::to_owned);
        Ok(Models::new(self.config.models.clone(), &variable, self.home.join("relay"))?)
    }

    pub fn compiler(&self, packages: Packages) -> Compiler {
        Compiler::new(packages, CompilerOptions { extra_packages: self.config.packages.clone() })
    }

    pub fn browser(&self, packages: Packages) -> Browser {
        Browser::new(BrowserOptions::default(), packages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_config_saved_on_windows_reads_like_a_clean_one() {
        let config = Config::parse("\u{feff}level = \"quick\"\r\n\r\n[caps]\r\nrun_usd = 5\r\n").unwrap();
        assert_eq!((config.level, config.caps), (Level::Quick, Caps { run_usd: 5.0, day_usd: 20.0 }));
    }

    #[test]
    fn a_mistake_is_named_and_never_ignored() {
        for (text, cause) in [
            ("[caps]\nrun = 5", "line 2"),
            ("level = \"best\"", "prototype"),
            ("[caps]\nday_usd = nan", "dollars"),
            ("allowed_origins = [\"https://a.example; script-src *\"]", "origin"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
