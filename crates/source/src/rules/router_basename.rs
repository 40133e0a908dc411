//! Drops a router's `basename`. The site is served at its host's root, where a base would match no address.

use oxc::ast::ast::{Argument, ObjectPropertyKind};
use oxc::span::{GetSpan, Span};

use super::missing_router::{is_router, router_bindings};
use crate::app::App;
use crate::fix::Fix;
use crate::jsx;
use crate::pattern::regex;
use crate::script::{Role, Script};

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    let uses = router_bindings(script)
        .filter(|(_, binding)| is_router(binding))
        .flat_map(|(_, binding)| script.uses(binding.local));
    let fixes = uses.filter_map(|used| {
        let fix = Fix::new(script, used.span, "dropped a basename that the site is not served under");
        match used.role {
            Role::Tag(element) => {
                let attribute = jsx::attribute(element, "basename")?;
                is_subfolder(script, attribute.value.as_ref()?.span()).then(|| fix.remove_attribute(script, attribute))
            }
            Role::Called(call) => {
                let Argument::ObjectExpression(options) = call.arguments.get(1)? else { return None };
                let base = options.properties.iter().find_map(|kind| match kind {
                    ObjectPropertyKind::ObjectProperty(property)
                        if property.key.is_specific_static_name("basename") =>
                    {
                        Some(property)
                    }
                    _ => None,
                })?;
                is_subfolder(script, base.value.span()).then(|| fix.replace(base.span, "basename: \"/\""))
            }
            _ => None,
        }
    });
    fixes.collect()
}

/// Whether the value, or the constant that it names, holds a path other than `/`.
fn is_subfolder(script: &Script, value: Span) -> bool {
    let value = script.source(value).trim_matches(['{', '}']);
    let value = script.declaration(value).map_or(value, |constant| script.source(constant.span));
    regex!(r#"["'`]/?[\w-]+[\w/-]*["'`]"#).is_match(value) && !value.contains("location")
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        let app = |code: &str| {
            format!(
                "import {{ BrowserRouter as R, createBrowserRouter }} from 'react-router-dom';\nconst base = '/b';\nexport default () => {code};"
            )
        };
        fixes("router-basename", &app("<R basename='/shop'>a</R>"), &app("<R>a</R>"));
        fixes("router-basename", &app("<R basename={base}>a</R>"), &app("<R>a</R>"));
        fixes(
            "router-basename",
            &app("createBrowserRouter([], { basename: '/a' })"),
            &app("createBrowserRouter([], { basename: \"/\" })"),
        );
        leaves(&app("<R basename='/'>a</R>"));
        leaves(&app("<R basename={import.meta.env.BASE_URL}>a</R>"));
    }
}
