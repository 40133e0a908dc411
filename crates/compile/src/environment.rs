//! `import.meta.env`: its values, and which of them a site may hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};
use vibeproof_source::Files;

/// In the order in which Vite lets one override another.
pub const ENV_FILES: [&str; 4] = [".env", ".env.local", ".env.production", ".env.production.local"];
const PUBLIC_PREFIX: &str = "VITE_";
/// These three bound what variables that name each other can grow to.
const MOST_NESTED: u32 = 3;
const MOST_REFERENCES: usize = 8;
const LONGEST_REFERENCE: usize = 4096;
/// An escaped dollar sign is matched so as to be kept.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\\$|\$\{([A-Za-z_]\w*)(?::?-([^}]*))?\}|\$([A-Za-z_]\w*)").expect("valid"));
/// Starts the first line of each module that reads `import.meta`. The values follow as JSON, and then a semicolon.
pub const ENV_ASSIGNMENT: &str = "import.meta.env = ";

/// What `import.meta.env` holds: Vite's own values, and the public ones of the app's `.env` files.
pub fn environment(files: &Files) -> Map<String, Value> {
    let mut values = Map::new();
    values.extend(
        [("MODE", "production"), ("NODE_ENV", "production"), ("BASE_URL", "/")].map(|(a, b)| (a.into(), b.into())),
    );
    values.extend([("PROD", true), ("DEV", false), ("SSR", false)].map(|(name, value)| (name.into(), value.into())));
    let lines = ENV_FILES.iter().filter_map(|name| files.text(name)).flat_map(str::lines);
    let public: BTreeMap<_, _> = lines.filter_map(public_variable).collect();
    let expand = |value| expanded(value, &public, MOST_NESTED).replace("\\$", "$");
    values.extend(public.iter().map(|(name, value)| ((*name).into(), expand(value).into())));
    values
}

/// With each `$NAME`, `${NAME}` and `${NAME:-default}` filled in, as Vite does.
fn expanded(value: &str, known: &BTreeMap<&str, &str>, depth: u32) -> String {
    let fill = |found: &Captures| {
        let Some(name) = found.get(1).or(found.get(3)) else { return found[0].to_owned() };
        let value = known.get(name.as_str()).filter(|it| depth > 0 && !it.is_empty() && it.len() < LONGEST_REFERENCE);
        value.map_or_else(|| found.get(2).map_or("", |it| it.as_str()).into(), |it| expanded(it, known, depth - 1))
    };
    REFERENCE.replacen(value, MOST_REFERENCES, fill).into_owned()
}

/// The lines of a `.env` file that the page is meant to see, with what they take from its other lines filled in.
pub fn public_lines(text: &str) -> String {
    let all: BTreeMap<_, _> = text.lines().filter_map(variable).collect();
    let fill = |found: &Captures| match found.get(1).or(found.get(3)).map(|name| name.as_str()) {
        Some(name) if !name.starts_with(PUBLIC_PREFIX) && all.contains_key(name) => {
            expanded(&found[0], &all, MOST_NESTED)
        }
        _ => found[0].to_owned(),
    };
    text.split_inclusive('\n')
        .filter(|line| public_variable(line).is_some())
        .map(|line| REFERENCE.replace_all(line, fill))
        .collect()
}

/// The name and value on a line of a `.env` file, if the page is meant to see them.
fn public_variable(line: &str) -> Option<(&str, &str)> {
    variable(line).filter(|(name, _)| name.starts_with(PUBLIC_PREFIX))
}

fn variable(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim_start_matches('\u{feff}').trim().trim_start_matches("export ").split_once('=')?;
    let value = value.trim();
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => value[1..].split(quote).next()?,
        _ => value.split('#').next()?.trim_end(),
    };
    Some((name.trim(), value))
}

/// The `VITE_` variables that a site's built modules read.
pub struct UsedVariables {
    /// Those read as `import.meta.env.NAME`.
    named: BTreeSet<String>,
    /// Every word of the code, if it passes the whole object on or indexes it. Else empty.
    words: BTreeSet<String>,
}

impl UsedVariables {
    pub fn of<'a>(modules: impl IntoIterator<Item = &'a str>) -> Self {
        static READ: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"import\.meta(?:\??\.([0-9A-Za-z_]+)(?:\??\.([0-9A-Za-z_]+)|\["([0-9A-Za-z_]+)"\])?)?"#)
                .expect("valid")
        });
        let bodies: Vec<_> = modules.into_iter().map(|code| split(code).map_or(code, |(_, body)| body)).collect();
        let (mut named, mut is_indirect) = (BTreeSet::new(), false);
        for read in bodies.iter().flat_map(|body| READ.captures_iter(body)) {
            match (read.get(1).map(|member| member.as_str()), read.get(2).or(read.get(3))) {
                (Some("env"), Some(name)) => drop(named.insert(name.as_str().to_owned())),
                (Some("env") | None, _) => is_indirect = true,
                _ => {}
            }
        }
        let searched = bodies.iter().filter(|_| is_indirect);
        let words = searched.flat_map(|body| body.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Self { named, words: words.map(String::from).collect() }
    }

    fn contains(&self, name: &str) -> bool {
        // As in env[`VITE_${key}`], with the key written elsewhere.
        let mut halves = name.match_indices('_').map(|(at, _)| name.split_at(at + 1));
        self.named.contains(name)
            || self.words.contains(name)
            || halves.any(|(start, end)| self.words.contains(start) && self.words.contains(end))
    }

    /// A built module with only these variables. `None` if it holds no variables.
    pub fn keep_in(&self, module: &str) -> Option<String> {
        let (values, body) = split(module)?;
        let mut values: Map<String, Value> = serde_json::from_str(values).ok()?;
        values.retain(|name, _| !name.starts_with(PUBLIC_PREFIX) || self.contains(name));
        Some(format!("{ENV_ASSIGNMENT}{};\n{body}", Value::from(values)))
    }
}

/// A module's variables as JSON, and its code.
fn split(module: &str) -> Option<(&str, &str)> {
    module.strip_prefix(ENV_ASSIGNMENT)?.split_once(";\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_variables_reach_the_page() {
        let env = "\u{feff}VITE_A=one # note\r\nSECRET=x\r\nexport VITE_B = \"#two = 二\"\r\n# VITE_C=no\r\nVITE_D=old";
        let values = environment(&Files::from_texts([(".env", env), (".env.production", "VITE_D='new'")]).unwrap());
        let public: Vec<_> =
            values.iter().skip(6).map(|(name, value)| (name.as_str(), value.as_str().unwrap())).collect();
        assert_eq!(public, [("VITE_A", "one"), ("VITE_B", "#two = 二"), ("VITE_D", "new")]);
    }
}
