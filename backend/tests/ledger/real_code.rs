//! The audit on real programs.

use std::path::PathBuf;

use testkit::corpus;

use crate::audit::audit;

fn audit_all(sources: impl IntoIterator<Item = PathBuf>, llvm: u32, level: &str, options: &[&str]) {
    for source in sources {
        let name = source.file_name().unwrap().to_string_lossy();
        let ir = corpus::unoptimized_ir(&source, llvm, level);
        assert!(audit(&name, &ir, llvm, &format!("default<{level}>"), options), "stock opt failed on {name}");
    }
}

macro_rules! at_each_level {
    ($($name:ident: $sources:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn o2() {
                audit_all($sources, 22, "O2", &[]);
            }

            #[test]
            fn o3() {
                audit_all($sources, 22, "O3", &[]);
            }

            #[test]
            fn oz() {
                audit_all($sources, 22, "Oz", &[]);
            }
        }
    )*};
}

at_each_level! {
    zlib: corpus::zlib();
    lz4: corpus::lz4();
    cpp: [corpus::cpp()];
    rust: [corpus::rust()];
}

#[test]
fn older_llvms() {
    for (llvm, level) in [(19, "O3"), (16, "O2")] {
        audit_all([corpus::zlib_file("deflate.c"), corpus::zlib_file("inflate.c"), corpus::cpp()], llvm, level, &[]);
    }
}

#[test]
fn with_every_class_tracked() {
    let classes = ["--track", "flags,variables,attributes,dbg,trip-counts,blocks"];
    let inputs = [(corpus::zlib_file("trees.c"), 22), (corpus::cpp(), 22), (corpus::zlib_file("inftrees.c"), 16)];
    for (source, llvm) in inputs {
        let ir = corpus::unoptimized_ir_with(&source, llvm, "O3", &["-g"]);
        assert!(audit(&source.to_string_lossy(), &ir, llvm, "default<O3>", &classes));
    }
}

#[test]
#[ignore = "takes minutes; run it with `./x test --test ledger -- --ignored`"]
fn sqlite() {
    audit_all([corpus::sqlite()], 22, "O2", &[]);
}

#[test]
#[ignore = "takes minutes; run it with `./x test --test ledger -- --ignored`"]
fn older_llvms_on_everything() {
    for (llvm, level) in [19, 16].into_iter().flat_map(|llvm| ["O2", "O3", "Oz"].map(|level| (llvm, level))) {
        audit_all(corpus::zlib().into_iter().chain(corpus::lz4()).chain([corpus::cpp()]), llvm, level, &[]);
    }
}
