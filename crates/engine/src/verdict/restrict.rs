//! A `restrict` that is not on a parameter. Clang ignores it, which often costs nothing, so the verdict says whether a
//! loop pays for it.

use model::verdict::Outcome;

use super::copies::LoopCopy;
use super::hint::{Declared, Hint};
use super::{Decision, Evidence};

/// The vectorizer's remarks on a loop that needs a check for overlap and cannot have it.
const NEEDS_CHECK: &[&str] =
    &["CantIdentifyArrayBounds", "CantCheckMemDepsAtRunTime", "CantReorderMemOps", "CantVersionLoopWithOptForSize"];

impl Evidence<'_> {
    pub(super) fn ignored_restrict(&self, hint: &Hint, declared: Declared) -> Decision {
        let what = match declared {
            Declared::Member => "a member",
            Declared::Global => "a global",
            Declared::Local | Declared::Parameter => "a local variable",
        };
        let cost = self.cost_of_overlap(hint);
        let rest = match &cost {
            Some(cost) => format!(
                "{cost} Move the loop into a function that takes the pointer as `restrict`; that holds even once the \
                 function is inlined."
            ),
            None => "We found no loop that pays for that.".into(),
        };
        let why = format!("clang heeds `restrict` only on a function's parameters, and not on {what}. {rest}");
        let decision = Decision::new(Outcome::Ignored, None, format!("It never reached the IR: {why}"));
        Decision { reason: Some(why), is_minor: cost.is_none(), ..decision }
    }

    /// A sentence on the first loop that names the pointer, and whose accesses LLVM could not tell apart.
    fn cost_of_overlap(&self, hint: &Hint) -> Option<String> {
        hint.named_in.iter().find_map(|place @ (file, line)| {
            model::interrupt::checkpoint();
            let mut copies = self.written_loops.get(place)?.iter().flat_map(|&root| self.families.copies(root));
            let cost = copies.find_map(|copy| self.overlap_in(&copy))?;
            let place = match file.as_ref().unwrap_or(&self.main_file) {
                _ if *file == hint.file => format!("line {line}"),
                path => format!("line {line} of `{}`", path.rsplit('/').next().unwrap_or(path)),
            };
            Some(format!("The loop in {place} uses it, and {cost}."))
        })
    }

    fn overlap_in(&self, copy: &LoopCopy) -> Option<&'static str> {
        let checks = self.run_time_checks(copy);
        if checks.iter().any(|name| name.starts_with("vector.memcheck")) {
            return Some("its vector form is behind a check at run time that its pointers do not overlap");
        }
        // Where values have no names, nothing tells one kind of check from another.
        if checks.iter().any(|name| name.is_empty()) {
            return Some("its vector form is behind a check at run time");
        }
        let needs_check = copy.remarks.iter().any(|(_, remark)| NEEDS_CHECK.contains(&remark.name.as_str()));
        needs_check.then_some("was not vectorized, as LLVM could not rule out that its pointers overlap")
    }
}
