//! What job an instruction does. Only an instruction with the same job can be another's successor.

use ir::template::{self, Piece};
use ir::{Global, Operand};
use model::catalog::{self, Entry};
use model::{Class, GlobalId};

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
    bits: u32,
}

impl Access {
    /// Whether it could stand for several accesses like `other`.
    pub fn could_gather(self, other: Access) -> bool {
        !other.wide && (self.wide || (other.bits > 0 && self.bits > other.bits))
    }
}

/// How many instructions a walk up an address may visit.
const LONGEST_WALK: usize = 32;

impl<'a> View<'a> {
    pub fn job(self, instruction: &Placed) -> Job {
        match self.opcode(instruction) {
            "load" | "store" | "atomicrmw" | "cmpxchg" => Job::Access,
            "call" if self.access(instruction).is_some() => Job::Access,
            "call" if self.hint(instruction).is_some() => Job::Hint,
            "call" | "invoke" | "callbr" => Job::Call,
            "br" if instruction.operands.len() > 1 => Job::Choice,
            "switch" | "indirectbr" => Job::Choice,
            "select" => Job::Select,
            "icmp" | "fcmp" => Job::Test,
            _ if self.shape(instruction).terminator => Job::Jump,
            _ => Job::Value,
        }
    }

    pub fn callee(self, instruction: &Placed) -> Option<(GlobalId, &'a Global)> {
        match (self.opcode(instruction), instruction.operands.last()?) {
            ("call" | "invoke", &Operand::Global(id)) => Some((id, self.header(id)?)),
            _ => None,
        }
    }

    pub fn hint(self, instruction: &Placed) -> Option<&'static Entry> {
        let name = &self.callee(instruction)?.1.name;
        if !["llvm.as", "llvm.ex"].iter().any(|start| name.starts_with(start)) && !name.contains("annotation") {
            return None;
        }
        let fits = |entry: &&Entry| {
            entry.class == Class::Intrinsic
                && name.strip_prefix(entry.key).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
        };
        catalog::all().filter(fits).max_by_key(|entry| entry.key.len())
    }

    pub fn access(self, instruction: &Placed) -> Option<Access> {
        let operand = |index: usize| instruction.operands.get(index).copied();
        let (first, second, none) = (operand(0), operand(1), Access::default());
        let shape = self.shape(instruction);
        let is_wide = |text: &str| text.contains(['<', '{', '[']);
        let bits = |text: &str| text.split(' ').find_map(|word| word.strip_prefix('i')?.parse().ok()).unwrap_or(0);
        Some(match shape.opcode.as_str() {
            "load" => Access { reads: first, wide: is_wide(&shape.result), bits: bits(&shape.result), ..none },
            "store" => Access {
                writes: second,
                stored: first,
                wide: is_wide(&shape.template),
                bits: bits(&shape.template),
                ..none
            },
            "atomicrmw" | "cmpxchg" => Access { reads: first, writes: first, ..none },
            "call" => {
                let name = self.callee(instruction)?.1.name.strip_prefix("llvm.")?;
                let name = name.strip_prefix("masked.").or(name.strip_prefix("vp.")).unwrap_or(name);
                let wide = Access { wide: true, ..none };
                match name.split('.').next()? {
                    "memcpy" | "memmove" => Access { writes: first, reads: second, ..wide },
                    "memset" => Access { writes: first, ..wide },
                    "load" | "gather" | "expandload" => Access { reads: first, ..wide },
                    "store" | "scatter" | "compressstore" => Access { writes: second, stored: first, ..wide },
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// The condition of a choice or a select.
    pub fn condition(self, instruction: &Placed) -> Option<Operand> {
        matches!(self.job(instruction), Job::Choice | Job::Select).then(|| instruction.operands.first().copied())?
    }

    /// The values between which a phi or a select chooses.
    pub fn alternatives(self, instruction: &'a Placed) -> &'a [Operand] {
        match self.opcode(instruction) {
            "phi" => &instruction.operands[..instruction.operands.len() / 2],
            "select" => instruction.operands.get(1..).unwrap_or_default(),
            _ => &[],
        }
    }

    /// The objects that an address may point into.
    pub fn roots(self, address: Operand) -> Vec<Operand> {
        let (mut roots, mut seen) = (Vec::new(), vec![address]);
        let mut next = 0;
        while let Some(&operand) = seen.get(next).filter(|_| next < LONGEST_WALK) {
            next += 1;
            let bases = self.definition(operand).map_or(&[][..], |instruction| match self.opcode(instruction) {
                "getelementptr" | "bitcast" | "addrspacecast" | "freeze" => {
                    instruction.operands.get(..1).unwrap_or_default()
                }
                _ => self.alternatives(instruction),
            });
            if bases.is_empty() {
                roots.push(self.global_within(operand).unwrap_or(operand));
            }
            for base in bases.iter().take(LONGEST_WALK) {
                if !seen.contains(base) {
                    seen.push(*base);
                }
            }
        }
        roots
    }

    /// The value and what it is computed from, `depth` instructions up. Constants are left out.
    pub fn ingredients(self, value: Operand, depth: u32) -> Vec<Operand> {
        let is_variable = |operand: &Operand| matches!(operand, Operand::Instruction(_) | Operand::Argument(_));
        let mut found: Vec<Operand> = Some(value).filter(is_variable).into_iter().collect();
        let mut level = 0;
        for _ in 0..depth {
            let end = found.len();
            for index in std::mem::replace(&mut level, end)..end {
                let Some(instruction) = self.definition(found[index]) else { continue };
                if matches!(self.job(instruction), Job::Access | Job::Call) || self.opcode(instruction) == "phi" {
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

    /// The values that an assume is about: its bundles' operands, and what its condition compares.
    pub fn subjects(self, assume: &Placed) -> Vec<Operand> {
        let arguments = assume.operands.split_last().map_or(&[][..], |(_, arguments)| arguments);
        let about = |(index, &argument): (usize, &Operand)| self.ingredients(argument, if index == 0 { 1 } else { 0 });
        arguments.iter().enumerate().flat_map(about).collect()
    }

    fn global_within(self, operand: Operand) -> Option<Operand> {
        let Operand::Constant(text) = operand else { return None };
        template::pieces(self.tables().text(text)).find_map(|piece| match piece {
            Piece::Global(id) => Some(Operand::Global(id)),
            _ => None,
        })
    }
}
