//! What LLVM's analyses say of one loop, on both sides.

use api::step_view::{Line, Mark, Section, Style, Token};
use ir::{Instruction, LoopState, Opcode, Operand, TripCount};
use model::ledger::{Carrier, Content};
use model::{BlockId, InstId, LoopChange, LoopId, StepId};
use rustc_hash::FxHashSet;

use super::change::Change;
use super::side::DiffSide;
use super::{abridge, code, counted, lineage, loops, nodes, rows};
use trail::Result;

/// A list of instructions is compared up to this length.
const MAX_COMPARED: usize = 500;

/// Each fact's name, and what it means.
const FACTS: [(&str, &str); 13] = [
    ("Properties", "What LLVM reads from the loop ID, which every latch must carry."),
    ("Backedge count", "How often the loop goes round again, by scalar evolution: one less than its trips."),
    ("Exit test", "What decides, in each exiting block, whether the loop ends."),
    ("Guard", "The test before a rotated loop that skips it when it would not run at all."),
    ("Assumes", "Calls of llvm.assume in the loop, or on every way to it and about a value that it uses."),
    ("Parallel", "Whether LLVM holds the iterations to be independent: every access must be marked."),
    ("Depth", "1 for an outermost loop."),
    ("Form", "Simplified: a preheader, one latch and exits of its own. Rotated: the latch also exits."),
    ("Header", "The block at which every iteration starts."),
    ("Preheader", "The one block outside the loop that leads to the header and nowhere else."),
    ("Latches", "The blocks that branch back to the header."),
    ("Exits", "The blocks outside the loop that it branches to."),
    ("Size", "With its inner loops."),
];

pub fn build(change: &Change, subject: LoopId) -> Result<Vec<Section>> {
    // A new loop is compared with the loop that it came from.
    let mut ancestry = std::iter::successors(Some(subject), |&id| loops::parent(change, id));
    let earlier = ancestry.find_map(|id| change.before.state.loop_by_id(id)).filter(|_| !change.is_empty());
    let later = change.after.state.loop_by_id(subject);
    let mut sides = Vec::new();
    for (side, state) in [(&change.before, earlier), (&change.after, later)] {
        sides.extend(state.map(|state| facts(change, side, state)).transpose()?.map(<[_; 13]>::into_iter));
    }
    let section = |(name, meaning): &(&str, &str)| {
        let mut values: Vec<Vec<Line>> = sides.iter_mut().filter_map(Iterator::next).collect();
        let mut title = Line::new(vec![Token::new(Style::Prose, *name).titled(*meaning)]);
        if let [before, after] = &mut values[..] {
            let differs;
            (values, differs) = rows::compare(change, std::mem::take(before), std::mem::take(after));
            match differs {
                true => title.mark = Mark::Changed,
                false => drop(values.remove(0)),
            }
        }
        abridge::instructions(&mut values);
        abridge::blocks(&mut values);
        Section { title, sides: values, ..Section::default() }
    };
    Ok(FACTS.iter().map(section).collect())
}

fn facts(change: &Change, side: &DiffSide, state: &LoopState) -> Result<[Vec<Line>; 13]> {
    let facts = &state.facts;
    let blocks: Vec<_> = side.state.blocks.iter().filter(|block| side.is_in_loop(block.id, state.id)).collect();
    let body: Vec<&Instruction> = blocks.iter().flat_map(|block| side.state.instructions_of(block)).collect();
    let exit_tests = facts.exiting.iter().filter_map(|&block| side.terminator(block));
    let form = match (facts.simplified, facts.rotated) {
        (true, true) => "simplified, rotated",
        (true, false) => "simplified, not rotated",
        (false, true) => "not simplified, rotated",
        (false, false) => "not simplified, not rotated",
    };
    Ok([
        properties(change, side, state),
        match &facts.trip_count {
            TripCount::NotTracked if change.trail.run().request.track.contains(&model::Track::TripCounts) => {
                vec![Line::of(Style::Note, "Not worked out until the long row of loops before this one is rotated.")]
            }
            TripCount::NotTracked => vec![Line::of(Style::Note, "Not tracked. Turn on trip counts and run again.")],
            TripCount::Unknown => words("unknown"),
            TripCount::Known { template, .. } => vec![code::template(side, template)],
        },
        listed(exit_tests.map(|branch| located(side, side.condition(branch))).collect()),
        guard(change, side, state)?,
        listed(assumes(side, state, &body)),
        parallel(side, state),
        words(state.depth.to_string()),
        words(form),
        block_list(side, &[facts.header]),
        block_list(side, facts.preheader.as_slice()),
        block_list(side, &facts.latches),
        block_list(side, &facts.exits),
        words(format!("{}, {}", counted(blocks.len(), "block"), counted(body.len(), "instruction"))),
    ])
}

fn properties(change: &Change, side: &DiffSide, state: &LoopState) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut seen = FxHashSet::default();
    for branch in state.facts.latches.iter().filter_map(|&latch| side.terminator(latch)) {
        for placement in side.placements(branch.id) {
            if matches!(placement.content, Content::Property { .. }) && seen.insert(placement.annotation) {
                let label = Token::new(Style::Metadata, nodes::label(side, "", placement));
                let mut line =
                    Line::new(vec![code::annotate(change, side, Carrier::Instruction(branch.id), placement, label)]);
                if state.facts.id_node.is_none() {
                    line.tokens.push(Token::new(Style::Prose, ", inert: the latches disagree"));
                }
                lines.push(line);
            }
        }
    }
    if lines.is_empty() { words("none") } else { lines }
}

fn parallel(side: &DiffSide, state: &LoopState) -> Vec<Line> {
    let unmarked = state.facts.unmarked_accesses.iter().filter_map(|&id| side.state.instruction(id));
    let unmarked: Vec<Line> = unmarked.map(|access| located(side, access)).collect();
    match (state.facts.parallel, unmarked.is_empty()) {
        (true, _) => words("yes"),
        (false, true) => words("no"),
        (false, false) => [words("no, as these accesses are not marked:"), listed(unmarked)].concat(),
    }
}

/// LLVM knows a guard only while the loop keeps its simplified form. Rotation's copy of the exit test is
/// shown for as long as it lives.
fn guard(change: &Change, side: &DiffSide, state: &LoopState) -> Result<Vec<Line>> {
    let known = state.facts.guard.and_then(|id| side.state.instruction(id));
    let ancestry: Vec<LoopId> = std::iter::successors(Some(state.id), |&id| loops::parent(change, id)).collect();
    let rotations = change.ledger.loop_events.iter().rev().filter(|event| {
        let is_ours = ancestry.contains(&event.subject) && Some(event.function) == change.function;
        event.change == LoopChange::Rotated && event.step <= side.step && is_ours
    });
    for rotation in rotations {
        let then = DiffSide::new(change.trail, change.function, StepId(rotation.step.0.saturating_sub(1)))?;
        let Some(exit) = then.state.loop_by_id(rotation.subject).and_then(|old| then.terminator(old.facts.header))
        else {
            continue;
        };
        let at_rotation = lineage::links(&change.revisions).filter(|(step, _)| *step == rotation.step);
        let copies = at_rotation.filter(|(_, link)| link.from == exit.id).map(|(_, link)| link.to);
        let copies = lineage::related(copies, side.step, &change.revisions);
        let is_copy = |branch: &&Instruction| {
            let home = side.state.block_of(branch.id).and_then(|block| side.state.block(block));
            copies.contains(&branch.id)
                && home.is_some_and(|home| home.successors.len() > 1 && !side.is_in_loop(home.id, state.id))
                && home.is_some_and(|home| dominates(side, home.id, state.facts.header))
        };
        let terminators = side.state.blocks.iter().filter_map(|block| side.terminator(block.id));
        let copy = match known {
            Some(known) => Some(known).filter(is_copy),
            None => terminators.into_iter().rfind(is_copy),
        };
        let Some(copy) = copy else { continue };
        let mut origin = located(&then, then.condition(exit));
        // These are the names of an earlier step, so nothing here is compared or selected.
        let origin_text = std::mem::take(&mut origin.tokens).into_iter().filter(code::is_code).map(|token| token.text);
        let origin_text = format!("Cloned from the exit test `{}`", origin_text.collect::<String>());
        let origin = Line::new(vec![Token::new(Style::Note, origin_text), change.step_link(rotation.step)]);
        let mut lines = vec![located(side, side.condition(copy)), origin];
        if known.is_none() {
            lines.push(Line::of(Style::Note, "LLVM does not recognise it as this loop's guard here."));
        }
        return Ok(lines);
    }
    Ok(listed(known.map(|branch| located(side, side.condition(branch))).into_iter().collect()))
}

fn assumes(side: &DiffSide, state: &LoopState, body: &[&Instruction]) -> Vec<Line> {
    let mut used = None;
    let mut lines = Vec::new();
    for call in side.state.instructions_in_order().filter(|call| side.printer.intrinsic(call) == Some("llvm.assume")) {
        let Some(home) = side.state.block_of(call.id) else { continue };
        let bears = side.is_in_loop(home, state.id) || {
            let used = used.get_or_insert_with(|| sources(side, body));
            !sources(side, &[call]).is_disjoint(used) && dominates(side, home, state.facts.header)
        };
        if !bears {
            continue;
        }
        let mut line = match call.operands.first() {
            Some(Operand::Instruction(id)) => located(side, side.state.instruction(*id).unwrap_or(call)),
            _ => located(side, call),
        };
        line.lit |= side.lit.instructions.contains(&call.id);
        lines.push(line);
    }
    lines
}

/// The values that some instructions are computed from. What memory or a call gives is not looked into.
fn sources(side: &DiffSide, roots: &[&Instruction]) -> FxHashSet<Operand> {
    let mut found = FxHashSet::default();
    let mut stack: Vec<Operand> = roots.iter().flat_map(|root| &root.operands).copied().collect();
    while let Some(operand) = stack.pop() {
        let source: Option<InstId> = match operand {
            Operand::Instruction(id) => Some(id),
            Operand::Argument(_) => None,
            _ => continue,
        };
        if found.insert(operand)
            && let Some(source) = source.and_then(|id| side.state.instruction(id))
            && !matches!(side.opcode(source), Opcode::Load | Opcode::Call | Opcode::Invoke)
        {
            stack.extend(&source.operands);
        }
    }
    found
}

fn dominates(side: &DiffSide, gate: BlockId, target: BlockId) -> bool {
    let mut reached = FxHashSet::from_iter([gate]);
    let mut stack: Vec<BlockId> = side.state.blocks.first().map(|entry| entry.id).into_iter().collect();
    while let Some(block) = stack.pop() {
        if reached.insert(block) {
            stack.extend(side.state.block(block).into_iter().flat_map(|block| &block.successors));
        }
    }
    gate == target || !reached.contains(&target)
}

fn located(side: &DiffSide, instruction: &Instruction) -> Line {
    let mut line = rows::unfold(code::operation(side, instruction)).swap_remove(0);
    line.tokens.push(Token::new(Style::Note, format!("in {}", side.home_name(instruction.id))));
    line
}

fn block_list(side: &DiffSide, blocks: &[BlockId]) -> Vec<Line> {
    let mut seen = FxHashSet::default();
    let names = blocks.iter().filter(|&&block| seen.insert(block)).map(|&block| code::block(side, block));
    let tokens = code::comma_separated(names);
    if tokens.is_empty() { words("none") } else { vec![Line::new(tokens)] }
}

fn listed(mut lines: Vec<Line>) -> Vec<Line> {
    if lines.len() > MAX_COMPARED {
        let rest = lines.split_off(MAX_COMPARED);
        lines.push(Line::of(Style::Note, format!("and {} more, which were not compared", rest.len())));
    }
    if lines.is_empty() { words("none") } else { lines }
}

fn words(text: impl Into<String>) -> Vec<Line> {
    vec![Line::of(Style::Prose, text)]
}
