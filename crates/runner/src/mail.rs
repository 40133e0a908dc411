//! The `mail` step, which reads the outbox of an app with a back end.

use std::time::{Duration, Instant};

use url::{Position, Url};

use crate::text::excerpt;
use crate::{Cause, Instance, RunError, SentMail};

/// The request that writes the mail may still be under way.
const PATIENCE: Duration = Duration::from_secs(3);

/// With `wants_link`, the path that the first link of the newest such mail leads to.
pub async fn find(
    instance: &dyn Instance,
    to: &str,
    phrase: Option<&str>,
    wants_link: bool,
) -> Result<Result<Option<String>, (Cause, String)>, RunError> {
    let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let fits =
        |mail: &&SentMail| plain(&mail.to) == plain(to) && plain(&mail.text).contains(&plain(phrase.unwrap_or("")));
    let start = Instant::now();
    loop {
        let Some(outbox) = instance.mail().await? else {
            return Ok(Err((
                Cause::Refused,
                "mail can be read only in a project whose back end Vibeproof serves".into(),
            )));
        };
        if let Some(mail) = outbox.iter().rfind(fits) {
            let link = mail.text.split_whitespace().find_map(|word| Url::parse(word).ok().filter(Url::has_host));
            return Ok(match link {
                _ if !wants_link => Ok(None),
                Some(link) => Ok(Some(link[Position::BeforePath..].into())),
                None => Err((Cause::Unmet, "that mail has no link".into())),
            });
        }
        if start.elapsed() > PATIENCE {
            let sent: Vec<_> = outbox
                .iter()
                .rev()
                .map(|mail| format!("to {}: {}", mail.to, excerpt(&plain(&mail.text), 160)))
                .collect();
            let sent = if sent.is_empty() { "nothing".into() } else { sent.join("; ") };
            return Ok(Err((Cause::Unmet, format!("no such mail was sent. The outbox has {sent}"))));
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
