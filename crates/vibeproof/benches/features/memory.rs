//! The resident memory of one process, without its children, as Linux counts it.

use std::time::{Duration, Instant};

use tokio::process::Child;

#[derive(Clone, Copy)]
pub struct Memory(u32);

impl Memory {
    pub fn of(process: &Child) -> Self {
        Self(process.id().expect("the process is running"))
    }

    pub fn now(self) -> Option<f64> {
        self.megabytes("VmRSS:")
    }

    /// Without the pages of the program's own file, which the system shares and can drop at any time.
    pub fn private(self) -> Option<f64> {
        self.megabytes("RssAnon:")
    }

    /// Since the start, or since [`Self::forget_peak`].
    pub fn peak(self) -> Option<f64> {
        self.megabytes("VmHWM:")
    }

    pub fn forget_peak(self) {
        // Where this cannot be written, the peak is that of the process's whole life, which is no lower.
        let _ = std::fs::write(format!("/proc/{}/clear_refs", self.0), "5");
    }

    /// Waits for the process to end. Its peak ends with it, and `wait4` would count the browser, so this keeps looking.
    pub async fn peak_at_end(self) -> Option<f64> {
        let watch = move || {
            let (began, mut latest) = (Instant::now(), None);
            while let Some(peak) = self.peak() {
                latest = Some(peak);
                std::thread::sleep(Duration::from_millis(1).max(began.elapsed() / 100));
            }
            latest
        };
        tokio::task::spawn_blocking(watch).await.unwrap()
    }

    fn megabytes(self, field: &str) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0)).ok()?;
        let value = status.lines().find_map(|line| line.strip_prefix(field))?;
        let kibibytes: f64 = value.split_whitespace().next()?.parse().ok()?;
        Some(kibibytes * 1024.0 / 1e6)
    }
}
