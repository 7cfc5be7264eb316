//! Sorting as an expression, and with little code.
//!
//! Each type and order that the standard sorts are used with adds 4 kB to a WebAssembly module, and so does each type
//! that is collected into a `BTreeSet` or a `BTreeMap`. These functions share one sort instead.

use core::cmp::Ordering;

use crate::prelude::*;

/// The items in ascending order.
pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    sort_by(&mut items, T::cmp);
    items
}

/// The items in ascending order, each once.
pub(crate) fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = sorted(items);
    items.dedup();
    items
}

/// The map of these pairs, built without a sort.
#[cfg(feature = "inspect")]
pub(crate) fn map_of<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> alloc::collections::BTreeMap<K, V> {
    let mut map = alloc::collections::BTreeMap::new();
    map.extend(pairs);
    map
}

/// Items with equal keys keep their order.
#[cfg(any(feature = "inspect", feature = "driver"))]
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

/// Equal items keep their order.
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let origins = origins(items.len(), &|a, b| compare(&items[a], &items[b]));
    rearrange(origins, &mut |a, b| items.swap(a, b));
}

/// For each place, where its item is now. It is empty if nothing has to move.
fn origins(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..len).all(|at| compare(at - 1, at).is_le()) {
        return Vec::new();
    }
    let mut origins = Vec::from_iter(0..len);
    origins.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    origins
}

/// Goes once round each cycle, and marks a place that has its item as its own origin.
fn rearrange(mut origins: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..origins.len() {
        let mut at = start;
        loop {
            let origin = core::mem::replace(&mut origins[at], at);
            if origin == start {
                break;
            }
            swap(at, origin);
            at = origin;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_list_is_sorted_as_by_the_standard_stable_sort() {
        for len in 0..=6 {
            for digits in 0..4u32.pow(len) {
                let mut ours = Vec::from_iter((0..len).map(|at| (digits / 4u32.pow(at) % 4, at)));
                let mut standard = ours.clone();
                sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
                standard.sort_by_key(|item| item.0);
                assert_eq!(ours, standard);
            }
        }
    }
}
