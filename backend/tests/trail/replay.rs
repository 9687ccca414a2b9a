//! The trace's IR at each step equals what stock `opt` prints at that step.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use model::{StepId, StepState};
use regex::Regex;
use testkit::{in_checkout, llvm_tool, stdout_of};

use crate::trace;

const O2: &str = "default<O2>";

#[test]
fn on_llvm_22() {
    check_version(22);
}

#[test]
fn on_llvm_19() {
    check_version(19);
}

#[test]
fn on_llvm_16() {
    check_version(16);
}

/// Any other input: `PASSTRAIL_REPLAY=a.ll:b.ll cargo test --test trail -- --ignored`.
#[test]
#[ignore = "needs inputs"]
fn on_given_inputs() {
    let opt = Opt::find(22);
    for input in std::env::split_paths(&std::env::var_os("PASSTRAIL_REPLAY").expect("PASSTRAIL_REPLAY names inputs")) {
        check(&opt, &input, O2);
    }
}

fn check_version(llvm: u32) {
    let opt = Opt::find(llvm);
    let mut compared = 0;
    for suite in ["fates", "findings"] {
        for case in fs::read_dir(in_checkout("fixtures/cases").join(suite)).unwrap() {
            let input = case.unwrap().path().join("input.ll");
            if input.exists() {
                compared += check(&opt, &input, O2);
            }
        }
    }
    assert!(compared > 200, "only {compared} modules were compared");

    let oddities = in_checkout("fixtures/replay/oddities.ll");
    check(&opt, &oddities, "default<O3>");
    check(&opt, &oddities, "name-anon-globals,function(instnamer,reg2mem),mergefunc,metarenamer,strip,globaldce");

    let folder = tempfile::tempdir().unwrap();
    for (source, passes) in [("debug.c", "default<O2>,strip-nonlinetable-debuginfo,strip"), ("classes.cpp", O2)] {
        let input = folder.path().join("input.ll");
        let mut clang = llvm_tool(llvm, "clang");
        clang.args(["-O2", "-g", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o"]).arg(&input);
        stdout_of(clang.arg(in_checkout("fixtures/replay").join(source)));
        assert!(check(&opt, &input, passes) > 20);
    }
}

/// Gives the number of different modules that it compared.
fn check(opt: &Opt, input: &Path, passes: &str) -> usize {
    let trail = trace(input, opt.llvm, passes, &[]);
    let outline = trail.outline().unwrap();
    // LLVM writes its dumps a word at a time, which is slow on a pipe.
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut stock = opt.command(input);
    stock.args([&format!("-passes={passes}"), "-print-after-all", "-print-module-scope"]);
    let output = stdout_of(stock.stderr(log.reopen().unwrap()));

    let compare = |step: StepId, printed: &str, through_opt: bool| {
        let (ours, theirs) = (trail.module_text(step).unwrap(), without_emptied_functions(printed));
        // Texts that already agree would agree after `opt` too, and most do.
        if through_opt || !is_the_same_text(&ours, &theirs) {
            let place = format!("{} on LLVM {}, step {step} ({})", input.display(), opt.llvm, outline.pass_name(step));
            let (ours, theirs) = (opt.reprint(&ours, &place), opt.reprint(&theirs, &place));
            let first_difference = code_lines(&ours).zip(code_lines(&theirs)).find(|(ours, theirs)| ours != theirs);
            assert_eq!(first_difference, None, "the trace's line and LLVM's, in {place}");
            assert_eq!(code_lines(&ours).count(), code_lines(&theirs).count(), "{place}");
        }
    };
    compare(StepId(0), &stdout_of(&mut opt.command(input)), false);

    let stderr = fs::read_to_string(log.path()).unwrap();
    let mut dumps = stderr.split("*** IR Dump After ").skip(1).map(|dump| dump.split_once('\n').unwrap()).peekable();
    let (mut last_printed, mut compared) = ("", 0);
    for (index, step) in outline.steps.iter().enumerate().skip(1) {
        let class = &outline.passes[step.pass.index()].class;
        let is_its_dump = |(banner, _): &(&str, &str)| banner.starts_with(&format!("{class} on "));
        let Some((_, printed)) = dumps.next_if(|dump| step.state != StepState::Skipped && is_its_dump(dump)) else {
            let is_never_printed = ["PassManager", "Adaptor", "Verifier", "Wrapper", "Repeated"];
            assert!(
                step.state == StepState::Skipped || is_never_printed.iter().any(|word| class.contains(word)),
                "{class}"
            );
            continue;
        };
        if step.state == StepState::Changed || printed != last_printed {
            compare(StepId::after(index), printed, false);
            compared += 1;
        }
        last_printed = printed;
    }
    // LLVM 16 also dumps after the pass that prints the output.
    let unmatched = dumps.map(|(banner, _)| banner).find(|banner| !banner.starts_with("PrintModulePass"));
    assert_eq!(unmatched, None, "a pass run of {} is no step", input.display());
    compare(trail.last_step().unwrap(), &output, true);
    compared
}

struct Opt {
    llvm: u32,
    program: PathBuf,
}

impl Opt {
    fn find(llvm: u32) -> Self {
        Opt { llvm, program: llvm_tool(llvm, "opt").get_program().into() }
    }

    fn command(&self, input: &Path) -> std::process::Command {
        let mut command = std::process::Command::new(&self.program);
        command.arg("-S").stdin(File::open(input).unwrap());
        command
    }

    fn reprint(&self, text: &str, place: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), text).unwrap();
        let output = self.command(file.path()).output().unwrap();
        // A warning here means that `opt` threw broken debug info away.
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{place}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

/// The inliner empties a dead function at once and erases it later. Until then LLVM prints a
/// declaration that is not valid IR, and the trace has none.
fn without_emptied_functions(text: &str) -> String {
    static EMPTIED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^declare (internal|private|linkonce|linkonce_odr|weak|weak_odr|available_externally) ").unwrap()
    });
    let is_emptied = |line: &str| line.starts_with("declare ") && EMPTIED.is_match(line);
    // Dumps share their stream with LLVM's warnings.
    text.lines()
        .filter(|line| !is_emptied(line) && !line.starts_with("warning: "))
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.starts_with(';'));
    let lines = lines.map(|line| line.split_once(" ; preds = ").map_or(line, |(label, _)| label).trim_end());
    lines.filter(|line| !line.is_empty())
}

/// Whether two modules differ at most in what `opt` would even out: the numbers of attribute groups,
/// the order of types and comdats, and types that are no longer used.
pub fn is_the_same_text(ours: &str, theirs: &str) -> bool {
    fn parts(text: &str) -> (Vec<&str>, Vec<String>) {
        let group = |line| str::strip_prefix(line, "attributes ")?.split_once(" = ");
        let groups: HashMap<_, _> = code_lines(text).filter_map(group).collect();
        let (unordered, rest): (Vec<_>, Vec<_>) = code_lines(text).partition(|line| line.starts_with(['%', '$']));
        let spell_groups = |line: &str| {
            let spelt = |word: &str| {
                groups.get(word.trim_end_matches(',')).map_or_else(|| word.to_owned(), |it| it.to_string())
            };
            if line.contains(" #") { line.split(' ').map(spelt).collect::<Vec<_>>().join(" ") } else { line.to_owned() }
        };
        (unordered, rest.into_iter().filter(|line| group(line).is_none()).map(spell_groups).collect())
    }
    let ((our_types, our_rest), (their_types, their_rest)) = (parts(ours), parts(theirs));
    our_rest == their_rest && their_types.iter().all(|line| our_types.contains(line))
}
