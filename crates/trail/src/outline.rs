//! The outline as a trail stores it: in columns, which compress to half of what its rows do.

use ir::Unit;
use model::ledger::{GlobalEntry, Outline, Pass, Step};
use model::{GlobalId, PassId, Stage, StepState};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Columns {
    pub pipeline: String,
    pub wordings: Vec<Wording>,
    /// Of each pass's text, if it is quoted.
    pub lens: Vec<u32>,
    pub classes: Vec<String>,
    pub nestings: Vec<Vec<String>>,
    pub stages: Vec<Stage>,
    /// Each step's pass, as the difference from that of the step before, which is mostly 1.
    pub strides: Vec<i32>,
    pub units: Vec<Unit>,
    pub outcomes: Vec<(StepState, Vec<GlobalId>)>,
    pub globals: Vec<GlobalEntry>,
}

/// A pass's name, text and offset.
#[derive(Serialize, Deserialize)]
pub enum Wording {
    /// Its text is in the pipeline, `gap` bytes after the end of the last such text. Its name ends at the first `<`.
    Quoted {
        gap: i32,
    },
    Spelled {
        name: String,
        text: String,
        offset: Option<u32>,
    },
}

/// Follows the quotes through a pipeline.
struct Quoter<'a> {
    pipeline: &'a str,
    end: u32,
    /// Together the quotes are no longer than the pipeline, so that a small file cannot fill the memory with them.
    allowance: usize,
}

impl Columns {
    pub fn of(outline: Outline) -> Self {
        let Outline { pipeline, passes, steps, globals } = outline;
        let mut columns = Columns { globals, ..Columns::default() };
        let mut quoter = Quoter::new(&pipeline);
        for Pass { name, class, text, nesting, offset, stage } in passes {
            let quote = offset.filter(|_| name == name_in(&text)).and_then(|offset| quoter.quote(offset, &text));
            columns.lens.extend(quote.map(|(_, len)| len));
            columns
                .wordings
                .push(quote.map_or(Wording::Spelled { name, text, offset }, |(gap, _)| Wording::Quoted { gap }));
            columns.classes.push(class);
            columns.nestings.push(nesting);
            columns.stages.push(stage);
        }
        let mut last = 0;
        for Step { pass, unit, state, changed } in steps {
            columns.strides.push(pass.0.wrapping_sub(last).cast_signed());
            columns.units.push(unit);
            columns.outcomes.push((state, changed));
            last = pass.0;
        }
        Columns { pipeline, ..columns }
    }

    /// `None` if the columns do not fit together.
    pub fn into_outline(self) -> Option<Outline> {
        let Columns { pipeline, wordings, lens, classes, nestings, stages, strides, units, outcomes, globals } = self;
        if [classes.len(), nestings.len(), stages.len()] != [wordings.len(); 3]
            || [units.len(), outcomes.len()] != [strides.len(); 2]
        {
            return None;
        }
        let (mut quoter, mut lens) = (Quoter::new(&pipeline), lens.into_iter());
        let passes =
            wordings.into_iter().zip(classes).zip(nestings).zip(stages).map(|(((wording, class), nesting), stage)| {
                match wording {
                    Wording::Spelled { name, text, offset } => Some(Pass { name, class, text, nesting, offset, stage }),
                    Wording::Quoted { gap } => {
                        let (offset, text) = quoter.follow(gap, lens.next()?)?;
                        Some(Pass {
                            name: name_in(text).into(),
                            class,
                            text: text.into(),
                            nesting,
                            offset: Some(offset),
                            stage,
                        })
                    }
                }
            });
        let passes = passes.collect::<Option<_>>()?;
        let mut pass = 0u32;
        let steps = strides.into_iter().zip(units).zip(outcomes).map(|((stride, unit), (state, changed))| {
            pass = pass.wrapping_add_signed(stride);
            Step { pass: PassId(pass), unit, state, changed }
        });
        Some(Outline { steps: steps.collect(), pipeline, passes, globals })
    }
}

impl<'a> Quoter<'a> {
    fn new(pipeline: &'a str) -> Self {
        Quoter { pipeline, end: 0, allowance: pipeline.len() }
    }

    /// The gap and the length that lead to this text.
    fn quote(&mut self, offset: u32, text: &str) -> Option<(i32, u32)> {
        let (gap, len) = (offset.wrapping_sub(self.end).cast_signed(), text.len().try_into().ok()?);
        self.pipeline.get(offset as usize..)?.starts_with(text).then_some(())?;
        self.follow(gap, len).map(|_| (gap, len))
    }

    /// The next quote's offset and text.
    fn follow(&mut self, gap: i32, len: u32) -> Option<(u32, &'a str)> {
        let start = self.end.wrapping_add_signed(gap);
        let end = start.checked_add(len)?;
        let text = self.pipeline.get(start as usize..end as usize)?;
        (self.allowance, self.end) = (self.allowance.checked_sub(text.len())?, end);
        Some((start, text))
    }
}

fn name_in(text: &str) -> &str {
    text.split_once('<').map_or(text, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const PIPELINE: &str = "function(sroa<modify-cfg>,gvn,é),gvn";

    fn pass() -> impl Strategy<Value = Pass> {
        let text = prop::sample::select(&["sroa<modify-cfg>", "gvn", "é", ""][..]);
        let offset = prop::option::of(prop::sample::select(&[9, 26, 30, 31, 34, u32::MAX][..]));
        (text, offset, any::<bool>()).prop_map(|(text, offset, is_rule)| Pass {
            stage: if is_rule { Stage::Link } else { Stage::Optimizer },
            name: if is_rule { Pass::RULE } else { name_in(text) }.into(),
            class: text.to_uppercase(),
            text: text.into(),
            nesting: vec!["function".into(); text.len() % 3],
            offset,
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_outline_comes_back_whole(passes in prop::collection::vec(pass(), 0..40), runs in any::<Vec<u32>>()) {
            let step = |&run| Step {
                pass: PassId(run),
                unit: Unit::Function(GlobalId(run / 2)),
                state: StepState::Changed,
                changed: vec![GlobalId(run); run as usize % 3],
            };
            let steps = runs.iter().map(step).collect();
            let outline = Outline { pipeline: PIPELINE.into(), passes, steps, globals: Vec::new() };
            prop_assert_eq!(Columns::of(outline.clone()).into_outline(), Some(outline));
        }
    }

    #[test]
    fn quotes_stay_within_the_pipeline_and_its_length() {
        let reads = |quotes: &[(i32, u32)]| {
            let columns = Columns {
                pipeline: PIPELINE.into(),
                wordings: quotes.iter().map(|&(gap, _)| Wording::Quoted { gap }).collect(),
                lens: quotes.iter().map(|&(_, len)| len).collect(),
                classes: vec![String::new(); quotes.len()],
                nestings: vec![Vec::new(); quotes.len()],
                stages: vec![Stage::Optimizer; quotes.len()],
                ..Columns::default()
            };
            columns.into_outline().is_some()
        };
        assert!(reads(&[(9, 16), (1, 3)]));
        for damaged in [&[(-1, 3)][..], &[(9, 99)], &[(31, 1)], &[(0, 30), (-30, 30)]] {
            assert!(!reads(damaged), "{damaged:?}");
        }
    }
}
