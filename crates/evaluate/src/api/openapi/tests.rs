use serde_json::json;

use super::*;

/// The first file is the OpenAPI file.
fn read(files: &[(&str, &str)]) -> Result<OpenApi, EvaluateError> {
    let text = |path: &Path| files.iter().find(|file| path == Path::new(file.0)).map(|file| file.1.to_owned());
    OpenApi::read(Path::new(files[0].0), &|path| text(path).ok_or("there is no such file".into()))
}

/// A file whose `GET /a` has this content, and which has `schemas` at `#/s`.
fn with_content(version: &str, content: &str, schemas: &str) -> String {
    format!(
        "openapi: {version}\npaths: {{ /a: {{ get: {{ responses: {{ 200: {{ content: {content} }} }} }} }} }}\ns: {schemas}"
    )
}

fn with_schema(version: &str, schema: &str, schemas: &str) -> String {
    with_content(version, &format!("{{ application/json: {{ schema: {schema} }} }}"), schemas)
}

fn judge(api: &OpenApi, path: &str, status: u16, media_type: &str, body: &str) -> Option<Result<(), Departure>> {
    api.judge(&Exchange {
        method: "GET".into(),
        url: format!("http://localhost{path}").parse().unwrap(),
        status: Some(status),
        headers: [("content-type".parse().unwrap(), media_type.parse().unwrap())].into_iter().collect(),
        body: body.into(),
        time: std::time::Duration::ZERO,
    })
}

fn breaks(api: &OpenApi, media_type: &str, body: &str) -> bool {
    matches!(judge(api, "/a", 200, media_type, body).unwrap(), Err(Departure::Breaks(_)))
}

#[test]
fn each_keyword_takes_what_it_should_and_no_more() {
    let schemas = "{ N: { type: integer }, Secret: { writeOnly: true }, User: { properties: { pw: { $ref: '#/s/Secret' } } },
        Tree: { type: array, items: { $ref: '#/s/Tree' } }, Named: { $anchor: n, type: string },
        Pet: { oneOf: [{ $ref: '#/s/Cat' }, { $ref: '#/s/Dog' }], discriminator: { propertyName: k, mapping: { dog: '#/s/Dog' } } },
        Cat: { allOf: [{ $ref: '#/s/Pet' }] }, Dog: { allOf: [{ $ref: '#/s/Pet' }, { required: [bark] }] } }";
    for (version, schema, good, bad) in [
        ("3.0.3", "{ type: string, enum: [a], nullable: true }", json!(null), json!("b")),
        ("3.0.3", "{ nullable: true, allOf: [{ $ref: '#/s/N' }] }", json!(null), json!("1")),
        ("3.0.3", "{ type: string, nullable: false, example: { $ref: nowhere } }", json!(""), json!(null)),
        ("3.0.3", "{ minimum: 1, exclusiveMinimum: true }", json!(2), json!(1)),
        ("3.0.3", "{ maximum: 1, exclusiveMaximum: false }", json!(1), json!(2)),
        ("3.0.3", "{ required: [id, pw], properties: { pw: { writeOnly: true } } }", json!({ "id": 1 }), json!({})),
        ("3.0.3", "{ allOf: [{ $ref: '#/s/User' }, { required: [id, pw] }] }", json!({ "id": 1 }), json!({})),
        ("3.0.3", "{ $ref: '#/s/N', minimum: 5 }", json!(1.0), json!(1.5)),
        ("3.1.0", "{ $ref: '#/s/N', minimum: 5 }", json!(5), json!(1)),
        ("3.1.0", "{ type: [number, 'null'], exclusiveMinimum: 1 }", json!(null), json!(1)),
        ("3.1.0", "{ prefixItems: [{ type: string }], items: { $ref: '#/s/N' } }", json!(["a", 1]), json!([1, 1])),
        (
            "3.1.0",
            "{ patternProperties: { '^x': {} }, additionalProperties: false }",
            json!({ "x1": 1 }),
            json!({ "y": 1 }),
        ),
        (
            "3.1.0",
            "{ properties: { nullable: { pattern: '^\\d+$' } } }",
            json!({ "nullable": "1" }),
            json!({ "nullable": "a" }),
        ),
        ("3.1.0", "{ oneOf: [{ type: number }, { type: integer }] }", json!(1.5), json!(1)),
        ("3.1.0", "{ $ref: '#/s/Tree' }", json!([[[]]]), json!([[1]])),
        ("3.1.0", "{ $ref: '#n' }", json!("a"), json!(1)),
        ("3.0.3", "{ $ref: '#/s/Pet' }", json!({ "k": "dog", "bark": 1 }), json!({ "k": "dog" })),
    ] {
        let api = read(&[("api.yaml", &with_schema(version, schema, schemas))]).unwrap();
        let broken = [good, bad].map(|body| breaks(&api, "application/json", &body.to_string()));
        assert_eq!(broken, [false, true], "{version} {schema}");
    }
}

#[test]
fn a_body_is_held_to_the_entry_for_its_media_type() {
    for (listed, schema_type, sent, body, broken) in [
        ("*/*", "array", "application/json; charset=utf-8", "{}", true),
        ("*/*", "array", "text/html", "<p>", true),
        ("*/*", "string", "text/plain", "42", false),
        ("*/*", "integer", "text/plain", "42", false),
        ("application/*", "array", "application/problem+json", "{}", true),
        ("application/*", "array", "application/json", "[]", false),
        ("application/json", "array", "text/plain", "{}", true),
        ("application/json", "array", "application/json", "", true),
        ("text/csv", "array", "text/csv", "a,b", false),
    ] {
        let content = format!("{{ '{listed}': {{ schema: {{ type: {schema_type} }} }} }}");
        let api = read(&[("api.yaml", &with_content("3.0.3", &content, "{}"))]).unwrap();
        assert_eq!(breaks(&api, sent, body), broken, "{listed} {sent} {body}");
    }
}

#[test]
fn a_reference_is_followed_from_the_file_that_holds_it() {
    let api = read(&[
        ("docs/api.yaml", "openapi: 3.0.3\npaths: { /a: { $ref: paths/a.yaml } }\ns: { Id: { type: integer } }"),
        ("docs/paths/a.yaml", "get: { responses: { 2xx: { $ref: '../my%20parts.json#/ok' } } }"),
        ("docs/my parts.json", r#"{ "ok": { "content": { "*/*": { "schema": { "$ref": "./user.yaml" } } } } }"#),
        ("docs/user.yaml", "{ properties: { id: { $ref: 'api.yaml#/s/Id' }, boss: { $ref: '#' } } }"),
    ]);
    let wanted = r#"GET /a gave 200, and the body at /boss/id breaks its schema: the value is not of type "integer""#;
    let found = judge(&api.unwrap(), "/a", 200, "application/json", r#"{ "boss": { "id": "1" } }"#);
    assert_eq!(found, Some(Err(Departure::Breaks(wanted.into()))));
}

#[test]
fn server_variables_are_filled_in_and_an_unlisted_success_is_a_break() {
    let text = "openapi: 3.0.3
servers: [{ url: 'http://{host}:{port}/api/{v}', variables: { port: { default: 80 }, v: { default: v2 } } }, { url: /old }]
paths:
  /a: { get: { responses: { 200: {} } } }
  /b: { servers: [{ url: / }], get: {} }
  /c/{name}.json: { get: { responses: { 200: {} } } }";
    let api = read(&[("api.yaml", text)]).unwrap();
    assert_eq!(api.plain_reads().collect::<Vec<_>>(), ["/api/v2/a", "/b"]);
    let judged = |path, status| judge(&api, path, status, "text/plain", "");
    assert_eq!([judged("/old/c/x.json", 200), judged("/old/c/x.xml", 200)], [Some(Ok(())), None]);
    assert!(matches!(judged("/api/v2/a", 201), Some(Err(Departure::Breaks(_)))));
    assert!(matches!(judged("/api/v2/a", 401), Some(Err(Departure::Unlisted(_)))));
}

#[test]
fn a_file_that_cannot_be_used_is_refused_with_its_cause() {
    assert!(read(&[("api.yaml", "\u{feff}\r\n  openapi: 3.1.0\r\n  paths: {}\r\n")]).is_ok());
    let schema = |schema| with_schema("3.1.0", schema, "{ A: { $ref: '#/s/A' }, B: { type: String } }");
    for (text, cause) in [
        ("\n\nopenapi: 3\n`".into(), "line 4"),
        ("swagger: '2.0'".into(), "Swagger 2"),
        ("openapi: 3".into(), "`paths`"),
        (schema("{ items: { $ref: gone.yaml } }"), "there is no such file"),
        (schema("{ $ref: '#/s/Gone' }"), "nothing is there"),
        (schema("{ $ref: '#/s/A' }"), "in a circle"),
        (schema("{ $ref: 'https://schemas.invalid/a.json' }"), "only local files"),
        (schema("{ $ref: '#/s/B' }"), "the schema at api.yaml#/s/B is not valid"),
    ] {
        let error = read(&[("api.yaml", &text)]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn fuzz_openapi() {
    let schemas =
        "{ A: &a { oneOf: [{ $ref: '#/s/B' }, { type: string }] }, B: { allOf: [{ $ref: '#/s/A' }, *a], items: *a } }";
    let circular = with_schema("3.0.0", "{ $ref: '#/s/A' }", schemas) + "\nservers: [{ url: 'http://a/' }]";
    vibeproof_fuzz::fuzz("openapi", &[include_str!("../../../calibration/api/openapi.yaml"), &circular], |text| {
        let Ok(api) = read(&[("api.yaml", text)]) else { return false };
        assert!(api.plain_reads().all(|path| !path.contains('{')));
        for path in ["/a", "/bookmarks", "/bookmarks/1"] {
            judge(&api, path, 200, "application/json", r#"[{ "id": 1 }]"#);
        }
        true
    });
}
