//! Reads LLVM's remarks on a loop: what was done, and the reasons for what was not.

use std::fmt;

use ir::{Remark, RemarkKind};

use super::hint::Change;

/// A transformation that a pass reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deed {
    /// A width of 1 is interleaving alone.
    Vectorized {
        width: Width,
        interleave: u32,
    },
    Unrolled {
        factor: u32,
        has_remainder: bool,
        jammed: bool,
    },
    FullyUnrolled {
        trips: u32,
        jammed: bool,
    },
    Peeled(u32),
    Distributed,
    /// A library call took over some of its work.
    Idiom(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Width {
    pub lanes: u32,
    pub scalable: bool,
}

impl Deed {
    pub fn of(remark: &Remark) -> Option<Deed> {
        if remark.kind != RemarkKind::Passed {
            return None;
        }
        let (text, jammed) = (&remark.message, remark.emitter == "loop-unroll-and-jam");
        Some(match (remark.emitter.as_str(), remark.name.as_str()) {
            ("loop-vectorize", "Vectorized" | "Interleaved") => Deed::Vectorized {
                width: Width { lanes: number_after(text, "width:").unwrap_or(1), scalable: text.contains("vscale") },
                interleave: number_after(text, "count:")?,
            },
            (_, "FullyUnrolled") => Deed::FullyUnrolled { trips: number_after(text, "with")?, jammed },
            (_, "PartialUnrolled") => Deed::Unrolled {
                factor: number_after(text, "factor")?,
                has_remainder: text.contains("run-time"),
                jammed,
            },
            (_, "Peeled") => Deed::Peeled(number_after(text, "by")?),
            ("loop-distribute", _) => Deed::Distributed,
            ("loop-idiom", _) => {
                Deed::Idiom(["memset", "memcpy", "memmove", "strlen"].into_iter().find(|call| text.contains(call))?)
            }
            _ => return None,
        })
    }

    /// Whether it is an answer to a request for this change, if not always the one that was asked for.
    pub fn answers(self, change: Change) -> bool {
        match self {
            Deed::Vectorized { .. } => matches!(change, Change::Vectorize | Change::Interleave),
            Deed::Unrolled { jammed, .. } | Deed::FullyUnrolled { jammed, .. } => {
                change == if jammed { Change::UnrollAndJam } else { Change::Unroll }
            }
            Deed::Distributed => change == Change::Distribute,
            Deed::Peeled(_) | Deed::Idiom(_) => false,
        }
    }

    /// Whether it is what a prohibition of this change forbids.
    pub fn makes(self, change: Change) -> bool {
        match (self, change) {
            (Deed::Vectorized { width, .. }, Change::Vectorize) => width.is_vector(),
            (Deed::Vectorized { interleave, .. }, Change::Interleave) => interleave > 1,
            _ => self.answers(change),
        }
    }
}

impl Width {
    pub fn is_vector(self) -> bool {
        self.lanes > 1 || self.scalable
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.scalable { "vscale x " } else { "" }, self.lanes)
    }
}

/// A sentence without its full stop.
impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let and_jammed = |jammed| if jammed { " and jammed" } else { "" };
        match *self {
            Deed::Vectorized { width, interleave } if !width.is_vector() => write!(f, "Interleaved by {interleave}"),
            Deed::Vectorized { width, interleave: 1 } => write!(f, "Vectorized with width {width}"),
            Deed::Vectorized { width, interleave } => {
                write!(f, "Vectorized with width {width}, and interleaved by {interleave}")
            }
            Deed::Unrolled { factor, has_remainder, jammed } => {
                let rest = if has_remainder { ", with a remainder for the trips left over" } else { "" };
                write!(f, "Unrolled{} by {factor}{rest}", and_jammed(jammed))
            }
            Deed::FullyUnrolled { trips: 1, jammed } => {
                write!(f, "Fully unrolled{}, into one copy of its body", and_jammed(jammed))
            }
            Deed::FullyUnrolled { trips, jammed } => {
                write!(f, "Fully unrolled{}, into {trips} copies of its body", and_jammed(jammed))
            }
            Deed::Peeled(1) => write!(f, "One trip was peeled off"),
            Deed::Peeled(trips) => write!(f, "{trips} trips were peeled off"),
            Deed::Distributed => write!(f, "Distributed into several loops"),
            Deed::Idiom(call) => write!(f, "`loop-idiom` turned its work into a `{call}`"),
        }
    }
}

/// LLVM's reasons as sentences, each once, without its opening words and its advice to ask for more remarks.
pub(super) fn reasons<'a>(remarks: impl Iterator<Item = &'a Remark>) -> Option<String> {
    const MOST: usize = 3;
    let mut reasons = Vec::new();
    let is_reason = |remark: &&Remark| matches!(remark.kind, RemarkKind::Missed | RemarkKind::Analysis);
    for remark in remarks.filter(is_reason).filter(|remark| remark.name != "MissedDetails") {
        let text = remark.message.lines().map(|line| line.trim().trim_end_matches('.')).collect::<Vec<_>>().join(". ");
        let openings = ["loop not vectorized: ", "loop not distributed: "];
        let text = openings.iter().fold(&*text, |text, start| text.trim_start_matches(start));
        let text = text.replace(crate::diagnose::STDIN, "line").replace("line:", "line ");
        let reason = format!("{}.", text.trim_end_matches('.'));
        if !text.contains("-Rpass") && !reasons.contains(&reason) && reasons.len() < MOST {
            reasons.push(reason);
        }
    }
    (!reasons.is_empty()).then(|| reasons.join(" Also: "))
}

/// The vectorizer explains its interleave count among its other remarks.
pub(super) fn is_about_interleaving(remark: &Remark) -> bool {
    remark.name.starts_with("Interleaving")
}

/// A flag that may take away the obstacle that a remark names.
pub(super) fn cure(remark: &Remark) -> Option<&'static str> {
    const CURES: &[(&str, &str)] = &[
        ("reorder floating-point operations", "-ffast-math"),
        ("floating-point ops", "-ffast-math"),
        ("-fno-math-errno", "-fno-math-errno"),
        ("-Os/-Oz", "-O2"),
        ("optimizing for size", "-O2"),
    ];
    CURES.iter().find(|(words, _)| remark.message.contains(words)).map(|&(_, flag)| flag)
}

fn number_after(message: &str, before: &str) -> Option<u32> {
    message.split_once(before)?.1.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
