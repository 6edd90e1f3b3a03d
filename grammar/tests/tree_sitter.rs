//! The grammar, checked by the tree-sitter CLI.

use std::fs;
use std::path::Path;
use std::process::Command;

use testkit::Tool;

const GRAMMAR: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

fn tree_sitter(tool: &Tool, arguments: &[&str]) {
    let mut command = Command::new(tool.path());
    command.args(arguments).current_dir(GRAMMAR).env("TREE_SITTER_LIBDIR", SCRATCH);
    let output = command.output().unwrap();
    let report = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&report));
}

/// This also compiles every query.
#[test]
fn the_corpus_parses_as_recorded() {
    let Some(tool) = Tool::find("tree-sitter") else { return };
    tree_sitter(&tool, &["test"]);
}

#[test]
fn the_committed_parser_is_what_the_grammar_generates() {
    let Some(tool) = Tool::find("tree-sitter") else { return };
    let generated = format!("{SCRATCH}/generated");
    tree_sitter(&tool, &["generate", "--js-runtime", "native", "--output", &generated]);
    for name in ["parser.c", "grammar.json", "node-types.json"] {
        let read = |folder: &Path| fs::read(folder.join(name)).unwrap();
        let is_current = read(Path::new(&generated)) == read(&Path::new(GRAMMAR).join("src"));
        assert!(is_current, "src/{name} is stale; run `tree-sitter generate` in grammar/");
    }
}
