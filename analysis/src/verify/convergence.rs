//! Convergence control: where the tokens are made, how their regions nest, and their use in cycles.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::WrittenCall;
use super::function::FunctionContext;
use super::rule::{Check, ensure, fail};
use crate::ir::{Attr, BlockId, InstId, Value};

const FAMILY: &str = "llvm.experimental.convergence.";

struct Operation<'m> {
    site: WrittenCall<'m>,
    /// `entry`, `anchor` or `loop`, if it makes a token.
    maker: Option<&'static str>,
    token: Option<Value>,
}

impl<'m> Operation<'m> {
    fn new(fx: &FunctionContext<'_, 'm>, id: InstId) -> Option<Operation<'m>> {
        let site = WrittenCall::new(fx, id)?;
        let bundle = site.bundle("convergencectrl").map(|bundle| site.bundle_operands(bundle));
        let token =
            bundle.map(|operands| operands.first().map_or(Value::Unknown, |token| token.value));
        Some(Operation {
            site,
            maker: site.name.and_then(|name| name.as_str().strip_prefix(FAMILY)),
            token,
        })
    }
}

pub(super) fn check(fx: &FunctionContext) -> Check {
    let is_maker = |constant: &crate::ir::Constant| {
        constant.as_global().is_some_and(|name| name.as_str().starts_with(FAMILY))
    };
    if !fx.body.constants.values().any(is_maker) {
        return Ok(());
    }
    fx.body.blocks.keys().try_for_each(|block| placement(fx, block))?;
    if fx.has_whole_graph() { regions(fx) } else { Ok(()) }
}

fn operations<'m>(
    fx: &FunctionContext<'_, 'm>,
    block: BlockId,
) -> impl Iterator<Item = Operation<'m>> {
    fx.body[block].instructions.iter().filter_map(|id| Operation::new(fx, *id))
}

fn placement(fx: &FunctionContext, block: BlockId) -> Check {
    let mut is_first = true;
    for Operation { site, maker, token } in operations(fx, block) {
        let (span, is_convergent) = (site.callee_span(), site.has(fx, Attr::Convergent));
        let rule = match maker {
            Some("entry")
                if !fx.cx.attributes(&fx.function.attributes).may_have(Attr::Convergent) =>
            {
                "needs a `convergent` function"
            }
            Some("entry") if block != BlockId::ENTRY => "belongs in the entry block",
            Some("entry" | "loop") if !is_first => {
                "must be the first convergent operation of its block"
            }
            Some("entry" | "anchor") if token.is_some() => "takes no `\"convergencectrl\"` bundle",
            Some("loop") if token.is_none() => "needs a `\"convergencectrl\"` bundle",
            None if token.is_none() && is_convergent == Some(true) => {
                "is convergent, so it needs a `\"convergencectrl\"` bundle in a function that uses convergence tokens"
            }
            _ => {
                is_first &= is_convergent != Some(true);
                continue;
            }
        };
        fail!(InvalidConvergence, span, "this call {rule}");
    }
    Ok(())
}

/// Using a token ends the regions of all tokens that were made after it.
fn regions(fx: &FunctionContext) -> Check {
    let mut open_at: FxHashMap<BlockId, Vec<InstId>> = FxHashMap::default();
    let mut hearts = FxHashSet::default();
    for &block in fx.cfg().reverse_postorder() {
        let mut open = open_at.remove(&block).unwrap_or_default();
        for operation in operations(fx, block) {
            let token = operation.token.and_then(Value::as_instruction);
            let is_sound = |token: &InstId| {
                Operation::new(fx, *token).is_some_and(|made| made.maker.is_some())
                    && fx.dominators().dominates(fx.body[*token].block, block)
            };
            if let Some(token) = token.filter(is_sound) {
                let Some(depth) = open.iter().rposition(|other| *other == token) else {
                    fail!(
                        InvalidConvergence,
                        operation.site.callee_span(),
                        "convergence regions must nest, but an older token was used since this one was made"
                    );
                };
                open.truncate(depth + 1);
                in_cycles(fx, &operation, fx.body[token].block, &mut hearts)?;
            }
            if operation.maker.is_some() {
                open.push(operation.site.id);
            }
        }
        for &next in fx.cfg().successors(block) {
            let dominating = || {
                open.iter()
                    .copied()
                    .take_while(|token| fx.dominators().dominates(fx.body[*token].block, next))
            };
            open_at
                .entry(next)
                .and_modify(|kept| kept.retain(|token| open.contains(token)))
                .or_insert_with(|| dominating().collect());
        }
    }
    Ok(())
}

/// A token from outside a cycle may be used in it once: by the `loop` intrinsic in its header.
fn in_cycles(
    fx: &FunctionContext,
    operation: &Operation,
    home: BlockId,
    hearts: &mut FxHashSet<BlockId>,
) -> Check {
    let (loops, block, span) =
        (fx.loops(), operation.site.instruction.block, operation.site.callee_span());
    let is_in_irreducible_cycle = loops.irreducible_cycles().iter().any(|cycle| {
        cycle.blocks(loops).any(|member| member == block)
            && cycle.blocks(loops).all(|member| member != home)
    });
    ensure!(
        !is_in_irreducible_cycle,
        InvalidConvergence,
        span,
        "a token from outside cannot be used in a cycle that has several entries"
    );
    let around = std::iter::successors(loops.innermost(block), |inner| loops.parent(*inner));
    let Some(outermost) = around.take_while(|id| !loops.contains(*id, home)).last() else {
        return Ok(());
    };
    let header = loops.header(outermost);
    ensure!(
        operation.maker == Some("loop") && block == header && hearts.insert(header),
        InvalidConvergence,
        span,
        "the token comes from outside the loop `%{}`, so only one `{FAMILY}loop`, in that header, may use it",
        fx.body[header].name
    );
    Ok(())
}
