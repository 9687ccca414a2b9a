//! Gathers, while LLVM runs, what the ledger will not hold: which loop each remark is about, and what loops contain.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ir::{Block, Global, GlobalKind, Instruction, Loop, Remark, RemarkKind};
use model::ledger::{Content, Revision, StepRecord};
use model::{AnnotationId, BlockId, GlobalId, InstId, LoopId, NodeId, StepId};

use super::hint::{Ask, Change};
use super::source::Source;

#[derive(Default)]
pub(crate) struct Observer {
    pub(super) source: Source,
    /// In the order of their steps.
    pub(super) remarks: HashMap<LoopId, Vec<(StepId, Remark)>>,
    /// Each loop as it last was.
    pub(super) loops: HashMap<LoopId, Arc<Loop>>,
    pub(super) outer_loops: HashSet<LoopId>,
    /// By the scalar loop.
    pub(super) vectorizations: HashMap<LoopId, Vectorization>,
    /// The rest is kept only for a source that has hints.
    pub(super) input: Input,
    /// The nodes that each attachment has had. Only where a profile may replace an expectation.
    pub(super) contents: Option<HashMap<AnnotationId, Vec<(StepId, NodeId)>>>,
    /// The module as it now is. Only where a refusal to unroll may need explaining, or calls are to be counted.
    pub(super) code: Option<Code>,
    /// The inliner's remarks, by the callee's name. Only where the module is kept.
    pub(super) inlinings: HashMap<String, Vec<(StepId, Remark)>>,
    nests: HashMap<GlobalId, Vec<(LoopId, Arc<Loop>)>>,
    newest_block: BlockId,
}

#[derive(Default)]
pub(super) struct Input {
    /// The debug locations of each function's instructions.
    pub functions: Vec<(GlobalId, Global, HashSet<NodeId>)>,
    /// The variables that hold the strings of `annotate` attributes.
    pub annotation_strings: Vec<String>,
    pub properties: HashMap<AnnotationId, NodeId>,
}

#[derive(Default)]
pub(super) struct Vectorization {
    /// The names of the blocks that can turn away to the scalar loop for another reason than too few trips.
    pub checks: Vec<String>,
    pub body: Vec<Arc<Instruction>>,
    /// The second, narrower vector loop for what the first leaves over.
    pub epilogue: Option<LoopId>,
}

#[derive(Default)]
pub(super) struct Code {
    pub globals: HashMap<GlobalId, Global>,
    pub blocks: HashMap<BlockId, Vec<InstId>>,
    pub instructions: HashMap<InstId, (GlobalId, Arc<Instruction>)>,
}

pub(super) const ANNOTATION_SECTION: &str = "section \"llvm.metadata\"";

impl Observer {
    pub fn new(source: Source, has_profile: bool) -> Self {
        let needs_code = source
            .hints
            .iter()
            .any(|hint| matches!(hint.ask, Ask::Loop(Change::Unroll, _) | Ask::Inline(_) | Ask::Cold));
        let contents = (has_profile && !source.hints.is_empty()).then(HashMap::new);
        Observer { source, contents, code: needs_code.then(Code::default), ..Observer::default() }
    }

    pub fn observe(&mut self, record: &StepRecord) {
        // The vectorizer gives no name when it explains a loop that has a pragma.
        let is_about_loops = |remark: &&Remark| {
            remark.emitter.is_empty() || remark.emitter.starts_with("loop-") || remark.emitter == "transform-warning"
        };
        let remarks: Vec<_> = record.remarks.iter().filter(is_about_loops).collect();
        let subjects: Vec<_> = remarks.iter().map(|remark| self.subject(remark)).collect();
        let preheaders: Vec<_> = subjects.iter().map(|id| self.loops.get(&(*id)?)?.preheader).collect();
        record.revisions.iter().for_each(|revision| self.follow_loops(revision));
        for ((remark, subject), preheader) in remarks.into_iter().zip(subjects).zip(preheaders) {
            let Some(subject) = subject.or_else(|| self.subject(remark)) else { continue };
            self.remarks.entry(subject).or_default().push((record.step, remark.clone()));
            if remark.kind == RemarkKind::Passed && remark.emitter == "loop-vectorize" {
                let revision = record.revisions.iter().find(|revision| Some(revision.delta.id) == remark.function);
                let made = revision.and_then(|revision| self.vectorization(subject, preheader, revision));
                self.vectorizations.extend(made.map(|made| (subject, made)));
            }
        }
        let blocks = record.revisions.iter().flat_map(|revision| &revision.delta.blocks);
        self.newest_block = blocks.map(|block| block.id).fold(self.newest_block, BlockId::max);

        if record.step == StepId(0) && !self.source.hints.is_empty() {
            record.revisions.iter().for_each(|revision| self.input.add(revision));
        }
        if let Some(code) = &mut self.code {
            code.apply(record);
            for remark in record.remarks.iter().filter(|remark| remark.emitter.ends_with("inline")) {
                if let Some((callee, _)) = remark.message.strip_prefix('\'').and_then(|rest| rest.split_once('\'')) {
                    self.inlinings.entry(callee.into()).or_default().push((record.step, remark.clone()));
                }
            }
        }
        if let Some(contents) = &mut self.contents {
            let lists = record.revisions.iter().flat_map(|revision| &revision.placements);
            for placement in lists.flat_map(|(_, placements)| placements) {
                if let Content::Node(node) = placement.content {
                    contents.entry(placement.annotation).or_default().push((record.step, node));
                }
            }
        }
    }

    /// A living loop, and the loops inside it.
    pub(super) fn nest_of(&self, function: GlobalId, outer: LoopId) -> impl Iterator<Item = &Loop> {
        let nest = self.nests.get(&function).map_or(&[][..], Vec::as_slice);
        // Parents come first, and a loop's descendants right after it.
        let start = nest.iter().position(|&(id, _)| id == outer).unwrap_or(nest.len());
        let loops = nest[start..].iter().map(|(_, each)| &**each).enumerate();
        let inside =
            loops.take_while(move |(at, each)| *at == 0 || each.parent.is_some_and(|parent| parent as usize >= start));
        inside.map(|(_, each)| each)
    }

    /// A remark names a loop's header, or the block of the instruction at fault.
    fn subject(&self, remark: &Remark) -> Option<LoopId> {
        let (nest, block) = (self.nests.get(&remark.function?)?, remark.block?);
        let find = |fits: &dyn Fn(&Loop) -> bool| nest.iter().find(|(_, each)| fits(each)).map(|&(id, _)| id);
        // `loop-idiom` names the call that it has put before the loop.
        let before = (remark.emitter == "loop-idiom").then(|| find(&|each| each.preheader == Some(block)));
        before.flatten().or_else(|| find(&|each| each.blocks.contains(&block)))
    }

    fn follow_loops(&mut self, revision: &Revision) {
        let Some((loops, ids)) = revision.delta.loops.as_ref().zip(revision.loops.as_ref()) else { return };
        let nest = self.nests.entry(revision.delta.id).or_default();
        // A loop pass changes few loops of many. The last one before those may have gained or lost an inner loop.
        let is_same = |((_, old), new): &(&(LoopId, Arc<Loop>), &Arc<Loop>)| Arc::ptr_eq(old, new);
        let front = nest.iter().zip(loops).take_while(is_same).count().saturating_sub(1);
        let back = nest[front..].iter().rev().zip(loops[front..].iter().rev()).take_while(is_same).count();
        let changed = ids.iter().zip(loops).take(loops.len() - back).skip(front).map(|(&id, each)| (id, each.clone()));
        nest.splice(front..nest.len() - back, changed);
        for (index, (id, each)) in nest.iter().enumerate().take(nest.len() - back).skip(front) {
            self.loops.insert(*id, each.clone());
            if loops.get(index + 1).is_some_and(|next| next.parent == Some(index as u32)) {
                self.outer_loops.insert(*id);
            } else {
                self.outer_loops.remove(id);
            }
        }
    }

    /// The vectorizer lays out its checks, its loop and any epilogue in that order, between the old preheader and the
    /// scalar loop's new one. The test for too few trips ends the old preheader, so it is in no new block.
    fn vectorization(
        &self,
        scalar: LoopId,
        old_preheader: Option<BlockId>,
        revision: &Revision,
    ) -> Option<Vectorization> {
        let (delta, scalar) = (&revision.delta, self.loops.get(&scalar)?);
        let blocks: HashMap<_, _> = delta.blocks.iter().map(|block| (block.id, block)).collect();
        let (order, is_new) = (delta.order.as_ref()?, |id: &&BlockId| **id > self.newest_block);
        let position = |wanted: Option<BlockId>| order.iter().position(|&id| Some(id) == wanted);
        // A loop that had no preheader got one in this step.
        let start = position(old_preheader).or_else(|| {
            let end = position(scalar.preheader)?;
            Some(end - order[..end].iter().rev().take_while(is_new).count())
        })?;
        let made: Vec<&Block> =
            order[start + 1..].iter().take_while(is_new).filter_map(|id| blocks.get(id).copied()).collect();
        let nest = self.nests.get(&delta.id)?;
        let loop_at = |block: &Block| nest.iter().find(|(_, each)| each.header == block.id).map(|&(id, _)| id);
        let mut loops = made.iter().filter_map(|block| loop_at(block));
        let (body, epilogue) = (loops.next()?, loops.next());

        let bypasses = |block: &&&Block| {
            block.successors.len() == 2 && scalar.preheader.is_some_and(|own| block.successors.contains(&own))
        };
        let checks = made.iter().take_while(|block| loop_at(block).is_none()).filter(bypasses);
        let inside = self.loops[&body].blocks.iter().filter_map(|id| blocks.get(id));
        let inside: HashSet<_> = inside.flat_map(|block| &block.instructions).collect();
        Some(Vectorization {
            checks: checks.map(|block| block.name.clone()).collect(),
            body: delta.instructions.iter().filter(|each| inside.contains(&each.id)).cloned().collect(),
            epilogue,
        })
    }
}

impl Input {
    fn add(&mut self, revision: &Revision) {
        let Some(header) = &revision.delta.header else { return };
        if header.kind == GlobalKind::Definition {
            let locations = revision.delta.instructions.iter().filter_map(|instruction| instruction.location);
            self.functions.push((revision.delta.id, header.clone(), locations.collect()));
        } else if header.template.contains(ANNOTATION_SECTION) {
            self.annotation_strings.push(header.template.clone());
        }
        for placement in revision.placements.iter().flat_map(|(_, placements)| placements) {
            if let Content::Property { node, .. } = placement.content {
                self.properties.insert(placement.annotation, node);
            }
        }
    }
}

impl Code {
    fn apply(&mut self, record: &StepRecord) {
        let deltas = || record.revisions.iter().map(|revision| &revision.delta);
        for id in deltas().flat_map(|delta| &delta.removed) {
            self.instructions.remove(id);
        }
        for delta in deltas() {
            if delta.deleted {
                self.globals.remove(&delta.id);
            }
            self.globals.extend(delta.header.clone().map(|header| (delta.id, header)));
            self.blocks.extend(delta.blocks.iter().map(|block| (block.id, block.instructions.clone())));
            self.instructions.extend(delta.instructions.iter().map(|each| (each.id, (delta.id, each.clone()))));
        }
    }
}
