//! A small npm registry that records what it is asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};
use tempfile::TempDir;
use vibeproof_packages::{PackageOptions, Packages, Registry};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mood {
    #[default]
    Honest,
    /// Sends half of a tarball, then nothing.
    Stalling,
    Tampering,
    Down,
}

#[derive(Default)]
pub struct State {
    pub mood: Mood,
    pub requests: Vec<String>,
    versions: BTreeMap<String, Value>,
    tarballs: BTreeMap<String, Vec<u8>>,
}

pub struct Mock {
    state: Arc<Mutex<State>>,
    url: String,
    pub cache: TempDir,
}

impl Mock {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let app = axum::Router::new()
            .fallback(move |uri: Uri| async move { answer(&mut shared.lock().unwrap(), uri.path()) });
        tokio::spawn(async move { axum::serve(listener, app).await });
        Self { state, url, cache: TempDir::new().unwrap() }
    }

    /// A new handle on the same cache, as another process would have.
    pub fn packages(&self) -> Packages {
        Packages::new(PackageOptions { cache_dir: self.cache.path().into(), registry: Registry::at(&self.url) })
    }

    pub fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Publishes a package whose `index.js` holds its version, and returns its entry for a lock file.
    pub fn publish(&self, name: &str, version: &str, fields: Value) -> Value {
        self.publish_files(name, version, fields, &[("package/index.js", tar::EntryType::Regular, version)])
    }

    /// Makes a release as some private registries have it: at an address of their own, with only a SHA-1.
    pub fn make_unusual(&self, name: &str, version: &str) {
        let mut state = self.state();
        let tarball = state.tarballs.remove(&format!("/{name}/-/{name}-{version}.tgz")).unwrap();
        state.versions.get_mut(&format!("/{name}")).unwrap()["versions"][version]["dist"] = json!({ "tarball": format!("{}/download/1", self.url), "shasum": hex::encode(sha1::Sha1::digest(&tarball)) });
        state.tarballs.insert("/download/1".into(), tarball);
    }

    pub fn publish_files(
        &self,
        name: &str,
        version: &str,
        mut fields: Value,
        files: &[(&str, tar::EntryType, &str)],
    ) -> Value {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        for (path, kind, content) in files {
            let mut header = tar::Header::new_gnu();
            // Written by hand, since the builder refuses the paths that these tests are about.
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_entry_type(*kind);
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            header.set_cksum();
            archive.append(&header, content.as_bytes()).unwrap();
        }
        let tarball = archive.into_inner().unwrap().finish().unwrap();
        let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&tarball)));
        fields["version"] = version.into();
        fields["dist"] = json!({ "integrity": integrity });
        let mut state = self.state();
        state.tarballs.insert(format!("/{name}/-/{}-{version}.tgz", name.rsplit('/').next().unwrap()), tarball);
        let published = state.versions.entry(format!("/{}", name.replace('/', "%2f"))).or_default();
        published["versions"][version] = fields.clone();
        published["dist-tags"]["latest"] = version.into();
        fields["integrity"] = integrity.into();
        fields
    }
}

fn answer(state: &mut State, path: &str) -> Response {
    state.requests.push(path.into());
    match (state.mood, state.tarballs.get(path), state.versions.get(path)) {
        (Mood::Down, ..) => StatusCode::FORBIDDEN.into_response(),
        (Mood::Stalling, Some(tarball), _) => {
            let half = futures::stream::iter([std::io::Result::Ok(tarball[..tarball.len() / 2].to_vec())]);
            Body::from_stream(futures::StreamExt::chain(half, futures::stream::pending())).into_response()
        }
        (Mood::Tampering, Some(tarball), _) => [tarball.as_slice(), b"!"].concat().into_response(),
        (_, Some(tarball), _) => tarball.clone().into_response(),
        (_, _, Some(published)) => published.to_string().into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

pub fn ranges<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs.into_iter().map(|(name, range)| (name.into(), range.into())).collect()
}
