//! Where each module-level name is defined.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::ItemId;
use crate::source::{Item, ItemKind, Name, Symbol};

/// A definition: an item, and which of that item's definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub item: ItemId,
    pub index: u32,
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// Metadata numbers are mostly dense, and by far the most numerous symbols.
    dense_metadata: Vec<Option<Site>>,
    others: FxHashMap<Symbol, Site>,
    /// Every definition of a symbol but its first.
    pub repeated: Vec<Site>,
    /// The same, by symbol.
    pub later: FxHashMap<Symbol, Vec<Site>>,
    /// The numbered globals that are out of order, each with the least number that it could have.
    pub misnumbered: Vec<(Site, u32)>,
    /// The first numbered global that leaves a gap before it.
    pub first_gap: Option<Site>,
    /// The `target` lines that follow other items.
    pub late_targets: Vec<ItemId>,
}

/// Some items, compared by all that their `Symbols` depend on: their kinds, and what each defines.
pub struct Outline<'a>(pub &'a [Arc<Item>]);

fn defined_by(item: &Item) -> impl Iterator<Item = Symbol> {
    item.definitions.iter().map(|definition| definition.symbol)
}

impl PartialEq for Outline<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self
                .0
                .iter()
                .zip(other.0)
                .all(|(a, b)| a.kind == b.kind && defined_by(a).eq(defined_by(b)))
    }
}

impl Eq for Outline<'_> {}

impl Hash for Outline<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().flat_map(|item| defined_by(item)).for_each(|symbol| symbol.hash(hasher));
    }
}

impl Symbols {
    pub fn new(items: &[Arc<Item>]) -> Symbols {
        let count: usize = items.iter().map(|item| item.definitions.len()).sum();
        let mut symbols = Symbols { dense_metadata: vec![None; count], ..Symbols::default() };
        let (mut next_number, unnamed) = (0, Symbol::Global(Name::new("")));
        for (item, definitions) in items.iter().map(|item| &item.definitions).enumerate() {
            for (index, definition) in definitions.iter().enumerate() {
                let site = Site { item: ItemId::new(item), index: index as u32 };
                let symbol = match definition.symbol {
                    symbol if symbol == unnamed => Symbol::Global(Name::Number(next_number)),
                    symbol => symbol,
                };
                let first = match symbol {
                    Symbol::Metadata(number) if (number as usize) < count => {
                        *symbols.dense_metadata[number as usize].get_or_insert(site)
                    }
                    symbol => *symbols.others.entry(symbol).or_insert(site),
                };
                if first != site {
                    symbols.repeated.push(site);
                    symbols.later.entry(symbol).or_default().push(site);
                } else if let Symbol::Global(Name::Number(number)) = symbol {
                    if number < next_number {
                        symbols.misnumbered.push((site, next_number));
                    }
                    if number > next_number {
                        symbols.first_gap.get_or_insert(site);
                    }
                    next_number = number.saturating_add(1);
                }
            }
        }
        let is_heading = |kind: ItemKind| kind == ItemKind::Target || kind.opens_module();
        let rest = items.iter().enumerate().skip_while(|(_, item)| is_heading(item.kind));
        symbols.late_targets = rest
            .filter(|(_, item)| item.kind == ItemKind::Target)
            .map(|(id, _)| ItemId::new(id))
            .collect();
        symbols
    }

    pub fn find(&self, symbol: Symbol) -> Option<Site> {
        if let Symbol::Metadata(number) = symbol
            && let Some(site) = self.dense_metadata.get(number as usize)
        {
            return *site;
        }
        self.others.get(&symbol).copied()
    }
}
