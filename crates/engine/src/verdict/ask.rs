//! What a hint asks for, and the keys that clang gives it in the IR.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ask {
    /// `amount` is the width or count, if the source gives it as a number.
    Request {
        change: Change,
        amount: Option<u32>,
        is_openmp: bool,
    },
    Prohibition(Change),
    /// A loop pragma of another compiler, and clang's own for the same.
    Foreign(&'static str),
    Expect,
    Assume,
    Annotate(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Vectorize,
    Interleave,
    Unroll,
    UnrollAndJam,
    Distribute,
    Pipeline,
}

/// `body` is what follows `#pragma`. Several clauses about one change are one request.
pub(super) fn of_pragma(body: &str) -> Vec<Ask> {
    let words: Vec<_> =
        body.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    match words[..] {
        ["unroll", ref rest @ ..] | ["GCC", "unroll", ref rest @ ..] => vec![counted(Change::Unroll, rest)],
        ["unroll_and_jam", ref rest @ ..] => vec![counted(Change::UnrollAndJam, rest)],
        ["nounroll"] | ["GCC", "nounroll"] => vec![Ask::Prohibition(Change::Unroll)],
        ["nounroll_and_jam"] => vec![Ask::Prohibition(Change::UnrollAndJam)],
        ["clang", "loop", ..] => clauses(body.split_once("loop").map_or("", |(_, clauses)| clauses)),
        ["omp", ref rest @ ..] if rest.contains(&"simd") && !rest.contains(&"declare") && rest[0] != "ordered" => {
            let amount = rest.windows(2).find(|pair| pair[0] == "simdlen").and_then(|pair| pair[1].parse().ok());
            vec![Ask::Request { change: Change::Vectorize, amount, is_openmp: true }]
        }
        ["GCC", "ivdep"] | ["ivdep"] | ["loop", "ivdep"] => vec![Ask::Foreign("clang loop vectorize(assume_safety)")],
        ["simd", ..] | ["vector", "always", ..] => vec![Ask::Foreign("clang loop vectorize(enable)")],
        ["GCC", "novector"] | ["novector"] | ["loop", "no_vector"] => {
            vec![Ask::Foreign("clang loop vectorize(disable)")]
        }
        _ => Vec::new(),
    }
}

fn clauses(text: &str) -> Vec<Ask> {
    let mut asks: Vec<(Change, Ask)> = Vec::new();
    for (name, value) in text.split(')').filter_map(|clause| clause.split_once('(')) {
        let Some(change) = change_of(name) else { continue };
        let ask = match value.trim() {
            "disable" if name.trim() != "vectorize_predicate" => Ask::Prohibition(change),
            value => counted(change, &value.split(',').map(str::trim).collect::<Vec<_>>()),
        };
        match asks.iter_mut().find(|(earlier, _)| *earlier == change) {
            Some((_, earlier @ Ask::Request { amount: None, .. })) => *earlier = ask,
            Some(_) => {}
            None => asks.push((change, ask)),
        }
    }
    asks.into_iter().map(|(_, ask)| ask).collect()
}

/// A `clang loop` pragma with only the clauses that make up one of its asks.
pub(super) fn own_part(pragma: &str, ask: &Ask) -> Option<String> {
    let (Ask::Request { change, .. } | Ask::Prohibition(change)) = ask else { return None };
    let (head, clauses) = pragma.split_once("clang loop ").filter(|(head, _)| head.starts_with('#'))?;
    let change_in = |clause: &str| change_of(clause.split('(').next()?);
    let mut is_own = false;
    // A piece that starts no clause is the rest of an expression in the one before.
    let own = clauses.split_inclusive(')').filter(|clause| {
        is_own = change_in(clause).map_or(is_own, |other| other == *change);
        is_own
    });
    Some(format!("{head}clang loop {}", own.collect::<String>().trim()))
}

fn change_of(clause: &str) -> Option<Change> {
    Some(match clause.trim() {
        "vectorize" | "vectorize_width" | "vectorize_predicate" => Change::Vectorize,
        "interleave" | "interleave_count" => Change::Interleave,
        "unroll" | "unroll_count" => Change::Unroll,
        "distribute" => Change::Distribute,
        "pipeline" | "pipeline_initiation_interval" => Change::Pipeline,
        _ => return None,
    })
}

fn counted(change: Change, arguments: &[&str]) -> Ask {
    let amount = if let [only] = arguments { only.parse().ok() } else { None };
    match amount {
        Some(0 | 1) if change != Change::Pipeline => Ask::Prohibition(change),
        _ => Ask::Request { change, amount, is_openmp: false },
    }
}

impl Ask {
    pub fn is_for_loop(&self) -> bool {
        matches!(self, Ask::Request { .. } | Ask::Prohibition(_) | Ask::Foreign(_))
    }

    /// The keys that can stand for it, best first. One hint sets several, of which the first speaks for all.
    pub fn keys(&self) -> &'static [&'static str] {
        use Change::*;
        match self {
            Ask::Request { change: Vectorize, .. } => &["llvm.loop.vectorize.enable", "llvm.loop.vectorize.width"],
            Ask::Prohibition(Vectorize) => &["llvm.loop.vectorize.width", "llvm.loop.vectorize.enable"],
            Ask::Request { change: Interleave, .. } | Ask::Prohibition(Interleave) => {
                &["llvm.loop.interleave.count", "llvm.loop.vectorize.enable"]
            }
            Ask::Request { change: Unroll, .. } => {
                &["llvm.loop.unroll.count", "llvm.loop.unroll.full", "llvm.loop.unroll.enable"]
            }
            Ask::Prohibition(Unroll) => &["llvm.loop.unroll.disable", "llvm.loop.unroll.count"],
            Ask::Request { change: UnrollAndJam, .. } => {
                &["llvm.loop.unroll_and_jam.count", "llvm.loop.unroll_and_jam.enable"]
            }
            Ask::Prohibition(UnrollAndJam) => &["llvm.loop.unroll_and_jam.disable", "llvm.loop.unroll_and_jam.count"],
            Ask::Request { change: Distribute, .. } | Ask::Prohibition(Distribute) => &["llvm.loop.distribute.enable"],
            Ask::Request { change: Pipeline, .. } => &["llvm.loop.pipeline.initiationinterval"],
            Ask::Prohibition(Pipeline) => &["llvm.loop.pipeline.disable"],
            Ask::Foreign(_) => &[],
            Ask::Expect => &["llvm.expect", "llvm.expect.with.probability"],
            Ask::Assume => &["llvm.assume"],
            Ask::Annotate(_) => &["llvm.var.annotation", "llvm.ptr.annotation"],
        }
    }
}

impl Change {
    /// The passes that make it, and whose remarks explain it.
    pub fn passes(self) -> &'static [&'static str] {
        match self {
            Change::Vectorize | Change::Interleave => &["loop-vectorize"],
            Change::Unroll => &["loop-unroll", "loop-unroll-full"],
            Change::UnrollAndJam => &["loop-unroll-and-jam"],
            Change::Distribute => &["loop-distribute"],
            Change::Pipeline => &[],
        }
    }

    pub fn participle(self) -> &'static str {
        match self {
            Change::Vectorize => "vectorized",
            Change::Interleave => "interleaved",
            Change::Unroll => "unrolled",
            Change::UnrollAndJam => "unrolled and jammed",
            Change::Distribute => "distributed",
            Change::Pipeline => "pipelined",
        }
    }
}
