//! Debug intrinsics, the old `llvm.coro.end`, and names that spell out a pointee.
//!
//! LLVM upgrades most other intrinsics itself as it reads a file, so they stay as they are.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::print::Dialect;
use crate::ir::{
    Body, Constant, ConstantKind, Form, Function, InstId, Instruction, Intrinsic, ItemId, Module,
    Opcode, RecordKind, Type,
};
use crate::rewrite::editor::{Editor, FunctionEditor, New};
use crate::source::{Edit, ItemKind, Name, Releases, Symbol};

const CORO_END: &str = "llvm.coro.end";

/// There it returns nothing, and `llvm.coro.is_in_ramp` gives the opposite of its old result.
const VOID_CORO_END: Releases = Releases::since(22);

pub struct Plan {
    /// A module cannot have both debug records and debug intrinsics, so it is all or none.
    writes_records: bool,
    retypes_coro_end: bool,
    new_names: FxHashMap<Name, Name>,
    /// The declarations that nothing calls any more, or that another stands for.
    obsolete: FxHashSet<ItemId>,
}

impl Plan {
    pub fn new(editor: &Editor<'_>, is_sound: impl Fn(ItemId) -> bool) -> Plan {
        let (module, version) = (editor.module(), editor.dialect().version);
        let can_upgrade_all =
            |is_old: &dyn Fn(Name) -> bool, fits: &dyn Fn(&Body, &Instruction) -> bool| {
                module.items().all(|item| {
                    let references = module.lowered(item).references.iter();
                    let named = references
                        .filter_map(|it| it.symbol.as_global())
                        .filter(|&it| is_old(it))
                        .count();
                    let Some(body) = module.entity(item).function().and_then(|it| it.body.as_ref())
                    else {
                        return named == 0;
                    };
                    let calls =
                        body.instructions.values().filter(|it| body.callee(it).is_some_and(is_old));
                    named == 0
                        || is_sound(item) && calls.filter(|call| fits(body, call)).count() == named
                })
            };
        let writes_records = RecordKind::Value.releases().contains(version)
            && can_upgrade_all(&is_debug_intrinsic, &|body, call| {
                record_kind(body, call).is_some()
            });
        let retypes_coro_end = VOID_CORO_END.contains(version)
            && can_upgrade_all(&|name| name.as_str() == CORO_END, &is_old_coro_end);

        let mut plan = Plan {
            writes_records,
            retypes_coro_end,
            new_names: FxHashMap::default(),
            obsolete: FxHashSet::default(),
        };
        let mut declared = FxHashSet::default();
        for item in module.items_of(ItemKind::Declaration) {
            let Some(header) = module.entity(item).function() else { continue };
            let name = header.global.name;
            let is_coro_end = name.as_str() == CORO_END && header.result == Type::I1;
            if writes_records && is_debug_intrinsic(name) || retypes_coro_end && is_coro_end {
                plan.obsolete.insert(item);
            } else if Form::OpaquePointer.releases().contains(version)
                && let Some(new) = opaque_name(module, header)
            {
                plan.new_names.insert(name, new);
                if module.function(new).is_some() || !declared.insert(new) {
                    plan.obsolete.insert(item);
                }
            }
        }
        plan
    }

    pub fn upgrade_declarations(&self, editor: &mut Editor<'_>) {
        self.obsolete.iter().for_each(|&item| editor.delete_item(item));
    }

    pub fn rename(&self, editor: &mut Editor<'_>, item: ItemId) {
        let module = editor.module();
        let defined = module.item(item).definitions.iter().map(|it| (it.symbol, it.span));
        let used = module.lowered(item).references.iter().map(|it| (it.symbol, it.span));
        for (symbol, span) in defined.chain(used) {
            if let Some(&new) = symbol.as_global().and_then(|name| self.new_names.get(&name)) {
                editor.edit_text(item, Edit::replace(span, Symbol::Global(new).to_string()));
            }
        }
    }

    pub fn upgrade_calls(&self, body: &Body, dialect: Dialect, function: &mut FunctionEditor<'_>) {
        for (id, call) in &body.instructions {
            if self.writes_records
                && let Some(kind) = record_kind(body, call)
            {
                function.replace_with_record(id, kind);
            } else if self.retypes_coro_end && is_old_coro_end(body, call) {
                retype_coro_end(id, dialect, function);
            }
        }
    }
}

fn is_debug_intrinsic(name: Name) -> bool {
    name.as_str().starts_with("llvm.dbg.")
}

/// The record that says the same as a call.
fn record_kind(body: &Body, call: &Instruction) -> Option<RecordKind> {
    let (kind, count) = match body.callee(call)?.as_str() {
        "llvm.dbg.value" => (RecordKind::Value, 3),
        "llvm.dbg.declare" => (RecordKind::Declare, 3),
        "llvm.dbg.assign" => (RecordKind::Assign, 6),
        "llvm.dbg.label" => (RecordKind::Label, 1),
        _ => return None,
    };
    let arguments = call.arguments();
    let fits = call.opcode == Opcode::Call
        && arguments.len() == count
        && arguments.iter().all(|argument| argument.ty == Type::METADATA)
        && call.attachment("dbg").is_some();
    fits.then_some(kind)
}

fn is_old_coro_end(body: &Body, call: &Instruction) -> bool {
    body.callee(call).is_some_and(|name| name.as_str() == CORO_END)
        && call.opcode == Opcode::Call
        && call.ty == Type::I1
        && call.arguments().len() >= 2
}

fn retype_coro_end(id: InstId, dialect: Dialect, function: &mut FunctionEditor<'_>) {
    let old = function[id].clone();
    let mut arguments: Vec<_> = old.arguments().iter().map(|argument| argument.value).collect();
    if arguments.len() == 2 {
        arguments.push(function.constant(Constant::new(Type::TOKEN, ConstantKind::None)));
    }
    let (callee, at) = (old.operand(0), function.after(id));
    function.set_location(old.attachment("dbg"));
    let result = dialect.written(Type::VOID);
    let new = function.emit(at, New::Call { callee, result, arguments });
    function.copy_bundles(id, new);
    if function.is_used(id.into()) {
        let query =
            New::Intrinsic { name: "coro.is_in_ramp", result: Type::I1, arguments: Vec::new() };
        let (in_ramp, one) = (function.insert(at, "in.ramp", query), function.integer(Type::I1, 1));
        function.define(id, at, New::Binary(Opcode::Xor, in_ramp, one));
    } else {
        function.delete(id);
    }
}

/// The name that a declared intrinsic has with opaque pointers, if that is another.
fn opaque_name(module: &Module, header: &Function) -> Option<Name> {
    let old = header.global.name.as_str();
    let has_pointee = |suffix: &str| {
        let after_space =
            suffix.strip_prefix('p').map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit()));
        after_space.is_some_and(|pointee| !pointee.is_empty() && pointee.len() + 1 < suffix.len())
    };
    let intrinsic = Intrinsic::find(old)?;
    let suffixes = old.strip_prefix("llvm.")?.strip_prefix(intrinsic.base_name())?;
    if !suffixes.split('.').any(has_pointee) {
        return None;
    }
    // A form whose parameters have changed since, such as `llvm.lifetime.start`, has no row.
    let new =
        intrinsic.mangled_name(header.global.value_type.as_function()?).unwrap_or_else(|_| {
            let parts: Vec<&str> = old.split('.').collect();
            let opaque = parts
                .iter()
                .map(|&it| if has_pointee(it) { it.strip_suffix("i8").unwrap_or(it) } else { it });
            opaque.collect::<Vec<_>>().join(".")
        });
    let new = Name::new(&new);
    let is_free =
        module.global(new).is_none_or(|other| other.value_type == header.global.value_type);
    (new != header.global.name && is_free).then_some(new)
}
