//! The access proof on a sound app, and on that app with one hole at a time.

use serde_json::{Value, json};
use vibeproof_backend::{AccessProof, AccessReport, AccessRule, Audience, Backend, Cluster, Verb};

use crate::{backend, send, sign_up, token};

const STUDIO: &str = include_str!("studio.sql");

fn rules() -> Vec<AccessRule> {
    let rule = |records: &str, words: [&str; 4]| AccessRule { records: records.into(), words: words.map(Into::into) };
    vec![
        rule("profiles", ["its owner, an admin", "nobody", "its owner", "nobody"]),
        rule("classes", ["anyone", "an admin", "an admin", "an admin"]),
        rule("bookings", ["its owner, an admin", "nobody", "nobody", "nobody"]),
        rule("places_taken", ["anyone", "nobody", "nobody", "nobody"]),
        rule("notes", ["its owner", "signed in", "its owner", "its owner"]),
        rule("photos", ["its owner"; 4]),
    ]
}

/// The admin adds a class with one place, two members book it, and one keeps a note and a photo.
async fn use_the_app(backend: &Backend) {
    let (admin, ben, cy) = (token(backend, "ada").await, sign_up(backend, "ben").await, token(backend, "cy").await);
    let (folder, ben) = (ben["user"]["id"].as_str().unwrap(), ben["access_token"].as_str().unwrap());
    let class = "7d0c1f0e-0000-4000-8000-000000000001";
    for (who, line, body) in [
        (&*admin, "POST /rest/v1/classes", json!({ "id": class, "title": "Yin", "places": 1 })),
        (ben, "POST /rest/v1/rpc/book", json!({ "class": class })),
        (&cy, "POST /rest/v1/rpc/book", json!({ "class": class })),
        (ben, "POST /rest/v1/notes", json!({ "body": "My bad knee" })),
        (ben, &format!("POST /storage/v1/object/photos/{folder}/me.png"), json!("pixels")),
    ] {
        let (status, answer) = send(backend, who, line, body).await;
        assert!(status < 300, "{line}: {answer}");
    }
}

async fn prove(cluster: &Cluster, sql: &str, rules: Option<Vec<AccessRule>>) -> AccessReport {
    let (backend, proof) = (backend(cluster, sql).await, AccessProof::new(rules));
    use_the_app(&backend).await;
    proof.try_on(&backend).await.unwrap();
    proof.report()
}

#[tokio::test]
async fn a_sound_app_has_no_hole_with_or_without_its_table() {
    let cluster = Cluster::temporary().await.unwrap();
    for rules in [Some(rules()), None] {
        let AccessReport { holes, doubts, records } = prove(&cluster, STUDIO, rules).await;
        assert_eq!((holes, doubts), (vec![], vec![]));
        assert_eq!(records["classes"].open_to, [(Verb::Read, Audience::Anyone)].into());
        assert_eq!(records["notes"].open_to, [(Verb::Create, Audience::SignedIn)].into());
    }
}

#[tokio::test]
async fn each_hole_is_found_and_named() {
    let cluster = Cluster::temporary().await.unwrap();
    let search = "create function search(term text) returns setof text language sql security definer as
        $$ select body from notes where body ilike '%' || term || '%' $$; create view places_taken";
    let claimed = "using (is_admin() or auth.jwt() -> 'user_metadata' ->> 'kind' = 'teacher')";
    let signed_up_as = "coalesce(new.raw_user_meta_data ->> 'role', 'member') else";
    for (find, replace, records, words) in [
        ("alter table notes enable row level security;", "", "notes", "stranger who signs up can delete rows"),
        ("notes for select using (owner_id = auth.uid())", "notes for select using (true)", "notes", "can read rows"),
        ("with check (owner_id = auth.uid())", "with check (true)", "notes", "in another person's name"),
        ("update (name) on", "update on", "profiles", "set their own `role`"),
        ("update (name) on", "update (name, credits) on", "profiles", "set their own `credits`"),
        (
            "to authenticated using (is_admin())",
            "using (true)",
            "classes",
            "can change rows of `classes`, but the Access table says: an admin",
        ),
        ("using (is_admin())", claimed, "classes", r#"user_metadata {"kind":"teacher"} can create"#),
        ("'member' else", signed_up_as, "classes", r#"user_metadata {"role":"admin"}"#),
        (
            " and (user_id = auth.uid() or is_admin())",
            "",
            "cancel",
            "visitor can delete another person's row of `bookings`",
        ),
        (" and is_admin();", ";", "sell", "of `profiles` through the function `sell`"),
        ("create view places_taken", search, "search", "read rows of `notes` through the function"),
        (
            "create view places_taken",
            "create view people as select email from auth.users; grant select on people to anon; create view places_taken",
            "people",
            "`auth.users` through the view",
        ),
        (" for update);", ");", "book", "at the same moment"),
        ("'photos', false", "'photos', true", "photos", "visitor can read files"),
        (
            "using ((storage.foldername(name))[1] = auth.uid()::text)",
            "using (true)",
            "photos",
            "another person's folder",
        ),
    ] {
        assert!(STUDIO.contains(find), "{find}");
        let AccessReport { holes, .. } = prove(&cluster, &STUDIO.replacen(find, replace, 1), Some(rules())).await;
        assert!(
            holes.iter().any(|hole| hole.records == records && hole.message.contains(words)),
            "{words}: {holes:#?}"
        );
    }
}

#[tokio::test]
async fn a_claim_may_change_the_status_of_what_it_claims_and_nothing_else() {
    let cluster = Cluster::temporary().await.unwrap();
    let with_status = STUDIO.replace("places int not null)", "places int not null, status text)");
    let in_book = |change: &str| {
        with_status.replace("  return state;", &format!("update classes set {change} where id = class; return state;"))
    };
    let close = "create function close(class uuid) returns void language sql security definer
        as $$ update classes set status = 'closed' where id = class $$;";
    for (sql, wanted) in [
        (in_book("status = auth.uid()"), None),
        (in_book("title = auth.uid()"), Some("book")),
        (format!("{with_status}{close}"), Some("close")),
    ] {
        let AccessReport { holes, .. } = prove(&cluster, &sql, Some(rules())).await;
        assert_eq!(holes.first().map(|hole| hole.records.as_str()), wanted, "{holes:#?}");
    }
}

#[tokio::test]
async fn with_no_table_a_stranger_may_change_only_what_the_pages_change() {
    let open = STUDIO.replace("to authenticated using (is_admin())", "using (true)");
    let AccessReport { holes, .. } = prove(&Cluster::temporary().await.unwrap(), &open, None).await;
    assert_eq!(
        holes.iter().map(|hole| hole.request.split('?').next().unwrap()).collect::<Vec<_>>(),
        ["PATCH /rest/v1/classes", "DELETE /rest/v1/classes"]
    );
}

#[tokio::test]
async fn an_empty_table_is_unproven() {
    let (backend, proof) =
        (backend(&Cluster::temporary().await.unwrap(), STUDIO).await, AccessProof::new(Some(rules())));
    send(&backend, &token(&backend, "ada").await, "GET /rest/v1/notes", Value::Null).await;
    proof.try_on(&backend).await.unwrap();
    let doubts = proof.report().doubts.join("\n");
    assert!(
        doubts.contains("a row in `notes`") && doubts.contains("`photos`") && !doubts.contains("`profiles`"),
        "{doubts}"
    );
}
