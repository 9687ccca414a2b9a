//! Which loops name a `restrict` pointer that clang ignores. Only there can we tell what that costs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{FARTHEST, Scanner};

const MOST_LOOPS: usize = 20;
const DEEPEST: usize = 3;

/// A `restrict` pointer that is no parameter.
pub(super) struct Pointer {
    /// The index of its hint.
    pub hint: usize,
    /// The token of its name.
    pub name: usize,
    /// The tokens among which the bare name means this pointer.
    pub scope: Range<usize>,
    /// For a member, the token of its class's name.
    pub class: Option<usize>,
}

/// A pointer's name in a loop.
struct Use<'a> {
    at: usize,
    /// The keyword of a loop around it. An inner one may be unrolled, so each has an entry, the innermost first.
    keyword: usize,
    /// The class of the method that it is in, if that is defined outside the class.
    class: Option<&'a str>,
}

impl Scanner {
    pub(super) fn find_loops_of_pointers(&mut self) {
        if self.pointers.is_empty() {
            return;
        }
        let (uses, mut found) = (self.uses_in_loops(), Vec::new());
        for pointer in &self.pointers {
            let uses = &uses[self.tokens.word(pointer.name)];
            let start = if pointer.class.is_some() { 0 } else { pointer.scope.start };
            let uses = uses[uses.partition_point(|each| each.at < start)..].iter().take(FARTHEST);
            let mut keywords: Vec<_> = uses.filter(|each| self.means(each, pointer)).map(|each| each.keyword).collect();
            let mut seen = HashSet::new();
            keywords.retain(|&keyword| seen.insert(keyword));
            let places = keywords.into_iter().take(MOST_LOOPS).map(|at| (self.file_of(at), self.tokens.place(at).line));
            found.push((pointer.hint, places.collect::<Vec<_>>()));
        }
        for (hint, places) in found {
            self.hints[hint].named_in.extend(places);
        }
    }

    /// Types are not known here, so after `.` or `->` the name is taken for any member that has it.
    fn means(&self, name: &Use, pointer: &Pointer) -> bool {
        let tokens = &self.tokens;
        if matches!((tokens.before(name.at - 1), tokens.before(name.at)), (_, ".") | ("-", ">")) {
            return pointer.class.is_some();
        }
        pointer.scope.contains(&name.at) || pointer.class.is_some_and(|class| name.class == Some(tokens.word(class)))
    }

    fn uses_in_loops(&self) -> HashMap<&str, Vec<Use<'_>>> {
        let tokens = &self.tokens;
        let mut uses: HashMap<_, _> = self.pointers.iter().map(|each| (tokens.word(each.name), Vec::new())).collect();
        let classes: HashSet<_> = self.pointers.iter().filter_map(|each| Some(tokens.word(each.class?))).collect();
        let (mut loops, mut method) = (Vec::<Range<usize>>::new(), None::<(&str, usize)>);
        for at in 0..tokens.len() {
            while loops.pop_if(|innermost| innermost.end <= at).is_some() {}
            method.take_if(|(_, end)| *end <= at);
            match tokens.word(at) {
                "for" | "while" | "do" => loops.push(at..self.statement_end(at)),
                "{" if method.is_none() => {
                    let head = (self.statement_start(at)..at).take_while(|&index| tokens.word(index) != "(");
                    let qualifiers = head.filter(|&index| matches!(tokens.word(index + 1), ":" | "<"));
                    let class = qualifiers.map(|index| tokens.word(index)).find(|word| classes.contains(word));
                    method = class.zip(tokens.partner(at));
                }
                word => {
                    if let Some(uses) = uses.get_mut(word) {
                        let class = method.map(|(class, _)| class);
                        uses.extend(loops.iter().rev().take(DEEPEST).map(|each| Use {
                            at,
                            keyword: each.start,
                            class,
                        }));
                    }
                }
            }
        }
        uses
    }
}
