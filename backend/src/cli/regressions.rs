//! `passtrail compare` on a folder: what the second run loses that the first kept, file by file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use api::whatif::Sides;
use model::report::Event;
use serde::Serialize;
use trail::Trail;
use whatif::counted;

use super::files::{self, print};
use super::toolchains::Format;
use super::trace::{Refusal, printable};
use super::{Exit, Outcome};

const MOST_IN_FILE: usize = 20;

#[derive(Serialize)]
struct Compared {
    file: String,
    /// Why the file could not be compared, or not to its end.
    error: Option<String>,
    new_losses: Vec<Event>,
}

/// `trails` runs both sides on one file.
pub fn run(files: &[PathBuf], format: Format, trails: impl Fn(&Path) -> Result<Sides<Trail>, Refusal>) -> Outcome {
    let (mut all, mut exit) = (Vec::new(), Exit::Done);
    for path in files {
        let mut compared = Compared { file: path.display().to_string(), error: None, new_losses: Vec::new() };
        let found = trails(path).and_then(|trails| {
            let failure = trails.as_ref().both().into_iter().find_map(|trail| trail.run().failure.clone());
            Ok((whatif::new_losses(trails.as_ref()).map_err(|error| files::refusal(path, error))?, failure))
        });
        match found {
            Ok((losses, None)) => compared.new_losses = losses,
            Ok((_, Some(failure))) => {
                compared.error = Some(printable(&format!("{}: {}", compared.file, failure.message)));
                exit = exit.max(Exit::LlvmFailed);
            }
            Err(refusal) => (compared.error, exit) = (Some(refusal.to_string()), exit.max(refusal.exit())),
        }
        compared.error.iter().for_each(|error| eprintln!("passtrail: {error}"));
        all.push(compared);
    }
    print(|out| match format {
        Format::Json => writeln!(out, "{}", serde_json::json!({ "files": all })),
        Format::Text => tell(out, &all),
    })?;
    Ok(exit)
}

pub fn tell_losses(out: &mut dyn Write, file: &str, losses: &[Event]) -> io::Result<()> {
    for Event { line, severity, key, function, pass, message, .. } in losses.iter().take(MOST_IN_FILE) {
        let (line, function) = (line.map(|line| format!(":{line}")).unwrap_or_default(), trail::short_name(function));
        let text = format!("{file}{line}: {severity}: `{pass}` drops `{key}` in `{function}`: {message}");
        writeln!(out, "{}", printable(&text))?;
    }
    match losses.len().saturating_sub(MOST_IN_FILE) {
        0 => Ok(()),
        more => writeln!(out, "… and {more} more in this file; --format json has them."),
    }
}

fn tell(out: &mut dyn Write, all: &[Compared]) -> io::Result<()> {
    all.iter().try_for_each(|compared| tell_losses(out, &compared.file, &compared.new_losses))?;
    let compared = counted(all.iter().filter(|each| each.error.is_none()).count(), "file");
    match all.iter().map(|each| each.new_losses.len()).sum() {
        0 => writeln!(out, "In {compared}, the second run drops nothing that the first did not."),
        losses => writeln!(
            out,
            "In {compared}, the second run drops {} that the first did not.",
            counted(losses, "annotation")
        ),
    }
}
