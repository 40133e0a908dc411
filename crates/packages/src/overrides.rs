//! The `overrides` of a `package.json`: versions that replace what the project's packages ask for.

use deno_semver::VersionReq;
use serde_json::Value;

use crate::tree::Ranges;

/// A package's name, and the range that narrows it in a key such as `name@^1`.
type Selector = (String, Option<VersionReq>);

#[derive(Default)]
pub(crate) struct Overrides(Vec<Rule>);

struct Rule {
    /// The packages that must lead to it, outermost first.
    within: Vec<String>,
    selector: Selector,
    range: String,
}

impl Overrides {
    /// `own` are the project's dependencies, which `$name` refers to.
    pub fn new(overrides: &Value, own: &Ranges) -> Self {
        let mut rules = Vec::new();
        collect(overrides, &[], own, &mut rules);
        rules.sort_by_key(|rule| std::cmp::Reverse(rule.within.len()));
        Self(rules)
    }

    /// The range to use for `name`, which the last of `ancestors` asks for as `wanted`.
    pub fn range<'a>(&'a self, ancestors: &[String], name: &str, wanted: &'a str) -> &'a str {
        let applies = |Rule { within, selector: (selected, only), .. }: &&Rule| {
            let mut ancestors = ancestors.iter();
            let overlaps = |only: &VersionReq| VersionReq::parse_from_npm(wanted).is_ok_and(|it| it.intersects(only));
            selected == name
                && only.as_ref().is_none_or(overlaps)
                && within.iter().all(|outer| ancestors.any(|ancestor| ancestor == outer))
        };
        self.0.iter().find(applies).filter(|_| !ancestors.is_empty()).map_or(wanted, |rule| &rule.range)
    }
}

fn collect(table: &Value, within: &[String], own: &Ranges, rules: &mut Vec<Rule>) {
    for (key, value) in table.as_object().into_iter().flatten().filter(|(key, _)| *key != ".") {
        let (name, only) = key.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((key, "*"));
        let selector = (name.to_owned(), VersionReq::parse_from_npm(only).ok().filter(|_| only != "*"));
        let range = value.as_str().or(value["."].as_str()).and_then(|range| match range.strip_prefix('$') {
            Some(name) => own.get(name).cloned(),
            None => Some(range.to_owned()),
        });
        rules.extend(range.map(|range| Rule { within: within.to_vec(), selector, range }));
        collect(value, &[within, &[name.to_owned()]].concat(), own, rules);
    }
}

#[test]
fn the_innermost_rule_that_fits_gives_the_range() {
    let table = serde_json::json!({ "a": "1", "@s/b@^2": "$own", "outer": { ".": "7", "a": "3" } });
    let overrides = Overrides::new(&table, &[("own".into(), "2.5".into())].into());
    for (ancestors, name, wanted, expected) in [
        ("x", "a", "9", "1"),
        ("outer x", "a", "9", "3"),
        ("x", "outer", "9", "7"),
        ("x", "@s/b", "^2.1", "2.5"),
        ("x", "@s/b", "^3", "^3"),
        ("", "a", "9", "9"),
    ] {
        let ancestors: Vec<_> = ancestors.split_whitespace().map(String::from).collect();
        assert_eq!(overrides.range(&ancestors, name, wanted), expected, "{ancestors:?} {name}");
    }
}
