//! Turns the schemas of OpenAPI 3.0 and 3.1 into one JSON Schema 2020-12, which the `jsonschema` crate validates with.

use std::collections::{BTreeSet, HashMap};

use jsonschema::{Draft, Validator};
use serde_json::{Map, Value, json};

use super::files::{Files, Node};

const HOLD_A_SCHEMA: &str =
    "items additionalProperties not if then else contains propertyNames unevaluatedItems unevaluatedProperties";
const HOLD_A_LIST: &str = "allOf anyOf oneOf prefixItems";
const HOLD_A_MAP: &str = "properties patternProperties dependentSchemas";
const ASSERTIONS: &str = "type enum const required dependentRequired multipleOf minimum maximum exclusiveMinimum \
    exclusiveMaximum minLength maxLength pattern minItems maxItems uniqueItems minContains maxContains minProperties \
    maxProperties";

fn is_in(keywords: &str, keyword: &str) -> bool {
    keywords.split(' ').any(|entry| entry == keyword)
}

/// One of the schemas of a [`SchemaSet`].
#[derive(Clone, Copy, Debug)]
pub(super) struct SchemaId(usize);

#[derive(Default)]
pub(super) struct SchemaSetBuilder {
    /// OpenAPI 3.0 ignores what stands beside a `$ref`.
    is_version_3_0: bool,
    ids: HashMap<String, usize>,
    nodes: Vec<Node>,
    converted: Vec<Value>,
}

impl SchemaSetBuilder {
    pub fn for_version(version: &str) -> Self {
        Self { is_version_3_0: version.starts_with("3.0") || version == "3", ..Self::default() }
    }

    /// Adds a schema, and all that it refers to.
    pub fn add(&mut self, files: &mut Files, schema: Node) -> Result<SchemaId, String> {
        let id = self.id_of(schema);
        while let Some(next) = self.nodes.get(self.converted.len()).cloned() {
            let converted = self.convert(files, &next, &BTreeSet::new())?;
            self.converted.push(converted);
        }
        Ok(SchemaId(id))
    }

    fn id_of(&mut self, schema: Node) -> usize {
        *self.ids.entry(schema.place()).or_insert_with(|| {
            self.nodes.push(schema);
            self.nodes.len() - 1
        })
    }

    /// `write_only` names the properties that other schemas of the same value mark so.
    fn convert(&mut self, files: &mut Files, node: &Node, write_only: &BTreeSet<String>) -> Result<Value, String> {
        let Some(written) = node.value().as_object() else { return Ok(node.value().clone()) };
        if written.contains_key("$dynamicRef") {
            return Err(format!("the $dynamicRef at {} cannot be followed: use $ref", node.place()));
        }
        let mut schema = Map::new();
        if let Some(reference) = node.value()["$ref"].as_str() {
            files.resolve(node)?;
            let id = self.id_of(files.follow(node, reference)?);
            schema.insert("$ref".into(), format!("#/properties/{id}").into());
        }
        if schema.is_empty() || !self.is_version_3_0 {
            let mut write_only = write_only.clone();
            find_write_only(files, node, &mut write_only, &mut BTreeSet::new())?;
            self.convert_keywords(files, node, &write_only, &mut schema)?;
            convert_bounds(&mut schema);
            if let Some(Value::Array(required)) = schema.get_mut("required") {
                required.retain(|name| !name.as_str().is_some_and(|name| write_only.contains(name)));
            }
            convert_discriminator(node.value(), &mut schema);
        }
        let is_nullable = node.value()["nullable"] == true;
        Ok(if is_nullable { json!({ "if": { "type": "null" }, "else": schema }) } else { schema.into() })
    }

    /// Annotations are left out, since an example may hold anything, a `$ref` too.
    fn convert_keywords(
        &mut self,
        files: &mut Files,
        node: &Node,
        write_only: &BTreeSet<String>,
        schema: &mut Map<String, Value>,
    ) -> Result<(), String> {
        let none = BTreeSet::new();
        for (keyword, child) in node.children() {
            let value = match child.value() {
                Value::Array(_) if is_in(HOLD_A_LIST, &keyword) => {
                    let inherited = if keyword == "prefixItems" { &none } else { write_only };
                    let items = child.children().into_iter().map(|(_, item)| self.convert(files, &item, inherited));
                    items.collect::<Result<_, _>>()?
                }
                Value::Object(_) if is_in(HOLD_A_MAP, &keyword) => {
                    let convert = |(name, member)| Ok((name, self.convert(files, &member, &none)?));
                    Value::Object(child.children().into_iter().map(convert).collect::<Result<_, String>>()?)
                }
                _ if is_in(HOLD_A_SCHEMA, &keyword) => self.convert(files, &child, &none)?,
                value if [ASSERTIONS, HOLD_A_LIST, HOLD_A_MAP].iter().any(|list| is_in(list, &keyword)) => {
                    value.clone()
                }
                _ => continue,
            };
            schema.insert(keyword, value);
        }
        Ok(())
    }

    /// Each schema is a property of one object schema, so that all are compiled at once and share what they refer to.
    pub fn build(self) -> Result<SchemaSet, String> {
        let properties: Map<_, _> =
            self.converted.into_iter().enumerate().map(|(id, it)| (id.to_string(), it)).collect();
        let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
        options.build(&json!({ "properties": properties })).map(SchemaSet).map_err(|error| {
            let id = error.instance_path().as_str().split('/').nth(2).and_then(|id| id.parse::<usize>().ok());
            let place = id.and_then(|id| self.nodes.get(id)).map(|node| format!(" at {}", node.place()));
            format!("the schema{} is not valid: {error}", place.unwrap_or_default())
        })
    }
}

/// A response need not have a `writeOnly` property, even one that is required.
fn find_write_only(
    files: &mut Files,
    schema: &Node,
    names: &mut BTreeSet<String>,
    seen: &mut BTreeSet<String>,
) -> Result<(), String> {
    if !seen.insert(schema.place()) {
        return Ok(());
    }
    for (name, property) in schema.get("properties").children() {
        if property.value()["writeOnly"] == true || files.resolve(&property)?.value()["writeOnly"] == true {
            names.insert(name);
        }
    }
    let parts = schema.get("allOf").children().into_iter().map(|(_, part)| part);
    parts.chain([files.resolve(schema)?]).try_for_each(|part| find_write_only(files, &part, names, seen))
}

/// In OpenAPI 3.0, `exclusiveMinimum` is a flag on `minimum`.
fn convert_bounds(schema: &mut Map<String, Value>) {
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if let Some(&Value::Bool(is_exclusive)) = schema.get(exclusive) {
            schema.remove(exclusive);
            if is_exclusive && let Some(limit) = schema.remove(bound) {
                schema.insert(exclusive.into(), limit);
            }
        }
    }
}

/// A discriminator says which alternative applies, so the value may happen to fit others too.
fn convert_discriminator(written: &Value, schema: &mut Map<String, Value>) {
    let Some(property) = written["discriminator"]["propertyName"].as_str() else { return };
    let keyword = if schema.contains_key("oneOf") { "oneOf" } else { "anyOf" };
    let Some(Value::Array(alternatives)) = schema.get(keyword).cloned() else { return };
    let mapping = written["discriminator"]["mapping"].as_object();
    let mut rules = vec![json!({ "anyOf": alternatives })];
    for (at, alternative) in alternatives.iter().enumerate() {
        let Some(reference) = written[keyword][at]["$ref"].as_str() else { continue };
        let own_name = reference.rsplit('/').next().unwrap_or_default();
        let mapped = mapping.into_iter().flatten().filter(|(_, to)| *to == reference || *to == own_name);
        let implied = Some(own_name).filter(|name| mapping.is_none_or(|mapping| !mapping.contains_key(*name)));
        let names: Vec<&str> = mapped.map(|(name, _)| name.as_str()).chain(implied).collect();
        let is_chosen =
            json!({ "type": "object", "required": [property], "properties": { property: { "enum": names } } });
        rules.push(json!({ "if": is_chosen, "then": alternative }));
    }
    schema.remove(keyword);
    if let Value::Array(all) = schema.entry("allOf").or_insert(json!([])) {
        all.extend(rules);
    }
}

#[derive(Clone, Debug)]
pub(super) struct SchemaSet(Validator);

impl SchemaSet {
    /// The first way in which a body departs from a schema. It quotes no value, since a body may be large or private.
    pub fn violation(&self, SchemaId(id): SchemaId, body: Value) -> Option<String> {
        let wrapped = Value::Object(Map::from_iter([(id.to_string(), body)]));
        let error = self.0.validate(&wrapped).err()?;
        let place = match &error.instance_path().as_str()[format!("/{id}").len()..] {
            "" => "the body".to_owned(),
            pointer => format!("the body at {pointer}"),
        };
        Some(format!("{place} breaks its schema: {}", error.masked_with("the value")))
    }
}
