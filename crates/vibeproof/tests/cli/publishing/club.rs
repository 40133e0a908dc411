//! An app with accounts, made by a scripted model on a running server.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use vibeproof_model::scripted::{Answer, Vendor};

use crate::product::{Product, Ran};
use crate::studio::served::Served;
use crate::tally::{models, product};

pub const PASSWORD: &str = "paper-lantern-42";
pub const TOKEN: &str = "a-token-for-the-tests";
pub const PAGE: &str = include_str!("../fixtures/club/App.tsx");
const SEED: &str = "insert into auth.users (email) values ('sample@example.com'); update profiles set role = 'member';
insert into topics (name) values ('Used'), ('Unused'); insert into posts (user_id, body, topic) select id, 'A sample', 2 from profiles;";

pub fn file(path: &str, text: &str) -> String {
    format!("```{} {path}\n{text}\n```\n", path.rsplit('.').next().unwrap())
}

pub struct Club {
    pub product: Product,
    pub served: Served,
    pub id: String,
    pub vendor: Vendor,
}

impl Club {
    /// For tests with no browser: its page has nothing for the probe to spend time on. `more` is further files.
    pub async fn new(more: &str, prepare: impl FnOnce(Product) -> Product) -> Self {
        Self::with_page("export default function App() { return <h1>The club's plain page</h1>; }", more, &[], prepare)
            .await
    }

    /// `edits` are the replies after the first.
    pub async fn with_page(page: &str, more: &str, edits: &[String], prepare: impl FnOnce(Product) -> Product) -> Self {
        let sql = file("supabase/migrations/0001_club.sql", include_str!("../fixtures/club/club.sql"));
        let first = [&*file("App.tsx", page), &sql, &file("supabase/seed.sql", SEED), more].concat();
        let vendor = models([&first].into_iter().chain(edits).map(Answer::text)).await;
        let product = prepare(product(&vendor).with("VIBEPROOF_OWNER_PASSWORD", PASSWORD));
        let mut served = Served::quick(&product).await;
        served.token = Some(TOKEN);
        Self { id: served.made("club").await, product, served, vendor }
    }

    pub async fn publish(&self, flags: &[&str]) -> Ran {
        self.product.run(&[&["publish", "club", "--insist", "--owner", "Olga@example.com"], flags].concat()).await
    }

    pub async fn edit(&self, order: Value) {
        let run = &self.served.post("apps/club/edits", order).await["run"];
        let last = self.served.events(run, "").await.pop().unwrap();
        assert_eq!(last["outcome"]["ending"], "reached", "{last}");
    }

    /// `line` is such as `GET /rest/v1/posts`.
    pub fn to(&self, host: &str, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        self.served
            .request(method.parse::<Method>().unwrap(), path)
            .header("host", format!("{host}:{}", self.served.port))
    }

    pub fn live(&self, line: &str) -> RequestBuilder {
        self.to(&format!("{}--live.vibeproof.localhost", self.id), line)
    }

    pub fn preview(&self, line: &str) -> RequestBuilder {
        self.to(&format!("{}.vibeproof.localhost", self.id), line)
    }

    /// One column of a live table.
    pub async fn live_cells(&self, table: &str, column: usize) -> Vec<Value> {
        let page = self.served.get(&format!("apps/{}--live/data/{table}/rows", self.id)).await;
        page["rows"].as_array().unwrap().iter().map(|row| row["cells"][column].clone()).collect()
    }
}

pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

pub fn account(name: &str) -> Value {
    json!({ "email": format!("{name}@example.com"), "password": PASSWORD })
}

pub const SIGN_IN: &str = "POST /auth/v1/token?grant_type=password";

/// Signs up or in, and returns the access token.
pub async fn token(request: RequestBuilder, name: &str) -> String {
    let (_, session) = answer(request.json(&account(name))).await;
    session["access_token"].as_str().unwrap_or_else(|| panic!("{session}")).into()
}

pub fn sign_up_steps(name: &str) -> String {
    format!(
        "- click: Sign up\n- fill: {{ into: Your name, text: {name} }}\n- fill: {{ into: Email, text: {name}@example.com }}\n\
         - fill: {{ into: Password, text: {PASSWORD} }}\n- click: Create account\n"
    )
}

pub fn post_steps(text: &str) -> String {
    format!("- fill: {{ into: Post, text: {text} }}\n- press: Enter\n")
}
