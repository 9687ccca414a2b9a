//! What an instruction in the assembly does, where only the target's manual says so.

use model::machine::Target;

/// Whether an access tells the processor not to cache. `before` is the instruction before it. `None` for a target
/// that is not known here.
///
/// The memory operand cannot say: it keeps its flag on an instruction that ignores it.
pub fn is_nontemporal(target: &Target, access: &str, before: &str) -> Option<bool> {
    let mnemonic = mnemonic(access);
    Some(match family(target) {
        Family::X86 => mnemonic.contains("movnt"),
        Family::AArch64 => ["stnp", "ldnp", "stnt1", "ldnt1"].iter().any(|start| mnemonic.starts_with(start)),
        // The hint is an instruction of its own, which may be printed as part of the access.
        Family::RiscV => [before, access].iter().any(|line| line.trim_start_matches("c.").starts_with("ntl.")),
        Family::AmdGpu => access.split_whitespace().any(is_streaming),
        Family::Nvptx => mnemonic.split('.').any(|part| matches!(part, "cs" | "L1::evict_first" | "L1::no_allocate")),
        Family::Hexagon => access.contains(":nt"),
        Family::Other => return None,
    })
}

/// An access's mnemonic, with the modifiers among its operands that say how it is cached.
pub fn access_name(target: &Target, access: &str) -> String {
    let modifiers =
        access.split_whitespace().filter(|word| matches!(family(target), Family::AmdGpu) && is_streaming(word));
    std::iter::once(mnemonic(access)).chain(modifiers).collect::<Vec<_>>().join(" … ")
}

/// One of AMDGPU's modifiers.
fn is_streaming(word: &str) -> bool {
    matches!(word, "nt" | "slc") || word.contains("_NT")
}

/// Whether it divides one number, as opposed to a vector of them.
pub fn is_scalar_division(target: &Target, instruction: &str) -> bool {
    let mnemonic = mnemonic(instruction);
    match family(target) {
        Family::X86 => {
            let suffix = mnemonic.trim_start_matches(['i', 'v']).strip_prefix("div");
            suffix.is_some_and(|suffix| matches!(suffix, "" | "b" | "w" | "l" | "q" | "ss" | "sd" | "sh"))
        }
        // A vector register is written with its lanes: `v0.4s`, `z0.s`. Apple's syntax has them on the mnemonic.
        Family::AArch64 => matches!(mnemonic, "sdiv" | "udiv" | "fdiv") && !instruction.contains('.'),
        Family::RiscV => ["div", "rem", "fdiv."].iter().any(|start| mnemonic.starts_with(start)),
        Family::AmdGpu | Family::Nvptx | Family::Hexagon | Family::Other => false,
    }
}

/// The function that a call names, without the `@PLT` that may follow.
pub fn callee(call: &str) -> &str {
    let operand = call.split_whitespace().last().unwrap_or_default().trim_start_matches('*');
    operand.split(['@', '(']).next().unwrap_or(operand)
}

/// By the vector function ABI's mangling, and the names of the libraries that `-fveclib` knows.
pub fn is_vector_function(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    ["ZGV", "svml_", "armpl_v", "armpl_sv", "amd_vr", "simd_", "Sleef_"].iter().any(|start| name.starts_with(start))
}

pub fn mnemonic(instruction: &str) -> &str {
    instruction.split_whitespace().next().unwrap_or_default()
}

enum Family {
    X86,
    AArch64,
    RiscV,
    AmdGpu,
    Nvptx,
    Hexagon,
    Other,
}

fn family(target: &Target) -> Family {
    match target.architecture() {
        "x86_64" | "x86_64h" | "amd64" | "i386" | "i486" | "i586" | "i686" => Family::X86,
        "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64_32" | "arm64ec" => Family::AArch64,
        "riscv32" | "riscv64" => Family::RiscV,
        "amdgcn" => Family::AmdGpu,
        "nvptx" | "nvptx64" => Family::Nvptx,
        "hexagon" => Family::Hexagon,
        _ => Family::Other,
    }
}
