//! Scalar evolution of one function at one step, from a live run of LLVM.

use serde::{Deserialize, Serialize};

use model::{BlockId, GlobalId, InstId, StepId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScalarsQuery {
    pub function: GlobalId,
    pub step: StepId,
    /// An earlier step, to mark what has changed since.
    pub base: Option<StepId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scalars {
    /// In the function's order. Empty if it has no body at that step.
    pub blocks: Vec<BlockScalars>,
}

/// A *scalar* is any instruction's result. A block has arguments, constants, fixed stack slots and
/// the integer counters of the loops around it at hand, and never takes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockScalars {
    pub block: BlockId,
    /// With its `%`, as are all names here.
    pub name: String,
    pub independence: Independence,
    /// At the base step, if one was given and the block was there.
    pub independence_before: Option<Independence>,
    /// The integers and pointers that it computes.
    pub values: Vec<Scalar>,
    /// The scalars that it takes from other blocks.
    pub takes: Vec<TakenScalar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Independence {
    /// It takes nothing.
    Independent,
    /// It could recompute all that it takes, as the pass `independent-blocks` does.
    Recomputable,
    Dependent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scalar {
    pub instruction: InstId,
    pub name: String,
    /// The instruction, without its attachments.
    pub text: String,
    /// As LLVM prints it: `{0,+,4}<nuw><%loop>`. `None` if LLVM knows the value only as itself.
    pub expression: Option<String>,
    /// Its value once its loop has ended, where LLVM knows it.
    pub on_exit: Option<String>,
    /// It is an integer induction variable that steps evenly.
    pub counter: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TakenScalar {
    pub scalar: Scalar,
    /// The block itself, for a phi that is no counter: its value arrives along an edge.
    pub from: BlockId,
    pub from_name: String,
    /// It follows from loop counters, arguments and constants alone.
    pub recomputable: bool,
    /// A load or store of the block depends on it.
    pub feeds_access: bool,
    /// The block did not take it at the base step. False without a base.
    pub is_new: bool,
}
