use ir::{Opcode, Operand};
use model::Severity::{self, Info, Warning};
use model::cause::{Cause, ChangeCause, LossCause};

use crate::testing::{Function, I32, PAIR, Recorded};

const POINTER: Operand = Operand::Argument(0);
const CONDITION: Operand = Operand::Argument(1);

/// A function that returns one load, which has an attachment of this kind.
fn returns_a_load(kind: &str) -> (Function, Operand) {
    let mut function = Function::default();
    let load = function.load(0, I32, POINTER);
    function.attach(load, kind);
    function.end(0, Some(load), &[]);
    (function, load)
}

#[track_caller]
fn assert_only(events: &[Recorded], cause: impl Into<Cause>, severity: Severity) {
    let causes: Vec<_> = events.iter().map(|event| (event.cause, event.severity)).collect();
    assert_eq!(causes, [(cause.into(), severity)], "{events:?}");
}

#[test]
fn a_pass_is_excused_only_by_its_exact_name_and_for_its_own_keys() {
    let wiped = |pass, kind| {
        let (function, load) = returns_a_load(kind);
        function.run(pass, |function| function.wipe(load))
    };
    assert_only(&wiped("rewrite-statepoints-for-gc", "invariant.load"), LossCause::PassRemovesIt, Info);
    assert_only(&wiped("rewrite-statepoints-for-gc", "acme.site"), LossCause::TakenOff, Warning);
    assert_only(&wiped("strip-mine", "tbaa"), LossCause::TakenOff, Warning);
}

#[test]
fn a_rebuilt_load_moves_or_drops_its_tag() {
    let (function, load) = returns_a_load("tbaa");
    let rebuilt = |keeps_tag: bool| {
        function.run("instcombine", |function| {
            let new = function.load(0, I32, POINTER);
            if keeps_tag {
                function.attach(new, "tbaa");
            }
            function.replace(load, new);
        })
    };
    assert_only(&rebuilt(true), ChangeCause::CarrierReplaced, Info);
    assert_only(&rebuilt(false), LossCause::NotCarriedOver, Warning);
}

#[test]
fn a_plain_value_is_no_successor() {
    let (function, load) = returns_a_load("tbaa");
    assert_only(&function.run("gvn", |function| function.replace(load, CONDITION)), LossCause::ReplacedByValue, Info);
}

#[test]
fn a_copy_clones_or_drops() {
    let (function, load) = returns_a_load("acme.site");
    assert_only(&function.run("copy", |function| _ = function.copy(load)), ChangeCause::CarrierCopied, Info);
    let bare_copy = |function: &mut Function| {
        let copy = function.copy(load);
        function.wipe(copy);
    };
    assert_only(&function.run("copy", bare_copy), LossCause::NotCopied, Warning);
}

#[test]
fn a_field_succeeds_a_load_of_its_struct() {
    let mut function = Function::default();
    let whole = function.load(0, PAIR, POINTER);
    function.attach(whole, "nontemporal");
    let field = function.compute(0, Opcode::ExtractValue, &[whole]);
    function.end(0, Some(field), &[]);
    let events = function.run("instcombine", |function| {
        let address = function.compute(0, Opcode::GetElementPtr, &[POINTER]);
        let narrow = function.load(0, I32, address);
        function.replace(field, narrow);
        function.erase(whole);
    });
    assert_only(&events, LossCause::NotCarriedOver, Warning);
}

#[test]
fn a_claim_is_dropped_by_design_where_its_load_is_speculated() {
    let mut function = Function::default();
    function.end(0, Some(CONDITION), &[1, 2]);
    let load = function.load(1, I32, POINTER);
    function.attach(load, "tbaa");
    function.end(1, Some(load), &[]);
    function.end(2, None, &[]);
    let events = function.run("hoist", |function| {
        function.move_to(load, 0);
        function.wipe(load);
    });
    assert_only(&events, LossCause::Speculated, Info);
}

#[test]
fn a_merge_may_drop_a_claim_only_if_an_input_lacked_it() {
    let merged = |both_have_it: bool| {
        let (mut function, first) = returns_a_load("tbaa");
        let second = function.load(0, I32, POINTER);
        if both_have_it {
            function.attach(second, "tbaa");
        }
        function.run("gvn", |function| {
            function.replace(second, first);
            function.wipe(first);
        })
    };
    assert_only(&merged(false), LossCause::InputsDisagree, Info);
    assert_only(&merged(true)[..1], LossCause::LostInMerge, Warning);
}
