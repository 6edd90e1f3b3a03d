//! What compilers emit for correct programs gets no error and no warning about its validity.

use analysis::Code;
use rayon::prelude::*;
use testkit::{Clang, Language, Level, Llvm, Tool};

use crate::check;
use crate::releases::first_error;

const TARGETS: [&str; 8] = [
    "x86_64-linux-gnu",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-msvc",
    "arm64-apple-macos",
    "armv7-linux-gnueabihf",
    "riscv64-linux-gnu",
    "powerpc64le-linux-gnu",
    "wasm32-unknown-unknown",
];

/// `is_old` allows `removed-syntax`, as long as LLVM 22 does reject the text.
fn complaint(llvm: &Llvm, name: &str, text: &str, is_old: bool) -> Option<String> {
    let (removed, mut others): (Vec<_>, Vec<_>) =
        check(text).into_iter().partition(|(_, found)| is_old && found.code == Code::RemovedSyntax);
    // The analyses' warnings have their own tests.
    others.retain(|(_, found)| !matches!(found.code, Code::UndefinedBehavior | Code::EndlessLoop));
    if let Some((line, found)) = others.first() {
        return Some(format!("{name}: {}\n{}", found.message, text.lines().nth(line - 1).unwrap()));
    }
    let verdict = if is_old { llvm.llvm_as(text) } else { Ok(()) };
    (verdict.is_ok() != removed.is_empty())
        .then(|| format!("{name}: LLVM says {verdict:?}, and we {removed:?}"))
}

fn check_clang(version: u32) {
    let (Some(clang), Some(llvm)) = (Clang::find_version(version), Llvm::find()) else { return };
    let mut builds = Vec::new();
    for (index, target) in TARGETS.into_iter().enumerate() {
        let optimised = ["-O1", "-O2", "-O3"];
        // The newest release meets every level. The others take turns.
        let optimised = if version == 23 { &optimised[..] } else { &optimised[index % 3..][..1] };
        for level in ["-O0"].iter().chain(optimised) {
            let level: &[&str] = &[level, "-g"];
            builds.push((
                Language::C,
                include_str!("programs/features.c"),
                [&["-target", target], level].concat(),
            ));
            builds.push((
                Language::Cpp,
                include_str!("programs/features.cpp"),
                [&["-std=c++20", "-target", target], level].concat(),
            ));
        }
    }
    for flags in [
        &["-O3", "-march=skylake-avx512"][..],
        &["-O2", "-ffp-model=strict"],
        &["-O1", "-g", "-fsanitize=undefined"],
    ] {
        builds.push((
            Language::C,
            include_str!("programs/features.c"),
            [&["-target", TARGETS[0]], flags].concat(),
        ));
    }
    builds.push((
        Language::Cpp,
        include_str!("programs/features.cpp"),
        vec!["-std=c++20", "-O1", "-Xclang", "-disable-llvm-passes"],
    ));
    for level in ["-O0", "-O3"] {
        builds.push((
            Language::C,
            include_str!("programs/parallel.c"),
            vec!["-fopenmp=libomp", "-g", level],
        ));
    }
    let complain = |(language, source, flags): &(Language, &str, Vec<&str>)| {
        let text = clang.compile(*language, source, Level::O1, flags);
        complaint(&llvm, &format!("{language:?} {}", flags.join(" ")), &text, version < 22).or_else(
            || {
                let error = first_error(&text, Some(version))?;
                Some(format!("{language:?} {flags:?} as LLVM {version}: {error}"))
            },
        )
    };
    let complaints: Vec<String> = builds.par_iter().filter_map(complain).collect();
    println!("clang {version}: {} modules", builds.len());
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn clang_14() {
    check_clang(14);
}

#[test]
fn clang_19() {
    check_clang(19);
}

#[test]
fn clang_22() {
    check_clang(22);
}

#[test]
fn clang_23() {
    check_clang(23);
}

#[test]
fn rustc() {
    let (Some(rustc), Some(llvm)) = (Tool::find("rustc"), Llvm::find()) else { return };
    for level in ["-Copt-level=0", "-Copt-level=3"] {
        let arguments =
            ["-", "--edition=2021", "--crate-type=lib", "--emit=llvm-ir", "-o", "-", "-g", level];
        let text = rustc.run(&arguments, include_str!("programs/features.rs")).unwrap().stdout;
        assert!(text.contains("define "));
        assert_eq!(complaint(&llvm, level, &text, false), None);
    }
}

#[test]
fn the_large_inputs() {
    let Some(llvm) = Llvm::find() else { return };
    for name in
        ["c-O0", "c-sroa", "c-O2", "c-O2g", "c-Oz", "cpp-O0g", "cpp-Oz", "kernel", "rust-debug"]
    {
        let Some(text) = testkit::input(&format!("{name}.ll")) else { return };
        assert_eq!(complaint(&llvm, name, &text, false), None);
    }
}
