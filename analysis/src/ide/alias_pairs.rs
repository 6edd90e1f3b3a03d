//! What `alias` says of each pair of accesses, for the tests that compare it with LLVM's `aa-eval`.

use itertools::Itertools;

use super::Snapshot;
use crate::alias::AliasResult;
use crate::cancel::Cancel;

#[doc(hidden)]
pub struct AliasPair {
    pub function: String,
    /// Each as its type and its pointer.
    pub accesses: [(String, String); 2],
    pub is_no_alias: bool,
    /// How many bytes the first starts after the second, if they overlap at a known distance.
    pub offset: Option<i128>,
}

impl Snapshot {
    #[doc(hidden)]
    pub fn alias_pairs(&self) -> Vec<AliasPair> {
        let (unit, mut pairs) = (&self.units[0], Vec::new());
        let Ok(attributor) = unit.attributor(&Cancel::default()) else { return pairs };
        for context in unit.module().items().filter_map(|item| attributor.of(&unit.verified, item))
        {
            let (body, memory) = (context.function.written, context.memory_dependence());
            let accesses = body.instructions.iter().filter_map(|(id, access)| {
                let (pointer, ty) = access.address()?;
                Some(((ty.to_string(), body.spell(pointer.value)), memory.location(id)?))
            });
            let accesses = accesses.unique_by(|(name, _)| name.clone()).collect_vec();
            for (index, (first, a)) in accesses.iter().enumerate() {
                for (second, b) in &accesses[index + 1..] {
                    let result = memory.alias(a, b);
                    pairs.push(AliasPair {
                        function: context.name().to_string(),
                        accesses: [first.clone(), second.clone()],
                        is_no_alias: result == AliasResult::NoAlias,
                        offset: match result {
                            AliasResult::Offset(offset) => Some(offset),
                            _ => None,
                        },
                    });
                }
            }
        }
        pairs
    }
}
