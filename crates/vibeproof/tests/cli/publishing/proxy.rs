//! The manual's set-up: Caddy in front, apps on a second domain, and visitors who stay through every change.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::club::*;
use crate::serving::free_port;
use crate::studio::visitor::Visitor;
use crate::tally::until;

fn caddy(club: &Club, port: u16) -> tokio::process::Child {
    let manual = include_str!("../../../../../docs/server.md");
    let config = manual.split("```caddyfile\n").nth(1).unwrap().split("```").next().unwrap();
    let local = format!(
        "{{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\nhttps_port {port}\nhttp_port {}\n",
        free_port()
    );
    let config = club
        .product
        .write("Caddyfile", config.replacen("{\n", &local, 1).replace("4747", &club.served.port.to_string()));
    let mut caddy = tokio::process::Command::new("caddy");
    caddy
        .args(["run", "--config"])
        .arg(config)
        .env_clear()
        .env("HOME", club.product.folder())
        .env("PATH", std::env::var_os("PATH").unwrap());
    caddy.stderr(std::process::Stdio::null()).kill_on_drop(true).spawn().expect("scripts/setup --tests installs Caddy")
}

#[tokio::test]
async fn two_visitors_lose_no_row_through_a_migration_a_rollback_and_a_restore() {
    let port = free_port();
    let second =
        file("App.tsx", &PAGE.replace("<h1>Club", "<h1>Starred club").replace("{ body }", "{ body, stars: 5 }"))
            + &file(
                "supabase/migrations/0002_stars.sql",
                "alter table posts add stars int not null default 3; select pg_sleep(0.5);",
            );
    let club = Club::with_page(PAGE, "", &[second], |product| {
        product.write(
            "home/config.toml",
            format!(
                "[server]\npublic_url = \"https://studio.first.localhost:{port}\"\napps_domain = \"second.localhost\""
            ),
        );
        product.with("VIBEPROOF_TOKEN", TOKEN)
    })
    .await;
    let _caddy = caddy(&club, port);
    let url = club.publish(&[]).await.json["url"].as_str().unwrap().to_owned();
    assert_eq!(url, format!("https://{}--live.second.localhost:{port}", club.id));
    let (host, address) = (format!("{}--live.second.localhost", club.id), ([127, 0, 0, 1], port).into());
    let client = vibeproof_http::client().no_proxy().tls_danger_accept_invalid_certs(true).resolve(&host, address);
    let client = client.resolve("nobody.second.localhost", address).build().unwrap();
    until("the proxy", async || client.get(&url).send().await.ok()?.error_for_status().ok()).await;
    assert!(client.get(format!("https://nobody.second.localhost:{port}")).send().await.is_err());

    let (mut ada, mut ben) = (Visitor::at(&url).await, Visitor::at(&url).await);
    ada.does(&(sign_up_steps("ada") + &post_steps("First"))).await;
    ben.does(&(sign_up_steps("ben") + "- see: First\n- not_see: A sample")).await;
    assert_eq!(club.live_cells("public.profiles", 1).await.iter().filter(|role| *role == "admin").count(), 1);

    club.edit(json!({ "instruction": "Add stars" })).await;
    ben.does("- reload\n- see: First\n- not_see: Starred club").await;
    let (owner, is_done) =
        (token(client.post(format!("{url}/auth/v1/token?grant_type=password")), "olga").await, AtomicBool::new(false));
    let writing = async {
        let mut written = 0;
        while !is_done.load(Ordering::Relaxed) {
            let write =
                client.post(format!("{url}/rest/v1/posts")).bearer_auth(&owner).json(&json!({ "body": "load" }));
            assert_eq!((answer(write).await.0, answer(client.get(&url)).await.0), (201, 200));
            written += 1;
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        written
    };
    let changing = async {
        let (published, ()) =
            tokio::join!(club.publish(&[]), ada.does("- fill: { into: Post, text: Meanwhile }\n- press: Enter"));
        assert_eq!(published.json["version"], 2, "{published:?}");
        ben.does(&("- see: Meanwhile\n- reload\n- see: Starred club\n".to_owned() + &post_steps("With stars"))).await;
        ada.does("- see: With stars").await;
        assert_eq!(club.product.run(&["rollback", "club"]).await.json["version"], 1);
        ben.does(
            &("- reload\n- see: With stars\n- not_see: Starred club\n".to_owned()
                + &post_steps("Back again")
                + "- see: Back again"),
        )
        .await;
        is_done.store(true, Ordering::Relaxed);
    };
    let (written, ()) = tokio::join!(writing, changing);
    let rows =
        async || club.served.get(&format!("apps/{}--live/data/public.posts/rows", club.id)).await["total"].clone();
    assert_eq!(rows().await, written + 4);

    let backup = club.product.run(&["backup", "club"]).await.json;
    ada.does(&(post_steps("Spam") + "- see: { role: listitem, has: Spam }")).await;
    let replaced = club.product.run(&["backup", "club", "--restore", backup["name"].as_str().unwrap()]).await;
    assert_eq!(rows().await, written + 4, "{replaced:?}");
    ben.does("- reload\n- see: Back again\n- not_see: Spam\n- see: Sign out").await;
    club.product.run(&["backup", "club", "--restore", replaced.json["path"].as_str().unwrap()]).await;
    ben.does(&("- reload\n- see: Spam\n".to_owned() + &post_steps("Last"))).await;
    ada.does("- see: Last").await;
    assert_eq!(rows().await, written + 6);
}
