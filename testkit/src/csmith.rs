//! Random C programs that print a checksum, compiled to IR and cached under `target/csmith`.

use std::time::Duration;

use crate::{Clang, Language, Level, Llvm, Tool};

pub(crate) const HEADERS: &str = "/usr/include/csmith";

/// A seed whose program runs longer than this is passed over.
const TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Csmith {
    csmith: Tool,
    clang: Clang,
    llvm: Llvm,
    is_small: bool,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub ir: String,
    /// All that the program prints.
    pub checksum: String,
}

impl Csmith {
    pub fn find() -> Option<Csmith> {
        Some(Csmith {
            csmith: Tool::find("csmith")?,
            clang: Clang::find()?,
            llvm: Llvm::find()?,
            is_small: false,
        })
    }

    /// One whose programs have at most three functions, and no packed struct.
    pub fn small(&self) -> Csmith {
        Csmith { is_small: true, ..self.clone() }
    }

    fn stem(&self, seed: u64) -> String {
        if self.is_small { format!("small-{seed}") } else { seed.to_string() }
    }

    /// The programs of seeds 1, 2, 3 and so on, without the slow ones. Use `take`.
    pub fn programs(&self, level: Level) -> impl Iterator<Item = Program> {
        (1..).filter_map(move |seed| self.program(seed, level))
    }

    /// `None` for a slow seed.
    pub fn program(&self, seed: u64, level: Level) -> Option<Program> {
        let checksum = cached(&format!("{}.checksum", self.stem(seed)), || {
            let Some(output) = self.llvm.lli(&self.ir(seed, Level::O0), TIME_LIMIT) else {
                return String::new();
            };
            assert_eq!(output.status, Some(0), "csmith seed {seed}: {}", output.stderr);
            output.stdout
        });
        (!checksum.is_empty()).then(|| Program { seed, ir: self.ir(seed, level), checksum })
    }

    /// Panics unless `ir`, a rewritten form of `program`, prints the same checksum.
    pub fn assert_same_checksum(&self, program: &Program, ir: &str) {
        let seed = program.seed;
        let output = self.llvm.lli(ir, 20 * TIME_LIMIT);
        let output = output.unwrap_or_else(|| panic!("csmith seed {seed} no longer ends"));
        assert_eq!(output.stdout, program.checksum, "csmith seed {seed}: {}", output.stderr);
    }

    pub fn source(&self, seed: u64) -> String {
        cached(&format!("{}.c", self.stem(seed)), || {
            let size: &[&str] =
                if self.is_small { &["--max-funcs", "3", "--no-packed-struct"] } else { &[] };
            self.csmith.run(&[&["--seed", &seed.to_string()], size].concat(), "").unwrap().stdout
        })
    }

    fn ir(&self, seed: u64, level: Level) -> String {
        cached(&format!("{}-{level:?}.ll", self.stem(seed)), || {
            self.clang.compile(Language::C, &self.source(seed), level, &["-I", HEADERS])
        })
    }
}

fn cached(name: &str, make: impl FnOnce() -> String) -> String {
    let folder = crate::cache("csmith");
    std::fs::read_to_string(folder.join(name)).unwrap_or_else(|_| {
        let text = make();
        // Tests run side by side, so the file must appear whole.
        let draft = tempfile::NamedTempFile::new_in(&folder).unwrap();
        std::fs::write(&draft, &text).unwrap();
        draft.persist(folder.join(name)).unwrap();
        text
    })
}
