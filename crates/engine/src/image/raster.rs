//! Reads the size of a PNG, JPEG, GIF or WebP file, and copies it without its metadata. No pixel is decoded or changed.
//!
//! Only the parts that are known to affect the look are kept, since a place, a name or a whole second photo can be in any other.

/// A picture with no metadata, and its size as it is shown.
#[derive(Debug, PartialEq)]
pub struct Stripped {
    pub bytes: Vec<u8>,
    pub size: (u32, u32),
}

/// `None` if the file is damaged.
pub fn strip(bytes: &[u8]) -> Option<Stripped> {
    let stripped = match super::media_type(bytes)? {
        "image/png" => png(bytes),
        "image/jpeg" => jpeg(bytes),
        "image/gif" => gif(bytes),
        _ => webp(bytes),
    };
    stripped.filter(|it| it.size.0 > 0 && it.size.1 > 0)
}

fn big_endian(bytes: &[u8], at: usize, length: usize) -> Option<u32> {
    Some(bytes.get(at..)?.get(..length)?.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
}

fn little_endian(bytes: &[u8], at: usize, length: usize) -> Option<u32> {
    Some(bytes.get(at..)?.get(..length)?.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte)))
}

fn is_one_of(name: &[u8], names: &str) -> bool {
    names.split(',').any(|known| known.as_bytes() == name)
}

fn png(bytes: &[u8]) -> Option<Stripped> {
    const KEPT: &str = "IHDR,PLTE,IDAT,IEND,tRNS,gAMA,cHRM,sRGB,iCCP,cICP,sBIT,pHYs,acTL,fcTL,fdAT";
    let (signature, mut rest) = bytes.split_at_checked(8).filter(|(_, rest)| rest.get(4..8) == Some(b"IHDR"))?;
    let mut kept = signature.to_vec();
    loop {
        let chunk = rest.split_off(..(big_endian(rest, 0, 4)? as usize).checked_add(12)?)?;
        if is_one_of(&chunk[4..8], KEPT) {
            kept.extend(chunk);
        }
        if &chunk[4..8] == b"IEND" {
            return Some(Stripped { size: (big_endian(&kept, 16, 4)?, big_endian(&kept, 20, 4)?), bytes: kept });
        }
    }
}

fn jpeg(bytes: &[u8]) -> Option<Stripped> {
    const END: [u8; 2] = [0xff, 0xd9];
    let (mut kept, mut rest) = (bytes[..2].to_vec(), &bytes[2..]);
    let (mut size, mut orientation, mut has_pixels) = (None, None, false);
    while !rest.is_empty() && !rest.starts_with(&END) {
        let &[0xff, marker, ..] = rest else { return None };
        if marker == 0xff {
            rest = &rest[1..];
            continue;
        }
        let segment = rest.split_off(..big_endian(rest, 2, 2)? as usize + 2)?;
        let body = segment.get(4..)?;
        match marker {
            0xe1 if orientation.is_none() => {
                orientation = body.strip_prefix(b"Exif\0\0").and_then(read_orientation);
                kept.extend(orientation.into_iter().flat_map(orientation_segment));
            }
            0xe0 | 0xe2 | 0xee if [&b"JFIF\0"[..], b"ICC_PROFILE", b"Adobe"].iter().any(|it| body.starts_with(it)) => {
                kept.extend(segment);
            }
            0xe0..=0xef | 0xfe => {}
            _ => kept.extend(segment),
        }
        if matches!(marker, 0xc0..=0xc2) {
            size = Some((big_endian(body, 3, 2)?, big_endian(body, 1, 2)?));
        }
        if marker == 0xda {
            let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7);
            kept.extend(rest.split_off(..rest.windows(2).position(is_marker).unwrap_or(rest.len()))?);
            has_pixels = true;
        }
    }
    kept.extend(END);
    let (width, height) = size.filter(|_| has_pixels)?;
    let is_turned = orientation.is_some_and(|orientation| orientation >= 5);
    Some(Stripped { bytes: kept, size: if is_turned { (height, width) } else { (width, height) } })
}

const ORIENTATION_TAG: u32 = 0x112;

/// Phones store a portrait photo on its side, and say so here. `None` for one that is upright.
fn read_orientation(exif: &[u8]) -> Option<u8> {
    let number = if exif.starts_with(b"II") { little_endian } else { big_endian };
    let directory = exif.get(number(exif, 4, 4)? as usize..)?;
    let mut entries = directory.get(2..)?.chunks_exact(12).take(number(directory, 0, 2)? as usize);
    let entry = entries.find(|entry| number(entry, 0, 2) == Some(ORIENTATION_TAG))?;
    u8::try_from(number(entry, 8, 2)?).ok().filter(|orientation| (2..=8).contains(orientation))
}

/// An Exif segment with this one entry.
fn orientation_segment(orientation: u8) -> Vec<u8> {
    [&b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat()
}

fn webp(bytes: &[u8]) -> Option<Stripped> {
    const EXIF_AND_XMP_FLAGS: u8 = 0b1100;
    let mut rest = bytes.get(12..(little_endian(bytes, 4, 4)? as usize).checked_add(8)?)?;
    let (mut kept, mut size) = (bytes[..12].to_vec(), None);
    while !rest.is_empty() {
        let length = (little_endian(rest, 4, 4)? as usize).checked_next_multiple_of(2)?;
        let mut chunk = rest.split_off(..length.checked_add(8)?)?.to_vec();
        let number = |at, length| little_endian(&chunk, at, length);
        size = size.or(match &chunk[..4] {
            b"VP8X" => Some((number(12, 3)? + 1, number(15, 3)? + 1)),
            b"VP8L" => Some(((number(9, 4)? & 0x3fff) + 1, (number(9, 4)? >> 14 & 0x3fff) + 1)),
            b"VP8 " => Some((number(14, 2)? & 0x3fff, number(16, 2)? & 0x3fff)),
            _ => None,
        });
        if chunk.starts_with(b"VP8X") {
            chunk[8] &= !EXIF_AND_XMP_FLAGS;
        }
        if is_one_of(&chunk[..4], "VP8 ,VP8L,VP8X,ALPH,ANIM,ANMF,ICCP") {
            kept.extend(chunk);
        }
    }
    let length = u32::try_from(kept.len() - 8).ok()?;
    kept[4..8].copy_from_slice(&length.to_le_bytes());
    Some(Stripped { bytes: kept, size: size? })
}

fn gif(bytes: &[u8]) -> Option<Stripped> {
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) };
    let (header, mut rest) = bytes.split_at_checked(13 + palette(*bytes.get(10)?))?;
    let mut kept = header.to_vec();
    loop {
        let (mut length, is_kept) = match rest {
            [] | [b';', ..] => break,
            [b',', ..] => (11 + palette(*rest.get(9)?), true),
            // A frame's timing, and the count of loops.
            [b'!', label, body @ ..] => (2, *label == 0xf9 || body.starts_with(b"\x0bNETSCAPE2.0")),
            _ => return None,
        };
        while let more @ 1.. = *rest.get(length)? {
            length += 1 + usize::from(more);
        }
        let block = rest.split_off(..=length)?;
        if is_kept {
            kept.extend(block);
        }
    }
    kept.push(b';');
    Some(Stripped { bytes: kept, size: (little_endian(bytes, 6, 2)?, little_endian(bytes, 8, 2)?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Files that hold the word `SECRET` wherever their format has room for it, each with its size.
    fn samples() -> [(&'static [u8], (u32, u32)); 4] {
        [
            (
                b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\0\x03\0\0\0\x02\x08\x02\0\0\0crc!\0\0\0\x06eXIfSECRETcrc!\
                  \0\0\0\x06IDATpixelscrc!\0\0\0\x06tEXtSECRETcrc!\0\0\0\0IENDcrc!SECRET",
                (3, 2),
            ),
            (
                b"\xff\xd8\xff\xe1\0\x24Exif\0\0II\x2a\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0SECRET\
                  \xff\xe2\0\x0cMPF\0SECRET\xff\xc0\0\x08\x08\0\x02\0\x03\0\xff\xda\0\x02pixels\xff\0\xff\xd0\
                  \xff\xfe\0\x08SECRET\xff\xd9SECRET",
                (2, 3),
            ),
            (b"GIF89a\x03\0\x02\0\0\0\0!\xfe\x06SECRET\0,\0\0\0\0\x03\0\x02\0\0\x02\x06pixels\0;SECRET", (3, 2)),
            (
                b"RIFF\x32\0\0\0WEBPVP8X\x0a\0\0\0\x08\0\0\0\x02\0\0\x01\0\0VP8L\x06\0\0\0pixelsEXIF\x06\0\0\0SECRET",
                (3, 2),
            ),
        ]
    }

    #[test]
    fn metadata_goes_and_the_pixels_and_the_orientation_stay() {
        for (file, size) in samples() {
            let stripped = strip(file).unwrap();
            let text = String::from_utf8_lossy(&stripped.bytes);
            assert!(text.contains("pixels") && !text.contains("SECRET"), "{text}");
            assert_eq!(stripped.size, size);
            assert_eq!(strip(&stripped.bytes).as_ref(), Some(&stripped));
            assert_eq!(strip(&file[..20]), None);
        }
    }

    #[test]
    fn fuzz_pictures() {
        // The fuzzer mutates text, so each byte is one character.
        let samples = samples().map(|(file, _)| String::from_iter(file.iter().copied().map(char::from)));
        vibeproof_fuzz::fuzz("pictures", &samples.each_ref().map(String::as_str), |text| {
            let Some(stripped) = strip(&Vec::from_iter(text.chars().map(|it| it as u8))) else { return false };
            assert!(stripped.bytes.len() <= text.len() + orientation_segment(1).len());
            true
        });
    }
}
