//! From source files to a static site.
