//! Strongly connected components of any graph over `u32` nodes, by Tarjan's algorithm.

use super::groups::Groups;

const NONE: u32 = u32::MAX;

/// Components are numbered so that no edge leads to a higher one: callees come before callers.
#[derive(Clone, Debug)]
pub struct Components {
    component_of: Vec<u32>,
    members: Groups<u32>,
}

impl Components {
    pub fn new<I>(node_count: usize, successors: impl Fn(u32) -> I) -> Self
    where
        I: IntoIterator<Item = u32>,
    {
        let mut component_of = vec![NONE; node_count];
        let mut count = 0;
        // Seen nodes that have no component yet. A node's place here serves as its number.
        let mut open: Vec<u32> = Vec::new();
        let mut lowest = vec![NONE; node_count];
        let mut path = Vec::new();
        for root in 0..node_count as u32 {
            if lowest[root as usize] != NONE {
                continue;
            }
            let mut entered = Some(root);
            loop {
                if let Some(node) = entered.take() {
                    lowest[node as usize] = open.len() as u32;
                    path.push((node as usize, open.len(), successors(node).into_iter().peekable()));
                    open.push(node);
                }
                let Some((node, place, rest)) = path.last_mut() else { break };
                match rest.peek().copied() {
                    // The edge stays in `rest`, to be looked at again once `next` is finished.
                    Some(next) if lowest[next as usize] == NONE => entered = Some(next),
                    Some(next) => {
                        if component_of[next as usize] == NONE {
                            lowest[*node] = lowest[*node].min(lowest[next as usize]);
                        }
                        rest.next();
                    }
                    None => {
                        if lowest[*node] as usize == *place {
                            open.drain(*place..).for_each(|m| component_of[m as usize] = count);
                            count += 1;
                        }
                        path.pop();
                    }
                }
            }
        }
        let members = component_of.iter().map(|&component| component as usize).zip(0..);
        Components { members: Groups::new(count as usize, members), component_of }
    }

    pub fn count(&self) -> usize {
        self.members.count()
    }

    pub fn component_of(&self, node: u32) -> usize {
        self.component_of[node as usize] as usize
    }

    /// In increasing order.
    pub fn members(&self, component: usize) -> &[u32] {
        self.members.get(component)
    }

    /// The members of each component, after those of every component that it reaches.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        (0..self.count()).map(|component| self.members(component))
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::flow::test_graphs::{random_graphs, reached};
    use crate::ir::BlockId;

    #[test]
    fn components_are_the_classes_of_mutual_reachability() {
        for cfg in random_graphs() {
            let components = Components::new(cfg.block_count(), |node| {
                cfg.successors(BlockId::from_u32(node)).iter().map(|to| to.as_u32())
            });
            let of = |block: BlockId| components.component_of(block.as_u32());
            let reaches = |from, to| reached(&cfg, from, |_| true).contains(&to);
            for (a, b) in iproduct!(cfg.blocks(), cfg.blocks()) {
                assert_eq!(of(a) == of(b), reaches(a, b) && reaches(b, a), "{cfg:?}");
                assert!(!reaches(a, b) || of(a) >= of(b));
                assert!(components.members(of(a)).contains(&a.as_u32()));
            }
        }
    }
}
