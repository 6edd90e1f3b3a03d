//! The language server, over the real protocol.

mod capabilities;
mod changes;
mod client;
mod features;
mod passes;
mod protocol;
mod refinement;
mod robustness;
mod scheduling;
mod workspace;
