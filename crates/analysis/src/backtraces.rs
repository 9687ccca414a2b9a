//! Gives each drop the call stack at which its carrier was erased or replaced.

use model::Fate;
use model::ledger::{Carrier, Event};
use model::probe::Facts;

use crate::Map;

#[derive(Default)]
pub struct Backtraces {
    stacks: Vec<Vec<String>>,
}

impl Backtraces {
    pub fn attach(&mut self, facts: &mut Facts, events: &mut [Event]) {
        self.stacks.append(&mut facts.stacks);
        if facts.erasures.is_empty() {
            return;
        }
        let erasures: Map<_, _> = facts.erasures.iter().map(|&(id, stack)| (Carrier::Instruction(id), stack)).collect();
        for event in events.iter_mut().filter(|event| event.fate == Fate::Dropped) {
            let stack = event.from.iter().find_map(|carrier| self.stacks.get(*erasures.get(carrier)? as usize));
            event.backtrace = stack.cloned().unwrap_or_default();
        }
    }
}
