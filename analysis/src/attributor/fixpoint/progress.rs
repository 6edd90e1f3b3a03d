//! What is known of every function so far. All of it is true, however early the work stops.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cranelift_entity::EntityRef;

use super::history::{Judgement, Memo};
use crate::attributor::boundary::LoopLimits;
use crate::attributor::call_graph::{CallGraph, FunctionId};
use crate::attributor::exploration::Exploration;
use crate::flow::SsaFunction;
use crate::verify::Verified;

pub struct Progress<'a> {
    pub verified: &'a Verified,
    pub graph: &'a CallGraph,
    pub functions: Vec<Known>,
    /// Shared by the functions whose loops have not been judged.
    pub no_limits: Arc<LoopLimits>,
}

pub struct Known {
    /// `None` before its group's first turn, and for ever if its body is opaque.
    pub exploration: Option<Exploration>,
    pub judgement: Option<Arc<Judgement>>,
    /// Only the thread that has the function's group locks it.
    pub memo: Mutex<Memo>,
}

impl<'a> Progress<'a> {
    pub fn function(&self, id: FunctionId) -> Option<SsaFunction<'a>> {
        let node = &self.graph[id];
        if node.is_transparent() { self.verified.ssa(node.item) } else { None }
    }

    pub fn exploration(&self, id: FunctionId) -> Option<&Exploration> {
        self.functions[id.index()].exploration.as_ref()
    }

    pub fn judgement(&self, id: FunctionId) -> Option<&Arc<Judgement>> {
        self.functions[id.index()].judgement.as_ref()
    }

    pub fn limits(&self, id: FunctionId) -> &Arc<LoopLimits> {
        self.judgement(id).map_or(&self.no_limits, |judgement| &judgement.limits)
    }

    pub fn memo(&self, id: FunctionId) -> MutexGuard<'_, Memo> {
        self.functions[id.index()].memo.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
