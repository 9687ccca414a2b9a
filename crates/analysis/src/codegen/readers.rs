//! Which of the code generator's passes read which annotation. Once the last has run, the annotation has done its job.

use model::probe::CodegenPass;
use model::{Class, catalog};

pub const BLOCK_PLACEMENT: &str = "block-placement";
/// It moves instructions to a new function, and drops their memory operands.
pub const OUTLINER: &str = "machine-outliner";
/// They keep one of several blocks' equal last instructions.
pub const TAIL_MERGERS: [&str; 2] = ["branch-folder", BLOCK_PLACEMENT];
pub const PIPELINER: &str = "pipeliner";
/// It gives slots with separate lives one place, after which their types and scopes no longer tell them apart.
pub const STACK_COLORING: &str = "stack-coloring";

/// The passes of this run, and which of them is running.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub passes: &'a [CodegenPass],
    pub now: usize,
}

impl Schedule<'_> {
    pub fn is_running(self, name: &str) -> bool {
        self.passes[self.now].name == name
    }

    /// Whether the running pass or a later one reads it from machine code.
    pub fn is_still_read(self, key: &str) -> bool {
        self.passes[self.now..].iter().any(|pass| machine_readers(key).contains(&pass.name.as_str()))
    }

    /// Whether it is known to mean nothing from here on, while the code is still IR. An unknown key may be a fork's.
    pub fn is_spent_in_ir(self, key: &str) -> bool {
        let is_for_the_optimizer = match catalog::lookup(key).map(|entry| entry.class) {
            Some(Class::LoopProperty | Class::Intrinsic) => true,
            _ => matches!(key, "llvm.access.group" | "llvm.mem.parallel_loop_access"),
        };
        is_for_the_optimizer && !self.is_still_read(key)
    }
}

fn machine_readers(key: &str) -> &'static [&'static str] {
    match key {
        // Sinking and hoisting read these too, but come before the scheduler.
        "tbaa" | "alias.scope" | "noalias" | "invariant.load" => &["machine-scheduler"],
        // On other targets instruction selection has the last word.
        "nontemporal" => &["si-memory-legalizer", "risc-v-assembly-printer", "riscv-asm-printer"],
        "llvm.loop.align" => &[BLOCK_PLACEMENT],
        "llvm.loop.pipeline.disable" | "llvm.loop.pipeline.initiationinterval" => &[PIPELINER],
        _ => &[],
    }
}
