//! A prompt as one Markdown document with its images as files, for the relay and for commands.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Part, Prompt};

/// Writes the images into `folder` under names that start with `stem`, and returns the document that names them.
pub(crate) fn write(prompt: &Prompt, folder: &Path, stem: &str) -> io::Result<(String, Vec<PathBuf>)> {
    let (mut sections, mut images) = (Vec::new(), Vec::new());
    for (tag, parts) in [("instructions", &prompt.system), ("task", &prompt.user)] {
        let mut texts = Vec::new();
        for part in parts {
            texts.push(match part {
                Part::Text { text, .. } => text.trim_end().to_owned(),
                Part::Image { media_type, bytes } => {
                    let known = ["jpeg", "gif", "webp"].into_iter().find(|kind| media_type.ends_with(kind));
                    let number = images.len() + 1;
                    let name = format!("{stem}.image-{number}.{}", known.unwrap_or("png"));
                    fs_err::write(folder.join(&name), bytes)?;
                    images.push(folder.join(&name));
                    format!("![Image {number}, attached or in the file beside this prompt]({name})")
                }
            });
        }
        if !texts.is_empty() {
            sections.push(format!("<{tag}>\n\n{}\n\n</{tag}>\n", texts.join("\n\n")));
        }
    }
    sections.push(include_str!("../prompts/handout.md").into());
    Ok((sections.join("\n"), images))
}
