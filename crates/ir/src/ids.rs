//! One small index type for each kind of thing in a trace. An id means something only within its trace.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The id of the next entry of a table that holds `len` entries.
            pub fn after(len: usize) -> Self {
                Self(u32::try_from(len).unwrap_or(u32::MAX))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// One run of one pass. Step 0 is the input.
    StepId;
    /// One place in the pipeline. Many steps share it.
    PassId;
    /// A function, variable, alias or ifunc. A function that a pass rebuilds around the same body keeps its id.
    GlobalId;
    /// A basic block, for as long as LLVM keeps the object. Never reused.
    BlockId;
    /// An instruction, for as long as LLVM keeps the object. Never reused.
    InstId;
    /// A metadata node in [`crate::Tables`].
    NodeId;
    /// A text in [`crate::Tables`]. Equal texts have equal ids.
    TextId;
    /// An instruction shape in [`crate::Tables`].
    ShapeId;
    /// A loop, followed through its blocks and instructions. Unrelated to the `!llvm.loop` node.
    LoopId;
    /// A machine instruction, within its function. Never reused.
    MachineInstId;
    /// A machine block, within its function. Unrelated to the N of `%bb.N`.
    MachineBlockId;
    /// A memory operand, within its function.
    MemoryOperandId;
    /// An entry of the ledger.
    AnnotationId;
}
