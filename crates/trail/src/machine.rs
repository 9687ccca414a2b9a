//! Reads the code generator's streams. A trail without that stage has none, and gives empty answers.

use std::sync::{Arc, OnceLock};

use model::machine::{Assembly, Revision, State};
use model::{GlobalId, StepId};

use crate::container::Stream;
use crate::reader::{once, unreadable};
use crate::recent::Recent;
use crate::{Result, Trail};

/// In encoded bytes.
const CACHED_REVISION_BYTES: usize = 16 << 20;
const CACHED_INSTRUCTIONS: usize = 50_000;

pub(crate) struct Decoded {
    assembly: OnceLock<Result<Option<Assembly>>>,
    revisions: Recent<GlobalId, [Revision]>,
    /// By the number of revisions replayed.
    states: Recent<(GlobalId, usize), State>,
}

impl Default for Decoded {
    fn default() -> Self {
        Decoded {
            assembly: OnceLock::new(),
            revisions: Recent::new(CACHED_REVISION_BYTES),
            states: Recent::new(CACHED_INSTRUCTIONS),
        }
    }
}

impl Trail {
    /// `None` unless the code generator ran to its end.
    pub fn assembly(&self) -> Result<Option<&Assembly>> {
        let decode = || match self.container.read(Stream::Assembly)? {
            bytes if bytes.is_empty() => Ok(None),
            bytes => postcard::from_bytes(&bytes).map(Some).map_err(|error| unreadable(Stream::Assembly, error)),
        };
        once(&self.machine.assembly, decode).map(Option::as_ref)
    }

    /// In the order of their steps. The first is instruction selection.
    pub fn machine_revisions(&self, function: GlobalId) -> Result<Arc<[Revision]>> {
        self.machine.revisions.get_or_make(function, || {
            let stream = Stream::Machine(function);
            let bytes = self.container.read(stream)?;
            let (mut revisions, mut rest) = (Vec::new(), bytes.as_slice());
            while !rest.is_empty() {
                let (revision, tail) = postcard::take_from_bytes(rest).map_err(|error| unreadable(stream, error))?;
                revisions.push(revision);
                rest = tail;
            }
            Ok((revisions.into(), bytes.len()))
        })
    }

    /// The function's machine code after `step`. Before instruction selection it is empty.
    pub fn machine_at(&self, function: GlobalId, step: StepId) -> Result<Arc<State>> {
        let revisions = self.machine_revisions(function)?;
        let count = revisions.partition_point(|revision| revision.step <= step);
        self.machine.states.get_or_make((function, count), || {
            let mut state = State::default();
            revisions[..count].iter().for_each(|revision| state.apply(revision));
            let weight = state.code.size() + 10;
            Ok((Arc::new(state), weight))
        })
    }
}
