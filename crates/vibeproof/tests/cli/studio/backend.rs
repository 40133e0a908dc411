//! An app with a back end in the studio: two people, the Data tab, and who can do what.

use reqwest::Method;
use serde_json::{Value, json};
use vibeproof_model::scripted::{Answer, Vendor};

use super::served::Served;
use super::visitor::Visitor;
use crate::product::Product;
use crate::tally::*;

const TOKEN: &str = "a-token-for-the-tests";
const POSTS: &str = "apps/board/data/public.posts";

fn reply() -> Answer {
    let (app, sql) = (include_str!("../fixtures/board/App.tsx"), include_str!("../fixtures/board/board.sql"));
    Answer::text(format!("```tsx App.tsx\n{app}```\n\n```sql supabase/migrations/0001_board.sql\n{sql}```"))
}

/// A server with a token, and the id of its one app.
async fn serve(vendor: &Vendor, config: &str) -> (Product, Served, String) {
    let product = product(vendor).with("VIBEPROOF_TOKEN", TOKEN);
    product.write("home/config.toml", format!("[server]\n{config}"));
    let mut served = Served::quick(&product).await;
    served.token = Some(TOKEN);
    let id = served.made("board").await;
    (product, served, id)
}

async fn owner_at(served: &Served, path: &str) -> Visitor {
    let mut visitor = Visitor::at(&served.url(path)).await;
    visitor.does(&format!("- fill: {{ into: Access token, text: {TOKEN} }}\n- press: Enter")).await;
    visitor
}

#[tokio::test]
async fn two_people_share_the_data_and_the_owner_corrects_it() {
    let vendor = models([reply()]).await;
    let (_product, served, id) = serve(&vendor, "").await;
    let mut owner = owner_at(&served, &format!("/apps/{id}")).await;
    let two_people = r#"
- see: The first account to sign up becomes the admin
- click: Join Left
- see: Left is left@example.com
- click: Two people
- see: Right is a visitor
- not_see: becomes the admin
- click: Join Right
- click: Post Right
- see: Left sees <b>Right</b> says hello
- click: Post Left
- see: Right sees <b>Left</b> says hello
- click: Reset Right
- click: { role: tab, name: Settings }
- click: Save a copy now
- click: Restore this data
- reload
- see: Left is left@example.com
- see: Right is right@example.com
"#;
    owner.does(two_people).await;
    owner.is_accessible().await;
    assert_eq!(served.get("apps/board/storage").await[0]["entries"], json!({ "last-poster": "Left" }));

    owner.does("- click: { role: tab, name: Data }\n- click: { role: button, name: <b>Right</b> says hello }").await;
    owner.does("- fill: { into: { role: textbox, name: body }, text: Corrected }").await;
    let row = &served.get(&format!("{POSTS}/rows?search=right@")).await["rows"][0];
    let meanwhile = json!({ "key": row["key"], "column": "body", "was": row["cells"][2], "value": "Newer" });
    assert_eq!(served.send(Method::PATCH, &format!("{POSTS}/rows"), Some(meanwhile)).await.status(), 200);
    owner.does("- press: Enter\n- see: to “Newer”. Save again").await;
    owner.is_accessible().await;
    let changes = r#"
- click: { role: button, name: Save }
- see: { role: button, name: Corrected }
- click: Add a row
- select: { from: { role: combobox, name: user_id }, option: right@example.com }
- fill: { into: { role: textbox, name: body }, text: By hand }
- fill: { into: { role: textbox, name: stars }, text: "9" }
- press: Enter
- see: The app has a rule that stars >= 1
- fill: { into: { role: textbox, name: stars }, text: "5" }
- press: Enter
- see: 3 rows
- fill: { into: Search posts, text: RIGHT@ }
- see: 2 rows
- click: { role: tab, name: Preview }
- see: Left sees Corrected
- see: Right sees By hand
- click: Two people
- click: { role: tab, name: Data }
"#;
    owner.does(changes).await;
    owner.is_accessible().await;
    owner.does("- click: Use the dark theme\n- viewport: { width: 360, height: 667 }").await;
    owner.is_accessible().await;
    let mail_and_deletion = r#"
- click: Outbox
- click: Open in the preview
- see: Right is choosing a password
- click: { role: tab, name: Data }
- click: Accounts
- click: { name: Delete this row, in: { role: row, has: right@example.com } }
- see: This also deletes 2 rows of posts and 1 row of profiles
- click: Delete for good
- see: 1 row
- click: { role: tab, name: Preview }
- not_see: Left sees Corrected
- see: Left sees <b>Left</b> says hello
"#;
    owner.does(mail_and_deletion).await;

    let files = served.get("apps/board/data/storage.objects/rows?search=left@").await;
    let path = format!("apps/board/uploads/{}", files["rows"][0]["cells"][5].as_str().unwrap());
    let file = served.send(Method::GET, &path, None).await;
    assert_eq!(file.headers()["content-disposition"], "attachment; filename*=UTF-8''Left%20%C3%A9%2Ehtml");
    assert_eq!(file.text().await.unwrap(), "<h1>Hi</h1>");
    let csv = served.send(Method::GET, &format!("{POSTS}/csv"), None).await.text().await.unwrap();
    assert!(csv.contains(r#""left@example.com","<b>Left</b> says hello",,"#), "{csv}");
}

#[tokio::test]
async fn sharing_opens_both_origins_and_never_the_data_or_a_session() {
    let vendor = models([reply(), SOUND.reply()]).await;
    let (_product, served, id) =
        serve(&vendor, "public_url = 'https://studio.test'\napps_domain = '*.apps.test'").await;
    let (host, address) = (format!("{id}--p2.apps.test"), served.get("apps/board/address?second_person=true").await);
    let entrance = address["entrance"].as_str().unwrap().strip_prefix(&format!("https://{host}")).unwrap();
    let entered = served.get_from(&host, entrance).send().await.unwrap();
    let cookie = entered.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let status = async |host: &str, path: &str, cookie: &str| {
        served.get_from(host, path).header("cookie", cookie).send().await.unwrap().status()
    };
    assert_eq!(status(&host, "/rest/v1/posts", "").await, 401);
    assert_eq!(status(&host, "/rest/v1/posts", cookie).await, 200);
    served.send(Method::PATCH, "apps/board", Some(json!({ "shared": true }))).await;
    assert_eq!(status(&host, "/rest/v1/posts", "").await, 200);
    for path in ["data", "data/auth.users/rows", "data/public.posts/csv", "uploads/1"] {
        let path = format!("/api/apps/{id}/{path}");
        assert_eq!(status("studio.test", &path, cookie).await, 401);
        let page = served.get_from(&host, &path).send().await.unwrap();
        assert!(page.headers()["content-type"].to_str().unwrap().starts_with("text/html"), "{path}");
    }

    let session = json!({ "access_token": "a", "refresh_token": "r", "user": {} }).to_string();
    let entries = json!({ "sb-board-auth-token": "x", "own-key": session, "note": "refresh_token" });
    served.send(Method::POST, "apps/board/storage", Some(json!({ "version": 1, "entries": entries }))).await;
    assert_eq!(served.get("apps/board/storage").await[0]["entries"], json!({ "note": "refresh_token" }));

    served.made("tools/tally").await;
    for (path, status, reason) in [
        ("apps/tools%2Ftally/data", 404, "no back end"),
        ("apps/board/data/auth.sessions/rows", 404, "no table"),
        ("apps/board/data/public.posts/rows?sort=colour", 422, "no column"),
        ("apps/board/data/public.posts/rows?offset=-1", 400, "offset"),
        ("apps/board/uploads/1", 404, "no such file"),
    ] {
        let response = served.send(Method::GET, path, None).await;
        let found = (response.status().as_u16(), response.json::<Value>().await.unwrap());
        assert!(found.0 == status && found.1["error"].as_str().unwrap().contains(reason), "{path}: {found:?}");
    }
}

const SPEC_WITH_A_HOLE: &str = "# Board

## Requirements
- FR-001: A member posts, and others see it.

## Access
| Records | Read | Create | Change | Delete |
|---|---|---|---|---|
| posts | signed in | signed in | nobody | nobody |
| photos | its owner | signed in | its owner | its owner |

## Scenarios
**Scenario 1:** a post (FR-001)

```yaml
- as: Ada
- click: Join Left
- click: Post Left
- as: Ben
- see: says hello
```
";

#[tokio::test]
async fn the_terminal_and_the_proof_tab_say_who_can_do_what() {
    let vendor = Vendor::start(|request, _| match asked(request) {
        Asked::Author => reply(),
        _ => Answer::text(design_answers()),
    })
    .await;
    let product = product(&vendor);
    product.write("spec.md", SPEC_WITH_A_HOLE);
    let output = product.command(&["create", "board", "--spec", "spec.md", "--fixes", "0"]).output().await.unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "HOLE posts read meant: signed in found: even a visitor could",
        "create meant: signed in found: a signed-in person could, a visitor could not",
        "HELD profiles read meant: nobody (not listed) found: closed to every direct request",
        "GET /rest/v1/posts",
    ] {
        assert!(printed.contains(words), "{words}: {printed}\n{}", String::from_utf8_lossy(&output.stderr));
    }
    let served = Served::quick(&product).await;
    let mut owner = Visitor::at(&served.url("/apps/board?tab=proof")).await;
    owner.does("- see: 'Found: even a visitor could'\n- see: GET /rest/v1/posts").await;
    owner.is_accessible().await;

    let spec = SPEC_WITH_A_HOLE.replace("| posts | signed in", "| posts | anyone");
    let submitted = served.post("apps", json!({ "request": "open", "spec": spec, "level": "prototype" })).await;
    served.events(&submitted["run"], "").await;
    let steps = "- open: /apps/open?tab=proof\n- see: 'Meant: anyone'\n- see: 'Found: a visitor could'\n\
                 - click: 'FR-001 A member posts, and others see it. Pass'\n- see: As Ben";
    owner.does(steps).await;
    owner.is_accessible().await;
}
