//! Stock `opt` with the counting plugin: what the trace is held against.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sha2::{Digest, Sha256};
use testkit::{build_plugin, in_checkout, llvm_tool};

pub type Counts = BTreeMap<String, i64>;

pub struct StockRun {
    pub final_ir: String,
    pub passes: Vec<PassRun>,
}

pub struct PassRun {
    pub class: String,
    pub is_whole_module: bool,
    /// By name. Unnamed globals share the empty one.
    pub globals: BTreeMap<String, Counts>,
}

/// `None` if stock LLVM itself fails on this input.
pub fn run(input: &Path, llvm: u32, passes: &str, counts_extras: bool) -> Option<StockRun> {
    let mut opt = llvm_tool(llvm, "opt");
    opt.envs(counts_extras.then_some(("COUNT_FLAGS_AND_VARIABLES", "1")));
    opt.arg("-S").arg("-load-pass-plugin").arg(counter(llvm)).arg(format!("-passes={passes}")).arg(input);
    let output = opt.output().unwrap();
    let mut passes: Vec<PassRun> = Vec::new();
    let mut global = String::new();
    for line in String::from_utf8_lossy(&output.stderr).lines() {
        match (line.split('\t').collect::<Vec<_>>().as_slice(), passes.last_mut()) {
            (["pass", class, scope], _) => {
                passes.push(PassRun {
                    class: class.to_string(),
                    is_whole_module: *scope == "module",
                    globals: BTreeMap::new(),
                });
            }
            (["global", name], Some(pass)) => {
                global = name.to_string();
                pass.globals.entry(global.clone()).or_default();
            }
            ([key, count], Some(pass)) => {
                *pass.globals.get_mut(&global).unwrap().entry(key.to_string()).or_default() +=
                    count.parse::<i64>().unwrap();
            }
            _ => {}
        }
    }
    passes.retain(|pass| pass.class != "PrintModulePass");
    output.status.success().then(|| StockRun { final_ir: String::from_utf8(output.stdout).unwrap(), passes })
}

fn counter(llvm: u32) -> PathBuf {
    static BUILDING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = BUILDING.lock();
    let source = in_checkout("backend/tests/ledger/Counter.cpp");
    let digest = Sha256::digest(std::fs::read(&source).unwrap());
    let name: String = digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    let plugin = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("counter-{llvm}-{name}.so"));
    if !plugin.exists() {
        let partial = plugin.with_extension("partial");
        build_plugin(llvm, &source, &partial);
        std::fs::rename(partial, &plugin).unwrap();
    }
    plugin
}
