//! A graph's strongly connected components, sorted by height.

use crate::flow::{Components, Groups};

use cranelift_entity::EntityRef;

pub struct Levels<Node> {
    /// Each component's members, in ascending order.
    members: Groups<Node>,
    component_of: Vec<u32>,
    heights: Vec<u32>,
    by_height: Groups<u32>,
}

impl<Node: EntityRef> Levels<Node> {
    pub fn new(successors: &Groups<Node>) -> Levels<Node> {
        let count = successors.count();
        let found = Components::new(count, |node| {
            successors.get(node as usize).iter().map(|next| next.index() as u32)
        });
        let component_of: Vec<u32> =
            (0..count as u32).map(|node| found.component_of(node) as u32).collect();
        // Components come after all that they lead to.
        let mut heights = vec![0; found.count()];
        for (component, members) in found.iter().enumerate() {
            let reached = members.iter().flat_map(|&member| successors.get(member as usize));
            let below = reached
                .map(|next| component_of[next.index()] as usize)
                .filter(|other| *other != component);
            heights[component] = below.map(|other| heights[other] + 1).max().unwrap_or(0);
        }
        let level_count = heights.iter().max().map_or(0, |highest| *highest as usize + 1);
        let members = (0..count).map(|node| (component_of[node] as usize, Node::new(node)));
        Levels {
            members: Groups::new(found.count(), members),
            by_height: Groups::new(level_count, heights.iter().map(|it| *it as usize).zip(0..)),
            component_of,
            heights,
        }
    }

    pub fn component_count(&self) -> usize {
        self.heights.len()
    }

    pub fn component_of(&self, node: Node) -> u32 {
        self.component_of[node.index()]
    }

    pub fn members(&self, component: u32) -> &[Node] {
        self.members.get(component as usize)
    }

    /// A component leads only to lower ones.
    pub fn height(&self, component: u32) -> u32 {
        self.heights[component as usize]
    }

    /// The components of each height, lowest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        (0..self.by_height.count()).map(|height| self.by_height.get(height))
    }
}
