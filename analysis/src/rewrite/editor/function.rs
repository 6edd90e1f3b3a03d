//! The draft of one function, and the steps that change its values and single instructions.
//!
//! `blocks`, `insert`, `uses`, `debug` and `parameters` add the other steps.

use std::ops::Index;
use std::rc::Rc;

use cranelift_entity::EntitySet;
use dashu_int::IBig;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, Line, Place};
use super::lines;
use super::names::FreshNames;
use super::original::Original;
use crate::ir::print::{Dialect, Printer, Spellings, WrittenType};
use crate::ir::{
    Argument, ArgumentId, Attachment, Attr, BlockId, Body, Constant, ConstantId, ConstantKind,
    InstId, Instruction, Metadata, Operand, Type, Value,
};
use crate::source::{Atom, Name, Span};

pub struct FunctionEditor<'a> {
    pub names: FreshNames,
    pub(super) dialect: Dialect,
    /// `None` for a new function.
    pub(super) original: Option<Rc<Original<'a>>>,
    /// Holds everything that has a handle. Only `layout` says what is where.
    pub(super) body: Body,
    pub(super) layout: Layout,
    pub(super) spellings: Spellings,
    /// The line that each copy takes its text from.
    pub(super) copies: FxHashMap<Line, (Rc<Original<'a>>, Line)>,
    /// The old instructions that have become something else, so that their text is of no use.
    pub(super) rebuilt: FxHashSet<InstId>,
    pub(super) comments: Vec<Comment>,
    /// The functions that it calls, and that the module may lack.
    pub(super) declarations: Vec<Declaration>,
    /// The `!dbg` that new instructions get.
    pub(super) location: Option<Attachment>,
    pub(super) removed_parameter: Option<ArgumentId>,
    constants: FxHashMap<(Constant, Option<Atom>), ConstantId>,
    /// The lines that use each local value, and some that no longer do.
    pub(super) users: FxHashMap<Value, Vec<Line>>,
    /// The blocks that were added or split.
    pub(super) registered: EntitySet<BlockId>,
}

pub(super) struct Comment {
    pub text: String,
    /// Whether it stands at the end of the line above.
    pub is_trailing: bool,
}

pub(super) struct Declaration {
    pub name: Name,
    pub ty: Type,
    pub attributes: Vec<Attr>,
    /// The call whose convention and whose spelling of the types it takes.
    pub call: Option<InstId>,
}

impl Index<InstId> for FunctionEditor<'_> {
    type Output = Instruction;

    fn index(&self, id: InstId) -> &Instruction {
        &self.body[id]
    }
}

impl<'a> FunctionEditor<'a> {
    pub(super) fn new(dialect: Dialect, original: Option<Rc<Original<'a>>>) -> FunctionEditor<'a> {
        let body = original.as_ref().map(|original| original.body.clone()).unwrap_or_default();
        let mut editor = FunctionEditor {
            names: FreshNames::beside(&body),
            layout: Layout::new(&body),
            dialect,
            original,
            body,
            spellings: Spellings::default(),
            copies: FxHashMap::default(),
            rebuilt: FxHashSet::default(),
            comments: Vec::new(),
            declarations: Vec::new(),
            location: None,
            removed_parameter: None,
            constants: FxHashMap::default(),
            users: FxHashMap::default(),
            registered: EntitySet::new(),
        };
        if dialect.has_typed_pointers
            && let Some(original) = editor.original.clone()
        {
            editor.learn_typed_pointers(&original);
        }
        for line in editor.layout.slots().map(|slot| slot.line).collect_vec() {
            editor.note_uses(line);
        }
        editor
    }

    /// Equal constants share a handle, but `i8* null` and `i32* null` must not.
    fn learn_typed_pointers(&mut self, original: &Original<'_>) {
        self.spellings.types.extend(original.typed_values().map(|(value, ty)| (value, ty.text)));
        for (id, instruction) in &original.body.instructions {
            for (index, operand) in instruction.operands.iter().enumerate() {
                let Value::Constant(shared) = operand.value else { continue };
                let text = &original.text[operand.span.range()];
                self.spellings.constants.entry(shared).or_insert_with(|| text.to_owned());
                self.body.instructions[id].operands[index].value = self.import(original, operand);
            }
        }
    }

    pub(super) fn printer(&self) -> Printer<'_> {
        Printer { dialect: self.dialect, body: &self.body, spellings: &self.spellings }
    }

    // Values.

    pub fn type_of(&self, value: Value) -> WrittenType {
        let ty = self.body.type_of(value);
        match self.spellings.types.get(&value) {
            Some(&text) => WrittenType { ty, text },
            None => self.dialect.written(ty),
        }
    }

    pub(super) fn set_type(&mut self, value: Value, ty: WrittenType) {
        if self.dialect.has_typed_pointers {
            self.spellings.types.insert(value, ty.text);
        }
    }

    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        self.body.constant(value)
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        Value::Constant(self.pool(constant, None))
    }

    fn pool(&mut self, constant: Constant, ty: Option<WrittenType>) -> ConstantId {
        let ty = ty.filter(|&ty| ty != self.dialect.written(constant.ty));
        let entry = self.constants.entry((constant, ty.map(|ty| ty.text)));
        let id =
            *entry.or_insert_with_key(|(constant, _)| self.body.constants.push(constant.clone()));
        if let Some(ty) = ty {
            self.set_type(Value::Constant(id), ty);
        }
        id
    }

    pub fn integer(&mut self, ty: Type, value: impl Into<IBig>) -> Value {
        self.constant(Constant::integer(ty, value))
    }

    /// The address of a function or variable.
    pub fn global(&mut self, name: Name, address_space: u32) -> Value {
        let constant = Constant::new(Type::pointer(address_space), ConstantKind::Global(name));
        let ty = self.original.as_ref().and_then(|original| original.type_of_global(name));
        Value::Constant(self.pool(constant, ty))
    }

    pub fn poison(&mut self, ty: WrittenType) -> Value {
        self.typed_constant(Constant::new(ty.ty, ConstantKind::Poison), ty)
    }

    /// A constant whose type may be a typed pointer.
    pub fn typed_constant(&mut self, constant: Constant, ty: WrittenType) -> Value {
        Value::Constant(self.pool(constant, Some(ty)))
    }

    /// The value of an operand in the text. A constant may come from any function.
    pub fn import(&mut self, from: &Original<'_>, operand: &Operand) -> Value {
        let Some(constant) = from.body.constant(operand.value) else { return operand.value };
        if !self.dialect.has_typed_pointers {
            return self.constant(constant.clone());
        }
        let id = self.pool(constant.clone(), Some(from.type_of_use(operand)));
        self.spellings.constants.insert(id, from.text[operand.span.range()].to_owned());
        Value::Constant(id)
    }

    /// Metadata as an argument of a call.
    pub fn metadata_argument(&mut self, metadata: Metadata) -> Value {
        self.body.metadata.push(metadata);
        Value::Metadata(self.body.metadata.len() as u32 - 1)
    }

    /// A new function takes its parameters before its first block. An old one takes one more, and its
    /// callers are the action's job.
    pub fn add_parameter(&mut self, stem: &str, ty: WrittenType) -> Value {
        let argument =
            Argument { name: self.names.fresh(stem), ty: ty.ty, name_span: Span::default() };
        let value = self.body.arguments.push(argument).into();
        self.set_type(value, ty);
        value
    }

    /// A function to call. It is declared so, unless the module has one of that name.
    pub fn declare(&mut self, name: Name, ty: Type, attributes: &[Attr]) -> Value {
        self.declarations.push(Declaration {
            name,
            ty,
            attributes: attributes.to_vec(),
            call: None,
        });
        self.global(name, self.dialect.program_address_space)
    }

    /// Declares the function that a call names, unless the module has one of that name.
    pub fn declare_callee(&mut self, id: InstId) {
        if let Some(name) = self.body.callee(&self[id])
            && let Some(call) = self[id].call()
        {
            let ty = call.ty;
            self.declarations.push(Declaration {
                name,
                ty,
                attributes: Vec::new(),
                call: Some(id),
            });
        }
    }

    /// Gives a result another name, here and at every use.
    pub fn rename(&mut self, id: InstId, stem: &str) {
        self.body.instructions[id].name = Some(self.names.fresh(stem));
    }

    pub fn rename_block(&mut self, block: BlockId, stem: &str) {
        self.body.blocks[block].name = self.names.fresh(stem);
    }

    // Places.

    pub fn before(&self, id: InstId) -> Place {
        self.layout.place(Line::Instruction(id))
    }

    pub fn after(&self, id: InstId) -> Place {
        self.layout.next(self.before(id))
    }

    pub fn start_of(&self, block: BlockId) -> Place {
        self.layout.next(self.layout.place(Line::Label(block)))
    }

    pub fn end_of(&self, block: BlockId) -> Place {
        self.layout.place(Line::End(block))
    }

    pub fn block_at(&self, place: Place) -> BlockId {
        self.layout.slot(place).block
    }

    // Instructions.

    pub fn is_deleted(&self, id: InstId) -> bool {
        !self.layout.is_live(Line::Instruction(id))
    }

    /// Debug info that names its result says `poison` from now on. No other use may remain.
    pub fn delete(&mut self, id: InstId) {
        self.layout.delete(self.before(id), false);
    }

    /// `index` is one of `Body::records`.
    pub fn delete_record(&mut self, index: usize) {
        self.layout.delete(self.layout.place(Line::Record(index)), false);
    }

    /// Moves an instruction, with the comment at the end of its line.
    pub fn move_to(&mut self, id: InstId, at: Place) {
        self.layout.insert(at, Line::Instruction(id));
        self.bring_comment(id, at);
    }

    pub(super) fn bring_comment(&mut self, id: InstId, at: Place) {
        if let Some(original) = self.original.clone()
            && let Some(written) = original.body.instructions.get(id)
        {
            self.copy_comments(&original, written, None, at);
        }
    }

    /// Brings along the comments that follow an instruction, up to `next` or the end of its line.
    pub fn copy_comments(
        &mut self,
        from: &Original<'_>,
        instruction: &Instruction,
        next: Option<&Instruction>,
        at: Place,
    ) {
        let start = instruction.span.end;
        let end =
            next.map_or_else(|| lines::end_of_line(&from.text, start), |next| next.span.start);
        for comment in lines::comments(&from.text, Span { start, end }) {
            if !comment.text.starts_with(lines::PREDS) {
                let is_trailing =
                    !from.text[start as usize..comment.span.start as usize].contains('\n');
                self.comments
                    .push(Comment { text: comment.text.trim_end().to_owned(), is_trailing });
                self.layout.insert(at, Line::Comment(self.comments.len() - 1));
            }
        }
    }

    /// Changes an instruction in any way. Whatever of its text still holds is kept.
    pub fn update(&mut self, id: InstId, change: impl FnOnce(&mut Instruction)) {
        change(&mut self.body.instructions[id]);
        self.note_uses(Line::Instruction(id));
    }

    pub fn set_operand(&mut self, id: InstId, index: usize, value: Value) {
        self.body.instructions[id].operands[index].value = value;
        self.users.entry(value).or_default().push(Line::Instruction(id));
    }

    /// Sets a terminator's target, or the block that an entry of a phi comes from.
    pub fn set_label(&mut self, id: InstId, index: usize, block: BlockId) {
        self.body.instructions[id].labels[index].block = block;
    }

    /// Keeps those entries of a phi, or cases of a `switch`, whose index passes.
    pub fn retain_entries(&mut self, id: InstId, mut is_kept: impl FnMut(usize) -> bool) {
        let instruction = &mut self.body.instructions[id];
        let entries = instruction.operands.iter().zip(&instruction.labels).enumerate();
        let (operands, labels): (Vec<_>, Vec<_>) =
            entries.filter(|(index, _)| is_kept(*index)).map(|(_, (a, b))| (*a, *b)).unzip();
        (instruction.operands, instruction.labels) = (operands.into(), labels.into());
    }

    /// Adds an attachment, or replaces the one of that kind.
    pub fn attach(&mut self, id: InstId, kind: &str, value: Metadata) {
        let attachments = &mut self.body.instructions[id].attachments;
        match attachments.iter_mut().find(|old| old.kind.as_str() == kind) {
            Some(old) => old.value = value,
            None => {
                let new = Attachment { kind: Atom::new(kind), value, span: Span::default() };
                *attachments = attachments.iter().cloned().chain([new]).collect();
            }
        }
    }

    pub fn detach(&mut self, id: InstId, is_dropped: impl Fn(&Attachment) -> bool) {
        let attachments = &mut self.body.instructions[id].attachments;
        *attachments = attachments.iter().filter(|it| !is_dropped(it)).cloned().collect();
    }
}
