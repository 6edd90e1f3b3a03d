//! The attributes in force on a function or at a call: those written there, those of the callee,
//! and those that LLVM gives every intrinsic.

use super::{
    Attribute, AttributeSet, Body, Call, Function, Instruction, Intrinsic, MemoryEffects, Module,
};

/// A `call`, `invoke` or `callbr`, with what is known of its callee.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    module: &'a Module,
    pub instruction: &'a Instruction,
    pub call: &'a Call,
    /// The function that it names, if the call has that function's type.
    pub callee: Option<&'a Function>,
    /// LLVM needs no declaration of an intrinsic, so this does not imply `callee`.
    pub intrinsic: Option<Intrinsic>,
}

impl Module {
    pub fn call_site<'a>(
        &'a self,
        body: &Body,
        instruction: &'a Instruction,
    ) -> Option<CallSite<'a>> {
        let call = instruction.call()?;
        let callee = (body.callee(instruction))
            .and_then(|name| self.function(name))
            .filter(|callee| callee.global.value_type == call.ty);
        Some(CallSite { module: self, instruction, call, callee, intrinsic: call.intrinsic })
    }
}

impl<'a> CallSite<'a> {
    /// The intrinsic's name without `llvm.` and its type suffixes, or `""`.
    pub fn intrinsic_name(&self) -> &'static str {
        self.intrinsic.map_or("", Intrinsic::base_name)
    }

    /// Whether an operand bundle may read or write memory, whatever the callee promises.
    pub fn has_effectful_bundle(&self) -> bool {
        let is_inert =
            |tag: &str| matches!(tag, "funclet" | "ptrauth" | "kcfi" | "convergencectrl");
        self.intrinsic_name() != "assume"
            && !self.call.bundles.iter().all(|bundle| is_inert(bundle.tag.as_str()))
    }

    /// What the attributes in force allow the call to do to memory.
    pub fn memory(&self) -> MemoryEffects {
        match self.has_effectful_bundle() {
            true => self.module.attributes(&self.call.attributes).memory(),
            false => self.attributes().memory(),
        }
    }

    /// The attributes that the callee brings. LLVM replaces those written on an intrinsic.
    fn with_callee(
        &self,
        mut set: AttributeSet<'a>,
        of_intrinsic: impl FnOnce(Intrinsic) -> &'static [Attribute],
        of_function: impl FnOnce(&'a Function) -> &'a [Attribute],
    ) -> AttributeSet<'a> {
        match (self.intrinsic, self.callee) {
            (Some(intrinsic), _) => set.add(of_intrinsic(intrinsic)),
            (None, Some(callee)) => set.merge(self.module.attributes(of_function(callee))),
            (None, None) => {}
        }
        set
    }

    pub fn attributes(&self) -> AttributeSet<'a> {
        let own = self.module.attributes(&self.call.attributes);
        self.with_callee(own, Intrinsic::function_attributes, |callee| &callee.attributes)
    }

    pub fn result_attributes(&self) -> AttributeSet<'a> {
        let own = AttributeSet::from(&*self.call.result_attributes);
        self.with_callee(own, Intrinsic::result_attributes, |callee| &callee.result_attributes)
    }

    pub fn argument_attributes(&self, index: usize) -> AttributeSet<'a> {
        let own = self.call.argument_attributes.get(index).map_or(&[][..], |list| list);
        self.with_callee(
            own.into(),
            |intrinsic| intrinsic.parameter_attributes(index),
            |callee| callee.parameters.get(index).map_or(&[], |parameter| &parameter.attributes),
        )
    }
}
