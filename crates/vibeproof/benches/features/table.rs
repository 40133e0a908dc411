//! Chooses the rows, samples each, and prints them as Markdown.

use std::fmt;
use std::time::{Duration, Instant};

/// An operation is repeated until it has had this long, or has given the most samples.
const SAMPLING: Duration = Duration::from_millis(800);
const MOST_SAMPLES: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interface {
    Cli,
    Http,
    Mcp,
    Studio,
}

/// How many times as large as the usual one an input is.
pub const SIZES: [usize; 2] = [1, 10];

/// A place in the table.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub feature: &'a str,
    pub interface: Interface,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub time: Option<Duration>,
    /// None on a system that does not tell.
    pub megabytes: Option<f64>,
}

struct Row {
    feature: String,
    interface: Interface,
    /// For each of [`SIZES`].
    figures: [Option<Sample>; 2],
}

pub struct Table {
    words: Vec<String>,
    rows: Vec<Row>,
}

impl Table {
    pub fn of_rows_with(words: Vec<String>) -> Self {
        Self { words, rows: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn wants(&self, feature: &str, interface: Interface) -> bool {
        let name = format!("{feature} {interface}").to_lowercase();
        self.words.iter().all(|word| name.contains(&word.to_lowercase()))
    }

    /// Fills the cell if it is wanted. `operation` gets the number of the sample.
    pub async fn sample(&mut self, cell: Cell<'_>, mut operation: impl AsyncFnMut(usize) -> Sample) {
        if !self.wants(cell.feature, cell.interface) {
            return;
        }
        let (began, mut samples) = (Instant::now(), Vec::new());
        while began.elapsed() < SAMPLING && samples.len() < MOST_SAMPLES {
            samples.push(operation(samples.len()).await);
        }
        self.put(cell, samples);
    }

    /// Fills the cell with the median time and the most memory.
    pub fn put(&mut self, Cell { feature, interface, size }: Cell, mut samples: Vec<Sample>) {
        samples.sort_by_key(|sample| sample.time);
        let megabytes = samples.iter().filter_map(|sample| sample.megabytes).reduce(f64::max);
        let figure = Some(Sample { megabytes, ..samples[samples.len() / 2] });
        eprintln!("{feature}, {interface}, ×{size}, {} samples: {}", samples.len(), columns(figure));

        let known = self.rows.iter().position(|row| row.feature == feature && row.interface == interface);
        let index = known.unwrap_or_else(|| {
            let after = self.rows.iter().rposition(|row| row.feature == feature).map_or(self.rows.len(), |at| at + 1);
            self.rows.insert(after, Row { feature: feature.into(), interface, figures: [None; 2] });
            after
        });
        self.rows[index].figures[usize::from(size > 1)] = figure;
    }
}

fn columns(figure: Option<Sample>) -> String {
    let time = figure.and_then(|figure| figure.time).map(|time| match time.as_secs_f64() * 1e3 {
        ms @ ..10.0 => format!("{ms:.1} ms"),
        ms @ ..1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.1} s", ms / 1e3),
    });
    let memory = figure.and_then(|figure| figure.megabytes).map(|megabytes| format!("{megabytes:.0} MB"));
    format!("{} | {}", time.unwrap_or_default(), memory.unwrap_or_default())
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cli => "CLI",
            Self::Http => "HTTP",
            Self::Mcp => "MCP",
            Self::Studio => "studio",
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Feature | Through | Usual input | Memory | Ten times as large | Memory |")?;
        writeln!(f, "|---|---|--:|--:|--:|--:|")?;
        self.rows.iter().try_for_each(|Row { feature, interface, figures: [usual, large] }| {
            writeln!(f, "| {feature} | {interface} | {} | {} |", columns(*usual), columns(*large))
        })
    }
}
