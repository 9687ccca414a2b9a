//! Spells one function's instructions through all its revisions, with names that hold still.
//!
//! LLVM renumbers unnamed values at every step. Here one keeps the number that it had in the function's first
//! revision, and a later one is `%_` and its id.

use ir::print::{Names, Printer};
use ir::template::Piece;
use ir::{Global, Instruction};
use model::ledger::{Outline, Revision};
use model::{BlockId, GlobalId, InstId};
use rustc_hash::FxHashMap;
use trail::{Result, Trail};

pub struct Speller<'a> {
    outline: &'a Outline,
    printer: Printer<'a>,
    first: Names,
    header: Option<&'a Global>,
    instructions: FxHashMap<InstId, &'a str>,
    blocks: FxHashMap<BlockId, &'a str>,
}

impl<'a> Speller<'a> {
    pub fn new(trail: &'a Trail, function: GlobalId) -> Result<Self> {
        let outline = trail.outline()?;
        let born = outline.globals.get(function.index()).map(|entry| entry.born).unwrap_or_default();
        let printer = trail.printer(born)?;
        let first = printer.names(&*trail.global_at(function, born)?);
        let (header, instructions, blocks) = Default::default();
        Ok(Speller { outline, printer, first, header, instructions, blocks })
    }

    pub fn learn(&mut self, revision: &'a Revision) {
        let delta = &revision.delta;
        self.header = delta.header.as_ref().or(self.header);
        self.instructions.extend(delta.instructions.iter().map(|each| (each.id, each.name.as_str())));
        self.blocks.extend(delta.blocks.iter().map(|each| (each.id, each.name.as_str())));
    }

    /// On one line.
    pub fn text(&self, instruction: &Instruction) -> String {
        let mut text = String::new();
        self.printer.operation(instruction, &mut |piece| match piece {
            Piece::Text(part) => text += part,
            Piece::Instruction(id) => {
                text += &spell(self.instructions.get(&id).copied(), self.first.instruction(id), id.0)
            }
            Piece::Block(id) => text += &self.block(id),
            Piece::Argument(number) => {
                let name = self.header.and_then(|header| header.arguments.get(number as usize));
                text += &spell(name.map(String::as_str), self.first.argument(number), number);
            }
            Piece::Global(id) => text.extend(["@", self.outline.global_name(id)]),
            Piece::Node(_) => text += "!…",
            Piece::AttributeGroup(_) | Piece::Operand(_) => {}
        });
        if text.contains('\n') { text.split_whitespace().collect::<Vec<_>>().join(" ") } else { text.trim_end().into() }
    }

    pub fn block(&self, id: BlockId) -> String {
        spell(self.blocks.get(&id).copied(), self.first.block(id), id.0)
    }
}

fn spell(name: Option<&str>, first: Option<&str>, id: u32) -> String {
    match (name, first) {
        (Some(name), _) if !name.is_empty() => format!("%{name}"),
        (_, Some(first)) => first.to_owned(),
        _ => format!("%_{id}"),
    }
}
