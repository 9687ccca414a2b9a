//! Which changes a pragma speaks of.

use crate::verdict::hint::{Ask, Change, Origin};

/// Each ask, with the part of the pragma that makes it. Several clauses about one change are one ask.
pub(super) fn asks(pragma: &str) -> Vec<(Ask, String)> {
    let words = pragma.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).skip(1).collect();
    let whole = |ask| vec![(ask, pragma.to_owned())];
    let unknown = |own: &str| whole(Ask::Unknown(own.into()));
    match words[..] {
        ["unroll" | "nounroll", ..] | ["GCC", "unroll" | "nounroll", ..] => {
            whole(Ask::Loop(Change::Unroll, Origin::Clang))
        }
        ["unroll_and_jam" | "nounroll_and_jam", ..] => whole(Ask::Loop(Change::UnrollAndJam, Origin::Clang)),
        ["clang", "loop", ..] => loop_clauses(pragma),
        ["omp", "unroll", ..] => whole(Ask::Loop(Change::Unroll, Origin::OpenMp)),
        ["omp", "tile", ..] => whole(Ask::Tile),
        ["omp", "declare" | "ordered", ..] => Vec::new(),
        ["omp", ..] if words.contains(&"simd") => {
            let origin = if words.contains(&"simdlen") { Origin::OpenMp } else { Origin::OpenMpAnyWidth };
            let own = clauses(pragma).filter(|&(name, _)| name == "nontemporal");
            let own = own.map(|(_, clause)| (Ask::NontemporalClause, clause.to_owned()));
            whole(Ask::Loop(Change::Vectorize, origin)).into_iter().chain(own).collect()
        }
        ["omp", directive, ..] if is_near(directive, "simd") => unknown("omp simd"),
        ["omp" | "acc" | "message" | "region" | "mark", ..] | ["clang" | "GCC", "diagnostic", ..] => Vec::new(),
        ["GCC", "ivdep"] | ["ivdep"] | ["loop", "ivdep"] => unknown("clang loop vectorize(assume_safety)"),
        ["simd", ..] | ["vector", "always", ..] => unknown("clang loop vectorize(enable)"),
        ["GCC", "novector"] | ["novector"] | ["loop", "no_vector"] => unknown("clang loop vectorize(disable)"),
        _ => intended(pragma, &words).map_or(Vec::new(), |own| unknown(&own)),
    }
}

const CLAUSES: &[(&str, Option<Change>)] = &[
    ("vectorize", Some(Change::Vectorize)),
    ("vectorize_width", Some(Change::Vectorize)),
    ("vectorize_predicate", None),
    ("interleave", Some(Change::Interleave)),
    ("interleave_count", Some(Change::Interleave)),
    ("unroll", Some(Change::Unroll)),
    ("unroll_count", Some(Change::Unroll)),
    ("distribute", Some(Change::Distribute)),
    ("pipeline", Some(Change::Pipeline)),
    ("pipeline_initiation_interval", Some(Change::Pipeline)),
];

fn loop_clauses(pragma: &str) -> Vec<(Ask, String)> {
    let mut asks: Vec<(Ask, String)> = Vec::new();
    for (name, clause) in clauses(pragma) {
        let Some((_, change)) = CLAUSES.iter().find(|(known, _)| *known == name) else { continue };
        let ask = change.map_or(Ask::Predicate, |change| Ask::Loop(change, Origin::Clang));
        match asks.iter_mut().find(|(earlier, _)| *earlier == ask) {
            Some((_, text)) => text.extend([" ", clause]),
            None => asks.push((ask, format!("#pragma clang loop {clause}"))),
        }
    }
    asks
}

/// Each `name(…)`: its name, and all of it.
fn clauses(pragma: &str) -> impl Iterator<Item = (&str, &str)> {
    let (mut depth, mut name) = (0_usize, 0..0);
    pragma.char_indices().filter_map(move |(at, c)| {
        match c {
            '(' if depth == 0 => {
                let before = pragma[..at].trim_end();
                name = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len()..before.len();
                depth = 1;
            }
            '(' => depth += 1,
            ')' if depth > 0 => {
                depth -= 1;
                return (depth == 0).then(|| (&pragma[name.clone()], &pragma[name.start..=at]));
            }
            _ => {}
        }
        None
    })
}

/// The loop pragma that one with a word missing or mistyped was meant to be.
fn intended(pragma: &str, words: &[&str]) -> Option<String> {
    let mended = clauses(pragma).filter_map(|(name, clause)| {
        let known = CLAUSES.iter().map(|&(known, _)| known).filter(|known| is_near(name, known));
        Some(clause.replacen(name, known.min_by_key(|known| strsim::damerau_levenshtein(name, known))?, 1))
    });
    let mended: Vec<_> = mended.collect();
    let takes_count =
        |clause: &String| clause.strip_prefix("unroll(").is_some_and(|rest| rest.starts_with(char::is_numeric));
    if !mended.is_empty() && !mended.iter().any(takes_count) {
        return Some(format!("clang loop {}", mended.join(" ")));
    }
    let meant = [
        ("nounroll", "nounroll"),
        ("unroll", "unroll"),
        ("unroll_and_jam", "unroll_and_jam"),
        ("vectorize", "clang loop vectorize(enable)"),
        ("simd", "omp simd"),
    ];
    let pairs = words.iter().take(3).flat_map(|word| meant.map(|(known, own)| (*word, known, own)));
    let near = pairs.filter(|(word, known, _)| is_near(word, known));
    near.min_by_key(|(word, known, _)| strsim::damerau_levenshtein(word, known)).map(|(.., own)| own.into())
}

fn is_near(word: &str, known: &str) -> bool {
    word.len() < 40 && strsim::damerau_levenshtein(&word.to_ascii_lowercase(), known) <= 1 + known.len() / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_has_its_own_clauses() {
        let found = asks("#pragma clang loop vectorize(enable) unroll_count((N)/2) vectorize_width (4)");
        let texts: Vec<_> = found.iter().map(|(_, text)| text.trim_start_matches("#pragma clang loop ")).collect();
        assert_eq!(texts, ["vectorize(enable) vectorize_width (4)", "unroll_count((N)/2)"]);
    }

    #[test]
    fn a_slip_is_told_what_it_meant() {
        for (typed, meant) in [
            ("clang vectorize(disable)", "clang loop vectorize(disable)"),
            ("clnag loop vectorise_width(4)", "clang loop vectorize_width(4)"),
            ("unrol 4", "unroll"),
            ("no_unroll", "nounroll"),
            ("omp smid", "omp simd"),
        ] {
            assert_eq!(asks(&format!("#pragma {typed}"))[0].0, Ask::Unknown(meant.into()));
        }
        for other in ["omp parallel for", "omp distribute", "clang fp contract(fast)", "GCC diagnostic pop"] {
            assert_eq!(asks(&format!("#pragma {other}")), []);
        }
    }
}
