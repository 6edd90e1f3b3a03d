//! A target triple's architecture, and the data layout that it implies.

use crate::source::{Releases, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    X86,
    X86_64,
    AArch64,
    Arm,
    Thumb,
    RiscV32,
    RiscV64,
    Wasm32,
    Wasm64,
    Bpf,
    Nvptx,
    Nvptx64,
    Amdgcn,
    PowerPc64,
    SystemZ,
    LoongArch64,
}

impl Architecture {
    pub fn of(triple: &str) -> Option<Architecture> {
        Some(match first_word(triple) {
            "i386" | "i486" | "i586" | "i686" => Architecture::X86,
            "x86_64" | "x86_64h" | "amd64" => Architecture::X86_64,
            "aarch64" | "aarch64_be" | "arm64" | "arm64e" | "arm64ec" => Architecture::AArch64,
            "riscv32" => Architecture::RiscV32,
            "riscv64" => Architecture::RiscV64,
            "wasm32" => Architecture::Wasm32,
            "wasm64" => Architecture::Wasm64,
            "bpf" | "bpfel" | "bpfeb" => Architecture::Bpf,
            "nvptx" => Architecture::Nvptx,
            "nvptx64" => Architecture::Nvptx64,
            "amdgcn" => Architecture::Amdgcn,
            "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" => Architecture::PowerPc64,
            "s390x" => Architecture::SystemZ,
            "loongarch64" => Architecture::LoongArch64,
            word if word.starts_with("arm") && !word.starts_with("arm64") => Architecture::Arm,
            word if word.starts_with("thumb") => Architecture::Thumb,
            _ => return None,
        })
    }
}

fn first_word(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

fn is_big_endian(triple: &str) -> bool {
    let word = first_word(triple);
    matches!(word, "aarch64_be" | "powerpc64" | "ppc64" | "s390x")
        || word.ends_with("eb")
        || word.starts_with("armeb")
        || word.starts_with("thumbeb")
}

/// The spaces of Windows' `__ptr32` and `__ptr64`, which x86 and AArch64 have on every system.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";

const AMDGCN: &str = "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
    p9:192:256:256:32-i64:64-v24:32-v48:64-v96:128-v192:256-A5-G1-ni:7:8:9";

/// The sizes and alignments that `opt` gives a module that has this triple and no layout of its own.
/// `None` for a rare target or ABI, and for a release that laid the target out in another way.
pub(super) fn implied_layout(triple: &str, version: Version) -> Option<String> {
    // LLVM reads a triple by position, and people leave parts out. So a word counts wherever it is.
    let names = |words: &[&str]| words.iter().any(|word| triple.contains(word));
    let is_apple = names(&["apple", "darwin", "macos", "ios", "tvos", "watchos", "macho"]);
    let mixed = |rest| format!("{MIXED_POINTERS}-{rest}");
    let (first, parts) = match Architecture::of(triple)? {
        _ if names(&["x32", "ilp32", "nacl", "iamcu", "aix", "lv2", "cheri"]) => return None,
        Architecture::X86 if triple.ends_with("-pc-windows-msvc") => {
            (18, mixed("p:32:32-i64:64-i128:128-f80:128"))
        }
        Architecture::X86 if is_apple || names(&["win", "mingw", "uefi"]) => return None,
        Architecture::X86 => (18, mixed("p:32:32-i128:128-f64:32:64-f80:32")),
        Architecture::X86_64 => (18, mixed("i64:64-i128:128-f80:128")),
        Architecture::AArch64 => (20, mixed("i64:64-i128:128")),
        Architecture::Arm | Architecture::Thumb if is_apple || names(&["netbsd"]) => return None,
        Architecture::Arm | Architecture::Thumb => (14, "p:32:32-i64:64-v128:64:128".into()),
        Architecture::RiscV32 => (14, "p:32:32-i64:64".into()),
        Architecture::RiscV64 | Architecture::Bpf | Architecture::LoongArch64 => {
            (14, "i64:64-i128:128".into())
        }
        Architecture::Wasm32 | Architecture::Wasm64 if names(&["emscripten"]) => return None,
        Architecture::Wasm32 => (20, "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-ni:1:10:20".into()),
        Architecture::Wasm64 => (20, "p10:8:8-p20:8:8-i64:64-i128:128-ni:1:10:20".into()),
        Architecture::Nvptx => (22, "p:32:32-i64:64-i128:128-i256:256".into()),
        Architecture::Nvptx64 => (22, "p6:32:32-i64:64-i128:128-i256:256".into()),
        Architecture::Amdgcn => (22, AMDGCN.into()),
        Architecture::PowerPc64 => (20, "i64:64-i128:128".into()),
        Architecture::SystemZ if names(&["zos"]) => return None,
        Architecture::SystemZ => (16, "i64:64-f128:64-v128:64".into()),
    };
    let order = if is_big_endian(triple) { 'E' } else { 'e' };
    Releases::since(first).contains(version).then(|| format!("{order}-{parts}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{DataLayout, FloatKind, Type, TypeKind};

    const TRIPLES: &str = "x86_64-unknown-linux-gnu x86_64-- amd64-unknown-freebsd
        x86_64-apple-macosx14.0.0 x86_64-pc-windows-msvc i386-unknown-linux-gnu i686--
        i686-pc-windows-msvc aarch64-unknown-linux-gnu arm64-apple-ios aarch64-pc-windows-msvc
        aarch64_be-- armv7-unknown-linux-gnueabihf arm-- thumbv7em-none-eabi armebv7-none-eabi
        thumbv7-pc-windows-msvc riscv32-unknown-elf riscv64-- wasm32-unknown-wasi wasm64-- bpf bpfeb
        nvptx-nvidia-cuda nvptx64-nvidia-cuda amdgcn-amd-amdhsa powerpc64le-unknown-linux-gnu
        powerpc64-- s390x-ibm-linux loongarch64-unknown-linux-gnu";

    /// All that the analyses can tell of a layout.
    fn observed(text: &str) -> impl PartialEq + std::fmt::Debug + use<> {
        let layout = DataLayout::parse(text).unwrap();
        let vector =
            |length| Type::new(TypeKind::Vector { length, scalable: false, element: Type::I8 });
        let floats = [FloatKind::Half, FloatKind::Double, FloatKind::X86Fp80, FloatKind::Fp128];
        let types = [1, 8, 16, 32, 64, 128, 256].map(Type::integer).into_iter();
        let types = types.chain(floats.map(Type::float)).chain([Type::tuple([Type::I8])]);
        let types = types.chain([2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 256].map(vector));
        let aligns: Vec<_> = types.map(|ty| layout.align(ty)).collect();
        let pointers = (0..300).map(|space| layout.pointer(space));
        let pointers: Vec<_> = pointers.map(|it| (it.bits, it.index_bits, it.align)).collect();
        let spaces = [layout.alloca_address_space, layout.global_address_space];
        (layout.big_endian, aligns, pointers, spaces, layout.non_integral_address_spaces)
    }

    #[test]
    fn a_triple_implies_the_layout_that_opt_gives_it() {
        for version in [19, 22, 23].map(|number| Version::new(number).unwrap()) {
            let release = testkit::Release::find(version.number());
            let Some(opt) = release.and_then(|release| release.tool("opt")) else { continue };
            for triple in TRIPLES.split_whitespace() {
                let Some(ours) = implied_layout(triple, version) else {
                    assert!(version < Version::DEFAULT, "{triple}");
                    continue;
                };
                let module = opt.run(&["-S"], &format!("target triple = \"{triple}\"")).unwrap();
                let (_, rest) = module.stdout.split_once("datalayout = \"").unwrap();
                let theirs = rest.split('"').next().unwrap();
                assert!(observed(&ours) == observed(theirs), "{triple}: {ours}, not {theirs}");
            }
        }
    }

    #[test]
    fn an_abi_with_a_layout_of_its_own_implies_none() {
        let triples = "x86_64-unknown-linux-gnux32 armv7-apple-ios arm64_32-apple-watchos
            i686-w64-windows-gnu powerpc64-ibm-aix avr";
        for triple in triples.split_whitespace() {
            assert_eq!(implied_layout(triple, Version::DEFAULT), None, "{triple}");
        }
    }
}
