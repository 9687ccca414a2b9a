//! The names that LLVM prints at one step.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::BAD_REFERENCE;
use crate::template::Piece;
use crate::{BlockId, Body, GlobalId, InstId, ModuleState, Tables};

/// Spelling stops here: only a damaged trail makes so long a line.
const MAX_TEXT: usize = 32 << 20;

/// Names come with their sigil. Nodes and attribute groups are spelt by their ids in the trace, which
/// hold still from step to step; only a whole module has LLVM's numbers for them.
pub struct Names {
    module: Arc<ModuleState>,
    arguments: Vec<String>,
    blocks: FxHashMap<BlockId, String>,
    instructions: FxHashMap<InstId, String>,
}

impl Names {
    /// Unnamed arguments, blocks and results share one count, in the order in which they print.
    pub(super) fn new(tables: &Tables, module: Arc<ModuleState>, global: &Body) -> Self {
        let mut unnamed = 0u32;
        let mut spell = |name: &str| {
            if !name.is_empty() {
                return ["%", name].concat();
            }
            unnamed += 1;
            format!("%{}", unnamed - 1)
        };
        let arguments = global.header.iter().flat_map(|header| &header.arguments).map(|name| spell(name)).collect();
        let (mut blocks, mut instructions) = (FxHashMap::default(), FxHashMap::default());
        instructions.reserve(global.instructions.len());
        for block in &global.blocks {
            blocks.insert(block.id, spell(&block.name));
            for instruction in global.instructions_of(block).filter(|instruction| tables.has_result(instruction)) {
                instructions.insert(instruction.id, spell(&instruction.name));
            }
        }
        Names { module, arguments, blocks, instructions }
    }

    /// `None` also for an instruction without a result.
    pub fn instruction(&self, id: InstId) -> Option<&str> {
        self.instructions.get(&id).map(String::as_str)
    }

    pub fn argument(&self, number: u32) -> Option<&str> {
        self.arguments.get(number as usize).map(String::as_str)
    }

    pub fn block(&self, id: BlockId) -> Option<&str> {
        self.blocks.get(&id).map(String::as_str)
    }

    pub fn global(&self, id: GlobalId) -> Option<String> {
        self.module.symbol(id).map(|symbol| format!("@{}", symbol.name))
    }

    pub fn write(&self, piece: Piece<'_>, text: &mut String) {
        let spelling = match piece {
            Piece::Text(part) => Some(part),
            Piece::Operand(_) => None,
            Piece::Instruction(id) => self.instruction(id),
            Piece::Argument(number) => self.argument(number),
            Piece::Block(id) => self.block(id),
            Piece::Global(id) => self.module.symbol(id).inspect(|_| text.push('@')).map(|symbol| &*symbol.name),
            Piece::Node(id) => write!(text, "!{id}").ok().map(|()| ""),
            Piece::AttributeGroup(id) => write!(text, "#{id}").ok().map(|()| ""),
        };
        text.push_str(spelling.unwrap_or(BAD_REFERENCE));
    }

    /// The text of whatever `print` gives.
    pub fn spell(&self, print: impl FnOnce(&mut dyn FnMut(Piece<'_>))) -> String {
        let mut text = String::new();
        print(&mut |piece| {
            if text.len() < MAX_TEXT {
                self.write(piece, &mut text);
            }
        });
        text
    }
}
