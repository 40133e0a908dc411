//! Times reading a reply and repairing it, for sound and faulty apps of growing size.

#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::sync::Arc;
use std::time::{Duration, Instant};

use vibeproof_source::{Files, Lookup, Modules, read_reply, repair};

const RUNS: usize = 21;

struct OnlyReact(Files);

impl Modules for OnlyReact {
    fn lookup(&self, specifier: &str) -> Lookup {
        if specifier == "react" { Lookup::Exports(Arc::new(["useState".into()].into())) } else { Lookup::Unknown }
    }

    fn packages(&self) -> Vec<String> {
        vec!["react".into()]
    }

    fn kit(&self) -> &Files {
        &self.0
    }
}

/// A reply with ten lines for each part. The faulty one lacks an import and has a bare `>` in its text.
fn reply(parts: usize, is_sound: bool) -> String {
    let (import, arrow) = if is_sound { ("import { useState } from \"react\";", "&gt;") } else { ("", ">") };
    let part = |n| {
        format!(
            "function Part{n}({{ label }}: {{ label: string }}) {{
  const [count, setCount] = useState({n});
  return (
    <section className=\"flex gap-2 p-4\">
      <h2>{{label}}</h2>
      <button onClick={{() => setCount(count + 1)}}>Add</button>
      {{count > 3 && <p>{{count}} so far</p>}}
    </section>
  );
}}
"
        )
    };
    let parts: String = (0..parts).map(part).collect();
    format!("Here it is.\n```tsx App.tsx\n{import}\n{parts}export default () => <p>a {arrow} b</p>;\n```\n")
}

fn median(reply: &str, repairs: usize) -> Duration {
    let time = |_| {
        let start = Instant::now();
        let draft = repair(read_reply(reply, &Files::new()).files, &OnlyReact(Files::new()));
        assert_eq!((draft.is_sound(), draft.repairs.len()), (true, repairs));
        start.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    times.sort();
    times[RUNS / 2]
}

fn main() {
    for parts in [50, 500, 5_000] {
        let (sound, faulty) = (median(&reply(parts, true), 0), median(&reply(parts, false), 2));
        println!("{:>6} lines: sound {sound:.2?}, with two repairs {faulty:.2?}", parts * 10);
    }
}
