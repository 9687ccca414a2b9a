//! Shortens a loop's fact that lists many instructions or blocks. What changed or is selected is the last to go.

use api::step_view::{Line, Mark, Style, Token};

const MAX_INSTRUCTIONS: usize = 6;
const MAX_BLOCKS: usize = 10;

/// Takes one side of a fact, with its changes marked.
pub fn abridge(lines: Vec<Line>) -> Vec<Line> {
    let instructions: Vec<_> = (lines.iter().filter(|line| line.target.is_some()))
        .map(|line| Member { changed: line.mark != Mark::Same, lit: line.lit })
        .collect();
    let Some((kept, rest)) = choose(&instructions, MAX_INSTRUCTIONS) else {
        return lines.into_iter().map(abridge_blocks).collect();
    };
    let mut kept = kept.into_iter();
    let mut lines: Vec<_> =
        lines.into_iter().filter(|line| line.target.is_none() || kept.next() == Some(true)).collect();
    let end = lines.iter().rposition(|line| line.target.is_some()).map_or(0, |last| last + 1);
    lines.insert(end, Line::new(vec![rest]));
    lines
}

fn abridge_blocks(line: Line) -> Line {
    let names = || line.tokens.iter().filter(|token| token.style == Style::Label);
    let is_list = line.tokens.iter().all(|token| token.style == Style::Label || token.text == ", ");
    let blocks: Vec<_> = names().map(|name| Member { changed: name.changed, lit: name.lit }).collect();
    let Some((kept, rest)) = choose(&blocks, MAX_BLOCKS).filter(|_| is_list) else { return line };
    let kept = names().zip(kept).filter(|(_, is_kept)| *is_kept);
    let tokens =
        kept.flat_map(|(name, _)| [Token::new(Style::Code, ", "), name.clone()]).skip(1).chain([rest]).collect();
    Line { tokens, ..line }
}

struct Member {
    changed: bool,
    lit: bool,
}

/// Which members stay, and the note that counts the others. A note is no shorter than a single member.
fn choose(members: &[Member], limit: usize) -> Option<(Vec<bool>, Token)> {
    if members.len() <= limit + 1 {
        return None;
    }
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&index| (!members[index].lit, !members[index].changed));
    let (mut kept, rest) = (vec![true; members.len()], &order[limit..]);
    rest.iter().for_each(|&index| kept[index] = false);
    let note = match rest.iter().filter(|&&index| members[index].changed).count() {
        0 => format!("and {} more", rest.len()),
        changed => format!("and {} more, {changed} of them changed", rest.len()),
    };
    Some((kept, Token::new(Style::Note, note)))
}
