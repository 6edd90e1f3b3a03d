//! Calls and returns: of the module's functions, of the library's, and those that the runtime makes.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::code::Code;
use super::compile::compile;
use super::frame::Frame;
use super::host::{Answer, Event};
use super::interpreter::{Interpreter, MOST_FRAMES, Role, Task, read};
use super::library::{Reply, Resumption};
use super::object::{ObjectId, ObjectKind, Pointer};
use super::op::{Call, Callee, Op, Writes};
use super::stop::{Abort, Fault, Limit, Missing, Result, Stop, Use};
use super::value::Held;
use super::variadic::Extra;
use super::world::plain;
use crate::ir::{Flags, Function, InstId, ItemId, Type};
use crate::semantics::Unsupported;
use crate::source::{Name, Symbol};

impl<'m> Interpreter<'m> {
    pub(super) fn call(&mut self, code: &Code<'m>, base: usize, call: &Call<'m>) -> Result<()> {
        // The arguments go where the callee's registers will start.
        let first = self.registers.len();
        let operands = call.instruction.arguments();
        for (index, ((slot, parameter), operand)) in call.arguments.iter().zip(operands).enumerate()
        {
            self.registers.push(Held::Nothing);
            let (earlier, [place]) = self.registers.split_at_mut(first + index) else {
                return Err(Unsupported::Malformed.into());
            };
            place.assign(read(earlier, code, base, *slot));
            self.world.impose(place, operand.ty, &parameter.promises, Use::Argument(index))?;
        }
        let item = match call.callee {
            Callee::Defined(item) => item,
            Callee::Builtin(builtin) => {
                for (assumption, slots) in &call.assumptions {
                    let operands =
                        slots.iter().map(|&slot| read(&self.registers, code, base, slot));
                    self.world.assume(*assumption, &operands.collect::<Vec<_>>())?;
                }
                let arguments: SmallVec<[Held; 4]> = self.registers.drain(first..).collect();
                let mut result = self.builtin(builtin, code.body, call, &arguments)?;
                return self.complete_call(&mut result);
            }
            Callee::Pointer(slot) => {
                let name =
                    self.function_at(plain(read(&self.registers, code, base, slot), Use::Callee)?)?;
                match self.definition_of(name) {
                    Some(item) => item,
                    None => return self.call_declared(name, call, first),
                }
            }
        };
        let callee = self.code_of(item)?;
        check_signature(call, callee.function)?;
        self.world.steps += 1;
        let is_last = call.instruction.flags.contains(Flags::MUSTTAIL);
        let has_copies = || call.arguments.iter().any(|(_, it)| it.by_value.is_some());
        if is_last && !callee.function.variadic && !has_copies() {
            let arguments = self.registers.split_off(first);
            let resumption = self.pop_frame();
            let first = self.registers.len();
            self.registers.extend(arguments);
            return self.enter(callee, first, None, resumption);
        }
        self.enter(callee, first, Some(call), None)
    }

    fn function_at(&self, pointer: Pointer) -> Result<Name> {
        match self.world.memory.info(pointer).map(|object| (object.kind, object.address)) {
            Some((ObjectKind::Function(name), address)) if address == pointer.address => Ok(name),
            _ => Err(Fault::NotAFunction.into()),
        }
    }

    fn definition_of(&self, name: Name) -> Option<ItemId> {
        let item = self.world.module.find(Symbol::Global(name))?.item;
        self.world.module.entity(item).body().map(|_| item)
    }

    #[inline]
    fn code_of(&mut self, item: ItemId) -> Result<Rc<Code<'m>>> {
        match &mut self.codes[item.as_u32() as usize] {
            Some(code) => Ok(code.clone()),
            place => Ok(place.insert(Rc::new(compile(&mut self.world, item)?)).clone()),
        }
    }

    /// Starts a function whose arguments are in the registers from `first` on.
    fn enter(
        &mut self,
        code: Rc<Code<'m>>,
        first: usize,
        call: Option<&Call<'m>>,
        resumption: Option<Box<Resumption>>,
    ) -> Result<()> {
        if self.frames.len() == MOST_FRAMES {
            return Err(Limit::Depth.into());
        }
        self.world.memory.charge(code.frame_cost, code.frame_cost)?;
        let first_object = self.stack_objects.len();
        let writes = call.map_or(Writes::Any, |call| call.contract.writes);
        let is_restricted =
            self.restrict(writes.min(code.contract.writes), first..self.registers.len());
        for (index, parameter) in code.parameters.iter().enumerate() {
            let Some(place) = self.registers.get_mut(first + index) else {
                return Err(Fault::MissingArgument(index).into());
            };
            let by_value = parameter.by_value.or_else(|| call?.arguments[index].1.by_value);
            if by_value.is_none() && place.keeps(&parameter.promises) {
                continue;
            }
            let (ty, mut value) = (code.function.parameters[index].ty, std::mem::take(place));
            if let Some((pointee, align)) = by_value {
                let size = self.world.layout.size(pointee).ok_or(Unsupported::Type(pointee))?;
                let kind = ObjectKind::Stack(self.world.at);
                let copy = self.world.memory.allocate(kind, size, align, Some(pointee))?;
                self.stack_objects.push(copy.object);
                self.world.memory.copy(copy, plain(&value, Use::Address)?, size)?;
                self.world.work(size);
                value = self.world.pointer(copy, ty);
            }
            self.registers[first + index] =
                self.world.promised(value, ty, &parameter.promises, Use::Argument(index))?;
        }
        let extras =
            if code.function.variadic { Some(self.extras(&code, first, call)?) } else { None };
        self.registers.truncate(first + code.parameters.len());
        if self.options.is_watched {
            self.world
                .tell(Event::Entered { function: code.item, arguments: &self.registers[first..] });
        }
        self.registers.resize_with(self.registers.len() + code.ops.len(), Held::default);
        let next = InstId::from_u32(0);
        self.frames.push(Frame {
            code,
            next,
            first_register: first,
            first_object,
            extras,
            is_restricted,
            is_plain: false,
            resumption,
        });
        Ok(())
    }

    /// Limits what a call may write, whose arguments are in these registers. Returns whether it has.
    #[inline(always)]
    pub(super) fn restrict(&mut self, writes: Writes, arguments: Range<usize>) -> bool {
        match writes {
            Writes::None => self.world.memory.forbid_writes(self.world.at),
            Writes::Arguments => self.limit_writes_to(arguments),
            Writes::Any => return false,
        }
        true
    }

    fn limit_writes_to(&mut self, arguments: Range<usize>) {
        // An argument that is not plain may hold any pointers.
        let object_of = |value: &Held| value.as_pointer().map_or(ObjectId::ANY, |it| it.object);
        let objects: SmallVec<[ObjectId; 8]> =
            self.registers[arguments].iter().map(object_of).collect();
        self.world.memory.limit_writes(self.world.at, &objects);
    }

    fn extras(
        &mut self,
        code: &Code<'m>,
        first: usize,
        call: Option<&Call<'m>>,
    ) -> Result<Pointer> {
        let forwards =
            call.and_then(|call| call.instruction.call()).is_some_and(|it| it.forwards_varargs);
        if forwards && let Some(extras) = self.frames.last().and_then(|frame| frame.extras) {
            return Ok(extras);
        }
        let passed = call
            .into_iter()
            .flat_map(|call| call.arguments.iter().zip(call.instruction.arguments()));
        let extras = passed.zip(&self.registers[first..]).skip(code.parameters.len());
        let extras = extras.map(|(((_, parameter), operand), value)| Extra {
            value: value.clone(),
            ty: parameter.by_value.map_or(operand.ty, |(ty, _)| ty),
            is_by_value: parameter.by_value.is_some(),
        });
        let area = self.world.lay_out_extras(&extras.collect::<Vec<_>>())?;
        self.stack_objects.push(area.object);
        Ok(area)
    }

    /// Ends the innermost call, and gives the function of the library that has made it, if one has.
    #[inline(always)]
    pub(super) fn pop_frame(&mut self) -> Option<Box<Resumption>> {
        let frame = self.frames.pop()?;
        self.release_stack(frame.first_object);
        self.registers.truncate(frame.first_register);
        self.world.memory.refund(frame.code.frame_cost);
        if frame.is_restricted {
            self.world.memory.lift();
        }
        frame.resumption
    }

    #[inline]
    pub(super) fn release_stack(&mut self, kept: usize) {
        for &object in &self.stack_objects[kept..] {
            self.world.memory.release(object, self.world.at);
        }
        self.stack_objects.truncate(kept);
    }

    pub(super) fn leave(&mut self, code: &Code<'m>, value: &mut Held) -> Result<()> {
        if code.contract.never_returns {
            return Err(Fault::Returns(code.function.global.name).into());
        }
        if !matches!(value, Held::Nothing) {
            self.world.impose(value, code.function.result, &code.result, Use::Result)?;
        }
        self.tell(Event::Left { at: self.world.at, result: value });
        self.world.steps += 1;
        if self.frames.len() == 1 {
            match self.role {
                Role::Main if code.function.result.is_integer() => {
                    self.status = plain(value, Use::ExitStatus)?.address as i32;
                }
                Role::Entry => self.result = Some(value.clone()),
                Role::Main | Role::Hook => {}
            }
        }
        let resumption = self.pop_frame();
        let Some(caller) = self.frames.last() else { return self.start_next_task() };
        (self.world.at, self.world.setting) = (caller.location(), caller.code.setting);
        match resumption {
            Some(resumption) => {
                let reply = resumption.resume(&mut self.world, value)?;
                self.follow(reply)
            }
            None => self.complete_call(value),
        }
    }

    /// Gives the call at which the innermost frame stands its result, and moves past it.
    fn complete_call(&mut self, value: &mut Held) -> Result<()> {
        let frame = self.frames.last().ok_or(Unsupported::Malformed)?;
        let (code, base, at) = (frame.code.clone(), frame.first_register, frame.next);
        let Op::Call(call) = &code.ops[at.as_u32() as usize] else {
            return Err(Unsupported::Malformed.into());
        };
        if call.contract.never_returns {
            let callee = code.body.callee(call.instruction);
            return Err(Fault::Returns(callee.unwrap_or(code.function.global.name)).into());
        }
        let ty = call.instruction.ty;
        if ty == Type::VOID {
            *value = Held::Nothing;
        } else {
            if call.instruction.flags.intersects(Flags::FAST) {
                *value = self.world.with_flags(call.instruction.flags, ty, value.clone())?;
            }
            self.world.impose(value, ty, &call.result, Use::Result)?;
            self.registers[base + code.register_of(at)].assign(value);
        }
        self.tell(Event::Executed { at: self.world.at, result: value });
        match &call.edge {
            Some(edge) => self.jump(&code, base, edge)?,
            None => {
                self.world.steps += 1;
                self.world.at.instruction = InstId::from_u32(at.as_u32() + 1);
            }
        }
        if let Some(frame) = self.frames.last_mut() {
            frame.next = self.world.at.instruction;
        }
        Ok(())
    }

    fn call_declared(&mut self, name: Name, call: &Call<'m>, first: usize) -> Result<()> {
        let arguments = self.registers.split_off(first);
        let types: Vec<Type> = call.instruction.arguments().iter().map(|it| it.ty).collect();
        match self.world.with_stage(|host, stage| host.call(name, &arguments, stage)) {
            Answer::Return(mut result) => self.complete_call(&mut result),
            Answer::Stay => Err(Stop::Abort(Abort::Called(name)).into()),
            Answer::AskLibrary => {
                let result = call.instruction.ty;
                let reply = self.library.call(&mut self.world, name, &arguments, &types, result)?;
                self.follow(reply.ok_or(Missing::Function(name))?)
            }
        }
    }

    fn follow(&mut self, reply: Reply) -> Result<()> {
        match reply {
            Reply::Return(mut value) => self.complete_call(&mut value),
            Reply::Call(function, arguments, resumption) => {
                self.call_back(function, arguments, Some(resumption))
            }
            Reply::Exit(status) => {
                // What `exit` is called from stays alive, but never runs again.
                self.status = status;
                self.tasks.clear();
                for _ in self.frames.drain(..).filter(|frame| frame.is_restricted) {
                    self.world.memory.lift();
                }
                self.start_next_task()
            }
        }
    }

    /// Calls a function on integers and pointers, of which it may take fewer than it is given.
    fn call_back(
        &mut self,
        function: Pointer,
        arguments: Vec<Held>,
        resumption: Option<Box<Resumption>>,
    ) -> Result<()> {
        let name = self.function_at(function)?;
        let code = self.code_of(self.definition_of(name).ok_or(Missing::Function(name))?)?;
        let layout = self.world.layout;
        let differs = |(parameter, value): (&crate::ir::Parameter, &Held)| match *value {
            Held::Plain { width, .. } => layout.bits(parameter.ty) != Some(width.into()),
            Held::Nothing | Held::Full(_) => false,
        };
        let parameters = &code.function.parameters;
        if parameters.len() > arguments.len() || parameters.iter().zip(&arguments).any(differs) {
            return Err(Fault::CalleeType(name, code.function.global.value_type).into());
        }
        let first = self.registers.len();
        self.registers.extend(arguments);
        self.enter(code, first, None, resumption)
    }

    pub(super) fn start_next_task(&mut self) -> Result<()> {
        let handler = |(function, arguments)| Task { function, arguments, role: Role::Hook };
        let task = self.tasks.pop().or_else(|| self.library.at_exit.pop().map(handler));
        let Some(Task { function, arguments, role }) = task else {
            return Err(Stop::Exit(self.status).into());
        };
        self.role = role;
        self.call_back(function, arguments, None)
    }
}

/// C's old prototypes make calls whose type differs from the callee's, which work where the values agree.
#[inline]
fn check_signature(call: &Call<'_>, callee: &Function) -> Result<()> {
    let (name, instruction) = (callee.global.name, call.instruction);
    if instruction.call().is_some_and(|site| site.convention != callee.convention) {
        return Err(Fault::CalleeConvention(name, callee.convention).into());
    }
    if call.ty == callee.global.value_type {
        return Ok(());
    }
    let passed = instruction.arguments().iter().map(|argument| argument.ty);
    let agree = passed.take(callee.parameters.len()).eq(callee.parameters.iter().map(|it| it.ty));
    if agree && [Type::VOID, callee.result].contains(&instruction.ty) {
        return Ok(());
    }
    Err(Fault::CalleeType(name, callee.global.value_type).into())
}
