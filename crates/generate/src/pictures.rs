//! The user's pictures in a prompt: those to look at, and those that are files of the app.

use serde::{Deserialize, Serialize};
use vibeproof_model::Part;

use crate::Brief;
use crate::markup::{list, paragraphs};

/// One of the user's pictures, as a file of the app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureFile {
    pub path: String,
    pub width: u32,
    pub height: u32,
    /// Its place among [`Brief::images`], from 1.
    pub shown_as: Option<usize>,
    /// It came with this request.
    pub is_new: bool,
}

impl PictureFile {
    fn describe(&self) -> String {
        let origin = match (self.shown_as, self.is_new) {
            (Some(number), _) => format!("picture {number} above"),
            (None, true) => "given with this request, and not shown".into(),
            (None, false) => "given earlier".into(),
        };
        format!("{}, {} by {}: {origin}", self.path, self.width, self.height)
    }
}

impl Brief {
    /// The user's pictures, with a word on what they are for.
    pub(crate) fn pictures(&self) -> Vec<Part> {
        let purpose = (!self.images.is_empty()).then(|| include_str!("../prompts/tasks/pictures.md").to_owned());
        let files: Vec<String> = self.picture_files.iter().map(PictureFile::describe).collect();
        let files =
            list("pictures", &files).map(|list| paragraphs([include_str!("../prompts/tasks/picture-files.md"), &list]));
        let caption = Some(paragraphs(purpose.into_iter().chain(files))).filter(|caption| !caption.is_empty());
        self.images.iter().cloned().chain(caption.map(Part::text)).collect()
    }
}
