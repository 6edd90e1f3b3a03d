//! Many short lists, keyed by a dense index and stored in two allocations.

#[derive(Clone, Debug)]
pub struct Groups<T> {
    /// Group `key` is `items[starts[key]..starts[key + 1]]`. The last entry is spare.
    starts: Box<[u32]>,
    items: Box<[T]>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Groups { starts: Box::default(), items: Box::default() }
    }
}

impl<T: Copy> Groups<T> {
    /// Sorts `pairs` into `count` groups by counting. Each group keeps the order of its pairs.
    pub fn new(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        // While the groups are filled, `starts[key + 1]` is the next free place of group `key`.
        let mut starts = vec![0u32; count + 2];
        for (key, _) in pairs.clone() {
            starts[key + 2] += 1;
        }
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = match pairs.clone().next() {
            Some((_, filler)) => vec![filler; starts[count + 1] as usize],
            None => Vec::new(),
        };
        for (key, item) in pairs {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        }
        Groups { starts: starts.into(), items: items.into() }
    }

    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(2)
    }

    pub fn get(&self, key: usize) -> &[T] {
        self.span(key..key + 1)
    }

    /// The items of several consecutive groups.
    pub fn span(&self, keys: std::ops::Range<usize>) -> &[T] {
        &self.items[self.starts[keys.start] as usize..self.starts[keys.end] as usize]
    }
}
