//! Finds a browser on this machine.

use std::path::{Path, PathBuf};

/// Chromium makes a socket in its profile, and a socket's path has at most about 104 bytes.
const LONGEST_SCRATCH_PATH: usize = 32;

/// In order of preference. The headless shell starts about three times as fast as a full browser.
const CANDIDATES: &[&str] = &[
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

/// The browser that `VIBEPROOF_BROWSER` names, or else the best one that is installed.
pub fn find_browser() -> Option<PathBuf> {
    named_browser().or_else(|| installed_browsers(false).next())
}

/// Best first. The headless shell cannot show a window.
pub(crate) fn installed_browsers(headed: bool) -> impl Iterator<Item = PathBuf> {
    let suitable = CANDIDATES.iter().filter(move |name| !(headed && name.ends_with("headless-shell")));
    suitable.filter_map(|name| which::which(name).ok())
}

/// Where `executable` can keep its profile and downloads, which is `wanted` if possible.
pub(crate) fn scratch_for(executable: &Path, wanted: &Path) -> PathBuf {
    let snap = executable.strip_prefix("/snap/bin").ok().zip(std::env::home_dir());
    match snap {
        // A snap has a `/tmp` of its own, so what it downloaded there could not be read.
        Some((name, home)) => home.join("snap").join(name).join("common"),
        None if wanted.as_os_str().len() > LONGEST_SCRATCH_PATH => "/tmp".into(),
        None => wanted.into(),
    }
}

pub(crate) fn named_browser() -> Option<PathBuf> {
    std::env::var_os("VIBEPROOF_BROWSER").filter(|name| !name.is_empty()).map(PathBuf::from)
}

#[test]
fn a_profile_goes_where_the_browser_can_use_it() {
    let scratch = |executable: &str, wanted: &str| scratch_for(Path::new(executable), Path::new(wanted));
    assert_eq!(scratch("/usr/bin/chromium", "/var/tmp"), Path::new("/var/tmp"));
    assert_eq!(scratch("/usr/bin/chromium", &"/long".repeat(8)), Path::new("/tmp"));
    assert!(scratch("/snap/bin/chromium", "/tmp").ends_with("snap/chromium/common"));
}
