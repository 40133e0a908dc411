//! A picture as it travels with an order: base64, or a data URL that may give its name.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{LARGEST, MOST, media_type, raster, svg};
use crate::{EngineError, Result};

/// In pixels. Anthropic refuses a longer side.
const LONGEST_SIDE: u32 = 8_000;
const NAME_CHARACTERS: usize = 40;

/// A picture that is safe to publish.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// Lower-case letters, digits and hyphens, with no extension. It may be empty.
    pub name: String,
    /// Without metadata, unless the file is damaged. Such a file is only shown to the model.
    pub bytes: Vec<u8>,
    /// The hash of the file as it was sent, by which earlier releases stored it.
    pub(crate) sent_hash: String,
}

impl Attachment {
    /// The error says what is wrong with the file.
    pub fn new(file_name: &str, bytes: &[u8]) -> std::result::Result<Self, String> {
        let (name, sent_hash) = (plain_name(file_name), vibeproof_store::hash(bytes));
        if bytes.len() > LARGEST {
            return Err(format!("it is over {} MiB: save it at a smaller size", LARGEST >> 20));
        }
        if svg::is_svg(bytes) {
            svg::check(bytes).map_err(|why| format!("this SVG file {why}: save it as plain SVG, or as a PNG"))?;
        } else if media_type(bytes).is_none() {
            return Err("it is not a PNG, JPEG, GIF, WebP or SVG image".into());
        }
        let bytes = match raster::strip(bytes) {
            Some(raster::Stripped { size: (width, height), .. }) if width.max(height) > LONGEST_SIDE => {
                return Err(format!("it is {width} by {height} pixels: save it with no side over {LONGEST_SIDE}"));
            }
            Some(stripped) => stripped.bytes,
            None => bytes.to_vec(),
        };
        Ok(Self { name, bytes, sent_hash })
    }

    /// An entry of an order's `images`.
    pub fn encode(file_name: &str, bytes: &[u8]) -> String {
        format!(
            "data:;name={};base64,{}",
            utf8_percent_encode(file_name, NON_ALPHANUMERIC),
            BASE64_STANDARD.encode(bytes)
        )
    }

    /// Reads an order's `images`. A picture that is sent twice counts once.
    pub(crate) fn decode_all(encoded: &[String]) -> Result<Vec<Self>> {
        if encoded.len() > MOST {
            return Err(EngineError::input(format!("at most {MOST} images can go with a request")));
        }
        let mut all: Vec<Self> = Vec::new();
        for (text, number) in encoded.iter().zip(1..) {
            let one = Self::decode(text).map_err(|why| EngineError::input(format!("image {number}: {why}")))?;
            if all.iter().all(|other| other.bytes != one.bytes) {
                all.push(one);
            }
        }
        Ok(all)
    }

    fn decode(text: &str) -> std::result::Result<Self, String> {
        let (header, digits) = text.rsplit_once(',').unwrap_or(("", text));
        let name = header.split(';').find_map(|parameter| parameter.strip_prefix("name=")).unwrap_or_default();
        // The `base64` command wraps its lines.
        let bytes = BASE64_STANDARD.decode(String::from_iter(digits.split_ascii_whitespace()));
        Self::new(&percent_decode_str(name).decode_utf8_lossy(), &bytes.map_err(|_| "it must be sent in base64")?)
    }
}

fn plain_name(file_name: &str) -> String {
    let name = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem: String = name.rsplit_once('.').map_or(name, |(stem, _)| stem).chars().take(NAME_CHARACTERS).collect();
    let stem = deunicode::deunicode(&stem).to_lowercase();
    let words = stem.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = Vec::from_iter(words).join("-").chars().take(NAME_CHARACTERS).collect();
    name.trim_end_matches('-').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_read_however_its_base64_was_printed() {
        let printed = ["iVBORw0K", "iVBO\r\nRw0K\n", "data:image/png;base64,iVBORw0K"].map(String::from);
        let [one] = &Attachment::decode_all(&printed).unwrap()[..] else { panic!("they are one picture") };
        assert_eq!(one.bytes, b"\x89PNG\r\n");
        assert!(Attachment::decode("sketch.png").unwrap_err().contains("base64"));
    }

    #[test]
    fn any_file_name_becomes_a_plain_one() {
        for (sent, name) in [
            ("../../My Logo; v2, (final).PNG", "my-logo-v2-final"),
            ("C:\\Фото\\Café.tar.jpg", "cafe-tar"),
            (".png", ""),
            (&"a".repeat(999), &"a".repeat(40)),
        ] {
            assert_eq!(Attachment::decode(&Attachment::encode(sent, b"\x89PNG")).unwrap().name, name);
        }
    }

    #[test]
    fn a_small_file_with_too_many_pixels_is_refused() {
        assert!(Attachment::new("a", b"GIF89a\xff\xff\xff\xff\0\0\0;").unwrap_err().contains("65535 by 65535"));
        assert!(Attachment::new("a", b"GIF89a\x01\0\x41\x1f\0\0\0;").unwrap_err().contains("1 by 8001"));
    }
}
