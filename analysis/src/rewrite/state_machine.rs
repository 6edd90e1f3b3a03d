//! `state-machine`: gives a generic-mode OpenMP kernel a loop of its own for the worker threads,
//! which calls the parallel regions that `AAKernelInfo` found directly.
//!
//! ```text
//!   %id = call i32 @__kmpc_target_init(…)        %id = call i32 @__kmpc_target_init(…)
//!   %main = icmp eq i32 %id, -1            ->    br i1 %thread.is_worker, …
//!                                              worker_state_machine.begin: …
//!                                              thread.user_code.check:
//!                                                %main = icmp eq i32 %id, -1
//! ```

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use strum::{EnumIter, IntoEnumIterator};

use super::editor::{Editor, FunctionEditor, New, Place};
use super::request::{Offer, Refusal, Request};
use crate::attributor::{Context, Kernel, KernelInfo, Mode};
use crate::ir::print::Dialect;
use crate::ir::{
    Attr, Attribute, AttributeValue, BlockId, Constant, ConstantKind, Detail, IntPredicate, ItemId,
    Module, Opcode, Type, Value,
};
use crate::source::{Edit, Name, Span, Symbol, Tokens};

/// The runtime functions that a machine calls.
#[derive(Clone, Copy, EnumIter)]
enum Runtime {
    BlockSize,
    WarpSize,
    Barrier,
    StartParallel,
    EndParallel,
}

impl Runtime {
    fn name(self) -> &'static str {
        match self {
            Runtime::BlockSize => "__kmpc_get_hardware_num_threads_in_block",
            Runtime::WarpSize => "__kmpc_get_warp_size",
            Runtime::Barrier => "__kmpc_barrier_simple_generic",
            Runtime::StartParallel => "__kmpc_kernel_parallel",
            Runtime::EndParallel => "__kmpc_kernel_end_parallel",
        }
    }

    fn result(self) -> Type {
        match self {
            Runtime::BlockSize | Runtime::WarpSize => Type::I32,
            Runtime::StartParallel => Type::I1,
            Runtime::Barrier | Runtime::EndParallel => Type::VOID,
        }
    }

    fn attributes(self) -> &'static [Attr] {
        match self {
            Runtime::Barrier => &[Attr::Convergent, Attr::NoUnwind],
            _ => &[Attr::NoUnwind],
        }
    }
}

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    let Some(kernel) = context.kernel() else { return Vec::new() };
    let places = [context.function.header.header_span, context.function.body[kernel.init].span];
    if !places.iter().any(|place| place.meets(span)) || obstacle(&context, &kernel).is_some() {
        return Vec::new();
    }
    vec![Offer::new("Build the worker state machine", request.scope)]
}

/// Returns the draft of each kernel that got a machine.
///
/// `is_alone` says that no other action shares the run. One that does sees the kernel without its
/// machine, and must learn nothing from the runtime's bodies that the machine makes false.
pub fn manifest<'a>(
    request: &Request<'_>,
    is_alone: bool,
    editor: &mut Editor<'a>,
) -> Result<Vec<(ItemId, FunctionEditor<'a>)>, Refusal> {
    let module = request.module();
    let (mut drafts, mut environments) = (Vec::new(), FxHashSet::default());
    for context in request.functions() {
        request.cancel.check()?;
        let Some(kernel) = context.kernel() else { continue };
        match obstacle(&context, &kernel) {
            Some(why) if request.place().is_some() => return Err(Refusal::because(why)),
            Some(_) => continue,
            None => {}
        }
        let Some(mut function) = editor.open(context.function.item) else { continue };
        add_machine(&context, &kernel, editor.dialect(), &mut function);
        drafts.push((context.function.item, function));
        if environments.insert(kernel.environment)
            && let Some((item, flag)) = machine_flag(module, &kernel)
        {
            editor.edit_text(item, Edit::replace(flag, "0"));
        }
    }
    let mut runtime = Runtime::iter().map(Runtime::name).chain(["__kmpc_target_init"]);
    let is_linked_in = |name| {
        let function = module.function(Name::new(name));
        function.is_some_and(|found| found.body.is_some() && !found.global.linkage.is_replaceable())
    };
    if !drafts.is_empty() && !is_alone && runtime.any(is_linked_in) {
        return Err(Refusal::because(
            "the OpenMP runtime is linked in; apply `state-machine` by itself first",
        ));
    }
    Ok(drafts)
}

fn obstacle(context: &Context<'_>, kernel: &Kernel<'_>) -> Option<&'static str> {
    let (function, module) = (context.function, context.function.module);
    let init = &function.body[kernel.init];
    let names_environment = |item: &ItemId| {
        let mut references = module.lowered(*item).references.iter();
        module.entity(*item).function().is_some()
            && references.any(|found| found.symbol == Symbol::Global(kernel.environment))
    };
    let is_usual = init.opcode == Opcode::Call
        && init.ty == Type::integer(32)
        && function.header.result == Type::VOID
        && module.layout().program_address_space == 0
        && machine_flag(module, kernel).is_some();
    match kernel.mode {
        Mode::Spmd => Some("an SPMD kernel has no workers that wait"),
        Mode::GenericWithOwnMachine => {
            Some("this kernel does without the runtime's state machine already")
        }
        Mode::Generic if !is_usual => Some("this kernel does not start as clang's do"),
        Mode::Generic => (module.items().filter(names_environment).count() > 1)
            .then_some("another function uses this kernel's environment"),
    }
}

/// Where the environment's first field is written, which asks for the runtime's state machine.
fn machine_flag(module: &Module, kernel: &Kernel<'_>) -> Option<(ItemId, Span)> {
    let item = module.find(Symbol::Global(kernel.environment))?.item;
    let initializer = module.variable(kernel.environment)?.initializer.as_ref()?.span;
    let text = module.text(item);
    let tokens = Tokens::new(&text).filter(|token| initializer.contains(token.span));
    let (_, flag) = tokens
        .tuple_windows()
        .find(|(ty, value)| ty.text == "i8" && value.text.parse::<i8>().is_ok())?;
    Some((item, flag.span))
}

fn add_machine(
    context: &Context<'_>,
    kernel: &Kernel<'_>,
    dialect: Dialect,
    function: &mut FunctionEditor<'_>,
) {
    let init = &context.function.written[kernel.init];
    let address_space = context.function.module.layout().alloca_address_space;
    let alloca = New::Alloca { allocated: Type::PTR, address_space };
    let slot = function.insert(function.start_of(BlockId::ENTRY), "worker.work_fn.addr", alloca);
    let label = function.names.fresh("thread.user_code.check");
    let user_code = function.split_block(function.after(kernel.init), label);
    let label = function.names.fresh("is_worker_check");
    let check = function.add_block_before(user_code, label);

    function.set_location(init.attachment("dbg"));
    let (thread, ident) = (kernel.init.into(), function.constant(kernel.ident.clone()));
    let at = function.end_of(init.block);
    let mut machine = Machine { function, dialect, at, thread, ident };
    let main_thread = machine.function.integer(Type::I32, -1);
    let is_worker =
        machine.insert("thread.is_worker", New::Compare(IntPredicate::Ne, thread, main_thread));
    machine.branch(is_worker, check, user_code);
    machine.build(check, user_code, slot, context.get::<KernelInfo>());
    function.set_location(None);
}

struct Machine<'e, 'a> {
    function: &'e mut FunctionEditor<'a>,
    dialect: Dialect,
    at: Place,
    /// The thread's number.
    thread: Value,
    ident: Value,
}

impl Machine<'_, '_> {
    fn add_block(&mut self, stem: &str, before: BlockId) -> BlockId {
        let label = self.function.names.fresh(&format!("worker_state_machine.{stem}"));
        self.function.add_block_before(before, label)
    }

    fn start(&mut self, block: BlockId) {
        self.at = self.function.end_of(block);
    }

    fn insert(&mut self, stem: &str, operation: New) -> Value {
        self.function.insert(self.at, stem, operation)
    }

    fn call(&mut self, stem: &str, callee: Runtime, arguments: Vec<Value>) -> Value {
        let parameters = arguments.iter().map(|&it| self.function.type_of(it).ty).collect_vec();
        let ty = Type::function(callee.result(), parameters, false);
        let result = self.dialect.written(callee.result());
        let callee = self.function.declare(Name::new(callee.name()), ty, callee.attributes());
        self.insert(stem, New::Call { callee, result, arguments })
    }

    fn barrier(&mut self) {
        self.call("", Runtime::Barrier, vec![self.ident, self.thread]);
    }

    fn branch(&mut self, condition: Value, yes: BlockId, no: BlockId) {
        self.function.emit(self.at, New::Branch { condition, yes, no });
    }

    fn jump(&mut self, to: BlockId) {
        self.function.emit(self.at, New::Jump(to));
    }

    /// The machine starts in `check`, and its blocks stand before `user_code`.
    fn build(&mut self, check: BlockId, user_code: BlockId, mut slot: Value, info: &KernelInfo) {
        let stems = ["begin", "finished", "is_active.check", "parallel_region.end", "done.barrier"];
        let [begin, finished, active, end, done] =
            stems.map(|stem| self.add_block(stem, user_code));

        self.start(check);
        let threads = self.call("block.hw_size", Runtime::BlockSize, Vec::new());
        let warp = self.call("warp.size", Runtime::WarpSize, Vec::new());
        let workers = self.insert("block.size", New::Binary(Opcode::Sub, threads, warp));
        let is_below = New::Compare(IntPredicate::Slt, self.thread, workers);
        let works = self.insert("thread.is_main_or_worker", is_below);
        self.branch(works, begin, finished);

        self.start(begin);
        self.barrier();
        if self.function.type_of(slot).ty != Type::PTR {
            let generic = New::Cast(Opcode::AddrSpaceCast, slot, Type::PTR);
            slot = self.insert("worker.work_fn.addr.generic", generic);
        }
        let is_active = self.call("worker.is_active", Runtime::StartParallel, vec![slot]);
        let work = self.insert("worker.work_fn", New::Load(Type::PTR, slot));
        let null = self.function.constant(Constant::new(Type::PTR, ConstantKind::Null));
        let is_done = self.insert("worker.is_done", New::Compare(IntPredicate::Eq, work, null));
        self.branch(is_done, finished, active);

        self.start(finished);
        self.function.emit(self.at, New::Return(None));

        self.start(active);
        let first = self.add_block("parallel_region.check", end);
        self.branch(is_active, first, done);
        self.start(first);
        self.cascade(work, info, end);

        self.start(end);
        self.call("", Runtime::EndParallel, Vec::new());
        self.jump(done);

        self.start(done);
        self.barrier();
        self.jump(begin);
    }

    /// Calls the wrapper that `work` points to. The last candidate needs no test.
    fn cascade(&mut self, work: Value, info: &KernelInfo, end: BlockId) {
        let mut callees =
            info.wrappers.iter().map(|&name| self.function.global(name, 0)).collect_vec();
        if info.unknown_at.is_some() {
            callees.push(work);
        }
        let Some(last) = callees.pop() else { return self.jump(end) };
        for callee in callees {
            let execute = self.add_block("parallel_region.execute", end);
            let next = self.add_block("parallel_region.check", end);
            let is_it = self.insert(
                "worker.check_parallel_region",
                New::Compare(IntPredicate::Eq, work, callee),
            );
            self.branch(is_it, execute, next);
            self.start(execute);
            self.run(callee, end);
            self.start(next);
        }
        self.run(last, end);
    }

    fn run(&mut self, callee: Value, end: BlockId) {
        let arguments = vec![self.function.integer(Type::integer(16), 0), self.thread];
        let result = self.dialect.written(Type::VOID);
        let id = self.function.emit(self.at, New::Call { callee, result, arguments });
        self.function.update(id, |instruction| {
            if let Detail::Call(call) = &mut instruction.detail {
                Arc::make_mut(call).argument_attributes[0] =
                    [Attribute::implied(Attr::ZeroExt, AttributeValue::None)].into();
            }
        });
        self.jump(end);
    }
}
