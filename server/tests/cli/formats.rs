//! The formats of `check` that other programs read.

use serde_json::{Value, json};
use testkit::Tool;

use crate::apply::DEAD;
use crate::project::UNDEFINED;
use crate::{folder_with, json_lines, run, run_in};

#[test]
fn short_and_github_give_one_line_each() {
    let text = "@a = global ptr @b\n";
    let message =
        json_lines(&run("check --format json -", text))[0]["message"].as_str().unwrap().to_owned();
    let folder = folder_with(&[("a.ll", text)]);
    let print = |format| run_in(folder.path(), &format!("check --format {format} ."), b"").stdout;
    assert_eq!(print("short"), format!("./a.ll:1:17: error[undefined-name]: {message}\n"));
    let place = "file=a.ll,line=1,endLine=1,col=17,endColumn=19";
    assert_eq!(print("github"), format!("::error {place},title=undefined-name::{message}\n"));
    assert!(run("check --format github -", DEAD).stdout.starts_with("::notice "));
    assert!(run("check --format github --deny dead-code -", DEAD).stdout.starts_with("::error "));
}

#[test]
#[cfg(unix)]
fn a_file_cannot_forge_a_line() {
    let name = "a\n::error file=x,line=1::forged\r%0A.ll";
    let text = "@a = global ptr @\"x%0A::stop-commands::y\u{2028}\u{202e}\\0A::error::z\"\n";
    let folder = folder_with(&[(name, text)]);
    for format in ["short", "github"] {
        let outcome = run_in(folder.path(), &format!("check --format {format} ."), b"");
        let breaks = outcome.stdout.matches(['\n', '\r', '\u{2028}', '\u{202e}']).count();
        assert_eq!(breaks, 1, "{}", outcome.stdout);
    }
    let line = run_in(folder.path(), "check --format github .", b"").stdout;
    let (properties, message) = line[2..].split_once("::").unwrap();
    assert!(
        properties
            .starts_with("error file=a%0A%3A%3Aerror file=x%2Cline=1%3A%3Aforged%0D%250A.ll,")
    );
    assert!(message.contains("x%250A"), "{message}");
}

#[test]
fn json_escapes_what_would_drive_a_terminal() {
    let name = "a\u{202e}\u{9b}\u{200f}";
    let outcome = run("facts -", &format!("define void @\"{name}\"() {{\n  ret void\n}}\n"));
    assert!(outcome.stdout.is_ascii() && json_lines(&outcome)[0]["function"] == name);
    assert!(
        run("check --format json -", &format!("@a = global ptr @\"{name}\"")).stdout.is_ascii()
    );
}

#[test]
fn a_group_of_similar_regions_is_reported_once() {
    let found = json_lines(&run("check --format json examples/tour.ll", ""));
    let hints: Vec<&Value> = found.iter().filter(|it| it["code"] == "similar-region").collect();
    let groups = json_lines(&run("similar --format json examples/tour.ll", ""));
    assert!(!groups.is_empty() && hints.len() == groups.len(), "{hints:?}");
    assert!(hints.iter().all(|hint| hint["related"].is_array()));
}

#[test]
fn sarif_follows_its_schema() {
    let folder = folder_with(&[
        ("a b/é.ll", UNDEFINED),
        ("dead.ll", DEAD),
        ("error.ll", "@a = global ptr @b\n"),
        ("ll-analyzer.toml", "diagnostics.levels.undefined-name = 'info'"),
    ]);
    let outcome = run_in(folder.path(), "check --link --format sarif .", b"");
    let log: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let first = &log["runs"][0]["results"][0];
    assert_eq!([&first["ruleId"], &first["level"]], ["undefined-behavior", "warning"]);
    let place = &first["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("a%20b/%C3%A9.ll"), &json!(2))
    );

    let (Some(validator), Some(schema)) = (Tool::find("jsonschema"), testkit::sarif_schema())
    else {
        return;
    };
    let validate = |log: &str| validator.run(&[schema.to_str().unwrap()], log);
    validate(&outcome.stdout).unwrap();
    validate(&run("check --format sarif -", "").stdout).unwrap();
    validate(&run("check --format sarif missing.ll", "").stdout).unwrap();
    assert!(validate(&outcome.stdout.replace("\"warning\"", "\"hint\"")).is_err());
}
