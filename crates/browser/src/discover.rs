//! Finds a browser on this machine.

use std::path::PathBuf;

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
    find_browser_for(false)
}

/// The headless shell cannot show a window.
pub(crate) fn find_browser_for(headed: bool) -> Option<PathBuf> {
    let mut suitable = CANDIDATES.iter().filter(|name| !(headed && name.ends_with("headless-shell")));
    named_browser().or_else(|| suitable.find_map(|name| which::which(name).ok()))
}

pub(crate) fn named_browser() -> Option<PathBuf> {
    std::env::var_os("VIBEPROOF_BROWSER").filter(|name| !name.is_empty()).map(PathBuf::from)
}
