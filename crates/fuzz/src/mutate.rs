//! The damage: cuts, splices, awkward characters, and repeats that show up quadratic time and deep recursion.

use std::ops::Range;

use fastrand::Rng;

/// What editors, other scripts and syntaxes put into text, with `|` between. Some change length with their case.
const AWKWARD: &str = "\n|\r\n|\r|\t| |  |\0|\u{feff}|\u{a0}|\u{85}|\u{2028}|\u{3000}|\u{200b}|\u{301}|é|İ|ẞ|\u{212a}|日|🙂|٣|“|’|–|：\
    |\"|'|`|```|\n```\n|\\|(|)|[|]|{|}|<|>|</|/>|${|/*|*/|//|<!--|-->|#|*|**|&|-|- |\n---\n|:|: |,|;|.|...|=|/|..|%|@|!|?\
    |0|-1|1e999|0.5|4294967296|18446744073709551615|99999999999999999999999|null|true";

pub struct Mutator<'a> {
    samples: &'a [String],
    awkward: Vec<&'static str>,
    random: Rng,
    /// The most bytes that one repeat adds.
    growth: usize,
}

impl<'a> Mutator<'a> {
    pub fn new(samples: &'a [String], seed: u64, growth: usize) -> Self {
        Self { samples, awkward: AWKWARD.split('|').collect(), random: Rng::with_seed(seed), growth }
    }

    pub fn next(&mut self) -> String {
        let mut text = self.sample().to_owned();
        let most = self.random.usize(1..=6);
        (0..self.random.usize(1..=most)).for_each(|_| self.damage(&mut text));
        // Large inputs are slow, so they are rare.
        if self.random.u8(..64) == 0 {
            let place = self.place(&text);
            let piece = if self.random.bool() { self.piece() } else { text[place.clone()].to_owned() };
            let bytes = self.growth >> self.random.u8(..6);
            text.insert_str(place.start, &piece.repeat(bytes / piece.len().max(1)));
        }
        text
    }

    fn damage(&mut self, text: &mut String) {
        let place = self.place(text);
        match self.random.u8(..16) {
            0 => text.truncate(place.start),
            1 => text.insert_str(place.start, &text[place.clone()].repeat(self.random.usize(1..4))),
            2..=4 => text.replace_range(place, ""),
            5..=8 => text.replace_range(place, &self.piece()),
            _ => text.insert_str(place.start, &self.piece()),
        }
    }

    fn sample(&mut self) -> &'a str {
        &self.samples[self.random.usize(..self.samples.len())]
    }

    fn piece(&mut self) -> String {
        if self.random.bool() {
            return self.awkward[self.random.usize(..self.awkward.len())].into();
        }
        let sample = self.sample();
        sample[self.place(sample)].into()
    }

    /// Some characters, or the whole words or lines that they lie in.
    fn place(&mut self, text: &str) -> Range<usize> {
        let start = text.floor_char_boundary(self.random.usize(..=text.len()));
        let longest = 1 << self.random.u8(..7);
        let end = text.ceil_char_boundary(start + self.random.usize(..=longest));
        let after = |gap: fn(char) -> bool| text[..start].trim_end_matches(|letter| !gap(letter)).len();
        match self.random.u8(..3) {
            0 => start..end,
            1 => {
                let gap = |letter: char| !letter.is_alphanumeric();
                after(gap)..text[end..].find(gap).map_or(text.len(), |found| end + found)
            }
            _ => after(|letter| letter == '\n')..text[end..].find('\n').map_or(text.len(), |found| end + found + 1),
        }
    }
}
