//! Makes a trail, one step at a time.
//!
//! Each stream's new bytes wait in a buffer, since a global's revisions compress best together. When
//! the buffers grow large, those that have been idle longest are compressed. That bounds both the
//! memory and the work left for `finish`.

use ir::{ModuleDelta, ModuleRecord, Symbol};
use model::ledger::{Conclusions, Revision, StepRecord};
use model::run::Run;
use model::verdict::{SourceNotes, Verdict};
use model::{GlobalId, machine};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::container::{Builder, Stream};
use crate::outline::Columns;

const MAX_WAITING: usize = 8 << 20;
/// Below this, a second thread costs more than it saves.
const WORTH_A_THREAD: usize = 1 << 20;

#[derive(Default)]
pub struct Writer {
    builder: Builder,
    waiting: FxHashMap<Stream, Buffer>,
    waiting_len: usize,
    writes: u64,
    symbols: FxHashMap<GlobalId, Symbol>,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    last_write: u64,
}

impl Writer {
    pub fn new() -> Self {
        Self::default()
    }

    /// Records must come in the order of their steps.
    pub fn add(&mut self, record: StepRecord) {
        let StepRecord { step, module, revisions, remarks } = record;
        let mut symbols = Vec::new();
        for revision in &revisions {
            symbols.extend(self.symbol_change(revision));
            self.write(Stream::Global(revision.delta.id), revision);
        }
        if !symbols.is_empty() || module != ModuleDelta::default() {
            self.write(Stream::Module, &ModuleRecord { step, delta: module, symbols });
        }
        for remark in &remarks {
            self.write(Stream::Remarks, &(step, remark));
        }
        if self.waiting_len > MAX_WAITING {
            let idle = self.take_idle(MAX_WAITING / 2);
            self.builder.add(idle);
        }
    }

    pub fn add_source_notes(&mut self, notes: &SourceNotes) {
        if *notes != SourceNotes::default() {
            self.waiting.entry(Stream::SourceNotes).or_default().bytes = json(notes);
            self.waiting_len += self.waiting[&Stream::SourceNotes].bytes.len();
        }
    }

    /// What a step did to machine code. Its [`StepRecord`] must follow.
    pub fn add_machine_code(&mut self, revisions: &[machine::Revision]) {
        for revision in revisions {
            self.write(Stream::Machine(revision.delta.function), revision);
        }
    }

    pub fn add_assembly(&mut self, assembly: &machine::Assembly) {
        self.write(Stream::Assembly, assembly);
    }

    /// About the size that the steps so far will have in the file.
    pub fn size(&self) -> u64 {
        self.builder.stored_size() + self.waiting_len as u64 / 4
    }

    pub fn finish(mut self, run: &Run, verdicts: &[Verdict], conclusions: Conclusions) -> Vec<u8> {
        let is_large = self.waiting_len > WORTH_A_THREAD;
        let Conclusions { tables, outline, ledger } = conclusions;
        let outline = Columns::of(outline);
        let head = || {
            [
                (Stream::Run, json(run)),
                (Stream::Verdicts, json(verdicts)),
                (Stream::Outline, postcard(&outline, Vec::new())),
                (Stream::Ledger, postcard(&ledger, Vec::new())),
            ]
        };
        self.write(Stream::Tables, &tables);
        let rest = self.take_idle(0);
        if !is_large {
            // A small trace is then one chunk, in which the tables are told by the input's text.
            self.builder.add(head().into_iter().chain(rest));
            return self.builder.finish();
        }
        let compress_head = || {
            let mut builder = Builder::default();
            builder.add(head());
            builder
        };
        let mut file = std::thread::scope(|scope| {
            let helper = std::thread::Builder::new().spawn_scoped(scope, compress_head).ok();
            self.builder.add(rest);
            helper.and_then(|helper| helper.join().ok()).unwrap_or_else(compress_head)
        });
        file.append(self.builder);
        file.finish()
    }

    /// Names are stored apart from revisions too, so that printing a call does not replay its callee.
    fn symbol_change(&mut self, revision: &Revision) -> Option<(GlobalId, Option<Symbol>)> {
        let id = revision.delta.id;
        if revision.delta.deleted {
            return self.symbols.remove(&id).map(|_| (id, None));
        }
        let header = revision.delta.header.as_ref()?;
        let symbol = Symbol { kind: header.kind, name: header.name.clone(), intrinsic: header.intrinsic.clone() };
        (self.symbols.insert(id, symbol.clone()).as_ref() != Some(&symbol)).then_some((id, Some(symbol)))
    }

    fn write(&mut self, stream: Stream, value: &impl Serialize) {
        let buffer = self.waiting.entry(stream).or_default();
        let len_before = buffer.bytes.len();
        buffer.bytes = postcard(value, std::mem::take(&mut buffer.bytes));
        self.waiting_len += buffer.bytes.len() - len_before;
        self.writes += 1;
        buffer.last_write = self.writes;
    }

    /// Empties the buffers that have been idle longest, until at most `keep` bytes wait.
    fn take_idle(&mut self, keep: usize) -> Vec<(Stream, Vec<u8>)> {
        let mut by_age: Vec<_> = self.waiting.iter().map(|(&stream, buffer)| (buffer.last_write, stream)).collect();
        by_age.sort_unstable();
        let mut parts = Vec::new();
        for (_, stream) in by_age {
            if self.waiting_len <= keep {
                break;
            }
            let bytes = self.waiting.remove(&stream).unwrap_or_default().bytes;
            self.waiting_len -= bytes.len();
            parts.push((stream, bytes));
        }
        parts.sort_unstable_by_key(|&(stream, _)| stream);
        parts
    }
}

fn postcard(value: &impl Serialize, buffer: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, buffer).expect("postcard writes the model's types to memory")
}

fn json(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    serde_json::to_vec(value).expect("the model's types have only string keys")
}
