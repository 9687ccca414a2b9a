//! Postcard stores a variant as its position, so one that is inserted, moved or removed would relabel old permalinks.
//! A new variant goes at the end of its enum. Add it here when a format that has it is released.

use serde::de::value::Error;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};

pub const FATES: &str = "added moved cloned merged rewritten consumed converted deleted dropped";
pub const FINDINGS: &str = "duplicated depth-changed applied-twice parallel-broken left-loop stranded malformed \
                            unfulfilled trip-count-worse block-dependent";
pub const CLASSES: &str = "loop-property metadata intrinsic attribute location";
pub const LOOP_CHANGES: &str = "created rotated cloned split-outer split-inner peeled unrolled vector-body remainder \
                                distributed fused interchanged inlined unrolled-away deleted";

#[test]
fn the_ir_keeps_its_variants_in_place() {
    begins_with::<ir::Node>("Tuple Location Special");
    begins_with::<ir::NodeOperand>("Null Node String Value");
    begins_with::<ir::Operand>("Instruction Argument Block Global Constant");
    begins_with::<ir::Position>("Function Return Parameter");
    begins_with::<ir::TripCount>("NotTracked Unknown Known");
    begins_with::<ir::GlobalKind>("Variable Alias IFunc Declaration Definition");
    begins_with::<ir::RemarkKind>("passed missed analysis failure");
    begins_with::<ir::TypeKind>("Void Integer Float Pointer Vector Aggregate Other");
    begins_with::<ir::Unit>("module scc function loop");
}

#[test]
fn the_ledger_keeps_its_variants_in_place() {
    begins_with::<model::ledger::Carrier>("instruction global");
    begins_with::<model::ledger::Content>("Node Property Call Attribute");
    begins_with::<model::Fate>(FATES);
    begins_with::<model::FindingKind>(FINDINGS);
    begins_with::<model::Class>(CLASSES);
    begins_with::<model::LoopChange>(LOOP_CHANGES);
    begins_with::<model::Evidence>("observed inferred");
    begins_with::<model::Severity>("info warning");
    begins_with::<model::StepState>("changed unchanged skipped crashed");
    begins_with::<model::Trigger>("split clone depth change fuse dropped");
}

#[test]
fn the_container_keeps_its_streams_in_place() {
    begins_with::<trail::container::Stream>("Run Verdicts Outline Ledger Tables Module Remarks Global");
}

/// These are stored as JSON, where it is the spelling that must last.
#[test]
fn the_run_and_the_verdicts_keep_their_words() {
    begins_with::<model::NoteKind>(
        "repaired incomplete optnone no-target run-line llvm-warning pragma-ignored truncated pipeline",
    );
    begins_with::<model::Track>("attributes dbg trip-counts blocks");
    begins_with::<model::Language>("ir c c++ rust");
    begins_with::<model::Action>("keep drop inner outer union restore");
    begins_with::<model::run::FailureKind>("crash time memory size");
    begins_with::<model::verdict::Outcome>("lost refused ignored removed undecided applied");
}

#[track_caller]
fn begins_with<T: DeserializeOwned>(released: &str) {
    let released: Vec<_> = released.split_whitespace().collect();
    let mut variants = Vec::new();
    let _ = T::deserialize(VariantNames(&mut variants));
    assert!(variants.starts_with(&released), "stored files have {released:?}, and the enum now has {variants:?}");
}

/// Notes the names that an enum hands to its deserializer, which are in the order of their positions.
struct VariantNames<'a>(&'a mut Vec<&'static str>);

impl<'de> Deserializer<'de> for VariantNames<'_> {
    type Error = Error;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0.extend(variants);
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Error> {
        Err(Error::custom("there is no value to read"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
