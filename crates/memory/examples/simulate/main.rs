//! A seeded simulation of the memory. Prints first-try success under four policies, as a Markdown table.
//!
//! `cargo run --release -p vibeproof-memory --example simulate [FIRST_SEED]`

mod policies;
mod world;

use std::ops::Range;

use policies::{AnySuccess, Fixed, Ours, Policy};
use world::World;

const RUNS: usize = 2_000;
const SEEDS: u64 = 20;
const EARLY: Range<usize> = 0..50;
const LATE: Range<usize> = RUNS - 500..RUNS;

const NONE: usize = 0;
const OURS: usize = 2;
const PERFECT: usize = 3;

/// Each run's odds of success, by seed and then by policy. They have the mean of its outcome, and less noise.
struct Results(Vec<[Vec<f64>; 4]>);

impl Results {
    fn simulate(base: f64, seeds: Range<u64>) -> Self {
        let of_seed = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let world = World::new(base, &mut rng);
            let policies: [Box<dyn Policy>; 4] = [
                Box::new(Fixed(Vec::new())),
                Box::new(AnySuccess::default()),
                Box::new(Ours::new()),
                Box::new(Fixed(world.best_notes())),
            ];
            policies.map(|mut policy| {
                let mut luck = rng.clone();
                let run = |_| {
                    let notes = policy.choose(luck.u64(..));
                    policy.observe(&world.run(&notes, &mut luck));
                    world.success_with(&notes)
                };
                (0..RUNS).map(run).collect()
            })
        };
        Self(seeds.map(of_seed).collect())
    }

    fn by_seed(&self, policy: usize, runs: &Range<usize>) -> impl Iterator<Item = f64> {
        let rate = |runs: &[f64]| runs.iter().sum::<f64>() / runs.len() as f64;
        self.0.iter().map(move |policies| rate(&policies[policy][runs.clone()]))
    }

    fn success(&self, policy: usize, runs: &Range<usize>) -> f64 {
        self.by_seed(policy, runs).sum::<f64>() / self.0.len() as f64
    }

    /// Our gain over no memory, and its standard error across seeds.
    fn gain(&self, runs: &Range<usize>) -> (f64, f64) {
        let (mean, seeds) = (self.success(OURS, runs) - self.success(NONE, runs), self.0.len() as f64);
        let squares =
            self.by_seed(OURS, runs).zip(self.by_seed(NONE, runs)).map(|(ours, none)| (ours - none - mean).powi(2));
        (mean, (squares.sum::<f64>() / (seeds - 1.0) / seeds).sqrt())
    }

    fn share_of_perfect(&self) -> f64 {
        self.gain(&LATE).0 / (self.success(PERFECT, &LATE) - self.success(NONE, &LATE))
    }
}

#[expect(clippy::print_stdout, reason = "the table is this program's result")]
fn main() {
    let first = std::env::args().nth(1).map_or(0, |seed| seed.parse().expect("the first seed is a whole number"));
    println!(
        "| Base rate | No memory | Any success is a help | Ours | Perfect knowledge | Share of its gain | Gain, last 500 | Gain, first 50 |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for base in [0.4, 0.65, 0.9] {
        let results = Results::simulate(base, first..first + SEEDS);
        let rates = [0, 1, 2, 3].map(|policy| format!("{:.1}%", 100.0 * results.success(policy, &LATE))).join(" | ");
        let gains = [LATE, EARLY]
            .map(|runs| results.gain(&runs))
            .map(|(gain, error)| format!("{:+.1} ± {:.1}", 100.0 * gain, 100.0 * error));
        println!(
            "| {:.0}% | {rates} | {:.0}% | {} |",
            100.0 * base,
            100.0 * results.share_of_perfect(),
            gains.join(" | ")
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUICK: Range<u64> = 0..8;

    fn assert_no_worse(results: &Results, runs: &Range<usize>) {
        let (gain, error) = results.gain(runs);
        assert!(gain >= -2.0 * error, "{gain} ± {error}");
    }

    #[test]
    fn gets_three_quarters_of_the_gain_of_perfect_knowledge() {
        for base in [0.4, 0.65] {
            let results = Results::simulate(base, QUICK);
            assert!(results.share_of_perfect() >= 0.75, "{} from {base}", results.share_of_perfect());
            assert_no_worse(&results, &EARLY);
        }
    }

    #[test]
    fn does_no_harm_where_little_goes_wrong() {
        let results = Results::simulate(0.9, QUICK);
        assert_no_worse(&results, &EARLY);
        assert_no_worse(&results, &LATE);
    }
}
