//! An instruction that lacks a mark which it, or an instruction that it stands for, had before the step.

use model::catalog::Entry;
use model::cause::LossCause;

use super::Mark;
use crate::lineage::{Lineage, Relation};
use crate::program::Placed;
use crate::step::Step;

pub struct DropSite<'a, 's> {
    pub step: &'a Step<'s>,
    pub lineage: &'a Lineage,
    pub mark: Mark,
    pub entry: Option<&'static Entry>,
    pub old: &'s Placed,
    pub new: &'s Placed,
    /// `None` if the two are one instruction.
    pub relation: Option<Relation>,
    /// Another instruction that stands for `old` has the mark.
    pub is_kept_elsewhere: bool,
    /// Each instruction that went into `new`, with its mark of this kind.
    pub inputs: Vec<Option<Mark>>,
}

impl DropSite<'_, '_> {
    pub fn is_merge(&self) -> bool {
        self.inputs.len() > 1 || (self.relation.is_none() && self.lineage.replaces_another(self.new.id))
    }

    pub fn inputs_agree(&self) -> bool {
        let agrees = |input: &Option<Mark>| input.is_some_and(|input| input.says_the_same(self.mark, self.step.after));
        self.inputs.len() > 1 && self.inputs.iter().all(agrees)
    }

    pub fn is_in_another_block(&self) -> bool {
        let has_stayed = self.step.before.instruction(self.new.id).is_some_and(|was| was.block == self.new.block);
        self.old.block != self.new.block && !has_stayed
    }

    /// The cause of a drop that nothing explains.
    pub fn unexplained(&self) -> LossCause {
        match self.relation {
            None => LossCause::TakenOff,
            Some(Relation::Copy) => LossCause::NotCopied,
            Some(Relation::Successor | Relation::Similar) => LossCause::NotCarriedOver,
        }
    }
}
