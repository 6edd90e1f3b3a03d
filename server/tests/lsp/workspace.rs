//! What the server takes from the disk: `ll-analyzer.toml`, unopened files and sources.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::{Client, position, range};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.0.path().join(name)).unwrap().into()
    }

    fn open(&self, client: &mut Client, name: &str) {
        client.open(&self.uri(name), &fs::read_to_string(self.0.path().join(name)).unwrap());
    }

    fn at(&self, name: &str, line: usize, character: usize) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position(line, character) })
    }
}

/// Asks until the index has caught up.
fn eventually(
    client: &mut Client,
    method: &str,
    params: Value,
    is_wanted: impl Fn(&Value) -> bool,
) -> Value {
    let start = Instant::now();
    loop {
        let answer = client.request(method, params.clone());
        if is_wanted(&answer) {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "{method}: {answer}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn the_project_file_is_watched_and_the_users_settings_win() {
    let folder = Folder::with(&[
        ("ll-analyzer.toml", "llvm = 19"),
        ("sub/a.ll", "declare void @f(ptr captures(none))\n"),
    ]);
    let mut client = Client::start();
    folder.open(&mut client, "sub/a.ll");
    assert_eq!(client.diagnostics(1)[0]["severity"], 1);
    folder.write("sub/ll-analyzer.toml", "llvm = 19\n[diagnostics.levels]\nnewer-syntax = 'info'");
    assert_eq!(client.diagnostics(1)[0]["severity"], 3);
    folder.write("sub/ll-analyzer.toml", "\nlvm = 19");
    let shown = client.wait(|message| message["method"] == "window/showMessage");
    assert!(
        shown["params"]["message"]
            .as_str()
            .unwrap()
            .contains("ll-analyzer.toml:2: unknown key `lvm`")
    );
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "llvm": { "version": 21 } } }),
    );
    assert!(client.diagnostics(1).is_empty());
}

#[test]
fn navigation_reaches_unopened_files_as_they_are_now() {
    let definition = "define void @_Z4worki(i32) {\n  ret void\n}\n";
    let folder = Folder::with(&[
        ("ll-analyzer.toml", "exclude = ['build']"),
        (".gitignore", "out"),
        ("a/user.ll", "declare void @_Z4worki(i32)\n"),
        ("b/definer.ll", definition),
        ("b/other.ll", "declare void @_Z4worki(i32)\n@p = global ptr @_Z4worki\n"),
        ("b/private.ll", "@_Z4worki = internal global i8 0\n"),
        ("build/copy.ll", definition),
        ("out/copy.ll", definition),
    ]);
    // With no workspace, the project of an open file is indexed.
    let mut client = Client::start();
    folder.open(&mut client, "a/user.ll");
    let place = folder.at("a/user.ll", 0, 15);
    let leads_to = |client: &mut Client, name: &str, line| {
        let wanted = json!([{ "uri": folder.uri(name), "range": range(line, 12, 21) }]);
        eventually(client, "textDocument/definition", place.clone(), |found| *found == wanted);
    };
    leads_to(&mut client, "b/definer.ll", 0);
    let mut params = place.clone();
    params["context"] = json!({ "includeDeclaration": false });
    let uses = json!([{ "uri": folder.uri("b/other.ll"), "range": range(1, 16, 25) }]);
    eventually(&mut client, "textDocument/references", params, |found| *found == uses);

    fs::remove_file(folder.0.path().join("b/definer.ll")).unwrap();
    folder.write("c/moved.ll", &format!("; moved\n{definition}"));
    leads_to(&mut client, "c/moved.ll", 1);
}

#[test]
fn a_symbol_is_listed_under_the_name_that_was_searched_for() {
    let folder =
        Folder::with(&[("deep/a.ll", "\ndefine void @_ZN4util4workEi(i32) {\n  ret void\n}\n")]);
    let mut client = Client::in_workspace(folder.0.path());
    for (query, name) in [("util::work", "util::work(int)"), ("_ZN4util", "@_ZN4util4workEi")] {
        let found = eventually(&mut client, "workspace/symbol", json!({ "query": query }), |it| {
            it[0].is_object()
        });
        assert_eq!(
            (&found[0]["name"], &found[0]["location"]["range"]["start"]),
            (&json!(name), &position(1, 12))
        );
    }
}

const COMPILED: &str = "define i8 @f(i8 %a) {\n  %x = add i8 %a, 1, !dbg !4\n  ret i8 %x, !dbg !5\n}\n\
    !0 = !DIFile(filename: \"main.rs\", directory: \"/ci/checkout\")\n\
    !1 = !DIFile(filename: \"library/ops.rs\", directory: \"/rustc/0123456789abcdef\")\n\
    !2 = distinct !DISubprogram(name: \"f\", file: !0)\n!3 = distinct !DISubprogram(name: \"add\", file: !1)\n\
    !4 = !DILocation(line: 70, scope: !3, inlinedAt: !5)\n!5 = !DILocation(line: 2, column: 5, scope: !2)\n";

#[test]
fn source_and_ir_lead_to_each_other_through_remapped_paths() {
    let manifest =
        |commit: &str| format!("[pkg.rustc]\nversion = \"1.95.0 ({commit} 2026-04-14)\"\n");
    let folder = Folder::with(&[
        ("ll-analyzer.toml", "[source-map]\n'/ci' = 'wrong'\n'/ci/checkout' = 'src'"),
        ("a.ll", COMPILED),
        ("src/main.rs", ""),
        ("other/main.rs", ""),
        ("toolchains/a/lib/rustlib/multirust-channel-manifest.toml", &manifest("fedcba987")),
        ("toolchains/a/lib/rustlib/src/rust/library/ops.rs", ""),
        ("toolchains/b/lib/rustlib/multirust-channel-manifest.toml", &manifest("012345678")),
        ("toolchains/b/lib/rustlib/src/rust/library/ops.rs", ""),
    ]);
    let mut client = Client::in_workspace(folder.0.path());
    folder.open(&mut client, "a.ll");
    let own = json!({ "uri": folder.uri("src/main.rs"), "range": range(1, 4, 4) });
    assert_eq!(client.request("textDocument/definition", folder.at("a.ll", 1, 22)), json!([own]));
    assert_eq!(
        client.request("textDocument/definition", folder.at("a.ll", 1, 27))[0]["uri"],
        folder.uri("a.ll")
    );
    let frames = client.request("ll-analyzer/source", folder.at("a.ll", 1, 0));
    assert_eq!(
        frames[0]["location"]["uri"],
        folder.uri("toolchains/b/lib/rustlib/src/rust/library/ops.rs")
    );
    assert_eq!((&frames[1]["location"], &frames[1]["preferred"]), (&own, &json!(true)));
    for (name, count) in [("src/main.rs", 2), ("other/main.rs", 0)] {
        let found = client.request("ll-analyzer/instructions", folder.at(name, 1, 0));
        assert_eq!(found.as_array().unwrap().len(), count, "{name}");
    }
}
