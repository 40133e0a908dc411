//! Checks, scores, calibration and reports.
