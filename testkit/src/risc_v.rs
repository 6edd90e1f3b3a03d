//! Runs programs for 64-bit RISC-V under QEMU, with just the C library that csmith needs.

use crate::csmith::HEADERS;
use crate::{Clang, Language, Level, Tool};

const TARGET: [&str; 4] =
    ["--target=riscv64-unknown-elf", "-march=rv64imac", "-ffreestanding", "-Oz"];

const LIBRARY: &str = r#"
    int main(int, char **);
    static void call_linux(long number, long first, long second, long third) {
        register long a7 asm("a7") = number, a0 asm("a0") = first;
        register long a1 asm("a1") = second, a2 asm("a2") = third;
        asm volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
    }
    int printf(const char *format, unsigned checksum) {
        char line[] = "checksum = ........\n";
        for (int at = 18; at > 10; at--, checksum >>= 4) line[at] = "0123456789ABCDEF"[checksum & 15];
        call_linux(64, 1, (long)line, 20);
        return 20;
    }
    int strcmp(const char *a, const char *b) {
        while (*a && *a == *b) a++, b++;
        return *a - *b;
    }
    void *memcpy(char *to, const char *from, unsigned long size) {
        while (size--) to[size] = from[size];
        return to;
    }
    void *memset(char *to, int byte, unsigned long size) {
        while (size--) to[size] = byte;
        return to;
    }
    void _start(void) { call_linux(93, main(1, 0), 0, 0); }
"#;

pub struct RiscV {
    clang: Clang,
    driver: Tool,
    linker: Tool,
    qemu: Tool,
}

impl RiscV {
    pub fn find() -> Option<RiscV> {
        Some(RiscV {
            clang: Clang::find()?,
            driver: Tool::find("clang-22")?,
            linker: Tool::find("ld.lld-22")?,
            qemu: Tool::find("qemu-riscv64")?,
        })
    }

    pub fn compile_csmith(&self, source: &str) -> String {
        let flags = [&TARGET[..], &["-I", HEADERS, "-isystem", "/usr/include/newlib"]].concat();
        self.clang.compile(Language::C, source, Level::O1, &flags)
    }

    /// What a module prints. It is compiled as it stands, with no further passes.
    pub fn run(&self, text: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let [module, library, program] = ["module.ll", "library.c", "program"]
            .map(|name| folder.path().join(name).display().to_string());
        std::fs::write(&module, text).unwrap();
        std::fs::write(&library, LIBRARY).unwrap();
        let linker = format!("--ld-path={}", self.linker.path().display());
        let flags = ["-w", "-Xclang", "-disable-llvm-passes", "-nostdlib", &linker];
        self.driver
            .run(&[&TARGET[..], &flags, &[&module, &library, "-o", &program]].concat(), "")
            .unwrap();
        self.qemu.run(&[&program], "").unwrap().stdout
    }
}
