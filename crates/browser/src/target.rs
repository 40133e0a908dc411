//! A target in the shape that scripts in the page take and give.

use serde::{Deserialize, Serialize};
use vibeproof_spec::Target;

/// What `__vibeproof.find` takes and `__vibeproof.targetOf` returns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageTarget {
    role: Option<String>,
    name: Option<String>,
    css: Option<String>,
    has: Option<String>,
    within: Option<Box<PageTarget>>,
    nth: Option<u32>,
}

impl From<&Target> for PageTarget {
    fn from(target: &Target) -> Self {
        let Target { role, name, css, has, within, nth } = target.clone();
        Self { role, name, css, has, within: within.map(|scope| Box::new(Self::from(&*scope))), nth }
    }
}

impl From<PageTarget> for Target {
    fn from(PageTarget { role, name, css, has, within, nth }: PageTarget) -> Self {
        Self { role, name, css, has, within: within.map(|scope| Box::new(Self::from(*scope))), nth }
    }
}
