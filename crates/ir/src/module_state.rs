//! The module at one step, but for the contents of its globals.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{GlobalId, GlobalKind, ModuleDelta, Node, NodeId, StepId};

#[derive(Clone, Debug, Default)]
pub struct ModuleState {
    pub preamble: String,
    pub types: Vec<String>,
    /// A template.
    pub named_metadata: String,
    /// The globals that exist, in the order in which LLVM prints them.
    pub globals: Vec<GlobalId>,
    pub revised_nodes: FxHashMap<NodeId, Node>,
    /// Unnamed globals have their numbers here.
    symbols: FxHashMap<GlobalId, Symbol>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub kind: GlobalKind,
    /// As printed after the `@`.
    pub name: String,
    /// As in [`crate::Global`].
    pub intrinsic: Option<String>,
}

/// What one step did to the module.
#[derive(Serialize, Deserialize)]
pub struct ModuleRecord {
    pub step: StepId,
    pub delta: ModuleDelta,
    /// Globals that are new, renamed or of another kind; without a symbol, deleted.
    pub symbols: Vec<(GlobalId, Option<Symbol>)>,
}

impl ModuleState {
    pub fn symbol(&self, global: GlobalId) -> Option<&Symbol> {
        self.symbols.get(&global)
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> {
        let is_defined = |id: &GlobalId| self.symbol(*id).is_some_and(|symbol| symbol.kind == GlobalKind::Definition);
        self.globals.iter().copied().filter(is_defined)
    }

    pub fn replay(records: &[ModuleRecord]) -> Self {
        let mut state = ModuleState::default();
        for ModuleRecord { delta, symbols, .. } in records {
            state.apply(delta, symbols);
        }
        let ModuleState { globals, symbols, types, .. } = &mut state;
        // A pass that renames types can give one the name that another had.
        let mut names = FxHashSet::default();
        types.reverse();
        types.retain(|line| names.insert(line.split(" = type ").next().map(str::to_owned)));
        types.reverse();
        let mut seen = FxHashSet::default();
        globals.retain(|id| symbols.contains_key(id) && seen.insert(*id));
        globals.sort_by_key(|id| section(symbols[id].kind));
        let mut next_number = 0u32;
        for id in globals {
            if let Some(symbol) = symbols.get_mut(id).filter(|symbol| symbol.name.is_empty()) {
                symbol.name = next_number.to_string();
                next_number += 1;
            }
        }
        state
    }

    fn apply(&mut self, delta: &ModuleDelta, symbols: &[(GlobalId, Option<Symbol>)]) {
        if let Some(preamble) = &delta.preamble {
            self.preamble.clone_from(preamble);
        }
        if let Some(named_metadata) = &delta.named_metadata {
            self.named_metadata.clone_from(named_metadata);
        }
        if let Some(order) = &delta.order {
            self.globals.clone_from(order);
        }
        self.types.extend_from_slice(&delta.types);
        self.revised_nodes.extend(delta.revised_nodes.iter().cloned());
        for (id, symbol) in symbols {
            match symbol {
                None => drop(self.symbols.remove(id)),
                // If the order above has it already, `replay` drops this repeat.
                Some(symbol) if self.symbols.insert(*id, symbol.clone()).is_none() => self.globals.push(*id),
                Some(_) => {}
            }
        }
    }
}

fn section(kind: GlobalKind) -> u8 {
    match kind {
        GlobalKind::Variable => 0,
        GlobalKind::Alias => 1,
        GlobalKind::IFunc => 2,
        GlobalKind::Declaration | GlobalKind::Definition => 3,
    }
}
