//! Real requests and responses, against the OpenAPI document that the server gives.

use serde_json::{Value, json};
use testkit::server::Server;

use crate::{header, huge_unroll, lost_hint, text};

#[test]
fn requests_and_responses_fit_the_document() {
    let server = Server::with(&["--max-memory", "100MiB"]);
    let document = server.get_json("/api/v1/openapi.json");
    let exchange = |method: &str, route: &str, path: &str, body: Option<Value>| {
        let operation = &document["paths"][route][method.to_lowercase()];
        let mut request = server.request(method, path);
        if let Some(body) = body {
            let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
            assert_eq!(fault(&document, schema, &body), None, "the request to {route}");
            request = request.json(&body);
        }
        let response = request.send().unwrap();
        let (status, kind) = (response.status(), header(&response, "content-type"));
        let answer: Value = response.json().unwrap();
        let schema = &operation["responses"][status.as_str()]["content"][&kind]["schema"];
        assert_eq!(fault(&document, schema, &answer), None, "{status} from {route}");
        answer
    };
    let post = |route, body| exchange("POST", route, route, Some(body));

    let source = "void g(int);\nvoid f(int *a, int n) {\n#pragma clang loop vectorize(enable)\n\
                  for (int i = 0; i < n; i++) g(a[i]);\n}\n";
    let track = ["attributes", "dbg", "trip-counts", "blocks"];
    let report = post("/api/v1/traces", json!({"source": source, "language": "c++", "track": track, "llvm": 22}));
    for list in ["verdicts", "events", "findings", "annotations", "loops"] {
        assert!(!report[list].as_array().unwrap().is_empty(), "this input should have {list}");
    }
    let stopped = post("/api/v1/traces", huge_unroll(""));
    assert!(stopped["failure"].is_object() && stopped["notes"][0].is_object());
    assert_eq!(post("/api/v1/traces", json!({"source": "define oops"}))["status"], 422);

    let other = post("/api/v1/traces", lost_hint(""));
    let link = post("/api/v1/snapshots", json!({"trace": report["id"], "compare": other["id"], "view": {"step": 1}}));
    for id in [text(&link["id"]), "none".into()] {
        exchange("GET", "/api/v1/snapshots/{id}", &format!("/api/v1/snapshots/{id}"), None);
    }
    exchange("GET", "/api/v1/labs", "/api/v1/labs", None);

    let request = json!({"$ref": "#/components/schemas/TraceRequest"});
    assert!(fault(&document, &request, &json!({"source": "", "language": "Cpp"})).is_some());
}

/// The first way in which a value breaks a schema. It knows the keywords that the document uses, and refuses others.
fn fault(document: &Value, schema: &Value, value: &Value) -> Option<String> {
    let Some(keywords) = schema.as_object() else { return Some("the document has no schema for it".into()) };
    let list = |argument: &Value| argument.as_array().cloned().unwrap_or_else(|| vec![argument.clone()]);
    let check = |schema: &Value, value: &Value| fault(document, schema, value);
    keywords.iter().find_map(|(keyword, argument)| {
        let unless = |holds: bool| (!holds).then(|| format!("{:.80} breaks {keyword} {argument}", value.to_string()));
        match keyword.as_str() {
            "$ref" => check(document.pointer(&text(argument)[1..]).unwrap(), value),
            "type" => unless(list(argument).iter().any(|name| name == type_of(value))),
            "enum" => unless(list(argument).contains(value)),
            "minimum" => unless(value.as_f64().is_none_or(|number| Some(number) >= argument.as_f64())),
            "required" => unless(list(argument).iter().all(|name| value.get(text(name)).is_some())),
            "allOf" => list(argument).iter().find_map(|part| check(part, value)),
            "oneOf" => unless(list(argument).iter().filter(|part| check(part, value).is_none()).count() == 1),
            "items" => value.as_array()?.iter().find_map(|item| check(argument, item)),
            "properties" => argument
                .as_object()
                .unwrap()
                .iter()
                .find_map(|(name, schema)| check(schema, value.get(name)?).map(|fault| format!("{name}: {fault}"))),
            "description" | "format" | "default" => None,
            other => panic!("this test does not know the keyword {other}"),
        }
    })
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
