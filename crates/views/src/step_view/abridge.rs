//! Shortens a long list that stands on both sides. What changed or is selected is the last to go.

use api::step_view::{Line, Mark, Style, Token};

use super::code;

const MAX_INSTRUCTIONS: usize = 6;
const MAX_BLOCKS: usize = 10;
/// So many unchanged members stay however many changed, so that no side is empty.
const MIN_UNCHANGED: usize = 2;

#[derive(Clone, Copy)]
pub struct Member {
    pub mark: Mark,
    pub lit: bool,
}

/// What stays of one side.
pub struct Choice {
    is_kept: Vec<bool>,
    /// The note that counts the others.
    pub rest: Option<Token>,
}

impl Choice {
    pub fn kept<T>(&self, members: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        members.into_iter().zip(&self.is_kept).filter_map(|(member, is_kept)| is_kept.then_some(member))
    }
}

/// Keeps about `limit` members of each side. The unchanged ones are the same on both, or they would look changed.
pub fn choose(sides: &[Vec<Member>], limit: usize) -> Vec<Choice> {
    let changed = |members: &Vec<Member>| members.iter().filter(|member| member.mark != Mark::Same).count();
    let most_unchanged = limit.saturating_sub(sides.iter().map(changed).max().unwrap_or(0)).max(MIN_UNCHANGED);
    // A note is no shorter than a single member.
    let is_long = sides.iter().any(|members| members.len() > limit + 1);
    let choice = |members: &Vec<Member>| {
        let mut order: Vec<usize> = (0..members.len()).filter(|_| is_long).collect();
        // What came or went says more than what was only edited.
        order.sort_by_key(|&index| (!members[index].lit, members[index].mark == Mark::Changed));
        let (same, changed): (Vec<_>, Vec<_>) = order.into_iter().partition(|&index| members[index].mark == Mark::Same);
        let (same, changed) =
            (same.get(most_unchanged..).unwrap_or_default(), changed.get(limit..).unwrap_or_default());
        let mut is_kept = vec![true; members.len()];
        same.iter().chain(changed).for_each(|&index| is_kept[index] = false);
        let rest = match (same.len(), changed.len()) {
            (0, 0) => None,
            (same, 0) => Some(format!("and {same} more")),
            (same, changed) => Some(format!("and {} more, {changed} of them changed", same + changed)),
        };
        Choice { is_kept, rest: rest.map(|note| Token::new(Style::Note, note)) }
    };
    sides.iter().map(choice).collect()
}

/// Takes the sides of a loop's fact, with their changes marked. A line that has a target is an instruction.
pub fn instructions(sides: &mut [Vec<Line>]) {
    let members = |lines: &Vec<Line>| {
        lines
            .iter()
            .filter(|line| line.target.is_some())
            .map(|line| Member { mark: line.mark, lit: line.lit })
            .collect()
    };
    let choices = choose(&sides.iter().map(members).collect::<Vec<_>>(), MAX_INSTRUCTIONS);
    for (lines, Choice { is_kept, rest }) in sides.iter_mut().zip(choices) {
        let mut is_kept = is_kept.into_iter();
        lines.retain(|line| line.target.is_none() || is_kept.next() == Some(true));
        let end = lines.iter().rposition(|line| line.target.is_some()).map_or(0, |last| last + 1);
        lines.splice(end..end, rest.map(|rest| Line::new(vec![rest])));
    }
}

/// As [`instructions`], for a fact that is one line of blocks' names.
pub fn blocks(sides: &mut [Vec<Line>]) {
    fn names(lines: &[Line]) -> impl Iterator<Item = &Token> {
        let is_list = |line: &&Line| line.tokens.iter().all(|token| token.style == Style::Label || token.text == ", ");
        lines.first().filter(is_list).into_iter().flat_map(|line| &line.tokens).filter(|it| it.style == Style::Label)
    }
    let member = |name: &Token| Member { mark: if name.changed { Mark::Changed } else { Mark::Same }, lit: name.lit };
    let members: Vec<_> = sides.iter().map(|lines| names(lines).map(member).collect()).collect();
    for (lines, choice) in sides.iter_mut().zip(choose(&members, MAX_BLOCKS)) {
        let Some(rest) = choice.rest.clone() else { continue };
        lines[0].tokens = code::comma_separated(choice.kept(names(lines)).cloned());
        lines[0].tokens.push(rest);
    }
}
