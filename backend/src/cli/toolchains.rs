//! `passtrail toolchains`, and the flags by which any command is pointed at an LLVM.

use std::io::Write;
use std::path::PathBuf;

use engine::{Engine, Plugin};

use super::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    toolchains: ToolchainArgs,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Build each toolchain's probe now, rather than at its first run
    #[arg(long)]
    prepare: bool,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ToolchainArgs {
    /// An LLVM of your own: its prefix, bin folder or llvm-config. The first becomes the default
    #[arg(long = "toolchain", value_name = "PATH")]
    pub toolchains: Vec<PathBuf>,
    /// A pass plugin to load; with N=, only into LLVM N
    #[arg(long = "plugin", value_name = "[N=]PATH", env = "PASSTRAIL_PLUGINS", value_delimiter = ':')]
    pub plugins: Vec<Plugin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

impl ToolchainArgs {
    /// For a trusted user: no limits and no jail.
    pub fn config(&self) -> engine::Config {
        engine::Config { toolchains: self.toolchains.clone(), plugins: self.plugins.clone(), ..Default::default() }
    }
}

pub fn run(args: Args) -> Outcome {
    let engine = Engine::new(args.toolchains.config());
    let mut exit = Exit::Done;
    if args.prepare {
        let toolchains = engine.toolchains();
        let faults: Vec<_> = std::thread::scope(|scope| {
            let builds: Vec<_> = toolchains.iter().map(|toolchain| scope.spawn(|| toolchain.prepare())).collect();
            builds.into_iter().filter_map(|build| build.join().ok()?.err()).collect()
        });
        for fault in faults {
            eprintln!("passtrail: {fault}");
            exit = Exit::BadInput;
        }
    }

    let toolchains = engine.toolchains();
    let mut out = std::io::stdout().lock();
    if args.format == Format::Json {
        let listed = toolchains.iter().map(|toolchain| {
            let info = toolchain.info();
            serde_json::json!({"llvm": info.llvm, "version": info.version, "bin": toolchain.bin.to_string_lossy(), "clang": info.clang})
        });
        writeln!(out, "{:#}", serde_json::Value::from_iter(listed))?;
    } else {
        for (index, toolchain) in toolchains.iter().enumerate() {
            let reads = if toolchain.info().clang { "IR, C, C++" } else { "IR (no clang)" };
            let remark = toolchain.caveat().or((index == 0).then_some("default"));
            let remark = remark.map(|remark| format!("  ({remark})")).unwrap_or_default();
            writeln!(out, "LLVM {:<8} {reads:<14} {}{remark}", toolchain.version, toolchain.bin.display())?;
        }
    }
    // With no default toolchain there is an error to give, which names the unusable ones itself.
    engine.toolchain_as_listed(None)?;
    engine.unusable_toolchains().iter().for_each(|fault| eprintln!("passtrail: not used: {fault}"));
    Ok(exit)
}
