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
         - click: Reload the app\n- see: 'Count: 0'\n\
         - click: Share\n- see: Each visitor gets their own copy\n- click: Close"
    );
    let mut visitor = Visitor::at(&served.url("/create/tools/tally")).await;
    visitor.does(&steps).await;
    let link: String = visitor.reads("document.querySelector('a[title=\"Open in a new tab\"]').href").await;
    assert_eq!(status(visit(&served, &link, "")).await, 401);
    visitor.does("- click: Vibeproof home\n- click: Sign out\n- see: Access token").await;
}

const STUDIO: &str = "vibeproof.localhost";

fn cookie_of(response: &reqwest::Response) -> String {
    response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

async fn sign_in(served: &Served) -> String {
    let request = served.request(Method::POST, "/api/session").json(&json!({ "token": TOKEN }));
    cookie_of(&request.send().await.unwrap())
}

/// A browser's request for an address that the server gave out.
fn visit(served: &Served, address: &str, cookie: &str) -> RequestBuilder {
    let url = reqwest::Url::parse(address).unwrap();
    let rest = address.strip_prefix(&url.origin().ascii_serialization()).unwrap();
    served.get_from(url.host_str().unwrap(), if rest.is_empty() { "/" } else { rest }).header("cookie", cookie)
}

async fn address(served: &Served, id: &str, session: &str) -> [String; 3] {
    let request = served.get_from(STUDIO, &format!("/api/apps/{id}/address")).header("cookie", session);
    let address: serde_json::Value = request.send().await.unwrap().json().await.unwrap();
    ["origin", "entrance", "link"].map(|field| address[field].as_str().unwrap().to_owned())
}

async fn server_with_an_app(product: &Product) -> (Served, String) {
    let mut served = Served::quick(product).await;
    served.token = Some(TOKEN);
    let id = served.made("tools/tally").await;
    (served, id)
}

#[tokio::test]
async fn signing_out_closes_the_studio_and_its_apps_on_every_server() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor).with("VIBEPROOF_TOKEN", TOKEN);
    let (first, id) = server_with_an_app(&product).await;
    let second = Served::quick(&product).await;
    let (session, other_device) = (sign_in(&first).await, sign_in(&first).await);
    let [origin, entrance, link] = address(&first, &id, &session).await;
    let app_cookie = cookie_of(&visit(&second, &entrance, "").send().await.unwrap());
    let [_, unused_entrance, _] = address(&first, &id, &session).await;
    let api = first.url("/api/apps");
    for (address, cookie) in [(&origin, &app_cookie), (&api, &session)] {
        assert_eq!(status(visit(&second, address, cookie)).await, 200);
    }

    assert_eq!(status(first.request(Method::DELETE, "/api/session").header("cookie", &session)).await, 204);
    for served in [&first, &second] {
        let closed = [(&origin, &app_cookie), (&unused_entrance, &app_cookie), (&api, &session), (&link, &session)];
        for (address, cookie) in closed {
            assert_eq!(status(visit(served, address, cookie)).await, 401, "{address}");
        }
        assert_eq!(status(visit(served, &api, &other_device)).await, 200);
    }
}

#[tokio::test]
async fn a_copied_address_opens_only_a_shared_app() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor).with("VIBEPROOF_TOKEN", TOKEN);
    let (served, id) = server_with_an_app(&product).await;
    let session = sign_in(&served).await;
    let [origin, _, link] = address(&served, &id, &session).await;
    let leads_to = async |cookie| {
        let response = visit(&served, &link, cookie).send().await.unwrap();
        response.headers()["location"].to_str().unwrap().to_owned()
    };
    let entrance = leads_to(&session).await;
    let app_cookie = cookie_of(&visit(&served, &entrance, "").send().await.unwrap());
    assert_eq!(status(visit(&served, &origin, &app_cookie)).await, 200);
    assert_eq!(status(visit(&served, &entrance, &app_cookie)).await, 303);
    for copied in [&link, &entrance, &origin] {
        assert_eq!(status(visit(&served, copied, "")).await, 401, "{copied}");
    }

    served.send(Method::PATCH, &format!("apps/{id}"), Some(json!({ "shared": true }))).await;
    assert_eq!(leads_to("").await, format!("{origin}/"));
}
