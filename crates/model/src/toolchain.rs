//! What a toolchain is and offers.

use serde::{Deserialize, Serialize};

/// An LLVM that can be run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct ToolchainInfo {
    /// The major version.
    pub llvm: u32,
    /// Such as `22.1.0`.
    pub version: String,
    /// Whether it can trace C and C++.
    pub clang: bool,
}

/// What a request may name, for pickers and completion.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Offer {
    /// Sorted by name.
    pub passes: Vec<OfferedPass>,
    /// Common triples that this LLVM has a back end for; the first is the usual choice. Any other may be typed.
    pub targets: Vec<OfferedTarget>,
    /// LLVM's tuning options, sorted by name.
    pub options: Vec<OfferedOption>,
    /// Common flags for clang.
    pub flags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct OfferedPass {
    pub name: String,
    pub level: PassLevel,
    /// As LLVM lists them, without the angle brackets: `no-trivial;trivial`. Empty if it takes none.
    pub parameters: String,
}

/// What a pass runs on, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PassLevel {
    Module,
    Cgscc,
    Function,
    Loop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct OfferedTarget {
    pub triple: String,
    /// Some well-known CPUs. Any other may be typed.
    pub cpus: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct OfferedOption {
    /// With one dash: `-force-vector-width`.
    pub name: String,
    /// What follows `=`, such as `uint`. Empty for a switch.
    pub value: String,
    pub help: String,
}
