//! Edits to a module as a whole: its functions, declarations, attribute groups and metadata nodes.

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{self, NewGroups};
use super::function::{Declaration, FunctionEditor};
use super::original::Original;
use super::{lines, render};
use crate::attributor::Slot;
use crate::ir::print::{self, Dialect, Printer, Spellings, WrittenType};
use crate::ir::{
    Attribute, AttributeKind, AttributeValue, Attributes, Body, CallingConvention, DebugKind,
    Field, Function, Global, ItemId, Linkage, Metadata, Module, Node, Parameter, Type,
};
use crate::lit::Directives;
use crate::rewrite::edits::Edits;
use crate::source::{Atom, Edit, ItemKind, Name, Span, Symbol, Version};

pub struct Editor<'a> {
    module: &'a Module,
    dialect: Dialect,
    pub(super) edits: Edits,
    directives: OnceCell<Directives>,
    originals: FxHashMap<ItemId, Rc<Original<'a>>>,
    /// The functions that were declared or added.
    added: FxHashSet<Name>,
    groups: Option<NewGroups>,
    first_free_node: OnceCell<u32>,
    /// The text of each new node, in the order of their numbers.
    nodes: Vec<String>,
    /// The new nodes that are not distinct, by their text.
    uniqued: FxHashMap<String, u32>,
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a Module) -> Editor<'a> {
        Editor::for_version(module, module.output_version())
    }

    fn for_version(module: &'a Module, version: Version) -> Editor<'a> {
        Editor {
            module,
            dialect: Dialect::of(module, version),
            edits: Edits::default(),
            directives: OnceCell::new(),
            originals: FxHashMap::default(),
            added: FxHashSet::default(),
            groups: None,
            first_free_node: OnceCell::new(),
            nodes: Vec::new(),
            uniqued: FxHashMap::default(),
        }
    }

    /// An editor that writes `ptr` and the rest of a release's language, whatever the file has.
    pub fn upgrading_to(module: &'a Module, version: Version) -> Editor<'a> {
        let mut editor = Editor::for_version(module, version);
        editor.dialect.has_typed_pointers = false;
        editor
    }

    pub fn module(&self) -> &'a Module {
        self.module
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub(super) fn directives(&self) -> &Directives {
        self.directives.get_or_init(|| Directives::of(self.module.source()))
    }

    /// A change to an item's text that the IR has no words for.
    pub fn edit_text(&mut self, item: ItemId, edit: Edit) {
        self.edits.push(self.module, item, edit);
    }

    // Functions.

    /// A function that has a body, to read or copy from.
    pub fn original(&mut self, item: ItemId) -> Option<Rc<Original<'a>>> {
        if let Some(original) = self.originals.get(&item) {
            return Some(original.clone());
        }
        let original = Rc::new(Original::new(self.module, item, self.dialect)?);
        self.originals.insert(item, original.clone());
        Some(original)
    }

    /// A draft of a function that has a body. At most one draft of a function may be committed.
    pub fn open(&mut self, item: ItemId) -> Option<FunctionEditor<'a>> {
        Some(FunctionEditor::new(self.dialect, Some(self.original(item)?)))
    }

    pub fn commit(&mut self, mut function: FunctionEditor<'a>) {
        let Some(original) = function.original.clone() else { return };
        for edit in render::edits(&mut function, &original, self.directives()) {
            self.edit_text(original.item, edit);
        }
        self.declare(&original, &function);
        self.originals.remove(&original.item);
    }

    /// The draft of a function that has no parameter and no block yet.
    pub fn new_function(&self) -> FunctionEditor<'a> {
        FunctionEditor::new(self.dialect, None)
    }

    /// `stem`, or else `stem.1`, `stem.2` and so on: a name that no global has.
    pub fn fresh_global(&mut self, stem: &str) -> Name {
        let mut name = Name::new(stem);
        let mut suffix = self.added.len();
        while self.module.find(Symbol::Global(name)).is_some() || !self.added.insert(name) {
            name = Name::new(&format!("{stem}.{}", suffix.max(1)));
            suffix += 1;
        }
        name
    }

    /// The header that fits a new function's parameters: internal, with no attributes.
    pub fn header(
        &self,
        function: &mut FunctionEditor<'a>,
        name: Name,
        result: WrittenType,
    ) -> Function {
        function.spellings.result = Some(result.text);
        let types = function.body.arguments.keys().map(|id| function.type_of(id.into()).text);
        function.spellings.parameters = types.collect();
        let parameters = function.body.arguments.values().map(|argument| argument.ty).collect_vec();
        let mut header = self.plain_header(name, Type::function(result.ty, parameters, false));
        header.global.linkage = Linkage::Internal;
        header
    }

    /// Writes a new function after an old one.
    pub fn add_function(
        &mut self,
        after: &Original<'_>,
        header: &Function,
        mut function: FunctionEditor<'a>,
    ) {
        let text = self.definition(header, &mut function);
        self.add_item(after, &text);
        self.declare(after, &function);
    }

    /// Writes a new function where another one stood.
    pub fn replace_function(
        &mut self,
        old: &Original<'_>,
        header: &Function,
        mut function: FunctionEditor<'a>,
    ) {
        let text = self.definition(header, &mut function);
        self.edit_text(old.item, Edit::replace(old.function.span, text));
        self.declare(old, &function);
    }

    fn definition(&self, header: &Function, function: &mut FunctionEditor<'a>) -> String {
        let body = render::new_body(function, self.directives());
        format!("{} {{\n{body}}}", signature(header, function))
    }

    fn add_item(&mut self, after: &Original<'_>, text: &str) {
        let end = lines::end_of_line(&after.text, after.function.span.end);
        self.edit_text(after.item, Edit::insert(end, format!("\n\n{text}")));
    }

    fn declare(&mut self, after: &Original<'_>, function: &FunctionEditor<'_>) {
        for Declaration { name, ty, attributes, call } in &function.declarations {
            if self.module.find(Symbol::Global(*name)).is_some() || !self.added.insert(*name) {
                continue;
            }
            let mut header = self.plain_header(*name, *ty);
            header.attributes = attributes
                .iter()
                .map(|&word| Attribute::implied(word, AttributeValue::None))
                .collect();
            let mut spellings = Spellings::default();
            if let Some(id) = *call {
                header.convention =
                    function[id].call().map_or(header.convention, |it| it.convention);
                spellings.result = Some(function.type_of(id.into()).text);
                let arguments = function[id].arguments().iter();
                spellings.parameters =
                    arguments.map(|it| function.type_of(it.value).text).collect();
            }
            let printer =
                Printer { dialect: self.dialect, body: &Body::default(), spellings: &spellings };
            self.add_item(after, &printer.declaration(&header));
        }
    }

    pub(super) fn plain_header(&self, name: Name, ty: Type) -> Function {
        let span = Span::default();
        let parameter =
            |&ty| Parameter { ty, type_span: span, attributes: Attributes::default(), span };
        let parameters = ty.as_function().into_iter().flat_map(|it| &it.parameters).map(parameter);
        Function {
            global: Global::new(name, ty, self.dialect.program_address_space),
            convention: CallingConvention::C,
            result: ty.as_function().map_or(Type::VOID, |function| function.result),
            result_attributes: Attributes::default(),
            parameters: parameters.collect(),
            variadic: ty.as_function().is_some_and(|function| function.variadic),
            attributes: Attributes::default(),
            gc: None,
            prefix: None,
            prologue: None,
            personality: None,
            header_span: span,
            parameters_span: span,
            attributes_end: 0,
            span,
            body: None,
        }
    }

    /// Deletes an item with the line about its attributes above it. Of the empty lines that set
    /// it apart, one stays.
    pub fn delete_item(&mut self, item: ItemId) {
        let module = self.module;
        let (file, range) = (module.source().text(), module.range_of(item));
        let whole_line = |index: usize| file.line_to_byte(index)..file.line_to_byte(index + 1);
        let is_blank = |index: usize| file.line(index).chars().all(char::is_whitespace);
        let mut first = file.byte_to_line(range.start);
        if first > 0 && file.line(first - 1).to_string().starts_with("; Function Attrs:") {
            first -= 1;
            self.edits.replace(whole_line(first), "");
        }
        let code = Span { start: 0, end: module.item(item).code_length };
        self.edit_text(item, lines::delete(&module.text(item), code, self.directives()));
        let below = file.byte_to_line(range.start + code.end as usize) + 1;
        if (first == 0 || is_blank(first - 1)) && below + 1 < file.len_lines() && is_blank(below) {
            self.edits.replace(whole_line(below), "");
        }
    }

    // Attributes.

    /// Writes attributes in one slot of a function's header.
    pub fn add_attributes(&mut self, item: ItemId, slot: Slot, added: &[AttributeKind]) {
        let Some(header) = self.module.entity(item).function() else { return };
        let words = added.iter().map(|kind| print::attribute(kind, self.dialect.version)).join(" ");
        let text = self.module.snippet(item, Span { start: 0, end: header.header_span.end });
        self.edit_text(item, attributes::add(&text, header, slot, &words));
    }

    /// Takes attributes out of one list of an item. A group that holds one stays as it is for its
    /// other users, and the list names a copy instead.
    pub fn remove_attributes(
        &mut self,
        item: ItemId,
        list: &[Attribute],
        is_unwanted: &dyn Fn(&Attribute) -> bool,
    ) {
        let module = self.module;
        for word in list {
            let groups = self.groups.get_or_insert_with(|| NewGroups::new(module));
            if let Some(edit) = groups.remove(module, item, word, is_unwanted) {
                self.edit_text(item, edit);
            }
        }
    }

    /// Writes another attribute in place of one, in any list or group.
    pub fn replace_attribute(&mut self, item: ItemId, old: &Attribute, new: &AttributeKind) {
        self.edit_text(item, Edit::replace(old.span, print::attribute(new, self.dialect.version)));
    }

    /// Deletes one word of any list or group.
    pub fn delete_attribute(&mut self, item: ItemId, word: &Attribute) {
        self.edit_text(item, attributes::delete(self.module, item, word));
    }

    // Metadata.

    /// The number that the next new node gets, for one that has to name itself.
    pub fn next_node(&self) -> u32 {
        let first = self.first_free_node.get_or_init(|| first_free_node(self.module));
        first.saturating_add(self.nodes.len() as u32)
    }

    pub fn add_distinct_tuple(&mut self, operands: Vec<Metadata>) -> Metadata {
        self.add_node(None, true, operands.into_iter().map(|value| (None, value)))
    }

    pub fn add_tuple(&mut self, operands: Vec<Metadata>) -> Metadata {
        self.add_node(None, false, operands.into_iter().map(|value| (None, value)))
    }

    /// A node such as `!DILocation(…)`. A subprogram is `distinct`.
    pub fn add_debug_node(&mut self, kind: DebugKind, fields: Vec<(&str, Metadata)>) -> Metadata {
        let fields = fields.into_iter().map(|(name, value)| (Some(Atom::new(name)), value));
        self.add_node(Some(Atom::new(kind.name())), kind == DebugKind::DISubprogram, fields)
    }

    /// Equal nodes that are not distinct share a number.
    fn add_node(
        &mut self,
        kind: Option<Atom>,
        distinct: bool,
        fields: impl Iterator<Item = (Option<Atom>, Metadata)>,
    ) -> Metadata {
        let span = Span::default();
        let fields = fields.map(|(name, value)| Field { name, start: 0, value, span }).collect();
        let node = Metadata::Node(Box::new(Node { kind, distinct, fields, span }));
        let (body, spellings) = (&Body::default(), &Spellings::default());
        let text = Printer { dialect: self.dialect, body, spellings }.metadata(&node);
        let next = self.next_node();
        let number =
            if distinct { next } else { *self.uniqued.entry(text.clone()).or_insert(next) };
        if number == next {
            self.nodes.push(text);
        }
        Metadata::Reference(number)
    }

    /// New groups follow the last old one, and new nodes the module's last line of code.
    pub fn finish(mut self) -> Edits {
        let module = self.module;
        let groups = self.groups.as_ref().map(NewGroups::definitions).unwrap_or_default();
        self.append_to(module.items_of(ItemKind::AttributeGroup).last(), groups);
        if !self.nodes.is_empty()
            && let Some(&first) = self.first_free_node.get()
        {
            let numbered = self.nodes.iter().zip(u64::from(first)..);
            let nodes: String =
                numbered.map(|(node, number)| format!("\n!{number} = {node}")).collect();
            let last = module.items().rfind(|&item| module.item(item).code_length > 0);
            self.append_to(last, format!("\n{nodes}"));
        }
        self.edits
    }

    fn append_to(&mut self, item: Option<ItemId>, text: String) {
        let Some(item) = item else { return };
        if text.is_empty() {
            return;
        }
        let end = lines::end_of_line(&self.module.text(item), self.module.item(item).code_length);
        self.edit_text(item, Edit::insert(end, text));
    }
}

/// The line that defines a new function, without its `{`.
pub fn signature(header: &Function, function: &FunctionEditor<'_>) -> String {
    function.printer().definition(header)
}

fn first_free_node(module: &Module) -> u32 {
    let symbols = module.items().flat_map(|item| {
        let defined = module.item(item).definitions.iter().map(|found| found.symbol);
        defined.chain(module.lowered(item).references.iter().map(|found| found.symbol))
    });
    let after = symbols.filter_map(|symbol| match symbol {
        Symbol::Metadata(number) => Some(number.saturating_add(1)),
        _ => None,
    });
    after.max().unwrap_or(0)
}
