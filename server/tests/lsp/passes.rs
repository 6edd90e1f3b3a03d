//! Live pipelines, and logs too large to analyse.

use serde_json::{Value, json};

use crate::client::{Client, URI};

fn pane(client: &mut Client, mut params: Value) -> String {
    params["textDocument"] = json!({ "uri": URI });
    client.request("ll-analyzer/pipeline", params)["text"].as_str().unwrap().to_owned()
}

#[test]
fn a_remark_stands_at_its_loop_and_at_its_function_in_assembly() {
    let Some(clang) = testkit::Release::find(22).and_then(|it| it.tool("clang")) else { return };
    let source = "void g(int);\nvoid f(int n) {\n  for (int i = 0; i < n; i++) g(i);\n}\n";
    let flags = "-O2 -gline-tables-only -Xclang -disable-llvm-passes -S -emit-llvm -o - -xc -";
    let mut client = Client::start();
    client.open(URI, &clang.run_cached(&flags.split(' ').collect::<Vec<_>>(), source).unwrap());
    let text = pane(&mut client, json!({ "tool": "opt", "arguments": "-O2", "view": "result" }));
    let after = text.lines().skip_while(|line| !line.starts_with("; missed loop-vectorize"));
    let mut code = after.filter(|line| !line.starts_with(';'));
    assert!(
        code.next().unwrap().contains("; preds") && code.next().unwrap().contains("phi"),
        "{text}"
    );
    let text = pane(&mut client, json!({ "tool": "llc", "arguments": "-O2", "view": "history" }));
    assert!(text.starts_with("# ") && text.contains("-print-module-scope"), "{text}");
    assert!(
        pane(&mut client, json!({ "tool": "llc", "arguments": "", "view": "result" }))
            .contains("\nf:")
    );
}

#[cfg(unix)]
#[test]
fn a_crash_or_a_hang_gives_its_message_and_the_command() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let opt = folder.path().join("opt");
    let script = "#!/bin/sh\necho 'Stack dump:' >&2\n[ \"$2\" = -passes=hang ] && sleep 100\nkill -ABRT $$\n";
    std::fs::write(&opt, script).unwrap();
    std::fs::set_permissions(&opt, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut client = Client::start();
    client.open(URI, "define void @f() {\n  ret void\n}\n");
    for (arguments, timeout, failure) in
        [("crash", 60, "opt crashed"), ("hang", 1, "opt did not finish within 1")]
    {
        let params = json!({ "tool": "opt", "arguments": arguments, "view": "diff", "llvmBin": folder.path(), "timeout": timeout });
        let text = pane(&mut client, params);
        let command = format!("{} -S -passes={arguments} -o - /work/a.ll", opt.display());
        assert!(text.contains(failure) && text.replace('\'', "").contains(&command), "{text}");
        assert!(arguments == "hang" || text.contains("Stack dump:"), "{text}");
    }
}

#[test]
fn a_large_log_has_its_history_and_the_errors_of_its_steps() {
    let dump = |operand: &str| {
        let padding = format!("; {}\n", "-".repeat(100_000));
        format!(
            "; *** IR Dump After P on f ***\ndefine i8 @f(i8 %x) {{\n  ret i8 {operand}\n}}\n{padding}"
        )
    };
    let mut client = Client::start();
    client.open(URI, &(dump("%x").repeat(40) + &dump("%y").repeat(5)));
    assert_eq!(client.diagnostics(1).len(), 1);
    let document = json!({ "textDocument": { "uri": URI } });
    let steps = client.request("ll-analyzer/history", document.clone())[0]["steps"].take();
    assert_eq!((steps.as_array().unwrap().len(), &steps[0]["verdict"]), (1, &json!("invalid")));
    let outline = client.request("textDocument/documentSymbol", document);
    assert_eq!(outline.as_array().unwrap().len(), 2, "the repeated dumps are left out");
}
