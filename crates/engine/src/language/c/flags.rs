//! Clang's flags: which are ours to decide, which are LLVM's, and which a stranger may give.

use model::Language;

use crate::{Error, Result, input};

#[rustfmt::skip]
pub(crate) const COMMON_FLAGS: &[&str] = &[
    "-ffast-math", "-fno-math-errno", "-ffp-contract=fast", "-fopenmp-simd", "-fno-vectorize", "-fno-slp-vectorize",
    "-fno-unroll-loops", "-fno-inline", "-fno-strict-aliasing", "-fwrapv", "-fno-builtin", "-fno-exceptions",
    "-fveclib=libmvec", "-mavx2", "-mavx512f", "-mprefer-vector-width=512", "-std=c11", "-std=c2x", "-std=c++17",
    "-std=c++20", "-DNDEBUG", "-g",
];

/// The `-f` flags that touch no file, without `no-` and without a value.
#[rustfmt::skip]
const CONTAINED_FEATURES: &[&str] = &[
    "fast-math", "math-errno", "finite-math-only", "unsafe-math-optimizations", "associative-math", "reciprocal-math",
    "signed-zeros", "trapping-math", "rounding-math", "honor-nans", "honor-infinities", "approx-func", "fp-contract",
    "fp-model", "fp-exception-behavior", "fp-eval-method", "denormal-fp-math", "protect-parens", "cx-limited-range",
    "complex-arithmetic", "excess-precision", "veclib", "openmp", "openmp-simd", "openmp-version", "vectorize",
    "slp-vectorize", "tree-vectorize", "tree-slp-vectorize", "unroll-loops", "reroll-loops", "loop-interchange",
    "experimental-loop-fusion", "inline", "inline-functions", "inline-hint-functions", "optimize-sibling-calls",
    "jump-tables", "finite-loops", "strict-aliasing", "struct-path-tbaa", "pointer-tbaa", "strict-enums",
    "strict-overflow", "strict-return", "strict-vtable-pointers", "strict-flex-arrays", "strict-float-cast-overflow",
    "wrapv", "wrapv-pointer", "trapv", "delete-null-pointer-checks", "merge-all-constants", "semantic-interposition",
    "assume-sane-operator-new", "assumptions", "builtin", "freestanding", "hosted", "exceptions", "cxx-exceptions",
    "rtti", "threadsafe-statics", "elide-constructors", "sized-deallocation", "aligned-allocation", "coroutines",
    "char8_t", "signed-char", "unsigned-char", "short-enums", "short-wchar", "common", "pic", "PIC", "pie", "PIE",
    "plt", "visibility", "visibility-inlines-hidden", "omit-frame-pointer", "stack-protector", "stack-protector-all",
    "stack-protector-strong", "stack-clash-protection", "cf-protection", "asynchronous-unwind-tables",
    "unwind-tables", "function-sections", "data-sections", "trivial-auto-var-init", "sanitize", "sanitize-trap",
    "sanitize-recover", "lto", "whole-program-vtables", "discard-value-names", "enable-matrix", "ms-extensions",
    "ms-compatibility", "declspec", "gnu89-inline", "gnu-keywords", "asm", "blocks", "lax-vector-conversions",
    "permissive", "template-depth", "constexpr-depth", "constexpr-steps", "align-loops", "align-functions",
];

/// Flags about outputs and diagnostics, which are ours to choose. `-Werror` would turn a newer clang's warning into a
/// failure, and `-Rpass` makes passes do extra work.
#[rustfmt::skip]
const OURS: &[&str] = &[
    "-c", "-S", "-E", "-emit-llvm", "-fsyntax-only", "-M", "-MM", "-MD", "-MMD", "-MP", "-MG", "-pipe", "-v", "--",
    "-gsplit-dwarf", "-g0", "-fno-integrated-cc1", "-pedantic-errors", "-P", "-C", "-CC", "-H", "-dD", "-dM", "-fstack-usage",
    "-ftest-coverage", "--write-dependencies", "--write-user-dependencies", "-Winvalid-pch",
];
const OURS_WITH_VALUE: &[&str] = &["-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics", "--output"];
#[rustfmt::skip]
const OURS_BY_START: &[&str] = &[
    "-Werror", "-Rpass", "-fdiagnostics-", "-fcolor-diagnostics", "-fsave-optimization-record", "-ftime-",
    "-foptimization-record-", "-save-temps", "--save-temps", "-fdebug-prefix-map", "-fdebug-compilation-dir", "-Wp,-M",
    "-Wl,", "-MF", "-MT", "-MQ", "-MJ", "-xc", "-o", "--output=", "-fmodule-output", "-fproc-stat-report", "-save-stats",
];

/// What the compiler proper, behind `-Xclang`, takes with the name of a file to write.
const OUTPUTS_OF_CC1: &[&str] =
    &["-dependency-file", "-dependency-dot", "-header-include-file", "-opt-record-file", "-serialize-diagnostic-file"];

/// Flags whose next word is theirs, whatever it looks like.
const TAKE_NEXT: &[&str] = &["-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker", "-include", "-I", "-isystem"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Flags {
    /// The last `-O` flag.
    pub level: Option<String>,
    pub target: Option<String>,
    /// What followed each `-mllvm`, unchecked.
    pub options: Vec<String>,
    pub rest: Vec<String>,
}

/// The language that `-x` or `-std=` asks for.
pub(crate) fn language_in(flags: &[String]) -> Option<Language> {
    let words = words(flags);
    let named = words.iter().enumerate().rev().find_map(|(index, word)| match word.as_str() {
        "-x" => words.get(index + 1)?.parse().ok(),
        word => word.strip_prefix("-x")?.parse().ok(),
    });
    named.or_else(|| {
        let standard = words.iter().rev().find_map(|word| word.strip_prefix("-std="))?;
        Some(if standard.contains("++") { Language::Cpp } else { Language::C })
    })
}

/// The level of the pipeline that an `-O` flag runs.
pub(super) fn pipeline_level(flag: &str) -> &'static str {
    match flag.trim_start_matches("-O") {
        "0" => "O0",
        "" | "1" | "g" => "O1",
        "2" => "O2",
        "s" => "Os",
        "z" => "Oz",
        _ => "O3",
    }
}

impl Flags {
    pub fn read(typed: &[String], untrusted: bool) -> Result<Self> {
        let mut flags = Flags::default();
        let mut words = words(typed).into_iter();
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| Error::input(format!("the flag `{word}` needs a value")));
            let flag = match word.as_str() {
                "-D" | "-U" => format!("{word}{}", value()?),
                "-target" | "--target" => format!("--target={}", value()?),
                "-mllvm" => format!("-mllvm={}", value()?),
                name if OURS_WITH_VALUE.contains(&name) => {
                    value()?;
                    continue;
                }
                name if TAKE_NEXT.contains(&name) && !untrusted => {
                    let value = value()?;
                    if word == "-Xclang" && OUTPUTS_OF_CC1.contains(&value.as_str()) {
                        // Its own value comes behind another `-Xclang`.
                        words.nth(1);
                    } else {
                        flags.rest.extend([word, value]);
                    }
                    continue;
                }
                // It is also `-ftest-coverage`, which writes a file.
                "--coverage" | "-coverage" if !untrusted => "-fprofile-arcs".into(),
                // It renames files in debug info too, where the input must keep its name.
                name if name.starts_with("-ffile-prefix-map=") => name.replacen("file", "macro", 1),
                _ => word.clone(),
            };
            if let Some(option) = flag.strip_prefix("-mllvm=") {
                flags.options.push(option.into());
            } else if OURS.contains(&flag.as_str()) || OURS_BY_START.iter().any(|start| flag.starts_with(start)) {
            } else if untrusted && !is_contained(&flag) {
                return Err(Error::input(format!(
                    "the flag `{}` is not accepted here. Those for the language, warnings, macros, target and \
                     optimization are, and none that names a file.",
                    input::brief(&flag)
                )));
            } else if let Some(target) = flag.strip_prefix("--target=") {
                flags.target = Some(target.into());
            } else if is_level(&flag) {
                flags.level = Some(flag);
            } else {
                flags.rest.push(flag);
            }
        }
        Ok(flags)
    }

    /// Adds the request's own target and CPU, which override the flags'.
    pub fn set_target(&mut self, target: Option<&str>, cpu: Option<&str>, host: &str) {
        self.target = target.map(Into::into).or(self.target.take());
        // It would look for ROCm's libraries, to link them in.
        self.rest.extend(target.filter(|target| target.starts_with("amdgcn")).map(|_| "-nogpulib".into()));
        let Some(cpu) = cpu else { return };
        let triple = self.target.as_deref().unwrap_or(host);
        let by_arch = ["x86", "i386", "i486", "i586", "i686", "amd64", "s390", "systemz", "nvptx", "mips", "loong"];
        let names_an_arch = cpu.starts_with("armv") || cpu.starts_with("rv32") || cpu.starts_with("rv64");
        let flag =
            if names_an_arch || by_arch.iter().any(|start| triple.starts_with(start)) { "march" } else { "mcpu" };
        self.rest.push(format!("-{flag}={cpu}"));
        // With no CUDA installed, clang assumes a version of PTX too old for any current GPU.
        self.rest.extend(triple.starts_with("nvptx").then(|| "--cuda-feature=+ptx78".into()));
    }

    pub fn has_debug_info(&self) -> bool {
        let levels = ["-g", "-g1", "-g2", "-g3", "-gline-tables-only", "-gmlt", "-glldb"];
        self.rest
            .iter()
            .any(|flag| levels.contains(&flag.as_str()) || flag.starts_with("-ggdb") || flag.starts_with("-gdwarf"))
    }

    /// With `-flto`, clang runs only the part of the pipeline that comes before the link.
    pub fn pipeline_name(&self) -> &'static str {
        match self.rest.iter().rfind(|flag| flag.starts_with("-flto") || *flag == "-fno-lto").map(String::as_str) {
            None | Some("-fno-lto") => "default",
            Some("-flto=thin") => "thinlto-pre-link",
            Some(_) => "lto-pre-link",
        }
    }

    /// What `opt` must be told, of what clang's flags mean and the IR does not record.
    pub fn opt_options(&self, llvm: u32) -> Option<String> {
        let library = match self.rest.iter().rev().find_map(|flag| flag.strip_prefix("-fveclib="))? {
            "libmvec" if llvm >= 21 => "LIBMVEC",
            "libmvec" => "LIBMVEC-X86",
            "SLEEF" => "sleefgnuabi",
            same => same,
        };
        Some(format!("-vector-library={library}"))
    }

    /// What the linker would run. It knows no level for size, and nothing runs at `-O0`.
    pub fn link_pipeline(&self, level: &str) -> Option<String> {
        let name = self.pipeline_name().strip_suffix("-pre-link").filter(|_| level != "O0")?;
        Some(format!("{name}<{}>", if matches!(level, "Os" | "Oz") { "O2" } else { level }))
    }

    /// Removes the flags that clang's complaints quote, and gives them.
    pub fn remove_unknown(&mut self, complaints: &str) -> Option<Vec<String>> {
        let signs = ["unknown argument", "unsupported option", "unsupported argument"];
        let complaints = complaints.lines().filter(|line| signs.iter().any(|sign| line.starts_with(sign)));
        let quoted: Vec<_> = complaints.flat_map(|line| line.split('\'').skip(1).step_by(2).take(2)).collect();
        let is_quoted =
            |flag: &mut String| quoted.iter().any(|name| flag == name || name.ends_with('=') && flag.starts_with(name));
        let removed: Vec<_> = self.rest.extract_if(.., is_quoted).collect();
        (!removed.is_empty()).then_some(removed)
    }
}

/// An entry is a word, unless it plainly holds several, as a text field's does.
fn words(typed: &[String]) -> Vec<String> {
    let split = |entry: &String| {
        let plain =
            if entry.starts_with(['–', '—', '−']) { input::plain_characters(entry) } else { entry.clone() };
        let first = plain.split(' ').next().unwrap_or("");
        let is_several = plain.contains(" -") && !first.starts_with("-D") || matches!(first, "-x" | "-D" | "-target");
        shlex::split(&plain).filter(|_| is_several && plain.starts_with('-')).unwrap_or(vec![plain])
    };
    typed.iter().filter(|entry| !entry.trim().is_empty()).flat_map(split).collect()
}

fn is_level(flag: &str) -> bool {
    flag.strip_prefix("-O")
        .is_some_and(|level| matches!(level, "" | "g" | "s" | "z" | "fast") || level.parse::<u8>().is_ok())
}

fn is_contained(flag: &str) -> bool {
    if flag.starts_with("-D") || flag.starts_with("-U") {
        return flag.len() > 2 && !flag.contains(['\n', '\r']);
    }
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let is_plain = |text: &str, others: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    if !is_plain(name, "-_.+") || !is_plain(value, "-_.+,") || value == "help" {
        return false;
    }
    if let Some(feature) = name.strip_prefix("-f") {
        let feature = feature.trim_start_matches("no-");
        return CONTAINED_FEATURES.contains(&feature) || feature.starts_with("builtin-") && !feature.contains("module");
    }
    // These start with `-m` and are not about the machine, or take the next word.
    let impostors = ["-mllvm", "-mmlir", "-module", "-migrate", "-mt-", "-main-", "-meabi", "-mthread-model", "-multi"];
    let others = ["-std", "--std", "-stdlib", "--target", "-w", "-pedantic", "-ansi", "-pthread"];
    let debug =
        ["-g", "-g1", "-g2", "-g3", "-ggdb", "-gline-tables-only", "-gdwarf-4", "-gdwarf-5", "-gno-column-info"];
    name.starts_with("-W")
        || name.starts_with("-m") && !impostors.iter().any(|start| name.starts_with(start))
        || others.contains(&name) && (flag.contains('=') || !name.starts_with("--"))
        || debug.contains(&flag)
        || is_level(flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str, untrusted: bool) -> Result<Flags> {
        Flags::read(&shlex::split(line).unwrap(), untrusted)
    }

    #[test]
    fn a_build_keeps_its_meaning_and_loses_its_outputs() {
        let line = "-c -O1 -MD -MF a.d -o a.o -I 'my dir' -D 'A=1 - 2' -Werror -O3 -mllvm -x86-foo -target arm \
             -Xclang -dependency-file -Xclang b.d -Xclang -v";
        let flags = read(line, false).unwrap();
        assert_eq!(flags.rest, ["-I", "my dir", "-DA=1 - 2", "-Xclang", "-v"]);
        assert_eq!((flags.level.as_deref(), flags.target.as_deref()), (Some("-O3"), Some("arm")));
        assert_eq!(flags.options, ["-x86-foo"]);
    }

    #[test]
    fn strangers_may_give_every_offered_flag_and_none_that_names_a_file() {
        for flag in COMMON_FLAGS {
            assert!(read(flag, true).is_ok(), "{flag}");
        }
        #[rustfmt::skip]
        let refused = [
            "-I/etc", "-include canary", "@canary", "canary.c", "-Xclang -load", "-fplugin=x", "-fpass-plugin=x",
            "-fprofile-use=x", "-fsanitize-ignorelist=x", "--config=x", "-Wp,-include,x", "-Wa,x", "-B.", "-fmodules",
            "--sysroot=x", "-module-file-info", "-march=../x", "--target=/x", "-fembed-offload-object=x", "-imacros x",
        ];
        for flag in refused {
            assert!(read(flag, true).is_err(), "{flag}");
        }
    }
}
