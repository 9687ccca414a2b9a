//! `--codegen`: the assembly against stock LLVM's, the machine ledger against a plain count, and what goes wrong.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use model::machine::codegen_steps;
use model::verdict::Outcome;
use model::{Fate, GlobalId, NoteKind, Stage, StepId};
use testkit::{corpus, llvm_tool, passtrail, stdout_of};
use trail::Trail;

use crate::{VERSIONS, assert_says, finish, notes, report, trace};

const X86: &str = "x86_64-unknown-linux-gnu";
const AARCH64: &str = "aarch64-unknown-linux-gnu";
const SAMPLE: &str = "void note(int);
long sum(const int *a, int n, int m) {
  long s = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      if (__builtin_expect(a[i * m + j] < 0, 0)) note(j);
      s += a[i * m + j];
    }
  return s;
}
void scale(float *restrict y, const float *x, int n) {
  for (int i = 0; i < n; i++) y[i] += x[i] * 2;
}
";

fn traced(input: &Path, llvm: u32, arguments: &[&str]) -> Trail {
    let saved = tempfile::NamedTempFile::new().unwrap();
    let mut command = passtrail();
    command.arg("trace").arg(input).args(["--llvm", &llvm.to_string(), "--emit-asm", "-", "-o"]).arg(saved.path());
    let written = stdout_of(command.args(arguments));
    let trail = Trail::open(std::fs::read(saved.path()).unwrap()).unwrap();
    assert_eq!(trail.assembly().unwrap().unwrap().text, written);
    trail
}

/// Comments name IR values, whose suffixes bitcode does not keep. `.file` names the input, which was a pipe.
#[track_caller]
fn assert_same_code(trail: &Trail, stock: &str, what: &str) {
    let assembly = trail.assembly().unwrap().unwrap();
    let code = |text: &str| -> Vec<String> {
        let lines = text.lines().map(|line| line.split(assembly.target.comment_sign()).next().unwrap().trim());
        lines.filter(|line| !line.is_empty()).map(String::from).collect()
    };
    let (ours, stock) = (code(&assembly.text), code(stock));
    let first = ours.iter().zip(&stock).find(|(ours, stock)| ours != stock);
    assert_eq!((first, ours.len()), (None, stock.len()), "{what}");
}

/// Through bitcode, since text loses the order of use lists.
fn optimized(ir: &Path, llvm: u32) -> tempfile::NamedTempFile {
    let bitcode = tempfile::NamedTempFile::new().unwrap();
    stdout_of(llvm_tool(llvm, "opt").arg("-O2").arg(ir).arg("-o").arg(bitcode.path()));
    bitcode
}

fn clang(source: &Path, llvm: u32, target: &str, flags: &[&str]) -> Command {
    let mut clang = llvm_tool(llvm, if source.extension().unwrap() == "c" { "clang" } else { "clang++" });
    clang.args(["-O2", "-S", "-w", "-target", target, "-o", "-"]).args(flags).arg(source);
    clang
}

fn equals_clang(source: &Path, llvm: u32, target: &str, flags: &[&str]) {
    let trail = traced(source, llvm, &[&["--target", target, "--"], flags].concat());
    let stock = stdout_of(clang(source, llvm, target, flags).args(["-gline-tables-only", "-fdebug-compilation-dir=."]));
    assert_same_code(&trail, &stock, &format!("{} for {target} in clang {llvm}", source.display()));
}

fn equals_clang_and_llc(source: &Path, llvm: u32, target: &str, flags: &[&str]) {
    equals_clang(source, llvm, target, flags);
    let what = format!("{} for {target} in llc {llvm}", source.display());
    let ir = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(
        &ir,
        stdout_of(clang(source, llvm, target, flags).args(["-emit-llvm", "-Xclang", "-disable-llvm-passes"])),
    )
    .unwrap();
    let (trail, bitcode) = (traced(ir.path(), llvm, &[]), optimized(ir.path(), llvm));
    let llc = || {
        let mut llc = llvm_tool(llvm, "llc");
        llc.args(["-O2", "-o", "-"]).arg(bitcode.path());
        llc
    };
    assert_same_code(&trail, &stdout_of(&mut llc()), &what);
    balances(&trail, llc, &what);
}

/// At three steps, the instructions that the ledger gives a type tag are as many as have one in stock `llc`'s MIR. And
/// no placement comes or goes without an event.
fn balances(trail: &Trail, llc: impl Fn() -> Command, what: &str) {
    let (outline, ledger) = (trail.outline().unwrap(), trail.ledger().unwrap());
    let functions: Vec<_> = (0..outline.globals.len()).map(GlobalId::after).collect();
    for pass in ["finalize-isel", "machine-scheduler", "block-placement"] {
        let is_run = |step: &usize| outline.pass_name(StepId::after(*step)) == pass;
        let runs: Vec<_> = codegen_steps(outline).filter(is_run).collect();
        let tagged = |&function: &GlobalId| {
            let Some(&step) = runs.iter().find(|&&step| outline.steps[step].unit.function() == Some(function)) else {
                return 0;
            };
            let state = trail.machine_at(function, StepId::after(step)).unwrap();
            let is_tag = |id: &model::AnnotationId| ledger.annotations[id.index()].key == "tbaa";
            state.placements.values().filter(|placed| placed.iter().any(is_tag)).count()
        };
        if !runs.is_empty() {
            let mir = stdout_of(llc().arg(format!("-stop-after={pass}")));
            let is_tagged =
                |line: &&str| line.contains(" :: (") && line.contains("!tbaa !") && !line.contains("BUNDLE");
            assert_eq!(
                functions.iter().map(tagged).sum::<usize>(),
                mir.lines().filter(is_tagged).count(),
                "{what}, after {pass}"
            );
        }
    }

    let events: HashSet<_> = ledger.events.iter().map(|event| (event.step, event.annotation)).collect();
    for &function in &functions {
        let (mut state, mut before) = (model::machine::State::default(), HashSet::new());
        let revisions = trail.machine_revisions(function).unwrap();
        let is_tag = |id: &model::AnnotationId| ledger.annotations[id.index()].key == "tbaa";
        if let Some(selection) = revisions.first() {
            let in_ir = trail.global_at(function, selection.step).unwrap();
            let accesses = in_ir.instructions_in_order().filter(|it| !trail.tables().unwrap().opcode(it).is_call());
            let placed = accesses.flat_map(|it| in_ir.placements_on(model::ledger::Carrier::Instruction(it.id)));
            for id in placed.map(|placement| placement.annotation).filter(is_tag) {
                assert!(events.contains(&(selection.step, id)), "{what}: selection says nothing of {id}");
            }
        }
        for revision in revisions.iter() {
            state.apply(revision);
            let after: HashSet<_> = state.placements.values().flatten().copied().filter(is_tag).collect();
            for &id in before.symmetric_difference(&after) {
                assert!(events.contains(&(revision.step, id)), "{what}: {id} at step {}", revision.step);
            }
            before = after;
        }
    }
}

/// The corpus needs no more of the C and C++ libraries than their headers, so the host's serve for AArch64 too.
fn preprocessed(source: &Path, llvm: u32) -> tempfile::NamedTempFile {
    let (suffix, program) = if source.extension().unwrap() == "c" { (".c", "clang") } else { (".cpp", "clang++") };
    let file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    // AArch64 has no `__float128`.
    let flags = ["-E", "-P", "-U__FLOAT128__", "-U__SIZEOF_FLOAT128__"];
    std::fs::write(&file, stdout_of(llvm_tool(llvm, program).args(flags).args(corpus::C_FLAGS).arg(source))).unwrap();
    file
}

#[test]
fn real_code_gives_stock_assembly_and_a_ledger_that_balances() {
    for (llvm, name, target) in
        [(22, "trees.c", X86), (22, "inftrees.c", AARCH64), (19, "inffast.c", AARCH64), (16, "inffast.c", X86)]
    {
        equals_clang_and_llc(preprocessed(&corpus::zlib_file(name), llvm).path(), llvm, target, &[]);
    }
}

#[test]
fn cpp_with_exceptions_and_templates_gives_stock_assembly() {
    equals_clang(preprocessed(&corpus::cpp(), 22).path(), 22, AARCH64, &[]);
}

#[test]
#[ignore = "it takes a minute"]
fn cpp_gives_stock_assembly_and_a_ledger_that_balances_on_every_llvm() {
    for llvm in VERSIONS {
        let source = preprocessed(&corpus::cpp(), llvm);
        [X86, AARCH64].iter().for_each(|target| equals_clang_and_llc(source.path(), llvm, target, &[]));
    }
}

#[test]
#[ignore = "it takes minutes"]
fn all_of_zlib_gives_stock_assembly_and_a_ledger_that_balances() {
    for llvm in VERSIONS {
        for source in corpus::zlib() {
            let source = preprocessed(&source, llvm);
            [X86, AARCH64].iter().for_each(|target| equals_clang_and_llc(source.path(), llvm, target, &[]));
        }
    }
}

#[test]
fn other_targets_give_stock_assembly() {
    let source = tempfile::NamedTempFile::with_suffix(".c").unwrap();
    std::fs::write(&source, SAMPLE).unwrap();
    for llvm in VERSIONS {
        equals_clang_and_llc(source.path(), llvm, "riscv64-unknown-linux-gnu", &[]);
        equals_clang_and_llc(source.path(), llvm, "amdgcn-amd-amdhsa", &["-mcpu=gfx90a", "-nogpulib"]);
        equals_clang_and_llc(source.path(), llvm, "nvptx64-nvidia-cuda", &[]);
    }
}

#[test]
fn an_llc_run_line_is_followed() {
    let function =
        "define i32 @f(i32 %a, i32 %b) {\n  %q = sdiv i32 %a, %b\n  %dead = add i32 %q, 0\n  ret i32 %dead\n}\n";
    let input =
        format!("; RUN: llc -O0 -mtriple=riscv32 -mattr=+m -verify-machineinstrs < %s | FileCheck %s\n{function}");
    for llvm in VERSIONS {
        let ours = trace(&input, &format!("--llvm {llvm} --emit-asm -")).succeeded().stdout;
        let stock = finish(llvm_tool(llvm, "llc").args(["-O0", "-mtriple=riscv32", "-mattr=+m"]), input.as_bytes());
        assert_eq!(ours, stock.succeeded().stdout);
    }
    assert_says(&notes(&report(&input, "--codegen"), NoteKind::RunLine), &["llc -O0 -mtriple=riscv32 -mattr=+m"]);
    assert_eq!(report(&input, "").passes, "default<O2>");
}

#[test]
fn llc_alone_reads_a_module_with_the_targets_own_layout() {
    // The load has no alignment, and LLVM's default for an `i64` is 4 bytes where these targets have 8.
    let function = "define i64 @f(ptr %p) {\n  %v = load i64, ptr %p\n  ret i64 %v\n}\n";
    for (llvm, target, layout) in [
        (22, "-march=nvptx64", ""),
        (16, "-mtriple=riscv64", ""),
        (19, "-mtriple=riscv64", "target datalayout = \"e-i64:32\"\n"),
    ] {
        let input = format!("; RUN: llc {target}<%s | FileCheck %s\n{layout}{function}");
        let ours = trace(&input, &format!("--llvm {llvm} --emit-asm -")).succeeded();
        assert_eq!(ours.stdout, finish(llvm_tool(llvm, "llc").arg(target), input.as_bytes()).succeeded().stdout);
    }
    let input = format!("; RUN: llc -march=nvptx64 < %s\n{function}");
    assert!(report(&input, "--codegen").notes.iter().all(|note| note.kind == NoteKind::RunLine));
}

#[test]
fn weights_become_probabilities() {
    let report = report(SAMPLE, &format!("--codegen --target {X86}"));
    let converted = report.events.iter().find(|event| event.stage == Stage::Codegen && event.fate == Fate::Converted);
    assert_says(&converted.unwrap().message, &["0.05%", "99.95%"]);
}

/// The fates that one pass gave the annotations of one key.
fn fates(source: &str, arguments: &str, pass: &str, key: &str) -> HashSet<Fate> {
    let events = report(source, &format!("--language c --codegen {arguments}")).events;
    events.iter().filter(|event| event.pass == pass && event.key == key).map(|event| event.fate).collect()
}

#[test]
fn code_that_lives_on_elsewhere_is_not_called_deleted() {
    let equal_tails = "union value { long number; char *text; int *list; };
        int same(union value *a, union value *b, int kind) {
          switch (kind) {
          case 1: return a->number == b->number;
          case 9: return a->text == b->text;
          default: return 0;
          }
        }";
    let target = format!("--target {AARCH64}");
    assert_eq!(fates(equal_tails, &target, "branch-folder", "tbaa"), [Fate::Moved].into());

    let repeated = |name, result| {
        format!("long {name}(long *p, long *q) {{ q[0] = p[1] * p[4]; q[3] = p[7] ^ p[9]; return {result}; }}\n")
    };
    let outlined = repeated("a", 1) + &repeated("b", 2) + &repeated("c", 3);
    let arguments = format!("{target} --passes default<Oz>");
    assert_eq!(fates(&outlined, &arguments, "machine-outliner", "tbaa"), [Fate::Dropped].into());

    // The scalar loop's first instructions are merged with those of the blocks before it.
    let irreducible = "struct group { unsigned a, b, size, c, d, e, f, g; };
        void leaf(void);
        void sum(struct group *groups, unsigned *order, unsigned long n, unsigned long most) {
          unsigned long total = 0;
          [[clang::code_align(64)]] for (unsigned long i = 0; i < n; ++i) total += groups[order[i]].size;
          if (total <= most) leaf();
        }";
    let arguments = format!("--target {X86} --passes default<O3> -- -march=skylake-avx512 -std=c2x");
    assert_eq!(fates(irreducible, &arguments, "branch-folder", "llvm.loop.align"), [Fate::Dropped].into());
}

#[test]
fn inline_assembly_reads_no_file() {
    let secret = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&secret, "kumquat").unwrap();
    let source = format!("int f(void) {{ __asm__(\".incbin \\\"{}\\\"\"); return 1; }}\n", secret.path().display());
    let stock = finish(llvm_tool(22, "clang").args(["-S", "-xc", "-", "-o", "-"]), source.as_bytes());
    assert_says(&stock.succeeded().stdout, &["kumquat"]);
    let done = trace(&source, "--language c --emit-asm -");
    assert!(done.code == Some(3) && !done.stdout.contains("kumquat"), "{}", done.stdout);
    assert_says(&done.stderr, &["in the code generator", "incbin", "lets inline assembly read no file"]);
}

#[test]
fn the_optimizers_steps_outlive_a_code_generator_that_gives_up() {
    let input = format!(
        "target triple = \"{X86}\"\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n\
         define i32 @f() {{\n  %x = call i32 @llvm.amdgcn.workitem.id.x()\n  %y = add i32 %x, 0\n  ret i32 %y\n}}\n"
    );
    let done = trace(&input, "--codegen --emit-ir -");
    assert_eq!(done.code, Some(3));
    assert_says(&done.stderr, &["`x86-isel` on `f`", "Cannot select"]);
    assert_says(&done.stdout, &["ret i32 %x"]);
}

#[test]
fn a_target_that_is_not_built_in_ends_the_trace_with_the_optimizer() {
    let input = "target triple = \"kalimba\"\ndefine void @f() {\n  ret void\n}\n";
    assert_says(&notes(&report(input, "--codegen"), NoteKind::NoTarget), &["no code generator for kalimba"]);
    assert_eq!(trace(input, "--emit-asm -").code, Some(2));
}

#[test]
fn a_hint_stays_open_with_the_cause_if_no_assembly_is_written() {
    let source = "void f(int *p) {\n  __builtin_nontemporal_store(1, p);\n  __asm__(\"nonsense\");\n}\n";
    let done = trace(source, &format!("--language c --codegen --target {X86}"));
    assert_eq!(done.code, Some(3));
    assert_says(
        &done.stdout.split_whitespace().collect::<Vec<_>>().join(" "),
        &["undecided", "stopped before it wrote"],
    );
}

#[test]
fn rust_is_traced_as_far_as_rustc_can_be_watched() {
    let traced = report("#[unsafe(no_mangle)]\npub fn twice(x: u32) -> u32 { x * 2 }\n", "--language rust --codegen");
    assert_says(&notes(&traced, NoteKind::NoTarget), &["rustc's code generator cannot be watched", "--passes verify"]);
}

#[test]
fn a_load_and_a_store_on_one_line_each_have_their_own_verdict() {
    // Plain x86-64 has a non-temporal store, and no such load.
    let source =
        "void f(long *to, long *from) { __builtin_nontemporal_store(__builtin_nontemporal_load(from), to); }\n";
    let verdicts = report(source, &format!("--language c --codegen --target {X86}")).verdicts;
    let outcome = |name| verdicts.iter().find(|verdict| verdict.text.starts_with(name)).unwrap().outcome;
    assert_eq!(outcome("__builtin_nontemporal_store"), Outcome::Applied);
    assert_eq!(outcome("__builtin_nontemporal_load"), Outcome::Refused);
}

#[test]
fn each_target_settles_a_nontemporal_store_by_its_own_instructions() {
    let source = "typedef float v4 __attribute__((vector_size(16)));\n\
                  void wide(v4 *p, v4 x) { __builtin_nontemporal_store(x, p); }\n\
                  void byte(char *p, char x) { __builtin_nontemporal_store(x, p); }\n";
    let outcomes = |arguments: &str| {
        let verdicts = report(source, &format!("--language c --codegen {arguments}")).verdicts;
        verdicts.iter().map(|verdict| verdict.outcome).collect::<Vec<_>>()
    };
    for llvm in VERSIONS {
        for target in [X86, AARCH64] {
            assert_eq!(outcomes(&format!("--llvm {llvm} --target {target}")), [Outcome::Applied, Outcome::Refused]);
        }
    }
    assert_eq!(outcomes("--target riscv64 -- -march=rv64gc")[1], Outcome::Refused);
    assert_eq!(outcomes("--target riscv64 -- -march=rv64gc_zihintntl")[1], Outcome::Applied);
}

#[test]
fn a_vector_loop_that_divides_lane_by_lane_says_so() {
    let source = |operator: &str| {
        format!(
            "void f(int *restrict y, const int *x, long n) {{\n#pragma clang loop vectorize_width(4) interleave_count(1)\n  \
             for (long i = 0; i < n; i++) y[i] {operator}= x[i];\n}}\n"
        )
    };
    let verdict = |operator| report(&source(operator), &format!("--codegen --target {X86}")).verdicts.remove(0);
    assert_says(&verdict("/").message, &["still scalar", "`idivl`"]);
    assert!(!verdict("+").message.contains("still scalar"));
}

#[test]
fn a_target_with_a_pipeliner_serves_the_pragma() {
    let source = "void f(int *restrict y, const int *restrict x, int n) {\n\
                  #pragma clang loop pipeline_initiation_interval(2) unroll(disable) vectorize(disable)\n  \
                  for (int i = 0; i < n; i++) y[i] = x[i] * x[i] + 7;\n}\n";
    let verdicts = report(source, "--codegen --target hexagon").verdicts;
    let verdict = verdicts.iter().find(|verdict| verdict.text.contains("pipeline")).unwrap();
    assert_eq!(
        (verdict.outcome, verdict.pass.as_deref()),
        (Outcome::Applied, Some("pipeliner")),
        "{}",
        verdict.message
    );
}

fn did_it_matter(command: &str, source: &str, arguments: &str) -> crate::Done {
    let file = tempfile::NamedTempFile::with_suffix(if source.contains("define ") { ".ll" } else { ".c" }).unwrap();
    std::fs::write(&file, source).unwrap();
    finish(passtrail().arg(command).arg(file.path()).args(["--target", X86]).args(arguments.split(' ')), b"")
}

#[test]
fn taking_out_a_hint_shows_whether_the_code_needs_it() {
    let source = "void f(float *restrict y, const float *x, long n) {\n\
                  #pragma clang loop vectorize(disable)\n  \
                  for (long i = 0; i < n; i++) y[i] += x[i];\n}\n\
                  int g(int x) {\n  __builtin_assume(x != 12345);\n  return x + 1;\n}\n";
    let told = did_it_matter("compare", source, "--did-it-matter 2 -- -std=c11").succeeded().stdout;
    assert_says(&told, &["machine code of `f` differs", "for 8 source iterations; an estimated", "addss", "addps"]);
    assert_says(
        &did_it_matter("compare", source, "--did-it-matter 6").succeeded().stdout,
        &["machine code is the same"],
    );
    did_it_matter("compare", source, "--did-it-matter 7").is_refused(&["line 7 has no hint"]);
}

#[test]
fn a_lines_own_hint_is_weighed_and_an_estimate_says_what_it_assumes() {
    // Line 4 also has a type tag that is dropped. LLVM guards a scalar 64-bit division with a test for a shorter one.
    let source = "int search(const int *a, int n, int k) {\n  int lo = 0;\n  for (int h; (h = n / 2) > 0; n -= h)\n    \
                  lo = __builtin_unpredictable(a[lo + h] <= k) ? lo + h : lo;\n  return lo;\n}\n\
                  void divide(long *restrict y, long *x, int n) {\n#pragma clang loop vectorize_width(2)\n  \
                  for (int i = 0; i < n; i++) y[i] /= x[i];\n}\n";
    assert_says(&did_it_matter("compare", source, "--did-it-matter 4").succeeded().stdout, &["Without the hint"]);
    let told = did_it_matter("compare", source, "--did-it-matter 8 -- -masm=intel").succeeded().stdout;
    let summary = |title| told.lines().find(|line| line.starts_with(title)).unwrap();
    assert!(summary("  As it is").ends_with("(llvm-mca, x86-64)"), "{told}");
    assert_says(summary("  Without the hint"), &["an estimated", "if both ways"]);
}

#[test]
fn check_says_which_drop_changed_the_code() {
    let source = include_str!("../../../fixtures/cases/codegen/codegenprepare-drops-loop-id/input.ll");
    let done = did_it_matter("check", source, "--did-it-matter");
    assert_eq!(done.code, Some(1), "{}", done.stderr);
    assert_says(done.stdout.lines().next().unwrap(), &["llvm.loop.align", "Putting it back"]);
}
