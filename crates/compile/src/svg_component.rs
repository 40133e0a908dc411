//! An SVG file as a React component, as SVGR makes one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

/// A module with the component as `ReactComponent`. `react` is React's address.
pub fn module(svg: &str, react: &str) -> Option<String> {
    static ROOT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)<svg\b((?:"[^"]*"|'[^']*'|[^>"'])*)>(?:(.*)</svg>)?"#).expect("valid"));
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([\w:-]+)\s*=\s*("[^"]*"|'[^']*')"#).expect("valid"));
    let (root, mut props) = (ROOT.captures(svg)?, Map::new());
    for (_, [name, quoted]) in ATTRIBUTE.captures_iter(&root[1]).map(|found| found.extract()) {
        let value = html_escape::decode_html_entities(&quoted[1..quoted.len() - 1]);
        match name {
            "class" => props.insert("className".into(), value.into()),
            "style" => {
                let rules = value.split(';').filter_map(|rule| rule.split_once(':'));
                props.insert(
                    name.into(),
                    rules.map(|(name, value)| (camel_case(name.trim()), Value::from(value.trim()))).collect(),
                )
            }
            _ if name.starts_with("data-") || name.starts_with("aria-") => props.insert(name.into(), value.into()),
            _ => props.insert(camel_case(name), value.into()),
        };
    }
    props.insert("dangerouslySetInnerHTML".into(), json!({ "__html": root.get(2).map_or("", |inner| inner.as_str()) }));
    Some(format!(
        "import {{ createElement, forwardRef }} from {}; const own = {};\
         export const ReactComponent = forwardRef(({{ children, ...props }}, ref) => createElement('svg', {{ ...own, ...props, ref }}));",
        json!(react),
        Value::from(props)
    ))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split(['-', ':']);
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| {
        name + &word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    })
}

#[test]
fn fuzz_svg_components() {
    let sample = "<?xml version='1.0'?><svg class=\"a\" stroke-width='2' style='fill-rule: evenodd' title='a > b'><path d='M0 0'/></svg>";
    let code = module(sample, "react").unwrap();
    assert!(
        code.contains(r#"{"className":"a","strokeWidth":"2","style":{"fillRule":"evenodd"},"title":"a > b","#),
        "{code}"
    );
    vibeproof_fuzz::fuzz("svg_components", &[sample], |svg| module(svg, "react").is_some());
}
