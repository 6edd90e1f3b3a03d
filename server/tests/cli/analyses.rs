use serde_json::json;

use crate::{json_lines, run};

const COUNTED: &str = r#"define void @f() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %exit
"a\5Cl&lt;\22":
  br label %exit
exit:
  ret void
}
"#;

#[test]
fn loops_have_their_verdicts_and_reasons() {
    let rows = json_lines(&run("loops --format json -", COUNTED));
    let [row] = &rows[..] else { panic!("{rows:?}") };
    let keys = ["function", "header", "line", "source", "depth", "termination", "trips"];
    assert_eq!(
        json!(keys.map(|key| &row[key])),
        json!(["f", "loop", 4, null, 1, "never-endless", "8"])
    );
    assert!(row["termination_reason"].as_str().unwrap().starts_with("`%next` rises by 1"), "{row}");

    let text = run("loops -", COUNTED).stdout;
    assert!(text.starts_with("@f, %loop on line 4, depth 1\n  termination  never-endless: "));
    assert!(text.contains("\n  trips        8\n"), "{text}");
    let unreached = COUNTED.replacen("br label %loop", "br i1 false, label %loop, label %exit", 1);
    assert_eq!(run("loops -", &unreached).stdout, "");
}

#[test]
fn facts_have_their_fixed_shape() {
    let facts = &json_lines(&run("facts -", COUNTED))[0];
    assert_eq!(
        [&facts["function"], &facts["line"], &facts["dead"]],
        [&json!("f"), &json!(1), &json!(false)]
    );
    assert!(facts["attributes"].as_array().unwrap().contains(&json!("willreturn")));
    let header = json!({
        "name": "loop", "line": 4, "idom": "entry", "ipdom": "exit", "dead": false, "live_in": [], "live_out": ["next"],
    });
    assert_eq!(facts["blocks"][1], header);
    let found = &facts["loops"][0];
    assert_eq!(
        [&found["header"], &found["termination"], &found["max_trips"]],
        ["loop", "never-endless", "8"]
    );
}

#[test]
fn the_graph_shows_verdicts_and_dead_blocks_and_names_as_text() {
    let dot = run("cfg - --function f --no-instructions", COUNTED).stdout;
    assert!(dot.contains(r#"label="loop: 8 trips"#), "{dot}");
    assert!(dot.contains(r#"class="block dead" label="%\"a\\5Cl&amp;lt;\\22\"  (dead)""#), "{dot}");
    let tree = run("cfg - --function @f --dominators", COUNTED).stdout;
    assert_eq!(
        tree.lines().filter(|line| line.contains("->")).collect::<Vec<_>>(),
        ["  b0 -> b1 []", "  b1 -> b3 []"]
    );
    assert_eq!(run("cfg - --function g", COUNTED).status, 2);
}

#[test]
fn explain_gives_the_analyses_reasons() {
    assert!(run("explain -:1", COUNTED).stdout.contains("AAWillReturn"));
    assert!(run("explain -:4", COUNTED).stdout.contains("never-endless"));
}
