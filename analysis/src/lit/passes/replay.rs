//! Follows one function from dump to dump.
//!
//! The dump of a loop is compared with its own blocks as they were last seen, and then takes their place.
//! So the next dump of the whole function shows only what is new in it.

use std::ops::Range;

use itertools::Itertools;

use super::alignment::Alignment;
use super::blocks::{BlockMatch, Blocks};
use super::listing::{Definition, Line, Listing};

/// What one dump changed.
pub struct Transition {
    /// As much of the function as the dump shows.
    pub before: Listing,
    pub after: Listing,
    pub alignment: Alignment,
}

impl Transition {
    pub fn new(before: Listing, mut after: Listing) -> Transition {
        let alignment = Alignment::new(&before, &after);
        for (line, ancestor) in after.lines.iter_mut().zip(&alignment.ancestors) {
            let Some(ancestor) = ancestor.map(|index| &before.lines[index]) else { continue };
            line.introduced_at = ancestor.introduced_at;
            if alignment.is_same(ancestor, line) {
                line.changed_at = ancestor.changed_at;
            }
        }
        Transition { before, after, alignment }
    }
}

pub struct Replay {
    /// The function as far as it is known.
    pub state: Listing,
    /// Whether it holds blocks from the dump of a loop.
    is_pieced: bool,
}

impl Replay {
    pub fn new(first: Listing) -> Replay {
        Replay { state: first, is_pieced: false }
    }

    /// An empty listing stands for a function that is not there.
    pub fn advance(&mut self, next: Listing) -> Transition {
        if !next.is_function() && !next.lines.is_empty() {
            return self.advance_loop(next);
        }
        let mut before = std::mem::take(&mut self.state);
        if std::mem::take(&mut self.is_pieced) {
            before = in_order_of(&before, &next);
        }
        let transition = Transition::new(before, next);
        self.state = transition.after.clone();
        transition
    }

    fn advance_loop(&mut self, mut next: Listing) -> Transition {
        if let Some(entry) = self.state.lines.iter().find(|line| line.range.is_empty()) {
            next.name_entry(entry.defines);
        }
        let (old, new) = (Blocks::new(&self.state), Blocks::new(&next));
        let found = BlockMatch::new(&old, &new);
        let shown = shown_blocks(&old, &new, &found);
        let shown = shown.into_iter().flat_map(|block| old.ranges[block].clone()).collect_vec();
        let transition = Transition::new(select(&self.state, &shown), next);
        self.splice(&shown, &transition);
        transition
    }

    /// Puts the dump of a loop in place of the lines `shown`, after the rest of the function.
    fn splice(&mut self, shown: &[usize], transition: &Transition) {
        let mut is_shown = vec![false; self.state.lines.len()];
        shown.iter().for_each(|&line| is_shown[line] = true);
        let kept = is_shown.iter().positions(|is_shown| !is_shown).collect_vec();
        let mut places = places_of(&kept, is_shown.len());
        for (&line, successor) in shown.iter().zip(&transition.alignment.successors) {
            places[line] = successor.map(|index| kept.len() + index);
        }
        let old = kept.iter().map(|&index| relinked(&self.state.lines[index], |it| places[it]));
        let new =
            transition.after.lines.iter().map(|line| relinked(line, |it| Some(kept.len() + it)));
        self.state.lines = old.chain(new).collect();
        self.is_pieced = true;
    }
}

/// The old blocks that the dump of a loop stands for, in its order: those that it has, and those that it
/// would have had if the pass had not deleted them.
fn shown_blocks(old: &Blocks<'_>, new: &Blocks<'_>, found: &BlockMatch) -> Vec<usize> {
    let loop_lines = &new.listing.loop_lines;
    let matched =
        || new.ranges.iter().zip(&found.old_of).filter_map(|(lines, old)| Some((lines, (*old)?)));
    let is_in_loop = |lines: &Range<usize>| loop_lines.contains(&lines.start);
    let in_loop =
        matched().filter(|(lines, _)| is_in_loop(lines)).map(|(_, old)| old).collect_vec();
    let mut shown = Vec::new();
    for (lines, block) in matched() {
        shown.push(block);
        if lines.start >= loop_lines.end {
            continue;
        }
        let returns_to_loop =
            |block: usize| old.successors(block).iter().any(|it| in_loop.contains(it));
        let successors = old.successors(block).into_iter();
        shown.extend(successors.filter(|&it| !found.is_matched[it] && returns_to_loop(it)));
    }
    shown.into_iter().unique().collect()
}

/// A pieced function with its blocks in the order that they have in `model`.
fn in_order_of(pieced: &Listing, model: &Listing) -> Listing {
    let old = Blocks::new(pieced);
    let found = BlockMatch::new(&old, &Blocks::new(model));
    let with_followers = |block: usize| {
        let followers = (block + 1..old.ranges.len()).take_while(|&it| !found.is_matched[it]);
        std::iter::once(block).chain(followers)
    };
    let leading = (0..old.ranges.len()).take_while(|&it| !found.is_matched[it]);
    let blocks = leading.chain(found.old_of.iter().flatten().flat_map(|&it| with_followers(it)));
    let header = 0..usize::from(pieced.is_function());
    select(pieced, &header.chain(blocks.flat_map(|block| old.ranges[block].clone())).collect_vec())
}

/// Some lines of a listing, as one of their own.
fn select(listing: &Listing, lines: &[usize]) -> Listing {
    let places = places_of(lines, listing.lines.len());
    let lines = lines.iter().map(|&index| relinked(&listing.lines[index], |it| places[it]));
    Listing { lines: lines.collect(), parameters: listing.parameters.clone(), loop_lines: 0..0 }
}

/// For each of `count` lines, its place among `lines`.
fn places_of(lines: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut places = vec![None; count];
    for (place, &line) in lines.iter().enumerate() {
        places[line] = Some(place);
    }
    places
}

fn relinked(line: &Line, place_of: impl Fn(usize) -> Option<usize>) -> Line {
    let mut line = line.clone();
    for it in &mut line.uses {
        if let Definition::Line(index) = it.definition {
            it.definition = place_of(index).map_or(Definition::Outside, Definition::Line);
        }
    }
    line
}
