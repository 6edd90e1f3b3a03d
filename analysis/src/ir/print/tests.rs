//! A module whose functions are all printed anew is the same module to LLVM.

use std::sync::Arc;

use rayon::prelude::*;
use testkit::{Clang, Corpus, Language, Level, Llvm};

use super::{Dialect, Printer, Spellings};
use crate::ir::{Body, Function, Module};
use crate::source::{Source, Version};

fn print(module: &Module, function: &Function) -> String {
    let (empty, spellings) = (Body::default(), Spellings::default());
    let dialect = Dialect::of(module, Version::DEFAULT);
    let Some(body) = &function.body else {
        return Printer { dialect, body: &empty, spellings: &spellings }.declaration(function);
    };
    let printer = Printer { dialect, body, spellings: &spellings };
    let mut lines = vec![printer.definition(function) + " {"];
    let mut records = body.records.iter().peekable();
    for block in body.blocks.values() {
        lines.push(format!("{}:", block.name));
        for &id in &block.instructions {
            while let Some(record) = records.next_if(|record| record.before == id) {
                lines.push(printer.record(record));
            }
            lines.push(printer.instruction(id));
        }
    }
    // `uselistorder` lines are left out. They change only the order in `; preds` comments.
    lines.join("\n") + "\n}"
}

/// How many definitions the module has, or why LLVM tells it from its reprint.
fn compare(llvm: &Llvm, text: &str) -> Result<usize, String> {
    let (mut reprint, mut done, mut count) = (String::new(), 0, 0);
    for module in Module::all(&Arc::new(Source::new(text)), None) {
        for item in module.items() {
            let Some(function) = module.entity(item).function() else { continue };
            let range = function.span.in_file(module.range_of(item).start);
            reprint += &text[done..range.start];
            reprint += &print(&module, function);
            done = range.end;
            count += usize::from(function.body.is_some());
        }
    }
    if done == 0 {
        return Ok(0);
    }
    reprint += &text[done..];
    // `opt` does not read every kind of summary entry that `llvm-as` does.
    let read = |text: &str| {
        let module: String =
            text.split_inclusive('\n').filter(|line| !line.starts_with('^')).collect();
        llvm.opt(text, &["-disable-verify"]).or_else(|_| llvm.opt(&module, &["-disable-verify"]))
    };
    let (old, new) = (read(text)?, read(&reprint)?);
    let code = |text: &'_ str| -> Vec<String> {
        text.lines().map(|line| line.split("; preds").next().unwrap().to_owned()).collect()
    };
    match code(&old).into_iter().zip(code(&new)).find(|(old, new)| old != new) {
        Some((old, new)) => Err(format!("`{old}` became `{new}`")),
        None if old.lines().count() != new.lines().count() => Err("lines are missing".into()),
        None => Ok(count),
    }
}

#[test]
fn the_corpus_is_printed_faithfully() {
    let (Some(llvm), Some(corpus)) = (Llvm::find(), Corpus::find()) else { return };
    let files: Vec<_> = corpus.valid_files().collect();
    let results: Vec<_> = files
        .par_iter()
        .map(|file| compare(&llvm, &file.text()).map_err(|why| format!("{}: {why}", file.name)))
        .collect();
    let failures: Vec<&str> =
        results.iter().filter_map(|it| it.as_ref().err()).map(|it| &**it).collect();
    let functions: usize = results.iter().flatten().sum();
    println!("{functions} functions in {} files were printed", files.len());
    assert!(failures.is_empty() && functions > 0, "{}", failures.join("\n"));
}

#[test]
fn compiler_output_is_printed_faithfully() {
    let (Some(llvm), Some(clang)) = (Llvm::find(), Clang::find()) else { return };
    let c = include_str!("../../../tests/validity/programs/features.c");
    let cpp = include_str!("../../../tests/validity/programs/features.cpp");
    for target in ["--target=x86_64-linux-gnu", "--target=x86_64-pc-windows-msvc"] {
        for level in [Level::O0, Level::O2Debug] {
            let of_c = clang.compile(Language::C, c, level, &[target]);
            let of_cpp = clang.compile(Language::Cpp, cpp, level, &[target, "-std=c++20"]);
            assert!(compare(&llvm, &of_c).unwrap() > 0 && compare(&llvm, &of_cpp).unwrap() > 0);
        }
    }
}
