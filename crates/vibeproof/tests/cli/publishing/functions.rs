//! Server functions: their secrets, hosts and limits, and the stand-ins that checks get.

use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::routing::get;
use reqwest::Method;
use serde_json::json;

use super::club::*;
use crate::product::Product;

const SECRET: &str = "sk-test-0123456789abcdef";
const FUNCTION: &str = r#"import { serve } from "https://deno.land/std@0.168.0/http/server.ts";
import { createClient } from "https://esm.sh/@supabase/supabase-js@2.39.0";
import { z } from "npm:zod";
import { key } from "../_shared/key.ts";

const client = (name: string) => createClient(Deno.env.get("SUPABASE_URL")!, Deno.env.get(name)!);
const tasks: Record<string, (address: string) => unknown> = {
  fetch: async (address) => (await fetch(address, { headers: { "x-key": key } })).text(),
  leak: () => [key, btoa(key), Deno.env.get("SUPABASE_SERVICE_ROLE_KEY"), Deno.env.get("HOME")],
  rows: () => Promise.all(["ANON", "SERVICE_ROLE"].map(async (role) => (await client(`SUPABASE_${role}_KEY`).from("profiles").select("role")).data)),
  wait: () => new Promise((resolve) => setTimeout(() => resolve(new URL("/é?a=1 2", "https://a.example").searchParams.get("a")), 5)),
  spin() { for (;;); },
  grow() { for (const all = []; ; ) all.push(new Uint8Array(1 << 22)); },
  fail() { throw new Error(`It has ${key}`); },
};
serve(async (request) => {
  const { task, address } = z.object({ task: z.string(), address: z.string() }).parse(await request.json());
  return Response.json(await tasks[task](address), { headers: { "set-cookie": "a=b" } });
});"#;

#[tokio::test]
async fn a_function_reaches_only_what_it_is_allowed_and_gives_no_secret_away() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let (service, other) = (format!("http://127.0.0.1:{port}"), format!("http://localhost:{port}"));
    let routes = axum::Router::new()
        .route("/", get(async |headers: HeaderMap| if headers["x-key"] == SECRET { "Grüße" } else { "wrong key" }))
        .route("/away", get(Redirect::to(&other)));
    tokio::spawn(axum::serve(listener, routes).into_future());
    let files = file("supabase/functions/work/index.ts", FUNCTION)
        + &file(
            "supabase/functions/_shared/key.ts",
            "export const key: string = Deno.env.get(\"SERVICE_KEY\") ?? \"\";",
        )
        + &file("supabase/migrations/0002_service.sql", "grant select on profiles to service_role;");
    let club = Club::new(&files, |product| product).await;
    assert!(club.publish(&[]).await.json["notices"].to_string().contains("SERVICE_KEY is not set"));
    club.served.send(Method::PATCH, "apps/club/secrets", Some(json!({ "SERVICE_KEY": format!("{SECRET}\r\n") }))).await;
    let call = async |task: &str, address: &str| {
        answer(club.live("POST /functions/v1/work").json(&json!({ "task": task, "address": address }))).await
    };

    assert_eq!(call("wait", "").await, (200, json!("1 2")));
    assert_eq!(call("fetch", &service).await.0, 500);
    let named = format!("http://service.localhost:{port}");
    club.served.send(Method::PATCH, "apps/club", Some(json!({ "add_origins": [service, named] }))).await;
    assert_eq!(call("fetch", &service).await, (200, json!("Grüße")));
    assert_eq!(call("leak", "").await.1, json!(["[secret]", "[secret]", "[secret]", null]));
    assert_eq!(call("rows", "").await.1, json!([null, [{ "role": "admin" }]]));
    for (task, address) in [
        ("fetch", &*other),
        ("fetch", &named),
        ("fetch", &format!("{service}/away")),
        ("spin", ""),
        ("grow", ""),
        ("fail", ""),
    ] {
        assert_eq!(
            call(task, address).await,
            (500, json!({ "error": "the function work failed" })),
            "{task} {address}"
        );
    }
    assert_eq!(answer(club.live("POST /functions/v1/none")).await.0, 404);

    let status = club.served.get("apps/club/publication").await;
    assert!(
        status["secrets"] == json!(["SERVICE_KEY"])
            && status["errors"].to_string().contains("at fail (supabase/functions/work/index.ts)")
            && status["errors"].to_string().contains("not among the app's allowed hosts"),
        "{status:#}"
    );
    assert_eq!(club.product.run(&["export", "club", "--out", "out"]).await.code, 0);
    let exported = std::process::Command::new("grep")
        .args(["-r", SECRET])
        .arg(club.product.folder().join("out"))
        .status()
        .unwrap();
    assert!(exported.code() == Some(1) && !status.to_string().contains(SECRET));
}

#[tokio::test]
async fn the_skills_example_passes_on_its_stand_in_and_the_verdict_says_so() {
    let skills = vibeproof_generate::Skills::builtin();
    let (product, example) = (Product::new(), &skills.iter().find(|skill| skill.name == "functions").unwrap().text);
    let steps = sign_up_steps("ada") + "- see: Sign out\n- click: Next high tide\n- see: High tide is at 14:05";
    product.write("spec.md", format!("## Requirements\n- FR-1: It shows the tide.\n## Scenarios\n**Scenario 1:** tide (FR-1)\n```yaml\n{steps}\n```"));
    let check = async |reply: &str| {
        product.write("app.md", reply);
        product.run(&["check", "--spec", "spec.md", "--project", "app.md", "--no-probe"]).await
    };
    let ran = check(example).await;
    assert!(
        ran.code == 0
            && ran.json["notes"].to_string().contains("https://api.tides.example. The real service was not tried"),
        "{ran:?}"
    );
    let ran = check(&example.replace("from \"npm:@supabase/supabase-js@2\"", "from \"npm:stripe\"")).await;
    assert_eq!((ran.code, &ran.json["diagnostics"][0]["code"]), (1, &json!("function-import")), "{ran:?}");
}
