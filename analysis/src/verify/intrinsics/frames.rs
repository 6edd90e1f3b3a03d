//! Intrinsics that concern memory, the stack frame or the control flow around their call.

use super::IntrinsicCall;
use crate::ir::{
    Attr, AttributeSet, BlockId, ConstantKind, Entity, Function, Instruction, Metadata, Opcode,
    Qualifier, Type, Value,
};
use crate::verify::calls::WrittenCall;
use crate::verify::constants::strip_casts;
use crate::verify::exceptions::pad_of;
use crate::verify::rule::{Check, fail};
use crate::verify::types::why_unsized;
use crate::verify::{bundles, scopes};

pub(super) fn check(call: &IntrinsicCall) -> Check {
    let (fx, layout) = (call.fx, call.fx.cx.layout());
    match call.name {
        "assume" => assume(call),
        "lifetime.start" | "lifetime.end" if fx.cx.since(22) => {
            let is_poison =
                call.constant(0).is_some_and(|constant| constant.kind == ConstantKind::Poison);
            let slot = fx.body.definition(call.arguments[0].value);
            call.argument(
                0,
                is_poison || slot.is_some_and(|slot| slot.opcode == Opcode::Alloca),
                "an `alloca` itself, or `poison`",
            )
        }
        "invariant.start" => call.argument(
            0,
            call.constant(0).and_then(|size| size.as_i64()).is_none_or(|size| size >= -1),
            "a size, or -1",
        ),
        "memcpy.element.unordered.atomic" | "memmove.element.unordered.atomic" => {
            atomic_elements(call, &[0, 1])
        }
        "memset.element.unordered.atomic" => atomic_elements(call, &[0]),
        "experimental.memset.pattern" => {
            call.argument(1, why_unsized(call.ty(1)).is_none(), "of a type that has a size")
        }
        "prefetch" => call.at_most(1, 1).and(call.at_most(2, 3)).and(call.at_most(3, 1)),
        "stackprotector" => call.argument(1, call.alloca(1).is_some(), "an `alloca`"),
        "va_start" if fx.cx.since(19) => {
            call.require(fx.function.variadic, "needs a function whose parameters end in `...`")
        }
        "get.dynamic.area.offset" | "ptrmask" | "thread.pointer"
            if fx.cx.exact_layout().is_none() =>
        {
            Ok(())
        }
        "get.dynamic.area.offset" if fx.cx.since(21) => {
            let bits = layout.pointer(layout.alloca_address_space).bits;
            call.require(
                call.result == Type::integer(bits),
                &format!("returns `i{bits}`, the width of a stack address"),
            )
        }
        "ptrmask" => {
            let Some(space) = call.ty(0).scalar().address_space() else {
                return call.argument(0, false, "a pointer or a vector of pointers");
            };
            let mask = call.ty(0).with_scalar(Type::integer(layout.pointer(space).index_bits));
            call.argument(
                1,
                call.ty(1) == mask,
                &format!("`{mask}`, as wide as the pointer's index"),
            )
        }
        "thread.pointer" => {
            let expected = Type::pointer(layout.global_address_space);
            call.require(
                call.result == expected,
                &format!("returns `{expected}`, the address space of globals"),
            )
        }
        "threadlocal.address" => {
            let name = call.constant(0).and_then(|constant| constant.as_global());
            let global = name.map(|name| fx.cx.global(name).and_then(Entity::global));
            let fits = global.is_some_and(|global| {
                global.is_none_or(|global| global.qualifier(Qualifier::ThreadLocal).is_some())
            });
            call.argument(0, fits, "a `thread_local` global")
        }
        "init.trampoline" => {
            call.argument(1, call.names(1, |entity| entity.function().is_some()), "a function")
        }
        "reloc.none" => call.argument(
            0,
            matches!(call.metadata(0), Some(Metadata::String(_))),
            "a metadata string",
        ),
        "coro.id" => {
            let is_table = |entity: &Entity| match entity {
                Entity::Variable(table) => {
                    table.is_constant
                        && table
                            .initializer
                            .as_ref()
                            .is_some_and(|list| list.value.ty.is_aggregate())
                }
                _ => false,
            };
            let is_null =
                call.constant(3).is_some_and(|info| strip_casts(info).kind == ConstantKind::Null);
            call.argument(
                3,
                is_null || call.names(3, is_table),
                "`null`, or a constant global struct or array",
            )
        }
        "eh.exceptioncode" | "eh.exceptionpointer" => {
            let pad = fx.body.definition(call.arguments[0].value);
            call.argument(0, pad.is_some_and(|pad| pad.opcode == Opcode::CatchPad), "a `catchpad`")
        }
        "experimental.guard" => {
            call.require(call.site.bundle("deopt").is_some(), "needs a `\"deopt\"` bundle")
        }
        "experimental.deoptimize" => deoptimize(call),
        "experimental.noalias.scope.decl" => match call.metadata(0) {
            Some(list) => scopes::declaration(fx.cx, list, call.arguments[0].span),
            None => Ok(()),
        },
        "localescape" => escape(call),
        "localrecover" => recover(call),
        "callbr.landingpad" => branch_output(call),
        "call.preallocated.setup" => preallocation(call),
        "call.preallocated.arg" | "call.preallocated.teardown" => {
            call.argument(
                0,
                fx.intrinsic_of(call.arguments[0].value) == Some("call.preallocated.setup"),
                "a token from `llvm.call.preallocated.setup`",
            )?;
            let is_typed =
                fx.cx.attributes(&call.site.call.attributes).may_have(Attr::Preallocated);
            call.require(
                is_typed || call.name.ends_with("teardown"),
                "needs `preallocated(<type>)` after its arguments",
            )
        }
        name if name.starts_with("objc.")
            && !name.starts_with("objc.clang.")
            && !name.starts_with("objc.arc.")
            && fx.cx.since(17) =>
        {
            let has_token = call.site.bundle("funclet").is_some();
            call.require(
                has_token || !is_in_funclet(call),
                "becomes a real call, so inside a pad it needs a `\"funclet\"` bundle",
            )
        }
        _ => Ok(()),
    }
}

impl<'m> IntrinsicCall<'_, '_, 'm> {
    /// The stack slot that an argument points to.
    pub(super) fn alloca(&self, index: usize) -> Option<&'m Instruction> {
        let base = self.fx.strip_offsets(self.arguments.get(index)?.value);
        self.fx.body.definition(base).filter(|slot| slot.opcode == Opcode::Alloca)
    }

    /// Whether an argument is a global that passes the test, or one that is not known.
    pub(super) fn names(&self, index: usize, test: impl Fn(&Entity) -> bool) -> bool {
        let base = self.arguments.get(index).map(|argument| self.fx.strip_offsets(argument.value));
        let name = base.and_then(|base| strip_casts(self.fx.body.constant(base)?).as_global());
        name.is_some_and(|name| {
            self.fx.cx.global(name).is_none_or(|entity| entity.global().is_none() || test(entity))
        })
    }

    pub(super) fn next(&self) -> Option<&'m Instruction> {
        self.fx
            .next(self.site.id)
            .map(|next| &self.fx.body[next])
            .filter(|next| next.opcode != Opcode::Broken)
    }
}

fn assume(call: &IntrinsicCall) -> Check {
    for bundle in &call.site.call.bundles {
        call.argument(0, call.integer(0) == Some(1), "`true` when the call has bundles")?;
        bundles::assumption(call.fx, bundle, call.site.bundle_operands(bundle))?;
    }
    Ok(())
}

fn atomic_elements(call: &IntrinsicCall, pointers: &[usize]) -> Check {
    let Some(size) = call.integer(3) else { return Ok(()) };
    call.argument(3, size.is_power_of_two(), "a power of two")?;
    pointers.iter().try_for_each(|&index| {
        let align =
            AttributeSet::from(&*call.site.call.argument_attributes[index]).integer(Attr::Align);
        call.argument(
            index,
            align.is_some_and(|align| align >= size),
            &format!("marked `align {size}` or more"),
        )
    })
}

fn deoptimize(call: &IntrinsicCall) -> Check {
    call.require(call.site.bundle("deopt").is_some(), "needs a `\"deopt\"` bundle")?;
    call.require(
        !call.result.differs_from(call.fx.function.result),
        "must have its caller's result type",
    )?;
    let is_returned = |ret: &Instruction| {
        ret.opcode == Opcode::Ret
            && (call.result == Type::VOID || ret.operand(0) == call.site.id.into())
    };
    call.require(
        call.next().is_none_or(is_returned),
        "must be followed directly by a `ret` of its result",
    )
}

fn escapes(function: &Function) -> impl Iterator<Item = &Instruction> {
    function.body.iter().flat_map(|body| {
        let entry = body.instructions_of(BlockId::ENTRY).map(|(_, instruction)| instruction);
        entry.filter(|call| {
            body.callee(call).is_some_and(|name| name.as_str() == "llvm.localescape")
        })
    })
}

fn escape(call: &IntrinsicCall) -> Check {
    let instruction = call.site.instruction;
    call.require(instruction.block == BlockId::ENTRY, "belongs in the entry block")?;
    call.require(
        escapes(call.fx.function).next().is_none_or(|first| first.span == instruction.span),
        "can be called only once in a function",
    )?;
    (0..call.arguments.len()).try_for_each(|index| {
        let is_static = |slot: &Instruction| {
            slot.block == BlockId::ENTRY
                && slot.operands.iter().all(|count| !count.value.is_local())
        };
        let is_null =
            call.constant(index).is_some_and(|constant| constant.kind == ConstantKind::Null);
        call.argument(
            index,
            is_null || call.alloca(index).is_some_and(is_static),
            "an `alloca` of fixed size in the entry block",
        )
    })
}

fn recover(call: &IntrinsicCall) -> Check {
    call.argument(
        0,
        call.names(0, |entity| entity.body().is_some()),
        "a function that is defined in this module",
    )?;
    let parent = call
        .constant(0)
        .and_then(|parent| call.fx.cx.any_global(strip_casts(parent).as_global()?)?.function());
    let (Some(parent), Some(index)) = (parent, call.integer(2)) else { return Ok(()) };
    let escaped = escapes(parent).map(|escape| escape.arguments().len()).max().unwrap_or(0);
    call.argument(
        2,
        index < escaped as u64,
        &format!("below {escaped}, the number of slots that `@{}` escapes", parent.global.name),
    )
}

fn branch_output(call: &IntrinsicCall) -> Check {
    let (fx, block) = (call.fx, call.site.instruction.block);
    let branch = fx
        .body
        .definition(call.arguments[0].value)
        .filter(|branch| branch.opcode == Opcode::CallBr);
    call.argument(0, branch.is_some(), "the result of a `callbr`")?;
    let Some(branch) = branch else { return Ok(()) };
    let is_target = branch.labels.iter().skip(1).any(|label| label.block == block);
    let is_only_way = fx.cfg().predecessors(block).iter().all(|from| *from == branch.block);
    call.require(
        is_target && is_only_way,
        "belongs in an indirect target of that `callbr`, which nothing else enters",
    )?;
    call.require(
        fx.body[block].instructions.first() == Some(&call.site.id),
        "must be the first instruction of its block",
    )
}

fn preallocation(call: &IntrinsicCall) -> Check {
    let (fx, token) = (call.fx, Value::from(call.site.id));
    let slots = call.integer(0).unwrap_or(u64::MAX);
    let mut has_call = false;
    for &id in fx.users(token).iter().filter(|user| fx.body[**user].opcode != Opcode::Broken) {
        let (span, user) = (fx.body[id].opcode_span, WrittenCall::new(fx, id));
        let rule = match (user, fx.intrinsic_of(id.into())) {
            (None, _) => "is only for calls",
            (Some(user), Some("call.preallocated.arg")) => {
                match user.arguments().get(1).and_then(|index| fx.integer(index)) {
                    Some(index) if index < slots => continue,
                    _ => "is indexed by a constant below its number of slots",
                }
            }
            (_, Some("call.preallocated.teardown")) => continue,
            _ if std::mem::replace(&mut has_call, true) => "serves only one call",
            (Some(user), _) => {
                let passed = (0..user.arguments().len())
                    .filter(|index| user.passes(*index, Attr::Preallocated))
                    .count();
                let bundled = user
                    .bundle("preallocated")
                    .and_then(|bundle| user.bundle_operands(bundle).first());
                match bundled.is_some_and(|operand| operand.value == token) {
                    false => "goes to its call in a `\"preallocated\"` bundle",
                    true if passed == 0 || passed as u64 != slots => {
                        "has one slot for each `preallocated` argument of its call"
                    }
                    true => continue,
                }
            }
        };
        fail!(InvalidIntrinsic, span, "the token of `llvm.call.preallocated.setup` {rule}");
    }
    Ok(())
}

fn is_in_funclet(call: &IntrinsicCall) -> bool {
    let fx = call.fx;
    if fx.pads().values().all(|pad| fx.body[*pad].opcode == Opcode::LandingPad) {
        return false;
    }
    let leaves_catch = |from: &BlockId| {
        fx.body.terminator(*from).is_some_and(|last| last.opcode == Opcode::CatchRet)
    };
    let dominators = fx.dominators().ancestors(call.site.instruction.block);
    let mut inside =
        dominators.take_while(|block| !fx.cfg().predecessors(*block).iter().any(leaves_catch));
    inside
        .find_map(|block| pad_of(fx, block))
        .is_some_and(|pad| matches!(fx.body[pad].opcode, Opcode::CatchPad | Opcode::CleanupPad))
}
