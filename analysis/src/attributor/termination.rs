//! The last word on whether a loop ends. What the fixpoint leaves unknown is tried again when
//! somebody asks: in a simplified copy of the loop, and then with its callees inlined too.

use super::context::Context;
use super::inlined::Inlined;
use super::loop_verdicts::LoopVerdicts;
use crate::flow::LoopId;
use crate::ir::{BlockId, Body, CallSite, Opcode};
use crate::loops::{Simplified, Termination, Verdict, prove_simplified};

/// How many callees are read to see whether one call is deterministic.
const MOST_CALLEES: usize = 16;

pub struct Judged<'a> {
    pub header: BlockId,
    first: &'a Verdict,
    body: &'a Body,
    /// The proof of the second try, if that was needed and found one.
    pub simplified: Option<Simplified>,
    /// Whether that proof is of a copy with the callees inlined.
    pub is_inlined: bool,
}

impl Judged<'_> {
    pub fn verdict(&self) -> &Verdict {
        self.simplified.as_ref().map_or(self.first, |it| &it.verdict)
    }

    /// The body that the verdict's handles belong to.
    pub fn body(&self) -> &Body {
        self.simplified.as_ref().map_or(self.body, |it| &it.body)
    }
}

impl<'a> Context<'a> {
    /// Each loop and irreducible cycle whose header is wanted. This reads the bodies of callees, so
    /// nothing that is kept across edits may rest on it.
    pub fn judge_loops(
        &self,
        is_wanted: impl Fn(BlockId) -> bool,
    ) -> impl Iterator<Item = Judged<'a>> {
        let all = self.get::<LoopVerdicts>().all(self.function);
        all.filter(move |(header, _)| is_wanted(*header))
            .map(|(header, first)| self.judge(header, first))
    }

    fn judge(&self, header: BlockId, first: &'a Verdict) -> Judged<'a> {
        let body = self.function.body;
        let mut judged = Judged { header, first, body, simplified: None, is_inlined: false };
        let is_open = first.termination == Termination::Unknown && !first.is_irreducible;
        let (true, Some(id)) = (is_open, self.function.flow.loops().headed_by(header)) else {
            return judged;
        };
        let prove = |context: &Context<'_>| {
            prove_simplified(context.function, context, id, &|site| self.is_deterministic(site))
        };
        judged.simplified = prove(self);
        if judged.simplified.is_none()
            && let Some(inlined) = Inlined::new(self, id)
        {
            judged.simplified = prove(&inlined.context(self));
            judged.is_inlined = judged.simplified.is_some();
        }
        judged
    }

    /// Whether a loop is proven to end without a look into its callees' bodies.
    pub fn ends(&self, id: LoopId) -> bool {
        match self.get::<LoopVerdicts>().of(id).termination {
            Termination::NeverEndless => true,
            Termination::AlwaysEndless => false,
            Termination::Unknown => {
                prove_simplified(self.function, self, id, &is_declared).is_some()
            }
        }
    }

    /// Whether a callee that only reads has no choice of its result. A body may have one through
    /// `freeze`, the address of an `alloca`, or the bits of a NaN.
    fn is_deterministic(&self, site: &CallSite<'_>) -> bool {
        let (Some(callee), None) = (site.callee, site.intrinsic) else { return false };
        let mut names = vec![callee.global.name];
        for index in 0..MOST_CALLEES {
            let Some(&name) = names.get(index) else { return true };
            if self.function.module.function(name).is_some_and(|it| it.body.is_none()) {
                continue;
            }
            let Some(context) = self.of(name).filter(Context::is_exact) else { return false };
            for (_, instruction) in context.live_instructions() {
                if matches!(instruction.opcode, Opcode::Freeze | Opcode::Alloca | Opcode::BitCast) {
                    return false;
                }
                let Some(inner) = context.function.call_site(instruction) else { continue };
                match inner.callee.map(|it| it.global.name) {
                    Some(name) if !names.contains(&name) => names.push(name),
                    None if inner.intrinsic.is_none() => return false,
                    _ => {}
                }
            }
        }
        false
    }
}

/// A function that is only declared, and only reads, gives equal results for equal inputs, as LLVM has it.
fn is_declared(site: &CallSite<'_>) -> bool {
    site.intrinsic.is_none() && site.callee.is_some_and(|callee| callee.body.is_none())
}
