//! Calls of supabase-js that do not fit the schema are diagnosed with their line, and sound ones never are.

use serde_json::{Value, json};

use crate::product::Product;

const SQL: &str = "
create table profiles (id uuid primary key, name text, settings jsonb);
create table posts (id serial primary key, title text, slug text unique, author_id uuid references profiles, editor_id uuid references profiles);
create table likes (post_id int references posts, user_id uuid references auth.users, unique (user_id, post_id));
create table secrets (post_id int references posts);
create view titles as select id, title from posts;
grant select on profiles, titles to anon;
grant select, insert, update (title) on posts to authenticated;
grant all on likes to authenticated;
create function search(term text, most int default 5) returns setof posts language sql as 'select * from posts';
create function purge() returns void language sql as 'select';
revoke execute on function purge from public;
insert into storage.buckets (id, name) values ('covers', 'covers');
alter publication supabase_realtime add table posts;";

const SOUND: &str = r#"supabase.from("posts").select(`id, author:profiles!author_id ( name ), likes(count)`).eq("author.name", x).order("name", { referencedTable: "author" })
supabase.from("posts").select("*, likes(post_id)").is("likes", null).order("id", { ascending: x }).limit(1).then((it) => it).filter("other")
supabase.from("posts").select(x).eq("author.name", 1).is("likes", null).order("name", x)
supabase.from("profiles").select("theme:settings->>theme").eq("settings->>theme", 1).match({ name: x, [x]: 1 })
supabase.from("posts").select().or(`title.ilike.%${x}%,${x}.eq.1`).or(`id.in.(${x})`).or("id.eq.1,and(slug.is.null,title.eq.a)")
supabase.from("posts").insert([{ title: x, ...x }]).select().single()
supabase.from("likes").upsert({ post_id: 1 }, { onConflict: "post_id, user_id" })
supabase.from(x).select("anything")
supabase.rpc("search", { term: x }).eq("title", x)
supabase.rpc("search", x)
supabase.storage.from("covers").list()
supabase.channel("a").on("postgres_changes", { event: "*", schema: "public", table: "posts", filter: `id=eq.${x}` }, x)
Array.from("posts").filter(x)"#;

/// Each call, and some words of its message or its suggestion.
const FAULTY: [(&str, &str); 22] = [
    (r#"supabase.from("post").select()"#, "Did you mean `posts`?"),
    (r#"supabase.from("posts").select("id, titel")"#, "Did you mean `title`?"),
    (r#"supabase.from("posts").select("profiles(name)")"#, "'profiles!posts_author_id_fkey'"),
    (r#"supabase.from("posts").select("like(post_id)")"#, "Did you mean `likes`?"),
    (r#"supabase.from("likes").select("profiles(name)")"#, "needs a foreign key"),
    (r#"supabase.from("posts").select("likes(id)")"#, "likes.id does not exist"),
    (r#"supabase.from("posts").select("secrets(post_id)")"#, "select on `secrets` is granted to neither"),
    (r#"supabase.from("posts").select(x).eq("author", x)"#, "Did you mean `author_id`?"),
    (r#"supabase.from("posts").select().order("created_at")"#, "There are: id, title"),
    (r#"supabase.from("posts").select().eq("likes.post_id", 1)"#, "not an embedded resource"),
    (r#"supabase.from("posts").select().or(`body.ilike.%${x}%`)"#, "posts.body does not exist"),
    (r#"supabase.from("posts").update({ titles: x }).eq("id", 1)"#, "Did you mean `title`?"),
    (r#"supabase.from("posts").delete().eq("id", 1)"#, "grant delete on public.posts"),
    (r#"supabase.from("likes").upsert(x, { onConflict: "post_id" })"#, "none on (post_id)"),
    (r#"supabase.rpc("serach")"#, "Did you mean `search`?"),
    (r#"supabase.rpc("search", { p_term: x })"#, "Did you mean `term`?"),
    (r#"supabase.rpc("search", { most: 1 })"#, "needs the argument `term`"),
    (r#"supabase.rpc("purge")"#, "execute on `purge`"),
    (r#"supabase.storage.from("cover").list()"#, "Did you mean `covers`?"),
    (r#"x.on("postgres_changes", { event: "*", schema: "public", table: "likes" }, x)"#, "add table public.likes"),
    (r#"x.on("postgres_changes", { table: "posts", filter: `post_id=eq.${x}` }, x)"#, "posts.post_id does not exist"),
    (r#"x.on("postgres_changes", { table: "titles" }, x)"#, "the tables that it reads: posts"),
];

/// The calls start on line 3.
fn project(client: &str) -> Product {
    let calls: Vec<_> = FAULTY.iter().map(|(call, _)| *call).chain(SOUND.lines()).collect();
    let app = format!(
        "{client}\nexport function calls(x: any) {{\n{};\n}}\nexport default () => <h1>Posts</h1>;",
        calls.join(";\n")
    );
    let product = Product::new();
    product.write("app/App.tsx", app);
    product.write("app/Unused.tsx", format!("{client} supabase.from('gone').select();"));
    product.write("app/supabase/migrations/0001_posts.sql", SQL);
    product
}

#[tokio::test]
async fn each_call_that_cannot_work_has_its_line_and_a_suggestion() {
    let ran = project(r#"import { supabase } from "@/integrations/supabase/client";"#).run(&["probe", "app"]).await;
    let diagnostics = ran.json["diagnostics"].as_array().unwrap_or_else(|| panic!("{ran:?}"));
    assert_eq!((ran.code, diagnostics.len()), (1, FAULTY.len()), "{}", ran.stderr);
    for ((diagnostic, (call, words)), line) in diagnostics.iter().zip(FAULTY).zip(3..) {
        let said = format!("{} {}", diagnostic["message"], diagnostic["suggestion"]);
        assert!(said.contains(words) && diagnostic["line"] == line, "{call}: {diagnostic:#}");
    }
    assert_eq!(diagnostics[1]["column"], FAULTY[1].0.find("titel").unwrap() + 1);
}

#[tokio::test]
async fn in_somebody_elses_project_they_are_warnings() {
    let product = project(
        r#"import { createClient } from "@supabase/supabase-js"; const supabase = createClient("https://example.supabase.co", "key");"#,
    );
    product.write("app/package.json", "{}");
    let ran = product.run(&["probe", "app", "--actions", "1"]).await;
    let is_query = |finding: &&Value| finding["kind"] == "query";
    let first = ran.json["findings"].as_array().and_then(|all| all.iter().find(is_query));
    let message = "App.tsx:3: there is no table or view `post`. Did you mean `posts`?";
    assert_eq!(
        first.map(|it| (&it["severity"], &it["message"])),
        Some((&json!("warning"), &json!(message))),
        "{ran:?}"
    );
}
