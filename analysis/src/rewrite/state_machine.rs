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

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::copy::FreshNames;
use super::manifest::Manifest;
use super::{Offer, Refusal, Request};
use crate::attributor::{Context, Kernel, KernelInfo, Mode};
use crate::ir::{BlockId, ItemId, Module, Opcode, Type};
use crate::source::{Edit, Name, Span, Symbol, Tokens};

/// The runtime functions that a machine calls: result, name, and what follows it.
const RUNTIME: [(&str, &str, &str); 5] = [
    ("i32", "__kmpc_get_hardware_num_threads_in_block", "() nounwind"),
    ("i32", "__kmpc_get_warp_size", "() nounwind"),
    ("void", "__kmpc_barrier_simple_generic", "(ptr, i32) convergent nounwind"),
    ("i1", "__kmpc_kernel_parallel", "(ptr) nounwind"),
    ("void", "__kmpc_kernel_end_parallel", "() nounwind"),
];

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(((_, span), context)) = request.place().zip(request.functions().next()) else {
        return Vec::new();
    };
    let applies = context.kernel().is_some_and(|kernel| {
        let places = [context.function.header.header_span, context.function.body[kernel.init].span];
        obstacle(&context, &kernel).is_none()
            && places.iter().any(|place| place.start <= span.end && span.start <= place.end)
    });
    applies
        .then(|| Offer::new("Build the worker state machine", request.scope))
        .into_iter()
        .collect()
}

/// `is_alone` says that no other action shares the run. One that does sees the kernel without its
/// machine, and must learn nothing from the runtime's bodies that the machine makes false.
pub fn manifest(
    request: &Request<'_>,
    is_alone: bool,
    manifest: &mut Manifest,
) -> Result<(), Refusal> {
    let module = request.module();
    let (mut last_kernel, mut environments) = (None, FxHashSet::default());
    for context in request.functions() {
        request.cancel.check()?;
        let Some(kernel) = context.kernel() else { continue };
        match obstacle(&context, &kernel) {
            Some(why) if request.place().is_some() => return Err(Refusal::Because(why.to_owned())),
            Some(_) => continue,
            None => add_machine(&context, &kernel, manifest),
        }
        if let Some((item, flag)) =
            machine_flag(module, &kernel).filter(|_| environments.insert(kernel.environment))
        {
            manifest.edits.of(module, item).replace(flag, "0");
        }
        last_kernel = Some(context.function.item);
    }
    let mut runtime = RUNTIME.iter().map(|(_, name, _)| *name).chain(["__kmpc_target_init"]);
    let is_linked_in = |name| {
        let function = module.function(Name::new(name));
        function.is_some_and(|found| found.body.is_some() && !found.global.linkage.is_replaceable())
    };
    if last_kernel.is_some() && !is_alone && runtime.any(is_linked_in) {
        let why = "the OpenMP runtime is linked in; apply `state-machine` by itself first";
        return Err(Refusal::Because(why.to_owned()));
    }
    let missing = RUNTIME.iter().filter(|(_, name, _)| module.global(Name::new(name)).is_none());
    let declarations =
        missing.map(|(result, name, rest)| format!("\n\ndeclare {result} @{name}{rest}")).join("");
    if let Some(item) = last_kernel {
        let mut edits = manifest.edits.of(module, item);
        edits.insert(edits.end_of_line(module.item(item).code_length), declarations);
    }
    Ok(())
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

fn add_machine(context: &Context<'_>, kernel: &Kernel<'_>, manifest: &mut Manifest) {
    let (function, body) = (context.function, context.function.written);
    let init = &body[kernel.init];
    let mut edits = manifest.edits.of(function.module, function.item);
    let location =
        init.attachment("dbg").map(|found| format!(", {}", &edits.text[found.span.range()]));
    let mut machine = Machine {
        names: FreshNames::beside(body),
        thread: body.spell(kernel.init.into()),
        location: location.unwrap_or_default(),
        blocks: Vec::new(),
    };
    let [slot, is_worker, check, user_code] =
        ["worker.work_fn.addr", "thread.is_worker", "is_worker_check", "thread.user_code.check"]
            .map(|stem| machine.names.fresh(stem));
    let space = function.module.layout().alloca_address_space;
    if let Some((_, first)) = body.instructions_of(BlockId::ENTRY).next() {
        let suffix = if space == 0 { String::new() } else { format!(", addrspace({space})") };
        edits.insert_line_before(first.span, &format!("%{slot} = alloca ptr{suffix}"));
    }
    let split = edits.end_of_line(init.span.end);
    let test = format!("%{is_worker} = icmp ne i32 {}, -1", machine.thread);
    edits.insert(
        split,
        format!("\n  {test}\n  br i1 %{is_worker}, label %{check}, label %{user_code}"),
    );
    for successor in body.successors(init.block).unique() {
        let labels = body.phis(successor).flat_map(|(_, phi)| &phi.labels);
        for label in labels.filter(|label| label.block == init.block) {
            edits.replace(label.span, format!("%{user_code}"));
        }
        let renamed = |name| Some(if name == body[init.block].name { user_code } else { name });
        edits.update_preds(body, successor, renamed);
    }

    machine.build(check, (slot, Type::pointer(space)), kernel, context.get::<KernelInfo>());
    machine.blocks.push((user_code, Vec::new()));
    manifest.register(function.item, body[init.block].name);
    for (name, lines) in machine.blocks {
        let text =
            format!("\n\n{name}:{}", lines.iter().map(|line| format!("\n  {line}")).join(""));
        manifest.add_block(function.item, name, Edit::insert(split, text));
    }
}

struct Machine {
    names: FreshNames,
    /// The thread's number, as an operand.
    thread: String,
    /// The `!dbg` attachment for calls, with its comma.
    location: String,
    blocks: Vec<(Name, Vec<String>)>,
}

impl Machine {
    fn label(&mut self, stem: &str) -> Name {
        self.names.fresh(&format!("worker_state_machine.{stem}"))
    }

    fn start(&mut self, block: Name) {
        self.blocks.push((block, Vec::new()));
    }

    fn line(&mut self, line: String) {
        if let Some((_, lines)) = self.blocks.last_mut() {
            lines.push(line + &self.location);
        }
    }

    fn value(&mut self, stem: &str, operation: &str) -> Name {
        let name = self.names.fresh(stem);
        self.line(format!("%{name} = {operation}"));
        name
    }

    fn branch(&mut self, condition: Name, yes: Name, no: Name) {
        self.line(format!("br i1 %{condition}, label %{yes}, label %{no}"));
    }

    fn build(
        &mut self,
        check: Name,
        (slot, slot_type): (Name, Type),
        kernel: &Kernel<'_>,
        info: &KernelInfo,
    ) {
        let [begin, finished, active, end, done] =
            ["begin", "finished", "is_active.check", "parallel_region.end", "done.barrier"]
                .map(|stem| self.label(stem));
        let thread = self.thread.clone();
        let barrier =
            format!("call void @__kmpc_barrier_simple_generic(ptr {}, i32 {thread})", kernel.ident);

        self.start(check);
        let threads =
            self.value("block.hw_size", "call i32 @__kmpc_get_hardware_num_threads_in_block()");
        let warp = self.value("warp.size", "call i32 @__kmpc_get_warp_size()");
        let workers = self.value("block.size", &format!("sub i32 %{threads}, %{warp}"));
        let works =
            self.value("thread.is_main_or_worker", &format!("icmp slt i32 {thread}, %{workers}"));
        self.branch(works, begin, finished);

        self.start(begin);
        self.line(barrier.clone());
        let slot = match slot_type {
            Type::PTR => slot,
            _ => self.value(
                "worker.work_fn.addr.generic",
                &format!("addrspacecast {slot_type} %{slot} to ptr"),
            ),
        };
        let is_active = self
            .value("worker.is_active", &format!("call i1 @__kmpc_kernel_parallel(ptr %{slot})"));
        let work = self.value("worker.work_fn", &format!("load ptr, ptr %{slot}"));
        let is_done = self.value("worker.is_done", &format!("icmp eq ptr %{work}, null"));
        self.branch(is_done, finished, active);

        self.start(finished);
        self.line("ret void".to_owned());

        self.start(active);
        let first = self.label("parallel_region.check");
        self.branch(is_active, first, done);
        self.cascade(first, work, info, end);

        self.start(end);
        self.line("call void @__kmpc_kernel_end_parallel()".to_owned());
        self.line(format!("br label %{done}"));

        self.start(done);
        self.line(barrier);
        self.line(format!("br label %{begin}"));
    }

    /// Calls the wrapper that `work` points to. The last candidate needs no test.
    fn cascade(&mut self, first: Name, work: Name, info: &KernelInfo, end: Name) {
        let known = info.wrappers.iter().map(|wrapper| format!("@{wrapper}"));
        let mut callees = known.chain(info.unknown_at.map(|_| format!("%{work}"))).collect_vec();
        let last = callees.pop();
        self.start(first);
        for callee in callees {
            let (execute, next) =
                (self.label("parallel_region.execute"), self.label("parallel_region.check"));
            let is_it = self
                .value("worker.check_parallel_region", &format!("icmp eq ptr %{work}, {callee}"));
            self.branch(is_it, execute, next);
            self.start(execute);
            self.run(Some(callee), end);
            self.start(next);
        }
        self.run(last, end);
    }

    fn run(&mut self, callee: Option<String>, end: Name) {
        if let Some(callee) = callee {
            self.line(format!("call void {callee}(i16 zeroext 0, i32 {})", self.thread));
        }
        self.line(format!("br label %{end}"));
    }
}
