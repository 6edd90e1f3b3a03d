//! Reading a file as text, and writing text back in the form that the file had.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use analysis::{Code, MAX_FILE_SIZE, Options, Snapshot, Version};
use anyhow::{Context, anyhow};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::replace::replace;
use crate::project::{Project, Projects};
use crate::render::one_line;
use crate::tools::{Disassembler, LlvmTools};

pub const TOO_LARGE: &str = "the file is larger than 1 GiB, the most that ll-analyzer reads";

/// The flags of every command that reads IR.
#[derive(Clone, clap::Args)]
pub struct Reading {
    /// The LLVM release, 14 to 23, that has to accept the file and what an action makes of it
    #[arg(long, value_name = "N")]
    pub llvm: Option<Version>,
    #[command(flatten)]
    pub tools: LlvmTools,
}

impl Reading {
    /// The flag wins over the project's file.
    pub fn release(&self, project: &Project) -> Option<Version> {
        self.llvm.or(project.llvm)
    }
}

pub struct SourceFile {
    pub snapshot: Snapshot,
    encoding: &'static Encoding,
    has_byte_order_mark: bool,
    /// Whether decoding replaced bytes, so that the text no longer says what the file held.
    pub is_lossy: bool,
    /// Whether the file has a terminal's colour codes, which the snapshot leaves out.
    pub is_coloured: bool,
    /// Whether the snapshot is what `llvm-dis` made of the file.
    pub is_bitcode: bool,
}

/// Why a file's bytes are not read as IR.
pub struct Unfit {
    pub code: Code,
    pub message: String,
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name_of(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".into() } else { one_line(&path.to_string_lossy()) }
}

impl SourceFile {
    /// Reads a file or `-`, for a command that can do nothing with an unfit one.
    pub fn read(path: &Path, reading: &Reading) -> anyhow::Result<SourceFile> {
        SourceFile::read_in(path, &*Projects::default().of(path)?, reading)
    }

    /// The same for a file whose project is known.
    pub fn read_in(
        path: &Path,
        project: &Project,
        reading: &Reading,
    ) -> anyhow::Result<SourceFile> {
        SourceFile::try_read(path, project, reading)?
            .map_err(|unfit| anyhow!("{}: {}", name_of(path), unfit.message))
    }

    pub fn try_read(
        path: &Path,
        project: &Project,
        reading: &Reading,
    ) -> anyhow::Result<Result<SourceFile, Unfit>> {
        let too_large = Unfit { code: Code::Limit, message: TOO_LARGE.to_owned() };
        let bytes = read_bytes(path).with_context(|| format!("cannot read {}", name_of(path)))?;
        let Some(mut bytes) = bytes else { return Ok(Err(too_large)) };
        let llvm = reading.release(project);
        let is_bitcode = Disassembler::is_bitcode(&bytes);
        if is_bitcode {
            let disassembler = Disassembler::find(&reading.tools, llvm)
                .with_context(|| format!("cannot read the bitcode of {}", name_of(path)))?;
            bytes = match disassembler.text_of(&bytes) {
                Ok(text) => text,
                Err(error) => {
                    let message =
                        format!("this bitcode is damaged, or newer than your LLVM: {error:#}");
                    return Ok(Err(Unfit { code: Code::NotIr, message }));
                }
            };
        }
        let (text, encoding, is_lossy) = UTF_8.decode(&bytes);
        if text.len() > MAX_FILE_SIZE {
            return Ok(Err(too_large));
        }
        let has_byte_order_mark = Encoding::for_bom(&bytes).is_some();
        let mut snapshot = Snapshot::with_options(&text, Options { llvm });
        let is_coloured = snapshot.has_colour_codes();
        if is_coloured {
            snapshot = snapshot.without_colour_codes();
        }
        Ok(Ok(SourceFile {
            snapshot,
            encoding,
            has_byte_order_mark,
            is_lossy,
            is_coloured,
            is_bitcode,
        }))
    }

    /// Puts `text` in place of what was read from `path`, unless the file has changed since.
    pub fn write(&self, path: &Path, text: &str) -> anyhow::Result<()> {
        let old = self.encode(&self.snapshot.text().to_string());
        replace(path, &old, &self.encode(text))
            .with_context(|| format!("cannot write {}", name_of(path)))
    }

    pub fn byte_order_mark(&self) -> &'static str {
        if self.has_byte_order_mark { "\u{feff}" } else { "" }
    }

    /// `text` in this file's encoding, with its byte-order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mark = self.byte_order_mark();
        let units = mark.encode_utf16().chain(text.encode_utf16());
        match self.encoding {
            encoding if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            _ => [mark, text].concat().into_bytes(),
        }
    }
}

/// `None` if there are too many.
fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (reader, length): (Box<dyn Read>, u64) = if is_stdin(path) {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    if length > MAX_FILE_SIZE as u64 {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(length as usize + 1);
    reader.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= MAX_FILE_SIZE).then_some(bytes))
}
