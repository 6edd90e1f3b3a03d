//! Notifications with many changes, against a client that applies them one by one.

use serde_json::{Value, json};

use crate::client::{Client, URI, position};

const LINE: &str = "@\"𝄞é\" = global ptr @\"é𝄞\"\n";

fn utf16_position(text: &[char], offset: usize) -> Value {
    let lines = text[..offset].split(|&character| character == '\n');
    let column = lines.clone().next_back().unwrap().iter().map(|it| it.len_utf16()).sum();
    position(lines.count() - 1, column)
}

fn random_change(random: &mut fastrand::Rng, text: &mut Vec<char>) -> Value {
    let start = random.usize(..=text.len());
    let end = (start + random.usize(..4)).min(text.len());
    let range = json!({ "start": utf16_position(text, start), "end": utf16_position(text, end) });
    let typed = random.choice(["", "\n", "𝄞", "é", "x", " ", "\"", LINE]).unwrap();
    text.splice(start..end, typed.chars());
    match random.u8(..20) {
        0 => json!({ "text": String::from_iter(&*text) }),
        _ => json!({ "range": range, "text": typed }),
    }
}

#[test]
fn changes_in_any_order_give_the_text_that_the_client_has() {
    let (mut edited, mut fresh) = (Client::start(), Client::start());
    edited.open(URI, &LINE.repeat(20));
    fresh.open(URI, "");
    let mut text: Vec<char> = LINE.repeat(20).chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for (version, count) in (2..).zip([0, 1, 2, 8, 9, 10, 40, 3, 300]) {
        let changes: Vec<Value> =
            (0..count).map(|_| random_change(&mut random, &mut text)).collect();
        let document = json!({ "uri": URI, "version": version });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        edited.notify("textDocument/didChange", params);
        fresh.change(version, Value::Null, &String::from_iter(&text));

        let diagnostics = edited.diagnostics(version);
        assert!(diagnostics.len() > 10);
        assert_eq!(diagnostics, fresh.diagnostics(version), "{count} changes");
        let tokens = |client: &mut Client| {
            let params = json!({ "textDocument": { "uri": URI } });
            client.request("textDocument/semanticTokens/full", params)
        };
        assert_eq!(tokens(&mut edited), tokens(&mut fresh), "{count} changes");
    }
}
