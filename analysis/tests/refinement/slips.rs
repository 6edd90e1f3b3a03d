//! Random slips in what `opt` makes of public tests, narrowed until every input can be run.

use analysis::{Cancel, Console, Ending, Launch, Outcome, Severity, Snapshot, Stream};
use itertools::Itertools;
use rayon::prelude::*;
use testkit::{Corpus, Llvm};

use super::{Z3, judge};

const OPCODES: &str =
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor icmp select ret br phi";
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

/// With two arguments, it is the least width whose inputs are left to the solver.
const WIDTH: u32 = 5;

struct Silent;

impl Console for Silent {
    fn read(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn write(&mut self, _: Stream, _: &[u8]) {}
}

/// The functions on one or two integers that only compute, each named `@src` and narrowed.
fn narrowed_functions(text: &str) -> Vec<String> {
    let narrow = |word: &str| {
        let core = word.trim_matches([',', '(', ')', ' ']);
        match core.strip_prefix('i').and_then(|it| it.parse::<u32>().ok()) {
            Some(2..) => word.replace(core, &format!("i{WIDTH}")),
            _ => core
                .parse::<i128>()
                .map_or(word.to_owned(), |it| word.replace(core, &(it % 16).to_string())),
        }
    };
    let function = |piece: &str| {
        let (header, body) = piece.split_once("{\n")?;
        let (result, parameters) = (header.split_once('@')?.0, header.split_once('(')?.1);
        let lines = body
            .split_once("\n}")?
            .0
            .lines()
            .filter_map(|it| it.split(';').next())
            .filter(|it| !it.trim().is_empty());
        let is_plain = |line: &str| {
            let opcode =
                line.rsplit("= ").next().and_then(|it| it.split_whitespace().next()).unwrap_or("");
            (opcode.ends_with(':') || OPCODES.split(' ').contains(&opcode))
                && !line.contains("undef")
        };
        let text =
            format!("define {result}@src( {parameters}{{\n{}\n}}\n", lines.clone().join("\n"));
        let is_fit = lines.clone().all(is_plain)
            && !["<", "ptr", "float", "double", "half", "void", "#", "!"]
                .iter()
                .any(|word| text.contains(word))
            && matches!(parameters.matches('%').count(), 1 | 2);
        is_fit.then(|| {
            text.split_inclusive([' ', '\n'])
                .map(|it| {
                    narrow(it.trim_end_matches('\n')) + if it.ends_with('\n') { "\n" } else { "" }
                })
                .collect::<String>()
        })
    };
    text.split("\ndefine ").skip(1).filter_map(function).filter(|it| is_valid(it)).collect()
}

fn is_valid(text: &str) -> bool {
    Snapshot::new(text).diagnostics(Severity::Error, &Cancel::default()).unwrap().is_empty()
}

/// Adds a flag, or changes a predicate, a constant or an operand.
fn slip(function: &str, random: &mut fastrand::Rng) -> Option<String> {
    let (header, body) = function.split_once('\n')?;
    let mut words = body.split(' ').map(str::to_owned).collect_vec();
    let names =
        function.split([' ', ',', ')', '\n']).filter(|it| it.starts_with('%')).collect_vec();
    let index = random.usize(..words.len());
    let word = words[index].split([',', '\n']).next()?.to_owned();
    let new = match &*word {
        "add" | "sub" | "mul" | "shl" => format!("{word} {}", random.choice(["nsw", "nuw"])?),
        "udiv" | "sdiv" | "lshr" | "ashr" => format!("{word} exact"),
        "or" => "or disjoint".to_owned(),
        "icmp" => "icmp samesign".to_owned(),
        "true" | "false" => (word == "false").to_string(),
        _ if PREDICATES.contains(&&*word) => random.choice(PREDICATES)?.to_owned(),
        _ if word.starts_with('%') => random.choice(names)?.to_owned(),
        _ => (word.parse::<i64>().ok()? + random.choice([-1, 1])?).to_string(),
    };
    words[index] = words[index].replacen(&word, &new, 1);
    Some(format!("{header}\n{}", words.join(" "))).filter(|it| it != function && is_valid(it))
}

/// The result, or `None` for undefined behaviour. An error if it does not end.
fn run(snapshot: &Snapshot, function: &str, arguments: &[String]) -> Result<Option<String>, ()> {
    let launch = Launch {
        function: Some(function.into()),
        arguments: arguments.to_vec(),
        most_steps: 5000,
        is_traced: false,
    };
    let program = snapshot.program(launch).unwrap();
    let mut run = program.start(Silent);
    while run.advance(10_000) {}
    let report = run.report().unwrap();
    match report.ending {
        Ending::Undefined => Ok(None),
        _ => report.result.map(Some).ok_or(()),
    }
}

fn refines_on_every_input(text: &str) -> Result<bool, ()> {
    let parameters = text.split(['(', ')']).nth(1).unwrap().split(',');
    let values = |parameter: &str| {
        let count = if parameter.trim().starts_with("i1 ") { 2 } else { 1 << WIDTH };
        (0..count).map(|it: u32| it.to_string()).chain(["poison".to_owned()]).collect_vec()
    };
    let snapshot = Snapshot::new(text);
    for arguments in parameters.map(values).multi_cartesian_product() {
        let Some(source) = run(&snapshot, "src", &arguments)? else { continue };
        if !run(&snapshot, "tgt", &arguments)?
            .is_some_and(|it| it == source || source.ends_with("poison"))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

#[test]
fn no_verdict_contradicts_running_every_input() {
    let (Some(corpus), Some(z3), Some(llvm)) = (Corpus::find(), Z3::find(), Llvm::find()) else {
        return;
    };
    let mut random = fastrand::Rng::with_seed(1);
    let files = corpus.files("values").into_iter().filter(|it| !it.name.contains("BasicAA"));
    let functions = files.flat_map(|file| narrowed_functions(&file.text())).collect_vec();
    let mut pairs = Vec::new();
    while pairs.len() < testkit::cases(30) as usize {
        let source = &functions[random.usize(..functions.len())];
        let Ok(optimised) = llvm.opt(source, &["-passes=instcombine<no-verify-fixpoint>"]) else {
            continue;
        };
        let target = format!("define {}", optimised.split_once("define ").unwrap().1)
            .replace("@src", "@tgt");
        if !target.contains("undef") && !target.contains("freeze") {
            pairs.extend(
                (0..20)
                    .find_map(|_| slip(&target, &mut random))
                    .map(|target| format!("{source}{target}")),
            );
        }
    }
    let outcomes = pairs.par_iter().filter_map(|text| {
        let refines = refines_on_every_input(text).ok()?;
        let found = judge(&Snapshot::new(text).pairs()[0], Some(&z3), 10);
        let needs_undef = found.inputs.iter().any(|(_, value)| value.ends_with("undef"));
        let is_bounded = found.assuming.iter().any(|it| it.contains("goes round"));
        match found.outcome {
            Outcome::Correct => assert!(refines || is_bounded, "{text}"),
            Outcome::Wrong => assert!(!refines || needs_undef, "{text}{}", found.reason),
            Outcome::Unknown => {}
        }
        Some(found.outcome.to_string())
    });
    let counts = outcomes.collect::<Vec<_>>().into_iter().counts();
    println!("{counts:?}");
    assert!(counts["correct"] > 0 && counts["wrong"] > pairs.len() / 4, "{counts:?}");
}
