//! Imports a name that is used but not declared, when only one module can be meant.

use crate::app::App;
use crate::fix::Fix;
use crate::jsx;
use crate::origin;
use crate::script::{Role, Script, Use};
use crate::text::is_capitalized;

/// Each name is looked for in every module, and a script with more undeclared ones than this is past repair.
const MOST_NAMES: usize = 2_000;

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    script.free.iter().take(MOST_NAMES).filter_map(|(name, uses)| fix(app, script, name, uses)).collect()
}

fn fix(app: &App, script: &Script, name: &str, uses: &[Use]) -> Option<Fix> {
    // No browser global is a component, so `<Map />` is a fault even beside a sound `new Map()`.
    let is_faulty = |used: &&Use| {
        !origin::is_global(name) || matches!(used.role, Role::Tag(_) | Role::Icon) || is_dnd_css(name, used)
    };
    let faulty: Vec<_> = uses.iter().filter(is_faulty).copied().collect();
    let first = faulty.first().filter(|_| !uses.iter().any(|used| matches!(used.role, Role::Probed)))?;
    let is_icon = faulty.iter().all(|used| jsx::could_be_icon(script, used));
    let origin = if is_dnd_css(name, first) {
        Some(origin::Origin { source: "@dnd-kit/utilities".into(), imported: name.into() })
    } else {
        origin::find(app, script, name, &faulty)
    }?;
    // A variable that the script has elsewhere is a slip of scope. A component may only share its name with a type.
    if script.has_name(name) && !is_capitalized(name) {
        return None;
    }
    let fix = Fix::new(script, first.span, format!("imported `{name}` from {}", origin.source));
    if faulty.len() == uses.len() && !script.has_name(name) {
        return Some(fix.import(&origin.source, &origin.imported, name));
    }
    let local = script.fresh_name(&format!("{name}{}", if is_icon { "Icon" } else { "Component" }));
    Some(fix.rename(script, &faulty, &local).import(&origin.source, &origin.imported, &local))
}

fn is_dnd_css(name: &str, used: &Use) -> bool {
    name == "CSS" && matches!(used.role, Role::Member("Transform" | "Translate", _))
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, leaves, refuses};

    #[test]
    fn known_names_are_imported() {
        for (imports, code, expected) in [
            ("import { useState } from 'react'\n", "useState(useRef())", "import { useState, useRef } from 'react'\n"),
            ("", "format(0, 'MMM d')", "import { format } from \"date-fns\";\n"),
            ("", "<Github size={4} />", "import { GitBranch as Github } from \"lucide-react\";\n"),
            ("", "React.useState()", "import React from \"react\";\n"),
            ("", "<Map size={4} />", "import { Map } from \"lucide-react\";\n"),
            ("", "[{ icon: Activity }]", "import { Activity } from \"lucide-react\";\n"),
            ("", "<Calendar className='h-4' />", "import { Calendar } from \"lucide-react\";\n"),
            ("", "<Calendar mode='single' />", "import { Calendar } from \"@/components/ui/calendar\";\n"),
            ("", "<Tooltip>a</Tooltip>", "import { Tooltip } from \"@/components/ui/tooltip\";\n"),
            (
                "",
                "<BarChart><Tooltip /><Bar dataKey='a' /></BarChart>",
                "import { Bar, BarChart, Tooltip } from \"recharts\";\n",
            ),
            ("", "cn(new THREE.Scene())", "import { cn } from \"@/lib/utils\";\nimport * as THREE from \"three\";\n"),
            (
                "import { addDays } from 'date-fns';\n",
                "format(addDays())",
                "import { addDays, format } from 'date-fns';\n",
            ),
        ] {
            let app = format!("export default () => {code};");
            fixes("missing-import", &format!("{imports}{app}"), &format!("{expected}{app}"));
        }
    }

    #[test]
    fn a_global_keeps_its_meaning_beside_the_icon() {
        fixes(
            "missing-import",
            "export default () => <Map size={new Map().size} />;",
            "import { Map as MapIcon } from \"lucide-react\";\nexport default () => <MapIcon size={new Map().size} />;",
        );
    }

    #[test]
    fn the_apps_own_file_comes_first() {
        let files =
            [("App.tsx", "export default () => <Card />;"), ("parts/Card.tsx", "export default function Card() {}")];
        fixes_among("missing-import", &files, "import Card from \"./parts/Card\";\nexport default () => <Card />;");
    }

    #[test]
    fn no_guess_is_made() {
        leaves("export default (): React.ReactNode => [new Image(), history instanceof History, typeof gtag];");
        refuses("undefined-name", "import { addDays } from 'date-fns';\nexport default () => addDays(max);");
        refuses("undefined-name", "export default () => <main><Settings /></main>;");
        refuses("undefined-name", "export default () => <Map center={[0, 0]} />;");
    }
}
