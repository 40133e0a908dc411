//! What a hosted app may do, as response headers.

/// The app keeps its own origin, and so its storage, but can never navigate the page that frames it.
const FLAGS: &str =
    "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-pointer-lock allow-popups";

/// The limits on one app. The default reaches no other origin, and only the app itself may frame it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sandbox {
    /// Origins that may show the app in a frame.
    pub framed_by: Vec<String>,
    /// Origins that the user lets the app load from and call, such as `https://api.example.com`.
    pub allowed_origins: Vec<String>,
    /// Markup that goes first in the head of every page.
    pub head: Option<String>,
}

impl Sandbox {
    /// Whether `text` is a web origin and no more, so that it cannot add to a policy.
    pub fn is_origin(text: &str) -> bool {
        let Some((scheme, authority)) = text.split_once("://") else { return false };
        let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
        let is_label =
            |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        matches!(scheme, "http" | "https" | "ws" | "wss")
            && host.split('.').all(is_label)
            && port.parse::<u16>().is_ok()
    }

    pub(crate) fn content_security_policy(&self) -> String {
        let allowed = sources(&self.allowed_origins);
        let framed_by = sources(&self.framed_by);
        // The whole app is untrusted, so inline scripts and `eval` add no risk.
        format!(
            "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'{allowed}; form-action 'self'{allowed}; \
             object-src 'none'; base-uri 'self'; frame-ancestors 'self'{framed_by}; sandbox {FLAGS}"
        )
    }
}

fn sources(origins: &[String]) -> String {
    origins.iter().filter(|origin| Sandbox::is_origin(origin)).flat_map(|origin| [" ", origin]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_origins_reach_the_policy() {
        let texts = ["https://api.example.com", "*", "https://*", "https://a.example; script-src *", "http://b:80\n"];
        let sandbox = Sandbox { allowed_origins: texts.map(String::from).into(), ..Sandbox::default() };
        let policy = sandbox.content_security_policy();
        assert_eq!(
            policy.split(';').next(),
            Some("default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval' https://api.example.com")
        );
        assert!(!policy.contains('*'));
    }
}
