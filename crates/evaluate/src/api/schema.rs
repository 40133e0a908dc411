//! Whether a JSON value has the shape that an OpenAPI 3.0 or 3.1 schema gives it.

use serde_json::Value;

/// Deeper than this, a schema refers to itself without end.
const MAX_DEPTH: usize = 64;
const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Follows `$ref`s inside the document. One that leads elsewhere gives a schema that takes anything.
pub(super) fn resolve<'a>(document: &'a Value, mut value: &'a Value) -> &'a Value {
    for _ in 0..MAX_DEPTH {
        let Some(reference) = value["$ref"].as_str() else { return value };
        value = reference.strip_prefix('#').and_then(|pointer| document.pointer(pointer)).unwrap_or(&Value::Null);
    }
    &Value::Null
}

/// The first way in which `value` departs from `schema`.
pub(super) fn violation(document: &Value, schema: &Value, value: &Value) -> Option<String> {
    Validator { document }.check(schema, value, "the body", &[]).err()
}

struct Validator<'a> {
    document: &'a Value,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number" || (name == "integer" && number.as_f64().is_some_and(|n| n.fract() == 0.0))
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

impl Validator<'_> {
    /// `within` holds the schemas that this same value is already being checked against.
    fn check(&self, schema: &Value, value: &Value, place: &str, within: &[&Value]) -> Result<(), String> {
        let schema = resolve(self.document, schema);
        // A parent often lists its subtypes, each of which includes the parent.
        let is_circular = within.len() > MAX_DEPTH || within.iter().any(|outer| std::ptr::eq(*outer, schema));
        if is_circular || (value.is_null() && schema["nullable"] == true) {
            return Ok(());
        }
        if *schema == false {
            return Err(format!("{place} is not in the schema"));
        }
        let types: Vec<&str> =
            std::iter::once(&schema["type"]).chain(list(&schema["type"])).filter_map(Value::as_str).collect();
        if let Some(name) = types.iter().find(|name| !TYPES.contains(name)) {
            return Err(format!("the file gives {place} the type {name:?}, which is none of {}", TYPES.join(", ")));
        }
        if !types.is_empty() && !types.iter().any(|name| has_type(value, name)) {
            return Err(format!("{place} is not of type {}", types.join(" or ")));
        }
        let allowed = schema.get("const").map_or(list(&schema["enum"]), std::slice::from_ref);
        if !allowed.is_empty() && !allowed.contains(value) {
            return Err(format!("{place} is none of the allowed values"));
        }
        let (size, bounds) = match value {
            Value::String(text) => (Some(text.chars().count() as f64), ["minLength", "maxLength"]),
            Value::Array(items) => (Some(items.len() as f64), ["minItems", "maxItems"]),
            _ => (value.as_f64(), ["minimum", "maximum"]),
        };
        let [least, most] = bounds.map(|bound| schema[bound].as_f64());
        if size.is_some_and(|size| least.is_some_and(|least| size < least) || most.is_some_and(|most| size > most)) {
            return Err(format!("{place} is outside its {} and {}", bounds[0], bounds[1]));
        }

        let within = [within, &[schema]].concat();
        let against = |schema| self.check(schema, value, place, &within);
        list(&schema["allOf"]).iter().try_for_each(against)?;
        for choices in [list(&schema["anyOf"]), list(&schema["oneOf"])] {
            if !choices.is_empty() && !choices.iter().any(|choice| against(choice).is_ok()) {
                return Err(format!("{place} fits none of its alternatives"));
            }
        }
        for (index, item) in list(value).iter().enumerate() {
            self.check(&schema["items"], item, &format!("{place}[{index}]"), &[])?;
        }
        let Some(members) = value.as_object() else { return Ok(()) };
        let is_returned = |name: &&str| resolve(self.document, &schema["properties"][*name])["writeOnly"] != true;
        let mut required = list(&schema["required"]).iter().filter_map(Value::as_str).filter(is_returned);
        if let Some(name) = required.find(|name| !members.contains_key(*name)) {
            return Err(format!("{place} lacks `{name}`"));
        }
        members.iter().try_for_each(|(name, member)| {
            let own = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            self.check(own, member, &format!("{place}.{name}"), &[])
        })
    }
}

#[test]
fn the_first_departure_is_named_with_its_place() {
    use serde_json::json;
    let properties = json!({
        "id": { "type": "integer", "minimum": 1 },
        "tag": { "type": "string", "nullable": true, "enum": ["a"] },
        "parent": { "anyOf": [{ "type": ["null"] }, { "$ref": "#/Note" }] },
    });
    let document = json!({ "Note": { "required": ["id"], "additionalProperties": false, "properties": properties } });
    let schema = json!({ "type": "array", "items": { "$ref": "#/Note" } });
    for (value, wanted) in [
        (json!([{ "id": 1, "tag": null, "parent": { "id": 2.0 } }]), None),
        (json!({}), Some("the body is not of type array")),
        (json!([{ "id": 1 }, {}]), Some("the body[1] lacks `id`")),
        (json!([{ "id": "1" }]), Some("the body[0].id is not of type integer")),
        (json!([{ "id": 0 }]), Some("the body[0].id is outside its minimum and maximum")),
        (json!([{ "id": 1, "tag": "b" }]), Some("the body[0].tag is none of the allowed values")),
        (json!([{ "id": 1, "more": 1 }]), Some("the body[0].more is not in the schema")),
        (json!([{ "id": 1, "parent": {} }]), Some("the body[0].parent fits none of its alternatives")),
    ] {
        assert_eq!(violation(&document, &schema, &value).as_deref(), wanted, "{value}");
    }
}

#[test]
fn subtypes_that_include_their_parent_are_checked_once() {
    use serde_json::json;
    let subtype = |needs| json!({ "allOf": [{ "$ref": "#/Pet" }, { "required": [needs] }] });
    let pets = json!({ "Pet": { "oneOf": [subtype("purrs"), subtype("barks"), subtype("sings")] } });
    assert_eq!(violation(&pets, &pets["Pet"], &json!({ "sings": true })), None);
    assert_eq!(violation(&pets, &pets["Pet"], &json!({})).unwrap(), "the body fits none of its alternatives");
}

#[test]
fn a_misspelt_type_is_named_as_the_files_fault() {
    let found = violation(&Value::Null, &serde_json::json!({ "type": "String" }), &"a".into());
    assert!(found.unwrap().starts_with("the file gives the body the type \"String\""));
}
