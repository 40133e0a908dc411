//! Adds the comma that tells `<T,>(x) => …` from a tag in a `.tsx` file.

use super::{Broken, Patch};
use crate::pattern::regex;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let generics =
        regex!(r"(?:[=(:,]|async)\s*<[A-Z]\w*(>)\(").captures_iter(broken.text).filter_map(|found| found.get(1));
    let nearest = generics.take_while(|end| end.start() <= broken.error.at).last();
    let patch = |at: usize| Patch::one("added a comma, so that the type parameter is not read as a tag", at..at, ",");
    Vec::from_iter(nearest.map(|end| patch(end.start())))
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends("generic-arrow", "const last = <T>(all: T[]) => all[0];", "const last = <T,>(all: T[]) => all[0];");
    }
}
