//! Standard output, for every command's results.
//!
//! A reader may leave early, as `head` does. What is written after that is dropped and the command
//! goes on, so its exit status does not depend on how much was read.

use std::io::{self, ErrorKind, IsTerminal, StdoutLock, Write};

use anstream::AutoStream;
use serde::Serialize;

use crate::render::{harmless, is_harmful};

pub struct Output {
    stream: AutoStream<StdoutLock<'static>>,
    is_closed: bool,
}

impl Output {
    pub fn new() -> Output {
        Output { stream: AutoStream::always(io::stdout().lock()), is_closed: false }
    }

    /// Whether the reader has left.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn note_closing(&mut self, result: io::Result<()>) -> io::Result<()> {
        match result {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.is_closed = true;
                Ok(())
            }
            result => result,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.stream.write_all(bytes);
        self.note_closing(result)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.stream.flush();
        self.note_closing(result)
    }
}

/// Writes a command's whole result.
pub fn print(result: impl AsRef<[u8]>) -> io::Result<()> {
    let mut output = Output::new();
    output.write_all(result.as_ref())?;
    output.flush()
}

/// Writes a file's text or a diff of it: exactly, unless a terminal would obey its control characters.
pub fn print_file_text(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return print(bytes);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes.as_ref());
    print(harmless(&text.replace("\r\n", "\n")).as_bytes())
}

/// One line of JSON. It escapes the control and direction characters that JSON would allow raw.
pub fn json(value: &impl Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string(value)?;
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_harmful(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Ok(escaped)
}
