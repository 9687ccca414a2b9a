//! What an input has or implies, and a run did not watch. An all-clear says nothing of these.

use serde::{Deserialize, Serialize};

/// A class has the name that `--track` takes, and a stage that of its `stage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Unwatched {
    Attributes,
    Flags,
    Dbg,
    Variables,
    Link,
    Codegen,
}

/// "Not watched: attributes and the code generator." Empty if all was watched.
pub fn sentence(unwatched: &[Unwatched]) -> String {
    let name = |each: &Unwatched| match each {
        Unwatched::Attributes => "attributes",
        Unwatched::Flags => "flags such as nsw",
        Unwatched::Dbg => "debug locations",
        Unwatched::Variables => "source variables",
        Unwatched::Link => "the link step",
        Unwatched::Codegen => "the code generator",
    };
    match unwatched.iter().map(name).collect::<Vec<_>>().split_last() {
        None => String::new(),
        Some((only, [])) => format!("Not watched: {only}."),
        Some((last, others)) => format!("Not watched: {} and {last}.", others.join(", ")),
    }
}
