//! Which line of one listing is which line of another.
//!
//! Myers's algorithm runs several times with ever vaguer keys, each time in the gaps that the last one
//! left. The first key tells two `load`s apart by where their addresses come from, and the last only
//! knows that both are `load`s.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp};

use super::listing::{Definition, Line, Listing, Role, Use, hash};
use crate::source::Name;

/// One line of a diff, by its index in the old listing or the new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Same { old: usize, new: usize },
    Removed(usize),
    Added(usize),
}

pub struct Alignment {
    pub rows: Vec<Row>,
    /// For each new line, the old line that it is, though it may have moved or changed.
    pub ancestors: Vec<Option<usize>>,
    /// For each old line, the new line that stands for its value: its descendant, or what its users now use.
    pub successors: Vec<Option<usize>>,
    /// Whether a value's number differs, so that those of values outside a loop's dump say nothing.
    is_renumbered: bool,
}

impl Alignment {
    pub fn new(old: &Listing, new: &Listing) -> Alignment {
        if old.lines.len() == new.lines.len() {
            let lockstep = (0..old.lines.len()).map(|index| (index, index)).collect_vec();
            let mut alignment = Alignment::of_pairs(old, new, &lockstep);
            if lockstep.iter().all(|&(a, b)| alignment.is_same(&old.lines[a], &new.lines[b])) {
                alignment.rows =
                    lockstep.iter().map(|&(old, new)| Row::Same { old, new }).collect();
                return alignment;
            }
        }
        let (old_keys, new_keys) = (Keys::new(old), Keys::new(new));
        let mut pairs = Vec::new();
        let gap = Gap { old: 0..old.lines.len(), new: 0..new.lines.len() };
        match_in(gap, &old_keys.0, &new_keys.0, &mut pairs);
        let mut alignment = Alignment::of_pairs(old, new, &pairs);
        for level in 0..Keys::TELLING {
            alignment.match_moved(&old_keys.0[level], &new_keys.0[level]);
        }
        alignment.match_replaced(old, new);
        pairs.retain(|&(a, b)| alignment.is_same(&old.lines[a], &new.lines[b]));
        alignment.rows = rows(&pairs, old.lines.len(), new.lines.len());
        alignment
    }

    fn of_pairs(old: &Listing, new: &Listing, pairs: &[(usize, usize)]) -> Alignment {
        let mut alignment = Alignment {
            rows: Vec::new(),
            ancestors: vec![None; new.lines.len()],
            successors: vec![None; old.lines.len()],
            is_renumbered: false,
        };
        for &(a, b) in pairs {
            (alignment.successors[a], alignment.ancestors[b]) = (Some(b), Some(a));
            alignment.is_renumbered |= old.lines[a].defines != new.lines[b].defines;
        }
        alignment
    }

    /// Matches the lines that are left over, where a key is that of just one on each side.
    fn match_moved(&mut self, old_keys: &[u64], new_keys: &[u64]) {
        let unmatched = |keys: &[u64], matches: &[Option<usize>]| {
            let mut only: FxHashMap<u64, Option<usize>> = FxHashMap::default();
            for index in (0..keys.len()).filter(|&index| matches[index].is_none()) {
                only.entry(keys[index]).and_modify(|it| *it = None).or_insert(Some(index));
            }
            only
        };
        let new = unmatched(new_keys, &self.ancestors);
        for (key, old) in unmatched(old_keys, &self.successors) {
            if let (Some(old), Some(&Some(new))) = (old, new.get(&key)) {
                (self.successors[old], self.ancestors[new]) = (Some(new), Some(old));
            }
        }
    }

    /// When a `shl` takes the place of a `mul`, the instructions that use it have not changed.
    fn match_replaced(&mut self, old: &Listing, new: &Listing) {
        let mut is_taken = self.ancestors.iter().map(Option::is_some).collect_vec();
        for (line, ancestor) in new.lines.iter().zip(&self.ancestors) {
            let Some(ancestor) = *ancestor else { continue };
            for (a, b) in old.lines[ancestor].uses.iter().zip(&line.uses) {
                if let (Definition::Line(a), Definition::Line(b)) = (a.definition, b.definition)
                    && self.successors[a].is_none()
                    && !is_taken[b]
                {
                    (self.successors[a], is_taken[b]) = (Some(b), true);
                }
            }
        }
    }

    /// Whether two lines are written alike and use the same values.
    pub fn is_same(&self, old: &Line, new: &Line) -> bool {
        old.looks_like(new)
            && old.uses.len() == new.uses.len()
            && old.uses.iter().zip(&new.uses).all(|(a, b)| self.is_same_use(a, b))
    }

    fn is_same_use(&self, old: &Use, new: &Use) -> bool {
        match (old.definition, new.definition) {
            (Definition::Line(a), Definition::Line(b)) => self.successors[a] == Some(b),
            (Definition::Outside, _) | (_, Definition::Outside) => match (old.name, new.name) {
                (Name::Number(_), Name::Number(_)) if self.is_renumbered => true,
                (a, b) => a == b,
            },
            (a, b) => a == b,
        }
    }

    pub fn has_changes(&self) -> bool {
        self.rows.iter().any(|row| !matches!(row, Row::Same { .. }))
    }

    /// How many instructions are new. One that moved or changed is both added and removed.
    pub fn added(&self, new: &Listing) -> usize {
        let is_added =
            |row: &&Row| matches!(row, Row::Added(it) if new.lines[*it].role == Role::Instruction);
        self.rows.iter().filter(is_added).count()
    }

    pub fn removed(&self, old: &Listing) -> usize {
        let is_removed = |row: &&Row| matches!(row, Row::Removed(it) if old.lines[*it].role == Role::Instruction);
        self.rows.iter().filter(is_removed).count()
    }
}

/// For each level, the key of each line. Lines with one key have one kernel.
struct Keys([Vec<u64>; 5]);

impl Keys {
    /// How many of the levels say enough to find a line that has moved.
    const TELLING: usize = 3;

    fn new(listing: &Listing) -> Keys {
        let kernels = listing.lines.iter().map(|line| line.kernel).collect_vec();
        let shapes = listing.lines.iter().map(|line| hash(&(line.kernel, line.shape))).collect();
        let near = with_operands(listing, &kernels);
        let far = with_operands(listing, &near);
        let named = listing.lines.iter().zip(&far).map(|(line, &far)| match line.defines {
            Some(name @ Name::Text(_)) => hash(&(name, line.kernel)),
            _ => far,
        });
        Keys([named.collect(), far, near, shapes, kernels])
    }
}

/// Each key with those of the line's operands. A label takes that of its first instruction.
fn with_operands(listing: &Listing, keys: &[u64]) -> Vec<u64> {
    let key = |(index, line): (usize, &Line)| {
        if line.role == Role::Label {
            return hash(&(keys[index], keys.get(index + 1)));
        }
        line.uses.iter().fold(keys[index], |key, it| match it.definition {
            Definition::Line(line) => hash(&(key, keys[line])),
            Definition::Parameter(index) => hash(&(key, index, 0)),
            Definition::Outside => hash(&key),
        })
    };
    listing.lines.iter().enumerate().map(key).collect()
}

struct Gap {
    old: Range<usize>,
    new: Range<usize>,
}

/// Adds the pairs of lines that match, in order, by the first level of keys and then by the rest.
fn match_in(mut gap: Gap, old: &[Vec<u64>], new: &[Vec<u64>], pairs: &mut Vec<(usize, usize)>) {
    if old.is_empty() || gap.old.is_empty() || gap.new.is_empty() {
        return;
    }
    let operations =
        similar::capture_diff(Algorithm::Myers, &old[0], gap.old.clone(), &new[0], gap.new.clone());
    for operation in operations {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            let before = Gap { old: gap.old.start..old_index, new: gap.new.start..new_index };
            match_in(before, &old[1..], &new[1..], pairs);
            pairs.extend((old_index..).zip(new_index..).take(len));
            (gap.old.start, gap.new.start) = (old_index + len, new_index + len);
        }
    }
    match_in(gap, &old[1..], &new[1..], pairs);
}

fn rows(same: &[(usize, usize)], old_length: usize, new_length: usize) -> Vec<Row> {
    let (mut rows, mut old_done, mut new_done) = (Vec::new(), 0, 0);
    for &(old, new) in same {
        rows.extend((old_done..old).map(Row::Removed));
        rows.extend((new_done..new).map(Row::Added));
        rows.push(Row::Same { old, new });
        (old_done, new_done) = (old + 1, new + 1);
    }
    rows.extend((old_done..old_length).map(Row::Removed));
    rows.extend((new_done..new_length).map(Row::Added));
    rows
}
