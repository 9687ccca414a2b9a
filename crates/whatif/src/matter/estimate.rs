//! `llvm-mca`'s cycles for one loop.

use api::whatif::Estimate;
use engine::{Control, Engine};
use model::GlobalId;
use trail::Trail;

use crate::{Result, toolchain_of};

const ITERATIONS: u32 = 100;
/// Among a file's first lines, with `-masm=intel`.
const INTEL_SYNTAX: &str = ".intel_syntax noprefix";

pub struct Subject<'a> {
    pub trail: &'a Trail,
    pub function: GlobalId,
    pub instructions: Vec<&'a str>,
    pub source_iterations: Option<u32>,
    pub has_call: bool,
}

pub fn estimate(engine: &Engine, subject: &Subject, control: &Control) -> Estimate {
    let none = |why: &str| Estimate::None(why.into());
    let Some(source_iterations) = subject.source_iterations.filter(|&count| count > 0) else {
        return none("its number of source iterations is not known");
    };
    if subject.has_call {
        return none("it makes a call, whose cost llvm-mca does not know");
    }
    match cycles(engine, subject, control) {
        Ok((Some(cycles), cpu)) => {
            Estimate::Cycles { per_source_iteration: cycles / f64::from(source_iterations), cpu }
        }
        Ok((None, cpu)) => none(&format!("llvm-mca has no model of this code on `{cpu}`")),
        Err(error) => none(&error.to_string()),
    }
}

/// For one iteration of the machine loop, and the CPU that the function was compiled for.
fn cycles(engine: &Engine, subject: &Subject, control: &Control) -> Result<(Option<f64>, String)> {
    let Subject { trail, function, .. } = *subject;
    let toolchain = toolchain_of(engine, trail.run(), "an estimate")?;
    let assembly = trail.assembly()?;
    let target = assembly.map(|assembly| assembly.target.clone()).unwrap_or_default();
    let (state, tables) = (trail.global_at(function, trail.last_step()?)?, trail.tables()?);
    let attribute = |name: &str| {
        let found = state.header.as_ref()?.attributes.iter().find(|attribute| tables.text(attribute.name) == name)?;
        Some(tables.text(found.text).split_once('=')?.1.trim_matches('"').to_owned())
    };
    // With no CPU, llvm-mca would take this machine's.
    let cpu = attribute("target-cpu").or(Some(target.cpu)).filter(|cpu| !cpu.is_empty() && cpu != "native");
    let cpu = cpu.unwrap_or_else(|| "generic".into());
    let mut arguments = vec![format!("-mtriple={}", target.triple), format!("-mcpu={cpu}")];
    arguments.extend(attribute("target-features").map(|features| format!("-mattr={features}")));
    arguments.extend([format!("-iterations={ITERATIONS}"), "-all-views=false".into(), "-summary-view".into()]);

    let syntax =
        assembly.and_then(|assembly| assembly.text.lines().map(str::trim).take(8).find(|&line| line == INTEL_SYNTAX));
    let lines = syntax.iter().chain(&subject.instructions);
    // A directive could follow a `;`, in a trace from elsewhere.
    let code: String = lines.flat_map(|line| [line.split(';').next().unwrap_or(line), "\n"]).collect();
    let output = engine.command_reading(&toolchain, "llvm-mca", code.as_bytes(), control)?.args(arguments).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    let total = report.lines().find_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse::<f64>().ok());
    let is_sound =
        output.succeeded() && !output.stderr.contains("error") && !output.stderr.contains("not a recognized");
    Ok((total.filter(|_| is_sound).map(|total| total / f64::from(ITERATIONS)), cpu))
}
