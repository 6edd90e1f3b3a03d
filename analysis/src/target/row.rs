//! Chooses a function's target.

use std::fmt;

use crate::ir::{Architecture, AttributeSet, FloatKind, Function, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    X86_64,
    AArch64,
    Arm,
    Thumb1,
    Thumb2,
    RiscV {
        is_compressed: bool,
    },
    WebAssembly,
    Bpf,
    Nvptx,
    Amdgpu,
    /// The triple names a target that has no row.
    Generic,
    /// There is no triple, so the code is for whatever machine compiles it.
    Unstated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub isa: Isa,
    pub register_bits: u32,
    /// The widest floating-point format that has instructions, in bits. A wider one is a library call.
    pub(super) float_bits: u32,
    pub(super) has_division: bool,
    /// Whether the registers that floats and vectors are passed in are switched off.
    pub(super) lacks_vector_registers: bool,
}

/// The value of `"target-features"`.
#[derive(Clone, Copy)]
struct Features<'a>(&'a str);

impl Features<'_> {
    /// The last word on a feature decides.
    fn state(self, name: &str) -> Option<bool> {
        let word = self.0.rsplit(',').find(|word| word.get(1..) == Some(name))?;
        Some(word.starts_with('+'))
    }

    fn has(self, name: &str) -> bool {
        self.state(name) == Some(true)
    }

    fn lacks(self, name: &str) -> bool {
        self.state(name) == Some(false)
    }
}

impl Target {
    pub fn of(module: &Module, function: &Function) -> Target {
        let Some(triple) = module.environment().triple.as_deref().filter(|it| !it.is_empty())
        else {
            return Target::plain(Isa::Unstated, 64);
        };
        let attributes = module.attributes(&function.attributes);
        let features = Features(attributes.text("target-features").unwrap_or_default());
        let pointer_bits = module.layout().pointer(0).bits;
        match Architecture::of(triple) {
            Some(Architecture::X86_64) => Target {
                float_bits: 80,
                lacks_vector_registers: features.lacks("sse") || features.lacks("sse2"),
                ..Target::plain(Isa::X86_64, 64)
            },
            Some(Architecture::AArch64) => Target {
                lacks_vector_registers: features.lacks("fp-armv8"),
                ..Target::plain(Isa::AArch64, 64)
            },
            Some(Architecture::Arm | Architecture::Thumb) => {
                Target::arm(triple, features, &attributes)
            }
            Some(Architecture::RiscV32) => Target::riscv(32, features),
            Some(Architecture::RiscV64) => Target::riscv(64, features),
            Some(Architecture::Wasm32 | Architecture::Wasm64) => {
                Target::plain(Isa::WebAssembly, 64)
            }
            Some(Architecture::Bpf) => Target::plain(Isa::Bpf, 64),
            Some(Architecture::Nvptx | Architecture::Nvptx64) => Target::plain(Isa::Nvptx, 64),
            Some(Architecture::Amdgcn) => Target::plain(Isa::Amdgpu, 32),
            Some(
                Architecture::X86
                | Architecture::PowerPc64
                | Architecture::SystemZ
                | Architecture::LoongArch64,
            )
            | None => Target::plain(Isa::Generic, pointer_bits),
        }
    }

    fn plain(isa: Isa, register_bits: u32) -> Target {
        Target {
            isa,
            register_bits,
            float_bits: 64,
            has_division: true,
            lacks_vector_registers: false,
        }
    }

    fn arm(triple: &str, features: Features<'_>, attributes: &AttributeSet<'_>) -> Target {
        let profile = triple.split('-').next().unwrap_or_default();
        let is_thumb = features.state("thumb-mode").unwrap_or(profile.starts_with("thumb"));
        let is_narrow = ["v4", "v5", "v6", "v8m.base"].iter().any(|old| profile.contains(old))
            && !profile.contains("v6t2");
        let isa = match (is_thumb, is_narrow) {
            (false, _) => Isa::Arm,
            (true, true) => Isa::Thumb1,
            (true, false) => Isa::Thumb2,
        };
        let float_bits = if attributes.text("use-soft-float") == Some("true") {
            0
        } else if features.has("fp64") {
            64
        } else if features.has("vfp2sp") {
            32
        } else {
            0
        };
        let has_division = features.has(if is_thumb { "hwdiv" } else { "hwdiv-arm" });
        Target { float_bits, has_division, ..Target::plain(isa, 32) }
    }

    fn riscv(bits: u32, features: Features<'_>) -> Target {
        let isa = Isa::RiscV { is_compressed: features.has("c") || features.has("zca") };
        let float_bits = if features.has("d") {
            64
        } else if features.has("f") {
            32
        } else {
            0
        };
        Target { float_bits, has_division: features.has("m"), ..Target::plain(isa, bits) }
    }

    /// The width of the vector registers that a compiler would use for a function, where that is fixed.
    pub fn vector_bits(module: &Module, function: &Function) -> Option<u32> {
        let (target, attributes) =
            (Target::of(module, function), module.attributes(&function.attributes));
        let features = Features(attributes.text("target-features").unwrap_or_default());
        let widest = match target.isa {
            _ if target.lacks_vector_registers => return None,
            Isa::X86_64 if features.has("avx512f") => 512,
            Isa::X86_64 if features.has("avx") => 256,
            Isa::X86_64 => 128,
            Isa::AArch64 if !features.has("sve") => 128,
            Isa::Arm | Isa::Thumb2 if features.has("neon") || features.has("mve") => 128,
            Isa::WebAssembly if features.has("simd128") => 128,
            _ => return None,
        };
        let preferred = attributes.text("prefer-vector-width").and_then(|it| it.parse().ok());
        Some(widest.min(preferred.unwrap_or(widest)))
    }

    pub fn computes(self, kind: FloatKind) -> bool {
        kind.bits() <= self.float_bits
    }

    pub fn divides(self, bits: u32) -> bool {
        self.has_division && bits <= self.register_bits
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.isa {
            Isa::X86_64 => "x86-64",
            Isa::AArch64 => "AArch64",
            Isa::Arm => "Arm",
            Isa::Thumb1 => "Thumb-1",
            Isa::Thumb2 => "Thumb-2",
            Isa::RiscV { .. } => return write!(f, "RV{}", self.register_bits),
            Isa::WebAssembly => "WebAssembly",
            Isa::Bpf => "BPF",
            Isa::Nvptx => "NVPTX",
            Isa::Amdgpu => "AMDGPU",
            Isa::Generic | Isa::Unstated => "a generic target",
        })
    }
}
