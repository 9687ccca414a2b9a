//! One function's assembly, with the source line, the loop and the annotations of each instruction.
//!
//! It is the same at every step. The selection is followed to the last step, whose IR the code was selected from.

use api::place::Selection;
use api::step_view::{Ir, IrOptions, Line, Query, Style, Token};
use api::text::counted;
use model::machine::{Assembly, Emitted, State};
use model::run::Run;
use model::{GlobalId, Language, MachineBlockId, NoteKind};
use rustc_hash::FxHashMap;
use trail::{Result, Trail};

use super::listing::window;
use super::{Ties, innermost_loops, lex};
use crate::step_view::change::Change;

/// The column at which what is said of an instruction begins.
const NOTES_COLUMN: usize = 38;
const MNEMONIC_WIDTH: usize = 8;
/// How far above its first instruction a function's label is looked for.
const LONGEST_HEAD: usize = 40;

/// With no rows, the summary says why.
pub fn build(trail: &Trail, query: &Query, options: &IrOptions) -> Result<Ir> {
    let absent = |why: &str| Ok(Ir { summary: why.into(), ..Ir::default() });
    let Some(assembly) = trail.assembly()? else {
        return absent(&why_none(trail.run()));
    };
    let last = trail.last_step()?;
    let change = Change::new(trail, &Query { step: last, base: Some(last), ..query.clone() })?;
    let of_function = |line: &Emitted| Some(line.function) == query.function;
    let emitted: Vec<_> = assembly.instructions().filter(of_function).collect();
    let (Some(first), Some(end)) = (emitted.first(), emitted.last()) else {
        return absent("No code was emitted for this function. It may have been inlined and deleted.");
    };
    let state = trail.machine_at(first.function, last)?;
    let ties = Ties::new(&change, &change.after)?;
    let mut writer = Writer {
        ties: &ties,
        state: &state,
        innermost: innermost_loops(&state),
        block: None,
        source_line: None,
        rows: Vec::new(),
    };

    let lines: Vec<&str> = assembly.text.lines().take(end.line + 1).collect();
    let mut emitted_lines = emitted.iter().peekable();
    for (number, text) in lines.iter().enumerate().skip(head(trail, &lines, first.line, first.function)?) {
        match emitted_lines.next_if(|line| line.line == number) {
            Some(line) => writer.add_instruction(line),
            None => writer.rows.extend(other_line(assembly, text, options.whole).map(|line| vec![line])),
        }
    }
    let target = &assembly.target;
    let cpu = if target.cpu.is_empty() { String::new() } else { format!(", {}", target.cpu) };
    let summary =
        format!("{} for {}{cpu}, at -O{}", counted(emitted.len(), "instruction"), target.triple, target.level);
    Ok(window(writer.rows, Vec::new(), summary, options))
}

fn why_none(run: &Run) -> String {
    let was_wanted = run.request.codegen || run.request.codegen_if_target;
    match run.notes.iter().rfind(|note| note.kind == NoteKind::NoTarget) {
        _ if run.failure.is_some() => "LLVM stopped before it wrote the assembly.".into(),
        Some(note) if was_wanted => format!("There is no assembly. {}", note.message),
        _ if run.language == Language::Rust => "This run ended with the optimizer. rustc's code generator cannot be \
            watched: for the assembly, export the final IR and trace that with the pipeline `verify`."
            .into(),
        _ => {
            "This run ended with the optimizer. For the assembly it needs a target, and the code generator turned on. \
            Both are in the options."
                .into()
        }
    }
}

/// The line of the function's label.
fn head(trail: &Trail, lines: &[&str], first: usize, function: GlobalId) -> Result<usize> {
    let name = trail.outline()?.global_name(function);
    let is_label = |&number: &usize| !lines[number].starts_with(['\t', ' ']) && lines[number].contains(name);
    Ok((first.saturating_sub(LONGEST_HEAD)..first).rfind(is_label).unwrap_or(first))
}

/// A label or an alignment. Other directives and the printer's comments show only if all lines are wanted.
fn other_line(assembly: &Assembly, text: &str, whole: bool) -> Option<Line> {
    let code = text.split(assembly.target.comment_sign()).next().unwrap_or(text).trim();
    let is_for_debuggers = ["Ltmp", "Lfunc_", "L__tmp", "L__func_"].iter().any(|name| code.contains(name));
    match () {
        () if code.ends_with(':') && (whole || !is_for_debuggers) => Some(Line::of(Style::Label, code)),
        () if whole || code.starts_with(".p2align") => {
            let text = if whole { text.trim() } else { code };
            Some(Line { depth: 1, ..Line::of(Style::Comment, text.replace('\t', " ")) })
        }
        () => None,
    }
}

struct Writer<'a> {
    ties: &'a Ties<'a>,
    state: &'a State,
    innermost: FxHashMap<MachineBlockId, usize>,
    /// Those of the last instruction.
    block: Option<MachineBlockId>,
    source_line: Option<u32>,
    rows: Vec<Vec<Line>>,
}

impl Writer<'_> {
    fn add_instruction(&mut self, emitted: &Emitted) {
        let (state, ties) = (self.state, self.ties);
        let block = state.code.block_of(emitted.instruction);
        let around = block.and_then(|block| self.innermost.get(&block.id).copied());
        let is_first_in_block = std::mem::replace(&mut self.block, block.map(|block| block.id)) != self.block;
        if let Some(index) =
            around.filter(|&index| is_first_in_block && Some(state.code.loops[index].header) == self.block)
        {
            self.rows.push(vec![Line { depth: 1, ..ties.loop_line(state, index) }]);
        }

        let (mnemonic, operands) = emitted.text.split_once(['\t', ' ']).unwrap_or((emitted.text, ""));
        let text = format!("{mnemonic:<0$} {1}", MNEMONIC_WIDTH - 1, operands.trim().replace('\t', " "));
        let mut tokens = lex(&format!("{text:<NOTES_COLUMN$}"), mnemonic);
        let members: Vec<_> = state.bundle(emitted.instruction).collect();
        let line = members.iter().find_map(|member| ties.line_of(member.location));
        if let Some(line) = line.filter(|&line| is_first_in_block || Some(line) != self.source_line) {
            let link = Token::new(Style::Comment, format!("line {line}")).selecting(Selection::Line(line));
            tokens.extend([Token::new(Style::Code, " "), link]);
        }
        self.source_line = line.or(self.source_line);
        for &id in members.iter().flat_map(|member| state.placements_on(member.id)).take(6) {
            tokens.extend([Token::new(Style::Code, " "), ties.annotation(id)]);
        }
        let lit = members.iter().any(|member| ties.lights(state, member))
            || block.is_some_and(|block| ties.lights_block(block))
            || around.is_some_and(|index| state.code.outward(index).any(|index| ties.lights_loop(state, index)));
        let target = members.iter().find_map(|member| ties.target(state, member));
        self.rows.push(vec![Line { depth: 1, target, lit, ..Line::new(tokens) }]);
    }
}
