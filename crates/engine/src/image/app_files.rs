//! The user's pictures as files of the app. They lie outside `public/`, so a site has only those that its code uses.

use bytes::Bytes;
use vibeproof_generate::{Brief, PictureFile};
use vibeproof_source::Files;

use super::{media_type, raster, svg};
use crate::Result;
use crate::run::context::RunContext;

const FOLDER: &str = "attachments/";
const UNNAMED: &str = "picture";

/// The pictures of an app that is being made or changed.
pub struct AppPictures {
    pub files: Files,
    folder: String,
    /// The job's own pictures in order, each with its path unless it is damaged.
    attached: Vec<(Bytes, Option<String>)>,
}

impl AppPictures {
    /// Those of the `earlier` version and those of the job. `files` are what the run starts from.
    pub async fn gather(ctx: &RunContext, earlier: &Files, files: &Files) -> Result<Self> {
        let mut pictures = Self::inherit(earlier, files);
        for (index, hash) in ctx.job.images.iter().enumerate() {
            let Some(bytes) = ctx.store().blob(hash).await? else { continue };
            let path = pictures.add(ctx.job.image_names.get(index).map_or("", String::as_str), &bytes, files);
            pictures.attached.push((bytes, path));
        }
        Ok(pictures)
    }

    fn inherit(earlier: &Files, files: &Files) -> Self {
        let has_src = vibeproof_source::entry(files).is_some_and(|entry| entry.path().starts_with("src/"));
        let folder = format!("{}{FOLDER}", if has_src { "src/" } else { "" });
        let mut pictures = Self { files: Files::new(), folder, attached: Vec::new() };
        for (path, bytes) in earlier.iter() {
            let Some(name) = path.trim_start_matches("src/").strip_prefix(FOLDER) else { continue };
            if files.contains(path) && publishable(bytes).is_some() {
                pictures.files.insert(path, bytes.clone()).expect("the path was accepted before");
            } else if files.is_empty() {
                pictures.add(name.split('.').next().unwrap_or(name), bytes, files);
            }
        }
        pictures
    }

    /// Gives the picture's path. One that the app has already keeps its own, and no other file is replaced.
    fn add(&mut self, name: &str, bytes: &[u8], others: &Files) -> Option<String> {
        let Publishable { bytes, extension, .. } = publishable(bytes)?;
        if let Some((path, _)) = self.files.iter().find(|(_, known)| **known == bytes) {
            return Some(path.into());
        }
        let name = if name.is_empty() { UNNAMED } else { name };
        let numbers = std::iter::once(String::new()).chain((2..1_000).map(|number| format!("-{number}")));
        numbers.map(|number| format!("{}{name}{number}.{extension}", self.folder)).find(|path| {
            let is_taken = self.files.paths().chain(others.paths()).any(|other| other.eq_ignore_ascii_case(path));
            !is_taken && self.files.insert(path, bytes.clone()).is_ok()
        })
    }

    /// Shows the model the job's pictures, and tells it of all the files.
    pub fn describe_in(&self, brief: &mut Brief) {
        let shown =
            self.attached.iter().filter_map(|(bytes, path)| Some((super::part(bytes.clone())?, path.as_deref())));
        let (images, paths): (Vec<_>, Vec<_>) = shown.unzip();
        brief.images = images;
        let describe = |(path, bytes): (&str, &Bytes)| {
            let (width, height) = publishable(bytes)?.size;
            let shown_as = paths.iter().position(|shown| *shown == Some(path)).map(|index| index + 1);
            let is_new = self.attached.iter().any(|(_, attached)| attached.as_deref() == Some(path));
            Some(PictureFile { path: path.into(), width, height, shown_as, is_new })
        };
        brief.picture_files = self.files.iter().filter_map(describe).collect();
    }
}

/// Adds the pictures to an app that has any files. The user's picture wins over what a model wrote at its path.
pub fn add_pictures(files: &mut Files, pictures: &Files) {
    if !files.is_empty() {
        // A path that clashes with the app's own is left out, and the build then names the missing file.
        pictures.iter().for_each(|(path, bytes)| drop(files.insert(path, bytes.clone())));
    }
}

struct Publishable {
    bytes: Bytes,
    extension: &'static str,
    size: (u32, u32),
}

/// It strips the picture again, since a job that an earlier release stored has it as it was sent.
fn publishable(bytes: &[u8]) -> Option<Publishable> {
    if svg::is_svg(bytes) {
        return Some(Publishable { size: svg::check(bytes).ok()?, bytes: bytes.to_vec().into(), extension: "svg" });
    }
    let extension = match media_type(bytes)?.trim_start_matches("image/") {
        "jpeg" => "jpg",
        other => other,
    };
    raster::strip(bytes).map(|stripped| Publishable { bytes: stripped.bytes.into(), extension, size: stripped.size })
}

#[test]
fn a_picture_is_kept_once_and_never_replaces_another() {
    let gif = |width: u8| [&b"GIF89a"[..], &[width], b"\0\x01\0\0\0\0;"].concat();
    let mut files = Files::from_texts([("src/App.tsx", "export default () => null;")]).unwrap();
    files.insert("src/attachments/logo.gif", gif(1)).unwrap();

    let mut edited = AppPictures::inherit(&files, &files);
    let paths = [("again", gif(1)), ("logo", gif(2)), ("", gif(3)), ("damaged", b"GIF8".to_vec())];
    let paths = paths.map(|(name, bytes)| edited.add(name, &bytes, &files).unwrap_or_default());
    assert_eq!(paths, ["src/attachments/logo.gif", "src/attachments/logo-2.gif", "src/attachments/picture.gif", ""]);

    let regenerated = AppPictures::inherit(&files, &Files::new());
    assert_eq!(Vec::from_iter(regenerated.files.paths()), ["attachments/logo.gif"]);
}
