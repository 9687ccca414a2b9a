//! Rust as source, inside the real rustc.

use std::process::Command;

use engine::{Config, Control, Engine, ErrorKind};
use model::run::TraceRequest;
use model::{Language, NoteKind};

use crate::{assert_says, finish, notes, report, trace};

const SUMS: &str = "\
#[inline(never)]
pub fn sums(a: &[u32], n: usize) -> u32 {
    let mut sum = 0u32;
    for i in 0..a.len() {
        sum = sum.wrapping_add(a[i]);
    }
    for i in 0..n {
        sum ^= a[sum as usize + i];
    }
    sum
}
pub fn tiny<'a>(_: &'a str) -> (char, &'a str) { ('—', \"“\n”\") }
";

fn jailed(source: &str) -> engine::Result<engine::Traced> {
    let engine = Engine::new(Config { jailed: true, untrusted: true, ..Config::default() });
    engine.trace(&TraceRequest { source: source.into(), ..TraceRequest::default() }, &Control::default())
}

#[test]
fn the_final_ir_is_rustcs_own() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sums.rs"), SUMS).unwrap();
    for (passes, level) in [(None, "3"), (Some("--passes=default<Os>"), "s"), (Some("--passes=default<O0>"), "0")] {
        let mut own = testkit::passtrail();
        own.current_dir(&folder).args(["trace", "sums.rs", "--emit-ir", "-"]).args(passes);
        let mut stock = Command::new(crate::bin_folder(22).join("rustc"));
        stock.current_dir(&folder).args(["sums.rs", "--crate-type=lib", "--edition=2021", "--emit=llvm-ir=-"]);
        stock.args(["-Ccodegen-units=1", "-Cdebuginfo=line-tables-only", &format!("-Copt-level={level}")]);
        assert!(finish(&mut own, b"").succeeded().stdout == testkit::stdout_of(&mut stock), "at level {level}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_paste_is_recognised_and_has_its_own_lines() {
    let report = report(&format!("Why?\n\n```rust\n{SUMS}```\n"), "");
    assert_eq!((report.language, report.passes.as_str()), (Language::Rust, "default<O3>"));
    let lines: Vec<_> = report.loops.iter().filter(|each| each.origin.is_none()).filter_map(|each| each.line).collect();
    assert!(lines.contains(&7) && lines.contains(&10), "{lines:?}");
    assert_eq!(notes(&report, NoteKind::Repaired).lines().count(), 1);
    assert_says(&notes(&report, NoteKind::Incomplete), &["no code for `tiny`."]);
}

#[test]
fn programs_newer_editions_and_other_pipelines_run() {
    let chained = "fn main() { if let Some(a) = std::env::args().nth(1) && a.is_empty() { println!() } }";
    assert_eq!(report(chained, "--passes default<O1>").failure, None);
    assert_says(&notes(&report(SUMS, "--passes sroa"), NoteKind::Pipeline), &["ran in `opt`"]);
}

#[test]
fn a_refusal_says_what_to_do() {
    trace("pub fn f() -> u32 {\n    /* é */ true\n}\n", "").is_refused(&["<stdin>:2:13: mismatched types", "`bool`"]);
    trace(SUMS, "--llvm 19").is_refused(&["choose LLVM 22"]);
    let mut without = testkit::passtrail();
    without.env("PASSTRAIL_RUSTC", "/nowhere/rustc").args(["trace", "-"]);
    finish(&mut without, SUMS.as_bytes()).is_refused(&["Rust cannot be traced", "rustup toolchain install"]);
}

#[test]
fn in_the_jail_it_reads_no_file_and_no_variable() {
    let ir = String::from_utf8(jailed(SUMS).unwrap().ir.unwrap()).unwrap();
    assert!(ir.contains("panic_bounds_check") && !ir.contains("passtrail"));

    let canary = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&canary, "the canary sings").unwrap();
    for reach in [format!("include_str!({:?})", canary.path()), "env!(\"PATH\")".into()] {
        let error = jailed(&format!("#[no_mangle]\npub fn f() -> &'static str {{ {reach} }}\n")).err().unwrap();
        assert!(error.kind == ErrorKind::Input && error.line == Some(2) && !error.message.contains("sings"), "{error}");
    }
}

#[test]
fn each_bounds_check_stays_in_its_loop_or_names_the_pass_that_removed_it() {
    let source =
        format!("{SUMS}#[inline(never)]\npub fn pair(v: &Vec<u8>, i: usize) -> u8 {{\n    v[i]\n    ^ v[0]\n}}\n");
    let checks = report(&source, "").bounds_checks;
    let told: Vec<_> = checks.iter().map(|check| (check.line, check.survives, check.loop_line)).collect();
    assert_eq!(told[..3], [(Some(5), false, None), (Some(8), true, Some(7)), (Some(16), true, None)]);
    assert!(checks.iter().all(|check| check.survives == check.pass.is_none()) && checks.len() == 4, "{checks:?}");
}

#[test]
fn hints_get_verdicts() {
    let source = "\
#[cold] #[inline(never)]
fn rare(x: u32) -> u32 { std::hint::black_box(x) }
#[inline]
fn twice(x: u32) -> u32 { x.wrapping_mul(2) }
#[inline(always)]
fn fib(x: u32) -> u32 { if x < 2 { 1 } else { fib(x - 1) + fib(x - 2) } }
#[inline]
fn unused() {} // #[cold]
#[no_mangle]
pub fn top(a: &[u32], i: usize) -> u32 {
    unsafe { std::hint::assert_unchecked(i < a.len()) };
    if a[i] == 3 { rare(a[i]) } else { twice(fib(a[i])) }
}
";
    let verdicts = report(source, "").verdicts;
    let told: Vec<_> = verdicts.iter().map(|each| format!("{} {} {}", each.line, each.text, each.outcome)).collect();
    let expected = [
        "1 #[cold] applied",
        "1 #[inline(never)] applied",
        "3 #[inline] applied",
        "5 #[inline(always)] refused",
        "7 #[inline] removed",
        "11 assert_unchecked(i < a.len()) applied",
    ];
    assert_eq!(told, expected);
    assert_says(&verdicts[3].message, &["recursive"]);
}

#[test]
fn a_dependencys_lib_rs_is_not_the_traced_one() {
    let folder = tempfile::tempdir().unwrap();
    let padding = "\n".repeat(40);
    let dependency = format!("{padding}#[inline] pub fn at(a: &[u8], i: usize) -> u8 {{ a[i] }}\n");
    let own = "#[inline(never)]\npub fn f(a: &[u8]) -> u8 { other::at(a, 7) }\n";
    for (name, text) in [("other", dependency.as_str()), ("own", own)] {
        std::fs::create_dir_all(folder.path().join(name).join("src")).unwrap();
        std::fs::write(folder.path().join(name).join("src/lib.rs"), text).unwrap();
    }
    let mut build = Command::new(crate::bin_folder(22).join("rustc"));
    build.current_dir(folder.path().join("other")).args(["src/lib.rs", "-O", "--crate-type=lib", "--crate-name=other"]);
    testkit::stdout_of(&mut build);
    let mut run = testkit::passtrail();
    run.current_dir(folder.path().join("own")).args(["trace", "src/lib.rs", "--format", "json", "--"]);
    let report = finish(run.args(["--extern", "other=../other/libother.rlib"]), b"").report();
    let lines: Vec<_> = report.annotations.iter().filter_map(|entry| entry.line).collect();
    assert!(!lines.is_empty() && lines.iter().all(|&line| line == 2), "{lines:?}");
}
