//! The order of a draft's lines, as one linked list.
//!
//! A deleted line keeps its place, so the list also says where new lines stand among the old text.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Body, InstId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Line {
    Label(BlockId),
    Instruction(InstId),
    /// An index into `Body::records`.
    Record(usize),
    /// An index into the comments that were brought along with some code.
    Comment(usize),
    /// The end of a block. It has no text.
    End(BlockId),
}

/// Where to insert. Lines that are inserted at one place stand in the order of their insertion.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(u32);
entity_impl!(Place, "place");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// The text has the line here.
    Kept,
    Added,
    Deleted {
        /// Whether the comments between it and the line above go too.
        with_gap: bool,
    },
    /// It was added, and then deleted again.
    Withdrawn,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub line: Line,
    pub block: BlockId,
    pub state: State,
    previous: Place,
    next: Place,
}

impl Slot {
    pub fn is_live(&self) -> bool {
        matches!(self.state, State::Kept | State::Added)
    }
}

/// The list is a ring through this slot, so inserting here appends to the function.
pub(super) const FUNCTION_END: Place = Place(0);

pub(super) struct Layout {
    slots: PrimaryMap<Place, Slot>,
    /// Where each line is, or last was.
    places: FxHashMap<Line, Place>,
}

impl Layout {
    pub fn new(body: &Body) -> Layout {
        let (line, block) = (Line::End(BlockId::ENTRY), BlockId::ENTRY);
        let ring = Slot {
            line,
            block,
            state: State::Withdrawn,
            previous: FUNCTION_END,
            next: FUNCTION_END,
        };
        let mut layout =
            Layout { slots: [ring].into_iter().collect(), places: FxHashMap::default() };
        let mut records = body.records.iter().enumerate().peekable();
        for (block, contents) in body.blocks.iter().filter(|(_, block)| block.is_defined) {
            let mut keep = |line| layout.link(FUNCTION_END, line, block, State::Kept);
            keep(Line::Label(block));
            for &id in &contents.instructions {
                while let Some((index, _)) = records.next_if(|(_, record)| record.before <= id) {
                    keep(Line::Record(index));
                }
                keep(Line::Instruction(id));
            }
            keep(Line::End(block));
        }
        layout
    }

    fn link(&mut self, next: Place, line: Line, block: BlockId, state: State) {
        let previous = self.slots[next].previous;
        let place = self.slots.push(Slot { line, block, state, previous, next });
        self.slots[previous].next = place;
        self.slots[next].previous = place;
        self.places.insert(line, place);
    }

    /// Puts a line before `at`, and takes it from where it was.
    pub fn insert(&mut self, at: Place, line: Line) {
        let block = match line {
            Line::Label(block) | Line::End(block) => block,
            _ => self.slots[at].block,
        };
        if let Some(&old) = self.places.get(&line) {
            self.delete(old, false);
        }
        self.link(at, line, block, State::Added);
    }

    pub fn delete(&mut self, place: Place, with_gap: bool) {
        let state = &mut self.slots[place].state;
        *state = match *state {
            State::Kept => State::Deleted { with_gap },
            State::Deleted { with_gap: already } => {
                State::Deleted { with_gap: with_gap || already }
            }
            State::Added | State::Withdrawn => State::Withdrawn,
        };
    }

    /// Gives the lines from `first` to the end of their block to another block.
    pub fn hand_over(&mut self, first: Place, to: BlockId) {
        let end = self.place(Line::End(self.slots[first].block));
        for place in self.stretch(first, end) {
            self.slots[place].block = to;
        }
        self.places.remove(&self.slots[end].line);
        self.slots[end].line = Line::End(to);
        self.places.insert(Line::End(to), end);
    }

    /// Every line that an action has a handle for has a place, unless it was only reserved.
    pub fn place(&self, line: Line) -> Place {
        self.places[&line]
    }

    pub fn next(&self, place: Place) -> Place {
        self.slots[place].next
    }

    pub fn slot(&self, place: Place) -> Slot {
        self.slots[place]
    }

    pub fn is_live(&self, line: Line) -> bool {
        self.places.get(&line).is_some_and(|&place| self.slots[place].is_live())
    }

    /// The places from `first` to `last`, both included.
    pub fn stretch(&self, first: Place, last: Place) -> Vec<Place> {
        let next = |&place: &Place| (place != last).then(|| self.next(place));
        std::iter::successors(Some(first), next).take_while(|&it| it != FUNCTION_END).collect()
    }

    /// The slots from `first` on, in order.
    pub fn slots_from(&self, first: Place) -> impl Iterator<Item = Slot> {
        let places = std::iter::successors(Some(first), |&place| Some(self.next(place)));
        places.take_while(|&place| place != FUNCTION_END).map(|place| self.slots[place])
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots_from(self.next(FUNCTION_END))
    }

    /// The last instruction of a block that is not deleted.
    pub fn last_instruction(&self, block: BlockId) -> Option<InstId> {
        let mut place = *self.places.get(&Line::End(block))?;
        loop {
            place = self.slots[place].previous;
            match self.slots[place] {
                slot if place == FUNCTION_END || slot.line == Line::Label(block) => return None,
                slot @ Slot { line: Line::Instruction(id), .. } if slot.is_live() => {
                    return Some(id);
                }
                _ => {}
            }
        }
    }
}
