//! The UI kit, embedded in the binary.

use std::borrow::Cow;
use std::sync::LazyLock;

use bytes::Bytes;
use rust_embed::Embed;
use vibeproof_source::Files;

#[derive(Embed)]
#[folder = "kit"]
struct Embedded;

/// The kit's files, under the paths that follow `@/`.
pub fn kit() -> &'static Files {
    static KIT: LazyLock<Files> = LazyLock::new(|| {
        let mut files = Files::new();
        for (path, file) in Embedded::iter().filter_map(|path| Embedded::get(&path).map(|file| (path, file))) {
            let content = match file.data {
                Cow::Borrowed(content) => Bytes::from_static(content),
                Cow::Owned(content) => content.into(),
            };
            files.insert(&path, content).expect("the kit's paths are plain");
        }
        files
    });
    &KIT
}

/// The design tokens that follow Tailwind's own stylesheet.
pub(crate) fn theme() -> &'static str {
    kit().text("theme.css").expect("the kit has a theme")
}
