//! Which local object of the source stands for which of the target's.
//!
//! A pair has one number and one address, so a callee that is handed either sees the same pointer. Any
//! pairing is a choice that the source may make, so a proof does not depend on finding the right one.

use rustc_hash::FxHashMap;

use super::behaviour::Behaviour;
use super::objects::{Object, ObjectKind};
use crate::semantics::Term;

#[derive(Default)]
pub struct Pairing {
    /// By the number that the source's object has without it.
    pub partners: FxHashMap<u16, Object>,
    /// Whether another pairing might remove a difference.
    pub is_ambiguous: bool,
}

impl Pairing {
    /// Objects are paired in the order in which they are shown, those of equal sizes first.
    pub fn new(source: &Behaviour, target: &Behaviour) -> Pairing {
        let shown = |side: &Behaviour| -> Vec<Object> {
            side.shown.iter().filter_map(|&number| side.objects.get(number)).cloned().collect()
        };
        let (own, mut others) = (shown(source), shown(target));
        let mut pairing = Pairing::default();
        let is_on_heap = |object: &Object| matches!(object.kind, ObjectKind::Heap(_));
        for must_be_equal in [true, false] {
            let fits = |a: &Term, b: &Term| {
                a == b || !must_be_equal && a.as_u64().is_none() && b.as_u64().is_none()
            };
            for object in &own {
                let is_partner = |it: &Object| {
                    is_on_heap(it) == is_on_heap(object) && fits(&it.size, &object.size)
                };
                if !pairing.partners.contains_key(&object.number)
                    && let Some(index) = others.iter().position(is_partner)
                {
                    pairing.partners.insert(object.number, others.remove(index));
                }
            }
        }
        let mut pairs: Vec<_> =
            pairing.partners.iter().map(|(own, it)| (*own, it.number)).collect();
        pairs.sort_unstable();
        let is_in_order = pairs.is_sorted_by_key(|(_, partner)| *partner);
        let leaves_some_out = pairs.len() < own.len() || !others.is_empty();
        let has_choice = !own.is_empty() && !target.shown.is_empty();
        pairing.is_ambiguous = has_choice && (leaves_some_out || !is_in_order);
        pairing
    }
}
