//! The tree-sitter grammar for textual LLVM IR.

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_llvm() -> *const ();
}

// SAFETY: the function is the one that the tree-sitter CLI generated.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_llvm) };
