//! Warnings as SARIF 2.1.0, which code hosts show beside the lines of a change.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::baseline::Identity;
use super::{CheckedFile, Warning};

/// Accepted warnings are left out, as GitHub raises an alert for a suppressed result too.
pub fn sarif(files: &[CheckedFile]) -> Value {
    let (mut results, mut kinds) = (Vec::new(), BTreeSet::new());
    let (mut counts, mut in_headers) = (BTreeMap::<_, u32>::new(), BTreeSet::new());
    for (file, warning) in files.iter().flat_map(|file| file.warnings.iter().map(move |warning| (file, warning))) {
        let (path, line) = warning.place(&file.file);
        let identity = Identity::of(path, warning);
        if warning.in_header && !in_headers.insert((identity.clone(), line)) {
            continue;
        }
        let digest = Sha256::digest(json!(identity).to_string());
        let count = counts.entry(identity).and_modify(|count| *count += 1).or_insert(1);
        if !warning.accepted {
            let hash: String = digest[..8].iter().map(|byte| format!("{byte:02x}")).collect();
            results.push(result(path, line, warning, &format!("{hash}:{count}")));
            kinds.insert(warning.kind);
        }
    }
    let rules: Vec<_> = kinds.into_iter().map(rule).collect();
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
            "results": results,
        }],
    })
}

/// The fingerprint holds no line or step, so an alert survives edits around it.
fn result(path: &str, line: Option<u32>, warning: &Warning, fingerprint: &str) -> Value {
    // GitHub needs a line.
    let mut location = json!({"physicalLocation": {"artifactLocation": {"uri": uri(path)}, "region": {"startLine": line.unwrap_or(1)}}});
    if !warning.function.is_empty() {
        let name = trail::short_name(&warning.function);
        location["logicalLocations"] = json!([{"kind": "function", "name": name, "decoratedName": warning.function}]);
    }
    json!({
        "ruleId": warning.kind,
        "level": if warning.minor { "note" } else { "warning" },
        "message": {"text": plain(&warning.to_string())},
        "locations": [location],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        "properties": {"key": warning.key, "pass": warning.pass, "step": warning.step},
    })
}

fn rule(kind: &str) -> Value {
    let advice = match kind {
        "refused" => "The message has LLVM's reason. Take that obstacle away, or remove a hint that cannot be served.",
        "ignored" => {
            "The message says why. Mend the hint or the build's flags, or remove it: as it stands it does nothing."
        }
        "malformed" => "Mend the metadata where it is written, as LLVM skips what it cannot read.",
        _ => {
            "`passtrail trace FILE --output FILE.trail` and `passtrail open FILE.trail` show the step, and `passtrail reduce` makes a test of it."
        }
    };
    json!({
        "id": kind,
        "shortDescription": {"text": meaning(kind)},
        "fullDescription": {"text": format!("{}. {advice}", meaning(kind))},
        "help": {"text": format!("{advice} To accept the warning, run `passtrail check` with `--baseline FILE --update-baseline`.")},
        "defaultConfiguration": {"level": "warning"},
    })
}

fn meaning(kind: &str) -> &'static str {
    match kind {
        "lost" => "A pass dropped a hint before the pass that serves it saw it",
        "refused" => "LLVM did not do what a hint asks",
        "ignored" => "A hint never reached the IR",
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

/// In a SARIF message, `[text](target)` is a link and `{0}` a placeholder, and IR or a name must make neither.
fn plain(text: &str) -> String {
    text.replace("](", "] (").replace('{', "{{").replace('}', "}}")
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
    fn metadata_in_a_message_is_no_placeholder() {
        assert_eq!(super::plain("`!{0}`"), "`!{{0}}`");
    }

    #[test]
    fn a_path_becomes_a_uri() {
        assert_eq!(super::uri("src/a b#é.ll"), "src/a%20b%23%C3%A9.ll");
        assert_eq!(super::uri("/src/a.ll"), "file:///src/a.ll");
    }
}
