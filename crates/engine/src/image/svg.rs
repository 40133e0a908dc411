//! Accepts an SVG file only if it is a plain drawing. Opened at its own address, any other could run code as the app.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// An SVG file may be quoted in a prompt.
const LARGEST: usize = 256 << 10;
const ACTIVE_ELEMENTS: [&str; 7] = ["script", "foreignobject", "iframe", "embed", "object", "handler", "listener"];
const INERT_ADDRESSES: [&str; 5] = ["#", "data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"];
/// What a browser gives a drawing that states no size.
const DEFAULT_SIZE: (u32, u32) = (300, 150);

pub fn is_svg(bytes: &[u8]) -> bool {
    let text = str::from_utf8(bytes).unwrap_or_default();
    text.trim_start_matches('\u{feff}').trim_start().starts_with('<') && text.contains("<svg")
}

/// Its size, or why it is refused.
pub fn check(bytes: &[u8]) -> Result<(u32, u32), String> {
    if bytes.len() > LARGEST {
        return Err(format!("is over {} KiB", LARGEST >> 10));
    }
    let (mut reader, mut size) = (Reader::from_reader(bytes), None);
    loop {
        match reader.read_event().map_err(|error| format!("is not well-formed: {error}"))? {
            Event::Start(element) | Event::Empty(element) => {
                let attributes = attributes(&element)?;
                refuse_active(&lowercase(element.local_name().as_ref()), &attributes)?;
                if size.is_none() {
                    size = Some(size_of_root(element.name().as_ref(), &attributes)?);
                }
            }
            Event::DocType(text) if text.contains(&b'[') => return Err("defines entities".into()),
            Event::PI(text) if text.starts_with(b"xml-stylesheet") => return Err("loads a stylesheet".into()),
            // In another encoding a browser would read other markup.
            Event::Decl(it) if it.encoding().is_some_and(|name| !name.is_ok_and(|name| is_ascii_based(&name))) => {
                return Err("is not in UTF-8".into());
            }
            Event::Eof => return size.ok_or_else(|| "is empty".into()),
            _ => {}
        }
    }
}

fn lowercase(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_lowercase()
}

fn is_ascii_based(encoding: &[u8]) -> bool {
    matches!(lowercase(encoding).as_str(), "utf-8" | "iso-8859-1" | "us-ascii")
}

/// Names and values in lower case, with character references as they were written.
fn attributes(element: &BytesStart) -> Result<Vec<(String, String)>, String> {
    let pairs = element.attributes().map(|it| it.map(|it| (lowercase(it.key.as_ref()), lowercase(&it.value))));
    pairs.collect::<Result<_, _>>().map_err(|error| format!("is not well-formed: {error}"))
}

fn refuse_active(element: &str, attributes: &[(String, String)]) -> Result<(), String> {
    if ACTIVE_ELEMENTS.contains(&element) {
        return Err(format!("has a <{element}> element"));
    }
    let is_active = |(name, value): &&(String, String)| match name.rsplit(':').next().unwrap_or(name) {
        _ if name.starts_with("xmlns") => value.contains('&') || value.contains("xhtml"),
        "href" | "src" | "base" => !INERT_ADDRESSES.iter().any(|start| value.starts_with(start)),
        // An animation can set any attribute.
        "attributename" => value.contains('&') || value.ends_with("href") || value.starts_with("on"),
        name => name.starts_with("on"),
    };
    attributes.iter().find(is_active).map_or(Ok(()), |(name, _)| Err(format!("has a script or a link in `{name}`")))
}

fn size_of_root(element: &[u8], attributes: &[(String, String)]) -> Result<(u32, u32), String> {
    let value = |wanted: &str| attributes.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
    if element != b"svg" || value("xmlns") != Some("http://www.w3.org/2000/svg") {
        return Err("does not start with <svg xmlns=\"http://www.w3.org/2000/svg\">".into());
    }
    let pixels = |text: &str| text.trim_end_matches("px").parse::<f64>().ok().map(|number| number.round() as u32);
    let stated = value("width").and_then(pixels).zip(value("height").and_then(pixels));
    let mut view_box = value("viewbox").unwrap_or_default().split([' ', ',']).filter_map(pixels).skip(2);
    Ok(stated.or(view_box.next().zip(view_box.next())).unwrap_or(DEFAULT_SIZE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawing(inside: &str) -> String {
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="100%" viewBox="0 0 40, 20.2">{inside}</svg>"#)
    }

    const PLAIN: &str =
        r##"<style>a{fill:red}</style><!-- <script> --><use xlink:href="#a"/><text>on &amp; on</text>"##;

    #[test]
    fn only_a_plain_drawing_is_taken() {
        let prologue = "\u{feff}<?xml version='1.0' encoding='UTF-8'?><!DOCTYPE svg PUBLIC 'a' 'b'>";
        assert_eq!(check((prologue.to_owned() + &drawing(PLAIN)).as_bytes()), Ok((40, 20)));
        let inside = [
            "<script>go()</script>",
            "<s:SCRIPT xmlns:s='http://www.w3.org/2000/svg'/>",
            "<g onLoad='go()'/>",
            "<a x:href='&#106;avascript:go()'/>",
            "<use href='data:image/svg+xml,a'/>",
            "<set attributeName='h&#114;ef' to='javascript:go()'/>",
            "<form xmlns='http://www.w3.org/1999/xhtml'/>",
            "<foreignObject/>",
            "<g a=b/>",
        ];
        let before = ["<!DOCTYPE a [<!ENTITY b 'c'>]>", "<?xml-stylesheet href='#a'?>", "<html>"];
        for file in inside.map(drawing).into_iter().chain(before.map(|start| start.to_owned() + &drawing(""))) {
            assert!(is_svg(file.as_bytes()) && check(file.as_bytes()).is_err(), "{file}");
        }
    }

    #[test]
    fn fuzz_drawings() {
        vibeproof_fuzz::fuzz("svg", &[&drawing(PLAIN)], |text| {
            let is_taken = check(text.as_bytes()).is_ok();
            assert!(!is_taken || check(format!("{text}<script/>").as_bytes()).is_err());
            is_taken
        });
    }
}
