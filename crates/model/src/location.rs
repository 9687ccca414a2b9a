//! Places in the original source, as debug info gives them.

use serde::{Deserialize, Serialize};

/// The innermost inlined frame that is not in a system header or a standard library.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Location {
    pub file: String,
    pub line: u32,
}

/// A [`Location`] as a ledger stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// An index into [`crate::ledger::Ledger::files`].
    pub file: u32,
    pub line: u32,
}

/// Debug info does not say which files are the system's, so they are known by where compilers keep them.
pub fn is_system_file(path: &str) -> bool {
    const ROOTS: &[&str] = &["/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/"];
    const FOLDERS: &[&str] = &["/include/c++/", "/lib/clang/", "/lib/gcc/", "/sysroot/", "/lib/rustlib/", ".sdk/"];
    // `debugify` makes up lines, in a file that it names after the module.
    path == "/<stdin>"
        || ROOTS.iter().any(|root| path.starts_with(root))
        || FOLDERS.iter().any(|folder| path.contains(folder))
}

/// One spelling for a file, which the preprocessor and debug info may give with or without `./`.
pub fn plain_path(path: &str) -> String {
    let parts = std::path::Path::new(path).components().filter(|part| *part != std::path::Component::CurDir);
    parts.collect::<std::path::PathBuf>().to_string_lossy().into_owned()
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
