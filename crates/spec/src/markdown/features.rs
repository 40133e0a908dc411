//! Groups requirements by the headings that name a feature.

use crate::Feature;

const MAX_SLUG_WORDS: usize = 4;

/// The name in a heading such as `Feature: Deals` or `Feature 2 – Deals`.
pub fn name_in(heading: &str) -> Option<&str> {
    let (label, name) = heading.split_once([':', '：', '–', '—'])?;
    let label = label.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter.is_whitespace());
    Some(name.trim()).filter(|name| label.eq_ignore_ascii_case("feature") && !name.is_empty())
}

/// Each item is the name of a feature and the id of one of its requirements. Names that differ only in case are one.
pub fn group<'a>(members: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Feature> {
    let mut features: Vec<Feature> = Vec::new();
    for (name, id) in members {
        match features.iter_mut().find(|feature| feature.name.to_lowercase() == name.to_lowercase()) {
            Some(feature) => feature.requirements.push(id.into()),
            None => {
                let slug = unused_slug(name, &features);
                features.push(Feature { name: name.into(), slug, requirements: vec![id.into()] });
            }
        }
    }
    features
}

fn unused_slug(name: &str, others: &[Feature]) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|letter: char| !letter.is_alphanumeric());
    let words = words.map(|word| word.chars().filter(char::is_ascii).take(20).collect::<String>());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).take(MAX_SLUG_WORDS).collect();
    let plain = if words.is_empty() { "feature".into() } else { words.join("-") };
    let mut slugs = [plain.clone()].into_iter().chain((2..).map(|number| format!("{plain}-{number}")));
    slugs.find(|slug| others.iter().all(|other| other.slug != *slug)).expect("the numbers do not end")
}

#[cfg(test)]
mod tests {
    use crate::Spec;

    #[test]
    fn a_feature_may_have_the_name_of_any_section() {
        let names = ["Notes", "Setup", "Out of scope", "CSV import & export!", "notes", "订单", "库存"];
        let mut text = "# Spec: CRM\n\n## Functional Requirements\n- FR-100: It has a menu.\n".to_owned();
        text.extend(names.iter().zip(1..).map(|(name, id)| format!("### Feature: {name}\n- FR-{id}: It works.\n")));
        let spec = Spec::parse(&(text + "## Acceptance Criteria\n- AC-1: It is quick.\n")).unwrap();
        let groups: Vec<_> =
            spec.features.iter().map(|it| format!("{} {}", it.slug, it.requirements.join(" "))).collect();
        assert_eq!(
            groups,
            [
                "notes FR-1 FR-5",
                "setup FR-2",
                "out-of-scope FR-3",
                "csv-import-export FR-4",
                "feature FR-6",
                "feature-2 FR-7"
            ]
        );
        assert_eq!((spec.requirements.len(), spec.unread.len(), spec.feature_of("AC-1")), (9, 0, None));
    }
}
