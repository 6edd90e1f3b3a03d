//! The language server, over the real protocol.

mod client;
mod features;
mod robustness;
