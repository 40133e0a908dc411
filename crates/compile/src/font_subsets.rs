//! Leaves out the subsets of a Fontsource typeface that an app's own text does not need.
//!
//! A package has a file for each script, and all would be in the site and in the single HTML file. Letters of a subset
//! that is left out, such as people may type, are drawn in the next font of the stack.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use vibeproof_source::Files;

const RULE: &str = "@font-face";

/// One `@font-face` rule of a variable Fontsource package.
struct Face<'a> {
    rule: &'a str,
    family: &'a str,
    file_name: &'a str,
    ranges: Vec<RangeInclusive<u32>>,
}

impl<'a> Face<'a> {
    fn read(rule: &'a str) -> Option<Self> {
        let value = |name: &str| rule.split_once(name)?.1.split([';', '}']).next();
        let family = value("font-family:").filter(|family| family.contains(" Variable"))?;
        let address = value("url(")?.split(')').next()?.trim_matches(['"', '\'']);
        let range = |written: &str| {
            let digits = written.trim().strip_prefix(['U', 'u'])?.strip_prefix('+')?;
            let (first, last) = digits.split_once('-').unwrap_or((digits, digits));
            let number = |digits: &str, wildcard| u32::from_str_radix(&digits.replace('?', wildcard), 16).ok();
            Some(number(first, "0")?..=number(last, "F")?)
        };
        let ranges = value("unicode-range:")?.split(',').map(range).collect::<Option<_>>()?;
        Some(Self { rule, family, file_name: address.rsplit('/').next()?, ranges })
    }

    fn covers(&self, letter: char) -> bool {
        self.ranges.iter().any(|range| range.contains(&letter.into()))
    }
}

/// Removes the rules of unneeded subsets from `css`, and returns the names of their files. Basic Latin always stays.
pub fn remove_unused(css: &mut String, files: &Files) -> BTreeSet<String> {
    let rules = css.match_indices(RULE).filter_map(|(at, _)| css[at..].split_inclusive('}').next());
    let faces: Vec<Face> = rules.filter_map(Face::read).collect();
    if faces.is_empty() {
        return BTreeSet::new();
    }
    let letters: BTreeSet<char> =
        files.texts().flat_map(|(_, text)| text.chars()).filter(|it| !it.is_ascii()).collect();
    let is_unused = |face: &&Face| {
        let latin = faces.iter().find(|other| other.family == face.family && other.covers('a'));
        let adds_a_letter = |latin: &Face| letters.iter().any(|&letter| face.covers(letter) && !latin.covers(letter));
        !face.covers('a') && latin.is_some_and(|latin| !adds_a_letter(latin))
    };
    let unused: Vec<&Face> = faces.iter().filter(is_unused).collect();
    let kept = unused.iter().fold(css.clone(), |css, face| css.replace(face.rule, ""));
    let names =
        unused.iter().map(|face| face.file_name).filter(|name| !kept.contains(name)).map(String::from).collect();
    *css = kept;
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    const CSS: &str = "@font-face{font-family:A Variable;src:url(./ru.woff2)format(\"woff2\");unicode-range:U+20AC,U+4??}\
        @font-face { font-family: 'A Variable'; src: url(\"/assets/pl.woff2\"); unicode-range: U+100-17F; }\
        @font-face{font-family:A Variable;src:url(./en.woff2);unicode-range:U+0-FF,U+20AC}\
        @font-face { font-family: 'A Variable'; src: url(en.woff2); unicode-range: U+0-FF; }\
        @font-face{font-family:Own;src:url(own.woff2);unicode-range:U+370-3FF}.a{top:0}";

    #[test]
    fn a_subset_stays_only_for_a_letter_that_basic_latin_lacks() {
        for (text, removed) in [("café €", "pl.woff2 ru.woff2"), ("Привет", "pl.woff2"), ("Łódź 日本", "ru.woff2")]
        {
            let mut css = CSS.to_owned();
            let names = remove_unused(&mut css, &Files::from_texts([("App.tsx", text)]).unwrap());
            assert_eq!(Vec::from_iter(names).join(" "), removed);
            assert_eq!(css.matches(RULE).count(), 5 - removed.split(' ').count());
        }
    }

    #[test]
    fn fuzz_font_faces() {
        let files = Files::from_texts([("App.tsx", "Привет")]).unwrap();
        vibeproof_fuzz::fuzz("font-faces", &[CSS], |text| {
            let mut css = text.to_owned();
            let names = remove_unused(&mut css, &files);
            assert!(names.iter().all(|name| !css.contains(name)));
            !names.is_empty()
        });
    }
}
