//! Similar regions: which stretches of code could share one function, and what that would save.
//!
//! Each function becomes a `Sequence` of shapes. `repeats` sorts their suffixes to find candidates,
//! `Boundary` and `Group` check one exactly, and `strategy` picks groups that do not overlap.
//! Only that exact check decides legality: the search may use hashes and guesses.

mod bases;
mod boundary;
mod choice;
mod cost;
mod earlier;
mod exchange;
mod group;
mod inheritance;
mod keys;
mod legality;
mod literals;
mod obstacle;
mod recursion;
mod region;
mod repeats;
mod sequence;
mod shape;
mod size;
mod strategy;
mod twins;

use std::sync::{Arc, LazyLock, OnceLock};

use rayon::prelude::*;

pub use self::boundary::{Boundary, Port, Target};
use self::choice::Choice;
use self::earlier::Earlier;
pub use self::group::{Feed, Field, Group, Member, Source};
pub use self::inheritance::is_inherited;
pub use self::obstacle::{CallObstacle, HostObstacle, Obstacle, OperandObstacle};
pub use self::region::Region;
pub use self::sequence::Host;
use self::sequence::Sequence;
use self::shape::Shapes;
pub use self::twins::{Address, Twin, Twins};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{Attr, ItemCache, ItemId, Module};
use crate::source::{ItemKind, Span};
use crate::verify::Verified;

/// The similar regions of one version of a module, found when they are first asked for.
pub struct Similarity {
    shapes: Arc<LazyLock<Box<Shapes>>>,
    sequences: ItemCache<Result<Sequence, Obstacle>>,
    paying: OnceLock<Vec<Group>>,
    all: OnceLock<Vec<Group>>,
    /// The last whole search for groups that pay: of an earlier version, and of this one.
    earlier: Option<Arc<Earlier>>,
    searched: OnceLock<Arc<Earlier>>,
}

impl Similarity {
    /// `previous` is of the module's last version, whose unchanged functions are not read again.
    pub fn new(module: &Module, previous: Option<&Similarity>) -> Similarity {
        Similarity {
            shapes: previous.map(|old| old.shapes.clone()).unwrap_or_default(),
            sequences: previous
                .map_or(&ItemCache::default(), |old| &old.sequences)
                .carry_to(module),
            paying: OnceLock::new(),
            all: OnceLock::new(),
            earlier: previous.and_then(|old| old.searched.get().or(old.earlier.as_ref()).cloned()),
            searched: OnceLock::new(),
        }
    }

    /// The same, except that its groups will not depend on those of earlier versions.
    pub fn without_history(self) -> Similarity {
        Similarity { earlier: None, ..self }
    }

    /// Whether the groups that pay are known already.
    pub fn is_finished(&self) -> bool {
        self.paying.get().is_some()
    }

    /// Groups that do not overlap, best saving first.
    pub fn groups(
        &self,
        verified: &Verified,
        ignores_cost: bool,
        cancel: &Cancel,
    ) -> Result<&[Group], Cancelled> {
        let cell = if ignores_cost { &self.all } else { &self.paying };
        if let Some(groups) = cell.get() {
            return Ok(groups);
        }
        let mut hosts = self.hosts(verified, cancel)?;
        // Speed matters more there than size.
        hosts.retain(|host| !host.module.attributes(&host.function.attributes).has(Attr::Hot));
        let mut choice = Choice::new(&hosts, &verified.module.with_block_addresses(), cancel);
        if ignores_cost {
            choice.search_afresh(true)?;
        } else if let Some(carried) = self.earlier.as_ref().and_then(|it| it.carry_to(&hosts)) {
            choice.mend(carried)?;
        } else {
            choice.search_afresh(false)?;
            self.searched.get_or_init(|| Arc::new(Earlier::new(&hosts, &choice.chosen)));
        }
        Ok(cell.get_or_init(|| choice.into_groups()))
    }

    /// The sets of functions that can share one body, in text order.
    pub fn twins<'a>(
        &'a self,
        verified: &'a Verified,
        are_all_merged: bool,
        cancel: &Cancel,
    ) -> Result<Vec<Twins<'a>>, Cancelled> {
        twins::find(&self.shapes, &self.hosts(verified, cancel)?, verified, are_all_merged, cancel)
    }

    fn hosts<'a>(
        &'a self,
        verified: &'a Verified,
        cancel: &Cancel,
    ) -> Result<Vec<Host<'a>>, Cancelled> {
        verified.check_all(cancel)?;
        if verified.module.orders_uses() {
            return Ok(Vec::new());
        }
        let items: Vec<ItemId> = verified.module.items_of(ItemKind::Function).collect();
        let hosts = items.into_par_iter().filter_map(|item| match cancel.check() {
            Ok(()) => self.host(verified, item).ok().map(Ok),
            Err(cancelled) => Some(Err(cancelled)),
        });
        hosts.collect()
    }

    /// A function that code may be taken out of.
    pub fn host<'a>(&'a self, verified: &'a Verified, item: ItemId) -> Result<Host<'a>, Obstacle> {
        let module = &verified.module;
        let function = module.entity(item).function().ok_or(Obstacle::NoCode)?;
        let (body, flow) = verified.flow(item).ok_or(Obstacle::NoCode)?;
        if verified.is_broken(item) || verified.misses_names(item) {
            return Err(Obstacle::Host(HostObstacle::Broken));
        }
        let sequence = self
            .sequences
            .get_or_compute(item, || Sequence::new(&self.shapes, module, function, body));
        let sequence = sequence.as_ref().map_err(|obstacle| *obstacle)?;
        Ok(Host { module, item, function, body, flow, sequence })
    }

    /// The group whose one region is the instructions that a selection touches.
    pub fn selection(
        &self,
        verified: &Verified,
        item: ItemId,
        span: Span,
    ) -> Result<Group, Obstacle> {
        let host = self.host(verified, item)?;
        if host.module.orders_uses() {
            return Err(Obstacle::UseListOrder);
        }
        let steps = &host.sequence.steps;
        let start = steps.partition_point(|step| host.body[step.id].span.end <= span.start);
        let end = steps.partition_point(|step| host.body[step.id].span.start < span.end);
        let selected = steps.get(start..end).filter(|steps| !steps.is_empty());
        let has_addresses = host.module.with_block_addresses().contains(&host.function.global.name);
        for step in selected.ok_or(Obstacle::NoCode)? {
            step.shape?;
            if has_addresses && step.is_terminator {
                return Err(Obstacle::BlockAddress);
            }
        }
        let region = Region { item, start: start as u32, end: end as u32 };
        Group::new(vec![(host, Boundary::new(host, region)?)])
    }
}
