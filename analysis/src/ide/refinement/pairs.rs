//! The functions that are held against each other.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::cancel::{Cancel, Cancelled};
use crate::ide::Snapshot;
use crate::ide::snapshot::Unit;
use crate::ir::{Constant, ItemId, Module};
use crate::refine::{self, Limits, Pair, Solver, Subject, Verdict};
use crate::source::{ItemKind, Name, Symbol};

/// A source, and a target that is to replace it.
#[derive(Clone)]
pub struct FunctionPair {
    pub(super) source: Member,
    pub(super) target: Member,
}

/// A function of some file.
#[derive(Clone)]
pub struct Member {
    pub snapshot: Snapshot,
    /// Which of the file's modules it is in.
    pub unit: usize,
    pub item: ItemId,
}

/// The name of an item that is written with `define`.
fn defined_name(module: &Module, item: ItemId) -> Option<Name> {
    let item = module.item(item);
    if item.kind != ItemKind::Function {
        return None;
    }
    item.definitions.first()?.symbol.as_global()
}

/// The other half of a pair: `@tgt_a` for `@src_a`, if `from` is `src` and `to` is `tgt`.
fn partner(module: &Module, item: ItemId, from: &str, to: &str) -> Option<ItemId> {
    let ending = defined_name(module, item)?.as_str().strip_prefix(from)?;
    let partner = module.find(Symbol::Global(Name::new(&format!("{to}{ending}"))))?.item;
    defined_name(module, partner).map(|_| partner)
}

pub fn is_in_pair(module: &Module, item: ItemId) -> bool {
    partner(module, item, "src", "tgt").or_else(|| partner(module, item, "tgt", "src")).is_some()
}

impl Snapshot {
    fn members(&self) -> impl Iterator<Item = Member> {
        self.units.iter().enumerate().flat_map(move |(unit, it)| {
            let items = it.module().items_of(ItemKind::Function);
            items.map(move |item| Member { snapshot: self.clone(), unit, item })
        })
    }

    /// Each `@src…` with the `@tgt…` that has the same ending.
    pub fn pairs(&self) -> Vec<FunctionPair> {
        let pair = |source: Member| {
            let item = partner(source.module(), source.item, "src", "tgt")?;
            Some(FunctionPair { target: Member { item, ..source.clone() }, source })
        };
        self.members().filter(|it| !it.module().is_dump()).filter_map(pair).collect()
    }

    /// Each function with its namesake in the first module of another file.
    pub fn pairs_with(&self, other: &Snapshot) -> Vec<FunctionPair> {
        let pair = |source: Member| {
            let module = other.units.first()?.module();
            let item = module.find(Symbol::Global(source.name()))?.item;
            defined_name(module, item)?;
            Some(FunctionPair { source, target: Member { snapshot: other.clone(), unit: 0, item } })
        };
        self.members().filter(|it| it.unit == 0).filter_map(pair).collect()
    }
}

impl Member {
    pub(super) fn unit(&self) -> &Unit {
        &self.snapshot.units[self.unit]
    }

    pub fn module(&self) -> &Module {
        self.unit().module()
    }

    pub fn name(&self) -> Name {
        defined_name(self.module(), self.item).unwrap_or(Name::Number(0))
    }

    /// Where its name is written.
    pub fn range(&self) -> Range<usize> {
        let module = self.module();
        let span = module.item(self.item).definitions.first().map(|it| it.span).unwrap_or_default();
        span.in_file(module.range_of(self.item).start)
    }

    /// The function and all the globals that it names, directly or through other functions.
    pub(super) fn closure(&self) -> Vec<ItemId> {
        let module = self.module();
        let (mut items, mut seen) = (vec![self.item], FxHashSet::from_iter([self.item]));
        let mut next = 0;
        while let Some(&item) = items.get(next) {
            next += 1;
            let constants =
                module.entity(item).body().into_iter().flat_map(|it| it.constants.values());
            let names = constants.flat_map(Constant::descendants).filter_map(Constant::as_global);
            let named = names.filter_map(|name| Some(module.find(Symbol::Global(name))?.item));
            items.extend(named.filter(|item| seen.insert(*item)));
        }
        items
    }

    fn subject(&self) -> Result<Subject<'_>, Name> {
        let module = self.module();
        match self.closure().into_iter().find(|&item| self.unit().verified.is_broken(item)) {
            Some(item) => Err(module
                .item(item)
                .definitions
                .first()
                .and_then(|it| it.symbol.as_global())
                .unwrap_or(self.name())),
            None => Subject::new(module, self.item).ok_or(self.name()),
        }
    }
}

impl FunctionPair {
    pub(in crate::ide) fn new(source: Member, target: Member) -> FunctionPair {
        FunctionPair { source, target }
    }

    /// Of the source and of the target, as the file spells them and without `@`.
    pub fn names(&self) -> [String; 2] {
        [&self.source, &self.target].map(|member| member.name().to_string())
    }

    /// Where the target's name is written.
    pub fn range(&self) -> Range<usize> {
        self.target.range()
    }

    /// The verdict, or the name of something that the pair needs and that has an error.
    pub(super) fn verdict(
        &self,
        limits: Limits,
        solver: Option<&dyn Solver>,
        cancel: &Cancel,
    ) -> Result<Result<Verdict, Name>, Cancelled> {
        let pair = self
            .source
            .subject()
            .and_then(|source| Ok(Pair { source, target: self.target.subject()? }));
        let verdict = pair.map(|pair| refine::judge(pair, limits, solver, cancel));
        cancel.check()?;
        Ok(verdict)
    }
}
