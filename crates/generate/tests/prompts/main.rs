//! The prompts as a model gets them.

mod layout;
mod listing;
mod plan;
mod skills;
mod tasks;

use vibeproof_generate::{Brief, Skills};
use vibeproof_source::Files;

fn brief(request: &str) -> Brief {
    Brief::new(request, Skills::builtin().matching(request))
}

fn app() -> Files {
    let entry = "import { total } from \"./sums\";\n\nexport default function App() {\n  return <button>{total([])}</button>;\n}\n";
    Files::from_texts([("App.tsx", entry), ("sums.ts", "export const total = (rows) => rows[0].price;\n")]).unwrap()
}
