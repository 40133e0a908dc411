//! Examples of known worth: the built-in ones, or a folder of the user's own.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use url::Url;
use vibeproof_spec::Spec;

use super::bookmarks::Care;
use crate::{Dimension, EvaluateError, Mode, OpenApi};

const LARGEST_FILE: usize = 16 << 20;
const MANIFEST: &str = "calibration.toml";
/// The worth of the usual four examples, each with the scores that count as right.
const BANDS: [(u32, [u32; 2]); 4] = [(30, [15, 40]), (60, [50, 70]), (85, [78, 92]), (95, [88, 100])];

#[derive(rust_embed::Embed)]
#[folder = "calibration"]
struct BuiltIn;

pub struct Examples {
    pub(super) mode: Mode,
    pub(super) spec: Spec,
    pub(super) openapi: Option<OpenApi>,
    pub(super) examples: Vec<Example>,
}

pub(super) struct Example {
    pub name: String,
    pub work: Work,
    pub worth: u32,
    pub band: [u32; 2],
    /// The percentage of each dimension that the example deserves.
    pub dimensions: BTreeMap<Dimension, f64>,
}

pub(super) enum Work {
    /// A page, or in content mode a document.
    Text(String),
    Running(Url),
    Bookmarks(Care),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    mode: Mode,
    spec: String,
    openapi: Option<String>,
    example: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: Option<String>,
    url: Option<Url>,
    built_in: Option<Care>,
    worth: u32,
    band: Option<[u32; 2]>,
    #[serde(default)]
    dimensions: BTreeMap<Dimension, f64>,
}

impl Examples {
    pub fn built_in(mode: Mode) -> Self {
        let read = |name: &str| {
            let file = BuiltIn::get(&format!("{mode}/{name}")).ok_or(format!("{name} is not built in"))?;
            Ok(String::from_utf8_lossy(&file.data).into_owned())
        };
        Self::read(&read).expect("a test reads the built-in examples")
    }

    /// Reads `calibration.toml` in the folder, and the files that it names.
    pub fn in_folder(folder: &Path) -> Result<Self, EvaluateError> {
        let read = |name: &str| vibeproof_disk::read_text(&folder.join(name), LARGEST_FILE);
        Self::read(&|name| read(name).map_err(|error| format!("{name}: {}", error.problem)))
            .map_err(|problem| EvaluateError::Input(format!("in {}, {problem}", folder.display())))
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    fn read(read: &dyn Fn(&str) -> Result<String, String>) -> Result<Self, String> {
        let manifest: Manifest = toml::from_str(&read(MANIFEST)?).map_err(|error| format!("{MANIFEST}: {error}"))?;
        let Manifest { mode, spec, openapi, example: entries } = manifest;
        let spec = Spec::parse(&read(&spec)?).map_err(|error| format!("{spec}: {error}"))?;
        let read_path = |path: &Path| read(&path.to_string_lossy());
        let openapi =
            openapi.map(|name| OpenApi::read(name.as_ref(), &read_path).map_err(|error| format!("{name}: {error}")));
        let example = |Entry { file, url, built_in, worth, band, dimensions }| {
            let (name, work) = match (mode, file, url, built_in) {
                (Mode::Web | Mode::Content, Some(file), None, None) => (file.clone(), Work::Text(read(&file)?)),
                (Mode::Web | Mode::Api, None, Some(url), None) => (url.to_string(), Work::Running(url)),
                (Mode::Api, None, None, Some(care)) => (format!("{care:?}").to_lowercase(), Work::Bookmarks(care)),
                _ => return Err(format!("{MANIFEST}: an example has a `file` (web, content) or a `url` (web, api)")),
            };
            let usual = BANDS.iter().find(|(usual, _)| *usual == worth).map(|(_, band)| *band);
            let band = band.or(usual).unwrap_or([worth.saturating_sub(10), worth.saturating_add(10).min(100)]);
            if !(band[0]..=band[1].min(100)).contains(&worth) {
                return Err(format!("{MANIFEST}: the worth of {name} must lie in its band, and from 0 to 100"));
            }
            Ok(Example { name, work, worth, band, dimensions })
        };
        let examples = entries.into_iter().map(example).collect::<Result<Vec<_>, _>>()?;
        let tell_apart = examples.iter().any(|low| examples.iter().any(|high| low.band[1] < high.band[0]));
        if !tell_apart {
            return Err(format!(
                "{MANIFEST}: it takes two examples whose bands do not overlap, or one score would fit all"
            ));
        }
        Ok(Self { mode, spec, openapi: openapi.transpose()?, examples })
    }
}

#[test]
fn each_mode_has_four_examples_whose_dimensions_add_up_to_their_worth() {
    for mode in Mode::ALL {
        let examples = Examples::built_in(mode).examples;
        assert_eq!(examples.len(), 4);
        assert!(examples.is_sorted_by_key(|example| example.band));
        let weights = match mode {
            Mode::Web => crate::score::GRADED_WEB.into(),
            _ => mode.weights(&BTreeMap::new()).unwrap(),
        };
        for example in examples {
            let total: f64 =
                weights.iter().map(|(dimension, weight)| example.dimensions[dimension] * weight / 100.0).sum();
            assert!((total - f64::from(example.worth)).abs() <= 7.0, "{}: {total}", example.name);
        }
    }
}
