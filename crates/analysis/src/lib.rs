//! From the probe's facts to lineage, ledger and findings. This crate knows no process, file or HTTP.
//!
//! A step goes through four stages: `program` applies its deltas and keeps the state before them, `lineage`
//! says what came from what, `ledger` carries each annotation along those lines and names its fate, and
//! `findings` asks whether the annotations still mean what they meant. `rules` turns that into edits,
//! and `wording` into sentences.

mod backtraces;
mod classes;
mod codegen;
mod findings;
mod interrupted;
mod ledger;
mod lineage;
mod lines;
mod outline;
mod pipeline;
mod places;
mod program;
mod removal;
mod rules;
mod step;
#[cfg(test)]
mod testing;
mod wording;

use ir::Unit;
use model::ledger::{Conclusions, Ledger, Revision, StepRecord};
use model::probe::{Config, Edit, Facts, Message};
use model::rule::Rule;
use model::{PassId, StepId, StepState, Track};

use crate::backtraces::Backtraces;
use crate::findings::{Context, Findings};
use crate::interrupted::UnfinishedStep;
use crate::ledger::Tracker;
use crate::lineage::{Lineage, LoopHistory};
use crate::lines::LineIndex;
use crate::outline::OutlineBuilder;
use crate::program::Module;
use crate::step::Step;

pub use crate::codegen::Generated;
pub use crate::lines::Lines;

type Map<K, V> = rustc_hash::FxHashMap<K, V>;
type Set<K> = rustc_hash::FxHashSet<K>;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub track: Vec<Track>,
    pub rules: Vec<Rule>,
    /// Annotations of the input to take out before the first pass.
    pub without: Vec<model::AnnotationId>,
    pub backtraces: bool,
    pub lines: Lines,
}

/// The probe's output contradicts itself.
#[derive(Debug, thiserror::Error)]
#[error("the probe reported {0}")]
pub struct Error(&'static str);

#[derive(Default)]
pub struct Fed {
    pub record: Option<StepRecord>,
    pub machine: Vec<model::machine::Revision>,
    /// The probe is waiting for this, even if it is empty.
    pub reply: Option<Vec<Edit>>,
}

/// Takes the probe's messages one at a time.
pub struct Analysis {
    rules: Vec<Rule>,
    without: Vec<model::AnnotationId>,
    matches_every_instruction: bool,
    module: Module,
    lines: LineIndex,
    outline: OutlineBuilder,
    history: LoopHistory,
    tracker: Tracker,
    findings: Findings,
    codegen: codegen::Codegen,
    backtraces: Backtraces,
    /// The rules behind the edits that the probe is applying.
    acting: String,
    /// The step that is being analysed. It stays set if that is interrupted.
    unfinished: Option<UnfinishedStep>,
}

impl Settings {
    pub fn probe_config(&self, pipeline: &str, skip: &[StepId]) -> Config {
        Config {
            pipeline: pipeline.to_owned(),
            trip_counts: self.track.contains(&Track::TripCounts),
            counters: self.track.contains(&Track::Blocks),
            backtraces: self.backtraces,
            await_edits: !self.rules.is_empty() || !self.without.is_empty(),
            skip: skip.to_vec(),
            link: None,
            codegen: None,
        }
    }
}

impl Analysis {
    pub fn new(settings: Settings) -> Self {
        Analysis {
            rules: settings.rules,
            without: settings.without,
            matches_every_instruction: settings.track.contains(&Track::Instructions),
            module: Module::default(),
            lines: LineIndex::new(settings.lines),
            outline: OutlineBuilder::default(),
            history: LoopHistory::default(),
            tracker: Tracker::new(&settings.track),
            backtraces: Backtraces::default(),
            findings: Findings::new(&settings.track),
            codegen: Default::default(),
            acting: String::new(),
            unfinished: None,
        }
    }

    pub fn feed(&mut self, message: Message) -> Result<Fed, Error> {
        if self.started() == matches!(message, Message::Input { .. }) {
            return Err(Error("its input out of turn"));
        }
        match message {
            Message::Input { pipeline, facts } => {
                let pass = self.outline.start(pipeline);
                let mut fed = self.take_step(pass, Unit::Module, *facts, false)?;
                if self.awaits_edits() {
                    self.acting = model::run::WITHOUT_HINT.into();
                    fed.reply = Some(removal::edits(&self.without, self.module.now(), &self.tracker));
                }
                Ok(fed)
            }
            Message::Link(pipeline) => {
                self.outline.start_link(&pipeline);
                Ok(Fed::default())
            }
            Message::Codegen(message) => self.feed_codegen(message),
            Message::Begin(run) => {
                self.outline.begin(run)?;
                Ok(Fed::default())
            }
            Message::Skipped(run) => {
                self.outline.begin(run)?;
                let (pass, unit) = self.outline.end()?;
                self.outline.add_step(pass, unit, StepState::Skipped, Vec::new());
                Ok(Fed::default())
            }
            Message::End { is_step, facts } => {
                let (pass, unit) = self.outline.end()?;
                match facts {
                    Some(facts) => return self.take_step(pass, unit, *facts, self.awaits_edits()),
                    None if is_step => self.outline.add_step(pass, unit, StepState::Unchanged, Vec::new()),
                    None => {}
                }
                Ok(Fed::default())
            }
            Message::Edited(facts) => {
                let (pass, unit) = self.outline.rule_pass(std::mem::take(&mut self.acting));
                self.take_step(pass, unit, *facts, false)
            }
        }
    }

    /// Whether LLVM has read the input, and that has been analysed.
    pub fn started(&self) -> bool {
        self.unfinished.map_or(self.steps(), |step| step.id.0) > 0
    }

    pub fn steps(&self) -> u32 {
        self.outline.next_step().0
    }

    /// The name of the pass that is running now.
    pub fn running(&self) -> Option<&str> {
        let expected = self.codegen.expected().map(|(pass, _)| &*self.outline.outline().passes[pass.index()].name);
        self.outline.running().or(expected)
    }

    /// Unless the run `completed`, the pass that was running becomes its last step.
    pub fn finish(mut self, completed: bool) -> Conclusions {
        if completed && !self.codegen.has_started() {
            self.end_optimizer();
        }
        if !completed && let Some((pass, unit)) = self.outline.end().ok().or(self.codegen.expected()) {
            self.outline.add_step(pass, unit, StepState::Crashed, Vec::new());
        }
        let (annotations, mut events) = self.tracker.into_entries();
        self.codegen.complete(&mut events, &annotations, self.outline.outline());
        let (loops, loop_events) = self.history.into_entries();
        let ledger = Ledger {
            annotations,
            events,
            findings: self.findings.into_list(),
            loops,
            loop_events,
            files: self.lines.into_files(),
        };
        let mut conclusions =
            Conclusions { tables: self.module.into_tables(), outline: self.outline.into_outline(), ledger };
        if let Some(step) = self.unfinished {
            step.take_back(&mut conclusions);
        }
        conclusions
    }

    fn awaits_edits(&self) -> bool {
        !self.rules.is_empty() || !self.without.is_empty()
    }

    fn end_optimizer(&mut self) {
        self.findings.at_end(&self.module, &self.tracker, self.outline.outline());
    }

    fn take_step(&mut self, pass: PassId, unit: Unit, mut facts: Facts, awaited: bool) -> Result<Fed, Error> {
        let id = self.outline.next_step();
        self.unfinished = Some(UnfinishedStep { id, pass, unit });
        let changes_ir = facts.changes_ir();
        let previous = self.module.apply(&mut facts)?;
        self.lines.note_step(id, &self.module, &facts);
        let pass = self.outline.pass_to_credit(pass, &facts.globals);
        self.outline.note_globals(&facts.globals, &self.lines)?;
        let state = if changes_ir { StepState::Changed } else { StepState::Unchanged };
        self.outline.add_step(pass, unit, state, facts.globals.iter().map(|delta| delta.id).collect());
        let pass = self.outline.outline().pass_name(id);

        let mut lineage = Lineage::observe(&facts, self.module.now());
        let loops = self.history.follow(&Step::new(id, pass, &self.module, &previous, &facts, &self.lines), &lineage);
        self.module.name_loops(&loops.ids);
        let step = Step::new(id, pass, &self.module, &previous, &facts, &self.lines);
        lineage.infer(&step, &loops, |id| self.matches_every_instruction || self.tracker.is_annotated(id));
        self.lines.inherit(lineage.ties().iter().map(|tie| (tie.from, tie.to)));
        let step = Step::new(id, pass, &self.module, &previous, &facts, &self.lines);
        let outcome = self.tracker.enter(&step, &lineage, &loops, &self.history);
        // Findings are about what later passes of the optimizer will make of the IR.
        if !self.codegen.has_started() {
            self.findings.after_step(&Context {
                step: &step,
                lineage: &lineage,
                loops: &loops,
                history: &self.history,
                tracker: &self.tracker,
                outcome: &outcome,
            });
        }

        let reply = (awaited && changes_ir).then(|| {
            let plan = rules::plan(&self.rules, &step, &loops, &self.tracker, &outcome);
            self.acting = plan.acting;
            self.tracker.expect(plan.restored);
            self.tracker.expect_flags(plan.restored_flags);
            plan.edits
        });

        let (mut links, mut placements, mut loop_ids) = (lineage.links(&step), outcome.placements, loops.ids);
        let (mut moved, mut lines) = (step.moved_instructions(), step.written_lines());
        self.backtraces.attach(&mut facts, self.tracker.events_mut(&outcome.events));
        self.lines.forget_removed(&self.module, &facts);
        let revisions = facts.globals.into_iter().map(|delta| Revision {
            step: id,
            loops: loop_ids.remove(&delta.id),
            placements: placements.remove(&delta.id).unwrap_or_default(),
            links: links.remove(&delta.id).unwrap_or_default(),
            moved: moved.remove(&delta.id).unwrap_or_default(),
            lines: lines.remove(&delta.id).unwrap_or_default(),
            delta,
        });
        let record =
            StepRecord { step: id, revisions: revisions.collect(), module: facts.module, remarks: facts.remarks };
        self.unfinished = None;
        Ok(Fed { record: Some(record), machine: Vec::new(), reply })
    }
}
