//! What exists outside the app: packages, the UI kit and a project's settings.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Files;

/// The names that a module exports at run time, with `default` if it has one.
pub type Exports = Arc<BTreeSet<String>>;

/// What a bare specifier such as `lucide-react` or `motion/react` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// A module whose exports are known.
    Exports(Exports),
    /// It can be imported, but has no list of names to check, as with a stylesheet.
    Opaque,
    /// It is allowed, but has not been fetched yet. It is reported in [`crate::Draft::wanted`].
    Pending,
    /// No such module is available.
    Unknown,
}

/// A project's own import prefix: `@ui` for `src/components/ui`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub prefix: String,
    /// A path within the app, empty for its root, or `node_modules/` and a package.
    pub target: String,
}

/// The packages, kit and settings that an app is built with.
pub trait Modules: Sync {
    /// Asked only about specifiers that the app uses at run time, or that a repair is about to use.
    fn lookup(&self, specifier: &str) -> Lookup;

    /// The available specifiers, fetched or not.
    fn packages(&self) -> Vec<String>;

    /// The UI kit, under the paths that follow `@/`: `components/ui/button.tsx`, `lib/utils.ts`.
    fn kit(&self) -> &Files;

    /// Aliases from the project's Vite config. Those in its tsconfig are read by [`crate::Resolver`].
    fn aliases(&self) -> Vec<Alias> {
        Vec::new()
    }

    /// Whether the project's Vite config replaces that expression, such as `process.env.KEY`.
    fn defines(&self, _expression: &str) -> bool {
        false
    }

    /// Whether the app is styled by Tailwind 3 itself, so that version 3 syntax is not a fault.
    fn uses_tailwind_3(&self) -> bool {
        false
    }
}
