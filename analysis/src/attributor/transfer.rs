//! The range of each kind of value, given those of its operands.
//!
//! A range holds every value that is not poison. `undef` may be anything at each use, so its range
//! is full. A pointer has a range one bit wide: 0 for null and 1 for any other address.

use std::cell::RefCell;

use dashu_int::IBig;

use super::exploration::Arguments;
use super::explorer::Explored;
use crate::flow::{Edge, Guard, Point, Range, SsaFunction, Test};
use crate::ir::{
    Attr, AttributeSet, BlockId, CallSite, Constant, ConstantKind, Detail, Flags, InstId,
    Instruction, IntPredicate, Linkage, Opcode, Type, Value,
};

/// The width of a type's range, if it has one.
pub fn width_of(ty: Type) -> Option<u32> {
    ty.integer_bits().or_else(|| ty.is_pointer().then_some(1))
}

fn non_null() -> Range {
    Range::constant(1, 1)
}

fn truth(outcome: Option<bool>) -> Range {
    outcome.map_or(Range::full(1), |holds| Range::constant(1, u8::from(holds)))
}

/// The overlap of two ranges. An empty one would mean poison, which is never used to prove anything.
fn narrowed(range: Range, limit: &Range) -> Range {
    if range.width() != limit.width() {
        return range;
    }
    Some(range.intersection(limit)).filter(|overlap| !overlap.is_empty()).unwrap_or(range)
}

#[derive(Clone, Copy)]
pub struct Ranges<'a> {
    pub function: SsaFunction<'a>,
    pub explored: &'a Explored,
    /// Where to note each result that a guard compared an operand with.
    pub bounds_read: Option<&'a RefCell<Vec<InstId>>>,
}

impl Ranges<'_> {
    pub fn of_arguments(function: SsaFunction<'_>, passed: Option<&Arguments>) -> Arguments {
        let range = |(index, ty): (usize, Type)| {
            let attributes = function.parameter_attributes(index);
            let written = limited_by(function, Range::full(width_of(ty)?), ty, &attributes);
            let passed = passed
                .and_then(|passed| passed.get(index)?.clone())
                .filter(|_| !attributes.passes_by_value());
            Some(passed.map_or(written.clone(), |passed| narrowed(written, &passed)))
        };
        function
            .header
            .parameters
            .iter()
            .map(|parameter| parameter.ty)
            .enumerate()
            .map(range)
            .collect()
    }

    /// The range of a value wherever it is defined.
    pub fn of(self, value: Value) -> Option<Range> {
        let width = width_of(self.function.body.type_of(value))?;
        let known = match value {
            Value::Argument(id) => {
                self.explored.arguments.get(id.as_u32() as usize).cloned().flatten()
            }
            Value::Instruction(id) => self.explored.ranges.get(&id).cloned(),
            Value::Constant(id) => self.of_constant(&self.function.body.constants[id]),
            _ => None,
        };
        Some(known.unwrap_or_else(|| Range::full(width)))
    }

    /// The range of a value at a point, narrowed by the branches that lead there.
    pub fn at(self, value: Value, point: Point) -> Option<Range> {
        let guards = self.function.guards().at(self.function.flow, value, point);
        Some(guards.fold(self.of(value)?, |range, guard| self.guarded(range, guard)))
    }

    fn on_edge(self, value: Value, edge: Edge) -> Option<Range> {
        let guards =
            self.function.guards().on_edge(edge).iter().filter(|guard| guard.subject == value);
        Some(guards.fold(self.at(value, Point::end_of(edge.from))?, |range, guard| {
            self.guarded(range, guard)
        }))
    }

    pub fn guarded(self, range: Range, guard: &Guard) -> Range {
        let (predicate, other) = match &guard.test {
            Test::Within(limit) => return narrowed(range, limit),
            Test::Compare(predicate, other) => (*predicate, *other),
        };
        if let Some(noted) = self.bounds_read {
            noted.borrow_mut().extend(other.as_instruction());
        }
        let Some(bound) = self.of(other) else { return range };
        let says_nothing_of_null = match predicate {
            IntPredicate::Eq => false,
            IntPredicate::Ne => bound != Range::constant(1, 0),
            _ => true,
        };
        if says_nothing_of_null && self.function.body.type_of(other).is_pointer() {
            return range;
        }
        narrowed(range, &Range::satisfying(predicate, &bound))
    }

    fn operand(self, instruction: &Instruction, index: usize, point: Point) -> Option<Range> {
        let operand = instruction.operands.get(index)?;
        let width = width_of(operand.ty)?;
        Some(
            self.at(operand.value, point)
                .filter(|range| range.width() == width)
                .unwrap_or_else(|| Range::full(width)),
        )
    }

    fn of_constant(self, constant: &Constant) -> Option<Range> {
        match &constant.kind {
            ConstantKind::Null => Some(Range::constant(1, 0)),
            ConstantKind::Global(name) if self.function.is_null_invalid(constant.ty) => {
                let global = self.function.module.global(*name)?;
                let is_alias = self.function.module.function(*name).is_none()
                    && self.function.module.variable(*name).is_none();
                let may_be_null = is_alias
                    || global.linkage == Linkage::ExternWeak
                    || global.attachment("absolute_symbol").is_some();
                (!may_be_null).then(non_null)
            }
            ConstantKind::Expression(gep) if gep.flags.contains(Flags::INBOUNDS) => {
                self.of_constant(gep.operands.first()?).filter(|base| *base == non_null())
            }
            _ => Range::of_constant(constant),
        }
    }

    /// The range of an instruction's result, if its type has one.
    pub fn evaluate(self, id: InstId, site: Option<&CallSite<'_>>) -> Option<Range> {
        let instruction = &self.function.body[id];
        let width = width_of(instruction.ty)?;
        let computed =
            self.compute(id, site).filter(|range| range.width() == width && !range.is_empty());
        let mut range = computed.unwrap_or_else(|| Range::full(width));
        if let Some(site) = site {
            range = limited_by(self.function, range, instruction.ty, &site.result_attributes());
        }
        Some(self.annotation(instruction).map_or(range.clone(), |limit| narrowed(range, &limit)))
    }

    /// Like `evaluate`, but empty if the result is certainly poison, and with no attribute applied.
    pub fn compute(self, id: InstId, site: Option<&CallSite<'_>>) -> Option<Range> {
        let instruction = &self.function.body[id];
        let point = self.function.point_of(id);
        let operand = |index| self.operand(instruction, index, point);
        let (width, flags) = (width_of(instruction.ty)?, instruction.flags);
        match instruction.opcode {
            opcode if opcode.is_integer_binary() => {
                Some(operand(0)?.binary(opcode, flags, &operand(1)?))
            }
            Opcode::Trunc => Some(operand(0)?.trunc(width, flags)),
            Opcode::ZExt => Some(operand(0)?.zext(width, flags)),
            Opcode::SExt => Some(operand(0)?.sext(width)),
            Opcode::BitCast if instruction.operands[0].ty == instruction.ty => operand(0),
            Opcode::ICmp => Some(truth(self.compare(instruction, point))),
            Opcode::Select => match operand(0)?.as_constant().map(IBig::is_zero) {
                Some(is_false) => operand(1 + usize::from(is_false)),
                None => Some(operand(1)?.union(&operand(2)?)),
            },
            // Freezing poison gives any value, even one outside the range.
            Opcode::Freeze => {
                self.function.body.constant(instruction.operand(0)).and_then(Range::of_constant)
            }
            Opcode::Phi => {
                let edges = instruction
                    .incoming()
                    .map(|(value, from)| (value, Edge { from, to: instruction.block }));
                let mut live = edges.filter(|(_, edge)| self.explored.live_edges.contains(edge));
                live.try_fold(Range::empty(width), |all, (value, edge)| {
                    self.on_edge(value, edge)
                        .filter(|range| range.width() == width)
                        .map(|range| all.union(&range))
                })
            }
            Opcode::Alloca => self.function.is_null_invalid(instruction.ty).then(non_null),
            Opcode::GetElementPtr => {
                let cannot_wrap = flags.intersects(Flags::INBOUNDS | Flags::NUW)
                    && self.function.is_null_invalid(instruction.ty);
                operand(0).filter(|base| {
                    cannot_wrap && *base == non_null() || self.function.gep_offset(id) == Some(0)
                })
            }
            Opcode::Load if !instruction.is_volatile() => {
                let (name, offset) = self.function.global_and_offset(instruction.operand(0))?;
                self.of_constant(&self.function.module.read_constant(
                    name,
                    offset,
                    instruction.ty,
                )?)
            }
            Opcode::ExtractValue => self.with_overflow(instruction, point),
            _ => self.call(site?, point),
        }
    }

    fn compare(self, icmp: &Instruction, point: Point) -> Option<bool> {
        let predicate = icmp.predicate()?;
        let (left, right) = (icmp.operand(0), icmp.operand(1));
        if left == right && left.is_local() {
            return implication(IntPredicate::Eq, predicate);
        }
        let mut guards = self.function.guards().at(self.function.flow, left, point);
        let implied = guards.find_map(|guard| match guard.test {
            Test::Compare(known, other) if other == right && right.is_local() => {
                implication(known, predicate)
            }
            _ => None,
        });
        let (left, right) = (self.operand(icmp, 0, point)?, self.operand(icmp, 1, point)?);
        let is_null = |range: &Range| *range == Range::constant(1, 0);
        let is_comparable = icmp.operands[0].ty.is_integer()
            || predicate.is_equality() && (is_null(&left) || is_null(&right));
        implied.or_else(|| left.compare(predicate, &right).filter(|_| is_comparable))
    }

    fn call(self, site: &CallSite<'_>, point: Point) -> Option<Range> {
        let argument = |index: usize| self.operand(site.instruction, index + 1, point);
        let is_set = |index| argument(index).is_some_and(|flag| flag == truth(Some(true)));
        Some(match site.intrinsic_name() {
            "expect" | "expect.with.probability" => argument(0)?,
            "umin" => argument(0)?.umin(&argument(1)?),
            "umax" => argument(0)?.umax(&argument(1)?),
            "smin" => argument(0)?.smin(&argument(1)?),
            "smax" => argument(0)?.smax(&argument(1)?),
            "uadd.sat" => argument(0)?.uadd_sat(&argument(1)?),
            "usub.sat" => argument(0)?.usub_sat(&argument(1)?),
            "sadd.sat" => argument(0)?.sadd_sat(&argument(1)?),
            "ssub.sat" => argument(0)?.ssub_sat(&argument(1)?),
            "abs" => argument(0)?.abs(is_set(1)),
            "ctpop" => argument(0)?.ctpop(),
            "ctlz" => argument(0)?.ctlz(is_set(1)),
            "cttz" => argument(0)?.cttz(is_set(1)),
            _ => {
                let arguments = site.instruction.arguments().iter().enumerate();
                let mut returned = arguments.filter(|(index, passed)| {
                    passed.ty == site.instruction.ty
                        && site.argument_attributes(*index).has(Attr::Returned)
                });
                let body = site.callee.and_then(|callee| {
                    self.explored.inputs.callees.get(&callee.global.name)?.result.clone()
                });
                match (returned.next().and_then(|(index, _)| argument(index)), body) {
                    (Some(passed), Some(body)) => narrowed(passed, &body),
                    (passed, body) => passed.or(body)?,
                }
            }
        })
    }

    /// A part of `llvm.sadd.with.overflow` and its kin. Only in the call's own block is it sure to
    /// be evaluated again when an operand's range grows.
    fn with_overflow(self, extract: &Instruction, point: Point) -> Option<Range> {
        let call = self
            .function
            .body
            .definition(extract.operand(0))
            .filter(|call| call.block == extract.block)?;
        let (opcode, is_signed) = self.function.call_site(call)?.checked_arithmetic()?;
        let (left, right) = (self.operand(call, 1, point)?, self.operand(call, 2, point)?);
        if extract.detail == Detail::Indices([0].into()) {
            return Some(left.binary(opcode, Flags::empty(), &right));
        }
        let wide = 2 * left.width() + 1;
        let extend = |range: &Range| {
            if is_signed { range.sext(wide) } else { range.zext(wide, Flags::empty()) }
        };
        let exact = extend(&left).binary(opcode, Flags::empty(), &extend(&right));
        let fitting = extend(&Range::full(left.width()));
        let overflows = fitting.complement().contains_range(&exact).then_some(true);
        Some(truth(overflows.or(fitting.contains_range(&exact).then_some(false))))
    }

    /// What `!range` or `!nonnull` promises of a result.
    pub fn annotation(self, instruction: &Instruction) -> Option<Range> {
        if instruction.attachments.is_empty() {
            return None;
        } else if instruction.ty.is_pointer() {
            return instruction.attachment("nonnull").map(|_| non_null());
        }
        let width = instruction.ty.integer_bits()?;
        let node = self.function.module.node(&instruction.attachment("range")?.value)?;
        let bound = |field: &crate::ir::Field| field.value.as_constant()?.as_unsigned().cloned();
        node.fields.chunks(2).try_fold(Range::empty(width), |all, pair| {
            Some(all.union(&Range::half_open(width, bound(&pair[0])?, bound(pair.get(1)?)?)))
        })
    }

    /// The blocks that a terminator other than `invoke` can go to.
    pub fn targets(self, block: BlockId) -> Vec<BlockId> {
        let Some(terminator) = self.function.body.terminator(block) else { return Vec::new() };
        let selector = || self.operand(terminator, 0, Point::end_of(block));
        match (terminator.opcode, &*terminator.labels) {
            (Opcode::Br, [yes, no]) => match selector().as_ref().and_then(Range::as_constant) {
                Some(bit) => vec![if bit.is_zero() { no.block } else { yes.block }],
                None => vec![yes.block, no.block],
            },
            (Opcode::Switch, [default, cases @ ..]) => {
                let Some(range) = selector() else { return terminator.successors().collect() };
                let value = |index: usize| {
                    self.function.body.constant(terminator.operand(index + 1))?.as_unsigned()
                };
                let possible = cases
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| value(*index).is_none_or(|value| range.contains(value)));
                let mut targets: Vec<BlockId> = possible.map(|(_, label)| label.block).collect();
                let covers_all = IBig::from(targets.len()) == *range.count()
                    && (0..cases.len()).all(|index| value(index).is_some());
                targets.extend((!covers_all).then_some(default.block));
                targets
            }
            _ => terminator.successors().collect(),
        }
    }
}

/// Narrows the range of a parameter or a call's result by its attributes.
fn limited_by(
    function: SsaFunction<'_>,
    range: Range,
    ty: Type,
    attributes: &AttributeSet<'_>,
) -> Range {
    if ty.is_pointer() {
        let has_an_object = (attributes.has(Attr::Dereferenceable) || attributes.passes_by_value())
            && function.is_null_invalid(ty);
        return if has_an_object || attributes.has(Attr::NonNull) { non_null() } else { range };
    }
    match attributes.range() {
        Some(limit) => {
            narrowed(range, &Range::half_open(limit.bits, limit.start.clone(), limit.end.clone()))
        }
        None => range,
    }
}

/// What `a known b` being true says of `a asked b`.
fn implication(known: IntPredicate, asked: IntPredicate) -> Option<bool> {
    use IntPredicate::*;
    let implies = |asked| match known {
        Eq => matches!(asked, Eq | Ule | Uge | Sle | Sge),
        Ult => matches!(asked, Ult | Ule | Ne),
        Ugt => matches!(asked, Ugt | Uge | Ne),
        Slt => matches!(asked, Slt | Sle | Ne),
        Sgt => matches!(asked, Sgt | Sge | Ne),
        _ => asked == known,
    };
    implies(asked).then_some(true).or(implies(asked.inverse()).then_some(false))
}
