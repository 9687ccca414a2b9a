//! All of a request but its text, as named values.
//!
//! Requests are compared and merged as JSON objects, so that a new field of a request needs no code here.

use model::run::TraceRequest;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(Map<String, Value>);

/// These say what to watch and with which LLVM, and mean the same for any text.
const FOR_ANY_TEXT: [&str; 3] = ["llvm", "track", "codegen_if_target"];

impl Settings {
    pub fn of(request: &TraceRequest) -> Self {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(request) else { return Self::default() };
        fields.remove("source");
        Settings(fields)
    }

    /// Those that a request has set, and that were chosen for its text.
    pub fn bound_to_text(request: &TraceRequest) -> Self {
        let set = Settings::of(request).differing_from(&Settings::of(&TraceRequest::default()));
        set.filter(|name, _| !FOR_ANY_TEXT.contains(&name))
    }

    pub fn differing_from(&self, other: &Settings) -> Self {
        self.filter(|name, value| other.0.get(name) != Some(value))
    }

    pub fn filter(&self, keep: impl Fn(&str, &Value) -> bool) -> Self {
        Settings(self.0.clone().into_iter().filter(|(name, value)| keep(name, value)).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply_to(&self, request: &mut TraceRequest) {
        let mut fields = Settings::of(request).0;
        fields.extend(self.0.clone());
        fields.insert("source".into(), "".into());
        if let Ok(changed) = serde_json::from_value(Value::Object(fields)) {
            *request = TraceRequest { source: std::mem::take(&mut request.source), ..changed };
        }
    }

    /// Gives each of these settings its default.
    pub fn reset_in(&self, request: &mut TraceRequest) {
        Settings::of(&TraceRequest::default()).filter(|name, _| self.has(name)).apply_to(request);
    }

    /// As "pipeline `licm`, flags `-O3`".
    pub fn describe(&self) -> String {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let describe = |(name, value): (&String, &Value)| {
            let name = match name.as_str() {
                "passes" => "pipeline",
                "run_line" => "RUN line",
                "skip" => "steps turned off",
                "cpu" => "CPU",
                name => name,
            };
            match value {
                Value::Bool(_) => name.to_owned(),
                Value::Array(words) => {
                    let words: Vec<_> = words.iter().map(text).collect();
                    let is_typed_as_in_a_shell = matches!(name, "flags" | "options");
                    format!(
                        "{name} `{}`",
                        if is_typed_as_in_a_shell { crate::words::join(&words) } else { words.join(" ") }
                    )
                }
                value => format!("{name} `{}`", text(value)),
            }
        };
        self.0.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}
