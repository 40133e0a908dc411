//! Delivers a published app's outbox through the owner's SMTP server.

use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use url::Url;
use vibeproof_backend::{Mail, OWNER};

use super::{LiveApp, Publisher};
use crate::{EngineError, Result, Settings};

const SERVER: &str = "VIBEPROOF_SMTP_URL";
const SENDER: &str = "VIBEPROOF_MAIL_FROM";
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    /// It may hold a password.
    pub(super) server: Url,
    pub(super) sender: Mailbox,
}

impl Mailer {
    pub fn from_settings(settings: &Settings) -> Result<Option<Self>> {
        let Some(typed) = settings.variable(SERVER) else { return Ok(None) };
        let malformed = || {
            EngineError::input(format!(
                "{SERVER} must be like smtp://USER:PASSWORD@HOST:587, or smtps://… for port 465"
            ))
        };
        let mut server = Url::parse(typed.trim()).map_err(|_| malformed())?;
        // A password and links that sign in travel in the clear only within this machine.
        let is_local = matches!(server.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if server.scheme() == "smtp" && !is_local {
            server.set_query(Some("tls=required"));
        }
        vibeproof_http::install_tls();
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(server.as_str()).map_err(|_| malformed())?;
        let sender = settings.variable(SENDER).and_then(|sender| sender.trim().parse().ok());
        let sender = sender
            .ok_or_else(|| EngineError::input(format!("{SERVER} needs {SENDER}, the address that mail comes from")))?;
        Ok(Some(Self { transport: transport.timeout(Some(PATIENCE)).build(), server, sender }))
    }

    /// Whether the server answers and takes the login.
    pub async fn check(&self) -> std::result::Result<(), String> {
        self.transport.test_connection().await.map(drop).map_err(|error| error.to_string())
    }

    pub(super) async fn deliver(&self, publisher: Publisher<'_>, app: &LiveApp) -> Result<()> {
        let Some(backend) = publisher.live_backend(app).await? else { return Ok(()) };
        while let Some(mail) = backend.next_mail().await? {
            let title = publisher.engine.apps().get(&app.id).await?.title;
            let recipient =
                app.publication.owner_email.as_ref().filter(|_| mail.recipient == OWNER).unwrap_or(&mail.recipient);
            let failure = self.send(title, recipient, &mail).await.err().map(|error| error.to_string());
            backend.report_delivery(&mail, failure.clone()).await?;
            if failure.is_some() {
                // The other apps get their turn, in case this one's server is slow to fail.
                app.look_for_mail();
                break;
            }
        }
        Ok(())
    }

    async fn send(
        &self,
        title: String,
        recipient: &str,
        mail: &Mail,
    ) -> std::result::Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let name = self.sender.name.clone().unwrap_or(title.replace(char::is_control, " "));
        let mut message = Message::builder().from(Mailbox::new(Some(name), self.sender.email.clone()));
        if let Some(address) = mail.reply_to.as_ref().and_then(|typed| typed.trim().parse().ok()) {
            message = message.reply_to(Mailbox::new(None, address));
        }
        let id = format!("<{}@{}>", uuid::Uuid::new_v4(), self.sender.email.domain());
        let message = message.to(Mailbox::new(None, recipient.parse()?)).subject(&mail.subject).message_id(Some(id));
        let message = message.header(ContentType::TEXT_PLAIN).body(mail.body.clone())?;
        tokio::time::timeout(PATIENCE * 2, self.transport.send(message)).await??;
        Ok(())
    }
}
