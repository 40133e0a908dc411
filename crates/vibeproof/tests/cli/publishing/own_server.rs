//! What publishing refuses, takes along and serves, here and on a remote server.

use std::io::Read;

use reqwest::Method;
use serde_json::{Value, json};

use super::club::*;
use crate::product::{Product, Ran};
use crate::studio::served::Served;
use crate::studio::visitor::Visitor;
use crate::tally::until;

fn refused(ran: Ran, code: i32, cause: &str) {
    assert!(ran.code == code && ran.json["error"].as_str().unwrap().contains(cause), "{cause}: {ran:?}");
}

fn migration(number: u32, sql: &str) -> Value {
    json!({ "files": { format!("supabase/migrations/000{number}_more.sql"): sql } })
}

#[tokio::test]
async fn real_data_comes_along_and_no_migration_loses_it_unasked() {
    let club = Club::new("", |product| product).await;
    let ada = token(club.preview("POST /auth/v1/signup"), "ada").await;
    let text = "Line \"one\",\nligne é\n\\.";
    assert_eq!(
        answer(club.preview("POST /rest/v1/posts").bearer_auth(&ada).json(&json!({ "body": text, "topic": 1 })))
            .await
            .0,
        201
    );
    assert_eq!(
        answer(club.preview("POST /storage/v1/object/photos/a.bin").bearer_auth(&ada).body(vec![0, 255, 7])).await.0,
        200
    );

    refused(club.product.run(&["publish", "club"]).await, 1, "--insist");
    refused(club.product.run(&["publish", "club", "--insist"]).await, 2, "owner's email");
    refused(club.publish(&["--domain", "example.com/club"]).await, 2, "host name");
    assert_eq!(answer(club.live("GET /")).await.0, 404);
    let published = club.publish(&["--with-preview-data", "--domain", " https://Club.Example.com/ "]).await;
    assert_eq!(published.json["domain"], "club.example.com", "{published:?}");
    assert_eq!(
        (club.live_cells("public.posts", 3).await, club.live_cells("public.topics", 1).await),
        (vec![text.into()], vec!["Used".into()])
    );
    assert_eq!(club.live_cells("public.profiles", 1).await.len(), 2);
    assert_eq!(answer(club.live("GET /auth/v1/user").bearer_auth(&ada)).await.0, 403);
    let ada = token(club.to("club.example.com", SIGN_IN), "ada").await;
    assert_eq!(
        club.live("GET /storage/v1/object/photos/a.bin").bearer_auth(&ada).send().await.unwrap().bytes().await.unwrap(),
        [0, 255, 7][..]
    );
    assert_eq!(
        answer(club.live("POST /rest/v1/posts").bearer_auth(&ada).json(&json!({ "body": "Only live" }))).await.0,
        201
    );
    assert_eq!(answer(club.live("GET /api/apps")).await.1, Value::Null);
    refused(club.publish(&["--with-preview-data"]).await, 2, "has live data already");

    let page = club.live("GET /deep/link").send().await.unwrap().text().await.unwrap();
    let script = page.split('"').find(|part| part.starts_with("/assets/") && part.contains("react-dom")).unwrap();
    let raw = vibeproof_http::client().no_proxy().no_gzip().build().unwrap();
    let headers = raw
        .execute(club.live(&format!("GET {script}")).header("accept-encoding", "gzip").build().unwrap())
        .await
        .unwrap()
        .headers()
        .clone();
    assert!(headers["content-encoding"] == "gzip" && headers["cache-control"].to_str().unwrap().contains("immutable"));
    assert_eq!(answer(club.live(&format!("GET {script}")).header("if-none-match", &headers["etag"])).await.0, 304);

    // Only the live data has a row that these two meet.
    club.edit(migration(2, "delete from posts where body = 'Only live';")).await;
    refused(club.publish(&[]).await, 1, "--allow-loss");
    club.edit(migration(3, "alter table posts add check (topic is not null) not valid; create unique index on profiles ((1)) where role = 'none';")).await;
    assert_eq!(club.live_cells("public.posts", 3).await.len(), 2);
    assert_eq!(club.publish(&["--allow-loss"]).await.json["version"], 3);
    let backups = club.product.run(&["backup", "club", "--list"]).await.json;
    let path = format!("apps/club/backups/{}", backups["backups"][0]["name"].as_str().unwrap());
    let download = club.served.send(Method::GET, &path, None).await.bytes().await.unwrap();
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(download)).unwrap();
    let mut contents = Vec::new();
    (0..archive.len()).for_each(|index| drop(archive.by_index(index).unwrap().read_to_end(&mut contents)));
    assert!(
        String::from_utf8_lossy(&contents).contains("Only live")
            && contents.windows(3).any(|bytes| bytes == [0, 255, 7])
    );
    refused(
        club.product.run(&["backup", "club", "--restore", club.product.write("a.zip", "text").to_str().unwrap()]).await,
        2,
        "cannot be used",
    );

    assert_eq!(club.served.send(Method::DELETE, "apps/club", None).await.status(), 400);
    club.product.run(&["unpublish", "club"]).await;
    assert_eq!(answer(club.live("GET /rest/v1/posts")).await.0, 404);
    club.publish(&[]).await;
    assert_eq!(club.live_cells("public.posts", 3).await, [text]);
    club.product.run(&["unpublish", "club"]).await;
    assert_eq!(club.served.send(Method::DELETE, "apps/club", None).await.status(), 204);
    assert!(!club.product.folder().join("home/backups").join(&club.id).exists());
}

#[tokio::test]
async fn a_hole_is_refused_whoever_insists() {
    let product = Product::new().with("VIBEPROOF_OWNER_PASSWORD", PASSWORD);
    product.write("club/package.json", r#"{ "dependencies": { "react": "^19", "react-dom": "^19" } }"#);
    product.write("club/src/App.tsx", "export default function App() { return <h1>A club with a hole</h1>; }");
    product.write(
        "club/supabase/migrations/1.sql",
        "create table notes (id int primary key, user_id uuid references auth.users, body text);",
    );
    product.write("club/supabase/seed.sql", "insert into auth.users (email) values ('a@example.com'); insert into notes select 1, id, 'Mine' from auth.users;");
    product.run(&["import", "club"]).await;
    refused(product.run(&["publish", "club", "--insist", "--owner", "olga@example.com"]).await, 2, "a hole");
}

#[tokio::test]
async fn the_studio_publishes_and_a_visitors_error_reaches_the_fixer_without_their_words() {
    let club = Club::with_page(
        PAGE,
        "",
        &[file("App.tsx", &PAGE.replace("throw new Error", "return void String"))],
        |product| product,
    )
    .await;
    let mut owner = Visitor::at(&club.served.url(&format!("/apps/{}", club.id))).await;
    let fill = format!(
        "- fill: {{ into: Your email, text: olga@example.com }}\n- fill: {{ into: A password for this app, text: {PASSWORD} }}"
    );
    owner
        .does(&format!(
            "- click: {{ role: button, name: Publish }}\n{fill}\n- check: Publish it though it is not verified"
        ))
        .await;
    owner.is_accessible().await;
    owner.does("- click: Publish now\n- see: { role: dialog, name: Version 1 is live }\n- click: Close").await;

    let mut ada = Visitor::at(club.served.get("apps/club/publication").await["url"].as_str().unwrap()).await;
    ada.does(&(sign_up_steps("ada") + "- fill: { into: Post, text: Crash for Wilhelmina 0171 }")).await;
    assert!(ada.page.run(&vibeproof_spec::parse_steps("- press: Enter").unwrap()[0]).await.is_err());
    let error = until("the report", async || {
        club.served.get("apps/club/publication").await["errors"][0]["error"].as_str().map(str::to_owned)
    })
    .await;
    assert!(error.starts_with("Error: Cannot post Crash for Xxxxxxxxxx 9999\n    at "), "{error}");
    owner.does("- reload\n- click: Back up now\n- see: Restore tested\n- see: Crash for Xxxxxxxxxx").await;
    owner.is_accessible().await;
    owner.does("- click: Send to the fixer\n- see: Publish version 2\n- click: { role: tab, name: Data }\n- click: Published").await;
    owner.does("- click: { role: button, has: Accounts }\n- see: ada@example.com").await;
    owner.is_accessible().await;
    let prompts = club.vendor.requests();
    assert!(
        prompts.iter().any(|it| it.mentions("Xxxxxxxxxx") && it.mentions("App.tsx:17"))
            && !prompts.iter().any(|it| it.mentions("Wilhelmina"))
    );
}

#[tokio::test]
async fn a_remote_server_takes_the_version_and_its_data() {
    let far = Product::new().with("VIBEPROOF_TOKEN", TOKEN);
    let remote = Served::quick(&far).await;
    let mut club = Club::new("", |product| product).await;
    let ada = token(club.preview("POST /auth/v1/signup"), "ada").await;
    answer(club.preview("POST /rest/v1/posts").bearer_auth(&ada).json(&json!({ "body": "From home" }))).await;
    club.edit(migration(2, "alter table posts add stars int;")).await;
    club.product = club
        .product
        .with("VIBEPROOF_REMOTE_URL", format!("http://127.0.0.1:{}", remote.port))
        .with("VIBEPROOF_REMOTE_SECRET", TOKEN);

    let published = club.publish(&["--to", "remote", "--with-preview-data"]).await;
    let host = published.json["url"]
        .as_str()
        .unwrap_or_else(|| panic!("{published:?}"))
        .trim_start_matches("http://")
        .to_owned();
    let posts = async || answer(remote.get_from(&host, "/rest/v1/posts?select=body,stars")).await;
    assert_eq!(posts().await, (200, json!([{ "body": "From home", "stars": null }])));
    assert_eq!(club.publish(&["--to", "remote", "--version", "1"]).await.code, 0);
    assert_eq!(club.product.run(&["rollback", "club", "--to", "remote"]).await.code, 0);
    refused(club.product.run(&["rollback", "club", "--to", "remote"]).await, 2, "before this one");
    club.product.run(&["unpublish", "club", "--to", "remote"]).await;
    assert_eq!(posts().await.0, 404);
}

#[tokio::test]
async fn a_server_takes_one_backup_a_day() {
    let club = Club::new("", |product| product).await;
    assert_eq!(club.publish(&[]).await.code, 0);
    let daily = async || {
        let listed = club.product.run(&["backup", "club", "--list"]).await.json;
        listed["backups"].as_array().unwrap().iter().filter(|backup| backup["occasion"] == "daily").count()
    };
    let _servers = tokio::join!(Served::quick(&club.product), Served::quick(&club.product));
    until("the daily backup", async || (daily().await > 0).then_some(())).await;
    // This waits for the lock that a second daily backup would hold.
    assert_eq!(club.product.run(&["backup", "club"]).await.code, 0);
    assert_eq!(daily().await, 1);
}
