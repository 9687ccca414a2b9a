//! Where LLVM refuses a loop without a word, the obstacle that the loop itself shows. The unroller's tests are taken in
//! the order of `tryToUnrollLoop` and `computeUnrollCount`, on the loop as the pipeline left it.

use ir::{Attribute, Instruction, Loop, Opcode, Operand, Position, Tables};
use model::{GlobalId, LoopChange};

use super::Evidence;
use super::copies::LoopCopy;
use super::hint::Change;
use super::loops::Request;
use super::observer::Code;
use super::remarks::Deed;

/// A loop and the loops inside it.
struct Body<'a> {
    facts: &'a Loop,
    instructions: Vec<&'a Instruction>,
    code: &'a Code,
    tables: &'a Tables,
}

/// What a loop's exit test says of how often it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trips {
    Constant,
    /// It is known when the loop starts.
    RunTime,
    /// The same, but it takes a division to compute.
    Divided,
    Unknown,
}

impl Evidence<'_> {
    pub(super) fn obstacle(&self, request: Request, copy: &LoopCopy) -> Option<String> {
        let is_outer = self.observer.outer_loops.contains(&copy.id);
        match request.change {
            Change::Vectorize | Change::Interleave | Change::Distribute if is_outer => {
                let (_, pass) = request.change.server()?;
                Some(format!("it holds another loop, and `{pass}` takes only innermost ones."))
            }
            Change::UnrollAndJam if !is_outer => Some("no loop is left inside it to jam.".into()),
            Change::UnrollAndJam => Some(
                "the pass needs exactly one inner loop, not vectorized, with the same trip count each time, and accesses \
                 that can be reordered; this nest fails one of those."
                    .into(),
            ),
            Change::Unroll => self.unroll_obstacle(request, copy),
            _ => None,
        }
    }

    fn unroll_obstacle(&self, request: Request, copy: &LoopCopy) -> Option<String> {
        let body = self.body(copy)?;
        let name = |id| trail::short_name(self.conclusions.outline.global_name(id));
        let callees = || body.instructions.iter().filter_map(|&call| Some((call, body.tables.callee(call)?)));
        let call_with = |attribute| {
            callees().find(|&(call, callee)| body.call_has(call, callee, attribute)).map(|(_, id)| name(id))
        };

        if body.instructions.iter().any(|&each| matches!(body.tables.opcode(each), Opcode::IndirectBr | Opcode::CallBr))
        {
            return Some("it holds a computed `goto` or an `asm goto`, which LLVM does not copy.".into());
        }
        if let Some(callee) = call_with("noduplicate") {
            return Some(format!("it calls `{callee}`, which is `noduplicate`."));
        }
        if let Some((_, callee)) = callees().find(|&(call, callee)| body.is_inline_candidate(call, callee)) {
            return Some(format!(
                "it holds the only call of `{}`, which has internal linkage, and the unroller leaves such a loop in case \
                 the call is yet inlined. Mark the function `noinline` or `always_inline`.",
                name(callee)
            ));
        }
        let (trips, size) = (body.trips(), body.instructions.len());
        if request.in_full && trips != Trips::Constant {
            return Some("a full unroll needs a trip count that is a constant, and this loop's is not.".into());
        }
        if let Some(callee) = call_with("convergent").filter(|_| trips != Trips::Constant) {
            return Some(format!(
                "it calls `{callee}`, which is `convergent`, so the loop can have no remainder, and its trip count is not \
                 known to be a multiple of any factor."
            ));
        }
        if copy.deeds().any(|(_, deed)| matches!(deed, Deed::Peeled(_))) && request.amount.is_none() {
            return Some(format!("the unroller peeled off trips instead, and then left the loop alone. {FORCE}"));
        }
        let obstacle = match trips {
            Trips::Constant => format!("its body of {size} instructions would grow past the unroller's limit on size."),
            _ if request.amount.is_some() => return None,
            _ if copy.underwent(LoopChange::VectorBody) => {
                format!(
                    "the vectorizer marked its loop as not to be unrolled for a trip count that is not a constant. {FORCE}"
                )
            }
            Trips::Unknown => {
                format!("its exit test depends on what the loop computes, so it has no trip count to divide. {FORCE}")
            }
            _ if body.facts.exiting.len() > 1 => {
                format!(
                    "it has {} exits and no constant trip count, and LLVM then seldom unrolls. {FORCE}",
                    body.facts.exiting.len()
                )
            }
            Trips::Divided => {
                format!("its trip count would take a division at run time, which the unroller finds too dear. {FORCE}")
            }
            Trips::RunTime => format!(
                "its trip count is not a constant, and LLVM then unrolls only a small body that may run many times; this \
                 one has {size} instructions. {FORCE}"
            ),
        };
        Some(obstacle)
    }

    fn body<'b>(&'b self, copy: &LoopCopy) -> Option<Body<'b>> {
        let (code, facts) = (self.observer.code.as_ref()?, self.observer.loops.get(&copy.id)?);
        if copy.entry.ended.is_some() {
            return None;
        }
        let blocks = self.observer.nest_of(copy.entry.function, copy.id).flat_map(|each| &each.blocks);
        let ids = blocks.filter_map(|block| code.blocks.get(block)).flatten();
        let instructions = ids.filter_map(|id| Some(&*code.instructions.get(id)?.1)).collect();
        Some(Body { facts, instructions, code, tables: &self.conclusions.tables })
    }
}

const FORCE: &str = "A count, as in `#pragma unroll 4`, overrides that.";

impl Body<'_> {
    fn call_has(&self, call: &Instruction, callee: GlobalId, name: &str) -> bool {
        let own = self.tables.shape(call.shape).into_iter().flat_map(|shape| &shape.attributes);
        let mut all = own.chain(self.code.globals.get(&callee).into_iter().flat_map(|header| &header.attributes));
        all.any(|each: &Attribute| each.position == Position::Function && self.tables.text(each.name) == name)
    }

    /// As `CodeMetrics` counts them.
    fn is_inline_candidate(&self, call: &Instruction, callee: GlobalId) -> bool {
        let is_internal = self.code.globals.get(&callee).is_some_and(|header| {
            ir::lexer::pieces(&header.template).take_while(|(_, word)| *word != "(").any(|(_, word)| word == "internal")
        });
        let live = self.code.instructions.values().filter(|(function, _)| self.code.globals.contains_key(function));
        is_internal
            && !self.call_has(call, callee, "noinline")
            && live.filter(|(_, user)| user.operands.contains(&Operand::Global(callee))).count() == 1
    }

    /// By the test in its latch, which is the one that the unroller must count.
    fn trips(&self) -> Trips {
        let latch = self.facts.latches.first().filter(|latch| self.facts.exiting.contains(latch));
        let branch = latch
            .and_then(|latch| self.code.blocks.get(latch)?.last())
            .and_then(|&id| self.inside(Operand::Instruction(id)));
        let test = branch.and_then(|branch| branch.operands.iter().find_map(|&operand| self.inside(operand)));
        let Some(&[left, right]) =
            test.filter(|test| self.tables.opcode(test) == Opcode::ICmp).map(|test| &test.operands[..])
        else {
            return Trips::Unknown;
        };
        let (counter, bound) = if self.inside(right).is_some() { (right, left) } else { (left, right) };
        let Some((start, step)) = self.counter(counter).filter(|_| self.inside(bound).is_none()) else {
            return Trips::Unknown;
        };
        let is_constant = |operand| self.tables.integer_operand(operand).is_some();
        match step {
            Some(_) if is_constant(start) && is_constant(bound) => Trips::Constant,
            Some(step) if step.unsigned_abs().is_power_of_two() => Trips::RunTime,
            _ => Trips::Divided,
        }
    }

    /// Where a value that steps evenly starts, and its step if that is a constant.
    fn counter(&self, value: Operand) -> Option<(Operand, Option<i64>)> {
        let is_phi = |each: &&Instruction| self.tables.opcode(each) == Opcode::Phi;
        let sources = std::iter::successors(self.inside(value), |each| {
            let passes_on = matches!(
                self.tables.opcode(each),
                Opcode::Add | Opcode::Sub | Opcode::GetElementPtr | Opcode::Trunc | Opcode::ZExt | Opcode::SExt
            );
            each.operands.iter().find_map(|&operand| self.inside(operand)).filter(|_| passes_on)
        });
        let phi = sources.take(4).find(is_phi)?;
        let values = phi.operands.get(..2)?;
        let start = *values.iter().find(|&&value| self.inside(value).is_none())?;
        let next = values.iter().find_map(|&value| self.inside(value))?;
        let step = *next.operands.iter().rfind(|&&operand| operand != Operand::Instruction(phi.id))?;
        let steps = matches!(self.tables.opcode(next), Opcode::Add | Opcode::Sub | Opcode::GetElementPtr);
        let is_even = steps && next.operands.contains(&Operand::Instruction(phi.id)) && self.inside(step).is_none();
        is_even.then(|| (start, self.tables.integer_operand(step)))
    }

    fn inside(&self, operand: Operand) -> Option<&Instruction> {
        self.instructions.iter().copied().find(|each| Operand::Instruction(each.id) == operand)
    }
}
