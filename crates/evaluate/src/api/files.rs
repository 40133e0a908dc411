//! An OpenAPI file and the local files that it refers to.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// A longer chain of `$ref`s is a loop.
const MAX_HOPS: usize = 64;

/// Gives the text of a file, or says why not.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Result<String, String>;

/// A value in one of the files.
#[derive(Clone)]
pub(super) struct Node {
    file: PathBuf,
    document: Rc<Value>,
    pointer: String,
}

fn escaped(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

impl Node {
    /// Null if nothing is there.
    pub fn value(&self) -> &Value {
        self.document.pointer(&self.pointer).unwrap_or(&Value::Null)
    }

    pub fn get(&self, key: &str) -> Self {
        Self { pointer: format!("{}/{}", self.pointer, escaped(key)), ..self.clone() }
    }

    /// The members of an object, or the items of an array.
    pub fn children(&self) -> Vec<(String, Self)> {
        let keys: Vec<String> = match self.value() {
            Value::Object(members) => members.keys().cloned().collect(),
            Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => Vec::new(),
        };
        keys.into_iter().map(|key| (key.clone(), self.get(&key))).collect()
    }

    /// Where it is, as `file#/pointer`.
    pub fn place(&self) -> String {
        format!("{}#{}", self.file.display(), self.pointer)
    }

    fn component_with_id(&self, id: &str) -> Option<Self> {
        let schemas = self.value()["components"]["schemas"].as_object()?;
        let (name, _) = schemas.iter().find(|(_, schema)| schema["$id"] == id)?;
        Some(self.get("components").get("schemas").get(name))
    }

    fn anchor(&self, name: &str) -> Option<Self> {
        if self.value()["$anchor"] == name {
            return Some(self.clone());
        }
        self.children().iter().find_map(|(_, child)| child.anchor(name))
    }
}

/// With `.` and `..` worked out, so that each file has one name.
fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

pub(super) struct Files<'a> {
    read: ReadFile<'a>,
    pub documents: BTreeMap<PathBuf, Rc<Value>>,
}

impl<'a> Files<'a> {
    pub fn new(read: ReadFile<'a>) -> Self {
        Self { read, documents: BTreeMap::new() }
    }

    /// Reads JSON or YAML.
    pub fn open(&mut self, path: &Path) -> Result<Node, String> {
        let file = normalized(path);
        if !self.documents.contains_key(&file) {
            let text = (self.read)(&file)?;
            let text = text.trim_start_matches('\u{feff}');
            let document = match file.extension().is_some_and(|extension| extension == "json") {
                true => serde_json::from_str(text).map_err(|error| error.to_string()),
                // YAML may start with a brace too.
                false => serde_json::from_str(text)
                    .or_else(|_| vibeproof_spec::yaml_to_json(text).map_err(|error| error.to_string())),
            };
            self.documents.insert(file.clone(), Rc::new(document?));
        }
        Ok(Node { document: self.documents[&file].clone(), file, pointer: String::new() })
    }

    /// What a reference that is written at `from` names.
    pub fn follow(&mut self, from: &Node, reference: &str) -> Result<Node, String> {
        let problem = |why: String| format!("the $ref {reference:?} at {} cannot be followed: {why}", from.place());
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let [path, fragment] = [address, fragment].map(|part| percent_decode_str(part).decode_utf8_lossy());
        let top = Node { pointer: String::new(), ..from.clone() };
        let document = if address.is_empty() {
            top
        } else if let Some(schema) = top.component_with_id(address) {
            schema
        } else if address.starts_with("//") || url::Url::parse(address).is_ok() {
            return Err(problem("only local files are read, so save a copy and refer to that".into()));
        } else {
            self.open(&from.file.with_file_name("").join(&*path)).map_err(problem)?
        };
        let found = match fragment.is_empty() || fragment.starts_with('/') {
            true => Some(Node { pointer: format!("{}{fragment}", document.pointer), ..document }),
            false => document.anchor(&fragment),
        };
        found.filter(|node| !node.value().is_null()).ok_or_else(|| problem("nothing is there".into()))
    }

    /// The node itself, or where its chain of `$ref`s ends.
    pub fn resolve(&mut self, start: &Node) -> Result<Node, String> {
        let mut node = start.clone();
        for _ in 0..MAX_HOPS {
            let Some(reference) = node.value()["$ref"].as_str() else { return Ok(node) };
            node = self.follow(&node, reference)?;
        }
        Err(format!("the $ref at {} cannot be followed: it leads round in a circle", start.place()))
    }
}
