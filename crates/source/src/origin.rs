//! Works out which module a name that is not imported must come from.

use std::sync::LazyLock;

use oxc::ast::ast::Argument;

use crate::app::App;
use crate::jsx::{self, LUCIDE};
use crate::linkage::{DEFAULT, NAMESPACE};
use crate::script::{Role, Script, Use};
use crate::text::{is_capitalized, is_one_of, rows};
use crate::{Lookup, Resolved, paths};

const REMOVED_BRANDS: &str = "Github Gitlab Twitter Facebook Instagram Linkedin Youtube Twitch Slack Figma Dribbble";
const KIT_TOAST: &str = "@/hooks/use-toast";

/// A specifier, and the name that is imported from it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub source: String,
    pub imported: String,
}

impl Origin {
    fn new(source: &str, imported: &str) -> Self {
        Self { source: source.into(), imported: imported.into() }
    }
}

pub(crate) fn is_global(name: &str) -> bool {
    static GLOBALS: LazyLock<Vec<&str>> =
        LazyLock::new(|| rows(include_str!("../data/globals.txt")).flatten().collect());
    GLOBALS.binary_search(&name).is_ok()
}

/// The one module that `name` can mean, given how `script` uses it.
pub(crate) fn find(app: &App, script: &Script, name: &str, uses: &[Use]) -> Option<Origin> {
    let is_icon = || is_icon(app, script, name, uses);
    let is_styled_icon = uses.iter().all(|used| jsx::is_plainly_icon(script, used));
    let own = in_app(app, script, name);
    if let [own] = own.as_slice() {
        // A page and an icon often share a name. The page is not given a size.
        let page = app.imported_script(script, &own.source).and_then(|other| other.declaration(name)?.parameters);
        let is_mistaken = is_styled_icon && page.is_some_and(|parameters| parameters.items.is_empty()) && is_icon();
        return Some(if is_mistaken { Origin::new(LUCIDE, name) } else { own.clone() });
    }
    if !own.is_empty() {
        return None;
    }
    // The `icon` rule then finds a stand-in for the brand.
    if is_icon() || is_styled_icon && is_one_of(name, REMOVED_BRANDS) {
        return Some(Origin::new(LUCIDE, name));
    }
    let fitting = |origin: &Origin| fits(script, origin, uses);
    toast(app, script, name, uses)
        .or_else(|| {
            known(app, name).filter(|origin| origin.source == "react").find(|origin| offers(app, script, origin))
        })
        .or_else(|| in_imported(app, script, name, uses).find(fitting))
        .or_else(|| in_kit(app, script, name, uses).filter(fitting))
        .or_else(|| known(app, name).filter(fitting).find(|origin| offers(app, script, origin)))
}

fn offers(app: &App, script: &Script, origin: &Origin) -> bool {
    app.exports(script, &origin.source)
        .is_some_and(|exports| origin.imported == NAMESPACE || exports.contains(&origin.imported))
}

fn is_icon(app: &App, script: &Script, name: &str, uses: &[Use]) -> bool {
    let has_icons = || {
        app.reachable_scripts().iter().any(|script| script.links.imports.iter().any(|import| import.source == LUCIDE))
    };
    let is_possible =
        |used: &Use| jsx::could_be_icon(script, used) || matches!(used.role, Role::Other) && !is_global(name);
    is_capitalized(name)
        && uses.iter().all(is_possible)
        && (uses.iter().any(|used| jsx::is_plainly_icon(script, used)) || has_icons())
        && matches!(app.lookup(LUCIDE), Lookup::Exports(icons) if icons.contains(name))
}

/// The app's other scripts that export the name. A file that only passes it on does not count.
fn in_app(app: &App, script: &Script, name: &str) -> Vec<Origin> {
    let mentions = app.files.texts().filter(|(path, text)| *path != script.path && text.contains(name));
    let exporters = mentions.filter_map(|(path, _)| app.script(path)).filter(|other| other.declaration(name).is_some());
    let origins = exporters.filter_map(|other| {
        let imported = if other.links.exports.contains(name) {
            name
        } else {
            other.links.default_name().filter(|found| *found == name).and(Some(DEFAULT))?
        };
        Some(Origin::new(&paths::specifier(&script.path, &other.path), imported))
    });
    origins.collect()
}

/// A lower-case name is taken for a library's only if it is called: `format(day)`, but not `max`.
fn could_be_library(name: &str, uses: &[Use]) -> bool {
    is_capitalized(name) || uses.iter().all(|used| matches!(used.role, Role::Called(_)))
}

fn in_imported<'a>(app: &'a App, script: &'a Script, name: &'a str, uses: &[Use]) -> impl Iterator<Item = Origin> + 'a {
    let is_possible = could_be_library(name, uses);
    let by_name = script
        .live_bindings()
        .filter(move |(_, binding)| is_possible && !matches!(binding.imported, DEFAULT | NAMESPACE));
    let sources =
        by_name.map(|(import, _)| import.source).filter(|source| !jsx::is_icon_package(source) && *source != "react");
    let origins: Vec<_> =
        sources.map(|source| Origin::new(source, name)).filter(|origin| offers(app, script, origin)).collect();
    origins.into_iter()
}

/// The kit's module that exports the name.
pub(crate) fn in_kit(app: &App, script: &Script, name: &str, uses: &[Use]) -> Option<Origin> {
    let is_public = |path: &str| !path.starts_with("lib/") || paths::module_name(path) == "utils";
    // In an app with no back end, a name such as `useSession` is the app's own, and is missing.
    let has_backend = app.files.paths().any(|path| path.starts_with("supabase/migrations/"));
    let is_for_backend = |path: &str, text: &str| path.contains("supabase/") || text.contains("/supabase/");
    let holders = app.modules.kit().texts().filter(|(path, text)| {
        could_be_library(name, uses)
            && is_public(path)
            && text.contains(name)
            && (has_backend || !is_for_backend(path, text))
    });
    let exporters = holders.filter(|(path, _)| {
        app.exports_of(&Resolved::Kit((*path).into())).is_some_and(|exports| exports.contains(name))
    });
    let mut origins = exporters.map(|(path, _)| Origin::new(&format!("@/{}", paths::module_path(path)), name));
    origins.find(|origin| offers(app, script, origin))
}

fn known(app: &App, name: &str) -> impl Iterator<Item = Origin> {
    let on_offer = app.modules.packages();
    rows(include_str!("../data/known_names.txt")).filter_map(move |mut row| {
        let source = row.next()?;
        let (_, imported) =
            row.map(|entry| entry.split_once('=').unwrap_or((entry, entry))).find(|(local, _)| *local == name)?;
        on_offer
            .iter()
            .any(|offered| paths::package_name(offered) == paths::package_name(source))
            .then(|| Origin::new(source, imported))
    })
}

/// There are two kinds of toast. The kit's takes an object, and each has a toaster of its own.
fn toast(app: &App, script: &Script, name: &str, uses: &[Use]) -> Option<Origin> {
    let takes_object = |used: &Use| matches!(used.role, Role::Called(call) if matches!(call.arguments.first(), Some(Argument::ObjectExpression(_))));
    let uses_kit = || {
        app.reachable_scripts()
            .iter()
            .any(|script| script.live_imports().any(|import| import.source.ends_with("use-toast")))
    };
    let origin = match name {
        "toast" if uses.iter().any(takes_object) => Origin::new(KIT_TOAST, name),
        "Toaster" if uses_kit() => Origin::new("@/components/ui/toaster", name),
        "toast" | "Toaster" => {
            let is_hot = app
                .reachable_scripts()
                .iter()
                .any(|script| script.live_imports().any(|import| import.source == "react-hot-toast"));
            Origin::new(if is_hot { "react-hot-toast" } else { "sonner" }, name)
        }
        _ => return None,
    };
    offers(app, script, &origin).then_some(origin)
}

/// Tells apart the names that several libraries have, or that an app might well have meant to write itself.
fn fits(script: &Script, origin: &Origin, uses: &[Use]) -> bool {
    let name = origin.imported.as_str();
    let elements = || uses.iter().filter_map(Use::element);
    let has = |attribute| elements().all(|element| jsx::attribute(element, attribute).is_some());
    let has_chart = || script.text.contains("dataKey");
    let is_chart_part =
        || is_one_of(name, "Tooltip Label") && has_chart() && elements().all(|element| element.children.is_empty());
    match origin.source.as_str() {
        "recharts" if is_one_of(name, "Tooltip Label") => is_chart_part(),
        "recharts" if name.ends_with("Chart") => elements().all(|element| !element.children.is_empty()),
        "recharts" => has_chart(),
        "react-router-dom" | "react-router" if is_one_of(name, "Link NavLink Navigate") => has("to"),
        "date-fns" if name == "format" && !script.text.contains("date-fns") => uses.iter().all(|used| {
            let Role::Called(call) = used.role else { return false };
            matches!(call.arguments.get(1), Some(Argument::StringLiteral(pattern)) if ["MM", "yy", "HH", "EEE", "PP"].iter().any(|part| pattern.value.contains(part)))
        }),
        "@react-three/drei" => uses.iter().all(|used| !matches!(used.role, Role::Constructed)),
        source if source.starts_with("three/") => elements().next().is_none(),
        "@react-three/fiber" if name == "Canvas" => elements().all(|element| !element.children.is_empty()),
        source if source.starts_with("@/") => match name {
            "Calendar" => has("mode") || has("selected"),
            "Form" => script.text.contains("useForm"),
            _ => !is_chart_part(),
        },
        _ => true,
    }
}
