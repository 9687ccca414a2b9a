//! Where a user is in a trace. The URL mirrors it, and a snapshot stores it as its `view`.

use serde::{Deserialize, Serialize};

use model::{AnnotationId, BlockId, GlobalId, InstId, LoopId, StepId};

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
    /// A line of the user's source, which stands for all the code that came from it.
    Line(u32),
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
    Assembly,
}

const TABS: [(Tab, &str); 8] = [
    (Tab::Cfg, "cfg"),
    (Tab::Loops, "loops"),
    (Tab::Metadata, "metadata"),
    (Tab::Ir, "ir"),
    (Tab::Remarks, "remarks"),
    (Tab::Scalars, "scalars"),
    (Tab::Source, "source"),
    (Tab::Assembly, "assembly"),
];

impl Place {
    /// As the query of a URL: `step=12&function=0&annotation=3&tab=ir`.
    pub fn to_query(self) -> String {
        let selection = self.selection.map(|selection| match selection {
            Selection::Annotation(id) => ("annotation", id.0),
            Selection::Loop(id) => ("loop", id.0),
            Selection::Block(id) => ("block", id.0),
            Selection::Instruction(id) => ("instruction", id.0),
            Selection::Line(line) => ("line", line),
        });
        let (base, function) = (self.base.map(|id| ("base", id.0)), self.function.map(|id| ("function", id.0)));
        let mut query = format!("step={}", self.step);
        for (name, number) in [base, function, selection].into_iter().flatten() {
            query += &format!("&{name}={number}");
        }
        for (_, name) in TABS.iter().skip(1).filter(|(tab, _)| *tab == self.tab) {
            query += &format!("&tab={name}");
        }
        query
    }

    /// `None` if the query names no part of a place. What it does not understand it leaves out.
    pub fn from_query(query: &str) -> Option<Self> {
        let mut found = None;
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            let mut place: Self = found.unwrap_or_default();
            match (name, value.parse()) {
                ("step", Ok(id)) => place.step = StepId(id),
                ("base", Ok(id)) => place.base = Some(StepId(id)),
                ("function", Ok(id)) => place.function = Some(GlobalId(id)),
                ("annotation", Ok(id)) => place.selection = Some(Selection::Annotation(AnnotationId(id))),
                ("loop", Ok(id)) => place.selection = Some(Selection::Loop(LoopId(id))),
                ("block", Ok(id)) => place.selection = Some(Selection::Block(BlockId(id))),
                ("instruction", Ok(id)) => place.selection = Some(Selection::Instruction(InstId(id))),
                ("line", Ok(line)) => place.selection = Some(Selection::Line(line)),
                ("tab", _) if let Some((tab, _)) = TABS.iter().find(|(_, name)| *name == value) => place.tab = *tab,
                _ => continue,
            }
            found = Some(place);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_survives_its_url() {
        for query in ["step=12&base=3&function=0&loop=7&tab=ir", "step=0&function=2&line=40&tab=assembly"] {
            assert_eq!(Place::from_query(query).map(Place::to_query).as_deref(), Some(query));
        }
        assert_eq!(Place::from_query("step=x&utm=1&tab=none"), None);
    }
}
