//! Real programs: the C sources of four crates, and the C++ and Rust in `fixtures/corpus`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::{in_checkout, llvm_tool, stdout_of};

pub fn zlib() -> Vec<PathBuf> {
    c_files(&crate_folder("libz-sys").join("src/zlib"))
}

/// One of zlib's files, such as `inflate.c`.
pub fn zlib_file(name: &str) -> PathBuf {
    crate_folder("libz-sys").join("src/zlib").join(name)
}

pub fn lz4() -> Vec<PathBuf> {
    c_files(&crate_folder("lz4-sys").join("liblz4/lib"))
}

/// Lua's interpreter, which is mostly one huge function.
pub fn interpreter() -> PathBuf {
    crate_folder("lua-src").join("lua-5.4.9/lvm.c")
}

pub fn sqlite() -> PathBuf {
    crate_folder("libsqlite3-sys").join("sqlite3/sqlite3.c")
}

pub fn cpp() -> PathBuf {
    in_checkout("fixtures/corpus/containers.cpp")
}

pub fn rust() -> PathBuf {
    in_checkout("fixtures/corpus/collections.rs")
}

/// zlib's `gz*.c` declare `read` and `write` only with this.
pub const C_FLAGS: &[&str] = &["-DHAVE_UNISTD_H"];

/// The IR that the source's own compiler hands to LLVM's optimizer at `level` (`O2`, `Oz`…).
/// Rust's comes from rustc, so only the newest LLVM reads it.
pub fn unoptimized_ir(source: &Path, llvm: u32, level: &str) -> String {
    unoptimized_ir_with(source, llvm, level, &[])
}

/// With further flags for clang.
pub fn unoptimized_ir_with(source: &Path, llvm: u32, level: &str, flags: &[&str]) -> String {
    if source.extension().is_some_and(|extension| extension == "rs") {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "--crate-type=lib", "--emit=llvm-ir=-", "-Cno-prepopulate-passes"]);
        return stdout_of(rustc.arg(format!("-Copt-level={}", &level[1..])).arg(source));
    }
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    let mut clang = llvm_tool(llvm, if is_c { "clang" } else { "clang++" });
    clang.arg(format!("-{level}")).args(["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-w", "-o", "-"]);
    stdout_of(clang.args(C_FLAGS).args(flags).arg(source))
}

fn crate_folder(name: &str) -> PathBuf {
    static METADATA: LazyLock<serde_json::Value> = LazyLock::new(|| {
        let mut cargo = Command::new("cargo");
        cargo
            .args(["metadata", "--format-version=1", "--manifest-path"])
            .arg(in_checkout("fixtures/corpus/Cargo.toml"));
        serde_json::from_str(&stdout_of(&mut cargo)).expect("Cargo prints JSON")
    });
    let packages = METADATA["packages"].as_array().expect("a list of packages");
    let package = packages.iter().find(|package| package["name"] == name).expect("a crate of the corpus");
    Path::new(package["manifest_path"].as_str().expect("a path")).with_file_name("")
}

fn c_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).expect("the crate holds its C sources");
    let mut files: Vec<_> = entries.map(|entry| entry.expect("a readable folder").path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    files.sort();
    files
}
