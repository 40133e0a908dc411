//! Renames a `.ts` file that holds JSX. Imports find it under either extension.

use super::{Broken, Patch};
use crate::paths;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    if paths::extension(broken.path) != "ts" || !broken.text.contains("</") && !broken.text.contains("/>") {
        return Vec::new();
    }
    let patch = Patch::new(format!("renamed {}, which holds JSX", broken.path), Vec::new());
    vec![Patch { new_path: Some(format!("{}x", broken.path)), ..patch }]
}

#[cfg(test)]
mod tests {
    use crate::testing::repaired;

    #[test]
    fn cases() {
        let app = ("App.tsx", "import { note } from './note.ts';\nexport default () => note;");
        let draft = repaired(&[app, ("note.ts", "export const note = <p role='status'>Hi</p>;")]);
        assert_eq!((draft.files.paths().collect::<Vec<_>>(), draft.is_sound()), (vec!["App.tsx", "note.tsx"], true));
        assert_eq!(repaired(&[app, ("note.ts", "export const note = <string>'</p>';")]).repairs, []);
    }
}
