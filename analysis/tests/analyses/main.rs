//! The analyses and the actions, against expectations, brute force and LLVM 22.
//! Run with `--nocapture` to see the figures.

mod cases;
mod dependences;
mod edits;
mod files;
mod fixpoint;
mod forking;
mod fuzz;
mod incremental;
mod limits;
mod logs;
mod manual;
mod oracles;
mod parallel_actions;
mod pastes;
mod random_loops;
mod releases;
mod rewrites;
mod upgrade;
mod values;

use analysis::{
    Action, Cancel, Command, Diagnostic, Extent, FunctionFacts, Part, Piece, Severity, Snapshot,
    Text,
};

fn facts(text: &str) -> Vec<FunctionFacts> {
    Snapshot::new(text).facts(&Cancel::default()).unwrap()
}

fn diagnostics(snapshot: &Snapshot) -> Vec<Diagnostic> {
    snapshot.diagnostics(Severity::Hint, &Cancel::default()).unwrap()
}

/// The text after some actions were applied wherever they apply.
fn apply(text: &str, actions: &[Action]) -> Result<String, String> {
    let snapshot = Snapshot::new(text);
    let edits = snapshot.apply(&Command::new(actions.to_vec(), Extent::File), &Cancel::default());
    Ok(snapshot.text_after(&edits.map_err(|refusal| refusal.to_string())?))
}

/// What a program prints, and its exit status.
fn output(llvm: &testkit::Llvm, text: &str) -> (String, Option<i32>) {
    let output = llvm.lli(text, std::time::Duration::from_secs(60)).unwrap();
    assert_eq!(output.stderr, "", "{text}");
    (output.stdout, output.status)
}

/// The hover at an offset, with a line for each paragraph or row.
fn hover(snapshot: &Snapshot, offset: usize) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Plain(text) | Piece::Strong(text) => text.clone(),
        Piece::Code(code) => format!("`{code}`"),
        Piece::Line(offset) => format!("line {}", snapshot.text().byte_to_line(*offset) + 1),
        _ => String::new(),
    };
    let flatten = |text: &Text| text.pieces.iter().map(piece).collect::<String>();
    let hover = snapshot.hover(offset, &Cancel::default()).unwrap();
    let lines = hover.iter().flat_map(|hover| &hover.markup.parts).flat_map(|part| match part {
        Part::Paragraph(text) => vec![flatten(text)],
        Part::Rows(rows) => {
            rows.iter().map(|row| row.iter().map(flatten).collect::<Vec<_>>().join(" ")).collect()
        }
        _ => Vec::new(),
    });
    lines.collect::<Vec<_>>().join("\n")
}
