//! Publishing on Netlify and hosted Supabase, against their stand-ins.

use reqwest::Method;
use serde_json::json;

use super::club::*;
use super::stand_ins::{Trouble, VENDOR_TOKEN, Vendors};
use crate::product::Product;
use crate::studio::visitor::Visitor;
use crate::tally::{SOUND, models, product, until};

fn with_vendors(product: Product, vendors: &Vendors) -> Product {
    let product = product
        .with("NETLIFY_AUTH_TOKEN", VENDOR_TOKEN)
        .with("VIBEPROOF_NETLIFY_API", format!("{}/netlify", vendors.url));
    let product = product
        .with("SUPABASE_ACCESS_TOKEN", VENDOR_TOKEN)
        .with("VIBEPROOF_SUPABASE_API", format!("{}/supabase", vendors.url));
    product.with("VIBEPROOF_SUPABASE_PROJECT_URL", &vendors.url)
}

#[tokio::test]
async fn an_interrupted_publish_goes_on_and_touches_only_what_it_made() {
    let vendors = Vendors::start().await;
    let function = file(
        "supabase/functions/hello/index.ts",
        "Deno.serve(() => new Response(Deno.env.get(\"KEY\") ? \"yes\" : \"no\"));",
    );
    let club = Club::with_page(PAGE, &function, &[], |product| with_vendors(product, &vendors)).await;
    club.served.send(Method::PATCH, "apps/club/secrets", Some(json!({ "KEY": "a-secret-value" }))).await;
    vendors.state.lock().unwrap().troubles = vec![
        ("POST /sites", Trouble::LoseAnswer),
        ("POST /v1/projects", Trouble::Stall),
        ("/database/query", Trouble::Refuse(429)),
        ("/config/auth", Trouble::Refuse(403)),
        ("/files/index.html", Trouble::Refuse(503)),
    ];
    let mut stalled = club
        .product
        .command(&["publish", "club", "--insist", "--to", "netlify", "--owner", "olga@example.com"])
        .spawn()
        .unwrap();
    until("the project", async || (vendors.state.lock().unwrap().projects.len() > 150).then_some(())).await;
    stalled.kill().await.unwrap();
    let refused = club.publish(&["--to", "netlify"]).await;
    assert!(refused.code == 3 && refused.stderr.contains("Supabase answered 403 Forbidden: Not now"), "{refused:?}");
    let published = club.publish(&["--to", "netlify"]).await;
    assert_eq!((published.code, &published.json["url"]), (0, &json!(vendors.url)), "{published:?}");

    Visitor::at(&vendors.url)
        .await
        .does(&(sign_up_steps("ada") + &post_steps("Hosted") + "- see: Posted\n- not_see: A sample"))
        .await;
    let admin = sqlx::query_scalar::<_, String>(
        "select email::text from auth.users join profiles p using (id) where p.role = 'admin'",
    );
    assert_eq!(admin.fetch_all(vendors.backend.database().pool()).await.unwrap(), ["olga@example.com"]);
    let code: String = vendors.site().iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect();
    assert!(
        code.contains("sb_publishable_ours") && !code.contains("sb_secret_ours") && !code.contains("a-secret-value")
    );
    let state = vendors.state.lock().unwrap();
    assert_eq!((&state.invalid, state.sites.len(), state.projects.len(), state.troubles.len()), (&vec![], 151, 151, 0));
    let sent = |end: &str| &state.log.iter().rfind(|(line, _)| line.ends_with(end)).unwrap().1;
    assert_eq!(
        (&sent("/secrets")[0]["name"], &sent("/functions/deploy")["metadata"]["name"]),
        (&json!("KEY"), &json!("hello"))
    );
}

#[tokio::test]
async fn a_verified_app_is_checked_at_its_address_and_goes_back() {
    let (vendors, vendor) = (Vendors::start().await, models([SOUND.reply(), SOUND.titled("Second").reply()]).await);
    let product = with_vendors(product(&vendor), &vendors);
    product.run(&["create", "tools/tally"]).await;
    let run = async |command| product.run(&[command, "tools/tally", "--to", "netlify"]).await;
    let first = run("publish").await;
    assert_eq!((first.code, &first.json["failures"]), (0, &json!([])), "{first:?}");
    let site = vendors.site();
    product.run(&["edit", "tools/tally", "Call it Second"]).await;
    assert!(run("publish").await.json["version"] == 2 && vendors.site() != site);
    assert!(run("rollback").await.json["version"] == 1 && vendors.site() == site);
    assert!(run("unpublish").await.code == 0 && vendors.state.lock().unwrap().is_disabled);
    assert_eq!(vendors.state.lock().unwrap().invalid, [""; 0]);

    let wrong =
        product.with("NETLIFY_AUTH_TOKEN", "a-wrong-token").run(&["publish", "tools/tally", "--to", "netlify"]).await;
    assert!(
        wrong.code == 3 && wrong.stderr.contains("check its token") && !wrong.stderr.contains("a-wrong-token"),
        "{wrong:?}"
    );
}
