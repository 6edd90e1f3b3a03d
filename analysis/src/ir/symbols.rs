//! Where each module-level name is defined.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::ItemId;
use crate::source::{Item, Symbol};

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
}

impl Symbols {
    pub fn new(items: &[Arc<Item>]) -> Symbols {
        let count: usize = items.iter().map(|item| item.definitions.len()).sum();
        let mut symbols = Symbols { dense_metadata: vec![None; count], ..Symbols::default() };
        for (item, definitions) in items.iter().map(|item| &item.definitions).enumerate() {
            for (index, definition) in definitions.iter().enumerate() {
                let site = Site { item: ItemId::new(item), index: index as u32 };
                let first = match definition.symbol {
                    Symbol::Metadata(number) if (number as usize) < count => {
                        *symbols.dense_metadata[number as usize].get_or_insert(site)
                    }
                    symbol => *symbols.others.entry(symbol).or_insert(site),
                };
                if first != site {
                    symbols.repeated.push(site);
                }
            }
        }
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
