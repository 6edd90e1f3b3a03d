//! Our facts about real compiler output, against what LLVM 22 finds.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use analysis::{Action, FunctionFacts, Severity, Snapshot, Termination};
use testkit::{Llvm, input};

use crate::{apply, diagnostics, facts};

const C_INPUTS: [&str; 4] = ["c-O0.ll", "c-sroa.ll", "c-O2.ll", "c-Oz.ll"];
const CPP_INPUTS: [&str; 2] = ["cpp-Oz.ll", "cpp-O0g.ll"];

fn inputs(names: &[&'static str]) -> impl Iterator<Item = (&'static str, String)> {
    names.iter().filter_map(|name| Some((*name, input(name)?)))
}

fn unquoted(name: &str) -> &str {
    name.trim_start_matches(['%', '@']).trim_matches('"')
}

/// An input with a name on every value, because LLVM is very slow to print a numbered one alone.
struct Named {
    name: &'static str,
    text: String,
    facts: Vec<FunctionFacts>,
}

fn named_inputs(llvm: &Llvm) -> &'static [Named] {
    static ALL: OnceLock<Vec<Named>> = OnceLock::new();
    let named = |(name, text): (&'static str, String)| {
        let text = text.replace(" optnone", "");
        let text = llvm.opt(&text, &["-passes=instnamer", "--strip-debug"]).unwrap();
        Named { name, facts: facts(&text), text }
    };
    ALL.get_or_init(|| inputs(&[&C_INPUTS[..], &CPP_INPUTS].concat()).map(named).collect())
}

#[test]
fn immediate_dominators_are_llvms() {
    let Some(llvm) = Llvm::find() else { return };
    for Named { name, text, facts } in named_inputs(&llvm) {
        let mut theirs = HashMap::new();
        let (mut function, mut path) = ("", Vec::new());
        let printed = llvm.print(text, "domtree").unwrap();
        for line in printed.lines() {
            if let Some(name) = line.strip_prefix("DominatorTree for function: ") {
                function = name;
            } else if let Some((depth, rest)) =
                line.trim().strip_prefix('[').and_then(|rest| rest.split_once("] "))
            {
                path.truncate(depth.parse::<usize>().unwrap() - 1);
                let block = unquoted(rest.split(" {").next().unwrap());
                theirs.insert((function, block), path.last().copied());
                path.push(block);
            }
        }
        let blocks = facts
            .iter()
            .flat_map(|function| function.blocks.iter().map(move |block| (function, block)));
        for (function, block) in blocks {
            let expected = theirs.remove(&(&*function.name, &*block.name)).flatten();
            assert_eq!(
                block.idom.as_deref(),
                expected,
                "{name}: %{} in @{}",
                block.name,
                function.name
            );
        }
        assert!(theirs.is_empty() && !facts.is_empty(), "{name}");
    }
}

/// Each defined function's attributes, with `memory` spelt out by location.
fn written_attributes(text: &str) -> HashMap<String, HashSet<String>> {
    let groups: HashMap<&str, &str> = text
        .lines()
        .filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = "))
        .collect();
    let function = |line: &str| {
        let words = line.split(' ').find_map(|word| groups.get(word)).copied().unwrap_or_default();
        let mut set: HashSet<String> = words.split(' ').map(str::to_owned).collect();
        if let Some((_, rest)) = words.split_once("memory(") {
            let parts: Vec<&str> = rest.split(')').next().unwrap().split(", ").collect();
            let default = Some(parts[0]).filter(|first| !first.contains(':')).unwrap_or("none");
            for location in ["argmem", "inaccessiblemem", "other"] {
                let access = parts
                    .iter()
                    .find_map(|part| part.strip_prefix(location)?.strip_prefix(": "))
                    .unwrap_or(default);
                set.extend(
                    ["read", "write"]
                        .iter()
                        .filter(|kind| !access.contains(**kind))
                        .map(|kind| format!("no {location} {kind}")),
                );
            }
            set.insert("memory".into());
        }
        (
            line.split(['@', '('])
                .find(|part| line.contains(&format!("@{part}(")))
                .unwrap()
                .to_owned(),
            set,
        )
    };
    text.lines().filter(|line| line.starts_with("define ")).map(function).collect()
}

#[test]
fn we_deduce_what_function_attrs_does() {
    let (Some(llvm), Some(text)) = (Llvm::find(), input("c-sroa.ll")) else { return };
    let before = written_attributes(&text);
    let theirs = written_attributes(&llvm.opt(&text, &["-passes=function-attrs"]).unwrap());
    let ours = written_attributes(
        &llvm.opt(&apply(&text, &[Action::AddAttributes]).unwrap(), &[]).unwrap(),
    );
    let (mut deductions, mut missed) = (0, Vec::new());
    for kind in ["nounwind", "norecurse", "nosync", "nofree", "willreturn", "memory"] {
        let count = |all: &HashMap<String, HashSet<String>>| {
            all.values().filter(|set| set.contains(kind)).count()
        };
        println!("{kind}: we have {}, function-attrs {}", count(&ours), count(&theirs));
        assert!(count(&ours) >= count(&theirs), "{kind}");
        for (name, set) in
            theirs.iter().filter(|(name, set)| set.contains(kind) && !before[*name].contains(kind))
        {
            let limits = set.iter().filter(|word| kind == "memory" && word.starts_with("no "));
            deductions += 1;
            if !limits.map(String::as_str).chain([kind]).all(|word| ours[name].contains(word)) {
                missed.push(format!("{kind} of @{name}"));
            }
        }
    }
    println!(
        "we make {} of its {deductions} deductions; missed: {missed:?}",
        deductions - missed.len()
    );
    assert!(missed.len() * 50 <= deductions);
}

/// Each label of a C program as `opt` prints it, after its function's name.
fn labels(text: &str) -> HashSet<(&str, &str)> {
    let (mut function, mut labels) = ("", HashSet::new());
    for line in text.lines() {
        if line.starts_with("define ") {
            function = line.split_once('@').unwrap().1.split_once('(').unwrap().0;
        } else if let Some(label) = line.split(' ').next().unwrap().strip_suffix(':') {
            labels.insert((function, label));
        }
    }
    labels
}

#[test]
fn blocks_that_ipsccp_removes_are_dead() {
    let Some(llvm) = Llvm::find() else { return };
    let in_c = named_inputs(&llvm).iter().filter(|input| C_INPUTS.contains(&input.name));
    for Named { name, text, facts } in in_c {
        let after = llvm.opt(text, &["-passes=ipsccp<no-func-spec>"]).unwrap();
        let theirs = labels(&after);
        let ours: HashMap<(&str, &str), bool> = facts
            .iter()
            .flat_map(|function| {
                let blocks = function.blocks.iter();
                blocks.map(|block| ((&*function.name, &*block.name), block.is_dead))
            })
            .collect();
        let removed: Vec<_> = ours.iter().filter(|(block, _)| !theirs.contains(*block)).collect();
        let missed: Vec<_> = removed.iter().filter(|(_, is_dead)| !**is_dead).collect();
        println!(
            "{name}: ipsccp removes {} blocks, we find {} dead",
            removed.len(),
            ours.values().filter(|is_dead| **is_dead).count()
        );
        assert!(missed.is_empty(), "{name}: {missed:?}");
    }
}

#[test]
fn we_bound_the_loops_that_scalar_evolution_does_and_more() {
    let Some(llvm) = Llvm::find() else { return };
    let (mut bounded, mut missed, mut proven) = (0, Vec::new(), HashMap::new());
    for Named { name, text, facts } in named_inputs(&llvm) {
        let ours: HashMap<(&str, &str), Termination> = facts
            .iter()
            .flat_map(|function| {
                function.loops.iter().map(|found| {
                    ((&*function.name, &*function.blocks[found.header].name), found.termination)
                })
            })
            .collect();
        let (mut function, mut count) = ("", 0);
        let printed = llvm.print(text, "scalar-evolution").unwrap();
        for line in printed.lines() {
            if let Some(name) = line.strip_prefix("Determining loop execution counts for: ") {
                function = unquoted(name);
            } else if let Some((header, _)) = line
                .strip_prefix("Loop ")
                .and_then(|rest| rest.split_once(": constant max backedge-taken count is"))
            {
                count += 1;
                if ours[&(function, unquoted(header))] != Termination::NeverEndless {
                    missed.push(format!("{name}: {header} in @{function}"));
                }
            }
        }
        let ending = ours.values().filter(|verdict| **verdict == Termination::NeverEndless).count();
        println!("{name}: {} loops, ScalarEvolution bounds {count}, we prove {ending}", ours.len());
        bounded += count;
        proven.insert(*name, (ending, count));
    }
    println!("we prove {} of its {bounded}; missed: {missed:#?}", bounded - missed.len());
    assert!(missed.len() * 100 <= bounded * 3);
    if let (Some((unoptimised, _)), Some((promoted, theirs))) =
        (proven.get("c-O0.ll"), proven.get("c-sroa.ll"))
    {
        assert!(
            *promoted >= 190 && promoted * 4 >= theirs * 5 && unoptimised * 100 >= promoted * 95
        );
    }
}

#[test]
fn replaceable_bodies_have_facts_but_get_no_attributes() {
    let Some(text) = input("cpp-Oz.ll") else { return };
    assert!(
        facts(&text).iter().any(|function| function.is_replaceable && !function.deduced.is_empty())
    );
    let after = apply(&text, &[Action::AddAttributes]).unwrap();
    let replaceable = |text: &'_ str| {
        text.lines()
            .filter(|line| line.starts_with("define linkonce_odr"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    assert_eq!(replaceable(&text), replaceable(&after));
}

#[test]
fn correct_programs_get_no_warning() {
    for (name, text) in inputs(&[&C_INPUTS[..], &CPP_INPUTS].concat()) {
        let snapshot = Snapshot::new(&text);
        let grave =
            diagnostics(&snapshot).into_iter().filter(|found| found.severity != Severity::Hint);
        let shown: Vec<String> = grave
            .map(|found| {
                format!(
                    "{name}:{}: {}",
                    snapshot.text().byte_to_line(found.range.start) + 1,
                    found.message
                )
            })
            .collect();
        assert!(shown.is_empty(), "{shown:#?}");
    }
}

#[test]
fn a_loop_has_one_verdict_in_memory_in_registers_and_rotated() {
    let (Some(clang), Some(llvm)) = (testkit::Clang::find(), Llvm::find()) else { return };
    let loops = [
        ("for (int i = 0; i < n; i++) use(i);", "never-endless"),
        ("for (unsigned i = 0; i <= u; i++) use(i);", "unknown"),
        ("for (unsigned i = 0; i != u; i += 2) use(i);", "unknown"),
        ("for (unsigned i = 0; i != 7; i += 2) use(i);", "always-endless"),
        ("while (u) u >>= 1;", "never-endless"),
        ("while (u) u &= u - 1;", "never-endless"),
        ("int lo = 0; while (lo < n) if (use(lo)) lo++; else n--;", "never-endless"),
        ("while (1) if (use(n)) break;", "unknown"),
    ];
    for (code, expected) in loops {
        let source = format!("int use(int); void f(int n, unsigned u) {{ {code} }}");
        let in_memory = clang.c(&source, testkit::Level::O0);
        let after = |passes| llvm.opt(&in_memory, &[passes]).unwrap();
        for text in [&in_memory, &after("-passes=sroa"), &after("-passes=sroa,loop-rotate")] {
            let verdict = crate::facts(text)[0].loops[0].termination;
            assert_eq!(verdict.to_string(), expected, "{text}");
        }
    }
}
