//! Makes a whole program, for `lli`, of a module and the sample calls.
//!
//! The module loses its target, so that it runs on this machine, and gains a check before each branch, `llvm.assume`
//! and `unreachable`. Whatever it only declares gets a stand-in, so it reaches nothing of the C library.

use std::fmt::Write;

use ir::lexer::{self, Kind};

use super::call::{Argument, Call, Number};
use super::record::Tag;
use super::signature::{Scalar, Signature};
use super::{Replies, Samples};

/// The bytes on each side of an array, in which a stray store shows.
pub(super) const MARGIN: usize = 256;
/// The branches that one sample call may take.
pub(super) const MAX_BRANCHES: u32 = 50_000;
/// The program's own names. A module's globals of these names are renamed, as are its stand-ins.
const RESERVED: &[&str] = &["main", "write", "_exit"];

/// An `Err` says why the module cannot be run.
pub(super) fn build(module: &str, samples: &Samples) -> Result<String, String> {
    let functions: Vec<_> = module.lines().filter_map(Signature::of_line).collect();
    let declared: Vec<_> = functions.iter().filter(|function| needs_stand_in(function)).collect();
    let renamed: Vec<_> = declared.iter().map(|function| &*function.name).chain(RESERVED.iter().copied()).collect();
    let mut program = Program { text: String::new(), globals: String::new(), renamed: &renamed, next_name: 0 };
    for line in module.lines() {
        program.add_module_line(line)?;
    }
    for function in declared {
        program.add_stand_in(function, samples)?;
    }
    program.line("define i32 @main() {");
    for call in &samples.calls {
        let function = functions.iter().find(|function| function.has_body && function.name == call.function);
        program.add_call(
            call,
            function.ok_or_else(|| format!("it defines no function `{}`", call.function))?,
            samples,
        )?;
    }
    // Unlike a return, this runs none of the module's destructors.
    program.line("call void @_exit(i32 0)\nunreachable\n}");
    for index in 0..samples.returns.len() {
        program.line(format_args!("@passtrail.replied.{index} = internal global i64 0"));
    }
    Ok(program.text + &program.globals + include_str!("harness.ll"))
}

pub(super) fn needs_stand_in(function: &Signature) -> bool {
    !function.has_body && !function.name.starts_with("llvm.")
}

struct Program<'a> {
    text: String,
    globals: String,
    renamed: &'a [&'a str],
    next_name: u32,
}

impl Program<'_> {
    fn add_module_line(&mut self, line: &str) -> Result<(), String> {
        let tokens = lexer::tokens(std::iter::once(line));
        let words: Vec<_> = tokens.iter().map(|token| token.text).collect();
        if words.windows(2).any(|pair| pair[0] == "asm" && pair[1] != ":") {
            return Err("it has assembly in it".to_owned());
        }
        match words[..] {
            ["target", "triple" | "datalayout", ..] => return Ok(()),
            ["declare", ..] if Signature::of_line(line).is_some_and(|it| needs_stand_in(&it)) => return Ok(()),
            [variable, "=", "external", ..] if variable.starts_with('@') => {
                let name = self.global(&variable[1..]);
                self.line(format_args!("{name} = global [4096 x i8] zeroinitializer, align 64"));
                return Ok(());
            }
            [_, ":", ..] => {}
            ["br" | "switch" | "indirectbr", ..] => {
                self.line(format_args!("call void @passtrail.branch(i64 {})", Tag::Endless as u8));
            }
            ["unreachable", ..] => self.require(Tag::Unreachable, "false"),
            _ => {
                let mut from_callee = words.iter().skip_while(|word| **word != "@llvm.assume");
                if words.contains(&"call")
                    && let Some(condition) = from_callee.by_ref().take_while(|word| **word != ")").last()
                {
                    self.require(Tag::FalseAssumption, condition);
                }
            }
        }
        for (kind, piece) in lexer::pieces(line) {
            let piece = if kind == Kind::Global { &self.global(&piece[1..]) } else { piece };
            self.text.push_str(piece);
        }
        self.line("");
        Ok(())
    }

    /// It records its call if it is watched, and returns what the lab says, or else 0.
    fn add_stand_in(&mut self, function: &Signature, samples: &Samples) -> Result<(), String> {
        let Signature { name, convention, result, parameters, .. } = function;
        if *result == Scalar::Other || parameters.contains(&Scalar::Other) {
            return Err(format!("`{name}` has no body, and takes or returns {}", Scalar::Other));
        }
        let list: Vec<_> = parameters.iter().enumerate().map(|(index, it)| format!("{it} %a{index}")).collect();
        let global = self.global(name);
        self.line(format_args!("define {convention} {result} {global}({}) {{", list.join(", ")));
        if let Some(place) = samples.watch.iter().position(|watched| watched == name) {
            self.record(Tag::Watched, place);
            for (index, parameter) in parameters.iter().enumerate() {
                self.record_value(*parameter, &format!("%a{index}"));
            }
        }
        for (index, replies) in samples.returns.iter().enumerate().filter(|(_, it)| it.function == *name) {
            self.add_replies(index, replies, function)?;
        }
        self.line(format_args!("ret {}\n}}", result.constant(Number::Integer(0)).unwrap_or("void".to_owned())));
        Ok(())
    }

    /// Returns the next of the values, if the arguments are those that they are for. The last value repeats.
    fn add_replies(&mut self, index: usize, replies: &Replies, function: &Signature) -> Result<(), String> {
        let misfit = || format!("the types of `{}` do not fit `{}` and what it returns", function.name, replies.text);
        let mut fits = "true".to_owned();
        for (position, argument) in replies.arguments.iter().enumerate() {
            let parameter = function.parameters.get(position).ok_or_else(misfit)?;
            let compare = if matches!(parameter, Scalar::Float | Scalar::Double) { "fcmp oeq" } else { "icmp eq" };
            let constant = parameter.constant(*argument).ok_or_else(misfit)?;
            let same = self.value(format_args!("{compare} {constant}, %a{position}"));
            fits = self.value(format_args!("and i1 {fits}, {same}"));
        }
        let values: Option<Vec<_>> = replies.values.iter().map(|value| function.result.constant(*value)).collect();
        let (values, result) = (values.ok_or_else(misfit)?, function.result);
        let table = format!("@passtrail.replies.{index}");
        let _ = writeln!(self.globals, "{table} = constant [{} x {result}] [{}]", values.len(), values.join(", "));
        self.line(format_args!("br i1 {fits}, label %reply{index}, label %other{index}\nreply{index}:"));
        let position = self.value(format_args!("load i64, ptr @passtrail.replied.{index}"));
        let more = self.value(format_args!("icmp ult i64 {position}, {}", values.len() - 1));
        let step = self.value(format_args!("zext i1 {more} to i64"));
        let next = self.value(format_args!("add i64 {position}, {step}"));
        self.line(format_args!("store i64 {next}, ptr @passtrail.replied.{index}"));
        let address = self.value(format_args!("getelementptr {result}, ptr {table}, i64 {position}"));
        let reply = self.value(format_args!("load {result}, ptr {address}"));
        self.line(format_args!("ret {result} {reply}\nother{index}:"));
        Ok(())
    }

    fn add_call(&mut self, call: &Call, function: &Signature, samples: &Samples) -> Result<(), String> {
        let Signature { name, convention, result, parameters, .. } = function;
        let misfit = || {
            let types: Vec<_> = parameters.iter().map(Scalar::to_string).collect();
            format!("`{}` does not fit `{name}`, which takes ({}) and returns {result}", call.text, types.join(", "))
        };
        if parameters.len() != call.arguments.len() || *result == Scalar::Other {
            return Err(misfit());
        }
        let (mut arguments, mut arrays) = (Vec::new(), Vec::new());
        for (argument, parameter) in call.arguments.iter().zip(parameters) {
            arguments.push(match argument {
                Argument::Number(number) => parameter.constant(*number).ok_or_else(misfit)?,
                Argument::Array(element, values) if *parameter == Scalar::Pointer => {
                    let (array, size) = self.add_array(values.iter().flat_map(|value| element.bytes_of(*value)));
                    let start = self.value(format_args!("getelementptr i8, ptr {array}, i64 {MARGIN}"));
                    arrays.push((array, size));
                    format!("ptr {start}")
                }
                Argument::Array(..) => return Err(misfit()),
            });
        }
        self.line(format_args!("store i64 {MAX_BRANCHES}, ptr @passtrail.branches"));
        for index in 0..samples.returns.len() {
            self.line(format_args!("store i64 0, ptr @passtrail.replied.{index}"));
        }
        self.record(Tag::Begin, 0);
        let invocation = format!("call {convention} {result} {}({})", self.global(name), arguments.join(", "));
        if *result == Scalar::Void {
            self.line(invocation);
            self.record(Tag::Returned, 0);
        } else {
            let value = self.value(invocation);
            self.record(Tag::Returned, 0);
            self.record_value(*result, &value);
        }
        for (array, size) in arrays {
            self.record(Tag::Array, size);
            self.value(format_args!("call i64 @write(i32 1, ptr {array}, i64 {size})"));
        }
        Ok(())
    }

    /// Its name, and its size with the margins.
    fn add_array(&mut self, bytes: impl Iterator<Item = u8>) -> (String, usize) {
        let margin = || std::iter::repeat_n(0x5A, MARGIN);
        let escaped: Vec<_> = margin().chain(bytes).chain(margin()).map(|byte| format!("\\{byte:02X}")).collect();
        self.next_name += 1;
        let (name, size) = (format!("@passtrail.array.{}", self.next_name), escaped.len());
        let _ = writeln!(self.globals, "{name} = global [{size} x i8] c\"{}\", align 64", escaped.concat());
        (name, size)
    }

    fn record_value(&mut self, scalar: Scalar, value: &str) {
        let (tag, conversion) = match scalar {
            Scalar::Integer(1) => (Tag::Integer, format!("zext i1 {value}")),
            Scalar::Integer(64) => (Tag::Integer, format!("bitcast i64 {value}")),
            Scalar::Integer(_) => (Tag::Integer, format!("sext {scalar} {value}")),
            Scalar::Float => (Tag::Float, format!("zext i32 {}", self.value(format!("bitcast float {value} to i32")))),
            Scalar::Double => (Tag::Double, format!("bitcast double {value}")),
            Scalar::Pointer => (Tag::Pointer, format!("zext i1 {}", self.value(format!("icmp ne ptr {value}, null")))),
            Scalar::Void | Scalar::Other => return,
        };
        let bits = self.value(format_args!("{conversion} to i64"));
        self.record(tag, bits);
    }

    fn record(&mut self, tag: Tag, value: impl std::fmt::Display) {
        self.line(format_args!("call void @passtrail.record(i64 {}, i64 {value})", tag as u8));
    }

    fn require(&mut self, otherwise: Tag, condition: &str) {
        self.line(format_args!("call void @passtrail.require(i64 {}, i1 {condition})", otherwise as u8));
    }

    /// One of the module's globals, as the program names it.
    fn global(&self, name: &str) -> String {
        match self.renamed.iter().position(|renamed| *renamed == name) {
            Some(index) => format!("@passtrail.renamed.{index}"),
            None => format!("@{name}"),
        }
    }

    /// Adds an instruction, and gives the name of its result.
    fn value(&mut self, instruction: impl std::fmt::Display) -> String {
        self.next_name += 1;
        let name = format!("%v{}", self.next_name);
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        let _ = writeln!(self.text, "{text}");
    }
}
