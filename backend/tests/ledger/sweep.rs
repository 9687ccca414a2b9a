//! Holds the ledger against the [`witness`]: real code, with a custom kind on every instruction, through one
//! transform at a time.
//!
//! The whole sweep prints its disagreements by pass. `SWEEP=text` keeps to the passes whose names hold that text, and
//! `SWEEP_KEEP=folder` keeps the inputs there.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use model::{Evidence, Fate};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use testkit::{corpus, in_checkout, llvm_tool, stdout_of};

use crate::audit::trace;
use crate::witness::{self, Instruction, Job};

/// Most transforms find little to do in a front end's output, so each input is also swept as these leave it.
const STAGES: &[(&str, &str)] = &[
    ("raw", "verify"),
    ("ssa", "function(lower-expect,sroa,simplifycfg,loop-simplify,lcssa)"),
    ("simplified", "thinlto-pre-link<O2>,function(loop-simplify,lcssa)"),
];

const GPU: &[&str] = &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-ffreestanding", "-DZ_SOLO"];
const ARM: &[&str] = &["--target=aarch64-linux-gnu", "-ffreestanding", "-DZ_SOLO"];
const AVX: &[&str] = &["-march=x86-64-v3", "-ffast-math"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// Both say `dropped`.
    Dropped,
    /// Both find no successor.
    Deleted,
    /// The ledger finds a successor without the kind, and no instruction has the line.
    WitnessSilent,
    /// The ledger finds no successor and says that it may have missed one; the witness has one.
    MissedInferred,
    /// The ledger is sure that there is no successor; the witness has one.
    MissedObserved,
    /// No pass invents the custom kind.
    Added,
}

struct Input {
    name: String,
    /// With and without its made-up lines. Debug info can change what LLVM does, so the traced run has none.
    witnessed: PathBuf,
    traced: String,
    instructions: Vec<Instruction>,
}

#[derive(Default)]
struct Tally {
    runs: usize,
    /// By pass. Each instruction that lost the kind, or gained it.
    outcomes: BTreeMap<String, BTreeMap<Outcome, Vec<String>>>,
}

#[test]
fn a_seeded_part_of_the_sweep_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let sources = [(corpus::zlib_file("adler32.c"), ARM), (in_checkout("fixtures/scalars/kernels.c"), AVX)];
    let inputs: Vec<_> = sources.iter().flat_map(|(source, flags)| inputs(source, flags, folder.path())).collect();
    let (mut random, all) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), transforms());
    let mut passes = ["instcombine", "sroa", "simplifycfg", "gvn", "loop-vectorize"].map(String::from).to_vec();
    passes.extend((0..15).map(|_| all[random.next_u32() as usize % all.len()].clone()));
    let tally = sweep(&inputs, &passes);

    let judged = tally.count(&[Outcome::Dropped, Outcome::Deleted, Outcome::MissedInferred, Outcome::MissedObserved]);
    let missed = tally.count(&[Outcome::MissedInferred, Outcome::MissedObserved]);
    assert!(judged > 500 && tally.count(&[Outcome::Dropped]) > 50, "{}", tally.report());
    assert!(missed * 50 <= judged && tally.count(&[Outcome::Added]) == 0, "{}", tally.report());
}

#[test]
#[ignore = "takes minutes; run it with `./x test --test ledger whole_sweep -- --ignored --nocapture`"]
fn whole_sweep() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = std::env::var_os("SWEEP_KEEP").map_or(scratch.path().to_owned(), PathBuf::from);
    let sources = [
        (corpus::zlib_file("adler32.c"), ARM),
        (corpus::zlib_file("inftrees.c"), GPU),
        (corpus::zlib_file("gzread.c"), &[]),
        (in_checkout("fixtures/scalars/kernels.c"), AVX),
        (corpus::cpp(), &[]),
        (corpus::rust(), &[]),
    ];
    let inputs: Vec<_> = sources.iter().flat_map(|(source, flags)| inputs(source, flags, &folder)).collect();
    let wanted = std::env::var("SWEEP").unwrap_or_default();
    let mut passes = transforms();
    passes.retain(|pass| wanted.split(',').any(|part| pass.contains(part)));
    let tally = sweep(&inputs, &passes);
    let instructions: usize = inputs.iter().map(|input| input.instructions.len()).sum();
    println!("{} inputs of {instructions} instructions, {} transforms\n{}", inputs.len(), passes.len(), tally.report());
    assert_eq!(tally.count(&[Outcome::Added]), 0);
}

fn opt() -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| llvm_tool(22, "opt").get_program().into());
    let mut opt = Command::new(&*PROGRAM);
    opt.arg("-S");
    opt
}

/// Every pass that `opt` lists for IR, within the adaptors that it needs.
fn transforms() -> Vec<String> {
    const NO_TRANSFORM: &[&str] = &["print", "dot-", "view-", "verify", "trigger-", "no-op", "invalidate", "debugify"];
    // Whole pipelines, passes that remove or rewrite the witness's lines, and one that writes files.
    const OUT_OF_SCOPE: &[&str] =
        &["default", "lto", "function-simplification", "strip", "embed-bitcode", "-wrapper", "scc-oz", "gcov"];
    let (listing, mut adaptor, mut passes) = (stdout_of(opt().arg("--print-passes")), None, Vec::new());
    for row in listing.lines() {
        let Some(name) = row.strip_prefix("  ").and_then(|entry| entry.split('<').next()) else {
            adaptor = match row.trim_end_matches(':').trim_end_matches(" with params") {
                "Module passes" | "CGSCC passes" | "Function passes" => Some(None),
                "Loop passes" | "LoopNest passes" => Some(Some("loop-mssa")),
                _ => None,
            };
            continue;
        };
        if !NO_TRANSFORM.iter().chain(OUT_OF_SCOPE).any(|part| name.contains(part)) {
            passes.extend(adaptor.map(|adaptor| adaptor.map_or(name.to_owned(), |outer| format!("{outer}({name})"))));
        }
    }
    passes.push("simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>".into());
    passes.sort();
    passes.dedup();
    passes
}

fn inputs(source: &Path, flags: &[&str], folder: &Path) -> Vec<Input> {
    let stem = source.file_stem().unwrap().to_string_lossy();
    let front_end = folder.join(format!("{stem}.ll"));
    // `debugify` passes over functions that the linker may replace, which is most of C++.
    let module = corpus::unoptimized_ir_with(source, 22, "O2", flags);
    std::fs::write(&front_end, module.replace("define linkonce_odr dso_local", "define dso_local")).unwrap();
    let input = |(stage, passes): &(&str, &str)| {
        let name = format!("{stem}-{stage}");
        let with_lines = [format!("-passes={passes},debugify"), "-debugify-level=locations".into()];
        let tagged = witness::tagged(&stdout_of(opt().args(with_lines).arg(&front_end)));
        let witnessed = folder.join(format!("{name}.witnessed.ll"));
        std::fs::write(&witnessed, &tagged).unwrap();
        let traced = stdout_of(opt().arg("-strip-debug").arg(&witnessed));
        std::fs::write(folder.join(format!("{name}.ll")), &traced).unwrap();
        Input { name, witnessed, traced, instructions: witness::instructions(&tagged) }
    };
    // The standard libraries make the others many times larger.
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    STAGES.iter().filter(|(stage, _)| is_c || *stage == "ssa").map(input).collect()
}

fn sweep(inputs: &[Input], passes: &[String]) -> Tally {
    let mut tally = Tally::default();
    for input in inputs {
        for pass in passes {
            let output = opt().arg(format!("-passes={pass}")).arg(&input.witnessed).output().unwrap();
            let after = witness::instructions(&String::from_utf8_lossy(&output.stdout));
            let is_untouched = after.iter().map(|new| new.site).eq(input.instructions.iter().map(|old| old.site));
            if output.status.success() && !is_untouched {
                tally.compare(input, pass, &after);
            }
        }
    }
    tally
}

impl Tally {
    fn compare(&mut self, input: &Input, pass: &str, after: &[Instruction]) {
        let (trail, final_ir) = trace(&input.traced, 22, pass, &[]);
        // The lines changed what LLVM did, so the witness saw another run.
        if witness::instructions(&final_ir).len() != after.len() {
            return;
        }
        self.runs += 1;
        let ledger = trail.ledger().unwrap();
        let mut fates: HashMap<u32, Vec<(Fate, Evidence)>> = HashMap::new();
        for event in &ledger.events {
            let annotation = &ledger.annotations[event.annotation.index()];
            let site = annotation.parameters.trim_start_matches("i32 ").parse().ok();
            if let Some(site) = site.filter(|_| annotation.key == witness::KIND) {
                fates.entry(site).or_default().push((event.fate, event.evidence));
            }
        }
        let (mut by_line, mut by_site) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for new in after {
            by_line.entry(new.line).or_default().push(new);
            by_site.insert(new.site, new);
        }

        for old in &input.instructions {
            let fates = old.site.and_then(|site| fates.get(&site)).map_or(&[][..], Vec::as_slice);
            let has = |fate| fates.iter().any(|(other, _)| *other == fate);
            let mut at_its_line = by_line.get(&old.line).into_iter().flatten();
            let successor = at_its_line.find(|new| new.job == old.job && new.site.is_none());
            let outcome = match successor {
                _ if has(Fate::Added) => Outcome::Added,
                _ if by_site.contains_key(&old.site) || old.job == Job::Other => continue,
                Some(_) if has(Fate::Dropped) => Outcome::Dropped,
                Some(_) if fates.contains(&(Fate::Deleted, Evidence::Observed)) => Outcome::MissedObserved,
                Some(_) => Outcome::MissedInferred,
                None if has(Fate::Dropped) => Outcome::WitnessSilent,
                None => Outcome::Deleted,
            };
            let new = successor.map_or("", |new| &new.text);
            let example = format!("{} site {}: {:.110} => {new:.110}", input.name, old.site.unwrap_or(0), old.text);
            self.outcomes.entry(pass.to_owned()).or_default().entry(outcome).or_default().push(example);
        }
    }

    fn count(&self, wanted: &[Outcome]) -> usize {
        let all = self.outcomes.values().flatten();
        all.filter(|(outcome, _)| wanted.contains(outcome)).map(|(_, examples)| examples.len()).sum()
    }

    fn report(&self) -> String {
        let mut text = String::new();
        for (pass, outcomes) in &self.outcomes {
            let counts: Vec<_> = outcomes.iter().map(|(outcome, all)| format!("{outcome:?} {}", all.len())).collect();
            writeln!(text, "{pass}: {}", counts.join(", ")).unwrap();
            for (outcome, examples) in outcomes.range(Outcome::WitnessSilent..) {
                for example in examples.iter().step_by(examples.len().div_ceil(4)) {
                    writeln!(text, "    {outcome:?} {example}").unwrap();
                }
            }
        }
        use Outcome::*;
        let totals = [Dropped, Deleted, WitnessSilent, MissedInferred, MissedObserved, Added];
        let totals = totals.map(|outcome| format!("{outcome:?} {}", self.count(&[outcome])));
        text + &format!("{} runs: {}", self.runs, totals.join(", "))
    }
}
