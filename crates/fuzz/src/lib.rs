//! Seeded mutation tests for the parsers. Only tests use this crate.
//!
//! A test runs a fixed few cases. With `FUZZ_SECONDS` set it runs for that long, on inputs up to 256 KiB, and prints
//! its figures. `FUZZ_SEED` gives other cases, and the files in `FUZZ_SAMPLES/<name>/` join the test's own samples.
#![expect(clippy::print_stderr, reason = "a long run reports to the person who started it")]

mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::mutate::Mutator;

const QUICK_CASES: usize = 300;
const QUICK_BYTES: usize = 4 << 10;
const LONG_BYTES: usize = 256 << 10;

/// Gives `property` damaged copies of the samples. It panics if the property does not hold, and otherwise returns
/// whether the parser took the input, so that a test whose cases are all refused at the first byte fails too.
pub fn fuzz(name: &str, samples: &[&str], property: impl Fn(&str) -> bool) {
    let mut samples: Vec<String> = samples.iter().map(|sample| sample.to_string()).collect();
    let seconds = number("FUZZ_SECONDS");
    samples.extend(more_samples(name));
    let growth = if seconds.is_some() { LONG_BYTES } else { QUICK_BYTES };
    let mut mutator = Mutator::new(&samples, number("FUZZ_SEED").unwrap_or(1), growth);
    let (started, mut cases, mut taken, mut slowest) = (Instant::now(), 0, 0, Duration::ZERO);
    while seconds.map_or(cases < QUICK_CASES, |seconds| started.elapsed().as_secs() < seconds) {
        let input = mutator.next();
        if seconds.is_some() {
            // A stack overflow or a hang leaves no chance to save it afterwards.
            keep(name, "last", &input);
        }
        let began = Instant::now();
        let Ok(was_taken) = catch_unwind(AssertUnwindSafe(|| property(&input))) else {
            panic!("case {cases} of {name} failed; its input is in {}", keep(name, "failed", &input).display());
        };
        if seconds.is_some() && began.elapsed() > slowest {
            slowest = began.elapsed();
            keep(name, "slowest", &input);
        }
        (cases, taken) = (cases + 1, taken + usize::from(was_taken));
    }
    assert!(taken > 0, "{name} took none of {cases} cases, so its samples are out of date");
    if seconds.is_some() {
        eprintln!("{name}: {cases} cases, {taken} taken; the slowest took {slowest:.2?}: {:?}", file(name, "slowest"));
    }
}

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{variable} is not a number")))
}

fn more_samples(name: &str) -> Vec<String> {
    let Some(folder) = std::env::var_os("FUZZ_SAMPLES") else { return Vec::new() };
    let entries = PathBuf::from(folder).join(name).read_dir().into_iter().flatten().flatten();
    let mut samples: Vec<_> = entries.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect();
    samples.sort();
    samples
}

fn file(name: &str, which: &str) -> PathBuf {
    std::env::temp_dir().join(format!("vibeproof-fuzz-{name}-{which}.txt"))
}

fn keep(name: &str, which: &str, input: &str) -> PathBuf {
    let path = file(name, which);
    std::fs::write(&path, input).expect("the temporary folder takes a file");
    path
}

#[test]
#[should_panic(expected = "of planted failed")]
fn a_planted_fault_is_found() {
    fuzz("planted", &["one line\nand another\n"], |text| !text[..text.len().min(4)].is_empty());
}
