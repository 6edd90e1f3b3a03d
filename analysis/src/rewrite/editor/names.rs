//! Local names that are not in use.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Body;
use crate::source::Name;

#[derive(Default)]
pub struct FreshNames {
    taken: FxHashSet<Name>,
    last_suffixes: FxHashMap<String, u32>,
}

impl FreshNames {
    /// Names that no argument, block or result of a body has.
    pub(super) fn beside(body: &Body) -> FreshNames {
        let arguments = body.arguments.values().map(|argument| argument.name);
        let blocks = body.blocks.values().map(|block| block.name);
        let results = body.instructions.values().filter_map(|instruction| instruction.name);
        FreshNames { taken: arguments.chain(blocks).chain(results).collect(), ..Self::default() }
    }

    pub fn reserve(&mut self, name: Name) {
        self.taken.insert(name);
    }

    /// Frees the name of something that is deleted.
    pub fn release(&mut self, name: Name) {
        self.taken.remove(&name);
    }

    /// A name for something that is made from `original`.
    pub fn derived(&mut self, original: Name, suffix: &str) -> Name {
        match original {
            Name::Number(number) => self.fresh(&format!("{suffix}.{number}")),
            _ => self.fresh(&format!("{}.{suffix}", original.as_str())),
        }
    }

    /// `stem`, or else `stem.1`, `stem.2` and so on.
    pub fn fresh(&mut self, stem: &str) -> Name {
        let mut name = Name::new(stem);
        while !self.taken.insert(name) {
            let suffix = self.last_suffixes.entry(stem.to_owned()).or_default();
            *suffix += 1;
            name = Name::new(&format!("{stem}.{suffix}"));
        }
        name
    }
}
