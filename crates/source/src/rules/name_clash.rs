//! Parts two things that share a name: an import and a declaration, two imports, or an icon and a browser global.

use oxc::ast::AstKind;

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{Binding, Import};
use crate::script::{Declared, Role, Script, Use};
use crate::{jsx, origin};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let imported = || script.bindings().filter(|(import, _)| !import.is_reexport);
    let fixes = imported().filter(|(_, binding)| !binding.is_type).filter_map(|(import, binding)| {
        let rival = imported().find(|(_, other)| other.local == binding.local && other.span != binding.span);
        let clash = Clash { app, script, import, binding };
        match (script.declaration(binding.local), rival) {
            (Some(declared), _) => clash.with_declaration(declared),
            (None, Some(rival)) => clash.with_import(rival),
            (None, None) => clash.with_global(),
        }
    });
    fixes.collect()
}

struct Clash<'s, 'a, 'b> {
    app: &'s App<'b>,
    script: &'s Script<'a>,
    import: &'s Import<'a>,
    binding: &'s Binding<'a>,
}

impl Clash<'_, '_, '_> {
    fn is_icon(&self) -> bool {
        jsx::is_icon_package(self.import.source)
    }

    fn is_type(&self, import: &Import, binding: &Binding) -> bool {
        let target = self.app.imported_script(self.script, import.source);
        binding.is_type || target.is_some_and(|target| target.links.types.contains(binding.imported))
    }

    /// Gives the import another name at the uses that are its own, or drops it if there are none.
    fn part(&self, is_own: impl Fn(&Use) -> bool) -> Fix {
        let Self { script, import, binding, .. } = *self;
        let name = binding.local;
        let own: Vec<_> = script.uses(name).iter().filter(|used| is_own(used)).collect();
        if own.is_empty() {
            let message = format!("dropped `{name}` of {}, as the name means something else here", import.source);
            return Fix::new(script, binding.span, message).drop_import(binding);
        }
        let alias = match import.source {
            _ if self.is_icon() => format!("{name}Icon"),
            "recharts" => format!("Recharts{name}"),
            _ => format!("Base{name}"),
        };
        let alias = script.fresh_name(&alias);
        let fix = Fix::new(
            script,
            binding.span,
            format!("imported `{name}` of {} as `{alias}`, as the name is taken", import.source),
        );
        fix.drop_import(binding).import(import.source, binding.imported, &alias).rename(script, own, &alias)
    }

    fn with_declaration(&self, declared: Declared) -> Option<Fix> {
        let script = self.script;
        let is_inside = |used: &Use| declared.span.contains_inclusive(used.span);
        if self.is_type(self.import, self.binding) {
            return None;
        }
        if !self.is_icon() {
            // A wrapper that has the name of what it wraps.
            let exists = !self.app.is_unresolved(script, self.import.source);
            return Some(self.part(|used| exists && is_inside(used)));
        }
        let is_component = script.components().any(|component| component.name == declared.name);
        Some(self.part(|used| {
            let is_unaccepted = declared.parameters.is_some_and(|parameters| {
                let accepted = script.source(parameters.span);
                let takes_any = accepted.contains("...") || !parameters.items.is_empty() && !accepted.starts_with("({");
                let mut given = used
                    .element()
                    .into_iter()
                    .flat_map(jsx::attributes)
                    .map(|(name, _)| name)
                    .filter(|name| *name != "key");
                parameters.items.is_empty() || !takes_any && !given.any(|name| accepted.contains(name))
            });
            let draws_icon = script.source(declared.span).contains("<svg");
            jsx::could_be_icon(script, used) && (is_inside(used) || !is_component)
                || jsx::is_plainly_icon(script, used) && is_unaccepted && !draws_icon
        }))
    }

    fn with_import(&self, (import, binding): (&Import, &Binding)) -> Option<Fix> {
        let script = self.script;
        if self.is_type(import, binding) {
            return Some(self.part(|_| true));
        }
        if self.is_icon() && !jsx::is_icon_package(import.source) {
            let is_page = self.app.imported_script(script, import.source).is_some();
            return Some(self.part(|used| {
                if is_page { jsx::is_plainly_icon(script, used) } else { jsx::could_be_icon(script, used) }
            }));
        }
        let is_chart_part = |used: &Use| used.element().is_some_and(|element| element.children.is_empty());
        let is_beside_kit = self.import.source == "recharts"
            && matches!(binding.local, "Tooltip" | "Label")
            && import.source.contains("ui/");
        is_beside_kit.then(|| self.part(is_chart_part))
    }

    /// With the icon imported, `new Map()` throws.
    fn with_global(&self) -> Option<Fix> {
        let name = self.binding.local;
        let is_global = |used: &Use| {
            let parent = self.script.semantic.nodes().parent_kind(used.node);
            let is_operand = matches!(parent, AstKind::BinaryExpression(_) | AstKind::UnaryExpression(_));
            matches!(used.role, Role::Constructed)
                || is_operand
                || name == "Infinity" && matches!(used.role, Role::Other)
        };
        let clashes = self.is_icon() && self.script.uses(name).iter().any(is_global) && origin::is_global(name);
        clashes.then(|| self.part(|used| !is_global(used)))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn an_icon_and_a_page() {
        fixes(
            "name-clash",
            "import { Settings } from 'lucide-react';\nconst Settings = () => <h1><Settings /></h1>;\nexport default () => <div><Settings size={1} /><Settings /></div>;",
            "import { Settings as SettingsIcon } from 'lucide-react';\nconst Settings = () => <h1><SettingsIcon /></h1>;\nexport default () => <div><SettingsIcon size={1} /><Settings /></div>;",
        );
    }

    #[test]
    fn an_icon_and_a_chart() {
        fixes(
            "name-clash",
            "import { BarChart } from 'lucide-react';\nimport { BarChart } from 'recharts';\nexport default () => <BarChart data={[]}><BarChart /></BarChart>;",
            "import { BarChart as BarChartIcon } from 'lucide-react';\nimport { BarChart } from 'recharts';\nexport default () => <BarChart data={[]}><BarChartIcon /></BarChart>;",
        );
    }

    #[test]
    fn an_icon_and_a_global() {
        fixes(
            "name-clash",
            "import { Map } from 'lucide-react';\nexport default () => [new Map(), { Map }];",
            "import { Map as MapIcon } from 'lucide-react';\nexport default () => [new Map(), { Map: MapIcon }];",
        );
    }

    #[test]
    fn a_component_that_is_imported_and_also_written() {
        let app = "const Card = () => <p />;\nexport default () => <Card />;";
        fixes("name-clash", &format!("import {{ Card }} from '@/components/ui/card';\n{app}"), app);
        fixes("name-clash", &format!("import Card from './Card';\n{app}"), app);
    }

    #[test]
    fn a_type_or_an_inner_scope_is_no_clash() {
        leaves("import { User } from 'lucide-react';\ninterface User {}\nexport default (a: User) => <User />;");
        leaves("import { Star } from 'lucide-react';\nconst a = (Star) => Star;\nexport default () => <Star />;");
    }
}
