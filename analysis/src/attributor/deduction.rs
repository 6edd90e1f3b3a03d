//! The attributes that an AA would write.

use crate::ir::{Attr, AttributeKind, AttributeValue};

/// Where an attribute stands in a function's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Result,
    Argument(usize),
    Function,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deduction {
    pub slot: Slot,
    pub attribute: Attr,
    pub value: AttributeValue,
}

impl Deduction {
    pub fn flag(slot: Slot, attribute: Attr) -> Deduction {
        Deduction { slot, attribute, value: AttributeValue::None }
    }

    pub fn spelling(&self) -> String {
        AttributeKind::Keyword(self.attribute, self.value.clone()).to_string()
    }
}
