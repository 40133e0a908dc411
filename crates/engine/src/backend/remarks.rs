//! What the owner of a project should know about the back end that it gets here.

use vibeproof_source::{Files, is_script};

use super::functions::untried_services;
use super::migrations_of;
use crate::submit::hosted_project::PLACEHOLDER;

pub fn remarks_on(files: &Files) -> Vec<String> {
    let has_backend = migrations_of(files).is_some();
    let is_copy = files.texts().any(|(_, text)| text.contains(PLACEHOLDER));
    let has_client = files.texts().any(|(path, text)| is_script(path) && text.contains("@supabase/supabase-js"));
    let copy = format!(
        "This copy does not reach the live Supabase project. Its address and keys were replaced, with `{PLACEHOLDER}` in the \
         source, and its accounts and rows were not copied."
    );
    let remarks = [
        (has_backend && is_copy, copy.as_str()),
        (
            has_client && !has_backend,
            "It uses Supabase and has no supabase/migrations, so it gets no back end here, and its requests are blocked. \
             Run `supabase db pull` in the project, and import it again.",
        ),
    ];
    let remarks = remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, remark)| remark.into());
    remarks.chain(untried_services(files)).collect()
}
