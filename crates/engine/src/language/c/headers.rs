//! The standard headers, in the jail and for other targets than the host.

use std::ffi::OsString;
use std::path::PathBuf;

use super::Dialect;
use crate::toolchain::write_whole;
use crate::{Error, Result, Toolchain, input};

/// The few of glibc's headers that test for x86, rewritten to go by what the compiler says of any target.
const ADAPTERS: &[(&str, &str)] = &[
    ("gnu/stubs.h", ""),
    (
        "bits/wordsize.h",
        "#undef __WORDSIZE\n#if __SIZEOF_LONG__ == 8\n#define __WORDSIZE 64\n#else\n#define __WORDSIZE 32\n\
         #define __WORDSIZE32_SIZE_ULONG 0\n#define __WORDSIZE32_PTRDIFF_LONG 0\n#endif\n\
         #define __WORDSIZE_TIME64_COMPAT32 0\n",
    ),
    (
        "bits/floatn.h",
        "#pragma once\n#define __HAVE_FLOAT128 0\n#define __HAVE_DISTINCT_FLOAT128 0\n#define __HAVE_FLOAT64X 0\n\
         #define __HAVE_FLOAT64X_LONG_DOUBLE 0\n#if __has_include(<bits/floatn-common.h>)\n\
         #include <bits/floatn-common.h>\n#endif\n",
    ),
    ("bits/mathinline.h", ""),
    ("bits/math-vector.h", "#include <bits/libm-simd-decl-stubs.h>\n"),
];

/// What a jailed clang must read besides itself. It lists GCC's versions to find the C++ library.
pub(super) fn readable(toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
    Ok(toolchain.header_folders()?.iter().cloned().chain(["/usr/lib/gcc".into()]).collect())
}

/// In the jail, a file that exists is refused rather than not found.
pub(super) fn are_missing(error: &Error) -> bool {
    let complaint = error.message.lines().next().unwrap_or("");
    complaint.contains("' file not found") || complaint.contains("cannot open file")
}

/// The flags that make clang read the host's headers, whatever the target.
pub(super) fn borrow(toolchain: &Toolchain, dialect: Dialect, target: Option<&str>) -> Result<Vec<OsString>> {
    let mut folders = toolchain.header_folders()?.to_vec();
    folders.retain(|folder| dialect == Dialect::Cpp || !folder.iter().any(|part| part == "c++"));
    if target.is_some_and(|target| !input::is_same_architecture(target, &toolchain.host_triple)) {
        let adapters = toolchain.cache_folder().join("headers");
        let wanted = |name: &str| {
            folders.iter().any(|folder| folder.join(name.replace("math-vector", "libm-simd-decl-stubs")).exists())
        };
        for (name, text) in ADAPTERS.iter().filter(|(name, _)| wanted(name)) {
            if std::fs::read(adapters.join(name)).ok().as_deref() != Some(text.as_bytes()) {
                write_whole(&adapters.join(name), text.as_bytes())?;
            }
        }
        folders.insert(0, adapters);
    }
    let mut flags = vec![OsString::from("-nostdinc")];
    flags.extend(folders.into_iter().flat_map(|folder| ["-isystem".into(), folder.into()]));
    // The C++ library needs this, and clang defines it only for Linux.
    flags.extend((dialect == Dialect::Cpp).then(|| "-D_GNU_SOURCE".into()));
    Ok(flags)
}
