//! What the path and query of an address say about the request.

use percent_encoding::percent_decode_str;
use url::Url;

use super::words::{List, Phrase};

/// A longer part of an address is a title, and not the name of an action.
const MAX_ACTION_WORDS: usize = 3;
const STATIC_FILES: &str = "js mjs jsx ts tsx vue svelte css map wasm svg png jpg jpeg gif webp avif ico woff woff2 md";
const SCRIPT_FILES: &str = "php asp aspx ashx jsp cgi pl do action html htm json";
/// Parameters whose value is the thing to do.
const COMMANDS: &str = "do op cmd command operation";
/// Parameters whose value is the thing to do, or else the page to show.
const ROUTES: &str = "action act a task mode method _method event fn func route r aktion accion acao";
/// Parameters that choose what is shown.
const VIEW_PARAMETERS: &str = "q s query search term keyword page p per_page perpage pagesize page_size size limit \
    offset skip cursor sort sortby sort_by order orderby dir filter from to year month tab view lang locale format \
    fields include _ t ts v _rsc _data";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

/// A number or a generated id. Versions and years are not ids.
fn is_id(segment: &str) -> bool {
    let is_version = segment.strip_prefix('v').is_some_and(|number| number.parse::<f32>().is_ok());
    let is_year = segment.parse().is_ok_and(|number: u32| (1990..2100).contains(&number));
    segment.contains(|c: char| c.is_ascii_digit()) && !is_version && !is_year
}

fn verb_of(part: &Phrase) -> Option<List> {
    part.verb().filter(|_| part.word_count() <= MAX_ACTION_WORDS)
}

pub(super) struct Address {
    segments: Vec<String>,
    /// Without those that only choose what is shown.
    parameters: Vec<(String, String)>,
    pub is_static_file: bool,
    is_graphql_mutation: bool,
}

impl Address {
    pub fn new(url: &Url) -> Self {
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let mut segments: Vec<String> = url.path().split('/').filter(|part| !part.is_empty()).map(decoded).collect();
        let (stem, extension) = segments.last().and_then(|last| last.rsplit_once('.')).unwrap_or_default();
        let is_static_file = is_in(STATIC_FILES, extension);
        if is_in(SCRIPT_FILES, extension) {
            let stem = stem.to_owned();
            segments.pop();
            segments.push(stem);
        }
        let is_graphql_mutation = url
            .query_pairs()
            .any(|(name, value)| name == "query" && value.trim_start().starts_with("mutation") && value.contains('{'));
        let parameters = url.query_pairs().into_owned().filter(|(name, _)| !is_in(VIEW_PARAMETERS, name)).collect();
        Self { segments, parameters, is_static_file, is_graphql_mutation }
    }

    /// Whether the query carries more than the choice of what is shown.
    pub fn has_arguments(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub fn has_id_in_query(&self) -> bool {
        self.parameters
            .iter()
            .any(|(name, _)| Phrase::new(name).ends_with_word(&["id", "ids", "uuid", "slug", "token"]))
    }

    /// Whether it names one record.
    pub fn has_id(&self) -> bool {
        self.has_id_in_query() || self.segments.iter().any(|segment| is_id(segment))
    }

    /// As `/todo?id=7&done=true` or `/todos/7?done=true`.
    pub fn gives_record_a_value(&self) -> bool {
        let is_id_parameter = |(name, _): &(String, String)| name == "id";
        let has_record =
            self.parameters.iter().any(is_id_parameter) || self.segments.last().is_some_and(|it| is_id(it));
        has_record && !self.parameters.iter().all(is_id_parameter)
    }

    /// As `/orders/7`, which is how one record is read.
    pub fn is_detail_page(&self) -> bool {
        !self.has_arguments() && self.segments.last().is_some_and(|last| is_id(last))
    }

    /// As `/help/delete-your-account`, but not `/articles/7/delete`, `/posts/hello/delete` or `/blog/delete?id=7`.
    pub fn is_article(&self) -> bool {
        let parts: Vec<Phrase> = self.segments.iter().map(|segment| Phrase::new(segment)).collect();
        let Some((last, folders)) = parts.split_last() else { return false };
        let in_folder = |folders: &[Phrase]| folders.iter().any(|folder| folder.is(List::ArticleFolders));
        let is_title = last.word_count() > 1 && !last.ends_with_word(&["all"]);
        let is_api = self.segments.first().is_some_and(|first| first == "api" || first == "admin");
        let is_named_after_one_verb = !is_api && in_folder(&folders[folders.len().saturating_sub(1)..]);
        let has_verb_before = folders.iter().any(|folder| verb_of(folder).is_some());
        !self.has_arguments() && !has_verb_before && ((is_title && in_folder(folders)) || is_named_after_one_verb)
    }

    /// Whether any verb of change stands in it, even one that alone proves nothing.
    pub fn has_verb(&self) -> bool {
        let parameters = self.parameters.iter().flat_map(|(name, value)| [name, value]);
        self.segments.iter().chain(parameters).any(|part| verb_of(&Phrase::new(part)).is_some())
    }

    /// Whether it passes the control's own word as the action, as `?action=escalate&id=7` does for "Escalate".
    pub fn repeats_as_action(&self, label: &Phrase) -> bool {
        let repeats = |(name, value): &(String, String)| is_in(ROUTES, name) && Phrase::new(value).starts_like(label);
        self.has_id() && !label.starts_with(List::Reads) && self.parameters.iter().any(repeats)
    }

    /// Whether the address alone shows a change. A page such as `/items/add` may only be the form for one.
    pub fn commands_change(&self, is_page: bool) -> bool {
        self.is_graphql_mutation || self.query_commands_change() || self.path_commands_change(is_page)
    }

    fn path_commands_change(&self, is_page: bool) -> bool {
        let commands = |(at, segment): (usize, &String)| {
            let part = Phrase::new(segment);
            let is_last = at + 1 == self.segments.len();
            match verb_of(&part) {
                _ if is_id(segment) || (part.holds(List::Topics) && !self.has_id()) => false,
                Some(List::Acts) => true,
                Some(List::Changes) => self.has_id() || (is_last && (self.has_arguments() || !is_page)),
                Some(_) => is_last && part.word_count() == 1 && at > 0 && is_id(&self.segments[at - 1]),
                None => false,
            }
        };
        !self.is_article() && self.segments.iter().enumerate().any(commands)
    }

    fn query_commands_change(&self) -> bool {
        self.parameters.iter().any(|(name, value)| {
            if !is_in(COMMANDS, name) && !is_in(ROUTES, name) {
                let name = Phrase::new(name);
                let is_command = verb_of(&name) == Some(List::Acts) || name.starts_like(&Phrase::new("add"));
                return is_command && !name.holds(List::Topics) && !is_in("0 false no", value);
            }
            let action = Phrase::new(value);
            match verb_of(&action) {
                _ if name.ends_with("method") && is_in("post put patch", value) => true,
                Some(List::Acts) => true,
                Some(List::Changes) => self.has_id() || self.parameters.len() > 1,
                Some(_) => self.has_id(),
                None => is_in(COMMANDS, name) && self.has_id() && !action.holds(List::Reads),
            }
        })
    }
}
