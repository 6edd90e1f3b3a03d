//! `<stdio.h>`, on the three standard streams. No function here opens anything.

use super::format::format;
use super::scan::{scan, scan_string};
use super::shim::{Call, Shim};
use super::sort::Reply;
use super::state::Static;
use crate::execute::host::Stream;
use crate::execute::stop::{Fault, Result, Wanted};

const EOF: i64 = -1;

pub(super) fn find(name: &str) -> Option<Shim> {
    Some(match name {
        "printf" | "vprintf" | "fprintf" | "vfprintf" => |call| {
            let has_stream = call.name.ends_with("fprintf");
            let stream = if has_stream { call.output(0)? } else { Some(Stream::Output) };
            let text = format(call, has_stream.into())?;
            call.print(stream, &text, text.len() as i64)
        },
        "sprintf" | "vsprintf" | "snprintf" | "vsnprintf" => |call| {
            let has_size = call.name.ends_with("nprintf");
            let size = if has_size { call.unsigned(1)? } else { u64::MAX };
            let text = format(call, 1 + usize::from(has_size))?;
            if size > 0 {
                call.put_string(
                    call.pointer(0)?,
                    &text[..(text.len() as u64).min(size - 1) as usize],
                )?;
            }
            call.give(text.len() as i64)
        },
        "puts" => |call| {
            let text = [call.string(0)?, vec![b'\n']].concat();
            call.print(Some(Stream::Output), &text, text.len() as i64)
        },
        "fputs" => |call| {
            let text = call.string(0)?;
            call.print(call.output(1)?, &text, 1)
        },
        "putchar" | "putc" | "fputc" => |call| {
            let stream =
                if call.name == "putchar" { Some(Stream::Output) } else { call.output(1)? };
            let byte = call.unsigned(0)? as u8;
            call.print(stream, &[byte], byte.into())
        },
        "fwrite" => |call| {
            let (start, count) = (call.pointer(0)?, call.unsigned(2)?);
            let bytes = call
                .world
                .memory
                .read_raw(start, call.unsigned(1)?.saturating_mul(count))?
                .to_vec();
            call.print(call.output(3)?, &bytes, count as i64)
        },
        "write" => |call| {
            let stream = match call.unsigned(0)? {
                1 => Some(Stream::Output),
                2 => Some(Stream::Error),
                _ => None,
            };
            let bytes = call.world.memory.read_raw(call.pointer(1)?, call.unsigned(2)?)?.to_vec();
            call.print(stream, &bytes, bytes.len() as i64)
        },
        "fflush" | "setvbuf" | "setbuf" | "ferror" => |call| call.give(0),
        "scanf" | "vscanf" => |call| scan(call, 0).and_then(|count| call.give(count)),
        "sscanf" | "vsscanf" => |call| scan_string(call).and_then(|count| call.give(count)),
        "fscanf" | "vfscanf" => |call| {
            let count = if call.is_input(0)? { scan(call, 1)? } else { EOF };
            call.give(count)
        },
        "getchar" | "getc" | "fgetc" => |call| {
            let byte =
                if call.name == "getchar" || call.is_input(0)? { call.take_input() } else { None };
            call.give(byte.map_or(EOF, i64::from))
        },
        "ungetc" => |call| match u8::try_from(call.signed(0)?) {
            Ok(byte) if call.is_input(1)? => {
                call.world.memory.charge(1, 1)?;
                call.library.input.push_front(byte);
                call.give(byte.into())
            }
            _ => call.give(EOF),
        },
        "feof" => |call| {
            let is_drained = call.library.is_at_end && call.library.input.is_empty();
            call.give((call.is_input(0)? && is_drained).into())
        },
        "fgets" => |call| {
            let size = if call.is_input(2)? { call.signed(1)? } else { 0 };
            let mut line = Vec::new();
            while (line.len() as i64) < size - 1 && line.last() != Some(&b'\n') {
                let Some(byte) = call.take_input() else { break };
                line.push(byte);
            }
            if line.is_empty() && size != 1 {
                return call.give_offset(None);
            }
            call.put_string(call.pointer(0)?, &line)?;
            call.give_offset(Some(0))
        },
        "fread" => |call| {
            let size = call.unsigned(1)?;
            let wanted = if call.is_input(3)? { size.saturating_mul(call.unsigned(2)?) } else { 0 };
            let bytes: Vec<u8> = (0..wanted).map_while(|_| call.take_input()).collect();
            call.world.memory.write_raw(call.pointer(0)?, &bytes)?;
            call.give((bytes.len() as u64 / size.max(1)) as i64)
        },
        _ => return None,
    })
}

impl Call<'_, '_> {
    /// The stream that an argument is, or `None` for standard input.
    fn output(&self, index: usize) -> Result<Option<Stream>> {
        let pointer = self.pointer(index)?;
        let is = |which: Static| self.library.statics.get(&which) == Some(&pointer);
        if is(Static::Stdin) {
            Ok(None)
        } else if is(Static::Stdout) {
            Ok(Some(Stream::Output))
        } else if is(Static::Stderr) {
            Ok(Some(Stream::Error))
        } else {
            let found = self.types[index];
            Err(Fault::ArgumentType { index, found, wanted: Wanted::Stream }.into())
        }
    }

    fn is_input(&self, index: usize) -> Result<bool> {
        Ok(self.output(index)?.is_none())
    }

    fn print(&mut self, stream: Option<Stream>, bytes: &[u8], result: i64) -> Result<Reply> {
        let Some(stream) = stream else { return self.give(EOF) };
        self.world.host.write(stream, bytes);
        self.world.work(bytes.len() as u64);
        self.give(result)
    }
}
