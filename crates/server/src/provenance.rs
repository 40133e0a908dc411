//! Who made a browser send a request. Apps are same-site with the studio, so only same-origin counts as ours.

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Whether the API may answer: the studio sent the request, or a person or program did so directly.
pub fn may_call_api(headers: &HeaderMap) -> bool {
    match (header(headers, "sec-fetch-site"), header(headers, ORIGIN.as_str())) {
        (Some(site), _) => is_ours(site),
        // Browsers send no fetch metadata over plain HTTP, but they do name the origin of every write.
        (None, Some(origin)) => origin.split_once("://").map(|(_, host)| host) == header(headers, HOST.as_str()),
        (None, None) => true,
    }
}

/// Whether a person went to this page on purpose. A prefetch by the address bar does not count.
pub fn is_owners_navigation(headers: &HeaderMap) -> bool {
    header(headers, "sec-fetch-site").is_some_and(is_ours)
        && header(headers, "sec-fetch-dest") == Some("document")
        && !is_speculative(headers)
}

pub fn is_speculative(headers: &HeaderMap) -> bool {
    headers.contains_key("sec-purpose") || headers.contains_key("purpose")
}

fn is_ours(site: &str) -> bool {
    matches!(site, "none" | "same-origin")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn only_a_deliberate_visit_is_the_owners() {
        let visit = |site, dest| headers(&[("sec-fetch-site", site), ("sec-fetch-dest", dest)]);
        assert!(is_owners_navigation(&visit("none", "document")));
        assert!(is_owners_navigation(&visit("same-origin", "document")));
        assert!(!is_owners_navigation(&visit("same-site", "document")));
        assert!(!is_owners_navigation(&visit("cross-site", "document")));
        assert!(!is_owners_navigation(&visit("same-origin", "image")));
        assert!(!is_owners_navigation(&headers(&[])));
        let mut guess = visit("none", "document");
        guess.extend(headers(&[("sec-purpose", "prefetch;prerender")]));
        assert!(!is_owners_navigation(&guess));
    }

    #[test]
    fn the_api_takes_programs_and_the_studio_but_no_other_page() {
        let from = |origin| headers(&[("origin", origin), ("host", "studio.example")]);
        assert!(may_call_api(&headers(&[])));
        assert!(may_call_api(&from("http://studio.example")));
        assert!(!may_call_api(&from("http://app.studio.example")));
        assert!(!may_call_api(&from("null")));
        assert!(!may_call_api(&headers(&[("sec-fetch-site", "same-site")])));
    }
}
