//! A server that others can reach: the access token, shared apps, and the rate limit.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::served::Served;
use super::visitor::Visitor;
use crate::product::Product;
use crate::tally::*;

const TOKEN: &str = "a-token-for-the-tests";

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn it_does_not_listen_beyond_loopback_without_a_good_token() {
    for product in [Product::new(), Product::new().with("VIBEPROOF_TOKEN", "short")] {
        let ran = product.run(&["serve", "--bind", "0.0.0.0", "--port", "0"]).await;
        assert!(ran.code == 2 && ran.stderr.contains("access token"), "{ran:?}");
    }
}

#[tokio::test]
async fn only_shared_apps_open_without_the_token_and_runs_are_rate_limited() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor).with("VIBEPROOF_TOKEN", TOKEN);
    let config = "public_url = 'https://studio.test'\napps_domain = '*.apps.test'\nruns_per_hour = 2";
    product.write("home/config.toml", format!("[server]\n{config}"));
    let mut served = Served::quick(&product).await;
    served.token = Some(TOKEN);
    let id = served.made("tools/tally").await;

    for path in ["/api/apps", "/api/openapi.json", "/api/relay", "/metrics"] {
        assert_eq!(
            status(served.get_from("studio.test", path).bearer_auth("not-the-right-token")).await,
            401,
            "{path}"
        );
    }
    let visit = served.get_from("studio.test", "/create/a/b").header("sec-fetch-site", "none");
    visit.header("sec-fetch-dest", "document").send().await.unwrap();
    assert_eq!(served.get("apps").await.as_array().unwrap().len(), 1);

    let (host, pinned) = (format!("{id}.apps.test"), format!("{id}--v1.apps.test"));
    let address = served.get(&format!("apps/{id}/address")).await;
    let entrance = address["entrance"].as_str().unwrap().strip_prefix(&format!("https://{host}")).unwrap();
    let entered = served.get_from(&host, entrance).send().await.unwrap();
    let cookie = entered.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_eq!(status(served.get_from(&host, "/")).await, 401);
    assert_eq!(status(served.get_from(&host, "/deep/link").header("cookie", cookie)).await, 200);
    assert_eq!(status(served.get_from("studio.test", "/api/apps").header("cookie", cookie)).await, 401);

    for (shared, expected) in [(true, 200), (false, 401)] {
        served.send(Method::PATCH, &format!("apps/{id}"), Some(json!({ "shared": shared }))).await;
        assert_eq!(status(served.get_from(&host, "/")).await, expected);
        assert_eq!(status(served.get_from(&pinned, "/")).await, 401);
    }

    assert_eq!(served.post("apps", json!({ "request": "tools/tally" })).await["run"], json!(null));
    served.made("tools/second").await;
    let refused = served.send(Method::POST, "apps", Some(json!({ "request": "tools/third" }))).await;
    assert!(refused.status() == 429 && refused.headers().contains_key("retry-after"));
}

#[tokio::test]
async fn the_owner_signs_in_and_sees_a_private_app() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor).with("VIBEPROOF_TOKEN", TOKEN);
    let served = Served::quick(&product).await;
    let steps = format!(
        "- fill: {{ into: Access token, text: wrong }}\n- press: Enter\n- see: not this server's access token\n\
         - fill: {{ into: Access token, text: {TOKEN} }}\n- press: Enter\n- click: Make it\n- see: 'Count: 0'\n\
         - click: Share\n- see: Each visitor gets their own copy\n- click: Close\n\
         - click: Vibeproof home\n- click: Sign out\n- see: Access token"
    );
    Visitor::at(&served.url("/create/tools/tally")).await.does(&steps).await;
}
