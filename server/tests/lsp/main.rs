//! The language server, over the real protocol.

mod changes;
mod client;
mod features;
mod passes;
mod refinement;
mod robustness;
mod workspace;
