//! The state of a run, how one is started, and what may be read from it between steps.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::code::Code;
use super::frame::Frame;
use super::host::{Event, Host};
use super::library::Library;
use super::memory::Memory;
use super::object::{Location, ObjectId, ObjectKind, Pointer};
use super::op::Slot;
use super::origin::{Origin, Origins};
use super::stop::{Result, Use};
use super::value::Held;
use super::world::{World, plain};
use crate::ir::{Constant, InstId, ItemId, Module, Type, Value};
use crate::semantics::{Setting, Unsupported};
use crate::source::{Name, Symbol};

/// How deep calls may nest.
pub const MOST_FRAMES: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Options {
    pub most_steps: u64,
    /// Whether the host gets every `Event`, which makes the run several times slower.
    pub is_watched: bool,
}

/// A call that the runtime makes when no function is running.
pub(super) struct Task {
    pub function: Pointer,
    pub arguments: Vec<Held>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Its result is the exit status.
    Main,
    /// Its result is kept for the host.
    Entry,
    /// A constructor, a destructor or a handler of `atexit`.
    Hook,
}

pub struct Interpreter<'m> {
    pub(super) world: World<'m>,
    pub(super) options: Options,
    pub(super) library: Library,
    /// By `ItemId`.
    pub(super) codes: Vec<Option<Rc<Code<'m>>>>,
    pub(super) frames: Vec<Frame<'m>>,
    pub(super) registers: Vec<Held>,
    pub(super) stack_objects: Vec<ObjectId>,
    /// What is to be called next comes last. After these come the handlers of `atexit`.
    pub(super) tasks: Vec<Task>,
    pub(super) role: Role,
    pub(super) status: i32,
    pub(super) result: Option<Held>,
}

impl<'m> Interpreter<'m> {
    /// The module has no errors. Nothing happens until `start_main` or `start_function`.
    pub fn new(module: &'m Module, host: Box<dyn Host + 'm>, options: Options) -> Interpreter<'m> {
        let layout = module.layout();
        let world = World {
            module,
            layout,
            memory: Memory::new(layout, options.is_watched),
            origins: Origins::default(),
            host,
            globals: FxHashMap::default(),
            block_addresses: FxHashMap::default(),
            at: Location { function: ItemId::from_u32(0), instruction: InstId::from_u32(0) },
            setting: Setting { layout: Some(layout), ..Setting::default() },
            steps: 0,
        };
        Interpreter {
            world,
            options,
            library: Library::default(),
            codes: vec![None; module.items().len()],
            frames: Vec::new(),
            registers: Vec::new(),
            stack_objects: Vec::new(),
            tasks: Vec::new(),
            role: Role::Hook,
            status: 0,
            result: None,
        }
    }

    /// Prepares to run the constructors, `main` on an `argv`, and the destructors.
    pub fn start_main(&mut self, main: Name, argv: &[String]) -> Result<()> {
        self.start(main, Role::Main, |world| {
            let first = world.module.function(main).and_then(|main| main.parameters.first());
            let width = first.and_then(|count| count.ty.integer_bits()).unwrap_or(32);
            let count = Held::integer(width, argv.len() as i64);
            Ok(vec![count, world.string_array(argv)?, world.string_array(&[])?])
        })
    }

    /// The same for any function, on constants of the types that it takes.
    pub fn start_function(&mut self, function: Name, arguments: &[&Constant]) -> Result<()> {
        self.start(function, Role::Entry, |world| {
            arguments.iter().map(|it| world.constant(it, Origin::Initializer)).collect()
        })
    }

    /// Prepares to run one function alone, on the host's arguments. The objects of each kind that is
    /// listed get those addresses in turn.
    pub fn start_hosted(&mut self, function: Name, addresses: &[(ObjectKind, u64)]) -> Result<()> {
        for &(kind, address) in addresses {
            self.world.memory.plan(kind, address, false);
        }
        self.prepare(function, Role::Entry, |world| {
            Ok(world.with_stage(|host, stage| host.arguments(stage)).ok_or(Unsupported::Address)?)
        })?;
        self.start_next_task()
    }

    fn prepare(
        &mut self,
        name: Name,
        role: Role,
        arguments: impl FnOnce(&mut World<'m>) -> Result<Vec<Held>>,
    ) -> Result<()> {
        let world = &mut self.world;
        world.at.function =
            world.module.find(Symbol::Global(name)).ok_or(Unsupported::Address)?.item;
        world.create_globals(&mut self.library)?;
        let function = *world.globals.get(&name).ok_or(Unsupported::Address)?;
        self.tasks.push(Task { function, arguments: arguments(world)?, role });
        Ok(())
    }

    fn start(
        &mut self,
        name: Name,
        role: Role,
        arguments: impl FnOnce(&mut World<'m>) -> Result<Vec<Held>>,
    ) -> Result<()> {
        self.prepare(name, role, arguments)?;
        let world = &mut self.world;
        let hook = |function| Task { function, arguments: Vec::new(), role: Role::Hook };
        self.tasks.extend(world.listed_functions("llvm.global_ctors")?.into_iter().rev().map(hook));
        let destructors = world.listed_functions("llvm.global_dtors")?;
        self.library.at_exit.extend(destructors.into_iter().map(|function| (function, Vec::new())));
        self.start_next_task()
    }

    /// From the outermost call inwards. After a stop, the last is at the instruction that stopped.
    pub fn frames(&self) -> &[Frame<'m>] {
        &self.frames
    }

    /// An argument, or the latest result of an instruction, in one of `frames`.
    pub fn value(&self, frame: &Frame<'m>, value: Value) -> Option<&Held> {
        let held = self.registers.get(frame.first_register + frame.code.register(value)?)?;
        (!matches!(held, Held::Nothing)).then_some(held)
    }

    /// What the function of `start_function` has returned.
    pub fn result(&self) -> Option<&Held> {
        self.result.as_ref()
    }

    pub fn memory(&self) -> &Memory {
        &self.world.memory
    }

    pub fn origins(&self) -> &Origins {
        &self.world.origins
    }

    pub fn global(&self, name: Name) -> Option<Held> {
        Some(self.world.pointer(*self.world.globals.get(&name)?, Type::PTR))
    }

    /// What a `load` would give, if it were valid.
    pub fn peek(&mut self, pointer: Pointer, ty: Type) -> Option<Held> {
        self.world.load(pointer, ty, 1).ok()
    }

    #[inline(always)]
    pub(super) fn address(&self, code: &Code<'m>, base: usize, slot: Slot) -> Result<Pointer> {
        plain(read(&self.registers, code, base, slot), Use::Address)
    }

    #[inline(always)]
    pub(super) fn tell(&mut self, event: Event<'_>) {
        if self.options.is_watched {
            self.world.tell(event);
        }
    }
}

impl World<'_> {
    /// Tells the host of the accesses since the last event, and then of this one.
    #[cold]
    pub fn tell(&mut self, event: Event<'_>) {
        let news = self.memory.news.as_mut().map(std::mem::take).unwrap_or_default();
        for touch in news.touches {
            self.host.watch(Event::Touched { at: self.at, touch }, &self.memory);
        }
        for object in news.freed {
            self.host.watch(Event::Freed { at: self.at, object }, &self.memory);
        }
        self.host.watch(event, &self.memory);
    }
}

#[inline(always)]
pub(super) fn read<'a>(
    registers: &'a [Held],
    code: &'a Code<'_>,
    base: usize,
    slot: Slot,
) -> &'a Held {
    match slot {
        Slot::Register(index) => &registers[base + index as usize],
        Slot::Constant(index) => &code.constants[index as usize],
    }
}
