//! The intrinsics that act on memory, or that only promise something. `semantics` has the pure ones.

use super::callee::Callee;
use super::encoder::{Encoder, Result};
use crate::ir::{Attr, Bundle, ConstantKind, Flags, Type};
use crate::refine::behaviour::Violation;
use crate::refine::bytes::{Address, Byte};
use crate::refine::history::Change;
use crate::refine::objects::{ObjectKind, object_of};
use crate::refine::verdict::Blocker;
use crate::semantics::{
    BinaryOp, BitVector, Datum, Effects, IntrinsicCall, IntrinsicId, Role, Scalar, Sign, Term,
};

impl<'m> Encoder<'_, 'm> {
    pub fn intrinsic(
        &mut self,
        callee: &Callee<'m>,
        arguments: &[Datum<Term>],
    ) -> Result<Option<Datum<Term>>> {
        let (instruction, body) = (callee.site.instruction, self.frame.subject.body);
        let Some(call) = IntrinsicCall::of(body, instruction) else {
            return match callee.site.intrinsic_name() {
                "donothing" | "fake.use" | "prefetch" | "pseudoprobe" | "var.annotation" => {
                    Ok(None)
                }
                // These look at the frame or at the optimiser's knowledge, which differ between the sides.
                "is.constant" | "objectsize" | "stacksave" | "stackrestore" | "va_start" => {
                    Err(self.unsupported())
                }
                _ => self.unknown_call(callee, arguments),
            };
        };
        match call.id {
            IntrinsicId::DebugInfo | IntrinsicId::NoAliasScopeDecl => {}
            IntrinsicId::ThreadLocalAddress => return Ok(arguments.first().cloned()),
            IntrinsicId::InvariantGroupBarrier => {
                self.excuse_if(true.into(), Blocker::Addresses);
                return Ok(arguments.first().cloned());
            }
            IntrinsicId::Assume => {
                let condition = self.well_defined_scalar(&arguments[0], Violation::Assumption);
                self.fault_if(condition.bits.is(0), Violation::Assumption);
                for bundle in &callee.site.call.bundles {
                    self.assume_bundle(callee, bundle)?;
                }
            }
            IntrinsicId::LifetimeStart | IntrinsicId::LifetimeEnd => {
                let pointer = arguments
                    .last()
                    .and_then(Datum::as_scalar)
                    .ok_or_else(|| self.unsupported())?;
                self.mark_lifetime(pointer, call.id == IntrinsicId::LifetimeStart);
            }
            IntrinsicId::Transfer
                if !Effects::of(self.module(), body, instruction).is_volatile() =>
            {
                self.transfer(callee, call, arguments)?;
            }
            IntrinsicId::Transfer
            | IntrinsicId::AtomicTransfer
            | IntrinsicId::Access
            | IntrinsicId::Pure(_) => {
                return self.unknown_call(callee, arguments);
            }
            IntrinsicId::Deoptimize | IntrinsicId::SetJmp | IntrinsicId::Tapir(_) => {
                return Err(self.unsupported());
            }
        }
        Ok(None)
    }

    fn transfer(
        &mut self,
        callee: &Callee<'m>,
        call: IntrinsicCall<'m>,
        arguments: &[Datum<Term>],
    ) -> Result<()> {
        let [to, source, length, ..] = arguments else { return Err(self.unsupported()) };
        let length = self.length(length);
        let align =
            |index: usize| callee.promises.arguments[index].integer(Attr::Align).unwrap_or(1);
        if callee.site.instruction.flags.contains(Flags::TAIL) && self.stack.len() == 1 {
            for pointer in [to, source].into_iter().filter_map(Datum::as_scalar) {
                let object = object_of(&pointer.object());
                let is_own = self
                    .behaviour
                    .objects
                    .has_kind(&object, |it| matches!(it, ObjectKind::Stack(_)));
                self.fault_if(is_own & !length.is(0), Violation::Dead);
            }
        }
        if call.argument(Role::Read).is_some() {
            let name = callee.name.map_or("", |name| name.as_str());
            return self.copy(
                [(to, align(0)), (source, align(1))],
                &length,
                !name.contains("memmove"),
            );
        }
        let written =
            call.argument(Role::Value).and_then(|it| self.frame.subject.body.constant(it.value));
        let byte = match (written.map(|constant| &constant.kind), source.as_scalar()) {
            (Some(ConstantKind::Undef), _) | (_, None) => Byte::uninitialized(),
            (_, Some(scalar)) => scalar.clone().into(),
        };
        self.fill((to, align(0)), byte, &length)
    }

    /// A number of bytes, as wide as an address.
    pub fn length(&mut self, length: &Datum<Term>) -> Term {
        let length = self.well_defined_scalar(length, Violation::Size).bits;
        let narrowed = self.as_address(&length);
        let is_cut = !narrowed.resize(Sign::Unsigned, length.width()).equals(&length);
        self.fault_if(is_cut, Violation::OutOfBounds);
        narrowed
    }

    /// A marker on poison does nothing. Releases differ on one that is not on the start of an `alloca`.
    fn mark_lifetime(&mut self, pointer: &Scalar<Term>, starts: bool) {
        if pointer.poison.as_bool() == Some(true) {
            return;
        }
        let object = object_of(&pointer.object());
        let marked = object.as_u64().and_then(|number| self.behaviour.objects.get(number as u16));
        let Some(mut marked) =
            marked.filter(|it| it.kind.is_on_stack() && it.base == pointer.bits).cloned()
        else {
            let to = Address { object: object.clone(), bits: self.base_of(&object), align: 1 };
            let length = self.size_of(&object);
            return self.change(Change::Fill { to, length, byte: Byte::uninitialized() });
        };
        marked.is_transient = true;
        self.behaviour.objects.insert(marked);
        self.change(if starts { Change::Begin { object } } else { Change::End { object } });
    }

    fn assume_bundle(&mut self, callee: &Callee<'m>, bundle: &Bundle) -> Result<()> {
        let operands = &callee.site.instruction.operands[bundle.operands.clone()];
        let tag = bundle.tag.as_str();
        if matches!(tag, "ignore" | "cold") {
            return Ok(());
        }
        if !matches!(tag, "noundef" | "nonnull" | "align" | "dereferenceable") {
            self.perhaps_fault_if(true.into(), Blocker::Bundle(bundle.tag));
            return Ok(());
        }
        let values = self.values(operands)?;
        let values: Vec<_> =
            values.iter().map(|it| self.well_defined(it, Violation::Bundle)).collect();
        let scalars: Vec<&Scalar<Term>> = values.iter().filter_map(Datum::as_scalar).collect();
        let is_of_pointer = operands.first().is_some_and(|operand| operand.ty == Type::PTR);
        let holds = match (tag, &*scalars) {
            ("noundef", _) => true.into(),
            ("nonnull", [pointer]) => !pointer.bits.is(0),
            ("dereferenceable", [pointer, size]) if is_of_pointer => {
                let size = self.as_address(&size.bits);
                size.is(0) | self.is_dereferenceable(pointer, &size)
            }
            ("align", [pointer, align, offset @ ..]) if is_of_pointer => {
                let offset = offset.first().map_or(self.world.address(0), |it| {
                    it.bits.resize(Sign::Signed, self.world.width)
                });
                let address = pointer.bits.binary(BinaryOp::Sub, &offset);
                let align = self.as_address(&align.bits);
                let low_bits = align.binary(BinaryOp::Sub, &self.world.address(1));
                let is_power_of_two = !align.is(0) & align.binary(BinaryOp::And, &low_bits).is(0);
                self.observe_address(&pointer.object());
                self.excuse_placement(&pointer.object());
                address.is(0) | is_power_of_two & address.binary(BinaryOp::And, &low_bits).is(0)
            }
            _ => return Err(self.unsupported()),
        };
        self.fault_if(!holds, Violation::Bundle);
        Ok(())
    }
}
