//! `undefined-behavior`: a live instruction whose behaviour is undefined whenever it runs.
//!
//! No analysis reads this, so code is never found dead because of what it reports.

use dashu_int::IBig;

use crate::attributor::{Context, Exploration, LoopVerdicts, NoUnwind};
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::domains::{Object, Range};
use crate::ir::{
    Attr, AttributeSet, BlockId, CallSite, Constant, ConstantKind, Flags, InstId, Instruction,
    MemoryLocation, ModRef, Opcode, Operand, Value,
};
use crate::loops::Termination;
use crate::semantics::{Operator, poisoning_operands};
use crate::source::{Name, Symbol};

/// How far back poison, or a null base, is looked for.
const MOST_STEPS: usize = 8;

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let inspect = |(id, instruction)| LiveInstruction { context, id, instruction }.run();
    let mut findings: Vec<Finding> = context.live_instructions().filter_map(inspect).collect();
    findings.extend(endless_loops(context));
    findings
}

struct LiveInstruction<'c, 'a> {
    context: &'c Context<'a>,
    id: InstId,
    instruction: &'a Instruction,
}

impl LiveInstruction<'_, '_> {
    fn run(&self) -> Option<Finding> {
        let function = self.context.function;
        let first = self.instruction.operands.first();
        match self.instruction.opcode {
            Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => self.division(),
            Opcode::Br | Opcode::Switch => self.report(
                first.filter(|condition| self.is_poison(condition.value, MOST_STEPS))?,
                "this branches on poison",
            ),
            Opcode::Ret if function.attributes().has(Attr::NoReturn) => {
                self.broken_promise("returns", "noreturn")
            }
            Opcode::Ret => {
                self.passing(first?, &(*function.header.result_attributes).into(), "the result")
            }
            Opcode::Resume if function.attributes().has(Attr::NoUnwind) => {
                self.broken_promise("unwinds", "nounwind")
            }
            _ => match function.call_site(self.instruction) {
                Some(site) => self.call(&site),
                None => self.access(),
            },
        }
    }

    fn report(&self, operand: &Operand, what: impl std::fmt::Display) -> Option<Finding> {
        Some(Finding::new(
            Code::UndefinedBehavior,
            operand.span,
            format!("{what}, which is undefined behaviour"),
        ))
    }

    fn broken_promise(&self, does: &str, attribute: impl std::fmt::Display) -> Option<Finding> {
        let name = self.context.name();
        let message = format!(
            "this {does}, but `@{name}` is `{attribute}`, so reaching it is undefined behaviour"
        );
        let mut finding =
            Finding::new(Code::UndefinedBehavior, self.instruction.opcode_span, message);
        finding.relate(
            Place::Here(self.context.function.header.global.name_span),
            format!("declared `{attribute}`"),
        );
        Some(finding)
    }

    fn range(&self, value: Value) -> Option<Range> {
        let function = self.context.function;
        self.context.get::<Exploration>().range(function, value, function.point_of(self.id))
    }

    fn is_poison(&self, value: Value, steps: usize) -> bool {
        let function = self.context.function;
        let Some(id) = value.as_instruction() else {
            let constant = function.body.constant(value);
            return constant.is_some_and(|it| it.kind == ConstantKind::Poison);
        };
        if steps == 0 {
            return false;
        }
        let definition = &function.body[id];
        match Operator::of(function.body, definition) {
            None => return false,
            // A division with no result is undefined behaviour, which is reported where it stands.
            Some(Operator::Integer(operation)) if operation.is_division() => return false,
            Some(_) => {}
        }
        let range = self.context.get::<Exploration>().ranges(function).compute(id, None);
        let mut operands = poisoning_operands(function.body, definition);
        range.is_some_and(|range| range.is_empty())
            || operands.any(|operand| self.is_poison(operand.value, steps / 2))
    }

    /// Whether a pointer is null, or an `inbounds` offset from null. Where no object can be at null,
    /// such an offset gives null or poison.
    fn is_null(&self, mut pointer: Value) -> bool {
        let function = self.context.function;
        let (exploration, point) = (self.context.get::<Exploration>(), function.point_of(self.id));
        for _ in 0..MOST_STEPS {
            if exploration.is_null(function, pointer, point) == Some(true) {
                return true;
            }
            let Some(gep) = function.body.definition(pointer) else { break };
            if !gep.flags.contains(Flags::INBOUNDS) || !function.is_null_invalid(gep.ty) {
                break;
            }
            pointer = gep.operand(0);
        }
        false
    }

    fn division(&self) -> Option<Finding> {
        let [dividend, divisor] = &*self.instruction.operands else { return None };
        let written = self.context.function.written;
        if let Some(literal) = written.constant(written[self.id].operand(1)) {
            let may_be_zero = |part: &Constant| {
                matches!(part.kind, ConstantKind::Undef | ConstantKind::Poison | ConstantKind::Zero)
                    || part.as_u64() == Some(0)
            };
            match literal.kind {
                ConstantKind::Undef | ConstantKind::Poison => {
                    return self.report(divisor, format!("this divides by `{literal}`"));
                }
                ConstantKind::Zero | ConstantKind::Aggregate(_) | ConstantKind::Splat(_)
                    if may_be_zero(literal) || literal.parts().iter().any(may_be_zero) =>
                {
                    return self.report(divisor, "this divides a lane by zero");
                }
                _ => {}
            }
        }
        let range = self.range(divisor.value)?;
        let width = range.width();
        let is_signed = matches!(self.instruction.opcode, Opcode::SDiv | Opcode::SRem);
        let lowest = || Some(Range::constant(width, IBig::ONE << (width as usize - 1)));
        if range == Range::constant(width, 0) {
            self.report(divisor, "this divides by zero")
        } else if is_signed
            && range == Range::constant(width, -1)
            && self.range(dividend.value) == lowest()
        {
            self.report(divisor, "this divides the lowest signed value by -1")
        } else {
            None
        }
    }

    fn access(&self) -> Option<Finding> {
        let function = self.context.function;
        let (address, ty) = function.effects(self.instruction).dereferenced()?;
        if function.module.layout().store_size(ty)? == 0 {
            return None;
        }
        let is_store = self.instruction.opcode == Opcode::Store;
        // A store of `undef` or poison to null is how a pass marks a place as unreachable.
        if is_store
            && let Some(stored) = function.body.constant(self.instruction.operand(0))
            && matches!(stored.kind, ConstantKind::Undef | ConstantKind::Poison)
        {
            return None;
        }
        if function.is_null_invalid(address.ty) && self.is_null(address.value) {
            return self.report(
                address,
                format!("this `{}` goes through a null pointer", self.instruction.opcode),
            );
        }
        if !is_store {
            return None;
        }
        let [Object::Global(name)] = *function.objects(address.value) else { return None };
        if function.module.variable(name)?.is_constant {
            return self.report(address, format!("this stores to the constant `@{name}`"));
        }
        let allowed = function.attributes().memory();
        let may_write = [MemoryLocation::Other, MemoryLocation::ErrnoMem]
            .into_iter()
            .any(|location| allowed.at(location).contains(ModRef::WRITE));
        if may_write { None } else { self.broken_promise(&format!("stores to `@{name}`"), allowed) }
    }

    fn passing(
        &self,
        operand: &Operand,
        attributes: &AttributeSet<'_>,
        what: &str,
    ) -> Option<Finding> {
        if !attributes.has(Attr::NoUndef) {
            None
        } else if self.is_poison(operand.value, MOST_STEPS) {
            self.report(operand, format!("{what} is `noundef`, but this is poison"))
        } else if attributes.has(Attr::NonNull) && self.is_null(operand.value) {
            self.report(operand, format!("{what} is `nonnull noundef`, but this is null"))
        } else {
            None
        }
    }

    fn call(&self, site: &CallSite<'_>) -> Option<Finding> {
        let target = &self.instruction.operands[0];
        if self.context.function.is_null_invalid(target.ty) && self.is_null(target.value) {
            return self.report(target, "this calls a null pointer");
        }
        // clang calls `_CxxThrowException` with another convention on 32-bit Windows, harmlessly.
        let is_exempt =
            |name: Name| site.intrinsic.is_some() || name.as_str() == "_CxxThrowException";
        let mismatched = site.callee.filter(|callee| callee.convention != site.call.convention);
        if let Some(callee) = mismatched.filter(|callee| !is_exempt(callee.global.name)) {
            let name = callee.global.name;
            let mut finding = self.report(
                target,
                format!(
                    "this call uses `{}`, but `@{name}` is `{}`",
                    site.call.convention, callee.convention
                ),
            )?;
            finding.relate(
                Place::Definition(Symbol::Global(name)),
                format!("declared `{}`", callee.convention),
            );
            finding.repair(Repair::PassAsDeclared { call: self.instruction.span });
            return Some(finding);
        }
        let mut arguments = self.instruction.arguments().iter().enumerate();
        arguments.find_map(|(index, argument)| {
            self.passing(argument, &site.argument_attributes(index), "the parameter")
        })
    }
}

/// The endless loops that the function has promised not to have.
fn endless_loops(context: &Context<'_>) -> Vec<Finding> {
    let function = context.function;
    let (loops, verdicts) = (function.flow.loops(), context.get::<LoopVerdicts>());
    let is_endless = |&id: &crate::flow::LoopId| {
        verdicts.of(id).termination == Termination::AlwaysEndless
            && context.get::<Exploration>().is_block_live(loops.header(id))
    };
    let may_leave = |&block: &BlockId| {
        function.body.instructions_of(block).any(|(_, call)| {
            call.opcode == Opcode::Broken
                || function.call_site(call).is_some_and(|site| !context.call_has::<NoUnwind>(&site))
        })
    };
    let finding = |id| {
        if loops.blocks(id).iter().any(may_leave) {
            return None;
        }
        let promise = if function.attributes().has(Attr::WillReturn) {
            format!("`@{}` is `willreturn`", context.name())
        } else if context.must_end(id) {
            "it has no effect, under `mustprogress`".to_owned()
        } else {
            return None;
        };
        let message =
            format!("this loop never ends and {promise}, so entering it is undefined behaviour");
        Some(Finding::new(
            Code::UndefinedBehavior,
            function.body.label_span(loops.header(id)),
            message,
        ))
    };
    loops.iter().filter(is_endless).filter_map(finding).collect()
}
