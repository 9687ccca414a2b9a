//! LLVM's options, as a request gives them.

use super::nearest;
use crate::{Engine, Error, Result, Toolchain, input};

impl Engine {
    /// The options as `opt` takes them, or why this engine refuses one.
    pub fn checked_options(&self, toolchain: &Toolchain, options: &[String]) -> Result<Vec<String>> {
        checked(options, toolchain, self.config.untrusted)
    }
}

/// Gives each option as one word. An entry may hold several, and a value may stand apart from its name.
pub(crate) fn checked(typed: &[String], toolchain: &Toolchain, untrusted: bool) -> Result<Vec<String>> {
    let typed: Vec<_> = typed.iter().map(|entry| input::plain_characters(entry)).collect();
    let mut words = typed.iter().flat_map(|entry| entry.split_whitespace()).filter(|word| *word != "-mllvm");
    let mut checked = Vec::new();
    while let Some(word) = words.next() {
        let options = toolchain.options()?;
        let flag = word.trim_start_matches('-');
        let (name, mut value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        match options.find(name) {
            Some(option) if option.needs_value && value.is_none() => {
                let lacks_value = || Error::input(format!("the option `-{name}` needs a value: `-{name}=…`"));
                value = Some(words.next().filter(|next| !next.starts_with("--")).ok_or_else(lacks_value)?);
            }
            Some(_) => {}
            // The list lacks a plugin's own options.
            None if !untrusted && !toolchain.plugins.is_empty() => {}
            None => return Err(unknown(name, toolchain)?),
        }
        if untrusted && !(options.is_tuning(name) && value.is_none_or(is_plain)) {
            return Err(Error::input(format!(
                "the option `{word}` is not accepted here. Only options that tune the optimizer are, and none that \
                 prints, touches a file or runs a program."
            )));
        }
        checked.push(value.map_or_else(|| format!("-{name}"), |value| format!("-{name}={value}")));
    }
    Ok(checked)
}

fn is_plain(value: &str) -> bool {
    value.len() < 4096 && value.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.,:".contains(c))
}

fn unknown(name: &str, toolchain: &Toolchain) -> Result<Error> {
    let options = toolchain.options()?.tuning().map(|(name, _)| name);
    let passes = toolchain.passes()?.iter().map(|(name, _)| name);
    let hint = match nearest(name, options.chain(passes)) {
        Some(same) if same == name => " That is a pass: put it in the pipeline.".into(),
        Some(near) => format!(" Did you mean `-{near}`?"),
        None if name.starts_with("polly") => " Polly needs an LLVM that is built with it, as Debian's is.".into(),
        None => String::new(),
    };
    Ok(Error::input(format!("unknown option `-{name}` in LLVM {}.{hint}", toolchain.llvm)))
}
