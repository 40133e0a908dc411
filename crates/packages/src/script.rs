//! Libraries that the browser runs inside the page under test.

use std::sync::Arc;

use crate::{BundleJob, PackageError, Packages, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Script {
    /// `axe-core`.
    AxeCore,
    /// `@sinonjs/fake-timers`.
    FakeTimers,
    /// `dom-accessibility-api`.
    AccessibleNames,
}

impl Script {
    /// The variable that the script declares with `var`, which holds the library's exports.
    pub fn variable(self) -> &'static str {
        match self {
            Self::AxeCore => "axe",
            Self::FakeTimers => "FakeTimers",
            Self::AccessibleNames => "AccessibleNames",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::AxeCore => "axe-core",
            Self::FakeTimers => "@sinonjs/fake-timers",
            Self::AccessibleNames => "dom-accessibility-api",
        }
    }
}

impl Packages {
    /// A classic script that declares [`Script::variable`].
    pub async fn script(&self, script: Script) -> Result<Arc<str>, PackageError> {
        let (package, name) = (script.package(), format!("--global-name={}", script.variable()));
        // fake-timers asks for Node's own modules only where they exist.
        let arguments = ["--format=iife", &name, "--external:util", "--external:timers", "--external:perf_hooks"];
        let job = BundleJob::module(&[package], format!("module.exports = require('{package}')"), &arguments);
        Ok(self.bundle(&Tree::catalogue(), &job).await?.text("main.js").into())
    }
}
