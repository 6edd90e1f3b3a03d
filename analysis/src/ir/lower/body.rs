//! A function's body, in two passes: the first finds its blocks and names, so that the second can
//! resolve every use on sight.

use cranelift_entity::EntityRef;
use strum::IntoEnumIterator;

use super::Lowerer;
use crate::diagnostic::Code;
use crate::ir::{
    Argument, ArgumentId, Block, BlockId, Body, DebugRecord, Entity, InstId, Instruction, Label,
    Located, Opcode, Operand, RecordKind, Type, UseListOrder, Value,
};
use crate::source::{Edit, Name, Span, Token, TokenKind, Tokens};
use crate::syntax::{Kind, Node};

/// What the first pass decides about a statement that becomes an instruction.
struct Placement {
    block: BlockId,
    name: Option<Name>,
    name_span: Span,
}

/// What can be told of an instruction without lowering it.
struct Glance {
    name: Option<Located<Name>>,
    /// `None` for a broken line that shows no opcode.
    opcode: Option<Opcode>,
    has_result: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn function_definition(&mut self, statements: &[&'a [Node]]) -> Entity {
        let Some((header, rest)) = statements.split_first() else { return Entity::Broken };
        let head = self.start(header);
        if head.kind != Kind::FunctionHeader {
            return Entity::LooseBlocks(Box::new(self.loose_body(rest)));
        }
        let (mut function, names) = self.function_header(head);
        for (parameter, written) in function.parameters.iter().zip(names) {
            let id = ArgumentId::new(self.scope().body.arguments.len());
            let name = self.define(written, id.into());
            let name_span = written.map_or(Span::empty_at(parameter.span.end), |name| name.span);
            self.scope().body.arguments.push(Argument { name, ty: parameter.ty, name_span });
        }
        let inside = self.inside_braces(head, rest);
        function.span = rest
            .iter()
            .take(inside.len() + 1)
            .fold(head.span, |span, last| span.cover(last[0].span));
        let body = self.body(inside, head.span);
        self.blame_numbering(&body);
        function.body = Some(body);
        Entity::Function(Box::new(function))
    }

    /// The statements up to the closing brace.
    fn inside_braces<'s>(&mut self, head: Node, statements: &'s [&'a [Node]]) -> &'s [&'a [Node]] {
        let kind = |statement: &&[Node]| statement[0].kind;
        let is_code =
            |statement: &&[Node]| !matches!(kind(statement), Kind::FunctionEnd | Kind::Broken);
        let is_end = |statement: &&[Node]| kind(statement) == Kind::FunctionEnd;
        let code_end = statements.iter().rposition(is_code).map_or(0, |last| last + 1);
        let early_end = statements[..code_end].iter().find(|statement| is_end(statement));
        if let Some(early) = early_end {
            self.report(
                Code::Syntax,
                early[0].span,
                "this `}` ends the function, but its code goes on",
            );
        }
        if let Some(offset) = statements[code_end..].iter().position(is_end) {
            let (inside, after) = statements.split_at(code_end + offset);
            self.report_strays(&after[1..]);
            if inside.is_empty() {
                self.report(
                    Code::Syntax,
                    after[0][0].span,
                    "a function needs at least one block; to only declare it, write `declare`",
                );
            }
            return inside;
        }
        let last = statements.last().map_or(head, |statement| statement[0]);
        if early_end.is_none() && last.kind != Kind::Broken {
            let brace = Span { start: head.span.end - 1, end: head.span.end };
            self.report(Code::Syntax, brace, "this function's `{` is never closed")
                .fix("Add `}`", vec![Edit::insert(last.span.end, "\n}")]);
        }
        statements
    }

    /// Blocks without a usable header. Names that they lack may be defined elsewhere.
    pub(super) fn loose_body(&mut self, statements: &[&'a [Node]]) -> Body {
        self.scope().is_partial = true;
        self.scope().body.has_unknown_edges = true;
        self.body(statements, Span::default())
    }

    fn body(&mut self, statements: &[&'a [Node]], header: Span) -> Body {
        let placements = self.place(statements);
        if self.scope().body.blocks.is_empty() {
            self.open_block(None, Span::empty_at(header.end));
            self.scope().body.has_unknown_edges = true;
        }
        self.scope().body.instructions.reserve_exact(statements.len());
        for (statement, placement) in statements.iter().zip(placements) {
            let head = self.start(statement);
            match (placement, head.kind) {
                (Some(placement), _) => self.push_instruction(head, placement),
                (None, Kind::DebugRecord) => self.debug_record(head.span),
                (None, Kind::UseListOrder) => self.use_list_order(head.span),
                _ => {}
            }
        }
        let mut body = self.scope.take().unwrap_or_default().body;
        let count = body.instructions.len();
        body.records.retain(|record| record.before.index() < count);
        body.has_unknown_edges |= body.blocks.keys().any(|block| body.terminator(block).is_none());
        body.shrink_to_fit();
        body
    }

    /// The first pass. Returns a placement for each statement that is an instruction.
    fn place(&mut self, statements: &[&'a [Node]]) -> Vec<Option<Placement>> {
        let mut open: Option<BlockId> = None;
        let mut count = 0;
        let mut placements = Vec::with_capacity(statements.len());
        for statement in statements {
            let head = self.start(statement);
            let mut placement = None;
            if let Some(label) = self.label_definition(head, open.is_none()) {
                open = Some(self.open_block(Some(label), head.span));
            } else if let Some(glance) = self.glance(head) {
                let block = open.unwrap_or_else(|| self.open_unlabelled_block(head));
                let id = InstId::new(count);
                count += 1;
                let is_named = glance.has_result || glance.name.is_some();
                let name = is_named.then(|| self.define(glance.name, id.into()));
                let name_span =
                    glance.name.map_or(Span::empty_at(head.span.start), |name| name.span);
                let owner = &mut self.scope().body.blocks[block];
                owner.instructions.push(id);
                owner.span.end = head.span.end;
                let ends_block = glance.opcode.is_some_and(Opcode::is_terminator);
                open = if ends_block { None } else { Some(block) };
                placement = Some(Placement { block, name, name_span });
            } else if head.kind == Kind::DebugRecord && open.is_none() {
                open = Some(self.open_unlabelled_block(head));
            }
            placements.push(placement);
        }
        placements
    }

    /// The name that a statement gives to a new block. A lone word after a terminator is taken
    /// for a label that lacks its colon.
    fn label_definition(&mut self, head: Node, after_terminator: bool) -> Option<Located<Name>> {
        let text = self.text_of(head);
        let is_lone_word = || {
            let word = Tokens::new(text).next().filter(|token| token.text == text);
            word.is_some_and(|word| word.kind == TokenKind::Word && !word.opens_instruction())
        };
        let spelling = match head.kind {
            Kind::Label => &text[..text.len() - 1],
            Kind::Broken if after_terminator && is_lone_word() => text,
            _ => return None,
        };
        let span = Span { start: head.span.start, end: head.span.start + spelling.len() as u32 };
        Some(Located { value: self.checked_name(spelling, span), span })
    }

    fn open_block(&mut self, label: Option<Located<Name>>, span: Span) -> BlockId {
        let id = BlockId::new(self.scope().body.blocks.len());
        let name = self.define(label, Value::Block(id));
        self.push_block(name, label.map_or(Span::empty_at(span.start), |label| label.span), span)
    }

    fn open_unlabelled_block(&mut self, first: Node) -> BlockId {
        if first.kind != Kind::Broken || self.scope().body.blocks.is_empty() {
            return self.open_block(None, first.span);
        }
        // A slip after a terminator must not shift the numbers of all that follows.
        let name = self.scope().upcoming_number();
        self.push_block(name, Span::empty_at(first.span.start), first.span)
    }

    fn push_block(&mut self, name: Name, name_span: Span, span: Span) -> BlockId {
        self.scope().body.blocks.push(Block {
            name,
            name_span,
            span,
            instructions: Vec::new(),
            is_defined: true,
        })
    }

    fn tokens_of(&self, statement: Node) -> impl Iterator<Item = Token<'a>> + use<'a> {
        Tokens::starting_at(
            &self.text[..statement.span.end as usize],
            statement.span.start as usize,
        )
        .code()
    }

    fn glance(&mut self, head: Node) -> Option<Glance> {
        match head.kind {
            Kind::Instruction => {}
            Kind::Broken if !self.text_of(head).starts_with('#') => {
                return Some(self.glance_at_broken(head));
            }
            _ => return None,
        }
        let name = self.at(Kind::LocalName).then(|| self.name());
        self.eat(Kind::Word);
        let opcode = self.bump_text().parse().unwrap_or(Opcode::Broken);
        let has_result = match opcode {
            _ if opcode.is_call() => !self.calls_void(),
            Opcode::Store | Opcode::Fence => false,
            _ => opcode == Opcode::CatchSwitch || !opcode.is_terminator(),
        };
        Some(Glance { name, opcode: Some(opcode), has_result })
    }

    fn calls_void(&mut self) -> bool {
        while !self.at_type() && !self.at_end() {
            self.bump();
        }
        let result = self.nodes.get(usize::from(self.at(Kind::FunctionType))).copied();
        match result.map(|result| (result.kind, self.text_of(result))) {
            Some((Kind::TypeName, name)) => {
                let alias = self.environment.named_type(Name::parse(&name[1..]));
                alias.as_function().is_some_and(|function| function.result == Type::VOID)
            }
            other => other == Some((Kind::Word, "void")),
        }
    }

    fn glance_at_broken(&self, head: Node) -> Glance {
        let tokens: Vec<Token<'_>> = self.tokens_of(head).take(3).collect();
        let (name, rest) = match &*tokens {
            [name, rest @ ..] if name.kind == TokenKind::Local => {
                let rest =
                    if rest.first().is_some_and(|next| next.is(b'=')) { &rest[1..] } else { rest };
                (Some(Located { value: name.name(), span: name.span }), rest)
            }
            all => (None, all),
        };
        // `%x` alone may be anything that is half typed, even a second mention of `%x`.
        let name = name.filter(|name| {
            tokens.len() > 1
                && self.scope.as_ref().is_none_or(|scope| scope.find(name.value).is_none())
        });
        Glance {
            name,
            opcode: rest.first().and_then(|word| word.text.parse().ok()),
            has_result: false,
        }
    }

    fn push_instruction(&mut self, head: Node, placement: Placement) {
        let mut instruction = match head.kind {
            Kind::Instruction => self.instruction(placement.block),
            _ => self.broken_instruction(head, &placement),
        };
        if instruction.ty == Type::VOID && placement.name.is_some() {
            let after_name =
                self.tokens_of(head).nth(2).map_or(head.span.start, |token| token.span.start);
            let up_to_opcode = Span { start: head.span.start, end: after_name };
            let message =
                format!("this `{}` gives no value, so it cannot be named", instruction.opcode);
            self.report(Code::TypeMismatch, placement.name_span, message)
                .fix("Remove the name", vec![Edit::delete(up_to_opcode)]);
            instruction.ty = Type::UNKNOWN;
        }
        (instruction.span, instruction.name, instruction.name_span) =
            (head.span, placement.name, placement.name_span);
        self.scope().body.instructions.push(instruction);
    }

    /// Stands in for a line that does not parse. It uses every value that the line names.
    fn broken_instruction(&mut self, head: Node, placement: &Placement) -> Instruction {
        let mut instruction = Instruction::new(Opcode::Broken, placement.block);
        let (mut operands, mut labels) = (Vec::new(), Vec::new());
        for token in self.tokens_of(head).filter(|token| token.span != placement.name_span) {
            let span = token.span;
            if instruction.opcode_span.is_empty() {
                instruction.opcode_span = span;
            }
            if token.kind != TokenKind::Local {
                continue;
            }
            match self.scope().find(token.name()) {
                Some(Value::Block(block)) => labels.push(Label { block, span }),
                Some(value) => operands.push(Operand {
                    value,
                    ty: Type::UNKNOWN,
                    span,
                    type_span: Span::default(),
                }),
                None => {}
            }
        }
        instruction.ty = if placement.name.is_some() { Type::UNKNOWN } else { Type::VOID };
        // A line that names blocks may be a branch, wherever it stands.
        self.scope().body.has_unknown_edges |= !labels.is_empty();
        (instruction.operands, instruction.labels) = (operands.into(), labels.into());
        instruction
    }

    fn debug_record(&mut self, span: Span) {
        let word = self.bump();
        let text = self.text_of(word);
        let operands = self.fields();
        let Ok(kind) = text.parse::<RecordKind>() else {
            let known = RecordKind::iter().map(|kind| kind.to_string());
            self.report(Code::Syntax, word.span, format!("`{text}` is not a debug record"))
                .suggest(text, known);
            return;
        };
        self.require_word(kind.releases(), word.span);
        let body = &mut self.scope().body;
        body.records.push(DebugRecord {
            kind,
            before: body.instructions.next_key(),
            operands,
            span,
        });
    }

    fn use_list_order(&mut self, span: Span) {
        if self.bump_text() == "uselistorder_bb" {
            self.report(Code::Syntax, span, "`uselistorder_bb` stands outside functions");
            return;
        }
        let order = UseListOrder { value: self.typed_operand(), indices: self.indices(), span };
        self.scope().body.use_list_orders.push(order);
    }
}
