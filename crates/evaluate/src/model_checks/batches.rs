//! Divides a large spec's requirements among calls that are made at the same time.

use vibeproof_spec::Spec;

/// More than this in one reply, and the model writes weaker checks.
pub(super) const REQUIREMENTS_PER_CALL: usize = 25;

/// The requirements that one series of calls is about.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Batch {
    pub topic: String,
    pub requirements: Vec<String>,
}

/// Each feature, then the requirements that are in none. One that is too large is cut into equal parts.
pub(super) fn batches(spec: &Spec) -> Vec<Batch> {
    let ids = spec.requirements.iter().map(|requirement| requirement.id.clone());
    let loose: Vec<String> = ids.filter(|id| spec.feature_of(id).is_none()).collect();
    let groups = spec.features.iter().map(|feature| (feature.slug.as_str(), &feature.requirements));
    let mut batches = Vec::new();
    for (name, ids) in groups.chain([("requirements", &loose)]).filter(|(_, ids)| !ids.is_empty()) {
        let size = ids.len().div_ceil(ids.len().div_ceil(REQUIREMENTS_PER_CALL));
        batches.extend(ids.chunks(size).zip(1..).map(|(ids, part)| Batch {
            topic: if part == 1 { name.into() } else { format!("{name}.{part}") },
            requirements: ids.to_vec(),
        }));
    }
    batches
}

#[test]
fn every_requirement_is_in_one_batch_of_a_size_that_a_call_can_take() {
    let items = |ids: std::ops::Range<u32>| ids.map(|id| format!("- FR-{id}: It works.\n")).collect::<String>();
    let (loose, small, large) = (items(1..3), items(3..10), items(10..40));
    let text = format!("## Requirements\n{loose}### Feature: Notes\n{small}### Feature: Deals\n{large}");
    let sizes: Vec<_> =
        batches(&Spec::parse(&text).unwrap()).into_iter().map(|it| (it.topic, it.requirements.len())).collect();
    assert_eq!(
        sizes,
        [("notes", 7), ("deals", 15), ("deals.2", 15), ("requirements", 2)].map(|(a, b)| (a.to_owned(), b))
    );
}
