//! A file's own flags, from the `compile_commands.json` that CMake, Meson or Bear writes. No command in it is run.

use std::fs;
use std::path::{Path, PathBuf};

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
struct Listed {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc"];

pub fn find(database: &Path, file: &Path) -> Result<Entry, String> {
    let database = if database.is_dir() { database.join("compile_commands.json") } else { database.into() };
    let fault = |cause: String| format!("{}: {cause}", database.display());
    let text = fs::read(&database).map_err(|error| fault(error.to_string()))?;
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text);
    let all: Vec<Listed> =
        serde_json::from_slice(text).map_err(|error| fault(format!("not a compilation database: {error}")))?;

    let wanted = file.canonicalize().map_err(|error| error.to_string())?;
    let folder = |listed: &Listed| database.with_file_name("").join(&listed.directory);
    let is_wanted = |listed: &Listed, path: &Path| {
        (path.file_name() == wanted.file_name() || path.file_name() == file.file_name())
            && folder(listed).join(path).canonicalize().is_ok_and(|path| path == wanted)
    };
    let listed = all.iter().find(|listed| is_wanted(listed, &listed.file));
    let listed = listed.ok_or_else(|| fault(format!("none of its {} entries is for this file", all.len())))?;
    let words = listed.arguments.clone().or_else(|| shlex::split(listed.command.as_deref()?));
    let words = words.ok_or_else(|| fault("the entry has no `arguments`, and no `command` that can be read".into()))?;

    let program_name = |word: &str| word.rsplit('/').next().unwrap_or(word).to_owned();
    let mut words = words.into_iter().skip_while(|word| LAUNCHERS.contains(&program_name(word).as_str()));
    let compiler = program_name(&words.next().unwrap_or_default());
    let (spelt, mut flags): (Vec<_>, Vec<_>) = words.partition(|word| is_wanted(listed, Path::new(word)));
    flags.splice(0..0, cross_target(&compiler));
    let file = spelt.first().map_or_else(|| listed.file.clone(), Into::into);
    Ok(Entry { folder: folder(listed), file, flags, is_cpp: compiler.contains("++") })
}

/// `aarch64-linux-gnu-gcc-13` says its target by its name.
fn cross_target(compiler: &str) -> Option<String> {
    let (triple, _) = ["-gcc", "-g++", "-clang", "-cc", "-c++"].iter().find_map(|name| compiler.split_once(name))?;
    (triple.contains('-') && !triple.starts_with(std::env::consts::ARCH)).then(|| format!("--target={triple}"))
}
