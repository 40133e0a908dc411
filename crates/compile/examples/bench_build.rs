//! Times builds with a filled cache: `cargo run --release -p vibeproof-compile --example bench_build`.
#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::fmt::Write;
use std::time::{Duration, Instant};

use vibeproof_compile::{BuildOptions, Compiler, CompilerOptions};
use vibeproof_packages::Packages;
use vibeproof_source::Files;

const RUNS: usize = 9;

/// An app of `panels` files of about 50 lines. Each has classes of its own, and each `run` brings a new one.
fn app(panels: usize, run: usize) -> Files {
    let (mut files, mut imports, mut tags) = (Files::new(), String::new(), String::new());
    for panel in 0..panels {
        let mut rows = String::new();
        for row in 0..40 {
            let classes = format!("flex gap-2 p-{} hover:bg-sky-100 w-[{}px]", row % 12, panel * 4 + row % 4);
            let _ = writeln!(rows, r#"<li className="{classes}" onClick={{() => set(n + {row})}}><Star /> {{n}}</li>"#);
        }
        let head = "import { useState } from 'react';\nimport { Star } from 'lucide-react';";
        let code = format!(
            "{head}\nexport default function Panel() {{\nconst [n, set] = useState(0);\nreturn <ul>\n{rows}</ul>;\n}}"
        );
        files.insert(&format!("Panel{panel}.tsx"), code).expect("a plain path");
        let _ = writeln!(imports, "import Panel{panel} from './Panel{panel}';");
        let _ = write!(tags, "<Panel{panel} />");
    }
    let app = format!("{imports}export default () => <main className='mt-[{run}px]'>{tags}</main>;");
    files.insert("App.tsx", app).expect("a plain path");
    files
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let new_compiler = || Packages::from_env().map(|packages| Compiler::new(packages, CompilerOptions::default()));
    let warm = new_compiler()?;
    warm.warm().await?;
    println!("lines    new compiler    warm compiler");
    for panels in [10, 100, 1000] {
        let mut times = [Vec::new(), Vec::new()];
        for run in 0..RUNS {
            for (compiler, times) in [new_compiler()?, warm.clone()].into_iter().zip(&mut times) {
                let files = app(panels, run);
                // As between two replies, in which the warm compiler gets its next Tailwind ready.
                tokio::time::sleep(Duration::from_millis(200)).await;
                let start = Instant::now();
                let build = compiler.build(files, &BuildOptions::default()).await?;
                times.push(start.elapsed());
                assert_eq!(build.diagnostics, []);
            }
        }
        let [cold, warm] = times.map(|mut times| {
            times.sort();
            times[RUNS / 2].as_millis()
        });
        println!("{:6} {cold:10} ms {warm:13} ms", panels * 47);
    }
    Ok(())
}
