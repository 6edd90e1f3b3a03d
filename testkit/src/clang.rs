//! Compiles C and C++ source text to IR.

use crate::release::tool_of_release;
use crate::{Llvm, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Without `optnone`, so that `opt` still transforms the result.
    O0,
    /// The front end's output for `-O1`, with its variables promoted and nothing else done.
    Sroa,
    O1,
    O2,
    /// `-O2 -g`.
    O2Debug,
}

#[derive(Clone, Debug)]
pub struct Clang {
    clang: Tool,
    llvm: Llvm,
}

impl Clang {
    pub fn find() -> Option<Clang> {
        Clang::find_version(22)
    }

    /// Versions 14 and 19 give older syntax, and 23 newer.
    pub fn find_version(version: u32) -> Option<Clang> {
        Some(Clang { clang: tool_of_release("clang", version)?, llvm: Llvm::find()? })
    }

    pub fn c(&self, source: &str, level: Level) -> String {
        self.compile(Language::C, source, level, &[])
    }

    /// `flags` are further ones, such as `-g` or `-fopenmp`. Panics if the source has an error.
    pub fn compile(
        &self,
        language: Language,
        source: &str,
        level: Level,
        flags: &[&str],
    ) -> String {
        let language = match language {
            Language::C => "c",
            Language::Cpp => "c++",
        };
        let level_flags: &[&str] = match level {
            Level::O0 => &["-O0", "-Xclang", "-disable-O0-optnone"],
            Level::Sroa => &["-O1", "-Xclang", "-disable-llvm-passes"],
            Level::O1 => &["-O1"],
            Level::O2 => &["-O2"],
            Level::O2Debug => &["-O2", "-g"],
        };
        let common = ["-w", "-S", "-emit-llvm", "-o", "-", "-x", language, "-"];
        let output = self.clang.run(&[level_flags, flags, &common].concat(), source);
        let text = output.unwrap_or_else(|message| panic!("clang failed:\n{message}")).stdout;
        match level {
            Level::Sroa => self.llvm.opt(&text, &["-passes=sroa"]).unwrap(),
            _ => text,
        }
    }
}
