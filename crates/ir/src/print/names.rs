//! The names that LLVM prints at one step.

use std::fmt::Write;
use std::ops::Range;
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
    locals: Arc<LocalNames>,
}

/// The names within one global. Its body keeps them, since one step's later side is the next one's earlier side.
#[derive(Debug)]
pub(crate) struct LocalNames {
    /// All the names in a row. Every view of a step spells both its sides whole, so a name gets no allocation of its own.
    spellings: String,
    arguments: Vec<Range<usize>>,
    blocks: FxHashMap<BlockId, Range<usize>>,
    instructions: FxHashMap<InstId, Range<usize>>,
}

impl LocalNames {
    /// Unnamed arguments, blocks and results share one count, in the order in which they print.
    fn new(tables: &Tables, global: &Body) -> Self {
        let (mut spellings, mut unnamed) = (String::new(), 0u32);
        let mut spell = |name: &str| {
            let start = spellings.len();
            spellings.push('%');
            spellings.push_str(name);
            if name.is_empty() {
                write!(spellings, "{unnamed}").ok();
                unnamed += 1;
            }
            start..spellings.len()
        };
        let arguments = global.header.iter().flat_map(|header| &header.arguments).map(|name| spell(name)).collect();
        let (mut blocks, mut instructions) = (FxHashMap::default(), FxHashMap::default());
        blocks.reserve(global.blocks.len());
        instructions.reserve(global.instructions.len());
        for block in &global.blocks {
            blocks.insert(block.id, spell(&block.name));
            for instruction in global.instructions_of(block).filter(|instruction| tables.has_result(instruction)) {
                instructions.insert(instruction.id, spell(&instruction.name));
            }
        }
        LocalNames { spellings, arguments, blocks, instructions }
    }
}

impl Names {
    pub(super) fn new(tables: &Tables, module: Arc<ModuleState>, global: &Body) -> Self {
        Names { module, locals: global.names.get_or_init(|| Arc::new(LocalNames::new(tables, global))).clone() }
    }

    /// `None` also for an instruction without a result.
    pub fn instruction(&self, id: InstId) -> Option<&str> {
        self.locals.spellings.get(self.locals.instructions.get(&id)?.clone())
    }

    pub fn argument(&self, number: u32) -> Option<&str> {
        self.locals.spellings.get(self.locals.arguments.get(number as usize)?.clone())
    }

    pub fn block(&self, id: BlockId) -> Option<&str> {
        self.locals.spellings.get(self.locals.blocks.get(&id)?.clone())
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
