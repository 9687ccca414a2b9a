//! Edits that are run against the solution, on a server.

use api::lab::{Deed, Form};
use testkit::server::Server;

use crate::student::{Class, source};

const LAB: &str = r#"+++
format = 1
id = "runs"
title = "Runs"
llvm = 22
passes = "sroa"
+++

```c input=main
int next(int);
void use(float);
int copy(short *out, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    out[i] = next(1);
    use(i / 2.0f);
    sum += i;
  }
  /* more */
  return sum + 1;
}
```

```task
id = "mend"
kind = "edit"
ask = "Return the sum."
change = ["source"]
keep = "loop"
goal = [{ says = "There is a loop.", when = "loops(at=input)" }]
solution.replace = [["sum + 1", "sum"]]

[run]
calls = ["copy(i16[0; 2], 0)", "copy(i16[0; 3], 3)"]
returns = { "next(1)" = [-4, 6] }
watch = ["use"]
```
"#;

#[test]
fn a_wrong_program_gets_a_counter_example() {
    let server = Server::start();
    let student = Class::create(&server, &[], Some(LAB)).enrol(&server, "Ada", "runs");
    let right = source(&student.make(Deed::Read)).replace("sum + 1", "sum");
    for (old, new, expected) in [
        ("return sum", "return -sum", "<code>copy(i16[0; 3], 3)</code> should return 3, but yours returns -3."),
        ("next(1)", "next(2)", "argument 1 should hold -4 at index 0, but yours holds 0."),
        ("2.0f", "2", "but yours calls <code>use(0)</code>, <code>use(0)</code>, <code>use(1)</code>."),
        ("/* more */", "out[3] = 1;", "stores outside argument 1"),
        ("/* more */", "__builtin_assume(n > 0);", "0)</code>, your program assumes something that is false"),
        ("/* more */", "while (n == 3) next(0);", "is still running after"),
        ("/* more */", "*(volatile int *)8 = 0;", "your program crashes"),
        ("/* more */", "__asm__(\"nop\");", "cannot be run: it has assembly"),
        ("int n)", "int n, int m)", "does not fit <code>copy</code>"),
    ] {
        let task = student.edit("mend", right.replace(old, new));
        assert!(!task.solved && task.response_html.contains(expected), "{new}: {}", task.response_html);
        assert!(matches!(&task.form, Form::Edit { goals, .. } if goals[1].1 == Some(false)));
    }
    let logging = "extern int level; int printf(const char *, ...); if (!level) printf(\"%d\", n);";
    let task = student.edit("mend", right.replace("/* more */", logging) + "int main(void) { return 1; }");
    assert!(task.solved, "{}", task.response_html);
}
