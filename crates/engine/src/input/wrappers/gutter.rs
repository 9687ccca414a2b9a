//! A column before the code: line numbers from an editor, `cat -n` or `grep -n`, or the times in a CI log.

use super::prefixed_code;
use crate::input::document::Document;

pub(super) fn remove(document: &mut Document) -> bool {
    numbers_above_lines(document) || numbers_before_lines(document) || timestamps(document)
}

fn numbers_before_lines(document: &mut Document) -> bool {
    let numbers: Vec<_> = document.lines().map(|line| numbered(line).map(|(number, _)| number)).collect();
    // IR's numbered labels rise too, but never on line after line.
    let rising = numbers.windows(2).filter(|pair| matches!(pair, [Some(a), Some(b)] if a + 1 == *b)).count();
    let count = numbers.iter().flatten().count();
    if rising == 0 || rising * 2 < count {
        return false;
    }
    let Some(lengths) = prefixed_code(document, |line| numbered(line).map(|(_, length)| length)) else { return false };
    // The spaces that every line has after its number are the gutter's; a diff's marks must come out in column one.
    let rests = document.lines().zip(&lengths).filter_map(|(line, length)| Some(&line[(*length)?..]));
    let padding = rests.filter(|rest| !rest.trim().is_empty()).map(leading_spaces).min().unwrap_or(0);
    for (index, length) in lengths.iter().enumerate() {
        if let Some(length) = *length {
            document.cut_start(index, length + padding.min(leading_spaces(&document.line(index)[length..])));
        }
    }
    document.note_repair(lengths.iter().position(Option::is_some).unwrap_or(0), "Removed line numbers.");
    true
}

/// A table copied from a web page gives each number a line of its own: all of them first, or each above its line.
fn numbers_above_lines(document: &mut Document) -> bool {
    let numbers = document.lines().enumerate().filter_map(|(index, line)| Some((index, line.trim().parse().ok()?)));
    let numbers: Vec<(usize, u32)> = numbers.collect();
    let is_series = numbers.windows(2).all(|pair| pair[0].1.checked_add(1) == Some(pair[1].1));
    let written = document.lines().filter(|line| !line.trim().is_empty()).count();
    if numbers.len() < 3 || !is_series || numbers.len() * 3 < written {
        return false;
    }
    numbers.iter().for_each(|&(index, _)| document.clear(index..index + 1));
    document.note_repair(numbers[0].0, "Removed line numbers.");
    true
}

fn timestamps(document: &mut Document) -> bool {
    let Some(lengths) = prefixed_code(document, timestamp) else { return false };
    for (index, length) in lengths.iter().enumerate() {
        document.cut_start(index, length.unwrap_or(0));
    }
    document.note_repair(lengths.iter().position(Option::is_some).unwrap_or(0), "Removed a log's timestamps.");
    true
}

/// The number that starts a line, and where its separator ends.
fn numbered(line: &str) -> Option<(u64, usize)> {
    let start = line.trim_start();
    let digits = start.bytes().take_while(u8::is_ascii_digit).count();
    let number = start[..digits].parse::<u32>().ok()?;
    let rest = &start[digits..];
    let barred = rest.trim_start().strip_prefix(['|', '│']);
    let rest = match barred.or_else(|| rest.strip_prefix([':', '.', ')', '\t'])) {
        Some(rest) => rest,
        None if rest.is_empty() || rest.starts_with(char::is_whitespace) => rest,
        None => return None,
    };
    Some((number.into(), line.len() - rest.len()))
}

/// `2026-01-31T10:00:00.1234567Z ` or `[10:00:00] `.
fn timestamp(line: &str) -> Option<usize> {
    if !line.starts_with(|c: char| c == '[' || c.is_ascii_digit()) {
        return None;
    }
    let stamp = line.split(' ').next()?;
    let is_time =
        stamp.matches(':').count() >= 2 && stamp.chars().all(|c| c.is_ascii_digit() || "[]-+:.TZ".contains(c));
    is_time.then(|| line.len().min(stamp.len() + 1))
}

fn leading_spaces(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b' ').count()
}
