//! What lowering needs from the rest of the module: the named types and the data layout.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DataLayout, Type, TypeKind};
use crate::source::{Name, Version};

#[derive(Debug, Default)]
pub struct Environment {
    /// The layout that the parser and the verifier use: the stated one, or LLVM's default.
    pub layout: DataLayout,
    /// The layout that `opt` takes from the triple, if the module states none.
    pub implied_layout: Option<DataLayout>,
    /// The layout string, if the module has one that is well formed.
    pub layout_text: Option<Box<str>>,
    pub triple: Option<Box<str>>,
    /// The release that the user asked for, if any.
    pub chosen: Option<Version>,
    pub(super) types: FxHashMap<Name, Type>,
    /// The named types that hold themselves.
    pub(super) recursive: FxHashSet<Name>,
}

impl Environment {
    pub fn named_type(&self, name: Name) -> Type {
        self.types.get(&name).copied().unwrap_or_else(|| Type::new(TypeKind::Missing(name)))
    }

    pub(super) fn is_recursive(&self, name: Name) -> bool {
        self.recursive.contains(&name)
    }
}
