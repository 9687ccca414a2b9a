//! Tells IR, C, C++ and Rust apart, and all of them from what may surround them.

use model::Language;

use super::c::{is_c, is_cpp};
use super::document::{Document, line_number};
use super::{brief, ir, rust};
use crate::{Error, Result};

/// How many lines can only be code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Signs {
    pub ir_functions: usize,
    pub c_lines: usize,
}

impl Signs {
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut signs = Signs::default();
        for line in lines {
            if ir::defined_function(line).is_some() {
                signs.ir_functions += 1;
            } else if is_c(line) || rust::starts_function(line) {
                signs.c_lines += 1;
            }
        }
        signs
    }

    /// Whether these lines are the code, and the others only stand around them.
    pub fn outweigh(self, others: Signs) -> bool {
        others.ir_functions == 0 && (self.ir_functions > 0 || self.c_lines > 2 * others.c_lines)
    }
}

/// What other languages look like, and how to get IR from them.
#[rustfmt::skip]
const FOREIGN: &[(&[&str], &str)] = &[
    (&["func.func ", "llvm.func ", "module {", "module attributes"],
     "MLIR; lower it to the LLVM dialect, and give what `mlir-translate --mlir-to-llvmir` prints"),
    (&["# Machine code for function", "bb.0"], "machine IR, which comes after the optimizer; give the LLVM IR before it"),
    (&[".globl", ".cfi_startproc", ".p2align", ".text"], "assembly; compile with `-S -emit-llvm` to get IR"),
    (&["subroutine ", "end subroutine", "end program"], "Fortran; give what `flang -S -emit-llvm` writes"),
];

pub(super) fn language(document: &Document) -> Result<Language> {
    // The start of a large file says enough.
    let sample = || document.lines().filter(|line| !line.is_empty()).take(20_000);
    let ir_lines = sample().filter(|line| ir::starts_entity(line) || ir::is_instruction(line)).count();
    let signs = Signs::of(sample());
    let has_directive = sample().any(|line| line.starts_with("#include"));
    if signs.ir_functions > 0 && !(has_directive && signs.c_lines > ir_lines) {
        return Ok(Language::Ir);
    }
    if !has_directive && sample().any(rust::starts_function) {
        return Ok(Language::Rust);
    }
    let shows = |starts: &[&str]| sample().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)));
    if let Some((_, what)) = FOREIGN.iter().find(|(starts, _)| !has_directive && shows(starts)) {
        return Err(Error::input(format!("this looks like {what}. If it is not, choose its language.")));
    }
    if ir_lines > signs.c_lines {
        return Ok(Language::Ir);
    }
    if signs.c_lines > 0 {
        let text: String = sample().flat_map(|line| [line, "\n"]).collect();
        return Ok(if is_cpp(&text) { Language::Cpp } else { Language::C });
    }
    match document.lines().enumerate().find(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with(';'))
    {
        Some((index, line)) => {
            let message = format!("expected LLVM IR, C, C++ or Rust, but found `{}`", brief(line));
            Err(Error { column: Some(1), ..Error::input(message).at(line_number(index)) })
        }
        None => Err(Error::input("the input is empty but for comments: give LLVM IR, C, C++ or Rust")),
    }
}
