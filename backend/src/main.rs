//! The `passtrail` binary: the command line and the server.

mod cli;
mod labs;
mod server;
mod site;
mod whatif;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The analysis runs in this process, and its memory has a limit.
#[global_allocator]
static HEAP: sandbox::heap::Metered<std::alloc::System> = sandbox::heap::Metered(std::alloc::System);

/// See what each of LLVM's passes does to each annotation.
#[derive(Parser)]
#[command(version)]
#[allow(clippy::large_enum_variant, reason = "one is made, once")]
enum Command {
    /// Serve the page and the HTTP API
    Serve(cli::serve::Args),
    /// List the LLVM toolchains that can be run
    Toolchains(cli::toolchains::Args),
    /// Run a pipeline on IR, C, C++ or Rust and tell what became of each annotation
    Trace(cli::trace::Args),
    /// Tell which pass made, changed, moved or removed the instructions of a line or a pattern
    History(cli::history::Args),
    /// Show a saved trace in the browser
    Open(cli::open::Args),
    /// Fail if a pipeline loses or damages annotations
    Check(cli::check::Args),
    /// Set two runs side by side
    Compare(cli::compare::Args),
    /// Shrink an input to a lit test in which one pass gives an annotation the same fate
    Reduce(cli::reduce::Args),
    /// Work with lab files
    Lab(cli::lab::Args),
    /// Look after a server's database
    Store(cli::store::Args),
    /// Print a script with which a shell completes these commands
    Completions(cli::manual::CompletionsArgs),
    /// Write the man pages
    Man(cli::manual::ManArgs),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Serve(args) => cli::serve::run(args),
        Command::Toolchains(args) => cli::toolchains::run(args),
        Command::Trace(args) => cli::trace::run(args),
        Command::History(args) => cli::history::run(args),
        Command::Open(args) => cli::open::run(args),
        Command::Check(args) => cli::check::run(args),
        Command::Compare(args) => cli::compare::run(args),
        Command::Reduce(args) => cli::reduce::run(args),
        Command::Lab(args) => cli::lab::run(args),
        Command::Store(args) => cli::store::run(args),
        Command::Completions(args) => cli::manual::completions(args, Command::command()),
        Command::Man(args) => cli::manual::man(args, Command::command()),
    };
    let exit = done.unwrap_or_else(|error| {
        eprintln!("passtrail: {}", cli::trace::printable(&error.to_string()));
        cli::Exit::BadInput
    });
    ExitCode::from(exit as u8)
}
