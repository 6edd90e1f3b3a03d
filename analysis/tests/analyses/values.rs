//! `simplify`, `add-flags` and the alias analysis, against LLVM's passes and csmith's checksums.

use std::collections::HashMap;

use analysis::Action::{AddFlags, RemoveDead, Simplify};
use analysis::{Launch, Snapshot};
use itertools::Itertools;
use rayon::prelude::*;
use testkit::{Corpus, Csmith, Level, Llvm, Tool};

use crate::apply;

/// The lines of each function's body, without comments and labels.
fn bodies(text: &str) -> HashMap<&str, Vec<&str>> {
    let functions = text.split("\ndefine ").skip(1).filter_map(|function| {
        let name = function.split_once('@')?.1.split_once('(')?.0;
        let lines = function.lines().skip(1).take_while(|line| !line.starts_with('}'));
        let code = lines.map(|line| line.split(';').next().unwrap().trim());
        Some((name, code.filter(|line| !line.is_empty() && !line.ends_with(':')).collect()))
    });
    functions.collect()
}

/// Whether every `ret` gives the same integer.
fn returns_one_integer(body: &[&str]) -> bool {
    let Ok(result) = body.iter().filter_map(|line| line.strip_prefix("ret ")).all_equal_value()
    else {
        return false;
    };
    let is_literal = |value: &str| value.parse::<i128>().is_ok() || value.parse::<bool>().is_ok();
    result.split_once(' ').is_some_and(|(ty, value)| ty.starts_with('i') && is_literal(value))
}

#[test]
fn we_fold_most_of_what_llvms_scalar_passes_do() {
    let (Some(corpus), Some(llvm)) = (Corpus::find(), Llvm::find()) else { return };
    let passes = "-passes=sccp,correlated-propagation,instsimplify,gvn,instsimplify,simplifycfg";
    let is_folded = |body: &Vec<&str>| body.len() == 1 && returns_one_integer(body);
    let outcomes: Vec<bool> = (corpus.files("values").par_iter())
        .flat_map_iter(|file| {
            let text = format!("\n{}", file.text());
            let (before, theirs) = (bodies(&text), llvm.opt(&text, &[passes]).unwrap_or_default());
            let theirs = bodies(&theirs).into_iter();
            let wanted = theirs.filter(|(name, body)| {
                is_folded(body) && before.get(name).is_some_and(|it| !is_folded(it))
            });
            let wanted = wanted.map(|(name, _)| name).collect_vec();
            if wanted.is_empty() {
                return Vec::new();
            }
            let ours = apply(&text, &[Simplify, RemoveDead])
                .unwrap_or_else(|why| panic!("{}: {why}", file.name));
            let ours = bodies(&ours);
            wanted
                .iter()
                .map(|name| ours.get(name).is_some_and(|it| returns_one_integer(it)))
                .collect()
        })
        .collect();
    let folded = outcomes.iter().filter(|it| **it).count();
    println!("we fold {folded} of {}", outcomes.len());
    assert!(folded > 0 && folded * 100 >= outcomes.len() * 60);
}

#[test]
fn we_agree_with_basic_aa() {
    let address_space = regex::Regex::new(r" addrspace\(\d+\)\*").unwrap();
    let (Some(corpus), Some(opt)) = (Corpus::find(), Tool::find("opt-22")) else { return };
    let arguments = [
        "-aa-pipeline=basic-aa",
        "-passes=aa-eval",
        "-print-all-alias-modref-info",
        "-disable-output",
    ];
    let (mut total, mut missed, mut contradicted) = (0, Vec::new(), Vec::new());
    for file in corpus.files("values/Analysis/BasicAA") {
        let text = file.text();
        let (pairs, printed) =
            (Snapshot::new(&text).alias_pairs(), opt.run(&arguments, &text).unwrap().stderr);
        let mut function = "";
        for line in printed.lines() {
            if let Some(rest) = line.strip_prefix("Function: ") {
                function = rest.split(':').next().unwrap();
            }
            let Some((verdict @ ("NoAlias" | "MustAlias"), rest)) = line.trim().split_once(":\t")
            else {
                continue;
            };
            let rest = address_space.replace_all(rest, "*");
            let ours = pairs.iter().filter(|pair| pair.function == function).find(|pair| {
                let [a, b] =
                    pair.accesses.each_ref().map(|(ty, pointer)| format!("{ty}* {pointer}"));
                rest == format!("{a}, {b}") || rest == format!("{b}, {a}")
            });
            total += 1;
            let place =
                format!("{} @{function}: {verdict} {rest}", file.name.rsplit('/').next().unwrap());
            match (verdict, ours.map_or((false, None), |it| (it.is_no_alias, it.offset))) {
                ("NoAlias", (true, _)) | ("MustAlias", (_, Some(0))) => {}
                (_, (false, None)) => missed.push(place),
                _ => contradicted.push(place),
            }
        }
    }
    println!(
        "we give {} of its {total} answers; missed: {missed:#?}",
        total - missed.len() - contradicted.len()
    );
    assert_eq!(contradicted, [""; 0]);
    assert!(total > 0 && missed.len() * 10 <= total);
}

#[test]
fn csmith_programs_keep_their_checksums_and_break_no_claim() {
    let (Some(llvm), Some(csmith)) = (Llvm::find(), Csmith::find()) else { return };
    let levels = [Level::O0, Level::Sroa, Level::O2].into_iter().cycle();
    let seeds = (1..=testkit::cases(3)).zip(levels).collect_vec();
    seeds.into_par_iter().for_each(|(seed, level)| {
        let Some(program) = csmith.small().program(seed, level) else { return };
        let after = apply(&program.ir, &[Simplify, AddFlags])
            .unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        csmith.assert_same_checksum(&program, &llvm.opt(&after, &["-O2"]).unwrap());
        let launch =
            Launch { arguments: vec!["a".into()], most_steps: 20_000, ..Launch::default() };
        let broken = Snapshot::new(&program.ir).program(launch).unwrap().all_broken_claims();
        assert_eq!(broken, [""; 0], "seed {seed} at {level:?}");
    });
}
