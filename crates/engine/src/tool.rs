//! Runs a toolchain's programs under the engine's limits, and in its jail if it has one.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::FromRawFd;
use std::time::Duration;

use sandbox::{Command, Jail};

use crate::{Control, Engine, Result, Toolchain, diagnose};

/// Printed IR is many times the size of its trace.
const OUTPUT_PER_TRACE_BYTE: u64 = 4;
const LEAST_OUTPUT_LIMIT: u64 = 64 << 20;
const THREADS: u32 = 64;
const PROGRAM_LIMITS: sandbox::Limits = sandbox::Limits {
    time: Some(Duration::from_secs(20)),
    memory: Some(512 << 20),
    processes: Some(8),
    output: Some(16 << 20),
};

impl Engine {
    /// One of a toolchain's programs, such as `llvm-reduce`, with limits, jail and cancellation set. To open the jail
    /// further, add to [`Engine::jail`] and set that on the command.
    pub fn command(&self, toolchain: &Toolchain, program: &str, control: &Control) -> Result<Command> {
        let command = Command::new(toolchain.program(program)?).limits(self.limits()).cancel(control.token());
        Ok(match self.jail(toolchain) {
            Some(jail) => command.jail(jail).current_dir("/"),
            // A crash would otherwise start `llvm-symbolizer`, which takes seconds.
            None => command.env("LLVM_DISABLE_SYMBOLIZATION", "1"),
        })
    }

    /// The same, with `input` as the program's standard input.
    pub fn command_reading(
        &self,
        toolchain: &Toolchain,
        program: &str,
        input: &[u8],
        control: &Control,
    ) -> Result<Command> {
        Ok(self.command(toolchain, program, control)?.stdin(memory_file(input)?))
    }

    /// The limits on any one program.
    pub fn limits(&self) -> sandbox::Limits {
        let limits = self.config.limits;
        sandbox::Limits {
            time: limits.time,
            memory: limits.memory,
            processes: self.config.untrusted.then_some(THREADS),
            output: limits.trace_size.map(|size| size.saturating_mul(OUTPUT_PER_TRACE_BYTE).max(LEAST_OUTPUT_LIMIT)),
        }
    }

    /// A jail that holds the toolchain, its probe and its plugins. `None` if this engine does not jail.
    pub fn jail(&self, toolchain: &Toolchain) -> Option<Jail> {
        self.config.jailed.then(|| Jail { readable: toolchain.own_files(), ..Jail::default() })
    }

    /// The user's plugins, as a command that others will run names them. A server does not give its paths away.
    pub fn plugin_names(&self, toolchain: &Toolchain) -> Vec<String> {
        let name = |path: &std::path::PathBuf| match path.file_name() {
            Some(name) if self.config.untrusted => format!("./{}", name.display()),
            _ => path.display().to_string(),
        };
        toolchain.plugins.iter().map(name).collect()
    }

    /// `opt`, about to read `module` (IR or bitcode), with the plugins loaded. The probe offers its passes and watches
    /// nothing. Arguments that came from a user must go through [`Engine::checked_options`].
    pub fn opt_command(&self, toolchain: &Toolchain, module: &[u8], control: &Control) -> Result<Command> {
        Ok(self.command(toolchain, "opt", control)?.args(toolchain.plugin_arguments()?).stdin(memory_file(module)?))
    }

    /// Runs [`Engine::opt_command`], which must succeed, and gives its output.
    pub fn opt(
        &self,
        toolchain: &Toolchain,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        module: &[u8],
        control: &Control,
    ) -> Result<sandbox::Output> {
        let output = self.opt_command(toolchain, module, control)?.args(arguments).output()?;
        if !output.succeeded() {
            return Err(diagnose::refusal(&output, toolchain, self.config.limits));
        }
        Ok(output)
    }

    /// Runs `main` of `module`, which is IR, without optimizing it. The program may be a stranger's, so it runs in the jail
    /// or not at all. The inner `Err` says why this machine cannot.
    pub fn run_program(
        &self,
        llvm: Option<u32>,
        module: &str,
        control: &Control,
    ) -> Result<std::result::Result<sandbox::Output, String>> {
        let toolchain = self.toolchain(llvm)?;
        let Ok(lli) = toolchain.program("lli") else {
            return Ok(Err(format!("LLVM {} has no `lli` here", toolchain.llvm)));
        };
        let command = Command::new(lli)
            .arg("-O0")
            .stdin(memory_file(module.as_bytes())?)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .jail(Jail { readable: toolchain.own_files(), ..Jail::default() })
            .current_dir("/")
            .limits(PROGRAM_LIMITS)
            .cancel(control.token());
        match command.output() {
            Err(error @ sandbox::Error::Jail(_)) => Ok(Err(error.to_string())),
            output => Ok(Ok(output?)),
        }
    }
}

/// A file with no name, so that users' text never reaches the disk.
pub(crate) fn memory_file(bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"input".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}
