//! Sorting that costs the browser little.

use crate::prelude::*;
use alloc::collections::BinaryHeap;

/// The items in ascending order.
///
/// The standard sort adds several kilobytes of WebAssembly for each type sorted, as does collecting
/// into a `BTreeMap` or `BTreeSet`. A heap is slower, and a tenth of the size.
pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    if cfg!(target_family = "wasm") {
        return BinaryHeap::from(items).into_sorted_vec();
    }
    items.sort_unstable();
    items
}

/// The items in ascending order, each once.
pub(crate) fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = sorted(items);
    items.dedup();
    items
}
