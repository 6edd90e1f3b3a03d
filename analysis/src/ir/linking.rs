//! Whether the definition that a module holds is the one that the program uses.

use super::{Attr, Function, Global, Module, Qualifier};

impl Module {
    /// Whether the linker or the loader may put an unrelated definition in its place.
    pub fn is_interposable(&self, global: &Global) -> bool {
        let binding = [Qualifier::DsoLocal, Qualifier::Hidden, Qualifier::Protected];
        let is_bound_here = global.linkage.is_local()
            || binding.into_iter().any(|word| global.qualifier(word).is_some());
        global.linkage.is_interposable()
            || !is_bound_here && self.flag("SemanticInterposition").is_some_and(|value| value != 0)
    }

    /// Whether another body may run in place of the one that is written, even an equivalent one.
    pub fn is_replaceable(&self, function: &Function) -> bool {
        function.global.linkage.is_replaceable()
            || self.is_interposable(&function.global)
            || self.attributes(&function.attributes).has(Attr::NoBuiltin)
    }
}
