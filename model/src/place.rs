//! Where a user is in a trace. The URL mirrors it, and a snapshot stores it as its `view`.

use serde::{Deserialize, Serialize};

use crate::{AnnotationId, BlockId, GlobalId, InstId, LoopId, StepId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub step: StepId,
    /// The earlier side of the diff, when it is not the step before.
    pub base: Option<StepId>,
    pub function: Option<GlobalId>,
    pub selection: Option<Selection>,
    pub tab: Tab,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    Annotation(AnnotationId),
    Loop(LoopId),
    Block(BlockId),
    Instruction(InstId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tab {
    #[default]
    Cfg,
    Loops,
    Metadata,
    Ir,
    Remarks,
    Scalars,
    Source,
}
