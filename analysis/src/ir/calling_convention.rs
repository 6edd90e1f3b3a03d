//! Calling conventions, by LLVM's numbers.

use std::fmt;

use crate::source::Releases;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConvention(pub u32);

impl CallingConvention {
    pub const C: CallingConvention = CallingConvention(0);
    pub const FAST: CallingConvention = CallingConvention(8);

    /// `riscv_vls_cc(32)`. Each doubling of the argument is the next number.
    pub const RISCV_VLS_32: CallingConvention = CallingConvention(112);

    pub const WORDS: [(&str, u32); 57] = [
        ("ccc", 0),
        ("fastcc", 8),
        ("coldcc", 9),
        ("ghccc", 10),
        ("anyregcc", 13),
        ("preserve_mostcc", 14),
        ("preserve_allcc", 15),
        ("swiftcc", 16),
        ("cxx_fast_tlscc", 17),
        ("tailcc", 18),
        ("cfguard_checkcc", 19),
        ("swifttailcc", 20),
        ("preserve_nonecc", 21),
        ("x86_stdcallcc", 64),
        ("x86_fastcallcc", 65),
        ("arm_apcscc", 66),
        ("arm_aapcscc", 67),
        ("arm_aapcs_vfpcc", 68),
        ("msp430_intrcc", 69),
        ("x86_thiscallcc", 70),
        ("ptx_kernel", 71),
        ("ptx_device", 72),
        ("spir_func", 75),
        ("spir_kernel", 76),
        ("intel_ocl_bicc", 77),
        ("x86_64_sysvcc", 78),
        ("win64cc", 79),
        ("x86_vectorcallcc", 80),
        ("hhvmcc", 81),
        ("hhvm_ccc", 82),
        ("x86_intrcc", 83),
        ("avr_intrcc", 84),
        ("avr_signalcc", 85),
        ("amdgpu_vs", 87),
        ("amdgpu_gs", 88),
        ("amdgpu_ps", 89),
        ("amdgpu_cs", 90),
        ("amdgpu_kernel", 91),
        ("x86_regcallcc", 92),
        ("amdgpu_hs", 93),
        ("amdgpu_ls", 95),
        ("amdgpu_es", 96),
        ("aarch64_vector_pcs", 97),
        ("aarch64_sve_vector_pcs", 98),
        ("amdgpu_gfx", 100),
        ("aarch64_sme_preservemost_from_x0", 102),
        ("aarch64_sme_preservemost_from_x2", 103),
        ("amdgpu_cs_chain", 104),
        ("amdgpu_cs_chain_preserve", 105),
        ("m68k_rtdcc", 106),
        ("graalcc", 107),
        ("riscv_vector_cc", 110),
        ("aarch64_sme_preservemost_from_x1", 111),
        ("amdgpu_gfx_whole_wave", 124),
        ("cheriot_compartmentcallcc", 125),
        ("cheriot_compartmentcalleecc", 126),
        ("cheriot_librarycallcc", 127),
    ];

    pub fn from_word(word: &str) -> Option<CallingConvention> {
        let known = Self::WORDS.iter().find(|(known, _)| *known == word);
        let number = known.map(|(_, number)| *number);
        number.or_else(|| word.strip_prefix("cc")?.parse().ok()).map(CallingConvention)
    }

    /// The releases that know its word. Every release reads `cc` and a number.
    pub fn releases(self) -> Releases {
        match self.0 {
            102 | 103 => Releases::since(16),
            104 | 105 => Releases::since(17),
            106 | 107 => Releases::since(18),
            21 | 110 | 111 => Releases::since(19),
            112..=123 => Releases::since(21),
            124..=127 => Releases::since(22),
            _ => Releases::ALL,
        }
    }

    /// Whether the hardware calls such a function, which must then keep every register.
    pub fn is_interrupt(self) -> bool {
        const M68K_INTERRUPT: u32 = 101;
        self.0 == M68K_INTERRUPT
            || self.word().is_some_and(|word| word.ends_with("_intrcc") || word == "avr_signalcc")
    }

    /// Whether programs count on a `tail` call before a `ret` to use no stack.
    pub fn guarantees_tail_calls(self) -> bool {
        const HIPE: u32 = 11;
        self.0 == HIPE || matches!(self.word(), Some("tailcc" | "swifttailcc" | "ghccc"))
    }

    pub fn word(self) -> Option<&'static str> {
        Self::WORDS.iter().find(|(_, number)| *number == self.0).map(|(word, _)| *word)
    }
}

impl fmt::Display for CallingConvention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.word() {
            Some(word) => f.write_str(word),
            None => write!(f, "cc {}", self.0),
        }
    }
}
