//! An error that a person hit in the preview, as a fault for the fixer.

use vibeproof_compile::BuildOptions;
use vibeproof_generate::Fault;
use vibeproof_spec::{Finding, FindingKind, Frame, Severity};

use crate::inspection::placed;
use crate::{Engine, Result, Version};

/// `error` is a message, followed by its stack as any browser prints it.
pub async fn fault(engine: &Engine, version: Option<&Version>, error: &str) -> Result<Fault> {
    let message = error.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let mut finding = Finding::new(FindingKind::Crash, Severity::Error, message, Vec::new());
    finding.stack = error.lines().filter_map(frame).collect();
    let Some(version) = version else { return Ok(Fault::from(&finding)) };
    let as_previewed = BuildOptions { tag_sources: true, ..BuildOptions::default() };
    Ok(placed(&finding, &engine.build_with(version, as_previewed).await?))
}

fn frame(line: &str) -> Option<Frame> {
    let mut parts = line[line.find("http")?..].trim_end().trim_end_matches(')').rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(Frame { url: parts.next()?.into(), line, column })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_read_as_chromium_and_firefox_print_them() {
        let place = Some(Frame { url: "http://app.localhost:80/App.js".into(), line: 7, column: 21 });
        assert_eq!(frame("    at add (http://app.localhost:80/App.js:7:21)"), place);
        assert_eq!(frame("add@http://app.localhost:80/App.js:7:21"), place);
        assert_eq!(frame("TypeError: http is not a function"), None);
    }
}
