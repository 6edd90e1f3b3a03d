//! `AAKernelInfo`: the parallel regions that a function of an OpenMP device program can start.
//!
//! Workers run a region through its wrapper. A region that starts inside another is run by the
//! thread that meets it, so the wrappers' own calls are not followed.

use itertools::Itertools;

use super::context::Context;
use super::solver::AbstractAttribute;
use crate::ir::{CallSite, Constant, ConstantKind, InstId, Opcode, Type};
use crate::source::Name;

/// Which argument of `__kmpc_parallel_51` and `__kmpc_parallel_60` is the wrapper.
const WRAPPER: usize = 6;

#[derive(Default)]
pub struct KernelInfo {
    /// Sorted by name.
    pub wrappers: Vec<Name>,
    /// The first call that may start a region which is not listed.
    pub unknown_at: Option<InstId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Every thread runs the kernel's code.
    Spmd,
    /// The main thread does, and the workers wait for regions inside the runtime.
    Generic,
    /// The same, but the runtime's state machine is switched off.
    GenericWithOwnMachine,
}

pub struct Kernel<'a> {
    /// Its call of `__kmpc_target_init`.
    pub init: InstId,
    pub environment: Name,
    /// The source location that the runtime's calls take.
    pub ident: &'a Constant,
    pub mode: Mode,
}

impl AbstractAttribute for KernelInfo {
    fn optimistic(_: &Context<'_>) -> Self {
        KernelInfo::default()
    }

    fn update(context: &Context<'_>) -> Self {
        let mut state = KernelInfo::default();
        for (id, instruction) in context.live_instructions() {
            let is_known = match context.function.call_site(instruction) {
                Some(site) => state.add_call(context, &site),
                None => instruction.opcode != Opcode::Broken,
            };
            state.unknown_at = state.unknown_at.or((!is_known).then_some(id));
        }
        state.wrappers.sort_by_cached_key(Name::to_string);
        state.wrappers.dedup();
        state
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        self.wrappers != other.wrappers || self.unknown_at.is_some() != other.unknown_at.is_some()
    }
}

impl KernelInfo {
    /// Adds the regions that a call can start. Returns whether those are all.
    fn add_call(&mut self, context: &Context<'_>, site: &CallSite<'_>) -> bool {
        let function = context.function;
        let name = site.callee.map_or("", |callee| callee.global.name.as_str());
        if matches!(name, "__kmpc_parallel_51" | "__kmpc_parallel_60") {
            let expected =
                Type::function(Type::VOID, [Type::integer(16), Type::integer(32)], false);
            let is_wrapper = |&name: &Name| {
                function
                    .module
                    .function(name)
                    .is_some_and(|found| found.global.value_type == expected)
            };
            let wrapper = function.body.constant(site.instruction.operand(WRAPPER + 1));
            let wrapper = wrapper.and_then(Constant::as_global).filter(is_wrapper);
            self.wrappers.extend(wrapper);
            return wrapper.is_some();
        } else if name.starts_with("__kmpc_") {
            // These families call back into the program.
            return !["task", "fork", "_loop_", "parallel_"].iter().any(|word| name.contains(word));
        } else if site.intrinsic.is_some() || name.starts_with("omp_get_") {
            return true;
        }
        let callee = context.callee::<KernelInfo>(site);
        self.wrappers.extend(callee.iter().flat_map(|callee| &callee.wrappers));
        let promises = || site.attributes().text("llvm.assume").unwrap_or_default().split(',');
        callee.is_some_and(|callee| callee.unknown_at.is_none())
            || promises().any(|promise| matches!(promise, "omp_no_openmp" | "omp_no_parallelism"))
    }
}

impl<'a> Context<'a> {
    /// The function as a kernel, if it is one whose environment can be read.
    pub fn kernel(&self) -> Option<Kernel<'a>> {
        const SPMD_BIT: u64 = 2;
        let (module, body) = (self.function.module, self.function.body);
        let is_init = |name: Name| name.as_str() == "__kmpc_target_init";
        let inits =
            self.live_instructions().filter(|(_, call)| body.callee(call).is_some_and(is_init));
        let (init, call) = inits.exactly_one().ok()?;
        let environment =
            body.constant(call.operand(1))?.descendants().find_map(Constant::as_global)?;
        let initializer = &module.variable(environment)?.initializer.as_ref()?.value;
        let ConstantKind::Aggregate(fields) = &initializer.kind else { return None };
        let [configuration, ident, ..] = &**fields else { return None };
        let [uses_runtime_machine, _, mode, ..] = configuration.parts() else { return None };
        let mode = match (mode.as_u64()? & SPMD_BIT, uses_runtime_machine.as_u64()?) {
            (SPMD_BIT, _) => Mode::Spmd,
            (_, 0) => Mode::GenericWithOwnMachine,
            _ => Mode::Generic,
        };
        Some(Kernel { init, environment, ident, mode })
    }
}
