//! Prints a whole module, numbering nodes and attribute groups as it meets them.

use std::fmt::Write;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Names, Printer};
use crate::template::Piece;
use crate::{BlockId, Body, GlobalId, GlobalKind, NodeId, TextId};

/// IR prints at a few times its stored size. Only a damaged trail comes near this many times.
const MAX_GROWTH: usize = 64;
const FREE_LEN: usize = 16 << 20;

/// Where the globals of the step that is printed come from.
pub trait Globals {
    type Error: From<TooLarge>;

    fn with_body<T>(&self, id: GlobalId, read: impl FnOnce(&Body) -> T) -> Result<T, Self::Error>;

    /// The bytes that all steps take when they are stored, which bounds the text of one.
    fn stored_len(&self) -> usize;
}

#[derive(Debug)]
pub struct TooLarge;

/// A module that `opt` reads.
pub fn module_text<G: Globals>(printer: &Printer, globals: &G) -> Result<String, G::Error> {
    let module = &printer.module;
    let outside = printer.names(&Body::default());
    let mut page = Page::new(globals, printer);

    // LLVM numbers the nodes of named metadata before those of functions, and prints them after.
    let mut named_metadata = None;
    let mut comdats = Numbering::default();
    let mut last_kind = None;
    for &id in &module.globals {
        globals.with_body(id, |global| {
            let Some(header) = &global.header else { return Ok(()) };
            let is_function = matches!(header.kind, GlobalKind::Declaration | GlobalKind::Definition);
            if is_function && named_metadata.is_none() {
                named_metadata = Some(page.aside(&outside, &module.named_metadata));
            }
            if last_kind.replace(header.kind) != Some(header.kind) || is_function {
                page.text.push('\n');
            }
            if let Some(comdat) = header.comdat {
                comdats.number(comdat);
            }
            page.global(global)
        })??;
    }
    let named_metadata = named_metadata.unwrap_or_else(|| page.aside(&outside, &module.named_metadata));
    page.attribute_groups()?;
    paragraph(&mut page.text, [named_metadata.as_str()]);
    page.nodes(&outside)?;

    let mut head = String::new();
    paragraph(&mut head, [module.preamble.as_str()]);
    paragraph(&mut head, module.types.iter().map(String::as_str));
    paragraph(&mut head, comdats.order.iter().map(|&id| printer.tables.text(id)));
    let body = if head.is_empty() { page.text.trim_start() } else { &page.text };
    Ok(head + body)
}

/// One global, and then the attribute groups and nodes that it uses, numbered from 0.
pub fn global_text<G: Globals>(printer: &Printer, globals: &G, global: &Body) -> Result<String, G::Error> {
    let mut page = Page::new(globals, printer);
    page.global(global)?;
    page.attribute_groups()?;
    page.nodes(&printer.names(global))?;
    Ok(page.text)
}

struct Page<'a, G> {
    globals: &'a G,
    printer: &'a Printer<'a>,
    text: String,
    max_len: usize,
    nodes: Numbering<NodeId>,
    attribute_groups: Numbering<TextId>,
    /// `blockaddress(@f, %bb)` names a block of the function before it, which may not be this one.
    last_global: Option<GlobalId>,
    foreign_names: FxHashMap<GlobalId, Names>,
}

#[derive(Default)]
struct Numbering<T> {
    numbers: FxHashMap<T, usize>,
    order: Vec<T>,
}

impl<'a, G: Globals> Page<'a, G> {
    fn new(globals: &'a G, printer: &'a Printer<'a>) -> Self {
        Page {
            globals,
            printer,
            text: String::new(),
            max_len: globals.stored_len().saturating_mul(MAX_GROWTH).saturating_add(FREE_LEN),
            nodes: Numbering::default(),
            attribute_groups: Numbering::default(),
            last_global: None,
            foreign_names: FxHashMap::default(),
        }
    }

    fn global(&mut self, global: &Body) -> Result<(), TooLarge> {
        let Some(header) = &global.header else { return Ok(()) };
        let printer = self.printer;
        let names = printer.names(global);
        printer.template(&header.template, &mut |piece| self.write(&names, piece));
        if header.kind != GlobalKind::Definition {
            return self.end_line();
        }
        self.text.push_str(" {\n");
        for (index, block) in global.blocks.iter().enumerate() {
            if index > 0 {
                self.text.push('\n');
            }
            if index > 0 || !block.name.is_empty() {
                self.text.push_str(names.block(block.id).and_then(|name| name.strip_prefix('%')).unwrap_or_default());
                self.text.push_str(":\n");
            }
            for instruction in global.instructions_of(block) {
                for record in &instruction.records {
                    self.text.push_str("    ");
                    printer.template(record.trim_start(), &mut |piece| self.write(&names, piece));
                    self.end_line()?;
                }
                self.text.push_str("  ");
                printer.instruction(instruction, &mut |piece| self.write(&names, piece));
                self.end_line()?;
            }
        }
        self.text.push('}');
        self.end_line()
    }

    /// Spells a template now, for a later place in the text.
    fn aside(&mut self, names: &Names, template: &str) -> String {
        let start = self.text.len();
        self.printer.template(template, &mut |piece| self.write(names, piece));
        self.text.split_off(start)
    }

    fn attribute_groups(&mut self) -> Result<(), TooLarge> {
        for (number, id) in std::mem::take(&mut self.attribute_groups).order.into_iter().enumerate() {
            let gap = if number == 0 { "\n" } else { "" };
            _ = write!(self.text, "{gap}attributes #{number} = {{ {} }}", self.printer.tables.text(id));
            self.end_line()?;
        }
        Ok(())
    }

    fn nodes(&mut self, names: &Names) -> Result<(), TooLarge> {
        let printer = self.printer;
        let mut number = 0;
        while let Some(&id) = self.nodes.order.get(number) {
            _ = write!(self.text, "{}!{number} = ", if number == 0 { "\n" } else { "" });
            printer.node_body(id, &mut |piece| self.write(names, piece));
            self.end_line()?;
            number += 1;
        }
        Ok(())
    }

    fn write(&mut self, names: &Names, piece: Piece<'_>) {
        if self.text.len() > self.max_len {
            return;
        }
        match piece {
            Piece::Node(id) => {
                let number = self.number_node(id);
                _ = write!(self.text, "!{number}");
            }
            Piece::AttributeGroup(id) => _ = write!(self.text, "#{}", self.attribute_groups.number(id)),
            Piece::Block(id) if names.block(id).is_none() => self.write_foreign_block(id),
            Piece::Global(id) => {
                self.last_global = Some(id);
                names.write(piece, &mut self.text);
            }
            piece => names.write(piece, &mut self.text),
        }
    }

    fn write_foreign_block(&mut self, block: BlockId) {
        let owner = self.last_global.unwrap_or_default();
        let names = self.foreign_names.entry(owner).or_insert_with(|| {
            // If the owner cannot be read, printing fails when its own turn comes.
            let names = self.globals.with_body(owner, |body| self.printer.names(body));
            names.unwrap_or_else(|_| self.printer.names(&Body::default()))
        });
        names.write(Piece::Block(block), &mut self.text);
    }

    /// Numbers a node and all that it reaches, depth first, as LLVM does. Chains of debug info are
    /// too long for recursion.
    fn number_node(&mut self, root: NodeId) -> usize {
        if let Some(&number) = self.nodes.numbers.get(&root) {
            return number;
        }
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if self.nodes.numbers.contains_key(&id) {
                continue;
            }
            self.nodes.number(id);
            let first_child = pending.len();
            let mut seen = FxHashSet::default();
            self.printer.node_body(id, &mut |piece| match piece {
                Piece::Node(child) if seen.insert(child) => pending.push(child),
                Piece::Text(text) => self.max_len = self.max_len.saturating_sub(text.len()),
                _ => self.max_len = self.max_len.saturating_sub(1),
            });
            pending[first_child..].reverse();
            if self.max_len == 0 {
                break;
            }
        }
        self.nodes.number(root)
    }

    fn end_line(&mut self) -> Result<(), TooLarge> {
        self.text.push('\n');
        if self.text.len() > self.max_len { Err(TooLarge) } else { Ok(()) }
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with(|| {
            self.order.push(item);
            self.order.len() - 1
        })
    }
}

/// Adds lines, after an empty one if there is text above.
fn paragraph<'a>(text: &mut String, lines: impl IntoIterator<Item = &'a str>) {
    for (index, line) in lines.into_iter().map(str::trim).filter(|line| !line.is_empty()).enumerate() {
        if index == 0 && !text.is_empty() {
            text.push('\n');
        }
        text.push_str(line);
        text.push('\n');
    }
}
