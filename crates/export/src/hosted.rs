//! What a project with a back end needs to run on hosted Supabase.

use vibeproof_host::Site;

const README: &str = include_str!("../hosted/README.md");
const VARIABLES: [&str; 2] = ["VITE_SUPABASE_URL", "VITE_SUPABASE_PUBLISHABLE_KEY"];
const EXAMPLE: &str = ".env.example";
const OLD_GRANTS: &str = "
This project's migrations rely on the grants that Supabase gave by default before 2026. In a newer Supabase project, add a
migration that grants each table to `anon` or `authenticated`.
";

pub fn has_migrations(project: &Site) -> bool {
    project.iter().any(|(path, _)| path.starts_with("supabase/migrations/") && path.ends_with(".sql"))
}

/// No file of the project's own is replaced.
pub fn add_instructions(project: &mut Site, is_own_project: bool) {
    let mut example = String::from_utf8_lossy(project.get(EXAMPLE).map_or(b"", |text| text)).into_owned();
    for name in VARIABLES {
        if !example.contains(name) {
            let separator = if example.is_empty() || example.ends_with('\n') { "" } else { "\n" };
            example.extend([separator, name, "=\n"]);
        }
    }
    project.insert(EXAMPLE, example);

    let has_grants = project.iter().any(|(path, sql)| {
        path.starts_with("supabase/migrations/") && String::from_utf8_lossy(sql).to_lowercase().contains("grant select")
    });
    let readme = README.to_owned() + if is_own_project && !has_grants { OLD_GRANTS } else { "" };
    let is_free = |name: &&str| !project.iter().any(|(path, _)| path.eq_ignore_ascii_case(name));
    if let Some(name) = ["README.md", "supabase/README.md", "supabase/HOSTING.md"].into_iter().find(is_free) {
        project.insert(name, readme);
    }
}
