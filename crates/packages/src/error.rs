//! Why a package could not be fetched or bundled.

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error(
        "could not fetch {what} from the npm registry: {cause}. Packages are fetched once, on first use; check the \
         network, or the registry in ~/.npmrc or npm_config_registry"
    )]
    Network { what: String, cause: String },
    #[error("the npm registry has no {0}; check the name and the version")]
    NotFound(String),
    #[error("`{name}` is asked for as `{range}`, which is not a version on the npm registry; name a published version")]
    NotOnRegistry { name: String, range: String },
    #[error("`{0}` is not the name of an npm package")]
    BadName(String),
    #[error("{0} does not match its pinned integrity hash, so it was not used; check the registry and any proxy")]
    Integrity(String),
    #[error("the packages need more than {0} others; remove some from package.json")]
    TooMany(usize),
    /// esbuild's own words on why the code does not bundle.
    #[error("{0}")]
    Bundle(String),
    #[error("{tool} stopped without an answer: {cause}; try again")]
    ToolFailed { tool: &'static str, cause: String },
    #[error("{0} is not published for this kind of computer")]
    UnsupportedPlatform(String),
    #[error("there is no cache folder for packages; set HOME or XDG_CACHE_HOME")]
    NoCacheFolder,
    #[error("the package cache cannot be used: {0}")]
    Io(#[from] std::io::Error),
}

impl PackageError {
    /// Whether what was asked for is at fault, so that trying again cannot help.
    pub fn is_bad_request(&self) -> bool {
        matches!(
            self,
            Self::NotFound(_) | Self::NotOnRegistry { .. } | Self::BadName(_) | Self::TooMany(_) | Self::Bundle(_)
        )
    }
}
