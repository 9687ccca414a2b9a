//! What a block's box holds: its name, some instructions, and their annotations as badges.

use crate::layout::{Aligned, align};
use api::place::Selection;
use api::step_view::{Detail, ICON_WIDTH, Mark, Rect, Shape, ShapeKind, Style, TEXT_INSET, TITLE_HEIGHT, Token};
use ir::{Block, Instruction, Operand};
use model::ledger::{Carrier, Content, Event, Placement};
use model::{AnnotationId, BlockId, Class, Fate, InstId, Severity};

use super::arrows::{Anchor, Anchors};
use super::{PaneSource, text_width};
use crate::step_view::change::Change;
use crate::step_view::side::DiffSide;
use crate::step_view::{code, counted, nodes, shorten};

const ROW_HEIGHT: i32 = 18;
const BADGE_HEIGHT: i32 = 16;
const BADGE_GAP: i32 = 4;
/// In a function with more blocks, annotations to which nothing happened are only counted.
const MANY_BLOCKS: usize = 60;
const MAX_CODE_ROWS: usize = 60;

/// A block at the origin.
pub struct Drawing {
    /// The block's own comes first.
    pub shapes: Vec<Shape>,
    /// Each with the index of its shape.
    anchors: Vec<(Anchor, usize)>,
}

/// Why an instruction deserves a row, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Important,
    HasEvent,
    Routine,
    None,
}

/// An annotation on an instruction, or one that it has just lost.
struct Badge<'c> {
    side: &'c DiffSide<'c>,
    annotation: AnnotationId,
    placement: Option<&'c Placement>,
    event: Option<&'c Event>,
    gone: bool,
}

struct Row<'c> {
    side: &'c DiffSide<'c>,
    instruction: &'c Instruction,
    badges: Vec<Badge<'c>>,
    priority: Priority,
}

/// How a block on this side differs from the other side, and where it came from or went.
pub fn mark(change: &Change, side: &DiffSide, block: &Block) -> (Mark, Option<String>) {
    let (before, after) = (&change.before, &change.after);
    let is_before = change.is_before(side);
    let other = change.other_side(side);
    if let Some(twin) = other.state.block(block.id) {
        // Two states share an instruction that did not change, and an `Arc` compares addresses first.
        let is_same = |id: &InstId| side.state.instructions.get(id) == other.state.instructions.get(id);
        let same =
            change.is_empty() || (twin.instructions == block.instructions && block.instructions.iter().all(is_same));
        return (if same { Mark::Same } else { Mark::Changed }, None);
    }
    let elsewhere = block.instructions.iter().rev().find(|&&id| other.holds(id));
    if is_before {
        return (Mark::Removed, elsewhere.map(|&id| format!("into {}", shorten(after.home_name(id), 20))));
    }
    let copied = block.instructions.iter().rev().filter_map(|&id| change.origin(id)).filter(|origin| origin.copy);
    match (copied.clone().next(), elsewhere) {
        (Some(origin), _) if 2 * copied.count() >= block.instructions.len() => match before.holds(origin.from) {
            true => (Mark::Cloned, Some(format!("copy of {}", shorten(before.home_name(origin.from), 20)))),
            false => (Mark::Cloned, Some("copied in".to_owned())),
        },
        (_, Some(&id)) => (Mark::Added, Some(format!("from {}", shorten(before.home_name(id), 20)))),
        _ => (Mark::Added, None),
    }
}

/// For a block that only one side has, the block of the other side that its code came from or went to.
pub fn counterpart(change: &Change, id: BlockId) -> Option<BlockId> {
    let (block, other) = match (change.before.state.block(id), change.after.state.block(id)) {
        (Some(block), None) => (block, &change.after),
        (None, Some(block)) => (block, &change.before),
        _ => return None,
    };
    let elsewhere = |&id: &InstId| other.state.block_of(id).or_else(|| other.state.block_of(change.origin(id)?.from));
    block.instructions.iter().rev().find_map(elsewhere)
}

/// How the instructions of a block that both sides have differ: `+2 −1 ~3 instructions`.
fn edits(change: &Change, id: BlockId) -> Option<String> {
    let (before, after) = (&change.before.state, &change.after.state);
    let (old, new) = (&before.block(id)?.instructions, &after.block(id)?.instructions);
    let (stayed, added): (Vec<InstId>, Vec<_>) = new.iter().partition(|&&new| before.block_of(new) == Some(id));
    let changed = stayed.iter().filter(|&&id| before.instruction(id) != after.instruction(id)).count();
    let counts = [('+', added.len()), ('−', old.len().saturating_sub(stayed.len())), ('~', changed)];
    let parts: Vec<_> =
        counts.iter().filter(|(_, count)| *count > 0).map(|(sign, count)| format!("{sign}{count}")).collect();
    Some(match counts.iter().map(|(_, count)| count).sum() {
        0_usize => "reordered".to_owned(),
        1 => format!("{} instruction", parts.concat()),
        _ => format!("{} instructions", parts.join(" ")),
    })
}

pub fn draw<'c>(source: PaneSource<'c>, side: &'c DiffSide<'c>, id: BlockId) -> Drawing {
    let mut shape = Shape { target: Some(Selection::Block(id)), ..Shape::default() };
    let Some(block) = side.state.block(id) else { return Drawing { shapes: vec![shape], anchors: Vec::new() } };
    let (mark, note) = mark(source.change, side, block);
    let tells_edits = mark == Mark::Changed && source.detail == Detail::Annotations && !source.change.is_before(side);
    let note = if tells_edits { edits(source.change, id) } else { note };
    let name = side.block_name(id);
    (shape.text, shape.mark) = (shorten(name, 30), mark);
    if shape.text != name {
        shape.title = name.to_owned();
    }
    shape.lit = side.lit.blocks.contains(&id) || source.under.is_some_and(|under| under.lit.blocks.contains(&id));

    let all = rows(source, side, block);
    let (shown, hidden) = choose(source, all);
    shape.lit |= hidden.iter().any(|row| row.side.lit.instructions.contains(&row.instruction.id)) && shown.is_empty();
    let mut width = text_width(&shape.text, 12) + 2 * TEXT_INSET + if mark == Mark::Same { 0 } else { ICON_WIDTH };
    let mut drawing = Drawing { shapes: vec![shape], anchors: Vec::new() };
    let mut y = TITLE_HEIGHT;
    let mut add_note = |drawing: &mut Drawing, y: &mut i32, note: String| {
        width = width.max(text_width(&note, 11) + 2 * TEXT_INSET);
        drawing.shapes.push(Shape { kind: ShapeKind::Row, rect: [0, *y - 2, 0, 15], note, ..Shape::default() });
        *y += 15;
    };
    if let Some(note) = note {
        add_note(&mut drawing, &mut y, note);
    }
    let widest = shown.iter().map(|row| drawing.add_row(source, row, &mut y)).max().unwrap_or(0);
    if let Some(note) = left_out(source, &hidden) {
        add_note(&mut drawing, &mut y, note);
    }
    for row in hidden.iter().filter(|row| row.priority != Priority::None) {
        drawing.anchors.push((row.anchor(source, None), 0));
    }
    drawing.shapes[0].rect = [0, 0, width.max(widest), if y > TITLE_HEIGHT { y + 3 } else { y }];
    drawing
}

/// In an overlay these include the instructions that left the block.
fn rows<'c>(source: PaneSource<'c>, side: &'c DiffSide<'c>, block: &'c Block) -> Vec<Row<'c>> {
    let under = source.under.filter(|_| !source.change.is_before(side));
    let old = under.and_then(|under| under.state.block(block.id)).map_or(&[][..], |old| &old.instructions);
    let row = |aligned| match aligned {
        Aligned::Before(index) if side.state.block_of(old[index]) == Some(block.id) => None,
        Aligned::Before(index) => Row::new(source, under?, old[index]),
        Aligned::After(index) | Aligned::Both(_, index) => Row::new(source, side, block.instructions[index]),
    };
    align(old, &block.instructions).into_iter().filter_map(row).collect()
}

/// The rows to show, and the others.
fn choose<'c>(source: PaneSource, rows: Vec<Row<'c>>) -> (Vec<Row<'c>>, Vec<Row<'c>>) {
    let is_large = source.change.sides().iter().any(|side| side.state.blocks.len() > MANY_BLOCKS);
    let mut room = match source.detail {
        Detail::Names => [0; 4],
        Detail::Annotations => [16, if is_large { 3 } else { 8 }, if is_large { 0 } else { 3 }, 0],
        Detail::Code => [MAX_CODE_ROWS; 4],
    };
    rows.into_iter().partition(|row| {
        let room = &mut room[row.priority as usize];
        room.checked_sub(1).inspect(|left| *room = *left).is_some()
    })
}

fn left_out(source: PaneSource, hidden: &[Row]) -> Option<String> {
    if source.detail == Detail::Code {
        return (!hidden.is_empty()).then(|| format!("{} not shown", counted(hidden.len(), "instruction")));
    }
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for badge in hidden.iter().flat_map(|row| &row.badges).filter(|badge| !badge.gone && source.detail != Detail::Names)
    {
        let key = source.change.annotation(badge.annotation).map_or("", |annotation| &annotation.key);
        match counts.iter_mut().find(|(known, _)| *known == key) {
            Some((_, count)) => *count += 1,
            None => counts.push((key, 1)),
        }
    }
    let parts: Vec<String> = counts.iter().map(|(key, count)| format!("{count} {}", nodes::short_key(key))).collect();
    (!parts.is_empty()).then(|| shorten(&format!("+ {}", parts.join(", ")), 30))
}

impl<'c> Row<'c> {
    fn new(source: PaneSource<'c>, side: &'c DiffSide<'c>, id: InstId) -> Option<Self> {
        let change = source.change;
        let carrier = Carrier::Instruction(id);
        let is_before = change.is_before(side);
        let badge = |side: &'c DiffSide<'c>, placement: &'c Placement, gone| {
            let event = change.event_at(side, placement.annotation, carrier);
            Badge { side, annotation: placement.annotation, placement: Some(placement), event, gone }
        };
        let placed = side.placements(id).iter();
        let mut badges: Vec<Badge> =
            placed.map(|placed| badge(side, placed, is_before && source.under.is_some())).collect();
        if !is_before {
            for event in change.losses(id) {
                badges.push(Badge {
                    side,
                    annotation: event.annotation,
                    placement: None,
                    event: Some(event),
                    gone: true,
                });
            }
            for under in source.under.iter().filter(|_| !change.concealed) {
                for placement in under.placements(id) {
                    if badges.iter().all(|badge| badge.annotation != placement.annotation) {
                        badges.push(badge(under, placement, true));
                    }
                }
            }
        }
        // Every instruction has a location, every call has attributes, and flags and variables are as many.
        badges.retain(|badge| {
            let class = change.annotation(badge.annotation).map(|annotation| annotation.class);
            !matches!(class, Some(Class::Location | Class::Attribute | Class::Flag | Class::Variable))
                || badge.priority(change) < Priority::Routine
        });
        let selected = side.lit.instructions.contains(&id).then_some(Priority::Important);
        let priority =
            badges.iter().map(|badge| badge.priority(change)).chain(selected).min().unwrap_or(Priority::None);
        Some(Row { side, instruction: side.state.instruction(id)?, badges, priority })
    }

    fn anchor(&self, source: PaneSource, annotation: Option<AnnotationId>) -> Anchor {
        Anchor { before: source.change.is_before(self.side), instruction: self.instruction.id, annotation }
    }

    fn mark(&self, source: PaneSource) -> Mark {
        let (change, id) = (source.change, self.instruction.id);
        let is_before = change.is_before(self.side);
        let other = change.other_side(self.side);
        match other.state.instruction(id) {
            _ if is_before && source.under.is_some() => Mark::Removed,
            _ if source.detail != Detail::Code => Mark::Same,
            Some(_) if other.state.block_of(id) != self.side.state.block_of(id) => Mark::Moved,
            Some(twin) if twin == self.instruction => Mark::Same,
            Some(_) => Mark::Changed,
            None if is_before => Mark::Removed,
            None if change.origin(id).is_some_and(|origin| origin.copy) => Mark::Cloned,
            None => Mark::Added,
        }
    }

    /// `%v = load`, `store to %p`, `call @f`.
    fn brief(&self) -> String {
        let (side, instruction) = (self.side, self.instruction);
        let opcode = side.opcode(instruction);
        match (side.printer.callee(instruction), side.names.instruction(instruction.id), instruction.operands.get(1)) {
            (Some(callee), ..) if callee.intrinsic.is_some() => opcode.to_string(),
            (Some(callee), ..) => format!("{opcode} @{}", trail::shortened(&trail::demangle(&callee.name), 16)),
            (_, Some(name), _) => format!("{} = {opcode}", shorten(name, 14)),
            (_, _, Some(&address @ (Operand::Instruction(_) | Operand::Argument(_) | Operand::Global(_))))
                if opcode == ir::Opcode::Store =>
            {
                format!("store to {}", shorten(&side.names.spell(|out| side.printer.operand(address, out)), 14))
            }
            _ => opcode.to_string(),
        }
    }
}

impl Badge<'_> {
    fn priority(&self, change: &Change) -> Priority {
        match self.event {
            _ if self.side.lit.annotations.contains(&self.annotation) => Priority::Important,
            _ if change.is_loop_property(self.annotation) => Priority::Important,
            Some(event) if event.severity == Severity::Warning => Priority::Important,
            Some(event) if event.fate != Fate::Deleted => Priority::HasEvent,
            _ => Priority::Routine,
        }
    }

    fn shape(&self, change: &Change, carrier: InstId) -> Shape {
        let annotation = change.annotation(self.annotation);
        let key = annotation.map_or("", |annotation| &annotation.key);
        let name = || annotation.map(nodes::name).unwrap_or_default();
        let (text, title) = match self.placement {
            Some(placement) => {
                let content = match placement.content {
                    Content::Node(node) => format!("!{key} {}", nodes::summary(self.side, key, node)),
                    _ => key.to_owned(),
                };
                let token = Token::new(Style::Metadata, "").titled(content);
                let token = code::annotate(change, self.side, Carrier::Instruction(carrier), placement, token);
                let is_variable = matches!(placement.content, Content::Variable(_));
                (if is_variable { name() } else { nodes::label(self.side, key, placement) }, token.title)
            }
            None => (name(), self.event.map(|event| event.message.clone()).unwrap_or_default()),
        };
        let inert = self.placement.is_some_and(|placement| placement.inert);
        Shape {
            kind: if inert { ShapeKind::Inert } else { ShapeKind::Badge },
            text: shorten(&text, 34),
            note: if inert { "inert".to_owned() } else { String::new() },
            title,
            mark: if self.gone { Mark::Removed } else { Mark::Same },
            fate: self.event.map(|event| event.fate),
            lit: self.side.lit.annotations.contains(&self.annotation),
            target: Some(Selection::Annotation(self.annotation)),
            ..Shape::default()
        }
    }
}

impl Drawing {
    pub fn of(shapes: Vec<Shape>) -> Self {
        Drawing { shapes, anchors: Vec::new() }
    }

    /// The shapes at their place, which may be wider than was asked for.
    pub fn put(mut self, [x, y, width, _]: Rect, anchors: &mut Anchors) -> Vec<Shape> {
        for shape in &mut self.shapes {
            let spans = matches!(shape.kind, ShapeKind::Block | ShapeKind::Folded | ShapeKind::Row);
            shape.rect =
                [x + shape.rect[0], y + shape.rect[1], if spans { width } else { shape.rect[2] }, shape.rect[3]];
        }
        // An arrow ends at the block's side, so that it strikes through no text.
        let reach = |[left, top, width, height]: Rect| [x, top, left + width - x, height];
        anchors.extend(self.anchors.iter().map(|&(anchor, shape)| (anchor, reach(self.shapes[shape].rect))));
        self.shapes
    }

    pub fn hide_in(self, rect: Rect, anchors: &mut Anchors) {
        anchors.extend(self.anchors.into_iter().map(|(anchor, _)| (anchor, rect)));
    }

    /// Badges follow the text, and wrap. Returns the width that the row needs.
    fn add_row(&mut self, source: PaneSource, row: &Row, y: &mut i32) -> i32 {
        let (side, id) = (row.side, row.instruction.id);
        let whole = side.printer.operation_text(&side.names, row.instruction);
        let whole = whole.split_once('\n').map_or(whole.clone(), |(first, _)| format!("{first}…]"));
        let (text, limit) = if source.detail == Detail::Code { (shorten(&whole, 52), 440) } else { (row.brief(), 210) };
        let mark = row.mark(source);
        let indent = TEXT_INSET + if source.detail == Detail::Code { ICON_WIDTH } else { 0 };
        let mut x = indent + text_width(&text, 11) + BADGE_GAP;
        let mut widest = x + TEXT_INSET;
        let (top, index) = (*y, self.shapes.len());
        self.anchors.push((row.anchor(source, None), index));
        self.shapes.push(Shape {
            kind: ShapeKind::Row,
            title: if text == whole { String::new() } else { shorten(&whole, 300) },
            text,
            indent: indent - TEXT_INSET,
            mark,
            lit: side.lit.annotations.is_empty() && side.lit.instructions.contains(&id),
            target: Some(Selection::Instruction(id)),
            ..Shape::default()
        });
        for badge in row.badges.iter().take(16) {
            let mut shape = badge.shape(source.change, id);
            let note = if shape.note.is_empty() { 0 } else { text_width(&shape.note, 11) + TEXT_INSET };
            let width = text_width(&shape.text, 11) + note + 10 + if shape.fate.is_some() { ICON_WIDTH } else { 0 };
            if x + width > limit && x > 50 {
                (x, *y) = (indent + text_width("br", 11) + BADGE_GAP, *y + ROW_HEIGHT + 1);
            }
            shape.rect = [x, *y + (ROW_HEIGHT - BADGE_HEIGHT) / 2, width, BADGE_HEIGHT];
            x += width + BADGE_GAP;
            widest = widest.max(x + TEXT_INSET - BADGE_GAP);
            let before = source.change.is_before(badge.side);
            self.anchors.push((Anchor { before, ..row.anchor(source, Some(badge.annotation)) }, self.shapes.len()));
            self.shapes.push(shape);
        }
        *y += ROW_HEIGHT;
        self.shapes[index].rect = [0, top, 0, *y - top];
        widest
    }
}
