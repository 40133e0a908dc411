//! Stands a real icon in for one that was invented or has been removed. One missing name would stop the whole app.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{DEFAULT, NAMESPACE};
use crate::script::{Role, Script};
use crate::text::{is_capitalized, nearest, rows};
use crate::{Exports, jsx};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    [imported(app, script), members(app, script)].concat()
}

/// `<Icons.Github />`, after `import * as Icons`.
fn members(app: &App, script: &Script) -> Vec<Fix> {
    let sets = script
        .live_bindings()
        .filter(|(import, binding)| jsx::is_icon_package(import.source) && binding.imported == NAMESPACE);
    let uses =
        sets.flat_map(|(import, binding)| script.uses(binding.local).iter().map(move |used| (import.source, used)));
    let fixes = uses.filter_map(|(source, used)| {
        let Role::Member(name, span) = used.role else { return None };
        let exports = app.exports(script, source).filter(|exports| is_capitalized(name) && !exports.contains(name))?;
        let icon = stand_in(name, &exports)?;
        let fix = Fix::new(script, span, format!("{source} has no icon `{name}`; used `{icon}`"));
        Some(fix.replace(span, format!("{}.{icon}", script.source(used.span))))
    });
    fixes.collect()
}

fn imported(app: &App, script: &Script) -> Vec<Fix> {
    let icons = script
        .live_bindings()
        .filter(|(import, binding)| jsx::is_icon_package(import.source) && binding.imported != NAMESPACE);
    let fixes = icons.filter_map(|(import, binding)| {
        let exports = app.exports(script, import.source).filter(|exports| !exports.contains(binding.imported))?;
        let name = if binding.imported == DEFAULT { binding.local } else { binding.imported };
        let is_misused = script.uses(binding.local).iter().any(|used| match used.role {
            Role::Tag(element) => !element.children.is_empty(),
            role => matches!(role, Role::Called(_) | Role::Constructed | Role::Member(..)),
        });
        let icon = stand_in(name, &exports).filter(|_| is_capitalized(name) && !is_misused)?;
        let fix = Fix::new(script, binding.span, format!("{} has no icon `{name}`; used `{icon}`", import.source));
        Some(if import.is_reexport {
            fix.replace(binding.span, format!("{icon} as {}", binding.local))
        } else {
            fix.drop_import(binding).import(import.source, icon, binding.local)
        })
    });
    fixes.collect()
}

/// The icon that is named by the longest run of the name's words; failing that a near spelling, or a plain circle.
fn stand_in<'e>(name: &str, icons: &'e Exports) -> Option<&'e str> {
    let mut starts: Vec<_> =
        name.match_indices(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit()).map(|(at, _)| at).collect();
    starts.push(name.len());
    let words: Vec<_> = starts
        .windows(2)
        .map(|pair| &name[pair[0]..pair[1]])
        .filter(|word| !matches!(*word, "Icon" | "Lucide"))
        .collect();
    let named = |wanted: &str| {
        let wanted = wanted.to_lowercase();
        let listed = rows(include_str!("../../data/icon_stand_ins.txt"))
            .find_map(|mut row| row.next().filter(|_| row.any(|other| other == wanted)));
        let is_named = |icon: &&String| {
            is_capitalized(icon) && icon.strip_suffix("Icon").unwrap_or(icon).eq_ignore_ascii_case(&wanted)
        };
        icons.iter().find(is_named).or_else(|| icons.get(listed?))
    };
    let runs = (1..=words.len()).rev().flat_map(|length| words.windows(length));
    let found = runs.map(<[&str]>::concat).filter(|run| run.len() > 2).find_map(|run| named(&run));
    let circle = || icons.iter().filter(|icon| icon.contains("Circle")).min_by_key(|icon| icon.len());
    let misspelt = || nearest(name, icons.iter().map(String::as_str)).filter(|icon| is_capitalized(icon));
    found.map(String::as_str).or_else(misspelt).or_else(|| circle().map(String::as_str))
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        for (name, icon) in [
            ("Github", "GitBranch"),
            ("WateringCan", "Droplet"),
            ("StarFilledIcon", "Star"),
            ("Calender", "Calendar"),
            ("Zeppelin", "Circle"),
        ] {
            let app = |clause: &str| {
                format!("import {{ Home, {clause} }} from 'lucide-react';\nexport default () => <{name} />;")
            };
            fixes("icon", &app(name), &app(&format!("{icon} as {name}")));
        }
        let app = |name| format!("import * as Icons from 'lucide-react';\nexport default () => <Icons.{name} />;");
        fixes("icon", &app("Github"), &app("GitBranch"));
        leaves("import { Home, Unused, LucideIcon } from 'lucide-react';\nexport default (a: LucideIcon) => <Home />;");
    }
}
