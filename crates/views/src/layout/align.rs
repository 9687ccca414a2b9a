//! Merges two orders of the same things into one, for an overlay or a diff.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Indices into the two lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aligned {
    Before(usize),
    After(usize),
    Both(usize, usize),
}

/// Pairs as many keys as can keep their order. A key that moved comes out once for each side.
///
/// Keys are identities, unique within a list, so this is a longest increasing subsequence and takes
/// O(n log n) however much changed.
pub fn align<K: Eq + Hash>(before: &[K], after: &[K]) -> Vec<Aligned> {
    let places: FxHashMap<&K, usize> = before.iter().zip(0..).collect();
    let shared: Vec<(usize, usize)> =
        after.iter().enumerate().filter_map(|(new, key)| Some((*places.get(key)?, new))).collect();

    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(shared.len());
    for (index, &(old, _)) in shared.iter().enumerate() {
        let is_earlier = |&end: &usize| shared[end].0 < old;
        // Most keys keep their order, and need no search.
        let length = if ends.last().is_none_or(is_earlier) { ends.len() } else { ends.partition_point(is_earlier) };
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let kept: Vec<usize> = std::iter::successors(ends.last().copied(), |&index| previous[index]).collect();

    let mut merged = Vec::with_capacity(before.len() + after.len() - kept.len());
    let (mut next_old, mut next_new) = (0, 0);
    for &index in kept.iter().rev() {
        let (old, new) = shared[index];
        merged.extend((next_old..old).map(Aligned::Before));
        merged.extend((next_new..new).map(Aligned::After));
        merged.push(Aligned::Both(old, new));
        (next_old, next_new) = (old + 1, new + 1);
    }
    merged.extend((next_old..before.len()).map(Aligned::Before));
    merged.extend((next_new..after.len()).map(Aligned::After));
    merged
}

#[cfg(test)]
mod tests {
    use super::Aligned::*;
    use super::*;

    #[test]
    fn one_moved_key_leaves_the_rest_paired() {
        let expected = [After(0), Both(0, 1), Before(1), After(2), Both(2, 3), Both(3, 4), Before(4)];
        assert_eq!(align(b"abcde", b"eaxcd"), expected);
    }
}
