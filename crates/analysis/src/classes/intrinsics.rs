//! Calls that are annotations, such as `llvm.assume`. The call is both the carrier and the content.

use model::cause::LossCause;
use model::ledger::Content;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::{Placed, View};

pub struct Intrinsics;

impl Rules for Intrinsics {
    fn read_instruction(&self, view: View, instruction: &Placed, marks: &mut Vec<Mark>) {
        marks.extend(
            view.hint(instruction).map(|entry| Mark { kind: Kind::Intrinsic(entry.key), content: Content::Call }),
        );
    }

    fn text(&self, view: View, _: Mark, carrier: Option<&Placed>) -> String {
        let Some(call) = carrier else { return String::new() };
        let template = &view.shape(call).template;
        let arguments = template.find('(').map_or("", |open| &template[open..]);
        view.expand(call.function, arguments, &call.operands).trim().to_owned()
    }

    /// A call cannot lack itself. Whether a removed one was dropped depends on its subject: see `ledger::hints`.
    fn still_describes(&self, _: &DropSite) -> bool {
        false
    }

    fn drop_cause(&self, site: &DropSite) -> LossCause {
        site.unexplained()
    }
}
