//! Results of parallel work, in the order of their inputs.

use std::collections::BTreeMap;

/// Takes results with their indices in any order, and gives each once all before it have come.
pub fn in_order<T>(results: impl IntoIterator<Item = (usize, T)>) -> impl Iterator<Item = T> {
    let (mut results, mut waiting, mut next) = (results.into_iter(), BTreeMap::new(), 0);
    std::iter::from_fn(move || {
        while !waiting.contains_key(&next) {
            let (index, result) = results.next()?;
            waiting.insert(index, result);
        }
        next += 1;
        waiting.remove(&(next - 1))
    })
}
