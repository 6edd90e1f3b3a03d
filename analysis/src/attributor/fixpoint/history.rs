//! The work that was done on one function, kept so that none of it is done twice.
//!
//! An exploration is a pure function of the text and its inputs. After an edit the whole fixpoint
//! is replayed, and a function is explored again only if it meets inputs that it has not met.

use std::sync::Arc;

use crate::attributor::boundary::{Inputs, LoopLimits};
use crate::attributor::exploration::{Exploration, ExploredFunction};
use crate::attributor::explorer::{Explored, explore};
use crate::attributor::loop_verdicts::LoopVerdicts;
use crate::cancel::{Cancel, Cancelled};
use crate::domains::Guards;
use crate::flow::SsaFunction;

/// A function keeps this many explorations, and more while they hold few instructions in all.
const ALWAYS_KEPT: usize = 6;
const MOST_KEPT_INSTRUCTIONS: usize = 10_000;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    explorations: Vec<Arc<Explored>>,
    judgements: Vec<Arc<Judgement>>,
}

/// The verdicts on a function's loops after one round, and the limits for the next.
#[derive(Default)]
pub struct Judgement {
    pub verdicts: LoopVerdicts,
    pub limits: Arc<LoopLimits>,
    explored: Arc<Explored>,
    earlier: Option<Arc<Judgement>>,
}

#[derive(Default)]
pub struct Memo {
    /// From the last version of the module, if the function has not changed since.
    inherited: Option<Arc<History>>,
    used: History,
}

impl Memo {
    pub fn new(inherited: Option<Arc<History>>) -> Memo {
        Memo { inherited, used: History::default() }
    }

    pub fn finish(mut self) -> Arc<History> {
        self.used.explorations.shrink_to_fit();
        self.used.judgements.shrink_to_fit();
        Arc::new(self.used)
    }

    fn explorations(&self) -> impl Iterator<Item = &Arc<Explored>> {
        let inherited = self.inherited.iter().flat_map(|history| &history.explorations);
        self.used.explorations.iter().rev().chain(inherited)
    }

    pub fn explore(
        &mut self,
        function: SsaFunction<'_>,
        inputs: Inputs,
        cancel: &Cancel,
    ) -> Result<Arc<Explored>, Cancelled> {
        let known = self.explorations().find(|known| known.inputs == inputs).cloned();
        let explored = match known {
            Some(known) => known,
            None => {
                let guards = self.guards(function, &inputs.limits);
                Arc::new(explore(function, guards, inputs, cancel)?)
            }
        };
        let used = &mut self.used.explorations;
        if !used.iter().any(|kept| Arc::ptr_eq(kept, &explored)) {
            let size = function.body.instructions.len() + function.body.arguments.len();
            if used.len() >= ALWAYS_KEPT.max(MOST_KEPT_INSTRUCTIONS / size.max(1)) {
                used.pop();
            }
            used.push(explored.clone());
        }
        Ok(explored)
    }

    fn guards(&self, function: SsaFunction<'_>, limits: &LoopLimits) -> Arc<Guards> {
        match self.explorations().find(|known| known.inputs.limits.on_exit == limits.on_exit) {
            Some(known) => known.guards.clone(),
            None => Guards::new(function, &limits.on_exit).shared(),
        }
    }

    pub fn judge(
        &mut self,
        function: SsaFunction<'_>,
        exploration: &Exploration,
        earlier: Option<&Arc<Judgement>>,
        cancel: &Cancel,
    ) -> Result<Arc<Judgement>, Cancelled> {
        let is_same = |known: &&Arc<Judgement>| {
            Arc::ptr_eq(&known.explored, &exploration.explored)
                && known.earlier.as_ref().map(Arc::as_ptr) == earlier.map(Arc::as_ptr)
        };
        let known = self.inherited.iter().flat_map(|history| &history.judgements).find(is_same);
        let judgement = match known {
            Some(known) => known.clone(),
            None => Arc::new(Judgement::new(function, exploration, earlier, cancel)?),
        };
        self.used.judgements.push(judgement.clone());
        Ok(judgement)
    }
}

impl Judgement {
    fn new(
        function: SsaFunction<'_>,
        exploration: &Exploration,
        earlier: Option<&Arc<Judgement>>,
        cancel: &Cancel,
    ) -> Result<Judgement, Cancelled> {
        let facts = ExploredFunction { function, exploration };
        let verdicts = LoopVerdicts::new(&facts, earlier.map(|it| &it.verdicts), cancel)?;
        let mut limits = LoopLimits::clone(&exploration.explored.inputs.limits);
        verdicts.add_limits(&facts, &mut limits);
        Ok(Judgement {
            verdicts,
            limits: Arc::new(limits),
            explored: exploration.explored.clone(),
            earlier: earlier.cloned(),
        })
    }

    pub fn is_of(&self, exploration: &Exploration) -> bool {
        Arc::ptr_eq(&self.explored, &exploration.explored)
    }
}

#[cfg(test)]
impl History {
    pub fn adds_to(&self, earlier: &History) -> bool {
        let is_old = |new| earlier.explorations.iter().any(|old| Arc::ptr_eq(old, new));
        !self.explorations.iter().all(is_old)
    }
}
