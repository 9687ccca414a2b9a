//! Finds the names in a query that stand for nothing. Such a query has no rows, so `not …` and `count(…) == 0` hold
//! of it whatever LLVM does.

use ir::Opcode;
use model::catalog;
use model::rule::glob_matches;
use trail::Trail;

use crate::condition::{Anchor, Moment, Query, Test};
use crate::{Error, Tracer};

/// Steps that no `-passes=` names.
const OTHER_STEPS: &[&str] = &["rule", "cgscc", "loop"];

/// A sentence for each fault. `trails` are the runs that the query is meant for.
pub(super) fn unknown(query: &Query, trails: &[&Trail], tracer: &dyn Tracer) -> Result<Vec<String>, Error> {
    let mut faults = Vec::new();
    if let Some(moment @ (Moment::Before(anchor) | Moment::After(anchor))) = &query.at {
        match anchor {
            Anchor::Pass(pass) => faults.extend(misspelt("pass", pass, trails, tracer)?),
            Anchor::Row(inner) => faults.extend(unknown(inner, trails, tracer)?),
        }
        let steps = trails.iter().map(|trail| moment.step(trail)).collect::<Result<Vec<_>, _>>()?;
        if faults.is_empty() && steps.iter().all(Option::is_none) {
            faults.push(match anchor {
                Anchor::Pass(pass) => format!("`{pass}` does not run here, so there is no IR before or after it"),
                Anchor::Row(_) => "the query after `at=` finds no step".to_owned(),
            });
        }
    }
    for filter in &query.filters {
        let Test::Words { globs, .. } = &filter.test else { continue };
        for glob in globs {
            faults.extend(misspelt(filter.field, glob, trails, tracer)?);
        }
    }
    Ok(faults)
}

/// What is wrong with `glob` as a value of `field`.
pub(super) fn misspelt(
    field: &str,
    glob: &str,
    trails: &[&Trail],
    tracer: &dyn Tracer,
) -> Result<Option<String>, Error> {
    let fits = |name: &str| glob_matches(glob, name);
    let outlines = trails.iter().map(|trail| trail.outline()).collect::<Result<Vec<_>, _>>()?;
    let (is_known, fault) = match field {
        "opcode" | "contains" | "uses" | "feeds" => {
            (Opcode::WORDS.iter().any(|word| fits(word)), format!("LLVM has no opcode `{glob}`"))
        }
        "pass" => {
            let ran = outlines.iter().flat_map(|outline| &outline.passes).map(|pass| &*pass.name);
            let llvm = trails.first().and_then(|trail| trail.run().request.llvm);
            let is_known =
                ran.chain(OTHER_STEPS.iter().copied()).any(fits) || tracer.passes(llvm)?.iter().any(|name| fits(name));
            (is_known, format!("LLVM has no pass `{glob}`"))
        }
        "function" => {
            let is_known = outlines.iter().flat_map(|outline| &outline.globals).any(|global| fits(&global.name));
            (is_known, format!("the input has no function `{glob}`"))
        }
        "key" | "has" => {
            let ledgers = trails.iter().map(|trail| trail.ledger()).collect::<Result<Vec<_>, _>>()?;
            let present = ledgers.iter().flat_map(|ledger| &ledger.annotations).map(|annotation| &*annotation.key);
            let is_known = catalog::all().map(|entry| entry.key).any(fits) || { present }.any(fits);
            (is_known, format!("the key `{glob}` is not in the input, and is none of LLVM's"))
        }
        _ => return Ok(None),
    };
    Ok((!is_known).then_some(fault))
}
