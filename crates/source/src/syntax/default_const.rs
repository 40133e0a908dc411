//! Splits `export default const App = …`, which JavaScript does not allow, into a declaration and an export.

use super::{Broken, Patch};
use crate::pattern::regex;

const KEYWORDS: &str = "export default ";

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let name = broken
        .before()
        .ends_with(KEYWORDS)
        .then(|| regex!(r"^(?:const|let) ([\w$]+)").captures(broken.after()))
        .flatten();
    let (at, end) = (broken.error.at, broken.text.len());
    let splices =
        |name: &str| vec![(at - KEYWORDS.len()..at, String::new()), (end..end, format!("\n{KEYWORDS}{name};\n"))];
    Vec::from_iter(
        name.map(|name| Patch::new(format!("exported `{}` after its declaration", &name[1]), splices(&name[1]))),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends(
            "default-const",
            "export default const App = () => 1;\n",
            "const App = () => 1;\n\nexport default App;\n",
        );
    }
}
