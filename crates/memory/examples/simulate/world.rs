//! The made-up world: faults, and notes whose true effect no policy but the perfect one can see.

pub const FAULTS: usize = 30;
pub const NOTES_PER_FAULT: usize = 3;
pub const ROOM: usize = 15;
const MULTIPLIERS: [f64; 3] = [0.2, 1.0, 1.5];

/// A fault, and which of its notes.
pub type NoteId = (usize, usize);

pub struct World {
    rates: [f64; FAULTS],
    multipliers: [[f64; NOTES_PER_FAULT]; FAULTS],
}

impl World {
    /// The nth fault is as frequent as 1/n, scaled so that `success` of the runs without notes have no fault.
    pub fn new(success: f64, rng: &mut fastrand::Rng) -> Self {
        let multipliers = std::array::from_fn(|_| std::array::from_fn(|_| MULTIPLIERS[rng.usize(..MULTIPLIERS.len())]));
        let scaled = |scale: f64| Self { rates: std::array::from_fn(|n| scale / (n + 1) as f64), multipliers };
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..40 {
            let middle = f64::midpoint(low, high);
            if scaled(middle).success_with(&[]) > success { low = middle } else { high = middle }
        }
        scaled(low)
    }

    /// The faults of one run. It draws as many numbers whatever the notes, so that policies meet the same luck.
    pub fn run(&self, notes: &[NoteId], rng: &mut fastrand::Rng) -> Vec<usize> {
        let rates = self.rates_with(notes);
        (0..FAULTS).filter(|&fault| rng.f64() < rates[fault]).collect()
    }

    /// The notes that together give the highest rate of success.
    pub fn best_notes(&self) -> Vec<NoteId> {
        let mut chosen = Vec::new();
        for _ in 0..ROOM {
            let all = (0..FAULTS).flat_map(|fault| (0..NOTES_PER_FAULT).map(move |note| (fault, note)));
            let good = all.filter(|id| !chosen.contains(id) && self.multipliers[id.0][id.1] < 1.0);
            let success = |id: &NoteId| self.success_with(&[chosen.as_slice(), &[*id]].concat());
            let best = good.max_by(|a, b| success(a).total_cmp(&success(b)));
            chosen.extend(best);
        }
        chosen
    }

    /// The odds that a run with these notes has no fault.
    pub fn success_with(&self, notes: &[NoteId]) -> f64 {
        self.rates_with(notes).iter().map(|rate| 1.0 - rate).product()
    }

    fn rates_with(&self, notes: &[NoteId]) -> [f64; FAULTS] {
        assert!(notes.len() <= ROOM, "{} notes in one prompt", notes.len());
        let mut rates = self.rates;
        for &(fault, note) in notes {
            rates[fault] *= self.multipliers[fault][note];
        }
        rates
    }
}
