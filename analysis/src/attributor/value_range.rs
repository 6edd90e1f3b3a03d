//! `AAValueConstantRange`: the `range` attributes that the exploration has proven.

use cranelift_entity::EntityRef;

use super::context::Context;
use super::deduction::{Deduction, Slot};
use super::exploration::Exploration;
use crate::domains::Range;
use crate::ir::{ArgumentId, Attr, AttributeSet, AttributeValue, RangeAttribute};

impl<'a> Context<'a> {
    /// The range of an integer result, if that says anything.
    pub fn result_range(&self) -> Option<&'a Range> {
        let result = self.get::<Exploration>().outcome.result.as_deref();
        result.filter(|range| self.function.header.result.is_integer() && !range.is_full())
    }
}

pub fn manifest(context: &Context<'_>, deductions: &mut Vec<Deduction>) {
    let function = context.function;
    let explored = &context.get::<Exploration>().explored;
    let parameters = function.header.parameters.iter().enumerate();
    let integers = parameters.filter(|(_, parameter)| parameter.ty.is_integer());
    let arguments = integers.filter_map(|(index, parameter)| {
        let range = explored.arguments.get(&ArgumentId::new(index))?;
        Some((Slot::Argument(index), range, &parameter.attributes))
    });
    let result = context
        .result_range()
        .map(|range| (Slot::Result, range, &function.header.result_attributes));
    for (slot, range, written) in arguments.chain(result) {
        // A written range stays: a narrower one would only be a matter of taste.
        if !AttributeSet::from(&**written).has(Attr::Range)
            && let Some((start, end)) = range.as_half_open()
        {
            let value =
                AttributeValue::Range(Box::new(RangeAttribute { bits: range.width(), start, end }));
            deductions.push(Deduction { slot, attribute: Attr::Range, value });
        }
    }
}
