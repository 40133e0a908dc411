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
    match std::env::var_os("VIBEPROOF_BROWSER").filter(|name| !name.is_empty()) {
        Some(name) => Some(name.into()),
        None => CANDIDATES.iter().find_map(|name| which::which(name).ok()),
    }
}
