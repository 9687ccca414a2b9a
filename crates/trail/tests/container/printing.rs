//! What the printer does with tables that LLVM would seldom or never give.

use ir::{Attachment, GlobalDelta, Instruction, ModuleDelta, Node, NodeOperand, Operand, Shape, Tables};
use model::ledger::StepRecord;
use model::{BlockId, GlobalId, NodeId, StepId, TextId};
use passtrail_trail::{Error, Trail};

use crate::replay::{delta, header, instruction, record};
use crate::write;

fn shape(template: &str) -> Shape {
    Shape { template: template.into(), ..Shape::default() }
}

fn function_of(instructions: Vec<Instruction>) -> StepRecord {
    let plain = delta(GlobalId(0), &Vec::new(), &vec![(BlockId(0), instructions)]);
    record(0, GlobalDelta { header: Some(header("", "define void \x01g0;()")), ..plain })
}

fn tuple(nodes: &[u32]) -> Node {
    Node::Tuple { distinct: false, operands: nodes.iter().map(|&id| NodeOperand::Node(NodeId(id))).collect() }
}

/// A function whose one instruction has node 0.
fn tagged(nodes: Vec<Node>, later: &[StepRecord]) -> Trail {
    let metadata = vec![Attachment { kind: TextId(0), node: NodeId(0) }];
    let first = function_of(vec![Instruction { metadata, ..instruction(0, "", 0) }]);
    let tables = Tables { texts: vec!["tag".into()], shapes: vec![shape("ret void")], nodes };
    Trail::open(write(tables, &[&[first], later].concat())).unwrap()
}

#[test]
fn only_the_nodes_that_are_reachable_at_that_step_are_printed() {
    let module = ModuleDelta { revised_nodes: vec![(NodeId(0), tuple(&[1]))], ..ModuleDelta::default() };
    let revised = StepRecord { step: StepId(1), module, ..StepRecord::default() };
    let trail = tagged(vec![tuple(&[2, 0]), tuple(&[]), tuple(&[0])], &[revised]);
    let function = "define void @0() {\n  ret void, !tag !0\n}\n\n";
    assert_eq!(trail.module_text(StepId(0)).unwrap(), format!("{function}!0 = !{{!1, !0}}\n!1 = !{{!0}}\n"));
    assert_eq!(trail.module_text(StepId(1)).unwrap(), format!("{function}!0 = !{{!1}}\n!1 = !{{}}\n"));
    assert_eq!(trail.module_text(StepId(2)), Err(Error::no_step(StepId(2))));
}

#[test]
fn a_long_cycle_of_nodes_needs_no_deep_stack() {
    const LEN: u32 = 50_000;
    let trail = tagged((0..LEN).map(|id| tuple(&[(id + 1) % LEN; 2])).collect(), &[]);
    assert!(trail.module_text(StepId(0)).unwrap().ends_with("!49999 = !{!0, !0}\n"));

    let printer = trail.printer(StepId(0)).unwrap();
    let in_place = printer.node_text(&printer.names(&Default::default()), NodeId(0), 100);
    assert!(in_place.len() < 3000 && in_place.ends_with('…'));
}

#[test]
fn a_text_cannot_be_multiplied_without_end() {
    let tables =
        Tables { texts: vec!["x".repeat(1 << 16)], shapes: vec![shape(&"\x01o0;".repeat(1 << 16))], nodes: Vec::new() };
    let each = |id| Instruction { operands: vec![Operand::Constant(TextId(0))], ..instruction(id, "", 0) };
    let trail = Trail::open(write(tables, &[function_of((0..1000).map(each).collect())])).unwrap();
    assert_eq!(trail.module_text(StepId(0)), Err(Error::TooLarge));
}
