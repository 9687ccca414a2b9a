//! "Did it matter?": whether the machine code depends on one drop or one hint.

use model::AnnotationId;
use serde::{Deserialize, Serialize};

use super::{EventRef, Sides};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// What if it had been kept?
    Drop(EventRef),
    /// What if the input had not had it?
    Hint(AnnotationId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// The other run, to open or to compare with.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub trace: String,
    /// What each side is, such as `As it is` and `Without the hint`.
    pub titles: Sides<String>,
    /// The answer in plain sentences. Backticks enclose code.
    pub message: String,
    /// `None` if there is no answer, for the reason that the message gives.
    pub code: Option<CodeComparison>,
    /// Set if LLVM trusts a restored annotation for correctness.
    pub caution: Option<String>,
}

/// Two runs' assembly, apart from comments, debug info and the numbers of labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CodeComparison {
    /// Those whose code differs. Empty if the machine code is the same.
    pub functions: Vec<FunctionSizes>,
    /// The source's innermost loops whose code differs, or the first few of them.
    pub loops: Vec<LoopComparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionSizes {
    /// The symbol, still mangled.
    pub name: String,
    /// In instructions. 0 on a side that does not emit it.
    pub sizes: Sides<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopComparison {
    /// Demangled.
    pub function: String,
    pub line: Option<u32>,
    /// Of the machine loops that one source loop became, the one that does most at once. `None` if no loop is left.
    pub sides: Sides<Option<MachineLoop>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineLoop {
    /// Its instructions, labels and alignments.
    pub lines: Vec<String>,
    pub instructions: u32,
    /// How many iterations of the source loop one of its own does. `None` if that is known only at run time.
    pub source_iterations: Option<u32>,
    pub estimate: Estimate,
    /// An iteration may leave out some of its blocks, so the estimate is too high.
    pub has_alternatives: bool,
}

/// What `llvm-mca` expects of a loop whose data is in the cache and whose every block runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Estimate {
    Cycles {
        per_source_iteration: f64,
        cpu: String,
    },
    /// Why there is none.
    None(String),
}

impl MachineLoop {
    /// "12 instructions for 8 source iterations; an estimated 0.38 cycles for each (llvm-mca, znver4)".
    pub fn summary(&self) -> String {
        let size = crate::text::counted(self.instructions as usize, "instruction");
        let work = match self.source_iterations {
            Some(count) => crate::text::counted(count as usize, "source iteration"),
            None => "a number of source iterations that the CPU decides".into(),
        };
        match &self.estimate {
            Estimate::Cycles { per_source_iteration, cpu } => {
                let caveat = if self.has_alternatives { ", if both ways of each branch in it ran" } else { "" };
                format!(
                    "{size} for {work}; an estimated {per_source_iteration:.2} cycles per source iteration (llvm-mca, {cpu}){caveat}"
                )
            }
            Estimate::None(why) => format!("{size} for {work}; no estimate, as {why}"),
        }
    }
}
