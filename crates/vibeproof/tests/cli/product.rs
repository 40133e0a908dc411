//! Runs the binary with an empty data folder and a cleared environment.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

pub struct Product {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Product {
    pub fn new() -> Self {
        // These find the browser, the package cache and the registry.
        let kept = ["HOME", "PATH", "XDG_", "SSL_CERT_", "npm_config_", "VIBEPROOF_BROWSER"];
        let variables = std::env::vars().filter(|(name, _)| kept.iter().any(|start| name.starts_with(start)));
        Self { folder: TempDir::new().unwrap(), variables: variables.collect() }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// The folder in which commands run. The data folder is `home` inside it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        // The variable names another build, such as an older one to compare with.
        let binary = std::env::var_os("VIBEPROOF_BINARY").unwrap_or(env!("CARGO_BIN_EXE_vibeproof").into());
        let mut command = Command::new(binary);
        command.args(args).env_clear().env("VIBEPROOF_HOME", self.folder().join("home")).envs(self.variables.clone());
        command.current_dir(self.folder()).stdin(std::process::Stdio::null()).kill_on_drop(true);
        command
    }

    /// Runs a command with `--json`, to its end.
    pub async fn run(&self, args: &[&str]) -> Ran {
        let output = self.command(args).arg("--json").output().await.unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("no JSON ({error}): {stderr}"));
        Ran { code: output.status.code().unwrap_or(-1), json, stderr }
    }
}

pub fn terminate(child: &tokio::process::Child) {
    let id = rustix::process::Pid::from_raw(child.id().unwrap() as i32).unwrap();
    rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
}
