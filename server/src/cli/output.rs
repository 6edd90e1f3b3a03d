//! Standard output, for every command's results.
//!
//! A reader may leave early, as `head` does. What is written after that is dropped and the command
//! goes on, so its exit status does not depend on how much was read.

use std::io::{self, ErrorKind, StdoutLock, Write};

use anstream::AutoStream;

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
