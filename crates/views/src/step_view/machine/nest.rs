//! The tree of machine loops, and what is known of one of them.

use api::step_view::{Line, Loops, Mark, Section, Style, Token};
use api::text::counted;
use ir::machine::{Loop, Trait};
use model::machine::State;

use super::{MachineChange, block_name};
use crate::step_view::{abridge, code};

/// Each fact's name, and what it means.
const FACTS: [(&str, &str); 5] = [
    ("Properties", "What LLVM finds for it through the IR blocks behind its latches."),
    ("Header", "The block at which every iteration starts."),
    ("Latches", "The blocks that branch back to the header."),
    ("Alignment", "The largest alignment of its blocks."),
    ("Size", "With its inner loops. Markers that emit nothing do not count."),
];

pub fn build(machine: &MachineChange) -> Loops {
    let sides = machine.sides();
    let nest = |at: usize| {
        let (state, other) = (sides[at].0, sides[sides.len() - 1 - at].0);
        let line = |index| {
            let mut line = title(machine, state, index);
            line.depth = state.code.outward(index).count() as u32 - 1;
            if twin(state, index, other).is_none() {
                line.mark = if at == 0 { Mark::Removed } else { Mark::Added };
            }
            line
        };
        (0..state.code.loops.len()).map(line).collect()
    };
    let nests = (0..sides.len()).map(nest).collect();
    let after = &*machine.after;
    let mut all = 0..after.code.loops.len();
    let Some(subject) = all.clone().find(|&index| machine.ties.lights_loop(after, index)).or(all.next()) else {
        return Loops { nests, ..Loops::default() };
    };
    let origin = twin(after, subject, &machine.before);
    let earlier = origin.map(|index| facts(machine, &machine.before, index, Some(&after.code.loops[subject])));
    let later = facts(machine, after, subject, origin.map(|index| &machine.before.code.loops[index]));
    let section = |(at, (mut later, (name, meaning))): (usize, (Line, (&str, &str)))| {
        let mut title = Line::new(vec![Token::new(Style::Prose, name).titled(meaning)]);
        let differs = |earlier: &mut Line| match earlier.tokens.first().map(|token| token.style) {
            // Passes renumber blocks, which is no change.
            Some(Style::Label) => earlier.tokens.iter().chain(&later.tokens).any(|block| block.changed),
            _ => code::mark_changes(&mut earlier.tokens, &mut later.tokens, |token| token.text.clone()),
        };
        let earlier = earlier.as_ref().map(|facts| facts[at].clone()).take_if(differs);
        title.mark = if earlier.is_some() { Mark::Changed } else { Mark::Same };
        let mut sides: Vec<_> = earlier.into_iter().chain([later]).map(|line| vec![line]).collect();
        abridge::blocks(&mut sides);
        Section { title, sides, ..Section::default() }
    };
    let facts = later.into_iter().zip(FACTS).enumerate().map(section).collect();
    let name = Line::of(Style::Label, block_name(after, after.code.loops[subject].header));
    Loops { nests, subject: Some(name), family: Vec::new(), facts }
}

/// The same loop on the other side: the one with its header, or else of its IR loop.
pub fn twin(state: &State, index: usize, other: &State) -> Option<usize> {
    let header = state.code.loops.get(index)?.header;
    let id = state.origins.get(index).and_then(|origin| origin.id);
    let by_origin = || other.origins.iter().take(other.code.loops.len()).position(|it| id.is_some() && it.id == id);
    other.code.loops.iter().position(|each| each.header == header).or_else(by_origin)
}

fn title(machine: &MachineChange, state: &State, index: usize) -> Line {
    let mut line = machine.ties.loop_line(state, index);
    let header = block_name(state, state.code.loops[index].header);
    line.tokens.splice(0..0, [Token::new(Style::Label, header), Token::new(Style::Code, " ")]);
    line
}

/// A block is marked if it has not the same role in `twin`.
fn facts(machine: &MachineChange, state: &State, index: usize, twin: Option<&Loop>) -> [Line; 5] {
    let (each, words) = (&state.code.loops[index], |text: String| Line::of(Style::Prose, text));
    let blocks: Vec<_> = state.code.blocks_in_loop(index).collect();
    let instructions = blocks.iter().flat_map(|block| state.code.contents(block));
    let size = instructions.filter(|instruction| !instruction.is(Trait::EmitsNothing)).count();
    let named = |id, changed| Token { changed, ..Token::new(Style::Label, block_name(state, id)) };
    let latches = each.latches.iter().map(|&id| named(id, twin.is_some_and(|twin| !twin.latches.contains(&id))));
    let properties = match state.origins.get(index).filter(|origin| !origin.properties.is_empty()) {
        None => words("none".into()),
        Some(origin) if !origin.finds_id => {
            words("none: its IR loop has an ID, which LLVM does not find from here".into())
        }
        Some(_) => Line::new(machine.ties.loop_line(state, index).tokens.split_off(2)),
    };
    [
        properties,
        Line::new(vec![named(each.header, twin.is_some_and(|twin| twin.header != each.header))]),
        Line::new(code::comma_separated(latches)),
        words(counted(blocks.iter().map(|block| block.align).max().unwrap_or(1) as usize, "byte")),
        words(format!("{}, {}", counted(blocks.len(), "block"), counted(size, "instruction"))),
    ]
}
