//! C programs of a size to choose, each of a shape on which tracing can outgrow LLVM.

/// One function with `count` loops in a row.
pub fn loops(count: usize) -> String {
    let body = repeat(count, |n| format!("#pragma nounroll\nfor (int i = 0; i < n; i++) g(a[i] + {n});\n"));
    format!("void g(int);\nvoid f(int *a, int n) {{\n{body}}}\n")
}

/// Loops nested `depth` deep.
pub fn nest(depth: usize) -> String {
    let heads = repeat(depth, |n| format!("#pragma nounroll\nfor (int i{n} = 0; i{n} < a[{n}]; i{n}++) {{ g(i{n});\n"));
    format!("void g(int);\nvoid f(int *a) {{\n{heads}{}}}\n", "}".repeat(depth))
}

/// One function with `count` branches that each have a `__builtin_expect`.
pub fn hints(count: usize) -> String {
    let body = repeat(count, |n| format!("if (__builtin_expect(a[{n}] > {n}, 0)) {{ g({n}); s += b[{n}]; }}\n"));
    format!("void g(int);\nint f(int *a, int *b) {{\nint s = 0;\n{body}return s;\n}}\n")
}

/// One `switch` with `count` cases.
pub fn switch(count: usize) -> String {
    let cases = repeat(count, |n| format!("case {}: g(a[{n}]); a[{n} + 1] = x; break;\n", 3 * n));
    format!("void g(int);\nvoid f(int x, int *a) {{\nswitch (x) {{\n{cases}}}\n}}\n")
}

/// One block of `count` lines of loads and stores, some of them redundant.
pub fn block(count: usize) -> String {
    let body = repeat(count, |n| format!("a[{n}] = b[{n}] * 3 + b[{n} / 2]; c[{n} % 64] += a[{n} / 3];\n"));
    format!("void f(int *restrict a, int *restrict b, float *c) {{\n{body}}}\n")
}

/// `count` variables that are constant in effect, and as many that are written.
pub fn globals(count: usize) -> String {
    let variables = repeat(count, |n| format!("static int g{n} = {n};\nint h{n};\n"));
    let body = repeat(count, |n| format!("s += g{n}; h{n} = s;\n"));
    format!("{variables}int f(int s) {{\n{body}return s;\n}}\n")
}

/// One function with `count` assumptions.
pub fn assumes(count: usize) -> String {
    let body = repeat(count, |n| format!("int x{n} = a[{n}]; __builtin_assume(x{n} > {n}); g(x{n} / 2);\n"));
    format!("void g(int);\nvoid f(int *a) {{\n{body}}}\n")
}

/// Each function inlines the one before, which copies all of that one's alias scopes.
pub fn chain(length: usize) -> String {
    repeat(length, |n| {
        let call = n.checked_sub(1).map(|before| format!("f{before}(a + 1, b + 1);")).unwrap_or_default();
        format!("__attribute__((always_inline)) void f{n}(int *restrict a, int *restrict b) {{ *a += *b; {call} }}\n")
    })
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}
