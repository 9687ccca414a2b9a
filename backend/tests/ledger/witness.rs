//! A second witness for what came from what. It reads stock `opt`'s text, and shares no code with the matching.
//!
//! `debugify` gives each instruction a line of its own, and LLVM's builders copy the location of the instruction that
//! they replace. So after a pass, an instruction with an old line and the same job stands for that line's instruction.
//! Merged instructions lose their lines, so the witness can be silent where there is a successor.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

/// The custom kind that every instruction gets. Its one operand is the instruction's line.
pub const KIND: &str = "sweep.site";

/// Above the numbers of any node that a test input has.
const FIRST_NODE: u32 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Access,
    Call,
    Choice,
    Test,
    Select,
    Arithmetic,
    /// Addresses, casts, phis, jumps and the like, which passes also make as helpers at any instruction's line.
    Other,
}

pub struct Instruction {
    pub text: String,
    pub job: Job,
    pub line: Option<u32>,
    /// The operand of its [`KIND`].
    pub site: Option<u32>,
}

/// Gives each instruction of a debugified module the custom kind.
pub fn tagged(module: &str) -> String {
    let lines = numbered(module, &LOCATION);
    let (mut text, mut nodes) = (String::new(), String::new());
    for row in module.lines() {
        text += row;
        if let Some(line) = attachment(row, &DBG, &lines).filter(|_| row.starts_with("  ")) {
            text += &format!(", !{KIND} !{}", FIRST_NODE + line);
            nodes += &format!("!{} = !{{i32 {line}}}\n", FIRST_NODE + line);
        }
        text.push('\n');
    }
    text + &nodes
}

pub fn instructions(module: &str) -> Vec<Instruction> {
    let (lines, sites) = (numbered(module, &LOCATION), numbered(module, &NUMBER));
    let mut texts: Vec<String> = Vec::new();
    for row in module.lines().filter(|row| row.starts_with("  ") && !row.trim_start().starts_with('#')) {
        match texts.last_mut() {
            Some(last) if row.starts_with("   ") || row.starts_with("  ]") => *last += row,
            _ => texts.push(row.trim_start().to_owned()),
        }
    }
    let read = |text: String| Instruction {
        job: job(&text),
        line: attachment(&text, &DBG, &lines),
        site: attachment(&text, &SITE, &sites),
        text,
    };
    texts.into_iter().map(read).collect()
}

static LOCATION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^!([0-9]+) = (?:distinct )?!DILocation\(line: ([0-9]+)"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^!([0-9]+) = !\{i32 ([0-9]+)\}"));
static DBG: LazyLock<Regex> = LazyLock::new(|| regex(r", !dbg !([0-9]+)"));
static SITE: LazyLock<Regex> = LazyLock::new(|| regex(&format!(", !{KIND} !([0-9]+)")));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

fn numbered(module: &str, pattern: &Regex) -> HashMap<u32, u32> {
    pattern.captures_iter(module).filter_map(|found| Some((found[1].parse().ok()?, found[2].parse().ok()?))).collect()
}

fn attachment(text: &str, pattern: &Regex, values: &HashMap<u32, u32>) -> Option<u32> {
    values.get(&pattern.captures(text)?[1].parse().ok()?).copied()
}

fn job(text: &str) -> Job {
    let operation = if text.starts_with('%') { text.split_once(" = ").map_or(text, |(_, rest)| rest) } else { text };
    let mut words = operation.split(' ').filter(|word| !word.ends_with("tail"));
    let calls = |prefixes: &[&str]| prefixes.iter().any(|prefix| operation.contains(&format!("@llvm.{prefix}")));
    match words.next().unwrap_or_default() {
        "load" | "store" | "atomicrmw" | "cmpxchg" => Job::Access,
        "call" if calls(&["mem", "masked.", "experimental.memset"]) => Job::Access,
        "call" if calls(&["lifetime.", "assume", "experimental.noalias"]) => Job::Other,
        "call" if calls(&[""]) => Job::Arithmetic,
        "call" | "invoke" => Job::Call,
        "switch" => Job::Choice,
        "br" if words.next() == Some("i1") => Job::Choice,
        "icmp" | "fcmp" => Job::Test,
        "select" => Job::Select,
        "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and" | "or" | "xor"
        | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fneg" => Job::Arithmetic,
        _ => Job::Other,
    }
}
