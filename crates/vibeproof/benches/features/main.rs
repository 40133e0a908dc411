//! Times each feature of the binary through each interface that offers it. `scripts/bench` runs this.
//!
//! Words among the arguments choose the rows that hold them all. A `.md` file is a recording of a run, whose app is
//! timed on its way to the screen.
#![expect(clippy::print_stdout, clippy::print_stderr, reason = "a benchmark prints its figures")]

mod client;
mod idle;
mod inputs;
mod inspecting;
mod library;
mod making;
mod memory;
mod on_screen;
mod published;
mod seeding;
mod start_up;
mod table;

#[path = "../../tests/cli/publishing/club.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod club;
#[path = "../../tests/cli/mcp_host.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod mcp_host;
#[path = "../../tests/cli/product.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod product;
#[path = "../../tests/cli/studio/served.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod served;
#[path = "../../tests/cli/tally.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod tally;

/// Where the tests have it.
mod studio {
    pub(crate) use crate::served;
}

use crate::table::Table;

#[tokio::main]
async fn main() {
    // Cargo adds `--bench`.
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let (recordings, words): (Vec<_>, Vec<_>) = arguments.partition(|argument| argument.ends_with(".md"));
    let mut table = Table::of_rows_with(words);
    if recordings.is_empty() {
        inputs::fill_package_cache().await;
        start_up::measure(&mut table).await;
        inspecting::measure(&mut table).await;
        making::measure(&mut table).await;
        library::measure(&mut table).await;
        idle::measure(&mut table).await;
        published::measure(&mut table).await;
    }
    on_screen::measure(&mut table, &recordings).await;
    assert!(!table.is_empty(), "no row has all of those words; try `build`, `create http` or `screen`");
    print!("{table}");
}
