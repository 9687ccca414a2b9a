//! What the IR says of a value outside any assume: in attributes, in metadata, or by what the value is.

use ir::{Attribute, NodeOperand, Opcode, Operand, Position};
use model::{GlobalId, TextId};

use super::{Placed, View};

/// What metadata, an attribute and an assume bundle can all say of a value.
pub const FACTS: &[&str] =
    &["nonnull", "align", "range", "noundef", "dereferenceable", "dereferenceable_or_null", "nofpclass"];

/// A fact that an assume bundle, an attribute and metadata can each state, under the same name.
#[derive(Clone, Copy)]
pub struct Fact<'a> {
    pub name: &'a str,
    /// Bytes of alignment, or that can be read.
    pub amount: Option<i64>,
}

impl<'a> View<'a> {
    /// A call's own attribute, or else its callee's.
    pub fn call_attribute(self, call: &Placed, position: Position, name: &str) -> Option<Attribute> {
        let own = self.find_attribute(&self.shape(call).attributes, position, name);
        own.or_else(|| self.find_attribute(&self.callee(call)?.1.attributes, position, name))
    }

    /// The attribute of a parameter, or of the result of a call.
    pub fn value_attribute(self, function: GlobalId, value: Operand, name: &str) -> Option<Attribute> {
        match value {
            Operand::Argument(index) => {
                self.find_attribute(&self.header(function)?.attributes, Position::Parameter(index), name)
            }
            _ => self.call_attribute(self.definition(value)?, Position::Return, name),
        }
    }

    pub fn states(self, function: GlobalId, value: Operand, fact: Fact) -> bool {
        let is_enough = |amount: Option<i64>| amount.is_none() || amount >= fact.amount;
        if let Some(attribute) = self.value_attribute(function, value, fact.name) {
            return is_enough(self.amount_of(attribute.text));
        }
        if fact.name == "nonnull" && self.states(function, value, Fact { name: "dereferenceable", amount: None }) {
            return true;
        }
        let Some(definition) = self.definition(value) else {
            return !matches!(value, Operand::Argument(_)) && matches!(fact.name, "nonnull" | "noundef");
        };
        if self.opcode(definition) == Opcode::Alloca {
            return fact.name != "align" || is_enough(self.shape(definition).align.map(|bytes| bytes as i64));
        }
        self.attachment(definition, fact.name).is_some_and(|node| match self.tables().operands(node) {
            [NodeOperand::Value(amount)] => is_enough(self.tables().integer(*amount)),
            _ => true,
        })
    }

    /// The number in `align 16` or `dereferenceable(16)`, which LLVM gives only as text.
    pub fn amount_of(self, attribute: TextId) -> Option<i64> {
        self.tables().text(attribute).trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
    }

    /// The facts in an assume's bundles, and a condition that a pointer is not null.
    pub fn assumed_facts(self, assume: &'a Placed) -> Vec<(Operand, Fact<'a>)> {
        let tables = self.tables();
        let bundles = tables.bundles(assume).filter_map(|(name, operands)| {
            let amount = operands.get(1).and_then(|&amount| tables.integer_operand(amount));
            Some((*operands.first()?, Fact { name, amount }))
        });
        let mut facts: Vec<_> = bundles.collect();
        if let Some(test) = assume.operands.first().and_then(|&condition| self.definition(condition))
            && self.shape(test).predicate == Some(ir::Predicate::Ne)
            && let [pointer, Operand::Constant(other)] = test.operands[..]
            && tables.text(other) == "null"
        {
            facts.push((pointer, Fact { name: "nonnull", amount: None }));
        }
        facts
    }

    pub fn find_attribute(self, attributes: &[Attribute], position: Position, name: &str) -> Option<Attribute> {
        attributes.iter().copied().find(|each| each.position == position && self.tables().text(each.name) == name)
    }
}
