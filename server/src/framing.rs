//! The `Content-Length` frames that carry the messages of both the language server and the debug adapter.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;

use analysis::MAX_FILE_SIZE;
use anyhow::Context;
use rpc_io::{Framing, Limits};

/// The largest file, with room for JSON's escapes.
const LARGEST_MESSAGE: usize = 3 * MAX_FILE_SIZE;
const READ_SIZE: usize = 64 << 10;

/// Hands over the body of each message until the input ends. A malformed header is an error, since
/// nothing says where the next message starts.
pub fn read_frames(
    mut input: impl Read,
    mut take: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> anyhow::Result<()> {
    let limits = Limits::new().with_max_message_bytes(LARGEST_MESSAGE);
    let mut decoder = Framing::ContentLength.decoder(&limits).with_read_chunk(READ_SIZE);
    loop {
        while let Some(body) = decoder.next_frame().context("cannot read the editor's messages")? {
            if take(body).is_break() {
                return Ok(());
            }
        }
        match input.read(decoder.space())? {
            0 => return Ok(()),
            count => decoder.commit(count),
        }
    }
}

pub fn write_frame(mut output: impl Write, body: &[u8]) -> io::Result<()> {
    let mut frame = Vec::new();
    Framing::ContentLength.encode(body, &mut frame);
    output.write_all(&frame)?;
    output.flush()
}
