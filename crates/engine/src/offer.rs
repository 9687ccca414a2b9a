//! What a request may name, for the page's pickers and completion.

use model::toolchain::{Offer, OfferedOption, OfferedPass, OfferedTarget, PassLevel};

use crate::{Engine, Result, language, pipeline};

/// A back end, a triple that it serves, and some CPUs that every supported LLVM knows.
#[rustfmt::skip]
const TARGETS: &[(&str, &str, &[&str])] = &[
    ("X86", "x86_64-unknown-linux-gnu", &["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "skylake", "znver4"]),
    ("AArch64", "aarch64-unknown-linux-gnu", &["generic", "cortex-a76", "neoverse-n1", "neoverse-v2", "a64fx"]),
    ("AArch64", "arm64-apple-macosx", &["apple-m1", "apple-m2"]),
    ("X86", "x86_64-pc-windows-msvc", &["x86-64", "x86-64-v3"]),
    ("X86", "i686-unknown-linux-gnu", &["pentium4"]),
    ("ARM", "armv7-unknown-linux-gnueabihf", &["cortex-a9", "cortex-a15"]),
    ("RISCV", "riscv64-unknown-linux-gnu", &["generic-rv64", "sifive-u74"]),
    ("PowerPC", "powerpc64le-unknown-linux-gnu", &["pwr9", "pwr10"]),
    ("SystemZ", "s390x-unknown-linux-gnu", &["z15", "z16"]),
    ("WebAssembly", "wasm32-unknown-unknown", &["generic", "bleeding-edge"]),
    ("NVPTX", "nvptx64-nvidia-cuda", &["sm_70", "sm_80", "sm_90"]),
    ("AMDGPU", "amdgcn-amd-amdhsa", &["gfx90a", "gfx1100"]),
];

impl Engine {
    pub fn offer(&self, llvm: Option<u32>) -> Result<Offer> {
        let toolchain = self.toolchain_as_listed(llvm)?;
        let passes = toolchain.passes()?.iter().filter(|(name, _)| pipeline::is_contained(name));
        let passes = passes.map(|(name, listed)| OfferedPass {
            name: name.into(),
            level: listed.levels.within(PassLevel::Module).unwrap_or(PassLevel::Module),
            parameters: listed.parameters.clone(),
        });
        let targets = TARGETS.iter().filter(|(back_end, ..)| toolchain.back_ends.iter().any(|built| built == back_end));
        let targets = targets.map(|&(_, triple, cpus)| OfferedTarget {
            triple: triple.into(),
            cpus: cpus.iter().map(|&cpu| cpu.into()).collect(),
        });
        let options = toolchain.options()?.tuning().map(|(name, listed)| OfferedOption {
            name: format!("-{name}"),
            value: listed.value.clone(),
            help: listed.help.clone(),
        });
        Ok(Offer {
            passes: passes.collect(),
            targets: targets.collect(),
            options: options.collect(),
            flags: language::c::COMMON_FLAGS.iter().map(|&flag| flag.into()).collect(),
        })
    }
}
