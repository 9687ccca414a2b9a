//! The audit on generated loop nests and random pipelines.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::audit::audit;

#[derive(Clone, Debug)]
enum Statement {
    Update { array: char, marks: Vec<&'static str> },
    Call(&'static str),
    Assume,
    Branch { invariant: bool, weighted: bool, body: Vec<Statement> },
    Loop { shape: Shape, trips: &'static str, properties: Vec<&'static str>, body: Vec<Statement> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    TestAtTop,
    TestAtBottom,
    TwoLatches,
    SwitchLatch,
}

const MARKS: &[&str] = &["!tbaa !0", "!acme.site !3", "!llvm.access.group !4", "!nontemporal !5"];
const PROPERTIES: &[&str] = &[
    r#"!{!"llvm.loop.mustprogress"}"#,
    r#"!{!"llvm.loop.unroll.count", i32 2}"#,
    r#"!{!"llvm.loop.vectorize.width", i32 4}"#,
    r#"!{!"llvm.loop.distribute.enable", i1 true}"#,
    r#"!{!"llvm.loop.parallel_accesses", !4}"#,
    r#"!{!"llvm.loop.vectorize.followup_all", !{!"llvm.loop.isvectorized"}, !{!"llvm.loop.unroll.disable"}}"#,
    r#"!{!"acme.loop.budget", i32 7}"#,
];
const PASSES: &[&str] = &[
    "function(simplifycfg)",
    "function(simplifycfg<hoist-common-insts;sink-common-insts;no-keep-loops>)",
    "function(sroa,instcombine<no-verify-fixpoint>)",
    "function(gvn)",
    "function(jump-threading)",
    "function(break-crit-edges)",
    "function(reg2mem)",
    "function(loop-simplify)",
    "function(loop-unroll)",
    "function(loop-vectorize)",
    "function(loop-distribute)",
    "function(loop(loop-rotate))",
    "function(loop(indvars,loop-deletion,loop-unroll-full))",
    "function(loop(loop-reduce))",
    "function(loop-mssa(licm,simple-loop-unswitch<nontrivial>))",
    "cgscc(inline)",
    "default<O3>",
];

fn statements(call: &'static str) -> impl Strategy<Value = Vec<Statement>> {
    let update = (select(&['a', 'b'][..]), subsequence(MARKS, 0..=3))
        .prop_map(|(array, marks)| Statement::Update { array, marks });
    let leaf = prop_oneof![6 => update, 2 => Just(Statement::Call(call)), 1 => Just(Statement::Assume)];
    let statement = leaf.prop_recursive(3, 12, 2, |inner| {
        let shapes = select(&[Shape::TestAtTop, Shape::TestAtBottom, Shape::TwoLatches, Shape::SwitchLatch][..]);
        let each_loop = (shapes, select(&["%n", "3", "64"][..]), subsequence(PROPERTIES, 0..=3), vec(inner.clone(), 0..=2));
        let branch = (any::<bool>(), any::<bool>(), vec(inner, 1..=2));
        prop_oneof![
            3 => each_loop.prop_map(|(shape, trips, properties, body)| Statement::Loop { shape, trips, properties, body }),
            1 => branch.prop_map(|(invariant, weighted, body)| Statement::Branch { invariant, weighted, body }),
        ]
    });
    vec(statement, 1..=3)
}

#[derive(Default)]
struct Writer {
    code: String,
    nodes: String,
    count: usize,
}

impl Writer {
    /// Counters are stack slots, so that any statement can go anywhere; `mem2reg` runs first.
    fn function(&mut self, head: &str, body: &[Statement]) {
        let start = self.count;
        let code = std::mem::take(&mut self.code);
        self.block(body, "%n");
        let slots: String = (start..self.count).map(|n| format!("  %slot{} = alloca i64\n", n + 1)).collect();
        self.code = format!(
            "{code}define {head}(ptr noalias %a, ptr %b, i64 %n, i1 noundef %flag) {{\n{slots}{}  ret void\n}}\n",
            self.code
        );
    }

    fn block(&mut self, body: &[Statement], index: &str) {
        for statement in body {
            self.count += 1;
            self.statement(statement, self.count, index).unwrap();
        }
    }

    fn statement(&mut self, statement: &Statement, n: usize, index: &str) -> std::fmt::Result {
        match statement {
            Statement::Update { array, marks } => {
                let marks: String = marks.iter().map(|mark| format!(", {mark}")).collect();
                writeln!(self.code, "  %at{n} = getelementptr inbounds i32, ptr %{array}, i64 {index}")?;
                writeln!(self.code, "  %old{n} = load i32, ptr %at{n}{marks}\n  %new{n} = add i32 %old{n}, {n}")?;
                writeln!(self.code, "  store i32 %new{n}, ptr %at{n}{marks}")
            }
            Statement::Call(callee) => {
                writeln!(self.code, "  call void @{callee}(ptr %a, ptr %b, i64 {index}, i1 %flag), !acme.site !3")
            }
            Statement::Assume => {
                writeln!(self.code, "  %small{n} = icmp slt i64 {index}, 1000\n  call void @llvm.assume(i1 %small{n})")
            }
            Statement::Branch { invariant, weighted, body } => {
                let condition = if *invariant { "%flag".into() } else { format!("%odd{n}") };
                let weights = if *weighted { ", !prof !6" } else { "" };
                writeln!(
                    self.code,
                    "  %odd{n} = trunc i64 {index} to i1\n  br i1 {condition}, label %then{n}, label %join{n}{weights}\nthen{n}:"
                )?;
                self.block(body, index);
                writeln!(self.code, "  br label %join{n}\njoin{n}:")
            }
            Statement::Loop { shape, trips, properties, body } => {
                let id = format!("!llvm.loop !{}", n + 100);
                writeln!(
                    self.nodes,
                    "!{0} = distinct !{{!{0}{1}}}",
                    n + 100,
                    properties.iter().map(|each| format!(", {each}")).collect::<String>()
                )?;
                writeln!(
                    self.code,
                    "  store i64 0, ptr %slot{n}\n  br label %head{n}\nhead{n}:\n  %k{n} = load i64, ptr %slot{n}"
                )?;
                if matches!(shape, Shape::TestAtTop | Shape::TwoLatches) {
                    writeln!(
                        self.code,
                        "  %go{n} = icmp slt i64 %k{n}, {trips}, !acme.test !3\n  br i1 %go{n}, label %body{n}, label %done{n}\nbody{n}:"
                    )?;
                }
                self.block(body, &format!("%k{n}"));
                if *shape == Shape::TwoLatches {
                    writeln!(
                        self.code,
                        "  %again{n} = call i1 @again()\n  br i1 %again{n}, label %head{n}, label %step{n}, {id}\nstep{n}:"
                    )?;
                }
                writeln!(self.code, "  %next{n} = add nsw i64 %k{n}, 1\n  store i64 %next{n}, ptr %slot{n}")?;
                match shape {
                    Shape::TestAtTop | Shape::TwoLatches => writeln!(self.code, "  br label %head{n}, {id}")?,
                    Shape::TestAtBottom => writeln!(
                        self.code,
                        "  %go{n} = icmp slt i64 %next{n}, {trips}\n  br i1 %go{n}, label %head{n}, label %done{n}, {id}"
                    )?,
                    Shape::SwitchLatch => {
                        writeln!(self.code, "  switch i64 %next{n}, label %head{n} [ i64 9, label %done{n} ], {id}")?
                    }
                }
                writeln!(self.code, "done{n}:")
            }
        }
    }
}

fn module(helper: &[Statement], main: &[Statement]) -> String {
    let mut writer = Writer::default();
    writer.function("internal void @helper", helper);
    writer.function("void @main", main);
    format!(
        r#"target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @llvm.assume(i1)
declare i1 @again()
declare void @outside(ptr, ptr, i64, i1)
{}{}!0 = !{{!1, !1, i64 0}}
!1 = !{{!"int", !2, i64 0}}
!2 = !{{!"types"}}
!3 = !{{!"site"}}
!4 = distinct !{{}}
!5 = !{{i32 1}}
!6 = !{{!"branch_weights", i32 9, i32 1}}
"#,
        writer.code, writer.nodes
    )
}

fn audit_random_programs(llvm: u32, cases: u32) {
    let config = Config {
        cases,
        failure_persistence: None,
        max_shrink_iters: 40,
        max_global_rejects: cases / 4,
        ..Config::default()
    };
    let seed = [u8::try_from(llvm).unwrap(); 32];
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &seed));
    let programs = (statements("outside"), statements("helper"), vec(select(PASSES), 1..=6));
    let outcome = runner.run(&programs, |(helper, main, passes)| {
        let ir = module(&helper, &main);
        let passes = format!("function(mem2reg),{}", passes.join(","));
        let passes = if llvm < 18 { passes.replace("<no-verify-fixpoint>", "") } else { passes };
        prop_assume!(audit(&ir, &ir, llvm, &passes, &["--track", "trip-counts,blocks"]));
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn on_llvm_22() {
    audit_random_programs(22, 96);
}

#[test]
fn on_llvm_19() {
    audit_random_programs(19, 32);
}

#[test]
fn on_llvm_16() {
    audit_random_programs(16, 32);
}
