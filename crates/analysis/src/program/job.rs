//! What job an instruction does. Only an instruction with the same job can be another's successor.

use ir::template::{self, Piece};
use ir::{Global, Opcode, Operand, TypeKind};
use model::GlobalId;
use model::catalog::{self, Entry};

use super::{Placed, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Access,
    Call,
    /// A call of an intrinsic that is an annotation.
    Hint,
    /// A conditional branch or a switch.
    Choice,
    /// Any other terminator that is not a call.
    Jump,
    Select,
    Test,
    Value,
}

/// The addresses of a load, a store or an intrinsic that stands for many.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub reads: Option<Operand>,
    pub writes: Option<Operand>,
    pub stored: Option<Operand>,
    /// It covers several elements at once.
    pub wide: bool,
    /// The size of an integer that it loads or stores; otherwise 0.
    bits: u64,
    /// The size of a vector that it loads or stores, or the constant length of a `memset`; otherwise 0.
    pub bytes: u64,
    /// The size in bytes of whatever it loads or stores; 0 for a block move.
    pub size: u64,
    /// For a load or store at a constant address, how many bytes into its global that is.
    within_global: Option<i64>,
}

impl Access {
    /// The address that it writes, or else the one that it reads.
    pub fn address(self) -> Option<Operand> {
        self.writes.or(self.reads)
    }

    /// Whether it could stand for several accesses like `other`.
    pub fn could_gather(self, other: Access) -> bool {
        if other.wide {
            return other.bytes > 0 && self.bytes > other.bytes;
        }
        self.wide || (other.bits > 0 && self.bits > other.bits)
    }
}

/// Intrinsics whose result points into the object that their first argument does.
const SAME_OBJECT: &[&str] =
    &["llvm.ptrmask", "llvm.launder.invariant.group", "llvm.strip.invariant.group", "llvm.threadlocal.address"];

/// How many instructions a walk up an address may visit.
const LONGEST_WALK: usize = 32;

impl<'a> View<'a> {
    pub fn job(self, instruction: &Placed) -> Job {
        match self.opcode(instruction) {
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => Job::Access,
            Opcode::Call if self.access(instruction).is_some() => Job::Access,
            Opcode::Call if self.hint(instruction).is_some() => Job::Hint,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => Job::Call,
            Opcode::Br if instruction.operands.len() > 1 => Job::Choice,
            Opcode::Switch | Opcode::IndirectBr => Job::Choice,
            Opcode::Select => Job::Select,
            Opcode::ICmp | Opcode::FCmp => Job::Test,
            _ if self.shape(instruction).terminator => Job::Jump,
            _ => Job::Value,
        }
    }

    pub fn callee(self, instruction: &Placed) -> Option<(GlobalId, &'a Global)> {
        let id = self.tables().callee(instruction)?;
        Some((id, self.header(id)?))
    }

    /// The base name of the intrinsic that it calls, such as `llvm.memcpy`.
    pub fn intrinsic(self, instruction: &Placed) -> Option<&'a str> {
        self.callee(instruction)?.1.intrinsic.as_deref()
    }

    pub fn hint(self, instruction: &Placed) -> Option<&'static Entry> {
        catalog::intrinsic(self.intrinsic(instruction)?)
    }

    pub fn is_lifetime_marker(self, instruction: &Placed) -> bool {
        matches!(self.intrinsic(instruction), Some("llvm.lifetime.start" | "llvm.lifetime.end"))
    }

    /// Whether it only works a value out of its operands: arithmetic, a cast, a test, a select, or such a call.
    pub fn computes(self, instruction: &Placed) -> bool {
        match self.job(instruction) {
            Job::Value => !matches!(self.opcode(instruction), Opcode::Phi | Opcode::Alloca),
            Job::Test | Job::Select => true,
            Job::Call => self.callee(instruction).is_some_and(|(_, callee)| callee.kind == ir::GlobalKind::Declaration),
            Job::Access | Job::Hint | Job::Choice | Job::Jump => false,
        }
    }

    pub fn is_undefined(self, value: Operand) -> bool {
        matches!(value, Operand::Constant(text) if matches!(self.tables().text(text), "poison" | "undef"))
    }

    /// A pass that must keep the CFG marks a block as unreachable with a store of a constant through null or poison.
    pub fn marks_unreachable(self, store: &Placed) -> bool {
        let [value @ Operand::Constant(text), address @ Operand::Constant(at)] = store.operands[..] else {
            return false;
        };
        self.opcode(store) == Opcode::Store
            && (self.is_undefined(value) || self.tables().text(text) == "true")
            && (self.is_undefined(address) || self.tables().text(at) == "null")
    }

    /// The node that a `metadata` operand holds.
    pub fn node_within(self, operand: Operand) -> Option<model::NodeId> {
        let Operand::Constant(text) = operand else { return None };
        template::pieces(self.tables().text(text)).find_map(|piece| match piece {
            Piece::Node(id) => Some(id),
            _ => None,
        })
    }

    pub fn access(self, instruction: &Placed) -> Option<Access> {
        let operand = |index: usize| instruction.operands.get(index).copied();
        let (first, second, none) = (operand(0), operand(1), Access::default());
        let shape = self.shape(instruction);
        let moved = shape.accessed_type.unwrap_or_default();
        let bits = if moved.kind == TypeKind::Integer { moved.bits } else { 0 };
        let bytes = if moved.kind == TypeKind::Vector { moved.bits.div_ceil(8) } else { 0 };
        let sized = Access {
            wide: moved.has_elements(),
            bits,
            bytes,
            size: moved.bits.div_ceil(8),
            within_global: instruction.offset,
            ..none
        };
        Some(match shape.opcode {
            Opcode::AtomicRmw | Opcode::CmpXchg => Access { reads: first, writes: first, ..none },
            // Masked and `vp` intrinsics begin with the operands of a plain load or store.
            _ if shape.accessed_type.is_some() && shape.has_result() => Access { reads: first, ..sized },
            _ if shape.accessed_type.is_some() => Access { writes: second, stored: first, ..sized },
            Opcode::Call => match self.intrinsic(instruction)? {
                "llvm.memcpy"
                | "llvm.memcpy.inline"
                | "llvm.memcpy.element.unordered.atomic"
                | "llvm.memmove"
                | "llvm.memmove.element.unordered.atomic" => {
                    Access { writes: first, reads: second, wide: true, ..none }
                }
                "llvm.memset" => {
                    let length = operand(2).and_then(|length| self.tables().integer_operand(length));
                    Access { writes: first, wide: true, bytes: length.map_or(0, i64::unsigned_abs), ..none }
                }
                "llvm.experimental.memset.pattern" | "llvm.memset.inline" | "llvm.memset.element.unordered.atomic" => {
                    Access { writes: first, wide: true, ..none }
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Where an access begins at `address`, which is one of its own. See [`View::base_and_offset`].
    pub fn start_of(self, access: Access, address: Operand) -> (Vec<Operand>, i64) {
        match self.global_within(address).zip(access.within_global) {
            Some((global, bytes)) => (vec![global], bytes),
            None => self.base_and_offset(address),
        }
    }

    /// An address as a base and a distance from it in bytes. The base is a pointer and any variable indices on it.
    pub fn base_and_offset(self, mut address: Operand) -> (Vec<Operand>, i64) {
        let (tables, mut distance) = (self.tables(), 0i64);
        for _ in 0..LONGEST_WALK {
            let Some(computed) = self.definition(address) else { break };
            let (Opcode::GetElementPtr, Some(bytes)) = (self.opcode(computed), computed.offset) else { break };
            distance = distance.wrapping_add(bytes);
            let Some((base, _)) = tables.constant_offset(computed) else {
                let variable = computed.operands.iter().filter(|&&operand| tables.integer_operand(operand).is_none());
                return (variable.copied().collect(), distance);
            };
            address = base;
        }
        (vec![address], distance)
    }

    /// Makes `%i` of an index that is `%i + 2`, in any width, and gives the 2.
    pub fn strip_constant_addend(self, index: &mut Operand) -> i64 {
        let mut addend = 0i64;
        for _ in 0..LONGEST_WALK {
            let Some(computed) = self.definition(*index) else { break };
            let constant = computed.operands.get(1).and_then(|&operand| self.tables().integer_operand(operand));
            match (self.opcode(computed), constant, computed.operands.first()) {
                (Opcode::SExt | Opcode::ZExt, _, Some(&inner)) => *index = inner,
                (Opcode::Add | Opcode::Or, Some(constant), Some(&inner)) => {
                    (*index, addend) = (inner, addend.wrapping_add(constant));
                }
                _ => break,
            }
        }
        addend
    }

    /// The pointer behind casts and getelementptrs that change nothing.
    pub fn strip_no_ops(self, mut pointer: Operand) -> Operand {
        for _ in 0..LONGEST_WALK {
            let Some(computed) = self.definition(pointer) else { break };
            pointer = match (self.opcode(computed), self.tables().constant_offset(computed), &computed.operands[..]) {
                (Opcode::GetElementPtr, Some((base, 0)), _) => base,
                (Opcode::BitCast, _, &[inner]) if self.shape(computed).result_type.kind == TypeKind::Pointer => inner,
                _ => break,
            };
        }
        pointer
    }

    /// The condition of a choice or a select.
    pub fn condition(self, instruction: &Placed) -> Option<Operand> {
        matches!(self.job(instruction), Job::Choice | Job::Select).then(|| instruction.operands.first().copied())?
    }

    /// The values between which a phi or a select chooses.
    pub fn alternatives(self, instruction: &'a Placed) -> &'a [Operand] {
        match self.opcode(instruction) {
            Opcode::Phi => &instruction.operands[..instruction.operands.len() / 2],
            Opcode::Select => instruction.operands.get(1..).unwrap_or_default(),
            _ => &[],
        }
    }

    /// The objects that an address may point into.
    pub fn underlying_objects(self, address: Operand) -> Vec<Operand> {
        let (mut objects, mut seen) = (Vec::new(), vec![address]);
        let mut next = 0;
        while let Some(&operand) = seen.get(next).filter(|_| next < LONGEST_WALK) {
            next += 1;
            let bases = self.definition(operand).map_or(&[][..], |instruction| match self.opcode(instruction) {
                Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze => {
                    instruction.operands.get(..1).unwrap_or_default()
                }
                // Vectors of addresses, and addresses that are rounded as integers.
                Opcode::ExtractElement | Opcode::ShuffleVector | Opcode::IntToPtr | Opcode::PtrToInt | Opcode::And => {
                    instruction.operands.get(..1).unwrap_or_default()
                }
                Opcode::InsertElement => instruction.operands.get(..2).unwrap_or_default(),
                Opcode::Call if self.intrinsic(instruction).is_some_and(|name| SAME_OBJECT.contains(&name)) => {
                    instruction.operands.get(..1).unwrap_or_default()
                }
                _ => self.alternatives(instruction),
            });
            if bases.is_empty() && !self.is_undefined(operand) {
                objects.push(self.global_within(operand).unwrap_or(operand));
            }
            for base in bases.iter().take(LONGEST_WALK) {
                if !seen.contains(base) {
                    seen.push(*base);
                }
            }
        }
        objects
    }

    /// The value and what it is computed from, `depth` instructions up. Constants are left out.
    pub fn sources(self, value: Operand, depth: u32) -> Vec<Operand> {
        let is_variable = |operand: &Operand| matches!(operand, Operand::Instruction(_) | Operand::Argument(_));
        let mut found: Vec<Operand> = Some(value).filter(is_variable).into_iter().collect();
        let mut level = 0;
        for _ in 0..depth {
            let end = found.len();
            for index in std::mem::replace(&mut level, end)..end {
                let Some(instruction) = self.definition(found[index]) else { continue };
                let is_opaque = self.job(instruction) == Job::Call && self.shape(instruction).reads_memory;
                if is_opaque || self.job(instruction) == Job::Access || self.opcode(instruction) == Opcode::Phi {
                    continue;
                }
                for operand in instruction.operands.iter().copied().filter(is_variable) {
                    if !found.contains(&operand) && found.len() < LONGEST_WALK {
                        found.push(operand);
                    }
                }
            }
        }
        found
    }

    /// The values that an assume is about: its bundles' operands, and what its condition tests.
    pub fn subjects(self, assume: &Placed) -> Vec<Operand> {
        let arguments = assume.operands.split_last().map_or(&[][..], |(_, arguments)| arguments);
        let Some((&condition, bundled)) = arguments.split_first() else { return Vec::new() };
        let mut subjects = self.tested_by(condition);
        subjects.extend(bundled.iter().flat_map(|&operand| self.sources(operand, 0)));
        subjects
    }

    /// LLVM learns of `%n` from `(%n & 3) == 0 && …`, so this looks through logic, tests and operations on one variable.
    fn tested_by(self, condition: Operand) -> Vec<Operand> {
        let (mut found, mut next) = (self.sources(condition, 0), 0);
        while let Some(&value) = found.get(next).filter(|_| next < LONGEST_WALK) {
            next += 1;
            let Some(computed) = self.definition(value).filter(|it| self.computes(it)) else { continue };
            found.extend(Some(self.strip_no_ops(value)).filter(|same| !found.contains(same)));
            let variables: Vec<_> = computed.operands.iter().flat_map(|&operand| self.sources(operand, 0)).collect();
            let is_opaque = self.job(computed) == Job::Call && self.intrinsic(computed).is_none();
            let is_address = self.shape(computed).result_type.kind == TypeKind::Pointer;
            if !is_opaque && !is_address && (variables.len() == 1 || self.shape(computed).result_type.bits == 1) {
                let unseen: Vec<_> = variables.into_iter().filter(|it| !found.contains(it)).collect();
                found.extend(unseen);
            }
        }
        found
    }

    fn global_within(self, operand: Operand) -> Option<Operand> {
        let Operand::Constant(text) = operand else { return None };
        template::pieces(self.tables().text(text)).find_map(|piece| match piece {
            Piece::Global(id) => Some(Operand::Global(id)),
            _ => None,
        })
    }
}
