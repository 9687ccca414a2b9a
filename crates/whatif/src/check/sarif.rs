//! Warnings as SARIF 2.1.0, which code hosts show beside the lines of a change.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};

use super::{CheckedFile, Warning};

pub fn sarif(files: &[CheckedFile]) -> Value {
    let warnings = || files.iter().flat_map(|file| file.warnings.iter().map(move |warning| (file, warning)));
    let kinds: BTreeSet<_> = warnings().map(|(_, warning)| warning.kind).collect();
    let rules: Vec<_> =
        kinds.iter().map(|kind| json!({"id": kind, "shortDescription": {"text": meaning(kind)}})).collect();
    let notification = |file: &CheckedFile| {
        let location = json!({"physicalLocation": {"artifactLocation": {"uri": uri(&file.file)}}});
        Some(json!({"level": "error", "message": {"text": plain(file.error.as_ref()?)}, "locations": [location]}))
    };
    let errors: Vec<_> = files.iter().filter_map(notification).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Passtrail", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": errors}],
            "results": warnings().map(|(file, warning)| result(file, warning)).collect::<Vec<_>>(),
        }],
    })
}

fn result(file: &CheckedFile, warning: &Warning) -> Value {
    let mut place = json!({"artifactLocation": {"uri": uri(&file.file)}});
    if let Some(line) = warning.line.filter(|&line| line > 0) {
        place["region"] = json!({"startLine": line});
    }
    let function =
        json!({"kind": "function", "name": trail::demangle(&warning.function), "decoratedName": warning.function});
    let suppressions = if warning.accepted { json!([{"kind": "external"}]) } else { json!([]) };
    json!({
        "ruleId": warning.kind,
        "level": "warning",
        "message": {"text": plain(&warning.to_string())},
        "locations": [{"physicalLocation": place, "logicalLocations": [function]}],
        "suppressions": suppressions,
        "properties": {"key": warning.key, "pass": warning.pass, "step": warning.step},
    })
}

fn meaning(kind: &str) -> &'static str {
    match kind {
        "dropped" => "What an annotation described lives on without it",
        "duplicated" => "One loop annotation has come to govern several loops",
        "depth-changed" => "An annotated loop's nesting depth changed",
        "applied-twice" => "One request was acted on in both an inner and an outer loop",
        "parallel-broken" => "A loop that LLVM held to be parallel no longer is",
        "left-loop" => "An annotation on a loop's exit test survives only outside that loop",
        "stranded" => "A loop ID is left only where LLVM will not read it",
        "malformed" => "A loop ID or property is broken or misspelt",
        "unfulfilled" => "A request was never acted on",
        "trip-count-worse" => "A backedge-taken count became unknown or gained a min or max",
        "block-dependent" => "A block's accesses now need a scalar from another block",
        _ => "A pass changed an annotation in a way that may alter its meaning",
    }
}

/// In a SARIF message, `[text](target)` is a link, and a function's name must not make one.
fn plain(text: &str) -> String {
    text.replace("](", "] (")
}

fn uri(path: &str) -> String {
    let mut uri = if path.starts_with('/') { "file://" } else { "" }.to_owned();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_becomes_a_uri() {
        assert_eq!(super::uri("src/a b#é.ll"), "src/a%20b%23%C3%A9.ll");
        assert_eq!(super::uri("/src/a.ll"), "file:///src/a.ll");
    }
}
