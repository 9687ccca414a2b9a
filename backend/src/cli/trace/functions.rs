//! `--function`: a report on some functions alone. LLVM still runs on the whole module, or its result would differ.

use std::collections::HashSet;

use ir::GlobalKind;
use model::ledger::Outline;
use model::report::Report;
use model::rule::glob_matches;

/// Keeps what began in one of the functions, wherever it was inlined, and what came into one from elsewhere.
pub fn keep(report: &mut Report, outline: &Outline, patterns: &[String]) -> Result<(), String> {
    let defined = || outline.globals.iter().filter(|global| global.kind == GlobalKind::Definition);
    let mut names = HashSet::new();
    for pattern in patterns {
        let matching: Vec<_> = defined().filter(|global| is_named(&global.name, pattern)).collect();
        if matching.is_empty() {
            let mut known: Vec<_> = defined().take(20).map(|global| trail::demangle(&global.name)).collect();
            known.extend(defined().nth(20).map(|_| "…".into()));
            return Err(format!("no function is named `{pattern}`; the input defines: {}", known.join(", ")));
        }
        names.extend(matching.into_iter().map(|global| global.name.as_str()));
    }
    let is_kept = |function: &String| names.contains(function.as_str());

    let own: HashSet<_> =
        report.annotations.iter().filter(|entry| is_kept(&entry.function)).map(|entry| entry.id).collect();
    report.events.retain(|event| is_kept(&event.function) || own.contains(&event.annotation));
    report
        .findings
        .retain(|finding| is_kept(&finding.function) || finding.annotation.is_some_and(|id| own.contains(&id)));

    let in_events = report.events.iter().flat_map(|event| [Some(event.annotation), event.became]);
    let in_findings = report.findings.iter().map(|finding| finding.annotation);
    let named: HashSet<_> = in_events.chain(in_findings).flatten().chain(own).collect();
    report.annotations.retain(|entry| named.contains(&entry.id));

    let in_findings = report.findings.iter().flat_map(|finding| finding.loops.iter().copied());
    let loops: HashSet<_> = report.annotations.iter().filter_map(|entry| entry.in_loop).chain(in_findings).collect();
    report.loops.retain(|entry| is_kept(&entry.function) || loops.contains(&entry.id));

    // A pragma that never reached the IR belongs to the function that starts last before it.
    let owner = |line| {
        defined().filter(|global| global.line.is_some_and(|start| start <= line)).max_by_key(|global| global.line)
    };
    let is_own_line = |line| owner(line).is_none_or(|global| is_kept(&global.name));
    report.verdicts.retain(|verdict| match (verdict.annotation, &verdict.function) {
        (Some(id), _) => named.contains(&id),
        (None, Some(function)) => is_kept(function),
        (None, None) => !verdict.in_header && is_own_line(verdict.line),
    });
    report.notes.retain(|note| note.kind != model::NoteKind::PragmaIgnored || note.line.is_none_or(is_own_line));
    Ok(())
}

/// `ns::f(int)` answers to its mangled name, to that, to `ns::f` and to `f`.
pub fn is_named(mangled: &str, pattern: &str) -> bool {
    let pattern = pattern.trim_start_matches('@');
    let readable = trail::demangle(mangled);
    let qualified = readable.split(['(', '<']).next().unwrap_or(&readable).rsplit(' ').next().unwrap_or(&readable);
    let bare = qualified.rsplit("::").next().unwrap_or(qualified);
    [mangled, &readable, qualified, bare].iter().any(|name| glob_matches(pattern, name))
}
