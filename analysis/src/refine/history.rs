//! Memory as the history of its changes: a graph without cycles, which forks and joins as control does.
//!
//! A question about memory walks back from its moment until a change certainly answers it.

use std::collections::BTreeMap;

use super::bytes::{Address, Byte};
use super::objects::{is_public, same_object};
use crate::semantics::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(usize);

#[derive(Clone, Hash)]
pub enum Change {
    Write {
        to: Address,
        bytes: Vec<Byte>,
    },
    Fill {
        to: Address,
        length: Term,
        byte: Byte,
    },
    Copy {
        to: Address,
        from: Address,
        length: Term,
    },
    /// `llvm.lifetime.start`.
    Begin {
        object: Term,
    },
    /// `llvm.lifetime.end`, or `free`.
    End {
        object: Term,
    },
    /// `escaped` lists the private objects that the callee can make pointers to.
    Call {
        key: Term,
        writes: Reach,
        frees: Reach,
        escaped: Vec<(Term, u16)>,
    },
}

/// A set of objects.
#[derive(Clone, Hash)]
pub struct Reach {
    /// Whether it has all the public ones.
    pub public: Term,
    /// The others, each with its condition.
    pub objects: Vec<(Term, Term)>,
}

#[derive(Clone)]
enum Node {
    Entry,
    After(Moment, std::rc::Rc<Change>),
    /// The last moment needs no condition.
    Join(Vec<(Term, Moment)>),
}

#[derive(Clone)]
pub struct History(Vec<Node>);

/// Something that is asked of memory.
pub trait Question {
    type Answer: Clone;
    /// What one change does to the answer.
    type Update;

    fn at_entry(&mut self) -> Self::Answer;

    /// `before` is the moment that the change follows.
    fn effect_of(&mut self, change: &Change, before: Moment) -> Effect<Self::Answer, Self::Update>;

    fn updated(&mut self, answer: &Self::Answer, update: Self::Update) -> Self::Answer;

    fn select(condition: &Term, if_true: &Self::Answer, if_false: &Self::Answer) -> Self::Answer;
}

pub enum Effect<Answer, Update> {
    None,
    Decides(Answer),
    Updates(Update),
}

impl Reach {
    pub fn nothing() -> Reach {
        Reach { public: false.into(), objects: Vec::new() }
    }

    pub fn covers(&self, object: &Term) -> Term {
        let named = self.objects.iter().map(|(when, it)| when.clone() & same_object(object, it));
        self.public.clone() & is_public(object) | Term::any(named)
    }
}

impl History {
    pub const ENTRY: Moment = Moment(0);

    pub fn new() -> History {
        History(vec![Node::Entry])
    }

    fn push(&mut self, node: Node) -> Moment {
        self.0.push(node);
        Moment(self.0.len() - 1)
    }

    pub fn after(&mut self, before: Moment, change: Change) -> Moment {
        self.push(Node::After(before, change.into()))
    }

    /// The moment at which some paths meet, of which exactly one is taken.
    pub fn join(&mut self, paths: Vec<(Term, Moment)>) -> Moment {
        match paths.first() {
            Some(&(_, first)) if paths.iter().all(|(_, moment)| *moment == first) => first,
            Some(_) => self.push(Node::Join(paths)),
            None => History::ENTRY,
        }
    }

    pub fn answer<Q: Question>(&self, question: &mut Q, moment: Moment) -> Q::Answer {
        let mut wanted = std::collections::BTreeSet::from([moment]);
        let mut visited = Vec::new();
        while let Some(next) = wanted.pop_last() {
            let mut effect = Effect::None;
            match &self.0[next.0] {
                Node::Entry => effect = Effect::Decides(question.at_entry()),
                Node::After(before, change) => {
                    effect = question.effect_of(change, *before);
                    if !matches!(effect, Effect::Decides(_)) {
                        wanted.insert(*before);
                    }
                }
                Node::Join(paths) => wanted.extend(paths.iter().map(|(_, moment)| moment)),
            }
            visited.push((next, effect));
        }
        let mut answers = BTreeMap::<Moment, Q::Answer>::new();
        for (next, effect) in visited.into_iter().rev() {
            let answer = match (effect, &self.0[next.0]) {
                (Effect::Decides(answer), _) => answer,
                (Effect::Updates(update), Node::After(before, _)) => {
                    question.updated(&answers[before], update)
                }
                (_, Node::After(before, _)) => answers[before].clone(),
                (_, Node::Join(paths)) => {
                    let paths = paths.iter().map(|(when, moment)| (when, &answers[moment]));
                    let Some(answer) = one_of(paths, Q::select) else { continue };
                    answer
                }
                (_, Node::Entry) => continue,
            };
            answers.insert(next, answer);
        }
        answers[&moment].clone()
    }
}

/// The first alternative whose condition holds, or else the last.
pub fn one_of<'a, T: Clone + 'a>(
    alternatives: impl DoubleEndedIterator<Item = (&'a Term, &'a T)>,
    select: impl Fn(&Term, &T, &T) -> T,
) -> Option<T> {
    let mut alternatives = alternatives.rev();
    let last = alternatives.next()?.1.clone();
    Some(alternatives.fold(last, |otherwise, (when, it)| select(when, it, &otherwise)))
}
