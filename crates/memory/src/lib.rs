//! Notes: their evidence, lifecycle and selection.
