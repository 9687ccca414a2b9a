//! Reads a trail. Each part is decoded when it is first asked for.

use std::sync::{Arc, OnceLock};

use ir::print::{self, Printer};
use ir::{Body, ModuleRecord, ModuleState, Remark, Tables};
use model::ledger::{Ledger, Outline, Revision};
use model::run::Run;
use model::verdict::{SourceNotes, Verdict};
use model::{GlobalId, StepId};
use serde::de::DeserializeOwned;

use crate::container::{Container, Stream};
use crate::frozen::{self, Frozen};
use crate::recent::Recent;
use crate::{Error, GlobalState, Result};

/// In encoded bytes. Decoded revisions take several times as much.
const CACHED_REVISION_BYTES: usize = 16 << 20;
const CACHED_INSTRUCTIONS: usize = 100_000;
const CACHED_SYMBOLS: usize = 50_000;

pub struct Trail {
    pub(crate) container: Container,
    pub(crate) machine: crate::machine::Decoded,
    run: Run,
    verdicts: Vec<Verdict>,
    source_notes: OnceLock<Result<SourceNotes>>,
    outline: OnceLock<Result<Outline>>,
    ledger: OnceLock<Result<Ledger>>,
    tables: OnceLock<Result<Tables>>,
    remarks: OnceLock<Result<Vec<(StepId, Remark)>>>,
    module_records: OnceLock<Result<Vec<ModuleRecord>>>,
    revisions: Recent<GlobalId, [Revision]>,
    /// States go by the number of records replayed, which many steps share.
    globals: Recent<(GlobalId, usize), GlobalState>,
    modules: Recent<usize, ModuleState>,
}

impl Trail {
    /// Reads the header, the index and the run. [`Trail::verify`] checks the rest.
    pub fn open(bytes: impl Into<Arc<[u8]>>) -> Result<Trail> {
        let container = Container::open(bytes.into())?;
        Ok(Trail {
            run: json(&container, Stream::Run)?,
            verdicts: json(&container, Stream::Verdicts)?,
            container,
            machine: Default::default(),
            source_notes: OnceLock::new(),
            outline: OnceLock::new(),
            ledger: OnceLock::new(),
            tables: OnceLock::new(),
            remarks: OnceLock::new(),
            module_records: OnceLock::new(),
            revisions: Recent::new(CACHED_REVISION_BYTES),
            globals: Recent::new(CACHED_INSTRUCTIONS),
            modules: Recent::new(CACHED_SYMBOLS),
        })
    }

    /// For a file from outside: finds damage now that would otherwise show only at some step.
    pub fn verify(&self) -> Result<()> {
        self.container.verify_checksums()?;
        self.outline()?;
        self.ledger()?;
        self.source_notes()?;
        self.tables()?;
        self.module_records()?;
        self.assembly()?;
        Ok(())
    }

    pub fn bytes(&self) -> &Arc<[u8]> {
        self.container.bytes()
    }

    /// The size without compression. The memory that reading takes is in proportion to it.
    pub fn unpacked_size(&self) -> u64 {
        self.container.unpacked_size()
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    pub fn source_notes(&self) -> Result<&SourceNotes> {
        once(&self.source_notes, || {
            if self.container.streams().all(|stream| stream != Stream::SourceNotes) {
                return Ok(SourceNotes::default());
            }
            json(&self.container, Stream::SourceNotes)
        })
    }

    pub fn outline(&self) -> Result<&Outline> {
        once(&self.outline, || match self.container.version() {
            1 => self.value::<frozen::ledger::Outline>(Stream::Outline),
            _ => (self.value::<frozen::ledger::Columns>(Stream::Outline)?.into_outline())
                .ok_or_else(|| unreadable(Stream::Outline, "its columns do not fit together")),
        })
    }

    pub fn ledger(&self) -> Result<&Ledger> {
        once(&self.ledger, || self.value::<frozen::ledger::Ledger>(Stream::Ledger))
    }

    /// Nodes are here as they were first seen. [`Printer::node`] gives one as it is at a step.
    pub fn tables(&self) -> Result<&Tables> {
        once(&self.tables, || self.value::<frozen::program::Tables>(Stream::Tables))
    }

    /// In the order of their steps.
    pub fn remarks(&self) -> Result<&[(StepId, Remark)]> {
        once(&self.remarks, || Ok(self.records::<(StepId, frozen::program::Remark)>(Stream::Remarks)?.0))
            .map(Vec::as_slice)
    }

    pub fn remarks_at(&self, step: StepId) -> Result<impl Iterator<Item = &Remark>> {
        let remarks = self.remarks()?;
        let from = remarks.partition_point(|(at, _)| *at < step);
        Ok(remarks[from..].iter().take_while(move |(at, _)| *at == step).map(|(_, remark)| remark))
    }

    pub fn last_step(&self) -> Result<StepId> {
        Ok(StepId::after(self.outline()?.steps.len().saturating_sub(1)))
    }

    /// In the order of their steps. Empty for an unknown global.
    pub fn revisions(&self, global: GlobalId) -> Result<Arc<[Revision]>> {
        self.revisions.get_or_make(global, || {
            let (revisions, encoded_len) = self.records::<frozen::ledger::Revision>(Stream::Global(global))?;
            Ok((revisions.into(), encoded_len))
        })
    }

    /// The global after `step`. Before its birth and after its deletion it is empty and has no header.
    pub fn global_at(&self, global: GlobalId, step: StepId) -> Result<Arc<GlobalState>> {
        let revisions = self.revisions(global)?;
        let count = revisions.partition_point(|revision| revision.step <= step);
        self.globals.get_or_make((global, count), || {
            let state = GlobalState::replay(global, &revisions[..count])?;
            let weight = state.instructions.len() + 10;
            Ok((Arc::new(state), weight))
        })
    }

    /// What the module holds after `step`, but for the contents of its globals.
    pub fn module_at(&self, step: StepId) -> Result<Arc<ModuleState>> {
        let records = self.module_records()?;
        let count = records.partition_point(|record| record.step <= step);
        self.modules.get_or_make(count, || {
            let state = ModuleState::replay(&records[..count]);
            let weight = state.globals.len() + state.types.len() + state.revised_nodes.len() + 100;
            Ok((Arc::new(state), weight))
        })
    }

    /// Prints instructions and nodes as they are after `step`.
    pub fn printer(&self, step: StepId) -> Result<Printer<'_>> {
        Ok(Printer::new(self.tables()?, self.module_at(step)?))
    }

    /// The IR after `step`, as a module that `opt` reads.
    pub fn module_text(&self, step: StepId) -> Result<String> {
        self.check_step(step)?;
        print::module_text(&self.printer(step)?, &AtStep(self, step))
    }

    /// One global after `step`, and then the attribute groups and nodes that it uses, numbered from 0.
    pub fn global_text(&self, global: GlobalId, step: StepId) -> Result<String> {
        self.check_step(step)?;
        print::global_text(&self.printer(step)?, &AtStep(self, step), &*self.global_at(global, step)?)
    }

    pub fn check_step(&self, step: StepId) -> Result<()> {
        if step.index() < self.outline()?.steps.len() { Ok(()) } else { Err(Error::no_step(step)) }
    }

    fn module_records(&self) -> Result<&[ModuleRecord]> {
        once(&self.module_records, || Ok(self.records::<frozen::program::ModuleRecord>(Stream::Module)?.0))
            .map(Vec::as_slice)
    }

    /// A stream that is one value. `Old` is what formats 1 and 2 have there.
    fn value<Old: Frozen<Today: DeserializeOwned>>(&self, stream: Stream) -> Result<Old::Today> {
        Ok(self.take::<Old>(stream, &self.container.read(stream)?)?.0)
    }

    /// A stream's records, and its length in bytes.
    fn records<Old: Frozen<Today: DeserializeOwned>>(&self, stream: Stream) -> Result<(Vec<Old::Today>, usize)> {
        let bytes = self.container.read(stream)?;
        let (mut records, mut rest) = (Vec::new(), bytes.as_slice());
        while !rest.is_empty() {
            let (record, tail) = self.take::<Old>(stream, rest)?;
            records.push(record);
            rest = tail;
        }
        Ok((records, bytes.len()))
    }

    fn take<'b, Old>(&self, stream: Stream, bytes: &'b [u8]) -> Result<(Old::Today, &'b [u8])>
    where
        Old: Frozen<Today: DeserializeOwned>,
    {
        let taken = if self.container.version() <= frozen::LAST_VERSION {
            postcard::take_from_bytes::<Old>(bytes).map(|(old, rest)| (old.upgrade(), rest))
        } else {
            postcard::take_from_bytes(bytes)
        };
        taken.map_err(|error| unreadable(stream, error))
    }
}

struct AtStep<'a>(&'a Trail, StepId);

impl print::Globals for AtStep<'_> {
    type Error = Error;

    fn with_body<T>(&self, id: GlobalId, read: impl FnOnce(&Body) -> T) -> Result<T> {
        Ok(read(&*self.0.global_at(id, self.1)?))
    }

    fn stored_len(&self) -> usize {
        self.0.unpacked_size() as usize
    }
}

impl std::fmt::Debug for Trail {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trail").field("bytes", &self.bytes().len()).finish_non_exhaustive()
    }
}

pub(crate) fn once<T>(cell: &OnceLock<Result<T>>, decode: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(decode).as_ref().map_err(Error::clone)
}

fn json<T: DeserializeOwned>(container: &Container, stream: Stream) -> Result<T> {
    serde_json::from_slice(&container.read(stream)?).map_err(|error| unreadable(stream, error))
}

pub(crate) fn unreadable(stream: Stream, cause: impl std::fmt::Display) -> Error {
    let part = match stream {
        Stream::Run => "account of the run",
        Stream::Verdicts => "verdicts",
        Stream::SourceNotes => "accounts of loops",
        Stream::Outline => "list of steps",
        Stream::Ledger => "ledger",
        Stream::Tables => "tables",
        Stream::Module => "history of the module",
        Stream::Remarks => "remarks",
        Stream::Machine(id) => &format!("machine code of global {id}"),
        Stream::Assembly => "assembly",
        Stream::Global(id) => &format!("history of global {id}"),
    };
    Error::damaged(format!("its {part} cannot be read ({cause})"))
}
