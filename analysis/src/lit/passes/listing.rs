//! A function, or the blocks of a loop's dump, as lines that can be compared across versions.
//!
//! Names of values and blocks, the numbers of metadata and attribute groups, and all debug info play no
//! part in a line's hashes.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::referents::{Naming, Referents};
use super::statements::{
    callee, parameter_names, split_at_body, statements, without_repeated_blocks,
};
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Name, Symbol, Token, TokenKind, Tokens};

/// The attachments that say where in the source an instruction comes from.
const SOURCE_ATTACHMENTS: [&str; 3] = ["!dbg", "!DIAssignID", "!srcloc"];

/// A pass that only adds or drops one of these leaves the instruction the same one.
const FLAGS: [&str; 16] = [
    "nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "fast", "nnan",
    "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Header,
    Label,
    Instruction,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub role: Role,
    /// In the file. It is empty for the label of an entry block that has none written.
    pub range: Range<usize>,
    /// The opcode with its types and constants, or with its callee. An instruction that keeps this is
    /// still the same instruction.
    pub kernel: u64,
    /// All that is written.
    pub shape: u64,
    /// What its metadata and attribute groups hold, unless the dump lacks them.
    pub referents: Option<u64>,
    pub defines: Option<Name>,
    pub uses: SmallVec<[Use; 2]>,
    pub callee: Option<Name>,
    /// Where this instruction was first written, and where it first had its present form. `Replay` carries
    /// both on from dump to dump.
    pub introduced_at: usize,
    pub changed_at: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub name: Name,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Parameter(usize),
    Line(usize),
    /// A type, or a value or block that a loop's dump leaves out.
    Outside,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The header if it is a function, and then each block with its label first.
    pub lines: Vec<Line>,
    pub parameters: Vec<Name>,
    /// Of a loop's dump, the lines of the loop itself: those between its preheader and its exits.
    pub loop_lines: Range<usize>,
}

impl Listing {
    pub fn new(module: &Module, item: ItemId, naming: Naming) -> Listing {
        let text = module.text(item);
        let tokens: Vec<Token<'_>> = Tokens::new(&text).code().collect();
        let is_function = module.item(item).kind == ItemKind::Function;
        let (header, body) = if is_function { split_at_body(&tokens) } else { (&[][..], &*tokens) };
        let parameters = parameter_names(header);
        let statements = without_repeated_blocks(statements(body), is_function);

        let base = module.range_of(item).start;
        let mut listing = Listing { lines: Vec::new(), parameters, loop_lines: 0..0 };
        let mut written = Vec::with_capacity(statements.len() + 2);
        if is_function {
            listing.lines.push(Line::new(Role::Header, range_of(header, base), None));
            written.push(header);
        }
        if let Some(first) = statements.first().filter(|it| it[0].kind != TokenKind::Label) {
            let numbered = listing.parameters.iter().filter(|it| matches!(it, Name::Number(_)));
            let name = is_function.then(|| Name::Number(numbered.count() as u32));
            let start = range_of(first, base).start;
            listing.lines.push(Line::new(Role::Label, start..start, name));
            written.push(&[]);
        }
        for statement in statements {
            let (role, defines, rest) = match statement {
                [label, ..] if label.kind == TokenKind::Label => {
                    (Role::Label, Some(label.name()), &[][..])
                }
                [name, equals, rest @ ..] if equals.is(b'=') => {
                    (Role::Instruction, Some(name.name()), rest)
                }
                _ => (Role::Instruction, None, statement),
            };
            listing.lines.push(Line::new(role, range_of(statement, base), defines));
            written.push(rest);
        }

        let mut reader =
            Reader { locals: listing.locals(), referents: Referents::new(module, naming) };
        for (line, tokens) in listing.lines.iter_mut().zip(written) {
            reader.read(line, tokens);
        }
        if !is_function {
            listing.find_loop(&text, base);
        } else if module.is_dump() {
            // The dump of one function lacks its attribute group, and has this in its place.
            let comment = attributes_comment(module, item);
            listing.lines[0].shape = hash(&(listing.lines[0].shape, comment));
        }
        listing
    }

    fn locals(&self) -> FxHashMap<Name, Definition> {
        let parameters = self.parameters.iter().enumerate();
        let lines = self.lines.iter().enumerate();
        let parameters = parameters.map(|(index, name)| (*name, Definition::Parameter(index)));
        let lines =
            lines.filter_map(|(index, line)| Some((line.defines?, Definition::Line(index))));
        parameters.chain(lines).collect()
    }

    fn find_loop(&mut self, text: &str, base: usize) {
        let line_after = |comment: &str| {
            let offset = base + text.find(comment)?;
            Some(self.lines.partition_point(|line| line.range.start < offset))
        };
        let (start, end) = (line_after("\n; Loop:"), line_after("\n; Exit blocks"));
        self.loop_lines = start.unwrap_or(0)..end.unwrap_or(self.lines.len());
    }

    /// A loop's preheader may be an entry block with no label, whose number only the header gives.
    pub fn name_entry(&mut self, name: Option<Name>) {
        let Some(entry) = self.lines.first_mut().filter(|line| line.range.is_empty()) else {
            return;
        };
        entry.defines = name;
        for it in
            self.lines.iter_mut().flat_map(|line| &mut line.uses).filter(|it| Some(it.name) == name)
        {
            it.definition = Definition::Line(0);
        }
    }

    pub fn is_function(&self) -> bool {
        self.lines.first().is_some_and(|line| line.role == Role::Header)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.role == Role::Instruction)
    }

    /// The lines of each block.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            match (line.role, blocks.last_mut()) {
                (Role::Label, _) => blocks.push(index..index + 1),
                (Role::Instruction, Some(block)) => block.end = index + 1,
                _ => {}
            }
        }
        blocks
    }
}

impl Line {
    fn new(role: Role, range: Range<usize>, defines: Option<Name>) -> Line {
        Line {
            role,
            kernel: 0,
            shape: 0,
            referents: None,
            defines,
            uses: SmallVec::new(),
            callee: None,
            introduced_at: range.start,
            changed_at: range.start,
            range,
        }
    }

    /// Whether the two are written alike, whatever values they use.
    pub fn looks_like(&self, other: &Line) -> bool {
        self.shape == other.shape && self.referents.zip(other.referents).is_none_or(|(a, b)| a == b)
    }
}

pub(super) fn hash(value: &impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The attributes that LLVM lists in a comment above a function.
pub fn attributes_comment(module: &Module, item: ItemId) -> Option<String> {
    let text = module.source().text();
    let line = text.line(text.byte_to_line(module.range_of(item).start).checked_sub(1)?);
    Some(line.to_string().strip_prefix("; Function Attrs:")?.trim().to_owned())
}

fn range_of(tokens: &[Token<'_>], base: usize) -> Range<usize> {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => first.span.cover(last.span).in_file(base),
        _ => base..base,
    }
}

struct Reader<'m> {
    locals: FxHashMap<Name, Definition>,
    referents: Referents<'m>,
}

impl Reader<'_> {
    /// Fills in a line from its tokens, which lack the name that it defines.
    fn read(&mut self, line: &mut Line, tokens: &[Token<'_>]) {
        let [mut shape, mut kernel, mut referents] = [(); 3].map(|()| FxHasher::default());
        line.role.hash(&mut shape);
        line.role.hash(&mut kernel);
        let is_header = line.role == Role::Header;
        line.callee = if is_header { None } else { callee(tokens) };
        if let Some(callee) = line.callee {
            self.referents.hash_name(callee, &mut kernel);
        }
        let mut is_kernel = !is_header && line.callee.is_none();
        let (mut is_complete, mut is_own_name) = (true, is_header);
        let mut add_referent = |contents: Option<u64>| {
            is_complete &= contents.is_some();
            contents.hash(&mut referents);
        };
        let mut attachment = "";
        for token in tokens {
            if token.kind == TokenKind::Metadata && !token.text[1..].starts_with(char::is_numeric) {
                attachment = token.text;
            }
            is_kernel &= token.kind != TokenKind::Metadata && token.text != "align";
            let piece = match token.symbol() {
                _ if token.is(b',') => continue,
                _ if token.kind == TokenKind::Metadata
                    && SOURCE_ATTACHMENTS.contains(&attachment) =>
                {
                    continue;
                }
                Some(node @ Symbol::Metadata(_)) if attachment == "!llvm.loop" => {
                    add_referent(self.referents.contents(node));
                    hash(&"!")
                }
                Some(node @ Symbol::Metadata(_)) => {
                    add_referent(self.referents.identity(node));
                    hash(&"!")
                }
                Some(group @ Symbol::AttributeGroup(_)) => {
                    add_referent(self.referents.contents(group));
                    hash(&"#")
                }
                Some(Symbol::Type(name)) if self.locals.contains_key(&name) => {
                    if is_header {
                        continue;
                    }
                    line.uses.push(Use { name, definition: self.locals[&name] });
                    hash(&"%")
                }
                Some(Symbol::Global(_)) if is_own_name => {
                    is_own_name = false;
                    continue;
                }
                Some(symbol @ (Symbol::Type(_) | Symbol::Global(_)))
                    if self.referents.is_anonymous(symbol) =>
                {
                    add_referent(self.referents.contents(symbol));
                    hash(&"@")
                }
                Some(Symbol::Type(name)) => {
                    line.uses.push(Use { name, definition: Definition::Outside });
                    hash(&"%")
                }
                Some(Symbol::Global(name)) => {
                    let mut hasher = FxHasher::default();
                    self.referents.hash_name(name, &mut hasher);
                    hasher.finish()
                }
                _ if token.kind == TokenKind::Comdat => hash(&"$"),
                _ => hash(&token.text),
            };
            piece.hash(&mut shape);
            if is_kernel && !FLAGS.contains(&token.text) {
                piece.hash(&mut kernel);
            }
        }
        (line.shape, line.kernel) = (shape.finish(), kernel.finish());
        line.referents = is_complete.then(|| referents.finish());
    }
}
