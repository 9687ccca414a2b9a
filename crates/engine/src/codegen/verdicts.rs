//! Settles, by what was emitted, the verdicts that the optimizer leaves open.

use std::collections::{BTreeMap, HashMap, HashSet};

use analysis::Generated;
use ir::machine::Trait;
use model::ledger::{Conclusions, Event, Ledger};
use model::machine::{Emitted, State, Target, codegen_steps};
use model::run::Run;
use model::verdict::{Outcome, Verdict};
use model::{AnnotationId, Fate, GlobalId, LoopChange, LoopId, Severity, StepId};

use super::instructions::{access_name, callee, is_nontemporal, is_scalar_division, is_vector_function, mnemonic};
use crate::verdict::codegen::AWAITS_CODE_GENERATOR;

struct Evidence<'a> {
    ledger: &'a Ledger,
    target: &'a Target,
    has_pipeliner: bool,
    /// x86 turns conditional moves back into jumps, and before LLVM 17 machine code has no flag to stop that.
    converts_moves_blindly: bool,
    /// The code generator's.
    events: &'a [Event],
    emitted: Vec<Emitted<'a>>,
    functions: HashMap<GlobalId, &'a State>,
}

/// One hint in all its copies.
struct Hint {
    annotations: HashSet<AnnotationId>,
}

struct Settled {
    outcome: Outcome,
    message: String,
    step: Option<StepId>,
}

pub(crate) fn settle(verdicts: &mut [Verdict], run: &Run, conclusions: &Conclusions, generated: &Generated) {
    if verdicts.is_empty() {
        return;
    }
    let Some(assembly) = generated.assembly.as_ref().filter(|_| run.failure.is_none()) else {
        return leave_open(verdicts, run, generated);
    };
    let Conclusions { outline, ledger, .. } = conclusions;
    let first = codegen_steps(outline).start;
    let evidence = Evidence {
        ledger,
        target: &assembly.target,
        has_pipeliner: generated.passes.iter().any(|name| name == "pipeliner"),
        converts_moves_blindly: generated.passes.iter().any(|name| name == "x86-cmov-conversion")
            && run.major_version().is_some_and(|llvm| llvm < 17),
        events: &ledger.events[ledger.events.partition_point(|event| event.step.index() < first)..],
        emitted: assembly.instructions().collect(),
        functions: generated.functions.iter().map(|(id, state)| (*id, state)).collect(),
    };
    for verdict in verdicts {
        let Some((id, entry)) = verdict.annotation.and_then(|id| Some((id, ledger.annotations.get(id.index())?)))
        else {
            continue;
        };
        let settled = match (verdict.outcome, entry.key.as_str()) {
            (Outcome::Undecided, "nontemporal") => evidence.nontemporal(&evidence.hint(id), direction(&verdict.text)),
            (Outcome::Undecided, "unpredictable") => evidence.unpredictable(&evidence.hint(id)),
            (Outcome::Undecided, "llvm.loop.align") => evidence.alignment(&evidence.hint(id)),
            (Outcome::Undecided, "llvm.loop.pipeline.initiationinterval") => evidence.pipelining(&evidence.hint(id)),
            (Outcome::Undecided, "llvm.loop.pipeline.disable") => evidence.no_pipelining(&evidence.hint(id)),
            (Outcome::Applied, "llvm.loop.vectorize.enable" | "llvm.loop.vectorize.width") => {
                verdict.message.extend(entry.in_loop.and_then(|id| evidence.scalar_remains(id)));
                continue;
            }
            _ => continue,
        };
        (verdict.outcome, verdict.message, verdict.step) = (settled.outcome, settled.message, settled.step);
        verdict.pass = settled.step.map(|step| outline.pass_name(step).into());
    }
}

/// The code generator was asked for and wrote no assembly, so the advice to ask for it would mislead.
fn leave_open(verdicts: &mut [Verdict], run: &Run, generated: &Generated) {
    let why = match (generated.passes.is_empty(), &run.failure) {
        (false, _) => "that stopped before it wrote the assembly",
        (true, None) => "that could not be run",
        (true, Some(_)) => return,
    };
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.message == AWAITS_CODE_GENERATOR) {
        verdict.message = format!("It is still in the final IR. Only the code generator can settle it, and {why}.");
    }
}

/// What a builtin's instruction does. One line can hold a load and a store, as in a streaming copy.
fn direction(hint: &str) -> Option<Trait> {
    let builtins = [("__builtin_nontemporal_load", Trait::Loads), ("__builtin_nontemporal_store", Trait::Stores)];
    builtins.into_iter().find(|(name, _)| hint.starts_with(name)).map(|(_, what)| what)
}

impl<'a> Evidence<'a> {
    /// The annotations that one line's hint gave, as templates give several, and those that they were merged into.
    fn hint(&self, id: AnnotationId) -> Hint {
        let own = &self.ledger.annotations[id.index()];
        let all = (0..).map(AnnotationId).zip(&self.ledger.annotations);
        let is_twin = |other: &model::ledger::Annotation| {
            other.key == own.key && other.line == own.line && other.location == own.location && other.born == own.born
        };
        let mut annotations: HashSet<_> = all.filter(|(_, other)| is_twin(other)).map(|(id, _)| id).collect();
        for event in self.ledger.events.iter().filter(|event| event.fate == Fate::Merged) {
            if annotations.contains(&event.annotation) {
                annotations.extend(event.became);
            }
        }
        Hint { annotations }
    }

    fn nontemporal(&self, hint: &Hint, direction: Option<Trait>) -> Settled {
        if let Some(lost) = self.loss(hint) {
            return lost;
        }
        let step = self.event(hint, Fate::Moved).map(|event| event.step);
        let accesses = self.carriers(hint).filter(|(_, made)| direction.is_none_or(|what| made.is(what)));
        let kinds = accesses.map(|(at, _)| {
            let before = at.checked_sub(1).map_or("", |before| self.emitted[before].text);
            let text = self.emitted[at].text;
            (is_nontemporal(self.target, text, before), access_name(self.target, text))
        });
        let all: Vec<_> = kinds.collect();
        let with = |wanted| all.iter().find(|(kind, _)| *kind == wanted).map(|(_, name)| name);
        let (outcome, message) = match (with(Some(true)), with(Some(false)), with(None)) {
            (Some(name), None, _) => (Outcome::Applied, format!("It became the non-temporal `{name}`.")),
            (Some(name), Some(plain), _) => (
                Outcome::Refused,
                format!("One copy became the non-temporal `{name}`, and another an ordinary `{plain}`."),
            ),
            (None, Some(plain), _) => (
                Outcome::Refused,
                format!(
                    "It became an ordinary `{plain}`. The hint reached instruction selection, which has no \
                     non-temporal form of this access for this CPU, type and alignment."
                ),
            ),
            (None, None, Some(name)) => (
                Outcome::Undecided,
                format!(
                    "It became `{name}`. Passtrail does not know which of this target's accesses are non-temporal."
                ),
            ),
            (None, None, None) => return self.removal(hint),
        };
        Settled { outcome, message, step }
    }

    fn unpredictable(&self, hint: &Hint) -> Settled {
        let step = self.events_of(hint).next().map(|event| event.step);
        let with =
            |what| self.carriers(hint).find(|(_, made)| made.is(what)).map(|(at, _)| mnemonic(self.emitted[at].text));
        let (outcome, message) = match (with(Trait::Chooses), with(Trait::Unpredictable), self.loss(hint)) {
            (_, _, Some(lost)) => return lost,
            (Some(jump), ..) => {
                let mut message = format!(
                    "It is a conditional jump, `{jump}`. LLVM avoids one only where both ways are safe and cheap to \
                     compute, and the CPU has a conditional move for the type."
                );
                if self.converts_moves_blindly {
                    message += " Before LLVM 17, `x86-cmov-conversion` cannot see the hint, and may make a jump of such a move.";
                }
                (Outcome::Refused, message)
            }
            (None, Some(name), _) => (Outcome::Applied, format!("It became `{name}`, with no jump to mispredict.")),
            (None, None, _) => (Outcome::Applied, "The machine code has no jump for it to mispredict.".into()),
        };
        Settled { outcome, message, step }
    }

    fn alignment(&self, hint: &Hint) -> Settled {
        self.loop_request(hint).unwrap_or_else(|| Settled {
            outcome: Outcome::Refused,
            message: "The loop was not aligned. LLVM aligns no loop that it takes for cold, none that begins its \
                      function, and none at `-O0` or when it optimizes for size."
                .into(),
            step: None,
        })
    }

    fn pipelining(&self, hint: &Hint) -> Settled {
        let refused = |message: String| Settled { outcome: Outcome::Refused, message, step: None };
        if !self.has_pipeliner {
            let target = self.target.architecture();
            return refused(format!(
                "The code generator for `{target}` ran no software pipeliner, so nothing read it."
            ));
        }
        self.loop_request(hint).unwrap_or_else(|| {
            refused("The pipeliner did not pipeline the loop at this interval. Its remarks may say why.".into())
        })
    }

    fn no_pipelining(&self, hint: &Hint) -> Settled {
        let message = match self.has_pipeliner {
            true => "The loop was not pipelined.",
            false => "The loop was not pipelined: this code generator runs no pipeliner.",
        };
        self.loss(hint).unwrap_or(Settled { outcome: Outcome::Applied, message: message.into(), step: None })
    }

    /// `None` if the loop and its ID got to the pass that serves it, and that did nothing.
    fn loop_request(&self, hint: &Hint) -> Option<Settled> {
        let served = self.event(hint, Fate::Consumed);
        let served =
            served.map(|it| Settled { outcome: Outcome::Applied, message: it.message.clone(), step: Some(it.step) });
        self.loss(hint).or(served).or_else(|| self.event(hint, Fate::Deleted).map(|_| self.removal(hint)))
    }

    /// A sentence on the calls and divisions that a vector loop still makes one lane at a time.
    fn scalar_remains(&self, source: LoopId) -> Option<String> {
        let parent = |id: &LoopId| self.ledger.loops.get(id.index())?.parent.filter(|parent| parent < id);
        let lineage = |id| std::iter::successors(Some(id), parent);
        let bodies = self.ledger.loop_events.iter().filter(|event| event.change == LoopChange::VectorBody);
        let bodies: HashSet<_> =
            bodies.map(|event| event.subject).filter(|&id| lineage(id).any(|it| it == source)).collect();

        let mut loops: BTreeMap<_, BTreeMap<String, usize>> = BTreeMap::new();
        for line in &self.emitted {
            let Some(state) = self.functions.get(&line.function) else { continue };
            let what = if state.bundle(line.instruction).any(|made| made.is(Trait::Calls)) {
                Some(callee(line.text)).filter(|name| !is_vector_function(name)).map(|name| format!("calls `{name}`"))
            } else {
                is_scalar_division(self.target, line.text).then(|| format!("divides with `{}`", mnemonic(line.text)))
            };
            let Some((what, block)) = what.zip(state.code.block_of(line.instruction)) else { continue };
            let around = state.code.loops.iter().position(|each| each.blocks.contains(&block.id));
            let origin = around.and_then(|index| state.origins.get(index)?.id);
            if origin.is_some_and(|id| lineage(id).any(|it| bodies.contains(&it))) {
                *loops.entry((line.function, around)).or_default().entry(what).or_default() += 1;
            }
        }
        // What runs once in an iteration is the same for all lanes.
        let told = loops.into_values().map(|counts| {
            let repeated = counts.into_iter().filter(|&(_, count)| count > 1);
            repeated.map(|(what, count)| format!("{what} {count} times")).collect::<Vec<_>>()
        });
        let told = told.into_iter().find(|parts| !parts.is_empty())?;
        Some(format!(" Part of it is still scalar: each pass through the vector loop {}.", told.join(" and ")))
    }

    fn loss(&self, hint: &Hint) -> Option<Settled> {
        let lost =
            self.events_of(hint).find(|event| event.fate == Fate::Dropped && event.severity == Severity::Warning)?;
        let message = format!("Lost in the code generator. {}", lost.message);
        Some(Settled { outcome: Outcome::Lost, message, step: Some(lost.step) })
    }

    fn removal(&self, hint: &Hint) -> Settled {
        match self.event(hint, Fate::Deleted) {
            Some(event) => {
                Settled { outcome: Outcome::Removed, message: event.message.clone(), step: Some(event.step) }
            }
            None => Settled {
                outcome: Outcome::Undecided,
                message: "No instruction in the assembly could be tied to it.".into(),
                step: None,
            },
        }
    }

    /// The instructions that have the hint, each with its index in `emitted`.
    fn carriers(&self, hint: &Hint) -> impl Iterator<Item = (usize, &'a ir::machine::Instruction)> {
        self.emitted.iter().enumerate().filter_map(move |(at, line)| {
            let state = *self.functions.get(&line.function)?;
            let has_it = |id| state.placements_on(id).iter().any(|id| hint.annotations.contains(id));
            Some((at, state.bundle(line.instruction).find(|made| has_it(made.id))?))
        })
    }

    fn events_of(&self, hint: &Hint) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(|event| hint.annotations.contains(&event.annotation))
    }

    fn event(&self, hint: &Hint, fate: Fate) -> Option<&'a Event> {
        self.events_of(hint).find(|event| event.fate == fate)
    }
}
