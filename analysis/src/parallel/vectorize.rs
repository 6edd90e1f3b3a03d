//! Whether several iterations of an innermost loop may run in the lanes of vectors.
//!
//! A vector loop runs each instruction for all its lanes before the next. That keeps a dependence
//! whose later end also comes later in the body, and any other that spans the width or more. Whether
//! vectors would pay is the compiler's affair.

use super::conflicts::Conflicts;
use super::evidence::{Blocker, Evidence, Verdict};
use super::nest::Nest;
use super::plain::{carried_by, check_shape, check_trip_count, reductions};
use crate::attributor::Context;
use crate::flow::{LoopId, SsaFunction};
use crate::ir::{InstId, Node, Type};

/// No wider vectors are tried.
const WIDEST: i128 = 1024;

#[derive(Clone, Debug)]
pub enum Vectorization {
    /// It loads or stores vectors of this type.
    Done(Type),
    /// Its metadata says that the vectoriser has been here, as it does of a scalar remainder.
    MarkedDone,
    SwitchedOff,
    HasInnerLoop,
    Legal {
        /// In iterations. Without it, any width is safe.
        max_width: Option<i128>,
        /// What a check before the loop must rule out: pointers that overlap, or a stride of zero.
        check: Option<Blocker>,
    },
    /// This floating-point step of a reduction may not be reordered.
    NeedsReassoc(InstId),
    /// This call has no vector form.
    Calls(InstId),
    /// Each lane would need its own of this `alloca`.
    Temporary(InstId),
    Blocked(Blocker),
}

impl Vectorization {
    pub fn of(context: &Context<'_>, id: LoopId, verdict: &Verdict) -> Vectorization {
        let function = context.function;
        let number = |name| property(function, id, name)?.operands().nth(1)?.as_u64();
        if let Some(done) = done(function, id) {
            done
        } else if number("llvm.loop.vectorize.enable") == Some(0)
            || number("llvm.loop.vectorize.width") == Some(1)
        {
            Vectorization::SwitchedOff
        } else if !function.flow.loops().children(id).is_empty() {
            Vectorization::HasInnerLoop
        } else {
            // Asking for vectors allows sums of floats to be reordered.
            let may_reorder = number("llvm.loop.vectorize.enable") == Some(1);
            legality(context, id, verdict, may_reorder).unwrap_or_else(Vectorization::Blocked)
        }
    }

    pub fn is_blocked(&self) -> bool {
        use Vectorization::*;
        !matches!(self, Done(_) | MarkedDone | SwitchedOff | Legal { .. })
    }
}

pub fn is_vectorized(function: SsaFunction<'_>, id: LoopId) -> bool {
    done(function, id).is_some()
}

fn done(function: SsaFunction<'_>, id: LoopId) -> Option<Vectorization> {
    let blocks = function.flow.loops().own_blocks(id).iter();
    let instructions = blocks.flat_map(|&block| &function.body[block].instructions);
    let mut accessed = instructions.filter_map(|&it| Some(function.body[it].address()?.1));
    let marked = property(function, id, "llvm.loop.isvectorized");
    let is_marked =
        marked.is_some_and(|it| it.operands().nth(1).and_then(|it| it.as_u64()) != Some(0));
    match accessed.clone().find(|ty| ty.is_vector()) {
        // A lone vector access among scalar ones may just be a copy of a struct.
        Some(vector) if is_marked || accessed.all(Type::is_vector) => {
            Some(Vectorization::Done(vector))
        }
        _ => is_marked.then_some(Vectorization::MarkedDone),
    }
}

fn property<'a>(function: SsaFunction<'a>, id: LoopId, wanted: &str) -> Option<&'a Node> {
    let latch = function.written.terminator(*function.flow.loops().latches(id).first()?)?;
    function.module.loop_properties(latch).find(|(name, _)| *name == wanted).map(|(_, node)| node)
}

fn legality(
    context: &Context<'_>,
    id: LoopId,
    verdict: &Verdict,
    may_reorder: bool,
) -> Result<Vectorization, Blocker> {
    let (function, nest) = (context.function, Nest::new(context, id)?);
    check_shape(&nest)?;
    let carried = carried_by(&nest);
    check_trip_count(&nest, &carried)?;
    let is_ordinary_call = |&&call: &&InstId| {
        function.call_site(&function.body[call]).is_some_and(|it| it.intrinsic.is_none())
    };
    if let Some(&call) = nest.accesses.instructions.iter().find(is_ordinary_call) {
        return Ok(Vectorization::Calls(call));
    }
    let ordered = reductions(&carried)?.into_iter().find_map(|it| it.needs_reassoc);
    let conflicts = Conflicts::new(&nest);
    match (ordered, conflicts.private.first()) {
        (Some(step), _) if !may_reorder => Ok(Vectorization::NeedsReassoc(step)),
        (_, Some(&alloca)) => Ok(Vectorization::Temporary(alloca)),
        _ if matches!(verdict.evidence, Evidence::Annotated(_)) && verdict.race.is_none() => {
            Ok(Vectorization::Legal { max_width: None, check: None })
        }
        _ => widest(&conflicts),
    }
}

fn widest(conflicts: &Conflicts<'_>) -> Result<Vectorization, Blocker> {
    let is_checked =
        |it: &Blocker| matches!(it, Blocker::MayOverlap(_) | Blocker::MayBeZero { .. });
    let backward = |reach| {
        conflicts.within(reach).filter(|it| !it.is_forward()).map(|it| conflicts.blocker(&it))
    };
    let check = backward(None).find(is_checked);
    let too_near = |reach| backward(reach).find(|it| !is_checked(it));
    if too_near(None).is_none() {
        return Ok(Vectorization::Legal { max_width: None, check });
    }
    if let Some(blocker) = too_near(Some(1)) {
        return Err(blocker);
    }
    let mut width = 2;
    while width < WIDEST && too_near(Some(2 * width - 1)).is_none() {
        width *= 2;
    }
    Ok(Vectorization::Legal { max_width: Some(width), check })
}
