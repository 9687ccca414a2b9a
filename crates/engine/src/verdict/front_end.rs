//! Verdicts that clang settles by itself: on hints that leave no annotation in the IR, by design or not.

use std::collections::{BTreeSet, HashMap};

use ir::{Position, Tables};
use model::GlobalId;
use model::location::plain_path;
use model::verdict::Outcome;

use super::hint::{Ask, Change, Declared, Hint, Origin};
use super::observer::Input;
use super::{Decision, Evidence};

/// The lines that clang generated code for, by file.
#[derive(Default)]
pub(super) struct Emitted(HashMap<String, Vec<Function>>);

struct Function {
    id: GlobalId,
    declared_at: u32,
    lines: BTreeSet<u32>,
    has_noalias: bool,
}

impl Emitted {
    pub fn new(input: &Input, tables: &Tables) -> Self {
        let mut emitted = Emitted::default();
        for (id, header, locations) in &input.functions {
            let Some(declared) = header.metadata.iter().find_map(|attached| tables.source_line(attached.node)) else {
                continue;
            };
            let lines = locations.iter().filter_map(|&node| tables.source_line(node));
            let mut parameters =
                header.attributes.iter().filter(|each| matches!(each.position, Position::Parameter(_)));
            emitted.0.entry(plain_path(declared.file)).or_default().push(Function {
                id: *id,
                declared_at: declared.line,
                lines: lines.filter(|own| own.file == declared.file).map(|own| own.line).collect(),
                has_noalias: parameters.any(|each| tables.text(each.name) == "noalias"),
            });
        }
        emitted
    }
}

impl Evidence<'_> {
    /// `None` for a hint that is no part of this file's code, as most of a header's are not.
    pub(super) fn without_annotation(&self, hint: &Hint) -> Option<Decision> {
        let functions = || self.emitted.0.get(hint.file.as_ref().unwrap_or(&self.main_file)).into_iter().flatten();
        let with_code = functions().find(|function| function.lines.range(hint.extent.clone()).next().is_some());
        let spans =
            |function: &&Function| function.declared_at <= hint.line && function.lines.last() >= Some(&hint.line);
        let around = with_code.or_else(|| functions().filter(spans).max_by_key(|function| function.declared_at));
        let decision = match &hint.ask {
            Ask::Restrict(Declared::Parameter) => {
                let function =
                    functions().find(|function| function.has_noalias && hint.lines.contains(&function.declared_at))?;
                return Some(
                    Decision::new(Outcome::Applied, None, "Clang passed it on as `noalias`.").in_function(function.id),
                );
            }
            Ask::Restrict(Declared::Local) if around.is_none() => return None,
            Ask::Restrict(declared) => self.ignored_restrict(hint, *declared),
            Ask::Annotate(text) if let Some(decision) = self.annotation_string(text) => decision,
            Ask::Assume { may_have_effects } if around.is_some() && (*may_have_effects || self.was_warned_of(hint)) => {
                ignored("clang discards an assumption whose condition may have side effects, as any call may.")
            }
            _ if with_code.is_some() => self.left_out(hint)?,
            // The pragma of this clause has a verdict that says the same.
            Ask::NontemporalClause => return None,
            _ if hint.file.is_some() => return None,
            ask if ask.kind() == model::verdict::HintKind::Loop && around.is_none() => {
                ignored("clang generated no such loop. It may be in a function or template that nothing uses.")
            }
            _ => Decision::new(
                Outcome::Removed,
                None,
                "Clang generated no code for it: it is a constant, or nothing uses it.",
            ),
        };
        Some(Decision { function: around.map(|function| function.id), ..decision })
    }

    /// Why clang emitted the code, and nothing for the hint.
    fn left_out(&self, hint: &Hint) -> Option<Decision> {
        let openmp = self.run.request.flags.iter().rfind(|flag| flag.contains("-fopenmp") || *flag == "-fno-openmp");
        let has_openmp = self.has_flag(|flag| flag == "-fopenmp" || flag.starts_with("-fopenmp="));
        let is_expectation = matches!(hint.ask, Ask::Expect | Ask::Likely { .. } | Ask::Unpredictable);
        Some(match &hint.ask {
            Ask::Unknown(own) => Decision::new(
                Outcome::Ignored,
                None,
                format!("Clang does not know this pragma, and skips it. Its own is `#pragma {own}`."),
            ),
            Ask::Tile if openmp.is_some() && self.is_tiled(hint) => {
                Decision::new(Outcome::Applied, None, "Clang tiled the loops itself.")
            }
            Ask::Tile | Ask::Loop(Change::Unroll, Origin::OpenMp) if !has_openmp => {
                ignored("clang skips this OpenMP pragma without `-fopenmp`.").cured_by("-fopenmp")
            }
            Ask::Loop(_, Origin::OpenMp | Origin::OpenMpAnyWidth)
                if openmp.is_none_or(|flag| flag == "-fno-openmp") =>
            {
                ignored("clang skips OpenMP pragmas without `-fopenmp-simd`.").cured_by("-fopenmp-simd")
            }
            Ask::NontemporalClause if openmp.is_none() => return None,
            Ask::NontemporalClause => ignored("clang marked no access in the loop as non-temporal."),
            Ask::Likely { labels_branch: false } => ignored(
                "clang heeds it only before a `case` label, or on the statement that is a branch of a plain `if` or the \
                 body of a `for` or `while`, and not on one inside that.",
            ),
            _ if is_expectation && self.is_unoptimized() => ignored("clang leaves it out at `-O0`.").cured_by("-O2"),
            Ask::Likely { .. } if self.observer.contents.is_some() => Decision::new(
                Outcome::Refused,
                None,
                "The profile overrode it: clang gave the branch the profile's counts.",
            ),
            Ask::Likely { .. } => ignored("its condition is a constant, or the other branch has the same attribute."),
            Ask::Unpredictable => ignored(
                "clang marks only the branch or `switch` whose whole condition it is, and here it made none, or a `select` \
                 with no mark.",
            ),
            Ask::Assume { .. } if hint.text.starts_with("assume") && self.run.major_version() < Some(19) => {
                ignored("clang knows this attribute from version 19 on. `__builtin_assume` is older.")
            }
            Ask::Loop(..) | Ask::Predicate | Ask::CodeAlign | Ask::Tile if self.loops_at(hint).next().is_some() => {
                ignored("clang put nothing on this loop for it. Another pragma on the loop may override it.")
            }
            Ask::Loop(..) => {
                Decision::new(Outcome::Removed, None, "Clang made no loop of it, as a condition is a constant.")
            }
            _ => Decision::new(
                Outcome::Removed,
                None,
                "Clang left it out with its code, by a condition that is a constant.",
            ),
        })
    }

    /// Tiling makes two loops of one, and both are at its line.
    fn is_tiled(&self, hint: &Hint) -> bool {
        let functions: Vec<_> = self.loops_at(hint).map(|entry| entry.function).collect();
        functions.windows(2).any(|pair| pair[0] == pair[1])
    }

    fn loops_at(&self, hint: &Hint) -> impl Iterator<Item = &model::ledger::LoopEntry> {
        let ids = self.written_loops.range(hint.places(&hint.lines)).flat_map(|(_, ids)| ids);
        ids.filter_map(|id| self.conclusions.ledger.loops.get(id.index()))
    }

    fn was_warned_of(&self, hint: &Hint) -> bool {
        let mut warnings = self.run.notes.iter().filter(|note| note.message.contains("-Wassume"));
        warnings.any(|note| match &hint.file {
            None => note.line == Some(hint.line),
            Some(file) => note.message.contains(&format!("{file}:{}:", hint.line)),
        })
    }

    fn has_flag(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.run.request.flags.iter().flat_map(|entry| entry.split_whitespace()).any(fits)
    }
}

fn ignored(why: &str) -> Decision {
    Decision {
        reason: Some(why.into()),
        ..Decision::new(Outcome::Ignored, None, format!("It never reached the IR: {why}"))
    }
}
