//! The two functions that are compared.

use crate::ir::{Attr, AttributeSet, Body, Function, ItemId, Module};
use crate::source::{Name, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Source,
    Target,
}

/// A function with a body that has no errors.
#[derive(Clone, Copy)]
pub struct Subject<'m> {
    pub module: &'m Module,
    pub item: ItemId,
    pub function: &'m Function,
    pub body: &'m Body,
}

#[derive(Clone, Copy)]
pub struct Pair<'m> {
    pub source: Subject<'m>,
    pub target: Subject<'m>,
}

impl<'m> Subject<'m> {
    pub fn new(module: &'m Module, item: ItemId) -> Option<Subject<'m>> {
        let function = module.entity(item).function()?;
        Some(Subject { module, item, function, body: function.body.as_ref()? })
    }

    pub fn named(module: &'m Module, name: Name) -> Option<Subject<'m>> {
        Subject::new(module, module.find(Symbol::Global(name))?.item)
    }

    pub fn name(&self) -> Name {
        self.function.global.name
    }

    pub fn attributes(&self) -> AttributeSet<'m> {
        self.module.attributes(&self.function.attributes)
    }

    pub fn parameter(&self, index: usize) -> AttributeSet<'m> {
        self.function.parameters.get(index).map_or(&[][..], |it| &it.attributes).into()
    }

    pub fn result(&self) -> AttributeSet<'m> {
        (&*self.function.result_attributes).into()
    }
}

impl<'m> Pair<'m> {
    pub fn side(&self, side: Side) -> Subject<'m> {
        match side {
            Side::Source => self.source,
            Side::Target => self.target,
        }
    }

    pub fn is_in_one_module(&self) -> bool {
        std::ptr::eq(self.source.module, self.target.module)
    }

    /// Whether a caller passes and receives the same things in the same way.
    pub fn has_one_signature(&self) -> bool {
        let (source, target) = (self.source, self.target);
        let is_passed_alike = |index| {
            let (a, b) = (source.parameter(index), target.parameter(index));
            let words = [Attr::ByVal, Attr::InAlloca, Attr::Preallocated, Attr::SwiftError];
            words.into_iter().all(|word| a.get(word) == b.get(word))
        };
        source.function.global.value_type == target.function.global.value_type
            && (0..source.function.parameters.len()).all(is_passed_alike)
    }
}
