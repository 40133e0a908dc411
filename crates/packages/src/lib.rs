//! Fetches, verifies, bundles and caches npm packages.
