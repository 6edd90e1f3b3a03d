//! What waits for what: publications, menus, and files beside one that is stuck.

use serde_json::{Value, json};

use crate::client::{Client, DEAD, URI, at, codes, range};

/// Dead code and similar regions, in a file of over 1 MiB.
fn large_file() -> String {
    let tour = std::fs::read_to_string(testkit::root().join("examples/tour.ll")).unwrap();
    let padding = format!("; {}\n", "-".repeat(1000)).repeat(1100);
    format!("{}{tour}{padding}", DEAD.replace("@f", "@unused_sum"))
}

fn has(publications: &[Vec<Value>], code: &str) -> Vec<bool> {
    publications.iter().map(|diagnostics| codes(diagnostics).contains(&code)).collect()
}

#[test]
fn in_a_large_file_similar_regions_come_third_and_stay_through_an_edit() {
    let mut client = Client::start();
    client.open(URI, &large_file());
    let first = client.publications(1);
    assert_eq!(has(&first, "dead-code"), [false, true, true]);
    assert_eq!(has(&first, "similar-region"), [false, false, true]);
    client.change(2, range(0, 0, 0), "; a new line\n");
    let second = client.publications(2);
    assert_eq!(has(&second, "similar-region"), [true; 3]);
    assert_eq!(second[1], second[2]);
}

#[test]
fn a_menu_that_the_editor_asks_for_by_itself_waits_for_the_analyses() {
    let context = json!({ "diagnostics": [], "triggerKind": 2 });
    let params =
        json!({ "textDocument": { "uri": URI }, "range": range(1, 3, 3), "context": context });
    let mut client = Client::start();
    client.open(URI, &large_file());
    let menu = client.request("textDocument/codeAction", params.clone());
    assert!(client.backlog.iter().any(|message| message["params"]["state"] == "ready"));
    assert_eq!(menu[0]["kind"], "quickfix.remove-dead");

    let outdated = client.together(|client| {
        client.change(2, range(3, 1, 1), " ");
        let id = client.ask("textDocument/codeAction", params);
        client.change(3, range(3, 1, 1), " ");
        id
    });
    assert_eq!(client.response(outdated)["error"]["code"], -32801);
}

#[test]
fn hovers_that_share_an_analysis_survive_the_first_ones_cancellation() {
    let mut client = Client::start();
    let others = client.together(|client| {
        client.open(URI, DEAD);
        let first = client.ask("textDocument/hover", at(0, 11));
        let others = [(); 20].map(|()| client.ask("textDocument/hover", at(0, 11)));
        client.notify("$/cancelRequest", json!({ "id": first }));
        others
    });
    for id in others {
        let hover = client.response(id)["result"]["contents"]["value"].take();
        assert!(hover.as_str().unwrap().contains("never unwinds"), "{hover}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_whose_requests_are_all_stuck_delays_no_other() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let opt = folder.path().join("opt");
    std::fs::write(&opt, "#!/bin/sh\nexec sleep 300\n").unwrap();
    std::fs::set_permissions(&opt, std::fs::Permissions::from_mode(0o755)).unwrap();
    let (mut client, stuck) = (Client::start(), "file:///work/stuck.ll");
    client.open(stuck, "");
    client.diagnostics(1);
    let pipeline = json!({
        "textDocument": { "uri": stuck }, "tool": "opt", "arguments": "-O2", "view": "result",
        "llvmBin": folder.path(), "timeout": 300,
    });
    let asked = [(); 40].map(|()| client.ask("ll-analyzer/pipeline", pipeline.clone()));

    client.open(URI, DEAD);
    assert_eq!(codes(&client.diagnostics(1)), ["dead-code"]);
    assert!(client.request("textDocument/hover", at(1, 3)).is_object());
    for id in asked.into_iter().rev() {
        client.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(client.response(id)["error"]["code"], -32800);
    }
    // Its turn comes once a cancelled query has ended its program.
    client.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": stuck } }));
}
