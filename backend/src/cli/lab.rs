//! `passtrail lab`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use engine::{Control, Engine, ErrorKind};
use labs::{Executed, Lab, course};
use model::run::TraceRequest;
use trail::Trail;

use super::toolchains::ToolchainArgs;
use super::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show that each task's solution passes on real LLVM, and that its start or a wrong answer does not
    Verify {
        /// Lab files, or ids of built-in labs [default: every built-in lab]
        #[arg(value_name = "LAB")]
        labs: Vec<String>,
        #[command(flatten)]
        toolchains: ToolchainArgs,
    },
}

pub fn run(Args { command: Command::Verify { mut labs, toolchains } }: Args) -> Outcome {
    if labs.is_empty() {
        labs = course::all().iter().map(|built_in| built_in.lab.id.clone()).collect();
    }
    // A lab is to run on a server, so it gets only what a server allows.
    let (untrusted, jailed) = (true, sandbox::check_jail().is_ok());
    let engine = Engine::new(engine::Config { untrusted, jailed, ..toolchains.config() });
    let mut exit = Exit::Done;
    for name in &labs {
        exit = exit.max(verify(name, &engine).unwrap_or_else(|error| {
            eprintln!("{}", super::trace::printable(&error.to_string()));
            Exit::BadInput
        }));
    }
    Ok(exit)
}

fn verify(name: &str, engine: &Engine) -> Result<Exit, Box<dyn Error>> {
    let (file, text) = match course::find(name).filter(|_| !Path::new(name).is_file()) {
        Some(built_in) => (built_in.file, built_in.text.to_owned()),
        None => (name, read(name)?),
    };
    let lab: Lab = text.parse().map_err(|fault| format!("{file}: {fault}"))?;
    let tracer = Local { engine, done: RefCell::default(), executed: RefCell::default() };
    let found = labs::verify(&lab, &tracer).map_err(|error| format!("{file}: {error}"))?;
    println!("{}: {} (LLVM {})", lab.id, lab.title, lab.llvm);
    let width = lab.tasks.iter().map(|task| task.id.len()).max().unwrap_or(0);
    for task in &lab.tasks {
        let shown = found.tasks.iter().find(|(id, _)| *id == task.id);
        let (mark, shown) = shown.map_or(("FAIL", ""), |(_, shown)| ("ok", shown));
        println!("{}", format!("  {mark:4} {:width$}  {:8}  {shown}", task.id, task.kind_name()).trim_end());
        if mark == "ok" {
            let mutants = labs::try_mutants(&lab, task, &tracer).map_err(|error| format!("{file}: {error}"))?;
            for line in mutants.iter().flat_map(|text| text.lines()) {
                println!("  {:4} {:width$}  {:8}  {line}", "", "", "");
            }
        }
    }
    if found.faults.is_empty() && found.statements > 0 {
        println!("  ok   links and claims in the text: {}", found.statements);
    }
    for fault in &found.faults {
        eprintln!("{}", super::trace::printable(&format!("{file}: {fault}")));
    }
    Ok(if found.faults.is_empty() { Exit::Done } else { Exit::Found })
}

fn read(path: &str) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{path}: {error}, and no built-in lab has that id"))?;
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("{path}: line {line}: this is not UTF-8")
    })
}

struct Local<'a> {
    engine: &'a Engine,
    done: RefCell<Vec<(TraceRequest, labs::Traced)>>,
    /// By program, as each edit is compared with the same solution.
    executed: RefCell<HashMap<String, Executed>>,
}

impl labs::Tracer for Local<'_> {
    fn trace(&self, request: &TraceRequest) -> Result<labs::Traced, labs::Error> {
        let mut done = self.done.borrow_mut();
        if let Some((_, traced)) = done.iter().find(|(earlier, _)| earlier == request) {
            return Ok(traced.clone());
        }
        let ran = self.engine.trace(request, &Control::default()).map_err(lab_error)?;
        let traced = labs::Traced { id: done.len().to_string(), trail: Arc::new(Trail::open(ran.trail)?) };
        done.push((request.clone(), traced.clone()));
        Ok(traced)
    }

    fn execute(&self, llvm: Option<u32>, program: &str) -> Result<Executed, labs::Error> {
        let mut executed = self.executed.borrow_mut();
        if !executed.contains_key(program) {
            let result = crate::labs::execute(self.engine, llvm, program, &Control::default()).map_err(lab_error)?;
            executed.insert(program.to_owned(), result);
        }
        Ok(executed[program].clone())
    }

    fn passes(&self, llvm: Option<u32>) -> Result<Vec<String>, labs::Error> {
        crate::labs::passes(self.engine, llvm).map_err(lab_error)
    }
}

fn lab_error(error: engine::Error) -> labs::Error {
    match error.kind {
        ErrorKind::Input | ErrorKind::Stopped(_) => labs::Error::Input { line: error.line, message: error.message },
        ErrorKind::Cancelled | ErrorKind::System => {
            labs::Error::Unavailable(Box::new(api::Problem { detail: error.message, ..Default::default() }))
        }
    }
}
