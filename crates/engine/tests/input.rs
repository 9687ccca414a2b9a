//! The input stage by itself. What LLVM makes of its output is tested with the command line.

use std::fs;
use std::path::Path;

use model::{Language, NoteKind};
use passtrail_engine::input::{Decoded, InputOptions, Prepared, decode, decode_request, prepare};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const IR: &str = include_str!("../../../fixtures/cases/pasted/clean/input.ll");
const NUMBERED_IR: &str = include_str!("../../../fixtures/cases/pasted/clang-O0/input.ll");
const C: &str = include_str!("../../../fixtures/cases/source/omp-simd-without-flag/input.c");

fn options() -> InputOptions<'static> {
    InputOptions { llvm: 22, keep_optnone: true, ..InputOptions::default() }
}

fn prepared(text: &str) -> Prepared {
    prepare(text, options()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn code(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect()
}

fn samples() -> Vec<Vec<u8>> {
    let folders =
        |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let cases =
        folders(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/cases")).flat_map(|suite| folders(&suite));
    let mut files: Vec<_> =
        cases.flat_map(|case| fs::read_dir(case).unwrap().map(|entry| entry.unwrap().path())).collect();
    files.retain(|path| path.file_stem().is_some_and(|stem| stem == "input"));
    files.sort();
    files.iter().map(|path| fs::read(path).unwrap()).collect()
}

#[derive(Clone, Copy, Debug)]
enum Wrapper {
    Fence,
    Report,
    Mail,
    Reply,
    Numbers,
    BarredNumbers,
    GrepNumbers,
    Diff,
    Patch,
    Log,
}

impl Wrapper {
    /// The wrapped text, and how many lines now stand above the first.
    fn wrap(self, text: &str) -> (String, usize) {
        let each = |prefix: &dyn Fn(usize) -> String| -> String {
            text.lines().enumerate().map(|(index, line)| format!("{}{line}\n", prefix(index + 1))).collect()
        };
        let (above, body, below) = match self {
            Wrapper::Fence => ("```\n", text.to_owned(), "```\n"),
            Wrapper::Report => ("Why?\n\n```sh\nopt -O2 a.ll\n```\n\n~~~text\n", text.into(), "~~~\nThanks, all.\n"),
            Wrapper::Mail => ("", each(&|_| "> ".into()), ""),
            Wrapper::Reply => ("On Monday, you wrote:\n", each(&|_| "> ".into()), "\nThat's a bug.\n-- \nK\n"),
            Wrapper::Numbers => ("", each(&|line| format!("{line:6}\t")), ""),
            Wrapper::BarredNumbers => ("", each(&|line| format!("{:4} | ", line + 97)), ""),
            Wrapper::GrepNumbers => ("", each(&|line| format!("{line}:")), ""),
            Wrapper::Diff => ("--- /dev/null\n+++ b/t\n@@ -0,0 +1 @@\n", each(&|_| "+".into()), ""),
            Wrapper::Patch => ("diff --git a/t b/t\n@@ -1 +1 @@\n-gone\n", each(&|_| " ".into()), "-- \n2.43.0\n"),
            Wrapper::Log => ("", each(&|_| "2026-01-31T10:00:00.1234567Z ".into()), ""),
        };
        (format!("{above}{body}{below}"), above.lines().count())
    }
}

fn wrappers() -> impl Strategy<Value = Vec<Wrapper>> {
    use Wrapper::*;
    let prefixes = [Mail, Reply, Numbers, BarredNumbers, GrepNumbers, Diff, Patch, Log];
    // Markdown cannot put one fence right inside another.
    let layers = (
        prop::collection::vec(select(prefixes.to_vec()), 0..4),
        prop::option::of((select(vec![Fence, Report]), any::<Index>())),
    );
    layers.prop_map(|(mut layers, fence)| {
        if let Some((fence, at)) = fence {
            layers.insert(at.index(layers.len() + 1), fence);
        }
        layers
    })
}

fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "\n", "\r", "\"", "“", "\u{A0}", "é", "\0", ";", "/*", "//", "<--", "```", "~~~", "> ", "@@ -1 +1 @@\n", "+", "-", "1 ", "2:",
    "{", "}", "(", ")", "<", ">", "[", "*", ",", "=", "@", "@f(", "%", "%t*", "!", "!9", "!0 = !{", "!llvm.loop ", "#7", "...",
    "define ", "declare ", "call ", "target ", "target triple", "attributes #0 = {", " optnone ", " noinline ", " comdat", "personality ",
    "addrspace", "#dbg_value(", "; *** IR Dump After X ***\n", "; Loop:\n", "; ModuleID\n", " =3D ", "=\n", "&lt;", "<pre>", "\x1B[0m",
    "#include <a>\n", "R\"", "'", "\\", "\"target-cpu\"=", "4294967295\n", "12:00:00 ",
];

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn wrappers_come_off_in_any_order_and_lines_stay_put(
        (source, language) in select(vec![(IR, Language::Ir), (NUMBERED_IR, Language::Ir), (C, Language::C)]),
        layers in wrappers(),
        typography in any::<bool>(),
        crlf in any::<bool>(),
    ) {
        let mut text = source.to_owned();
        if typography {
            text = text.replace(" \"", " “").replace('"', "”").replace("  ", "\u{A0} ");
        }
        let mut above = 0;
        for layer in &layers {
            let added;
            (text, added) = layer.wrap(&text);
            above += added;
        }
        let text = if crlf { text.replace('\n', "\r\n") } else { text };
        let result = prepare(&text, options()).map_err(|error| TestCaseError::fail(error.to_string()))?;
        prop_assert_eq!(result.language, language);
        // A comment keeps its typography.
        let plain = |text: &str| code(&text.replace(['“', '”'], "\""));
        prop_assert_eq!(plain(&result.text), plain(source));
        let first_code = result.text.lines().position(|line| !line.trim().is_empty());
        prop_assert_eq!(first_code, Some(above));
        let is_noted = result.notes.iter().any(|note| note.kind == NoteKind::Repaired);
        prop_assert_eq!(is_noted, typography || !layers.is_empty());
    }

    #[test]
    fn any_bytes_are_read_or_refused(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        read_or_refuse(&bytes, options())?;
    }
}

/// A mutation fuzz of every case's input. `PROPTEST_CASES` makes it longer.
#[test]
fn damaged_samples_are_read_or_refused() {
    let edit = (any::<Index>(), 0..40usize, prop::option::of(select(SPLINTERS)));
    let language = prop::option::of(select(Language::ALL));
    let samples = samples();
    let inputs = (any::<Index>(), prop::collection::vec(edit, 1..12), language, any::<bool>());
    let fuzzed =
        proptest::test_runner::TestRunner::new(config(4000)).run(&inputs, |(sample, edits, language, retarget)| {
            let mut bytes = sample.get(&samples).clone();
            for (at, length, splinter) in edits {
                let start = at.index(bytes.len() + 1);
                let end = if length == 39 { bytes.len() } else { bytes.len().min(start + length.saturating_sub(20)) };
                bytes.splice(start..end, splinter.unwrap_or("").bytes());
            }
            let (target, cpu) = (retarget.then_some("riscv64"), retarget.then_some("generic"));
            read_or_refuse(&bytes, InputOptions { language, llvm: 16, target, cpu, ..InputOptions::default() })
        });
    fuzzed.unwrap_or_else(|failure| panic!("{failure}"));
}

/// No panic, no line out of place, and no change without a note.
fn read_or_refuse(bytes: &[u8], options: InputOptions) -> Result<(), TestCaseError> {
    let Ok(Decoded::Text { text, .. }) = decode(bytes) else { return Ok(()) };
    let lines = text.lines().count() as u32;
    match prepare(&text, options) {
        Ok(result) => {
            prop_assert_eq!(result.user_lines(), lines);
            prop_assert!(result.notes.iter().filter_map(|note| note.line).all(|line| (1..=lines).contains(&line)));
            prop_assert!(!result.repaired || !result.notes.is_empty(), "{text}");
        }
        Err(error) => {
            prop_assert!(!error.message.is_empty() && error.line.is_none_or(|line| (1..=lines).contains(&line)))
        }
    }
    Ok(())
}

#[test]
fn what_llvm_reads_as_it_is_stays_as_it_is() {
    let odd_but_valid = "; “quotes” and a\u{A0}space, &lt;, ``` and > in a comment\n\
        @s = constant [4 x i8] c\"…\\00\"\n\
        @g = global { i32 }\n  zeroinitializer,\n  align 4\n\
        declare void @v(i32,\n  ...\n)\n  nounwind\n\
        define\nvoid @\"f g\"(i1 %0)\n{\n  br i1 %0, label %2, label %3\n2:\n  br label %3\n3:\n  call void @\"f g\"(i1 0)\n  ret void\n}\n";
    let table = "int a[] = {\n1 ,\n2 ,\n3 ,\n4 ,\n5 ,\n6 ,\n7 ,\n8 };\n";
    let documented = "/*\n```\nint example(void) { return 1; }\nint x;\nint y;\nint z;\n```\n*/\nint f(int lt) {\n  return lt\n  >> 1;\n}\n";
    for text in [IR, C, odd_but_valid, table, documented] {
        let result = prepared(text);
        assert_eq!((result.text.as_str(), result.repaired, result.notes), (text, false, Vec::new()));
    }
}

#[test]
fn encodings_give_the_same_text() {
    let text = "; é\ndeclare void @f()\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let marked = format!("\u{FEFF}{text}");
    let forms = [
        marked.clone().into_bytes(),
        utf16(u16::to_le_bytes, &marked),
        utf16(u16::to_be_bytes, &marked),
        marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        text.chars().map(|c| c as u8).collect(),
        b"\xEF\xBB\xBF".iter().copied().chain(text.chars().map(|c| c as u8)).collect(),
        text.replace('\n', "\r").into_bytes(),
    ];
    for bytes in forms {
        let Ok(Decoded::Text { text: read, notes, .. }) = decode(&bytes) else { panic!("{bytes:?}") };
        assert_eq!((read.as_str(), notes.len()), (text, 1));
    }
    assert!(decode(&utf16(u16::to_le_bytes, text)).unwrap_err().message.contains("no byte-order mark"));
    assert_eq!(
        decode_request("data:application/octet-stream;base64,QkPA3g=="),
        Ok(Decoded::Bitcode(b"BC\xC0\xDE".into()))
    );
}

#[test]
fn escapes_and_prose_come_off() {
    let forms = [
        format!("<pre><code class=\"llvm\">{}</code></pre>", IR.replace('"', "&quot;")),
        format!("Before:\n{IR}\nAfter:\n{IR}"),
        format!("*** IR Dump At Start ***\n{IR}*** IR Dump After GVNPass on total omitted because no change ***\n"),
        IR.replace("define", "\x1B[1;34mdefine\x1B[0m"),
        IR.replace('=', "=3D").replace("getelementptr", "geteleme=\nntptr"),
        format!("Hi, it's ignored (why?):\n$ opt -O2 t.ll\n{IR}\nThanks!\n-- \nK\n"),
        IR.replace(", !llvm.loop !0", ", !llvm.loop !0 <-- this one"),
        IR.replace("  %acc.next = add", "-  %acc.next = sub i32 %acc, %val\n+  %acc.next = add"),
        (1..=IR.lines().count()).map(|line| format!("{line}\n")).collect::<String>() + IR,
        format!("Before:\n```llvm\n{}```\nand after:\n```llvm\n{IR}```", IR.replace("!0 = ", "```\nwith\n```\n!0 = ")),
    ];
    for text in forms {
        let result = prepared(&text);
        assert_eq!(code(&result.text), code(IR), "{text}");
        assert!(result.notes.iter().all(|note| note.kind == NoteKind::Repaired) && !result.notes.is_empty());
    }
    assert_eq!(code(&prepared(&format!("Why is this slow?\n\n{C}\nThanks.\n")).text), code(C));
}

#[test]
fn a_mail_wrapped_at_any_width_keeps_its_code() {
    let words = |text: &str| -> Vec<String> {
        text.lines().flat_map(|line| line.split(';').next().unwrap().split_whitespace()).map(Into::into).collect()
    };
    for width in 40..80 {
        let mut mail = String::new();
        for line in NUMBERED_IR.lines() {
            let mut column = 0;
            mail += "> ";
            for word in line.split(' ') {
                if column > 0 && column + word.len() > width && !word.is_empty() {
                    (mail, column) = (mail + "\n> ", 0);
                }
                (mail, column) = (mail + word + " ", column + word.len() + 1);
            }
            mail += "\n";
        }
        assert_eq!(words(&prepared(&mail).text), words(NUMBERED_IR), "{mail}");
    }
}

#[test]
fn a_column_counts_the_users_characters() {
    let result = prepared(">  1 | define void @f() {\n>  2 |   %\"é\" = oops\n>  3 | }\n");
    let byte = result.text.lines().nth(1).unwrap().find("oops").unwrap() as u32;
    assert_eq!(result.user_place(2, byte + 1), Some((2, 17)));
}

#[test]
fn a_loop_id_keeps_the_properties_that_were_pasted() {
    let result = prepared(&IR.replace("!{!0, !1}", "!{!0, !8, !9, !1, !7}").replace("!5 = ", "; "));
    let code = code(&result.text).join("\n").replace(" ,", ",").replace(" }", "}");
    assert!(code.contains("!0 = distinct !{!0, !1}") && code.contains("!llvm.loop !0"), "{code}");
    // A type tag means nothing without its root.
    assert!(!code.contains("!tbaa") && !code.contains("omnipotent"), "{code}");
}

#[test]
fn declarations_follow_their_uses() {
    let text = "define void @f(ptr %p) personality ptr @unwind {\n\
        %a = tail call fastcc noundef range(i32 0, 4) i32 @g(ptr noundef dereferenceable(8) @table, <2 x i8> <i8 1, i8 2>)\n\
        %b = call i32 (ptr, ...) @printf(ptr %p, i32 %a)\n\
        %c = load i32, ptr addrspace(3) @shared\n\
        ret void\n}\n";
    let result = prepared(text);
    let added = code(&result.text).split_off(text.lines().count());
    let expected = [
        "declare fastcc i32 @g(ptr, < 2 x i8 >)",
        "declare i32 @printf( ptr , ... )",
        "declare i32 @unwind(...)",
        "@table = external global [0 x i8]",
        "@shared = external addrspace(3) global [0 x i8]",
    ];
    assert_eq!(added, expected);
}

#[test]
fn optnone_stays_where_someone_asked_for_it() {
    let read = |text: &str| prepare(text, InputOptions { keep_optnone: false, ..options() }).unwrap();
    assert!(!code(&read(NUMBERED_IR).text).iter().any(|line| !line.starts_with(';') && line.contains("optnone")));
    let mixed = read("define void @a() noinline optnone {\nret void\n}\ndefine void @b() {\nret void\n}\n");
    assert!(!mixed.repaired && mixed.notes[0].kind == NoteKind::Optnone);
}

#[test]
fn what_is_not_ir_or_c_is_named() {
    let refusals = [
        ("func.func @f() {\n  return\n}\n", "MLIR"),
        ("\t.text\n\t.globl f\nf:\n\tretq\n", "assembly"),
        ("hello there\n", "`hello there`"),
        ("; only a comment\n", "empty"),
        ("loop:\n  %i = phi i32 [ 0, %entry ]\n  br label %loop\n", "outside any function"),
    ];
    for (text, cause) in refusals {
        let error = prepare(text, options()).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {error}");
    }
    assert!(decode(b"\x7FELF\x02\x01").unwrap_err().message.contains("object file"));
}

#[test]
fn cpp_is_told_from_c() {
    assert_eq!(prepared("#include <vector>\nint f();\n").language, Language::Cpp);
    assert_eq!(prepared("template <int N> int f() { return N; }\n").language, Language::Cpp);
    assert_eq!(prepared("// like std::sort\n#include <stdio.h>\nint f(void);\n").language, Language::C);
}

const FUNCTION: &str = "define i32 @f(ptr %p) {\n  %v = load i32, ptr %p, !note !0\n  ret i32 %v\n}\n";
const NODE: &str = "!0 = !{}\n";

#[test]
fn of_a_function_before_and_after_the_one_before_is_taken() {
    let after = FUNCTION.replace(", !note !0", "");
    let reports = [
        format!("Before:\n{FUNCTION}{NODE}\nAfter:\n{after}{}", NODE.replace("{}", "{i32 1}")),
        format!("gvn loses it.\n\n**Before**\n\n{FUNCTION}\n**After gvn**\n\n{after}\n{NODE}"),
        format!("Before: {FUNCTION}After: {after}{NODE}"),
        format!("; After:\n{after}; Before:\n{FUNCTION}{NODE}"),
    ];
    for report in reports {
        let prepared = prepared(&report);
        let lines: Vec<_> = code(&prepared.text).into_iter().filter(|line| !line.starts_with(';')).collect();
        assert_eq!(lines, code(&format!("{FUNCTION}{NODE}")), "{report}");
        assert!(prepared.notes.iter().any(|note| note.message.starts_with("Of 2 versions of `@f`")), "{report}");
    }
    // With no heading, the second definition is the user's mistake.
    assert!(!prepared(&format!("{FUNCTION}{FUNCTION}{NODE}")).repaired);
}

#[test]
fn a_fence_can_open_and_close_in_mid_line() {
    let module = format!("{FUNCTION}{NODE}");
    for (text, opening, closing) in [
        (&*module, "This is the IR: ```llvm\n", "```\nThanks."),
        (&*module, "It fails on ```", "``` when I run `opt`."),
        (&*module, "Before: ```llvm ", "```\nAfter: ```llvm\ndefine i32 @f(ptr %p) {\n  ret i32 0\n}\n```"),
        (C, "My code is ```c\n", "```"),
    ] {
        for report in [format!("{opening}{text}{closing}"), format!("{opening}{}{closing}", text.trim_end())] {
            assert_eq!(code(&prepared(&report).text), code(text), "{report}");
        }
    }
    let commented = format!("{C}\n// Quote it as ```c\nconst char *fence = \"```\";\n");
    assert!(!prepared(&commented).repaired);
}
