//! Pictures: those that models take, and those that users attach for an app to use.

pub(crate) mod app_files;
mod attachment;
mod raster;
mod svg;

use bytes::Bytes;
use vibeproof_model::Part;

pub use self::attachment::Attachment;

pub const MOST: usize = 4;
/// In base64 this stays under every vendor's limit.
pub const LARGEST: usize = 3 << 20;

pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

pub(crate) fn part(bytes: Bytes) -> Option<Part> {
    Some(Part::Image { media_type: media_type(&bytes)?.into(), bytes })
}
