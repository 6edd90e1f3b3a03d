//! The steps that reductions share, and the code that they must leave alone.

use rustc_hash::FxHashSet;

use super::site::Site;
use crate::ir::print::WrittenType;
use crate::ir::{
    Attr, BlockId, Body, Constant, ConstantKind, Flags, InstId, Instruction, Module, Opcode, Type,
    TypeKind, Value,
};
use crate::rewrite::editor::{Editor, FunctionEditor, New};
use crate::rewrite::edits::Edits;
use crate::rewrite::renumber::block_addresses;
use crate::rewrite::request::Refusal;

/// The intrinsics that need a particular operand, such as an `alloca`, and not just one of its type.
const PARTICULAR_INTRINSICS: [&str; 9] = [
    "gcroot",
    "localescape",
    "stackprotector",
    "coro.",
    "call.preallocated",
    "experimental.gc.",
    "amdgcn.cs.chain",
    "amdgcn.init.exec.from.input",
    "gcwrite",
];

pub struct Draft<'a> {
    pub editor: Editor<'a>,
    pub function: FunctionEditor<'a>,
    /// As the text has it.
    pub body: &'a Body,
    site: Site<'a>,
}

impl<'a> Draft<'a> {
    pub fn open(module: &'a Module, site: Site<'a>) -> Result<Draft<'a>, Refusal> {
        check_use_lists(module)?;
        let (body, mut editor) = (site.body()?, Editor::new(module));
        if body.has_parallel_terminator() {
            return Err(Refusal::because(
                "the function has parallel tasks; sequentialize it first",
            ));
        }
        let function = editor.open(site.item).ok_or_else(|| Refusal::because("it has no body"))?;
        Ok(Draft { editor, function, body, site })
    }

    pub fn finish(mut self) -> Edits {
        self.editor.commit(self.function);
        self.editor.finish()
    }

    /// Refuses a function whose edges have to keep a shape.
    pub fn check_edges_are_free(&self) -> Result<(), Refusal> {
        let is_bound = |instruction: &Instruction| {
            use Opcode::{CallBr, CatchPad, CatchSwitch, CleanupPad};
            matches!(instruction.opcode, CatchPad | CatchSwitch | CleanupPad | CallBr)
                || self.intrinsic_name(instruction).starts_with("experimental.convergence")
        };
        if self.body.instructions.values().any(is_bound) {
            return Err(Refusal::because(
                "funclets, `callbr` or convergence tokens tie the function's edges together",
            ));
        }
        Ok(())
    }

    /// Refuses to change the end of a block whose last call needs its `ret`.
    pub fn check_end_is_free(&self, block: BlockId) -> Result<(), Refusal> {
        let needs_return = |instruction: &Instruction| {
            instruction.flags.contains(Flags::MUSTTAIL)
                || self.intrinsic_name(instruction) == "experimental.deoptimize"
        };
        if self.body.instructions_of(block).any(|(_, it)| needs_return(it)) {
            return Err(Refusal::because("a call in the block must be followed by its `ret`"));
        }
        Ok(())
    }

    fn intrinsic_name(&self, instruction: &Instruction) -> &'static str {
        instruction.call().and_then(|call| call.intrinsic).map_or("", |it| it.base_name())
    }

    /// Gives the uses of a value to another. Its lifetime markers go, and its debug info says `poison`.
    pub fn replace(&mut self, old: Value, new: Value) -> Result<(), Refusal> {
        if !self.function.is_used(old) {
            return Ok(());
        }
        for id in self.function.instructions_using(old) {
            let user = &self.function[id];
            if self.intrinsic_name(user).starts_with("lifetime.") {
                self.function.delete(id);
            } else if self.needs_that_value(id, old) {
                let name = self.body.spell(old);
                return Err(Refusal::Because(format!(
                    "nothing can stand in for `{name}` in its uses"
                )));
            }
        }
        self.function.replace_uses_where(old, new, |used| !used.is_metadata);
        let poison = self.function.poison(self.function.type_of(old));
        self.function.replace_uses(old, poison);
        Ok(())
    }

    fn needs_that_value(&self, id: InstId, value: Value) -> bool {
        let user = &self.function[id];
        let name = self.intrinsic_name(user);
        let site = self
            .body
            .instructions
            .get(id)
            .and_then(|it| self.editor.module().call_site(self.body, it));
        let is_special = |index: usize| {
            let attributes = site.map(|site| site.argument_attributes(index));
            let special = [Attr::SwiftError, Attr::InAlloca, Attr::Preallocated];
            attributes.is_some_and(|set| special.iter().any(|&it| set.has(it)))
        };
        let mut arguments = user.arguments().iter().enumerate();
        self.body.type_of(value) == Type::TOKEN
            || PARTICULAR_INTRINSICS.iter().any(|it| name.starts_with(it))
            || arguments.any(|(index, argument)| argument.value == value && is_special(index))
    }

    pub fn replace_with_zero(&mut self, value: Value) -> Result<(), Refusal> {
        if !self.function.is_used(value) {
            return Ok(());
        }
        let ty = self.function.type_of(value);
        let zero = zero(&mut self.function, ty)?;
        self.replace(value, zero)
    }

    /// Makes a terminator a jump or, with no target, a return.
    pub fn end_with(&mut self, id: InstId, target: Option<BlockId>) -> Result<(), Refusal> {
        let new = match target {
            Some(target) => New::Jump(target),
            None if self.site.function.result == Type::VOID => New::Return(None),
            None => {
                let header = self.site.function;
                let text = self.editor.module().snippet(self.site.item, header.global.type_span);
                New::Return(Some(zero(&mut self.function, WrittenType::new(header.result, &text))?))
            }
        };
        self.replace_with_zero(id.into())?;
        self.function.detach(id, |attachment| {
            attachment.kind.as_str() != "dbg"
                && (target.is_none() || attachment.kind.as_str() != "llvm.loop")
        });
        self.function.replace(id, new);
        Ok(())
    }

    /// Makes an `invoke` a call, and a jump to where it returns.
    pub fn drop_unwind_edge(&mut self, id: InstId) {
        let normal = self.function[id].labels[0].block;
        self.function.detach(id, |attachment| attachment.kind.as_str() == "prof");
        self.function
            .update(id, |call| (call.opcode, call.labels) = (Opcode::Call, Box::default()));
        self.function.emit(self.function.after(id), New::Jump(normal));
    }

    /// The blocks that a `blockaddress` names.
    pub fn address_taken_blocks(&self) -> Vec<BlockId> {
        let (module, owner) = (self.editor.module(), self.site.name());
        let mut names = FxHashSet::default();
        for item in module.items().filter(|&it| module.lowered(it).block_owners.contains(&owner)) {
            let text = module.text(item);
            let own = block_addresses(&text).filter(|(function, _)| *function == owner);
            names.extend(own.map(|(_, block)| block.name()));
        }
        self.body.blocks.keys().filter(|&block| names.contains(&self.body[block].name)).collect()
    }

    /// Deletes a block to which no edge leads any more, and the blocks that the edit has cut off.
    /// One that was unreachable before stays.
    pub fn sweep(&mut self, deleted: Option<BlockId>) -> Result<(), Refusal> {
        let successors = |block| self.body.successors(block).collect();
        let was_reachable = reachable(vec![BlockId::ENTRY], successors);
        let mut roots = self.address_taken_blocks();
        roots.extend(self.body.blocks.keys().filter(|block| !was_reachable.contains(block)));
        roots.push(BlockId::ENTRY);
        let successors = |block| {
            let terminator = self.function.terminator(block).into_iter();
            terminator.flat_map(|id| self.function[id].successors()).collect()
        };
        roots.retain(|&block| Some(block) != deleted || block == BlockId::ENTRY);
        let kept = reachable(roots, successors);
        let doomed = |block: &BlockId| !kept.contains(block) || Some(*block) == deleted;
        let doomed: Vec<BlockId> = self.body.blocks.keys().filter(doomed).collect();
        doomed.iter().for_each(|&block| self.function.delete_block(block));
        for &id in doomed.iter().flat_map(|&block| &self.body[block].instructions) {
            self.replace_with_zero(id.into())?;
        }
        Ok(())
    }
}

fn reachable(
    mut pending: Vec<BlockId>,
    successors: impl Fn(BlockId) -> Vec<BlockId>,
) -> FxHashSet<BlockId> {
    let mut found = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(successors(block));
        }
    }
    found
}

pub fn check_use_lists(module: &Module) -> Result<(), Refusal> {
    if module.orders_uses() {
        return Err(Refusal::because("the file's `uselistorder` lines count every use"));
    }
    Ok(())
}

/// Zero, or `poison` for a target's own type, which need not have one.
pub fn zero(function: &mut FunctionEditor<'_>, ty: WrittenType) -> Result<Value, Refusal> {
    let kind = match ty.ty.kind() {
        TypeKind::Integer(_) => ConstantKind::Integer(0.into()),
        TypeKind::Pointer { .. } => ConstantKind::Null,
        TypeKind::Float(_) => ConstantKind::Float(0),
        TypeKind::Vector { .. } | TypeKind::Array { .. } | TypeKind::Struct { .. } => {
            ConstantKind::Zero
        }
        TypeKind::Token => ConstantKind::None,
        TypeKind::Target { .. } => ConstantKind::Poison,
        _ if ty.ty.is_byte() => ConstantKind::Integer(0.into()),
        _ => return Err(Refusal::Because(format!("there is no constant of type `{}`", ty.text))),
    };
    Ok(function.typed_constant(Constant::new(ty.ty, kind), ty))
}
