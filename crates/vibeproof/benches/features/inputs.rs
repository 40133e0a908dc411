//! The app, the project and the spec that are measured. All are cut from the demo, which is a real run.

use std::fmt::Write;

use vibeproof_model::{Recording, Role};
use vibeproof_source::{Files, read_reply};

use crate::product::Product;

/// Of the demo's checks, which are far longer than the scenarios that people write.
const SCENARIOS: usize = 2;

pub fn demo_replies(role: Role) -> Vec<String> {
    replies(&Recording::parse(include_str!("../../demo/tetris.md")).unwrap(), role)
}

pub fn replies(recording: &Recording, role: Role) -> Vec<String> {
    recording.replies.iter().filter(|reply| reply.role == role).map(|reply| reply.text.clone()).collect()
}

/// The reply that wrote the demo's app, or one that writes `size` copies of it behind tabs.
pub fn reply(size: usize) -> String {
    if size == 1 {
        return demo_replies(Role::Generate).swap_remove(0);
    }
    let copies: String = (0..size).map(|number| demo_in(&format!("table{number}"))).collect();
    let imports: String = (0..size).fold(String::new(), |mut imports, number| {
        let _ = writeln!(imports, "import Table{number} from \"./table{number}/App\";");
        imports
    });
    let tables = Vec::from_iter((0..size).map(|number| format!("Table{number}"))).join(", ");
    copies + &block("App.tsx", &include_str!("tables.template").replace("IMPORTS\n", &imports).replace("ALL", &tables))
}

/// The demo's app under a header with a chart and parts of the kit. Chance picks some of the names that it
/// imports, in 38,760 ways, so that they have not been bundled before.
pub fn with_new_packages() -> String {
    let units = ["Day", "Decade", "Hour", "ISOWeek", "Minute", "Month", "Quarter", "Second", "Week", "Year"];
    let all = ["startOf", "endOf"].iter().flat_map(|edge| units.map(|unit| format!("{edge}{unit}")));
    let helpers = fastrand::choose_multiple(all, 6).join(", ");
    demo_in("game") + &block("App.tsx", &include_str!("scores.template").replace("HELPERS", &helpers))
}

/// The blocks that write the demo's app into a folder.
fn demo_in(folder: &str) -> String {
    files(1).texts().map(|(path, text)| block(&format!("{folder}/{path}"), text)).collect()
}

pub fn block(path: &str, text: &str) -> String {
    format!("```{} {path}\n{}\n```\n\n", path.rsplit('.').next().unwrap(), text.trim_end())
}

pub fn files(size: usize) -> Files {
    read_reply(&reply(size), &Files::new()).files
}

/// The demo's shortest checks as scenarios, each with a requirement of its own, `size` times over.
pub fn spec(size: usize) -> String {
    let written = demo_replies(Role::Evaluate).swap_remove(0);
    let checks = written.split("\n\n").filter_map(|check| check.trim().strip_prefix("CHECK ")?.split_once('\n'));
    let mut checks: Vec<_> = checks.collect();
    checks.sort_by_key(|(_, steps)| steps.lines().count());
    let (mut requirements, mut scenarios) = (String::new(), String::new());
    for ((heading, steps), number) in checks[..SCENARIOS].repeat(size).into_iter().zip(1..) {
        let (_, title) = heading.split_once(": ").unwrap();
        let _ = writeln!(requirements, "- FR-{number:03}: At table {number}, {title}.");
        let _ =
            writeln!(scenarios, "**Scenario {number}:** Table {number} (FR-{number:03})\n\n```yaml\n{steps}\n```\n");
    }
    format!("# Spec: Tetris\n\n## Functional Requirements\n{requirements}\n## Test Scenarios\n{scenarios}")
}

/// Downloads are not ours to time.
pub async fn fill_package_cache() {
    let product = Product::new();
    product.write("reply.md", reply(1));
    let built = product.run(&["build", "reply.md"]).await;
    assert_eq!(built.code, 0, "{built:?}");
}
