//! Ordinary YAML, such as an OpenAPI file, as JSON.

use serde_json::Value;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::ParseError;

/// The first document in `text`. Unlike in steps, comments, aliases and unquoted numbers mean what YAML says.
pub fn yaml_to_json(text: &str) -> Result<Value, ParseError> {
    let options = serde_saphyr::options! {
        // Aliases of aliases can make a small file expand without end.
        budget: serde_saphyr::budget! {
            max_depth: 100,
            max_nodes: 2_000_000,
            max_events: 4_000_000,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        with_snippet: false,
    };
    let documents = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        ParseError::new(error.location().map_or(1, |location| location.line() as usize), error.to_string())
    })?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn types_comments_and_aliases_are_read() {
        let yaml = "base: &b { a: 1, s: '1' } #note\n200:\n  <<: *b\n  a: true\n  none:\n";
        let expected = json!({ "base": { "a": 1, "s": "1" }, "200": { "a": true, "s": "1", "none": null } });
        assert_eq!(yaml_to_json(yaml), Ok(expected));
    }

    #[test]
    fn only_json_scalars_have_a_type() {
        let expected = json!({ "a": ["no", "on", "007", "1_000", "2030-01-31", ".inf", 1.5, null] });
        assert_eq!(
            yaml_to_json("\u{feff}a: 1\na: [no, on, 007, 1_000, 2030-01-31, .inf, 1.5, ~]\n---\nb: 2"),
            Ok(expected)
        );
    }

    #[test]
    fn aliases_of_a_long_text_count_by_its_size() {
        let yaml = format!("- &a {}\n{}", "x".repeat(100_000), "- *a\n".repeat(1_500));
        assert!(yaml_to_json(&yaml).is_err());
    }

    #[test]
    fn endless_nesting_is_refused() {
        assert!(yaml_to_json(&"- ".repeat(500)).is_err());
    }
}
