//! Holds one trace against stock LLVM and against itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::ledger::{Carrier, Placement, Revision};
use model::{AnnotationId, Class, Fate, GlobalId, StepId};
use testkit::passtrail;
use trail::Trail;

use crate::stock::{self, Counts};

const UNCOUNTED_FLAGS: &[&str] =
    &["flag.nuw", "flag.nusw", "flag.disjoint", "flag.nneg", "flag.samesign", "flag.align"];

/// Traces `ir`, and gives the trace with LLVM's final IR.
pub fn trace(ir: &str, llvm: u32, passes: &str, options: &[&str]) -> (Trail, String) {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name| scratch.path().join(name);
    std::fs::write(path("input.ll"), ir).unwrap();
    let mut command = passtrail();
    command.arg("trace").arg(path("input.ll")).args(["--llvm", &llvm.to_string(), "--passes", passes]).args(options);
    testkit::stdout_of(command.arg("--output").arg(path("out.trail")).arg("--emit-ir").arg(path("out.ll")));
    (Trail::open(std::fs::read(path("out.trail")).unwrap()).unwrap(), std::fs::read_to_string(path("out.ll")).unwrap())
}

/// Says whether stock LLVM could run the pipeline at all.
pub fn audit(what: &str, ir: &str, llvm: u32, passes: &str, options: &[&str]) -> bool {
    let input = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(&input, ir).unwrap();
    let counts_extras = options.iter().any(|option| option.contains("flags,variables"));
    let Some(stock) = stock::run(input.path(), llvm, passes, counts_extras) else { return false };
    let (trail, final_ir) = trace(ir, llvm, passes, options);
    let what = format!("{what} through {passes} on LLVM {llvm}");
    assert!(body(&final_ir).eq(body(&stock.final_ir)), "{what}: the final IR differs from stock opt's");

    let outline = trail.outline().unwrap();
    let revisions: Vec<_> =
        (0..outline.globals.len()).map(|id| trail.revisions(GlobalId::after(id)).unwrap()).collect();
    let mut replay = Replay::new(&trail);
    let mut stock_passes = stock.passes.iter().peekable();
    for (step, details) in outline.steps.iter().enumerate().map(|(index, step)| (StepId::after(index), step)) {
        let pass = outline.pass_of(step).unwrap();
        let at = || format!("{what}, step {step} ({})", pass.name);
        let changed = details.changed.iter().map(|id| {
            let all = &revisions[id.index()];
            &all[all.binary_search_by_key(&step, |revision| revision.step).unwrap()]
        });
        replay.enter(step, changed, &at);
        match stock_passes.next_if(|stock| stock.class == pass.class) {
            Some(stock) => replay.compare(stock, &at),
            None => assert!(step == StepId(0) || !details.changed.is_empty(), "{}: stock opt ran no such pass", at()),
        }
    }
    assert!(stock_passes.next().is_none(), "{what}: the trace lacks pass runs");
    true
}

fn body(ir: &str) -> impl Iterator<Item = &str> {
    ir.lines().filter(|line| !line.starts_with("; ModuleID") && !line.starts_with("source_filename"))
}

/// The ledger's placements, replayed.
struct Replay<'a> {
    trail: &'a Trail,
    placements: HashMap<GlobalId, HashMap<Carrier, Vec<Placement>>>,
    counts: HashMap<GlobalId, Counts>,
    by_name: HashMap<String, GlobalId>,
    live: HashMap<AnnotationId, i64>,
}

impl<'a> Replay<'a> {
    fn new(trail: &'a Trail) -> Self {
        let (placements, counts, by_name, live) = Default::default();
        Replay { trail, placements, counts, by_name, live }
    }

    fn enter<'r>(&mut self, step: StepId, revisions: impl Iterator<Item = &'r Revision>, at: &dyn Fn() -> String) {
        let mut before = BTreeMap::new();
        for revision in revisions {
            let id = revision.delta.id;
            if let Some(header) = &revision.delta.header {
                self.by_name.insert(header.name.trim_matches('"').to_owned(), id);
            }
            let mut emptied: Vec<_> = revision.delta.removed.iter().map(|&id| Carrier::Instruction(id)).collect();
            if revision.delta.deleted {
                emptied.extend(self.placements.get(&id).into_iter().flat_map(HashMap::keys));
            }
            let emptied = emptied.into_iter().map(|carrier| (carrier, Vec::new()));
            for (carrier, new) in emptied.chain(revision.placements.iter().cloned()) {
                let old = self.placements.entry(id).or_default().insert(carrier, new.clone()).unwrap_or_default();
                for (placement, change) in old.iter().map(|old| (old, -1)).chain(new.iter().map(|new| (new, 1))) {
                    let live = self.live.entry(placement.annotation).or_default();
                    before.entry(placement.annotation).or_insert(*live);
                    *live += change;
                    self.count(id, placement.annotation, change);
                }
            }
        }
        if step > StepId(0) {
            self.check_events(step, &before, at);
        }
    }

    fn count(&mut self, global: GlobalId, annotation: AnnotationId, change: i64) {
        let annotation = &self.trail.ledger().unwrap().annotations[annotation.index()];
        if matches!(annotation.class, Class::Attribute | Class::Location) || UNCOUNTED_FLAGS.contains(&&*annotation.key)
        {
            return;
        }
        let counts = self.counts.entry(global).or_default();
        *counts.entry(annotation.key.clone()).or_default() += change;
        if counts[&annotation.key] == 0 {
            counts.remove(&annotation.key);
        }
    }

    /// Nothing appears, multiplies or vanishes without an event.
    fn check_events(&self, step: StepId, before: &BTreeMap<AnnotationId, i64>, at: &dyn Fn() -> String) {
        let ledger = self.trail.ledger().unwrap();
        let first = ledger.events.partition_point(|event| event.step < step);
        let events = ledger.events[first..].iter().take_while(|event| event.step == step);
        let mut told = HashSet::new();
        for event in events {
            assert!(!event.message.is_empty(), "{}: {event:?} says nothing", at());
            assert_eq!(i64::from(event.placements), self.live[&event.annotation], "{}: {event:?}", at());
            told.insert(event.annotation);
            told.extend(event.became.filter(|_| event.fate == Fate::Converted));
        }
        for (id, &was) in before {
            let (annotation, now) = (&ledger.annotations[id.index()], self.live[id]);
            // A loop's property has one fate, however many branches carry it, and a variable however many records.
            let needs_event = if matches!(annotation.class, Class::LoopProperty | Class::Variable) {
                (was == 0) != (now == 0)
            } else {
                was != now
            };
            assert!(!needs_event || told.contains(id), "{}: {annotation:?} went from {was} to {now} in silence", at());
            assert!(now > 0 || annotation.ended.is_some(), "{}: {annotation:?} has no end", at());
        }
    }

    fn compare(&self, stock: &stock::PassRun, at: &dyn Fn() -> String) {
        let none = Counts::new();
        for (name, counted) in stock.globals.iter().filter(|(name, _)| !name.is_empty()) {
            let entered = self.by_name.get(name).and_then(|id| self.counts.get(id)).unwrap_or(&none);
            assert_eq!(entered, counted, "{}: the ledger and LLVM disagree on @{name}", at());
        }
        if stock.is_whole_module {
            let entered: i64 = self.counts.values().flat_map(Counts::values).sum();
            let counted: i64 = stock.globals.values().flat_map(Counts::values).sum();
            assert_eq!(entered, counted, "{}: the ledger and LLVM disagree on the module", at());
        }
    }
}
