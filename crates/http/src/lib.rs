//! The one way to make an HTTP client.

/// A client builder that trusts the system's certificate store.
pub fn client() -> reqwest::ClientBuilder {
    install_tls();
    reqwest::Client::builder().user_agent(concat!("vibeproof/", env!("CARGO_PKG_VERSION")))
}

/// For a client of another protocol.
pub fn install_tls() {
    // This fails only when an earlier call has installed the same provider.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
