//! `passtrail completions` and `passtrail man`, both made from the command line's own definition.

use std::path::PathBuf;

use super::files::print;
use super::{Exit, Outcome};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Where to write a page for each command, such as ~/.local/share/man/man1 [default: print the main page]
    folder: Option<PathBuf>,
}

pub fn completions(args: CompletionsArgs, mut command: clap::Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "passtrail", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(Exit::Done)
}

pub fn man(args: ManArgs, command: clap::Command) -> Outcome {
    match args.folder {
        None => print(|out| clap_mangen::Man::new(command.disable_help_subcommand(true)).render(out))?,
        Some(folder) => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .map_err(|error| format!("cannot write to {}: {error}", folder.display()))?,
    }
    Ok(Exit::Done)
}
