//! Pairs the lines of two sides, marks what differs, and wraps what is too long.

use api::place::Selection;
use api::step_view::{Line, Mark, Style, Token};

use super::change::Change;
use super::code;

/// A line on either side or both.
pub type Pair = [Option<Line>; 2];

/// What a token is compared by. Values and blocks go by identity, so renumbering changes nothing.
pub fn token_key(change: &Change, token: &Token) -> String {
    let (before, after) = (&change.before, &change.after);
    match token.target {
        Some(Selection::Instruction(id)) if before.holds(id) && after.holds(id) => format!("\x01i{id}"),
        Some(Selection::Block(id)) if before.state.block(id).and(after.state.block(id)).is_some() => {
            format!("\x01b{id}")
        }
        // A title starts with the whole content, which the text may cut short.
        _ if token.style == Style::Metadata => {
            format!("{}{}", token.text, token.title.lines().next().unwrap_or_default())
        }
        _ => token.text.clone(),
    }
}

/// Aligns two short lists of lines by their content.
pub fn pair(before: Vec<Line>, after: Vec<Line>, key: &dyn Fn(&Token) -> String) -> Vec<Pair> {
    let keys = |lines: &[Line]| -> Vec<Vec<String>> {
        lines.iter().map(|line| line.tokens.iter().filter(|token| code::is_code(token)).map(key).collect()).collect()
    };
    let ops = similar::capture_diff_slices(similar::Algorithm::Myers, &keys(&before), &keys(&after));
    let (mut before, mut after) = (before.into_iter(), after.into_iter());
    let mut pairs = Vec::new();
    for op in ops {
        let (old, new) = (op.old_range().len(), op.new_range().len());
        for index in 0..old.max(new) {
            let mut pair =
                [(index < old).then(|| before.next()).flatten(), (index < new).then(|| after.next()).flatten()];
            match &mut pair {
                _ if op.tag() == similar::DiffTag::Equal => {}
                [Some(old), Some(new)] => {
                    code::mark_changes(&mut old.tokens, &mut new.tokens, key);
                    (old.mark, new.mark) = (Mark::Changed, Mark::Changed);
                }
                [Some(old), None] => old.mark = Mark::Removed,
                [_, new] => new.iter_mut().for_each(|new| new.mark = Mark::Added),
            }
            pairs.push(pair);
        }
    }
    pairs
}

/// The two sides of a section with their differences marked, and whether there are any.
pub fn compare(change: &Change, before: Vec<Line>, after: Vec<Line>) -> (Vec<Vec<Line>>, bool) {
    let mut sides = vec![Vec::new(), Vec::new()];
    for pair in pair(before, after, &|token| token_key(change, token)) {
        sides.iter_mut().zip(pair).for_each(|(side, line)| side.extend(line));
    }
    let differs = sides.iter().flatten().any(|line: &Line| line.mark != Mark::Same);
    sides.iter_mut().flatten().for_each(join_tokens);
    (sides, differs)
}

/// Cuts a line at the breaks that LLVM prints, as in a switch.
pub fn unfold(mut line: Line) -> Vec<Line> {
    let tokens = std::mem::take(&mut line.tokens);
    if !tokens.iter().any(|token| token.text == "\n") {
        return vec![Line { tokens, ..line }];
    }
    let part = |(index, tokens): (usize, &[Token])| {
        let mut tokens = tokens.to_vec();
        // LLVM's own indentation of the first line is not stored, but that of the others is.
        if let Some(first) = tokens.first_mut().filter(|first| index > 0 && first.text.starts_with("  ")) {
            first.text.drain(..2);
        }
        Line { tokens, ..line.clone() }
    };
    tokens.split(|token| token.text == "\n").enumerate().map(part).collect()
}

/// Lines after the first are indented further, and are `depth` 3 or more.
pub fn wrap(mut line: Line, columns: usize) -> Vec<Line> {
    let width = |token: &Token| match code::is_code(token) {
        true => token.text.chars().count() + 2 * usize::from(token.fate.is_some()),
        false => token.text.chars().count() + 3,
    };
    let mut used = 2 * line.depth as usize;
    if used + line.tokens.iter().map(width).sum::<usize>() <= columns {
        return vec![line];
    }
    // What is left of a line after its indent, and beside a fate's icon or a note's margin.
    let longest = columns.saturating_sub(12).max(8);
    let tokens: Vec<Token> =
        std::mem::take(&mut line.tokens).into_iter().flat_map(|token| cut(token, longest)).collect();
    let mut lines = vec![line.clone()];
    for (index, token) in tokens.iter().enumerate() {
        // Punctuation stays with the word before it, and a type with the value after it.
        let is_word = token.style != Style::Code || token.text.starts_with(char::is_alphabetic);
        let is_bound = index > 1 && tokens[index - 2].style == Style::Type && tokens[index - 1].text == " ";
        let rest = tokens.get(index + 1..index + 3).filter(|_| token.style == Style::Type).unwrap_or_default();
        let needed = width(token) + rest.iter().map(width).sum::<usize>();
        let is_good_place = is_word && !is_bound && used > 12 && token.text.trim().len() > 1;
        if used + width(token) > columns || is_good_place && used + needed + 2 > columns {
            lines.push(Line { depth: 3, ..line.clone() });
            used = 6;
        }
        used += width(token);
        lines.last_mut().into_iter().for_each(|last| last.tokens.push(token.clone()));
    }
    lines
}

/// A token in pieces of at most `longest` characters, which end at a space where they can.
fn cut(token: Token, longest: usize) -> Vec<Token> {
    let (mut pieces, mut rest) = (Vec::new(), token.text.as_str());
    while !rest.is_empty() {
        let limit = rest.char_indices().nth(longest).map(|(limit, _)| limit);
        let end = limit.map_or(rest.len(), |limit| rest[..limit].rfind(' ').map_or(limit, |space| space + 1));
        let fate = token.fate.filter(|_| pieces.is_empty());
        pieces.push(Token { text: rest[..end].to_owned(), fate, ..token.clone() });
        rest = &rest[end..];
    }
    pieces
}

/// Joins neighbours that look and act the same, which leaves the page fewer elements to draw.
pub fn join_tokens(line: &mut Line) {
    let is_plain = |token: &Token| {
        code::is_code(token) && token.target.is_none() && token.step.is_none() && token.title.is_empty()
    };
    line.tokens.dedup_by(|next, last| {
        let alike = (next.style == last.style || next.text == " ") && next.changed == last.changed;
        let joined = alike && is_plain(next) && is_plain(last);
        if joined {
            last.text.push_str(&next.text);
        }
        joined
    });
}
