//! Runs esbuild's own binary over packages, once for each distinct job.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bytes::Bytes;
use tokio::process::Command;

use crate::cache::{is_sound, publish};
use crate::{PackageError, Packages, Progress, Tree, digest, scratch_in};

const OUTPUT: &str = "out";

/// A native program from the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Esbuild,
    TypeScript,
}

/// One run of esbuild.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BundleJob {
    /// The packages to fetch first.
    pub packages: Vec<String>,
    /// Files to write, by relative path, in a folder from which the packages can be imported.
    pub inputs: BTreeMap<String, String>,
    /// esbuild's arguments, entry points included, but for where the output goes.
    pub arguments: Vec<String>,
}

impl BundleJob {
    /// Bundles one module into `main.js`, for a browser.
    pub fn module(packages: &[&str], code: impl Into<String>, arguments: &[&str]) -> Self {
        let arguments = ["main.js", "--bundle", "--minify"].iter().chain(arguments);
        Self {
            packages: packages.iter().map(|&name| name.into()).collect(),
            inputs: BTreeMap::from([("main.js".into(), code.into())]),
            arguments: arguments.map(|&argument| argument.into()).collect(),
        }
    }

    fn key(&self, tree: &Tree) -> String {
        let catalogue = Tree::catalogue();
        let inputs = self.inputs.iter().flat_map(|(path, code)| [path, code]);
        let parts = self.packages.iter().chain(inputs).chain(&self.arguments).map(String::as_str);
        digest(parts.chain([tree.key(), catalogue.version("esbuild").unwrap_or("")]))
    }
}

/// What esbuild wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    pub files: BTreeMap<String, Bytes>,
}

impl Bundle {
    /// The text of a script or stylesheet, or nothing if there is no such file.
    pub fn text(&self, name: &str) -> &str {
        self.files.get(name).and_then(|content| str::from_utf8(content).ok()).unwrap_or("")
    }

    fn read(folder: &Path) -> std::io::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            files.insert(entry.file_name().to_string_lossy().into(), fs_err::read(entry.path())?.into());
        }
        Ok(Self { files })
    }
}

impl Packages {
    /// The path of a tool's program, fetched if need be.
    pub async fn tool(&self, tool: Tool) -> Result<PathBuf, PackageError> {
        let os = [("macos", "darwin"), ("windows", "win32")].into_iter().find(|(rust, _)| *rust == OS);
        let cpu = [("x86_64", "x64"), ("aarch64", "arm64")].into_iter().find(|(rust, _)| *rust == ARCH);
        let platform = format!("{}-{}", os.map_or(OS, |(_, npm)| npm), cpu.map_or(ARCH, |(_, npm)| npm));
        let (package, program) = match tool {
            Tool::Esbuild => (format!("@esbuild/{platform}"), if cfg!(windows) { "esbuild" } else { "bin/esbuild" }),
            Tool::TypeScript => (format!("@typescript/typescript-{platform}"), "lib/tsc"),
        };
        let tree = Tree::catalogue();
        if tree.version(&package).is_none() {
            return Err(PackageError::UnsupportedPlatform(package));
        }
        let root = self.install(&tree, std::slice::from_ref(&package)).await?;
        Ok(root.join(format!("node_modules/{package}/{program}{EXE_SUFFIX}")))
    }

    /// The job's output, from the cache if it has been run before. It must all lie in one folder.
    pub async fn bundle(&self, tree: &Tree, job: &BundleJob) -> Result<Bundle, PackageError> {
        let key = job.key(tree);
        let target = self.cache.path("bundles", &key);
        if !is_sound(&target, target.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())) {
            let _lock = self.cache.lock(&key).await?;
            if !target.is_dir() {
                let folder = self.run_esbuild(tree, job).await?;
                publish(&folder.path().join(OUTPUT), &target)?;
            }
        }
        Ok(Bundle::read(&target)?)
    }

    /// The job's output, for a job that will not come again.
    pub async fn bundle_uncached(&self, tree: &Tree, job: &BundleJob) -> Result<Bundle, PackageError> {
        let folder = self.run_esbuild(tree, job).await?;
        Ok(Bundle::read(&folder.path().join(OUTPUT))?)
    }

    async fn run_esbuild(&self, tree: &Tree, job: &BundleJob) -> Result<tempfile::TempDir, PackageError> {
        let (esbuild, root) = tokio::try_join!(self.tool(Tool::Esbuild), self.install(tree, &job.packages))?;
        let _busy = self.busy(Progress::Bundling { packages: job.packages.clone() });
        let folder = scratch_in(&root)?;
        for (path, code) in &job.inputs {
            let path = folder.path().join(path);
            fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
            fs_err::write(path, code)?;
        }
        let mut command = Command::new(esbuild);
        command.args(&job.arguments).arg(format!("--outdir={OUTPUT}"));
        command.args(["--log-level=error", "--log-limit=3", "--color=false", "--tsconfig-raw={}"]);
        command.current_dir(folder.path()).env_clear().stdin(Stdio::null()).kill_on_drop(true);
        // A run is short, so memory is better spent than time in Go's collector.
        let output = command.env("GOGC", "400").output().await?;
        let printed = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once("[ERROR] ")?.1)).collect();
        match (output.status.success(), errors.is_empty()) {
            (true, _) => Ok(folder),
            (false, false) => Err(PackageError::Bundle(errors.join("; "))),
            (false, true) => Err(PackageError::ToolFailed { tool: "esbuild", cause: output.status.to_string() }),
        }
    }
}
