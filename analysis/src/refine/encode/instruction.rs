//! One instruction, and what attributes and metadata promise of its values.

use super::constrained::plain_operation;
use super::encoder::{Encoder, Result};
use crate::ir::{Attr, Detail, Flags, Instruction, Opcode, Ordering, Type};
use crate::refine::behaviour::Violation;
use crate::refine::history::Change;
use crate::refine::objects::{ObjectKind, object_of};
use crate::refine::pair::Side;
use crate::refine::symbols::hash_of;
use crate::refine::verdict::{Assumption, Blocker, Cause};
use crate::semantics::{
    BinaryOp, BitVector, Cast, Checked, Datum, Operation, Operator, Promises, Pure, Scalar, Sign,
    Term,
};

/// The attachments that promise something which is not modelled.
const UNMODELLED: [&str; 7] = [
    "callees",
    "captures",
    "fpmath",
    "invariant.group",
    "invariant.load",
    "noalias.addrspace",
    "nofree",
];

impl<'m> Encoder<'_, 'm> {
    /// Any instruction but a phi. Where a terminator leads is not its business.
    pub fn execute(&mut self, instruction: &'m Instruction) -> Result<Option<Datum<Term>>> {
        self.weigh_attachments(instruction);
        if let Some(operation) = Operation::of(self.frame.subject.body, instruction) {
            return self.operate(instruction, &operation).map(Some);
        }
        if let Some(operation) = plain_operation(self.frame.subject.body, instruction) {
            self.behaviour.assume(Assumption::FloatEnvironment);
            self.excuse_if(true.into(), Blocker::Attribute(Attr::StrictFp));
            return self.operate(instruction, &operation).map(Some);
        }
        match instruction.opcode {
            Opcode::Call | Opcode::Invoke => self.call(instruction),
            Opcode::Alloca => self.alloca(instruction).map(Some),
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence => {
                self.memory_instruction(instruction)
            }
            opcode if opcode.is_terminator() => Ok(None),
            _ => Err(self.unsupported()),
        }
    }

    fn weigh_attachments(&mut self, instruction: &Instruction) {
        for attachment in &instruction.attachments {
            let kind = attachment.kind;
            let is_scope = matches!(kind.as_str(), "alias.scope" | "noalias");
            if !is_scope && !UNMODELLED.contains(&kind.as_str()) {
                continue;
            }
            let mut source = self.world.pair.source.body.instructions.values();
            match self.side {
                // Scopes are weighed access by access.
                Side::Source if is_scope => {}
                Side::Target if source.any(|it| it.attachment(kind.as_str()).is_some()) => {
                    self.behaviour.assume(Assumption::Metadata(kind));
                }
                _ => self.perhaps_fault_if(true.into(), Blocker::Metadata(kind)),
            }
        }
    }

    fn operate(
        &mut self,
        instruction: &'m Instruction,
        operation: &Operation<'_>,
    ) -> Result<Datum<Term>> {
        let module = self.module();
        let site = module.call_site(self.frame.subject.body, instruction);
        let written = if site.is_some() { instruction.arguments() } else { &instruction.operands };
        let mut operands = self.values(&written[..operation.operands.len()])?;
        for (index, (operand, &ty)) in operands.iter_mut().zip(&operation.operands).enumerate() {
            let Some(site) = site else { break };
            *operand = self.promised(
                operand,
                ty,
                &Promises::of_attributes(&site.argument_attributes(index)),
            );
        }
        self.note_addresses(operation, &operands);
        self.describe(instruction, &operands);
        let operands: Vec<&Datum<Term>> = operands.iter().collect();
        let result = self.evaluate(|it| it.evaluate(operation, &operands))?;
        Ok(match site {
            Some(site) => {
                let promises = Promises::of_attributes(&site.result_attributes());
                let promises = promises.and(Promises::of_metadata(module, instruction));
                self.promised(&result, operation.result, &promises)
            }
            None if operation.operator == Operator::Freeze => self.settled(&result),
            // Each copy of a lane that is `undef` may be seen differently.
            None if instruction.opcode == Opcode::ShuffleVector => {
                Datum::Members(result.members().iter().map(|lane| self.refreshed(lane)).collect())
            }
            None => result,
        })
    }

    /// Says what the choices that follow belong to.
    pub fn describe(&mut self, instruction: &Instruction, operands: &[Datum<Term>]) {
        let intrinsic = instruction.call().and_then(|call| call.intrinsic).map(|it| it.base_name());
        let bits = operands.iter().flat_map(Datum::scalars).map(|it| it.bits.clone());
        self.operation = (hash_of((instruction.opcode as u8, intrinsic)), bits.collect());
    }

    pub fn with_flags(
        &mut self,
        instruction: &Instruction,
        value: Datum<Term>,
    ) -> Result<Datum<Term>> {
        if !instruction.flags.intersects(Flags::FAST) {
            return Ok(value);
        }
        self.describe(instruction, std::slice::from_ref(&value));
        self.evaluate(|it| it.with_flags(instruction.flags, instruction.ty, value))
    }

    /// Notes the objects whose addresses can change the result of an operation.
    fn note_addresses(&mut self, operation: &Operation<'_>, operands: &[Datum<Term>]) {
        let is_of_pointers = operation.operands.first().is_some_and(|ty| ty.scalar().is_pointer());
        let lanes = |index: usize| operands[index].scalars();
        match operation.operator {
            Operator::ICmp(predicate) if is_of_pointers => {
                for (a, b) in lanes(0).into_iter().zip(lanes(1)) {
                    let is_with_null = [a, b].iter().any(|it| it.bits.as_u64() == Some(0));
                    self.capture_address(a, is_with_null);
                    self.capture_address(b, is_with_null);
                    if is_with_null || object_of(&a.object()) == object_of(&b.object()) {
                        continue;
                    }
                    for provenance in [a.object(), b.object()] {
                        self.observe_address(&provenance);
                        if !predicate.is_equality() {
                            self.excuse_placement(&provenance);
                        }
                    }
                }
            }
            Operator::Cast(Cast::PtrToInt | Cast::PtrToAddr)
            | Operator::Intrinsic(Pure::PtrMask) => {
                for pointer in lanes(0) {
                    if operation.operator != Operator::Intrinsic(Pure::PtrMask) {
                        self.capture_address(pointer, false);
                    }
                    self.observe_address(&pointer.object());
                    self.excuse_placement(&pointer.object());
                }
            }
            Operator::Cast(Cast::IntToPtr) => self.excuse_if(true.into(), Blocker::Addresses),
            _ => {}
        }
    }

    /// What is left of a value under some promises.
    pub fn promised(&mut self, value: &Datum<Term>, ty: Type, promises: &Promises) -> Datum<Term> {
        let mut value = value.map(&mut |scalar| {
            let broken = promises.of_bits.iter().map(|it| it.is_broken_by(ty, &scalar.bits));
            Scalar { poison: scalar.poison.clone() | Term::any(broken), ..scalar.clone() }
        });
        if promises.is_noundef {
            value = self.well_defined(&value, Violation::NoUndef);
        }
        let Datum::Scalar(pointer) = &value else { return value };
        let cases = [
            (promises.dereferenceable, Term::from(true), Attr::Dereferenceable),
            (promises.dereferenceable_or_null, !pointer.bits.is(0), Attr::DereferenceableOrNull),
        ];
        for (size, applies, attribute) in cases {
            if size > 0 {
                let is_broken =
                    applies & !self.is_dereferenceable(pointer, &self.world.address(size));
                self.fault_if(is_broken, Violation::Attribute(attribute));
            }
        }
        value
    }

    fn alloca(&mut self, instruction: &'m Instruction) -> Result<Datum<Term>> {
        let Detail::Alloca { allocated, align } = instruction.detail else {
            return Err(self.unsupported());
        };
        let layout = self.frame.setting.layout.ok_or(Cause::Layout)?;
        let element = layout.size(allocated).filter(|size| *size <= self.world.greatest_size());
        let mut size = self.world.address(element.ok_or_else(|| self.unsupported())?);
        if let Some(count) = self.values(&instruction.operands)?.pop() {
            let count = self.well_defined_scalar(&count, Violation::Size).bits;
            let count = self.as_address(&count);
            let overflows = count.overflows(Checked::Mul, Sign::Unsigned, &size);
            size = count.binary(BinaryOp::Mul, &size);
            self.fault_if(overflows | size.is_negative(), Violation::OutOfBounds);
        }
        let align = align.or(layout.preferred_align(allocated)).unwrap_or(1);
        let is_dormant = self.frame.dormant.contains(&self.visit.at.instruction.into());
        let number = self.allocate(ObjectKind::Stack(self.visit), size, align, is_dormant)?;
        let pointer = self.pointer_to(number, instruction.ty)?;
        if is_dormant {
            self.end_life(&pointer);
        }
        Ok(pointer.into())
    }

    fn memory_instruction(&mut self, instruction: &'m Instruction) -> Result<Option<Datum<Term>>> {
        let operands = self.values(&instruction.operands)?;
        let access = instruction.access().ok_or_else(|| self.unsupported())?;
        let is_volatile = instruction.flags.contains(Flags::VOLATILE);
        let mut seen = None;
        if is_volatile || access.ordering > Some(Ordering::Unordered) {
            seen = self.watched_access(instruction, &operands)?;
        } else if access.ordering.is_some() {
            self.excuse_if(true.into(), Blocker::CallOrder);
        }
        let Some((_, ty)) = instruction.address() else { return Ok(None) };
        let align = access.align().or(self.world.layout.align(ty)).unwrap_or(1);
        self.describe(instruction, &operands);
        match (instruction.opcode, &*operands) {
            (Opcode::Load, [pointer]) => {
                let loaded = self.load(pointer, ty, align)?;
                // What a volatile load has seen is in memory from then on.
                if let (Some(seen), Some(access)) = (&seen, self.accesses.last()) {
                    let to = access.address.clone();
                    let bytes = self.encoded(ty, seen)?;
                    self.change(Change::Write { to, bytes });
                }
                let promises = Promises::of_metadata(self.module(), instruction);
                Ok(Some(self.promised(&seen.unwrap_or(loaded), ty, &promises)))
            }
            (Opcode::Store, [value, pointer]) => {
                self.store(pointer, ty, align, value).map(|()| None)
            }
            (Opcode::AtomicRmw, [pointer, operand]) => {
                let operation = access.operation.ok_or_else(|| self.unsupported())?;
                let old = self.load(pointer, ty, align)?;
                let new = self.evaluate(|it| it.read_modify_write(operation, ty, &old, operand))?;
                self.store(pointer, ty, align, &new)?;
                Ok(Some(old))
            }
            (Opcode::CmpXchg, [pointer, expected, new])
                if !instruction.flags.contains(Flags::WEAK) =>
            {
                let old = self.load(pointer, ty, align)?;
                let [found, expected] =
                    [&old, expected].map(|it| self.well_defined_scalar(it, Violation::Condition));
                let is_equal = found.bits.equals(&expected.bits);
                self.store(pointer, ty, align, &Datum::select(&is_equal, new, &old))?;
                Ok(Some(Datum::Members(vec![old, Scalar::new(Term::from_bool(&is_equal)).into()])))
            }
            _ => Err(self.unsupported()),
        }
    }
}
