//! Mail: through a real SMTP server once an app is published, and in an outbox in checks.

use serde_json::json;

use super::club::*;
use crate::product::Product;
use crate::serving::free_port;
use crate::tally::until;

const SQL: &str = "create function contact(message text, sender text) returns void language sql security definer set search_path = public
  return mail.send_to_owner('From the site: ' || message, message, sender);
create function invite(address text) returns uuid language sql security definer set search_path = public
  return (select mail.invite(address) from profiles where id = auth.uid() and role = 'admin');";

/// What the SMTP server has taken for that address, with quoted-printable undone as far as links need it.
fn delivered(product: &Product, to: &str) -> Vec<String> {
    let files = std::fs::read_dir(product.folder().join("mail/new")).into_iter().flatten();
    let texts =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().replace("=\n", "").replace("=3D", "="));
    texts.filter(|text| text.contains(&format!("X-RcptTo: {to}@example.com\n"))).collect()
}

#[tokio::test]
async fn mail_reaches_only_accounts_and_the_owner_at_a_limited_rate() {
    let port = free_port();
    let settings = |product: Product| {
        product
            .with("VIBEPROOF_SMTP_URL", format!("smtp://127.0.0.1:{port}"))
            .with("VIBEPROOF_MAIL_FROM", "apps@example.com")
    };
    let club = Club::new(&file("supabase/migrations/0002_mail.sql", SQL), settings).await;
    let mut server = tokio::process::Command::new("aiosmtpd");
    server
        .args(["-n", "-l", &format!("127.0.0.1:{port}"), "-c", "aiosmtpd.handlers.Mailbox"])
        .arg(club.product.folder().join("mail"));
    let server = server.kill_on_drop(true).spawn().expect("scripts/setup --tests installs aiosmtpd");
    until("SMTP", async || std::net::TcpStream::connect(("127.0.0.1", port)).ok()).await;
    assert_eq!(club.publish(&[]).await.code, 0);
    let follow = async |to: &str, subject: &str| {
        let mail =
            until(subject, async || delivered(&club.product, to).into_iter().find(|it| it.contains(subject))).await;
        let link = mail.split_whitespace().find_map(|word| word.find("/auth/v1/verify").map(|at| &word[at..])).unwrap();
        let response = club.live(&format!("GET {link}")).send().await.unwrap();
        assert!(response.headers()["location"].to_str().unwrap().contains("access_token="), "{mail}");
    };

    assert!(answer(club.live("POST /auth/v1/signup").json(&account("ada"))).await.1["access_token"].is_null());
    assert_eq!(answer(club.live(SIGN_IN).json(&account("ada"))).await.1["error_code"], "email_not_confirmed");
    follow("ada", "Subject: Confirm your address").await;
    let (ada, olga) = (token(club.live(SIGN_IN), "ada").await, token(club.live(SIGN_IN), "olga").await);
    answer(club.live("POST /auth/v1/recover").json(&account("ada"))).await;
    follow("ada", "Subject: Reset your password").await;

    // Somebody else has reserved Ben's address, and must not get the account that he is invited to.
    answer(club.live("POST /auth/v1/signup").json(&account("ben"))).await;
    let invite = |token: &str, name: &str| {
        club.live("POST /rest/v1/rpc/invite")
            .bearer_auth(token)
            .json(&json!({ "address": format!("{name}@example.com") }))
    };
    assert!(answer(invite(&ada, "cy")).await.1.is_null() && answer(invite(&olga, "ben")).await.1.is_string());
    follow("ben", "Subject: You are invited").await;
    assert_eq!(answer(club.live(SIGN_IN).json(&account("ben"))).await.0, 400);

    let message =
        json!({ "message": "Hello\r\nBcc: cy@example.com", "sender": "x@example.com\r\nBcc: cy@example.com" });
    for _ in 0..33 {
        assert!(answer(club.live("POST /rest/v1/rpc/contact").json(&message)).await.0 < 300);
    }
    until("the limit", async || (club.served.get("apps/club/publication").await["waiting_mail"] == 3).then_some(()))
        .await;
    assert_eq!([delivered(&club.product, "olga").len(), delivered(&club.product, "cy").len()], [30, 0]);

    drop(server);
    until("its end", async || std::net::TcpStream::connect(("127.0.0.1", port)).err()).await;
    answer(club.live("POST /auth/v1/recover").json(&account("ada"))).await;
    until("the failure", async || club.served.get("apps/club/publication").await["mail_failure"].as_str().map(drop))
        .await;
}

#[tokio::test]
async fn a_step_reads_the_outbox_and_follows_a_link() {
    let product = Product::new();
    product.write("app/App.tsx", PAGE);
    product.write("app/supabase/migrations/1.sql", include_str!("../fixtures/club/club.sql"));
    let ask = sign_up_steps("ada")
        + "- click: Sign out\n- click: Sign in\n- click: Forgot your password?\n- fill: { into: Email, text: ada@example.com }\n- click: Send me a link\n";
    let scenario = |id, steps| format!("**Scenario {id}:** reset (FR-{id})\n```yaml\n{ask}{steps}\n```\n");
    let good =
        scenario(1, "- mail: { to: Ada@example.com, text: reset your password, open: true }\n- see: New password");
    product.write(
        "spec.md",
        format!(
            "## Requirements\n- FR-1: A link resets it.\n- FR-2: Ben is told.\n## Scenarios\n{good}{}",
            scenario(2, "- mail: { to: ben@example.com }")
        ),
    );
    let report = product.run(&["check", "--spec", "spec.md", "--project", "app", "--no-probe"]).await.json;
    assert_eq!([0, 1].map(|at| report["requirement_results"][at]["status"].clone()), ["PASS", "FAIL"], "{report:#}");
    assert!(report["checks"][1]["failure"]["message"].as_str().unwrap().contains("to ada@example.com"));
}
