//! The flags of the commands that spend money, and the files that they name.

use std::path::{Path, PathBuf};

use vibeproof_engine::{Level, Settings, Variant, image};

use crate::outcome::Failure;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Spending")]
pub struct Spending {
    /// The most dollars that one run may cost [default: 2]
    #[arg(long, value_name = "USD")]
    pub run_cap: Option<f64>,
    /// The most dollars that all runs may cost in 24 hours [default: 20]
    #[arg(long, value_name = "USD")]
    pub day_cap: Option<f64>,
    /// Write every reply to this file, which `--model replay:FILE` plays back
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

impl Spending {
    pub fn apply(&self, settings: &mut Settings) {
        let caps = &mut settings.config.caps;
        (caps.run_usd, caps.day_usd) = (self.run_cap.unwrap_or(caps.run_usd), self.day_cap.unwrap_or(caps.day_usd));
        settings.record = self.record.clone();
    }
}

/// What `create` and `edit` have in common.
#[derive(clap::Args, Default)]
pub struct RunFlags {
    /// A Markdown spec, used as it is
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// A sketch to follow, or a logo or photo for the app to show; may be repeated
    #[arg(long = "image", value_name = "FILE")]
    pub images: Vec<PathBuf>,
    /// quick, prototype, feature or production [default: prototype]
    #[arg(long)]
    pub level: Option<Level>,
    /// sequential, parallel, staged or person
    #[arg(long, default_value_t)]
    pub variant: Variant,
    /// The model for every role, such as anthropic:ID, ollama:ID, relay or replay:FILE
    #[arg(long, value_name = "REF")]
    pub model: Option<String>,
    /// The most fixes in one round [default: 3]
    #[arg(long, value_name = "N")]
    pub fixes: Option<u32>,
    /// Go on without asking, even if the main thing that you ask for cannot be built
    #[arg(long, short)]
    pub yes: bool,
    /// Write the app here, as a static site
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub spending: Spending,
}

impl RunFlags {
    pub fn apply(&self, settings: &mut Settings) {
        self.spending.apply(settings);
        settings.model = self.model.clone();
        settings.config.fixes = self.fixes.unwrap_or(settings.config.fixes);
    }

    pub fn spec_text(&self) -> Result<Option<String>, Failure> {
        self.spec.as_deref().map(|path| Ok(crate::commands::check::read_spec(path)?.text)).transpose()
    }

    pub fn encoded_images(&self) -> Result<Vec<String>, Failure> {
        self.images.iter().map(|path| encode_image(path)).collect()
    }
}

fn encode_image(path: &Path) -> Result<String, Failure> {
    let (name, bytes) =
        (path.file_name().unwrap_or_default().to_string_lossy(), vibeproof_disk::read(path, image::LARGEST)?);
    image::Attachment::new(&name, &bytes).map_err(|why| Failure::usage(format!("{}: {why}", path.display())))?;
    Ok(image::Attachment::encode(&name, &bytes))
}
