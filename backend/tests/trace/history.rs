//! `passtrail history`.

use serde_json::Value;

use crate::{Done, assert_says, finish};

const SCALED: &str = "\
define internal i32 @eightfold(i32 %x) {
  %m = mul i32 %x, 8
  %unused = sdiv i32 %x, 3
  ret i32 %m
}
define void @fill(ptr %p, i32 %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = call i32 @eightfold(i32 %a)
  store volatile i32 %v, ptr %p
  %next = add i32 1, %i
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
";
const PASSES: &str = "--passes function(instcombine<no-verify-fixpoint>),cgscc(inline),function(loop-mssa(licm))";

fn history(source: &str, arguments: &str) -> Done {
    finish(testkit::passtrail().args(["history", "-"]).args(shlex::split(arguments).unwrap()), source.as_bytes())
}

/// Each instruction as `text: pass change, …`.
fn lives(source: &str, arguments: &str) -> Vec<String> {
    let told: Value =
        serde_json::from_str(&history(source, &format!("--format json {arguments}")).succeeded().stdout).unwrap();
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let life = |life: &Value| {
        let steps = life["steps"].as_array().unwrap().iter();
        let steps: Vec<_> = steps.map(|step| format!("{} {}", word(&step["pass"]), word(&step["change"]))).collect();
        format!("{}: {}", word(&life["text"]), steps.join(", "))
    };
    told["instructions"].as_array().unwrap().iter().map(life).collect()
}

#[test]
fn a_line_is_followed_through_its_successors_and_copies() {
    let expected = [
        "%m = mul i32 %x, 8: instcombine replaced",
        "%m = shl i32 %x, 3: instcombine created, inline cloned, inline removed",
        "%m.i = shl i32 %a, 3: inline created, licm moved",
    ];
    assert_eq!(lives(SCALED, &format!("--line 2 {PASSES}")), expected);
    let text = history(SCALED, &format!("--line 2 {PASSES}")).succeeded().stdout;
    assert_says(&text, &["in eightfold, line 2", "replaced by [2]", "cloned as [3] in fill", "moved to %entry"]);
}

#[test]
fn a_pattern_is_tried_at_every_step() {
    let expected = ["%unused = sdiv i32 %x, 3: instcombine removed", "%next = add i32 1, %i: instcombine changed"];
    assert_eq!(lives(SCALED, &format!("--match 'sdiv|add .*%i, 1' {PASSES}")), expected);
    assert_eq!(lives(SCALED, &format!("--match sdiv --function fill {PASSES}")), [""; 0]);
}

#[test]
fn in_c_a_line_is_one_of_the_source() {
    let lives = lives("unsigned f(unsigned x) {\n  unsigned y = x / 16;\n  return y + 1;\n}\n", "--line 2");
    assert!(lives.iter().any(|life| life.contains("udiv") && life.ends_with("instcombine replaced")), "{lives:?}");
    assert!(lives.iter().any(|life| life.contains("lshr")) && !lives.iter().any(|life| life.contains(" add ")));
}

#[test]
fn the_choice_must_be_one_and_well_formed() {
    history(SCALED, "").is_refused(&["--line", "--match"]);
    history(SCALED, "--match '('").is_refused(&["unclosed group"]);
    history(SCALED, "--line 2 --function nobody").is_refused(&["no function is named `nobody`"]);
}
