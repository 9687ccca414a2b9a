//! What instructions share: all but their names, operands and metadata. `probe/Shapes.cpp` writes it.

use serde::{Deserialize, Serialize};

use crate::{AtomicOrdering, Attribute, Opcode, Predicate, TextId};

/// A trail of format 1 or 2 knows only the first five fields, and the kind of its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub opcode: Opcode,
    /// The result's type as printed; `void` if there is no result.
    pub result: String,
    /// A template such as `load i32, ptr ⟨o0⟩, align 4`. It can span lines.
    pub template: String,
    pub terminator: bool,
    /// A call's own attributes.
    pub attributes: Vec<Attribute>,
    pub flags: Flags,
    /// Of an atomic access or a fence. For a `cmpxchg`, the ordering on success.
    pub ordering: Option<AtomicOrdering>,
    /// In bytes, of a load, store, atomic or stack slot.
    pub align: Option<u64>,
    pub result_type: Type,
    /// What a load, store or atomic moves, or a masked or `vp` intrinsic with all its lanes on.
    pub accessed_type: Option<Type>,
    pub predicate: Option<Predicate>,
    /// These three say what it may do. All are true for a call of anything but an intrinsic, since the callee is no part
    /// of the shape.
    pub reads_memory: bool,
    pub writes_memory: bool,
    pub has_side_effects: bool,
    /// A call's operands are this many arguments, then those of its bundles, and last its callee.
    pub arguments: u32,
    pub bundles: Vec<Bundle>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub kind: TypeKind,
    /// By the module's data layout. 0 if it has no size. If it is scalable, this and `lanes` are for a `vscale` of 1.
    pub bits: u64,
    /// 0 for anything but a vector.
    pub lanes: u32,
    pub scalable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeKind {
    #[default]
    Void,
    Integer,
    Float,
    Pointer,
    Vector,
    /// A struct or an array.
    Aggregate,
    Other,
}

/// An operand bundle, such as `"align"(ptr %p, i64 16)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bundle {
    pub tag: TextId,
    pub operands: u32,
}

/// The order is that of the bits in [`Flags`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flag {
    Nuw,
    Nsw,
    Exact,
    Disjoint,
    Nneg,
    SameSign,
    InBounds,
    /// Only where LLVM prints it: `inbounds` implies it.
    Nusw,
    Reassoc,
    Nnan,
    Ninf,
    Nsz,
    Arcp,
    Contract,
    Afn,
    /// Not for `llvm.memcpy` and its like, where it is an argument.
    Volatile,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Flags(u32);

impl Shape {
    /// The result's type as printed, or that of its lanes: `i32` for `<vscale x 4 x i32>`.
    pub fn lane_type(&self) -> &str {
        let lane = self.result.strip_suffix('>').and_then(|inside| inside.rsplit_once(" x "));
        lane.filter(|_| self.result_type.lanes > 0).map_or(&self.result, |(_, lane)| lane)
    }

    pub fn holds_floats(&self) -> bool {
        matches!(self.lane_type(), "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128")
    }

    pub fn has_result(&self) -> bool {
        self.result_type.kind != TypeKind::Void
    }
}

impl Type {
    /// A vector, a struct or an array.
    pub fn has_elements(self) -> bool {
        matches!(self.kind, TypeKind::Vector | TypeKind::Aggregate)
    }
}

impl Flag {
    pub const ALL: [Flag; 16] = {
        use Flag::*;
        [
            Nuw, Nsw, Exact, Disjoint, Nneg, SameSign, InBounds, Nusw, Reassoc, Nnan, Ninf, Nsz, Arcp, Contract, Afn,
            Volatile,
        ]
    };

    pub fn as_str(self) -> &'static str {
        match self {
            Flag::Nuw => "nuw",
            Flag::Nsw => "nsw",
            Flag::Exact => "exact",
            Flag::Disjoint => "disjoint",
            Flag::Nneg => "nneg",
            Flag::SameSign => "samesign",
            Flag::InBounds => "inbounds",
            Flag::Nusw => "nusw",
            Flag::Reassoc => "reassoc",
            Flag::Nnan => "nnan",
            Flag::Ninf => "ninf",
            Flag::Nsz => "nsz",
            Flag::Arcp => "arcp",
            Flag::Contract => "contract",
            Flag::Afn => "afn",
            Flag::Volatile => "volatile",
        }
    }

    /// One of the seven that `fast` stands for.
    pub fn is_fast_math(self) -> bool {
        (Flag::Reassoc..=Flag::Afn).contains(&self)
    }
}

impl Flags {
    pub fn contains(self, flag: Flag) -> bool {
        self.0 >> flag as u32 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Flag> {
        Flag::ALL.into_iter().filter(move |&flag| self.contains(flag))
    }
}

impl FromIterator<Flag> for Flags {
    fn from_iter<I: IntoIterator<Item = Flag>>(flags: I) -> Self {
        Flags(flags.into_iter().fold(0, |bits, flag| bits | 1 << flag as u32))
    }
}
