//! rustc's flags: which are ours to decide, which are LLVM's, and which a stranger may give.

use crate::{Error, Result, input};

/// Flags whose value may stand apart from them.
#[rustfmt::skip]
const TAKE_VALUE: &[&str] = &[
    "-C", "-Z", "-L", "-l", "-A", "-W", "-D", "-F", "-o", "--codegen", "--cfg", "--check-cfg", "--crate-type",
    "--crate-name", "--edition", "--emit", "--extern", "--out-dir", "--target", "--cap-lints", "--error-format",
    "--json", "--color", "--diagnostic-width", "--sysroot", "--remap-path-prefix", "--allow", "--warn", "--deny",
    "--forbid",
];

/// Flags about outputs and diagnostics, and those that split the crate into several modules or put off its
/// optimization to the link.
#[rustfmt::skip]
const OURS: &[&str] = &[
    "-o", "--emit", "--out-dir", "--error-format", "--json", "--color", "--diagnostic-width", "--remap-path-prefix",
    "-Ccodegen-units", "-Cincremental", "-Cextra-filename", "-Clto", "-Clinker-plugin-lto", "-Cembed-bitcode",
    "-Csave-temps", "-Csplit-debuginfo", "-Cstrip", "-Cremark",
];

/// The flags that touch no file, without their values.
#[rustfmt::skip]
const CONTAINED: &[&str] = &[
    "--edition", "--cfg", "--crate-type", "--crate-name", "--target", "--cap-lints", "-A", "-W", "-D", "-Copt-level",
    "-Cdebuginfo", "-Ctarget-cpu", "-Ctarget-feature", "-Coverflow-checks", "-Cdebug-assertions", "-Cpanic",
    "-Cno-vectorize-loops", "-Cno-vectorize-slp", "-Crelocation-model", "-Cforce-frame-pointers", "-Clink-dead-code",
    "-Csymbol-mangling-version", "-Zcross-crate-inline-threshold", "-Zinline-mir", "-Zmir-opt-level",
    "-Zmerge-functions", "-Zmutable-noalias",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Flags {
    /// The last `-Copt-level`'s value.
    pub level: Option<String>,
    /// The values of `-Cllvm-args`, unchecked.
    pub options: Vec<String>,
    /// Each is one word.
    pub rest: Vec<String>,
}

impl Flags {
    pub fn read(typed: &[String], untrusted: bool) -> Result<Self> {
        let mut flags = Flags::default();
        let mut words = words(typed).into_iter();
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| Error::input(format!("the flag `{word}` needs a value")));
            let flag = match word.as_str() {
                "-O" => "-Copt-level=3".into(),
                "-g" => "-Cdebuginfo=2".into(),
                "--codegen" => format!("-C{}", value()?),
                long if TAKE_VALUE.contains(&long) && long.starts_with("--") => format!("{long}={}", value()?),
                short if TAKE_VALUE.contains(&short) => format!("{short}{}", value()?),
                // A whole command line, as `cargo build -v` prints it.
                other if !other.starts_with('-') && (other.ends_with("rustc") || other.ends_with(".rs")) => continue,
                _ => word.clone(),
            };
            match split(&flag) {
                (name, _) if OURS.contains(&name.as_str()) => {}
                (name, value) if name == "-Cllvm-args" => flags.options.push(value.into()),
                (name, "0" | "none") if name == "-Cdebuginfo" => {}
                (name, value) if name == "-Copt-level" => flags.level = Some(checked_level(value)?),
                (name, value) if untrusted && !is_contained(&name, value) => {
                    return Err(Error::input(format!(
                        "the flag `{}` is not accepted here for Rust. rustc's flags for the edition, `--cfg`, lints, \
                         target and optimization are, and none that names a file.",
                        input::brief(&flag)
                    )));
                }
                _ => flags.rest.push(flag),
            }
        }
        Ok(flags)
    }

    /// Adds the request's own target and CPU, which override the flags'.
    pub fn set_target(&mut self, target: Option<&str>, cpu: Option<&str>) -> Result<()> {
        if let Some(target) = target {
            if target.ends_with(".json") {
                return Err(Error::input(format!("`{target}` is a file, and no target triple")));
            }
            self.rest.retain(|flag| split(flag).0 != "--target");
            self.rest.push(format!("--target={target}"));
        }
        self.rest.extend(cpu.map(|cpu| format!("-Ctarget-cpu={cpu}")));
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.rest.iter().any(|flag| split(flag).0 == name)
    }
}

/// An entry is a word, unless it plainly holds several, as a text field's does.
fn words(typed: &[String]) -> Vec<String> {
    let split = |entry: &String| {
        let plain = input::plain_characters(entry.trim());
        let first = plain.split(' ').next().unwrap_or("");
        let is_several = TAKE_VALUE.contains(&first) || plain.contains(" -") && !first.contains("llvm-args");
        shlex::split(&plain).filter(|_| is_several && plain.starts_with('-')).unwrap_or(vec![plain])
    };
    typed.iter().filter(|entry| !entry.trim().is_empty()).flat_map(split).collect()
}

/// A flag's name and value. rustc takes `_` for `-` in the names after `-C` and `-Z`.
fn split(flag: &str) -> (String, &str) {
    let is_named = ["--", "-C", "-Z"].iter().any(|start| flag.starts_with(start));
    let (name, value) = if is_named { flag.split_once('=') } else { flag.split_at_checked(2) }.unwrap_or((flag, ""));
    (name.replace('_', "-"), value)
}

fn checked_level(value: &str) -> Result<String> {
    if !["0", "1", "2", "3", "s", "z"].contains(&value) {
        return Err(Error::input(format!("`-Copt-level` is 0, 1, 2, 3, s or z, and not `{}`", input::brief(value))));
    }
    Ok(value.into())
}

fn is_contained(name: &str, value: &str) -> bool {
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+,=\":".contains(c));
    CONTAINED.contains(&name) && is_plain && value != "help" && !value.ends_with(".json")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str, untrusted: bool) -> Result<Flags> {
        Flags::read(&shlex::split(line).unwrap(), untrusted)
    }

    #[test]
    fn cargos_command_keeps_its_meaning_and_loses_its_outputs() {
        let line = "rustc --crate-name a --edition=2024 src/lib.rs --error-format=json --emit=dep-info,link \
                    -C opt-level=2 -C embed-bitcode=no --cfg 'feature=\"std\"' --out-dir x -L dependency=x \
                    -C llvm-args=-unroll-count=2 -C debuginfo=0";
        let flags = read(line, false).unwrap();
        assert_eq!(flags.rest, ["--crate-name=a", "--edition=2024", "--cfg=feature=\"std\"", "-Ldependency=x"]);
        assert_eq!((flags.level.as_deref(), flags.options), (Some("2"), vec!["-unroll-count=2".to_owned()]));
    }

    #[test]
    fn strangers_may_tune_and_may_name_no_file() {
        assert!(read("-O -g -C target_cpu=znver4 -Ctarget-feature=+avx2 --edition 2024 -A unused", true).is_ok());
        for flag in ["-L .", "--extern a=b", "@x", "--sysroot=x", "--target=x.json", "-Cprofile-use=x", "-Cpasses=x"] {
            assert!(read(flag, true).is_err(), "{flag}");
        }
    }
}
