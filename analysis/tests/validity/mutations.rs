//! One random slip in a valid module: we agree with `llvm-as` on whether it is still valid, and
//! say so once.

use fastrand::Rng;
use rayon::prelude::*;
use testkit::{Clang, Language, Level, Llvm};

use crate::{assert_share, rejections};

/// Words that are exchanged for one another.
const KINDS: [&str; 6] = [
    "i1 i8 i16 i32 i64 float double ptr void",
    "nsw nuw exact inbounds nneg disjoint volatile fast",
    "noundef nonnull signext zeroext noalias readonly inreg nounwind",
    "add sub mul and xor shl sdiv fadd fmul icmp zext sext trunc bitcast load",
    "0 1 2 -1 7 null undef poison true zeroinitializer",
    "private internal weak linkonce_odr external hidden dso_local unnamed_addr constant global",
];

fn words(line: &str) -> Vec<&str> {
    let code = line.split(';').next().unwrap();
    code.split([' ', ',', '(', ')', '[', ']', '{', '}', '<', '>'])
        .filter(|word| !word.is_empty() && !word.contains('"'))
        .collect()
}

/// Another type, flag, literal or name in the place of one word of the line.
fn reword(lines: &[&str], index: usize, rng: &mut Rng) -> Option<String> {
    let line = lines[index];
    let word = rng.choice(words(line))?;
    let replacement = match KINDS.iter().find(|kind| kind.split(' ').any(|known| known == word)) {
        Some(kind) => rng.choice(kind.split(' ').collect::<Vec<_>>())?.to_owned(),
        None if !word.starts_with(['%', '@', '!', '#']) => return None,
        None if rng.u8(..4) == 0 => format!("{word}7"),
        None => {
            let nearby = lines[index.saturating_sub(15)..lines.len().min(index + 15)]
                .iter()
                .flat_map(|line| words(line));
            rng.choice(nearby.filter(|other| other[..1] == word[..1]).collect::<Vec<_>>())?
                .to_owned()
        }
    };
    let start = word.as_ptr() as usize - line.as_ptr() as usize;
    (replacement != word)
        .then(|| format!("{}{replacement}{}", &line[..start], &line[start + word.len()..]))
}

/// The mutated module, and a description of the change.
fn mutate(module: &str, rng: &mut Rng) -> (String, String) {
    let mut lines: Vec<&str> =
        module.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).collect();
    let action = rng.u8(..10);
    let (index, reworded) = loop {
        let index = rng.usize(..lines.len() - 1);
        if let Some(reworded) = reword(&lines, index, rng).or((action < 3).then(String::new)) {
            break (index, reworded);
        }
    };
    let original = lines[index];
    match action {
        0 => _ = lines.remove(index),
        1 => lines.swap(index, index + 1),
        2 => lines.insert(index, original),
        _ => lines[index] = &reworded,
    }
    let change = ["dropped", "swapped with the next", "repeated"]
        .get(usize::from(action))
        .copied()
        .unwrap_or(&reworded);
    (lines.join("\n") + "\n", format!("{original} => {change}"))
}

#[test]
fn a_slip_gets_the_verdict_of_llvm_and_one_error() {
    let (Some(clang), Some(llvm)) = (Clang::find(), Llvm::find()) else { return };
    let (c, cpp) = (include_str!("programs/features.c"), include_str!("programs/features.cpp"));
    let modules = [
        clang.compile(Language::C, c, Level::O0, &["-fno-discard-value-names"]),
        clang.compile(Language::C, c, Level::O2, &[]),
        clang.compile(
            Language::C,
            include_str!("programs/parallel.c"),
            Level::O2Debug,
            &["-fopenmp=libomp"],
        ),
        clang.compile(Language::Cpp, cpp, Level::O1, &["-std=c++20"]),
        clang.compile(
            Language::Cpp,
            cpp,
            Level::O1,
            &["-std=c++20", "-fno-discard-value-names", "-target", "x86_64-pc-windows-msvc"],
        ),
    ];
    let judge = |seed: u64| {
        let (text, change) =
            mutate(&modules[seed as usize % modules.len()], &mut Rng::with_seed(seed));
        let (theirs, ours) = (llvm.llvm_as(&text).err(), rejections(&text));
        let messages: Vec<&str> =
            ours.iter().take(3).map(|(_, found)| found.message.as_str()).collect();
        let reason = theirs.as_ref().and_then(|message| message.lines().take(2).last());
        (
            theirs.is_some(),
            ours.len(),
            format!("seed {seed}: {change}\n    LLVM: {reason:?}\n    ours: {messages:?}"),
        )
    };
    let results: Vec<(bool, usize, String)> =
        (0..testkit::cases(600)).into_par_iter().map(judge).collect();
    let select = |wanted: fn(bool, usize) -> bool| -> Vec<String> {
        results
            .iter()
            .filter(|(is_invalid, errors, _)| wanted(*is_invalid, *errors))
            .map(|result| result.2.clone())
            .collect()
    };
    let disagreements = select(|is_invalid, errors| is_invalid != (errors > 0));
    let (flagged, repeated) = (
        select(|is_invalid, errors| is_invalid && errors > 0),
        select(|is_invalid, errors| is_invalid && errors > 1),
    );
    assert_share(
        "the same verdict",
        results.len() - disagreements.len(),
        results.len(),
        99,
        &disagreements,
    );
    assert_share("a single error", flagged.len() - repeated.len(), flagged.len(), 90, &repeated);
}
