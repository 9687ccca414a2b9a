//! Compares two runs' assembly, function by function and loop by loop.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use api::whatif::{CodeComparison, FunctionSizes, LoopComparison, MachineLoop, Sides};
use engine::{Control, Engine};
use ir::machine::{Function, Loop, Trait};
use model::{GlobalId, LoopId, MachineInstId};
use regex::Regex;
use trail::Trail;

use super::estimate::{Subject, estimate};
use super::iterations::{source_iterations, source_loop};
use crate::Result;

/// Each takes two runs of `llvm-mca`.
const MOST_LOOPS: usize = 6;

/// A function's instructions, and the labels and alignments between them.
struct Listing {
    function: GlobalId,
    lines: Vec<CodeLine>,
}

struct CodeLine {
    text: String,
    /// The instruction itself, or the one that follows a label or an alignment.
    instruction: MachineInstId,
    is_instruction: bool,
}

/// A machine loop with no loop in it.
struct InnerLoop<'a> {
    lines: Vec<&'a CodeLine>,
    source_iterations: Option<u32>,
    has_call: bool,
    has_alternatives: bool,
}

/// The symbols of the functions whose code differs.
pub fn differing_functions(trails: Sides<&Trail>) -> Result<Vec<String>> {
    let listings = Sides { left: listings(trails.left)?, right: listings(trails.right)? };
    Ok(differing(&listings).into_iter().map(str::to_owned).collect())
}

pub fn compare_code(engine: &Engine, trails: Sides<&Trail>, control: &Control) -> Result<CodeComparison> {
    let listings = Sides { left: listings(trails.left)?, right: listings(trails.right)? };
    let mut comparison = CodeComparison::default();
    for name in differing(&listings) {
        let sides = listings.as_ref().map(|all| all.get(name));
        let size = |listing: Option<&Listing>| listing.map_or(0, |it| count_instructions(&mut it.lines.iter()));
        comparison.functions.push(FunctionSizes { name: name.into(), sizes: sides.map(size) });
        if comparison.loops.len() >= MOST_LOOPS {
            continue;
        }
        let loops = Sides { left: main_loops(trails.left, sides.left)?, right: main_loops(trails.right, sides.right)? };
        for source in loops.left.keys().chain(loops.right.keys()).collect::<BTreeSet<_>>() {
            let pair = loops.as_ref().map(|all| all.get(source));
            let text = pair.map(|each| {
                each.map(|each| each.lines.iter().map(|line| without_block_numbers(&line.text)).collect::<Vec<_>>())
            });
            if text.left == text.right || comparison.loops.len() >= MOST_LOOPS {
                continue;
            }
            let describe = |((trail, listing), each): ((&Trail, Option<&Listing>), Option<&InnerLoop>)| {
                let (function, each) = (listing?.function, each?);
                let instructions = each.lines.iter().filter(|line| line.is_instruction).map(|line| line.text.as_str());
                let InnerLoop { source_iterations, has_call, has_alternatives, .. } = *each;
                let subject =
                    Subject { trail, function, instructions: instructions.collect(), source_iterations, has_call };
                Some(MachineLoop {
                    lines: each.lines.iter().map(|line| line.text.clone()).collect(),
                    instructions: count_instructions(&mut each.lines.iter().copied()),
                    source_iterations,
                    estimate: estimate(engine, &subject, control),
                    has_alternatives,
                })
            };
            let line = trails.left.ledger()?.loops.get(source.index()).and_then(|entry| entry.line);
            comparison.loops.push(LoopComparison {
                function: trail::demangle(name),
                line,
                sides: trails.zip(sides).zip(pair).map(describe),
            });
        }
    }
    Ok(comparison)
}

fn differing<'a>(listings: &Sides<BTreeMap<&'a str, Listing>>) -> Vec<&'a str> {
    let names: BTreeSet<_> = listings.left.keys().chain(listings.right.keys()).copied().collect();
    let differs = |name: &&str| {
        let Sides { left, right } =
            listings.as_ref().map(|all| all.get(name).into_iter().flat_map(|it| &it.lines).map(|line| &line.text));
        !left.eq(right)
    };
    names.into_iter().filter(differs).collect()
}

fn listings(trail: &Trail) -> Result<BTreeMap<&str, Listing>> {
    // Labels are numbered by function, and by the debug info before them.
    static COUNTERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(L(?:__)?(?:BB|CPI|JTI))\d+_|(Ltmp|Lpcrel_hi)\d+").expect("it is a valid pattern")
    });
    let (mut listings, outline) = (BTreeMap::new(), trail.outline()?);
    let Some(assembly) = trail.assembly()? else { return Ok(listings) };
    let all: Vec<_> = assembly.text.lines().collect();
    let plain = |text: &str| {
        COUNTERS.replace_all(&text.split_whitespace().collect::<Vec<_>>().join(" "), "${1}${2}_").into_owned()
    };
    let mut previous = None;
    for emitted in assembly.instructions() {
        let (function, instruction) = (emitted.function, emitted.instruction);
        let listing = listings.entry(outline.global_name(function)).or_insert(Listing { function, lines: Vec::new() });
        let after = previous.replace((function, emitted.line)).filter(|(former, _)| *former == function);
        for between in after.map_or(&[][..], |(_, line)| &all[line + 1..emitted.line]) {
            let code = between.split(assembly.target.comment_sign()).next().unwrap_or(between).trim();
            if code.starts_with(".p2align") || (code.ends_with(':') && code.contains("BB")) {
                listing.lines.push(CodeLine { text: plain(code), instruction, is_instruction: false });
            }
        }
        listing.lines.push(CodeLine { text: plain(emitted.text), instruction, is_instruction: true });
    }
    Ok(listings)
}

/// For each loop of the input, the innermost machine loop that does most of its iterations at once.
fn main_loops<'a>(trail: &Trail, listing: Option<&'a Listing>) -> Result<BTreeMap<LoopId, InnerLoop<'a>>> {
    let mut main = BTreeMap::<_, InnerLoop>::new();
    let Some(listing) = listing else { return Ok(main) };
    let state = trail.machine_at(listing.function, trail.last_step()?)?;
    let outer: HashSet<_> = state.code.loops.iter().filter_map(|each| each.parent).collect();
    let mut by_block = HashMap::<_, Vec<_>>::new();
    for (at, line) in listing.lines.iter().enumerate() {
        by_block.entry(state.code.block_of(line.instruction).map(|block| block.id)).or_default().push((at, line));
    }
    for (index, (each, origin)) in (0..).zip(state.code.loops.iter().zip(&state.origins)) {
        let Some(id) = origin.id.filter(|_| !outer.contains(&index)) else { continue };
        let own: BTreeMap<_, _> =
            each.blocks.iter().filter_map(|&block| by_block.get(&Some(block))).flatten().copied().collect();
        let lines: Vec<_> = own.into_values().filter(|line| !is_exit_jump(&state.code, each, line)).collect();
        let has_call = lines.iter().flat_map(|line| state.bundle(line.instruction)).any(|made| made.is(Trait::Calls));
        let mut blocks = each.blocks.iter().filter_map(|&block| state.code.block(block));
        let has_alternatives =
            blocks.any(|block| block.successors.iter().filter(|edge| each.blocks.contains(&edge.to)).count() > 1);
        let found = InnerLoop { lines, source_iterations: source_iterations(trail, id)?, has_call, has_alternatives };
        let rank = |each: &InnerLoop| (each.source_iterations.unwrap_or(u32::MAX), each.lines.len());
        let source = source_loop(trail.ledger()?, id);
        if main.get(&source).is_none_or(|other| rank(other) < rank(&found)) {
            main.insert(source, found);
        }
    }
    Ok(main)
}

/// The jump that follows a latch's conditional one, and runs only when the loop ends.
fn is_exit_jump(code: &Function, within: &Loop, line: &CodeLine) -> bool {
    let Some((jump, block)) = code.instruction(line.instruction).zip(code.block_of(line.instruction)) else {
        return false;
    };
    let exits = block.successors.iter().filter(|edge| !within.blocks.contains(&edge.to));
    let mut names = exits.filter_map(|edge| code.block(edge.to)).map(|exit| format!("%bb.{}", exit.number));
    let is_last = line.is_instruction && block.instructions.last() == Some(&jump.id);
    is_last && !jump.is(Trait::Chooses) && names.any(|name| jump.text.split([' ', ',']).any(|word| word == name))
}

fn count_instructions(lines: &mut dyn Iterator<Item = &CodeLine>) -> u32 {
    lines.filter(|line| line.is_instruction).count() as u32
}

/// A loop is the same if only the code before it has more blocks.
fn without_block_numbers(text: &str) -> &str {
    text.split("BB_").next().unwrap_or(text)
}
