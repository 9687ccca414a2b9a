//! What a trace keeps of where plain instructions are, for their history.

use model::{GlobalId, InstId};

use crate::Map;
use crate::step::Step;

impl Step<'_> {
    /// By the function that each is in now.
    pub fn moved_instructions(&self) -> Map<GlobalId, Vec<InstId>> {
        let mut moved = Map::<_, Vec<_>>::default();
        for new in self.touched.iter().filter(|&&id| self.has_moved(id)).filter_map(|&id| self.after.instruction(id)) {
            moved.entry(new.function).or_default().push(new.id);
        }
        moved
    }

    /// See [`model::ledger::Revision::lines`].
    pub fn written_lines(&self) -> Map<GlobalId, Vec<u32>> {
        let deltas = if self.is_input() { self.deltas } else { &[] };
        let lines = deltas.iter().filter_map(|delta| {
            let lines: Vec<_> =
                delta.instructions.iter().map(|each| self.lines.written(each.id).unwrap_or(0)).collect();
            lines.iter().any(|&line| line > 0).then_some((delta.id, lines))
        });
        lines.collect()
    }
}
