//! The calls into tree-sitter: parse some text into nodes, or find its first error.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex};

use tree_sitter::{Language, LogType, ParseOptions, ParseState, Parser, Tree};

use super::{Kind, Node};
use crate::source::{MAX_NESTING, Span};

static LANGUAGE: LazyLock<Language> = LazyLock::new(|| ll_analyzer_grammar::LANGUAGE.into());

/// What becomes of a tree-sitter node in the array.
#[derive(Clone, Copy)]
enum Role {
    Node(Kind),
    /// A function or block: its statements take its place.
    Container,
    ClosingBrace,
    Dropped,
}

/// The role of each of the grammar's symbols.
static ROLES: LazyLock<Vec<Role>> = LazyLock::new(|| {
    let role = |id| match (LANGUAGE.node_kind_for_id(id), LANGUAGE.node_kind_is_named(id)) {
        (Some("module" | "function_definition" | "block"), true) => Role::Container,
        (Some(name), true) => name.parse().map_or(Role::Dropped, Role::Node),
        (Some("}"), false) => Role::ClosingBrace,
        (Some(word), false) if word.starts_with(char::is_alphabetic) => Role::Node(Kind::Word),
        _ => Role::Dropped,
    };
    (0..LANGUAGE.node_kind_count() as u16).map(role).collect()
});

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&LANGUAGE).expect("the grammar is built for this tree-sitter");
        parser
    });
}

/// The tree of a text with no error. tree-sitter's own recovery is slow, so it is cut short.
fn clean_tree(parser: &mut Parser, text: &str) -> Option<Tree> {
    let mut stop_at_error = |state: &ParseState| match state.has_error() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut stop_at_error);
    let mut read = |offset, _| text.as_bytes().get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    if tree.is_none() {
        parser.reset();
    }
    tree.filter(|tree| !tree.root_node().has_error())
}

/// Appends the nodes of `text`, which starts at `base` in its item. Appends nothing and returns
/// false if it has an error or nests too deep.
pub fn parse(text: &str, base: usize, nodes: &mut Vec<Node>) -> bool {
    let Some(tree) = PARSER.with_borrow_mut(|parser| clean_tree(parser, text)) else {
        return false;
    };
    let before = nodes.len();
    let fits = flatten(&tree, base, nodes);
    if !fits {
        nodes.truncate(before);
    }
    fits
}

fn flatten(tree: &Tree, base: usize, nodes: &mut Vec<Node>) -> bool {
    // A few levels are the statement and its lists.
    const DEEPEST: usize = MAX_NESTING as usize + 8;
    let roles = &**ROLES;
    let mut cursor = tree.walk();
    // For each ancestor, its index in `nodes` if it has one.
    let mut open: Vec<Option<usize>> = Vec::new();
    loop {
        let node = cursor.node();
        let mut push = |kind| {
            let span = Span::new(base + node.start_byte(), base + node.end_byte());
            nodes.push(Node { kind, span, descendants: 0 });
            nodes.len() - 1
        };
        let parent = match roles[usize::from(node.kind_id())] {
            Role::Node(kind) => {
                let index = push(kind);
                // In `Kind`, the tokens start with `Opcode`.
                let has_children = kind != Kind::Label && (kind as u8) < Kind::Opcode as u8;
                if has_children { Some(Some(index)) } else { None }
            }
            Role::Container => Some(None),
            Role::ClosingBrace if open.last() == Some(&None) => {
                push(Kind::FunctionEnd);
                None
            }
            Role::ClosingBrace | Role::Dropped => None,
        };
        if let Some(index) = parent
            && cursor.goto_first_child()
        {
            open.push(index);
            if open.len() > DEEPEST {
                return false;
            }
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(closed) = open.pop() else { return true };
            cursor.goto_parent();
            if let Some(index) = closed {
                nodes[index].descendants = (nodes.len() - index - 1) as u32;
            }
        }
    }
}

/// Where a text stops being the beginning of anything valid.
pub struct FirstError {
    /// The end of the last token that fits.
    pub offset: usize,
    /// The grammar's symbols that could come next.
    pub expected: Vec<&'static str>,
}

/// The first error of a text, if it has one.
///
/// A recovered tree does not say which token was the first not to fit, or what would have. The
/// parser's log does: it gives the state and position before each token.
pub fn first_error(text: &str) -> Option<FirstError> {
    #[derive(Default)]
    struct Progress {
        last_step: String,
        failed: bool,
    }
    let progress = Arc::new(Mutex::new(Progress::default()));
    let logged = progress.clone();
    PARSER.with_borrow_mut(|parser| {
        parser.set_logger(Some(Box::new(move |kind, message| {
            let (LogType::Parse, Ok(mut progress)) = (kind, logged.lock()) else { return };
            if !progress.failed && message.starts_with("process ") {
                message.clone_into(&mut progress.last_step);
            }
            progress.failed |= message.starts_with("detect_error");
        })));
        clean_tree(parser, text);
        parser.set_logger(None);
    });

    let progress = progress.lock().ok().filter(|progress| progress.failed)?;
    let number = |name: &str| {
        let mut fields = progress.last_step.split(", ");
        fields.find_map(|field| field.strip_prefix(name)?.parse::<usize>().ok())
    };
    let rows = text.split_inclusive('\n').take(number("row:")?);
    let offset = rows.map(str::len).sum::<usize>() + number("col:")?;
    let symbols = LANGUAGE.lookahead_iterator(number("state:")? as u16)?;
    let expected = symbols.filter_map(|symbol| LANGUAGE.node_kind_for_id(symbol)).collect();
    Some(FirstError { offset, expected })
}
