//! Every operation on all operands of four bits and on boundary values of other types, against
//! LLVM's constant folder, against plain arithmetic, and as a term.

mod arithmetic;
mod cases;
mod folder;
mod harness;
mod rules;
mod terms;
