//! A build's own flags, from the `compile_commands.json` that CMake, Meson or Bear writes. No command in it is run.

use std::fs;
use std::path::{Path, PathBuf};

use model::Language;

/// Response files can name each other, but not in a circle.
const DEEPEST: usize = 16;

pub struct Database {
    path: PathBuf,
    listed: Vec<Listed>,
}

/// One compilation of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Where the compiler runs.
    pub folder: PathBuf,
    /// As the command spells it, which is what `__FILE__` gives.
    pub file: PathBuf,
    pub flags: Vec<String>,
    /// The compiler is a C++ one, whatever the file's name.
    pub is_cpp: bool,
}

#[derive(serde::Deserialize)]
pub struct Listed {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, String> {
        let path = if path.is_dir() { path.join("compile_commands.json") } else { path.into() };
        let fault = |cause: String| format!("{}: {cause}", path.display());
        let text = fs::read(&path).map_err(|error| fault(error.to_string()))?;
        let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text);
        let mut listed: Vec<Listed> =
            serde_json::from_slice(text).map_err(|error| fault(format!("not a compilation database: {error}")))?;
        listed.iter_mut().for_each(|each| each.directory = path.with_file_name("").join(&each.directory));
        Ok(Database { path, listed })
    }

    /// The C and C++ files, with a file's several entries each.
    pub fn sources(&self) -> impl Iterator<Item = &Listed> {
        let is_source =
            |each: &&Listed| each.file.extension().and_then(|end| Language::of_extension(end.to_str()?)).is_some();
        self.listed.iter().filter(is_source).filter(|each| !each.precompiles())
    }

    /// Every entry for a file, in the database's order. There is at least one.
    pub fn entries_for(&self, file: &Path) -> Result<Vec<&Listed>, String> {
        let wanted = file.canonicalize().map_err(|error| error.to_string())?;
        let may_be = |each: &&Listed| [wanted.file_name(), file.file_name()].contains(&each.file.file_name());
        let found: Vec<_> = self.listed.iter().filter(may_be).filter(|each| each.path() == wanted).collect();
        if found.is_empty() {
            return Err(format!("{}: none of its {} entries is for this file", self.path.display(), self.listed.len()));
        }
        Ok(found)
    }
}

impl Listed {
    pub fn path(&self) -> PathBuf {
        let path = self.directory.join(&self.file);
        path.canonicalize().unwrap_or(path)
    }

    pub fn entry(&self) -> Result<Entry, String> {
        let words = self.words().ok_or("its entry has no `arguments`, and no `command` that can be read")?;
        let mut words = with_response_files(words, &self.directory)?;
        // Launchers such as `ccache` and `env` come before the compiler.
        let compiler_at = words.iter().position(|word| is_compiler(word)).or_else(|| {
            let is_launcher =
                |word: &String| word.contains("cache") || word.ends_with("distcc") || word.ends_with("icecc");
            words.iter().position(|word| !is_launcher(word))
        });
        let rest = words.split_off(compiler_at.ok_or("its entry names no compiler")? + 1);
        let compiler = words.last().map_or("", |word| program_name(word));
        if matches!(compiler, "cl" | "clang-cl") {
            return Err(format!(
                "its entry runs `{compiler}`, whose flags are not read; configure a build with `clang`"
            ));
        }
        let own = self.path();
        let is_own = |word: &String| {
            Path::new(word).file_name() == self.file.file_name()
                && self.directory.join(word).canonicalize().is_ok_and(|path| path == own)
        };
        let (spelt, flags): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_own);
        let is_cpp =
            compiler.contains("++") || compiler == "icpx" || flags.iter().any(|flag| flag == "--driver-mode=g++");
        Ok(Entry {
            folder: self.directory.clone(),
            file: spelt.first().map_or_else(|| self.file.clone(), Into::into),
            flags: cross_target(compiler)
                .into_iter()
                .chain(without_precompiled_headers(flags, &self.directory))
                .collect(),
            is_cpp,
        })
    }

    fn words(&self) -> Option<Vec<String>> {
        self.arguments.clone().or_else(|| shlex::split(self.command.as_deref()?))
    }

    fn precompiles(&self) -> bool {
        let words = self.words().unwrap_or_default();
        words
            .iter()
            .any(|word| word == "-emit-pch" || matches!(word.trim_start_matches("-x"), "c-header" | "c++-header"))
    }
}

/// Puts the words of each `@FILE` in its place.
pub fn with_response_files(mut words: Vec<String>, folder: &Path) -> Result<Vec<String>, String> {
    for _ in 0..DEEPEST {
        let mut expanded = Vec::new();
        for word in &words {
            // A linker's `@rpath/…` is no file.
            let Some(name) = word.strip_prefix('@').filter(|name| !name.starts_with("rpath")) else {
                expanded.push(word.clone());
                continue;
            };
            let fault = |cause: &dyn std::fmt::Display| format!("cannot read the response file {name}: {cause}");
            let text = fs::read_to_string(folder.join(name)).map_err(|error| fault(&error))?;
            let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
            expanded.extend(shlex::split(&text).ok_or_else(|| fault(&"a quote is never closed"))?);
        }
        if !expanded.iter().any(|word| word.starts_with('@') && !word.starts_with("@rpath")) {
            return Ok(expanded);
        }
        if expanded.len() > 1 << 20 {
            break;
        }
        words = expanded;
    }
    Err("its response files name each other without end".into())
}

/// Only the compiler that made a precompiled header can read it, so the header's own text is included instead.
fn without_precompiled_headers(flags: Vec<String>, folder: &Path) -> Vec<String> {
    // The driver would look for a `.pch` or `.gch` beside a header that it is told to include.
    let include = |header: &str| ["-Xclang", "-include", "-Xclang", header].map(String::from);
    let includes_text = flags.iter().any(|flag| flag == "-include");
    let (mut kept, mut rest) = (Vec::new(), &flags[..]);
    while !rest.is_empty() {
        let words: Vec<_> = rest.iter().take(4).map(String::as_str).collect();
        let (length, precompiled) = match words[..] {
            ["-Xclang", "-include-pch", "-Xclang", file] => (4, Some(file)),
            ["-include-pch", file, ..] => (2, Some(file)),
            ["-Xclang", _, ..] => (2, None),
            ["-include", header, ..] => {
                kept.extend(include(header));
                rest = &rest[2..];
                continue;
            }
            _ => (1, None),
        };
        let header = precompiled.and_then(|file| {
            let stem = file.strip_suffix(".pch").or(file.strip_suffix(".gch"))?;
            ["", ".h", ".hpp"].iter().map(|end| format!("{stem}{end}")).find(|header| folder.join(header).is_file())
        });
        match header {
            _ if precompiled.is_some() && includes_text => {}
            Some(header) => kept.extend(include(&header)),
            None => kept.extend_from_slice(&rest[..length]),
        }
        rest = &rest[length..];
    }
    kept
}

fn program_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

fn is_compiler(word: &str) -> bool {
    !word.starts_with('-') && !word.contains('=') && split_compiler(program_name(word)).is_some()
}

/// `aarch64-linux-gnu-gcc-13` is a compiler, with the prefix `aarch64-linux-gnu`.
fn split_compiler(name: &str) -> Option<String> {
    let parts: Vec<_> = name.split('-').collect();
    let at = parts
        .iter()
        .position(|part| matches!(*part, "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++" | "icx" | "icpx"))?;
    Some(parts[..at].join("-"))
}

/// A cross compiler says its target by its name.
fn cross_target(compiler: &str) -> Option<String> {
    let triple = split_compiler(compiler)?;
    let is_host = triple.starts_with(std::env::consts::ARCH) && triple.contains("linux") && !triple.contains("android");
    ((triple.contains('-') || triple == "avr") && !is_host).then(|| format!("--target={triple}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(command: &str) -> String {
        let listed =
            Listed { directory: "/".into(), file: "a.c".into(), arguments: None, command: Some(command.into()) };
        listed.entry().unwrap().flags.join(" ")
    }

    #[test]
    fn launchers_come_off_and_a_cross_compiler_names_its_target() {
        assert_eq!(flags("env CC=/bin/cc sccache /x/arm-none-eabi-gcc-13 -O1"), "--target=arm-none-eabi -O1");
        assert_eq!(flags("cmake -E env distcc x86_64-w64-mingw32-g++-posix"), "--target=x86_64-w64-mingw32");
        assert_eq!(flags("ccache mpicc -O1"), "-O1");
    }

    #[test]
    fn a_precompiled_header_is_read_as_text() {
        let command = "clang++ -Xclang -include-pch -Xclang p.hxx.pch -Xclang -include -Xclang p.hxx -O2";
        assert_eq!(flags(command), "-Xclang -include -Xclang p.hxx -O2");
    }
}
