//! Chromium, page snapshots and the running of steps.
