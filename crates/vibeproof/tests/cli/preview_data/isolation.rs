//! An app's data reaches that app alone, on every server, and outlives a crash.

use serde_json::json;

use super::*;
use crate::serving::{TOKEN, background};
use crate::soak::postgres::Postgres;
use crate::studio::visitor::Visitor;
use crate::tally::{SOUND, models, product, until};

const ROOM: &str = r#"import { useEffect, useState } from "react";
import { supabase } from "@/integrations/supabase/client";

const room = supabase.channel("room");
export default function App() {
  const [heard, setHeard] = useState("nothing");
  const [people, setPeople] = useState(0);
  useEffect(() => {
    room
      .on("postgres_changes", { event: "INSERT", schema: "public", table: "notes" }, (change) => setHeard(change.new.body))
      .on("broadcast", { event: "wave" }, () => setHeard("a wave"))
      .on("presence", { event: "sync" }, () => setPeople(Object.keys(room.presenceState()).length))
      .subscribe((state) => state === "SUBSCRIBED" && room.track({}));
    Object.assign(window, { wave: () => void room.send({ type: "broadcast", event: "wave", payload: {} }) });
  }, []);
  return <main><h1>{people} here</h1><p>Heard {heard}</p></main>;
}"#;

#[tokio::test]
async fn an_app_with_no_back_end_starts_no_postgres() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/tally").await;
    assert_eq!(status(to_app(&served, &id, "POST /rest/v1/notes")).await, 405);
    assert_eq!(served.send(Method::DELETE, &format!("apps/{id}"), None).await.status(), 204);
    assert!(!product.folder().join("home/postgres").exists());
}

#[tokio::test]
async fn data_is_as_private_as_the_pages_and_no_other_app_or_version_reaches_it() {
    let vendor = models([app("Notes", &[(1, NOTES)])]).await;
    let product = product(&vendor).with("VIBEPROOF_TOKEN", TOKEN);
    let mut served = Served::quick(&product).await;
    served.token = Some(TOKEN);
    let id = served.made("tools/notes").await;
    let fork = served.post(&format!("apps/{id}/versions/1/fork"), json!({})).await;
    let (other, pinned, read) = (fork["id"].as_str().unwrap(), format!("{id}--v1"), "GET /rest/v1/notes");
    for line in [read, "POST /auth/v1/signup", "GET /storage/v1/bucket", "GET /realtime/v1/websocket"] {
        assert_eq!(status(to_app(&served, &id, line)).await, 401, "{line}");
    }
    for app in [&id, other] {
        served
            .send(Method::PATCH, &format!("apps/{app}"), Some(json!({ "shared": true })))
            .await
            .error_for_status()
            .unwrap();
    }
    add_note(&served, &id, json!({ "body": "a" })).await;
    assert_eq!(notes(&served, other).await, json!([]));
    assert_eq!(status(to_app(&served, &pinned, read)).await, 401);
    let trial = to_app(&served, &pinned, "POST /rest/v1/notes").bearer_auth(TOKEN).json(&json!({ "body": "b" }));
    assert_eq!(status(trial).await, 201);
    assert_eq!(notes(&served, &id).await, json!([{ "id": 1, "body": "a", "tag": null }]));

    let session = sign_up(&served, &id).await;
    let token = session["access_token"].as_str().unwrap();
    assert_eq!(status(to_app(&served, &id, read).bearer_auth(token)).await, 200);
    assert_eq!(status(to_app(&served, other, read).bearer_auth(token)).await, 401);
    assert_eq!(status(served.request(Method::GET, "/api/apps").bearer_auth(token)).await, 401);
    for line in [read, "POST /rest/v1/notes", "GET /realtime/v1/websocket"] {
        assert_eq!(status(to_app(&served, &id, line).header("sec-fetch-site", "same-site")).await, 403, "{line}");
        assert_eq!(status(to_app(&served, &id, line).header("origin", origin(&served, other))).await, 403, "{line}");
    }
}

#[tokio::test]
async fn a_killed_server_leaves_no_postgres_and_loses_no_row_and_a_deleted_app_leaves_none() {
    let vendor = models([app("Notes", &[(1, NOTES)])]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/notes").await;
    add_note(&served, &id, json!({ "body": "a" })).await;
    let data = product.folder().join("home/postgres/data");
    assert!(data.join("postmaster.pid").exists());
    served.kill().await;
    until("Postgres to end", async || (!data.join("postmaster.pid").exists()).then_some(())).await;

    let served = Served::quick(&product).await;
    assert_eq!(notes(&served, &id).await[0]["body"], "a");
    let databases = || std::fs::read_dir(data.join("base")).unwrap().count();
    let before = databases();
    assert_eq!(served.send(Method::DELETE, &format!("apps/{id}"), None).await.status(), 204);
    assert_eq!(databases(), before - 1);
}

#[tokio::test]
async fn servers_and_a_worker_with_no_shared_disk_share_rows_migrations_and_realtime() {
    let (vendor, postgres) = (
        models([reply(ROOM, &[(1, NOTES)]), reply(ROOM, &[(2, "alter table notes add day date;")])]).await,
        Postgres::start(),
    );
    let machine =
        || product(&vendor).with("VIBEPROOF_DATABASE_URL", &postgres.url).with("VIBEPROOF_BACKEND_URL", &postgres.url);
    let (machines, flags) = ([machine(), machine(), machine()], ["--level", "quick", "--no-worker"]);
    let (one, other) = (Served::start(&machines[0], &flags).await, Served::start(&machines[1], &flags).await);
    let _worker = background(&machines[2], &["worker"]);
    let id = one.made("tools/room").await;
    let (mut ada, mut ben) = tokio::join!(async { Visitor::at(&origin(&one, &id)).await }, async {
        Visitor::at(&origin(&other, &id)).await
    });
    ada.does("- see: 2 here").await;
    ben.does("- see: 2 here").await;
    add_note(&one, &id, json!({ "body": "a first note" })).await;
    ben.does("- see: Heard a first note").await;
    ben.reads::<bool>("(wave(), true)").await;
    ada.does("- see: Heard a wave").await;

    edit(&one, &id, "Add a day").await;
    add_note(&other, &id, json!({ "body": "b", "day": "2030-01-02" })).await;
    let rows = notes(&one, &id).await;
    assert_eq!((&rows[0]["body"], &rows[1]["day"]), (&json!("a first note"), &json!("2030-01-02")));
    assert!(machines.iter().all(|machine| !machine.folder().join("home/postgres").exists()));

    let misconfigured = product(&vendor).with("VIBEPROOF_DATABASE_URL", &postgres.url);
    let refusal = notes(&Served::start(&misconfigured, &flags).await, &id).await;
    assert!(refusal["error"].as_str().unwrap().contains("VIBEPROOF_BACKEND_URL"), "{refusal}");
}
