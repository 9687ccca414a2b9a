//! The writer and the reader, on made-up histories. `backend/tests/trail` checks them against LLVM.

mod bytes;
mod printing;
mod replay;

use ir::{GlobalKind, Tables, Unit};
use model::ledger::{Conclusions, GlobalEntry, Outline, Pass, Step, StepRecord};
use model::{PassId, StepId, StepState};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn write(tables: Tables, records: &[StepRecord]) -> Vec<u8> {
    let run = serde_json::json!({
        "request": {"source": ""}, "llvm": "22.1.0", "language": "ir", "passes": "gvn",
        "command": [], "opt_options": [], "notes": [], "run_lines": [],
    });
    let step = Step { pass: PassId(0), unit: Unit::Module, state: StepState::Changed, changed: Vec::new() };
    let global =
        GlobalEntry { name: "f".into(), kind: GlobalKind::Definition, line: None, born: StepId(0), ended: None };
    let outline = Outline {
        passes: vec![Pass::default()],
        steps: vec![step; records.last().map_or(1, |record| record.step.index() + 1)],
        globals: vec![global],
        ..Outline::default()
    };
    let mut writer = passtrail_trail::Writer::new();
    for record in records {
        writer.add(record.clone());
    }
    writer.finish(&serde_json::from_value(run).unwrap(), &[], Conclusions { tables, outline, ..Conclusions::default() })
}
