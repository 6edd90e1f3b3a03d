//! Which block of one listing is which block of another, when their order says nothing.
//!
//! The dump of a loop prints its blocks in an order of its own, and a pass may have renumbered them.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::Range;

use itertools::Itertools;

use super::listing::{Definition, Line, Listing, hash};
use crate::source::Name;

/// Past this many pairs of blocks that are left over, none is matched for being similar.
const MOST_COMPARED: usize = 250_000;

pub struct Blocks<'a> {
    pub listing: &'a Listing,
    pub ranges: Vec<Range<usize>>,
}

impl<'a> Blocks<'a> {
    pub fn new(listing: &'a Listing) -> Blocks<'a> {
        Blocks { listing, ranges: listing.blocks() }
    }

    fn lines(&self, block: usize) -> &'a [Line] {
        &self.listing.lines[self.ranges[block].clone()]
    }

    fn name(&self, block: usize) -> Option<Name> {
        self.lines(block)[0].defines
    }

    fn contents(&self, block: usize) -> u64 {
        self.lines(block).iter().fold(0, |contents, line| hash(&(contents, line.shape)))
    }

    /// For each operand of a line, the block that it is.
    fn named_by(&self, line: &Line) -> impl Iterator<Item = Option<usize>> {
        line.uses.iter().map(|it| match it.definition {
            Definition::Line(line) => self.ranges.binary_search_by_key(&line, |it| it.start).ok(),
            _ => None,
        })
    }

    pub fn successors(&self, block: usize) -> Vec<usize> {
        self.named_by(&self.listing.lines[self.ranges[block].end - 1]).flatten().collect()
    }
}

pub struct BlockMatch {
    /// For each new block, the old one.
    pub old_of: Vec<Option<usize>>,
    pub is_matched: Vec<bool>,
}

impl BlockMatch {
    pub fn new(old: &Blocks<'_>, new: &Blocks<'_>) -> BlockMatch {
        let mut found = BlockMatch {
            old_of: vec![None; new.ranges.len()],
            is_matched: vec![false; old.ranges.len()],
        };
        found.match_by(old, new, |it, block| {
            it.name(block).filter(|name| matches!(name, Name::Text(_)))
        });
        // Only the entry block can lack a label.
        found
            .match_by(old, new, |it, block| it.lines(block)[0].range.is_empty().then_some("entry"));
        found.match_by(old, new, |it, block| Some((it.name(block), it.contents(block))));
        // Then by contents alone, except for blocks that are just a branch, of which many look alike.
        found.match_by(old, new, |it, block| {
            (it.lines(block).len() > 2).then(|| it.contents(block))
        });
        found.match_similar(old, new);
        found.match_neighbours(old, new);
        found
    }

    fn pair(&mut self, old: usize, new: usize) -> bool {
        let is_free = !self.is_matched[old] && self.old_of[new].is_none();
        if is_free {
            (self.is_matched[old], self.old_of[new]) = (true, Some(old));
        }
        is_free
    }

    fn left_over(&self) -> (Vec<usize>, Vec<usize>) {
        let old = self.is_matched.iter().positions(|is_matched| !is_matched);
        (old.collect(), self.old_of.iter().positions(Option::is_none).collect())
    }

    /// Matches blocks by a key that just one old block has.
    fn match_by<K: Eq + Hash>(
        &mut self,
        old: &Blocks<'_>,
        new: &Blocks<'_>,
        key: impl Fn(&Blocks<'_>, usize) -> Option<K>,
    ) {
        let (old_left, new_left) = self.left_over();
        let by_key =
            old_left.into_iter().filter_map(|it| Some((key(old, it)?, it))).into_group_map();
        for block in new_left {
            if let Some([only]) =
                key(new, block).and_then(|key| by_key.get(&key)).map(Vec::as_slice)
            {
                self.pair(*only, block);
            }
        }
    }

    /// Matches the blocks that share at least half of their instructions, the most alike first.
    fn match_similar(&mut self, old: &Blocks<'_>, new: &Blocks<'_>) {
        let (old_left, new_left) = self.left_over();
        if old_left.len() * new_left.len() > MOST_COMPARED {
            return;
        }
        let kernels = |blocks: &Blocks<'_>, block: usize| {
            (block, blocks.lines(block)[1..].iter().map(|line| line.kernel).sorted().collect_vec())
        };
        let old_left = old_left.into_iter().map(|block| kernels(old, block)).collect_vec();
        let mut candidates = Vec::new();
        for (b, theirs) in new_left.into_iter().map(|block| kernels(new, block)) {
            for (a, own) in &old_left {
                let shared =
                    own.iter().merge_join_by(&theirs, Ord::cmp).filter(|it| it.is_both()).count();
                let distance = match (old.name(*a), new.name(b)) {
                    (Some(Name::Number(a)), Some(Name::Number(b))) => a.abs_diff(b),
                    _ => u32::MAX,
                };
                if shared > 1 && shared * 2 >= own.len().min(theirs.len()) {
                    candidates.push((Reverse(shared), distance, *a, b));
                }
            }
        }
        for (_, _, a, b) in candidates.into_iter().sorted() {
            self.pair(a, b);
        }
    }

    /// Matches the blocks that the phis and branches of matched blocks name in the same place.
    fn match_neighbours(&mut self, old: &Blocks<'_>, new: &Blocks<'_>) {
        let matched = self.old_of.iter().enumerate();
        let mut pending = matched.filter_map(|(b, a)| Some(((*a)?, b))).collect_vec();
        while let Some((a, b)) = pending.pop() {
            let (own, theirs) = (old.lines(a), new.lines(b));
            let ends = [(own.get(1), theirs.get(1)), (own.last(), theirs.last())];
            for (own, theirs) in ends.into_iter().filter_map(|(own, theirs)| own.zip(theirs)) {
                if own.kernel != theirs.kernel {
                    continue;
                }
                let named =
                    old.named_by(own).zip(new.named_by(theirs)).filter_map(|(a, b)| a.zip(b));
                pending.extend(named.filter(|&(a, b)| self.pair(a, b)));
            }
        }
    }
}
