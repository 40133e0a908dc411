//! The names that files get in a site.

use bytes::Bytes;
use vibeproof_host::Site;
use vibeproof_packages::digest;

/// The folder of a project that is served as it is.
pub const PUBLIC: &str = "public/";
/// The kinds of file, other than code, that a package's scripts and stylesheets may refer to.
const IN_PACKAGES: [&str; 13] =
    ["woff2", "woff", "ttf", "otf", "eot", "svg", "png", "jpg", "jpeg", "gif", "webp", "avif", "wasm"];

/// esbuild arguments that give those files a `loader`.
pub fn loaders(loader: &str) -> impl Iterator<Item = String> {
    IN_PACKAGES.into_iter().map(move |extension| format!("--loader:.{extension}={loader}"))
}

pub fn extension(path: &str) -> &str {
    path.rsplit_once('.').map(|(_, extension)| extension).filter(|extension| !extension.contains('/')).unwrap_or("")
}

/// A name that needs no escaping anywhere, recalls `label`, and is unique to `identity`.
pub fn flat_name(label: &str, identity: &[u8], extension: &str) -> String {
    let plain = |text: &str| {
        String::from_iter(text.chars().filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c)).take(40))
    };
    let stem = label.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(label);
    format!("{}_{}.{}", plain(stem), &digest([identity])[..10], plain(extension))
}

/// Makes one of the app's files reachable, and returns its address.
pub fn publish(site: &mut Site, path: &str, content: &Bytes) -> String {
    let published = format!("/assets/{}", flat_name(path, content, extension(path)));
    site.insert(&published, content.clone());
    published
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_plain_and_distinct_one() {
        let name = |path: &str| flat_name(path, path.as_bytes(), "js");
        assert!(name("src/my \"#?%页.tsx").starts_with("my_"));
        assert_ne!(name("a/页.tsx"), name("a/面.tsx"));
        assert_ne!(name("a/index.ts"), name("b/index.ts"));
    }
}
