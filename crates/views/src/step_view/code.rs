//! IR as highlighted tokens, with metadata written in place.

use api::place::Selection;
use api::step_view::{Line, Style, Token};
use ir::lexer::{self, Kind};
use ir::template::Piece;
use ir::{Attachment, Instruction, NodeOperand};
use model::catalog;
use model::ledger::{Carrier, Content, Placement};
use model::{BlockId, Fate};

use super::change::Change;
use super::side::DiffSide;
use super::{nodes, shorten};

/// A variable's initializer or a switch can be of any length.
const MAX_TOKENS: usize = 6000;
const MAX_WORD: usize = 400;

const KEYWORDS: [&str; 6] = ["define", "declare", "global", "constant", "alias", "ifunc"];

/// An instruction with its attachments. It can hold line breaks, as tokens of their own.
pub fn instruction(change: &Change, side: &DiffSide, instruction: &Instruction) -> Line {
    let mut line = operation(side, instruction);
    let carrier = Carrier::Instruction(instruction.id);
    let placements = side.state.placements_on(carrier);
    let place = |token, wanted: &dyn Fn(&Placement) -> bool| match placements.iter().find(|placed| wanted(placed)) {
        Some(placement) => annotate(change, side, carrier, placement, token),
        None => token,
    };
    if let Some(callee) = line.tokens.iter_mut().find(|token| token.style == Style::Global) {
        *callee = place(std::mem::take(callee), &|placement| placement.content == Content::Call);
    }
    for Attachment { kind, node } in &instruction.metadata {
        let kind = side.printer.tables.text(*kind);
        line.tokens.extend(lex(", "));
        if kind != "llvm.loop" {
            let token = Token::new(Style::Metadata, format!("!{kind} {}", nodes::summary(side, kind, *node)));
            let is_it =
                |placed: &Placement| change.annotation(placed.annotation).is_some_and(|entry| entry.key == kind);
            line.tokens.push(place(token.titled(nodes::content(side, *node)), &is_it));
            continue;
        }
        // Each property of a loop ID is an annotation of its own. Its self-reference and source range are not.
        line.tokens.push(Token::new(Style::Metadata, "!llvm.loop {"));
        let properties = nodes::operands(side, *node).iter().filter_map(|operand| match *operand {
            NodeOperand::Node(inner) => Some((inner, nodes::property(side, inner)?)),
            _ => None,
        });
        for (index, (inner, text)) in properties.take(40).enumerate() {
            line.tokens.extend(lex(if index == 0 { "" } else { ", " }));
            let token = Token::new(Style::Metadata, shorten(&text, 64)).titled(nodes::content(side, inner));
            let is_it = |placed: &Placement| placed.content == Content::Property { node: inner, within: None };
            line.tokens.push(place(token, &is_it));
        }
        line.tokens.push(Token::new(Style::Metadata, "}"));
    }
    if let Some(location) = instruction.location {
        line.tokens.extend(lex(", "));
        let token = Token::new(Style::Comment, format!("!dbg {}", nodes::content(side, location)));
        line.tokens.push(place(token, &|placement| placement.content == Content::Node(location)));
    }
    line
}

/// An instruction without its attachments.
pub fn operation(side: &DiffSide, instruction: &Instruction) -> Line {
    let mut tokens = tokens(side, |out| side.printer.operation(instruction, out));
    let opcode = side.opcode(instruction);
    if let Some(token) = tokens.iter_mut().find(|token| token.text == opcode.as_str()) {
        token.style = Style::Keyword;
    }
    let lit = side.lit.instructions.contains(&instruction.id);
    Line { target: Some(Selection::Instruction(instruction.id)), lit, ..Line::new(tokens) }
}

/// A global's line, a debug record or a trip count.
pub fn template(side: &DiffSide, template: &str) -> Line {
    Line::new(tokens(side, |out| side.printer.template(template, out)))
}

pub fn block(side: &DiffSide, id: BlockId) -> Token {
    let token = Token::new(Style::Label, side.block_name(id)).selecting(Selection::Block(id));
    Token { lit: side.lit.blocks.contains(&id), ..token }
}

pub fn comma_separated(names: impl Iterator<Item = Token>) -> Vec<Token> {
    names.flat_map(|name| [Token::new(Style::Code, ", "), name]).skip(1).collect()
}

/// Makes a token stand for a placement: it selects the annotation, and shows its fate and meaning.
pub fn annotate(change: &Change, side: &DiffSide, carrier: Carrier, placement: &Placement, mut token: Token) -> Token {
    let event = change.event_at(side, placement.annotation, carrier);
    let entry = change.annotation(placement.annotation).and_then(|annotation| catalog::lookup(&annotation.key));
    let inert = placement.inert.then_some("Inert: LLVM does not read it here.");
    for more in [entry.map(|entry| entry.meaning), inert, event.map(|event| &*event.message)].into_iter().flatten() {
        token.title.extend(["\n", more]);
    }
    token.fate = event.map(|event| event.fate).filter(|&fate| fate != Fate::Deleted);
    token.lit = side.lit.annotations.contains(&placement.annotation);
    token.selecting(Selection::Annotation(placement.annotation))
}

fn tokens(side: &DiffSide, print: impl FnOnce(&mut dyn FnMut(Piece<'_>))) -> Vec<Token> {
    let mut tokens = Vec::new();
    print(&mut |piece| {
        let named = |style| Token::new(style, shorten(&side.names.spell(|out| out(piece)), MAX_WORD));
        match piece {
            _ if tokens.len() > MAX_TOKENS => {}
            Piece::Text(text) => lex_into(text, &mut tokens),
            Piece::Instruction(id) => {
                // The carriers of a selected annotation are lit as lines, but their uses are not.
                let lit = side.lit.annotations.is_empty() && side.lit.instructions.contains(&id);
                tokens.push(Token { lit, ..named(Style::Local).selecting(Selection::Instruction(id)) });
            }
            Piece::Block(id) => tokens.push(block(side, id)),
            Piece::Global(_) => {
                let token = named(Style::Global);
                let symbol = token.text.trim_start_matches('@').trim_matches('"');
                let title = Some(trail::demangle(symbol)).filter(|plain| plain != symbol);
                tokens.push(token.titled(title.unwrap_or_default()));
            }
            Piece::Argument(_) | Piece::Operand(_) => tokens.push(named(Style::Local)),
            Piece::Node(id) => {
                tokens.push(Token::new(Style::Metadata, nodes::summary(side, "", id)).titled(nodes::content(side, id)));
            }
            Piece::AttributeGroup(id) => {
                for word in lex(side.printer.tables.text(id)) {
                    tokens.push(Token { style: Style::Comment, ..word });
                }
            }
        }
    });
    if tokens.len() > MAX_TOKENS {
        tokens.push(Token::new(Style::Comment, " …"));
    }
    tokens
}

pub fn lex(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    lex_into(text, &mut tokens);
    tokens
}

/// Spaces and punctuation in a row are one token, and a line end is its own.
fn lex_into(text: &str, tokens: &mut Vec<Token>) {
    let mut follows_filler = false;
    for (kind, piece) in lexer::pieces(text) {
        if tokens.len() > MAX_TOKENS {
            return;
        }
        let is_filler = matches!(kind, Kind::Space | Kind::Punctuation) && piece != "\n";
        match tokens.last_mut() {
            Some(last) if is_filler && follows_filler && last.text.len() < MAX_WORD => last.text += piece,
            _ => tokens.push(Token::new(style_of(kind, piece), shorten(piece, MAX_WORD))),
        }
        follows_filler = is_filler;
    }
}

fn style_of(kind: Kind, text: &str) -> Style {
    match kind {
        Kind::Number | Kind::String => Style::Literal,
        // Values come as holes, so this names a struct.
        Kind::Local => Style::Type,
        Kind::Metadata | Kind::Global if text.ends_with('"') => Style::Literal,
        Kind::Metadata => Style::Metadata,
        Kind::Word if lexer::is_type(text) => Style::Type,
        Kind::Word if lexer::is_constant(text) => Style::Literal,
        Kind::Word if KEYWORDS.contains(&text) => Style::Keyword,
        _ => Style::Code,
    }
}

/// Marks the tokens that only one side has, by `key`, and says whether there are any. Notes do not count.
pub fn mark_changes(before: &mut [Token], after: &mut [Token], key: impl Fn(&Token) -> String) -> bool {
    let mut sides = [before, after].map(|side| side.iter_mut().filter(|token| is_code(token)).collect::<Vec<_>>());
    let [old, new] = sides.each_ref().map(|side| side.iter().map(|token| key(token)).collect::<Vec<_>>());
    for op in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
        let (tag, old, new) = op.as_tag_tuple();
        for (side, range) in sides.iter_mut().zip([old, new]) {
            side[range].iter_mut().for_each(|token| token.changed = tag != similar::DiffTag::Equal);
        }
    }
    old != new
}

pub fn is_code(token: &Token) -> bool {
    !matches!(token.style, Style::Note | Style::Chip | Style::Good | Style::Warning)
}
